use std::{
    cell::RefCell,
    fs,
    io::{Cursor, Write},
};

use flate2::{Compression, write::GzEncoder};
use itertools::Itertools;
use stemma::{
    import::{
        self, Content, Item, Options, ReadError,
        archive::{self, Reading},
    },
    limits,
    packed::Packed,
};
use zip::{AesMode, ZipWriter, unstable::write::FileOptionsExt, write::SimpleFileOptions};

use super::{
    command::{Folder, fixture},
    common::{content, items, options},
};

const SAMPLE: &[u8] = br#"{"id": "a", "attributes": ["mutex:abc"]}"#;
const APPLE_DOUBLE: &[u8] = b"\0\x05\x16\x07\0\x02\0\0Mac OS X";

pub fn zip_with(options: zip::write::FileOptions<()>, files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(*name, options).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

pub fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    zip_with(SimpleFileOptions::default(), files)
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn outcomes(items: &[Item]) -> Vec<(&str, bool)> {
    items.iter().map(|item| (item.path.as_str(), item.content.is_ok())).collect()
}

fn stored(files: &[(&str, &[u8])]) -> Vec<u8> {
    zip_with(SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored), files)
}

fn tar(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        tar.append_data(&mut header, name, *bytes).unwrap();
    }
    tar.into_inner().unwrap()
}

/// An archive that a real tool made: see `make.sh` beside it.
fn made(name: &str) -> Vec<u8> {
    fs::read(fixture("archives").join(name)).unwrap()
}

/// The paths and hashes of the files that were unpacked.
fn unpacked(items: &[Item]) -> Vec<(String, String)> {
    let whole = items.iter().filter(|item| !item.sha256.is_empty());
    whole.map(|item| (item.path.clone(), item.sha256.clone())).sorted().collect()
}

/// The files that were not, each with its cause.
fn lost(items: &[Item]) -> Vec<String> {
    let lost = items.iter().filter(|item| item.sha256.is_empty());
    lost.map(|item| format!("{}: {}", item.path, item.content.as_ref().unwrap_err())).collect()
}

#[track_caller]
fn assert_lost(items: &[Item], expected: &[(&str, &str)]) {
    let lost = lost(items);
    let agrees = |(line, (path, cause)): (&String, &(&str, &str))| {
        line.starts_with(&format!("{path}: ")) && line.contains(cause)
    };
    assert!(lost.len() == expected.len() && lost.iter().zip(expected).all(agrees), "{lost:#?}");
}

#[test]
fn every_format_gives_the_same_files() {
    let plain = items("z", made("v7.tar"));
    assert_eq!(outcomes(&plain), [("z/a.jsonl", true), ("z/code.bin", false), ("z/sub/b.jsonl", true)]);
    let names = "deflate64.zip bzip2.zip lzma.zip xz.zip streamed.zip zipcrypto.zip zip64.zip solid.7z separate.7z \
        bcj2.7z gnu.tar.gz pax.tar.xz ustar.tar.bz2";
    for name in names.split(' ') {
        let read = items("z", made(name));
        assert_eq!((unpacked(&read), lost(&read)), (unpacked(&plain), Vec::new()), "{name}");
    }
    for name in ["a.jsonl.xz", "a.jsonl.bz2"] {
        assert_eq!(items("z/a.jsonl", made(name)), plain[..1], "{name}");
    }
}

#[test]
fn a_7z_asks_for_its_password() {
    let asks = "needs a password";
    assert_lost(&items("z", made("locked.7z")), &[("z/a.jsonl", asks), ("z/code.bin", asks), ("z/sub/b.jsonl", asks)]);
    assert_lost(&items("z", made("locked-names.7z")), &[("z", asks)]);
    let typed = Options { passwords: vec!["wrong".into(), "s3cret".into()], ..options() };
    for name in ["locked.7z", "locked-names.7z", "separate.7z"] {
        assert_eq!(stemma::workspace::read("z", &made(name), &typed), items("z", made("v7.tar")), "{name}");
    }
}

