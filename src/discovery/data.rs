//! A complete table of discrete observations.

use serde::{Deserialize, Serialize};

use super::Error;
use crate::limits;

/// Discrete variables, each observed in every row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Data {
    names: Vec<String>,
    arities: Vec<u8>,
    columns: Vec<Vec<u8>>,
}

impl Data {
    /// Takes one name, number of states and column for each variable. States count from 0, and need not all occur.
    pub fn new(names: Vec<String>, arities: Vec<u8>, columns: Vec<Vec<u8>>) -> Result<Self, Error> {
        check_variables(&names)?;
        if arities.len() != names.len() || columns.len() != names.len() {
            return Err(Error::Data("each variable needs a name, a number of states and a column".into()));
        }
        for ((name, &arity), column) in names.iter().zip(&arities).zip(&columns) {
            if column.len() != columns[0].len() {
                return Err(Error::Data(format!("{name} and {} have different numbers of rows", names[0])));
            }
            if column.iter().copied().max().unwrap_or(0) >= arity {
                return Err(Error::Data(format!("{name} has a value outside its {arity} states")));
            }
        }
        Ok(Self { names, arities, columns })
    }

    /// The variables' names.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// How many states each variable has.
    pub fn arities(&self) -> &[u8] {
        &self.arities
    }

    /// Each variable's state in every row.
    pub fn columns(&self) -> &[Vec<u8>] {
        &self.columns
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.columns[0].len()
    }
}

/// The largest problem is a lineage, whose variables are its samples.
pub(super) fn check_variables(names: &[String]) -> Result<(), Error> {
    if names.is_empty() {
        return Err(Error::Data("there are no variables".into()));
    }
    Ok(limits::LINEAGE_DROP.check(names.len())?)
}
