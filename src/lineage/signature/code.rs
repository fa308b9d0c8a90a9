//! Byte patterns for a rule, where no strings set its members apart.
//!
//! [`Forms`] picks functions from what a case has stored. [`Windows`] cuts their bytes into candidates, and a
//! [`Scanner`] looks for those in whole files, as YARA will.

use std::{cmp::Reverse, fmt};

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{Clause, SAFE_COUNT};
use crate::{
    packed::hash_of,
    sample::{Features, Function},
};

/// A pattern has so many bytes that are not masked, or the few more that end its last instruction.
const FIXED_BYTES: usize = 24;
/// At least so many of them differ, which leaves out rows of like instructions.
const DISTINCT_BYTES: usize = 12;
/// A longer one is mostly masks.
const LONGEST: usize = 72;
/// YARA looks for this many fixed bytes in a row first, and is slow with fewer.
const ATOM: usize = 4;
/// Two patterns that have this many bytes in a row in common would count one piece of code twice.
const OVERLAP: usize = 12;
/// How many patterns a rule has for each member, if there are so many.
const PATTERNS: usize = 8;
/// How many bytes of a member's functions are cut into candidates. The function that passes this is the last.
const BYTES_OF_MEMBER: u32 = 24_000;
/// So many members give candidates in any case. A further one does only if it has a new function that none before has.
const FIRST_MEMBERS: usize = 24;
/// No more candidates are kept.
const MOST_WINDOWS: usize = 300_000;

/// Bytes to look for. A masked one is `None`, and neither end is masked.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BytePattern(pub Vec<Option<u8>>);

impl BytePattern {
    /// Its runs of [`ATOM`] fixed bytes, each with its offset.
    fn atoms(&self) -> impl Iterator<Item = (usize, [u8; ATOM])> {
        let fixed = |bytes: &[Option<u8>]| bytes.iter().flatten().copied().collect_array();
        self.0.windows(ATOM).enumerate().filter_map(move |(offset, bytes)| Some((offset, fixed(bytes)?)))
    }

    fn starts(&self, bytes: &[u8]) -> bool {
        bytes.len() >= self.0.len() && self.0.iter().zip(bytes).all(|(own, byte)| own.is_none_or(|own| own == *byte))
    }
}

/// In hex, with `??` for a masked byte.
impl fmt::Display for BytePattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let digits = self.0.iter().map(|byte| byte.map_or_else(|| "??".to_owned(), |byte| format!("{byte:02X}")));
        write!(f, "{}", digits.format(" "))
    }
}

/// A function to cut patterns from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pick {
    /// Its address.
    pub address: u64,
    /// Whether no program outside the rule has it in this form.
    pub is_new: bool,
}

struct Placed {
    form: u64,
    address: u64,
    size: u32,
}

/// The own functions of the members of a rule, and the forms of all other programs' functions.
#[derive(Default)]
pub struct Forms {
    members: Vec<Vec<Placed>>,
    outside: FxHashSet<u64>,
}

/// A hash of all that is stored of a function's instructions.
fn form(function: &Function) -> u64 {
    hash_of(&(&function.attribute, &function.constants, &function.landmarks))
}

impl Forms {
    /// Takes in a build that the rule must match.
    pub fn add(&mut self, features: &Features) {
        let own = features.functions.iter().filter(|function| function.origin.is_own());
        self.members.push(own.map(|it| Placed { form: form(it), address: it.address, size: it.size }).collect());
    }

    /// Takes in one that it must not.
    pub fn exclude(&mut self, features: &Features) {
        self.outside.extend(features.functions.iter().map(form));
    }

    /// The functions of each member: first the new ones, and of those the ones that most members have.
    pub fn picks(&self) -> Vec<Vec<Pick>> {
        let holders = self.members.iter().flat_map(|all| all.iter().map(|it| it.form).unique()).counts();
        let mut picked = FxHashSet::default();
        let of_member = |(member, functions): (usize, &Vec<Placed>)| {
            let ranked = functions
                .iter()
                .sorted_by_key(|it| (self.outside.contains(&it.form), Reverse(holders[&it.form]), it.form));
            let (mut picks, mut bytes, mut has_more) = (Vec::new(), 0_u32, member < FIRST_MEMBERS);
            for function in ranked {
                if bytes >= BYTES_OF_MEMBER {
                    break;
                }
                let is_new = !self.outside.contains(&function.form);
                has_more |= picked.insert(function.form) && is_new;
                bytes = bytes.saturating_add(function.size);
                picks.push(Pick { address: function.address, is_new });
            }
            if has_more { picks } else { Vec::new() }
        };
        self.members.iter().enumerate().map(of_member).collect()
    }
}

/// Candidates, each with whether it is of a new function.
#[derive(Default)]
pub struct Windows(IndexMap<BytePattern, bool, FxBuildHasher>);

impl Windows {
    /// Adds the window that starts at each of some instructions, which follow each other.
    pub fn add(&mut self, instructions: &[Vec<Option<u8>>], is_new: bool) {
        for pattern in (0..instructions.len()).filter_map(|first| window(&instructions[first..])) {
            if self.0.len() < MOST_WINDOWS {
                *self.0.entry(pattern).or_default() |= is_new;
            }
        }
    }
}

