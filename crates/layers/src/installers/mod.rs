//! Installers, cabinets and disc images.

mod cabinet;
mod commands;
mod disc;
pub(crate) mod fields;
mod iexpress;
mod inno;
mod msi;
mod nsis;
mod solid;
mod stub;

use std::borrow::Cow;

use stemma_evidence::Wrapping;

use crate::{Error, Member, Opened, Room};

pub fn open<'a>(bytes: &'a [u8], room: &mut Room) -> Option<Opened<'a>> {
    let openers = [nsis::open, inno::open, iexpress::open, msi::open, cabinet::open, disc::open];
    openers.into_iter().find_map(|open| open(bytes, room))
}

/// Fills a wrapper. If that fails part of the way, what was listed by then is kept.
fn gather<'a>(wrapping: Wrapping, fill: impl FnOnce(&mut Opened<'a>) -> Result<(), Error>) -> Opened<'a> {
    let mut opened = Opened::new(wrapping);
    if let Err(error) = fill(&mut opened) {
        opened.unread = Some(error);
    }
    opened
}

impl<'a> Opened<'a> {
    /// Counts a file with its name, and lists it.
    fn install(
        &mut self,
        name: String,
        content: Result<impl Into<Cow<'a, [u8]>>, Error>,
        room: &mut Room,
    ) -> Result<(), Error> {
        let counted = room.count_file().and_then(|()| room.spend(name.len() as u64));
        // The file that fills the room is still named.
        self.members.push(Member::new(name, content));
        counted
    }
}
