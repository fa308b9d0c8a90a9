//! Which files are one version, and what is said of their differences.

use itertools::Itertools;
use stemma::{
    analysis::lineage::{Compare, LineageStudy},
    job::Job,
};

use super::{
    common::{context, items},
    executables::{Dumper, Windows, elf, mach_o},
    support::{node, run, study},
};

fn edited(edits: &[(usize, &[u8])]) -> Vec<u8> {
    let mut file = Windows::default().build();
    edits.iter().for_each(|(at, bytes)| file.put(*at, bytes));
    file.bytes
}

/// What `b` gained and lost against `a`, which must be its parent.
fn changes(a: &[u8], b: &[u8]) -> String {
    let mut study =
        study([items("a", a), items("b", b), items("dates.csv", "sample,date\na,2020-01-01\nb,2021-01-01")]);
    let outcome = run(&mut study);
    let (parent, child) = (node(&outcome, "a"), node(&outcome, "b"));
    assert_eq!(outcome.estimate.parents(child).first().map(|edge| edge.from), Some(parent));
    let views = Compare::new(&study, parent, child).unwrap().finish(&context()).unwrap().attributes;
    views.iter().flat_map(|(_, changes)| changes).map(|it| format!("{} {}", it.fate.title(), it.text)).join("; ")
}

fn standings(study: &mut LineageStudy) -> Vec<String> {
    let outcome = run(study);
    assert_eq!(outcome.versions.len(), 1);
    outcome.files.iter().map(|file| file.standing()).collect()
}

#[test]
fn other_case_data_or_overlay_is_another_version_and_is_shown() {
    let (plain, at) = (edited(&[]), |address| Windows::default().offset(address));
    assert_eq!(
        changes(&plain, &edited(&[(at(0x3047), b"mUTEX")])),
        "edited string:global\\mutex (Global\\Mutex → Global\\mUTEX); edited section .data: 93 bytes"
    );
    assert_eq!(changes(&plain, &edited(&[(at(0x3030), &[1])])), "edited section .data: 93 bytes");
    for file in [plain, elf(true).bytes, mach_o(0).bytes] {
        let [first, second] = [0x81, 0x82].map(|byte| [&file[..], &[byte; 256]].concat());
        assert_eq!(changes(&file, &first), "gained overlay: 256 bytes");
        assert_eq!(changes(&first, &second), "edited overlay: 256 bytes");
    }
}

#[test]
fn the_files_of_one_version_say_what_they_differ_in() {
    let windows = Windows::default();
    let with_overlay = |bytes: Vec<u8>| [&bytes[..], b"appended text\0\0\0"].concat();
    let plain = with_overlay(edited(&[]));
    let stamps = [Windows::STAMP, windows.offset(0x2204), windows.offset(0x2284)].map(|at| (at, &[9_u8][..]));
    let entry = [plain.len() as u32, 16].map(u32::to_le_bytes).concat();
    let signed = with_overlay(edited(&[(windows.directory(4), &entry), (Windows::CHECKSUM, &[7])]));
    let files = [
        Dumper { base: Some(0x0123_0000), fills_imports: true, ..Dumper::default() }.dump(&plain),
        plain.clone(),
        plain.clone(),
        with_overlay(edited(&stamps)),
        with_overlay(edited(&[(windows.offset(0x22a4), &[0x99])])),
        [&signed[..], &[0x90; 16]].concat(),
        with_overlay(edited(&[(0x20, b"stub")])),
        plain[..0x1600].to_vec(),
    ];
    let mut study = study(files.iter().enumerate().map(|(index, bytes)| items(&index.to_string(), bytes)));
    assert_eq!(
        standings(&mut study),
        [
            "variant (differs in being a dump)",
            "read",
            "duplicate",
            "variant (differs in timestamps)",
            "variant (differs in build id)",
            "variant (differs in checksum, signature)",
            "variant (differs in headers and tables)",
            "variant (differs in being cut short)",
        ]
    );
}

#[test]
fn a_dump_or_a_cut_file_is_marked_and_keeps_its_code() {
    let file = edited(&[]);
    for (bytes, remark) in [(Dumper::default().dump(&file), "dump"), (file[..0x1600].to_vec(), "cut short")] {
        let outcome = run(&mut study([items("a", bytes)]));
        assert_eq!(outcome.remarks(0), [remark]);
    }
}
