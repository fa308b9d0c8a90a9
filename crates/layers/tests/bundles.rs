//! Programs that are bundled with their runtime.

use std::io::{Cursor, Read};

use itertools::Itertools;
use memchr::memmem;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use stemma_evidence::{Wrapping, behaviour::RuleSet};
use stemma_layers::{Error, Opened, Stub};
use stemma_programs::{python, read_executable};
use zip::ZipArchive;

use crate::support::{fixture, open};

const FRAMEWORKS: [&str; 3] = ["netcoreapp3.1", "net5.0", "net8.0"];

/// Each file of a zip, by name.
fn entries(zip: &[u8]) -> Vec<(String, Vec<u8>)> {
    let mut zip = ZipArchive::new(Cursor::new(zip)).unwrap();
    let entry = |index| {
        let (mut entry, mut bytes) = (zip.by_index(index).ok()?, Vec::new());
        entry.read_to_end(&mut bytes).unwrap();
        Some((String::from_utf8_lossy(entry.name_raw()).into_owned(), bytes))
    };
    (0..).map_while(entry).collect()
}

/// One of the files that a tool made.
fn made(tool: &str, name: &str) -> Vec<u8> {
    let mut zip = Vec::new();
    lzma_rust2::XzReader::new(&fixture(&format!("bundles/{tool}.zip.xz"))[..], false).read_to_end(&mut zip).unwrap();
    entries(&zip).into_iter().find(|(found, _)| found == name).unwrap().1
}

fn names<'a>(opened: &'a Opened) -> Vec<&'a str> {
    opened.members.iter().map(|member| &*member.name).collect()
}

fn content<'a>(opened: &'a Opened, name: &str) -> Result<&'a [u8], Error> {
    opened.members.iter().find(|member| member.name == name).unwrap().content.as_deref().map_err(Error::clone)
}

fn modules(opened: &Opened) -> Vec<String> {
    entries(opened.members[0].content.as_ref().unwrap()).into_iter().map(|(path, _)| path).collect()
}

#[test]
fn the_authors_modules_of_a_frozen_program_are_one_member() {
    for name in ["tally-3.6", "tally-6.22"] {
        let bytes = made("pyinstaller", name);
        let opened = open(&bytes).unwrap();
        assert_eq!((opened.wrapping, &opened.stub, &opened.unread), (Wrapping::PyInstaller, &Stub::Known, &None));
        assert_eq!(names(&opened), ["tally.pyz", "ledger/rates.txt", "tools/clean.py"]);
        let own = ["__main__.pyc", "ledger/__init__.pyc", "ledger/sums.pyc", "mailbox.pyc", "plugin.pyc"];
        assert_eq!(modules(&opened), own);
        let (_, plugin) = entries(content(&opened, "tally.pyz").unwrap()).pop().unwrap();
        assert!(python::source(&plugin).unwrap().contains("says https://tally.example.net/"));
        let runtime = "pyiboot01_bootstrap requests/api.pyc carriage.pyc tidings/__init__.pyc chimes/__init__.pyc \
            requests/cacert.pem libssl.so.3 _socket.pyd base_library.zip";
        assert!(runtime.split(' ').all(|name| opened.runtime.iter().any(|it| it == name)), "{:?}", opened.runtime);
    }
}

#[test]
fn a_lone_script_is_its_compiled_file() {
    let bytes = made("pyinstaller", "lone-6.22");
    let opened = open(&bytes).unwrap();
    assert_eq!(names(&opened), ["lone.pyc"]);
    let source = python::source(content(&opened, "lone.pyc").unwrap()).unwrap();
    assert_eq!(source, "import requests\nprint(\"a lone script\", requests.NAME)\n");
}

#[test]
fn a_published_package_is_the_program_if_the_script_only_starts_it() {
    let bytes = made("pyinstaller", "launcher-6.22");
    assert_eq!(modules(&open(&bytes).unwrap()), ["__main__.pyc", "tidings/__init__.pyc"]);
}

#[test]
fn encrypted_modules_are_named_and_the_script_is_kept() {
    let bytes = made("pyinstaller", "encrypted-4.10");
    let opened = open(&bytes).unwrap();
    assert_eq!(opened.unread, Some(Error::Encrypted));
    assert_eq!(content(&opened, "ledger/sums.pyc"), Err(Error::Encrypted));
    assert!(python::source(content(&opened, "tally.pyc").unwrap()).unwrap().contains("from ledger import sums"));
}

#[test]
fn a_frozen_program_is_opened_though_it_is_padded_or_its_magic_is_changed() {
    let mut bytes = made("pyinstaller", "lone-6.22");
    bytes.extend([0; 100_000]);
    assert_eq!(names(&open(&bytes).unwrap()), ["lone.pyc"]);
    let cookie = memmem::rfind(&bytes, b"MEI\x0c").unwrap();
    bytes[cookie..][..3].copy_from_slice(b"XYZ");
    assert_eq!(names(&open(&bytes).unwrap()), ["lone.pyc"]);
}

