//! Which program descends from which.
//!
//! An [`Inventory`] pairs samples, collapses them into builds, compares those and parts them into families. A
//! [`Survey`] takes the builds of one release together as a version. A [`Case`]
//! adds dates and what the user knows, and [`estimate`] gives the probability of every edge under some
//! [`LineageModel`].

mod borrowing;
mod call_graph;
mod case;
pub mod changes;
pub mod commons;
pub mod copies;
mod head;
mod heirs;
mod hidden;
mod inheritance;
mod inventory;
mod kinship;
mod lasso;
pub mod libraries;
pub mod linked;
mod overlap;
mod own;
pub mod pairing;
mod paper;
mod parameters;
mod plain;
mod portable;
mod profile;
mod releases;
pub mod search;
mod sets;
pub mod signature;
mod square;
mod stamps;
mod start_up;
mod strands;
mod survey;
pub mod versions;
mod views;

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use self::{
    borrowing::{Borrowing, borrowings},
    case::Case,
    inheritance::KeptScores,
    inventory::Inventory,
    libraries::Libraries,
    own::Shared,
    parameters::{Descent, Kinship, Parameters},
    survey::Survey,
    views::is_code,
};
use crate::{
    crew::{Crew, PieceKind},
    discovery::{self, Edge},
};

/// Weaker edges are neither drawn nor explained.
pub const LEAST_EXPLAINED: f64 = 0.02;
/// Weaker edges are marked as doubts.
pub const SURE: f64 = 0.9;

/// A way to infer a lineage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum LineageModel {
    /// Descent with merges, in which any date may be wrong.
    #[default]
    Inheritance,
    /// The Bayesian network of Oyen et al., with dates as its order prior.
    Paper,
    /// The most similar earlier sample.
    Nearest,
    /// The minimum spanning tree, directed by the dates.
    SpanningTree,
    /// The graphical lasso with learned view weights and clustering.
    Lasso,
    /// Gupta's pruning of the graph of shared attributes.
    Pruning,
}

impl LineageModel {
    /// Every model, the default first.
    pub const ALL: [Self; 6] =
        [Self::Inheritance, Self::Paper, Self::Nearest, Self::SpanningTree, Self::Lasso, Self::Pruning];

    /// Whether it gives probabilities. The others give one graph.
    pub fn is_probabilistic(self) -> bool {
        matches!(self, Self::Inheritance | Self::Paper)
    }
}

impl fmt::Display for LineageModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Inheritance => "inheritance",
            Self::Paper => "paper",
            Self::Nearest => "nearest",
            Self::SpanningTree => "spanning-tree",
            Self::Lasso => "lasso",
            Self::Pruning => "pruning",
        })
    }
}

/// What a model says of some versions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Estimate {
    /// Every edge of probability 1e-6 or more, by parent and then child.
    pub edges: Vec<Edge>,
    /// For each version, the probability that no parent of it is here.
    pub no_parent: Vec<f64>,
    /// For each version, the probability that its date is wrong. Only `inheritance` doubts a date.
    pub wrong_date: Vec<f64>,
    /// Whether the sampler's chains agree on every edge, if there was a sampler.
    pub converged: bool,
    /// The edges, by parent and child, for which the code would serve another parent as well, so that the order of the
    /// dates decides. Only `inheritance` tells.
    pub by_dates: Vec<(usize, usize)>,
}

impl Estimate {
    /// From edges alone. That a version has no parent is then worked out as if its edges were independent.
    fn from_edges(versions: usize, mut edges: Vec<Edge>) -> Self {
        edges.sort_by_key(|edge| (edge.from, edge.to));
        let mut no_parent = vec![1.0; versions];
        edges.iter().for_each(|edge| no_parent[edge.to] *= (1.0 - edge.probability).max(0.0));
        Self { edges, no_parent, wrong_date: vec![0.0; versions], converged: true, by_dates: Vec::new() }
    }

    /// The edge from one version to another, unless it is all but impossible.
    pub fn edge(&self, from: usize, to: usize) -> Option<&Edge> {
        self.edges.binary_search_by_key(&(from, to), |edge| (edge.from, edge.to)).ok().map(|index| &self.edges[index])
    }

    /// The probability of the edge from one version to another.
    pub fn probability(&self, from: usize, to: usize) -> f64 {
        self.edge(from, to).map_or(0.0, |edge| edge.probability)
    }

    /// The edges that reach a threshold.
    pub fn edges_at(&self, threshold: f64) -> impl Iterator<Item = &Edge> {
        self.edges.iter().filter(move |edge| edge.probability >= threshold)
    }

    /// The edges into a version, likeliest first.
    pub fn parents(&self, child: usize) -> Vec<&Edge> {
        let edges = self.edges.iter().filter(|edge| edge.to == child);
        edges.sorted_by(|one, other| other.probability.total_cmp(&one.probability)).collect()
    }
}

/// Infers the lineage of a case. Unless it `is_thorough`, `paper` runs once on all rows and gives no standard errors,
/// and chains that disagree do not go on.
pub async fn estimate(
    case: &Case<'_>,
    model: LineageModel,
    seed: u64,
    is_thorough: bool,
    kept: &mut KeptScores,
    crew: &Crew,
) -> Result<Estimate, discovery::Error> {
    let found = match model {
        LineageModel::Inheritance => return Ok(inheritance::estimate(case, seed, is_thorough, kept, crew).await),
        LineageModel::Paper => return paper::estimate(case, seed, is_thorough, crew).await,
        LineageModel::Nearest => plain::nearest(case),
        LineageModel::SpanningTree => plain::spanning_tree(case),
        LineageModel::Lasso => lasso::edges(case, crew),
        LineageModel::Pruning => plain::pruning(case),
    };
    let edges = found.into_iter().chain(case.knowledge.require.iter().copied()).unique();
    let edges = edges.map(|(from, to)| Edge { from, to, probability: 1.0, error: 0.0 });
    Ok(Estimate::from_edges(case.dates.len(), edges.collect()))
}

/// The kinds of piece that this module hands out.
pub fn pieces() -> Vec<PieceKind> {
    inheritance::pieces()
}