fn window(instructions: &[Vec<Option<u8>>]) -> Option<BytePattern> {
    let (mut bytes, mut rest) = (Vec::new(), instructions.iter());
    while bytes.iter().flatten().count() < FIXED_BYTES && bytes.len() <= LONGEST {
        bytes.extend(rest.next()?);
    }
    bytes.truncate(bytes.iter().rposition(Option::is_some)? + 1);
    let pattern = BytePattern(bytes);
    let is_telling = pattern.0.len() <= LONGEST
        && pattern.0[0].is_some()
        && pattern.0.iter().flatten().unique().count() >= DISTINCT_BYTES
        && pattern.atoms().next().is_some();
    is_telling.then_some(pattern)
}

struct Candidate {
    pattern: BytePattern,
    is_new: bool,
    /// The files of members that have it, in rising order.
    holders: Vec<u32>,
    is_outside: bool,
}

/// Finds which files have which candidates.
pub struct Scanner {
    candidates: Vec<Candidate>,
    /// Each candidate by its rarest atom, with that atom's offset.
    by_atom: FxHashMap<[u8; ATOM], Vec<(usize, usize)>>,
    members: u32,
}

impl Scanner {
    /// Before any file is seen.
    pub fn new(Windows(windows): Windows) -> Self {
        let mut counts = FxHashMap::<_, u32>::default();
        windows.keys().flat_map(BytePattern::atoms).for_each(|(_, atom)| *counts.entry(atom).or_default() += 1);
        let mut by_atom = FxHashMap::<_, Vec<_>>::default();
        for (index, pattern) in windows.keys().enumerate() {
            let (offset, atom) = pattern.atoms().min_by_key(|(_, atom)| counts[atom]).expect("a window has an atom");
            by_atom.entry(atom).or_default().push((index, offset));
        }
        let candidate = |(pattern, is_new)| Candidate { pattern, is_new, holders: Vec::new(), is_outside: false };
        Self { candidates: windows.into_iter().map(candidate).collect(), by_atom, members: 0 }
    }

    /// Takes in a file that the rule must match.
    pub fn add(&mut self, file: &[u8]) {
        let member = self.members;
        self.members += 1;
        self.scan(file, |candidate| {
            if candidate.holders.last() != Some(&member) {
                candidate.holders.push(member);
            }
        });
    }

    /// Takes out the candidates that another file has.
    pub fn exclude(&mut self, file: &[u8]) {
        self.scan(file, |candidate| (candidate.is_outside, candidate.holders) = (true, Vec::new()));
    }

    fn scan(&mut self, file: &[u8], mut on_match: impl FnMut(&mut Candidate)) {
        for (at, atom) in file.array_windows::<ATOM>().enumerate() {
            for &(index, offset) in self.by_atom.get(atom).into_iter().flatten() {
                let candidate = &mut self.candidates[index];
                if !candidate.is_outside && offset <= at && candidate.pattern.starts(&file[at - offset..]) {
                    on_match(candidate);
                }
            }
        }
    }

    /// The best patterns, if each member has enough. One is enough if the rule `is_anchored` in a family's strings.
    ///
    /// New code that all members have is likeliest to last. Next comes new code that some have. A function that differs
    /// only in registers and offsets is the last resort.
    pub fn clause(&self, is_anchored: bool) -> Option<Clause<BytePattern>> {
        let needed = if is_anchored { 1 } else { SAFE_COUNT };
        let preferences: [&dyn Fn(&Candidate) -> bool; 3] =
            [&|it| it.is_new && it.holders.len() == self.members as usize, &|it| it.is_new, &|_| true];
        preferences.into_iter().find_map(|is_wanted| {
            let (patterns, fewest) = self.cover(is_wanted);
            (fewest >= needed).then(|| Clause { patterns, least: fewest.div_ceil(2).max(needed) })
        })
    }

    /// Up to [`PATTERNS`] for each member, and how many the member with the fewest has.
    fn cover(&self, is_wanted: &dyn Fn(&Candidate) -> bool) -> (Vec<BytePattern>, usize) {
        let wanted = self.candidates.iter().filter(|it| !it.holders.is_empty() && is_wanted(it));
        // The hash spreads equals over the functions.
        let ranked = wanted.sorted_by_cached_key(|it| (Reverse(it.holders.len()), hash_of(&it.pattern)));
        let (mut held, mut chosen) = (vec![0; self.members as usize], Vec::new());
        let mut pieces = FxHashMap::<&[Option<u8>], Vec<&Candidate>>::default();
        for candidate in ranked {
            let own_pieces = candidate.pattern.0.windows(OVERLAP);
            let overlapping = own_pieces.clone().filter_map(|piece| pieces.get(piece)).flatten();
            let is_in_one_file = |other: &&Candidate| other.holders.iter().any(|it| candidate.holders.contains(it));
            let is_needed = candidate.holders.iter().any(|&member| held[member as usize] < PATTERNS);
            let is_vital = candidate.holders.iter().any(|&member| held[member as usize] == 0);
            if is_vital || (is_needed && !{ overlapping }.any(is_in_one_file)) {
                candidate.holders.iter().for_each(|&member| held[member as usize] += 1);
                own_pieces.for_each(|piece| pieces.entry(piece).or_default().push(candidate));
                chosen.push(candidate.pattern.clone());
            }
        }
        (chosen, held.into_iter().min().unwrap_or(0).min(PATTERNS))
    }
}
