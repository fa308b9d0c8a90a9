//! RAR 4 and 5. A RAR is a plain archive and no wrapper, so [`open`](crate::open) leaves it to its caller.

mod keys;

use std::{
    cell::{Cell, RefCell},
    io::{self, Write},
    rc::Rc,
};

use rars::{
    Archive, ArchiveMemberMeta, ArchiveReadOptions, ArchiveReader, ErrorKind, ExtractionDecision, ExtractionErrorAction,
};
use stemma_evidence::limits;

use crate::Error;

const VERSION_4: &[u8] = b"Rar!\x1a\x07\0";
const VERSION_5: &[u8] = b"Rar!\x1a\x07\x01\0";

/// Whether a file that starts so is a RAR.
pub fn is_rar(start: &[u8]) -> bool {
    start.starts_with(VERSION_4) || start.starts_with(VERSION_5)
}

/// A RAR whose list of files has been read.
pub struct Rar {
    archive: Archive,
    password: Option<String>,
    /// Its files, in order, without folders and links.
    pub files: Vec<File>,
    /// Why files may be missing from the end of the list.
    pub unread: Option<Error>,
}

/// A file in a RAR.
#[derive(Debug, PartialEq)]
pub struct File {
    /// Its path, with `/` between folders.
    pub name: String,
    /// Its size once unpacked. No more than this is ever unpacked.
    pub size: u64,
}

impl Rar {
    /// Lists the files. Of the passwords it keeps the first that opens the list, or else the first encrypted file.
    pub fn open(bytes: &[u8], passwords: &[&str]) -> Result<Self, Error> {
        let mut rar = match Self::list(bytes, None) {
            Err(Error::Encrypted) => return Self::unlock(bytes, passwords),
            listed => listed?,
        };
        let first = rar.archive.members().position(|member| member.meta.is_encrypted && member.meta.unpacked_size > 0);
        if let Some(first) = first {
            let opens = |password| rar.archive.read_member_at_with_options(first, options(Some(password))).is_ok();
            rar.password = passwords.iter().find(|password| opens(password)).map(ToString::to_string);
        }
        Ok(rar)
    }

    /// Lists the files where their names are encrypted too.
    fn unlock(bytes: &[u8], passwords: &[&str]) -> Result<Self, Error> {
        for &password in passwords {
            let listed = match bytes.starts_with(VERSION_5) {
                true => Self::list(&keys::with_plain_headers(bytes, password)?, None),
                false => Self::list(bytes, Some(password)),
            };
            // A wrong password looks like a list that breaks off at once.
            match listed {
                Ok(rar) if rar.unread.is_none() || !rar.files.is_empty() => {
                    return Ok(Self { password: Some(password.to_owned()), ..rar });
                }
                Err(Error::OverLimit(limit)) if limit != limits::LISTING_MEGABYTES.exceeded() => {
                    return Err(limit.into());
                }
                Err(error) if error == keys::too_slow() => return Err(error),
                _ => {}
            }
        }
        Err(Error::Encrypted)
    }

    fn list(bytes: &[u8], password: Option<&str>) -> Result<Self, Error> {
        // An encrypted header of version 4 may have a key of its own.
        let headers = if password.is_some() { limits::ENCRYPTED_FILES } else { limits::ARCHIVE_FILES };
        let read =
            |bytes| ArchiveReader::read_with_options(bytes, options(password).with_max_header_count(headers.most));
        let (archive, unread) = match read(bytes) {
            Ok(archive) => (archive, None),
            Err(error) if matches!(error.root_cause(), rars::Error::HeaderCountLimitExceeded { .. }) => {
                return Err(headers.exceeded().into());
            }
            Err(error) if !matches!(refusal(&error), Error::Damaged(_)) => return Err(refusal(&error)),
            Err(error) => {
                let sound = bytes.get(..sound_length(bytes, &error)).unwrap_or_default();
                (read(sound).map_err(|_| refusal(&error))?, Some(Error::damaged("its list of files breaks off")))
            }
        };
        keys::check(&archive)?;
        let file =
            |meta: ArchiveMemberMeta| File { name: meta.name_lossy().replace('\\', "/"), size: meta.unpacked_size };
        let files = archive.members().map(|member| member.meta).filter(is_file).map(file).collect();
        Ok(Self { archive, password: None, files, unread })
    }

