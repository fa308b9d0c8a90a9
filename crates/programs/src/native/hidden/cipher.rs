//! A loop that XORs an array with a key, reduced to its operands.

use super::{
    cells::{Cells, LONGEST},
    value::{Byte, Linear, Place, Root, Term, Value},
};

/// No more of a loop's numbers are kept.
pub const MOST_NUMBERS: usize = 16;

#[derive(Clone, PartialEq)]
pub enum Side {
    Term(Term),
    /// An array in the frame of a function that has been left, with the size of its elements.
    Saved(Vec<Byte>, u8),
}

#[derive(Clone, PartialEq)]
pub struct Cipher {
    /// The text and the key, in either order.
    pub sides: [Side; 2],
    pub to: Option<Linear>,
    /// How many bytes it stores at once.
    pub size: u8,
    /// The size of the elements that it may count.
    pub unit: u8,
    /// The first character, if it is decoded before the loop.
    pub first: Option<Byte>,
    /// The numbers that may be how many bytes the loop stores.
    pub counts: Vec<Linear>,
    /// The parameters that may be the text's length.
    pub given: Vec<Linear>,
    /// Other bounds. A vectorised loop stops short of the text's end.
    pub lengths: Vec<Linear>,
    /// Those that may tell the key's.
    pub moduli: Vec<Linear>,
}

impl Cipher {
    /// Whether it needs something of the function's caller.
    pub fn is_open(&self) -> bool {
        self.sides.iter().any(|side| match side {
            Side::Term(Term::Element { at, .. }) => matches!(at.place.root, Root::Given(_)),
            Side::Term(Term::Given { .. }) => true,
            _ => false,
        })
    }

    /// The address of the first entry, if it takes its text from any entry of a table.
    pub fn table(&self) -> Option<u64> {
        self.sides.iter().find_map(|side| match side {
            Side::Term(Term::Element {
                at: Linear { place: Place { root: Root::Entry { address, .. }, .. }, .. },
                ..
            }) => Some(*address),
            _ => None,
        })
    }

    /// What it may stand for, given that compilers move the first round of a loop before it.
    pub fn with_first_round(self, cells: &Cells) -> Vec<Self> {
        let back = |it: Linear| Linear { place: it.place.plus(-1), ..it };
        let counts = self.counts.iter().map(|it| Linear { place: it.place.plus(1), ..*it }).collect();
        let mut whole = Self { to: self.to.map(back), counts, ..self.clone() };
        for side in &mut whole.sides {
            if let Side::Term(Term::Element { at, size: 1 }) = side
                && matches!(at.place, Place { root: Root::Given(_) | Root::Entry { .. }, offset: 1 })
            {
                *at = back(*at);
            }
        }
        if whole.sides != self.sides {
            return vec![whole];
        }
        let to = self.to.map(|to| to.place).filter(|to| !cells.taken.contains(to));
        whole.first = to.and_then(|to| cells.lone_character(to.plus(-1)));
        if whole.first.is_some() { vec![self, whole] } else { vec![self] }
    }

    /// As a caller can use it, without what is known only within the function.
    pub fn exported(mut self, cells: &mut Cells) -> Self {
        for side in &mut self.sides {
            if let Side::Term(Term::Element { at, size }) = *side
                && matches!(at.place.root, Root::Frame | Root::Result(_))
            {
                *side = Side::Saved(cells.known(at.place, LONGEST), size);
            }
        }
        self.to = self.to.filter(|to| matches!(to.place.root, Root::Given(_) | Root::Image));
        self
    }

    /// With values in place of some roots, such as the arguments of one call in place of the parameters.
    pub fn with_values(&self, word: usize, value: impl Fn(Root) -> Option<Value>) -> Option<Self> {
        let linear = |it: Linear| {
            let Some(value) = value(it.place.root) else { return Some(it) };
            let rest = Linear { place: Place { root: Root::Zero, ..it.place }, ..it };
            Linear::sum(Some(value.linear(word)?), Some(rest))
        };
        let side = |side: &Side| match *side {
            Side::Term(Term::Element { at, size }) => Some(Side::Term(Term::Element { at: linear(at)?, size })),
            Side::Term(Term::Given { parameter, is_shifted }) => {
                Some(Side::Term(match value(Root::Given(parameter))?.term()? {
                    Term::Number { value, .. } => Term::Number { value, is_shifted },
                    Term::Given { parameter, .. } => Term::Given { parameter, is_shifted },
                    element => element,
                }))
            }
            _ => Some(side.clone()),
        };
        let numbers = |all: &[Linear]| all.iter().filter_map(|&it| linear(it)).collect();
        Some(Self {
            sides: [side(&self.sides[0])?, side(&self.sides[1])?],
            to: self.to.and_then(linear),
            size: self.size,
            unit: self.unit,
            first: self.first,
            counts: numbers(&self.counts),
            given: numbers(&self.given),
            lengths: numbers(&self.lengths),
            moduli: numbers(&self.moduli),
        })
    }
}
