//! The archive that follows the bootloader: the entries' data, their table, and a cookie that says where those lie.

use std::borrow::Cow;

use flate2::bufread::ZlibDecoder;
use memchr::memmem;
use stemma_evidence::limits;

use crate::{
    Error, Room,
    bundles::{inflated, stored, stretch},
};

const MAGIC: &[u8] = b"MEI\x0c\x0b\x0a\x0b\x0e";
/// The magic and four numbers.
const SHORT_COOKIE: usize = 24;
/// Since PyInstaller 2.1, the name of Python's library follows.
const COOKIE: usize = SHORT_COOKIE + 64;
/// How that name starts.
const LIBRARIES: [&str; 3] = ["python", "libpython", "Python"];
/// An entry of the table, before its name.
const ENTRY: usize = 18;

pub struct Archive<'a> {
    /// Its offset in the file.
    pub start: usize,
    /// Python's major and minor version.
    pub python: (u32, u32),
    data: &'a [u8],
    table: &'a [u8],
}

pub struct Entry<'a> {
    /// With slashes between folders. That of a script or a module has no extension.
    pub name: String,
    pub kind: Kind,
    pub data: Data<'a>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Code that the bootloader runs.
    Script,
    /// Code that it imports for its own use.
    Bootstrap,
    /// An archive of modules.
    Pyz,
    /// What it writes to disk.
    File,
    /// An option, a link, or a splash screen.
    Other,
}

/// Bytes that are not yet unpacked.
#[derive(Clone)]
pub struct Data<'a> {
    pub packed: Result<&'a [u8], Error>,
    pub is_compressed: bool,
}

impl<'a> Data<'a> {
    pub fn unpack(&self, room: &mut Room) -> Result<Cow<'a, [u8]>, Error> {
        let packed = self.packed.clone()?;
        if self.is_compressed { inflated(packed, ZlibDecoder::new, room) } else { stored(packed, room) }
    }
}

impl<'a> Archive<'a> {
    /// The last in a file, as the bootloader takes. A signature, symbols or padding may follow it.
    pub fn find(bytes: &'a [u8]) -> Option<Self> {
        memmem::find_iter(bytes, MAGIC).filter_map(|cookie| Self::at(bytes, cookie)).last()
    }

    /// The same where the magic was changed, in the bootloader too, to stop other tools.
    pub fn find_disguised(bytes: &'a [u8]) -> Option<Self> {
        let names = LIBRARIES.into_iter().flat_map(|name| memmem::find_iter(bytes, name));
        names.filter_map(|name| Self::at(bytes, name.checked_sub(SHORT_COOKIE)?)).last()
    }

    fn at(bytes: &'a [u8], cookie: usize) -> Option<Self> {
        let [size, table, table_size, version] = numbers(bytes.get(cookie + MAGIC.len()..)?)?;
        let cookie_size = size.checked_sub(table)?.checked_sub(table_size)? as usize;
        let start = cookie.checked_sub((table + table_size) as usize)?;
        let (data, table) = bytes[start..cookie].split_at(table as usize);
        // Python 3.8 is 38 in older bundles, and 308 in newer.
        let python = if version < 100 { (version / 10, version % 10) } else { (version / 100, version % 100) };
        let is_sound =
            matches!(cookie_size, COOKIE | SHORT_COOKIE) && table.len() > ENTRY && matches!(python, (2 | 3, _));
        is_sound.then_some(Self { start, python, data, table })
    }

    /// Adds its entries, as far as the table can be read.
    pub fn list(&self, entries: &mut Vec<Entry<'a>>) -> Result<(), Error> {
        let mut rest = self.table;
        while !rest.is_empty() {
            limits::ARCHIVE_FILES.check(entries.len() + 1)?;
            entries.push(self.entry(&mut rest).ok_or_else(|| Error::damaged("its list of files cannot be read"))?);
        }
        Ok(())
    }

    fn entry(&self, rest: &mut &[u8]) -> Option<Entry<'a>> {
        let [length, offset, size] = numbers(rest)?;
        let (&[.., compression, kind], name) = rest.split_off(..length as usize)?.split_first_chunk::<ENTRY>()?;
        let kind = match kind {
            b's' => Kind::Script,
            b'm' | b'M' => Kind::Bootstrap,
            b'z' => Kind::Pyz,
            b'o' | b'n' | b'd' | b'l' => Kind::Other,
            _ => Kind::File,
        };
        let name = String::from_utf8_lossy(name.split(|&byte| byte == 0).next()?).replace('\\', "/");
        let packed = stretch(self.data, offset.into(), size.into());
        Some(Entry { name, kind, data: Data { packed, is_compressed: compression != 0 } })
    }
}

/// The big-endian numbers with which some bytes start.
pub fn numbers<const N: usize>(bytes: &[u8]) -> Option<[u32; N]> {
    Some(bytes.as_chunks().0.first_chunk()?.map(u32::from_be_bytes))
}
