//! A discrete Bayesian network: fit it, simulate from it, query it.

pub mod asia;
mod bif;
mod evidence;
mod factor;
mod fit;
mod intervention;
mod originals;
mod query;
mod simulate;

pub use bif::Bif;
pub use evidence::{Evidence, EvidenceError, observe};
pub use fit::Tally;
use itertools::Itertools;
pub(crate) use originals::restore_names;
use petgraph::{algo::toposort, graph::DiGraph};
pub use query::{Answer, QueryError};
use serde::{Deserialize, Serialize};

use crate::limits::{self, OverLimit};

/// How far a row of a table may be from summing to one. Files round their numbers, as in 0.33 three times.
const ROUNDING: f64 = 0.02;

/// One variable with its conditional table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    /// Its name, unique in the network.
    pub name: String,
    /// The values that it can take.
    pub states: Vec<String>,
    /// The positions of its parents in the network.
    pub parents: Vec<usize>,
    /// One row for each combination of the parents' states, the last parent changing fastest. A row holds the
    /// probability of each state.
    pub table: Vec<f64>,
}

/// Variables whose parents form no cycle and whose tables are distributions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Vec<Variable>")]
pub struct Network(Vec<Variable>);

/// Why variables make no network.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum NetworkError {
    /// There is no variable.
    #[error("this network has no variables")]
    Empty,
    /// Two variables have this name.
    #[error("two variables are named \"{0}\"")]
    SameName(String),
    /// The variable has no state, or one twice.
    #[error("\"{0}\" needs at least one state, and a different name for each")]
    States(String),
    /// The variable has a parent twice, or one that does not exist.
    #[error("\"{0}\" has a parent twice, or one that is not in the network")]
    Parents(String),
    /// The variable is its own ancestor.
    #[error("the arcs form a cycle through \"{0}\"")]
    Cycle(String),
    /// A table is too long or too short.
    #[error("the table of \"{variable}\" has {found} numbers, and its states and parents call for {wanted}")]
    TableSize {
        /// Whose table it is.
        variable: String,
        /// Its length.
        found: usize,
        /// The length that it should have.
        wanted: u64,
    },
    /// A row is no distribution.
    #[error("row {row} of the table of \"{variable}\" must hold probabilities that sum to 1")]
    Row {
        /// Whose table it is.
        variable: String,
        /// Counted from 1.
        row: usize,
    },
    /// It is too large.
    #[error(transparent)]
    OverLimit(#[from] OverLimit),
}

impl TryFrom<Vec<Variable>> for Network {
    type Error = NetworkError;

    fn try_from(variables: Vec<Variable>) -> Result<Self, NetworkError> {
        Self::new(variables)
    }
}

impl Network {
    /// Checks the variables, and rescales rows that rounding keeps from summing to one.
    pub fn new(mut variables: Vec<Variable>) -> Result<Self, NetworkError> {
        if variables.is_empty() {
            return Err(NetworkError::Empty);
        }
        limits::VARIABLES.check(variables.len())?;
        limits::TABLE_ENTRIES.check(variables.iter().map(|variable| variable.table.len()).sum())?;
        if let Some(name) = variables.iter().map(|variable| &variable.name).duplicates().next() {
            return Err(NetworkError::SameName(name.clone()));
        }
        let sizes: Vec<usize> = variables.iter().map(|variable| variable.states.len()).collect();
        for Variable { name, states, parents, .. } in &variables {
            limits::STATES.check(states.len())?;
            if states.is_empty() || !states.iter().all_unique() {
                return Err(NetworkError::States(name.clone()));
            }
            if parents.iter().any(|&parent| parent >= sizes.len()) || !parents.iter().all_unique() {
                return Err(NetworkError::Parents(name.clone()));
            }
        }
        sort(&variables).map_err(|stuck| NetworkError::Cycle(variables[stuck].name.clone()))?;
        for Variable { name, states, parents, table } in &mut variables {
            let wanted = combinations(parents.iter().map(|&parent| sizes[parent]).chain([states.len()]));
            if table.len() as u64 != wanted {
                return Err(NetworkError::TableSize { variable: name.clone(), found: table.len(), wanted });
            }
            for (index, row) in table.chunks_mut(states.len()).enumerate() {
                let sum: f64 = row.iter().sum();
                if !row.iter().all(|&probability| probability >= 0.0) || (sum - 1.0).abs() > ROUNDING {
                    return Err(NetworkError::Row { variable: name.clone(), row: index + 1 });
                }
                // Rows that are right stay as they are, so that saving and opening changes no digit.
                if (sum - 1.0).abs() > 1e-12 {
                    row.iter_mut().for_each(|probability| *probability /= sum);
                }
            }
        }
        Ok(Self(variables))
    }

    /// The variables, in the order they were given.
    pub fn variables(&self) -> &[Variable] {
        &self.0
    }

    /// The same network, with each variable's states called `state 1`, `state 2` and so on.
    pub fn with_numbered_states(&self) -> Self {
        let numbered = |variable: &Variable| Variable {
            states: (1..=variable.states.len()).map(|number| format!("state {number}")).collect(),
            ..variable.clone()
        };
        Self(self.0.iter().map(numbered).collect())
    }

    /// The variables' names.
    pub fn names(&self) -> Vec<String> {
        self.0.iter().map(|variable| variable.name.clone()).collect()
    }

    /// The position of the variable with this name.
    pub fn position(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|variable| variable.name == name)
    }

    /// Every arc, as the positions of parent and child.
    pub fn edges(&self) -> Vec<(usize, usize)> {
        edges(&self.0).collect()
    }

    /// The variables' positions, parents before children.
    pub fn order(&self) -> Vec<usize> {
        sort(&self.0).expect("a network has no cycle")
    }

    /// The distribution of `child`, given the state of each of its parents.
    pub fn row(&self, child: usize, state_of: impl Fn(usize) -> usize) -> &[f64] {
        let Variable { states, parents, table, .. } = &self.0[child];
        let row = parents.iter().fold(0, |row, &parent| row * self.0[parent].states.len() + state_of(parent));
        &table[row * states.len()..][..states.len()]
    }

    /// The names of the parents' states in one row of the table of `child`.
    pub fn condition(&self, child: usize, mut row: usize) -> Vec<&str> {
        let mut condition = Vec::new();
        for &parent in self.0[child].parents.iter().rev() {
            let states = &self.0[parent].states;
            condition.push(states[row % states.len()].as_str());
            row /= states.len();
        }
        condition.reverse();
        condition
    }
}

/// The product of the sizes, which stops at `u64::MAX`.
pub(crate) fn combinations(sizes: impl IntoIterator<Item = usize>) -> u64 {
    sizes.into_iter().fold(1, |product, size| product.saturating_mul(size as u64))
}

fn edges(variables: &[Variable]) -> impl Iterator<Item = (usize, usize)> {
    variables.iter().enumerate().flat_map(|(child, variable)| variable.parents.iter().map(move |&from| (from, child)))
}

/// A topological order, or a variable on a cycle.
fn sort(variables: &[Variable]) -> Result<Vec<usize>, usize> {
    let mut graph = DiGraph::<(), ()>::new();
    let nodes: Vec<_> = variables.iter().map(|_| graph.add_node(())).collect();
    graph.extend_with_edges(edges(variables).map(|(parent, child)| (nodes[parent], nodes[child])));
    let order = toposort(&graph, None).map_err(|cycle| cycle.node_id().index())?;
    Ok(order.into_iter().map(|node| node.index()).collect())
}
