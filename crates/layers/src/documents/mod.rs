//! Documents that hold code: Office files with macros, HTML applications and shortcuts.

mod hta;
mod office;
mod shortcut;
mod vba;

use crate::{Opened, Room};

pub fn open<'a>(bytes: &'a [u8], room: &mut Room) -> Option<Opened<'a>> {
    office::open(bytes, room).or_else(|| shortcut::open(bytes, room)).or_else(|| hta::open(bytes, room))
}
