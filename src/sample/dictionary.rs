//! Related programs share nearly all their attributes and functions. A dictionary holds each once, and a sample holds
//! their numbers.

mod segment;

use std::{collections::BTreeMap, ops::Range};

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
pub(super) use segment::Segments;
use serde::{Deserialize, Serialize};

use super::{Features, Memo, Origin, Part, Sample, StoredFeatures, View, borrowed, stored::Coded};
use crate::packed::{Packed, encode};

/// A set of numbers, as pairs: how many to pass over, then how many to take. Attributes are numbered as they are first
/// seen, so those of a relative form long runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Runs(pub Vec<u32>);

impl Runs {
    fn new(numbers: impl Iterator<Item = u32>) -> Self {
        let (mut runs, mut next) = (Vec::new(), 0);
        // The stable sort gains from stretches that are in order already, as most are.
        for number in numbers.sorted().dedup() {
            match runs.last_mut() {
                Some(length) if number == next => *length += 1,
                _ => runs.extend([number - next, 1]),
            }
            next = number + 1;
        }
        Self(runs)
    }

    /// Its numbers, in rising order.
    pub fn iter(&self) -> impl Iterator<Item = u32> {
        self.ranges().flatten()
    }

    /// Its runs, in rising order.
    pub fn ranges(&self) -> impl Iterator<Item = Range<u32>> {
        self.0.as_chunks().0.iter().scan(0, |next, [gap, length]| {
            *next += gap + length;
            Some(*next - length..*next)
        })
    }

    /// How many they are.
    pub fn count(&self) -> u32 {
        self.0.iter().skip(1).step_by(2).fold(0, |sum, length| sum.saturating_add(*length))
    }

    /// Whether it is well formed, and all its numbers are less than `end`.
    pub fn is_below(&self, end: u32) -> bool {
        self.0.len().is_multiple_of(2) && self.0.iter().copied().map(u64::from).sum::<u64>() <= u64::from(end)
    }
}

/// All of a function that does not depend on where it lies.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FunctionEntry {
    /// The number of its attribute in [`View::Functions`].
    pub attribute: u32,
    /// How many bytes it has.
    pub size: u32,
    /// Its name.
    pub name: Option<String>,
    /// As in [`super::Function`].
    pub landmarks: Vec<u32>,
    /// The numbers of the attributes of the functions that it calls, in rising order.
    pub callees: Vec<u32>,
    /// The numbers of the APIs and strings that it uses, in rising order.
    pub uses: Vec<u32>,
    /// Its constants.
    pub constants: Vec<u64>,
}

/// [`Features`], with numbers for attributes and functions.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Numbered {
    /// The attributes of each view.
    pub views: BTreeMap<View, Runs>,
    /// The functions, in the order of their addresses.
    pub functions: Vec<u32>,
    /// How far each of those lies after the one before it, or after address 0.
    pub offsets: Vec<u64>,
    /// Each origin that is not the default, with the positions of its functions among those.
    pub function_origins: Vec<(Origin, Runs)>,
    /// The attributes of each runtime or library.
    pub origins: BTreeMap<String, Runs>,
    /// The strings that have capital letters.
    pub spellings: Runs,
    /// The strings that occur only in UTF-16.
    pub wide_strings: Runs,
    /// The strings that only the overlay has.
    pub overlay_strings: Runs,
    /// The strings that the file holds only in a hidden form.
    pub decoded_strings: Runs,
    /// The parts of the file.
    pub parts: BTreeMap<String, Part>,
}

impl Numbered {
    /// Keeps the origin of each function, in the order of their addresses.
    pub fn set_function_origins(&mut self, origins: impl Iterator<Item = Origin>) {
        let mut positions = IndexMap::<Origin, Vec<u32>, FxBuildHasher>::default();
        for (origin, position) in origins.zip(0..).filter(|(origin, _)| *origin != Origin::default()) {
            positions.entry(origin).or_default().push(position);
        }
        self.function_origins =
            positions.into_iter().map(|(origin, all)| (origin, Runs::new(all.into_iter()))).collect();
    }

