//! The code that several families have in common.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::sets::{Numbers, Sets, Sparse};
use crate::{
    packed::hash_of,
    sample::{Features, Function, IMPORT_TABLE, vocabulary::value_of},
    text::{counted, few},
};

/// Smaller functions of unrelated programs are often the same.
const FEWEST_BYTES: u32 = 48;
/// So are shorter strings.
const SHORTEST_STRING: usize = 10;
/// Fewer functions than this are shared by chance, unless enough strings are too.
const FEWEST_FUNCTIONS: usize = 4;
/// The same for strings.
const FEWEST_STRINGS: usize = 12;
/// How many functions a sentence names.
const MOST_NAMED: usize = 3;

/// A function or a string that two programs may have in common.
#[derive(Clone, Copy)]
pub enum Item<'a> {
    /// It is known by its shape and the APIs that it calls, so only where one compiler built both.
    Function(&'a Function),
    /// The attribute of a string that a function uses.
    String(&'a str),
}

impl Item<'_> {
    /// What it is known by.
    pub fn key(self) -> u64 {
        match self {
            Self::Function(function) => hash_of(&(&function.attribute, function.apis().collect_vec())),
            Self::String(attribute) => hash_of(attribute),
        }
    }
}

/// Those of a program, each with its library.
pub fn items(features: &Features) -> Vec<(Item<'_>, Option<&str>)> {
    let libraries = features.libraries();
    let functions = features.functions.iter().filter(|function| function.size >= FEWEST_BYTES);
    let strings = features.functions.iter().flat_map(Function::strings).map(String::as_str).unique();
    let strings = strings.filter(|string| value_of(string).len() >= SHORTEST_STRING);
    let strings = strings.map(|string| (Item::String(string), libraries.get(string).copied()));
    let functions = functions.map(|function| (Item::Function(function), function.origin.library.as_deref()));
    functions.chain(strings.filter(|(_, library)| *library != Some(IMPORT_TABLE))).collect()
}

/// Those of each of two programs' own functions that the other has too, unless they are so few as to be chance.
pub fn same_functions(sides: [&[Function]; 2]) -> [Vec<Function>; 2] {
    let sides = sides.map(|side| side.iter().filter(|it| it.size >= FEWEST_BYTES && it.origin.is_own()));
    let key = |function: &Function| Item::Function(function).key();
    let [first, second] = sides.clone().map(|side| side.map(key).collect::<FxHashSet<u64>>());
    let both = Some(&first & &second).filter(|both| both.len() >= FEWEST_FUNCTIONS).unwrap_or_default();
    sides.map(|side| side.filter(|function| both.contains(&key(function))).cloned().collect())
}

/// What two programs have in common, in a sentence or two.
pub fn in_words(one: &Features, other: &Features) -> String {
    let theirs: FxHashMap<u64, Option<&str>> = items(one).into_iter().map(|(item, it)| (item.key(), it)).collect();
    let both = items(other).into_iter().unique_by(|(item, _)| item.key());
    let both = both.filter_map(|(item, library)| Some((library.or(*theirs.get(&item.key())?), item)));
    let mut by_library = both.into_group_map();
    let own = by_library.remove(&None).unwrap_or_default();
    let functions = own.iter().filter_map(|item| match item {
        Item::Function(function) => Some(function),
        Item::String(_) => None,
    });
    let functions = functions.sorted_by_key(|function| Reverse(function.size)).map(|it| it.title()).collect_vec();
    let amount = Amount { functions: functions.len(), strings: own.len() - functions.len(), bytes: 0 };
    let mut words = match functions.is_empty() {
        _ if own.is_empty() => "They share no function or string of their own.".to_owned(),
        true => format!("They share {amount} of no known library."),
        false => format!("They share {amount} of no known library: {}.", few(functions, MOST_NAMED)),
    };
    let libraries = by_library.into_iter().filter(|(_, items)| items.len() >= FEWEST_FUNCTIONS);
    let libraries = libraries.sorted_by_key(|(name, items)| (Reverse(items.len()), *name));
    let libraries = libraries.filter_map(|(name, _)| name.map(str::to_owned)).collect_vec();
    if !libraries.is_empty() {
        words += &format!(" Both hold {}.", few(libraries, MOST_NAMED));
    }
    words
}

/// How much is shared.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Amount {
    /// How many functions.
    pub functions: usize,
    /// Their size together.
    pub bytes: u64,
    /// How many strings.
    pub strings: usize,
}

impl Amount {
    fn items(self) -> usize {
        self.functions + self.strings
    }
}

impl std::fmt::Display for Amount {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let counts = [(self.functions, "function", "functions"), (self.strings, "string", "strings")];
        let counts = counts.into_iter().filter(|(count, ..)| *count > 0);
        write!(f, "{}", counts.map(|(count, one, many)| counted(count, one, many)).format(" and "))
    }
}

/// What is kept of an [`Item`].
struct Entry {
    key: u64,
    /// A function's size.
    size: Option<u32>,
    /// An index into [`Census::libraries`].
    library: Option<usize>,
}

