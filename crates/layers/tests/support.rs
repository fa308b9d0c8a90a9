use std::{collections::BTreeMap, fs, io::Read, path::Path};

use stemma_layers::{Opened, Room};

/// A file of `tests/fixtures/layers`.
pub fn fixture(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/layers").join(name)).unwrap()
}

/// The files of a `.tar.xz` there, by name.
pub fn fixtures(name: &str) -> BTreeMap<String, Vec<u8>> {
    let packed = fixture(name);
    let mut archive = tar::Archive::new(lzma_rust2::XzReader::new(&packed[..], false));
    let files = archive.entries().unwrap().map(Result::unwrap).map(|mut entry| {
        let mut bytes = Vec::new();
        entry.read_to_end(&mut bytes).unwrap();
        (entry.path().unwrap().display().to_string(), bytes)
    });
    files.collect()
}

pub fn open(bytes: &[u8]) -> Option<Opened<'_>> {
    stemma_layers::open(bytes, &mut Room::default())
}
