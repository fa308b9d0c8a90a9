//! The programs of a case that are nearest to a new one, and whether they are its kin.
//!
//! A quick count ranks them all. The nearest few then make a small lineage with the new one, and its families give the
//! verdict, so a search has no test of kinship of its own.

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Inventory, Libraries, Shared, Survey, changes::pair_functions, commons, pairing};
use crate::{
    crew::Crew,
    sample::{Counts, Features, Nesting, Probe, Sample, View, readers},
};

/// So many programs are ranked again with their blocks, which take longer to count than all other views.
const RECOUNTED: usize = 16;
/// How many of the nearest versions are put to the test.
const NEAREST: usize = 2;
/// The nearest of so many other families are too. They may hold borrowed code, and they show what is common to many.
const OTHER_FAMILIES: usize = 2;
/// A function of a relative is listed from this similarity.
const EDITED: f64 = 0.5;

/// What a new program is to a version, the closest last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Relation {
    /// They are of different families.
    Unrelated,
    /// They are of one family.
    Related,
    /// They are different files of one version.
    SameVersion,
    /// The version has a file with its hash.
    SameFile,
}

impl Relation {
    /// Whether they are of one family, or closer.
    pub fn is_related(self) -> bool {
        self != Self::Unrelated
    }

    /// Its name in words.
    pub fn title(self) -> &'static str {
        match self {
            Self::Unrelated => "not related",
            Self::Related => "related",
            Self::SameVersion => "same version",
            Self::SameFile => "same file",
        }
    }
}

/// A function that is the own code of both a new program and a version.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SharedFunction {
    /// Its name in the new program, or one made from its address.
    pub name: String,
    /// Its address there.
    pub address: u64,
    /// Its name in the version.
    pub name_in_case: String,
    /// Its address there.
    pub address_in_case: u64,
    /// Its bytes in the new program.
    pub size: u32,
    /// It is 1 only if nothing that is known of the two differs.
    pub similarity: f64,
}

/// One program of a case.
pub struct Program<'a> {
    /// Its binaries, and then its records.
    pub samples: Vec<&'a Sample>,
    /// Its version.
    pub version: usize,
    /// That version's family, if it is known.
    pub family: Option<usize>,
}

/// A program of a case that is near the new one.
pub struct Neighbour {
    /// Its index among those that were searched.
    pub program: usize,
    /// What the new one is to it. No hash is looked at.
    pub relation: Relation,
    /// From 0 to 1: the mean share of their own code, their own text and all their attributes.
    pub likeness: f64,
    /// How much of their own code and text they share, as an edge tells it.
    pub shared: Shared,
    /// The largest first.
    pub functions: Vec<SharedFunction>,
}

/// A case, as it is searched.
pub struct Searcher<'a> {
    /// All its programs.
    pub programs: Vec<Program<'a>>,
    /// The views that it compares.
    pub views: &'a BTreeSet<View>,
    /// What its user has said is a library.
    pub libraries: Libraries,
}

