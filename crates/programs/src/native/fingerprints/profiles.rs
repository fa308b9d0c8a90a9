//! Names the functions of a C library in a build that was never read, by what stays the same from build to build.
//!
//! A function gets a name when the two agree well, and each fits the other far better than it fits anything else. Each
//! new name is a clue to the callers and callees, so this is done several times over.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{NameIndex, Runtime, Sketch};

const MOST_ROUNDS: usize = 8;
/// A clue that more profiles have suggests none of them, though it counts for those that others suggest.
const COMMON_CLUE: usize = 48;
/// Constants differ between processors and compilers, and recur by chance. They suggest no profile either.
const CONSTANT_WEIGHT: f32 = 0.4;
/// The weight of a string, a system call or a call that no profile has.
const UNKNOWN_WEIGHT: f32 = 6.0;
/// The weight of each call to an unnamed function that a profile has no callee left for.
const SPARE_CALL_WEIGHT: f32 = 2.0;
/// The least weight of the clues that a function and its profile share: about that of one which no other has.
const LEAST_SHARED: f32 = 6.0;
/// The least part of all their clues' weight that they share.
const LEAST_AGREEMENT: f32 = 0.6;
/// How much better they must agree than either does with another.
const LEAST_LEAD: f32 = 0.15;
/// How many times more basic blocks one build of a function may have than another.
const BLOCKS_FACTOR: usize = 3;

/// Something that a function has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Clue {
    /// A string, by its hash.
    Text(u32),
    /// A system call, by the hash of its name.
    SystemCall(u32),
    /// A constant.
    Constant(u32),
    /// A callee.
    Calls(NameIndex),
    /// A caller. These are not stored, as they follow from the callees.
    CalledBy(NameIndex),
}

/// What the function of one name has in most builds. It lies at the index of that name.
#[derive(Default, Serialize, Deserialize)]
pub struct Profile {
    /// Each clue, with the percentage of the builds that have it.
    pub clues: Vec<(Clue, u8)>,
    /// The median number of its basic blocks.
    pub blocks: usize,
}

/// A name that a function may have.
#[derive(Clone, Copy)]
struct Candidate {
    function: usize,
    name: NameIndex,
    /// The weight of the clues that both have.
    shared: f32,
    /// That, as a part of the weight of those that either has.
    agreement: f32,
}

struct Matcher<'a> {
    profiles: &'a [Profile],
    /// For each profile, its clues with its callers, and the part of the builds that have each.
    expected: Vec<FxHashMap<Clue, f32>>,
    /// The profiles that have each clue.
    holders: FxHashMap<Clue, Vec<NameIndex>>,
    sketches: &'a [Sketch],
    callers: Vec<Vec<usize>>,
    /// The name of each function, so far.
    names: Vec<Option<NameIndex>>,
    given: FxHashSet<NameIndex>,
}

/// Adds to the names that a program's functions have so far.
pub fn complete(library: &Runtime, sketches: &[Sketch], names: Vec<Option<NameIndex>>) -> Vec<Option<NameIndex>> {
    let mut matcher = Matcher::new(&library.profiles, sketches, names);
    for _ in 0..MOST_ROUNDS {
        let accepted = matcher.clear_matches();
        if accepted.is_empty() {
            break;
        }
        for Candidate { function, name, .. } in accepted {
            matcher.names[function] = Some(name);
            matcher.given.insert(name);
        }
    }
    matcher.names
}

impl<'a> Matcher<'a> {
    fn new(profiles: &'a [Profile], sketches: &'a [Sketch], names: Vec<Option<NameIndex>>) -> Self {
        let mut expected = vec![FxHashMap::default(); profiles.len()];
        let mut holders = FxHashMap::<Clue, Vec<NameIndex>>::default();
        let mut expect = |name: NameIndex, clue: Clue, percentage: u8| {
            expected[usize::from(name)].insert(clue, f32::from(percentage) / 100.0);
            holders.entry(clue).or_default().push(name);
        };
        for (name, profile) in (0..).zip(profiles) {
            for &(clue, percentage) in &profile.clues {
                expect(name, clue, percentage);
                if let Clue::Calls(callee) = clue {
                    expect(callee, Clue::CalledBy(name), percentage);
                }
            }
        }
        let mut callers = vec![Vec::new(); sketches.len()];
        for (caller, sketch) in sketches.iter().enumerate() {
            sketch.callees.iter().for_each(|&callee| callers[callee].push(caller));
        }
        let given = names.iter().flatten().copied().collect();
        Self { profiles, expected, holders, sketches, callers, names, given }
    }

