//! One order of the variables, and the move that takes a variable out and draws its place anew.

use std::ops::Range;

use rand::{Rng, RngExt};

use super::{
    families::Places,
    logs::{self, NEVER},
    model::{Before, Model},
    prior::OrderWeights,
    subsets::ones,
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

/// What changes for the moved variable from one place to the next.
#[derive(Clone, Copy)]
struct Change {
    /// What the variable that it passes gains from having the moved one before it.
    gain: f64,
    /// Its families that fit from here on: the log weight of the first, and their multiple of that.
    arrival: (f64, f64),
}

/// The places in reach at which anything changes. They are few, so a move does not visit the others.
struct Changes {
    marks: [u64; REACH / 64],
    at: [Change; REACH],
}

impl Default for Changes {
    fn default() -> Self {
        Self { marks: [0; REACH / 64], at: [Self::NONE; REACH] }
    }
}

impl Changes {
    const NONE: Change = Change { gain: 0.0, arrival: (NEVER, 0.0) };

    #[inline]
    fn mark(&mut self, place: usize) -> &mut Change {
        self.marks[place / 64] |= 1 << (place % 64);
        &mut self.at[place]
    }

    /// Takes them out, from the first place on.
    #[inline]
    fn drain(&mut self, mut each: impl FnMut(usize, Change)) {
        for (word, marks) in std::mem::take(&mut self.marks).into_iter().enumerate() {
            for place in ones(marks).map(|bit| 64 * word + bit) {
                each(place, std::mem::replace(&mut self.at[place], Self::NONE));
            }
        }
    }
}

/// Neighbouring places, in all of which the moved variable gives the order the same weight.
struct Span {
    start: usize,
    /// The variable that it passes to get here, what that loses by it, and the log odds against that.
    passed: usize,
    gain: f64,
    log_odds: f64,
    /// The log of its own α here.
    own: f64,
}

/// Working memory for moves.
#[derive(Default)]
pub struct Scratch {
    changes: Changes,
    /// The log weight of some of the moved variable's families, the place from which each fits, and that of its last
    /// parent.
    leaders: Vec<(f64, usize, u16)>,
    spans: Vec<Span>,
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
            self.find_gains(model, variable, start..end, &mut scratch.changes);
            if !self.pinned[variable] {
                self.find_arrivals(model, variable, start..end, scratch);
            }
            self.find_spans(model, prior, variable, start..end, scratch);
            if !self.relocate(place - start, start..end, power, scratch, rng) {
                continue;
            }
            let place = self.places[variable];
            self.barred[variable] = model.sieve(variable).barred(Before(&self.places, place));
            for link in model.links(variable) {
                let is_later = self.places[link.child] < place;
                self.barred[link.child] = self.barred[link.child] & !link.bit | if is_later { link.bit } else { 0 };
            }
        }
    }

    fn find_gains(&mut self, model: &Model, variable: usize, stretch: Range<usize>, changes: &mut Changes) {
        let home = std::mem::take(&mut self.places[variable]);
        for link in model.links(variable).iter().filter(|link| !self.pinned[link.child]) {
            let (place, sum) = (self.places[link.child], self.sums[link.child]);
            if !stretch.contains(&(usize::from(place) - 1)) {
                continue;
            }
            let barred = self.barred[link.child];
            let with = model.linked(link).barring(barred & !link.bit).beside(sum).sum(Before(&self.places, place));
            if with == NEVER {
                continue;
            }
            changes.mark(usize::from(place - u16::from(place > home)) - stretch.start).gain = if place < home {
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

    fn find_arrivals(&self, model: &Model, variable: usize, stretch: Range<usize>, scratch: &mut Scratch) {
        let (Scratch { changes, leaders, .. }, families) = (scratch, &model.families[variable]);
        let (home, sieve) = (self.places[variable], model.sieve(variable));
        // A family that arrives no sooner than a far heavier one adds nothing. `leaders` holds the heaviest family that
        // arrives sooner than all before it, and the first `passed` of them are far heavier by now.
        leaders.clear();
        let past_reach = stretch.end as u16 + 1;
        let (mut barred, mut passed) = (sieve.barred(Before(&self.places, past_reach)), 0);
        for block in &sieve.blocks {
            let outweighed =
                leaders[passed..].iter().take_while(|(weight, ..)| block.top < weight - model.depth).count();
            if outweighed > 0 {
                passed += outweighed;
                let (_, first, last) = leaders[passed - 1];
                if first == 0 {
                    break;
                }
                barred = sieve.barred(Before(&self.places, last));
            }
            for family in sieve.unbarred(block, barred) {
                // The first place at which the family fits, once the variable has left its own.
                let (weight, last) = (families.weights[family], families.last_place(family, &self.places));
                let first = usize::from(last - u16::from(last > home)).saturating_sub(stretch.start);
                if first >= stretch.len() {
                    continue;
                }
                let (top, multiple) = &mut changes.mark(first).arrival;
                if *top == NEVER {
                    (*top, *multiple) = (weight, 1.0);
                    if leaders.last().is_none_or(|&(_, soonest, _)| first < soonest) {
                        leaders.push((weight, first, last));
                    }
                } else if weight > *top - model.depth {
                    *multiple += logs::exp(weight - *top);
                }
            }
        }
    }

    /// Cuts the stretch at its changes, and at each variable with a belief about its order and the moved one's.
    fn find_spans(
        &self,
        model: &Model,
        prior: &OrderWeights,
        variable: usize,
        stretch: Range<usize>,
        scratch: &mut Scratch,
    ) {
        let (Scratch { changes, spans, .. }, log_odds) = (scratch, prior.log_odds(variable));
        let home = usize::from(self.places[variable]) - 1 - stretch.start;
        let passed = |place: usize| self.variables[stretch.start + place - usize::from((1..=home).contains(&place))];
        if let Some(odds) = log_odds {
            (1..stretch.len()).filter(|&place| odds[passed(place)] != 0.0).for_each(|place| _ = changes.mark(place));
        }
        changes.mark(0);
        spans.clear();
        let (mut top, mut multiple, mut own) = (NEVER, 0.0, if self.pinned[variable] { 0.0 } else { NEVER });
        changes.drain(|start, Change { gain, arrival: (new_top, new_multiple) }| {
            if new_top > top - model.depth {
                (top, multiple) = if new_top - model.depth > top {
                    (new_top, new_multiple)
                } else if new_top > top {
                    (new_top, new_multiple + multiple * logs::exp(top - new_top))
                } else {
                    (top, multiple + new_multiple * logs::exp(new_top - top))
                };
                own = if multiple > 1.0 { top + libm::log(multiple) } else { top };
            }
            let passed = passed(start);
            spans.push(Span { start, passed, gain, log_odds: log_odds.map_or(0.0, |odds| odds[passed]), own });
        });
    }

    /// Draws a new place for the variable at `home` in a stretch, and moves it there. Returns whether that is another.
    fn relocate(
        &mut self,
        home: usize,
        stretch: Range<usize>,
        power: f64,
        Scratch { spans, weights, .. }: &mut Scratch,
        rng: &mut impl Rng,
    ) -> bool {
        let at_home = spans.partition_point(|span| span.start <= home) - 1;
        let end_of = |index: usize| spans.get(index + 1).map_or(stretch.len(), |next| next.start);
        weights.clear();
        weights.extend(spans.iter().map(|span| span.own));
        // Outwards from home, where the weight is finite, so that infinities never meet.
        let (mut leftwards, mut rightwards) = (0.0, 0.0);
        for index in (0..at_home).rev() {
            leftwards += spans[index + 1].gain + spans[index + 1].log_odds;
            weights[index] += leftwards;
        }
        for index in at_home + 1..spans.len() {
            rightwards -= spans[index].gain + spans[index].log_odds;
            weights[index] += rightwards;
        }
        let top = weights.iter().copied().fold(NEVER, logs::max);
        for (index, weight) in weights.iter_mut().enumerate() {
            *weight = logs::exp(power * (*weight - top)) * (end_of(index) - spans[index].start) as f64;
        }
        let index = logs::draw(weights, rng);
        let chosen = rng.random_range(spans[index].start as u32..end_of(index) as u32) as usize;
        let (passed, sign) = if index < at_home { (index..at_home, 1.0) } else { (at_home..index, -1.0) };
        for span in &spans[passed.start + 1..=passed.end] {
            self.sums[span.passed] += sign * span.gain;
            self.log_prior.iter_mut().for_each(|log_prior| *log_prior += sign * span.log_odds);
        }
        let (first, last) = (stretch.start + chosen.min(home), stretch.start + chosen.max(home));
        let variable = self.variables[stretch.start + home];
        self.sums[variable] = spans[index].own;
        if chosen < home {
            self.variables.copy_within(first..last, first + 1);
        } else {
            self.variables.copy_within(first + 1..=last, first);
        }
        self.variables[stretch.start + chosen] = variable;
        self.places.assign(&self.variables[first..=last], first);
        chosen != home
    }
}
