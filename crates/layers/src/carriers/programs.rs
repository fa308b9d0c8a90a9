//! Proves that a candidate is a PE, ELF or Mach-O file, and takes it out.

use std::io::Read;

use flate2::bufread::{GzDecoder, ZlibDecoder};
use stemma_evidence::Hiding;
use stemma_programs::Outline;

use super::{Carried, Site, bounds, key::Key};
use crate::{Error, Room};

/// The headers that prove a program lie within this many bytes.
const HEADERS: usize = 4096;
/// A table can lead to a later one: a PE file's symbols are followed by the size of their names.
const MOST_ROUNDS: usize = 4;

/// What surrounds a deflate stream.
#[derive(Clone, Copy)]
pub enum Framing {
    Gzip,
    Zlib,
}

/// A program that is plain or under a key.
pub fn stored<'a>(
    site: &Site<'a, '_>,
    key: &Key,
    work: &mut Room,
    room: &mut Room,
) -> Result<Option<Carried<'a>>, Error> {
    let (rest, mut plain) = (site.rest(), Vec::new());
    let mut described = HEADERS as u64;
    for _ in 0..MOST_ROUNDS {
        let size = described.min(rest.len() as u64) as usize;
        if size <= plain.len() {
            break;
        }
        work.spend((size - plain.len()) as u64)?;
        key.decode(rest, size, &mut plain);
        let Some(outline) = regular(&plain) else { return Ok(None) };
        described = outline.end;
    }
    let Some(size) = bounds::of_program(site, described) else { return Ok(None) };
    if key.0.is_empty() {
        return Ok(Some(site.take(size)));
    }
    let content = room.spend(size as u64).map(|()| {
        plain.truncate(size);
        key.decode(rest, size, &mut plain);
        plain.into()
    });
    Ok(Some(Carried { content, hiding: Some(Hiding::Xor(hex::encode(&key.0))), ..site.take(size) }))
}

/// A program that is compressed.
pub fn deflated<'a>(
    site: &Site<'a, '_>,
    framing: Framing,
    work: &mut Room,
    room: &mut Room,
) -> Result<Option<Carried<'a>>, Error> {
    work.spend(HEADERS as u64)?;
    // Deflate stores what it cannot shorten, so the headers take little more room than when they are plain.
    let (mut start, mut headers) = (&site.rest()[..site.rest().len().min(2 * HEADERS)], Vec::new());
    // An error leaves too few bytes, or the wrong ones.
    framing.decoder(&mut start).take(HEADERS as u64).read_to_end(&mut headers).ok();
    if regular(&headers).is_none() {
        return Ok(None);
    }
    let mut left = site.rest();
    let content = room.unpack(framing.decoder(&mut left)).map(Into::into);
    Ok(Some(Carried { content, hiding: Some(Hiding::Compressed), ..site.take(site.rest().len() - left.len()) }))
}

impl Framing {
    fn decoder<'a>(self, input: &'a mut &[u8]) -> Box<dyn Read + 'a> {
        match self {
            Self::Gzip => Box::new(GzDecoder::new(input)),
            Self::Zlib => Box::new(ZlibDecoder::new(input)),
        }
    }
}

fn regular(bytes: &[u8]) -> Option<Outline> {
    Outline::of(bytes).filter(|outline| outline.is_regular)
}
