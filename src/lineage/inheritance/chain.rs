//! One Metropolis–Hastings chain over histories.

use std::collections::BTreeMap;

use itertools::Itertools;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::{
    calendar::ERROR_RATES,
    history::{History, Target},
    ledger::{Ledger, Moved},
};
use crate::{crew::Piece, lineage::Case};

/// How often a proposed parent is none.
const ROOT_SHARE: f64 = 0.05;
/// How often a turn goes all the way to the root. That changes the terms of the whole family, so in a large one it is
/// proposed no more often than in one that is just [`LARGE`].
const REROOT_SHARE: f64 = 0.25;
/// In a family of more versions, most of the cost of a move lies in the versions below it.
const LARGE: usize = 100;
/// About how far the terms that a test leaves out can outweigh the others in one move.
const UNFORESEEN: f64 = 2.5;

/// Far more than rounding can add to a log weight in one sweep.
const DRIFT: f64 = 0.01;

/// What all chains read.
#[derive(Serialize, Deserialize)]
pub(super) struct Landscape {
    pub target: Target,
    /// Each version's possible parents, best first.
    candidates: Vec<Vec<u16>>,
}

impl Landscape {
    pub fn new(target: Target, case: &Case) -> Self {
        let ranked = |child: usize| {
            let relatives = case.families[case.family_of[child]].iter().filter(|&&parent| parent != child);
            let scored = relatives.map(|&parent| (target.guess(parent, child), parent as u16));
            best_first(&scored.filter(|(score, _)| score.is_finite()).collect_vec())
        };
        Self { candidates: (0..case.dates.len()).map(ranked).collect(), target }
    }

    /// Draws a parent, or the child itself for none. Rank r, from 0, has chance 2 / ((r + 2)(r + 3)).
    fn draw(&self, child: usize, random: &mut ChaCha8Rng) -> Option<usize> {
        if random.random_bool(ROOT_SHARE) {
            return Some(child);
        }
        let rank = (2.0 / (1.0 - random.random::<f64>()) - 2.0) as usize;
        self.candidates[child].get(rank).map(|&parent| parent.into())
    }

    fn reroot_share(&self, version: usize) -> f64 {
        REROOT_SHARE * (LARGE as f64 / self.target.scores.family_size(version) as f64).min(1.0)
    }

    fn chance(&self, way: Way) -> f64 {
        let (parent, child) = match way {
            Way::Fixed(chance) => return chance,
            Way::Drawn { parent, child } if parent == child => return ROOT_SHARE,
            Way::Drawn { parent, child } => (parent, child),
        };
        let rank = self.candidates[child].iter().position(|&other| usize::from(other) == parent);
        rank.map_or(ROOT_SHARE, |rank| (1.0 - ROOT_SHARE) * 2.0 / ((rank + 2) * (rank + 3)) as f64)
    }
}

/// Versions by falling score, and equals in the order that they have.
fn best_first(scored: &[(f64, u16)]) -> Vec<u16> {
    // Whole numbers sort several times as fast as pairs. Each has the start of a score's bits, and then its position.
    let key = |(position, (score, _)): (usize, &(f64, u16))| {
        let falling = if score.is_sign_negative() { score.to_bits() } else { !score.to_bits() & u64::MAX >> 1 };
        falling & !u64::from(u16::MAX) | position as u64
    };
    let mut keys = scored.iter().enumerate().map(key).collect_vec();
    keys.sort_unstable();
    let entry = |key: &u64| scored[usize::from(*key as u16)];
    // This finds nearly all in order.
    keys.sort_by(|one, other| entry(other).0.total_cmp(&entry(one).0));
    keys.iter().map(|key| entry(key).1).collect()
}

/// How a proposal, or the one that takes it back, comes about. Most are turned away before its chance is needed.
#[derive(Clone, Copy)]
enum Way {
    Fixed(f64),
    /// [`Landscape::draw`] gives this parent.
    Drawn {
        parent: usize,
        child: usize,
    },
}

/// The way back and the way there, for a proposal that is as likely as its reverse.
const EVEN: [Way; 2] = [Way::Fixed(1.0); 2];

/// The last few values of [`Target::guess`] for each child. A chain asks for the same edges again and again, and the
/// tables of a large family lie far outside the processor's cache.
struct Guesses(Vec<[(usize, f64); Self::PER_CHILD]>);

impl Guesses {
    const PER_CHILD: usize = 16;

    fn new(versions: usize) -> Self {
        Self(vec![[(usize::MAX, 0.0); Self::PER_CHILD]; versions])
    }

    fn get(&mut self, target: &Target, parent: usize, child: usize) -> f64 {
        let slot = &mut self.0[child][parent % Self::PER_CHILD];
        if slot.0 != parent {
            *slot = (parent, target.guess(parent, child));
        }
        slot.1
    }
}

