//! Where the string literals of Go and Rust start and end. No byte ends them: each has a length beside its address.

use std::{cmp::Reverse, ops::Range};

use itertools::{Itertools, chain};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    code::{Instruction, Mention, Routine},
    go::Go,
};
use crate::image::{clipped, memory::Memory};

/// Compilers set a string's length no more than this many instructions from its address.
const LENGTH_REACH: usize = 4;
/// So many bytes at its start tell a literal from other data.
const TELLING_BYTES: u64 = 64;

/// Each address that a block takes, with the numbers set just after and just before it, which may be its length.
pub fn possible_lengths(block: &[Instruction]) -> impl Iterator<Item = (u64, u64)> {
    let number = |instruction: &Instruction| match instruction.mention {
        Mention::Argument(number @ 1..) => Some(number),
        _ => None,
    };
    let addresses = block.iter().enumerate().filter_map(|(index, instruction)| match instruction.mention {
        Mention::Address(address) => Some((index, address)),
        _ => None,
    });
    addresses.flat_map(move |(index, address)| {
        let after = block[index + 1..].iter().take(LENGTH_REACH).find_map(number);
        let before = block[..index].iter().rev().take(LENGTH_REACH).find_map(number);
        after.into_iter().chain(before).map(move |length| (address, length))
    })
}

/// The literals of one program.
#[derive(Default)]
pub struct Literals {
    /// Those whose length is known, in rising order. The address of one whose length is not gives an empty range.
    pub places: Vec<Range<u64>>,
    /// The address of each of Rust's format templates, with that of its end.
    pub templates: FxHashMap<u64, u64>,
    /// Tables that only happen to print.
    pub noise: Range<u64>,
}

/// Something that says where a literal lies. It may be chance, as any number can look like an address or a length.
struct Claim {
    place: Range<u64>,
    weight: u64,
}

impl Claim {
    /// A pointer and a length in data.
    const HEADER: u64 = 4;
    /// An address and a number in code, if the text ends where other data starts or at a byte that is no text.
    const CODE: u64 = 3;
    /// An address that code takes. It may lie inside a literal.
    const START: u64 = 2;
}

impl Literals {
    /// `go` is `None` for a program in Rust.
    pub fn find(memory: &Memory, routines: &[Routine], go: Option<&Go>) -> Self {
        // Go's table of functions holds no pointer to a literal, and nothing points into its text.
        let table = go.map_or(0..0, |go| go.names.start..go.noise.end);
        let headers = memory.pointers.iter().filter(|(slot, _)| !table.contains(slot));
        let headers = headers.filter_map(|&(slot, start)| text_at(memory, start, memory.word(slot, 1)?)).collect_vec();
        let taken = routines.iter().flat_map(|routine| &routine.taken).copied().sorted_unstable().dedup().collect_vec();
        let accessed = routines.iter().flat_map(|routine| &routine.accessed).copied();
        let starts: FxHashSet<u64> = chain!(headers.iter().map(|it| it.start), taken.clone(), accessed).collect();
        let is_bound = |end: u64| starts.contains(&end) || !memory.at(end).first().is_some_and(|&byte| is_text(byte));

        let lengths = routines.iter().flat_map(|routine| routine.lengths.iter());
        let in_code = lengths.filter_map(|(start, length)| text_at(memory, start, length));
        // Something refers to each of Go's literals, so each ends at a bound. Rust keeps some that nothing refers to.
        let must_be_bound = go.is_some() && !routines.is_empty();
        let mut claims = chain!(
            headers
                .into_iter()
                .filter(|it| !must_be_bound || is_bound(it.end))
                .map(|place| Claim { place, weight: Claim::HEADER }),
            in_code.filter(|place| is_bound(place.end)).map(|place| Claim { place, weight: Claim::CODE }),
            taken.iter().map(|&start| Claim { place: start..start, weight: Claim::START }),
        )
        .filter(|claim| !table.contains(&claim.place.start))
        .collect_vec();

        let templates =
            taken.iter().filter(|_| go.is_none()).filter_map(|&start| Template::at(memory, start)).collect_vec();
        let pieces = templates.iter().flat_map(|template| template.pieces.iter().cloned());
        claims.extend(pieces.map(|place| Claim { place, weight: Claim::HEADER }));

        let places = heaviest_compatible(claims);
        let is_kept = |piece: &Range<u64>| {
            places.binary_search_by_key(&(piece.start, piece.end), |it| (it.start, it.end)).is_ok()
        };
        let templates = templates.iter().filter(|template| template.pieces.iter().all(is_kept));
        let templates = templates.map(|template| (template.place.start, template.place.end)).collect();
        Self { places, templates, noise: go.map_or(0..0, |go| go.noise.clone()) }
    }

