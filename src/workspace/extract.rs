//! Takes an inner file out of its wrappers, for other tools.

use std::{
    cell::OnceCell,
    io::{Cursor, Write},
};

use sha2::{Digest, Sha256};
use zip::{ZipWriter, result::ZipResult, unstable::write::FileOptionsExt, write::SimpleFileOptions};

use crate::import::{
    Options,
    archive::{self, CUSTOMARY_PASSWORD},
};

/// Looks for the file with this SHA-256 in as many of some files as it takes, and gives a zip that holds it.
///
/// The zip has the customary password and names the file by its hash, so that neither a scanner nor a click acts on it.
pub fn extract(sha256: &str, mut given: impl Iterator<Item = Vec<u8>>, options: &Options) -> Option<Vec<u8>> {
    let found = OnceCell::new();
    while let Some(bytes) = found.get().is_none().then(|| given.next()).flatten() {
        archive::search(&bytes, options, &|member| {
            if found.get().is_none() && hex::encode(Sha256::digest(member)) == sha256 {
                found.get_or_init(|| locked(sha256, member).expect("a zip in memory takes any file within the limit"));
            }
            found.get().is_none()
        });
    }
    found.into_inner()
}

/// ZipCrypto keeps no secret, but every unpacker reads it, which is not so of AES.
fn locked(name: &str, bytes: &[u8]) -> ZipResult<Vec<u8>> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file(name, SimpleFileOptions::DEFAULT.with_deprecated_encryption(CUSTOMARY_PASSWORD.as_bytes())?)?;
    zip.write_all(bytes)?;
    Ok(zip.finish()?.into_inner())
}
