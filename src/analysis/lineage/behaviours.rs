//! Where each behaviour enters and leaves a family.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
};

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Tree, Version};
use crate::{
    behaviour::{Fact, RuleSet, Scan, Source, Target},
    lineage::{Estimate, LEAST_EXPLAINED, Libraries},
    packed::hash_of,
    sample::{Basis, Behaviour, Mark, Sample, SampleFormat, View, platform::Platform, spell},
};

/// A version is compared with an ancestor no further up than this.
const FURTHEST: usize = 32;
/// The imports with which a program finds other APIs by their names.
const RESOLVERS: [&str; 4] = ["getprocaddress", "ldrgetprocedureaddress", "dlsym", "dlvsym"];

/// What a version's behaviours were seen in. Those seen in different ways are not compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Vantage {
    /// Its program for a platform, and the edition of the readers that read that. A later edition sees more.
    Program(Platform, Option<u8>),
    /// Its reports or traces of one format.
    Record(SampleFormat),
}

/// What the built-in rules found in a version from one [`Vantage`]. The lists are positions in [`Behaviours::names`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    /// The findings.
    pub own: BTreeSet<u32>,
    /// The matches in runtime code. A function that is taken for the runtime's in one version has not left.
    pub in_runtime: BTreeSet<u32>,
    /// Those that it has the APIs and strings for, though no call was seen. A call may go through the stack, or to an
    /// API that is looked up by name, so they have not left. They are listed only where a relative has a
    /// behaviour that this version lacks.
    pub unconfirmed: BTreeSet<u32>,
}

impl Sighting {
    fn may_have(&self, behaviour: u32) -> bool {
        [&self.own, &self.in_runtime, &self.unconfirmed].iter().any(|all| all.contains(&behaviour))
    }
}

/// What the built-in rules find in each sample, given the user's libraries. It is kept while dates and beliefs change.
pub(super) struct Matches(Vec<Option<Vec<Matched>>>);

/// A behaviour, with whether it is in library code alone.
type Matched = (Behaviour, bool);

/// The [`unconfirmed`] rules of the samples that have needed them, by key, readers and a digest of the features. They
/// take long to find, so they are kept while other samples come and go.
#[derive(Default)]
pub(super) struct Unconfirmed(RefCell<FxHashMap<u64, Vec<String>>>);

impl Unconfirmed {
    fn of(&self, sample: &Sample) -> Vec<String> {
        let key = hash_of(&(&sample.key, sample.readers, sample.features.digest()));
        self.0.borrow_mut().entry(key).or_insert_with(|| unconfirmed(sample)).clone()
    }
}

impl Matches {
    pub fn new(samples: &[Sample], libraries: &Libraries) -> Self {
        let matched = |sample: &Sample| {
            let (observed, overruled) = (sample.observed.as_ref()?.unpack(), libraries.overruled_matches(sample));
            let placed = |behaviour: Behaviour| {
                let is_library = overruled.get(&behaviour.rule).copied().unwrap_or(behaviour.runtime.is_some());
                (Behaviour { sites: Vec::new(), ..behaviour }, is_library)
            };
            Some(observed.behaviours.into_iter().map(placed).collect())
        };
        Self(samples.iter().map(matched).collect())
    }
}

