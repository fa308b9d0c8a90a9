//! Small files that are made to cost much, or to break a parser.

#[path = "../../../fuzz/src/frames.rs"]
#[allow(dead_code, reason = "the fuzz targets use the rest")]
mod frames;

use std::io::{Cursor, Write};

use stemma_evidence::limits;
use stemma_layers::{Error, rar::Rar};

use crate::support::{fixtures, open};

/// So many members of this size are more than a wrapper has room for.
const SHARERS: usize = 600;
const SHARED_BYTES: usize = 1 << 20;

fn too_large() -> Error {
    limits::WRAPPER_MEGABYTES.exceeded().into()
}

fn padded(start: &[u8]) -> Vec<u8> {
    [start, &vec![0; SHARED_BYTES - start.len()]].concat()
}

/// PyInstaller's archive of a script, and of many entries of one kind that all have the same data.
fn frozen(kind: u8, is_compressed: bool, data: &[u8]) -> Vec<u8> {
    let numbers = |numbers: [usize; 4]| numbers.map(|number| (number as u32).to_be_bytes()).concat();
    let entry = |size, kind| [&numbers([20, 0, size, 0])[..], &[is_compressed.into(), kind, b'a', 0]].concat();
    let table = [entry(0, b's'), entry(data.len(), kind).repeat(SHARERS)].concat();
    let cookie = numbers([data.len() + table.len() + 24, data.len(), table.len(), 312]);
    frames::overlay(b".text", &[data, &table, b"MEI\x0c\x0b\x0a\x0b\x0e", &cookie].concat())
}

#[test]
fn packed_bytes_count_for_each_member_that_shares_them() {
    let bundle = frozen(b'x', true, &padded(b"\x78\x9c\x03\0\0\0\0\x01"));
    let members = open(&bundle).unwrap().members;
    assert_eq!(members[1].content.as_deref(), Ok(&[][..]));
    assert_eq!(members.last().unwrap().content, Err(too_large()));
}

#[test]
fn a_table_of_modules_counts_for_each_entry_that_shares_it() {
    let bundle = frozen(b'z', false, &padded(b"PYZ\0\0\0\0\0\0\0\0\x10\0\0\0\0[\0\0\0\0"));
    assert_eq!(open(&bundle).unwrap().unread, Some(too_large()));
}

#[test]
fn an_nsis_variable_that_is_emptied_keeps_its_name() {
    let words = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect::<Vec<_>>();
    let blocks = words(&[0, 0, 0, 0, 0, 44, 2, 100, 0, 105, 0]);
    let (assignment, execution) = (words(&[25, 0, 4, 0, 0, 0, 0]), words(&[41, 1, 0, 0, 0, 0, 0]));
    let header = [&blocks[..], &assignment, &execution, b"\0\x03\x80\x80\0"].concat();
    let installer = frames::nsis(&[words(&[105, u32::MAX, 105]), header].concat());
    assert_eq!(open(&installer).unwrap().members[0].content.as_deref(), Ok(&b"$0\n"[..]));
}

/// A cabinet of four bytes in LZX: `hi` in a block that sets the last offset, and then a match at that offset.
fn cabinet(offset: u32) -> Vec<u8> {
    let block = |data: &[u8]| [&(data.len() as u16 + 2).to_le_bytes(), &[2, 0], data].concat();
    let first = [&b"\0\x30\x20\0"[..], &offset.to_le_bytes().repeat(3), b"hi"].concat();
    // Each tree follows its pretree, and has 17 less each code's length.
    let trees = [[("1001", 16), ("1000", 240)], [("1000", 240), ("", 0)], [("1010", 7), ("1001", 242)]];
    let tree = |runs: [(&str, usize); 2]| {
        "0100".repeat(12) + &"0101".repeat(8) + &runs.map(|(code, count)| code.repeat(count)).concat()
    };
    let bits = format!("001{:024b}{}100010000{:032b}", 2, trees.map(tree).concat(), 0);
    let words = bits.as_bytes().chunks_exact(16).map(|word| u16::from_str_radix(str::from_utf8(word).unwrap(), 2));
    let second: Vec<_> = words.flat_map(|word| word.unwrap().to_le_bytes()).collect();
    let mut cabinet = frames::lzx(&[vec![0], block(&first), block(&second)].concat());
    const FILE_SIZE: usize = 44;
    cabinet[FILE_SIZE] = 4;
    cabinet
}

