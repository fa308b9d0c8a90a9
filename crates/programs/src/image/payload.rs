//! Recognises a loader by its proportions: it has little code of its own, and far more that is neither code nor
//! ordinary data. That holds whatever the cipher is.

use std::ops::Range;

use itertools::Itertools;
use stemma_evidence::{Features, Function, View, vocabulary::value_of};

use super::{
    Image, Role,
    flags::{entropy, is_opaque},
    memory::Memory,
    outline::{Outline, Place},
};
use crate::{
    native::code::Routine,
    script::{
        encoded::{Content, is_wordy},
        has_signs_of_code,
    },
};

/// The most bytes of its own code that a program has which does little but start another.
const LOADER_CODE: u64 = 16 << 10;
/// Tables and lists of strings have more than one zero in so many bytes. Encoded bytes have fewer.
const BYTES_PER_ZERO: usize = 64;
/// A small block can have so many by chance.
const FEW_ZEROS: usize = 4;
/// No more stretches of encoded data are counted.
const MOST_STRETCHES: usize = 16;
/// In bits a byte. Padding has less, and a program in hexadecimal has more.
const PADDING_ENTROPY: f64 = 2.0;
/// How the names begin of the calls that read or map a file, in lower case and without underscores.
const READERS: [&str; 8] = ["read", "fread", "fgetc", "getc", "pread", "mmap", "mapviewoffile", "sendfile"];
/// The same for the calls that start a program.
const STARTERS: [&str; 8] =
    ["createprocess", "execl", "execv", "popen", "posix_spawn", "shellexecute", "system", "winexec"];

/// The proportions of a kind of payload.
#[derive(Clone, Copy, PartialEq)]
struct Scale {
    /// Data is judged in blocks of this size.
    block: usize,
    /// The fewest bytes of a payload.
    smallest: u64,
    /// Its least size, in per cent of the loader's own code.
    share: u64,
}

const PROGRAM: Scale = Scale { block: 1024, smallest: 4 << 10, share: 200 };
/// So little data is a payload only in a program that can start another.
const SCRIPT: Scale = Scale { block: 128, smallest: 640, share: 50 };

pub fn has_little_own_code(features: &Features) -> bool {
    !features.functions.is_empty() && size(features.functions.iter().filter(|it| it.origin.is_own())) <= LOADER_CODE
}

fn size<'a>(functions: impl Iterator<Item = &'a Function>) -> u64 {
    functions.map(|function| u64::from(function.size)).sum()
}

/// `routines` has one for each function of machine code.
pub fn is_loader(image: &Image, features: &Features, routines: &[Routine]) -> bool {
    // Which methods use an assembly's data is not known, so all of them count.
    let code = size(features.functions.iter().filter(|function| image.managed || function.origin.is_own()));
    if features.functions.is_empty() || code > LOADER_CODE {
        return false;
    }
    let Some(outline) = Outline::of(image.file) else { return false };
    let reads_files = reads_files(image, features);
    let attached = outline.areas.iter().filter(|area| match area.place {
        Place::Resource(_) => true,
        // Anyone can append bytes to a program, which mean nothing unless it can read them.
        Place::Overlay => reads_files,
        _ => false,
    });
    let has_payload = |scale: Scale| {
        let blocks = attached.clone().flat_map(|area| image.file[area.range.clone()].chunks(scale.block));
        // Resources can overlap.
        let blocks = blocks.take(image.file.len() / scale.block);
        let attached = blocks.filter(|block| !is_padding(block)).map(|block| block.len() as u64).sum::<u64>();
        let embedded = if image.managed { in_assembly(image) } else { in_own_data(image, features, routines, scale) };
        attached.max(embedded) >= scale.smallest.max(code * scale.share / 100)
    };
    let mut resources = outline.areas.iter().filter(|area| matches!(area.place, Place::Resource(_)));
    has_payload(PROGRAM)
        || !image.managed
            && imports_any(features, &STARTERS)
            && (has_payload(SCRIPT) || resources.any(|area| is_encrypted(&image.file[area.range.clone()])))
}

/// Whether a resource starts with bytes that look random and are of no known format, such as an image's.
fn is_encrypted(resource: &[u8]) -> bool {
    let opening = &resource[..resource.len().min(PROGRAM.block)];
    opening.len() as u64 >= SCRIPT.smallest && Content::of(opening) == Content::Unknown && is_opaque(opening)
}

