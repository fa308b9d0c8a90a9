//! The functions and strings of one sample, each with its origin.

use std::{collections::BTreeMap, convert::Infallible};

use itertools::Itertools;

use serde::{Deserialize, Serialize};

use super::Known;
use crate::{
    analysis::Area,
    job::{Context, Job},
    lineage::Libraries,
    sample::{
        Reason, Sample, View, spell,
        vocabulary::{Kind, prefix_of},
    },
};

/// What is listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum EntryKind {
    /// Functions.
    Functions,
    /// Strings.
    Strings,
}

/// How much of a sample comes from one place.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Total {
    /// The runtime or library, or nothing for the program's own.
    pub name: Option<String>,
    /// How many functions.
    pub functions: usize,
    /// Their size together.
    pub bytes: u64,
    /// How many strings.
    pub strings: usize,
}

/// A function or a string.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// Its attribute.
    pub attribute: String,
    /// A function's name if it has one, or a string as it is written.
    pub text: Option<String>,
    /// Its runtime or library, or nothing if it is the program's own.
    pub origin: Option<String>,
    /// How a function's origin is known.
    pub reason: Option<Reason>,
    /// A function's address.
    pub address: Option<u64>,
    /// A function's size in bytes.
    pub size: Option<u32>,
    /// The APIs and strings that a function uses, as attributes.
    pub uses: Vec<String>,
    /// The same as the file spells them, and the strings in quotes.
    pub spelt_uses: Vec<String>,
    /// A function's constants.
    pub constants: Vec<u64>,
    /// Whether a string occurs only in UTF-16.
    pub is_wide: bool,
}

impl Entry {
    /// What a mark calls it by. A name lasts through edits of the function.
    pub fn key(&self) -> &str {
        self.text.as_deref().filter(|_| self.address.is_some()).unwrap_or(&self.attribute)
    }

    fn matches(&self, wanted: &str) -> bool {
        let numbers = self.address.iter().chain(&self.constants).flat_map(|it| [format!("{it:#x}"), it.to_string()]);
        let mut texts = self.text.iter().chain(&self.origin).chain(&self.uses);
        wanted.is_empty() || texts.any(|text| text.to_lowercase().contains(wanted)) || { numbers }.contains(wanted)
    }
}

/// A sample's origins, and its functions or its strings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Anatomy {
    /// The program's own, then the others from the largest down.
    pub origins: Vec<Total>,
    /// Those that were asked for, the program's own first.
    pub entries: Vec<Entry>,
    /// How many there were before the list was cut.
    pub found: usize,
}

/// Finds a sample's [`Anatomy`].
#[derive(Serialize, Deserialize)]
pub struct Dissect {
    /// The sample.
    pub sample: Sample,
    /// The user's libraries.
    pub known: Known,
    /// What to list.
    pub kind: EntryKind,
    /// Text that a name, an origin, an API or a string holds, or an address or a constant.
    pub search: String,
    /// The most to list.
    pub most: usize,
}

impl Job for Dissect {
    const NAME: &'static str = "dissect";
    const GROUP: &'static str = Area::Lineage.name();
    type Output = Anatomy;
    type Error = Infallible;

    async fn run(self, Context { cache, .. }: &Context, _partial: &dyn Fn(&Anatomy)) -> Result<Anatomy, Infallible> {
        let mut features = self.sample.features.unpack_views(|view| Libraries::NEEDED.contains(&view));
        self.known.libraries(cache).apply(&mut features);
        let (origins, spellings) = (features.libraries(), features.spelt());
        let quoted = |attribute: &String| match prefix_of(attribute) == Kind::String.prefix() {
            true => format!("\"{}\"", spell(attribute, &spellings)),
            false => spell(attribute, &spellings).to_owned(),
        };
        let functions = features.functions.iter().map(|function| Entry {
            attribute: function.attribute.clone(),
            text: function.name.clone(),
            origin: function.origin.library.clone(),
            reason: Some(function.origin.reason),
            address: Some(function.address),
            size: Some(function.size),
            uses: function.uses.iter().cloned().collect(),
            spelt_uses: function.uses.iter().map(quoted).collect(),
            constants: function.constants.clone(),
            is_wide: false,
        });
        let strings = features.views.get(&View::Strings).into_iter().flatten().map(|attribute| Entry {
            attribute: attribute.clone(),
            origin: origins.get(&**attribute).map(|name| (*name).to_owned()),
            text: Some(spell(attribute, &spellings).to_owned()),
            is_wide: features.wide_strings.contains(attribute),
            ..Entry::default()
        });
        let (functions, strings) = (functions.collect_vec(), strings.collect_vec());

        let mut totals = BTreeMap::from([(None, Total::default())]);
        for entry in functions.iter().chain(&strings) {
            let total = totals.entry(entry.origin.clone()).or_default();
            *if entry.address.is_some() { &mut total.functions } else { &mut total.strings } += 1;
            total.bytes += u64::from(entry.size.unwrap_or(0));
        }
        let totals = totals.into_iter().map(|(name, total)| Total { name, ..total });
        let wanted = self.search.trim().to_lowercase();
        let mut entries = if self.kind == EntryKind::Functions { functions } else { strings };
        entries.retain(|entry| entry.matches(&wanted));
        entries.sort_by_key(|entry| entry.origin.is_some());
        let found = entries.len();
        entries.truncate(self.most);
        Ok(Anatomy {
            origins: totals.sorted_by_key(|it| (it.name.is_some(), u64::MAX - it.bytes)).collect(),
            entries,
            found,
        })
    }
}
