//! What PE, ELF and Mach-O files have in common, and reads that stay within a file.
//!
//! `object` supplies the formats' structures. Each table is read on its own, as far as the file holds it, because a
//! loader runs many files that a validating parser refuses.

pub mod elf;
pub mod flags;
pub mod mach;
pub mod memory;
pub mod outline;
pub mod parts;
pub mod payload;
pub mod pe;
pub mod raw;
pub mod toolchain;
pub mod upx;

use std::{borrow::Cow, collections::BTreeSet, ops::Range};

use jiff::Timestamp;
use object::{Endian, Endianness, Pod};
use rustc_hash::FxHashMap;
pub use stemma_evidence::platform::Processor;
use stemma_evidence::platform::{Architecture, Container, Platform, System};
use stemma_evidence::{Build, Part, limits, vocabulary::Kind};

/// No more entries of one table are read, whatever its header claims.
pub const MOST_ENTRIES: usize = 1 << 21;
/// No more sections, segments or libraries are read.
pub const MOST_SECTIONS: usize = 4096;
/// Many symbols can point into one huge name.
pub const LONGEST_NAME: usize = 256;
/// An image that asks for a lower address is position-independent, so its constants are never addresses.
const LOWEST_FIXED_BASE: u64 = 0x1_0000;
/// All the names of one kind together take no more bytes than this.
const MOST_NAME_BYTES: usize = 64 << 20;

/// What a part of the file is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Code,
    Data,
    /// Bytes after the last section of a PE file.
    Overlay,
    /// Any other appended bytes. They tell files apart, and give no attributes.
    Trailer,
    /// The linker's tables and stubs, which change whenever anything moves.
    Linkage,
}

/// A section, or a segment where there are no sections.
pub struct Region<'a> {
    pub name: String,
    pub address: u64,
    /// Where it starts in the file.
    pub offset: usize,
    pub bytes: &'a [u8],
    pub role: Role,
}

impl Region<'_> {
    /// The name of each region of a file that has no sections.
    pub const SEGMENT: &'static str = "segment";

    /// Whether it may hold code, constants and the linker's tables together.
    pub fn is_segment(&self) -> bool {
        self.name == Self::SEGMENT
    }
}

/// Bytes that can differ between two files of the same program.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Field {
    Timestamp,
    Checksum,
    BuildId,
    Signature,
    /// A word that the loader writes.
    Address,
    OtherSlice,
}

/// The imports or the exports.
#[derive(Default)]
pub struct Symbols {
    attributes: BTreeSet<String>,
    /// The names as they are written.
    pub names: Vec<String>,
    /// The positions of the libraries among them. In a PE file, each comes before its own symbols.
    pub libraries: Vec<usize>,
    size: usize,
    read: usize,
    lost: usize,
}

impl Symbols {
    /// Adds a name, or counts it as lost if it could not be read.
    pub fn add(&mut self, kind: Kind, name: Option<impl AsRef<str>>) {
        match name.filter(|_| self.size < MOST_NAME_BYTES) {
            Some(name) => {
                self.attributes.extend(kind.attribute(name.as_ref()));
                self.libraries.extend((kind == Kind::Library).then_some(self.names.len()));
                self.names.push(name.as_ref().to_owned());
                self.size += name.as_ref().len();
                self.read += 1;
            }
            None => self.lost += 1,
        }
    }

    /// Notes a table of unknown length that could not be read.
    pub fn lose_table(&mut self) {
        self.lost += MOST_ENTRIES;
    }

    /// The attributes, unless most were lost.
    pub fn take_known(&mut self) -> Option<BTreeSet<String>> {
        (self.read >= self.lost).then(|| std::mem::take(&mut self.attributes))
    }
}

/// A program as its file describes it.
pub struct Image<'a> {
    pub file: &'a [u8],
    pub container: Container,
    pub system: System,
    /// Whether it is for Android, whose `system` is Linux.
    pub is_android: bool,
    pub processor: Processor,
    pub endian: Endianness,
    /// The size of an address in bytes.
    pub word_size: usize,
    pub regions: Vec<Region<'a>>,
    /// The names of the sections, empty ones included.
    pub sections: Vec<String>,
    /// How many bytes of each region lie past the end of the file.
    missing: Vec<(Role, u64)>,
    /// The fields, by their offsets in the file.
    pub fields: Vec<(Field, Range<usize>)>,
    /// The addresses that it asks to be loaded at.
    pub span: Range<u64>,
    /// The starts of the functions that its tables tell of.
    pub functions: BTreeSet<u64>,
    /// The end of each function whose table entry has one, by its start.
    pub ends: FxHashMap<u64, u64>,
    pub names: FxHashMap<u64, String>,
    name_bytes: usize,
    /// The start of each later fragment of a function, with the start of that function.
    pub fragments: FxHashMap<u64, u64>,
    pub entry: Option<u64>,
    /// The import whose address the loader writes at each of these addresses, or whose stub lies there.
    pub slots: FxHashMap<u64, String>,
    /// The address of the global offset table, from which position-independent 32-bit and MIPS code finds its data.
    pub got: Option<u64>,
    /// Pointers that only the relocations hold: where each lies, and where it points.
    pub relocated: Vec<(u64, u64)>,
    /// Whether its pointers have the loader's bits above the address, as Mach-O's chained fixups do.
    pub has_chained_pointers: bool,
    pub build: Build,
    pub imports: Symbols,
    pub exports: Symbols,
    pub built: Option<Timestamp>,
    /// Whether it is a .NET assembly.
    pub managed: bool,
    /// Whether it reserves more room for code than the file has code to fill.
    pub hollow: bool,
    /// Whether it was copied from a process's memory.
    pub dump: bool,
    /// Whether the file ends before something that its headers describe.
    pub cut_short: bool,
}