#[test]
fn an_lzx_match_may_point_beyond_the_window() {
    assert_eq!(open(&cabinet(2)).unwrap().members[0].content.as_deref(), Ok(&b"hihi"[..]));
    assert_eq!(open(&cabinet(u32::MAX)).unwrap().members.len(), 1);
}

#[test]
fn the_modules_of_a_vba_project_count_as_files() {
    let records = b"\x31\0\x04\0\0\0\0\0\0\0".repeat(limits::ARCHIVE_FILES.most as usize + 1);
    let mut file = cfb::CompoundFile::create(Cursor::new(Vec::new())).unwrap();
    file.create_storage("VBA").unwrap();
    let chunks = records.chunks(4096).flat_map(|chunk| [&(chunk.len() as u16 - 1).to_le_bytes(), chunk].concat());
    file.create_stream("VBA/dir").unwrap().write_all(&[1].into_iter().chain(chunks).collect::<Vec<_>>()).unwrap();
    let bytes = file.into_inner().into_inner();
    assert_eq!(open(&bytes).unwrap().unread, Some(limits::ARCHIVE_FILES.exceeded().into()));
}

#[test]
fn makeself_reads_its_settings_once() {
    let (lines, sizes) = ("\n".repeat(500_000), "0 ".repeat(50_000));
    let script = format!("#!/bin/sh\n# generated using Makeself\nskip=\"1\"\nfilesizes=\"{sizes}\"{lines}");
    assert_eq!(open(script.as_bytes()).unwrap().members.len(), 50_000);
}

#[test]
fn an_obfuscated_script_takes_work_and_room_in_proportion_to_its_size() {
    let start = String::from_utf8(fixtures("scripts/all.tar.xz")["obfuscated-5.8.0-default.js"].clone()).unwrap();
    let ends = [
        format!("var o={{'aBcde':'{}'}};{}", "x ".repeat(50_000), "f(o['aBcde']);".repeat(5_000)),
        format!("x={}0;", "'aBcde'==='aBcde'?1:".repeat(3_000)),
    ];
    for end in ends {
        let script = format!("{start};{end}");
        let plain = open(script.as_bytes()).unwrap().members.remove(0).content.unwrap();
        // Writing `o.aBcde` makes it a little shorter.
        assert!((end.len() * 9 / 10..2 * script.len()).contains(&plain.len()));
    }
}

/// A RAR 5 of these headers, which lack their checksums and sizes.
fn rar(headers: &[&[u8]]) -> Vec<u8> {
    let blocks = headers.iter().flat_map(|header| [&[0, 0, 0, 0, header.len() as u8], *header].concat());
    frames::rar(&b"Rar!\x1a\x07\x01\0".iter().copied().chain(blocks).collect::<Vec<_>>())
}

#[test]
fn the_work_on_the_keys_of_a_rar_is_bounded() {
    let refusal = |headers: &[&[u8]]| Rar::open(&rar(headers), &["infected"]).err();
    let main: &[u8] = &[1, 0, 0];
    let file = |rounds_log| [&[2, 1, 37, 0, 0, 0, 0, 0, 1, b'a', 36, 1, 0, 0, rounds_log][..], &[0; 32]].concat();
    let too_slow = Some(Error::Unsupported("a RAR whose keys are unusually slow to derive".into()));
    assert_eq!(refusal(&[main, &file(15)]), None);
    assert_eq!(refusal(&[main, &file(24)]), too_slow);
    assert_eq!(refusal(&[&[&[4, 0, 0, 0, 24][..], &[0; 16]].concat()]), too_slow);
    let usual = file(15);
    let many = [vec![main], vec![&usual[..]; 10_001]].concat();
    assert_eq!(refusal(&many), Some(limits::ENCRYPTED_FILES.exceeded().into()));
}
