//! Why a file was refused.

use std::{fmt::Display, io};

use serde::{Deserialize, Serialize};

use super::timestamp::DateError;
use crate::{limits::OverLimit, table::SheetError};

/// Why a file was refused. The message reads on from the file's name and a colon.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
pub enum ReadError {
    /// It has no bytes, or only white space.
    #[error("the file is empty")]
    Empty,
    /// No reader knows it.
    #[error("this is not a binary, script, report, trace, table, rule, network or analysis that Stemma reads")]
    Unknown,
    /// It is of a known format, but cut short or broken.
    #[error("this {format} is damaged or cut short: {cause}")]
    Damaged {
        /// The format, such as "PE file".
        format: String,
        /// What is wrong.
        cause: String,
    },
    /// One line or row is wrong.
    #[error("line {line}: {cause}")]
    AtLine {
        /// Counted from 1, as an editor or a spreadsheet does.
        line: u64,
        /// What is wrong, and how to put it right.
        cause: String,
    },
    /// It holds rules, and one is wrong. Holds the line and the cause.
    #[error("{0}")]
    Rule(String),
    /// Its dates do not tell the order of their numbers, which [`super::Options::date_order`] can.
    #[error("line {line}: {cause}, or state the order of day, month and year (--date-order, in the command)")]
    DateOrder {
        /// The line of the first such date.
        line: u64,
        /// What it could mean.
        cause: String,
    },
    /// It is well formed, but Stemma cannot use it. Holds the reason.
    #[error("{0}")]
    Unusable(String),
    /// It is encrypted, and none of the passwords opens it.
    #[error("this needs a password other than \"infected\"")]
    Password,
    /// Its reader panicked, ran out of memory or hung. Holds what is known of why.
    #[error("Stemma failed while reading this: {0}")]
    Crashed(String),
    /// It is too large.
    #[error(transparent)]
    OverLimit(#[from] OverLimit),
}

impl ReadError {
    /// A [`ReadError::Damaged`].
    pub fn damaged(format: &str, cause: impl Display) -> Self {
        Self::Damaged { format: format.to_owned(), cause: cause.to_string() }
    }

    /// The refusal of a file for the date on one line.
    pub fn of_date(line: usize, error: DateError) -> Self {
        match error {
            DateError::Ambiguous(..) => Self::DateOrder { line: line as u64, cause: error.to_string() },
            _ => Self::at_line(line, error),
        }
    }

    /// A [`ReadError::AtLine`].
    pub fn at_line(line: usize, cause: impl Display) -> Self {
        Self::AtLine { line: line as u64, cause: cause.to_string() }
    }
}

impl From<SheetError> for ReadError {
    fn from(SheetError { line, cause }: SheetError) -> Self {
        line.map_or_else(|| Self::Unusable(cause.to_owned()), |line| Self::at_line(line as usize, cause))
    }
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        Self::Unusable(error.to_string())
    }
}
