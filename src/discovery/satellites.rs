//! The families that only add a parent or two that the data do not ask for.
//!
//! They are nearly all of a model, and decide no order. Each is kept with its base, the subset that outweighs it, and
//! is looked at only in an order where that base matters.

use std::ops::Range;

use itertools::Itertools;
use rand::{Rng, RngExt};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{
    families::{Families, NOBODY, Places, key},
    logs,
    model::Before,
};

/// A family is a satellite if a subset outweighs it by this many nats.
const MARGIN: f64 = 2.0;

/// Single parents that may be added to some sets, by the sets' keys, with the log weight that each adds.
pub type Additions = FxHashMap<u64, Vec<(u16, f64)>>;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Satellite {
    /// Its parents beyond those of its base.
    further: [u16; 2],
    /// Its weight and that of the base's earlier satellites, as a multiple of the base's.
    running_total: f32,
}

/// One child's satellites, by base.
#[derive(Default, Serialize, Deserialize)]
pub struct Satellites {
    all: Vec<Satellite>,
    /// Where each base's end.
    ends: Vec<u32>,
}

impl Satellites {
    /// Splits a sorted list into its bases and their satellites.
    pub fn split(families: &Families, additions: &Additions) -> (Families, Self) {
        let (mut bases, mut orbits) = (Vec::new(), vec![Vec::new(); families.len()]);
        for (family, base) in families.heaviest_within().into_iter().enumerate() {
            let own = additions.get(&key(families.parents(family)));
            let gain = families.weights[family] - families.weights[base];
            let mut further = families.parents(family).filter(|parent| !families.parents(base).contains(parent));
            let [one, other, third] = [(); 3].map(|()| further.next().map_or(NOBODY, |parent| parent as u16));
            if own.is_none() && gain <= -MARGIN && third == NOBODY {
                orbits[base].push(([one, other], gain));
            } else {
                bases.push(family);
                orbits[family].extend(own.into_iter().flatten().map(|&(parent, gain)| ([parent, NOBODY], gain)));
            }
        }
        let mut satellites = Self { all: Vec::with_capacity(orbits.iter().map(Vec::len).sum()), ends: Vec::new() };
        for &base in &bases {
            let mut total = 0.0;
            satellites.all.extend(orbits[base].iter().map(|&(further, gain)| {
                total += logs::exp(gain);
                Satellite { further, running_total: total as f32 }
            }));
            satellites.ends.push(satellites.all.len() as u32);
        }
        (families.select(&bases), satellites)
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    #[inline]
    fn range(&self, base: usize) -> Range<usize> {
        let end = |base: usize| self.ends.get(base).map_or(0, |&end| end as usize);
        end(base.wrapping_sub(1))..end(base)
    }

    pub fn base_of(&self, satellite: usize) -> usize {
        self.ends.partition_point(|&end| end as usize <= satellite)
    }

    /// A satellite's parents beyond those of its base.
    #[inline]
    pub fn further(&self, satellite: usize) -> impl Iterator<Item = usize> + Clone + use<> {
        self.all[satellite].further.into_iter().take_while(|&parent| parent != NOBODY).map(usize::from)
    }

    /// A base's satellites, with the last place of their further parents, and their weights as multiples of its own.
    #[inline]
    pub fn of(&self, base: usize, places: &Places) -> impl Iterator<Item = (usize, u16, f32)> {
        let (range, mut earlier) = (self.range(base), 0.0);
        self.all[range.clone()].iter().zip(range).map(
            move |(&Satellite { further: [one, other], running_total }, index)| {
                let share = running_total - std::mem::replace(&mut earlier, running_total);
                (index, places[one.into()].max(places[other.into()]), share)
            },
        )
    }

    /// The weight of a base that fits and of its satellites that do, as a multiple of its own.
    #[inline]
    pub fn multiple(&self, base: usize, Before(places, limit): Before) -> f64 {
        let shares = self.of(base, places).map(|(_, last, share)| f32::from(last < limit) * share);
        1.0 + f64::from(shares.sum::<f32>())
    }

    /// Draws among some bases that fit, with their weights, and their satellites that do. It draws among all
    /// satellites until one fits, which spares visiting them.
    #[inline]
    pub fn draw(&self, bases: &[(usize, f64)], Before(places, limit): Before, rng: &mut impl Rng) -> Drawn {
        let all_of = |base: usize| &self.all[self.range(base)];
        let most = |&(base, weight): &(usize, f64)| {
            weight * (1.0 + all_of(base).last().map_or(0.0, |last| f64::from(last.running_total)))
        };
        let total: f64 = bases.iter().map(most).sum();
        loop {
            let mut left = total * rng.random::<f64>();
            for base in bases {
                if left >= most(base) {
                    left -= most(base);
                    continue;
                } else if left < base.1 {
                    return Drawn::Base(base.0);
                }
                let (satellites, share) = (all_of(base.0), (left / base.1 - 1.0) as f32);
                let index = satellites.partition_point(|satellite| satellite.running_total <= share);
                let fits =
                    |satellite: &Satellite| satellite.further.iter().all(|&parent| places[parent.into()] < limit);
                if satellites.get(index).is_some_and(fits) {
                    return Drawn::Satellite(self.range(base.0).start + index);
                }
                break;
            }
        }
    }
}

/// A family, by its index among those of its kind.
pub enum Drawn {
    Base(usize),
    Satellite(usize),
}
