//! From a fact to the features that it makes true.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::behaviour::{Fact, Field, RuleSet, command, rule::Feature, set::Id};

/// The steps that one pattern may take on one sample, which is a few seconds at worst.
const MOST_STEPS: u64 = 1 << 28;
/// Only the start of a longer string is matched.
const LONGEST_STRING: usize = 4096;
/// The same for a command line. Windows allows none that is longer.
const LONGEST_COMMAND: usize = 32 << 10;
/// What C libraries put before a function's name, in its internal aliases and its variants. Longer ones come first.
const C_PREFIXES: [&str; 7] = ["__libc_", "__isoc99_", "__isoc23_", "__new_", "_IO_new_", "_IO_", "__"];
/// What they put after it: for fortified calls, calls that are no cancellation points, and 64-bit times and offsets.
const C_SUFFIXES: [&str; 5] = ["_chk", "_2", "_nocancel", "_time64", "64"];

pub(super) struct Lookup<'a> {
    rules: &'a RuleSet,
    /// Whether a string may be a command. In a run, the call tells which are.
    is_code: bool,
    /// The strings that had to be compared with a pattern.
    known: FxHashMap<Box<str>, Vec<Id>>,
    /// The steps that each pattern has taken.
    spent: FxHashMap<Id, u64>,
}

impl<'a> Lookup<'a> {
    pub fn new(rules: &'a RuleSet, is_code: bool) -> Self {
        Self { rules, is_code, known: FxHashMap::default(), spent: FxHashMap::default() }
    }

    /// Whether a fact may have a feature. It takes far less time than [`Self::find`].
    #[inline]
    pub fn may_find(&self, fact: Fact) -> bool {
        match fact {
            Fact::Number(_, value) => self.rules.constants.contains(&value),
            Fact::Offset(_, value) => self.rules.constants.contains(&value.cast_unsigned()),
            _ => true,
        }
    }

    /// Passes on each feature of a fact. With `may_recur`, those of a string are kept for its next time.
    pub fn find(&mut self, fact: Fact, may_recur: bool, mut found: impl FnMut(Id)) {
        let rules = self.rules;
        let named = |field: Field, name: &str| rules.names[field as usize].get(name).copied();
        let ids = match fact {
            Fact::Name(field, name) if field.ignores_case() => {
                let lower = name.to_ascii_lowercase();
                let stem = match name.ends_with(['A', 'W']) {
                    true => Some(&lower[..lower.len() - 1]),
                    false => c_library_name(name),
                };
                [named(field, &lower), stem.and_then(|stem| named(field, stem))]
            }
            Fact::Name(field, name) => [named(field, name), None],
            Fact::Number(operand, value) => {
                let number = |operand| rules.numbers.get(&(operand, value)).copied();
                [number(None), operand.and_then(|_| number(operand))]
            }
            Fact::Offset(operand, value) => {
                let offset = |operand| rules.offsets.get(&(operand, value)).copied();
                [offset(None), operand.and_then(|_| offset(operand))]
            }
            Fact::Bytes(bytes) => {
                let fits =
                    |&id: &Id| matches!(&rules.features[id as usize], Feature::Bytes(it) if bytes.starts_with(it));
                let candidates = bytes.first().and_then(|first| rules.bytes.get(first));
                return candidates.into_iter().flatten().copied().filter(fits).for_each(found);
            }
            Fact::String(text) => {
                self.search(&text[..text.floor_char_boundary(LONGEST_STRING)], may_recur, &mut found);
                if self.is_code && text.contains(' ') {
                    self.find_commands(text, false, &mut found);
                }
                [named(Field::String, text), None]
            }
            Fact::Command(line) => return self.find_commands(line, true, &mut found),
        };
        ids.into_iter().flatten().for_each(found);
    }

    fn find_commands(&mut self, line: &str, is_run: bool, found: &mut dyn FnMut(Id)) {
        let rules = self.rules;
        if rules.commands.is_empty() {
            return;
        }
        for command in command::split(&line[..line.floor_char_boundary(LONGEST_COMMAND)]) {
            let fits = |id: &Id| match &rules.features[*id as usize] {
                Feature::Command(pattern) if is_run => pattern.fits(&command),
                Feature::Command(pattern) => pattern.fits_string(&command),
                _ => false,
            };
            let candidates = [command.program.as_str(), ""].into_iter().filter_map(|name| rules.commands.get(name));
            candidates.flatten().copied().filter(fits).for_each(&mut *found);
            if let Some(value) = command.registry_value() {
                self.search(&value, false, &mut *found);
            }
        }
    }

    fn search(&mut self, text: &str, may_recur: bool, found: impl FnMut(Id)) {
        if let Some(ids) = self.known.get(text) {
            return ids.iter().copied().for_each(found);
        }
        let (rules, (finder, owners)) = (self.rules, &self.rules.literals);
        let candidates = finder.find_overlapping_iter(text).map(|literal| owners[literal.pattern()]);
        let mut ids = candidates.chain(rules.unfiltered.iter().copied()).sorted_unstable().dedup().collect_vec();
        if ids.is_empty() {
            return;
        }
        let lower = text.to_ascii_lowercase();
        ids.retain(|&id| match &rules.features[id as usize] {
            Feature::Regex(_, pattern) => {
                let spent = self.spent.entry(id).or_default();
                *spent = spent.saturating_add(pattern.weight.saturating_mul(text.len() as u64));
                (rules.is_built_in || *spent <= MOST_STEPS) && pattern.is_match(text, &lower)
            }
            feature => matches!(feature, Feature::Substring(part) if text.contains(part)),
        });
        ids.iter().copied().for_each(found);
        self.known.extend(may_recur.then(|| (text.into(), ids)));
    }

    /// The user's patterns that were given up.
    pub fn ran_out(&self) -> Vec<Id> {
        let over = self.spent.iter().filter(|(_, spent)| **spent > MOST_STEPS && !self.rules.is_built_in);
        over.map(|(id, _)| *id).collect()
    }
}

/// The standard name of a C library's function, if this is another one for it: `fopen` for `_IO_fopen` or `fopen64`.
fn c_library_name(symbol: &str) -> Option<&str> {
    let alias = symbol.strip_prefix("__GI_").unwrap_or(symbol);
    let name = match C_PREFIXES.iter().find_map(|prefix| alias.strip_prefix(prefix)) {
        Some(name) => C_SUFFIXES.iter().fold(name, |name, suffix| name.strip_suffix(suffix).unwrap_or(name)),
        // A name with no reserved prefix may be the program's own, such as `send_2`.
        None => alias.strip_suffix("64").unwrap_or(alias),
    };
    // Windows' `GetTickCount64` is another function than `GetTickCount`.
    (name.len() < symbol.len() && !name.contains(char::is_uppercase)).then_some(name)
}
