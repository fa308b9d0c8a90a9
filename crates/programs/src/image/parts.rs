//! Hashes of the parts of a file, which tell where two files differ without keeping their bytes.

use std::collections::BTreeMap;

use itertools::Itertools;
use stemma_evidence::Part;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Field, Image, Role, unpadded};

const LONGEST_NAME: usize = 40;

#[derive(Default)]
struct Sum {
    hash: u64,
    size: u64,
    is_content: bool,
}

/// Each byte of the file counts for its field, or else for its region, or else for the headers.
pub fn of(image: &Image) -> BTreeMap<String, Part> {
    let mut rest = image.file.to_vec();
    let mut sums = BTreeMap::<String, Sum>::new();
    let mut add = |name: &str, bytes: &[u8], size: usize, is_content: bool| {
        if size > 0 {
            let name = name.chars().filter(|character| !character.is_control()).take(LONGEST_NAME).collect();
            let sum = sums.entry(name).or_default();
            sum.size += size as u64;
            if !bytes.is_empty() {
                sum.hash = xxh3_64_with_seed(bytes, sum.hash);
                sum.is_content |= is_content;
            }
        }
    };

    let mut end = 0;
    for (field, range) in image.fields.iter().sorted_by_key(|(_, range)| range.start) {
        let bytes = &mut rest[range.start.max(end)..range.end.max(end)];
        add(title(*field), bytes, bytes.len(), false);
        bytes.fill(0);
        end = end.max(range.end);
    }
    let ranges = || image.regions.iter().map(|region| (region, region.offset..region.offset + region.bytes.len()));
    for (region, range) in ranges() {
        // Dumping pads sections with zeros, and signing pads the overlay.
        let bytes = unpadded(&rest[range]);
        let size = if matches!(region.role, Role::Overlay | Role::Trailer) { region.bytes.len() } else { bytes.len() };
        let name = if region.name.is_empty() { "unnamed section" } else { &region.name };
        add(name, bytes, size, region.role != Role::Linkage);
    }
    ranges().for_each(|(_, range)| rest[range].fill(0));
    let bytes = unpadded(&rest);
    add("headers and tables", bytes, bytes.len(), false);

    let part = |Sum { hash, size, is_content }| Part { hash: format!("{hash:016x}"), size, is_content };
    sums.into_iter().map(|(name, sum)| (name, part(sum))).collect()
}

fn title(field: Field) -> &'static str {
    match field {
        Field::Timestamp => "timestamps",
        Field::Checksum => "checksum",
        Field::BuildId => "build id",
        Field::Signature => "signature",
        Field::Address => "addresses",
        Field::OtherSlice => "other slices",
    }
}
