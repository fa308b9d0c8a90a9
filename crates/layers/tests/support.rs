use std::{fs, path::Path};

use stemma_layers::{Opened, Room};

/// A file of `tests/fixtures/layers`.
pub fn fixture(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/layers").join(name)).unwrap()
}

pub fn open(bytes: &[u8]) -> Option<Opened<'_>> {
    stemma_layers::open(bytes, &mut Room::default())
}
