//! NSIS's deflate. In version 2 it is RFC 1951 without the check on a stored block's length, so zlib's decoders fail on
//! just the files that do not compress, such as an encrypted payload.

use std::{iter::repeat_n, sync::LazyLock};

use super::huffman::{Bits, Code, First};
use crate::{
    Error,
    installers::solid::{Output, undecodable},
};

const STORED: usize = 0;
const FIXED: usize = 1;
const DYNAMIC: usize = 2;
const END_OF_BLOCK: usize = 256;
const LONGEST_MATCH: usize = 285;
const DISTANCE_SYMBOLS: usize = 30;

struct Codes {
    literals: Code,
    distances: Code,
}

static FIXED_CODES: LazyLock<Codes> = LazyLock::new(|| {
    let runs = [(8, 144), (9, 112), (7, 24), (8, 8)];
    let lengths: Vec<_> = runs.into_iter().flat_map(|(length, count)| repeat_n(length, count)).collect();
    Codes { literals: Code::new(&lengths), distances: Code::new(&[5; DISTANCE_SYMBOLS]) }
});

pub fn decode(data: &[u8], output: &mut Output) -> Result<(), Error> {
    let bits = &mut Bits::new(data, First::Lowest);
    // The first stored block settles it for the stream.
    let mut has_checks = None;
    loop {
        let is_last = bits.bit()?;
        match bits.number(2)? {
            STORED => {
                let length = bits.aligned().u16()?;
                if *has_checks.get_or_insert(bits.aligned().0.starts_with(&(!length).to_le_bytes())) {
                    bits.aligned().skip(2)?;
                }
                output.push(bits.aligned().take(length)?)?;
            }
            FIXED => FIXED_CODES.decode(bits, output)?,
            DYNAMIC => Codes::read(bits)?.decode(bits, output)?,
            _ => return Err(undecodable()),
        }
        if is_last {
            return Ok(());
        }
    }
}

impl Codes {
    fn read(bits: &mut Bits) -> Result<Self, Error> {
        const ORDER: [usize; 19] = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];
        const REPEAT: usize = 16;
        const FEW_ZEROS: usize = 17;
        const MANY_ZEROS: usize = 18;
        let (literals, distances, stated) = (bits.number(5)? + 257, bits.number(5)? + 1, bits.number(4)? + 4);
        let mut lengths = [0; ORDER.len()];
        for &symbol in &ORDER[..stated] {
            lengths[symbol] = bits.number(3)?;
        }
        let (code, mut lengths) = (Code::new(&lengths), Vec::new());
        while lengths.len() < literals + distances {
            let (length, count) = match code.read(bits)? {
                REPEAT => (*lengths.last().ok_or_else(undecodable)?, bits.number(2)? + 3),
                FEW_ZEROS => (0, bits.number(3)? + 3),
                MANY_ZEROS => (0, bits.number(7)? + 11),
                length => (length, 1),
            };
            lengths.extend(repeat_n(length, count));
        }
        Ok(Self { literals: Code::new(&lengths[..literals]), distances: Code::new(&lengths[literals..][..distances]) })
    }

    fn decode(&self, bits: &mut Bits, output: &mut Output) -> Result<(), Error> {
        loop {
            let length = match self.literals.read(bits)? {
                literal @ ..END_OF_BLOCK => {
                    output.push(&[literal as u8])?;
                    continue;
                }
                END_OF_BLOCK => return Ok(()),
                symbol @ ..LONGEST_MATCH => 3 + extend(symbol - END_OF_BLOCK - 1, 4, bits)?,
                LONGEST_MATCH => 258,
                _ => return Err(undecodable()),
            };
            match self.distances.read(bits)? {
                symbol @ ..DISTANCE_SYMBOLS => output.repeat(1 + extend(symbol, 2, bits)?, length)?,
                _ => return Err(undecodable()),
            }
        }
    }
}

/// The number that a symbol and its extra bits stand for. Each `group` of symbols has one extra bit more.
fn extend(symbol: usize, group: usize, bits: &mut Bits) -> Result<usize, Error> {
    match (symbol / group).checked_sub(1) {
        None => Ok(symbol),
        Some(extra) => Ok(((group + symbol % group) << extra) + bits.number(extra)?),
    }
}
