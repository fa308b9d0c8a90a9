//! gzip, xz and bzip2, each of which holds one file or a tar.

use std::io::{self, Read};

use bzip2::bufread::MultiBzDecoder;
use flate2::bufread::MultiGzDecoder;
use lzma_rust2::XzReader;

use super::{
    Walk, Walked,
    budget::{DECODER_KILOBYTES, refusal, unpack},
    tar,
};
use crate::limits;

#[derive(Clone, Copy)]
pub(super) enum Compression {
    Gzip,
    Xz,
    Bzip2,
}

pub(super) fn walk(walk: &Walk, bytes: &[u8], compression: Compression) -> Walked {
    let (mut decoder, format, expected): (Box<dyn Read>, _, _) = match compression {
        Compression::Gzip => (Box::new(MultiGzDecoder::new(bytes)), "gzip file", gzip_size(bytes)),
        Compression::Xz => (Box::new(Xz(XzReader::new_mem_limit(bytes, true, DECODER_KILOBYTES))), "xz file", 0),
        Compression::Bzip2 => (Box::new(MultiBzDecoder::new(bytes)), "bzip2 file", 0),
    };
    let mut start = Vec::new();
    decoder.by_ref().take(tar::BLOCK).read_to_end(&mut start).map_err(|error| refusal(&error, format))?;
    let content = start.as_slice().chain(decoder);
    // A tar is never held whole, so it may be larger than one file.
    if tar::starts_with_header(&start) {
        return tar::walk(walk, content, format);
    }
    // The decoder's dictionary is freed before the file is read.
    let inner = unpack(walk.budget.meter(content, 0), expected, format)?;
    walk.open(&inner)
}

/// The size that the trailer gives modulo 4 GB, as far as it can be true.
fn gzip_size(bytes: &[u8]) -> u64 {
    const BEST_DEFLATE_RATIO: u64 = 1032;
    let size = bytes.last_chunk().map_or(0, |trailer| u32::from_le_bytes(*trailer));
    u64::from(size).min(bytes.len() as u64 * BEST_DEFLATE_RATIO)
}

/// Names the limit on dictionaries, which the decoder tells from a lack of memory only in its message.
struct Xz<'a>(XzReader<&'a [u8]>);

impl Read for Xz<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|error| match error.to_string().contains("mem_limit") {
            true => io::Error::other(limits::DICTIONARY_MEGABYTES.exceeded()),
            false => error,
        })
    }
}
