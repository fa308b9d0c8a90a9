//! Installers, cabinets and disc images.

use crate::{Opened, Room};

pub fn open<'a>(_bytes: &'a [u8], _room: &mut Room) -> Option<Opened<'a>> {
    None
}
