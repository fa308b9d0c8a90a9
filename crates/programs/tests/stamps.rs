//! The date of a PE file that UPX has packed, and so robbed of its debug directory.

use adler2::adler32_slice;
use itertools::Itertools;
use stemma_evidence::Mark;

use crate::{
    executables::{STUB, portable_executable},
    support::read,
};

const STAMP: u32 = 1_600_000_000;
const HEADERS: std::ops::Range<usize> = 0x40..0x170;

/// The bytes as literals of NRV2B with groups of eight bits, and then the distance that ends the stream.
fn nrv2b(bytes: &[u8]) -> Vec<u8> {
    let mut packed = bytes.chunks(8).flat_map(|literals| [&[0xff], literals].concat()).collect_vec();
    packed.extend([0, 0, 0, 0, 0, 4, 128, 255]);
    packed
}

/// A packed file whose one section holds `data` after its code.
fn packed(stamp: u32, linker: u8, has_rich_header: bool, data: &[u8]) -> Vec<u8> {
    let mut original = portable_executable(stamp, &[(".text", &[STUB, data].concat())]);
    original[0x5a] = linker;
    // The section is padded so that the stream is a multiple of eight bytes long.
    let stream = [&original[0x400..], &[0; 4], &original[HEADERS], &0x204_u32.to_le_bytes()].concat();
    let body = nrv2b(&stream);
    let words = [adler32_slice(&stream), adler32_slice(&body), stream.len() as u32, body.len() as u32, 0x600];
    let mut header = [b"UPX!\x0d\x24\x03\x07", words.map(u32::to_le_bytes).as_flattened(), &[0; 3]].concat();
    header.push((header[4..].iter().map(|&byte| u32::from(byte)).sum::<u32>() % 251) as u8);
    let mut file = portable_executable(stamp, &[("UPX0", &[]), ("UPX1", &[header, body].concat())]);
    if has_rich_header {
        file[8..12].copy_from_slice(b"DanS");
        file[24..28].copy_from_slice(b"Rich");
    }
    file
}

#[test]
fn a_hash_is_no_date_in_a_packed_file_either() {
    let built = |file: Vec<u8>| {
        let program = read(file);
        assert_eq!(program.marks, [Mark::Unpacked]);
        program.built.map(|time| time.as_second())
    };
    let (gnu, microsoft) = (packed(STAMP, 2, false, b""), packed(STAMP, 14, true, &STAMP.to_le_bytes()));
    assert_eq!([gnu, microsoft].map(built), [Some(STAMP.into()); 2]);

    let record = [&[32, 0, 0, 0], &[0xab; 28][..], &STAMP.to_le_bytes()].concat();
    let (recorded, lld) = (packed(STAMP, 14, true, &record), packed(STAMP, 14, false, b""));
    let before_its_linker = packed(1_000_000_000, 14, true, b"");
    assert_eq!([recorded, lld, before_its_linker].map(built), [None; 3]);
}
