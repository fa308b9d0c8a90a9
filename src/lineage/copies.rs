//! Copies of one build that differ only in data, as a builder makes them. What differs is each one's configuration.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    packed::hash_of,
    sample::{Features, Numbered, Part, Sample, SampleKind, View, spell, vocabulary::value_of},
};

/// The views that a configuration shows in.
const CONFIGURED: [View; 2] = [View::Strings, View::Arguments];
/// Two copies differ in at most this many strings. More would be a payload, or a script for an interpreter.
const MOST_STRINGS: usize = 64;
/// For the same reason, their contents differ in size by at most this many bytes.
const MOST_BYTES: u64 = 4096;
/// A file with fewer attributes of code, such as a DLL of resources, is its data.
const LEAST_CODE: u32 = 32;
/// So many copies are enough to tell what is common to all.
const ENOUGH_COPIES: usize = 16;

/// Whether all of a program's code and data are known.
fn is_complete(sample: &Sample) -> bool {
    sample.source == SampleKind::Binary && sample.flags.is_empty() && !sample.marks.iter().any(|mark| mark.is_partial())
}

/// What copies have in common, as far as that is known without unpacking them. Nothing, if it has too little code.
pub(super) fn outline(sample: &Sample) -> Option<u64> {
    let has_code =
        [View::Blocks, View::Tokens].iter().any(|view| sample.sizes.get(view).is_some_and(|&size| size >= LEAST_CODE));
    let build = sample.build.as_ref().filter(|_| has_code && is_complete(sample))?;
    let sizes = sample.sizes.iter().filter(|(view, _)| !CONFIGURED.contains(view)).collect_vec();
    Some(hash_of(&(build.platform, &build.version, sample.readers, sizes)))
}

/// A hash of a program's code and symbols, which its copies share.
pub(super) fn unconfigured(sample: &Sample) -> u64 {
    sample.features.digest_without(&CONFIGURED)
}

/// A program that may be a copy of another with the same [`outline`], and the same [`unconfigured`] views.
pub(super) struct Candidate {
    /// A hash of the release numbers among its strings.
    pub releases: u64,
    strings: Vec<u64>,
    bytes: u64,
}

impl Candidate {
    pub fn of(sample: &Sample) -> Self {
        match sample.features.entries() {
            Some(entries) => {
                let Numbered { views, parts, .. } = entries.numbered();
                Self::new(views.get(&View::Strings).into_iter().flat_map(|set| entries.attributes(set)), parts)
            }
            None => {
                let Features { views, parts, .. } = configured(sample);
                Self::new(views.get(&View::Strings).into_iter().flatten().map(String::as_str), &parts)
            }
        }
    }

    fn new<'a>(strings: impl Iterator<Item = &'a str>, parts: &BTreeMap<String, Part>) -> Self {
        let strings = strings.collect_vec();
        let dotted = strings.iter().filter(|string| string.contains('.'));
        let releases: BTreeSet<&str> = dotted.flat_map(|string| release_numbers(value_of(string))).collect();
        Self {
            releases: hash_of(&releases),
            strings: strings.iter().map(|string| xxh3_64(string.as_bytes())).sorted_unstable().collect(),
            bytes: parts.values().filter(|part| part.is_content).map(|part| part.size).sum(),
        }
    }

    /// Whether it differs from one with the same `releases` in no more than a configuration would.
    pub fn is_copy_of(&self, other: &Self) -> bool {
        let differing = self.strings.iter().merge_join_by(&other.strings, Ord::cmp).filter(|it| !it.is_both());
        self.bytes.abs_diff(other.bytes) <= MOST_BYTES && { differing }.nth(MOST_STRINGS).is_none()
    }
}

/// The words that are two or three numbers with dots between, such as `1.2.3` or `v0.7d`. An IP address has four.
fn release_numbers(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| it != '.' && !it.is_ascii_alphanumeric()).filter(|word| {
        let numbers =
            word.trim_start_matches('v').split('.').take_while(|it| it.starts_with(|c: char| c.is_ascii_digit()));
        (2..=3).contains(&numbers.count())
    })
}

/// The complete programs among a version's samples that are for the platform of `binary`, and were read as it was.
pub fn of<'a>(binary: &Sample, members: impl IntoIterator<Item = &'a Sample>) -> Vec<&'a Sample> {
    let wanted = outline(binary);
    members.into_iter().filter(|sample| wanted.is_some() && outline(sample) == wanted).collect()
}

fn configured(sample: &Sample) -> Features {
    sample.features.unpack_views(|view| CONFIGURED.contains(&view))
}

/// The strings and arguments that all of some copies have. Nothing, if they do not differ in any.
fn common(copies: &[&Sample]) -> Option<BTreeSet<String>> {
    let digest = |sample: &&&Sample| sample.features.digest();
    let distinct = copies.iter().sorted_by_key(digest).unique_by(digest).take(ENOUGH_COPIES).collect_vec();
    let all = distinct.iter().filter(|_| distinct.len() > 1).map(|copy| configured(copy).views.into_values().flatten());
    all.map(BTreeSet::from_iter).reduce(|common, next| &common & &next)
}

/// Takes the configuration out of the features of one of some copies.
pub(super) fn forget_configuration(features: &mut Features, copies: &[&Sample]) {
    let is_read = CONFIGURED.iter().any(|view| features.views.contains_key(view));
    let Some(common) = is_read.then(|| common(copies)).flatten() else { return };
    let mut own = BTreeSet::new();
    for (_, attributes) in features.views.iter_mut().filter(|(view, _)| CONFIGURED.contains(view)) {
        own.extend(attributes.extract_if(.., |attribute| !common.contains(attribute)));
    }
    features.functions.iter_mut().for_each(|function| function.uses.retain(|attribute| !own.contains(attribute)));
}

/// For each of some copies, the strings that not all of them have and spell as it does.
pub fn configurations(copies: &[&Sample]) -> Vec<Vec<String>> {
    let spelt = |copy: &Sample| -> BTreeSet<String> {
        let features = configured(copy);
        let (strings, spelt) = (features.views.get(&View::Strings).into_iter().flatten(), features.spelt());
        strings.map(|string| spell(string, &spelt).to_owned()).collect()
    };
    if copies.len() < 2 {
        return vec![Vec::new(); copies.len()];
    }
    // Each is unpacked twice, so that only two are in memory at a time.
    let common = copies.iter().map(|copy| spelt(copy)).reduce(|common, next| &common & &next).unwrap_or_default();
    copies.iter().map(|copy| spelt(copy).difference(&common).cloned().collect()).collect()
}
