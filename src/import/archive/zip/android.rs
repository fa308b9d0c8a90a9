//! An APK's entries as Android reads them. It ignores the flag for encryption, the checksum and any method that it does
//! not know, so malware falsifies those to stop other tools.

use std::io::Read;

use flate2::bufread::DeflateDecoder;

use super::{ENTRY, Entry, Walk, scan};
use crate::import::{ReadError, archive::budget::unpack};

/// Whether the zip holds an app's code that needs no password, whatever its flags say.
pub(super) fn has_plain_code(bytes: &[u8], entries: &[Entry]) -> bool {
    const MAGIC: &[u8; 4] = b"dex\n";
    let code = entries.iter().find(|entry| entry.name == "classes.dex");
    let Some(data) = code.and_then(|entry| scan::data(bytes, entry.header)) else { return false };
    let mut start = [0; MAGIC.len()];
    data.starts_with(MAGIC) || (DeflateDecoder::new(data).read_exact(&mut start).is_ok() && start == *MAGIC)
}

/// The content of an entry, or `None` if it is neither deflated nor stored at its stated size.
pub(super) fn content(walk: &Walk, bytes: &[u8], entry: &Entry) -> Result<Option<Vec<u8>>, ReadError> {
    let Some(data) = scan::data(bytes, entry.header).filter(|_| entry.size > 0) else { return Ok(None) };
    let inflater = DeflateDecoder::new(data).take(entry.size + 1);
    match unpack(walk.budget.meter(inflater, entry.size), entry.size, ENTRY) {
        Ok(inflated) if inflated.len() as u64 == entry.size => Ok(Some(inflated)),
        Err(error @ ReadError::OverLimit(_)) => Err(error),
        _ if entry.is_deflated => Ok(None),
        _ => Ok(data.get(..entry.size as usize).map(<[u8]>::to_vec)),
    }
}
