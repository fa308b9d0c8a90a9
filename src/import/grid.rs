//! Delimited files and spreadsheets, as grids.

mod builder;
mod delimited;
mod workbook;

pub use delimited::read_delimited;
pub use workbook::read_workbook;
