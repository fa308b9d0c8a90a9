//! Proves that a candidate is an archive, and finds its end. The caller of [`crate::open`] opens it in turn.

use flate2::Crc;
use stemma_programs::Place;

use super::{Carried, Site, number, zip::Zip};
use crate::Room;

/// How files begin that are taken only where they fill a resource or an overlay: a zip that lacks its directory,
/// gzip, xz and a compound file such as an MSI.
const MAGICS: [&[u8]; 4] = [b"PK\x03\x04", b"\x1f\x8b\x08", b"\xfd7zXZ\0", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"];
const TAR_MAGIC_OFFSET: usize = 257;
/// The size of the signature header of a 7z archive, from whose end its offsets count.
const SEVEN_ZIP_HEADER: usize = 32;

#[derive(Clone)]
pub enum Archive {
    Zip(Zip),
    SevenZip,
    Rar,
    Cabinet,
    /// Any that fills its area, and whose header does not tell its size.
    Unmeasured,
}

pub fn has_magic(bytes: &[u8]) -> bool {
    MAGICS.iter().any(|magic| bytes.starts_with(magic))
        || matches!(bytes, [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', b'Y', ..])
        || bytes.get(TAR_MAGIC_OFFSET..).is_some_and(|rest| rest.starts_with(b"ustar"))
}

impl Archive {
    pub(super) fn read<'a>(&self, site: &Site<'a, '_>, room: &mut Room) -> Option<Carried<'a>> {
        let rest = site.rest();
        let size = match self {
            Self::Zip(zip) => return zip.read(site, room),
            Self::SevenZip => seven_zip_size(rest)?,
            Self::Cabinet => cabinet_size(rest)?,
            Self::Rar => is_rar(rest).then_some(u64::MAX)?,
            Self::Unmeasured => u64::MAX,
        };
        // Other data follows in a section, so there an archive must be whole and tell its size.
        let is_bounded = size <= rest.len() as u64 || !matches!(site.area.place, Place::Section(_));
        is_bounded.then(|| site.take(size.min(rest.len() as u64) as usize))
    }
}

fn crc32(bytes: &[u8]) -> u64 {
    let mut crc = Crc::new();
    crc.update(bytes);
    crc.sum().into()
}

/// The signature header has a checksum, then the offset and the size of the last header.
fn seven_zip_size(bytes: &[u8]) -> Option<u64> {
    let is_sound = number::<4>(bytes, 8)? == crc32(bytes.get(12..SEVEN_ZIP_HEADER)?);
    let end = number::<8>(bytes, 12)?.checked_add(number::<8>(bytes, 20)?)?;
    is_sound.then(|| end.saturating_add(SEVEN_ZIP_HEADER as u64))
}

fn cabinet_size(bytes: &[u8]) -> Option<u64> {
    const VERSION: [u8; 2] = [3, 1];
    let (size, files_offset) = (number::<4>(bytes, 8)?, number::<4>(bytes, 16)?);
    (bytes.get(24..26)? == VERSION && (1..size).contains(&files_offset)).then_some(size)
}

/// Whether the first header after the magic number has its checksum. Up to RAR 4, that is cut to 16 bits.
fn is_rar(bytes: &[u8]) -> bool {
    match bytes.get(6..) {
        Some([0, header @ ..]) => {
            let body = number::<2>(header, 5).and_then(|size| header.get(2..size as usize));
            body.is_some_and(|body| !body.is_empty() && number::<2>(header, 0) == Some(crc32(body) & 0xffff))
        }
        // The first header is short, so its size takes one byte.
        Some([1, 0, header @ ..]) => {
            let body = header.get(4).and_then(|&size| header.get(4..5 + usize::from(size)));
            body.is_some_and(|body| number::<4>(header, 0) == Some(crc32(body)))
        }
        _ => false,
    }
}
