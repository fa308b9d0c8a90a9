//! Reads numbers from the front of a slice, and gives `None` past its end.

/// The bytes that are still to be read. Numbers are little-endian unless the method's name says otherwise.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a>(pub &'a [u8]);

impl<'a> Cursor<'a> {
    /// Empty if `offset` is past the end.
    pub fn at(bytes: &'a [u8], offset: impl Into<u64>) -> Self {
        Self(usize::try_from(offset.into()).ok().and_then(|offset| bytes.get(offset..)).unwrap_or_default())
    }

    /// As many as there are of the next `size` bytes.
    pub fn clipped(self, size: impl Into<u64>) -> &'a [u8] {
        &self.0[..size.into().min(self.0.len() as u64) as usize]
    }

    pub fn take(&mut self, size: impl Into<u64>) -> Option<&'a [u8]> {
        self.0.split_off(..usize::try_from(size.into()).ok()?)
    }

    pub fn skip(&mut self, size: u64) -> Option<&mut Self> {
        self.take(size).map(|_| self)
    }

    pub fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        self.take(N as u64)?.try_into().ok()
    }

    pub fn u8(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    pub fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn big_u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_be_bytes)
    }

    pub fn big_u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_be_bytes)
    }

    /// A signed number of 1 to 8 bytes.
    pub fn signed(&mut self, size: u8) -> Option<i64> {
        sign_extended(self.take(size)?.iter().rev())
    }

    /// A signed number of 1 to 8 bytes.
    pub fn big_signed(&mut self, size: u8) -> Option<i64> {
        sign_extended(self.take(size)?.iter())
    }

    /// DEX's `uleb128`.
    pub fn leb128(&mut self) -> Option<u32> {
        let mut value = 0;
        for shift in [0, 7, 14, 21, 28] {
            let byte = self.u8()?;
            value |= u32::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                break;
            }
        }
        Some(value)
    }

    /// .NET's compressed unsigned integer (ECMA-335 II.23.2).
    pub fn compressed(&mut self) -> Option<u32> {
        match self.0.first()? {
            0x00..=0x7f => self.u8().map(u32::from),
            0x80..=0xbf => self.big_u16().map(|value| u32::from(value & 0x3fff)),
            0xc0..=0xdf => self.big_u32().map(|value| value & 0x1fff_ffff),
            _ => None,
        }
    }
}

fn sign_extended<'a>(mut highest_first: impl Iterator<Item = &'a u8>) -> Option<i64> {
    let highest = i64::from(highest_first.next()?.cast_signed());
    Some(highest_first.fold(highest, |value, &byte| value << 8 | i64::from(byte)))
}