    fn sets(&self) -> impl Iterator<Item = &Runs> {
        self.views.values().chain(self.origins.values()).chain([
            &self.spellings,
            &self.wide_strings,
            &self.overlay_strings,
            &self.decoded_strings,
        ])
    }
}

/// Numbers attributes and functions as it meets them.
#[derive(Default)]
pub struct Numbering {
    attributes: IndexSet<Box<str>, FxBuildHasher>,
    functions: IndexSet<FunctionEntry, FxBuildHasher>,
    /// The number here of each attribute of another dictionary that has been met.
    met: Memo<u32>,
}

fn number_in(attributes: &mut IndexSet<Box<str>, FxBuildHasher>, text: &str) -> u32 {
    attributes.get_index_of(text).unwrap_or_else(|| attributes.insert_full(text.into()).0) as u32
}

impl Numbering {
    fn attribute(&mut self, text: &str) -> u32 {
        number_in(&mut self.attributes, text)
    }

    /// Numbers the features of one sample.
    pub fn number(&mut self, features: &Features) -> Numbered {
        self.number_borrowed(Packed::new(features).borrowed())
    }

    fn number_borrowed(&mut self, features: borrowed::Features) -> Numbered {
        let mut set = |set: Vec<&str>| Runs::new(set.into_iter().map(|text| self.attribute(text)));
        let mut numbered = Numbered {
            // These come first, so that each library's attributes form a run.
            origins: features.origins.into_iter().map(|(name, attributes)| (name, set(attributes))).collect(),
            views: features.views.into_iter().map(|(view, attributes)| (view, set(attributes))).collect(),
            spellings: set(features.spellings),
            wide_strings: set(features.wide_strings),
            overlay_strings: set(features.overlay_strings),
            decoded_strings: set(features.decoded_strings),
            parts: features.parts,
            ..Numbered::default()
        };
        numbered.set_function_origins(features.functions.iter().map(|function| function.origin.clone()));
        let at: FxHashMap<_, _> =
            features.functions.iter().map(|function| (function.address, self.attribute(function.attribute))).collect();
        let mut last = 0;
        for function in features.functions {
            let entry = FunctionEntry {
                attribute: self.attribute(function.attribute),
                size: function.size,
                name: function.name,
                landmarks: function.landmarks,
                callees: function.callees.iter().filter_map(|address| at.get(address).copied()).sorted().collect(),
                uses: function.uses.iter().map(|text| self.attribute(text)).sorted().collect(),
                constants: function.constants,
            };
            numbered.functions.push(self.functions.insert_full(entry).0 as u32);
            numbered.offsets.push(function.address.wrapping_sub(std::mem::replace(&mut last, function.address)));
        }
        numbered
    }

    /// The same for stored features. Those that have numbers already are not spelt out, which is far quicker.
    pub fn renumber(&mut self, features: &StoredFeatures) -> Numbered {
        if let Some(plain) = features.plain() {
            return self.number_borrowed(plain);
        }
        let coded = features.coded().expect("features are plain or coded");
        let mut met = self.met.open(&coded.attributes);
        let mut translate = |number| met.get(number, || number_in(&mut self.attributes, coded.attribute(number)));
        let mut set = |runs: &Runs| Runs::new(runs.iter().map(&mut translate));
        let old = &coded.numbered;
        let origins = old.origins.iter().map(|(name, runs)| (name.clone(), set(runs))).collect();
        let views = old.views.iter().map(|(view, runs)| (*view, set(runs))).collect();
        let [spellings, wide_strings, overlay_strings, decoded_strings] =
            [&old.spellings, &old.wide_strings, &old.overlay_strings, &old.decoded_strings].map(set);
        let functions = old.functions.iter().map(|&number| {
            let mut function = coded.function(number);
            function.attribute = translate(function.attribute);
            for numbers in [&mut function.callees, &mut function.uses] {
                numbers.iter_mut().for_each(|number| *number = translate(*number));
                numbers.sort_unstable();
            }
            self.functions.insert_full(function).0 as u32
        });
        let functions = functions.collect();
        Numbered {
            views,
            origins,
            spellings,
            wide_strings,
            overlay_strings,
            decoded_strings,
            functions,
            ..coded.numbered
        }
    }

