//! Finds URLs under XOR in the data of a program for any processor. How a URL starts gives away its key, which then
//! opens the other strings under it.

use itertools::{Itertools, chain};
use rustc_hash::FxHashMap;

use super::text::{Run, is_plausible, is_text, score};
use crate::{
    image::{MOST_ENTRIES, Processor, Role, clipped, memory::Memory},
    native::code::Routine,
};

const SCHEMES: [&[u8]; 2] = [b"http://", b"https://"];
const LONGEST_KEY: usize = 8;
/// A key of up to so many bytes repeats within the scheme. A longer one must be in the program's data.
const LONGEST_REPEATED: usize = 4;
/// Text that is no URL has this [`score`] for each character.
const GOOD_SCORE: i32 = 2;
const SHORTEST_TEXT: usize = 8;
const LONGEST_TEXT: u64 = 2048;

pub struct Xored {
    pub address: u64,
    pub text: String,
    pub key: Vec<u8>,
}

/// What lies at an address that the program takes, up to the next.
struct Object<'a> {
    address: u64,
    bytes: &'a [u8],
}

pub fn find(memory: &Memory, routines: &[Routine]) -> Vec<Xored> {
    let objects = objects(memory, routines);
    let by_start: FxHashMap<_, _> = objects.iter().map(|it| (&it.bytes[..=LONGEST_REPEATED], it.bytes)).collect();
    let key = |object: &Object| SCHEMES.into_iter().find_map(|scheme| object.key(scheme, &by_start));
    let keys = objects.iter().map(key).collect_vec();
    // Of several keys, a wrong one gives something that prints too often.
    let only_key = keys.iter().flatten().all_equal_value().ok();
    let (mut all, mut end) = (Vec::new(), 0);
    for (object, own) in objects.iter().zip(&keys) {
        if let Some(key) = own.as_ref().or(only_key).filter(|_| object.address >= end)
            && let Some(text) = object.text(key)
            && (own.is_some() || score(&text) >= GOOD_SCORE * text.len() as i32)
        {
            end = object.address.saturating_add(text.len() as u64);
            all.push(Xored { address: object.address, text: String::from_utf8_lossy(&text).into(), key: key.clone() });
        }
    }
    all
}

/// In order of address.
fn objects<'a>(memory: &Memory<'a>, routines: &[Routine]) -> Vec<Object<'a>> {
    let taken = chain!(routines.iter().flat_map(|it| &it.taken), memory.pointers.iter().map(|(_, target)| target));
    let taken = taken.copied().sorted_unstable().dedup().collect_vec();
    // ARM code reaches many objects from one address, so only the padding between them shows where they start.
    let has_anchors = matches!(memory.image.processor, Processor::Arm | Processor::AArch64);
    let data = memory.image.regions.iter().filter(|region| has_anchors && region.role == Role::Data);
    let padded = data.flat_map(|region| {
        let words = region.bytes.as_chunks::<4>().0.windows(2);
        let starts = words.positions(|pair| pair[0][3] == 0 && !pair[1].contains(&0));
        starts.map(|index| region.address.saturating_add(4 * (index as u64 + 1)))
    });
    let object = |address: u64| {
        let next = taken.get(taken.partition_point(|&it| it <= address)).unwrap_or(&u64::MAX);
        Object { address, bytes: clipped(memory.at(address), 0, LONGEST_TEXT.min(next - address)) }
    };
    let starts = chain!(taken.iter().copied(), padded).take(MOST_ENTRIES).sorted().dedup();
    starts.map(object).filter(|it| it.bytes.len() > LONGEST_REPEATED).collect()
}

impl Object<'_> {
    /// The key under which it is a URL with a scheme. `by_start` has the objects by their first bytes.
    fn key(&self, scheme: &[u8], by_start: &FxHashMap<&[u8], &[u8]>) -> Option<Vec<u8>> {
        let (mut stream, bytes) = ([0; LONGEST_KEY], self.bytes.get(..scheme.len() + LONGEST_REPEATED)?);
        scheme.iter().enumerate().for_each(|(at, letter)| stream[at] = bytes[at] ^ letter);
        let stream = &stream[..scheme.len()];
        let stored = by_start.get(&stream[..=LONGEST_REPEATED]).copied().unwrap_or_default();
        let mut keys =
            (1..=LONGEST_KEY).filter_map(|size| if size <= LONGEST_REPEATED { stream } else { stored }.get(..size));
        let fits = |key: &&[u8]| key.iter().cycle().zip(stream).all(|(one, other)| one == other);
        keys.find(|key| {
            fits(key) && self.text(key).is_some_and(|it| it.get(scheme.len()..).is_some_and(is_rest_of_url))
        })
        .map(<[u8]>::to_vec)
    }

    /// Its text under a key, if that ends with a zero or with the object, and reads better than the object does.
    fn text(&self, key: &[u8]) -> Option<Vec<u8>> {
        // Zeros after the ciphertext would decode to the key.
        let size = self.bytes.windows(2).position(|pair| pair == [0, 0]).unwrap_or(self.bytes.len());
        let bytes = &self.bytes[..size];
        let decoded = bytes.iter().zip(key.iter().cycle()).map(|(byte, key)| byte ^ key);
        let plain = decoded.take_while(|&byte| byte == 0 || is_text(byte)).collect_vec();
        let mut run = Run::at(&plain);
        let is_ended = run.is_ended || matches!(bytes[run.size()..], [] | [0]);
        if !run.is_ended && bytes[..run.size()].ends_with(&[0]) && run.width == 1 {
            run.characters.pop();
        }
        // A zero before an aligned address may be the padding between two strings.
        let is_padding = |at: usize| bytes[at] == 0 && self.address.wrapping_add(at as u64) % 4 == 3;
        if run.width == 1 && (0..run.size()).any(is_padding) {
            return None;
        }
        let gain = score(&run.characters) - score(&bytes[..run.size()]);
        let is_sure = is_ended && run.characters.len() >= SHORTEST_TEXT && 2 * gain > run.characters.len() as i32;
        (is_sure && is_plausible(&run.characters)).then_some(run.characters)
    }
}

/// Whether a text starts with a domain or an IPv4 address, and has nothing that a URL would escape.
fn is_rest_of_url(text: &[u8]) -> bool {
    let host = text.split(|byte| b":/?".contains(byte)).next().unwrap_or_default();
    let is_label = |label: &[u8]| !label.is_empty() && label.iter().all(|it| it.is_ascii_alphanumeric() || *it == b'-');
    !text.iter().any(|byte| br#" "<>\^`"#.contains(byte))
        && host.contains(&b'.')
        && host.split(|&byte| byte == b'.').all(is_label)
}
