//! The two passes over the subsets of a bucket (Koivisto, 2006).
//!
//! The forward pass stores one number a set: the weight of all orders of it. The backward pass sends probability down
//! from the whole set, so it knows which pages hold none to speak of, and skips them.

use std::{collections::BinaryHeap, ops::Index};

use rand::Rng;
use wide::f32x4;

use super::{
    steps::{Page, Steps},
    stream::{LOW_BITS, PAGE, Stream},
};
use crate::discovery::{
    Error, logs,
    scaled::{Lanes, Scaled},
    subsets::ones,
};

/// All the probability that the backward pass may drop.
const NEGLIGIBLE: f32 = 1e-7;
/// Progress is reported once in this many pages.
const PAGES_A_REPORT: usize = 1 << 12;
/// The share of the time that the forward pass usually takes.
const FORWARD_SHARE: f64 = 0.7;

/// Hears how far a long sum has come, and may end it.
pub type Watch<'a> = &'a dyn Fn(f64) -> Result<(), Error>;

/// For each set of a page, the probability that an order begins with it.
type Mass = [f32x4; PAGE / 4];

/// The forward sums, in chunks. WebAssembly allocates under 2 GB at once, and the backward pass reuses what it frees.
#[derive(Default)]
struct Store(Vec<Vec<Page>>);

impl Store {
    const CHUNK: usize = 1 << 14;

    /// Adds the page at `index`, of `count` in all.
    fn push(&mut self, index: usize, count: usize, page: Page) {
        if index.is_multiple_of(Self::CHUNK) {
            self.0.push(Vec::with_capacity(Self::CHUNK.min(count - index)));
        }
        self.0[index / Self::CHUNK].push(page);
    }

    fn free_after(&mut self, index: usize) {
        self.0.truncate(index / Self::CHUNK + 1);
    }
}

impl Index<usize> for Store {
    type Output = Page;
    #[inline]
    fn index(&self, index: usize) -> &Page {
        &self.0[index / Self::CHUNK][index % Self::CHUNK]
    }
}

/// The result of the forward pass.
pub struct Lattice {
    members: usize,
    keys: Vec<u64>,
    pages: Store,
    steps: Steps,
}

impl Lattice {
    pub fn forward(members: usize, keys: Vec<u64>, steps: Steps, watch: Watch) -> Result<Self, Error> {
        let mut lattice = Self { members, pages: Store::default(), keys, steps };
        for index in 0..lattice.keys.len() {
            if (index + 1) % PAGES_A_REPORT == 0 {
                watch(FORWARD_SHARE * index as f64 / lattice.keys.len() as f64)?;
            }
            lattice.steps.load(lattice.keys[index]);
            lattice.pages.push(index, lattice.keys.len(), lattice.sum_page(index));
        }
        Ok(lattice)
    }

    /// The page whose sets are those of another without one high child, if any order begins with them.
    fn without(&self, index: usize, child: usize) -> Option<usize> {
        let (key, bit) = (self.keys[index], 1 << (child - LOW_BITS));
        // Keys ascend, so it is no further back than this, and exactly there if no page is left out.
        let start = (index as u64).saturating_sub(bit) as usize;
        if self.keys[start] == key ^ bit {
            return Some(start);
        }
        self.keys[start..index].binary_search(&(key ^ bit)).ok().map(|offset| start + offset)
    }

    /// The number of sets in a page that are in use.
    fn width(&self) -> usize {
        1 << self.members.min(LOW_BITS)
    }

    fn sum_page(&self, index: usize) -> Page {
        let mut page = Page::ZERO;
        if index == 0 {
            page.set(0, Scaled::ONE);
        }
        for child in ones(self.keys[index] << LOW_BITS) {
            if let Some(source) = self.without(index, child) {
                let terms = self.pages[source].0.iter().zip(&self.steps.of(child).0);
                page.0.iter_mut().zip(terms).for_each(|(sum, (&before, &step))| *sum = *sum + before * step);
            }
        }
        for quad in 0..self.width().div_ceil(4) {
            for bit in ones(quad as u64) {
                page.0[quad] = page.0[quad] + page.0[quad ^ 1 << bit] * self.steps.of(bit + 2).0[quad];
            }
            // The two lowest bits lie within one vector.
            let (sums, first, second) = (page.0[quad], self.steps.of(0).0[quad], self.steps.of(1).0[quad]);
            let [low, high] = [(1, first), (2, second)].map(|(set, step)| sums.get(set) + sums.get(0) * step.get(set));
            let both = sums.get(3) + high * first.get(3) + low * second.get(3);
            page.0[quad] = Lanes::new([sums.get(0), low, high, both]).normal();
        }
        page
    }

