//! What is known of the content of a register, or of a word in memory.

use crate::native::machine::effect::Parameter;

/// The size of the widest register that is followed.
pub const WIDEST: usize = 32;

/// Where a byte comes from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    #[default]
    Unknown,
    /// The program's data, as the file has it.
    Data,
    /// An instruction.
    Code,
    /// An XOR with the program's data.
    XoredData,
    /// An XOR of bytes from instructions.
    XoredCode,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Byte {
    pub value: u8,
    /// What it was XORed with.
    pub key: u8,
    pub source: Source,
}

impl Byte {
    pub const ZERO: Self = Self::new(0, Source::Code);

    pub const fn new(value: u8, source: Source) -> Self {
        Self { value, key: 0, source }
    }

    pub fn known(self) -> Option<u8> {
        (self.source != Source::Unknown).then_some(self.value)
    }

    pub fn is_xored(self) -> bool {
        self.source >= Source::XoredData
    }

    pub fn xor(self, key: Self) -> Self {
        let source = match [self.source, key.source] {
            [Source::Unknown, _] | [_, Source::Unknown] => return Self::default(),
            [Source::Code | Source::XoredCode, _] => Source::XoredCode,
            _ => Source::XoredData,
        };
        Self { value: self.value ^ key.value, key: self.key ^ key.value, source }
    }
}

/// The content of a register, from its lowest byte on.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bytes(pub [Byte; WIDEST]);

impl Bytes {
    pub fn of(number: u64) -> Self {
        let mut bytes = Self([Byte::ZERO; WIDEST]);
        bytes.0.iter_mut().zip(number.to_le_bytes()).for_each(|(byte, value)| byte.value = value);
        bytes
    }

    pub fn from_fn(byte: impl FnMut(usize) -> Byte) -> Self {
        Self(std::array::from_fn(byte))
    }

    /// Its first `size` bytes as a number with a sign.
    pub fn number(&self, size: usize) -> Option<i64> {
        let bytes = self.0[..size.clamp(1, 8)].iter().rev();
        let unused = 64 - 8 * bytes.len();
        let number = bytes.into_iter().try_fold(0, |number: i64, byte| Some(number << 8 | i64::from(byte.known()?)))?;
        Some(number << unused >> unused)
    }
}

/// What an offset is counted from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Root {
    /// Nothing, so that it is a number.
    Zero,
    /// The same, for an address in the program.
    Image,
    /// The stack pointer at the function's entry.
    Frame,
    /// Whatever the caller gave.
    Given(Parameter),
    /// Whatever the instruction at an address gave, such as a call that allocates.
    Result(u64),
    /// A field of any entry of a table, by its address in the first entry.
    Entry { address: u64, size: u8 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub root: Root,
    pub offset: i64,
}

impl Place {
    pub fn plus(self, distance: i64) -> Self {
        Self { offset: self.offset.wrapping_add(distance), ..self }
    }
}

/// A pointer or a counter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Linear {
    /// Its value. If it varies, that is the one in a loop's first round, with zero for any index that is not known.
    pub place: Place,
    /// If it varies, how much has been added since the loop's start.
    pub drift: Option<i64>,
}

impl Linear {
    pub fn fixed(root: Root, offset: i64) -> Self {
        Self { place: Place { root, offset }, drift: None }
    }

    pub fn varying(self) -> Self {
        Self { drift: self.drift.or(Some(0)), ..self }
    }

    pub fn exactly(self) -> Option<Place> {
        self.drift.is_none().then_some(self.place)
    }

    /// As it was at the loop's start.
    pub fn rewound(self) -> Self {
        Self { place: self.place.plus(self.drift.unwrap_or(0).wrapping_neg()), drift: self.drift.map(|_| 0) }
    }

    /// The sum of two terms, where `None` is not known. Of two that may be pointers, the surer one counts.
    pub fn sum(one: Option<Self>, other: Option<Self>) -> Option<Self> {
        let (Some(one), Some(other)) = (one, other) else {
            return one.or(other).filter(|it| it.place.root != Root::Zero).map(Self::varying);
        };
        let rank = |it: Self| match it.place.root {
            Root::Zero => 0,
            Root::Result(_) => 1,
            Root::Given(_) | Root::Entry { .. } => 2,
            Root::Image | Root::Frame => 3,
        };
        let (base, index) = if rank(other) > rank(one) { (other, one) } else { (one, other) };
        if index.place.root != Root::Zero {
            return Some(base.varying());
        }
        let drift = base.drift.or(index.drift).map(|_| base.drift.unwrap_or(0).wrapping_add(index.drift.unwrap_or(0)));
        Some(Self { place: base.place.plus(index.place.offset), drift })
    }

