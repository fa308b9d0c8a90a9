//! The source of a VBA project, as [MS-OVBA] stores it.
//!
//! calamine's reader does not serve: it looks only where Excel keeps a project, has no bound on what it unpacks, and
//! panics on a wrong offset.

use std::{
    io::Cursor,
    path::{Path, PathBuf},
};

use cfb::CompoundFile;
use encoding_rs::WINDOWS_1252;
use memchr::memmem;

use crate::{
    Error, Room,
    installers::fields::{Fields, cut_short, narrow, wide},
};

const PROJECT_CODE_PAGE: u16 = 0x03;
const PROJECT_VERSION: u16 = 0x09;
const TERMINATOR: u16 = 0x10;
const MODULE_STREAM_NAME: u16 = 0x1a;
const MODULE_OFFSET: u16 = 0x31;
const MODULE_STREAM_NAME_UNICODE: u16 = 0x32;

/// The most bytes that one chunk unpacks to.
const CHUNK: usize = 4096;
/// In bytes. A stream's name has at most 31 characters.
const LONGEST_NAME: u32 = 128;
/// How deep in embedded documents a project is looked for, and in how many storages.
const DEEPEST: usize = 8;
const MOST_STORAGES: usize = 10_000;

type File<'a> = CompoundFile<Cursor<&'a [u8]>>;

/// Whether bytes have the name of the stream that every project has.
pub(super) fn is_named_in(bytes: &[u8]) -> bool {
    let name: Vec<u8> = "_VBA_PROJECT".encode_utf16().flat_map(u16::to_le_bytes).collect();
    memmem::find(bytes, &name).is_some()
}

/// The storages that hold a project.
pub(super) fn projects(file: &File) -> Vec<PathBuf> {
    let (mut storages, mut done) = (vec![PathBuf::from("/")], 0);
    while let Some(storage) = storages.get(done).filter(|storage| storage.iter().count() <= DEEPEST) {
        let inner = file.read_storage(storage).into_iter().flatten().filter(|entry| entry.is_storage());
        storages.extend(inner.map(|entry| entry.path().to_owned()).take(MOST_STORAGES - storages.len()));
        done += 1;
    }
    storages.retain(|storage| storage.file_name().is_some_and(|name| name.eq_ignore_ascii_case("VBA")));
    storages.retain(|storage| file.is_stream(storage.join("dir")));
    storages
}

/// Adds the code of a project's modules to `code`. They call each other, so together they are one program.
pub(super) fn read(file: &mut File, storage: &Path, code: &mut String, room: &mut Room) -> Result<(), Error> {
    let mut unpack = |stream: &str, offset: u32| {
        room.count_file()?;
        let stream = file.open_stream(storage.join(stream)).map_err(|_| Error::damaged("a module is missing"))?;
        decompress(Fields::at(&room.unpack(stream)?, offset)?, room)
    };
    let directory = unpack("dir", 0)?;
    let (mut records, mut encoding, mut name, mut outcome) = (Fields(&directory), WINDOWS_1252, String::new(), Ok(()));
    loop {
        let (id, length) = (records.u16()?, records.u32()?);
        // That record alone is longer than it says.
        let mut record = Fields(records.take(if id == PROJECT_VERSION { 6 } else { length })?);
        match id {
            PROJECT_CODE_PAGE => encoding = codepage::to_encoding(record.u16()?).unwrap_or(encoding),
            MODULE_STREAM_NAME | MODULE_STREAM_NAME_UNICODE if length > LONGEST_NAME => name.clear(),
            MODULE_STREAM_NAME => name = narrow(record.0),
            MODULE_STREAM_NAME_UNICODE if length > 0 => name = wide(record.0, u16::from_le_bytes),
            MODULE_OFFSET => match unpack(&name, record.u32()?) {
                Ok(source) => add_module(code, &name, &encoding.decode_without_bom_handling(&source).0),
                Err(error @ Error::OverLimit(_)) => return Err(error),
                Err(error) => outcome = Err(error),
            },
            TERMINATOR => return outcome,
            _ => {}
        }
    }
}

/// Office writes attributes for every sheet and document, so those are left out, and so is a module with no more.
fn add_module(code: &mut String, name: &str, source: &str) {
    let lines = || source.lines().filter(|line| !line.starts_with("Attribute "));
    let is_code = |line: &str| !line.is_empty() && !line.starts_with('\'') && !line.starts_with("Option ");
    if lines().map(str::trim).any(is_code) {
        code.extend(["' ", &name.replace(char::is_control, ""), "\n"]);
        code.extend(lines().flat_map(|line| [line, "\n"]));
    }
}

fn decompress(mut packed: Fields, room: &mut Room) -> Result<Vec<u8>, Error> {
    const SIGNATURE: u8 = 1;
    const IS_COMPRESSED: u16 = 0x8000;
    const LENGTH: u16 = 0x0fff;
    if packed.u8()? != SIGNATURE {
        return Err(Error::damaged("a module has no source"));
    }
    let mut bytes = Vec::new();
    while let Ok(header) = packed.u16() {
        let data = packed.take((usize::from(header & LENGTH) + 1).min(packed.0.len()) as u64)?;
        let chunk = if header & IS_COMPRESSED == 0 { data.to_vec() } else { decompress_chunk(Fields(data))? };
        room.spend(chunk.len() as u64)?;
        bytes.extend(chunk);
    }
    Ok(bytes)
}

fn decompress_chunk(mut data: Fields) -> Result<Vec<u8>, Error> {
    const FEWEST_OFFSET_BITS: u32 = 4;
    const SHORTEST_COPY: usize = 3;
    let mut chunk = Vec::new();
    while let Ok(flags) = data.u8() {
        for bit in 0..u8::BITS {
            if data.0.is_empty() || chunk.len() >= CHUNK {
                return Ok(chunk);
            }
            if flags >> bit & 1 == 0 {
                chunk.push(data.u8()?);
                continue;
            }
            // The offset has as many bits as it needs to reach the chunk's start, and the length has the rest.
            let length_bits = u16::BITS - chunk.len().next_power_of_two().ilog2().max(FEWEST_OFFSET_BITS);
            let token = usize::from(data.u16()?);
            let start = chunk.len().checked_sub((token >> length_bits) + 1).ok_or_else(cut_short)?;
            for index in start..start + token % (1 << length_bits) + SHORTEST_COPY {
                chunk.push(chunk[index]);
            }
        }
    }
    Ok(chunk)
}