/// How often a chain has seen each thing.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Tally {
    pub sweeps: u32,
    /// By parent and child. A version without a parent counts as its own.
    pub edges: BTreeMap<(usize, usize), u32>,
    pub doubts: Vec<f64>,
}

impl Tally {
    pub fn count(&self, parent: usize, child: usize) -> f64 {
        self.edges.get(&(parent, child)).map_or(0.0, |&count| count.into())
    }
}

/// A chain, with the next stretch of its work.
#[derive(Serialize, Deserialize)]
pub(super) struct Chain {
    pub history: History,
    pub random: ChaCha8Rng,
    pub tally: Tally,
    /// The temperature of each sweep to come, and whether it is counted.
    pub schedule: Vec<(f64, bool)>,
}

impl Piece for Chain {
    type Common = Landscape;
    type Output = Self;

    fn run(mut self, landscape: &Landscape) -> Self {
        let mut ledger = Ledger::new(&landscape.target, &self.history);
        let movable = landscape.candidates.iter().positions(|parents| !parents.is_empty()).collect_vec();
        let (mut undo, mut guesses) = (Vec::new(), Guesses::new(landscape.candidates.len()));
        for (temperature, counted) in std::mem::take(&mut self.schedule) {
            let mut weight = ledger.weight();
            for _ in &movable {
                for kind in [Move::Regraft, Move::Regraft, Move::Turn, Move::Merge, Move::Swap] {
                    // Drawn, and not taken in turn: the way back from a move may start at another version.
                    let version = movable[self.random.random_range(0..movable.len() as u32) as usize];
                    let (history, random) = (&mut self.history, &mut self.random);
                    let (ledger, undo, guesses) = (&mut ledger, &mut undo, &mut guesses);
                    let mut step = Step { history, random, landscape, ledger, undo, guesses };
                    match step.attempt(kind, version, temperature) {
                        Some(gain) => {
                            weight += gain;
                            step.ledger.accept();
                        }
                        None => step.revert(),
                    }
                    undo.clear();
                }
            }
            // Starting afresh keeps rounding errors from adding up, and checks the sum of the sweep's gains.
            ledger = Ledger::new(&landscape.target, &self.history);
            assert!(!weight.is_finite() || (ledger.weight() - weight).abs() < DRIFT, "the ledger has lost a term");
            let former = self.history.error_rate;
            self.history.error_rate = self.random.random_range(0..ERROR_RATES.len() as u32) as usize;
            if !ledger.try_error_rate(&self.history, |gain| self.random.random::<f64>() < libm::exp(gain)) {
                self.history.error_rate = former;
            }
            if counted {
                self.count(ledger.doubts());
            }
        }
        self
    }
}

impl Chain {
    fn count(&mut self, doubts: Vec<f64>) {
        self.tally.doubts.resize(doubts.len(), 0.0);
        self.tally.doubts.iter_mut().zip(doubts).for_each(|(sum, doubt)| *sum += doubt);
        self.tally.sweeps += 1;
        for (child, &first) in self.history.first.iter().enumerate() {
            for parent in [first].into_iter().chain(self.history.second[child]) {
                *self.tally.edges.entry((parent, child)).or_default() += 1;
            }
        }
    }
}

#[derive(Clone, Copy)]
enum Move {
    /// Gives a version another parent.
    Regraft,
    /// Reverses a stretch of a version's ancestry, so that the version heads it.
    Turn,
    /// Adds a second parent, removes it, or exchanges it with the first.
    Merge,
    /// Lets a version and a close relative change places.
    Swap,
}

/// The part of a change in some terms that the others are unlikely to outweigh.
fn foreseen(change: f64) -> f64 {
    change - change.clamp(-UNFORESEEN, UNFORESEEN)
}

/// One proposal, made in place.
struct Step<'a, 'b> {
    ledger: &'a mut Ledger<'b>,
    history: &'a mut History,
    random: &'a mut ChaCha8Rng,
    landscape: &'a Landscape,
    guesses: &'a mut Guesses,
    /// The versions whose parents it changed, each once, with the parents that they had.
    undo: &'a mut Vec<Moved>,
}

