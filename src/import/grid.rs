//! Delimited files, spreadsheets and Stata's files, as grids.

mod builder;
mod delimited;
mod foreign;
mod stata;
mod workbook;

pub use delimited::read_delimited;
pub use foreign::refuse_foreign;
pub use stata::read_stata;
pub use workbook::read_workbook;
