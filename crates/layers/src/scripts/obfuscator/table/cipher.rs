//! How the entries of an array are encoded.

use std::ops::Range;

use stemma_evidence::Hiding;

use crate::scripts::obfuscator::code::Code;

const BASE64_DIGITS: usize = 64;
const STANDARD: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

/// An alphabet is taken from the decoder, as the tool's versions differ in it.
pub enum Cipher {
    Plain,
    Base64(String),
    Rc4(String),
}

impl Cipher {
    /// The cipher of the decoder with this body.
    pub fn of(code: &Code, body: &Range<usize>) -> Self {
        let digits = |index| code.string(index)?.trim_end_matches('=').into();
        let written = body.clone().filter_map(digits).find(|digits: &&str| digits.len() == BASE64_DIGITS);
        match written.or(code.has(body, "atob").then_some(STANDARD)) {
            Some(alphabet) if code.has(body, "^") => Self::Rc4(alphabet.to_owned()),
            Some(alphabet) => Self::Base64(alphabet.to_owned()),
            None => Self::Plain,
        }
    }

    pub fn steps(&self) -> Vec<Hiding> {
        match self {
            Self::Plain => Vec::new(),
            Self::Base64(_) => vec![Hiding::Base64],
            Self::Rc4(_) => vec![Hiding::Base64, Hiding::Rc4],
        }
    }

    pub fn decode(&self, entry: &str, key: Option<&str>) -> Option<String> {
        match self {
            Self::Plain => Some(entry.to_owned()),
            Self::Base64(alphabet) => base64(entry, alphabet),
            Self::Rc4(alphabet) => Some(rc4(&base64(entry, alphabet)?, key.filter(|key| !key.is_empty())?)),
        }
    }
}

fn base64(entry: &str, alphabet: &str) -> Option<String> {
    let digit = |letter| Some(STANDARD.as_bytes()[memchr::memchr(letter, alphabet.as_bytes())?]);
    let digits = entry.bytes().filter_map(digit).collect::<Vec<_>>();
    String::from_utf8(stemma_programs::encoded::base64(&digits)?).ok()
}

/// RC4 over the units of UTF-16, as JavaScript has no bytes. A crate's cipher takes only bytes.
fn rc4(text: &str, key: &str) -> String {
    let mut state: [u8; 256] = std::array::from_fn(|index| index as u8);
    let mut other = 0_u8;
    for (index, unit) in (0..state.len()).zip(key.encode_utf16().cycle()) {
        other = other.wrapping_add(state[index]).wrapping_add(unit as u8);
        state.swap(index, other.into());
    }
    let (mut one, mut other) = (0_u8, 0_u8);
    let decrypt = |unit: u16| {
        one = one.wrapping_add(1);
        other = other.wrapping_add(state[usize::from(one)]);
        state.swap(one.into(), other.into());
        unit ^ u16::from(state[usize::from(state[usize::from(one)].wrapping_add(state[usize::from(other)]))])
    };
    String::from_utf16_lossy(&text.encode_utf16().map(decrypt).collect::<Vec<_>>())
}
