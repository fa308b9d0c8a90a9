//! What one round of a loop shows of a cipher.

use std::ops::RangeInclusive;

use itertools::Itertools;

use super::{
    cells::Cells,
    cipher::{Cipher, MOST_NUMBERS, Side},
    state::State,
    value::{Linear, Root, Term, Value},
};
use crate::native::machine::operation::{Kind, Operand, Operation};

/// An instruction that stores an XOR in an array.
struct Store {
    at: u64,
    terms: [Term; 2],
    to: Option<Linear>,
    size: u8,
}

pub struct Round {
    pub blocks: RangeInclusive<usize>,
    stores: Vec<Store>,
    /// What its counters and pointers are compared with, and where those start that count to zero.
    bounds: Vec<Linear>,
    /// How many bytes it stores, by each comparison of a counter that goes byte by byte.
    counts: Vec<Linear>,
    moduli: Vec<Linear>,
    /// The addresses of its comparisons.
    compared: Vec<u64>,
}

impl Round {
    pub fn new(blocks: RangeInclusive<usize>) -> Self {
        Self {
            blocks,
            stores: Vec::new(),
            bounds: Vec::new(),
            counts: Vec::new(),
            moduli: Vec::new(),
            compared: Vec::new(),
        }
    }

    /// Takes in an operation before it is applied.
    pub fn note(&mut self, operation: &Operation, result: &Value, state: &State) {
        let size = usize::from(operation.size);
        let operands = || operation.from.map(|operand| state.read(operand, size).linear(size));
        match (operation.kind, operation.to, result) {
            (_, Operand::Memory(address), &Value::Xored(terms)) => {
                let to = state.address(address);
                if to.is_none_or(|to| to.drift.is_some()) {
                    self.add(Store { at: operation.address, terms, to, size: operation.size });
                }
            }
            (Kind::Compare { is_inclusive }, ..) => {
                let (counter, bound, is_inclusive) = match operands() {
                    [Some(counter), Some(bound)] if bound.drift.is_none() => (counter, bound, is_inclusive),
                    [Some(bound), Some(counter)] => (counter, bound, false),
                    _ => return,
                };
                if counter.drift.is_some() && bound.drift.is_none() {
                    let bound = Linear { place: bound.place.plus(is_inclusive.into()), ..bound };
                    self.bounds.push(bound);
                    self.moduli.push(bound);
                    self.counts
                        .extend(self.count(counter, bound).filter(|_| !self.compared.contains(&operation.address)));
                    self.compared.push(operation.address);
                }
            }
            (Kind::Add | Kind::Subtract, _, Value::Linear(counter @ Linear { drift: Some(step), .. })) => {
                let start = counter.rewound().place;
                if start.root == Root::Zero && start.offset.signum() == -step.signum() {
                    self.bounds.push(Linear::fixed(Root::Zero, start.offset.wrapping_abs()));
                }
            }
            (Kind::And, ..) => {
                self.moduli.extend(operands()[1].map(|mask| Linear { place: mask.place.plus(1), ..mask }))
            }
            (Kind::Scale, ..) => self.moduli.extend(operands().into_iter().flatten()),
            _ => {}
        }
    }

    /// Takes in an argument of the call at an address. Text may be printed or appended as it is decoded.
    pub fn note_argument(&mut self, at: u64, argument: &Value) {
        if let &Value::Xored(terms) = argument
            && self.stores.is_empty()
        {
            self.add(Store { at, terms, to: None, size: 1 });
        }
    }

    fn add(&mut self, store: Store) {
        if self.stores.iter().all(|other| other.at != store.at) {
            self.stores.push(store);
        }
    }

    /// The bytes that have been stored, and one for each step that is left until a counter reaches its bound.
    fn count(&self, counter: Linear, bound: Linear) -> Option<Linear> {
        let stored = self.stores.len() as i64;
        let root = match counter.place.root {
            root if root == bound.place.root => Root::Zero,
            Root::Zero => bound.place.root,
            _ => return None,
        };
        let count = bound.place.offset.wrapping_sub(counter.place.offset).wrapping_add(stored);
        (counter.drift == Some(0) || counter.drift == Some(stored)).then_some(Linear::fixed(root, count))
    }

    /// The ciphers that the loop may stand for, and the address of its store. `counted` are the parameters that the
    /// function computes with.
    pub fn ciphers(mut self, counted: &[Linear], cells: &Cells) -> Option<(Vec<Cipher>, u64)> {
        self.stores.sort_by_key(|store| store.to.map(|to| to.place));
        let first = self.stores.first()?;
        let arrays = first.terms.iter().filter_map(|term| match term {
            Term::Element { at, .. } => at.drift.map(|_| *at),
            _ => None,
        });
        let arrays = arrays.chain(first.to).map(|it| it.place).collect_vec();
        let is_operand = |it: &Linear| {
            let is_key =
                |term: &Term| matches!(*term, Term::Given { parameter, .. } if it.place.root == Root::Given(parameter));
            first.terms.iter().any(is_key) || arrays.iter().any(|array| array.root == it.place.root)
        };
        let counted = || counted.iter().copied().filter(|it| !is_operand(it));
        let distances = self.bounds.iter().flat_map(|bound| {
            let starts = arrays.iter().filter(|array| array.root == bound.place.root && array.root != Root::Zero);
            let distance = starts.map(|start| bound.place.offset.wrapping_sub(start.offset)).filter(|&it| it > 0).min();
            distance
                .map(|distance| Linear::fixed(Root::Zero, distance))
                .or((bound.place.root == Root::Zero).then_some(*bound))
        });
        let moduli = self.moduli.iter().copied().filter(|it| it.place.root == Root::Zero);
        let counts = self.counts.iter().copied().filter(|it| first.size == 1 && !is_operand(it));
        let cipher = Cipher {
            first: None,
            unit: first.size,
            counts: counts.take(MOST_NUMBERS).collect(),
            given: counted().collect(),
            sides: self.unrolled().unwrap_or(first.terms).map(Side::Term),
            to: first.to,
            size: self.unrolled().map_or(first.size, |_| self.stores.len() as u8),
            lengths: distances.take(MOST_NUMBERS).collect(),
            moduli: moduli.chain(counted()).take(MOST_NUMBERS).collect(),
        };
        Some((cipher.with_first_round(cells), first.at))
    }

    /// The terms of a loop that stores several bytes in a row, each under its own number, as if it stored them at once.
    fn unrolled(&self) -> Option<[Term; 2]> {
        let parts = self.stores.iter().map(|store| match store.terms {
            [Term::Element { at, .. }, Term::Number { value, is_shifted: false }]
            | [Term::Number { value, is_shifted: false }, Term::Element { at, .. }] => {
                (store.size == 1).then_some((at, value as u8))
            }
            _ => None,
        });
        let parts: Vec<(Linear, u8)> =
            parts.collect::<Option<_>>().filter(|it: &Vec<_>| (2..=8).contains(&it.len()))?;
        let is_in_row = parts.iter().tuple_windows().all(|(last, next)| last.0.place.plus(1) == next.0.place);
        let value = parts.iter().rev().fold(0, |key, (_, byte)| key << 8 | u64::from(*byte));
        let text = Term::Element { at: parts[0].0, size: parts.len() as u8 };
        is_in_row.then_some([text, Term::Number { value, is_shifted: false }])
    }
}
