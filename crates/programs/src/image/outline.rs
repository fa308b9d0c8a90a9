//! Where the parts of an executable lie, from its headers alone.

use std::{fmt, ops::Range};

use super::{elf, mach, pe};
use crate::executable::{Magic, magic};

/// The layout of a PE, ELF or Mach-O file. It takes little time to read, however large the file is.
#[derive(Debug, Default)]
pub struct Outline {
    /// The end of all that the headers describe. That of a file which is cut short may rise as more of it is given.
    pub end: u64,
    /// Whether the headers are as a linker writes them for a known processor, which chance does not bring about.
    pub is_regular: bool,
    /// Whether it is a .NET assembly.
    pub is_managed: bool,
    /// Its resources, sections and overlay, as far as the file holds them. An area comes before any that holds it.
    pub areas: Vec<Area>,
}

/// A stretch of an executable's file.
#[derive(Debug)]
pub struct Area {
    /// What it is.
    pub place: Place,
    /// Its offsets.
    pub range: Range<usize>,
}

/// A kind of [`Area`].
#[derive(Debug, PartialEq)]
pub enum Place {
    /// A resource with this name or number, whose type leaves its content to the program.
    Resource(String),
    /// A resource of a type that Windows reads, such as an icon or a dialog.
    StandardResource(String),
    /// A section or a segment with this name.
    Section(String),
    /// The table of certificates, in which there is room for other bytes.
    Signature,
    /// What was appended to the linker's file.
    Overlay,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Resource(name) | Self::StandardResource(name) => write!(f, "resource {name}"),
            Self::Section(name) => write!(f, "section {name}"),
            Self::Signature => f.write_str("signature"),
            Self::Overlay => f.write_str("overlay"),
        }
    }
}

impl Outline {
    /// Gives `None` for another format, or if the bytes end within the first header.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        match magic(bytes)? {
            Magic::Pe => pe::outline(bytes),
            Magic::Elf => elf::outline(bytes),
            Magic::MachO => mach::outline(bytes),
            Magic::Universal => mach::outline_universal(bytes),
            _ => None,
        }
    }

    /// The innermost area that holds an offset.
    pub fn area_at(&self, offset: usize) -> Option<&Area> {
        self.areas.iter().find(|area| area.range.contains(&offset))
    }

    /// Adds as much as `file` has of the `size` bytes at `offset`.
    pub(super) fn add(&mut self, file: &[u8], place: Place, (offset, size): (u64, u64)) {
        let [start, end] = [offset, offset.saturating_add(size)].map(|at| at.min(file.len() as u64) as usize);
        self.areas.extend((start < end).then_some(Area { place, range: start..end }));
    }

    /// Adds all that follows [`Self::end`].
    pub(super) fn add_overlay(&mut self, file: &[u8]) {
        self.add(file, Place::Overlay, (self.end, u64::MAX));
    }
}
