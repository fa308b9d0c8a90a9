//! Which line of the source each instruction comes from. The table has had three forms.

use super::Version;
use crate::bytecode::cursor::Cursor;

/// In Python 3.10's table, the step of code that has no line.
const NO_LINE: i8 = -128;
// The forms of an entry since Python 3.11. Those below the first stay on the line, and have one byte for columns.
constants! { u8: SAME_LINE = 10, TWO_LINES_ON = 12, NO_COLUMNS = 13, LONG = 14, NO_LOCATION = 15 }

/// The offset at which each stretch of code ends, with its line, as far as the table can be read.
pub(super) fn stretches(table: &[u8], first_line: u32, version: &Version) -> impl Iterator<Item = (u32, u32)> {
    let (mut cursor, minor) = (Cursor(table), version.minor);
    // Before 3.10, an entry gives the line of the stretch after its own.
    let mut delayed = 0;
    let entries = std::iter::from_fn(move || match minor {
        ..=9 if cursor.0.is_empty() => Some((u32::MAX, std::mem::take(&mut delayed))),
        ..=9 => Some((cursor.u8()?.into(), std::mem::replace(&mut delayed, cursor.u8()?.cast_signed().into()))),
        10 => cursor.array().map(|[size, step]| match step.cast_signed() {
            NO_LINE => (size.into(), 0),
            step => (size.into(), step.into()),
        }),
        _ => location(&mut cursor),
    });
    entries.scan((0u32, first_line), |(end, line), (size, step)| {
        (*end, *line) = (end.saturating_add(size), line.saturating_add_signed(step));
        Some((*end, *line))
    })
}

/// The bytes of code that an entry covers, and the lines from the last entry to it.
fn location(cursor: &mut Cursor) -> Option<(u32, i32)> {
    let first = cursor.u8()?;
    let step = match first >> 3 & 0xf {
        form @ SAME_LINE..=TWO_LINES_ON => (form - SAME_LINE).into(),
        NO_COLUMNS | LONG => signed(cursor)?,
        ..SAME_LINE | NO_LOCATION.. => 0,
    };
    // The rest is columns. Only the first byte of an entry has its high bit set.
    while cursor.0.first().is_some_and(|&byte| byte < 0x80) {
        cursor.u8();
    }
    Some((2 * (u32::from(first & 7) + 1), step))
}

/// A number in groups of six bits, with its sign in the lowest.
fn signed(cursor: &mut Cursor) -> Option<i32> {
    let mut value = 0;
    for shift in [0, 6, 12, 18, 24] {
        let byte = cursor.u8()?;
        value |= i32::from(byte & 0x3f) << shift;
        if byte & 0x40 == 0 {
            break;
        }
    }
    Some(if value & 1 == 0 { value >> 1 } else { -(value >> 1) })
}
