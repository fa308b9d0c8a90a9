//! A loop that XORs an array with a key, reduced to its operands. It is undone by arithmetic, and never gone round.

use itertools::{Itertools, chain};

use super::{
    cells::{Cells, LONGEST},
    text::{Run, is_text, score},
    value::{Byte, Linear, Place, Root, Source, Term, Value},
};
use crate::native::{machine::effect::Parameter, strings::SHORTEST};

/// Each length up to this is tried for a key in memory.
const LONGEST_KEY: usize = 8;
/// A longer one is tried only if the code states its length.
const LONGEST_STATED_KEY: usize = 32;
/// What it adds to a text's [`score`] that the code states the length of its key.
const STATED_KEY: i32 = 8;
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
    /// The numbers that may be the text's length.
    pub lengths: Vec<Linear>,
    /// Those that may tell the key's.
    pub moduli: Vec<Linear>,
}

/// What a cipher gives.
pub struct Plain {
    pub bytes: Vec<Byte>,
    pub score: i32,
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

    /// With the arguments of one call in place of the parameters.
    pub fn called_with(&self, word: usize, argument: impl Fn(Parameter) -> Value) -> Option<Self> {
        let linear = |it: Linear, size: usize| match it.place.root {
            Root::Given(parameter) => {
                let rest = Linear { place: Place { root: Root::Zero, ..it.place }, ..it };
                Linear::sum(Some(argument(parameter).linear(size)?), Some(rest))
            }
            _ => Some(it),
        };
        let side = |side: &Side| match *side {
            Side::Term(Term::Element { at, size }) => Some(Side::Term(Term::Element { at: linear(at, word)?, size })),
            Side::Term(Term::Given { parameter, is_shifted }) => {
                Some(Side::Term(match argument(parameter).term()? {
                    Term::Number { value, .. } => Term::Number { value, is_shifted },
                    Term::Given { parameter, .. } => Term::Given { parameter, is_shifted },
                    element => element,
                }))
            }
            _ => Some(side.clone()),
        };
        let numbers = |all: &[Linear]| all.iter().filter_map(|&it| linear(it, word)).collect();
        Some(Self {
            sides: [side(&self.sides[0])?, side(&self.sides[1])?],
            to: self.to.and_then(|to| linear(to, word)),
            size: self.size,
            lengths: numbers(&self.lengths),
            moduli: numbers(&self.moduli),
        })
    }

    /// The reading that is most like text, if any is.
    pub fn undo(&self, cells: &mut Cells) -> Option<Plain> {
        let ([first, second], mut readings) = (&self.sides, Vec::new());
        for (text, key) in [(first, second), (second, first)] {
            let text = match text {
                Side::Term(Term::Element { at, .. }) if at.drift.is_some() => cells.known(at.place, LONGEST),
                Side::Saved(bytes, _) => bytes.clone(),
                Side::Term(_) => continue,
            };
            let keys = if text.len() < SHORTEST { Vec::new() } else { self.keys(key, cells) };
            for (key, bonus) in keys {
                let reading = self.read(&text, &key);
                cells.work += 1 + reading.as_ref().map_or(0, |plain| plain.bytes.len());
                readings.extend(reading.map(|plain| Plain { score: plain.score + bonus, ..plain }));
            }
        }
        readings.into_iter().rev().max_by_key(|plain| plain.score)
    }

