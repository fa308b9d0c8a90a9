//! Undoes a cipher by arithmetic on its operands. Where the code leaves a length open, the text decides.

use std::borrow::Cow;

use itertools::{Itertools, chain};

use super::{
    cells::{Cells, LONGEST},
    cipher::{Cipher, Side},
    text::{Run, is_text, score},
    value::{Byte, Linear, Root, Source, Term},
};
use crate::native::strings::SHORTEST;

/// Each length up to this is tried for a key in memory.
const LONGEST_KEY: usize = 8;
/// A longer one is tried only if the code states its length.
const LONGEST_STATED_KEY: usize = 32;
/// What it adds to a text's [`score`] that the code states the length of its key.
const STATED_KEY: i32 = 8;
/// Text that does not stop where the loop does has at least so many characters, as a wrong key often gives a few.
const SHORTEST_PART: usize = 12;

/// What a cipher gives.
pub struct Plain {
    pub bytes: Vec<Byte>,
    pub score: i32,
}

impl Cipher {
    /// The reading that is most like text, if any is.
    pub fn undo(&self, cells: &mut Cells) -> Option<Plain> {
        let ([first, second], mut readings) = (&self.sides, Vec::new());
        for (text, key) in [(first, second), (second, first)] {
            let text = match text {
                Side::Term(Term::Element { at, .. }) if at.drift.is_some() => cells.known(at.place, LONGEST),
                Side::Saved(bytes, _) => bytes.clone(),
                Side::Term(_) => continue,
            };
            if text.len() < SHORTEST {
                continue;
            }
            let mut keys = self.keys(key, cells);
            // The first round that is seen may be the second that is run.
            if let Side::Term(Term::Element { at: Linear { place, drift: drift @ Some(_) }, size: 1 }) = *key {
                let earlier = Side::Term(Term::Element { at: Linear { place: place.plus(-1), drift }, size: 1 });
                keys.extend(self.keys(&earlier, cells).into_iter().map(|(key, bonus)| (key, bonus - STATED_KEY)));
            }
            for (key, bonus) in keys {
                let reading = self.read(&text, &key);
                cells.work += 1 + reading.as_ref().map_or(0, |plain| plain.bytes.len());
                // Of the many keys that are only tried, one may well make a few characters print.
                let reading = reading.filter(|plain| bonus > 0 || plain.bytes.len() >= key.len() + SHORTEST);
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
        let mut bytes = elements.flat_map(|it| it.iter().copied().pad_using(stored, |_| 0).take(stored)).collect_vec();
        if self.first.is_some() && !is_array && !bytes.is_empty() {
            bytes.rotate_right(1);
        }
        let ended = bytes.chunks(stored).position(|it| it.iter().all(|&byte| byte == 0));
        let key = |count: usize| {
            let is_stated = numbers(&self.moduli).any(|number| tells_modulus(number, count as u64));
            let bonus = i32::from(is_stated) * STATED_KEY + i32::from(ended == Some(count)) * STATED_KEY / 2;
            (bonus > 0 || count <= LONGEST_KEY).then(|| (bytes[..count * stored].to_vec(), bonus))
        };
        (1..=bytes.len() / stored).filter_map(key).collect()
    }

    fn read(&self, text: &[Byte], key: &[u8]) -> Option<Plain> {
        let keys = || key.iter().cycle().map(|&key| Byte::new(key, Source::Code));
        let first = self.first.map(|first| Byte::new(first.value ^ key[0], text[0].source));
        let text = &first.map_or(Cow::Borrowed(text), |first| [&[first], text].concat().into());
        let decoded = || text.iter().zip(keys()).map(|(byte, key)| byte.xor(key));
        let plain = decoded().map(|byte| byte.value).take_while(|&byte| byte == 0 || is_text(byte)).collect_vec();
        let end = self.end(text, &plain, key.len())?;
        Some(Plain { bytes: decoded().take(end).collect(), score: score(&plain[..end]) })
    }

    /// How many bytes the loop decodes. `plain` is as much of the result as is text or zeros.
    fn end(&self, text: &[Byte], plain: &[u8], key_size: usize) -> Option<usize> {
        let run = Some(Run::at(plain)).filter(|run| run.characters.len() >= SHORTEST)?;
        let (size, width) = (run.size(), run.width);
        let sizes = |all: &[Linear]| {
            let counts = numbers(all).filter(|&count| count <= LONGEST as u64).map(|count| count as usize);
            let sizes = counts.flat_map(|count| [count, count * width, count * usize::from(self.unit)]);
            sizes.filter(|&it| it >= SHORTEST * width && it != key_size).collect_vec()
        };
        // Zeros after the ciphertext decode to the key, which may print.
        let is_zero = |at: usize| text.get(at..at + width).is_some_and(|unit| unit.iter().all(|byte| byte.value == 0));
        let is_padded = |end: usize| is_zero(end - width) && is_zero(end - 2 * width);
        let fitting =
            |sizes: &[usize]| sizes.iter().copied().filter(|&end| end <= plain.len() && !is_padded(end)).max();
        let (given, counts) = (sizes(&self.given), sizes(&self.counts));
        if let Some(end) = fitting(&given).max(fitting(&counts)) {
            return Some(end);
        }
        let stated = chain!(given, counts, sizes(&self.lengths)).sorted_unstable().collect_vec();
        let longest = fitting(&stated);
        let is_counted = longest.is_some_and(|end| end <= size + width) || (run.is_ended && stated.is_empty());
        let is_cut = stated.last().is_some_and(|&end| end > plain.len() + 1 && end <= text.len());
        if !is_counted && run.characters.len() < SHORTEST_PART && (is_cut || !run.is_ended || key_size > 1) {
            return None;
        }
        if run.is_ended && !longest.is_some_and(|end| end < size && is_zero(end)) && !is_padded(size) {
            return longest.max(Some((size + width).min(plain.len())));
        }
        let first_zero = (0..=size).step_by(width).find(|&at| is_zero(at) || at == text.len());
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
