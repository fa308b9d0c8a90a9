//! Unpacks within the limits on one file and on all that an archive holds.

use std::{
    cell::Cell,
    io::{self, Read},
};

use serde::{Deserialize, Serialize};

use crate::{
    import::ReadError,
    limits::{self, OverLimit, megabytes},
};

const MOST_IN_A_FILE: u64 = limits::FILE_MEGABYTES.most << 20;

/// What a walk has counted against the limits.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Spent {
    files: usize,
    bytes: u64,
}

#[derive(Default)]
pub(super) struct Budget(Cell<Spent>);

impl Budget {
    pub(super) fn get(&self) -> Spent {
        self.0.get()
    }

    pub(super) fn set(&self, spent: Spent) {
        self.0.set(spent);
    }

    /// Counts files and bytes. If they do not fit it counts nothing, which leaves room for what follows.
    pub(super) fn spend(&self, files: usize, bytes: u64) -> Result<(), OverLimit> {
        let spent = Spent { files: self.get().files + files, bytes: self.get().bytes.saturating_add(bytes) };
        limits::ARCHIVE_FILES.check(spent.files)?;
        limits::ARCHIVE_MEGABYTES.check(megabytes(spent.bytes))?;
        self.set(spent);
        Ok(())
    }

    /// Counts an archive's list of files in advance, so that an archive among them cannot use up their room. A file
    /// that is too large will not be unpacked, so its size does not count.
    pub(super) fn reserve(&self, sizes: &[u64]) -> Result<(), ReadError> {
        if sizes.is_empty() {
            return Err(ReadError::Empty);
        }
        Ok(self.spend(sizes.len(), sizes.iter().filter(|&&size| check_size(size).is_ok()).sum())?)
    }

    /// Counts all that `reader` gives beyond the `reserved` bytes.
    pub(super) fn meter<R: Read>(&self, reader: R, reserved: u64) -> Metered<'_, R> {
        Metered { reader, reserved, budget: self }
    }
}

pub(super) struct Metered<'a, R> {
    reader: R,
    reserved: u64,
    budget: &'a Budget,
}

impl<R: Read> Read for Metered<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer)?;
        self.budget.spend(0, (count as u64).saturating_sub(self.reserved)).map_err(io::Error::other)?;
        self.reserved = self.reserved.saturating_sub(count as u64);
        Ok(count)
    }
}

/// Refuses a file that is too large to unpack.
pub(super) fn check_size(size: u64) -> Result<(), OverLimit> {
    limits::FILE_MEGABYTES.check(megabytes(size))
}

/// Reads one file to its end. `expected` is its likely size, which saves growing the buffer by doubling.
pub(super) fn unpack(mut reader: impl Read, expected: u64, format: &str) -> Result<Vec<u8>, ReadError> {
    let mut bytes = Vec::new();
    let mut room = expected.min(MOST_IN_A_FILE) + 1;
    loop {
        bytes.try_reserve_exact(room as usize).map_err(|_| out_of_memory())?;
        let count = reader.by_ref().take(room).read_to_end(&mut bytes).map_err(|error| refusal(&error, format))?;
        if (count as u64) < room {
            return Ok(bytes);
        }
        let length = bytes.len() as u64;
        check_size(length)?;
        room = length.max(1 << 16).min(MOST_IN_A_FILE + 1 - length);
    }
}

/// What an error from a decoder means for the file.
pub(super) fn refusal(error: &io::Error, format: &str) -> ReadError {
    match (error.get_ref().and_then(|inner| inner.downcast_ref::<OverLimit>()), error.kind()) {
        (Some(limit), _) => limit.clone().into(),
        (None, io::ErrorKind::OutOfMemory) => out_of_memory(),
        (None, io::ErrorKind::UnexpectedEof) => ReadError::damaged(format, "its data ends too soon"),
        (None, _) => ReadError::damaged(format, error),
    }
}

fn out_of_memory() -> ReadError {
    ReadError::Unusable("there is not enough memory to unpack this".to_owned())
}

/// The memory in KiB that an LZMA decoder may use: the largest dictionary, and a megabyte for its tables.
pub(super) const DECODER_KILOBYTES: u32 = (limits::DICTIONARY_MEGABYTES.most as u32 + 1) << 10;
