//! Where each behaviour enters and leaves a family.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexSet;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Tree, Version};
use crate::sample::{Basis, Mark, Sample};

/// A version is compared with an ancestor no further up than this.
const FURTHEST: usize = 32;

/// What the built-in rules found in one version's files of one platform, or in its reports of one format. Both lists
/// are positions in [`Behaviours::names`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    /// The findings.
    pub own: BTreeSet<u32>,
    /// The matches in runtime code. A function that is taken for the runtime's in one version has not left.
    pub in_runtime: BTreeSet<u32>,
}

/// The behaviours of every version.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Behaviours {
    /// Each rule that matched, with how it is known.
    pub names: Vec<(String, Basis)>,
    /// The ids of the ATT&CK techniques of those rules that have any, by the rule's name.
    pub techniques: BTreeMap<String, BTreeSet<String>>,
    /// For each version, its sightings by platform or format. Only those of one kind are compared.
    pub versions: Vec<BTreeMap<String, Sighting>>,
}

/// The behaviours that a version gained and lost, as positions in [`Behaviours::names`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Turn {
    /// Those that enter here.
    pub entering: Vec<u32>,
    /// Those that leave here.
    pub leaving: Vec<u32>,
}

/// The course of one behaviour through a lineage.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Course {
    /// Its position in [`Behaviours::names`].
    pub behaviour: u32,
    /// How many versions have it.
    pub holders: usize,
    /// The versions that have it, and no ancestor to be compared with.
    pub first: Vec<usize>,
    /// The versions that gained it.
    pub entering: Vec<usize>,
    /// The versions that lost it.
    pub leaving: Vec<usize>,
}

impl Behaviours {
    pub(super) fn new(samples: &[Sample], versions: &[Version]) -> Self {
        let (mut names, mut techniques) = (IndexSet::new(), BTreeMap::<String, BTreeSet<String>>::new());
        let mut sightings = |version: &Version| {
            let mut sightings = BTreeMap::<String, Sighting>::new();
            for sample in version.files.iter().map(|&file| &samples[file]) {
                // A stub, hidden strings or a missing end would pass for behaviours that have left.
                let is_whole = sample.flags.is_empty() && !sample.marks.contains(&Mark::CutShort);
                let is_whole = is_whole && (sample.build.is_none() || version.hidden.is_empty());
                let Some(observed) = sample.observed.as_ref().filter(|_| is_whole) else { continue };
                let kind = sample.build.as_ref().map_or(&sample.format, |build| &build.platform);
                let Sighting { own, in_runtime } = sightings.entry(kind.clone()).or_default();
                for behaviour in observed.unpack().behaviours {
                    if !behaviour.techniques.is_empty() {
                        techniques.entry(behaviour.rule.clone()).or_default().extend(behaviour.techniques);
                    }
                    let number = names.insert_full((behaviour.rule, behaviour.basis)).0 as u32;
                    if behaviour.runtime.is_some() { &mut *in_runtime } else { &mut *own }.insert(number);
                }
            }
            sightings
        };
        let versions = versions.iter().map(&mut sightings).collect();
        Self { names: names.into_iter().collect(), techniques, versions }
    }

    /// A behaviour's name, with how it is known.
    pub fn title(&self, behaviour: u32) -> String {
        let (name, basis) = &self.names[behaviour as usize];
        format!("{name} ({})", basis.title())
    }

    /// The findings in all the files of a version.
    pub fn of(&self, version: usize) -> BTreeSet<u32> {
        self.versions.get(version).into_iter().flat_map(BTreeMap::values).flat_map(|it| &it.own).copied().collect()
    }

    /// What changed since the nearest ancestor that has files of the same kind, or `None` if there is none. After a
    /// merge, a behaviour enters only if no parent had it.
    pub fn turn(&self, tree: &Tree, version: usize) -> Option<Turn> {
        self.turn_on(tree, version, None, &[])
    }

    /// The same without the version's builds for other `platforms` than the `chosen` one, if it has that.
    pub(super) fn turn_on(
        &self,
        tree: &Tree,
        version: usize,
        chosen: Option<&String>,
        platforms: &[String],
    ) -> Option<Turn> {
        let chosen = chosen.filter(|chosen| platforms.contains(chosen));
        let counts = |kind: &String| chosen.is_none_or(|chosen| chosen == kind || !platforms.contains(kind));
        let own = self.versions.get(version)?.iter().filter(|(kind, _)| counts(kind)).collect_vec();
        let pairs =
            |other: usize| own.iter().filter_map(move |&(kind, ours)| Some((ours, self.versions[other].get(kind)?)));
        let nearest = |&parent: &usize| {
            let mut ancestors = std::iter::successors(Some(parent), |&it| tree.parent(it)).take(FURTHEST);
            ancestors.find(|&ancestor| pairs(ancestor).next().is_some())
        };
        let (ours, theirs): (Vec<_>, Vec<_>) = tree.parents[version].iter().filter_map(nearest).flat_map(pairs).unzip();
        let beyond = |these: &[&Sighting], those: &[&Sighting]| {
            let is_new = |it: &u32| !those.iter().any(|other| other.own.contains(it) || other.in_runtime.contains(it));
            these.iter().flat_map(|it| &it.own).copied().filter(is_new).sorted().dedup().collect()
        };
        (!ours.is_empty()).then(|| Turn { entering: beyond(&ours, &theirs), leaving: beyond(&theirs, &ours) })
    }

    /// A turn in sentences.
    pub fn describe(&self, Turn { entering, leaving }: &Turn) -> Vec<String> {
        let lists = [("enter", entering), ("leave", leaving)].into_iter().filter(|(_, all)| !all.is_empty());
        lists
            .map(|(verb, all)| {
                format!("Behaviours that {verb} here: {}.", all.iter().map(|&it| self.title(it)).join(", "))
            })
            .collect()
    }

    /// The course of each behaviour through some versions. Those that change come first.
    pub fn courses(&self, tree: &Tree, versions: &[usize]) -> Vec<Course> {
        let mut courses =
            (0..self.names.len() as u32).map(|behaviour| Course { behaviour, ..Course::default() }).collect_vec();
        for &version in versions {
            let turn = self.turn(tree, version);
            for course in self.of(version).into_iter().map(|it| it as usize) {
                courses[course].holders += 1;
                courses[course].first.extend(turn.is_none().then_some(version));
            }
            let Turn { entering, leaving } = turn.unwrap_or_default();
            entering.into_iter().for_each(|it| courses[it as usize].entering.push(version));
            leaving.into_iter().for_each(|it| courses[it as usize].leaving.push(version));
        }
        courses.retain(|course| course.holders > 0);
        courses.sort_by_key(|it| (it.entering.is_empty() && it.leaving.is_empty(), &self.names[it.behaviour as usize]));
        courses
    }

    pub(super) fn is_sound(&self, versions: usize) -> bool {
        let mut numbers =
            self.versions.iter().flat_map(BTreeMap::values).flat_map(|it| it.own.iter().chain(&it.in_runtime));
        [0, versions].contains(&self.versions.len()) && numbers.all(|&number| (number as usize) < self.names.len())
    }
}