    /// The places that overlap or touch a stretch.
    pub fn around(&self, stretch: &Range<u64>) -> &[Range<u64>] {
        let from_start = &self.places[self.places.partition_point(|place| place.end < stretch.start)..];
        &from_start[..from_start.partition_point(|place| place.start <= stretch.end)]
    }

    /// Whether a literal starts at an address or goes on there.
    pub fn holds(&self, address: u64) -> bool {
        self.around(&(address..address)).last().is_some_and(|place| place.start == address || place.contains(&address))
    }

    /// The end of the literal or the template that starts at an address.
    pub fn end_of(&self, start: u64) -> Option<u64> {
        let literal = self.around(&(start..start)).last().filter(|place| place.start == start && !place.is_empty());
        self.templates.get(&start).copied().or(literal.map(|place| place.end))
    }
}

/// Printable ASCII, white space, the escape that starts a colour, or part of a character in UTF-8.
fn is_text(byte: u8) -> bool {
    matches!(byte, b' '..=b'~' | b'\t' | b'\n' | b'\r' | 0x1b | 0x80..=0xf4)
}

/// The place of `length` bytes, if the file has them and they start as text does.
fn text_at(memory: &Memory, start: u64, length: u64) -> Option<Range<u64>> {
    let bytes = memory.at(start).get(..usize::try_from(length).ok()?).filter(|bytes| !bytes.is_empty())?;
    let sample = clipped(bytes, 0, TELLING_BYTES);
    // The sample may end within a character.
    let is_utf8 = str::from_utf8(sample).err().is_none_or(|error| error.error_len().is_none());
    (is_utf8 && sample.iter().all(|&byte| is_text(byte))).then_some(start..start.checked_add(length)?)
}

/// Literals do not overlap, so of claims that do, some are chance. This keeps those that fit together and weigh most,
/// by weighted interval scheduling.
fn heaviest_compatible(mut claims: Vec<Claim>) -> Vec<Range<u64>> {
    claims.sort_unstable_by_key(|claim| (claim.place.end, claim.place.start, Reverse(claim.weight)));
    claims.dedup_by_key(|claim| claim.place.clone());
    let compatible = |index: usize| claims[..index].partition_point(|it| it.place.end <= claims[index].place.start);
    // The greatest weight that the first so many claims can reach.
    let mut best = vec![0; claims.len() + 1];
    for (index, claim) in claims.iter().enumerate() {
        best[index + 1] = best[index].max(best[compatible(index)] + claim.weight);
    }
    let (mut places, mut count) = (Vec::new(), claims.len());
    while let Some(last) = count.checked_sub(1) {
        count = last;
        if best[last + 1] > best[last] {
            places.push(claims[last].place.clone());
            count = compatible(last);
        }
    }
    places.reverse();
    places
}

/// A format string as recent releases of Rust compile it. `core::fmt::Arguments` documents the encoding.
struct Template {
    /// The text between its placeholders.
    pieces: Vec<Range<u64>>,
    place: Range<u64>,
}

impl Template {
    const MOST_PARTS: usize = 64;
    /// A piece whose length follows in two bytes. A smaller byte is itself a length.
    const LONG_PIECE: u8 = 0x80;
    const PLACEHOLDER: u8 = 0xc0;
    /// The sizes of the fields that a placeholder's lowest bits announce: flags, width, precision and argument.
    const FIELD_SIZES: [u64; 4] = [4, 2, 2, 2];

    fn at(memory: &Memory, start: u64) -> Option<Self> {
        let (mut pieces, mut next, mut has_placeholder) = (Vec::new(), start, false);
        for _ in 0..Self::MOST_PARTS {
            let (header, length) = match *memory.at(next) {
                [0, ..] => return has_placeholder.then_some(Self { pieces, place: start..next }),
                [length @ 1..Self::LONG_PIECE, ..] => (1, length.into()),
                [Self::LONG_PIECE, low, high, ..] => (3, u16::from_le_bytes([low, high]).into()),
                [bits @ Self::PLACEHOLDER..=u8::MAX, ..] => {
                    let fields = Self::FIELD_SIZES.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1);
                    next = next.checked_add(1 + fields.map(|(_, size)| size).sum::<u64>())?;
                    has_placeholder = true;
                    continue;
                }
                _ => return None,
            };
            let piece = text_at(memory, next.checked_add(header)?, length)?;
            next = piece.end;
            pieces.push(piece);
        }
        None
    }
}
