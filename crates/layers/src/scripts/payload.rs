//! From decoded bytes to a program, through any compression and any further encoding.

use std::io::Read;

use flate2::bufread::{DeflateDecoder, GzDecoder, ZlibDecoder};
use stemma_evidence::{Hiding, platform::Language};
use stemma_programs::{
    encoded::{self, Blob, Compression, Content, Reading, text_of},
    script_language,
};

use crate::{Error, Member, Room};

/// How many times one value may be compressed or encoded again.
const MOST_ROUNDS: usize = 6;
/// Raw deflate has no header, and fewer bytes than this are a valid stream by chance.
const SHORTEST_DEFLATE: usize = 24;
/// The headers of the smallest executable.
pub(super) const SMALLEST_FILE: usize = 64;

/// A program that was decoded.
pub(super) struct Payload {
    content: Result<Vec<u8>, Error>,
    language: Option<Language>,
    hiding: Vec<Hiding>,
}

impl Payload {
    pub fn is_short(&self) -> bool {
        self.content.as_ref().is_ok_and(|bytes| bytes.len() < SMALLEST_FILE)
    }

    pub fn named(self, name: String) -> Member<'static> {
        Member { language: self.language, hiding: self.hiding, ..Member::new(name, self.content) }
    }
}

pub(super) fn of_blob(blob: &Blob, room: &mut Room) -> Option<Payload> {
    for reading in blob.readings() {
        if Content::of(&reading.bytes) == Content::Data {
            return None;
        }
        if reading.bytes.get(1) == Some(&0)
            && blob.is_powershell_command()
            && let Some(text) = text_of(&reading.bytes)
        {
            let content = Ok(text.into_bytes());
            return Some(Payload { content, language: Some(Language::PowerShell), hiding: reading.hiding });
        }
        if let Some(payload) = of_bytes(reading, room) {
            return Some(payload);
        }
    }
    None
}

pub(super) fn of_bytes(Reading { mut bytes, mut hiding }: Reading, room: &mut Room) -> Option<Payload> {
    for _ in 0..MOST_ROUNDS {
        let unpacked = match Content::of(&bytes) {
            Content::Data => return None,
            Content::Executable | Content::Archive => {
                return is_file(&bytes).then_some(Payload { content: Ok(bytes), language: None, hiding });
            }
            Content::Compressed(compression) => room.unpack(decoder(compression, &bytes)),
            Content::Unknown => match text_of(&bytes) {
                Some(text) => {
                    if let Some(inner) = encoded_again(&text) {
                        bytes = inner.bytes;
                        hiding.extend(inner.hiding);
                        continue;
                    }
                    // A table of characters can pass for a label or a path.
                    text.find(['(', ' '])?;
                    let language = script_language(&text);
                    let is_script = language.is_some() || text.starts_with("#!/");
                    return is_script.then_some(Payload { content: Ok(text.into_bytes()), language, hiding });
                }
                // A script with an archive at its end.
                None if bytes.starts_with(b"#!/") => {
                    return Some(Payload { content: Ok(bytes), language: None, hiding });
                }
                None if may_be_deflate(&bytes) => room.unpack(DeflateDecoder::new(&*bytes)),
                None => return None,
            },
        };
        hiding.push(Hiding::Compressed);
        bytes = match unpacked {
            Ok(unpacked) => unpacked,
            Err(error @ Error::OverLimit(_)) => return Some(Payload { content: Err(error), language: None, hiding }),
            // What it held is unknown. If it is most of the script, the script's reader flags a loader.
            Err(_) => return None,
        };
    }
    None
}

/// Whether bytes start with a compressed block. A short stream has only one, whose codes may be the fixed ones.
fn may_be_deflate(bytes: &[u8]) -> bool {
    const LAST_FIXED: u8 = 0b011;
    const DYNAMIC: u8 = 0b100;
    const LAST_DYNAMIC: u8 = 0b101;
    bytes.len() >= SHORTEST_DEFLATE && matches!(bytes[0] & 0b111, LAST_FIXED | DYNAMIC | LAST_DYNAMIC)
}

/// Whether bytes with the magic of a program are one. The two letters of a PE file's come up by chance.
fn is_file(bytes: &[u8]) -> bool {
    const PE_OFFSET_AT: usize = 0x3c;
    let has_pe_header = || {
        let offset = u32::from_le_bytes(*bytes.get(PE_OFFSET_AT..)?.first_chunk()?);
        Some(bytes.get(offset as usize..)?.starts_with(b"PE\0\0"))
    };
    bytes.len() >= SMALLEST_FILE && (!bytes.starts_with(b"MZ") || has_pe_header() == Some(true))
}

/// What a text stands for, if it is nothing but one blob.
fn encoded_again(text: &str) -> Option<Reading> {
    let text = text.trim().trim_start_matches('=').as_bytes();
    let blob = encoded::blobs(text).into_iter().find(|blob| blob.span().len() == text.len())?;
    let is_known = |it: &Reading| Content::of(&it.bytes) != Content::Unknown || text_of(&it.bytes).is_some();
    blob.readings().find(is_known).or_else(|| blob.readings().next())
}

pub(super) fn decoder(compression: Compression, bytes: &[u8]) -> Box<dyn Read + '_> {
    match compression {
        Compression::Gzip => Box::new(GzDecoder::new(bytes)),
        Compression::Zlib => Box::new(ZlibDecoder::new(bytes)),
        Compression::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(bytes)),
        Compression::Xz => Box::new(lzma_rust2::XzReader::new(bytes, false)),
    }
}
