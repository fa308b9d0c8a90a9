//! The result of a run.

use std::{collections::BTreeMap, fmt};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Draws, Error, Method};

/// Edges less probable than this are left out of a result.
pub const LEAST_PROBABILITY: f64 = 1e-6;

/// Which posterior a result is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Space {
    /// Summed over orders, so a graph counts once for each order that it fits (the paper's Eq. 5).
    Orders,
    /// Summed over graphs, each counted once (Eq. 4).
    Dags,
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Orders => "posterior over orders",
            Self::Dags => "posterior over DAGs",
        })
    }
}

/// A probability, with its Monte Carlo standard error.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Estimate {
    /// The probability.
    pub probability: f64,
    /// Its standard error, 0 when it is exact.
    pub error: f64,
}

/// The posterior of one directed edge.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edge {
    /// The parent's index.
    pub from: usize,
    /// The child's index.
    pub to: usize,
    /// The probability of the edge.
    pub probability: f64,
    /// Its Monte Carlo standard error, 0 when it is exact.
    pub error: f64,
}

/// How probable it is that a directed path leads from one variable to another, from drawn graphs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ancestry {
    /// How many graphs were drawn. With none, the matrices are empty.
    pub draws: usize,
    /// The probabilities in thousandths, row by row, with the ancestor as row.
    pub thousandths: Vec<u16>,
    /// Their standard errors, in the same form.
    pub error_thousandths: Vec<u16>,
}

/// One graph without a cycle.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dag {
    /// Each variable's parents, ascending.
    pub parents: Vec<Vec<usize>>,
    /// The natural log of its weight: family scores, parent prior and beliefs.
    pub log_score: f64,
}

/// What the data and the knowledge say about the graph.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Posterior {
    /// The variables. Everything else refers to them by index.
    pub names: Vec<String>,
    /// Which posterior this is.
    pub space: Space,
    /// The method that ran, never `auto`.
    pub method: Method,
    /// Whether every parent set was scored, and not only those that a search found or the caller gave.
    pub all_families: bool,
    /// Whether the result is exact, or its chains agree. Otherwise it must not be trusted.
    pub converged: bool,
    /// The samples taken, over all chains. An exact run takes none.
    pub samples: usize,
    /// Every edge of probability 1e-6 or more, by parent and then child.
    pub edges: Vec<Edge>,
    /// For a pair that has some probability in both directions, that of either, by the lower index and then the higher.
    /// The two directions' errors mostly cancel, so it has its own. An exact result needs none.
    pub adjacencies: Vec<Edge>,
    /// The probabilities of ancestry. A partial result has none.
    pub ancestry: Ancestry,
    /// Some of the graphs that were drawn for that.
    #[serde(default)]
    pub draws: Draws,
    /// The best single graph found.
    pub best: Dag,
}

impl Posterior {
    /// The probability of the edge `from` → `to`, with its error.
    pub fn edge(&self, from: usize, to: usize) -> Estimate {
        find(&self.edges, from, to).unwrap_or_default()
    }

    /// The probability of the edge `from` → `to`.
    pub fn probability(&self, from: usize, to: usize) -> f64 {
        self.edge(from, to).probability
    }

    /// The probability of an edge in either direction.
    pub fn adjacency(&self, one: usize, other: usize) -> Estimate {
        let (forth, back) = (self.edge(one, other), self.edge(other, one));
        let error =
            find(&self.adjacencies, one.min(other), one.max(other)).map_or(forth.error + back.error, |own| own.error);
        Estimate { probability: (forth.probability + back.probability).min(1.0), error }
    }

    /// The probability that `from` is an ancestor of `to`, if graphs were drawn.
    pub fn ancestor(&self, from: usize, to: usize) -> Option<Estimate> {
        let read = |matrix: &[u16]| Some(f64::from(*matrix.get(from * self.names.len() + to)?) / 1000.0);
        let Ancestry { thousandths, error_thousandths, .. } = &self.ancestry;
        Some(Estimate { probability: read(thousandths)?, error: read(error_thousandths)? })
    }

    /// The largest Monte Carlo error of any edge.
    pub fn largest_error(&self) -> f64 {
        self.edges.iter().map(|edge| edge.error).fold(0.0, f64::max)
    }

    /// The largest Monte Carlo error of any ancestry, if graphs were drawn.
    pub fn largest_ancestry_error(&self) -> Option<f64> {
        self.ancestry.error_thousandths.iter().max().map(|&error| f64::from(error) / 1000.0)
    }

    /// The same result, in which each variable has the index that `places` gives it.
    pub fn renumbered(&self, places: &[usize]) -> Self {
        let sources = (0..places.len()).sorted_by_key(|&old| places[old]).collect_vec();
        let moved = |edges: &[Edge], ends: fn(usize, usize) -> (usize, usize)| {
            let edges = edges.iter().map(|edge| (ends(places[edge.from], places[edge.to]), edge));
            edges.sorted_by_key(|(ends, _)| *ends).map(|((from, to), edge)| Edge { from, to, ..*edge }).collect()
        };
        let cells = |matrix: &[u16]| {
            let cells = sources.iter().cartesian_product(&sources).map(|(from, to)| from * sources.len() + to);
            cells.filter_map(|cell| matrix.get(cell).copied()).collect()
        };
        let parents = sources.iter().filter_map(|&old| self.best.parents.get(old));
        Self {
            names: sources.iter().map(|&old| self.names[old].clone()).collect(),
            edges: moved(&self.edges, |from, to| (from, to)),
            adjacencies: moved(&self.adjacencies, |one, other| (one.min(other), one.max(other))),
            ancestry: Ancestry {
                draws: self.ancestry.draws,
                thousandths: cells(&self.ancestry.thousandths),
                error_thousandths: cells(&self.ancestry.error_thousandths),
            },
            draws: self.draws.renumbered(places),
            best: Dag {
                parents: parents.map(|parents| parents.iter().map(|&old| places[old]).sorted().collect()).collect(),
                log_score: self.best.log_score,
            },
            ..*self
        }
    }