fn reads_files(image: &Image, features: &Features) -> bool {
    // A static ELF file needs no import for it.
    let is_static = image.file.starts_with(&object::elf::ELFMAG) && image.imports.names.is_empty();
    image.managed || is_static || imports_any(features, &READERS)
}

fn imports_any(features: &Features, starts: &[&str]) -> bool {
    let imports = features.views.get(&View::Imports).into_iter().flatten();
    let mut names = imports.map(|import| value_of(import).trim_start_matches('_'));
    names.any(|name| starts.iter().any(|start| name.starts_with(start)))
}

fn is_padding(block: &[u8]) -> bool {
    entropy(block) < PADDING_ENTROPY
}

/// An assembly keeps its resources, its arrays and its literals beside its code.
fn in_assembly(image: &Image) -> u64 {
    let blocks = image.regions(Role::Code).flat_map(|region| region.bytes.chunks(PROGRAM.block));
    let is_base64 = |block: &[u8]| {
        let units = block.as_chunks::<2>().0;
        let is_digit = |byte: u8| byte.is_ascii_alphanumeric() || b"+/".contains(&byte);
        units.iter().all(|&[one, other]| one.min(other) == 0 && is_digit(one.max(other)))
    };
    blocks.filter(|block| is_encoded(block, PROGRAM) || is_base64(block)).map(|block| block.len() as u64).sum()
}

fn is_encoded(block: &[u8], scale: Scale) -> bool {
    let has_few_zeros = block.iter().filter(|&&byte| byte == 0).count() <= FEW_ZEROS.max(scale.block / BYTES_PER_ZERO);
    block.len() == scale.block && if has_few_zeros { !is_padding(block) } else { is_opaque(block) }
}

/// The size of the encoded data that the program's own code refers to. A library's tables are not among it.
fn in_own_data(image: &Image, features: &Features, routines: &[Routine], scale: Scale) -> u64 {
    let stretches = encoded_stretches(image, scale);
    if stretches.is_empty() {
        return 0;
    }
    let memory = Memory::of(image);
    let own = features.functions.iter().zip(routines).filter(|(function, _)| function.origin.is_own());
    let direct = own.flat_map(|(_, routine)| routine.taken.iter().chain(&routine.accessed).copied());
    // Go and Rust reach an array through a slice.
    let addresses = direct.flat_map(|address| [Some(address), memory.pointer(address, 0)]).flatten().sorted();
    let addresses = addresses.collect_vec();
    let is_used = |stretch: &&Range<u64>| {
        // The payload starts somewhere in the block before its first whole one.
        let first = addresses.partition_point(|&address| address < stretch.start.saturating_sub(scale.block as u64));
        addresses.get(first).is_some_and(|&address| address < stretch.end)
    };
    // Many pointers lead into a set of tables, and only chance ones into a payload.
    let is_one_piece = |stretch: &&Range<u64>| {
        let inward =
            memory.pointers.iter().filter(|(slot, target)| stretch.contains(target) && !stretch.contains(slot));
        (inward.count() as u64) < ((stretch.end - stretch.start) / PROGRAM.block as u64).max(1)
    };
    let size = |stretch: &Range<u64>| stretch.end - stretch.start;
    let largest = stretches.iter().filter(is_used).k_largest_by_key(MOST_STRETCHES, |stretch| size(stretch));
    largest.filter(is_one_piece).map(size).sum()
}

/// The addresses of each run of encoded blocks that is long enough for a payload.
fn encoded_stretches(image: &Image, scale: Scale) -> Vec<Range<u64>> {
    let mut stretches = Vec::new();
    for region in image.regions(Role::Data) {
        let mut offset = 0;
        let blocks = region.bytes.chunks(scale.block).map(|block| is_encoded(block, scale));
        for (count, is_encoded) in blocks.dedup_with_count() {
            let (start, length) = (region.address.saturating_add(offset as u64), count * scale.block);
            if is_encoded && length as u64 >= scale.smallest {
                // Any program may have a page of help.
                let bytes = &region.bytes[offset..offset + length];
                let is_prose = scale == SCRIPT && is_wordy(bytes) && !has_signs_of_code(bytes);
                stretches.extend((!is_prose).then_some(start..start.saturating_add(length as u64)));
            }
            offset += length;
        }
    }
    stretches
}
