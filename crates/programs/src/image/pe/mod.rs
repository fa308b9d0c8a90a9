//! Windows executables.

mod dump;
mod file;
mod identity;
mod imports;
mod outline;
mod resources;
mod stamp;
mod tables;

use object::{Endianness, LittleEndian as LE, pe};
use stemma_evidence::{Part, platform::Container, vocabulary::Kind};

use self::file::{Pe, Section};
pub use self::outline::outline;
use super::{Field, Image, Role, clipped, unpadded};
use crate::{
    Error,
    bytecode::{Module, dotnet},
};

/// A linker may reserve this much room for code beyond what it fills.
const SPARE_CODE_ROOM: u64 = 0x4000;
/// Keeps the zeros that end the last instruction or string of a section in memory.
const END_MARGIN: u64 = 16;
/// The magic, GUID and age, which come before the path of the symbols.
const CODEVIEW_ID_SIZE: u32 = 24;
/// The hash of a reproducible build, after its length.
const REPRO_ID_SIZE: u32 = 36;

/// Reads the headers. In a memory dump, it also undoes what the loader did.
pub fn open(bytes: &[u8]) -> Result<Pe<'_>, Error> {
    Pe::parse(bytes).map(dump::restore)
}

/// `is_unpacked` says that UPX had packed it.
pub fn load<'a>(file: &'a Pe, is_unpacked: bool) -> Image<'a> {
    let is_wide = file.word_size == 8;
    let container = if is_wide { Container::Pe32Plus } else { Container::Pe32 };
    let mut image = Image::new(&file.bytes, container, file.processor, Endianness::Little, is_wide);
    let at = |relative: u32| file.base.saturating_add(relative.into());
    image.span = at(0)..at(file.image_size);
    image.managed = tables::metadata(file).is_some();
    image.build = identity::of(file, image.managed);
    image.built = stamp::built(file, is_unpacked);
    image.dump = file.is_dump;
    add_regions(file, &mut image);
    add_fields(file, &mut image);

    image.add_function(at(file.entry), None);
    image.entry = Some(image.code_address(at(file.entry)));
    match tables::exports(file) {
        Some(exports) => {
            for tables::Export { address, name } in exports {
                if let Some(address) = address {
                    image.add_function(at(address), name.as_deref());
                }
                image.exports.add(Kind::Export, name);
            }
        }
        None => image.exports.lose_table(),
    }
    for tables::Unwound { start, end, owner } in tables::unwound(file) {
        image.ends.extend(end.map(|end| (at(start), at(end))));
        image.add_function(at(start), None);
        image.fragments.extend((start != owner).then(|| (at(start), at(owner))));
    }
    for (address, name) in tables::symbols(file) {
        // The compilers of 32-bit Windows put an underscore before each name.
        image.add_name(at(address), name.strip_prefix('_').filter(|_| !is_wide).unwrap_or(&name));
    }
    imports::describe(file, &mut image);
    image
}

/// The classes of a .NET assembly, unless its metadata cannot be read.
pub fn assembly(file: &Pe) -> Option<Module> {
    let module = dotnet::read(tables::metadata(file)?, &|address| file.at(address))?;
    let needs_32_bits = tables::runtime_header(file)?.flags.get(LE).contains(pe::COMIMAGE_FLAGS_32BITREQUIRED);
    let is_wide = file.word_size == 8;
    Some(Module { processor: (is_wide != needs_32_bits).then_some(file.processor), ..module })
}

fn add_regions(file: &Pe, image: &mut Image) {
    let (mut reserved, mut filled) = (0, 0);
    for section in &file.sections {
        let offset = file.offset_of(section);
        let (size, used) = sizes(file, section);
        if section.role == Role::Code {
            (reserved, filled) = (reserved + u64::from(section.size), filled + used);
        }
        image.add_region(&section.name, file.base.saturating_add(section.address.into()), (offset, size), section.role);
        if !file.is_mapped {
            image.expect(offset, section.stored.into());
        }
    }
    image.hollow = reserved > 2 * filled + SPARE_CODE_ROOM;
    // Neither overlay nor signature is loaded, so what follows a mapped image is other memory.
    if file.is_mapped {
        return;
    }

    let (overlay, signature) = (file.overlay(), file.signature());
    image.add_region(Part::OVERLAY, 0, (overlay.offset, overlay.size), Role::Overlay);
    if let Some(signature) = signature {
        image.add_field(Field::Signature, signature.offset, signature.size);
        image.add_trailer(signature.end());
    }
    // Tools that remove a signature or symbols often leave their entries, so only what is partly there shows a cut.
    let after_sections = file.sections_end()..file.bytes.len() as u64;
    for extent in signature.into_iter().chain([file.symbols]).filter(|it| after_sections.contains(&it.offset)) {
        image.expect(extent.offset, extent.size);
    }
}

/// How many bytes of a section are read, and how many of those hold anything.
fn sizes(file: &Pe, section: &Section) -> (u64, u64) {
    let stored = u64::from(section.stored.min(section.size));
    let held = |size: u32| clipped(&file.bytes, file.offset_of(section), size.into());
    if !file.is_mapped || (held(section.size).len() as u64) < stored {
        return (stored, stored);
    }
    let memory = held(section.size.min(section.room));
    // An unpacker fills room that the file on disk only reserves.
    let used = unpadded(memory).len() as u64;
    (if used > stored { (used + END_MARGIN).min(memory.len() as u64) } else { stored }, used)
}

fn add_fields(file: &Pe, image: &mut Image) {
    file.header_fields.iter().for_each(|&(field, extent)| image.add_field(field, extent.offset, extent.size));
    let mut add = |field, address: u32, size: u32| {
        if let Some(extent) = file.locate(address) {
            image.add_field(field, extent.offset, size.into());
        }
    };
    // Each of these structures has its stamp after one word of flags.
    let directories = [pe::IMAGE_DIRECTORY_ENTRY_EXPORT, pe::IMAGE_DIRECTORY_ENTRY_RESOURCE];
    let stamped = directories.into_iter().filter_map(|index| file.directory(index)).map(|(address, _)| address);
    for address in stamped.chain(tables::debug_entries(file).map(|(address, _)| address)) {
        add(Field::Timestamp, address.saturating_add(4), 4);
    }
    for (_, entry) in tables::debug_entries(file).filter(|(_, entry)| entry.address_of_raw_data.get(LE) != 0) {
        let (address, size) = (entry.address_of_raw_data.get(LE), entry.size_of_data.get(LE));
        match entry.typ.get(LE) {
            pe::IMAGE_DEBUG_TYPE_CODEVIEW => add(Field::BuildId, address, size.min(CODEVIEW_ID_SIZE)),
            pe::IMAGE_DEBUG_TYPE_REPRO => add(Field::BuildId, address, size.min(REPRO_ID_SIZE)),
            _ => {}
        }
    }
    tables::relocations(file).for_each(|address| add(Field::Address, address, file.word_size));
    for library in imports::libraries(file) {
        add(Field::Address, library.slots, library.count * file.word_size);
    }
}
