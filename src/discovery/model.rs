//! Weighted families, arranged for sums over those that fit an order.

use std::sync::OnceLock;

use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use super::{
    Knowledge,
    ancestry::Graph,
    families::{Families, Places},
    logs::{self, NEVER},
    satellites::{Drawn, Satellites},
    sieve::{Block, Link, Sieve},
};

/// Every variable's families. A family's index counts the listed ones first, and then the satellites.
#[derive(Serialize, Deserialize)]
pub struct Model {
    /// Heaviest first. Sieves, links and selections hold only these.
    pub families: Vec<Families>,
    pub satellites: Vec<Satellites>,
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
        let satellites = families.iter().map(|_| Satellites::default()).collect();
        Self { families, satellites, depth, sieves: OnceLock::new(), links: OnceLock::new() }
    }

    pub fn with(self, satellites: Vec<Satellites>) -> Self {
        Self { satellites, ..self }
    }

    /// The parents in any family.
    pub fn parents(&self, child: usize, family: usize) -> impl Iterator<Item = usize> {
        let (base, further) = self.parts(child, family);
        self.families[child].parents(base).chain(further)
    }

    /// The listed family that is a family's base or itself, and its further parents.
    #[inline]
    pub fn parts(&self, child: usize, family: usize) -> (usize, impl Iterator<Item = usize>) {
        let (satellites, satellite) = (&self.satellites[child], family.checked_sub(self.families[child].len()));
        let further = satellite.into_iter().flat_map(|satellite| satellites.further(satellite));
        (satellite.map_or(family, |satellite| satellites.base_of(satellite)), further)
    }

    /// The log of the weight of an order, satellites included, but for its prior.
    pub fn log_weight(&self, places: &Places) -> f64 {
        let own = |(child, satellites): (usize, &Satellites)| {
            let (before, mut total) = (Before(places, places[child]), 0.0);
            let top = self.all(child).visit(before, |base, weight| total += weight * satellites.multiple(base, before));
            top + libm::log(total)
        };
        self.satellites.iter().enumerate().map(own).sum()
    }

    /// Draws a graph that fits an order of some weight. For each child, `each` gets families with weights whose shares
    /// are on average their probabilities: all the listed ones that fit, unless a satellite was drawn.
    pub fn draw_graph(
        &self,
        places: &Places,
        rng: &mut impl Rng,
        mut each: impl FnMut(usize, &[(usize, f64)]),
    ) -> Graph {
        let mut fitting = Vec::new();
        let draw = |child: usize| {
            let before = Before(places, places[child]);
            fitting.clear();
            self.all(child).shallow().visit(before, |family, weight| fitting.push((family, weight)));
            assert!(!fitting.is_empty(), "a state of some weight has a family for every variable");
            let family = match self.satellites[child].draw(&fitting, before, rng) {
                Drawn::Base(family) => family,
                Drawn::Satellite(index) => {
                    fitting.clear();
                    fitting.push((self.families[child].len() + index, 1.0));
                    fitting[0].0
                }
            };
            each(child, &fitting);
            family as u32
        };
        (0..self.variables()).map(draw).collect()
    }

    pub fn variables(&self) -> usize {
        self.families.len()
    }

    /// The number of listed families.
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
                self.sieve(child).link(child, families, &mut links);
            }
            links
        };
        &self.links.get_or_init(build)[parent]
    }

    /// All of a child's families.
    #[inline]
    pub fn all(&self, child: usize) -> Selection<'_> {
        let (families, sieve) = (&self.families[child], self.sieve(child));
        Selection { families, sieve, blocks: &sieve.blocks, barred: None, depth: self.depth, floor: NEVER, power: 1.0 }
    }

    /// The families of a link.
    #[inline]
    pub fn linked<'a>(&'a self, link: &'a Link) -> Selection<'a> {
        Selection { blocks: &link.blocks, ..self.all(link.child) }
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
    blocks: &'a [Block],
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
    fn shallow(self) -> Self {
        Self { depth: self.depth.min(16.0), ..self }
    }

    /// Raises the weights to a power.
    pub fn tempered(self, power: f64) -> Self {
        Self { power, depth: self.depth / power, ..self }
    }

    /// Whether a family that has no barred parent fits.
    #[inline]
    fn fits(&self, block: &Block, family: usize, Before(places, limit): Before) -> bool {
        !self.sieve.has_rare(block, family) || self.families.last_place(family, places) < limit
    }

    /// The heaviest family that fits.
    pub fn best(&self, before: Before) -> Option<usize> {
        let barred = self.sieve.barred(before);
        let best = |block| self.sieve.unbarred(block, barred).find(|&family| self.fits(block, family, before));
        self.blocks.iter().find_map(best)
    }

    /// Visits the families that fit and matter, with their weights relative to the first. Returns the log of that.
    #[inline]
    pub fn visit(&self, before: Before, mut visit: impl FnMut(usize, f64)) -> f64 {
        let barred = self.barred.unwrap_or_else(|| self.sieve.barred(before));
        let (mut top, mut floor) = (NEVER, self.floor);
        'sum: for block in self.blocks {
            if block.top < floor {
                break;
            }
            for family in self.sieve.unbarred(block, barred) {
                let weight = self.families.weights[family];
                if weight < floor {
                    break 'sum;
                } else if !self.fits(block, family, before) {
                    continue;
                } else if top == NEVER {
                    (top, floor) = (weight, logs::max(floor, (weight - self.depth).next_up()));
                    visit(family, 1.0);
                } else {
                    visit(family, logs::exp(self.power * (weight - top)));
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
