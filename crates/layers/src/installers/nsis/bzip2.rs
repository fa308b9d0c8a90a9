//! NSIS's bzip2, which has no signature and no checksums, and one byte to mark each block.

use super::huffman::{Bits, Code, First, LONGEST_CODE};
use crate::{
    Error,
    installers::solid::{Output, undecodable},
};

pub const BLOCK_MARK: u8 = 0x31;
const END_MARK: u8 = 0x17;
const BLOCK_BYTES: usize = 900_000;
const SYMBOLS_A_SELECTOR: usize = 50;
/// The symbols below this one are the digits of a run's length.
const RUN_DIGITS: usize = 2;
/// After this many equal bytes comes a count of more.
const LONG_RUN: usize = 4;

pub fn decode(data: &[u8], output: &mut Output) -> Result<(), Error> {
    let bits = &mut Bits::new(data, First::Highest);
    loop {
        match bits.number(8)? as u8 {
            BLOCK_MARK => {
                let origin = bits.number(24)?;
                unsort(&read_block(bits)?, origin, output)?;
            }
            END_MARK => return Ok(()),
            _ => return Err(undecodable()),
        }
    }
}

/// Moves an item to the front, and gives it.
fn promote<T: Copy>(items: &mut [T], index: usize) -> Result<T, Error> {
    items.get_mut(..=index).ok_or_else(undecodable)?.rotate_right(1);
    Ok(items[0])
}

/// The places of the ones among the next 16 bits.
fn read_set(bits: &mut Bits) -> Result<impl Iterator<Item = u8> + use<>, Error> {
    let set = bits.number(16)?;
    Ok((0..16).filter(move |place| set & (0x8000 >> place) != 0))
}

fn read_code(bits: &mut Bits, symbols: usize) -> Result<Code, Error> {
    let (mut lengths, mut length) = (Vec::new(), bits.number(5)?);
    while lengths.len() < symbols {
        if !(1..=LONGEST_CODE).contains(&length) {
            return Err(undecodable());
        }
        match bits.bit()? {
            true if bits.bit()? => length -= 1,
            true => length += 1,
            false => lengths.push(length),
        }
    }
    Ok(Code::new(&lengths))
}

/// The last column of a block's sorted rotations.
fn read_block(bits: &mut Bits) -> Result<Vec<u8>, Error> {
    let mut alphabet = Vec::new();
    for high in read_set(bits)? {
        alphabet.extend(read_set(bits)?.map(|low| high * 16 + low));
    }
    let (mut tables, mut selectors): (Vec<_>, _) = ((0..bits.number(3)?).collect(), Vec::new());
    for _ in 0..bits.number(15)? {
        let mut index = 0;
        while bits.bit()? {
            index += 1;
        }
        selectors.push(promote(&mut tables, index)?);
    }
    let end_of_block = alphabet.len() + 1;
    let codes = tables.iter().map(|_| read_code(bits, end_of_block + 1)).collect::<Result<Vec<_>, _>>()?;

    let (mut column, mut place) = (Vec::new(), 1);
    for table in selectors {
        for _ in 0..SYMBOLS_A_SELECTOR {
            match codes[table].read(bits)? {
                digit @ ..RUN_DIGITS => {
                    column.resize(column.len() + place * (digit + 1), promote(&mut alphabet, 0)?);
                    place *= 2;
                }
                symbol if symbol == end_of_block => return Ok(column),
                symbol => {
                    column.push(promote(&mut alphabet, symbol - 1)?);
                    place = 1;
                }
            }
            if column.len() > BLOCK_BYTES {
                return Err(undecodable());
            }
        }
    }
    Err(undecodable())
}

/// Undoes the Burrows-Wheeler transform, and then the coding of long runs.
fn unsort(column: &[u8], origin: usize, output: &mut Output) -> Result<(), Error> {
    let mut starts = [0; 257];
    column.iter().for_each(|&byte| starts[usize::from(byte) + 1] += 1);
    (1..starts.len()).for_each(|byte| starts[byte] += starts[byte - 1]);
    let mut next = vec![0u32; column.len()];
    for (row, &byte) in (0..).zip(column) {
        next[starts[usize::from(byte)]] = row;
        starts[usize::from(byte)] += 1;
    }

    let (mut row, mut last, mut run) = (origin, 0, 0);
    for _ in column {
        row = *next.get(row).ok_or_else(undecodable)? as usize;
        let byte = column[row];
        if run == LONG_RUN {
            output.repeat(1, byte.into())?;
            run = 0;
        } else {
            output.push(&[byte])?;
            (last, run) = (byte, if byte == last { run + 1 } else { 1 });
        }
    }
    Ok(())
}
