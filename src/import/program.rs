//! Programs as samples. `stemma_programs` reads them.

use std::borrow::Cow;

use jiff::Timestamp;
use stemma_programs::{Error, Program, Support};
pub use stemma_programs::{RAW_ARCHITECTURES, TELLING_BYTES, is_executable};

use super::{Options, ReadError, decode, is_text};
use crate::sample::{
    Flag, Readers, Sample, SampleFormat,
    platform::{Architecture, Language},
};

/// The runtime that an installer's own behaviours are listed under.
const STUB: &str = "the installer's stub";
/// A smaller program gains too little from a second core.
const LARGE_BYTES: usize = 4 << 20;

/// Reads an executable, or gives `None` for another format.
pub fn read_executable(bytes: &[u8], options: &Options) -> Result<Option<Sample>, ReadError> {
    if !is_executable(bytes) {
        return Ok(None);
    }
    let report = |share| options.progress.iter().for_each(|progress| progress(share));
    let support = Support { report: &report, has_second_core: options.has_second_core && bytes.len() >= LARGE_BYTES };
    let program = stemma_programs::read_executable_with(bytes, options.rules(), support)?;
    Ok(program.map(|program| sample(program, options.now)))
}

/// Reads a script from its text and its bytes, or gives `None` for other text.
pub(super) fn read_script(text: &str, bytes: &[u8], options: &Options) -> Result<Option<Sample>, ReadError> {
    let Some(language) = stemma_programs::script_language(text) else { return Ok(None) };
    Ok(Some(sample(stemma_programs::read_script_as(language, text, bytes, options.rules())?, options.now)))
}

/// Reads an executable or a script, whose language may be known, or gives `None` for anything else.
pub(super) fn read_any(bytes: &[u8], language: Option<Language>, options: &Options) -> Result<Option<Program>, Error> {
    let rules = options.rules();
    if let Some(language) = language {
        return stemma_programs::read_script_as(language, &String::from_utf8_lossy(bytes), bytes, rules).map(Some);
    }
    if let Some(program) = stemma_programs::read_executable(bytes, rules)? {
        return Ok(Some(program));
    }
    let text = stemma_programs::mismarked_script(bytes).map(Cow::from);
    let text = text.or_else(|| is_text(bytes).then(|| decode(bytes)));
    text.map_or(Ok(None), |text| stemma_programs::read_script(&text, bytes, rules))
}

/// Reads code that has no header.
pub(super) fn read_raw(bytes: &[u8], architecture: Architecture, options: &Options) -> Result<Sample, ReadError> {
    Ok(sample(stemma_programs::read_raw(bytes, architecture, options.rules())?, options.now))
}

/// A header's date that lies after `now` cannot be real, and is left out.
pub(super) fn sample(program: Program, now: Timestamp) -> Sample {
    let Program { format, hashes, build, built, flags, marks, features, mut observed } = program;
    if flags.contains(&Flag::Installer) {
        // Every file of that tool has them, whatever it installs.
        observed.behaviours.iter_mut().filter(|it| it.built_in).for_each(|it| it.runtime = Some(STUB.to_owned()));
        observed.digest.clear();
    }
    let readers = Readers::current(&build);
    Sample {
        hashes: hashes.into(),
        readers: Some(if features.decoded_strings.is_empty() { readers } else { readers.with_decoded_strings() }),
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
            Error::NoSections | Error::Undecoded(_) | Error::Unsupported(_) => Self::Unusable(error.to_string()),
            Error::OverLimit(limit) => Self::OverLimit(limit),
        }
    }
}
