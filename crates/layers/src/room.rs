//! What one wrapper may unpack, and why a part of it was not read.

use std::{fmt::Display, io::Read};

use stemma_evidence::limits::{self, OverLimit};

/// Why a part of a wrapper was not read.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// It is cut short or broken, for this cause.
    #[error("it is damaged or cut short: {0}")]
    Damaged(String),
    /// It needs a key.
    #[error("it is encrypted")]
    Encrypted,
    /// It uses this version, method or feature, which has no reader here.
    #[error("Stemma does not read {0}")]
    Unsupported(String),
    /// It is too large.
    #[error(transparent)]
    OverLimit(#[from] OverLimit),
}

impl Error {
    pub(crate) fn damaged(cause: impl Display) -> Self {
        Self::Damaged(cause.to_string())
    }
}

/// The bytes and files that a wrapper may still unpack. Its members are in memory together, so together they have the
/// limit of one file.
#[derive(Debug, Default)]
pub struct Room {
    bytes: u64,
    files: usize,
    /// The blocks of all its cabinets so far.
    pub(crate) cabinet_blocks: usize,
}

impl Room {
    /// Counts a member, before it is listed.
    pub(crate) fn count_file(&mut self) -> Result<(), Error> {
        self.files += 1;
        Ok(limits::ARCHIVE_FILES.check(self.files)?)
    }

    /// How many more bytes may be unpacked.
    pub(crate) fn left(&self) -> u64 {
        (limits::WRAPPER_MEGABYTES.most << 20).saturating_sub(self.bytes)
    }

    /// Counts bytes that are about to be made. If they do not fit it counts none, which leaves room for what follows.
    pub(crate) fn spend(&mut self, bytes: u64) -> Result<(), Error> {
        if bytes > self.left() {
            return Err(limits::WRAPPER_MEGABYTES.exceeded().into());
        }
        self.bytes += bytes;
        Ok(())
    }

    /// Reads a decoder to its end. What it gives counts even if it then fails, so that work is bounded too.
    pub(crate) fn unpack(&mut self, decoder: impl Read) -> Result<Vec<u8>, Error> {
        let (mut bytes, left) = (Vec::new(), self.left());
        let outcome = decoder.take(left + 1).read_to_end(&mut bytes);
        self.bytes += bytes.len() as u64;
        if bytes.len() as u64 > left {
            return Err(limits::WRAPPER_MEGABYTES.exceeded().into());
        }
        outcome.map_err(Error::damaged)?;
        Ok(bytes)
    }
}
