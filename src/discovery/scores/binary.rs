//! Counting binary variables, with one pass over bits for each set.
//!
//! A set's support is the number of rows in which all its variables take their rarer state. The supports of a set's
//! subsets give all its cells, by Möbius inversion.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::counting::Rows;
use crate::discovery::subsets::{Colex, ones};

/// The columns as bits, and the supports of every set of parents.
#[derive(Serialize, Deserialize)]
pub struct Bits {
    columns: Vec<Vec<u64>>,
    /// By the size of the set, and then in colex order.
    supports: Vec<Vec<u32>>,
}

fn both(one: &[u64], other: &[u64]) -> impl Iterator<Item = u64> {
    one.iter().zip(other).map(|(one, other)| one & other)
}

fn support(one: &[u64], other: &[u64]) -> u32 {
    both(one, other).map(u64::count_ones).sum()
}

impl Bits {
    /// The bits of a table, if it is binary and they are the quicker way to count it. [`Self::walk`] reaches sets of
    /// `max_parents` and one more.
    pub fn new(rows: &Rows, max_parents: usize) -> Option<Self> {
        let words = (rows.total as usize).div_ceil(64);
        let visits = rows.variables.iter().map(|variable| variable.cost()).sum::<usize>() / rows.variables.len();
        if rows.variables.iter().any(|variable| variable.states.len() > 1) || words + (4 << max_parents) > visits {
            return None;
        }
        // Each distinct row gets as many bits as it has copies.
        let (mut starts, mut used) = (vec![None; rows.distinct], 0);
        let mut columns = vec![vec![0u64; words]; rows.variables.len()];
        for (column, variable) in columns.iter_mut().zip(&rows.variables) {
            for &(row, copies) in variable.states.iter().flatten() {
                let start = *starts[row as usize].get_or_insert_with(|| {
                    used += copies as usize;
                    used - copies as usize
                });
                (start..start + copies as usize).for_each(|bit| column[bit / 64] |= 1 << (bit % 64));
            }
        }
        columns.iter_mut().for_each(|column| column.truncate(used.div_ceil(64)));
        let mut supports = vec![Vec::new(); max_parents + 1];
        supports[0].push(rows.total);
        gather(&columns, &vec![u64::MAX; words], &mut supports[1..]);
        Some(Self { columns, supports })
    }

    /// Visits the cells' counts of a set with each addition in turn, and returns those of the set alone. The set's
    /// last variable changes fastest.
    pub fn count_additions(&self, set: &[usize], additions: &[usize], mut visit: impl FnMut(&[u32])) -> Vec<u32> {
        let (mut cells, mut totals) = (vec![vec![u64::MAX; self.columns[0].len()]], self.supports[0].clone());
        for column in set.iter().map(|&variable| &self.columns[variable]) {
            let rare = cells.iter().map(|cell| support(cell, column));
            totals = totals.iter().zip(rare).flat_map(|(total, rare)| [total - rare, rare]).collect();
            let halves = |cell: &Vec<u64>| {
                [cell.iter().zip(column).map(|(cell, rare)| cell & !rare).collect(), both(cell, column).collect()]
            };
            cells = cells.iter().flat_map(halves).collect();
        }
        let mut counts = vec![0; 2 * totals.len()];
        for column in additions.iter().map(|&addition| &self.columns[addition]) {
            let (common, rare) = counts.split_at_mut(totals.len());
            for (((common, rare), cell), &total) in common.iter_mut().zip(rare).zip(&cells).zip(&totals) {
                *rare = if total > 0 { support(cell, column) } else { 0 };
                *common = total - *rare;
            }
            visit(&counts);
        }
        totals
    }

    /// Visits the sets whose last variable is in a range, depth first, with their variables and their cells' counts.
    pub fn walk(&self, lasts: Range<usize>, visit: &mut impl FnMut(&[usize], &[u32])) {
        let colex = Colex::new(self.columns.len(), self.supports.len());
        self.extend(&colex, &mut Vec::new(), &vec![u64::MAX; self.columns[0].len()], &self.supports[0], lasts, visit);
    }

    /// `set` descends, and bit `i` of a cell's index is the state of `set[i]`.
    fn extend(
        &self,
        colex: &Colex,
        set: &mut Vec<usize>,
        rows: &[u64],
        cells: &[u32],
        additions: Range<usize>,
        visit: &mut impl FnMut(&[usize], &[u32]),
    ) {
        // An addition comes before all the set's variables, so a proper subset's supports with each lie side by side.
        let with_additions = |subset: usize| {
            let members: Vec<_> = ones(subset as u64).map(|bit| set[bit]).collect();
            &self.supports[members.len() + 1][colex.rank([0].into_iter().chain(members.into_iter().rev()))..]
        };
        let subsets: Vec<_> = (0..if additions.is_empty() { 0 } else { cells.len() - 1 }).map(with_additions).collect();
        let mut finer = vec![0; 2 * cells.len()];
        for addition in additions {
            let (common, rare) = finer.split_at_mut(cells.len());
            rare.iter_mut().zip(&subsets).for_each(|(cell, supports)| *cell = supports[addition]);
            rare[cells.len() - 1] = support(rows, &self.columns[addition]);
            for bit in (0..set.len()).map(|bit| 1 << bit) {
                for pair in rare.chunks_exact_mut(2 * bit) {
                    (0..bit).for_each(|cell| pair[cell] -= pair[cell + bit]);
                }
            }
            common.iter_mut().zip(cells).zip(&*rare).for_each(|((common, all), rare)| *common = all - rare);
            set.push(addition);
            visit(set, &finer);
            if set.len() < self.supports.len() {
                let rows: Vec<_> = both(rows, &self.columns[addition]).collect();
                self.extend(colex, set, &rows, &finer, 0..addition, visit);
            }
            set.pop();
        }
    }
}

/// Appends the supports of a set's extensions by some of `columns`, by the number added.
fn gather(columns: &[Vec<u64>], rows: &[u64], supports: &mut [Vec<u32>]) {
    let Some((next, larger)) = supports.split_first_mut() else { return };
    for (index, column) in columns.iter().enumerate() {
        next.push(support(rows, column));
        if !larger.is_empty() {
            gather(&columns[..index], &both(rows, column).collect::<Vec<_>>(), larger);
        }
    }
}
