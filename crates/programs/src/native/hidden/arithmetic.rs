//! What an operation makes of what is known of its operands.

use super::value::{Byte, Bytes, Linear, Root, Source, Term, Value, WIDEST};
use crate::native::machine::operation::Kind;

/// The result of `size` bytes.
pub fn combine(kind: Kind, [left, right]: &[Value; 2], size: usize) -> Option<Value> {
    match (kind, left, right) {
        (Kind::ShiftPair, Value::Bytes(low), Value::Bytes(high)) => {
            let value = high.number(4)? << 32 | low.number(4)? & 0xffff_ffff;
            return Some(Value::Term(Term::Number { value: value as u64, is_shifted: true }));
        }
        (Kind::Insert { .. }, ..) => return of_bytes(kind, &left.bytes(), &right.bytes(), size).map(Value::Bytes),
        (_, Value::Bytes(left), Value::Bytes(right)) => return of_bytes(kind, left, right, size).map(Value::Bytes),
        _ => {}
    }
    let (first, second) = (left.linear(size), right.linear(size));
    let number = second.and_then(Linear::exactly).filter(|it| it.root == Root::Zero).map(|it| it.offset);
    let step = |by: i64| {
        let Linear { place, drift } = first?;
        Some(Value::Linear(Linear { place: place.plus(by), drift: drift.map(|drift| drift.wrapping_add(by)) }))
    };
    match (kind, number) {
        (Kind::Add, Some(number)) => step(number),
        (Kind::Subtract, Some(number)) => step(number.wrapping_neg()),
        (Kind::Add, None) => Linear::sum(first, second).map(Value::Linear),
        // The remainder of an index is taken off a pointer as well as off the index.
        (Kind::Subtract, None) if second.is_none() => Linear::sum(first, None).map(Value::Linear),
        (Kind::ShiftLeft, Some(bits @ 0..8)) => first?.times(1 << bits).map(Value::Linear),
        (Kind::ShiftRight, None) => Some(Value::Term(match left.term()? {
            Term::Number { value, .. } => Term::Number { value, is_shifted: true },
            Term::Given { parameter, .. } => Term::Given { parameter, is_shifted: true },
            Term::Element { .. } => return None,
        })),
        (Kind::And, Some(0xff | 0xffff)) if first.is_none() || left.term().is_some() => Some(*left),
        (Kind::And, Some(mask @ ..0)) => {
            first.filter(|it| it.place.root == Root::Frame).map(|it| Value::at(Root::Frame, it.place.offset & mask))
        }
        // Compilers add to an aligned address by setting its lowest bits.
        (Kind::Or, Some(bits @ 0..16)) if first.is_some_and(|it| it.place.root == Root::Frame) => step(bits),
        (Kind::Xor, _) => Some(Value::Xored([left.term()?, right.term()?])),
        _ => None,
    }
}

fn of_bytes(kind: Kind, left: &Bytes, right: &Bytes, size: usize) -> Option<Bytes> {
    let size = size.min(WIDEST);
    let each = |byte: &dyn Fn(usize) -> Byte| Some(Bytes::from_fn(|at| if at < size { byte(at) } else { Byte::ZERO }));
    let whole_bytes = right.0[0].known().filter(|bits| bits % 8 == 0).map(|bits| usize::from(bits / 8));
    let is_zero = |byte: Byte| byte.known() == Some(0);
    match (kind, whole_bytes) {
        (Kind::Xor, _) => {
            // The key is the side that is in the code, or else the more regular one.
            let regularity = |it: &Bytes| (it.0[0].source == Source::Code, size > 1 && it.0[0] == it.0[size / 2]);
            let (text, key) = if regularity(left) > regularity(right) { (right, left) } else { (left, right) };
            each(&|at| text.0[at].xor(key.0[at]))
        }
        (Kind::Interleave(piece), _) => each(&|at| {
            let (piece, within) = (usize::from(piece), at % usize::from(piece));
            [left, right][at / piece % 2].0[at / piece / 2 * piece + within]
        }),
        (Kind::Shuffle { piece, order }, _) => each(&|at| match (usize::from(piece), at / usize::from(piece)) {
            (piece, index @ 0..4) => left.0[usize::from(order >> (2 * index) & 3) * piece + at % piece],
            _ => left.0[at],
        }),
        (Kind::Insert { piece, index }, _) => each(&|at| match usize::from(piece) {
            piece if at / piece == index.into() => right.0[at % piece],
            _ => left.0[at],
        }),
        // Bytes that are only moved keep their source.
        (Kind::ShiftLeft, Some(by)) => each(&|at| at.checked_sub(by).map_or(Byte::ZERO, |from| left.0[from])),
        (Kind::ShiftRight, Some(by)) => each(&|at| if at + by < size { left.0[at + by] } else { Byte::ZERO }),
        (Kind::Or, _) if (0..size).all(|at| is_zero(left.0[at]) || is_zero(right.0[at])) => {
            each(&|at| if is_zero(left.0[at]) { right.0[at] } else { left.0[at] })
        }
        _ => {
            let (one, other) = (left.number(size)?, right.number(size)?);
            let result = match kind {
                Kind::Add => one.wrapping_add(other),
                Kind::Subtract => one.wrapping_sub(other),
                Kind::And => one & other,
                Kind::Or => one | other,
                Kind::ShiftLeft => one.wrapping_shl(other as u32),
                _ => return None,
            };
            let source = left.0[0].source.min(right.0[0].source).min(Source::Code);
            each(&|at| Byte::new(result.to_le_bytes()[at % 8], source))
        }
    }
}

/// A value of `size` bytes in a wider place.
pub fn extend(mut value: Value, size: usize, is_signed: bool) -> Value {
    if let Value::Bytes(Bytes(bytes)) = &mut value
        && (1..WIDEST).contains(&size)
    {
        let is_negative = is_signed && bytes[size - 1].value >= 0x80;
        bytes[size..].fill(Byte::new(if is_negative { 0xff } else { 0 }, Source::Code));
    }
    value
}
