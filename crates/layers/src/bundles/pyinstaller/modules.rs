//! The compiled modules of a bundle. Most lie in a PYZ: each compressed on its own, and then their table, marshalled.

use itertools::Itertools;
use stemma_evidence::limits;
use stemma_programs::python::{Marshal, Object, Version};

use super::archive::{Data, Entry, numbers};
use crate::{Error, Room, bundles::stretch};

/// Where the header of a PYZ has the offset of its table, after its own magic and Python's.
const TABLE_OFFSET: usize = 8;
/// Where it says whether the modules are encrypted, which PyInstaller offered until version 6.
const IS_ENCRYPTED: usize = 12;
// The types of an entry. A namespace is a package without code.
const MODULE: i64 = 0;
const PACKAGE: i64 = 1;
/// In bytes. Any number of entries can share one name.
const LONGEST_NAME: usize = 512;

pub struct Module<'a> {
    /// As in `package/module.pyc` or `package/__init__.pyc`.
    pub path: String,
    data: Data<'a>,
    /// Whether its data is a whole `.pyc` file, and not only the code.
    has_header: bool,
}

impl<'a> Module<'a> {
    pub fn of_script(script: &Entry<'a>) -> Self {
        Self { path: format!("{}.pyc", script.name), data: script.data.clone(), has_header: false }
    }

    /// With `--noarchive`, each module is a file of its own.
    pub fn of_file(file: &Entry<'a>) -> Option<Self> {
        file.name.ends_with(".pyc").then(|| Self { path: file.name.clone(), data: file.data.clone(), has_header: true })
    }

    /// Its `.pyc` file.
    pub fn file(&self, version: &Version, room: &mut Room) -> Result<Vec<u8>, Error> {
        let header = if self.has_header { &[][..] } else { &version.header() };
        Ok([header, &self.data.unpack(room)?].concat())
    }

    /// Whether it is what importing its first name gives.
    pub fn is_top(&self) -> bool {
        !self.path.trim_end_matches("/__init__.pyc").contains('/')
    }

    pub fn is_encrypted(&self) -> bool {
        self.data.packed == Err(Error::Encrypted)
    }
}

/// The modules of a PYZ, which is itself never compressed.
pub fn of_pyz<'a>(pyz: &Entry<'a>, version: &Version, work: &mut Room) -> Result<Vec<Module<'a>>, Error> {
    let bytes = pyz.data.packed.clone()?;
    work.spend(bytes.len() as u64)?;
    let damaged = || Error::damaged("its list of modules cannot be read");
    let [offset] = bytes.get(TABLE_OFFSET..).and_then(numbers).ok_or_else(damaged)?;
    let table = Marshal::read(bytes.get(offset as usize..).ok_or_else(damaged)?, version);
    let items = table.items(table.root.ok_or_else(damaged)?);
    // It is a list of pairs, or in some versions a dictionary.
    let is_dictionary = items.first().is_some_and(|&first| !table.bytes(first).is_empty());
    let pairs = match is_dictionary {
        true => items.chunks(2).collect_vec(),
        false => items.iter().map(|&pair| table.items(pair)).collect(),
    };
    limits::ARCHIVE_FILES.check(pairs.len())?;
    let number = |&index: &usize| match table.objects[index] {
        Object::Integer(number) => Some(number),
        Object::Keyword(word) => Some((word == "True").into()),
        _ => None,
    };
    let mut modules = Vec::new();
    for pair in pairs {
        let &[name, place] = pair else { return Err(damaged()) };
        let numbers = table.items(place).iter().map_while(number).collect_array();
        let ([kind, offset, size], name) = (numbers.ok_or_else(damaged)?, table.bytes(name));
        let stem = String::from_utf8_lossy(name.get(..LONGEST_NAME).unwrap_or(name)).replace('.', "/");
        let path = match kind {
            MODULE => format!("{stem}.pyc"),
            PACKAGE => format!("{stem}/__init__.pyc"),
            _ => continue,
        };
        let packed = match bytes.get(IS_ENCRYPTED) {
            Some(1) => Err(Error::Encrypted),
            _ => stretch(bytes, offset.cast_unsigned(), size.cast_unsigned()),
        };
        modules.push(Module { path, data: Data { packed, is_compressed: true }, has_header: false });
    }
    Ok(modules)
}
