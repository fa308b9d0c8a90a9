//! Graphs drawn from the posterior, kept for what single edges cannot tell.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{ancestry::Graph, model::Model};

/// A share of one in forty, which is the tail of a 95% interval, still has ten of so many.
const MOST_KEPT: usize = 400;

/// Graphs drawn from the posterior. Most share most of their families, so each family is stored once.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Draws {
    /// For each variable, the sets of parents that it has in some graph, each ascending.
    pub families: Vec<Vec<Vec<usize>>>,
    /// For each graph, the index of each variable's set.
    pub graphs: Vec<Vec<usize>>,
}

/// One graph, as each variable's parents.
pub type Parents<'a> = [&'a [usize]];

impl Draws {
    /// Keeps evenly spaced ones of a model's graphs.
    pub(super) fn of(model: &Model, graphs: &[Graph]) -> Self {
        let parents = |(child, &family): (usize, &u32)| model.parents(child, family as usize).collect();
        Self::new(spaced(graphs, MOST_KEPT).map(|graph| graph.iter().enumerate().map(parents).collect()).collect())
    }

    /// Takes graphs on the same variables, each as every variable's parents.
    pub fn new(graphs: Vec<Vec<Vec<usize>>>) -> Self {
        let variables = graphs.first().map_or(0, Vec::len);
        let (mut families, mut known) = (vec![Vec::new(); variables], BTreeMap::new());
        let mut index = |(child, parents): (usize, &Vec<usize>)| {
            let parents = parents.iter().copied().sorted().collect_vec();
            *known.entry((child, parents.clone())).or_insert_with(|| {
                families[child].push(parents);
                families[child].len() - 1
            })
        };
        let graphs =
            spaced(&graphs, MOST_KEPT).map(|graph| graph.iter().enumerate().map(&mut index).collect()).collect();
        Self { families, graphs }
    }

    /// Each graph, as every variable's parents.
    pub fn iter(&self) -> impl Iterator<Item = Vec<&[usize]>> {
        self.graphs.iter().map(|graph| self.families.iter().zip(graph).map(|(sets, &set)| &sets[set][..]).collect())
    }

    /// An equal share of each of several.
    pub(super) fn pool<'a>(all: impl Iterator<Item = &'a Self>) -> Self {
        let graphs = all.flat_map(Self::iter).collect_vec();
        Self::new(spaced(&graphs, MOST_KEPT).map(|graph| owned(graph)).collect())
    }

    /// As many graphs as these, of which a share comes from others.
    pub(super) fn with_share_of(&self, others: &Self, share: f64) -> Self {
        let (own, others) = (self.iter().collect_vec(), others.iter().collect_vec());
        let taken = (share * own.len() as f64) as usize;
        Self::new(spaced(&own, own.len() - taken).chain(spaced(&others, taken)).map(|graph| owned(graph)).collect())
    }

    /// The same graphs, in which each variable has the index that `places` gives it.
    pub(super) fn renumbered(&self, places: &[usize]) -> Self {
        let moved = |graph: Vec<&[usize]>| {
            let mut moved = vec![Vec::new(); places.len()];
            for (&place, parents) in places.iter().zip(graph) {
                moved[place] = parents.iter().map(|&parent| places[parent]).collect();
            }
            moved
        };
        Self::new(self.iter().map(moved).collect())
    }

    /// Whether every index is in range, among so many variables.
    pub(super) fn fits(&self, variables: usize) -> bool {
        let is_sound = |graph: &Vec<usize>| {
            graph.len() == variables && self.families.iter().zip(graph).all(|(sets, &set)| set < sets.len())
        };
        self.families.len() == if self.graphs.is_empty() { 0 } else { variables }
            && self.graphs.len() <= MOST_KEPT
            && self.graphs.iter().all(is_sound)
            && self.families.iter().flatten().flatten().all(|&parent| parent < variables)
    }
}

fn owned(graph: &Parents) -> Vec<Vec<usize>> {
    graph.iter().map(|parents| parents.to_vec()).collect()
}

fn spaced<T>(all: &[T], most: usize) -> impl Iterator<Item = &T> {
    let kept = all.len().min(most);
    (0..kept).map(move |index| &all[index * all.len() / kept])
}

/// For each variable, whether it is one of some variables or an ancestor of one.
pub fn ancestors(parents: &[impl AsRef<[usize]>], of: impl IntoIterator<Item = usize>) -> Vec<bool> {
    let (mut seen, mut open) = (vec![false; parents.len()], of.into_iter().collect_vec());
    while let Some(next) = open.pop() {
        if !std::mem::replace(&mut seen[next], true) {
            open.extend(parents[next].as_ref());
        }
    }
    seen
}
