//! The Windows program that holds an installer's data.

use std::ops::Range;

use super::fields::{Fields, part};
use crate::{Error, Stub};

const SECTION_HEADER_BYTES: u64 = 40;
const IMAGE_SCN_MEM_EXECUTE: u32 = 0x2000_0000;
const RT_RCDATA: u32 = 10;
/// In a directory of resources it marks the offset of a name, and that of another directory.
const IS_OFFSET: u32 = 1 << 31;

struct Section {
    name: [u8; 8],
    address: u32,
    size: u32,
    offset: u32,
}

/// A PE file, parted where its sections end.
pub struct Executable<'a> {
    pub image: &'a [u8],
    pub overlay: &'a [u8],
    pub is_64_bit: bool,
    /// The size of its executable sections.
    pub code_bytes: u64,
    sections: Vec<Section>,
    resources_address: u32,
}

impl<'a> Executable<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        bytes.starts_with(b"MZ").then(|| Self::read(bytes).ok())?
    }

    fn read(bytes: &'a [u8]) -> Result<Self, Error> {
        const E_LFANEW: u32 = 0x3c;
        const PE32_PLUS: [u8; 2] = [0x0b, 0x02];
        let mut header = Fields::at(bytes, Fields::at(bytes, E_LFANEW)?.u32()?)?;
        if header.array()? != *b"PE\0\0" {
            return Err(Error::damaged("it has no PE header"));
        }
        let count = header.skip(2)?.u16()?;
        let optional_bytes = header.skip(12)?.u16()?;
        let optional = header.skip(2)?.take(optional_bytes)?;
        let is_64_bit = optional.starts_with(&PE32_PLUS);
        let resources = Fields::at(optional, if is_64_bit { 128u8 } else { 112 }).and_then(|mut entry| entry.u32());
        let (mut sections, mut code_bytes, mut end) = (Vec::new(), 0, 0);
        for _ in 0..count {
            let mut fields = Fields(header.take(SECTION_HEADER_BYTES)?);
            let (name, address) = (fields.array()?, fields.skip(4)?.u32()?);
            let (size, offset) = (fields.u32()?, fields.u32()?);
            if fields.skip(12)?.u32()? & IMAGE_SCN_MEM_EXECUTE != 0 {
                code_bytes += u64::from(size);
            }
            if size > 0 {
                end = end.max(u64::from(offset) + u64::from(size));
            }
            sections.push(Section { name, address, size, offset });
        }
        let image = part(bytes, 0u64, end).unwrap_or(bytes);
        let (overlay, resources_address) = (&bytes[image.len()..], resources.unwrap_or_default());
        Ok(Self { image, overlay, is_64_bit, code_bytes, sections, resources_address })
    }

    pub fn has_section(&self, name: [u8; 8]) -> bool {
        self.sections.iter().any(|section| section.name == name)
    }

    /// A program that the installer's tool did not write is a sample, without the data.
    pub fn stub(&self, is_the_tools: bool) -> Stub {
        if is_the_tools { Stub::Known } else { Stub::Program(self.image.to_vec()) }
    }

    fn offset(&self, address: u32) -> Option<usize> {
        let offset = self.sections.iter().find_map(|section| {
            section.offset.checked_add(address.checked_sub(section.address).filter(|&into| into < section.size)?)
        });
        offset.map(|offset| offset as usize).filter(|&offset| offset <= self.image.len())
    }

    /// Where the `RT_RCDATA` resource of this name lies, as far as the file goes.
    pub fn raw_resource(&self, name: &str) -> Option<Range<usize>> {
        let tree = &self.image[self.offset(self.resources_address)?..];
        let child = |directory: u32, is_wanted: &dyn Fn(u32) -> bool| {
            let mut fields = Fields::at(tree, u64::from(directory) + 12).ok()?;
            let count = u32::from(fields.u16().ok()?) + u32::from(fields.u16().ok()?);
            let mut entries = (0..count).map_while(|_| Some((fields.u32().ok()?, fields.u32().ok()?)));
            entries.find(|&(id, _)| is_wanted(id)).map(|(_, offset)| offset & !IS_OFFSET)
        };
        let units = [name.len() as u16].into_iter().chain(name.encode_utf16());
        let spelling: Vec<_> = units.flat_map(u16::to_le_bytes).collect();
        let has_name = |id| id & IS_OFFSET != 0 && part(tree, id & !IS_OFFSET, spelling.len() as u64) == Ok(&spelling);
        let languages = child(child(0, &|id| id == RT_RCDATA)?, &has_name)?;
        let mut entry = Fields::at(tree, child(languages, &|_| true)?).ok()?;
        let (start, size) = (self.offset(entry.u32().ok()?)?, entry.u32().ok()?);
        Some(start..self.image.len().min(start.saturating_add(size as usize)))
    }
}