impl<'a> Image<'a> {
    pub fn new(file: &'a [u8], container: Container, processor: Processor, endian: Endianness, is_wide: bool) -> Self {
        let system = match container {
            Container::Pe32 | Container::Pe32Plus => System::Windows,
            Container::Elf | Container::Raw => System::Linux,
            Container::MachO | Container::Universal => System::MacOs,
        };
        let architecture = Architecture { processor, is_big_endian: endian == Endianness::Big };
        Self {
            file,
            container,
            system,
            is_android: false,
            processor,
            endian,
            word_size: if is_wide { 8 } else { 4 },
            fragments: FxHashMap::default(),
            entry: None,
            slots: FxHashMap::default(),
            got: None,
            relocated: Vec::new(),
            has_chained_pointers: false,
            build: Build::on(Platform::Native(system, architecture)),
            regions: Vec::new(),
            sections: Vec::new(),
            missing: Vec::new(),
            fields: Vec::new(),
            span: 0..0,
            functions: BTreeSet::new(),
            ends: FxHashMap::default(),
            names: FxHashMap::default(),
            name_bytes: 0,
            imports: Symbols::default(),
            exports: Symbols::default(),
            built: None,
            managed: false,
            hollow: false,
            dump: false,
            cut_short: false,
        }
    }

    /// Adds as much as the file has of the `size` bytes at `offset`.
    pub fn add_region(&mut self, name: &str, address: u64, (offset, size): (u64, u64), role: Role) {
        if self.regions.len() + self.missing.len() >= MOST_SECTIONS {
            return;
        }
        self.sections.extend((self.sections.len() < MOST_SECTIONS && name != Part::OVERLAY).then(|| name.to_owned()));
        let bytes = clipped(self.file, offset, size);
        if self.expect(offset, size) {
            self.missing.push((role, size - bytes.len() as u64));
        }
        // Sections may overlap, but thousands that each cover the file would take for ever.
        let taken: usize = self.regions.iter().map(|region| region.bytes.len()).sum();
        if !bytes.is_empty() && taken / 2 <= self.file.len() {
            self.regions.push(Region { name: name.to_owned(), address, offset: offset as usize, bytes, role });
        }
    }

    /// Adds the bytes from `offset` to the end of the file.
    pub fn add_trailer(&mut self, offset: u64) {
        self.add_region(Part::OVERLAY, 0, (offset, (self.file.len() as u64).saturating_sub(offset)), Role::Trailer);
    }

    /// Notes that the headers describe these bytes, and tells whether the file was cut before their end. An end past
    /// the largest file that is read is taken for a false field, and not for a cut.
    pub fn expect(&mut self, offset: u64, size: u64) -> bool {
        let end = offset.saturating_add(size);
        let is_cut =
            size > 0 && end > self.file.len() as u64 && limits::FILE_MEGABYTES.check(limits::megabytes(end)).is_ok();
        self.cut_short |= is_cut;
        is_cut
    }

    pub fn add_field(&mut self, field: Field, offset: u64, size: u64) {
        let size = clipped(self.file, offset, size).len();
        self.fields.extend((size > 0).then(|| (field, offset as usize..offset as usize + size)));
    }

    pub fn add_function(&mut self, address: u64, name: Option<&str>) {
        self.functions.insert(self.code_address(address));
        name.into_iter().for_each(|name| self.add_name(address, name));
    }

    /// Names the function at an address, should one be found there, unless it has a name.
    pub fn add_name(&mut self, address: u64, name: &str) {
        if !name.is_empty() && self.name_bytes < MOST_NAME_BYTES {
            self.name_bytes += name.len();
            self.names.entry(self.code_address(address)).or_insert_with(|| name.to_owned());
        }
    }

    pub fn has_fixed_base(&self) -> bool {
        self.span.start >= LOWEST_FIXED_BASE
    }

