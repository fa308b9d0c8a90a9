//! What the families of a result have in common, and who had it first.

use std::{cmp::Reverse, collections::BTreeMap, convert::Infallible};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{LineageStudy, Shown, members::Members};
use crate::{
    analysis::Area,
    job::{Context, Job},
    lineage::{
        Libraries,
        commons::{self, Amount, Census, Holder, Item, Lot},
        linked,
    },
    period::Period,
    sample::spell,
};

/// No more pieces of shared code are listed.
const MOST_STOCKS: usize = 100;
/// Each lists no more functions, and no more strings.
const MOST_LISTED: usize = 200;
/// A function's address is given in so many families.
const MOST_PLACES: usize = 4;

/// Code that several families have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stock {
    /// Where it is known from.
    pub source: Source,
    /// How much it is.
    pub amount: Amount,
    /// The families. If one had it first, that leads.
    pub holdings: Vec<Holding>,
    /// How it is known who had it first.
    pub precedence: Precedence,
    /// Its largest functions.
    pub functions: Vec<SharedFunction>,
    /// Its longest strings, as they are spelt.
    pub strings: Vec<String>,
}

/// Whether a [`Stock`] is a known library.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Source {
    /// It is none.
    Unknown,
    /// It has few strings, and its families all link this library, which is known by its strings alone.
    Beside(String),
    /// It is this runtime or library.
    Library(String),
}

/// How it is known which family had a [`Stock`] first.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Precedence {
    /// It is not.
    Unknown,
    /// One has it in a version that is dated before the first of each other.
    Dates,
    /// One has it in every version, and each other has versions without it.
    History,
}

/// One family's part in a [`Stock`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Holding {
    /// The family's place in [`Shown::families`].
    pub family: usize,
    /// How much of it the family has.
    pub amount: Amount,
    /// The versions that have it, in order of date.
    pub versions: Vec<usize>,
}

/// A function of a [`Stock`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SharedFunction {
    /// Its name, if some file gives one.
    pub name: Option<String>,
    /// Its size in bytes.
    pub size: u32,
    /// Its address in the first version of each of the first few holdings, if it is there.
    pub addresses: Vec<Option<u64>>,
}

impl Stock {
    /// What it is, in a few words.
    pub fn title(&self) -> String {
        match &self.source {
            Source::Unknown if self.amount.functions == 0 => "Strings without their code".to_owned(),
            Source::Unknown => "Code of no known library".to_owned(),
            Source::Beside(library) => format!("Code that may be more of {library}"),
            Source::Library(library) => library.clone(),
        }
    }

    /// Who had it first, in a sentence. Nothing is said of what may be a library.
    pub fn story(&self, shown: &Shown) -> Option<String> {
        let first = &self.holdings[0];
        let (family, version) = (&shown.families[first.family].name, first.versions[0]);
        let date = shown.versions[version].date.map(|date| date.period().day()).unwrap_or_default();
        Some(match self.precedence {
            _ if self.source != Source::Unknown => return None,
            Precedence::Dates => format!("{family} had it first, in {} of {date}.", shown.name(version)),
            Precedence::History => format!("Only {family} has it in every version, so it probably came from there."),
            Precedence::Unknown => "Nothing tells which family had it first.".to_owned(),
        })
    }
}

/// Finds each [`Stock`] of a result. Those of no known library come first.
#[derive(Serialize, Deserialize)]
pub struct Share {
    members: Members,
    families: Vec<Vec<usize>>,
    dates: Vec<Option<Period>>,
}

impl Share {
    /// Nothing, if the samples are gone.
    pub fn new(study: &LineageStudy) -> Option<Self> {
        let result = study.result.as_ref()?;
        let dates = result.versions.iter().map(|version| Some(version.date?.period())).collect();
        Some(Self { members: Members::of(study)?, families: result.families(), dates })
    }

    /// Puts the family that had it first at the front.
    fn order(&self, holders: &mut [Holder]) -> Precedence {
        let date = |holder: &Holder| self.dates[holder.versions[0]];
        let is_throughout = |holder: &Holder| holder.versions.len() == self.families[holder.family].len();
        holders.sort_by_key(|holder| (date(holder).is_none(), date(holder)));
        let is_later = |other: &Holder| date(&holders[0]).zip(date(other)).is_some_and(|(one, it)| one.is_before(it));
        if holders[1..].iter().all(is_later) {
            return Precedence::Dates;
        }
        // One version alone has all that it has throughout, and dates that are known must not be contradicted.
        let is_donor = |holder: &Holder| {
            let is_earlier = |other: &Holder| date(other).zip(date(holder)).is_some_and(|(it, own)| it.is_before(own));
            holder.versions.len() > 1 && !holders.iter().any(is_earlier)
        };
        match holders.iter().positions(is_throughout).collect_vec()[..] {
            [donor] if is_donor(&holders[donor]) => {
                holders[..=donor].rotate_right(1);
                Precedence::History
            }
            _ => Precedence::Unknown,
        }
    }

