//! 7z. Its files lie in blocks, and a solid block holds many that can only be decoded in order.

use std::io::{self, Cursor, Read};

use itertools::Itertools;
use sevenz_rust2::{Archive, ArchiveEntry, BlockDecoder, EncoderMethod, Error, Password};

use super::{
    Walk, Walked,
    budget::{DECODER_KILOBYTES, check_size, refusal, unpack},
    unsupported_method,
};
use crate::{import::ReadError, limits};

const ENTRY: &str = "7z entry";

/// A password to try, and how it has fared in this archive.
struct Key {
    password: Password,
    has_opened: bool,
    misses: usize,
}

impl Key {
    /// Deriving a key is slow by design, so a password that has only ever failed is given up.
    const MOST_MISSES: usize = 3;
}

pub(super) fn walk(walk: &Walk, bytes: &[u8]) -> Walked {
    let key = |password| Key { password: Password::new(password), has_opened: false, misses: 0 };
    let mut keys = walk.passwords().map(key).collect_vec();
    let archive = list(bytes, &mut keys)?;
    let files = || archive.files.iter().enumerate().filter(|(_, file)| !file.is_directory && !file.is_anti_item);
    walk.budget.reserve(&files().map(|(_, file)| file.size).collect_vec())?;

    let with_data = files().filter(|(_, file)| file.size > 0);
    let blocks = with_data.chunk_by(|(index, _)| archive.stream_map.file_block_index[*index]);
    for (index, files) in blocks.into_iter().filter_map(|(index, files)| Some((index?, files))) {
        let block = Block { bytes, archive: &archive, index, files: files.map(|(_, file)| file).collect() };
        walk.part(index, "", |walk| {
            block.walk(walk, &mut keys);
            Ok(None)
        });
    }
    for (index, file) in files().filter(|(_, file)| file.size == 0) {
        walk.part(archive.blocks.len() + index, &file.name, |member| member.open(&[]));
    }
    Ok(None)
}

/// Reads the list of files, which may be encrypted too.
fn list(bytes: &[u8], keys: &mut [Key]) -> Result<Archive, ReadError> {
    let most = (limits::LISTING_MEGABYTES.most << 10) as usize;
    let read = |password: &Password| Archive::read_with_memory_limit(&mut Cursor::new(bytes), password, most);
    match read(&Password::empty()) {
        Ok(archive) => Ok(archive),
        Err(Error::PasswordRequired) => {
            for key in keys {
                match read(&key.password) {
                    Ok(archive) => {
                        key.has_opened = true;
                        return Ok(archive);
                    }
                    Err(Error::MaxMemLimited { .. }) => return Err(limits::LISTING_MEGABYTES.exceeded().into()),
                    Err(_) => {}
                }
            }
            Err(ReadError::Password)
        }
        Err(Error::MaxMemLimited { .. }) => Err(limits::LISTING_MEGABYTES.exceeded().into()),
        Err(_) => Err(ReadError::damaged("7z file", "the list of files at its end cannot be read, so all are lost")),
    }
}

struct Block<'a> {
    bytes: &'a [u8],
    archive: &'a Archive,
    index: usize,
    files: Vec<&'a ArchiveEntry>,
}

/// Where the decoding of a block stopped, and why.
struct Stop {
    file: usize,
    error: ReadError,
}

impl Block<'_> {
    fn walk(&self, walk: &Walk, keys: &mut [Key]) {
        let mut methods = self.archive.blocks[self.index].coders.iter().map(|coder| coder.encoder_method_id());
        let outcome = match methods.contains(EncoderMethod::ID_AES256_SHA256) {
            true => self.decrypt(walk, keys),
            false => self.decode(walk, &Password::empty()),
        };
        let Err(Stop { file: stopped, error }) = outcome else { return };
        for (index, file) in self.files.iter().enumerate().skip(stopped) {
            let error = match &error {
                ReadError::Damaged { .. } if index > stopped => {
                    ReadError::damaged(ENTRY, "it follows a damaged file in a solid archive")
                }
                error => error.clone(),
            };
            walk.part(index, &file.name, |_| Err(error));
        }
    }

    /// 7z has no check for a password, so a wrong one looks like damage to the block's first file.
    fn decrypt(&self, walk: &Walk, keys: &mut [Key]) -> Result<(), Stop> {
        keys.sort_by_key(|key| !key.has_opened);
        let mut error = ReadError::Password;
        for key in keys.iter_mut().filter(|key| key.has_opened || key.misses < Key::MOST_MISSES) {
            match self.decode(walk, &key.password) {
                Err(Stop { file: 0, error: damage @ ReadError::Damaged { .. } }) if key.has_opened => error = damage,
                Err(Stop { file: 0, error: ReadError::Damaged { .. } }) => key.misses += 1,
                outcome => {
                    key.has_opened |= outcome.is_ok() && check_size(self.files[0].size).is_ok();
                    return outcome;
                }
            }
        }
        Err(Stop { file: 0, error })
    }

    /// Decodes the block once, and reads each file as it comes.
    fn decode(&self, walk: &Walk, password: &Password) -> Result<(), Stop> {
        let (mut source, most) = (Cursor::new(self.bytes), DECODER_KILOBYTES as usize);
        let decoder = BlockDecoder::new_with_memory_limit(1, most, self.index, self.archive, password, &mut source);
        let (mut done, mut failure) = (0, None);
        let outcome = decoder.for_each_entries(&mut |file, reader| {
            if file.size == 0 {
                return Ok(true);
            }
            let is_last = done + 1 == self.files.len();
            let content = match check_size(file.size) {
                Ok(()) => unpack(reader, file.size, ENTRY).map(Ok),
                Err(limit) if is_last => Ok(Err(limit)),
                Err(limit) => pass_over(walk, reader, file.size).map(|()| Err(limit)),
            };
            match content {
                Ok(content) => walk.part(done, &file.name, |member| member.open(&content?)),
                Err(error) => {
                    failure = Some(error);
                    return Ok(false);
                }
            }
            done += 1;
            Ok(!is_last)
        });
        let error = match (failure, outcome) {
            (None, Ok(_)) => return Ok(()),
            (None, Err(Error::MaxMemLimited { .. })) => limits::DICTIONARY_MEGABYTES.exceeded().into(),
            (None, Err(Error::UnsupportedCompressionMethod(method))) => unsupported_method(&method),
            // The decoder's own words for damage are names from its source.
            (Some(ReadError::Damaged { .. }), _) | (None, Err(_)) => {
                ReadError::damaged(ENTRY, "its data cannot be decoded, or does not match its checksum")
            }
            (Some(error), _) => error,
        };
        Err(Stop { file: done, error })
    }
}

/// Decodes a file that is too large to keep, to reach those after it.
fn pass_over(walk: &Walk, reader: &mut dyn Read, size: u64) -> Result<(), ReadError> {
    walk.budget.spend(0, size)?;
    io::copy(reader, &mut io::sink()).map(drop).map_err(|error| refusal(&error, ENTRY))
}
