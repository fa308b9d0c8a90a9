//! What reading a program gives.

use jiff::Timestamp;
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256};
use stemma_evidence::{
    Build, Features, Flag, Mark, Observed,
    limits::OverLimit,
    platform::{Architecture, Format},
};

/// All that was read from a program's file.
#[derive(Debug)]
pub struct Program {
    /// The format of its file.
    pub format: Format,
    /// The MD5, SHA-1 and SHA-256 of its file, in lower-case hex.
    pub hashes: [String; 3],
    /// What it was built for and with.
    pub build: Build,
    /// The time in its header, unless that is known to be something else.
    pub built: Option<Timestamp>,
    /// Why its code may mislead.
    pub flags: Vec<Flag>,
    /// How it differs from the file that its linker wrote.
    pub marks: Vec<Mark>,
    /// Its attributes and functions.
    pub features: Features,
    /// What the rules found.
    pub observed: Observed,
}

impl Program {
    /// Whether it has no more code of its own than it takes to start another program.
    pub fn has_little_own_code(&self) -> bool {
        crate::image::payload::has_little_own_code(&self.features)
    }

    /// A program with no date, flag or mark.
    pub(crate) fn new(format: Format, file: &[u8], build: Build, features: Features, observed: Observed) -> Self {
        Self {
            format,
            hashes: hashes(file),
            build,
            built: None,
            flags: Vec::new(),
            marks: Vec::new(),
            features,
            observed,
        }
    }
}

/// The MD5, SHA-1 and SHA-256 of a file, in lower-case hex.
pub fn hashes(file: &[u8]) -> [String; 3] {
    [hex_digest::<Md5>(file), hex_digest::<Sha1>(file), hex_digest::<Sha256>(file)]
}

/// A hash of any number of bytes, in lower-case hex.
pub fn hex_digest<D: Digest>(bytes: &[u8]) -> String {
    // A browser swaps a function for its optimised form only between calls, so one long call is five times as slow.
    const BYTES_A_CALL: usize = 1 << 14;
    hex::encode(bytes.chunks(BYTES_A_CALL).fold(D::new(), D::chain_update).finalize())
}

/// Why a file of a known format was not read.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// It is cut short or broken.
    #[error("this {format} is damaged or cut short: {cause}")]
    Damaged {
        /// The format, such as "PE file".
        format: String,
        /// What is wrong.
        cause: &'static str,
    },
    /// A section was asked of a file that has none.
    #[error("this has no sections to list")]
    NoSections,
    /// Raw code was said to be for a processor that is not among [`crate::RAW_ARCHITECTURES`].
    #[error("code for {0} is not decoded")]
    Undecoded(Architecture),
    /// It is of this version of its format, which has no reader here.
    #[error("Stemma does not read {0}")]
    Unsupported(String),
    /// It is too large.
    #[error(transparent)]
    OverLimit(#[from] OverLimit),
}

impl Error {
    pub(crate) fn damaged(format: &str, cause: &'static str) -> Self {
        Self::Damaged { format: format.to_owned(), cause }
    }
}
