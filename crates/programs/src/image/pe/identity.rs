//! What a PE file says of its making: its Rich header, version resource and PDB path, and the hash of its imports.

use std::collections::BTreeMap;

use itertools::Itertools;
use md5::{Digest, Md5};
use memchr::memmem;
use object::{LittleEndian as LE, U16, pe};
use stemma_evidence::{
    Build, Compiler, Component, ordinals,
    platform::{Architecture, Platform, System},
};

use super::{
    file::Pe,
    imports,
    resources::{self, Key},
    tables,
};
use crate::image::{clipped, name, structure, table, tail};

/// The Rich header lies within this many bytes of the file's start.
const LONGEST_STUB: u32 = 0x1000;
/// The three numbers that start a node of a version resource.
const BLOCK_HEADER: usize = 6;
/// In units of UTF-16.
const LONGEST_TEXT: u64 = 256;
/// A version resource has a dozen strings.
const MOST_STRINGS: usize = 32;

pub(super) fn of(file: &Pe, is_managed: bool) -> Build {
    let (rich, resource) = (rich_header(file), version_strings(file).unwrap_or_default());
    let msvc = rich.as_ref().and_then(|words| {
        // The linker adds itself last, with its build number in the lower half of its first word.
        let &[linker, _count] = words.last_chunk()?;
        let version = format!("{}.{}.{}", file.linker_major, file.linker_minor, linker & 0xffff);
        Some(Component::of(Compiler::Msvc, &version))
    });
    let native = Platform::Native(System::Windows, Architecture { processor: file.processor, is_big_endian: false });
    Build {
        toolchain: msvc.into_iter().collect(),
        version: resource.get("FileVersion").or(resource.get("ProductVersion")).cloned(),
        resource,
        pdb_path: pdb_path(file),
        imphash: imphash(file),
        rich_hash: rich
            .map(|words| hex::encode(Md5::digest(words.iter().flat_map(|word| word.to_le_bytes()).collect_vec()))),
        ..Build::on(if is_managed { Platform::DotNet } else { native })
    }
}

/// Its decoded words: `DanS`, three zeros, then each tool and how many objects it made.
pub(super) fn rich_header(file: &Pe) -> Option<Vec<u32>> {
    let stub_size = structure::<pe::ImageDosHeader>(&file.bytes, 0)?.e_lfanew.get(LE);
    let stub = clipped(&file.bytes, 0, stub_size.min(LONGEST_STUB).into());
    let end = memmem::rfind(stub, b"Rich").filter(|end| end % 4 == 0)?;
    let key = u32::from_le_bytes(*stub[end + 4..].first_chunk()?);
    let mut words = stub[..end].as_chunks::<4>().0.iter().map(|word| u32::from_le_bytes(*word) ^ key).collect_vec();
    let start = words.iter().rposition(|word| word.to_le_bytes() == *b"DanS")?;
    Some(words.split_off(start))
}

fn pdb_path(file: &Pe) -> Option<String> {
    let mut entries =
        tables::debug_entries(file).filter(|(_, entry)| entry.typ.get(LE) == pe::IMAGE_DEBUG_TYPE_CODEVIEW);
    let record = file.at(entries.next()?.1.address_of_raw_data.get(LE));
    let path_offset = match record.first_chunk()? {
        b"RSDS" => 24,
        b"NB10" => 16,
        _ => return None,
    };
    name(record, path_offset).filter(|path| !path.is_empty()).map(Into::into)
}

fn imphash(file: &Pe) -> Option<String> {
    let mut entries = Vec::new();
    for library in imports::libraries(file).iter().filter(|library| !library.is_delayed) {
        let title = library.name.as_deref().unwrap_or_default().to_lowercase();
        let stem = [".dll", ".ocx", ".sys"].iter().find_map(|end| title.strip_suffix(end)).unwrap_or(&title);
        for thunk in library.thunk_values(file) {
            let symbol = match imports::ordinal(file, thunk) {
                Some(ordinal) => ordinals::name_in_imphash(&title, ordinal),
                None => library.symbol(file, thunk)?.to_lowercase(),
            };
            entries.push(format!("{stem}.{symbol}"));
        }
    }
    (!entries.is_empty()).then(|| hex::encode(Md5::digest(entries.join(","))))
}

fn version_strings(file: &Pe) -> Option<BTreeMap<String, String>> {
    let resource = resources::all(file).find(|resource| resource.kind == Key::Number(pe::RT_VERSION.into()))?;
    let root = blocks(clipped(&file.bytes, resource.extent.offset, resource.extent.size)).next()?;
    let languages = blocks(tail(root.body, u64::from(root.value_size).next_multiple_of(4)))
        .find(|block| block.key == "StringFileInfo")?;
    let strings =
        blocks(blocks(languages.body).next()?.body).map(|block| (block.key, utf16(block.body).trim().to_owned()));
    Some(strings.filter(|(_, value)| !value.is_empty()).take(MOST_STRINGS).collect())
}

/// A node of a version resource.
struct Block<'a> {
    key: String,
    value_size: u16,
    /// Its value, then its children.
    body: &'a [u8],
}

fn blocks(mut bytes: &[u8]) -> impl Iterator<Item = Block<'_>> {
    std::iter::from_fn(move || {
        let &[size, value_size, _] = table::<U16<LE>>(bytes, 0, 3) else { return None };
        let size = u64::from(size.get(LE));
        let block = clipped(bytes, 0, size);
        let key = utf16(block.get(BLOCK_HEADER..)?);
        bytes = tail(bytes, size.next_multiple_of(4));
        let key_end = BLOCK_HEADER + 2 * (key.encode_utf16().count() + 1);
        let body = tail(block, key_end.next_multiple_of(4) as u64);
        Some(Block { key, value_size: value_size.get(LE), body })
    })
}

/// The text up to the first zero, or the start of a long one.
fn utf16(bytes: &[u8]) -> String {
    let units = table::<U16<LE>>(bytes, 0, LONGEST_TEXT).iter().map(|unit| unit.get(LE));
    String::from_utf16_lossy(&units.take_while(|&unit| unit != 0).collect_vec())
}
