//! Delimited files and spreadsheets, as grids.

mod builder;
mod delimited;
mod foreign;
mod workbook;

pub use delimited::read_delimited;
pub use foreign::refuse_foreign;
pub use workbook::read_workbook;
