//! Executables that hold a program or an archive.

use std::{collections::BTreeMap, io::Write, sync::LazyLock};

use flate2::{
    Compression,
    write::{GzEncoder, ZlibEncoder},
};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use stemma_evidence::{Flag, Hiding, Part, Wrapping, behaviour::RuleSet};
use stemma_layers::{Error, Stub};
use stemma_programs::{Program, read_executable};

use crate::support::{fixture, fixtures, open};

static FILES: LazyLock<BTreeMap<String, Vec<u8>>> = LazyLock::new(|| fixtures("carriers/all.tar.xz"));

fn file(name: &str) -> &'static [u8] {
    &FILES[name]
}

fn behind(stub: &str, overlay: &[&[u8]]) -> Vec<u8> {
    [file(stub), &overlay.concat()].concat()
}

fn read(bytes: &[u8]) -> Program {
    read_executable(bytes, RuleSet::built_in()).unwrap().unwrap()
}

fn xor(bytes: &[u8], key: &[u8]) -> Vec<u8> {
    bytes.iter().zip(key.iter().cycle()).map(|(byte, key)| byte ^ key).collect()
}

#[track_caller]
fn assert_carries(carrier: &[u8], expected: &[&[u8]]) {
    let opened = open(carrier).expect("this is no carrier");
    let found: Vec<&[u8]> = opened.members.iter().map(|member| member.content.as_deref().unwrap()).collect();
    let sizes = |files: &[&[u8]]| files.iter().map(|file| file.len()).collect::<Vec<_>>();
    assert_eq!((sizes(&found), &opened.unread), (sizes(expected), &None));
    assert!(found == expected);
}

#[test]
fn resources_come_out_with_their_overlays() {
    for name in ["resources.exe", "resources-upx.exe"] {
        assert_carries(file(name), &[file("payload.elf"), file("padded.exe")]);
        let names: Vec<_> = open(file(name)).unwrap().members.into_iter().map(|member| member.name).collect();
        assert_eq!(names, ["resource 7", "resource APP"]);
    }
    assert_carries(file("managed.exe"), &[file("padded.exe")]);
}

#[test]
fn programs_in_sections_come_out_exactly() {
    assert_carries(file("arrays.elf"), &[file("padded.exe"), file("payload.elf")]);
    assert_carries(file("section.elf"), &[file("padded.exe")]);
}

#[test]
fn a_label_in_an_overlay_is_no_part_of_the_program() {
    let (plain, padded) = (file("payload.exe"), file("padded.exe"));
    let size = (padded.len() as u64).to_le_bytes();
    for stub in ["stub.exe", "payload.exe", "payload.elf"] {
        assert_carries(&behind(stub, &[padded]), &[padded]);
        assert_carries(&behind(stub, &[b"START", plain, b"END"]), &[plain]);
        assert_carries(&behind(stub, &[padded, &size, b"END"]), &[padded]);
        assert_carries(&behind(stub, &[&size, padded, b"END"]), &[padded]);
        assert_carries(&behind(stub, &[plain, &[0; 300], file("payload.elf")]), &[plain, file("payload.elf")]);
    }
}

#[test]
fn every_length_of_key_is_found() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mach = fixture("../programs/mach/x86-64.macho");
    for payload in [file("padded.exe"), file("payload.elf"), &mach] {
        for length in 1..=8 {
            let key: Vec<u8> = (0..length).map(|_| random.random()).collect();
            let carrier = behind("stub.exe", &[&b"lead"[..length % 5], &xor(payload, &key)]);
            assert_carries(&carrier, &[payload]);
            assert_eq!(open(&carrier).unwrap().members[0].hiding, [Hiding::Xor(hex::encode(key))]);
        }
    }
}

#[test]
fn compressed_programs_are_unpacked() {
    let (mut gzip, mut zlib) =
        (GzEncoder::new(Vec::new(), Compression::best()), ZlibEncoder::new(Vec::new(), Compression::default()));
    gzip.write_all(file("padded.exe")).unwrap();
    zlib.write_all(file("payload.elf")).unwrap();
    let carrier = behind("stub.exe", &[&gzip.finish().unwrap(), &zlib.finish().unwrap()]);
    assert_carries(&carrier, &[file("padded.exe"), file("payload.elf")]);
    assert_eq!(open(&carrier).unwrap().members[1].hiding, [Hiding::Compressed]);
}

#[test]
fn an_archive_is_one_member() {
    let others = fixtures("installers/all.tar.xz");
    for archive in [file("payload.zip"), file("payload64.zip"), file("payload.7z"), &others["stored.cab"]] {
        assert_carries(&behind("stub.exe", &[b"settings", archive, b"a footer"]), &[archive]);
    }
    for archive in [&others["4.rar"], &others["5.rar"], &others["5-locked-names.rar"]] {
        assert_carries(&behind("stub.exe", &[b"settings", archive]), &[archive]);
    }
}