#[test]
fn other_formats_and_methods_are_named() {
    for name in ["ppmd.zip", "ppmd.7z"] {
        let lost = lost(&items("z", made(name)));
        assert!(lost.len() == 3 && lost.iter().all(|line| line.to_lowercase().contains("ppmd")), "{lost:?}");
    }
    let iso = [&[0; 0x8000][..], b"\x01CD001\x01", &[0; 0x800]].concat();
    for (bytes, name) in [(&b"Rar!\x1a\x07\x01\0"[..], "RAR"), (b"\x28\xb5\x2f\xfd\0", "Zstandard"), (&iso, "ISO")] {
        assert!(content("f", bytes).unwrap_err().to_string().contains(name), "{name}");
    }
}

#[test]
fn wherever_an_archive_is_cut_it_gives_right_files_and_tells_of_the_loss() {
    let whole = unpacked(&items("z", made("v7.tar")));
    for name in ["deflate64.zip", "lzma.zip", "streamed.zip", "zipcrypto.zip", "zip64.zip", "v7.tar", "gnu.tar.gz"] {
        let bytes = made(name);
        // A tar's first block tells what it is, and its last two only end it.
        let lengths = if name == "v7.tar" { 512..bytes.len() - 1024 } else { 4..bytes.len() - 22 };
        let mut counts = Vec::new();
        for length in lengths {
            let read = items("z", &bytes[..length]);
            assert!(whole.starts_with(&unpacked(&read)), "{name} at {length}");
            assert!(lost(&read).last().is_some_and(|line| line.starts_with("z: ")), "{name} at {length}");
            counts.push(unpacked(&read).len());
        }
        assert!(counts.is_sorted() && counts.contains(&1) && counts.contains(&2), "{name}: {counts:?}");
    }
    assert_lost(&items("z", &made("solid.7z")[..300]), &[("z", "all are lost")]);

    // The directory of the stored zip must not pass for the outer one's.
    let outer = stored(&[("a", SAMPLE), ("in", &zip(&[("b", SAMPLE)])), ("c", SAMPLE)]);
    let read = items("z", &outer[..memchr::memmem::rfind(&outer, SAMPLE).unwrap() + 5]);
    assert_eq!(outcomes(&read), [("z/a", true), ("z/in/b", true), ("z/c", false), ("z", false)]);
}

#[test]
fn damage_costs_only_the_files_that_it_touches() {
    let damaged = |mut bytes: Vec<u8>, offset: usize| {
        bytes[offset] ^= 0x55;
        items("z", bytes)
    };
    let read = damaged(made("v7.tar"), 1024 + 3);
    assert_eq!(outcomes(&read), [("z/a.jsonl", true), ("z", false), ("z/sub/b.jsonl", true)]);
    assert_lost(&read, &[("z", "a header after ./a.jsonl")]);

    let checksum = made("gnu.tar.gz").len() - 6;
    assert_lost(&damaged(made("gnu.tar.gz"), checksum), &[("z", "may be damaged too")]);
    // The password is right, so none is asked for.
    assert_lost(&damaged(made("zipcrypto.zip"), 70), &[("z/a.jsonl", "damaged")]);
    assert_lost(&damaged(made("bzip2.zip"), 110), &[("z/a.jsonl", "damaged")]);
    assert_lost(&damaged(made("separate.7z"), 160), &[("z/code.bin", "damaged")]);
    let follows = "follows a damaged file";
    let expected = [("z/a.jsonl", "damaged"), ("z/code.bin", follows), ("z/sub/b.jsonl", follows)];
    assert_lost(&damaged(made("solid.7z"), 45), &expected);
}

