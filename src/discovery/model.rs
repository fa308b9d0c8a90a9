//! Weighted families, arranged for sums over those that fit an order.

use std::{cmp::Reverse, sync::OnceLock};

use itertools::Itertools;

use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use super::{
    Knowledge,
    families::{Families, Places},
    logs::{self, NEVER},
    subsets::ones,
};

/// The bit that stands for all of a child's parents but its 63 commonest.
const RARE: u64 = 1 << 63;

/// A family, with its parents as bits, so that most families that do not fit are passed over at a glance.
#[derive(Clone, Copy)]
pub struct Entry {
    pub bits: u64,
    pub weight: f64,
    pub family: u32,
}

/// One child's families, heaviest first.
pub struct Sieve {
    /// The parent of each bit.
    pub parents: Vec<u16>,
    pub entries: Vec<Entry>,
}

impl Sieve {
    fn of(families: &Families, variables: usize) -> Self {
        let mut counts = vec![0; variables];
        families.iter().flat_map(|(parents, _)| parents).for_each(|parent| counts[parent] += 1);
        let commonest = counts.iter().positions(|&count| count > 0).sorted_by_key(|&parent| Reverse(counts[parent]));
        let parents = commonest.take(RARE.ilog2() as usize).map(|parent| parent as u16).collect_vec();
        let mut bit_of = vec![RARE; variables];
        parents.iter().enumerate().for_each(|(bit, &parent)| bit_of[usize::from(parent)] = 1 << bit);
        let entries = families.iter().zip(0..).map(|((parents, weight), family)| Entry {
            bits: parents.fold(0, |bits, parent| bits | bit_of[parent]),
            weight,
            family,
        });
        Self { parents, entries: entries.collect() }
    }

    /// The bits of the parents that are too late.
    #[inline]
    pub fn barred(&self, Before(places, limit): Before) -> u64 {
        self.parents.iter().rev().fold(0, |bits, &parent| bits << 1 | u64::from(places[parent.into()] >= limit))
    }
}

/// Entries are sifted so many at a time.
pub const BLOCK: usize = 16;

/// The entries of a block that have no barred parent. Testing them all first spares a branch that cannot be predicted.
#[inline]
pub fn unbarred(block: &[Entry], barred: u64) -> impl Iterator<Item = &Entry> {
    let free = block.iter().rev().fold(0, |free, entry| free << 1 | u64::from(entry.bits & barred == 0));
    ones(free).map(|index| &block[index])
}

/// The families of one child that hold a certain parent, heaviest first.
pub struct Link {
    pub child: usize,
    /// The parent's bit in the child's sieve, or 0 if it has none of its own.
    pub bit: u64,
    entries: Vec<Entry>,
}

/// Every variable's families, heaviest first.
#[derive(Serialize, Deserialize)]
pub struct Model {
    pub families: Vec<Families>,
    /// A sum leaves out terms this many nats below its largest. At 0, sums become maxima.
    pub depth: f64,
    /// By child. Each worker builds these and the links for itself, as that is quicker than sending them.
    #[serde(skip)]
    sieves: OnceLock<Vec<Sieve>>,
    /// By parent.
    #[serde(skip)]
    links: OnceLock<Vec<Vec<Link>>>,
}

/// Which families count: those whose parents all stand before a place.
#[derive(Clone, Copy)]
pub struct Before<'a>(pub &'a Places, pub u16);

impl Model {
    /// Takes lists that are sorted.
    pub fn new(families: Vec<Families>, depth: f64) -> Self {
        Self { families, depth, sieves: OnceLock::new(), links: OnceLock::new() }
    }

    pub fn variables(&self) -> usize {
        self.families.len()
    }

    /// The number of families.
    pub fn size(&self) -> usize {
        self.families.iter().map(Families::len).sum()
    }

    #[inline]
    pub fn sieve(&self, child: usize) -> &Sieve {
        &self
            .sieves
            .get_or_init(|| self.families.iter().map(|families| Sieve::of(families, self.variables())).collect())[child]
    }

    /// The possible edges out of `parent`, by child.
    pub fn links(&self, parent: usize) -> &[Link] {
        let build = || {
            let mut links: Vec<Vec<Link>> = self.families.iter().map(|_| Vec::new()).collect();
            for (child, families) in self.families.iter().enumerate() {
                let sieve = self.sieve(child);
                for &entry in &sieve.entries {
                    for parent in families.parents(entry.family as usize) {
                        if let Some(link) = links[parent].last_mut().filter(|link| link.child == child) {
                            link.entries.push(entry);
                        } else {
                            let bit = sieve.parents.iter().position(|&common| usize::from(common) == parent);
                            links[parent].push(Link {
                                child,
                                bit: bit.map_or(0, |bit| 1 << bit),
                                entries: vec![entry],
                            });
                        }
                    }
                }
            }
            links
        };
        &self.links.get_or_init(build)[parent]
    }

