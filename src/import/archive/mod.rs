//! Walks a file and the archives and wrappers in it, so that no member can cost another.
//!
//! Where a panic can be caught, [`walk`] catches it. In the page it ends the worker, so the walk reports each [`Step`]
//! as it goes, and a [`Reading`] outside the worker tells the next one where to go on.

mod budget;
mod format;
mod hold;
mod rar;
mod reading;
mod seven_zip;
mod stream;
mod tar;
mod wrapper;
mod zip;

use std::{
    cell::Cell,
    panic::{AssertUnwindSafe, catch_unwind},
};

use budget::{Budget, check_size};
use format::Format;
pub(super) use format::{is_archive, refuse_unsupported};
use hold::Leaf;
use itertools::Itertools;
use jiff::Timestamp;
use stemma_layers::Room;
use stemma_programs::Package;
use wrapper::Surroundings;

pub use reading::{Mark, Reading, Step};
use unicode_normalization::UnicodeNormalization;

use super::{Item, Options, ReadError, litter::Litter, program};
use crate::limits::{self, OverLimit};

/// The password that malware exchanges put on their archives.
pub const CUSTOMARY_PASSWORD: &str = "infected";

/// Reads a file that is not an archive, from its path and its bytes.
pub type ReadMember = fn(&str, &[u8], &Options) -> Item;

/// Gives `read` the file or, if it is an archive, each file in it. Whatever cannot be read is reported as refused.
///
/// With `after`, it passes over that part and all before it.
pub fn walk(
    path: &str,
    bytes: impl AsRef<[u8]>,
    options: &Options,
    after: Option<&Mark>,
    read: ReadMember,
    report: &dyn Fn(Step),
) {
    let (budget, path, share) = (&Budget::default(), path.nfc().collect(), options.share);
    let visit = &|_: &[u8]| true;
    let (read, place, around) = (Some(read), Vec::new(), Surroundings::default());
    let walk = Walk { options, after, read, report, visit, budget, place, path, depth: 0, share, around };
    let item = walk.attempt(|walk| {
        check_size(bytes.as_ref().len() as u64)?;
        walk.open(bytes.as_ref())
    });
    // Whoever takes a large program needs the room.
    drop(bytes);
    walk.tell(item.filter(|_| share.0 == 0));
}

/// Shows `visit` the bytes of a file and of each file in it. An archive is opened only if that gives `true`.
///
/// Says whether some part stayed locked for want of a password.
pub fn search(bytes: &[u8], options: &Options, visit: &dyn Fn(&[u8]) -> bool) -> bool {
    let is_locked = Cell::new(false);
    let report = |step: Step| {
        if matches!(step.item, Some(Item { content: Err(ReadError::Password), .. })) {
            is_locked.set(true);
        }
    };
    quietly(options, visit, |walk| {
        let walk = Walk { report: &report, ..walk.clone() };
        walk.tell(walk.attempt(|walk| walk.open(bytes)));
    });
    is_locked.get()
}

/// The program that a file is, if it is a JAR or an APK.
pub(super) fn package(bytes: &[u8]) -> Option<Package> {
    let Some(Format::Zip) = Format::of(bytes) else { return None };
    quietly(&Options::at(Timestamp::UNIX_EPOCH), &|_| true, |walk| zip::package(walk, bytes))
}

/// Works with a walk that reads no member and reports nothing.
fn quietly<T>(options: &Options, visit: &dyn Fn(&[u8]) -> bool, work: impl FnOnce(&Walk) -> T) -> T {
    let (budget, place, path, around) = (&Budget::default(), Vec::new(), String::new(), Surroundings::default());
    let (after, read, report) = (None, None, &drop);
    work(&Walk { options, after, read, report, visit, budget, place, path, depth: 0, share: (0, 1), around })
}

/// What a part of the walk comes to. Litter has no item, and nor has an archive, whose members have their own.
type Walked = Result<Option<Item>, ReadError>;

/// A walk, at one of its parts.
#[derive(Clone)]
struct Walk<'a> {
    options: &'a Options,
    after: Option<&'a Mark>,
    /// A search reads nothing.
    read: Option<ReadMember>,
    report: &'a dyn Fn(Step),
    visit: &'a dyn Fn(&[u8]) -> bool,
    budget: &'a Budget,
    /// The index of this part in each of the parts that hold it, outermost first.
    place: Vec<usize>,
    path: String,
    /// How many archives and wrappers are open.
    depth: usize,
    /// [`Options::share`] outside all archives, and the whole within one.
    share: (usize, usize),
    around: Surroundings,
}

