//! Microsoft's cabinets, as [MS-CAB] gives them. Files lie in folders, each of which is one stream in blocks.

use std::io::Read;

use flate2::bufread::DeflateDecoder;
use itertools::Itertools;
use lzxd::{Lzxd, WindowSize};
use stemma_evidence::Wrapping;

use super::{
    fields::{Fields, mismatch, narrow},
    gather,
    solid::{Output, Solid, undecodable},
};
use crate::{Error, Opened, Room};

pub const SIGNATURE: &[u8] = b"MSCF\0\0\0\0";
const HAS_PREVIOUS: u16 = 1;
const HAS_NEXT: u16 = 2;
const HAS_RESERVE: u16 = 4;
/// This folder index and those above it mark a file that is partly in another cabinet.
const CONTINUED: u16 = 0xfffd;
const BLOCK_BYTES: usize = 1 << 15;
/// A block takes as much work however short it is. This many, in all of a wrapper, more than fill the room.
const MOST_BLOCKS: usize = 100_000;

pub fn open<'a>(bytes: &'a [u8], room: &mut Room) -> Option<Opened<'a>> {
    bytes.starts_with(SIGNATURE).then(|| gather(Wrapping::Cabinet, |opened| unpack(bytes, opened, room)))
}

struct Folder {
    offset: u32,
    blocks: u16,
    method: u16,
}

struct File {
    size: u32,
    offset: u32,
    folder: u16,
    name: String,
}

/// Adds a cabinet's files to a wrapper.
pub fn unpack(bytes: &[u8], opened: &mut Opened, room: &mut Room) -> Result<(), Error> {
    let mut header = Fields(bytes);
    let files_offset = header.skip(16)?.u32()?;
    let (folder_count, file_count, flags) = (header.skip(6)?.u16()?, header.u16()?, header.u16()?);
    header.skip(4)?;
    let (mut folder_reserve, mut block_reserve) = (0, 0);
    if flags & HAS_RESERVE != 0 {
        let header_reserve = header.u16()?;
        (folder_reserve, block_reserve) = (header.u8()?, header.u8()?);
        header.take(header_reserve)?;
    }
    // Each neighbour has its name and its disk's.
    for _ in 0..2 * (flags & (HAS_PREVIOUS | HAS_NEXT)).count_ones() {
        header.terminated()?;
    }
    let mut folders = Vec::new();
    for _ in 0..folder_count {
        folders.push(Folder { offset: header.u32()?, blocks: header.u16()?, method: header.u16()? });
        header.take(folder_reserve)?;
    }

    let (mut list, mut files) = (Fields::at(bytes, files_offset)?, Vec::new());
    for _ in 0..file_count {
        let (size, offset, folder) = (list.u32()?, list.u32()?, list.u16()?);
        files.push(File { size, offset, folder, name: narrow(list.skip(6)?.terminated()?).replace('\\', "/") });
    }
    files.sort_by_key(|file| file.folder);

    // Folders that share their blocks would make the work quadratic.
    let mut blocks = Blocks { bytes, reserve: block_reserve, unvisited: bytes.len(), count: room.cabinet_blocks };
    for (index, files) in &files.into_iter().chunk_by(|file| file.folder) {
        let mut solid = Solid::decode(room, |output| match folders.get(usize::from(index)) {
            Some(folder) => blocks.decode(folder, output),
            None if index >= CONTINUED => Err(Error::Unsupported("a file that is split between cabinets".into())),
            None => Err(Error::damaged("its folder is missing")),
        });
        room.cabinet_blocks = blocks.count;
        for file in files {
            let content = solid.file(file.offset.into(), file.size.into(), room);
            opened.install(file.name, content, room)?;
        }
    }
    Ok(())
}

enum Decoder {
    Stored,
    MsZip,
    Lzx(Box<Lzxd>),
}

impl Decoder {
    fn new(method: u16) -> Result<Self, Error> {
        use WindowSize::{KB32, KB64, KB128, KB256, KB512, MB1, MB2};
        let [kind, window_bits] = method.to_le_bytes();
        match kind & 0x0f {
            0 => Ok(Self::Stored),
            1 => Ok(Self::MsZip),
            2 => Err(Error::Unsupported("Quantum compression".into())),
            3 => {
                let mut windows = [KB32, KB64, KB128, KB256, KB512, MB1, MB2].into_iter();
                let window = windows.find(|&window| (window as u32).ilog2() == u32::from(window_bits & 0x1f));
                Ok(Self::Lzx(Box::new(Lzxd::new(window.ok_or_else(undecodable)?))))
            }
            _ => Err(undecodable()),
        }
    }
}

struct Blocks<'a> {
    bytes: &'a [u8],
    reserve: u8,
    unvisited: usize,
    count: usize,
}

impl Blocks<'_> {
    fn decode(&mut self, folder: &Folder, output: &mut Output) -> Result<(), Error> {
        let (mut decoder, mut fields) = (Decoder::new(folder.method)?, Fields::at(self.bytes, folder.offset)?);
        for _ in 0..folder.blocks {
            let (stated_sum, sizes) = (fields.u32()?, fields.take(4u8)?);
            let mut lengths = Fields(sizes);
            let (packed, size) = (lengths.u16()?, usize::from(lengths.u16()?));
            let (reserve, data) = (fields.take(self.reserve)?, fields.take(packed)?);
            self.unvisited = self.unvisited.checked_sub(sizes.len() + data.len()).ok_or_else(undecodable)?;
            self.count += 1;
            // Writers differ on whether the reserve is summed, and may give no sum.
            let sum = checksum(data) ^ checksum(sizes);
            if ![0, sum, sum ^ checksum(reserve)].contains(&stated_sum) {
                return Err(mismatch());
            }
            match &mut decoder {
                _ if size > BLOCK_BYTES || self.count > MOST_BLOCKS => return Err(undecodable()),
                Decoder::Stored => output.push(data)?,
                Decoder::MsZip => output.push(&inflate(data, size, output.bytes()).ok_or_else(undecodable)?)?,
                Decoder::Lzx(lzx) => output.push(lzx.decompress_next(data, size).map_err(|_| undecodable())?)?,
            }
        }
        Ok(())
    }
}

/// The XOR of little-endian words, and of what is left over as a big-endian one.
fn checksum(bytes: &[u8]) -> u32 {
    let (words, rest) = bytes.as_chunks();
    let last = rest.iter().fold(0, |word, &byte| word << 8 | u32::from(byte));
    words.iter().fold(last, |sum, &word| sum ^ u32::from_le_bytes(word))
}

/// An MSZIP block is a deflate stream that may refer to the bytes before it. They are put first, as a stored block.
fn inflate(block: &[u8], size: usize, earlier: &[u8]) -> Option<Vec<u8>> {
    let history = &earlier[earlier.len().saturating_sub(BLOCK_BYTES)..];
    let length = history.len() as u16;
    let stored = [&[0][..], &length.to_le_bytes(), &(!length).to_le_bytes()].concat();
    let mut bytes = vec![0; history.len() + size];
    DeflateDecoder::new(stored.as_slice().chain(history).chain(block.strip_prefix(b"CK")?))
        .read_exact(&mut bytes)
        .ok()?;
    Some(bytes.split_off(history.len()))
}
