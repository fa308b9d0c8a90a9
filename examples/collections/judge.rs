//! Scores a lineage against a collection's known history, by version.

use std::{collections::BTreeMap, error::Error, path::Path};

use itertools::Itertools;
use stemma::analysis::lineage::Lineage;

/// The true version of each sample, as `family@version`, and the true parents of versions.
pub struct Truth {
    versions: BTreeMap<String, String>,
    /// Each child, with the parents of which any one is right.
    pub edges: Vec<(Vec<String>, String)>,
}

/// An edge between two true versions.
pub struct Judged {
    pub probability: f64,
    pub is_true: bool,
    pub is_across_families: bool,
    pub is_by_dates: bool,
}

impl Truth {
    /// From a folder's `truth.csv`, and its `versions.csv` unless each sample is a version.
    pub fn read(folder: &Path) -> Result<Self, Box<dyn Error>> {
        let rows = |name: &str| -> csv::Result<Vec<Vec<String>>> {
            csv::Reader::from_path(folder.join(name))?.deserialize().collect()
        };
        let versions = if folder.join("versions.csv").exists() { rows("versions.csv")? } else { Vec::new() };
        let versions = versions.into_iter().map(|row| (row[0].clone(), format!("{}@{}", row[1], row[2])));
        let edges =
            rows("truth.csv")?.into_iter().map(|row| (row[0].split('|').map(str::to_owned).collect(), row[1].clone()));
        Ok(Self { versions: versions.collect(), edges: edges.collect() })
    }

    /// Judges edges between samples, each with its probability and whether dates picked it. A pair of versions keeps
    /// its likeliest edge, and of several parents that would each be right, only the likeliest is.
    pub fn judge<'a>(&'a self, edges: impl Iterator<Item = (&'a str, &'a str, f64, bool)>) -> Vec<Judged> {
        let version = |sample: &'a str| if self.versions.is_empty() { sample } else { self.versions[sample].as_str() };
        let edges = edges.map(|(from, to, probability, by_dates)| (version(from), version(to), probability, by_dates));
        let likeliest = edges.sorted_by(|one, other| other.2.total_cmp(&one.2)).unique_by(|edge| (edge.0, edge.1));
        let mut open = self.edges.iter().collect_vec();
        let judged = likeliest.map(|(from, to, probability, is_by_dates)| {
            let row =
                open.iter().position(|(parents, child)| child == to && parents.iter().any(|parent| parent == from));
            let is_across_families = !self.versions.is_empty() && from.split('@').next() != to.split('@').next();
            Judged { probability, is_true: row.map(|row| open.remove(row)).is_some(), is_across_families, is_by_dates }
        });
        judged.collect()
    }

    /// The same for the edges of a lineage.
    pub fn judge_lineage(&self, lineage: &Lineage) -> Vec<Judged> {
        // The truth names what the user has, which may be a wrapper.
        let name = |version: usize| {
            let file = &lineage.files[lineage.versions[version].files[0]];
            file.nesting.within.as_ref().unwrap_or(&lineage.versions[version].name).as_str()
        };
        let edges = lineage.estimate.edges.iter();
        self.judge(edges.map(|it| (name(it.from), name(it.to), it.probability, lineage.is_by_dates(it.from, it.to))))
    }

    /// Edge F1 at 0.5.
    pub fn f1(&self, edges: &[Judged]) -> f64 {
        let (right, found) = count(edges, 0.5);
        2.0 * right as f64 / (found + self.edges.len()) as f64
    }
}

/// How many of the edges that reach a probability are true, and how many they are.
pub fn count(edges: &[Judged], least: f64) -> (usize, usize) {
    let found = || edges.iter().filter(|edge| edge.probability >= least);
    (found().filter(|edge| edge.is_true).count(), found().count())
}
