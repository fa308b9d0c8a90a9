//! What each changed function gained and lost.

use std::cmp::Reverse;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Fate, attributes::Provenance, pairs::Pair};
use crate::sample::{Features, Function, View};

/// In the ranking, an API or a string weighs as much as this many bytes of changed code, and a constant that many.
const USE_BYTES: usize = 200;
const CONSTANT_BYTES: usize = 10;
/// These constants, which ports are among, are written in decimal and in hex.
const DECIMAL: std::ops::RangeInclusive<u64> = 10..=0xffff;

/// Where a function is in one version.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Place {
    /// Its address.
    pub address: u64,
    /// Its size in bytes.
    pub size: u32,
    /// The attribute of its shape.
    pub attribute: String,
}

/// What something gained and lost.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Exchange<T> {
    /// Only the child has these.
    pub gained: Vec<T>,
    /// Only the parent has these.
    pub lost: Vec<T>,
}

impl<T> Exchange<T> {
    fn of<S: Ord>(before: impl Iterator<Item = S>, after: impl Iterator<Item = S>, show: impl Fn(S) -> T) -> Self {
        let (mut gained, mut lost) = (Vec::new(), Vec::new());
        for item in before.merge_join_by(after, Ord::cmp) {
            match item {
                itertools::EitherOrBoth::Left(item) => lost.push(show(item)),
                itertools::EitherOrBoth::Right(item) => gained.push(show(item)),
                itertools::EitherOrBoth::Both(..) => {}
            }
        }
        Self { gained, lost }
    }

    fn len(&self) -> usize {
        self.gained.len() + self.lost.len()
    }
}

/// A function that is new, edited or gone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FunctionChange {
    /// What became of it.
    pub fate: Fate,
    /// Its name in either file, or else one made from its address.
    pub name: String,
    /// Whether a file gives that name.
    pub is_named: bool,
    /// Where it is in the parent.
    pub parent: Option<Place>,
    /// Where it is in the child.
    pub child: Option<Place>,
    /// How alike the two are, from 0 to 0.99, if it is in both.
    pub similarity: Option<f64>,
    /// The APIs that it calls.
    pub apis: Exchange<String>,
    /// The strings that it refers to.
    pub strings: Exchange<String>,
    /// Its constants.
    pub constants: Exchange<u64>,
}

impl FunctionChange {
    /// Where it is in the child, or else in the parent.
    pub fn place(&self) -> &Place {
        self.child.as_ref().or(self.parent.as_ref()).expect("a function is in one version at least")
    }

    /// Its address in the parent and in the child.
    pub fn addresses(&self) -> [Option<u64>; 2] {
        [&self.parent, &self.child].map(|place| Some(place.as_ref()?.address))
    }

    /// Its addresses, sizes and similarity in a few words.
    pub fn measures(&self) -> String {
        let places = || self.parent.iter().chain(&self.child);
        let addresses = places().map(|place| format!("{:#x}", place.address)).dedup().join(" → ");
        let sizes = places().map(|place| place.size).dedup().join(" → ");
        let similarity = self.similarity.map(|share| format!(", {:.0}% alike", 100.0 * share));
        format!("{addresses}, {sizes} bytes{}", similarity.unwrap_or_default())
    }

    /// What it gained and lost, a line for each kind, with up to `most` of each.
    pub fn details(&self, most: usize) -> Vec<(Fate, String)> {
        let number = |value: &u64| match DECIMAL.contains(value) {
            true => format!("{value} ({value:#x})"),
            false if value < DECIMAL.start() => value.to_string(),
            false => format!("{value:#x}"),
        };
        let mut lines = Vec::new();
        let mut add = |kind: &str, sides: [Vec<String>; 2]| {
            for (fate, items) in [Fate::Gained, Fate::Lost].into_iter().zip(sides) {
                lines.extend((!items.is_empty()).then(|| (fate, format!("{kind}: {}", crate::text::few(items, most)))));
            }
        };
        let Self { apis, strings, constants, .. } = self;
        add("APIs", [apis.gained.clone(), apis.lost.clone()]);
        add("strings", [&strings.gained, &strings.lost].map(|all| all.iter().map(|it| format!("\"{it}\"")).collect()));
        match (&constants.lost[..], &constants.gained[..]) {
            ([before], [after]) => {
                lines.push((Fate::Edited, format!("constant: {} → {}", number(before), number(after))))
            }
            (lost, gained) => add("constants", [gained, lost].map(|all| all.iter().map(number).collect())),
        }
        lines
    }

    /// The same, each line after its fate.
    pub fn sentences(&self, most: usize) -> Vec<String> {
        let sentence =
            |(fate, line): (Fate, String)| if fate == Fate::Edited { line } else { format!("{} {line}", fate.title()) };
        self.details(most).into_iter().map(sentence).collect()
    }

    /// Whether it has kept its instructions, its APIs and its strings.
    pub fn differs_only_in_numbers(&self) -> bool {
        let shapes = self.parent.as_ref().zip(self.child.as_ref());
        shapes.is_some_and(|(was, is)| was.attribute == is.attribute) && self.apis.len() + self.strings.len() == 0
    }

    fn weight(&self) -> usize {
        let size = self.parent.iter().chain(&self.child).map(|place| place.size).max().unwrap_or(0);
        let bytes = f64::from(size) * (1.0 - self.similarity.unwrap_or(0.0));
        bytes as usize + USE_BYTES * (self.apis.len() + self.strings.len()) + CONSTANT_BYTES * self.constants.len()
    }
}

/// The changed functions, the largest change first, each with its attributes in the two versions.
pub(super) fn changes<'a>(
    sides: [&'a Features; 2],
    pairs: &[Pair],
    provenance: &Provenance,
    spell: &dyn Fn(&str) -> String,
) -> Vec<([Option<&'a str>; 2], FunctionChange)> {
    let nothing = Function::default();
    let change = |pair: &Pair| {
        let both @ [was, is] = [(0, pair.parent), (1, pair.child)].map(|(side, at)| Some(&sides[side].functions[at?]));
        let [before, after] = both.map(|function| function.unwrap_or(&nothing));
        let [parent, child] = both.map(|function| {
            function.map(|it| Place { address: it.address, size: it.size, attribute: it.attribute.clone() })
        });
        let change = FunctionChange {
            fate: match is {
                None => Fate::Lost,
                Some(_) if before.attribute == after.attribute => Fate::Edited,
                Some(_) => provenance.fate(View::Functions, &after.attribute, was.is_some()),
            },
            name: if is.is_none() || (after.name.is_none() && before.name.is_some()) { before } else { after }.title(),
            is_named: before.name.is_some() || after.name.is_some(),
            parent,
            child,
            similarity: was.and(is).map(|_| pair.similarity),
            apis: Exchange::of(before.apis(), after.apis(), |it| spell(it)),
            strings: Exchange::of(before.strings(), after.strings(), |it| spell(it)),
            constants: Exchange::of(before.constants.iter(), after.constants.iter(), |it| *it),
        };
        (both.map(|function| Some(function?.attribute.as_str())), change)
    };
    let changed = pairs.iter().filter(|pair| pair.similarity < 1.0).map(change);
    changed.sorted_by_cached_key(|(_, change)| (change.differs_only_in_numbers(), Reverse(change.weight()))).collect()
}
