//! A known graph, and how a result compares with it.

use std::{collections::BTreeSet, fmt};

use indexmap::IndexSet;
use itertools::{
    Either::{Left, Right},
    Itertools,
};
use serde::{Deserialize, Serialize};

use super::reversible_edges;

/// One true edge.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct KnownEdge {
    /// Any one of these is the right parent, and a second one is a false edge. A file writes them as `a|b`.
    pub parents: Vec<String>,
    /// The child.
    pub child: String,
}

/// A graph to compare a result with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KnownGraph {
    /// Its edges.
    pub edges: Vec<KnownEdge>,
}

impl KnownGraph {
    /// A graph from `(parent, child)` pairs.
    pub fn from_edges<'a>(edges: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let edge = |(parent, child): (&str, &str)| KnownEdge { parents: vec![parent.into()], child: child.into() };
        Self { edges: edges.into_iter().map(edge).collect() }
    }

    /// Every name in the graph, once.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.edges.iter().flat_map(|edge| edge.parents.iter().chain([&edge.child])).map(String::as_str).unique()
    }

    /// The same graph with each name replaced.
    pub fn renamed(&self, mut rename: impl FnMut(&str) -> String) -> Self {
        let edges = self.edges.iter().map(|edge| KnownEdge {
            parents: edge.parents.iter().map(|parent| rename(parent)).collect(),
            child: rename(&edge.child),
        });
        Self { edges: edges.collect() }
    }

    /// Compares the `(parent, child)` edges of a result with this graph. Names must match exactly.
    pub fn compare<'a>(&self, found: impl IntoIterator<Item = (&'a str, &'a str)>) -> Comparison {
        let mut unclaimed: BTreeSet<(String, String)> =
            found.into_iter().map(|(parent, child)| (parent.to_owned(), child.to_owned())).collect();
        let mut claim = |edge: &KnownEdge, reversed: bool| {
            edge.parents.iter().find_map(|parent| {
                let (parent, child) = (parent.clone(), edge.child.clone());
                unclaimed.take(&if reversed { (child, parent) } else { (parent, child) })
            })
        };
        let mut comparison = Comparison::default();
        let mut missed = Vec::new();
        // Edges with one possible parent choose first, so that an edge with several cannot take theirs.
        for edge in self.edges.iter().sorted_by_key(|edge| edge.parents.len()) {
            match claim(edge, false) {
                Some(found) => comparison.true_edges.push(found),
                None => missed.push(edge),
            }
        }
        for edge in missed {
            match claim(edge, true) {
                Some(found) => comparison.reversed_edges.push(found),
                None => comparison.missing_edges.push((edge.parents.join("|"), edge.child.clone())),
            }
        }
        comparison.false_edges = unclaimed.into_iter().collect();
        comparison
    }

    /// Compares the equivalence classes of this graph and of one without a cycle. A found edge is true if it is
    /// reversible in both, or fixed the same way in both, and reversed if its direction differs in any other way.
    pub fn compare_classes<'a>(&self, found: impl IntoIterator<Item = (&'a str, &'a str)>) -> Comparison {
        let plain = self.compare(found);
        let turned = |(from, to): &(String, String)| (to.clone(), from.clone());
        // Of several possible parents, the first stands for a missed edge.
        let missed = plain.missing_edges.iter().map(|(parents, child)| {
            let edge = self
                .edges
                .iter()
                .filter(|_| parents.contains('|'))
                .find(|edge| edge.child == *child && edge.parents.join("|") == *parents);
            (edge.map_or(parents, |edge| &edge.parents[0]).clone(), child.clone())
        });
        let known =
            plain.true_edges.iter().cloned().chain(plain.reversed_edges.iter().map(turned)).chain(missed).collect_vec();
        let found = [&plain.true_edges[..], &plain.reversed_edges, &plain.false_edges].concat();
        let names: IndexSet<&String> = known.iter().chain(&found).flat_map(|(from, to)| [from, to]).collect();
        let ends = |(from, to): &(String, String)| {
            [from, to].map(|name| names.get_index_of(name).expect("it was listed")).into()
        };
        let [known, found] = [&known, &found].map(|edges| reversible_edges(edges.iter().map(ends)));
        let same =
            plain.true_edges.iter().map(|edge| (edge, known.contains(&ends(edge)) == found.contains(&ends(edge))));
        let opposite = plain
            .reversed_edges
            .iter()
            .map(|edge| (edge, known.contains(&ends(&turned(edge))) && found.contains(&ends(edge))));
        let (true_edges, reversed_edges) = same
            .chain(opposite)
            .partition_map(|(edge, agrees)| if agrees { Left(edge.clone()) } else { Right(edge.clone()) });
        Comparison { true_edges, reversed_edges, ..plain.clone() }
    }
}

/// A result's edges against a known graph, each as `(parent, child)`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// Found, and known.
    pub true_edges: Vec<(String, String)>,
    /// Found, and known to point the other way. They are written as they were found.
    pub reversed_edges: Vec<(String, String)>,
    /// Found without a direction, and known to have one. Each counts as half a true edge.
    pub open_edges: Vec<(String, String)>,
    /// Found, and not known.
    pub false_edges: Vec<(String, String)>,
    /// Known, and found in neither direction.
    pub missing_edges: Vec<(String, String)>,
}

impl Comparison {
    /// An open edge earns what a guess at its direction would, on average.
    fn hits(&self) -> f64 {
        self.true_edges.len() as f64 + self.open_edges.len() as f64 / 2.0
    }

    fn found(&self) -> usize {
        self.true_edges.len() + self.open_edges.len() + self.reversed_edges.len() + self.false_edges.len()
    }

    fn known(&self) -> usize {
        self.true_edges.len() + self.open_edges.len() + self.reversed_edges.len() + self.missing_edges.len()
    }

    /// The share of found edges that are true.
    pub fn precision(&self) -> f64 {
        self.hits() / self.found().max(1) as f64
    }

    /// The share of known edges that were found, in the right direction.
    pub fn recall(&self) -> f64 {
        self.hits() / self.known().max(1) as f64
    }

    /// The harmonic mean of precision and recall.
    pub fn f1(&self) -> f64 {
        2.0 * self.hits() / (self.found() + self.known()).max(1) as f64
    }

    /// The edges to add, remove, direct or reverse to turn the result into the known graph.
    pub fn structural_hamming_distance(&self) -> usize {
        self.open_edges.len() + self.reversed_edges.len() + self.false_edges.len() + self.missing_edges.len()
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let open = match self.open_edges.len() {
            0 => String::new(),
            count => format!("{count} found without a direction, "),
        };
        write!(
            f,
            "{} true, {open}{} reversed, {} false and {} missed edges; \
             precision {:.2}, recall {:.2}, F1 {:.2}, structural Hamming distance {}.",
            self.true_edges.len(),
            self.reversed_edges.len(),
            self.false_edges.len(),
            self.missing_edges.len(),
            self.precision(),
            self.recall(),
            self.f1(),
            self.structural_hamming_distance(),
        )
    }
}
