//! zip, through its central directory or, failing that, the header before each file.

mod android;
mod scan;

use std::io::{Cursor, Read};

use itertools::Itertools;
use stemma_layers::{Member, Opened};
use stemma_programs::{Package, is_native};
use zip::{
    CompressionMethod, ZipArchive, ZipReadOptions,
    read::read_zipfile_from_stream_with_options,
    result::{ZipError, ZipResult},
};

use super::{
    Walk, Walked,
    budget::{check_size, refusal, unpack},
    unsupported_method, wrapper,
};
use crate::{
    import::{ReadError, program},
    sample::{Mark, Wrapping},
};

const ENTRY: &str = "zip entry";

pub(super) fn walk(walk: &Walk, bytes: &[u8]) -> Walked {
    let mut zip = Zip::new(bytes);
    let sizes = zip.entries.iter().map(|entry| entry.size).collect_vec();
    if zip.is_workbook() {
        check_size(sizes.into_iter().fold(0, u64::saturating_add))?;
        return if walk.share.0 == 0 { walk.read(bytes) } else { Ok(None) };
    }
    if let Some(package) = zip.as_package() {
        return if walk.share.0 == 0 { zip.read_package(walk, package) } else { Ok(None) };
    }
    if zip.is_whole || !sizes.is_empty() {
        let inside = walk.inside()?;
        walk.budget.reserve(&sizes)?;
        for index in (walk.share.0..sizes.len()).step_by(walk.share.1) {
            let name = zip.entries[index].name.clone();
            inside.part(index, &name, |member| member.open(&zip.content(member, index)?));
        }
    }
    if zip.is_whole {
        return Ok(None);
    }
    let lost = zip.entries.last().map_or("all".to_owned(), |last| format!("any files after {}", last.name));
    Err(ReadError::damaged("zip file", format!("the list of files at its end cannot be read, so {lost} are lost")))
}

pub(super) fn package(walk: &Walk, bytes: &[u8]) -> Option<Package> {
    let mut zip = Zip::new(bytes);
    let mut package = zip.as_package()?;
    zip.fill(walk, &mut package, &mut Vec::new()).ok().map(|_| package)
}

struct Zip<'a> {
    bytes: &'a [u8],
    /// The central directory, if the entries come from it.
    directory: Option<ZipArchive<Cursor<&'a [u8]>>>,
    /// The files, without the folders.
    entries: Vec<Entry>,
    /// Whether `entries` is known to miss none.
    is_whole: bool,
}

struct Entry {
    name: String,
    /// The size once unpacked, or 0 if it is not stated.
    size: u64,
    is_encrypted: bool,
    is_deflated: bool,
    /// The offset of its local header.
    header: usize,
    location: Location,
}

enum Location {
    /// At this index of the central directory.
    Listed(usize),
    /// Its local header says all.
    Local,
    /// Its length and checksum follow its data.
    Described { length: u64, crc: u32 },
    /// The file ends within it.
    Cut,
}