    /// Its attributes and its functions, in the order of their numbers.
    pub fn into_lists(self) -> (Vec<Box<str>>, Vec<FunctionEntry>) {
        (self.attributes.into_iter().collect(), self.functions.into_iter().collect())
    }
}

/// Attributes and functions by number, in segments that samples share.
#[derive(Default)]
pub struct Dictionary {
    attributes: Segments,
    functions: Segments,
    /// For each function, the attributes that it refers to.
    references: Vec<Box<[u32]>>,
}

impl Dictionary {
    /// How many attributes it has.
    pub fn attribute_count(&self) -> u32 {
        self.attributes.end()
    }

    /// Appends entries.
    pub fn extend<'a>(
        &mut self,
        attributes: impl IntoIterator<Item = impl AsRef<[u8]>>,
        functions: impl IntoIterator<Item = &'a FunctionEntry>,
    ) {
        self.attributes.extend(attributes);
        self.functions.extend(functions.into_iter().map(|function| {
            self.references
                .push(function.callees.iter().chain(&function.uses).copied().chain([function.attribute]).collect());
            encode(function)
        }));
    }

    /// Stores features with the segments that they refer to, unless one of their numbers has no entry.
    pub fn store(&self, numbered: Numbered) -> Option<StoredFeatures> {
        self.coded(numbered).map(StoredFeatures::of)
    }

    fn coded(&self, numbered: Numbered) -> Option<Coded> {
        let references = numbered.functions.iter().map(|&number| self.references.get(number as usize));
        let references = references.collect::<Option<Vec<_>>>()?.into_iter().flatten().copied();
        let end = self.attributes.end();
        let is_sound = numbered.sets().all(|runs| runs.is_below(end))
            && references.clone().all(|number| number < end)
            && numbered.function_origins.iter().all(|(_, runs)| runs.is_below(numbered.functions.len() as u32))
            && numbered.offsets.len() == numbered.functions.len();
        is_sound.then(|| {
            let attributes = self.attributes.holding(numbered.sets().flat_map(Runs::iter).chain(references));
            let functions = self.functions.holding(numbered.functions.iter().copied());
            Coded { attributes, functions, numbered }
        })
    }
}

/// Moves the features of samples into one growing dictionary, as their files are read.
#[derive(Default)]
pub struct Coder {
    numbering: Numbering,
    dictionary: Dictionary,
}

impl Coder {
    /// Unrelated programs share little, so a dictionary this large is left behind to give its index's memory back.
    const MOST_ATTRIBUTES: usize = 2_000_000;

    /// Replaces each sample's features by the same in numbers.
    pub fn code(&mut self, samples: &mut [Sample]) {
        let Self { numbering, dictionary } = self;
        let numbered = samples.iter().map(|sample| numbering.renumber(&sample.features)).collect_vec();
        dictionary.extend(
            numbering.attributes[dictionary.attributes.end() as usize..].iter().map(|text| text.as_bytes()),
            &numbering.functions[dictionary.functions.end() as usize..],
        );
        for (sample, numbered) in samples.iter_mut().zip(numbered) {
            let coded = dictionary.coded(numbered).expect("every number was just given an entry");
            sample.features = sample.features.coded_as(&coded);
        }
        if self.numbering.attributes.len() > Self::MOST_ATTRIBUTES {
            *self = Self::default();
        }
    }
}