#[test]
fn a_frozen_program_of_another_python_is_named_as_unread() {
    let mut bytes = made("pyinstaller", "lone-6.22");
    let cookie = memmem::rfind(&bytes, b"MEI\x0c").unwrap();
    bytes[cookie + 20..][..4].copy_from_slice(&27_u32.to_be_bytes());
    let opened = open(&bytes).unwrap();
    assert_eq!(opened.unread.unwrap().to_string(), "Stemma does not read code compiled by Python 2.7");
    assert!(opened.members.is_empty());
}

#[test]
fn a_compiled_loader_gives_the_code_that_it_decodes() {
    let bytes = fixture("bundles/loader.pyc");
    let opened = open(&bytes).unwrap();
    assert_eq!(content(&opened, "literal 1").unwrap(), fixture("../programs/python/courier.py"));
    let Stub::Loader(rest) = &opened.stub else { panic!("{:?}", opened.stub) };
    let source = python::source(rest).unwrap().replace(' ', "");
    assert!(source.ends_with("exec(zlib.decompress(base64.b64decode(b\"\")))\n"), "{source}");
    assert!(open(&fixture("../programs/python/courier-3.12.pyc")).is_none());
}

#[test]
fn a_bundle_that_is_cut_short_is_no_ordinary_program() {
    let bundles = [("pyinstaller", "tally-3.6"), ("pyinstaller", "tally-6.22"), ("dotnet", "net8.0")];
    for bytes in bundles.map(|(tool, name)| made(tool, name)) {
        let opened = open(&bytes[..bytes.len() - 6000]).unwrap();
        assert_eq!((&opened.stub, opened.members.len()), (&Stub::Known, 0));
        assert!(matches!(opened.unread, Some(Error::Damaged(_))));
    }
}

#[test]
fn a_program_that_carries_a_bundle_is_none_itself() {
    for bundle in [made("pyinstaller", "lone-6.22"), made("dotnet", "net8.0")] {
        let bytes = [fixture("../programs/native/mingw.exe"), bundle].concat();
        assert_eq!(open(&bytes).unwrap().wrapping, Wrapping::Carrier);
    }
}

#[test]
fn the_authors_assemblies_of_a_single_file_are_its_members() {
    for framework in FRAMEWORKS {
        let bytes = made("dotnet", framework);
        let opened = open(&bytes).unwrap();
        assert_eq!((opened.wrapping, &opened.unread), (Wrapping::DotNetBundle, &None));
        assert_eq!(names(&opened), ["Tally.dll", "Sums.dll"]);
        let runtime = opened.runtime.iter().sorted().join(" ");
        assert_eq!(runtime, "Greeting.dll Tally.deps.json Tally.runtimeconfig.json");
        let program = read_executable(content(&opened, "Tally.dll").unwrap(), RuleSet::built_in()).unwrap().unwrap();
        assert_eq!(program.build.module.unwrap(), "Tally");
        let is_compressed = memmem::find(&bytes, b"BSJB").is_none();
        assert_eq!(is_compressed, framework == "net8.0");
    }
}

#[test]
fn an_electron_archive_gives_all_but_its_dependencies() {
    let bytes = fixture("bundles/tally-0.14.asar");
    let opened = open(&bytes).unwrap();
    assert_eq!((opened.wrapping, names(&opened)), (Wrapping::Asar, vec!["lib/sums.js", "main.js"]));
    assert_eq!(content(&opened, "main.js").unwrap(), fixture("bundles/source/electron/main.js"));
    assert_eq!(opened.runtime, ["node_modules/padding"]);
    assert!(matches!(open(&bytes[..40]).unwrap().unread, Some(Error::Damaged(_))));

    let bytes = fixture("bundles/tally-3.asar");
    let opened = open(&bytes).unwrap();
    assert_eq!(content(&opened, "main.js").unwrap(), fixture("bundles/source/electron/main.js"));
    assert!(matches!(content(&opened, "lib/sums.js"), Err(Error::Unsupported(_))));
}

#[test]
fn damage_causes_no_panic() {
    let frozen = ["tally-3.6", "tally-6.22"].map(|name| made("pyinstaller", name));
    let published = FRAMEWORKS.map(|name| made("dotnet", name));
    let others = [fixture("bundles/tally-3.asar")];
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for bytes in frozen.iter().chain(&published).chain(&others).cycle().take(1400) {
        let mut bytes = bytes.clone();
        // The lists of files lie near the end.
        for _ in 0..4 {
            let at = random.random_range(bytes.len().saturating_sub(5000)..bytes.len());
            bytes[at] = random.random();
        }
        open(&bytes);
    }
}
