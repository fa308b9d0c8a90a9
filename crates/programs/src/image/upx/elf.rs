//! Packed ELF files. After their headers come the blocks of the loaded segments, UPX's loader, the blocks of all that
//! lay between and after those segments, and the pack header. A shared library also keeps what the dynamic linker reads
//! or writes uncompressed: its start, which comes before the blocks, and its writable segments.

use std::ops::Range;

use adler2::Adler32;
use object::{
    Endian, Endianness, elf,
    read::elf::{FileHeader, ProgramHeader},
};

use super::{
    blank_file,
    blocks::{Block, Blocks},
    header::PackHeader,
    part, part_mut, put,
};
use crate::image::{clipped, structure, table, tail};

/// The bytes of UPX's own before the first block. Malware often falsifies them, and nothing in them is needed.
const PREAMBLE: u64 = 24;
/// The word after the pack header is the offset of this many bytes before the first block.
const POINTER_LEAD: u64 = 12;
/// How far after a program's headers the first block can be, as some systems need notes there.
const LONGEST_NOTES: u64 = 512;
/// The most bytes in a program's first block, which holds the original headers.
const LARGEST_HEADERS: u32 = 1 << 14;
/// How far from the end of a library its pack header is looked for.
const LONGEST_TRAILER: u64 = 4096;
/// A 16-bit field holds the size of the loader.
const LARGEST_LOADER: u64 = 1 << 16;
/// How many pack headers are tried, as other bytes can look like one.
const MOST_TRIES: usize = 4;
const MOST_SEGMENTS: u16 = 256;

#[derive(Clone, Copy)]
struct Segment {
    address: u64,
    offset: u64,
    size: u64,
}

impl Segment {
    fn span(&self) -> Range<u64> {
        self.offset..self.offset.saturating_add(self.size)
    }
}

/// What the headers of a packed or an original file say.
struct Layout {
    endian: Endianness,
    word_size: usize,
    headers_end: u64,
    loaded: Vec<Segment>,
    dynamic: Option<Segment>,
}

impl Layout {
    fn parse(bytes: &[u8]) -> Option<Self> {
        Self::parse_as::<elf::FileHeader64<_>>(bytes).or_else(|| Self::parse_as::<elf::FileHeader32<_>>(bytes))
    }

    /// Linux ignores the class and the byte order that a file states, so the size of a program header decides them.
    fn parse_as<H: FileHeader<Endian = Endianness>>(bytes: &[u8]) -> Option<Self> {
        let header: &H = structure(bytes, 0).filter(|_| bytes.starts_with(&elf::ELFMAG))?;
        let entry_size = size_of::<H::ProgramHeader>();
        let endian = [Endianness::Little, Endianness::Big]
            .into_iter()
            .find(|&endian| usize::from(header.e_phentsize(endian)) == entry_size)?;
        let (start, count) = (header.e_phoff(endian).into(), header.e_phnum(endian));
        let entries: &[H::ProgramHeader] = table(bytes, start, count.min(MOST_SEGMENTS).into());
        let segments = |kind| {
            entries.iter().filter(move |entry| entry.p_type(endian) == kind).map(|entry| {
                let (offset, size) = entry.file_range(endian);
                Segment { address: entry.p_vaddr(endian).into(), offset, size }
            })
        };
        (count > 0 && entries.len() == usize::from(count)).then(|| Self {
            endian,
            word_size: size_of::<H::Word>(),
            headers_end: start + size_of_val(entries) as u64,
            loaded: segments(elf::PT_LOAD).collect(),
            dynamic: segments(elf::PT_DYNAMIC).next(),
        })
    }

    /// What follows each loaded segment, up to the next or to the end of the file.
    fn gaps(&self, file_size: u64) -> Option<Vec<Range<u64>>> {
        let gap = |(index, segment): (usize, &Segment)| {
            let end = segment.span().end;
            let others = self.loaded.iter().enumerate().filter(|(other, _)| *other != index);
            let next = others.map(|(_, other)| other.offset).filter(|&offset| offset >= end).fold(file_size, u64::min);
            (next >= end).then_some(end..next)
        };
        self.loaded.iter().enumerate().map(gap).collect()
    }
}

