//! Finds samples' own files again, by their hashes, and lists the instructions of two.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
};

use serde::{Deserialize, Serialize};
use sha2::Sha256;
use stemma_programs::hex_digest;

use crate::{
    analysis::lineage::Original,
    import::{
        Options, ReadError, archive,
        listing::{self, Row, Subject},
    },
};

/// Looks for the files with some SHA-256 hashes in as many of some files and archives as it takes. Each that is found
/// is shown to `visit`, and is no longer wanted. Says whether an archive stayed locked.
pub(super) fn find_files<'a>(
    wanted: &mut BTreeSet<&'a str>,
    mut given: impl Iterator<Item = Vec<u8>>,
    options: &Options,
    visit: impl FnMut(&'a str, &[u8]),
) -> bool {
    let (wanted, visit, mut is_locked) = (RefCell::new(wanted), RefCell::new(visit), false);
    let is_open = || !wanted.borrow().is_empty();
    while let Some(bytes) = is_open().then(|| given.next()).flatten() {
        is_locked |= archive::search(&bytes, options, &|member| {
            let found = is_open().then(|| wanted.borrow_mut().take(&*hex_digest::<Sha256>(member))).flatten();
            found.inspect(|hash| visit.borrow_mut()(hash, member));
            // A sample may carry another.
            is_open()
        });
    }
    is_locked
}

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
        given: impl Iterator<Item = Vec<u8>>,
        options: &Options,
    ) -> Result<Inspected, ReadError> {
        let mut held = self.0.borrow_mut();
        held.retain(|hash, _| files.iter().any(|file| file.sha256 == *hash));
        let mut wanted =
            files.iter().map(|file| file.sha256.as_str()).filter(|hash| !held.contains_key(*hash)).collect();
        let is_locked =
            find_files(&mut wanted, given, options, |hash, bytes| _ = held.insert(hash.to_owned(), bytes.to_vec()));
        if !wanted.is_empty() {
            let files = files.iter().filter(|file| wanted.contains(file.sha256.as_str())).cloned().collect();
            return Ok(if is_locked { Inspected::Locked(files) } else { Inspected::Missing(files) });
        }
        listing::compare(files.each_ref().map(|file| (&held[&file.sha256][..], file.format)), subject)
            .map(Inspected::Rows)
    }
}
