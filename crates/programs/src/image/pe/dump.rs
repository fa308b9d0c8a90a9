//! Recognises a PE file that was copied from a process's memory, and undoes what the loader did to it.

use itertools::Itertools;
use object::{LittleEndian as LE, pe};
use rustc_hash::FxHashSet;

use super::{file::Pe, imports, tables};
use crate::image::{MOST_ENTRIES, Processor, Role, clipped, name, structure, unpadded};

/// Windows loads an image at a multiple of this.
const GRANULE: u64 = 0x1_0000;
/// How many pointers vote on the base.
const VOTERS: usize = 512;
// The opcode of x86's `call [address]` and `jmp [address]`, and the second byte of each.
constants! { u8: INDIRECT = 0xff, CALL_ABSOLUTE = 0x15, JUMP_ABSOLUTE = 0x25 }

/// Gives any other file back as it is.
pub(super) fn restore(mut file: Pe) -> Pe {
    let in_place = file.sections.iter().all(|section| section.stored == 0 || section.offset == section.address);
    file.is_mapped = !in_place && has_mapped_layout(&mut file);
    file.is_dump = file.is_mapped || (in_place && has_rewritten_table(&file)) || has_resolved_imports(&file);
    // A linker may put each section at its address too. Such a file shows only by its pointers that it was loaded.
    if !file.is_dump && !in_place {
        return file;
    }
    let loaded_at = loaded_base(&file);
    file.is_dump |= loaded_at != file.base && tables::relocations(&file).next().is_some() && is_elsewhere(&file);
    if file.is_dump {
        file.is_mapped |= in_place;
        rebase(&mut file, loaded_at);
        clear_imports(&mut file);
    }
    file
}

/// Whether the sections lie at their addresses, though the section table gives other offsets.
fn has_mapped_layout(file: &mut Pe) -> bool {
    let [on_disk, mapped] = [false, true].map(|is_mapped| {
        file.is_mapped = is_mapped;
        sound_tables(file)
    });
    if on_disk != mapped {
        return mapped > on_disk;
    }
    // The tables do not tell. In memory, zeros follow the headers where the file on disk has its first section.
    let Some(first) = file.sections.first() else { return false };
    let is_blank =
        |from: u64, to: u32| unpadded(clipped(&file.bytes, from, u64::from(to).saturating_sub(from))).is_empty();
    let stored = file.sections.iter().filter(|section| section.stored > 0).map(|section| section.offset).min();
    let gaps_are_blank = file.sections.iter().tuple_windows().all(|(section, next)| {
        is_blank(u64::from(section.address) + u64::from(section.size.max(section.stored)), next.address)
    });
    stored.is_some_and(|offset| offset < first.address && is_blank(offset.into(), first.address))
        && gaps_are_blank
        && file.entry >= first.address
        && !unpadded(clipped(file.at(file.entry), 0, 16)).is_empty()
}

/// How many tables make sense where the file's present layout puts them.
fn sound_tables(file: &Pe) -> usize {
    let is_file_name = |name: &str| name.len() > 4 && name.contains('.') && name.bytes().all(|c| c.is_ascii_graphic());
    let is_code = |address: u32| {
        file.section_at(address)
            .is_some_and(|section| section.role == Role::Code && address - section.address < section.size)
    };
    let exports = file.directory(pe::IMAGE_DIRECTORY_ENTRY_EXPORT);
    let exports = exports.and_then(|(address, _)| structure::<pe::ImageExportDirectory>(file.at(address), 0));
    let starts = tables::unwound(file).map(|function| function.start).take(16).collect_vec();
    let signs = [
        imports::libraries(file).first().and_then(|library| library.name.as_deref()).is_some_and(is_file_name),
        exports.and_then(|header| name(file.at(header.name.get(LE)), 0)).is_some_and(|name| is_file_name(&name)),
        !starts.is_empty() && starts.iter().all(|&start| is_code(start)) && starts.is_sorted_by(|a, b| a < b),
        tables::relocations(file).next().is_some(),
        tables::metadata(file).is_some(),
    ];
    signs.into_iter().filter(|&sign| sign).count()
}

/// A linker starts the first section right after the headers. A dumper that copies each address to its offset leaves
/// more room than the file's alignment asks for.
fn has_rewritten_table(file: &Pe) -> bool {
    let first = file.sections.iter().find(|section| section.stored > 0);
    let packed = file.headers_size.checked_next_multiple_of(file.file_alignment);
    file.file_alignment < file.section_alignment
        && first.zip(packed).is_some_and(|(first, packed)| first.offset > packed)
}

fn has_resolved_imports(file: &Pe) -> bool {
    let libraries = imports::libraries(file);
    let mut unbound = libraries.iter().filter(|library| !library.is_prefilled && library.count > 0).peekable();
    unbound.peek().is_some() && unbound.all(|library| library.is_filled(file))
}

