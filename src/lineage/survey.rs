//! The versions of a lineage: builds, with those of one release for several platforms taken together.

use std::{cmp::Reverse, sync::Arc};

use itertools::Itertools;

use super::{
    Inventory, Shared,
    inventory::{Link, families},
    overlap::{Catalogue, Overlap},
    releases,
};
use crate::{
    period::Period,
    sample::{Features, View},
};

/// The distinct versions among some samples, and how alike they are.
pub struct Survey<'a> {
    pub(super) inventory: &'a Inventory,
    /// The builds of each version. The first, which is for the commonest platform, stands for it.
    pub builds: Vec<Vec<usize>>,
    pub(super) catalogue: Arc<Catalogue>,
    pub(super) overlap: Arc<Overlap>,
    /// Links that span each family.
    pub(super) links: Vec<Link>,
}

impl<'a> Survey<'a> {
    /// `dates` has an entry for each build.
    pub fn new(inventory: &'a Inventory, dates: &[Option<Period>]) -> Self {
        let mut builds = releases::group(inventory, dates);
        let counts = (0..dates.len()).counts_by(|build| inventory.platform(build));
        let mut version_of = vec![0; dates.len()];
        for (version, members) in builds.iter_mut().enumerate() {
            members.sort_by_key(|&build| (Reverse(counts[&inventory.platform(build)]), inventory.platform(build)));
            members.iter().for_each(|&build| version_of[build] = version);
        }
        let links = inventory.links.iter().map(|link| Link { ends: link.ends.map(|end| version_of[end]), ..*link });
        let links = links.filter(|link| link.ends[0] != link.ends[1]).collect();
        let firsts = builds.iter().map(|members| members[0]).collect_vec();
        let (catalogue, overlap) = if builds.len() == dates.len() {
            (Arc::clone(&inventory.catalogue), Arc::clone(&inventory.overlap))
        } else {
            (inventory.catalogue.select(&firsts).into(), inventory.overlap.select(&firsts).into())
        };
        Self { inventory, builds, catalogue, overlap, links }
    }

    /// The samples of a version. The first gives it its name.
    pub fn samples(&self, version: usize) -> impl Iterator<Item = usize> {
        self.builds[version].iter().flat_map(|&build| &self.inventory.builds[build]).copied()
    }

    /// Whether anything is known of a version in the chosen views.
    pub fn is_placeable(&self, version: usize) -> bool {
        self.overlap.size(version) > 0
    }

    /// The views that are left out of a version because it is out of line with its relatives in them.
    pub fn hidden(&self, version: usize) -> &[View] {
        &self.inventory.hidden[self.builds[version][0]]
    }

    /// How much of their own code and text two versions share, on a platform that both have if there is one.
    pub fn shared(&self, one: usize, other: usize) -> Shared {
        let mut pairs = self.builds[one].iter().cartesian_product(&self.builds[other]);
        let alike = pairs.find(|(one, other)| self.inventory.platform(**one) == self.inventory.platform(**other));
        let (one, other) = alike.unwrap_or((&self.builds[one][0], &self.builds[other][0]));
        self.inventory.shared(*one, *other)
    }

    /// The versions of each family, largest family first. Those in a pair of `joined` are of one family in any case.
    pub fn families(&self, joined: &[(usize, usize)]) -> Vec<Vec<usize>> {
        families(
            self.builds.len(),
            self.links.iter().map(|link| link.ends).chain(joined.iter().map(|&pair| pair.into())),
        )
    }

    pub(super) fn name(&self, version: usize) -> &str {
        &self.inventory.samples[self.inventory.builds[self.builds[version][0]][0]].id
    }

    pub(super) fn features(&self, version: usize) -> Features {
        self.inventory.features(self.builds[version][0])
    }
}