impl<'a> Zip<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        // In a zip that is cut short, the last directory may be that of a zip stored within it.
        let directory = ZipArchive::new(Cursor::new(bytes)).ok().filter(|directory| directory.offset() == 0);
        let is_whole = directory.is_some();
        // `ZipArchive` keeps only one of the entries that share a name.
        let directory = directory.filter(|directory| !directory.has_duplicate_names());
        let mut entries = directory.as_ref().map_or_else(|| scan::entries(bytes), listed);
        entries.retain(|entry| !entry.name.ends_with(['/', '\\']));
        Self { bytes, directory, entries, is_whole }
    }

    /// Spreadsheets are zips too. One name alone proves nothing, as a sample may have it.
    fn is_workbook(&mut self) -> bool {
        const ODS: &[u8] = b"application/vnd.oasis.opendocument.spreadsheet";
        let find = |name: &str| self.entries.iter().position(|entry| entry.name.replace('\\', "/") == name);
        let is_excel = |kind| find(&format!("xl/workbook.{kind}")).and(find(&format!("xl/_rels/workbook.{kind}.rels")));
        if is_excel("xml").or(is_excel("bin")).is_some() {
            return true;
        }
        let Some(index) = find("content.xml").and(find("mimetype")) else { return false };
        let mut media_type = [0; ODS.len()];
        matches!(self.open(index, None, |reader, _| reader.read_exact(&mut media_type)), Ok(Ok(())))
            && media_type == ODS
    }

    fn as_package(&self) -> Option<Package> {
        Package::of(&self.entries.iter().map(|entry| entry.name.as_str()).collect_vec())
    }

    /// Tells whether all was read. An entry that cannot be is left out, as loaders read only those that they need.
    /// `native` gets the entries that are machine code.
    fn fill(&mut self, walk: &Walk, package: &mut Package, native: &mut Vec<Member>) -> Result<bool, ReadError> {
        let sizes = self.entries.iter().map(|entry| entry.size).collect_vec();
        check_size(sizes.iter().copied().fold(0, u64::saturating_add))?;
        walk.budget.reserve(&sizes)?;
        let mut is_whole = self.is_whole;
        let is_app = android::has_plain_code(self.bytes, &self.entries);
        for index in 0..sizes.len() {
            let installed = if is_app { android::content(walk, self.bytes, &self.entries[index])? } else { None };
            match installed.map_or_else(|| self.content(walk, index), Ok) {
                Ok(bytes) => {
                    let name = &self.entries[index].name;
                    package.add(name, &bytes);
                    native.extend(is_native(&bytes).then(|| Member::new(name, Ok(bytes))));
                }
                Err(error @ (ReadError::OverLimit(_) | ReadError::Password)) => return Err(error),
                Err(_) => is_whole = false,
            }
        }
        Ok(is_whole)
    }

    fn read_package(&mut self, walk: &Walk, mut package: Package) -> Walked {
        let mut opened = Opened::new(Wrapping::Package);
        let is_whole = self.fill(walk, &mut package, &mut opened.members)?;
        let cargo = (!opened.members.is_empty()).then(|| wrapper::unload(walk, self.bytes, opened.without_runtimes()));
        if walk.read.is_none() {
            return Ok(None);
        }
        let mut sample = program::sample(package.finish(self.bytes, walk.options.rules())?, walk.options.now);
        sample.marks.extend((!is_whole).then_some(Mark::CutShort));
        Ok(Some(walk.item_of(self.bytes, sample, cargo)))
    }

    fn content(&mut self, walk: &Walk, index: usize) -> Result<Vec<u8>, ReadError> {
        let Entry { size, is_encrypted, .. } = self.entries[index];
        check_size(size)?;
        if matches!(self.entries[index].location, Location::Cut) {
            return Err(ReadError::damaged(ENTRY, "its data ends too soon"));
        }
        let read = |reader: &mut dyn Read, method| {
            use CompressionMethod::{Bzip2, Deflate64, Deflated, Lzma, Stored, Xz};
            match method {
                Stored | Deflated | Deflate64 | Bzip2 | Lzma | Xz => {
                    unpack(walk.budget.meter(reader, size), size, ENTRY)
                }
                other => Err(unsupported_method(&other.to_string())),
            }
        };
        if !is_encrypted {
            return self.open(index, None, read).map_err(cause)?;
        }
        let mut error = ReadError::Password;
        for password in walk.passwords() {
            match self.open(index, Some(password), read) {
                Ok(Err(damage @ ReadError::Damaged { .. })) if self.confirms(index, password) => error = damage,
                // ZipCrypto lets 1 wrong password in 256 through, and only the checksum at the end tells.
                Ok(Err(ReadError::Damaged { .. })) | Err(ZipError::InvalidPassword) => {}
                outcome => return outcome.map_err(cause)?,
            }
        }
        Err(error)
    }

    /// Whether a password that passed an entry's check has passed 16 bits of checks: AES's, or a neighbour's too.
    fn confirms(&mut self, index: usize, password: &str) -> bool {
        let neighbour = index.checked_sub(1).unwrap_or(1);
        scan::is_aes(self.bytes, self.entries[index].header)
            || self.entries.get(neighbour).is_some_and(|entry| entry.is_encrypted)
                && self.open(neighbour, Some(password), |_, _| ()).is_ok()
    }

    fn open<T>(
        &mut self,
        index: usize,
        password: Option<&str>,
        read: impl FnOnce(&mut dyn Read, CompressionMethod) -> T,
    ) -> ZipResult<T> {
        let entry = &self.entries[index];
        let mut options = ZipReadOptions::new().password(password.map(str::as_bytes));
        if let (Location::Listed(index), Some(directory)) = (&entry.location, &mut self.directory) {
            let mut file = directory.by_index_with_options(*index, options)?;
            let method = file.compression();
            return Ok(read(&mut file, method));
        }
        if let Location::Described { length, crc } = entry.location {
            options = options.override_compressed_size(length).override_crc(crc);
        }
        let mut rest = &self.bytes[entry.header..];
        let mut file = read_zipfile_from_stream_with_options(&mut rest, options)?.ok_or(ZipError::FileNotFound)?;
        let method = file.compression();
        Ok(read(&mut file, method))
    }
}

fn listed(directory: &ZipArchive<Cursor<&[u8]>>) -> Vec<Entry> {
    let entry = |index| {
        let entry = directory.by_index_data(index).ok()?;
        // Many tools write UTF-8 without setting the flag for it.
        let name = str::from_utf8(entry.name_raw()).map(Into::into).or_else(|_| entry.name());
        Some(Entry {
            name: name.unwrap_or_else(|_| String::from_utf8_lossy(entry.name_raw())).into_owned(),
            size: entry.size(),
            is_encrypted: entry.encrypted(),
            is_deflated: entry.compression() == CompressionMethod::Deflated,
            header: usize::try_from(entry.header_start()).unwrap_or(usize::MAX),
            location: Location::Listed(index),
        })
    };
    (0..directory.len()).filter_map(entry).collect()
}

fn cause(error: ZipError) -> ReadError {
    match error {
        ZipError::Io(error) => refusal(&error, ENTRY),
        error => ReadError::damaged(ENTRY, error),
    }
}