fn relocated_words(file: &Pe) -> impl Iterator<Item = u64> {
    tables::relocations(file).filter_map(|address| file.words(address).next())
}

/// Whether no relocated word points into the image where its header puts it.
fn is_elsewhere(file: &Pe) -> bool {
    let size = file.sections.last().map_or(0, |last| u64::from(last.address) + u64::from(last.size));
    relocated_words(file).all(|word| word.wrapping_sub(file.base) > size && word > size)
}

/// The base that the image's pointers agree on, which a dumper may not have written into the header.
fn loaded_base(file: &Pe) -> u64 {
    let mut pointers = relocated_words(file).collect_vec();
    if pointers.is_empty() && file.processor == Processor::X86 {
        // Without relocations, the operands of `call [address]` and `jmp [address]` point at the import slots.
        let code = file.section_at(file.entry).map_or(&[][..], |section| file.at(section.address));
        let operands = code.array_windows().filter_map(|window| match *window {
            [INDIRECT, CALL_ABSOLUTE | JUMP_ABSOLUTE, a, b, c, d] => Some(u64::from(u32::from_le_bytes([a, b, c, d]))),
            _ => None,
        });
        pointers = operands.take(MOST_ENTRIES).collect();
    }
    let pointers = pointers.iter().copied().step_by(pointers.len() / VOTERS + 1).sorted().collect_vec();
    let Some(&median) = pointers.get(pointers.len() / 2) else { return file.base };

    let slots = imports::libraries(file)
        .into_iter()
        .flat_map(|library| (library.slots..u32::MAX).step_by(file.word_size as usize).take(library.count as usize));
    let landmarks: FxHashSet<u32> = tables::unwound(file).map(|function| function.start).chain(slots).collect();
    let votes = |base: u64| -> usize {
        let addresses = pointers.iter().filter_map(|pointer| u32::try_from(pointer.checked_sub(base)?).ok());
        let is_inside = |address: u32| {
            let section = file.section_at(address).filter(|section| section.role != Role::Linkage);
            section.is_some_and(|section| address - section.address <= section.size)
        };
        addresses.map(|address| usize::from(is_inside(address)) + usize::from(landmarks.contains(&address))).sum()
    };
    let reach = u64::from(file.image_size).min(2 * file.bytes.len() as u64) / GRANULE;
    let candidates =
        (0..=reach + 1).rev().filter_map(|step| (median / GRANULE).checked_sub(step)).map(|at| at * GRANULE);
    // `max_by_key` takes the last of equals, which is the highest base, as some pointer leads to the first section.
    let best = candidates.filter(|&base| base > 0).max_by_key(|&base| votes(base)).unwrap_or(file.base);
    // A running program overwrites some pointers, so a base near the header's needs a clear lead.
    let (leads, has_majority) = (4 * votes(best) > 5 * votes(file.base), 2 * votes(best) > pointers.len());
    if leads && has_majority { best } else { file.base }
}

/// Moves the image back to its base on disk, as the bytes of addresses can pass for text, constants or instructions.
fn rebase(file: &mut Pe, loaded_at: u64) {
    let relocations = tables::relocations(file).collect_vec();
    // The loader writes the new base into the header. If the image has probably moved, its linker's default is the
    // best guess at the old one.
    let is_text = file.base.to_le_bytes()[2..4].iter().all(|byte| matches!(byte, b' '..=b'~'));
    let has_new_base = loaded_at == file.base && (file.has_aslr || is_text);
    let original = match has_new_base {
        _ if relocations.is_empty() => loaded_at,
        true => default_base(file),
        false => file.base,
    };
    for address in relocations.into_iter().filter(|_| original != loaded_at) {
        let word = file.words(address).next().unwrap_or_default();
        file.set_word(address, word.wrapping_sub(loaded_at).wrapping_add(original));
    }
    file.base = original;
}

fn default_base(file: &Pe) -> u64 {
    match (file.word_size, file.is_library) {
        (4, false) => 0x40_0000,
        (4, true) => 0x1000_0000,
        (_, false) => 0x1_4000_0000,
        (_, true) => 0x1_8000_0000,
    }
}

/// Replaces the addresses of imported functions, which differ from run to run and can pass for text.
fn clear_imports(file: &mut Pe) {
    for library in imports::libraries(file).into_iter().filter(|library| library.name.is_some()) {
        let words = match library.thunks {
            Some(thunks) => file.words(thunks).take(library.count as usize).collect_vec(),
            // These slots must still read as filled, as their count tells how many names to look for.
            None if library.is_filled(file) => vec![u64::MAX; library.count as usize],
            None => continue,
        };
        for (slot, word) in (library.slots..u32::MAX).step_by(file.word_size as usize).zip(words) {
            file.set_word(slot, word);
        }
    }
}
