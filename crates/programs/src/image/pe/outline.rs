//! Where the sections of a PE file end, and what follows them: symbols, an overlay and a signature, in that order.

use object::{LittleEndian as LE, U32, pe};
use stemma_evidence::limits;

use super::{
    file::{Extent, Pe},
    resources::{self, Key},
    tables,
};
use crate::image::{
    Processor,
    outline::{Outline, Place},
    structure,
};

/// The size of the number that starts the names of the symbols. It counts itself.
const NAMES_HEADER: u64 = 4;

impl Pe<'_> {
    pub(super) fn sections_end(&self) -> u64 {
        self.sections.iter().map(|section| self.offset_of(section) + u64::from(section.stored)).max().unwrap_or(0)
    }

    /// The end of the sections, and of any symbols and their names that follow at once.
    fn linked_end(&self) -> u64 {
        let end = self.sections_end();
        let gap = self.symbols.offset.checked_sub(end).filter(|_| self.symbols.offset > 0);
        if gap.is_none_or(|gap| gap >= self.file_alignment.into()) {
            return end;
        }
        let names = structure::<U32<LE>>(&self.bytes, self.symbols.end()).map_or(0, |size| size.get(LE));
        let linked = self.symbols.end() + u64::from(names).max(NAMES_HEADER);
        if linked <= limits::FILE_MEGABYTES.most << 20 { linked } else { end }
    }

    pub(super) fn signature(&self) -> Option<Extent> {
        let (offset, size) = self.directory(pe::IMAGE_DIRECTORY_ENTRY_SECURITY)?;
        Some(Extent { offset: offset.into(), size: size.into() }).filter(|it| it.offset >= self.sections_end())
    }

    pub(super) fn overlay(&self) -> Extent {
        let length = self.bytes.len() as u64;
        let end = self.signature().map_or(length, |signature| signature.offset.min(length));
        // Where the symbols were removed and their entry was left, other bytes give the size of the names.
        let offset = Some(self.linked_end()).filter(|&linked| linked <= end).unwrap_or(self.sections_end());
        Extent { offset, size: end.saturating_sub(offset) }
    }
}

pub fn outline(bytes: &[u8]) -> Option<Outline> {
    let file = super::open(bytes).ok()?;
    let is_regular = file.processor != Processor::Unknown
        && file.file_alignment.is_power_of_two()
        && file.section_alignment.is_power_of_two()
        && file.sections.iter().all(|section| (1..=file.image_size).contains(&section.address))
        && file.sections.iter().any(|section| section.stored > 0);
    let is_managed = tables::metadata(&file).is_some();
    let mut outline = Outline { end: file.sections_end(), is_regular, is_managed, areas: Vec::new() };
    for resource in resources::all(&file) {
        let is_standard = matches!(resource.kind, Key::Number(kind) if is_standard(kind));
        let place = if is_standard { Place::StandardResource } else { Place::Resource };
        outline.add(bytes, place(resource.name.to_string()), (resource.extent.offset, resource.extent.size));
    }
    for section in &file.sections {
        let size = if file.is_mapped { section.size } else { section.stored.min(section.size) };
        outline.add(bytes, Place::Section(section.name.clone()), (file.offset_of(section), size.into()));
    }
    // What follows a mapped image is other memory.
    if file.is_mapped {
        return Some(outline);
    }
    outline.end = file.linked_end();
    let overlay = file.overlay();
    outline.add(bytes, Place::Overlay, (overlay.offset, overlay.size));
    if let Some(signature) = file.signature() {
        outline.add(bytes, Place::Signature, (signature.offset, signature.size));
        outline.end = signature.end();
        outline.add_overlay(bytes);
    }
    Some(outline)
}

fn is_standard(kind: u32) -> bool {
    kind != pe::RT_RCDATA.into() && (pe::RT_CURSOR.into()..=pe::RT_MANIFEST.into()).contains(&kind)
}