    /// Unpacks the files in one pass, as a solid archive needs. `each` is called once for every index of `files`, in
    /// order, and only one file is in memory at a time.
    pub fn unpack(&self, each: impl FnMut(usize, Result<Vec<u8>, Error>)) {
        let (each, done, sink) = (RefCell::new(each), Cell::new(0), Cell::new(None::<Sink>));
        let give = |content| each.borrow_mut()(done.replace(done.get() + 1), content);
        // A file is known to be whole only when the next is asked for.
        let give_last = || sink.take().into_iter().for_each(|sink| give(Ok(sink.0.take())));
        let outcome = self.archive.extract_with_control_and_errors(
            options(self.password.as_deref()),
            |member| {
                give_last();
                if !is_file(&member.meta) {
                    return Ok(ExtractionDecision::Skip);
                }
                if let Err(error) = self.check(&member.meta) {
                    give(Err(error));
                    return Ok(ExtractionDecision::Skip);
                }
                let content = Sink::default();
                sink.set(Some(content.clone()));
                Ok(ExtractionDecision::Extract(Box::new(content)))
            },
            |_, error| {
                sink.set(None);
                give(Err(refusal(error)));
                Ok(ExtractionErrorAction::Continue)
            },
        );
        let Err(error) = outcome else { return give_last() };
        let error = match error.root_cause() {
            rars::Error::CannotSkipSolidMember => {
                let mut unreadable = self.archive.members().filter_map(|member| self.check(&member.meta).err());
                unreadable.next().unwrap_or_else(|| refusal(&error))
            }
            _ => refusal(&error),
        };
        (done.get()..self.files.len()).for_each(|_| give(Err(error.clone())));
    }

    fn check(&self, file: &ArchiveMemberMeta) -> Result<(), Error> {
        if file.is_encrypted && self.password.is_none() {
            Err(Error::Encrypted)
        } else if file.is_split_before || file.is_split_after {
            Err(Error::Unsupported("a file that is split between volumes".into()))
        } else {
            Ok(limits::FILE_MEGABYTES.check(limits::megabytes(file.unpacked_size))?)
        }
    }
}

fn is_file(meta: &ArchiveMemberMeta) -> bool {
    !meta.is_directory && !meta.is_redirection
}

fn options(password: Option<&str>) -> ArchiveReadOptions<'_> {
    ArchiveReadOptions::with_optional_password(password.map(str::as_bytes))
        .with_max_header_bytes(limits::LISTING_MEGABYTES.most << 20)
        .with_max_member_output_bytes(limits::FILE_MEGABYTES.most << 20)
        .with_max_total_output_bytes(limits::ARCHIVE_MEGABYTES.most << 20)
        .with_rar50_dictionary_size_limit(limits::DICTIONARY_MEGABYTES.most << 20)
}

fn refusal(error: &rars::Error) -> Error {
    match (error.kind(), error.root_cause()) {
        (ErrorKind::PasswordRequired | ErrorKind::BadPassword, _) => Error::Encrypted,
        (ErrorKind::UnsupportedFeature | ErrorKind::UnsupportedFormat, _) => {
            Error::Unsupported("this form of RAR".into())
        }
        (_, rars::Error::HeaderBytesLimitExceeded { .. }) => limits::LISTING_MEGABYTES.exceeded().into(),
        (_, rars::Error::Rar50DictionaryLimitExceeded { .. }) => limits::DICTIONARY_MEGABYTES.exceeded().into(),
        (_, rars::Error::TotalOutputLimitExceeded { .. }) => limits::ARCHIVE_MEGABYTES.exceeded().into(),
        (ErrorKind::ResourceLimit, _) => limits::FILE_MEGABYTES.exceeded().into(),
        _ => Error::damaged("its data cannot be decoded, or does not match its checksum"),
    }
}

/// Where the first block starts that is broken or cut short. The reader says so only for version 5.
fn sound_length(bytes: &[u8], error: &rars::Error) -> usize {
    const HAS_DATA: u16 = 0x8000;
    if let rars::Error::AtArchiveOffset { offset, .. } = error {
        return *offset;
    }
    let after_block = |start: usize| {
        let block = bytes.get(start..)?;
        let half = |at: usize| Some(u16::from_le_bytes(*block.get(at..)?.first_chunk()?));
        let (stated_sum, flags, header_bytes) = (half(0)?, half(3)?, usize::from(half(5)?));
        let data_bytes = if flags & HAS_DATA == 0 { 0 } else { usize::from(half(7)?) | usize::from(half(9)?) << 16 };
        let is_sound = rars::crc32::crc32(block.get(2..header_bytes)?) as u16 == stated_sum;
        let length = header_bytes.checked_add(data_bytes)?;
        (is_sound && length <= block.len()).then(|| start + length)
    };
    std::iter::successors(Some(VERSION_4.len()), |&start| after_block(start)).last().unwrap_or_default()
}

/// The reader takes its writer for its own, so the bytes are shared with it.
#[derive(Clone, Default)]
struct Sink(Rc<RefCell<Vec<u8>>>);

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
