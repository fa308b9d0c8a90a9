//! Little-endian numbers and text, read in order from bytes that may end too soon.

use crate::Error;

pub fn cut_short() -> Error {
    Error::damaged("its data ends too soon")
}

pub fn mismatch() -> Error {
    Error::damaged("its data does not match its checksum")
}

pub fn crc32(bytes: &[u8], stated: u32) -> Result<(), Error> {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    if crc.sum() == stated { Ok(()) } else { Err(mismatch()) }
}

/// The bytes at an offset.
pub fn part(bytes: &[u8], offset: impl Into<u64>, length: impl Into<u64>) -> Result<&[u8], Error> {
    Fields::at(bytes, offset)?.take(length)
}

/// The bytes that are still to be read.
#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    pub fn at(bytes: &'a [u8], offset: impl Into<u64>) -> Result<Self, Error> {
        let mut fields = Self(bytes);
        fields.take(offset)?;
        Ok(fields)
    }

    pub fn take(&mut self, length: impl Into<u64>) -> Result<&'a [u8], Error> {
        let length = usize::try_from(length.into()).map_err(|_| cut_short())?;
        self.0.split_off(..length).ok_or_else(cut_short)
    }

    /// Passes over fields that are not needed.
    pub fn skip(&mut self, length: u64) -> Result<&mut Self, Error> {
        self.take(length)?;
        Ok(self)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let (array, rest) = self.0.split_first_chunk().ok_or_else(cut_short)?;
        self.0 = rest;
        Ok(*array)
    }

    pub fn u8(&mut self) -> Result<u8, Error> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn u16(&mut self) -> Result<u16, Error> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Result<u32, Error> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Result<u64, Error> {
        self.array().map(u64::from_le_bytes)
    }

    /// The bytes before the next zero.
    pub fn terminated(&mut self) -> Result<&'a [u8], Error> {
        let text = self.take(memchr::memchr(0, self.0).ok_or_else(cut_short)? as u64)?;
        self.skip(1)?;
        Ok(text)
    }
}

/// Text in UTF-8, or else in a code page, which is taken for Latin-1.
pub fn narrow(bytes: &[u8]) -> String {
    str::from_utf8(bytes).map_or_else(|_| bytes.iter().copied().map(char::from).collect(), str::to_owned)
}

/// Text in UTF-16, whose byte order `unit` knows.
pub fn wide(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> String {
    String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
}
