//! The compression methods.

use std::io::Read;

use lzma_rust2::LzmaReader;

use super::{
    LARGEST,
    nrv::{self, Variant},
};

/// How much LZMA output is asked for at a time.
const STEP: usize = 1 << 16;
/// LZMA's tables double with each bit of context for literals. UPX uses 3 unless it is told otherwise.
const MOST_LITERAL_BITS: u8 = 8;

#[derive(Clone, Copy)]
pub(super) enum Method {
    /// With the number of bytes in each group of control bits.
    Nrv(Variant, usize),
    Lzma,
}

impl Method {
    pub fn numbered(number: u8) -> Option<Self> {
        // Each variant has three numbers, for groups of 32, 8 and 16 bits.
        let nrv = |variant, first: u8| Self::Nrv(variant, [4, 1, 2][usize::from(number - first)]);
        match number {
            2..=4 => Some(nrv(Variant::B, 2)),
            5..=7 => Some(nrv(Variant::D, 5)),
            8..=10 => Some(nrv(Variant::E, 8)),
            14 => Some(Self::Lzma),
            _ => None,
        }
    }

    /// What `packed` decompresses to, if that is `size` bytes.
    pub fn expand(self, packed: &[u8], size: u32) -> Option<Vec<u8>> {
        if u64::from(size) > LARGEST {
            return None;
        }
        let mut output = Output { bytes: Vec::new(), size: size as usize };
        match self {
            Self::Nrv(variant, group_size) => nrv::expand(packed, variant, group_size, &mut output)?,
            Self::Lzma => expand_lzma(packed, &mut output)?,
        }
        (output.missing() == 0).then_some(output.bytes)
    }
}

/// Decompressed bytes. The size that a file states only limits them, and memory is taken as they come.
pub(super) struct Output {
    bytes: Vec<u8>,
    size: usize,
}

impl Output {
    pub fn push(&mut self, byte: u8) -> Option<()> {
        self.reserve(1).map(|()| self.bytes.push(byte))
    }

    /// Appends `count` bytes from `distance` back, which can include those that it appends.
    pub fn repeat(&mut self, distance: usize, count: usize) -> Option<()> {
        let start = self.bytes.len().checked_sub(distance).filter(|_| distance > 0)?;
        self.reserve(count)?;
        let end = self.bytes.len() + count;
        while self.bytes.len() < end {
            let step = (self.bytes.len() - start).min(end - self.bytes.len());
            self.bytes.extend_from_within(start..start + step);
        }
        Some(())
    }

    fn missing(&self) -> usize {
        self.size - self.bytes.len()
    }

    fn reserve(&mut self, count: usize) -> Option<()> {
        if count > self.missing() {
            return None;
        }
        if count > self.bytes.capacity() - self.bytes.len() {
            self.bytes.try_reserve_exact(count.max(self.bytes.len()).min(self.missing())).ok()?;
        }
        Some(())
    }
}

/// Two bytes of parameters take the place of LZMA's usual header.
fn expand_lzma(packed: &[u8], output: &mut Output) -> Option<()> {
    let (&[first, second], stream) = packed.split_first_chunk()?;
    let (literal_bits, pb, lp, lc) = (first >> 3, first & 7, second >> 4, second & 15);
    if literal_bits != lc + lp || literal_bits > MOST_LITERAL_BITS {
        return None;
    }
    let size = output.size as u32;
    let mut reader = LzmaReader::new(stream, size.into(), lc.into(), lp.into(), pb.into(), size, None).ok()?;
    while output.missing() > 0 {
        let (start, count) = (output.bytes.len(), output.missing().min(STEP));
        output.reserve(count)?;
        output.bytes.resize(start + count, 0);
        reader.read_exact(&mut output.bytes[start..]).ok()?;
    }
    Some(())
}