    /// Whether a constant in its code is an address.
    pub fn is_fixed_address(&self, number: u64) -> bool {
        self.has_fixed_base() && self.span.contains(&number)
    }

    /// A number, cut to the size of an address.
    pub fn wrapped(&self, number: u64) -> u64 {
        if self.word_size == 4 { (number as u32).into() } else { number }
    }

    /// Where MIPS code keeps `$gp`: so far into the global offset table that signed offsets reach more of it.
    pub fn global_pointer(&self) -> Option<u64> {
        self.got.filter(|_| self.is_mips()).map(|got| got.wrapping_add(0x7ff0))
    }

    /// Whether code keeps this address in a register to reach the global offset table.
    pub fn is_table_base(&self, address: u64) -> bool {
        Some(address) == self.global_pointer().or(self.got)
    }

    /// Whether an entry of that table is only the upper part of addresses.
    pub fn is_page(&self, entry: u64) -> bool {
        self.is_mips() && entry.is_multiple_of(0x1_0000)
    }

    pub fn is_mips(&self) -> bool {
        matches!(self.processor, Processor::Mips | Processor::Mips64)
    }

    /// A pointer to Thumb code has its lowest bit set.
    pub fn code_address(&self, pointer: u64) -> u64 {
        if self.processor == Processor::Arm { pointer & !1 } else { pointer }
    }

    pub fn add_slot(&mut self, address: u64, name: Option<impl AsRef<str>>) {
        if let Some(name) = name.filter(|_| self.name_bytes < MOST_NAME_BYTES) {
            self.name_bytes += name.as_ref().len();
            self.slots.extend(Kind::Import.attribute(name.as_ref()).map(|attribute| (address, attribute)));
        }
    }

    pub fn architecture(&self) -> Architecture {
        Architecture { processor: self.processor, is_big_endian: self.endian.is_big_endian() }
    }

    /// The number in the first `size` bytes.
    pub fn number(&self, bytes: &[u8], size: usize) -> Option<u64> {
        let (bytes, push) = (bytes.get(..size)?.iter(), |sum: u64, byte: &u8| sum << 8 | u64::from(*byte));
        Some(if self.endian.is_big_endian() { bytes.fold(0, push) } else { bytes.rev().fold(0, push) })
    }

    pub fn regions(&self, role: Role) -> impl Iterator<Item = &Region<'a>> {
        self.regions.iter().filter(move |region| region.role == role)
    }

    pub fn has_content(&self) -> bool {
        self.regions.iter().any(|region| matches!(region.role, Role::Code | Role::Data | Role::Overlay))
    }

    /// Whether the file ends before most of the bytes of a role.
    pub fn lacks_most(&self, role: Role) -> bool {
        let missing: u64 = self.missing.iter().filter(|(of, _)| *of == role).map(|(_, size)| size).sum();
        missing > self.regions(role).map(|region| region.bytes.len() as u64).sum::<u64>()
    }
}

/// The bytes from `offset` on, which are none past the end.
pub fn tail(bytes: &[u8], offset: u64) -> &[u8] {
    usize::try_from(offset).ok().and_then(|offset| bytes.get(offset..)).unwrap_or_default()
}

/// As many as there are of the `size` bytes at `offset`.
pub fn clipped(bytes: &[u8], offset: u64, size: u64) -> &[u8] {
    let rest = tail(bytes, offset);
    &rest[..size.min(rest.len() as u64) as usize]
}

/// The whole entries that the bytes hold, up to [`MOST_ENTRIES`].
pub fn entries<T: Pod>(bytes: &[u8]) -> &[T] {
    let count = (bytes.len() / size_of::<T>()).min(MOST_ENTRIES);
    object::slice_from_bytes(bytes, count).map_or(&[], |(entries, _)| entries)
}

/// As many as there are of the `count` entries at `offset`.
pub fn table<T: Pod>(bytes: &[u8], offset: u64, count: u64) -> &[T] {
    entries(clipped(bytes, offset, count.saturating_mul(size_of::<T>() as u64)))
}

/// The structure at `offset`.
pub fn structure<T: Pod>(bytes: &[u8], offset: u64) -> Option<&T> {
    table(bytes, offset, 1).first()
}

/// The name at `offset`, unless the bytes end before it does. A long one is shortened.
pub fn name(bytes: &[u8], offset: u64) -> Option<Cow<'_, str>> {
    let bytes = clipped(bytes, offset, LONGEST_NAME as u64);
    let length = memchr::memchr(0, bytes).or((bytes.len() == LONGEST_NAME).then_some(LONGEST_NAME))?;
    Some(String::from_utf8_lossy(&bytes[..length]))
}

/// The bytes without the zeros at their end.
pub fn unpadded(bytes: &[u8]) -> &[u8] {
    &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)]
}
