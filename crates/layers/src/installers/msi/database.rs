//! The streams and tables of a Windows Installer database, which lie in a compound file.

use std::{collections::BTreeMap, io::Cursor, ops::Range, path::PathBuf};

use cfb::CompoundFile;
use stemma_evidence::limits;

use crate::{
    Error, Room,
    installers::fields::{Fields, cut_short, narrow},
};

/// The first character of the name of a table's stream.
const TABLE_MARK: char = '\u{4840}';
const HAS_LONG_REFERENCES: u32 = 1 << 31;

/// What a column holds.
#[derive(Clone, Copy)]
enum Kind {
    Text,
    Short,
    Long,
}

impl Kind {
    fn from_bits(bits: u32) -> Self {
        const TEXT: u32 = 0x0c00;
        const WIDTH: u32 = 0xff;
        match bits {
            _ if bits & TEXT == TEXT => Self::Text,
            _ if bits & WIDTH == 4 => Self::Long,
            // The cell of a stream is as wide.
            _ => Self::Short,
        }
    }
}

#[derive(Clone, Default)]
pub struct Cell {
    pub text: String,
    pub number: u32,
}

pub struct Database<'a> {
    file: CompoundFile<Cursor<&'a [u8]>>,
    /// Each stream's decoded name, and its path in the file.
    streams: BTreeMap<String, PathBuf>,
    text: Vec<u8>,
    strings: Vec<Range<usize>>,
    reference_bytes: usize,
    /// Each table's columns, by their numbers.
    columns: BTreeMap<String, BTreeMap<u32, Kind>>,
}

impl<'a> Database<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Error> {
        let file =
            CompoundFile::open(Cursor::new(bytes)).map_err(|_| Error::damaged("its streams cannot be listed"))?;
        let streams = file.read_root_storage().filter(|entry| entry.is_stream());
        let streams = streams.map(|entry| (decode_name(entry.name()), entry.path().to_owned())).collect();
        Ok(Self { file, streams, text: Vec::new(), strings: Vec::new(), reference_bytes: 2, columns: BTreeMap::new() })
    }

    /// The streams that are neither tables nor the summary and signature, whose names start with a control character.
    pub fn stream_names(&self) -> Vec<String> {
        let is_content = |name: &&String| !name.starts_with(|first: char| first == TABLE_MARK || first.is_control());
        self.streams.keys().filter(is_content).cloned().collect()
    }

    pub fn stream(&mut self, name: &str, room: &mut Room) -> Result<Vec<u8>, Error> {
        let Some(path) = self.streams.get(name) else { return Ok(Vec::new()) };
        room.unpack(self.file.open_stream(path).map_err(Error::damaged)?)
    }

    fn table_stream(&mut self, table: &str, room: &mut Room) -> Result<Vec<u8>, Error> {
        let bytes = self.stream(&format!("{TABLE_MARK}{table}"), room)?;
        limits::LISTING_MEGABYTES.check(limits::megabytes(bytes.len() as u64))?;
        Ok(bytes)
    }

    /// Reads the strings and the columns, without which every table is empty.
    pub fn read_schema(&mut self, room: &mut Room) -> Result<(), Error> {
        self.text = self.table_stream("_StringData", room)?;
        let pool = self.table_stream("_StringPool", room)?;
        let (mut pool, mut start) = (Fields(&pool), 0usize);
        if pool.u32()? & HAS_LONG_REFERENCES != 0 {
            self.reference_bytes = 3;
        }
        while !pool.0.is_empty() {
            let length = match (pool.u16()?, pool.u16()?) {
                // A string that is in use and has no length here is over 64 KB.
                (0, 1..) => pool.u32()? as usize,
                (length, _) => length.into(),
            };
            let end = start.saturating_add(length);
            self.strings.push(start..end);
            start = end;
        }
        let kinds = [Kind::Text, Kind::Short, Kind::Text, Kind::Short];
        for [table, number, _name, bits] in self.rows("_Columns", &kinds, room)? {
            self.columns.entry(table.text).or_default().insert(number.number, Kind::from_bits(bits.number));
        }
        Ok(())
    }

    /// The first `N` columns of each row of a table.
    pub fn table<const N: usize>(&mut self, table: &str, room: &mut Room) -> Result<Vec<[Cell; N]>, Error> {
        let Some(columns) = self.columns.get(table) else { return Ok(Vec::new()) };
        self.rows(table, &columns.values().copied().collect::<Vec<_>>(), room)
    }

    /// A table is stored column by column.
    fn rows<const N: usize>(&mut self, table: &str, kinds: &[Kind], room: &mut Room) -> Result<Vec<[Cell; N]>, Error> {
        let bytes = self.table_stream(table, room)?;
        let width = |kind: &Kind| match kind {
            Kind::Text => self.reference_bytes,
            Kind::Short => 2,
            Kind::Long => 4,
        };
        let count = bytes.len() / kinds.iter().map(width).sum::<usize>();
        room.spend(count as u64 * size_of::<[Cell; N]>() as u64)?;
        let (mut rows, mut fields) = (vec![std::array::from_fn(|_| Cell::default()); count], Fields(&bytes));
        for (column, kind) in kinds.iter().enumerate().take(N) {
            for row in &mut rows {
                let cell = fields.take(width(kind) as u64)?;
                let value = cell.iter().rfold(0, |value, &byte| value << 8 | u32::from(byte));
                // A number has its sign bit flipped, so that 0 can stand for no value.
                match kind {
                    _ if value == 0 => {}
                    Kind::Text => row[column].text = self.string(value, room)?,
                    Kind::Short => row[column].number = value ^ (1 << 15),
                    Kind::Long => row[column].number = value ^ (1 << 31),
                }
            }
        }
        Ok(rows)
    }

    fn string(&self, reference: u32, room: &mut Room) -> Result<String, Error> {
        let range = self.strings.get(reference as usize - 1).cloned();
        let bytes = range.and_then(|range| self.text.get(range)).ok_or_else(cut_short)?;
        room.spend(bytes.len() as u64)?;
        Ok(narrow(bytes))
    }
}

/// A name is packed with one or two characters to each, so that it fits a compound file's 31.
fn decode_name(name: &str) -> String {
    const ALPHABET: &[u8; 64] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz._";
    const PAIRS: usize = 0x3800;
    const SINGLES: usize = 0x4800;
    const END: usize = TABLE_MARK as usize;
    let letter = |bits: usize| char::from(ALPHABET[bits % ALPHABET.len()]);
    let mut decoded = String::new();
    for character in name.chars() {
        match character as usize {
            code @ PAIRS..SINGLES => decoded.extend([letter(code - PAIRS), letter((code - PAIRS) >> 6)]),
            code @ SINGLES..END => decoded.push(letter(code - SINGLES)),
            _ => decoded.push(character),
        }
    }
    decoded
}
