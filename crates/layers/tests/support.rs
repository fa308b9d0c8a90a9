use std::{collections::BTreeMap, fs, io::Read, path::Path};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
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

/// Copies of a file with a few bytes taken from other places in it. Every fourth is also cut short.
pub fn damaged_copies(bytes: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    (0..100).map(move |round| {
        let (mut copy, mut place) = (bytes.to_vec(), || random.random_range(..bytes.len()));
        for _ in 0..=round % 8 {
            copy[place()] = bytes[place()];
        }
        copy.truncate(if round % 4 == 0 { place() } else { bytes.len() });
        copy
    })
}