#[test]
fn a_member_past_a_limit_costs_no_other() {
    let declaring = |mut archive: Vec<u8>, count: usize, size: u32| {
        for header in memchr::memmem::find_iter(&archive.clone(), b"PK\x01\x02").take(count) {
            archive[header + 24..header + 28].copy_from_slice(&size.to_le_bytes());
        }
        archive
    };
    let deep = (0..limits::ARCHIVE_DEPTH.most).fold(SAMPLE.to_vec(), |inner, _| gzip(&inner));
    let names = ["1", "2", "3", "4", "5", "6", "7", "8", "9"];
    let large = gzip(&declaring(zip(&names.map(|name| (name, SAMPLE))), 9, 500 << 20));
    let files: [(&str, &[u8]); 5] = [("x", b"x"), ("y", b"y"), ("deep", &deep), ("large", &large), ("a", SAMPLE)];
    let read = items("z", declaring(zip(&files), 2, 3 << 30));
    let (file, depth, all) = (limits::FILE_MEGABYTES.what, limits::ARCHIVE_DEPTH.what, limits::ARCHIVE_MEGABYTES.what);
    assert_lost(&read, &[("z/x", file), ("z/y", file), ("z/deep", depth), ("z/large", all)]);
    assert_eq!(outcomes(&read)[4..], [("z/a", true)]);
}

#[test]
fn entries_that_share_a_name_are_all_read() {
    let mut archive = stored(&[("one", SAMPLE), ("two", b"x,y\n1,2\n2,1\n")]);
    for name in memchr::memmem::find_iter(&archive.clone(), b"two") {
        archive[name..name + 3].copy_from_slice(b"one");
    }
    assert_eq!(outcomes(&items("z", archive)), [("z/one", true), ("z/one", true)]);
}

/// Archives within each other, in which every `code.bin` is to end its reader.
fn with_fatal_members() -> Vec<u8> {
    let inner = tar(&[("code.bin", b"x"), ("7", &made("solid.7z")), ("a", SAMPLE)]);
    zip(&[("a", SAMPLE), ("code.bin", b"x"), ("t", &gzip(&inner)), ("s", &made("separate.7z")), ("b", SAMPLE)])
}

fn panics_on_code(path: &str, bytes: &[u8], options: &Options) -> Item {
    assert!(!path.ends_with("code.bin"), "a bug");
    import::read_member(path, bytes, options)
}

#[track_caller]
fn assert_only_fatal_members_are_lost(read: &[Item]) {
    assert_eq!(outcomes(read), outcomes(&items("z", with_fatal_members())));
    let fatal = ["z/code.bin", "z/t/code.bin", "z/t/7/code.bin", "z/s/code.bin"];
    assert_lost(read, &fatal.map(|path| (path, "failed while reading this: a bug")));
}

#[test]
fn a_panic_is_caught_at_its_member() {
    let read = RefCell::new(Vec::new());
    let keep = |step: archive::Step| read.borrow_mut().extend(step.item);
    archive::walk("z", with_fatal_members(), &options(), None, panics_on_code, &keep);
    assert_only_fatal_members_are_lost(&read.into_inner());
}

#[test]
fn a_new_walk_goes_on_after_the_member_that_ended_the_last() {
    let (mut reading, mut after) = (Reading::new("z"), None);
    for _ in 0..5 {
        let steps = RefCell::new(Vec::new());
        let keep = |step| steps.borrow_mut().push(step);
        archive::walk("z", with_fatal_members(), &options(), after.as_ref(), panics_on_code, &keep);
        // A worker says nothing more once it has panicked.
        let mut steps = steps.into_inner().into_iter().peekable();
        let is_alive =
            |step: &archive::Step| !matches!(step.item, Some(Item { content: Err(ReadError::Crashed(_)), .. }));
        steps.peeking_take_while(is_alive).for_each(|step| reading.record(step.packed()));
        after = steps.next().and_then(|_| reading.fail(ReadError::Crashed("a bug".into())));
    }
    assert!(after.is_none());
    assert_only_fatal_members_are_lost(&reading.into_items().iter().map(Packed::unpack).collect_vec());

    let mut unstarted = Reading::new("z");
    assert!(unstarted.fail(ReadError::Crashed("no worker".into())).is_none());
    assert_lost(&unstarted.into_items().iter().map(Packed::unpack).collect_vec(), &[("z", "no worker")]);
}