    /// Lists the functions and strings of each stock, from the first versions that hold it.
    fn list(&self, lots: &[Lot], stocks: &mut [Stock], Context { cache, .. }: &Context) {
        let places = lots.iter().enumerate().flat_map(|(index, lot)| {
            let holders = lot.holders.iter().take(MOST_PLACES).enumerate();
            holders.map(move |(place, holder)| (holder.versions[0], (index, place)))
        });
        let mut functions = vec![BTreeMap::<u64, SharedFunction>::new(); lots.len()];
        for (version, places) in places.into_group_map().into_iter().sorted() {
            for (_, features) in self.members.read(version, &Libraries::NEEDED, cache) {
                let items = commons::items(&features).into_iter().rev();
                let (items, spelt) =
                    (items.map(|(it, _)| (it.key(), it)).collect::<FxHashMap<_, _>>(), features.spelt());
                for &(index, place) in &places {
                    for (&key, item) in lots[index].keys.iter().filter_map(|key| items.get_key_value(key)) {
                        match *item {
                            Item::String(attribute) => stocks[index].strings.push(spell(attribute, &spelt).to_owned()),
                            Item::Function(function) => {
                                let addresses = vec![None; lots[index].holders.len().min(MOST_PLACES)];
                                let new = SharedFunction { name: None, size: function.size, addresses };
                                let shared = functions[index].entry(key).or_insert(new);
                                shared.name = shared.name.take().or_else(|| function.name.clone());
                                shared.addresses[place].get_or_insert(function.address);
                            }
                        }
                    }
                }
            }
        }
        for (stock, functions) in stocks.iter_mut().zip(functions) {
            stock.functions = functions.into_values().sorted_by_key(|it| Reverse(it.size)).take(MOST_LISTED).collect();
            stock.strings.sort_by(|one, other| other.len().cmp(&one.len()).then(one.cmp(other)));
            stock.strings.dedup();
            stock.strings.truncate(MOST_LISTED);
        }
    }
}

fn source(lot: &Lot, all: &[Lot]) -> Source {
    let is_beside = |other: &&Lot| {
        other.library.as_deref().is_some_and(linked::is_known)
            && other.amount.strings >= lot.amount.strings
            && lot.holders.iter().all(|holder| other.holders.iter().any(|it| it.family == holder.family))
    };
    let beside = || all.iter().find(is_beside)?.library.clone().map(Source::Beside);
    lot.library.clone().map(Source::Library).or_else(beside).unwrap_or(Source::Unknown)
}

impl Job for Share {
    const NAME: &'static str = "share";
    const GROUP: &'static str = Area::Lineage.name();
    type Output = Vec<Stock>;
    type Error = Infallible;

    async fn run(self, context: &Context, _partial: &dyn Fn(&Vec<Stock>)) -> Result<Vec<Stock>, Infallible> {
        if self.families.len() < 2 {
            return Ok(Vec::new());
        }
        let mut census = Census::default();
        for (done, &version) in self.families.iter().flatten().enumerate() {
            context.crew.report("Looking for shared code", done as f64 / self.members.len() as f64);
            census
                .add(version, self.members.read(version, &Libraries::NEEDED, &context.cache).iter().map(|(_, it)| it));
        }
        let mut lots = census.lots(&self.families, MOST_STOCKS);
        lots.sort_by_key(|lot| lot.library.is_some());
        let precedences = lots.iter_mut().map(|lot| self.order(&mut lot.holders)).collect_vec();
        let holding = |it: &Holder| Holding { family: it.family, amount: it.amount, versions: it.versions.clone() };
        let stock = |(lot, precedence): (&Lot, Precedence)| Stock {
            source: source(lot, &lots),
            amount: lot.amount,
            holdings: lot.holders.iter().map(holding).collect(),
            precedence,
            functions: Vec::new(),
            strings: Vec::new(),
        };
        let mut stocks = lots.iter().zip(precedences).map(stock).collect_vec();
        self.list(&lots, &mut stocks, context);
        Ok(stocks)
    }
}
