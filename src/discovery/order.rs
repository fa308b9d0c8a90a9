//! One order of the variables, and the move that takes a variable out and draws its place anew.

use rand::{Rng, RngExt};

use super::{
    families::Places,
    logs::{self, NEVER},
    model::{BLOCK, Before, Model, unbarred},
    prior::OrderWeights,
};

/// A variable moves within a stretch of at most this many, so a sweep is linear in the number of variables.
pub const REACH: usize = 256;

/// An order, with the weight that a model gives it.
pub struct Order {
    pub variables: Vec<usize>,
    pub places: Places,
    /// The log of each variable's α: the total weight of its families that fit.
    sums: Vec<f64>,
    /// The bits of each variable's possible parents that come after it.
    barred: Vec<u64>,
    /// The log of the order prior, if it has been worked out since the last move.
    log_prior: Option<f64>,
    /// Whether each variable keeps one family, in place of the sum over the model's. Its α is then not kept up.
    pinned: Vec<bool>,
    /// Each variable's parents and children in those families, which it cannot pass.
    ties: Vec<Vec<usize>>,
}

/// Working memory for moves, with one entry for each place in reach.
#[derive(Default)]
pub struct Scratch {
    /// What the variable there gains from having the moved one before it.
    gains: Vec<f64>,
    /// The moved variable's families that fit from there on: the log weight of the first, and their multiple of that.
    arrivals: Vec<(f64, f64)>,
    /// The log weight of some of those families, the place from which each fits, and that of its last parent.
    leaders: Vec<(f64, usize, u16)>,
    /// The log of its α there.
    own: Vec<f64>,
    weights: Vec<f64>,
}

impl Order {
    /// Takes an order that has some weight.
    pub fn new(variables: Vec<usize>, model: &Model) -> Self {
        let (pinned, ties) = (vec![false; variables.len()], vec![Vec::new(); variables.len()]);
        let mut order = Self {
            places: Places::of(&variables),
            variables,
            sums: Vec::new(),
            barred: Vec::new(),
            log_prior: None,
            pinned,
            ties,
        };
        order.weigh(model);
        order
    }

    /// Weighs the order anew, after a change from outside.
    pub fn weigh(&mut self, model: &Model) {
        let before = |child: usize| Before(&self.places, self.places[child]);
        self.barred = (0..model.variables()).map(|child| model.sieve(child).barred(before(child))).collect();
        self.sums = self
            .barred
            .iter()
            .enumerate()
            .map(|(child, &bits)| model.all(child).barring(bits).sum(before(child)))
            .collect();
        self.log_prior = None;
    }

    /// Frees every variable.
    pub fn unpin(&mut self, model: &Model) {
        for (child, _) in self.pinned.iter().enumerate().filter(|(_, pinned)| **pinned) {
            self.sums[child] =
                model.all(child).barring(self.barred[child]).sum(Before(&self.places, self.places[child]));
        }
        self.pinned.fill(false);
        self.ties.iter_mut().for_each(Vec::clear);
    }

    /// Gives a child these parents, which come before it, whatever the model says.
    pub fn pin(&mut self, child: usize, parents: impl Iterator<Item = usize>) {
        self.pinned[child] = true;
        for parent in parents {
            self.ties[parent].push(child);
            self.ties[child].push(parent);
        }
    }

    /// The log of each variable's α under any model.
    pub fn sums_under(&self, model: &Model) -> impl Iterator<Item = f64> {
        (0..model.variables()).map(|child| model.all(child).sum(Before(&self.places, self.places[child])))
    }

    /// The log of the product of all α.
    pub fn log_sums(&self) -> f64 {
        self.sums.iter().sum()
    }

    pub fn log_prior(&mut self, prior: &OrderWeights) -> f64 {
        *self.log_prior.get_or_insert_with(|| prior.log_weight_of(&self.variables))
    }

    /// Moves every variable once, under the posterior raised to `power`.
    pub fn sweep(
        &mut self,
        model: &Model,
        prior: &OrderWeights,
        power: f64,
        scratch: &mut Scratch,
        rng: &mut impl Rng,
    ) {
        let count = self.variables.len();
        for variable in 0..count {
            let place = usize::from(self.places[variable]) - 1;
            // Any place in the stretch would have drawn it with the same chance, so this is still a Gibbs step.
            let end = if count <= REACH { count } else { place + 1 + rng.random_range(0..REACH as u32) as usize };
            let (mut start, mut end) = (end.saturating_sub(REACH), end.min(count));
            for tie in self.ties[variable].iter().map(|&other| usize::from(self.places[other])) {
                if tie <= place { start = start.max(tie) } else { end = end.min(tie - 1) }
            }
            if end - start == 1 {
                continue;
            }
            self.find_gains(model, variable, start, end, scratch);
            self.find_own(model, variable, start, end, scratch);
            self.relocate(prior.log_odds(variable), place - start, start, power, scratch, rng);
            let place = self.places[variable];
            self.barred[variable] = model.sieve(variable).barred(Before(&self.places, place));
            for link in model.links(variable) {
                let is_later = self.places[link.child] < place;
                self.barred[link.child] = self.barred[link.child] & !link.bit | if is_later { link.bit } else { 0 };
            }
        }
    }