#[test]
fn litter_is_passed_over_only_if_its_content_is_litter() {
    let ini: Vec<u8> = "\u{feff}\r\n[.ShellClassInfo]\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let litter: [(&str, &[u8]); 9] = [
        ("._x", APPLE_DOUBLE),
        (".DS_Store", b"\0\0\0\x01Bud1\0\0"),
        (".git/HEAD", b"ref: refs/heads/main\n"),
        (".git/logs/refs/heads/v1.0", b"0 1 A <a@b> 1 +0000\tcommit: a\n1 2 A <a@b> 2 +0000\tcommit: b\n"),
        (".git/objects/ab/cdef", b"\x78\x01\x4b\xca"),
        (".git/objects/pack/pack-1.pack", b"PACK\0\0\0\x02"),
        ("Thumbs.db", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"),
        ("__MACOSX/a/._x", APPLE_DOUBLE),
        ("desktop.ini", &ini),
    ];
    let folder = Folder::new();
    folder.write("real/a", SAMPLE);
    for (name, bytes) in litter {
        folder.write(&format!("real/{name}"), bytes);
        folder.write(&format!("hidden/{name}"), SAMPLE);
        for hidden in [SAMPLE, b"MZ\0\0", b"\x7fELF", &gzip(SAMPLE)] {
            assert_eq!(items("z", zip(&[(name, hidden)])).len(), 1, "{name}");
        }
    }
    assert_eq!(items("z", zip(&litter)), []);
    // A pack is told by its start, however large it is.
    let pack = fs::File::options().write(true).open(folder.0.path().join("real/.git/objects/pack/pack-1.pack"));
    pack.unwrap().set_len(1 << 30).unwrap();
    assert_eq!(folder.attempt("attributes real").2, "");
    let hidden = folder.run("attributes hidden");
    assert_eq!(hidden.matches("mutex:abc").count(), litter.len(), "{hidden}");
}

