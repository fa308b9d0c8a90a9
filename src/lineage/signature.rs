//! What sets some versions apart from all others in a case, and the strings that a rule can tell them by.

pub mod code;

use std::{cmp::Reverse, collections::BTreeMap};

use aho_corasick::AhoCorasick;
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::sample::{
    Features, Function, View, spell,
    vocabulary::{Kind, value_of},
};

/// Fewer strings or byte patterns than this turn up together by chance.
pub const SAFE_COUNT: usize = 3;
/// How many strings a rule has for each member, if there are so many.
const STRINGS: usize = 20;
/// A shorter string turns up by chance, or in a part of the file that is not read for strings.
const SHORTEST: usize = 6;
/// Two literals may be read as one string in one file, and apart in another. A shorter one is not read at all.
const SHORTEST_PIECE: usize = 5;
/// A longer string is no rarer, and is likelier to be edited.
const AMPLE: usize = 32;
/// Strings whose worth differs by fewer letters than this are equally good.
const WORTH_STEP: usize = 8;
/// Any more strings of one function are taken last.
const MOST_OF_ONE: usize = 4;
/// The shortest strings that meet a clause have this many characters together, if all of them have.
const FEWEST_CHARACTERS: usize = 120;
/// The views whose attributes a file holds as text.
const WRITTEN: [View; 4] = [View::Strings, View::Names, View::Imports, View::Exports];
/// The views that are listed.
pub const LISTED: [View; 6] =
    [View::Strings, View::Imports, View::Exports, View::Names, View::Functions, View::Behaviour];

/// How a program's file holds its text.
#[derive(Clone, Copy, PartialEq)]
pub enum Medium {
    /// As the strings that were read from it.
    Plain,
    /// The same, but end to end, so that they may have been cut in the wrong place. Go and Rust do so.
    Joined,
    /// As source, in any encoding, and perhaps with escapes.
    Script,
    /// Compressed, but for the names of its entries.
    Package,
}

/// A string to look for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pattern {
    /// In printable ASCII.
    pub text: String,
    /// Whether some member has it in ASCII.
    pub is_narrow: bool,
    /// Whether some member has it in UTF-16.
    pub is_wide: bool,
    /// Whether its letter case varies, or is not known.
    pub is_caseless: bool,
}

/// Some strings or byte patterns, and how many of them a file must have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Clause<P = Pattern> {
    /// What to look for.
    pub patterns: Vec<P>,
    /// At least this many.
    pub least: usize,
}

#[derive(Clone)]
struct Candidate {
    pattern: Pattern,
    /// The members that have it, in rising order.
    holders: Vec<usize>,
    /// The first member and function that refer to it, if any does.
    user: Option<(usize, u64)>,
}

/// The strings of some members that a rule could use.
#[derive(Clone, Default)]
pub struct Candidates {
    /// By their text in lower case.
    all: BTreeMap<String, Candidate>,
    libraries: FxHashSet<String>,
    /// The version of each member.
    versions: Vec<usize>,
}

impl Candidates {
    /// Takes in a build that the rule must match. The builds of one version must come together.
    pub fn add(&mut self, version: usize, features: &Features, medium: Medium) {
        let (libraries, spelt) = (features.libraries(), features.spelt());
        let uses = features.functions.iter().rev().flat_map(|it| it.strings().map(|string| (string, it.address)));
        let users: FxHashMap<&String, u64> = uses.collect();
        let view = if medium == Medium::Package { View::Exports } else { View::Strings };
        for attribute in features.views.get(&view).into_iter().flatten() {
            let lower = value_of(attribute);
            let class = lower.strip_suffix(".class").map(|path| format!("name:{}", path.replace('/', ".")));
            if libraries.contains_key(class.as_deref().unwrap_or(attribute)) {
                self.libraries.insert(lower.to_owned());
            }
            let is_escaped = |letter: char| medium == Medium::Script && "\\\"'`^%".contains(letter);
            if features.decoded_strings.contains(attribute) {
                continue;
            }
            if lower.len() < SHORTEST || lower.contains(|letter| !matches!(letter, ' '..='~') || is_escaped(letter)) {
                continue;
            }
            let is_wide = features.wide_strings.contains(attribute);
            let text = spelt.get(attribute).copied().unwrap_or(lower);
            let pattern = Pattern { text: text.to_owned(), is_narrow: false, is_wide: false, is_caseless: false };
            let candidate = Candidate { pattern, holders: Vec::new(), user: None };
            let Candidate { pattern, holders, user } = self.all.entry(lower.to_owned()).or_insert(candidate);
            pattern.is_narrow |= !is_wide;
            pattern.is_wide |= is_wide || medium == Medium::Script;
            pattern.is_caseless |= pattern.text != text || medium == Medium::Package;
            // A class counts as a function of its own.
            let address = users.get(attribute).copied().or(class.map(|name| xxh3_64(name.as_bytes())));
            *user = user.or(address.map(|address| (self.versions.len(), address)));
            holders.push(self.versions.len());
        }
        self.versions.push(version);
    }