    pub fn times(self, factor: i64) -> Option<Self> {
        let place = Place { offset: self.place.offset.wrapping_mul(factor), ..self.place };
        let drift = self.drift.map(|drift| drift.wrapping_mul(factor));
        (factor == 1 || place.root == Root::Zero).then_some(Self { place, drift })
    }
}

/// One side of an XOR in a loop.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Term {
    /// So many bytes in memory. If their address varies, they are an element of an array.
    Element { at: Linear, size: u8 },
    /// A number. If it `is_shifted` by an amount that varies, its bytes are used in turn.
    Number { value: u64, is_shifted: bool },
    /// The same for a number that the caller gives.
    Given { parameter: Parameter, is_shifted: bool },
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Value {
    #[default]
    Unknown,
    Bytes(Bytes),
    Linear(Linear),
    Term(Term),
    Xored([Term; 2]),
    /// The address of an API, by the index of the hash that it was found by.
    Api(usize),
}

impl Value {
    pub fn at(root: Root, offset: i64) -> Self {
        Self::Linear(Linear::fixed(root, offset))
    }

    /// Its bytes, as far as they are known.
    pub fn bytes(&self) -> Bytes {
        if let Self::Bytes(bytes) = self { *bytes } else { Bytes::default() }
    }

    /// As a pointer or a number of `size` bytes.
    pub fn linear(&self, size: usize) -> Option<Linear> {
        match self {
            Self::Linear(linear) => Some(*linear),
            &Self::Term(Term::Element { at: Linear { place, drift: Some(_) }, size: size @ 2..=8 })
                if place.root == Root::Image =>
            {
                Some(Linear::fixed(Root::Entry { address: place.offset as u64, size }, 0))
            }
            // An `int` is often used as a whole word.
            Self::Bytes(bytes) => {
                Some(Linear::fixed(Root::Zero, bytes.number(size).or_else(|| bytes.number(size.min(4)))?))
            }
            _ => None,
        }
    }

    pub fn term(&self) -> Option<Term> {
        match *self {
            Self::Term(term) => Some(term),
            Self::Bytes(Bytes(bytes)) => {
                // A vector counts if it repeats its first eight bytes.
                let repeats = bytes[8..16].iter().all(|it| it.value == 0)
                    || (0..8).all(|it| bytes[it].value == bytes[it + 8].value);
                let value = u64::from_le_bytes(std::array::from_fn(|index| bytes[index].value));
                (bytes[0].known().is_some() && repeats).then_some(Term::Number { value, is_shifted: false })
            }
            Self::Linear(Linear { place: Place { root: Root::Given(parameter), offset: 0 }, drift: None }) => {
                Some(Term::Given { parameter, is_shifted: false })
            }
            _ => None,
        }
    }

    /// What is known of it within a loop that changes it.
    pub fn varying(&self, size: usize) -> Self {
        self.linear(size).map_or(Self::Unknown, |it| Self::Linear(Linear { drift: Some(0), ..it }))
    }

    /// Takes back what one round of a loop has added, so that the next round starts as the first did.
    pub fn rewind(&mut self) {
        match self {
            Self::Linear(at) => *at = at.rewound(),
            // It was loaded for the next round, so the first had the one before it.
            Self::Term(Term::Element { at: Linear { place, drift: Some(_) }, size }) => {
                *place = place.plus(-i64::from(*size))
            }
            _ => {}
        }
    }

    /// What is known of it if it may also be another value.
    pub fn or(&self, other: &Self, size: usize) -> Self {
        // A 32-bit processor shifts either all of a long key, or its upper half.
        if let [
            &Self::Term(Term::Number { value: ours, is_shifted: true }),
            &Self::Term(Term::Number { value: theirs, is_shifted: true }),
        ] = [self, other]
        {
            return Self::Term(Term::Number { value: ours.max(theirs), is_shifted: true });
        }
        match (self.linear(size), other.linear(size)) {
            _ if self == other || matches!(self, Self::Api(_)) => *self,
            _ if matches!(other, Self::Api(_)) => *other,
            (Some(ours), Some(theirs)) if ours.place.root == theirs.place.root => {
                Self::Linear(if ours.place <= theirs.place { ours } else { theirs }.varying())
            }
            _ => Self::Unknown,
        }
    }
}
