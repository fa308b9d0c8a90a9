//! Programs as samples. `stemma_programs` reads them.

use jiff::Timestamp;
use stemma_programs::{Error, Program};
pub use stemma_programs::{TELLING_BYTES, is_executable};

use super::{Options, ReadError};
use crate::sample::{Readers, Sample, SampleFormat};

/// Reads an executable, or gives `None` for another format.
pub fn read_executable(bytes: &[u8], options: &Options) -> Result<Option<Sample>, ReadError> {
    Ok(stemma_programs::read_executable(bytes, options.rules())?.map(|program| sample(program, options.now)))
}

/// Reads a script from its text and its bytes, or gives `None` for other text.
pub(super) fn read_script(text: &str, bytes: &[u8], options: &Options) -> Result<Option<Sample>, ReadError> {
    Ok(stemma_programs::read_script(text, bytes, options.rules())?.map(|program| sample(program, options.now)))
}

/// A header's date that lies after `now` cannot be real, and is left out.
pub(super) fn sample(program: Program, now: Timestamp) -> Sample {
    let Program { format, hashes, build, built, flags, marks, features, observed } = program;
    Sample {
        hashes: hashes.into(),
        readers: Some(Readers::current(&build)),
        build: Some(build.into()),
        built: built.filter(|built| *built <= now),
        flags,
        marks,
        ..Sample::new(SampleFormat::Program(format), &features).observing(&observed)
    }
}

impl From<Error> for ReadError {
    fn from(error: Error) -> Self {
        match error {
            Error::Damaged { format, cause } => Self::damaged(&format, cause),
            Error::NoSections => Self::Unusable(error.to_string()),
            Error::OverLimit(limit) => Self::OverLimit(limit),
        }
    }
}