impl Walk<'_> {
    /// Reads the bytes of this part, whatever they are.
    fn open(&self, bytes: &[u8]) -> Walked {
        if Litter::named(&self.path).is_some_and(|litter| litter.matches(bytes)) || !(self.visit)(bytes) {
            return Ok(None);
        }
        let format = Format::of(bytes);
        // An Office file is a zip too.
        let may_wrap = match format {
            Some(Format::Zip) => true,
            Some(_) => false,
            None => self.share.0 == 0,
        };
        let opens = may_wrap && !self.options.as_table;
        if let Some(opened) = opens.then(|| stemma_layers::open(bytes, &mut Room::default())).flatten() {
            return if self.share.0 == 0 { wrapper::walk(self, bytes, opened) } else { Ok(None) };
        }
        match format {
            Some(Format::Zip) => zip::walk(self, bytes),
            _ if self.share.0 != 0 => Ok(None),
            Some(Format::Rar) => rar::walk(&self.inside()?, bytes),
            Some(Format::SevenZip) => seven_zip::walk(&self.inside()?, bytes),
            Some(Format::Tar) => tar::walk(&self.inside()?, bytes, "tar file"),
            Some(Format::Stream(compression)) => stream::walk(&self.inside()?, bytes, compression),
            None => self.read(bytes),
        }
    }

    /// Within a wrapper only programs count. A table there is the sample's data, and not the user's.
    fn read(&self, bytes: &[u8]) -> Walked {
        match self.read {
            None => Ok(None),
            Some(read) if self.around.is_empty() => Ok(Some(read(&self.path, bytes, self.options))),
            Some(_) => {
                refuse_unsupported(bytes)?;
                let program = program::read_any(bytes, self.around.language, self.options)?;
                let leaf = Leaf::new(&self.path, bytes, program.as_ref().map(|program| program.format));
                self.around.leaves.borrow_mut().push(leaf);
                Ok(program.map(|program| self.item_of(bytes, program::sample(program, self.options.now), None)))
            }
        }
    }

    /// The walk within the archive that this part is.
    fn inside(&self) -> Result<Self, OverLimit> {
        limits::ARCHIVE_DEPTH.check(self.depth + 1)?;
        Ok(Self { depth: self.depth + 1, share: (0, 1), ..self.clone() })
    }

    /// Does the work on a part of this archive, such as a member. A failure is reported under `name`, or under the
    /// archive's own path if that is empty. Indices must rise, and be the same on every walk.
    fn part(&self, index: usize, name: &str, work: impl FnOnce(&Self) -> Walked) {
        let mut part = self.clone();
        part.place.push(index);
        match self.after {
            Some(after) if after.place == part.place => return self.budget.set(after.spent),
            Some(after) if after.place > part.place && !after.place.starts_with(&part.place) => return,
            _ => {}
        }
        for folder in name.split(['/', '\\']).filter(|folder| !matches!(*folder, "" | ".")) {
            part.path.push('/');
            part.path.extend(folder.nfc());
        }
        part.tell(None);
        self.tell(part.attempt(work));
    }

    fn attempt(&self, work: impl FnOnce(&Self) -> Walked) -> Option<Item> {
        let outcome = catch_unwind(AssertUnwindSafe(|| work(self))).unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            Err(ReadError::Crashed(message.unwrap_or("a panic").to_owned()))
        });
        outcome.unwrap_or_else(|error| Some(Item::refused(&self.path, error)))
    }

    fn tell(&self, item: Option<Item>) {
        let at = Mark { place: self.place.clone(), path: self.path.clone(), spent: self.budget.get() };
        (self.report)(Step { item, at });
    }

    fn passwords(&self) -> impl Iterator<Item = &str> {
        self.options.passwords.iter().map(String::as_str).chain([CUSTOMARY_PASSWORD]).unique()
    }
}

/// The refusal of a member whose compression method has no decoder here.
fn unsupported_method(method: &str) -> ReadError {
    ReadError::Unusable(format!(
        "Stemma does not unpack this compression method ({method}); pack the file again with the default one"
    ))
}