/// Where each part of the original file comes from, by its offset there.
struct Parts<'a> {
    /// In the order in which they were summed. The first block is not among them.
    blocks: Vec<(u64, Block<'a>)>,
    plain: Vec<(u64, &'a [u8])>,
}

pub(super) fn unpack(bytes: &[u8]) -> Option<Vec<u8>> {
    let packed = Layout::parse(bytes)?;
    let (start, is_library) = match program_start(bytes, &packed) {
        Some(start) => (start, false),
        None => (library_start(bytes, &packed)?, true),
    };
    let mut run = Blocks::new(bytes, packed.endian, start);
    let head = run.read()?.unpack()?;
    let original = Layout::parse(&head)?;

    let mut parts = Parts { blocks: Vec::new(), plain: Vec::new() };
    let mut known = head.len() as u64;
    if is_library {
        let kept = start.checked_sub(PREAMBLE)?;
        parts.plain.push((known, tail(part(bytes, 0, kept)?, known)));
        known = known.max(kept);
    }
    for segment in &original.loaded {
        let is_copy = |copy: &&Segment| {
            is_library && (copy.address, copy.size) == (segment.address, segment.size) && copy.offset > start
        };
        let from = segment.offset.max(known);
        match packed.loaded.iter().find(is_copy) {
            Some(copy) => parts.plain.push((segment.offset, part(bytes, copy.offset, copy.size)?)),
            None => parts.blocks.extend(run.covering(from..segment.span().end.max(from))?),
        }
    }

    let loader = run.offset;
    let (header, gaps) = PackHeader::search(tail(bytes, loader), loader).take(MOST_TRIES).find_map(|header| {
        let gaps = find_gaps(bytes, &original, loader, &header)?;
        Some((header, gaps))
    })?;
    parts.blocks.extend(gaps);
    let mut file = assemble(head, parts, &header, tail(bytes, header.end + 4))?;
    if is_library {
        restore_initializer(&mut file, &original, run)?;
    }
    Some(file)
}

/// The offset of the first block in a program.
fn program_start(bytes: &[u8], packed: &Layout) -> Option<u64> {
    (packed.headers_end..packed.headers_end + PREAMBLE + LONGEST_NOTES).step_by(4).find(|&offset| {
        let block = Blocks::new(bytes, packed.endian, offset).read().filter(|block| block.size <= LARGEST_HEADERS);
        packed.dynamic.is_none() && block.and_then(|block| Layout::parse(&block.unpack()?)).is_some()
    })
}

/// The offset of the first block in a library.
fn library_start(bytes: &[u8], packed: &Layout) -> Option<u64> {
    packed.dynamic?;
    let from = (bytes.len() as u64).saturating_sub(LONGEST_TRAILER);
    let header = PackHeader::search(tail(bytes, from), from).last()?;
    Some(u64::from(Blocks::new(bytes, packed.endian, header.end).word(0)?) + POINTER_LEAD)
}

/// The blocks after the loader. Versions of UPX differ in how they state its size, so every size is tried.
fn find_gaps<'a>(
    bytes: &'a [u8],
    original: &Layout,
    loader: u64,
    header: &PackHeader,
) -> Option<Vec<(u64, Block<'a>)>> {
    let gaps = original.gaps(header.file_size.into())?;
    (loader..header.end.min(loader + LARGEST_LOADER)).find_map(|offset| {
        let mut run = Blocks::new(clipped(bytes, 0, header.end), original.endian, offset);
        let mut found = Vec::new();
        for gap in &gaps {
            found.extend(run.covering(gap.clone())?);
        }
        run.is_at_end().then_some(found)
    })
}

fn assemble(head: Vec<u8>, parts: Parts, header: &PackHeader, overlay: &[u8]) -> Option<Vec<u8>> {
    // The parts must fill the file. They can overlap, but only by so much that the work stays in proportion.
    let size = u64::from(header.file_size);
    let compressed: u64 = parts.blocks.iter().map(|(_, block)| u64::from(block.size)).sum();
    let plain: u64 = parts.plain.iter().map(|(_, bytes)| bytes.len() as u64).sum();
    if compressed + plain > size || head.len() as u64 + compressed + plain < size {
        return None;
    }
    let mut pieces = vec![(0, head)];
    for (offset, block) in parts.blocks {
        pieces.push((offset, block.unpack()?));
    }
    let mut sum = Adler32::new();
    pieces.iter().for_each(|(_, bytes)| sum.write_slice(bytes));
    if sum.checksum() != header.unpacked_sum {
        return None;
    }
    let mut file = blank_file(size, overlay)?;
    let unpacked = pieces.iter().map(|(offset, bytes)| (*offset, &bytes[..]));
    for (offset, bytes) in parts.plain.into_iter().chain(unpacked) {
        put(&mut file[..size as usize], offset, bytes)?;
    }
    Some(file)
}

/// A library starts UPX's loader through `DT_INIT`, and the words before the loader hold the address that was there.
/// Nothing if the loader is started in another way.
fn restore_initializer(file: &mut [u8], original: &Layout, mut loader: Blocks) -> Option<()> {
    loader.offset = loader.offset.next_multiple_of(4);
    let padding = if loader.word(0)? == 0 { 4 } else { 0 };
    let address = loader.word(padding + 8)?;

    let Layout { endian, word_size, .. } = *original;
    let encode = |value: u32| match endian.is_big_endian() {
        true => u64::from(value).to_be_bytes()[8 - word_size..].to_vec(),
        false => u64::from(value).to_le_bytes()[..word_size].to_vec(),
    };
    let (dynamic, tag) = (original.dynamic?, encode(elf::DT_INIT.0 as u32));
    let mut entries = part_mut(file, dynamic.offset, dynamic.size)?.chunks_exact_mut(2 * word_size);
    let entry = entries.find(|entry| entry.starts_with(&tag))?;
    entry[word_size..].copy_from_slice(&encode(address));
    // Without an initializer, UPX took a spare entry.
    if address == 0 {
        entry.fill(0);
    }
    Some(())
}
