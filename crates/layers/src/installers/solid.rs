//! A compressed stream that may hold several files.

use std::io::Read;

use lzma_rust2::LzmaReader;
use stemma_evidence::limits;

use super::fields::{Fields, part};
use crate::{Error, Room};

/// What a decoder has given, which may not grow past the room that is left.
pub struct Output {
    bytes: Vec<u8>,
    most: usize,
}

impl Output {
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn check(&self, more: usize) -> Result<(), Error> {
        if more > self.most - self.bytes.len() { Err(limits::WRAPPER_MEGABYTES.exceeded().into()) } else { Ok(()) }
    }

    pub fn push(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.check(bytes.len())?;
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    /// Copies earlier bytes. The copy may overlap itself.
    pub fn repeat(&mut self, distance: usize, length: usize) -> Result<(), Error> {
        self.check(length)?;
        let start = self.bytes.len().checked_sub(distance).ok_or_else(undecodable)?;
        for index in start..start + length {
            self.bytes.push(self.bytes[index]);
        }
        Ok(())
    }

    /// Reads a decoder to its end, in small steps because a step that fails gives nothing.
    pub fn drain(&mut self, mut decoder: impl Read) -> Result<(), Error> {
        let mut step = [0; 4096];
        loop {
            match decoder.read(&mut step).map_err(|_| undecodable())? {
                0 => return Ok(()),
                count => self.push(&step[..count])?,
            }
        }
    }
}

pub fn undecodable() -> Error {
    Error::damaged("its data cannot be decoded")
}

/// A decoder for LZMA that starts with its properties and has no stated length. Its dictionary grows as it fills.
pub fn lzma(data: &[u8]) -> Result<impl Read, Error> {
    let mut fields = Fields(data);
    let (properties, dictionary) = (fields.u8()?, fields.u32()?);
    // The decoder's tables double with each bit of a literal's context and position. Like xz, this allows four.
    if properties % 9 + properties / 9 % 5 > 4 {
        return Err(undecodable());
    }
    let mut reader =
        LzmaReader::new_with_props(fields.0, u64::MAX, properties, dictionary, None).map_err(|_| undecodable())?;
    reader.set_defer_errors(true);
    Ok(reader)
}

/// A stream, as far as it could be decoded.
pub struct Solid {
    bytes: Vec<u8>,
    stop: Option<Error>,
    /// The bytes that the room has counted and that no file has taken yet.
    credit: u64,
}

impl Solid {
    pub fn decode(room: &mut Room, decode: impl FnOnce(&mut Output) -> Result<(), Error>) -> Self {
        let mut output = Output { bytes: Vec::new(), most: room.left() as usize };
        let outcome = decode(&mut output);
        let credit = output.bytes.len() as u64;
        Self { bytes: output.bytes, stop: outcome.and(room.spend(credit)).err(), credit }
    }

    pub fn get(&self, offset: u64, length: u64) -> Result<&[u8], Error> {
        part(&self.bytes, offset, length).map_err(|error| self.stop.clone().unwrap_or(error))
    }

    /// Copies a file out. Files that overlap are counted again.
    pub fn file(&mut self, offset: u64, length: u64, room: &mut Room) -> Result<Vec<u8>, Error> {
        self.get(offset, length)?;
        room.spend(length.saturating_sub(self.credit))?;
        self.credit = self.credit.saturating_sub(length);
        self.get(offset, length).map(<[u8]>::to_vec)
    }

    /// The stream as one file.
    pub fn whole(self) -> Result<Vec<u8>, Error> {
        self.stop.map_or(Ok(self.bytes), Err)
    }
}
