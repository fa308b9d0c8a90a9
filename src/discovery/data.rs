//! A complete table of observations.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Error;
use crate::limits;

/// What one variable is in every row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Column {
    /// Categories.
    States {
        /// How many there are. They need not all occur.
        arity: u8,
        /// Each row's, counted from 0.
        cells: Vec<u8>,
    },
    /// Numbers, in any unit.
    Measurements(Vec<f64>),
}

impl Column {
    /// The state of a row that has none. A missing measurement is NaN. Neither may stand in [`Data`].
    pub(crate) const GAP: u8 = u8::MAX;

    pub(crate) fn rows(&self) -> usize {
        match self {
            Self::States { cells, .. } => cells.len(),
            Self::Measurements(values) => values.len(),
        }
    }

    /// Its numbers, if it has measurements.
    pub fn measurements(&self) -> Option<&[f64]> {
        if let Self::Measurements(values) = self { Some(values) } else { None }
    }

    /// Its number of states and each row's, if it has categories.
    pub fn states(&self) -> Option<(u8, &[u8])> {
        if let Self::States { arity, cells } = self { Some((*arity, cells)) } else { None }
    }

    pub(crate) fn has(&self, row: usize) -> bool {
        match self {
            Self::States { cells, .. } => cells[row] != Self::GAP,
            Self::Measurements(values) => !values[row].is_nan(),
        }
    }

    /// These rows, in this order.
    pub(crate) fn select(&self, rows: &[usize]) -> Self {
        match self {
            Self::States { arity, cells } => {
                Self::States { arity: *arity, cells: rows.iter().map(|&row| cells[row]).collect() }
            }
            Self::Measurements(values) => Self::Measurements(rows.iter().map(|&row| values[row]).collect()),
        }
    }
}

/// Variables, each observed in every row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Data {
    names: Vec<String>,
    columns: Vec<Column>,
    #[serde(default)]
    layout: Layout,
}

/// What the score `auto` knows of a table beside its cells.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Layout {
    /// The columns whose states are in order.
    pub scales: BTreeSet<usize>,
    /// Each row's group, numbered from 0.
    pub groups: Option<Vec<u32>>,
}

impl Data {
    /// A table of categories. Takes one name, number of states and column for each variable.
    pub fn new(names: Vec<String>, arities: Vec<u8>, columns: Vec<Vec<u8>>) -> Result<Self, Error> {
        if arities.len() != columns.len() {
            return Err(Error::Data("each column needs a number of states".into()));
        }
        Self::mixed(
            names,
            arities.into_iter().zip(columns).map(|(arity, cells)| Column::States { arity, cells }).collect(),
        )
    }

    /// A table of measurements, categories or both. Takes one name for each column.
    pub fn mixed(names: Vec<String>, columns: Vec<Column>) -> Result<Self, Error> {
        check_variables(&names)?;
        if columns.len() != names.len() {
            return Err(Error::Data("each variable needs a name and a column".into()));
        }
        for (name, column) in names.iter().zip(&columns) {
            let fault = match column {
                _ if column.rows() != columns[0].rows() => format!("and {} have different numbers of rows", names[0]),
                Column::States { arity, cells } if cells.iter().max().unwrap_or(&0) >= arity => {
                    format!("has a value outside its {arity} states")
                }
                Column::Measurements(values) if !values.iter().all(|value| value.is_finite()) => {
                    "has a measurement that is not a finite number".to_owned()
                }
                _ => continue,
            };
            return Err(Error::Data(format!("{name} {fault}")));
        }
        Ok(Self { names, columns, layout: Layout::default() })
    }

    /// The same table, in which the states of these variables are the steps of a scale, from the lowest. Only the score
    /// `auto` reads that.
    pub fn with_scales(mut self, variables: impl IntoIterator<Item = usize>) -> Result<Self, Error> {
        self.layout.scales = variables.into_iter().collect();
        let has_states = |&variable: &usize| self.columns.get(variable).and_then(Column::states).is_some();
        if !self.layout.scales.iter().all(has_states) {
            return Err(Error::Data("only a column of states can be an ordered scale".into()));
        }
        Ok(self)
    }

    /// The same table, with each row's subject or site. Differences between these groups then make no links. Only the
    /// score `auto` takes such a table.
    pub fn with_groups(mut self, groups: &[u32]) -> Result<Self, Error> {
        if groups.len() != self.shape().rows {
            return Err(Error::Data("each row needs a group".into()));
        }
        let known = groups.iter().sorted_unstable().dedup().collect_vec();
        self.layout.groups =
            Some(groups.iter().map(|group| known.partition_point(|&other| other < group) as u32).collect());
        Ok(self)
    }

    pub(crate) fn with_layout(self, Layout { scales, groups }: &Layout) -> Result<Self, Error> {
        let data = self.with_scales(scales.iter().copied())?;
        match groups {
            Some(groups) => data.with_groups(groups),
            None => Ok(data),
        }
    }

    /// These rows, in this order.
    pub(super) fn select(&self, rows: &[usize]) -> Self {
        let groups = self.layout.groups.as_ref().map(|groups| rows.iter().map(|&row| groups[row]).collect());
        Self {
            names: self.names.clone(),
            columns: self.columns.iter().map(|column| column.select(rows)).collect(),
            layout: Layout { scales: self.layout.scales.clone(), groups },
        }
    }

    pub(super) fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The variables' names.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// Each variable in every row.
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    /// Its size.
    pub fn shape(&self) -> Shape {
        let measurements = self.columns.iter().filter_map(Column::measurements).count();
        Shape { rows: self.columns[0].rows(), variables: self.columns.len(), measurements }
    }
}

/// The size of a table.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// The number of rows.
    pub rows: usize,
    /// The number of variables.
    pub variables: usize,
    /// How many of those are measurements.
    pub measurements: usize,
}

impl Shape {
    /// The most parents of one variable, unless the settings say. A measurement as a parent adds one parameter, where a
    /// category multiplies them.
    pub fn usual_parents(self) -> usize {
        if 2 * self.measurements > self.variables { 8 } else { 4 }
    }
}

/// The largest problem is a lineage, whose variables are its samples.
pub(super) fn check_variables(names: &[String]) -> Result<(), Error> {
    if names.is_empty() {
        return Err(Error::Data("there are no variables".into()));
    }
    Ok(limits::PAPER_VERSIONS.check(names.len())?)
}