/// The items of every version.
#[derive(Default)]
pub struct Census {
    numbers: Numbers,
    entries: Vec<Entry>,
    libraries: indexmap::IndexSet<String>,
    sets: Sets,
}

/// Items that mostly go together.
pub struct Lot {
    /// The runtime or library that some holder has them from.
    pub library: Option<String>,
    /// The [`Item::key`]s.
    pub keys: Vec<u64>,
    /// How many they are.
    pub amount: Amount,
    /// The families that have them.
    pub holders: Vec<Holder>,
}

/// A family that has some of a [`Lot`].
pub struct Holder {
    /// Its index.
    pub family: usize,
    /// How much it has in all its versions.
    pub amount: Amount,
    /// Those that have at least half as much as the one that has most, in the order in which they were given.
    pub versions: Vec<usize>,
}

/// The numbers of items that have one library and the same families.
struct Group {
    library: Option<usize>,
    families: Vec<usize>,
    numbers: Vec<u32>,
}

impl Census {
    /// Takes the builds of a version.
    pub fn add<'a>(&mut self, version: usize, builds: impl Iterator<Item = &'a Features>) {
        let mut numbers = Vec::new();
        for (item, library) in builds.flat_map(items) {
            let (key, size) =
                (item.key(), if let Item::Function(function) = item { Some(function.size) } else { None });
            let number = self.numbers.number(key);
            self.entries.extend((number as usize == self.entries.len()).then_some(Entry { key, size, library: None }));
            let known = &mut self.entries[number as usize].library;
            *known = known.or_else(|| Some(self.libraries.insert_full(library?.to_owned()).0));
            numbers.push(number);
        }
        self.sets.members.insert(version, Sparse::new(numbers.into_iter()));
    }

    fn amount(&self, numbers: impl Iterator<Item = u32>) -> Amount {
        let mut amount = Amount::default();
        for number in numbers {
            match self.entries[number as usize].size {
                Some(size) => (amount.functions, amount.bytes) = (amount.functions + 1, amount.bytes + u64::from(size)),
                None => amount.strings += 1,
            }
        }
        amount
    }

    /// Up to `most` of the lots that two or more families have, the largest first.
    pub fn lots(&self, families: &[Vec<usize>], most: usize) -> Vec<Lot> {
        let held = families.iter().map(|family| self.sets.union(family)).collect_vec();
        let mut holders = vec![Vec::new(); self.entries.len()];
        for (family, set) in held.iter().enumerate() {
            set.iter().for_each(|number| holders[number as usize].push(family));
        }
        let shared = holders.into_iter().zip(0..).filter(|(families, _)| families.len() > 1);
        let groups = shared.map(|(families, number)| ((self.entries[number as usize].library, families), number));
        let groups = groups.into_group_map().into_iter();
        let groups = groups.map(|((library, families), numbers)| Group { library, families, numbers });

        // Heirs take more or less of a donor's code, and that is one lot.
        let mut merged = Vec::<Group>::new();
        for group in groups.sorted_by_key(|group| (Reverse(group.numbers.len()), group.numbers[0])) {
            let is_within = |part: &Group, whole: &Group| part.families.iter().all(|it| whole.families.contains(it));
            let is_kin = |other: &&mut Group| {
                let is_comparable = 4 * group.numbers.len() >= other.numbers.len();
                other.library == group.library
                    && (group.library.is_some()
                        || is_within(&group, other)
                        || (is_comparable && is_within(other, &group)))
            };
            let amount = self.amount(group.numbers.iter().copied());
            let is_telling = amount.functions >= FEWEST_FUNCTIONS || amount.strings >= FEWEST_STRINGS;
            let has_room = merged.len() < most;
            match merged.iter_mut().find(is_kin) {
                Some(other) => {
                    other.families = other.families.iter().merge(&group.families).dedup().copied().collect();
                    other.numbers.extend(group.numbers);
                }
                None if is_telling && has_room => merged.push(group),
                None => {}
            }
        }

        let lot = |Group { library, families: holding, numbers }: Group| {
            let set = Sparse::new(numbers.iter().copied());
            let holder = |family: usize| {
                let counts =
                    families[family].iter().map(|version| (*version, set.shared_with(&self.sets.members[version])));
                let largest = counts.clone().map(|(_, count)| count).max().unwrap_or(0);
                let versions = counts.filter(|(_, count)| 2 * count >= largest).map(|(version, _)| version).collect();
                Holder { family, amount: self.amount(set.without(&set.without(&held[family])).iter()), versions }
            };
            Lot {
                library: library.map(|index| self.libraries[index].clone()),
                keys: numbers.iter().map(|&number| self.entries[number as usize].key).collect(),
                amount: self.amount(numbers.into_iter()),
                holders: holding.into_iter().map(holder).collect(),
            }
        };
        merged.into_iter().map(lot).sorted_by_key(|lot| Reverse(lot.amount.items())).collect()
    }
}
