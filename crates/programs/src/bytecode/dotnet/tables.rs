//! Finds the rows of the metadata tables (ECMA-335 II.24.2.6).

use super::{
    schema::{COLUMNS, Choice, Column, Table},
    streams::Streams,
};
use crate::bytecode::cursor::Cursor;

constants! { u8: WIDE_NAMES = 0x01, WIDE_GUIDS = 0x02, WIDE_BLOBS = 0x04 }
/// Four bytes follow the counts of rows. The standard omits this, and obfuscators use it.
const EXTRA_DATA: u8 = 0x40;
/// The part of a token below its table.
pub(super) const ROW_MASK: u32 = 0x00ff_ffff;

/// The table and the row that a token stands for.
pub(super) fn split(token: u32) -> (Table, u32) {
    (token.to_be_bytes()[0], token & ROW_MASK)
}

struct Rows<'a> {
    bytes: &'a [u8],
    /// Whether each column takes four bytes, and not two.
    is_wide: Vec<bool>,
    row_size: u32,
}

pub(super) struct Tables<'a>(Vec<Rows<'a>>);

impl<'a> Tables<'a> {
    pub fn parse(streams: &Streams<'a>) -> Option<Self> {
        let mut cursor = Cursor(streams.tables);
        let flags = cursor.skip(6)?.u8()?;
        let present = u64::from_le_bytes(cursor.skip(1)?.array()?);
        let _sorted = cursor.skip(8)?;
        let mut counts = [0; 64];
        for (table, count) in counts.iter_mut().enumerate() {
            if present >> table & 1 == 1 {
                *count = cursor.u32()? & ROW_MASK;
            }
        }
        if flags & EXTRA_DATA != 0 {
            cursor.skip(4)?;
        }

        let count = |table: Table| counts.get(usize::from(table)).copied().unwrap_or(0);
        let is_wide = |column: &Column| match *column {
            Column::U16 => false,
            Column::U32 => true,
            _ if streams.is_wide => true,
            Column::Name => flags & WIDE_NAMES != 0,
            Column::Guid => flags & WIDE_GUIDS != 0,
            Column::Blob => flags & WIDE_BLOBS != 0,
            Column::Index(table) => count(table) >> 16 != 0,
            Column::Coded(choice) => choice.iter().any(|&table| count(table) >> (16 - tag_bits(choice)) != 0),
        };
        let tables = COLUMNS.iter().zip(counts).map(|(columns, count)| {
            let is_wide: Vec<bool> = columns.iter().map(is_wide).collect();
            let row_size = is_wide.iter().map(|&is_wide| if is_wide { 4 } else { 2 }).sum();
            let bytes = cursor.clipped(u64::from(count) * u64::from(row_size));
            cursor.skip(bytes.len() as u64);
            Rows { bytes, is_wide, row_size }
        });
        Some(Self(tables.collect()))
    }

    /// The rows that the file holds, which may be fewer than it claims.
    pub fn count(&self, table: Table) -> u32 {
        self.0.get(usize::from(table)).map_or(0, |rows| rows.bytes.len() as u32 / rows.row_size)
    }

    /// The first `N` columns of a row. Rows count from 1.
    pub fn row<const N: usize>(&self, table: Table, row: u32) -> Option<[u32; N]> {
        let mut cells = [0; N];
        self.read_row(table, row, &mut cells).map(|()| cells)
    }

    fn read_row(&self, table: Table, row: u32, cells: &mut [u32]) -> Option<()> {
        let rows = self.0.get(usize::from(table))?;
        let mut cursor = Cursor::at(rows.bytes, u64::from(row.checked_sub(1)?) * u64::from(rows.row_size));
        for (cell, &is_wide) in cells.iter_mut().zip(&rows.is_wide) {
            *cell = if is_wide { cursor.u32()? } else { cursor.u16()?.into() };
        }
        Some(())
    }

    pub fn rows<const N: usize>(&self, table: Table) -> impl Iterator<Item = [u32; N]> {
        (1..=self.count(table)).filter_map(move |row| self.row(table, row))
    }

    /// The rows of `table` in the list that starts at `start` and ends where the next owner's starts, if there is one.
    pub fn list(&self, table: Table, start: u32, next: Option<u32>) -> impl Iterator<Item = u32> {
        // The table before it, if it has rows, gives the order of its rows.
        let pointers = table - 1;
        let is_indirect = self.count(pointers) > 0;
        let last = self.count(if is_indirect { pointers } else { table });
        // After 65,535 rows, the start of an empty list overflows to 0.
        let end = next.filter(|&next| next != 0 || last != 0xffff).unwrap_or(u32::MAX).min(last + 1);
        let places = if start == 0 { 0..0 } else { start..end };
        places.map(move |place| if is_indirect { self.row(pointers, place).map_or(0, |[row]| row) } else { place })
    }
}

fn tag_bits(choice: Choice) -> u32 {
    choice.len().next_power_of_two().ilog2()
}

/// The table and the row that a coded index points at.
pub(super) fn decoded(choice: Choice, index: u32) -> Option<(Table, u32)> {
    let bits = tag_bits(choice);
    Some((*choice.get((index % (1 << bits)) as usize)?, index >> bits))
}
