//! What is known of a function on each processor, and of how a file was built.

use std::{fs, process::Command};

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use stemma::sample::{Features, View};

use super::{
    common::compile::compile,
    evolve::Family,
    support::{STUB, origin, portable_executable, program, sample, user},
};

const FORECAST: &str = "string:forecast from %s on port %d";

#[test]
fn functions_use_their_apis_strings_and_constants_on_every_processor() {
    for (file, format) in [
        ("arm.elf", "ELF ARM"),
        ("thumb.elf", "ELF ARM"),
        ("mips.elf", "ELF MIPS big-endian"),
        ("mips-fixed.elf", "ELF MIPS big-endian"),
        ("mips64el.elf", "ELF MIPS64"),
        ("aarch64.elf", "ELF AArch64"),
        ("x86.elf", "ELF x86"),
    ] {
        let sample = sample(program(&format!("native/{file}")));
        let features = sample.features.unpack();
        assert_eq!(sample.format.to_string(), format);
        let (announce, describe) = (user(&features, FORECAST), user(&features, "string:heavy rain until dusk"));
        assert_eq!(announce.uses.iter().join(" "), format!("import:printf {FORECAST}"), "{file}");
        assert!(announce.constants.contains(&8443) && (16..100).contains(&announce.size), "{file}: {announce:?}");
        assert!(describe.callees.contains(&announce.address), "{file}");
        for attribute in ["import:puts", "import:getenv", "string:the sky stays clear", "string:rain_gauge"] {
            assert!(describe.uses.contains(attribute), "{file}: {attribute}");
        }
        assert!(features.views[&View::Arguments].contains("argument:forecast from %s on port %d,8443"), "{file}");
    }
}

#[test]
fn another_processor_is_read_for_its_strings_and_symbols() {
    let sample = sample(program("native/powerpc.elf"));
    let Features { views, functions, .. } = sample.features.unpack();
    assert_eq!(sample.build.unwrap().platform.to_string(), "Linux PowerPC big-endian");
    assert!(views[&View::Strings].contains(FORECAST) && views[&View::Imports].contains("import:getenv"));
    assert!(functions.is_empty() && !views.contains_key(&View::Blocks));
}

#[test]
fn any_words_decode_as_arm_and_mips() {
    let mut random = ChaCha8Rng::seed_from_u64(5);
    for file in ["arm.elf", "thumb.elf", "mips.elf", "mips64el.elf"].repeat(50) {
        let mut bytes = program(&format!("native/{file}"));
        let text = sample(&bytes).features.unpack().functions[0].address as usize;
        bytes[text..text + 400].iter_mut().for_each(|byte| *byte = random.random());
        assert!(!sample(&bytes).features.unpack().functions.is_empty());
    }
}

#[test]
fn runtimes_are_told_from_the_program() {
    let source = String::from_utf8(program("native/program.c")).unwrap();
    for (bytes, runtime) in [
        (program("native/musl.elf"), "musl"),
        (program("native/mingw.exe"), "MinGW runtime"),
        (compile(&source, &["-Os", "-static"]), "glibc"),
    ] {
        let features = sample(bytes).features.unpack();
        for string in ["string:rain_gauge", "string:heavy rain until dusk"] {
            assert_eq!([string, &user(&features, string).attribute].map(|it| origin(&features, it)), [None; 2]);
        }
        let bytes = features.functions.iter().map(|it| (origin(&features, &it.attribute), it.size));
        let bytes = bytes.into_grouping_map().sum();
        // The C library of the machine that runs this may be one that was not fingerprinted.
        assert!(bytes[&Some(runtime)] > if runtime == "glibc" { 20_000 } else { 3 * bytes[&None] }, "{bytes:?}");
    }
}

#[test]
fn symbols_name_functions_demangled() {
    let features = sample(program("native/mingw.exe")).features.unpack();
    assert_eq!(user(&features, "string:heavy rain until dusk").name.as_deref(), Some("describe"));
    let source = r#"int puts(const char *); int greet(void) __asm__("_ZN4town4Hall5greetEi");
        int greet(void) { return puts("Good morning"); } int main() { return greet(); }"#;
    let features = sample(compile(source, &["-O0", "-rdynamic"])).features.unpack();
    assert_eq!(user(&features, "string:good morning").name.as_deref(), Some("town::Hall::greet"));
}

#[test]
fn rust_literals_are_split_and_its_library_is_known() {
    let folder = tempfile::tempdir().unwrap();
    let source = r#"#[inline(never)] fn pick(count: usize) -> &'static str {
            let words = std::hint::black_box(["Northern harbour", "Southern lighthouse"]);
            std::hint::black_box("Eastern ferry");
            words[count]
        }
        fn main() { println!("{}", pick(std::env::args().count())); }"#;
    fs::write(folder.path().join("main.rs"), source).unwrap();
    assert!(Command::new("rustc").args(["-O", "main.rs"]).current_dir(&folder).status().unwrap().success());
    let sample = sample(fs::read(folder.path().join("main")).unwrap());
    let features = sample.features.unpack();
    for string in ["string:northern harbour", "string:southern lighthouse", "string:eastern ferry"] {
        assert_eq!(user(&features, string).name.as_deref(), Some("main::pick"));
        assert_eq!([string, &user(&features, string).attribute].map(|it| origin(&features, it)), [None; 2]);
    }
    let own = features.functions.iter().filter(|it| origin(&features, &it.attribute).is_none()).count();
    assert!(10 * own < features.functions.len(), "{own}");
    assert!(sample.build.unwrap().is_by(stemma::sample::Compiler::Rustc));
}

#[test]
fn strings_keep_their_spelling_and_encoding() {
    let data = b"\x01Narrow Text\0\0\0W\0i\0d\0e\0r\0\0\0";
    let file = super::support::portable_executable(0, &[(".text", super::support::STUB), (".rdata", data)]);
    let features = sample(file).features.unpack();
    assert_eq!(
        features.spelt().into_iter().collect_vec(),
        [("string:narrow text".into(), "Narrow Text"), ("string:wider".into(), "Wider")]
    );
    assert_eq!(features.wide_strings.iter().collect_vec(), ["string:wider"]);
}

#[test]
#[cfg(target_os = "linux")]
fn hashes_survive_relocation() {
    let program = &Family::new(1).versions[0];
    let [low, high] = ["0x400000", "0x7310000"].map(|base| {
        let file = program.compile(&["-O1", "-fno-pie", "-no-pie", &format!("-Wl,-Ttext-segment={base}")]);
        sample(file).features.unpack()
    });
    assert_ne!(low.functions, high.functions);
    assert!(low.views[&View::Functions].len() > 24);
    for view in [View::Blocks, View::Functions, View::ControlFlow, View::Imports] {
        assert_eq!(low.views[&view], high.views[&view], "{view:?}");
    }
    assert!(low.views[&View::Imports].contains("import:printf"));
}

#[test]
fn a_stamp_in_the_future_is_no_date() {
    let built = |stamp| sample(portable_executable(stamp, &[(".text", STUB)])).built.map(|time| time.as_second());
    assert_eq!([1_600_000_000, 4_000_000_000].map(built), [Some(1_600_000_000), None]);
}
