//! Finds two samples' own files again, by their hashes, to list their instructions.

use std::{cell::RefCell, collections::BTreeMap};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{
    analysis::lineage::Original,
    import::{
        Options, ReadError, archive,
        listing::{self, Row, Subject},
    },
};

/// What to list of which files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inspection {
    /// The parent's file and the child's.
    pub files: [Original; 2],
    /// A function or a section.
    pub subject: Subject,
}

/// What became of an [`Inspection`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Inspected {
    /// The two listings.
    Rows(Vec<Row>),
    /// These files were not among those given.
    Missing(Vec<Original>),
    /// Nor were these, unless they are in an archive that no known password opens.
    Locked(Vec<Original>),
}

/// Keeps the bytes of the last two files, so that an archive is not unpacked again for each function.
#[derive(Default)]
pub struct Originals(RefCell<BTreeMap<String, Vec<u8>>>);

impl Originals {
    /// Looks in as many of some files and archives as it takes.
    pub fn inspect(
        &self,
        Inspection { files, subject }: &Inspection,
        mut given: impl Iterator<Item = Vec<u8>>,
        options: &Options,
    ) -> Result<Inspected, ReadError> {
        let is_wanted = |hash: &String| files.iter().any(|file| file.sha256 == *hash);
        let missing = || files.iter().filter(|file| !self.0.borrow().contains_key(&file.sha256));
        self.0.borrow_mut().retain(|hash, _| is_wanted(hash));
        let mut is_locked = false;
        while let Some(bytes) = missing().next().and_then(|_| given.next()) {
            is_locked |= archive::search(&bytes, options, &|member| {
                let hash = missing().next().map(|_| hex::encode(Sha256::digest(member)));
                let is_open = hash.as_ref().is_some_and(|hash| !is_wanted(hash));
                self.0.borrow_mut().extend(hash.filter(is_wanted).map(|hash| (hash, member.to_vec())));
                is_open
            });
        }
        if missing().next().is_some() {
            let files = missing().cloned().collect();
            return Ok(if is_locked { Inspected::Locked(files) } else { Inspected::Missing(files) });
        }
        let held = self.0.borrow();
        listing::compare(files.each_ref().map(|file| (&held[&file.sha256][..], file.format)), subject)
            .map(Inspected::Rows)
    }
}