    /// Keeps the strings that are no library's in any member and, if `in_all`, that every version has in some build.
    pub fn narrow(&mut self, in_all: bool) -> Sieve<'_> {
        let Self { all, libraries, versions } = self;
        let count = versions.iter().dedup().count();
        let is_in_all = |it: &Candidate| it.holders.iter().map(|&member| versions[member]).dedup().count() == count;
        all.retain(|text, it| !libraries.contains(text) && (!in_all || is_in_all(it)));
        let texts = all.keys().cloned().collect_vec();
        let needles = texts.iter().flat_map(|text| {
            let half = (text.len() / 2).max(SHORTEST_PIECE);
            [&text[..half], &text[text.len() - half..]]
        });
        let finder = AhoCorasick::new(needles).expect("the strings of a case are far fewer than the automaton's limit");
        Sieve { candidates: self, texts, finder, seen: FxHashSet::default() }
    }

    /// The best strings that are not `taken`, such that each member has enough. There are none if a member has none.
    ///
    /// One function's strings may have been copied from elsewhere, as a table of errors often is. So functions take
    /// turns, and a file needs more strings than any one of them gives.
    pub fn clause(&self, taken: &[Pattern]) -> Option<Clause> {
        let rank = |it: &Candidate| Reverse(it.worth() / (self.versions.len() * WORTH_STEP));
        // The hash spreads equals over the program, where the order of their text would pick neighbours.
        let ranked = self.all.iter().sorted_by_cached_key(|(text, it)| (Reverse(it.worth()), xxh3_64(text.as_bytes())));
        let mut turns = FxHashMap::<_, usize>::default();
        let mut turn =
            |it: &Candidate| it.user.map_or(0, |user| *turns.entry(user).and_modify(|turn| *turn += 1).or_default());
        let ranked = ranked
            .map(|(text, it)| (turn(it), text, it))
            .sorted_by_cached_key(|(turn, _, it)| (*turn >= MOST_OF_ONE, rank(it), *turn));
        let (mut held, mut chosen) = (vec![0_usize; self.versions.len()], Vec::<(&String, &Candidate)>::new());
        for (_, text, candidate) in ranked.filter(|(.., it)| !taken.contains(&it.pattern)) {
            // One within another would count twice.
            let is_apart = || chosen.iter().all(|(other, _)| !other.contains(&**text) && !text.contains(&***other));
            if candidate.holders.iter().any(|&member| held[member] < STRINGS) && is_apart() {
                candidate.holders.iter().for_each(|&member| held[member] += 1);
                chosen.push((text, candidate));
            }
        }
        // A third may go in a later version. Short strings must be more, as any program may have a few.
        let fewest = held.into_iter().min().filter(|&fewest| fewest > 0)?.min(STRINGS);
        let of_one = chosen.iter().filter_map(|(_, it)| it.user).counts().into_values().max().unwrap_or(0);
        let lengths = chosen
            .iter()
            .map(|(text, _)| text.len())
            .sorted()
            .scan(0, |sum, length| (std::mem::replace(sum, *sum + length) < FEWEST_CHARACTERS).then_some(()));
        let least = (2 * fewest).div_ceil(3).max(3).max(of_one + 1).max(lengths.count()).min(fewest);
        Some(Clause { patterns: chosen.into_iter().map(|(_, it)| it.pattern.clone()).collect(), least })
    }
}

