//! Bits and canonical Huffman codes, for NSIS's own forms of deflate and bzip2.

use crate::{
    Error,
    installers::{fields::Fields, solid::undecodable},
};

/// The longest code of bzip2. Deflate's have 15 bits.
pub const LONGEST_CODE: usize = 20;

/// Which end of a byte or a number comes first.
#[derive(Clone, Copy, PartialEq)]
pub enum First {
    Lowest,
    Highest,
}

pub struct Bits<'a> {
    bytes: Fields<'a>,
    first: First,
    /// The rest of the current byte, with the next bit lowest.
    pending: u8,
    count: u8,
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8], first: First) -> Self {
        Self { bytes: Fields(bytes), first, pending: 0, count: 0 }
    }

    #[inline]
    pub fn bit(&mut self) -> Result<bool, Error> {
        if self.count == 0 {
            let byte = self.bytes.u8()?;
            (self.pending, self.count) = (if self.first == First::Lowest { byte } else { byte.reverse_bits() }, 8);
        }
        let bit = self.pending & 1 == 1;
        (self.pending, self.count) = (self.pending >> 1, self.count - 1);
        Ok(bit)
    }

    pub fn number(&mut self, width: usize) -> Result<usize, Error> {
        let mut number = 0;
        for index in 0..width {
            let place = if self.first == First::Lowest { index } else { width - 1 - index };
            number |= usize::from(self.bit()?) << place;
        }
        Ok(number)
    }

    /// Drops the rest of the current byte.
    pub fn aligned(&mut self) -> &mut Fields<'a> {
        self.count = 0;
        &mut self.bytes
    }
}

pub struct Code {
    /// How many codes have each length.
    counts: [usize; LONGEST_CODE + 1],
    /// The symbols, in the order of their codes.
    symbols: Vec<usize>,
}

impl Code {
    /// Takes each symbol's length, which is at most `LONGEST_CODE`, or 0 if it is not used.
    pub fn new(lengths: &[usize]) -> Self {
        let mut symbols: Vec<_> = (0..lengths.len()).filter(|&symbol| lengths[symbol] > 0).collect();
        symbols.sort_by_key(|&symbol| lengths[symbol]);
        let mut counts = [0; _];
        symbols.iter().for_each(|&symbol| counts[lengths[symbol]] += 1);
        Self { counts, symbols }
    }

    pub fn read(&self, bits: &mut Bits) -> Result<usize, Error> {
        // `rank` is the place of the bits so far among all the prefixes of their length that no shorter code takes.
        let (mut rank, mut shorter) = (0, 0);
        for &count in &self.counts[1..] {
            rank = rank * 2 + usize::from(bits.bit()?);
            if rank < count {
                return Ok(self.symbols[shorter + rank]);
            }
            (rank, shorter) = (rank - count, shorter + count);
        }
        Err(undecodable())
    }
}