#[test]
fn one_member_does_not_make_a_zip_a_workbook() {
    for name in ["content.xml", "xl/workbook.xml", "mimetype"] {
        let read = items("z", zip(&[(name, b"<a/>"), ("a", SAMPLE)]));
        assert_eq!(outcomes(&read)[1..], [("z/a", true)]);
    }
    let cell =
        |text| format!(r#"<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>"#);
    let rows = [["x", "y"], ["a", "b"], ["b", "a"]]
        .map(|row| format!("<table:table-row>{}</table:table-row>", row.map(cell).concat()));
    let sheet = format!(r#"<table:table table:name="s">{}</table:table>"#, rows.concat());
    let ods = zip(&[
        ("mimetype", b"application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", b"<manifest:manifest/>"),
        ("content.xml", sheet.as_bytes()),
    ]);
    assert!(matches!(content("z", ods), Ok(Content::Table(_))));
}

#[test]
fn decomposed_names_are_composed() {
    let read =
        items("e\u{301}", tar(&[("cafe\u{301}/u\u{308}.json", &fs::read(fixture("inputs/report.json")).unwrap())]));
    let Ok(Content::Samples(samples)) = &read[0].content else { panic!("{read:?}") };
    assert_eq!((read[0].path.as_str(), samples[0].id.as_str()), ("\u{e9}/caf\u{e9}/\u{fc}.json", "\u{fc}.json"));
}

#[cfg(unix)]
#[test]
fn what_a_folder_will_not_give_is_refused_by_name() {
    let folder = Folder::new();
    folder.write("in/versions.jsonl", folder.read("versions.jsonl"));
    for (link, target) in [("in/gone", "nowhere"), ("in/loop", ".")] {
        std::os::unix::fs::symlink(target, folder.0.path().join(link)).unwrap();
    }
    let result: serde_json::Value = serde_json::from_str(&folder.run("lineage in --json")).unwrap();
    let refused = result["files"].as_array().unwrap().iter().filter(|file| file["status"] == "refused");
    assert_eq!(refused.map(|file| &file["id"]).collect_vec(), ["in/gone", "in/loop"]);
}

#[test]
fn a_bad_member_never_stops_the_rest() {
    let inner = zip(&[("deep.jsonl.gz", &gzip(SAMPLE))]);
    let files: [(&str, &[u8]); 5] = [
        ("empty", b""),
        ("a\\b.jsonl", SAMPLE),
        ("__MACOSX/._b", APPLE_DOUBLE),
        ("cut.zip", &inner[..20]),
        ("in.zip", &inner),
    ];
    let expected = [("z/empty", false), ("z/a/b.jsonl", true), ("z/cut.zip", false), ("z/in.zip/deep.jsonl.gz", true)];
    assert_eq!(outcomes(&items("z", zip(&files))), expected);
}

#[test]
fn readers_that_share_a_zip_read_each_member_once() {
    let archive = zip(&[("1", SAMPLE), ("2", SAMPLE), ("3", SAMPLE)]);
    let read = |bytes: &[u8], reader| stemma::workspace::read("z", bytes, &Options { share: (reader, 2), ..options() });
    assert_eq!(outcomes(&read(&archive, 0)), [("z/1", true), ("z/3", true)]);
    assert_eq!(outcomes(&read(&archive, 1)), [("z/2", true)]);
    assert_eq!((read(SAMPLE, 0).len(), read(SAMPLE, 1).len()), (1, 0));
}

#[test]
fn the_customary_password_is_tried_and_any_other_is_asked_for() {
    let plain = SimpleFileOptions::default();
    for password in ["infected", "s3cret"] {
        let methods = [
            plain.with_deprecated_encryption(password.as_bytes()).unwrap(),
            plain.with_aes_encryption(AesMode::Aes256, password),
        ];
        for method in methods {
            let archive = zip_with(method, &[("a", SAMPLE)]);
            assert_eq!(content("z", &archive).err(), (password != "infected").then_some(ReadError::Password));
            // Among this many wrong passwords, some pass ZipCrypto's one-byte check.
            let wrong = (0..if password == "infected" { 0 } else { 700 }).map(|number| number.to_string());
            let passwords = wrong.chain([password.to_owned()]).collect();
            let read = stemma::workspace::read("z", &archive, &Options { passwords, ..options() });
            assert!(matches!(read[0].content, Ok(Content::Samples(_))), "{read:?}");
        }
    }
}

#[test]
fn nesting_past_the_limit_is_refused_by_name() {
    let nested = |depth| {
        (0..depth)
            .fold(SAMPLE.to_vec(), |inner, level| if level % 2 == 0 { gzip(&inner) } else { zip(&[("n", &inner)]) })
    };
    assert!(content("z", nested(limits::ARCHIVE_DEPTH.most)).is_ok());
    assert_eq!(content("z", nested(limits::ARCHIVE_DEPTH.most + 1)), Err(limits::ARCHIVE_DEPTH.exceeded().into()));
}

#[test]
fn empty_cut_and_unknown_files_name_their_cause() {
    assert_eq!(content("f", " \r\n"), Err(ReadError::Empty));
    assert_eq!(content("f", zip(&[])), Err(ReadError::Empty));
    assert_eq!(content("f", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"), Err(ReadError::Unknown));
    let cut = content("f", &gzip(SAMPLE)[..20]).unwrap_err().to_string();
    assert!(cut.starts_with("this gzip file is damaged or cut short"), "{cut}");
}
