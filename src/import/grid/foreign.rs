//! The files of statistics packages, which are refused by name.

use crate::{import::ReadError, table::COVARIANCES};

/// How each kind starts, what it is, and how to make a CSV of it.
const KINDS: [(&[&[u8]], &str, &str); 5] = [
    (&[b"$FL2", b"$FL3"], "an SPSS file", "save it in SPSS as a Stata file, or as CSV with its value labels"),
    (&[b"X\n\0\0\0\x02", b"X\n\0\0\0\x03", b"RDX2\n", b"RDX3\n"], "an R data file", "save it with R's write.csv"),
    (&[b"HEADER RECORD*******LIB"], "a SAS transport file", "save it as CSV with PROC EXPORT"),
    (&[b"PAR1\x15"], "a Parquet file", "save it as CSV, as with to_csv in pandas"),
    (&[b"ARROW1\0\0"], "an Arrow file", "save it as CSV, as with to_csv in pandas"),
];

/// Refuses a table in a format that is not read, and says what to do.
pub fn refuse_foreign(bytes: &[u8]) -> Result<(), ReadError> {
    match KINDS.iter().find(|(starts, ..)| starts.iter().any(|start| bytes.starts_with(start))) {
        Some((_, kind, advice)) => Err(ReadError::Unusable(format!("this is {kind}, which is not read; {advice}"))),
        None if is_triangle(bytes) => Err(ReadError::Unusable(COVARIANCES.to_owned())),
        None => Ok(()),
    }
}

/// Whether it is Tetrad's covariance matrix: the number of rows, the names, and lines of one, two and three numbers.
fn is_triangle(bytes: &[u8]) -> bool {
    const OPENING: usize = 1 << 16;
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(OPENING)]);
    let numbers = |line: &str| {
        let cells = line.split([' ', '\t', ',']).filter(|cell| !cell.is_empty());
        cells.map(|cell| cell.parse::<f64>().ok()).collect::<Option<Vec<_>>>().map(|numbers| numbers.len())
    };
    text.lines().take(5).map(numbers).eq([Some(1), None, Some(1), Some(2), Some(3)])
}
