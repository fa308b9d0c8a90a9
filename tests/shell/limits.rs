//! Input past a limit is refused by the limit's name, under caps on memory and processor time that reading it whole
//! would break.

use std::{fs, process::Command};

use stemma::limits::{self, Limit};

use super::{
    archives::{gzip, zip},
    command::{Folder, fixture},
};

fn capped(folder: &Folder, words: &str) -> (Option<i32>, String) {
    let script = format!("ulimit -d 1000000; ulimit -t 60; exec \"$0\" {words}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_stemma")]).current_dir(&folder.0).env("STEMMA_THREADS", "2");
    let output = shell.output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

fn assert_refused(words: &str, content: impl AsRef<[u8]>, limit: Limit) {
    let folder = Folder::new();
    folder.write("large", content);
    let (code, errors) = capped(&folder, words);
    assert!(
        code == Some(2) && errors.contains(&limit.exceeded().to_string()),
        "{}: {code:?} {errors:.400}",
        limit.what
    );
}

fn past(limit: Limit) -> usize {
    limit.most as usize + 1
}

#[test]
fn a_huge_file_is_not_read() {
    let folder = Folder::new();
    fs::File::create(folder.0.path().join("large")).unwrap().set_len(8 << 30).unwrap();
    let (code, errors) = capped(&folder, "attributes large");
    assert!(code == Some(2) && errors.contains("large: this is over the limit of 512 MB in one file"), "{errors}");
}

#[test]
fn archives_stop_unpacking() {
    assert_refused("attributes large", gzip(&vec![b'a'; 16 << 20]).repeat(200), limits::FILE_MEGABYTES);
    let names: Vec<String> = (0..past(limits::ARCHIVE_FILES)).map(|number| number.to_string()).collect();
    let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    let files: Vec<(&str, &[u8])> = names.iter().map(|name| (name.as_str(), &[][..])).collect();
    assert_refused("attributes large", super::archives::zip_with(stored, &files), limits::ARCHIVE_FILES);

    // Nine members, each of which says in the directory that it unpacks to 500 MB.
    let mut archive = zip(&files[..9]);
    for header in memchr::memmem::find_iter(&archive.clone(), b"PK\x01\x02") {
        archive[header + 24..header + 28].copy_from_slice(&(500u32 << 20).to_le_bytes());
    }
    assert_refused("attributes large", archive, limits::ARCHIVE_MEGABYTES);
}

#[test]
fn a_tar_may_outgrow_one_file_but_a_member_may_not() {
    let mut header = tar::Header::new_gnu();
    header.set_path("dump").unwrap();
    header.set_size(528 << 20);
    header.set_cksum();
    let rest = fs::read(fixture("archives/gnu.tar.gz")).unwrap();
    let folder = Folder::new();
    folder.write("large", [gzip(header.as_bytes()), gzip(&vec![0; 16 << 20]).repeat(33), rest].concat());
    let (code, errors) = capped(&folder, "attributes large");
    assert!(code == Some(0) && errors.contains("large/dump: this is over the limit of 512 MB in one file"), "{errors}");
}

#[test]
fn a_dictionary_is_limited_by_its_declared_size() {
    const LARGEST: u8 = 40;
    let checksum = |bytes: &[u8]| {
        let mut crc = flate2::Crc::new();
        crc.update(bytes);
        crc.sum().to_le_bytes()
    };
    // LZMA2's filter id and the length of its properties come before the dictionary's size, in both formats.
    let enlarge = |header: &mut [u8]| header[memchr::memmem::find(header, b"\x21\x01").unwrap() + 2] = LARGEST;

    let mut xz = fs::read(fixture("archives/a.jsonl.xz")).unwrap();
    let end = 12 + 4 * usize::from(xz[12]);
    enlarge(&mut xz[12..end]);
    let crc = checksum(&xz[12..end]);
    xz[end..end + 4].copy_from_slice(&crc);
    assert_refused("attributes large", xz, limits::DICTIONARY_MEGABYTES);

    let mut seven = fs::read(fixture("archives/solid.7z")).unwrap();
    let header = 32 + usize::from(u16::from_le_bytes([seven[12], seven[13]]));
    enlarge(&mut seven[header..]);
    for (field, covered) in [(28, header..seven.len()), (8, 12..32)] {
        let crc = checksum(&seven[covered]);
        seven[field..field + 4].copy_from_slice(&crc);
    }
    assert_refused("attributes large", seven, limits::DICTIONARY_MEGABYTES);
}

#[test]
fn deep_nesting_does_not_overflow_the_stack() {
    let xml = format!("<smile>{}{}</smile>", "<nodes>".repeat(200_000), "</nodes>".repeat(200_000));
    assert_refused("simulate large --rows 1 --seed 1", xml, limits::DEPTH);
    let folder = Folder::new();
    let deep = "[".repeat(200_000) + &"]".repeat(200_000);
    for json in [deep.clone(), format!(r#"{{"behavior": {{"summary": {deep}, "processes": {deep}}}}}"#)] {
        folder.write("large", json);
        assert_eq!(capped(&folder, "attributes large").0, Some(2));
    }
}

#[test]
fn tables_are_limited_in_every_direction() {
    let table = |columns: usize, rows: usize| {
        let line = |cell: &dyn Fn(usize) -> String| (0..columns).map(cell).collect::<Vec<_>>().join(",") + "\n";
        line(&|column| format!("c{column}"))
            + &(line(&|_| "x".into()) + &line(&|_| "y".into())).repeat(rows.div_ceil(2))
    };
    assert_refused("discover large", table(2, past(limits::ROWS) + 100), limits::ROWS);
    assert_refused("discover large", table(past(limits::COLUMNS), 4), limits::COLUMNS);
    assert_refused("discover large", table(past(limits::VARIABLES), 10), limits::VARIABLES);
    let states: Vec<String> = (0..past(limits::STATES)).map(|state| format!("s{state}")).collect();
    let network = format!(
        "network n {{}}\nvariable v {{ type discrete [ {} ] {{ {} }}; }}\nprobability ( v ) {{ table 1{}; }}",
        states.len(),
        states.join(", "),
        ", 0".repeat(states.len() - 1)
    );
    assert_refused("simulate large --rows 1 --seed 1", network, limits::STATES);
}

#[test]
fn collections_of_samples_are_limited() {
    let lines = |count: usize| -> String {
        (0..count)
            .map(|id| format!("{{\"id\": \"{id}\", \"family\": \"Kite\", \"attributes\": [\"block:{id}\"]}}\n"))
            .collect()
    };
    assert_refused("lineage large", lines(past(limits::LINEAGE_DROP)), limits::LINEAGE_DROP);
    let family = (0..past(limits::PAPER_VERSIONS))
        .map(|id| format!("{{\"id\": \"{id}\", \"attributes\": [\"a\", \"b\", \"c\", \"own {id}\"]}}\n"));
    assert_refused("lineage large --model paper", family.collect::<String>(), limits::PAPER_VERSIONS);
    let identify = "identify report.json --library large --tasks tasks.csv";
    assert_refused(identify, lines(past(limits::LIBRARY_SAMPLES)), limits::LIBRARY_SAMPLES);
}