    /// Refuses a result that no run gives, such as one from a damaged file.
    pub fn validate(&self) -> Result<(), Error> {
        let count = self.names.len();
        let cells = if self.ancestry.draws == 0 { Some(0) } else { count.checked_mul(count) };
        let sound = |edge: &Edge| {
            edge.from.max(edge.to) < count
                && edge.from != edge.to
                && [edge.probability, edge.error].iter().all(|value| (0.0..=1.0).contains(value))
        };
        let is_sorted = |edges: &[Edge]| edges.is_sorted_by(|one, next| (one.from, one.to) < (next.from, next.to));
        let valid = [&self.edges, &self.adjacencies].iter().all(|edges| edges.iter().all(sound) && is_sorted(edges))
            && [&self.ancestry.thousandths, &self.ancestry.error_thousandths]
                .iter()
                .all(|matrix| Some(matrix.len()) == cells && matrix.iter().all(|&value| value <= 1000))
            && self.draws.fits(count)
            && self.best.parents.len() == count
            && self.best.parents.iter().flatten().all(|&parent| parent < count);
        if valid { Ok(()) } else { Err(Error::Data("the stored posterior is damaged".into())) }
    }

    /// The pairs for [`Self::adjacencies`]. Beside a fainter direction, the sum of the two errors is near enough.
    pub(super) fn two_way_pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        let is_two_way =
            |edge: &&Edge| edge.from < edge.to && edge.probability.min(self.probability(edge.to, edge.from)) >= 1e-3;
        self.edges.iter().filter(is_two_way).map(|edge| (edge.from, edge.to))
    }

    /// The mean of results on the same variables, such as those of several imputations, or `None` of none.
    ///
    /// Errors include the spread between the results, since they are themselves a random sample. The best graph is
    /// that result's whose edges the mean supports most: scores on different rows cannot be compared.
    pub fn pool(results: &[Self]) -> Option<Self> {
        let first = results.first()?;
        let pairs: BTreeMap<_, _> =
            results.iter().flat_map(|result| &result.edges).map(|edge| ((edge.from, edge.to), *edge)).collect();
        let edges = pairs.into_values().map(|edge| {
            let Estimate { probability, error } = mean(results.iter().map(|result| result.edge(edge.from, edge.to)));
            Edge { probability, error, ..edge }
        });
        let mut pooled = Self {
            all_families: results.iter().all(|result| result.all_families),
            converged: results.iter().all(|result| result.converged),
            samples: results.iter().map(|result| result.samples).sum(),
            edges: edges.filter(|edge| edge.probability >= LEAST_PROBABILITY).collect(),
            ancestry: Ancestry::default(),
            draws: Draws::default(),
            ..first.clone()
        };
        pooled.adjacencies = pooled
            .two_way_pairs()
            .filter(|&(from, to)| pooled.edge(from, to).error > 0.0)
            .map(|(from, to)| {
                let Estimate { probability, error } = mean(results.iter().map(|result| result.adjacency(from, to)));
                Edge { from, to, probability, error }
            })
            .collect();
        if results.iter().all(|result| result.ancestry.draws > 0) {
            let count = first.names.len();
            let cells = (0..count * count)
                .map(|cell| mean(results.iter().filter_map(|result| result.ancestor(cell / count, cell % count))));
            pooled.ancestry = Ancestry::new(results.iter().map(|result| result.ancestry.draws).sum(), cells);
            pooled.draws = Draws::pool(results.iter().map(|result| &result.draws));
        }
        let support = |dag: &Dag| dag.edges().map(|(from, to)| pooled.probability(from, to) - 0.5).sum::<f64>();
        let best = results.iter().map(|result| &result.best).max_by(|a, b| support(a).total_cmp(&support(b)))?;
        Some(Self { best: best.clone(), ..pooled })
    }
}

impl Ancestry {
    pub(super) fn new(draws: usize, cells: impl Iterator<Item = Estimate>) -> Self {
        let round = |value: f64| (value * 1000.0 + 0.5) as u16;
        let (thousandths, error_thousandths) = cells.map(|cell| (round(cell.probability), round(cell.error))).unzip();
        Self { draws, thousandths, error_thousandths }
    }
}

impl Dag {
    /// Its edges, as parent and child.
    pub fn edges(&self) -> impl Iterator<Item = (usize, usize)> {
        self.parents.iter().enumerate().flat_map(|(child, parents)| parents.iter().map(move |&parent| (parent, child)))
    }
}

fn find(edges: &[Edge], from: usize, to: usize) -> Option<Estimate> {
    let edge = &edges[edges.binary_search_by_key(&(from, to), |edge| (edge.from, edge.to)).ok()?];
    Some(Estimate { probability: edge.probability, error: edge.error })
}

/// The mean of independent estimates. Its error is the larger of what their own errors and their spread imply.
pub(super) fn mean(estimates: impl Iterator<Item = Estimate> + Clone) -> Estimate {
    let count = estimates.clone().count() as f64;
    let probability = estimates.clone().map(|each| each.probability).sum::<f64>() / count;
    let (within, between) = estimates.fold((0.0, 0.0), |(within, between), each| {
        let gap = each.probability - probability;
        (within + each.error * each.error, between + gap * gap)
    });
    let variance = f64::max(within / count, between / (count - 1.0).max(1.0));
    Estimate { probability: probability.min(1.0), error: (variance / count).sqrt() }
}
