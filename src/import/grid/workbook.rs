//! Spreadsheets: xlsx, xlsb, xls and ods.

use std::{fmt::Display, io::Cursor};

use calamine::{Data, Reader, SheetType, SheetVisible, Sheets};
use itertools::Itertools;

use super::builder::{Builder, OPENING_ROWS, Row};
use crate::{import::ReadError, limits, table::Grid, unicode};

/// Reads the visible sheets that hold a table, or gives `None` for another format.
pub fn read_workbook(bytes: &[u8]) -> Result<Option<Vec<Grid>>, ReadError> {
    let is_zip = bytes.starts_with(b"PK\x03\x04");
    if !is_zip && !bytes.starts_with(b"\xd0\xcf\x11\xe0") {
        return Ok(None);
    }
    let mut workbook = match calamine::open_workbook_auto_from_rs(Cursor::new(bytes)) {
        Ok(workbook) => workbook,
        Err(_) if is_zip => return Err(damaged("its list of sheets cannot be read")),
        // Installers and Word documents share the container of xls.
        Err(_) => return Ok(None),
    };
    let sheets = workbook.sheets_metadata().iter();
    let shown = sheets.filter(|sheet| sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet);
    let (mut grids, mut total) = (Vec::new(), 0);
    for name in shown.map(|sheet| sheet.name.clone()).collect_vec() {
        let mut cells = Vec::new();
        visit(&mut workbook, &name, &mut |(row, column), value| {
            total += 1;
            cells.extend(Some(text(value)).filter(|text| !text.is_empty()).map(|text| Cell { row, column, text }));
            Ok(limits::CELLS.check(total)?)
        })?;
        grids.extend(read_sheet(&name, cells)?);
    }
    if grids.is_empty() {
        return Err(ReadError::Unusable("no sheet of this spreadsheet has a header of two or more columns".to_owned()));
    }
    Ok(Some(grids))
}

struct Cell {
    row: u32,
    column: u32,
    text: String,
}

type Visitor<'a> = dyn FnMut((u32, u32), &Data) -> Result<(), ReadError> + 'a;

fn damaged(cause: impl Display) -> ReadError {
    ReadError::damaged("spreadsheet", cause)
}

/// Passes on a sheet's cells with their positions.
fn visit(workbook: &mut Sheets<Cursor<&[u8]>>, name: &str, visitor: &mut Visitor) -> Result<(), ReadError> {
    // A whole range is dense, so one stray cell far from the table would take gigabytes.
    if let Sheets::Xlsx(workbook) = workbook {
        let mut reader = workbook.worksheet_cells_reader(name).map_err(damaged)?;
        while let Some(cell) = reader.next_cell().map_err(damaged)? {
            visitor(cell.get_position(), &cell.get_value().clone().into())?;
        }
        return Ok(());
    }
    let range = workbook.worksheet_range(name).map_err(damaged)?;
    let (top, left) = range.start().unwrap_or_default();
    range.used_cells().try_for_each(|(row, column, value)| visitor((top + row as u32, left + column as u32), value))
}

fn read_sheet(name: &str, mut cells: Vec<Cell>) -> Result<Option<Grid>, ReadError> {
    let used = cells.iter().map(|cell| cell.column).unique().sorted().collect_vec();
    limits::COLUMNS.check(used.len())?;
    cells.sort_by_key(|cell| cell.row);
    let mut rows = cells.chunk_by_mut(|one, next| one.row == next.row).map(|filled| {
        let mut row = Row { line: (filled[0].row as usize).saturating_add(1), cells: vec![String::new(); used.len()] };
        for cell in filled {
            row.cells[used.partition_point(|&column| column < cell.column)] = std::mem::take(&mut cell.text);
        }
        row
    });
    let opening = rows.by_ref().take(OPENING_ROWS).collect_vec();
    let Some(mut builder) = Builder::start(&unicode::composed(name), &opening)? else { return Ok(None) };
    for row in rows {
        builder.push(row.line, &row.cells)?;
    }
    Ok(Some(builder.finish()))
}

/// A cell as text. Dates are written as ISO 8601.
fn text(cell: &Data) -> String {
    match cell {
        Data::DateTime(date) if date.is_datetime() && (0.0..3e6).contains(&date.as_f64()) => {
            match date.to_ymd_hms_milli() {
                (year, month, day, 0, 0, 0, _) => format!("{year:04}-{month:02}-{day:02}"),
                (year, month, day, hour, minute, second, _) => {
                    format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}")
                }
            }
        }
        other => unicode::composed(other.to_string().trim()).into_owned(),
    }
}
