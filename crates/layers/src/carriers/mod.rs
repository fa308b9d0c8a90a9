//! Executables that hold a program, a script or an archive, in a resource, a section or an overlay.

mod archives;
mod bounds;
mod key;
mod programs;
mod search;
mod setup;
mod stub;
mod zip;

use std::{borrow::Cow, ops::Range};

use itertools::Itertools;
use stemma_evidence::{Hiding, limits};
use stemma_programs::{Area, Outline};

use self::search::{Candidate, Form};
use crate::{Error, Member, Opened, Room, Stub};

/// A file that was found within another.
struct Carried<'a> {
    /// Where it lies in the carrier.
    range: Range<usize>,
    content: Result<Cow<'a, [u8]>, Error>,
    hiding: Option<Hiding>,
}

/// An executable that may carry files.
struct Carrier<'a> {
    bytes: &'a [u8],
    outline: Outline,
    /// In order of offset.
    candidates: Vec<Candidate>,
}

pub fn open<'a>(bytes: &'a [u8], room: &mut Room) -> Option<Opened<'a>> {
    let Some(unpacked) = stemma_programs::unpack_upx(bytes) else { return open_plain(bytes, room) };
    let Opened { wrapping, stub, members, runtime, unread } = open_plain(&unpacked, room)?;
    let own = |Member { name, content, language, hiding, is_loader }: Member| Member {
        language,
        hiding,
        is_loader,
        ..Member::new(name, content.map(Cow::into_owned))
    };
    Some(Opened { wrapping, stub, members: members.into_iter().map(own).collect(), runtime, unread })
}

fn open_plain<'a>(bytes: &'a [u8], room: &mut Room) -> Option<Opened<'a>> {
    let outline = Outline::of(bytes)?;
    let candidates = search::candidates(bytes, &outline);
    let carrier = Carrier { bytes, outline, candidates };
    let mut found = Vec::new();
    let unread = carrier.find_all(&mut found, room).err();
    if found.is_empty() && unread.is_none() {
        return None;
    }
    let opened = stub::judge(bytes, &found);
    if opened.unread.is_some() {
        return Some(opened);
    }
    let is_extractor = opened.stub == Stub::Known;
    let commands = found
        .first()
        .filter(|_| is_extractor)
        .and_then(|(area, archive)| setup::commands(&bytes[area.range.start..archive.range.start]));
    let counts = found.iter().counts_by(|(area, _)| area.place.to_string());
    let members = found.into_iter().map(|(area, Carried { range, content, hiding })| {
        let place = area.place.to_string();
        let name = if counts[&place] == 1 { place } else { format!("{place} at {:#x}", range.start) };
        Member { hiding: hiding.into_iter().collect(), ..Member::new(name.replace('/', "_"), content) }
    });
    Some(Opened { members: members.chain(commands).collect(), unread, ..opened })
}

impl<'a> Carrier<'a> {
    /// What lies within a file that was found is left for that file's own turn.
    fn find_all<'c>(&'c self, found: &mut Vec<(&'c Area, Carried<'a>)>, room: &mut Room) -> Result<(), Error> {
        // Candidates that prove false leave nothing in memory, so the work on them has a budget of its own.
        let mut work = Room::default();
        // The carrier's own header is at zero.
        let mut free = 1;
        for candidate in &self.candidates {
            let start = candidate.start;
            let Some(area) = (start >= free).then(|| self.outline.area_at(start)).flatten() else { continue };
            let site = Site { carrier: self, area, start, lead: start - free.max(area.range.start) };
            let carried = match &candidate.form {
                Form::Program(key) => programs::stored(&site, key, &mut work, room)?,
                Form::Deflated(framing) => programs::deflated(&site, *framing, &mut work, room)?,
                Form::Archive(archive) => archive.read(&site, room),
                Form::Script => Some(site.take(site.rest().len())),
            };
            if let Some(carried) = carried {
                room.count_file()?;
                free = carried.range.end;
                found.push((area, carried));
            }
        }
        Ok(limits::ARCHIVE_FILES.check(self.candidates.len())?)
    }
}

/// Where a file may start.
struct Site<'a, 'c> {
    carrier: &'c Carrier<'a>,
    area: &'c Area,
    start: usize,
    /// How many bytes of the area lie before it, and after any earlier file.
    lead: usize,
}

impl<'a> Site<'a, '_> {
    /// The bytes up to the end of the area.
    fn rest(&self) -> &'a [u8] {
        &self.carrier.bytes[self.start..self.area.range.end]
    }

    /// The file that the next `size` bytes are, as they stand.
    fn take(&self, size: usize) -> Carried<'a> {
        Carried { range: self.start..self.start + size, content: Ok(self.rest()[..size].into()), hiding: None }
    }
}

/// The little-endian number of `N` bytes at an offset.
fn number<const N: usize>(bytes: &[u8], offset: usize) -> Option<u64> {
    let digits = bytes.get(offset..)?.first_chunk::<N>()?;
    Some(digits.iter().rev().fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
}
