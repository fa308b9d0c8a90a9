//! Where the parts of a Mach-O file lie.

use object::{
    BigEndian, Endianness, macho,
    read::macho::{FatArch, MachHeader, Section, Segment},
};

use super::{MACHINES, commands, slices};
use crate::image::{
    MOST_SECTIONS, clipped,
    outline::{Outline, Place},
    structure, table,
};

pub fn outline(bytes: &[u8]) -> Option<Outline> {
    let mut outline = Outline::default();
    outline.is_regular = add_program(&mut outline, bytes, 0)?;
    outline.add_overlay(bytes);
    Some(outline)
}

/// The slices are one program, so only the areas of the one that is read are given.
pub fn outline_universal(bytes: &[u8]) -> Option<Outline> {
    let slices = slices(bytes);
    let (chosen, mut outline) = (slices.first()?, Outline::default());
    add_program(&mut outline, bytes, chosen.offset().into());
    outline.end = slices.iter().map(|slice| slice.file_range()).map(|(offset, size)| offset + size).max()?;
    outline.is_regular = slices.iter().all(|slice| {
        let alignment = 1_u32.checked_shl(slice.align.get(BigEndian));
        is_known(slice.cputype()) && slice.offset() > 0 && alignment.is_some_and(|it| slice.offset().is_multiple_of(it))
    });
    outline.add_overlay(bytes);
    Some(outline)
}

fn is_known(cpu: macho::CpuType) -> bool {
    MACHINES.iter().any(|(known, _)| *known == cpu)
}

/// Adds the program whose header is at `start`, and tells whether it is regular.
fn add_program(outline: &mut Outline, bytes: &[u8], start: u64) -> Option<bool> {
    let magic = u32::from_be_bytes(*clipped(bytes, start, 4).first_chunk()?);
    let is_big = [macho::MH_MAGIC, macho::MH_MAGIC_64].contains(&magic);
    let endian = if is_big { Endianness::Big } else { Endianness::Little };
    match [macho::MH_MAGIC_64, macho::MH_CIGAM_64].contains(&magic) {
        true => add_segments::<macho::MachHeader64<_>>(outline, bytes, start, endian, macho::LC_SEGMENT_64),
        false => add_segments::<macho::MachHeader32<_>>(outline, bytes, start, endian, macho::LC_SEGMENT),
    }
}

fn add_segments<H: MachHeader<Endian = Endianness>>(
    outline: &mut Outline,
    bytes: &[u8],
    start: u64,
    endian: Endianness,
    segment_type: macho::LoadCommandType,
) -> Option<bool> {
    let header: &H = structure(bytes, start)?;
    let count = (header.ncmds(endian) as usize).min(MOST_SECTIONS);
    let commands = commands(bytes, start + size_of::<H>() as u64, endian).take(count);
    for (_, command) in commands.filter(|(kind, _)| *kind == segment_type) {
        let Some(segment) = structure::<H::Segment>(command, 0) else { break };
        let sections = table::<H::Section>(command, size_of::<H::Segment>() as u64, segment.nsects(endian).into());
        let room = MOST_SECTIONS.saturating_sub(outline.areas.len());
        for section in sections.iter().filter(|section| section.offset(endian) > 0).take(room) {
            let range = (start + u64::from(section.offset(endian)), section.file_size(endian).unwrap_or(0));
            outline.add(bytes, Place::Section(String::from_utf8_lossy(section.name()).into()), range);
        }
        let (offset, size) = segment.file_range(endian);
        outline.end = outline.end.max(start.saturating_add(offset).saturating_add(size));
    }
    let is_linked = [macho::MH_EXECUTE, macho::MH_DYLIB, macho::MH_BUNDLE].contains(&header.filetype(endian));
    Some(is_linked && is_known(header.cputype(endian)) && outline.end > start)
}
