//! Bounds the work on a RAR's keys. Each file has its own, and in version 5 it says how many rounds that takes.

use rars::{
    Archive,
    crypto::rar50::{Rar50Cipher, Rar50Keys},
};
use stemma_evidence::limits;

use super::VERSION_5;
use crate::{Error, installers::fields::Fields};

/// The logarithm of a key's rounds. RAR writes 15, and the format allows 24.
const MOST_ROUNDS_LOG: u8 = 16;
const AES_BLOCK: usize = 16;
const HAS_EXTRA: u64 = 1;
const HAS_DATA: u64 = 2;

pub fn too_slow() -> Error {
    Error::Unsupported("a RAR whose keys are unusually slow to derive".into())
}

pub fn check(archive: &Archive) -> Result<(), Error> {
    limits::ENCRYPTED_FILES.check(archive.members().filter(|member| member.meta.is_encrypted).count())?;
    let files = archive.as_rar50().into_iter().flat_map(|archive| archive.files());
    files.filter_map(|file| file.encryption.as_ref()).try_for_each(|encryption| check_rounds(encryption.kdf_count))
}

fn check_rounds(log: u8) -> Result<(), Error> {
    if log > MOST_ROUNDS_LOG { Err(too_slow()) } else { Ok(()) }
}

/// A RAR 5 with its headers decrypted, as far as they are whole. Given the password, the reader would derive each
/// file's key as it lists them, before they could be checked.
pub fn with_plain_headers(bytes: &[u8], password: &str) -> Result<Vec<u8>, Error> {
    let mut rest = Fields::at(bytes, VERSION_5.len() as u64)?;
    let (mut settings, _) = header(&mut rest)?;
    let (_version, _flags, rounds) = (number(&mut settings)?, number(&mut settings)?, settings.u8()?);
    check_rounds(rounds)?;
    let key = Rar50Keys::derive(password.as_bytes(), settings.array()?, rounds).map_err(|_| Error::Encrypted)?.key;
    let mut plain = VERSION_5.to_vec();
    while let Ok(after) = add_block(&mut plain, rest, key) {
        rest = after;
    }
    // The reader then finds where the list breaks off.
    plain.extend(rest.0);
    Ok(plain)
}

/// Adds the next header and its data, and gives what follows them.
fn add_block<'a>(plain: &mut Vec<u8>, mut rest: Fields<'a>, key: [u8; 32]) -> Result<Fields<'a>, Error> {
    let mut cipher = Rar50Cipher::new(key, rest.array()?);
    let mut decrypt = |length: u64| {
        let mut bytes = rest.take(length)?.to_vec();
        cipher.decrypt_in_place(&mut bytes).map(|()| bytes).map_err(|_| Error::Encrypted)
    };
    let mut bytes = decrypt(AES_BLOCK as u64)?;
    let mut start = Fields::at(&bytes, 4u8)?;
    let length = number(&mut start)? + (AES_BLOCK - start.0.len()) as u64;
    bytes.extend(decrypt(length.next_multiple_of(AES_BLOCK as u64) - AES_BLOCK as u64)?);
    bytes.truncate(length as usize);
    let data = rest.take(header(&mut Fields(&bytes))?.1)?;
    plain.extend(bytes);
    plain.extend(data);
    Ok(rest)
}

/// Takes a header, and gives the fields of its kind and the length of its data.
fn header<'a>(rest: &mut Fields<'a>) -> Result<(Fields<'a>, u64), Error> {
    let size = number(rest.skip(4)?)?;
    let mut fields = Fields(rest.take(size)?);
    let (_kind, flags) = (number(&mut fields)?, number(&mut fields)?);
    let mut optional = |flag| if flags & flag == 0 { Ok(0) } else { number(&mut fields) };
    let (_extra_bytes, data_bytes) = (optional(HAS_EXTRA)?, optional(HAS_DATA)?);
    Ok((fields, data_bytes))
}

/// Seven bits to a byte, from the lowest. Its highest bit says that another follows, and it may be padded.
fn number(fields: &mut Fields) -> Result<u64, Error> {
    let length = fields.0.iter().take_while(|&&byte| byte >= 0x80).count() + 1;
    let digits = fields.take(length as u64)?.iter();
    Ok(digits.rfold(0, |sum, &byte| (sum << 7 | u64::from(byte & 0x7f)).min(1 << 48)))
}
