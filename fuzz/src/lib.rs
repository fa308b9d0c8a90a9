//! What the targets of the wrappers' parsers share.

pub mod frames;

use stemma_layers::Room;

pub const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";

/// Takes off one layer. Nothing catches a panic.
pub fn open(file: &[u8]) {
    stemma_layers::open(file, &mut Room::default());
}

/// The same, with a format's magic in place of the first bytes.
pub fn open_marked(magic: &[u8], input: &[u8]) {
    open(&[magic, input.get(magic.len()..).unwrap_or_default()].concat());
}