impl Step<'_, '_> {
    /// Makes a proposal, and gives its gain in log weight if it is accepted.
    ///
    /// Weighing a move takes far longer than making it, so acceptance is delayed (Christen and Fox, 2005): a
    /// first test on the changed parents alone turns most proposals away, and the last makes up for the others. In a
    /// large family, one between them has all terms but those of the versions below.
    fn attempt(&mut self, kind: Move, version: usize, temperature: f64) -> Option<f64> {
        let [back, there] = self.propose(kind, version)?;
        let mut score = |child, first, second: Option<usize>| {
            let mut single = |parent| self.guesses.get(&self.landscape.target, parent, child);
            let first = single(first);
            second.map_or(first, |second| first.max(single(second)))
        };
        let History { first, second, .. } = &self.history;
        let change: f64 = self
            .undo
            .iter()
            .map(|&(child, was, other)| score(child, first[child], second[child]) - score(child, was, other))
            .sum();
        let guess = foreseen(change);
        if change == f64::NEG_INFINITY || !self.passes(guess / temperature) {
            return None;
        }
        // Half of a version's close relatives are its descendants, and a short walk finds most such cycles.
        if self.history.parents(version).any(|parent| self.history.line(parent).take(8).contains(&version)) {
            return None;
        }
        let nearby = self.ledger.gain(self.history, self.undo)?;
        let hastings = libm::log(self.landscape.chance(back) / self.landscape.chance(there));
        let rest = hastings + (nearby - guess) / temperature;
        let is_large = self.landscape.target.scores.family_size(version) > LARGE;
        let rest_for_last = if is_large { rest.clamp(-UNFORESEEN, UNFORESEEN) } else { rest };
        if is_large && !self.passes(foreseen(rest)) {
            return None;
        }
        let below = self.ledger.gain_below(self.history, self.undo);
        (self.random.random::<f64>() < libm::exp(rest_for_last + below / temperature)).then_some(nearby + below)
    }

    fn passes(&mut self, log_ratio: f64) -> bool {
        log_ratio >= 0.0 || self.random.random::<f64>() < libm::exp(log_ratio)
    }

    /// Changes the history, and gives the way back and the way there.
    fn propose(&mut self, kind: Move, version: usize) -> Option<[Way; 2]> {
        match kind {
            Move::Regraft => self.regraft(version, 0),
            Move::Turn if self.random.random_bool(self.landscape.reroot_share(version)) => self.reroot(version),
            Move::Turn => {
                let length = (1.0 / (1.0 - self.random.random::<f64>())) as usize;
                self.regraft(version, length)
            }
            Move::Merge if self.random.random_bool(0.5) => None,
            Move::Merge => self.merge(version),
            Move::Swap => self.swap(version),
        }
    }

    fn remember(&mut self, version: usize) {
        self.undo.push((version, self.history.first[version], self.history.second[version]));
    }

    fn revert(&mut self) {
        self.ledger.refuse();
        for &(version, first, second) in self.undo.iter() {
            (self.history.first[version], self.history.second[version]) = (first, second);
        }
    }

    /// Reverses up to `length` edges above a version and gives it `parent`. Returns the last version turned, the parent
    /// that it had, and the number of edges.
    fn reverse(&mut self, mut version: usize, mut parent: usize, length: usize) -> (usize, usize, usize) {
        for turned in 0.. {
            self.remember(version);
            let former = std::mem::replace(&mut self.history.first[version], parent);
            if turned == length || former == version {
                return (version, former, turned);
            }
            (version, parent) = (former, version);
        }
        unreachable!("every line of ancestors ends")
    }

    fn regraft(&mut self, version: usize, length: usize) -> Option<[Way; 2]> {
        let parent = self.landscape.draw(version, self.random)?;
        if length == 0 && parent == self.history.first[version] {
            return None;
        }
        let (top, former, turned) = self.reverse(version, parent, length);
        (turned == length).then_some([Way::Drawn { parent: former, child: top }, Way::Drawn { parent, child: version }])
    }

    fn reroot(&mut self, version: usize) -> Option<[Way; 2]> {
        let (_, _, turned) = self.reverse(version, version, usize::MAX);
        (turned > 0).then_some(EVEN)
    }

    fn merge(&mut self, version: usize) -> Option<[Way; 2]> {
        self.remember(version);
        let Some(second) = self.history.second[version] else {
            let second = self.landscape.draw(version, self.random).filter(|&parent| parent != version)?;
            self.history.second[version] = Some(second);
            return Some([Way::Fixed(0.5), Way::Drawn { parent: second, child: version }]);
        };
        if self.random.random_bool(0.5) {
            self.history.second[version] = Some(std::mem::replace(&mut self.history.first[version], second));
            return Some(EVEN);
        }
        self.history.second[version] = None;
        Some([Way::Drawn { parent: second, child: version }, Way::Fixed(0.5)])
    }

    fn swap(&mut self, version: usize) -> Option<[Way; 2]> {
        let other = self.landscape.draw(version, self.random).filter(|&other| other != version)?;
        let rename = |name: usize| {
            if name == version {
                other
            } else if name == other {
                version
            } else {
                name
            }
        };
        let children = [version, other].into_iter().flat_map(|parent| self.ledger.children(parent)).copied();
        for child in children.chain([version, other]).sorted_unstable().dedup() {
            self.remember(child);
            self.history.first[child] = rename(self.history.first[child]);
            self.history.second[child] = self.history.second[child].map(rename);
        }
        self.history.first.swap(version, other);
        self.history.second.swap(version, other);
        Some(EVEN)
    }
}
