//! All that a lineage takes from its samples alone. It is kept while dates and beliefs change.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use petgraph::unionfind::UnionFind;

use super::{
    kinship,
    overlap::{Catalogue, Overlap, spanning_forest},
    pairing, versions,
};
use crate::{
    crew::Crew,
    limits::{self, OverLimit},
    sample::{Features, Sample, View},
};

/// Two versions that are each other's link to the rest of their family.
pub(super) struct Link {
    pub ends: [usize; 2],
    /// The log odds that they are related.
    pub log_odds: f64,
}

/// The distinct versions among some samples, and how alike they are.
pub struct Survey {
    /// The samples of each version. The first gives it its name. Versions are in order of a hash of their content, so
    /// that no result depends on a name.
    pub versions: Vec<Vec<usize>>,
    samples: Vec<Sample>,
    views: BTreeSet<View>,
    pub(super) catalogue: Catalogue,
    pub(super) overlap: Overlap,
    /// A spanning tree of each family.
    pub(super) links: Vec<Link>,
}

impl Survey {
    /// Pairs, collapses and compares samples. `by_hand` maps a report or trace to its binary.
    pub fn new(
        samples: &[Sample],
        by_hand: &BTreeMap<usize, usize>,
        views: &BTreeSet<View>,
        crew: &Crew,
    ) -> Result<Self, OverLimit> {
        let programs = pairing::programs(samples, by_hand);
        limits::LINEAGE_SAMPLES.check(programs.len())?;
        let versions = versions::collapse(samples, &programs, views, crew);
        let members = |version: usize| versions[version].iter().map(|&index| &samples[index]);
        let merged = |version: usize| pairing::features(members(version), views);

        let is_any_overlay_unknown = (0..versions.len()).any(|version| pairing::lacks_overlay(members(version)));
        let mut catalogue = Catalogue::default();
        for version in 0..versions.len() {
            crew.report("Indexing attributes", version as f64 / versions.len() as f64);
            let mut features = merged(version);
            // A dump has no overlay, which must not count as a loss of the overlay's strings.
            if is_any_overlay_unknown {
                features.forget_overlay();
            }
            catalogue.add(version, &features);
        }
        let readings = (0..versions.len()).map(|version| pairing::reading(members(version))).collect_vec();
        let overlap = Overlap::count(&catalogue, &readings, crew);

        // Only nearest neighbours are put to the test: of all pairs, some strangers would pass it by chance.
        let forest =
            spanning_forest(&(0..versions.len()).collect_vec(), |one, other| overlap.dissimilarity(one, other));
        let mut links = Vec::new();
        for (step, (version, nearest)) in forest.into_iter().enumerate() {
            crew.report("Finding families", step as f64 / versions.len() as f64);
            let Some(ends) = nearest.map(|nearest| [nearest, version]) else { continue };
            let functions = ends.map(|end| pairing::features(members(end), &BTreeSet::new()));
            let log_odds = kinship::log_odds(&overlap, ends, functions.each_ref());
            links.extend((log_odds > 0.0).then_some(Link { ends, log_odds }));
        }
        Ok(Self { versions, samples: samples.to_vec(), views: views.clone(), catalogue, overlap, links })
    }

    /// Whether anything is known of a version in the chosen views.
    pub fn is_placeable(&self, version: usize) -> bool {
        self.overlap.size(version) > 0
    }

    /// The versions of each family, largest family first. Those in a pair of `joined` are of one family in any case.
    pub fn families(&self, joined: &[(usize, usize)]) -> Vec<Vec<usize>> {
        let mut sets = UnionFind::new(self.versions.len());
        for (one, other) in self.links.iter().map(|link| link.ends.into()).chain(joined.iter().copied()) {
            sets.union(one, other);
        }
        let families = (0..self.versions.len()).into_group_map_by(|&version| sets.find(version)).into_values();
        families.sorted_by_key(|family| (std::cmp::Reverse(family.len()), family[0])).collect()
    }

    pub(super) fn name(&self, version: usize) -> &str {
        &self.samples[self.versions[version][0]].id
    }

    pub(super) fn features(&self, version: usize) -> Features {
        pairing::features(self.versions[version].iter().map(|&index| &self.samples[index]), &self.views)
    }
}
