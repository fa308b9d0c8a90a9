//! Counting rows by the states of a set of variables.
//!
//! Equal rows are merged into weights. Rows in a variable's commonest state are never visited: their counts are what
//! is left over.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::discovery::{Column, Data};

/// A distinct row's index, and how often it occurs.
type Row = (u32, u32);

/// One column of the distinct rows.
#[derive(Clone, Serialize, Deserialize)]
pub struct Variable {
    pub arity: u8,
    /// The rows of each state that occurs, but for the commonest.
    pub states: Vec<Vec<Row>>,
}

impl Variable {
    /// How many rows are visited to count by this variable.
    pub fn cost(&self) -> usize {
        self.states.iter().map(Vec::len).sum()
    }
}

/// The distinct rows of a table.
#[derive(Clone, Serialize, Deserialize)]
pub struct Rows {
    pub variables: Vec<Variable>,
    pub distinct: usize,
    pub total: u32,
}

impl Rows {
    /// Takes a table of categories.
    pub fn new(data: &Data) -> Self {
        let (arities, columns): (Vec<u8>, Vec<&[u8]>) = data.columns().iter().filter_map(Column::states).unzip();
        let (width, total) = (columns.len(), data.shape().rows);
        let mut cells = vec![0; width * total];
        for (index, column) in columns.into_iter().enumerate() {
            cells.chunks_exact_mut(width).zip(column).for_each(|(row, &state)| row[index] = state);
        }
        let mut weights = FxHashMap::<&[u8], u32>::default();
        cells.chunks_exact(width).for_each(|row| *weights.entry(row).or_default() += 1);
        // Sorted, so that sums are taken in the same order however the rows came.
        let mut rows: Vec<_> = weights.into_iter().collect();
        rows.sort_unstable();
        let variable = |(index, &arity): (usize, &u8)| {
            let mut states = vec![Vec::new(); arity.into()];
            for (number, (row, weight)) in (0..).zip(&rows) {
                states[usize::from(row[index])].push((number, *weight));
            }
            states.retain(|rows| !rows.is_empty());
            states.sort_by_key(Vec::len);
            states.pop();
            Variable { arity, states }
        };
        let variables = arities.iter().enumerate().map(variable).collect();
        Self { variables, distinct: rows.len(), total: total as u32 }
    }
}

/// The rows, grouped into cells by the states of some variables.
#[derive(Clone, Default)]
pub struct Partition {
    cell_of_row: Vec<u32>,
    /// The rows in each cell. Some cells may be empty.
    pub counts: Vec<u32>,
    /// The product of the variables' arities.
    pub configurations: f64,
}

impl Partition {
    /// The partition by no variable.
    pub fn whole(rows: &Rows) -> Self {
        Self { cell_of_row: vec![0; rows.distinct], counts: vec![rows.total], configurations: 1.0 }
    }
}

/// Working memory for counting.
#[derive(Default)]
pub struct Counter {
    /// All zero between calls.
    tally: Vec<u32>,
    counts: Vec<u32>,
}

impl Counter {
    /// Makes `finer` the partition by one more variable.
    pub fn refine(&mut self, coarse: &Partition, variable: &Variable, finer: &mut Partition) {
        finer.cell_of_row.clone_from(&coarse.cell_of_row);
        finer.counts.clone_from(&coarse.counts);
        finer.configurations = coarse.configurations * f64::from(variable.arity);
        // For each old cell, the last cell that was split off it.
        let split = &mut self.counts;
        split.clear();
        split.resize(coarse.counts.len(), 0);
        for rows in &variable.states {
            let first_new = finer.counts.len() as u32;
            for &(row, weight) in rows {
                let old = coarse.cell_of_row[row as usize] as usize;
                if split[old] < first_new {
                    split[old] = finer.counts.len() as u32;
                    finer.counts.push(0);
                }
                finer.cell_of_row[row as usize] = split[old];
                finer.counts[split[old] as usize] += weight;
                finer.counts[old] -= weight;
            }
        }
    }

    /// The counts of the partition by one more variable, without building it. Some may be 0.
    pub fn count(&mut self, coarse: &Partition, variable: &Variable) -> &[u32] {
        let cells = coarse.counts.len();
        self.tally.resize(cells, 0);
        self.counts.clone_from(&coarse.counts);
        for rows in &variable.states {
            for &(row, weight) in rows {
                self.tally[coarse.cell_of_row[row as usize] as usize] += weight;
            }
            if cells <= 4 * rows.len() {
                self.counts.iter_mut().zip(&self.tally).for_each(|(rest, count)| *rest -= count);
                self.counts.extend_from_slice(&self.tally);
                self.tally.fill(0);
            } else {
                for &(row, _) in rows {
                    let cell = coarse.cell_of_row[row as usize] as usize;
                    let count = std::mem::take(&mut self.tally[cell]);
                    self.counts[cell] -= count;
                    self.counts.push(count);
                }
            }
        }
        &self.counts
    }
}
