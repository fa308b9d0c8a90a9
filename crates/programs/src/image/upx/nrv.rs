//! NRV2B, NRV2D and NRV2E: three codes for literal bytes and for copies of earlier output.

use super::method::Output;

/// The distance code that stands for the distance of the copy before.
const SAME_DISTANCE: u32 = 2;
/// The distance that ends the stream.
const END: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Variant {
    B,
    D,
    E,
}

/// Whole bytes, with groups of control bits between them wherever the group before ran out.
struct Stream<'a> {
    rest: &'a [u8],
    group_size: usize,
    group: u32,
    unread: usize,
}

impl Stream<'_> {
    fn byte(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    /// A group is a little-endian number, and is read from its highest bit.
    fn bit(&mut self) -> Option<u32> {
        if self.unread == 0 {
            let bytes = self.rest.split_off(..self.group_size)?;
            self.group = bytes.iter().rfold(0, |group, &byte| group << 8 | u32::from(byte));
            self.unread = 8 * self.group_size;
        }
        self.unread -= 1;
        Some(self.group >> self.unread & 1)
    }

    /// Appends a bit to a number.
    fn extend(&mut self, number: u32) -> Option<u32> {
        Some(number.checked_mul(2)? | self.bit()?)
    }

    /// A number from 2 up, with a bit after each digit that says whether it was the last. In the `dense` form, every
    /// step after the first has two digits.
    fn number(&mut self, dense: bool) -> Option<u32> {
        let mut number = self.extend(1)?;
        while self.bit()? == 0 {
            if dense {
                number = self.extend(number - 1)?;
            }
            number = self.extend(number)?;
        }
        Some(number)
    }

    /// The length of a near copy, of which the first bit has been read.
    fn length(&mut self, variant: Variant, first: u32) -> Option<u32> {
        match (variant, first, self.bit()?) {
            (Variant::E, 1, second) => Some(2 + second),
            (Variant::E, _, 1) => Some(4 + self.bit()?),
            (Variant::E, ..) => self.number(false)?.checked_add(4),
            (_, 0, 0) => self.number(false)?.checked_add(3),
            (_, _, second) => Some(1 + 2 * first + second),
        }
    }
}

pub(super) fn expand(packed: &[u8], variant: Variant, group_size: usize, output: &mut Output) -> Option<()> {
    let mut stream = Stream { rest: packed, group_size, group: 0, unread: 0 };
    // A copy from further back is one byte longer than it says, as the shortest would save nothing.
    let near = if variant == Variant::B { 0xd00 } else { 0x500 };
    let mut distance = 1;
    loop {
        if stream.bit()? == 1 {
            output.push(stream.byte()?)?;
            continue;
        }
        let code = stream.number(variant != Variant::B)?;
        let mut length_bit = None;
        if code != SAME_DISTANCE {
            let stated = (code - SAME_DISTANCE - 1).checked_mul(256)? | u32::from(stream.byte()?);
            match (stated, variant) {
                (END, _) => return stream.rest.is_empty().then_some(()),
                (_, Variant::B) => distance = stated + 1,
                // The lowest bit, inverted, begins the length.
                _ => (distance, length_bit) = (stated / 2 + 1, Some(!stated & 1)),
            }
        }
        let first = length_bit.or_else(|| stream.bit())?;
        let length = stream.length(variant, first)?.checked_add(u32::from(distance > near))?;
        output.repeat(distance as usize, length as usize)?;
    }
}
