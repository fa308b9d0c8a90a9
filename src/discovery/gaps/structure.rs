//! The graph under which missing cells are drawn. It never reaches a result.
//!
//! Each edge is judged on the rows in which its whole family is observed, with and without it on those same rows.
//! Directions change only between equivalent graphs, which no rows can tell apart (Castelo and Kočka, 2003).

use itertools::Itertools;
use libm::{exp, log};
use rand::{RngExt, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use rustc_hash::FxHashMap;

use crate::discovery::{
    Column, Score,
    measured::{Formula, Measured, curves::Curves, scale},
};

/// The columns that depend most on a variable, among which its neighbours are sought.
const CANDIDATES: usize = 24;
/// The rows that suffice to find those columns.
const SCREENING_ROWS: usize = 2_000;
const MOST_PARENTS: usize = 8;
/// The most cells of one family's categories.
const MOST_CELLS: f64 = 4_096.0;
/// With gaps, each edge is judged on other rows, so a climb could go round for ever.
const MOST_MOVES_PER_COLUMN: usize = 8;
/// A climb ends when so many equivalent graphs in a row offer no gain.
const PATIENCE: usize = 24;
/// The times that every edge is drawn anew between two tables.
const ROUNDS: usize = 3;
/// The prior is by size, but never favours an edge, as that does among a few columns. An edge that is left out can
/// still show in the observed cells, and one that is put in shows in all.
const MOST_ODDS: f64 = 1.0 / 3.0;

pub(super) struct Structure {
    pub observed: Vec<Column>,
    pub curves: Curves,
    /// Of each column, ascending.
    pub parents: Vec<Vec<usize>>,
    /// The possible edges.
    pairs: Vec<(usize, usize)>,
    /// By the other parents, the parent and the child.
    gains: FxHashMap<Vec<usize>, f64>,
}

impl Structure {
    /// Climbs to a good graph.
    pub fn learn(observed: Vec<Column>, curves: Curves, random: &mut ChaCha8Rng, alive: &dyn Fn()) -> Self {
        let parents = vec![Vec::new(); observed.len()];
        let mut structure = Self { observed, curves, parents, pairs: Vec::new(), gains: FxHashMap::default() };
        structure.pairs = structure.candidates(alive);
        let (mut moves, mut idle) = (0, 0);
        while idle < PATIENCE && moves < MOST_MOVES_PER_COLUMN * structure.parents.len() {
            let pairs = structure.pairs.clone().into_iter().map(|pair| (structure.gain_of_toggle(pair, alive), pair));
            let mut gainful = pairs.filter(|(gain, _)| *gain > 0.0).sorted_by(|one, other| other.0.total_cmp(&one.0));
            (moves, idle) =
                if gainful.any(|(_, pair)| structure.toggle(pair)) { (moves + 1, 0) } else { (moves, idle + 1) };
            structure.turn_covered_edges(random);
        }
        structure
    }

    /// Moves to another graph, in which each edge has the chance that the observed cells give it.
    pub fn redraw(&mut self, random: &mut ChaCha8Rng, alive: &dyn Fn()) {
        for _ in 0..ROUNDS {
            self.turn_covered_edges(random);
            self.pairs.shuffle(random);
            for pair in self.pairs.clone() {
                if random.random::<f64>() * (1.0 + exp(-self.gain_of_toggle(pair, alive))) < 1.0 {
                    self.toggle(pair);
                }
            }
        }
    }

    /// The columns, parents first.
    pub fn order(&self) -> Vec<usize> {
        (0..self.parents.len())
            .sorted_by_cached_key(|&column| self.ancestors(column).into_iter().filter(|&is| is).count())
            .collect()
    }

    fn ancestors(&self, column: usize) -> Vec<bool> {
        let (mut seen, mut open) = (vec![false; self.parents.len()], vec![column]);
        while let Some(next) = open.pop() {
            open.extend(self.parents[next].iter().filter(|&&parent| !std::mem::replace(&mut seen[parent], true)));
        }
        seen
    }

    fn candidates(&self, alive: &dyn Fn()) -> Vec<(usize, usize)> {
        let (count, rows) = (self.observed.len(), self.observed[0].rows());
        let mut gains = vec![Vec::new(); count];
        for [one, other] in (0..count).array_combinations() {
            alive();
            let is_curved = self.curves.terms(one, other) + self.curves.terms(other, one) > 0;
            let gain = if is_curved { f64::INFINITY } else { self.gain(&[one, other], rows.div_ceil(SCREENING_ROWS)) };
            gains[one].push((gain, other));
            gains[other].push((gain, one));
        }
        let best = |(own, gains): (usize, Vec<(f64, usize)>)| {
            let sorted = gains.into_iter().sorted_by(|first, second| second.0.total_cmp(&first.0));
            sorted.take(CANDIDATES).flat_map(move |(_, other)| [(own, other), (other, own)])
        };
        gains.into_iter().enumerate().flat_map(best).sorted().dedup().collect()
    }

    /// What the last of `members` gains from the one before it, beside the others, on every `stride`-th row.
    fn gain(&self, members: &[usize], stride: usize) -> f64 {
        let arities =
            members.iter().filter_map(|&member| self.observed[member].states()).map(|(arity, _)| f64::from(arity));
        if members.len() > MOST_PARENTS + 1 || (members.len() > 2 && arities.product::<f64>() > MOST_CELLS) {
            return f64::NEG_INFINITY;
        }
        let has_all = |&row: &usize| members.iter().all(|&member| self.observed[member].has(row));
        let rows = (0..self.observed[0].rows()).step_by(stride.max(1)).filter(has_all).collect_vec();
        if rows.len() < 2 * members.len() {
            return f64::NEG_INFINITY;
        }
        let columns = scale::own(members.iter().map(|&member| self.observed[member].select(&rows)).collect());
        let measured =
            Measured::new(columns, self.curves.among(members), Formula { score: Score::Auto, ess: 1.0 }, &|| ());
        let child = members.len() - 1;
        measured.score(child, 0..child) - measured.score(child, 0..child - 1)
    }

    /// The log odds of the graph with an edge added or removed, against the graph as it is.
    fn gain_of_toggle(&mut self, (parent, child): (usize, usize), alive: &dyn Fn()) -> f64 {
        let others = self.parents[child].iter().copied().filter(|&other| other != parent);
        let members = others.chain([parent, child]).collect_vec();
        let size = members.len() - 1;
        let gain = self.gains.get(&members).copied().unwrap_or_else(|| {
            alive();
            let odds = (size as f64 / (self.parents.len() - size) as f64).min(MOST_ODDS);
            let gain = self.gain(&members, 1) + log(odds);
            *self.gains.entry(members).or_insert(gain)
        });
        if size == self.parents[child].len() { -gain } else { gain }
    }

    /// Removes an edge, or adds it unless that closes a cycle. Returns whether it did.
    fn toggle(&mut self, (parent, child): (usize, usize)) -> bool {
        match self.parents[child].binary_search(&parent) {
            Ok(position) => _ = self.parents[child].remove(position),
            Err(_) if self.ancestors(parent)[child] => return false,
            Err(position) => self.parents[child].insert(position, parent),
        }
        true
    }

    /// Turns about half of the edges whose ends have the same other parents, unless a curve tells their directions
    /// apart.
    fn turn_covered_edges(&mut self, random: &mut ChaCha8Rng) {
        let edges = self
            .parents
            .iter()
            .enumerate()
            .flat_map(|(child, parents)| parents.iter().map(move |&parent| (parent, child)));
        let mut edges = edges.collect_vec();
        edges.shuffle(random);
        for (parent, child) in edges {
            let is_covered = self.parents[child].iter().filter(|&&other| other != parent).eq(&self.parents[parent]);
            let bends = |end: usize| self.parents[child].iter().any(|&other| self.curves.terms(other, end) > 0);
            if is_covered && !bends(parent) && !bends(child) && random.random() {
                self.toggle((parent, child));
                self.toggle((child, parent));
            }
        }
    }
}
