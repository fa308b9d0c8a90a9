//! tar, read as a stream.

use std::{
    cell::{Cell, OnceCell, RefCell},
    io::{self, Read},
};

use tar::{Archive, Entry, EntryType, Header};

use super::{
    Walk, Walked,
    budget::{check_size, refusal, unpack},
};
use crate::import::ReadError;

pub(super) const BLOCK: u64 = 512;
/// The most that the long name and the attributes of one entry may take. They are held in memory.
const MOST_IN_HEADERS: u64 = 1 << 20;

/// The oldest tars have no magic number, but every header has a checksum.
pub(super) fn starts_with_header(bytes: &[u8]) -> bool {
    bytes.get(..BLOCK as usize).is_some_and(|block| {
        let counted = |(offset, &byte): (usize, &u8)| u32::from(if (148..156).contains(&offset) { b' ' } else { byte });
        let sum: u32 = block.iter().enumerate().map(counted).sum();
        block.contains(&0) && Header::from_byte_slice(block).cksum().is_ok_and(|stated| stated == sum)
    })
}

/// `format` is what to call the file that `reader` unpacks.
pub(super) fn walk(walk: &Walk, reader: impl Read, format: &str) -> Walked {
    let reader = RefCell::new(walk.budget.meter(reader, 0));
    let source = Tracked { reader, format, allowance: Cell::new(0), end: OnceCell::new() };
    let (mut parts, mut last) = (0, String::from("its start"));
    let (mut is_closed, mut is_lost) = (false, false);
    // An `Archive` stops at a block of zeros or a damaged header, and the next one tries the block after that.
    while source.end.get().is_none() {
        source.allowance.set(MOST_IN_HEADERS);
        let mut archive = Archive::new(&source);
        let mut is_damaged = false;
        for entry in archive.entries().map_err(|error| refusal(&error, format))? {
            let Ok(mut entry) = entry else {
                is_damaged = true;
                break;
            };
            (is_closed, is_lost) = (false, false);
            source.allowance.set(entry.size().div_ceil(BLOCK).saturating_mul(BLOCK).saturating_add(MOST_IN_HEADERS));
            if is_file_or_link(&entry) {
                walk.budget.spend(1, 0)?;
                last = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
                walk.part(parts, &last, |member| member.open(&content(member, &mut entry)?));
                parts += 1;
            }
        }
        if source.end.get().is_none() {
            is_closed = !is_damaged;
            if is_damaged && !std::mem::replace(&mut is_lost, true) {
                let cause = format!("a header after {last} cannot be read, so its file is lost");
                walk.part(parts, "", |_| Err(ReadError::damaged("tar file", cause)));
                parts += 1;
            }
        }
    }
    let lost = format!("any files after {last} are lost");
    match source.end.into_inner().and_then(Result::err) {
        Some(ReadError::Damaged { cause, .. }) if is_closed => {
            Err(ReadError::damaged(format, format!("{cause}, so the files read from it may be damaged too")))
        }
        Some(ReadError::Damaged { cause, .. }) => Err(ReadError::damaged(format, format!("{cause}, and {lost}"))),
        Some(error) => Err(error),
        None if !is_closed && !is_lost => Err(ReadError::damaged("tar file", lost)),
        None if parts == 0 => Err(ReadError::Empty),
        None => Ok(None),
    }
}

fn is_file_or_link(entry: &Entry<impl Read>) -> bool {
    use EntryType::{Continuous, GNUSparse, Link, Regular, Symlink};
    matches!(entry.header().entry_type(), Regular | Continuous | GNUSparse | Link | Symlink)
        && !entry.path_bytes().ends_with(b"/")
}

fn content(walk: &Walk, entry: &mut Entry<impl Read>) -> Result<Vec<u8>, ReadError> {
    let (kind, size) = (entry.header().entry_type(), entry.size());
    if kind.is_hard_link() || kind.is_symlink() {
        let target = entry.link_name_bytes().unwrap_or_default();
        return Err(ReadError::Unusable(format!("this is only a link to {}", String::from_utf8_lossy(&target))));
    }
    check_size(size)?;
    // The holes of a sparse file are not in the stream, which is otherwise what counts.
    walk.budget.spend(0, if kind.is_gnu_sparse() { size } else { 0 })?;
    let bytes = unpack(entry, size, "tar entry")?;
    if (bytes.len() as u64) < size {
        return Err(ReadError::damaged("tar entry", "its data ends too soon"));
    }
    Ok(bytes)
}

/// The stream under the archive. It records how it ended, which the errors of `Archive` do not tell.
struct Tracked<'a, R> {
    reader: RefCell<R>,
    format: &'a str,
    /// The bytes that may still be read before the next entry.
    allowance: Cell<u64>,
    end: OnceCell<Result<(), ReadError>>,
}

impl<R: Read> Read for &Tracked<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if buffer.is_empty() || self.end.get().is_some() {
            return Ok(0);
        }
        if self.allowance.get() == 0 {
            return Err(io::Error::other("a header is too long"));
        }
        let outcome = self.reader.borrow_mut().by_ref().take(self.allowance.get()).read(buffer);
        match &outcome {
            Ok(0) => drop(self.end.set(Ok(()))),
            Ok(count) => self.allowance.update(|allowance| allowance - *count as u64),
            Err(error) => drop(self.end.set(Err(refusal(error, self.format)))),
        }
        outcome
    }
}
