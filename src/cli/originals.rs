//! Finds the files of a saved analysis's samples again.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use jiff::Timestamp;
use stemma::{
    analysis::lineage::{Configuration, Distinguish, NoRule, Original, Signature},
    import::Options,
    workspace::{Values, add_byte_patterns, read_values},
};

use crate::{
    console::{Console, Refusal},
    files,
};

/// Where to look for samples' files.
pub struct Whereabouts<'a> {
    /// Files and folders to try after the paths that the samples were read from.
    pub moved: &'a [PathBuf],
    pub passwords: &'a [String],
}

impl Whereabouts<'_> {
    /// The paths that may hold some files.
    pub fn paths<'a>(&self, files: impl IntoIterator<Item = &'a Original>) -> Vec<PathBuf> {
        // A path may lead into an archive, which is then its longest start that is a file.
        let own = files.into_iter().filter_map(|it| Path::new(&it.path).ancestors().find(|path| path.is_file()));
        own.map(PathBuf::from).chain(self.moved.iter().cloned()).unique().collect()
    }

    pub fn options(&self) -> Options {
        Options { passwords: self.passwords.to_vec(), ..Options::at(Timestamp::now()) }
    }

    pub fn values(&self, copies: &[Configuration]) -> Values {
        let paths = self.paths(copies.iter().map(|copy| &copy.file));
        read_values(copies, || files::contents(&paths), &self.options())
    }

    /// Runs the job, and reads the files if its rule needs them.
    pub fn signature(&self, job: Distinguish, console: &Console) -> Result<Signature, Refusal> {
        let signature = console.run(job)?;
        let Err(NoRule::NeedsFiles(search)) = &signature.rule else { return Ok(signature) };
        let paths = self.paths(search.files());
        Ok(add_byte_patterns(signature, || files::contents(&paths), &self.options()))
    }
}
