//! The functions and strings of one sample, each with its origin.

use std::{collections::BTreeMap, convert::Infallible};

use itertools::Itertools;

use serde::{Deserialize, Serialize};

use super::Known;
use crate::{
    analysis::Area,
    job::{Context, Job},
    sample::{
        Sample, View, spell,
        vocabulary::{Kind, prefix_of},
    },
};

/// What is listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum PieceKind {
    /// Functions.
    Functions,
    /// Strings.
    Strings,
}

/// How much of a sample comes from one place.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin {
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
pub struct Piece {
    /// Its attribute.
    pub attribute: String,
    /// A function's name if it has one, or a string as it is written.
    pub text: Option<String>,
    /// Its runtime or library, or nothing if it is the program's own.
    pub origin: Option<String>,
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

impl Piece {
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
    pub origins: Vec<Origin>,
    /// Those that were asked for, the program's own first.
    pub pieces: Vec<Piece>,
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
    pub kind: PieceKind,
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
        let mut features = self.sample.features.unpack_views(|view| matches!(view, View::Functions | View::Strings));
        self.known.libraries(cache).apply(&mut features);
        let (origins, spellings) = (features.libraries(), features.spelt());
        let piece = |attribute: &String| Piece {
            attribute: attribute.clone(),
            origin: origins.get(&**attribute).map(|name| (*name).to_owned()),
            ..Piece::default()
        };
        let quoted = |attribute: &String| match prefix_of(attribute) == Kind::String.prefix() {
            true => format!("\"{}\"", spell(attribute, &spellings)),
            false => spell(attribute, &spellings).to_owned(),
        };
        let functions = features.functions.iter().map(|function| Piece {
            text: function.name.clone(),
            address: Some(function.address),
            size: Some(function.size),
            uses: function.uses.iter().cloned().collect(),
            spelt_uses: function.uses.iter().map(quoted).collect(),
            constants: function.constants.clone(),
            ..piece(&function.attribute)
        });
        let strings = features.views.get(&View::Strings).into_iter().flatten().map(|attribute| Piece {
            text: Some(spell(attribute, &spellings).to_owned()),
            is_wide: features.wide_strings.contains(attribute),
            ..piece(attribute)
        });
        let (functions, strings) = (functions.collect_vec(), strings.collect_vec());

        let mut totals = BTreeMap::from([(None, Origin::default())]);
        for piece in functions.iter().chain(&strings) {
            let total = totals.entry(piece.origin.clone()).or_default();
            *if piece.address.is_some() { &mut total.functions } else { &mut total.strings } += 1;
            total.bytes += u64::from(piece.size.unwrap_or(0));
        }
        let totals = totals.into_iter().map(|(name, total)| Origin { name, ..total });
        let wanted = self.search.trim().to_lowercase();
        let mut pieces = if self.kind == PieceKind::Functions { functions } else { strings };
        pieces.retain(|piece| piece.matches(&wanted));
        pieces.sort_by_key(|piece| piece.origin.is_some());
        let found = pieces.len();
        pieces.truncate(self.most);
        Ok(Anatomy {
            origins: totals.sorted_by_key(|it| (it.name.is_some(), u64::MAX - it.bytes)).collect(),
            pieces,
            found,
        })
    }
}