/// The rules that would match if each of a native program's own functions called all the APIs that it refers to, and
/// if the program called those that it can look up by name.
fn unconfirmed(program: &Sample) -> Vec<String> {
    if program.build.as_ref().is_none_or(|build| build.platform.processor().is_none()) {
        return Vec::new();
    }
    let features = program.features.unpack_views(|view| matches!(view, View::Imports | View::Strings));
    let (imported, libraries, spelt) = (features.imported(), features.libraries(), features.spelt());
    let mut scan = Scan::new(RuleSet::built_in(), Source::OtherMachine, Target::default());
    let mut add_unit = |facts: &mut dyn Iterator<Item = Fact>| {
        facts.for_each(|fact| scan.add(fact));
        scan.end_step();
        scan.end_block();
        scan.end_unit();
    };
    for function in features.functions.iter().filter(|it| it.origin.is_own() && it.apis().next().is_some()) {
        let apis = function.apis().map(|api| Fact::api(spell(api, &spelt)));
        add_unit(&mut apis.chain(function.strings().map(|string| Fact::String(spell(string, &spelt)))));
    }
    if RESOLVERS.iter().any(|resolver| imported.contains(resolver)) {
        let strings = features.views.get(&View::Strings).into_iter().flatten();
        let own = strings.filter(|string| !libraries.contains_key(string.as_str()));
        add_unit(&mut own.map(|name| Fact::api(spell(name, &spelt))));
    }
    scan.finish(&[]).behaviours.into_iter().map(|behaviour| behaviour.rule).collect()
}

/// The behaviours of every version.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Behaviours {
    /// Each rule that matched, with how it is known.
    pub names: Vec<(String, Basis)>,
    /// The ids of the ATT&CK techniques of those rules that have any, by the rule's name.
    pub techniques: BTreeMap<String, BTreeSet<String>>,
    /// For each version, its sightings from each vantage.
    pub versions: Vec<BTreeMap<Vantage, Sighting>>,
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

/// Each version with each ancestor that it may be compared with: on any line of likely edges, the nearest that has one
/// of its vantages.
fn compared<'a>(
    seen: &[BTreeMap<Vantage, Sighting>],
    estimates: impl Iterator<Item = &'a Estimate>,
) -> Vec<(usize, usize)> {
    let mut parents = vec![Vec::new(); seen.len()];
    estimates.flat_map(|it| it.edges_at(LEAST_EXPLAINED)).for_each(|edge| parents[edge.to].push(edge.from));
    let mut pairs = Vec::new();
    for (version, vantage) in seen.iter().enumerate().flat_map(|(index, all)| all.keys().map(move |it| (index, it))) {
        let (mut waiting, mut reached) = (parents[version].clone(), BTreeSet::new());
        while let Some(ancestor) = waiting.pop() {
            if !reached.insert(ancestor) {
                continue;
            }
            match seen[ancestor].contains_key(vantage) {
                true => pairs.push((version, ancestor)),
                false => waiting.extend(&parents[ancestor]),
            }
        }
    }
    pairs
}