    /// All of a child's families.
    #[inline]
    pub fn all(&self, child: usize) -> Selection<'_> {
        let (families, sieve) = (&self.families[child], self.sieve(child));
        Selection {
            families,
            sieve,
            entries: &sieve.entries,
            barred: None,
            depth: self.depth,
            floor: NEVER,
            power: 1.0,
        }
    }

    /// The families of a link.
    #[inline]
    pub fn linked<'a>(&'a self, link: &'a Link) -> Selection<'a> {
        Selection { entries: &link.entries, ..self.all(link.child) }
    }

    /// An order that has some weight, as near to `wish` as is easy. If there is none, a variable that fits nowhere.
    pub fn feasible_order(&self, knowledge: &Knowledge, mut wish: Vec<usize>) -> Result<Vec<usize>, usize> {
        let successors = knowledge.successors(self.variables());
        let mut waiting = vec![0; self.variables()];
        successors.iter().flatten().for_each(|&later| waiting[later] += 1);
        let (mut order, mut places) = (Vec::new(), Places::of(&wish));
        while let Some(&first) = wish.first() {
            let placed = order.len();
            wish.retain(|&variable| {
                let ready = waiting[variable] == 0 && self.all(variable).best(Before(&places, 1)).is_some();
                if ready {
                    order.push(variable);
                    places[variable] = 0;
                    successors[variable].iter().for_each(|&later| waiting[later] -= 1);
                }
                !ready
            });
            if order.len() == placed {
                return Err(wish.into_iter().find(|&variable| waiting[variable] == 0).unwrap_or(first));
            }
        }
        Ok(order)
    }
}

/// Some of one child's families, heaviest first.
#[derive(Clone)]
pub struct Selection<'a> {
    families: &'a Families,
    sieve: &'a Sieve,
    entries: &'a [Entry],
    barred: Option<u64>,
    depth: f64,
    floor: f64,
    power: f64,
}

impl Selection<'_> {
    /// Takes what [`Sieve::barred`] would give, from a caller that keeps it.
    pub fn barring(self, bits: u64) -> Self {
        Self { barred: Some(bits), ..self }
    }

    /// Leaves out those that are negligible beside this log weight.
    pub fn beside(self, weight: f64) -> Self {
        Self { floor: weight - self.depth, ..self }
    }

    /// Leaves out those that a few thousand draws would not find.
    pub fn shallow(self) -> Self {
        Self { depth: self.depth.min(16.0), ..self }
    }

    /// Raises the weights to a power.
    pub fn tempered(self, power: f64) -> Self {
        Self { power, depth: self.depth / power, ..self }
    }

    /// Whether a family that has no barred parent fits.
    #[inline]
    fn fits(&self, entry: &Entry, Before(places, limit): Before) -> bool {
        entry.bits & RARE == 0 || self.families.last_place(entry.family as usize, places) < limit
    }

    /// The heaviest family that fits.
    pub fn best(&self, before: Before) -> Option<usize> {
        let barred = self.sieve.barred(before);
        let best = self.entries.iter().find(|entry| entry.bits & barred == 0 && self.fits(entry, before));
        best.map(|entry| entry.family as usize)
    }

    /// Visits the families that fit and matter, with their weights relative to the first. Returns the log of that.
    #[inline]
    pub fn visit(&self, before: Before, mut visit: impl FnMut(usize, f64)) -> f64 {
        let barred = self.barred.unwrap_or_else(|| self.sieve.barred(before));
        let (mut top, mut floor) = (NEVER, self.floor);
        'sum: for block in self.entries.chunks(BLOCK) {
            if block[0].weight < floor {
                break;
            }
            for entry in unbarred(block, barred) {
                if entry.weight < floor {
                    break 'sum;
                } else if !self.fits(entry, before) {
                    continue;
                } else if top == NEVER {
                    (top, floor) = (entry.weight, floor.max((entry.weight - self.depth).next_up()));
                    visit(entry.family as usize, 1.0);
                } else {
                    visit(entry.family as usize, logs::exp(self.power * (entry.weight - top)));
                }
            }
        }
        self.power * top
    }

    /// The log of the total weight that fits.
    #[inline]
    pub fn sum(&self, before: Before) -> f64 {
        let mut total = 0.0;
        let top = self.visit(before, |_, weight| total += weight);
        if total > 1.0 { top + libm::log(total) } else { top }
    }

    /// Draws one family that fits. Returns it with the log of their total weight.
    pub fn draw(&self, before: Before, rng: &mut impl Rng) -> Option<(usize, f64)> {
        // One pass is enough: a choice made at some total survives until that total has grown by a factor of 1/uniform.
        let (mut chosen, mut total, mut expiry) = (None, 0.0, 0.0);
        let top = self.visit(before, |family, weight| {
            total += weight;
            if total > expiry {
                (chosen, expiry) = (Some(family), total / rng.random::<f64>());
            }
        });
        chosen.map(|family| (family, top + libm::log(total)))
    }

    /// Draws one family where one is known to fit.
    pub fn draw_fitting(&self, before: Before, rng: &mut impl Rng) -> usize {
        self.draw(before, rng).expect("a state of some weight has a family for every variable").0
    }
}
