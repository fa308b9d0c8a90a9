//! The files' data. A chunk is one compressed stream, with one file or, if it is solid, many.

use bzip2::bufread::BzDecoder;
use flate2::bufread::ZlibDecoder;
use lzma_rust2::Lzma2Reader;
use sha1::Sha1;
use sha2::Sha256;
use stemma_programs::hex_digest;

use super::version::{List, Version};
use crate::{
    Error, Room,
    installers::{
        fields::{Fields, mismatch, part},
        solid::{Output, Solid, lzma, undecodable},
    },
};

const CHUNK_SIGNATURE: [u8; 4] = *b"zlb\x1a";
const FILTER_BLOCK_BYTES: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq)]
struct Chunk {
    offset: u64,
    stored_bytes: u64,
    is_compressed: bool,
}

struct Location<'a> {
    chunk: Chunk,
    offset: u64,
    size: u64,
    hash: &'a [u8],
    is_filtered: bool,
    is_encrypted: bool,
}

impl<'a> Location<'a> {
    fn read(mut fields: Fields<'a>, version: Version) -> Result<Self, Error> {
        fields.skip(8)?;
        let start = if version.since([6, 5, 2]) { fields.u64()? } else { fields.u32()?.into() };
        let (offset, size, stored_bytes) = (fields.u64()?, fields.u64()?, fields.u64()?);
        let hash = fields.take(if version.since([6, 4, 0]) { 32u8 } else { 20 })?;
        let flags = fields.skip(16)?.u8()?;
        let bits = if version.since([6, 4, 3]) { [2, 3, 4] } else { [4, 6, 7] };
        let [is_filtered, is_encrypted, is_compressed] = bits.map(|bit| flags & 1 << bit != 0);
        let chunk = Chunk { offset: start, stored_bytes, is_compressed };
        Ok(Self { chunk, offset, size, hash, is_filtered, is_encrypted })
    }
}

pub struct Files<'a> {
    locations: &'a [u8],
    version: Version,
    data: Result<&'a [u8], Error>,
    last: Option<(Chunk, Solid)>,
}

impl<'a> Files<'a> {
    pub fn new(locations: &'a [u8], version: Version, data: Result<&'a [u8], Error>) -> Result<Self, Error> {
        if !locations.len().is_multiple_of(version.layout(List::Locations).fixed_bytes.into()) {
            return Err(Error::Unsupported("this variant of Inno Setup".into()));
        }
        Ok(Self { locations, version, data, last: None })
    }

    pub fn read(&mut self, index: u32, room: &mut Room) -> Result<Vec<u8>, Error> {
        let width = u64::from(self.version.layout(List::Locations).fixed_bytes);
        let location = Location::read(Fields(part(self.locations, u64::from(index) * width, width)?), self.version)?;
        if location.is_encrypted {
            return Err(Error::Encrypted);
        }
        let solid = match &mut self.last {
            Some((chunk, solid)) if *chunk == location.chunk => solid,
            last => &mut last.insert((location.chunk, location.chunk.decode(self.data.clone()?, room)?)).1,
        };
        let mut content = solid.file(location.offset, location.size, room)?;
        if location.is_filtered {
            restore_calls(&mut content);
        }
        let is_sound = match self.version.since([6, 4, 0]) {
            true => hex_digest::<Sha256>(&content) == hex::encode(location.hash),
            false => hex_digest::<Sha1>(&content) == hex::encode(location.hash),
        };
        if is_sound { Ok(content) } else { Err(mismatch()) }
    }
}

impl Chunk {
    fn decode(self, data: &[u8], room: &mut Room) -> Result<Solid, Error> {
        let mut fields = Fields::at(data, self.offset)?;
        if fields.array()? != CHUNK_SIGNATURE {
            return Err(undecodable());
        }
        let stored = fields.take(self.stored_bytes)?;
        if !self.is_compressed {
            return Ok(Solid::decode(room, |output| output.push(stored)));
        }
        // Chunks may overlap, and each reading of them is work.
        room.spend(self.stored_bytes)?;
        Ok(Solid::decode(room, |output| decompress(stored, output)))
    }
}

/// The method is told by how the stream starts.
fn decompress(stored: &[u8], output: &mut Output) -> Result<(), Error> {
    match *stored {
        [b'B', b'Z', b'h', ..] => output.drain(BzDecoder::new(stored)),
        [0x78, ..] => output.drain(ZlibDecoder::new(stored)),
        [dictionary @ ..40, ref rest @ ..] => {
            let dictionary = (2 | u32::from(dictionary & 1)) << (dictionary / 2 + 11);
            output.drain(Lzma2Reader::new(rest, dictionary, None))
        }
        _ => output.drain(lzma(stored)?),
    }
}

/// The targets of x86 calls and jumps are stored as absolute numbers of 24 bits, which compress better.
fn restore_calls(code: &mut [u8]) {
    const CALL: u8 = 0xe8;
    const JUMP: u8 = 0xe9;
    for (number, block) in code.chunks_mut(FILTER_BLOCK_BYTES).enumerate() {
        let mut index = 0;
        while let Some([opcode, operand @ ..]) = block[index..].first_chunk_mut::<5>() {
            if !matches!(*opcode, CALL | JUMP) {
                index += 1;
                continue;
            }
            index += 5;
            if let sign @ (0x00 | 0xff) = operand[3] {
                let next = (number * FILTER_BLOCK_BYTES + index) as u32;
                *operand = u32::from_le_bytes(*operand).wrapping_sub(next).to_le_bytes();
                operand[3] = if operand[2] & 0x80 == 0 { sign } else { !sign };
            }
        }
    }
}