impl Searcher<'_> {
    /// The nearest programs to the one with these samples, the nearest first. `features` are its own, in every view, and
    /// with the libraries that are known without the user's word.
    pub fn neighbours(&self, new: &[&Sample], features: &Features) -> Vec<Neighbour> {
        let mut marked = None;
        if !self.libraries.is_empty() {
            self.libraries.apply_users_word(marked.insert(features.clone()));
        }
        let features = marked.as_ref().unwrap_or(features);
        let shortlist = self.shortlist(new, features);
        if shortlist.is_empty() {
            return Vec::new();
        }
        let verdicts = self.judge(new, shortlist.iter().map(|&(program, _)| &self.programs[program]));
        let neighbour = |((program, likeness), (relation, shared)): ((usize, f64), (Relation, Shared))| {
            let functions = self.shared_functions(new, features, &self.programs[program], relation);
            Neighbour { program, relation, likeness, shared, functions }
        };
        shortlist.into_iter().zip(verdicts).map(neighbour).collect()
    }

    /// The programs to put to the test, each with its likeness.
    fn shortlist(&self, new: &[&Sample], features: &Features) -> Vec<(usize, f64)> {
        let mut probe = Probe::new(features);
        let mut rank = |programs: Vec<usize>, is_counted: fn(View) -> bool| {
            let measure = |index: usize| Some((index, likeness(&mut probe, new, &self.programs[index], is_counted)?));
            programs.into_iter().filter_map(measure).sorted_by(|one, other| other.1.total_cmp(&one.1))
        };
        let mut rough = rank((0..self.programs.len()).collect(), |view| view != View::Blocks);
        let fine = rank(rough.by_ref().take(RECOUNTED).map(|(index, _)| index).collect(), |_| true);
        let mut ranked = fine.chain(rough).unique_by(|&(index, _)| self.programs[index].version);
        let mut shortlist = ranked.by_ref().take(NEAREST).collect_vec();
        let most = shortlist.len() + OTHER_FAMILIES;
        for (index, likeness) in ranked {
            let family = self.programs[index].family;
            let is_listed =
                family.is_some() && shortlist.iter().any(|&(other, _)| self.programs[other].family == family);
            if shortlist.len() < most && !is_listed {
                shortlist.push((index, likeness));
            }
        }
        shortlist
    }

    /// What a lineage of some programs and the new one makes of it and each of them.
    fn judge<'p>(&self, new: &[&Sample], known: impl Iterator<Item = &'p Program<'p>>) -> Vec<(Relation, Shared)> {
        let (mut samples, mut firsts, mut by_hand) = (Vec::new(), Vec::new(), BTreeMap::new());
        for members in known.map(|program| &program.samples[..]).chain([new]) {
            let first = samples.len();
            firsts.push(first);
            by_hand.extend((first + 1..first + members.len()).map(|member| (member, first)));
            samples.extend(members.iter().enumerate().map(|(index, sample)| anonymous(sample, first + index)));
        }
        let inventory = Inventory::new(&samples, &by_hand, self.views, &self.libraries, &Crew::alone())
            .expect("a shortlist is far shorter than a lineage may be");
        let survey = Survey::new(&inventory, &vec![None; inventory.builds.len()]);
        let version_of = |sample: usize| {
            let version = (0..survey.builds.len()).find(|&version| survey.samples(version).contains(&sample));
            version.expect("every sample is in a version")
        };
        let ours = version_of(firsts.pop().expect("the new program is the last"));
        let family = survey.families(&[]).into_iter().find(|family| family.contains(&ours)).unwrap_or_default();
        let verdict = |first: usize| match version_of(first) {
            theirs if theirs == ours => (Relation::SameVersion, Shared::default()),
            theirs if family.contains(&theirs) => (Relation::Related, survey.shared(ours, theirs)),
            theirs => (Relation::Unrelated, survey.shared(ours, theirs)),
        };
        firsts.into_iter().map(verdict).collect()
    }

    /// Between strangers only what is the same counts, as any two programs have functions that look like edits.
    fn shared_functions(
        &self,
        new: &[&Sample],
        features: &Features,
        program: &Program,
        relation: Relation,
    ) -> Vec<SharedFunction> {
        let platform = |samples: &[&Sample]| Some(pairing::binary(samples.iter().copied())?.build.as_ref()?.platform);
        if features.functions.is_empty() || platform(new) != platform(&program.samples) {
            return Vec::new();
        }
        let mut known = pairing::features(program.samples.iter().copied(), &Libraries::NEEDED.into());
        self.libraries.apply(&mut known);
        let mut sides = [Cow::from(&known.functions), Cow::from(&features.functions)];
        if !relation.is_related() {
            sides = commons::same_functions([&sides[0], &sides[1]]).map(Cow::from);
        }
        let mut functions = Vec::new();
        for pair in pair_functions(&sides[0], &sides[1]) {
            let Some((theirs, ours)) = pair.parent.zip(pair.child) else { continue };
            let (theirs, ours) = (&sides[0][theirs], &sides[1][ours]);
            if pair.similarity >= EDITED && ours.origin.is_own() && theirs.origin.is_own() {
                functions.push(SharedFunction {
                    name: ours.title(),
                    address: ours.address,
                    name_in_case: theirs.title(),
                    address_in_case: theirs.address,
                    size: ours.size,
                    similarity: pair.similarity,
                });
            }
        }
        functions.sort_by_key(|function| std::cmp::Reverse(function.size));
        functions
    }
}

/// As in [`Neighbour`], unless the two have no view in which they can be compared.
fn likeness(probe: &mut Probe, new: &[&Sample], program: &Program, is_counted: fn(View) -> bool) -> Option<f64> {
    let (ours, binary) = (pairing::readers(new.iter().copied()), pairing::binary(program.samples.iter().copied()));
    let theirs = binary.and_then(|binary| binary.readers);
    let records = program.samples.iter().copied().filter(|sample| binary.is_none() || pairing::is_record(sample));
    let counts = binary.into_iter().chain(records).flat_map(|sample| probe.count(&sample.features, is_counted));
    let counts =
        counts.unique_by(|(view, _)| *view).filter(|(view, _)| readers::agree(*view, ours, theirs)).collect_vec();
    let own = |views: [View; 2]| Counts::dice(counts.iter().filter(|it| views.contains(&it.0)).map(|it| it.1.own));
    let whole = Counts::dice(counts.iter().map(|it| it.1.all))?;
    let shares = [own([View::Functions, View::Tokens]), own([View::Strings, View::Names]), Some(whole)];
    let shares = shares.into_iter().flatten().collect_vec();
    Some(shares.iter().sum::<f64>() / shares.len() as f64)
}

/// A sample under a number, since a lineage pairs a record with any binary that is named like it.
fn anonymous(sample: &Sample, number: usize) -> Sample {
    Sample { name: number.to_string(), path: String::new(), nesting: Nesting::default(), ..sample.clone() }
}