impl Behaviours {
    /// It serves every tree that can be taken from one of the `estimates`.
    pub(super) fn new<'a>(
        samples: &[Sample],
        Matches(matches): &Matches,
        unconfirmed: &Unconfirmed,
        versions: &[Version],
        estimates: impl Iterator<Item = &'a Estimate>,
    ) -> Self {
        let telling = |version: &Version| {
            let files = version.files.iter().filter_map(|&file| Some((&samples[file], matches[file].as_ref()?)));
            // A stub, hidden strings or a missing end would pass for behaviours that have left.
            let whole = files.filter(|(sample, _)| sample.flags.is_empty() && !sample.marks.contains(&Mark::CutShort));
            whole.filter(|(sample, _)| sample.build.is_none() || version.hidden.is_empty()).collect_vec()
        };
        let (mut names, mut techniques) = (IndexSet::new(), BTreeMap::<String, BTreeSet<String>>::new());
        for (behaviour, _) in versions.iter().flat_map(telling).flat_map(|(_, matched)| matched) {
            names.insert((behaviour.rule.clone(), behaviour.basis));
            for technique in &behaviour.techniques {
                techniques.entry(behaviour.rule.clone()).or_default().insert(technique.clone());
            }
        }
        let number = |rule: &String, basis| names.get_index_of(&(rule.clone(), basis)).map(|index| index as u32);
        let sightings = |version: &Version, with_unconfirmed: bool| {
            let mut sightings = BTreeMap::<Vantage, Sighting>::new();
            for (sample, matched) in telling(version) {
                let vantage = match &sample.build {
                    Some(build) => Vantage::Program(build.platform, sample.readers.map(|readers| readers.edition)),
                    None => Vantage::Record(sample.format),
                };
                let sighting = sightings.entry(vantage).or_default();
                for (behaviour, is_library) in matched {
                    if *is_library { &mut sighting.in_runtime } else { &mut sighting.own }
                        .extend(number(&behaviour.rule, behaviour.basis));
                }
                if with_unconfirmed {
                    let rules = unconfirmed.of(sample);
                    let possible = rules.iter().filter_map(|rule| number(rule, Basis::CanDo));
                    sighting.unconfirmed.extend(possible.filter(|&it| !sighting.may_have(it)).collect_vec());
                }
            }
            sightings
        };
        let mut seen = versions.iter().map(|version| sightings(version, false)).collect_vec();
        let lacks = |version: usize, relative: usize| {
            let mut theirs = seen[relative].values().flat_map(|sighting| &sighting.own);
            theirs.any(|&behaviour| seen[version].values().any(|sighting| !sighting.may_have(behaviour)))
        };
        let pairs = compared(&seen, estimates).into_iter().flat_map(|(one, other)| [(one, other), (other, one)]);
        let lacking: BTreeSet<usize> = pairs.filter(|&(one, other)| lacks(one, other)).map(|(one, _)| one).collect();
        lacking.into_iter().for_each(|version| seen[version] = sightings(&versions[version], true));
        Self { names: names.into_iter().collect(), techniques, versions: seen }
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
        chosen: Option<Platform>,
        platforms: &[Platform],
    ) -> Option<Turn> {
        let chosen = chosen.filter(|chosen| platforms.contains(chosen));
        let counts = |vantage: Vantage| match (vantage, chosen) {
            (Vantage::Program(platform, _), Some(chosen)) => platform == chosen,
            _ => true,
        };
        let (mut turn, between) = self.compare(tree, version, &counts)?;
        // Where platforms take turns, a change is told once, by the first version that shows it.
        for (told, _) in between.into_iter().filter_map(|ancestor| self.compare(tree, ancestor, &|_| true)) {
            turn.entering.retain(|behaviour| !told.entering.contains(behaviour));
            turn.leaving.retain(|behaviour| !told.leaving.contains(behaviour));
        }
        Some(turn)
    }

    /// How a version differs from the nearest ancestor, through each parent, that shares a vantage which `counts`. The
    /// ancestors that lie between come with it.
    fn compare(&self, tree: &Tree, version: usize, counts: &dyn Fn(Vantage) -> bool) -> Option<(Turn, Vec<usize>)> {
        let own = self.versions.get(version)?.iter().filter(|(vantage, _)| counts(**vantage)).collect_vec();
        let (mut pairs, mut between) = (Vec::new(), Vec::new());
        for &parent in &tree.parents[version] {
            for ancestor in std::iter::successors(Some(parent), |&it| tree.parent(it)).take(FURTHEST) {
                let theirs = &self.versions[ancestor];
                let shared = own.iter().filter_map(|&(vantage, ours)| Some((ours, theirs.get(vantage)?))).collect_vec();
                if !shared.is_empty() {
                    pairs.extend(shared);
                    break;
                }
                between.push(ancestor);
            }
        }
        let (ours, theirs): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
        let beyond = |these: &[&Sighting], those: &[&Sighting]| {
            let is_new = |&behaviour: &u32| !those.iter().any(|other| other.may_have(behaviour));
            these.iter().flat_map(|it| &it.own).copied().filter(is_new).sorted().dedup().collect()
        };
        let turn = Turn { entering: beyond(&ours, &theirs), leaving: beyond(&theirs, &ours) };
        (!ours.is_empty()).then_some((turn, between))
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
        let mut numbers = self
            .versions
            .iter()
            .flat_map(BTreeMap::values)
            .flat_map(|it| it.own.iter().chain(&it.in_runtime).chain(&it.unconfirmed));
        [0, versions].contains(&self.versions.len()) && numbers.all(|&number| (number as usize) < self.names.len())
    }
}