impl Candidate {
    /// Its letters, times the members that have it. Words that code refers to last longest, while versions, dates and
    /// the paths of a build change with each release.
    fn worth(&self) -> usize {
        let text = self.pattern.text.as_bytes();
        let letters = text.iter().filter(|byte| byte.is_ascii_alphabetic()).count();
        let has_number = text.windows(3).any(|it| it[0].is_ascii_digit() && it[1] == b'.' && it[2].is_ascii_digit());
        let is_wordy = 2 * letters > text.len() && !has_number && !text.iter().all_equal();
        let halvings = 2 * u32::from(!is_wordy) + u32::from(self.user.is_none());
        (letters.min(AMPLE) * self.holders.len()) >> halvings
    }
}

/// Takes out the candidates that other programs have.
pub struct Sieve<'a> {
    candidates: &'a mut Candidates,
    texts: Vec<String>,
    /// Finds the two halves of each text.
    finder: AhoCorasick,
    /// Relatives repeat most of each other's strings.
    seen: FxHashSet<u64>,
}

impl Sieve<'_> {
    /// Takes out each one that a program has, even within a longer text. Where its strings are joined, one that ends or
    /// starts within a candidate is enough.
    pub fn exclude(&mut self, features: &Features, medium: Medium) {
        // A script can have as code what another has as a string, such as `Object.keys`.
        if let Some(names) = features.views.get(&View::Names).filter(|_| medium == Medium::Script) {
            let is_code = |text: &str| {
                text.chars().all(|it| it.is_ascii_alphanumeric() || "._$".contains(it))
                    && text
                        .rsplit('.')
                        .next()
                        .and_then(|last| Kind::Name.attribute(last))
                        .is_some_and(|it| names.contains(&it))
            };
            self.candidates.all.retain(|text, _| !is_code(text));
        }
        let written = WRITTEN.iter().filter_map(|view| features.views.get(view)).flatten().map(|it| value_of(it));
        let names = features.functions.iter().filter_map(|it| Some(it.name.as_ref()?.to_lowercase())).collect_vec();
        for text in written.chain(names.iter().map(String::as_str)) {
            if self.seen.insert(xxh3_64(text.as_bytes())) {
                for found in self.finder.find_overlapping_iter(text) {
                    let (index, is_first) = (found.pattern().as_usize() / 2, found.pattern().as_usize() % 2 == 0);
                    let (whole, [from, to]) = (&self.texts[index], [&text[found.start()..], &text[..found.end()]]);
                    let is_cut = if is_first { whole.starts_with(from) } else { whole.ends_with(to) };
                    if from.starts_with(whole) || (medium == Medium::Joined && is_cut) {
                        self.candidates.all.remove(whole);
                    }
                }
            }
        }
    }
}

/// The attributes that all of some versions have and no other has, in each view that some of them have.
#[derive(Default)]
pub struct Traits(BTreeMap<View, BTreeMap<String, String>>);

impl Traits {
    /// Keeps those that this member has too. All its builds count.
    pub fn intersect(&mut self, builds: &[Features]) {
        for view in LISTED.into_iter().filter(|view| builds.iter().any(|build| build.views.contains_key(view))) {
            let mut own = BTreeMap::new();
            for build in builds {
                let (libraries, spelt) = (build.libraries(), build.spelt());
                let functions: FxHashMap<_, _> = build.functions.iter().map(|it| (&it.attribute, it)).collect();
                let all = build.views.get(&view).into_iter().flatten();
                for attribute in all.filter(|it| !libraries.contains_key(it.as_str())) {
                    let shown = match functions.get(attribute) {
                        Some(Function { name: Some(name), .. }) => format!("{name}, in this form"),
                        _ if matches!(view, View::Functions | View::Behaviour) => attribute.clone(),
                        _ => spell(attribute, &spelt).to_owned(),
                    };
                    own.insert(attribute.clone(), shown);
                }
            }
            self.0.entry(view).and_modify(|all| all.retain(|it, _| own.contains_key(it))).or_insert(own);
        }
    }

    /// Takes out those that another program has.
    pub fn exclude(&mut self, features: &Features) {
        for (view, all) in &mut self.0 {
            features.views.get(view).inspect(|theirs| all.retain(|attribute, _| !theirs.contains(attribute)));
        }
    }

    /// Each as the program spells it, or by its name.
    pub fn list(mut self) -> Vec<(View, Vec<String>)> {
        let lists =
            LISTED.into_iter().filter_map(|view| Some((view, self.0.remove(&view)?.into_values().collect_vec())));
        lists.filter(|(_, all)| !all.is_empty()).collect()
    }
}
