//! Programs in Go and Rust.

use std::{fs::File, io::Read, path::Path};

use itertools::Itertools;
use memchr::memmem;
use stemma_evidence::{Function, View};
use stemma_programs::Program;

use crate::support::{fixture, try_read};

fn unpacked(path: &Path) -> Vec<u8> {
    let mut bytes = Vec::new();
    lzma_rust2::XzReader::new(File::open(path).unwrap(), false).read_to_end(&mut bytes).unwrap();
    bytes
}

fn go() -> Vec<u8> {
    unpacked(&fixture("languages/go.elf.xz"))
}

/// Overwrites the start of each place that has some bytes.
fn replace(bytes: &mut [u8], old: &[u8], new: &[u8]) {
    let places = memmem::find_iter(bytes, old).collect_vec();
    assert!(!places.is_empty());
    places.into_iter().for_each(|at| bytes[at..at + new.len()].copy_from_slice(new));
}

fn own_functions(program: &Program) -> Vec<String> {
    program.features.functions.iter().filter(|it| it.origin.library.is_none()).map(Function::title).sorted().collect()
}

fn own_behaviours(program: &Program) -> Vec<&str> {
    program.observed.behaviours.iter().filter(|it| it.runtime.is_none()).map(|it| it.rule.as_str()).sorted().collect()
}

const GO_FUNCTIONS: [&str; 4] = ["main.first", "main.main", "main.second", "notes.invalid/core.Tidy"];
/// `os.Rename` is inlined. So is the dependency's function that makes a folder.
const GO_BEHAVIOURS: [&str; 2] = ["delete files", "move or rename files"];

#[test]
fn go_owns_its_local_module_and_its_inlined_calls_but_not_a_dependencys() {
    let program = try_read(&go()).unwrap();
    assert_eq!(own_functions(&program), GO_FUNCTIONS);
    assert_eq!(own_behaviours(&program), GO_BEHAVIOURS);
    assert_eq!(program.build.dependencies.iter().map(|it| &it.name).collect_vec(), ["example.test/fetched"]);
}

#[test]
fn go_is_read_without_its_magic_numbers() {
    let mut bytes = go();
    replace(&mut bytes, b"\xfa\xff\xff\xff\0\0\x01\x08", b"\x5a\x17\xc3\x9e");
    replace(&mut bytes, b"\xff Go buildinf:", &[0; 14]);
    replace(&mut bytes, b"0w\xaf\x0c\x92t\x08\x02", &[0; 8]);
    let program = try_read(&bytes).unwrap();
    assert_eq!(own_functions(&program), GO_FUNCTIONS);
    assert_eq!(own_behaviours(&program), GO_BEHAVIOURS);
    assert_eq!(program.build.toolchain[0].version, "1.17.8");
    assert_eq!(program.build.module.as_deref(), Some("example.invalid/notes"));
}

#[test]
fn without_a_list_of_modules_the_publisher_of_main_is_the_author() {
    let mut bytes = go();
    replace(&mut bytes, b"path\texample.invalid", b"\0\0\0\0");
    let is_own = |bytes: &[u8]| own_functions(&try_read(bytes).unwrap()).iter().any(|name| name.ends_with("core.Tidy"));
    assert!(!is_own(&bytes));
    replace(&mut bytes, b"example.invalid/notes/main.go", b"notes.invalid/a");
    assert!(is_own(&bytes));
}

#[test]
fn a_literal_is_not_cut_where_a_number_seems_to_point() {
    let mut bytes = go();
    // The file is loaded as it lies.
    let inside = 0x40_0000 + memmem::find(&bytes, b"old notes.txt").unwrap() as u64 + 6;
    replace(&mut bytes, b"\xff Go buildinf:", &[inside.to_le_bytes(), 3_u64.to_le_bytes()].concat());
    let strings = &try_read(&bytes).unwrap().features.views[&View::Strings];
    assert!(strings.contains("string:old notes.txt") && !strings.contains("string:old no"));
}

#[test]
fn a_table_counts_for_each_function_that_uses_it() {
    let program = try_read(&go()).unwrap();
    let strings = |name: &str| {
        let function = program.features.functions.iter().find(|it| it.title() == name).unwrap();
        function.strings().map(|it| &it["string:".len()..]).join(" ")
    };
    let colours = "amber black brown coral green ivory khaki lilac mauve olive";
    assert_eq!(strings("main.first"), colours);
    assert_eq!(strings("main.second"), format!("{colours} second colour:"));
}

#[test]
fn stripped_rust_shows_its_calls_and_its_format_strings() {
    let program = try_read(&unpacked(&fixture("languages/rust.elf.xz"))).unwrap();
    assert_eq!(own_behaviours(&program), ["delete files", "open network connections", "write to files"]);
    let own = program.features.functions.iter().filter(|it| it.origin.library.is_none());
    let strings = own.flat_map(Function::strings).collect_vec();
    for text in ["there are", "arguments", "old notes.txt"] {
        assert!(strings.contains(&&format!("string:{text}")), "{text} in {strings:?}");
    }
}

#[test]
fn a_damaged_table_of_functions_is_read_as_far_as_it_goes() {
    let whole = go();
    let header = memmem::find(&whole, b"\xfa\xff\xff\xff\0\0\x01\x08").unwrap();
    let entries = header + usize::try_from(u64::from_le_bytes(*whole[header + 56..].first_chunk().unwrap())).unwrap();
    // Each field of the header, and the two of an entry past those that the table is recognised by.
    for at in (header + 8..header + 64).step_by(8).chain([entries + 16 * 20, entries + 16 * 20 + 8]) {
        let mut bytes = whole.clone();
        bytes[at..at + 8].fill(0xff);
        assert!(try_read(&bytes).unwrap().features.functions.len() > 500, "{at:#x}");
    }
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn every_call_of_the_corpus_programs_is_seen() {
    let folder = Path::new(&std::env::var_os("STEMMA_CORPUS").unwrap()).join("faults/programs");
    for (name, callers) in [("go-calls.xz", 18), ("rust.elf.xz", 6), ("go-local-module.xz", 1), ("tally-magic.xz", 2)] {
        let program = try_read(&unpacked(&folder.join(name))).unwrap();
        let own = program.observed.behaviours.iter().filter(|it| it.runtime.is_none());
        let places = own.flat_map(|it| &it.sites).map(|site| &site.place).filter(|place| !place.ends_with("main"));
        assert_eq!(places.unique().count(), callers, "{name}");
    }
}