#[test]
fn a_zip_that_counts_from_its_carrier_is_restored() {
    assert_carries(file("unzipsfx.elf"), &[file("payload.zip")]);
    let opened = open(file("unzipsfx.elf")).unwrap();
    assert_eq!((opened.wrapping, opened.stub), (Wrapping::SelfExtractor, Stub::Known));
}

#[test]
fn a_self_extractor_gives_its_commands() {
    let settings = br#"7z Setup SFX;!@Install@!UTF-8!
Title="A title"
RunProgram="payload.exe"
RunProgram="cmd /c \"copy payload.exe C:\\Temp\""
;!@InstallEnd@!"#;
    let carrier = behind("stub.exe", &[settings, file("payload.7z")]);
    assert_carries(&carrier, &[file("payload.7z"), b"cmd /c \"copy payload.exe C:\\Temp\"\n"]);
}

#[test]
fn a_carrier_is_a_program_only_if_it_has_code_of_its_own() {
    let payload = file("payload.exe");
    let blanked = |stub| behind(stub, &[&vec![0; payload.len()]]);
    assert!(open(&behind("stub.exe", &[payload])).unwrap().stub == Stub::Loader(blanked("stub.exe")));
    assert!(open(&behind("large.exe", &[payload])).unwrap().stub == Stub::Program(blanked("large.exe")));
}

#[test]
fn what_is_cut_short_is_kept() {
    for name in ["payload.exe", "payload.zip", "payload.7z"] {
        let part = &file(name)[..file(name).len() * 2 / 3];
        assert_carries(&behind("stub.exe", &[part]), &[part]);
    }
}

#[test]
fn ordinary_programs_carry_nothing() {
    for name in ["payload.exe", "payload.elf", "padded.exe", "large.exe", "crypter.exe"] {
        assert!(open(file(name)).is_none(), "{name}");
    }
    assert!(open(&fixture("../programs/mach/universal.macho")).is_none());
    let magics = b" MZ \x7fELF PK\x03\x04 PK\x05\x06 7z\xbc\xaf\x27\x1c\0 Rar!\x1a\x07\0 MSCF\0\0\0\0 \x1f\x8b\x08";
    assert!(open(&behind("stub.exe", &[magics, &[0; 200]])).is_none());
}

#[test]
fn the_symbols_of_a_gnu_linker_are_no_overlay() {
    assert!(!read(file("payload.exe")).features.parts.contains_key(Part::OVERLAY));
    assert_eq!(read(file("padded.exe")).features.parts[Part::OVERLAY].size, file("noise").len() as u64);
}

#[test]
fn a_payload_that_stays_closed_flags_its_loader() {
    for name in ["crypter.exe", "crypter.elf", "managed-crypter.exe"] {
        assert_eq!(read(file(name)).flags, [Flag::Loader], "{name}");
    }
    assert_eq!(read(&behind("stub.exe", &[file("noise")])).flags, [Flag::Loader]);
    // These have much code, cannot read a file, have only padding, and have a resource that Windows reads.
    let (large, padded) = (behind("large.exe", &[file("noise")]), behind("stub.exe", &[&[0; 9000]]));
    for bytes in [&large, file("padded.exe"), &padded, file("cursor.exe")] {
        assert_eq!(read(bytes).flags, []);
    }
}

#[test]
fn a_short_script_is_a_payload_too() {
    assert_carries(file("script-resource.exe"), &[file("script.ps1")]);
    for name in ["cipher-resource.exe", "script-system.elf"] {
        assert_eq!(read(file(name)).flags, [Flag::Loader], "{name}");
    }
    assert_eq!(read(file("script-puts.elf")).flags, []);
}

#[test]
fn a_bundle_with_no_reader_stays_closed() {
    assert_eq!(read(file("shc.elf")).flags, [Flag::Installer]);
    let bundle = behind("stub.exe", &[b"PYTHONSCRIPT\0", file("payload.zip")]);
    let opened = open(&bundle).unwrap();
    assert!(opened.members.is_empty() && matches!(opened.unread, Some(Error::Unsupported(_))));
}

#[test]
fn damage_causes_no_panic() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let archives = behind("stub.exe", &[file("payload64.zip"), file("payload.zip"), file("payload.7z")]);
    for carrier in [file("resources.exe"), file("arrays.elf"), &archives] {
        for _ in 0..200 {
            let mut broken = carrier.to_vec();
            for _ in 0..40 {
                broken[random.random_range(0..carrier.len())] = [0, 0xff, random.random()][random.random_range(0..3)];
            }
            broken.truncate(random.random_range(0..2 * carrier.len()));
            open(&broken);
        }
    }
}
