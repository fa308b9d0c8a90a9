//! The code, strings, date and flags of small executables.

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use stemma_evidence::{Flag, Mark, View, behaviour::RuleSet};
use stemma_programs::{Support, read_executable, read_executable_with};

use crate::{
    compile::compile,
    executables::{STUB, portable_executable},
    support::read,
};

const STAMP: u32 = 1_600_000_000;

fn noise(length: usize) -> Vec<u8> {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    (0..length).map(|_| random.random()).collect()
}

#[test]
fn control_flow_follows_branches_and_stops_at_returns() {
    // test eax, eax; je +3; inc eax; ret; dec eax; ret
    let code = [0x85, 0xc0, 0x74, 0x03, 0xff, 0xc0, 0xc3, 0xff, 0xc8, 0xc3];
    let features = read(portable_executable(STAMP, &[(".text", &code)])).features;
    let pairs = features.views[&View::ControlFlow].iter().join(" ");
    assert_eq!(pairs, "flow:dec>ret flow:inc>ret flow:je>dec flow:je>inc flow:test>je");
    assert_eq!(features.views[&View::Blocks].iter().filter(|block| block.starts_with("block:")).count(), 3);
    assert_eq!(features.functions.iter().map(|at| at.address).collect_vec(), [0x4010_0000]);
}

#[test]
fn strings_are_read_in_both_widths_and_not_from_code() {
    let data = b"\x01narrow text\0\0\0w\0i\0d\0e\0 \0t\0e\0x\0t\0\0\0tiny\0";
    let features = read(portable_executable(STAMP, &[(".text", b"AWAVAUATUSH\0"), (".rdata", data)])).features;
    assert_eq!(features.views[&View::Strings].iter().collect_vec(), ["string:narrow text", "string:wide text"]);
}

#[test]
fn only_a_stamp_that_can_be_real_is_a_date() {
    let built = |stamp| read(portable_executable(stamp, &[(".text", STUB)])).built.map(|time| time.as_second());
    assert_eq!(built(STAMP), Some(STAMP.into()));
    const DELPHI: u32 = 0x2a42_5e19;
    assert_eq!([0, DELPHI].map(built), [None; 2]);

    // A debug directory whose one entry is of the type that marks a reproducible build.
    let mut entry = [0; 28];
    entry[12] = 16;
    let mut file = portable_executable(STAMP, &[(".text", STUB), (".rdata", &entry)]);
    file[0xf8..0x100].copy_from_slice(&[0, 0, 0x20, 0, 28, 0, 0, 0]);
    assert_eq!(read(file).built, None);
}

#[test]
fn stubs_are_flagged() {
    let flags = |file: Vec<u8>| read(file).flags;
    let plain = portable_executable(STAMP, &[(".text", STUB), (".data", b"some data\0")]);
    assert_eq!(flags(plain.clone()), []);
    assert_eq!(flags(portable_executable(STAMP, &[("UPX1", STUB)])), [Flag::Packed]);
    assert_eq!(flags(portable_executable(STAMP, &[(".text", &noise(9000))])), [Flag::Packed]);
    assert_eq!(flags(portable_executable(STAMP, &[(".text", STUB), (".data", &noise(9000))])), [Flag::Packed]);
    assert_eq!(flags([&plain[..], b"\0\0\0\0\xef\xbe\xad\xdeNullsoftInst", &noise(9000)].concat()), [Flag::Installer]);

    assert_eq!(flags([plain, noise(300_000)].concat()), []);

    // A runtime header that points at metadata with no streams.
    let mut text = vec![0; 0x100];
    text[..16].copy_from_slice(&[72, 0, 0, 0, 2, 0, 5, 0, 0x50, 0, 0x10, 0, 0x20, 0, 0, 0]);
    text[0x50..0x64].copy_from_slice(b"BSJB\x01\0\x01\0\0\0\0\0\x04\0\0\0v4\0\0");
    let mut managed = portable_executable(STAMP, &[(".text", &text)]);
    managed[0x138..0x140].copy_from_slice(&[0, 0, 0x10, 0, 72, 0, 0, 0]);
    assert_eq!(flags(managed), [Flag::DotNet]);
}

#[test]
fn cut_and_corrupt_binaries_are_refused_or_read() {
    let files = [
        portable_executable(STAMP, &[(".text", &noise(600)), (".data", b"some data\0")]),
        compile("int main() {}", &[]),
    ];
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for file in files {
        assert_eq!(read(&file[..file.len() * 2 / 3]).marks, [Mark::CutShort]);
        for _ in 0..1500 {
            let mut broken = file.clone();
            for _ in 0..random.random_range(1..8) {
                let reach = if random.random() { 0x400 } else { file.len() };
                broken[random.random_range(0..reach)] = [0, 0xff, 0x80, random.random()][random.random_range(0..4)];
            }
            read_executable(&broken, RuleSet::built_in()).ok();
        }
    }
}

#[test]
fn only_a_large_program_reports_progress() {
    let reports = |size: usize| {
        // `mov rax, 0` over and over, and `ret`.
        let function = [[0x48, 0xb8, 0, 0, 0, 0, 0, 0, 0, 0].repeat(100), vec![0xc3]].concat();
        let file = portable_executable(STAMP, &[(".text", &function.repeat(size / function.len()))]);
        let shares = std::cell::RefCell::new(Vec::new());
        let support = Support { report: &|share| shares.borrow_mut().push(share), ..Support::NONE };
        read_executable_with(&file, RuleSet::built_in(), support).unwrap();
        shares.into_inner()
    };
    assert!(reports(100_000).is_empty());
    let shares = reports(4 << 20);
    assert!(shares.len() >= 4 && shares.is_sorted() && shares[0] > 0.0 && shares[shares.len() - 1] < 1.0, "{shares:?}");
}

#[test]
fn another_processor_is_named() {
    let mut file = portable_executable(STAMP, &[(".text", STUB)]);
    file[0x44..0x46].copy_from_slice(&[0x00, 0x02]);
    assert_eq!(read(file).format.to_string(), "PE32+ Itanium");
}

#[test]
fn dense_code_is_not_taken_for_compressed() {
    let flags = |machine: u16, code: &[u8]| {
        let mut file = portable_executable(STAMP, &[(".text", code)]);
        file[0x44..0x46].copy_from_slice(&machine.to_le_bytes());
        read(file).flags
    };
    const THUMB: u16 = 0x1c4;
    // 160 equally common values have 7.3 bits of entropy.
    let dense = noise(20_000).into_iter().filter(|byte| *byte < 160).collect_vec();
    assert_eq!([flags(THUMB, &dense), flags(THUMB, &noise(9000))], [vec![], vec![Flag::Packed]]);
    assert_eq!(flags(0x8664, &dense), [Flag::Packed]);
}