    /// Gives `sums` the factor that turns each family's weight into its probability, and draws orders of the bits.
    pub fn backward(
        mut self,
        sums: &mut Stream,
        draws: usize,
        rng: &mut impl Rng,
        watch: Watch,
    ) -> Result<Vec<Vec<usize>>, Error> {
        let whole = u64::MAX >> (64 - self.members);
        let mut pending: Vec<Option<Box<Mass>>> = vec![None; self.keys.len()];
        let last = self.width() - 1;
        pending[self.keys.len() - 1].get_or_insert_default()[last / 4].as_mut_array()[last % 4] = 1.0;
        let mut orders = vec![vec![0; self.members]; draws];
        // Each order is drawn from its end, and waits at the set of what is left.
        let mut waiting: BinaryHeap<_> = (0..draws).map(|draw| (whole, draw)).collect();
        for index in (0..self.keys.len()).rev() {
            if (index + 1) % PAGES_A_REPORT == 0 {
                watch(1.0 - (1.0 - FORWARD_SHARE) * index as f64 / self.keys.len() as f64)?;
            }
            self.pages.free_after(index);
            let key = self.keys[index];
            let here = |&(set, _): &(u64, usize)| set >> LOW_BITS == key;
            let Some(mass) = pending[index].take().or_else(|| waiting.peek().is_some_and(here).then(Box::default))
            else {
                continue;
            };
            self.steps.load(key);
            sums.seek_transposed(key);
            self.spread(index, &mass, &mut pending, sums);
            while let Some((mut set, draw)) = waiting.peek().copied().filter(here) {
                waiting.pop();
                while set != 0 && set >> LOW_BITS == key {
                    let child = self.draw_last(index, set, rng);
                    set ^= 1 << child;
                    orders[draw][set.count_ones() as usize] = child;
                }
                waiting.extend((set != 0).then_some((set, draw)));
            }
        }
        sums.seek_transposed(0);
        Ok(orders)
    }

    /// Passes a page's probability on to the sets with one child less, and to the families of that child.
    fn spread(&mut self, index: usize, mass: &Mass, pending: &mut [Option<Box<Mass>>], sums: &mut Stream) {
        let (key, forward) = (self.keys[index], &self.pages[index]);
        // The weight of all ways to go on from each set, over the total.
        let mut onward = Page(std::array::from_fn(|quad| forward.0[quad].under(mass[quad])));
        for quad in (0..self.width().div_ceil(4)).rev() {
            let (sums, first, second) = (onward.0[quad], self.steps.of(0).0[quad], self.steps.of(1).0[quad]);
            let [low, high] = [(1, second), (2, first)].map(|(set, step)| sums.get(set) + sums.get(3) * step.get(3));
            let none = sums.get(0) + low * first.get(1) + high * second.get(2);
            onward.0[quad] = Lanes::new([none, low, high, sums.get(3)]).normal();
            for bit in ones(quad as u64) {
                let rest = quad ^ 1 << bit;
                onward.0[rest] = onward.0[rest] + onward.0[quad] * self.steps.of(bit + 2).0[quad];
            }
        }
        let least = NEGLIGIBLE / (self.keys.len() * self.members) as f32;
        for group in self.steps.groups(key) {
            let mut around = [Page::ZERO; 4];
            for (child, around) in Steps::children(group).zip(&mut around) {
                if child < LOW_BITS {
                    for set in (0..self.width()).filter(|set| set >> child & 1 == 1) {
                        around.set(set, onward.get(set) * forward.get(set ^ 1 << child));
                    }
                } else if key >> (child - LOW_BITS) & 1 == 1
                    && let Some(source) = self.without(index, child)
                {
                    around.0 = std::array::from_fn(|quad| onward.0[quad] * self.pages[source].0[quad]);
                    let flow: Mass =
                        std::array::from_fn(|quad| (around.0[quad] * self.steps.of(child).0[quad]).plain());
                    if pending[source].is_some() || flow.iter().sum::<f32x4>().reduce_add() >= least {
                        pending[source].get_or_insert_default().iter_mut().zip(flow).for_each(|(to, flow)| *to += flow);
                    }
                }
            }
            self.steps.unload(key, group, &around, sums);
        }
    }

    /// Draws the last member of an order of a set in the loaded page.
    fn draw_last(&self, index: usize, set: u64, rng: &mut impl Rng) -> usize {
        let low = set as usize % PAGE;
        let mut shares = [0.0; 64];
        for child in ones(set) {
            let rest = match child {
                ..LOW_BITS => self.pages[index].get(low ^ 1 << child),
                _ => self.without(index, child).map_or(Scaled::ZERO, |source| self.pages[source].get(low)),
            };
            shares[child] = (rest * self.steps.of(child).get(low)).over(self.pages[index].get(low)).into();
        }
        logs::draw(&shares[..self.members], rng)
    }
}