    fn find_gains(&mut self, model: &Model, variable: usize, start: usize, end: usize, scratch: &mut Scratch) {
        scratch.gains.clear();
        scratch.gains.resize(end - start, 0.0);
        let home = std::mem::take(&mut self.places[variable]);
        for link in model.links(variable).iter().filter(|link| !self.pinned[link.child]) {
            let (place, sum) = (self.places[link.child], self.sums[link.child]);
            let Some(gain) = scratch.gains.get_mut(usize::from(place).wrapping_sub(start + 1)) else { continue };
            let barred = self.barred[link.child];
            let with = model.linked(link).barring(barred & !link.bit).beside(sum).sum(Before(&self.places, place));
            *gain = if with == NEVER {
                0.0
            } else if place < home {
                logs::add(sum, with, model.depth) - sum
            } else if with < sum - 1.0 {
                -libm::log(1.0 - logs::exp(with - sum))
            } else {
                // Subtracting most of a sum would leave mostly its error.
                self.places[variable] = Places::LAST;
                let without = model.all(link.child).barring(barred | link.bit).sum(Before(&self.places, place));
                self.places[variable] = 0;
                sum - without
            };
        }
        self.places[variable] = home;
    }

    fn find_own(&self, model: &Model, variable: usize, start: usize, end: usize, scratch: &mut Scratch) {
        let (Scratch { arrivals, leaders, own, .. }, families) = (scratch, &model.families[variable]);
        own.clear();
        if self.pinned[variable] {
            return own.resize(end - start, 0.0);
        }
        arrivals.clear();
        arrivals.resize(end - start, (NEVER, 0.0));
        let (home, sieve) = (self.places[variable], model.sieve(variable));
        // A family that arrives no sooner than a far heavier one adds nothing. `leaders` holds the heaviest family that
        // arrives sooner than all before it, and the first `passed` of them are far heavier by now.
        leaders.clear();
        let past_reach = end as u16 + 1;
        let (mut barred, mut passed) = (sieve.barred(Before(&self.places, past_reach)), 0);
        for block in sieve.entries.chunks(BLOCK) {
            let outweighed =
                leaders[passed..].iter().take_while(|(weight, ..)| block[0].weight < weight - model.depth).count();
            if outweighed > 0 {
                passed += outweighed;
                let (_, first, last) = leaders[passed - 1];
                if first == 0 {
                    break;
                }
                barred = sieve.barred(Before(&self.places, last));
            }
            for entry in unbarred(block, barred) {
                // The first place at which the family fits, once the variable has left its own.
                let (weight, last) = (entry.weight, families.last_place(entry.family as usize, &self.places));
                let first = usize::from(last - u16::from(last > home)).saturating_sub(start);
                match arrivals.get_mut(first) {
                    Some(arrival) if arrival.0 == NEVER => {
                        *arrival = (weight, 1.0);
                        if leaders.last().is_none_or(|&(_, soonest, _)| first < soonest) {
                            leaders.push((weight, first, last));
                        }
                    }
                    Some((top, multiple)) if weight > *top - model.depth => *multiple += logs::exp(weight - *top),
                    _ => {}
                }
            }
        }
        let (mut top, mut multiple, mut sum) = (NEVER, 0.0, NEVER);
        own.extend(arrivals.iter().map(|&(new_top, new_multiple)| {
            if new_top > top - model.depth {
                (top, multiple) = if new_top - model.depth > top {
                    (new_top, new_multiple)
                } else if new_top > top {
                    (new_top, new_multiple + multiple * logs::exp(top - new_top))
                } else {
                    (top, multiple + new_multiple * logs::exp(new_top - top))
                };
                sum = if multiple > 1.0 { top + libm::log(multiple) } else { top };
            }
            sum
        }));
    }

    /// Draws a new place for the variable at `home` in the stretch from `start`, and moves it there.
    fn relocate(
        &mut self,
        log_odds: Option<&[f64]>,
        home: usize,
        start: usize,
        power: f64,
        Scratch { gains, own, weights, .. }: &mut Scratch,
        rng: &mut impl Rng,
    ) {
        let stretch = &mut self.variables[start..start + gains.len()];
        let odds = |other: usize| log_odds.map_or(0.0, |odds| odds[other]);
        weights.clone_from(own);
        // Outwards from home, where the weight is finite, so that infinities never meet.
        let (mut leftwards, mut rightwards) = (0.0, 0.0);
        for place in (0..home).rev() {
            leftwards += gains[place] + odds(stretch[place]);
            weights[place] += leftwards;
        }
        for place in home + 1..stretch.len() {
            rightwards -= gains[place] + odds(stretch[place]);
            weights[place] += rightwards;
        }
        let top = weights.iter().fold(NEVER, |top, &weight| if weight > top { weight } else { top });
        let mut last = (f64::NAN, 0.0);
        for weight in weights.iter_mut() {
            if *weight != last.0 {
                last = (*weight, logs::exp(power * (*weight - top)));
            }
            *weight = last.1;
        }
        let chosen = logs::draw(weights, rng);
        self.sums[stretch[home]] = own[chosen];
        let (passed, sign) = if chosen < home { (chosen..home, 1.0) } else { (home + 1..chosen + 1, -1.0) };
        for place in passed {
            self.sums[stretch[place]] += sign * gains[place];
            self.log_prior.iter_mut().for_each(|log_prior| *log_prior += sign * odds(stretch[place]));
        }
        let (first, last) = (chosen.min(home), chosen.max(home));
        let variable = stretch[home];
        if chosen < home {
            stretch.copy_within(first..last, first + 1);
        } else {
            stretch.copy_within(first + 1..=last, first);
        }
        stretch[chosen] = variable;
        self.places.assign(&stretch[first..=last], start + first);
    }
}
