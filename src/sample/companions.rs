//! Which of the programs in one wrapper its label is about. Strangers carry the same helpers.

use std::{cmp::Reverse, collections::BTreeSet};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Sample, SampleFormat, platform::Format};

/// How likely a kind of program is to be the reason for its wrapper, the least first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Script,
    Library,
    Main,
}

impl Part {
    fn of(sample: &Sample) -> Self {
        let name = sample.name.rsplit('/').next().unwrap_or_default().to_lowercase();
        let is_library = name.split('.').skip(1).any(|it| ["dll", "so", "dylib", "pyd", "node", "ocx"].contains(&it));
        match sample.format {
            SampleFormat::Program(Format::Script(_)) => Self::Script,
            _ if is_library => Self::Library,
            _ => Self::Main,
        }
    }
}

/// The keys of the programs in one wrapper. What was not read of it counts as one more, which no other wrapper has.
type Load = BTreeSet<String>;

/// How the key of what was not read starts. The wrapper's hash follows.
const UNREAD: &str = "unread in ";

/// The positions of the programs in each wrapper, and their load. Loaders and builders' stubs are none.
fn wrappers(samples: &[Sample]) -> impl Iterator<Item = (Vec<usize>, Load)> {
    let is_stub = |sample: &Sample| sample.nesting.has_read_payload() && sample.is_wrapper();
    let layered = samples.iter().positions(|sample| !sample.nesting.layers.is_empty() && !is_stub(sample));
    let files = layered.into_group_map_by(|&at| (samples[at].outer_path(), samples[at].outer_sha256()));
    files.into_iter().map(|((_, sha256), members)| {
        let layers = members.iter().flat_map(|&at| samples[at].nesting.wrappers());
        let has_gap = layers.filter_map(|layer| layer.cargo.as_ref()).any(|cargo| cargo.unread.count > 0);
        let keys =
            members.iter().map(|&at| samples[at].key.clone()).chain(has_gap.then(|| format!("{UNREAD}{sha256}")));
        let load = keys.collect();
        (members, load)
    })
}

/// The different loads of some samples' wrappers.
#[derive(Clone, Default)]
pub struct Company(FxHashSet<Load>);

impl Company {
    /// Those of a collection.
    pub fn of(samples: &[Sample]) -> Self {
        Self(wrappers(samples).map(|(_, load)| load).collect())
    }

    /// With how many different loads each key comes. One that ever comes alone is a payload, and has 0.
    fn counts(&self) -> FxHashMap<&str, usize> {
        let mut counts: FxHashMap<_, _> = self.0.iter().flatten().map(String::as_str).counts().into_iter().collect();
        counts.extend(self.0.iter().filter_map(|load| Some((load.iter().exactly_one().ok()?.as_str(), 0))));
        counts
    }

    /// The positions of those of some other samples that this company has too, beside other files than they have.
    pub fn helpers(&self, samples: &[Sample]) -> FxHashSet<usize> {
        let mut all = self.clone();
        all.0.extend(Self::of(samples).0);
        let (known, counts) = (self.counts(), all.counts());
        let in_wrapper = |(mut members, load): (Vec<usize>, Load)| {
            let least = load.iter().map(|key| counts[key.as_str()]).min();
            members.retain(|&at| known.contains_key(&*samples[at].key) && Some(counts[&*samples[at].key]) > least);
            members
        };
        wrappers(samples).flat_map(in_wrapper).collect()
    }
}

/// The positions of the samples that came in a wrapper beside a likelier payload. An unsigned file is likelier than a
/// signed one. Then the one is that fewer other wrappers carry unchanged, and then a program, a library and a script.
pub fn companions(samples: &[Sample]) -> FxHashSet<usize> {
    let company = Company::of(samples);
    let counts = company.counts();
    let in_wrapper = |(mut members, load): (Vec<usize>, Load)| {
        let standing = |at: usize| {
            let sample = &samples[at];
            (!sample.nesting.is_signed(), Reverse(counts[&*sample.key]), Part::of(sample))
        };
        let unread = load.iter().any(|key| key.starts_with(UNREAD)).then_some((true, Reverse(1), Part::Script));
        let best = members.iter().map(|&at| standing(at)).chain(unread).max();
        members.retain(|&at| samples[at].nesting.outermost().is_some() && Some(standing(at)) < best);
        members
    };
    wrappers(samples).flat_map(in_wrapper).collect()
}

/// Of the samples that one wrapper carries, the one that stands for it: the largest that is neither a wrapper itself
/// nor among the [`companions`].
pub fn payload(samples: &[Sample], companions: &FxHashSet<usize>, carried: Vec<usize>) -> Option<usize> {
    carried.into_iter().max_by_key(|index| {
        let sample = &samples[*index];
        let is_stub = sample.nesting.has_read_payload() && sample.is_wrapper();
        (!is_stub, !companions.contains(index), !sample.is_wrapper(), sample.nesting.size(), &sample.key)
    })
}