    /// The keys that a side may stand for, each with what speaks for it.
    fn keys(&self, side: &Side, cells: &mut Cells) -> Vec<(Vec<u8>, i32)> {
        let values = |bytes: &[Byte]| bytes.iter().map(|byte| byte.value).collect_vec();
        let size = usize::from(self.size).max(1);
        let (bytes, element, is_array) = match *side {
            Side::Term(Term::Number { value, is_shifted }) => {
                (value.to_le_bytes().to_vec(), if is_shifted { 1 } else { size.min(8) }, is_shifted)
            }
            Side::Term(Term::Element { at, size }) => {
                (values(&cells.known(at.place, 2 * LONGEST_STATED_KEY)), size.into(), at.drift.is_some())
            }
            Side::Saved(ref bytes, size) => (values(bytes), size.into(), true),
            Side::Term(Term::Given { .. }) => return Vec::new(),
        };
        // A key of bytes may serve for text in UTF-16, and one of `int`s for bytes.
        let stored = if matches!(side, Side::Term(Term::Number { is_shifted: false, .. })) { element } else { size };
        let elements = bytes.chunks_exact(element.max(1)).take(if is_array { LONGEST_STATED_KEY } else { 1 });
        let bytes = elements.flat_map(|it| it.iter().copied().pad_using(stored, |_| 0).take(stored)).collect_vec();
        let ended = bytes.chunks(stored).position(|it| it.iter().all(|&byte| byte == 0));
        let key = |count: usize| {
            let is_stated = numbers(&self.moduli).any(|number| tells_modulus(number, count as u64));
            let bonus = i32::from(is_stated) * STATED_KEY + i32::from(ended == Some(count)) * STATED_KEY / 2;
            (bonus > 0 || count <= LONGEST_KEY).then(|| (bytes[..count * stored].to_vec(), bonus))
        };
        (1..=bytes.len() / stored).filter_map(key).collect()
    }

    fn read(&self, text: &[Byte], key: &[u8]) -> Option<Plain> {
        let decoded = || text.iter().zip(key.iter().cycle()).map(|(byte, &key)| byte.xor(Byte::new(key, Source::Code)));
        let plain = decoded().map(|byte| byte.value).take_while(|&byte| byte == 0 || is_text(byte)).collect_vec();
        let end = self.end(text, &plain, key.len())?;
        Some(Plain { bytes: decoded().take(end).collect(), score: score(&plain[..end]) })
    }

    /// How many bytes the loop decodes. `plain` is as much of the result as is text or zeros.
    fn end(&self, text: &[Byte], plain: &[u8], key_size: usize) -> Option<usize> {
        let run = Some(Run::at(plain)).filter(|run| run.characters.len() >= SHORTEST)?;
        let (size, width) = (run.size(), run.width);
        let counts = numbers(&self.lengths).filter(|&count| count <= LONGEST as u64).map(|count| count as usize);
        let sizes = counts.flat_map(|count| chain!([count], (self.size > 1).then(|| count * usize::from(self.size))));
        let stated = sizes.filter(|&it| it >= SHORTEST * width && it != key_size).sorted_unstable().collect_vec();
        // Zeros after the ciphertext decode to the key, which may print.
        let is_zero = |at: usize| text.get(at..at + width).is_some_and(|unit| unit.iter().all(|byte| byte.value == 0));
        let is_padded = |end: usize| is_zero(end - width) && is_zero(end - 2 * width);
        let mut fitting = stated.iter().rev().copied().filter(|&end| end <= plain.len() && !is_padded(end));
        let longest = fitting.next();
        if run.is_ended && !longest.is_some_and(|end| end < size && is_zero(end)) && !is_padded(size) {
            return longest.max(Some((size + width).min(plain.len())));
        }
        let first_zero = (0..=size).step_by(width).find(|&at| is_zero(at) || at == text.len());
        let is_cut = stated.last().is_some_and(|&end| end > plain.len() + 1 && end <= text.len());
        longest.or(first_zero.filter(|&end| !is_cut || is_zero(end + width)))
    }
}

/// Those that are known.
fn numbers(all: &[Linear]) -> impl Iterator<Item = u64> {
    all.iter().filter_map(|it| it.exactly()).filter(|it| it.root == Root::Zero).map(|it| it.offset as u64)
}

/// Whether compilers use a number for the remainder of a division by `modulus`: as it is, or as its reciprocal.
fn tells_modulus(number: u64, modulus: u64) -> bool {
    let is_reciprocal = |number: u64| {
        let product = u128::from(number) * u128::from(modulus);
        number > 0xff && !modulus.is_power_of_two() && product - (1 << product.ilog2()) < modulus.into()
    };
    number == modulus || is_reciprocal(number) || is_reciprocal(number & 0xffff_ffff)
}
