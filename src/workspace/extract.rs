//! Takes an inner file out of its wrappers, for other tools.

use std::io::{Cursor, Write};

use zip::{ZipWriter, result::ZipResult, unstable::write::FileOptionsExt, write::SimpleFileOptions};

use super::originals::find_files;
use crate::import::{Options, archive::CUSTOMARY_PASSWORD};

/// Looks for the file with this SHA-256 in as many of some files as it takes, and gives a zip that holds it.
///
/// The zip has the customary password and names the file by its hash, so that neither a scanner nor a click acts on it.
pub fn extract(sha256: &str, given: impl Iterator<Item = Vec<u8>>, options: &Options) -> Option<Vec<u8>> {
    let mut zip = None;
    find_files(&mut [sha256].into(), given, options, |_, bytes| {
        zip = Some(locked(sha256, bytes).expect("a zip in memory takes any file within the limit"));
    });
    zip
}

/// ZipCrypto keeps no secret, but every unpacker reads it, which is not so of AES.
fn locked(name: &str, bytes: &[u8]) -> ZipResult<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file(name, SimpleFileOptions::DEFAULT.with_deprecated_encryption(CUSTOMARY_PASSWORD.as_bytes())?)?;
    zip.write_all(bytes)?;
    Ok(zip.finish()?.into_inner())
}