    fn clear_matches(&self) -> Vec<Candidate> {
        let unnamed = self.names.iter().positions(Option::is_none);
        let mut candidates = unnamed.flat_map(|function| self.candidates(function)).collect_vec();
        candidates.sort_by(|one, other| other.agreement.total_cmp(&one.agreement));
        let by_function = candidates.iter().map(|it| (it.function, it.agreement)).into_group_map();
        let by_name = candidates.iter().map(|it| (it.name, it.agreement)).into_group_map();
        candidates.retain(|it| {
            let leads = |rivals: &[f32]| rivals.get(1).is_none_or(|second| it.agreement >= second + LEAST_LEAD);
            let is_good = it.shared >= LEAST_SHARED && it.agreement >= LEAST_AGREEMENT;
            is_good && leads(&by_function[&it.function]) && leads(&by_name[&it.name])
        });
        candidates
    }

    /// The names that a function agrees with well enough to have them, or to keep them from another.
    fn candidates(&self, function: usize) -> Vec<Candidate> {
        let sketch = &self.sketches[function];
        let calls = sketch.callees.iter().filter_map(|&callee| self.names[callee]).map(Clue::Calls);
        let callers = self.callers[function].iter().filter_map(|&caller| self.names[caller]).map(Clue::CalledBy);
        let clues: FxHashSet<Clue> = sketch.clues.iter().copied().chain(calls).chain(callers).collect();
        // One caller alone does not tell which of its callees this is.
        if matches!(clues.iter().exactly_one(), Ok(Clue::CalledBy(_))) {
            return Vec::new();
        }
        let whole: f32 = clues.iter().map(|&clue| self.weight(clue)).sum();
        let unnamed_callees = sketch.callees.iter().filter(|&&callee| self.names[callee].is_none()).count();

        let compare = |name: NameIndex| {
            let (mut shared, mut lacking, mut open_calls) = (0.0, 0.0, 0);
            for (&clue, &part) in &self.expected[usize::from(name)] {
                match clue {
                    _ if clues.contains(&clue) => shared += self.weight(clue),
                    // That caller may not be in the program, and that callee may be one of the unnamed.
                    Clue::CalledBy(caller) if !self.given.contains(&caller) => {}
                    Clue::Calls(callee) if !self.given.contains(&callee) && open_calls < unnamed_callees => {
                        open_calls += 1
                    }
                    _ => lacking += self.weight(clue) * part * part,
                }
            }
            let spare = (unnamed_callees - open_calls) as f32 * SPARE_CALL_WEIGHT;
            Candidate { function, name, shared, agreement: shared / (whole + lacking + spare) }
        };
        let is_of_like_size = |name: &NameIndex| {
            let blocks = self.profiles[usize::from(*name)].blocks;
            blocks.max(sketch.blocks) <= blocks.min(sketch.blocks).saturating_mul(BLOCKS_FACTOR)
        };
        let telling = clues.iter().filter(|clue| !matches!(clue, Clue::Constant(_)));
        let suggested = telling.filter_map(|clue| self.holders.get(clue)).filter(|it| it.len() <= COMMON_CLUE);
        let free = suggested.flatten().copied().filter(|name| !self.given.contains(name)).filter(is_of_like_size);
        free.sorted_unstable().dedup().map(compare).filter(|it| it.agreement >= LEAST_AGREEMENT - LEAST_LEAD).collect()
    }

    /// The rarer a clue is among the profiles, the more it weighs.
    fn weight(&self, clue: Clue) -> f32 {
        let rarity = self.holders.get(&clue).map(|it| libm::logf(self.profiles.len() as f32 / it.len() as f32));
        match clue {
            Clue::Constant(_) => rarity.unwrap_or(0.0) * CONSTANT_WEIGHT,
            _ => rarity.unwrap_or(UNKNOWN_WEIGHT),
        }
    }
}
