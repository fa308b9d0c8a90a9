//! Installers, cabinets, disc images and RAR.

use std::{collections::BTreeMap, sync::LazyLock};

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use stemma_evidence::{Wrapping, platform::Language};
use stemma_layers::{
    Error, Opened, Stub,
    rar::{Rar, is_rar},
};

use crate::support::{fixtures, open};

const PAYLOAD: &str = "payload.exe";
const TEXT: &str = "Long name.txt";
const TEXT_IN_FOLDER: &str = "docs/Long name.txt";
const COMMANDS: &str = "install commands";

static FILES: LazyLock<BTreeMap<String, Vec<u8>>> = LazyLock::new(|| fixtures("installers/all.tar.xz"));

fn files_with(part: &str) -> impl Iterator<Item = (&'static str, &'static [u8])> {
    FILES.iter().filter(move |(name, _)| name.contains(part)).map(|(name, bytes)| (&**name, &**bytes))
}

/// Opens a fixture that is whole and has a known stub.
fn opened(name: &str, wrapping: Wrapping) -> Opened<'static> {
    let opened = open(&FILES[name]).unwrap_or_else(|| panic!("{name} is no wrapper"));
    assert_eq!((opened.wrapping, &opened.stub, &opened.unread), (wrapping, &Stub::Known, &None), "{name}");
    opened
}

fn names<'a>(opened: &'a Opened) -> Vec<&'a str> {
    opened.members.iter().map(|member| &*member.name).collect()
}

fn content<'a>(opened: &'a Opened, name: &str) -> &'a [u8] {
    let member = opened.members.iter().find(|member| member.name == name);
    member.unwrap_or_else(|| panic!("{name} is not in {:?}", names(opened))).content.as_ref().unwrap()
}

fn commands<'a>(opened: &'a Opened) -> Vec<&'a str> {
    let last = opened.members.last().unwrap();
    assert_eq!((last.language, last.is_loader), (Some(Language::Batch), true));
    str::from_utf8(content(opened, COMMANDS)).unwrap().lines().collect()
}

fn assert_carries(opened: &Opened, payload: &str, text: &str) {
    assert!(content(opened, payload) == FILES[PAYLOAD] && content(opened, text) == FILES[TEXT]);
}

fn is_incomplete(opened: &Opened) -> bool {
    opened.unread.is_some() || opened.members.iter().any(|member| member.content.is_err())
}

#[test]
fn nsis_gives_its_files_and_commands_with_every_method_and_version() {
    assert_eq!(files_with("nsis-").count(), 9);
    for (name, _) in files_with("nsis-") {
        let opened = opened(name, Wrapping::Nsis);
        assert_carries(&opened, PAYLOAD, TEXT_IN_FOLDER);
        let mut lines = commands(&opened);
        lines.retain(|&line| line != "ping example.com");
        let run =
            r#"reg add "HKCU\Software\Microsoft\Windows\CurrentVersion\Run" /v "Sample" /d "$INSTDIR\payload.exe""#;
        assert_eq!(
            lines,
            [run, r"cmd /c echo hello > $APPDATA\hello.txt", r#""http://example.com/welcome""#],
            "{name}"
        );
    }
}

#[test]
fn nsis_plug_ins_and_uninstallers_are_no_members() {
    let opened = opened("nsis-zlib.exe", Wrapping::Nsis);
    assert_eq!(names(&opened), [PAYLOAD, TEXT_IN_FOLDER, COMMANDS]);
    assert_eq!(opened.runtime, ["remove.exe", "$PLUGINSDIR/nsExec.dll"]);
    assert!(commands(&opened).contains(&"ping example.com"));
}

#[test]
fn nsis_deflate_gives_a_file_that_does_not_compress() {
    for name in ["nsis-noise.exe", "nsis-2.51-noise.exe"] {
        assert!(memchr::memmem::find(&FILES[name], &FILES["noise.bin"][..1000]).is_some(), "{name} stores no block");
        assert!(content(&opened(name, Wrapping::Nsis), "noise.bin") == FILES["noise.bin"]);
    }
}

#[test]
fn inno_setup_gives_its_files_and_commands_with_every_method_and_version() {
    let unlocked: Vec<_> = files_with("inno-").filter(|(name, _)| !name.contains("locked")).collect();
    assert_eq!(unlocked.len(), 6);
    for (name, _) in unlocked {
        let opened = opened(name, Wrapping::InnoSetup);
        assert_eq!(names(&opened), [PAYLOAD, TEXT_IN_FOLDER, "compiled Pascal script", COMMANDS]);
        assert_carries(&opened, PAYLOAD, TEXT_IN_FOLDER);
        let run = r#"reg add "HKCU\Software\Microsoft\Windows\CurrentVersion\Run" /v "Sample" /d "{app}\payload.exe""#;
        assert_eq!(
            commands(&opened),
            [r#"PascalScript "http://example.com/more""#, run, r#""cmd" /c echo hello"#],
            "{name}"
        );
    }
}

#[test]
fn inno_setup_names_what_it_cannot_read() {
    let locked = opened("inno-locked.exe", Wrapping::InnoSetup);
    assert_eq!((&*locked.members[0].name, &locked.members[0].content), (PAYLOAD, &Err(Error::Encrypted)));

    let mut future = FILES["inno-6.3.1-lzma2.exe"].clone();
    let version = memchr::memmem::find(&future, b"(6.3.0)").unwrap();
    future[version + 1] = b'9';
    assert_eq!(open(&future).unwrap().unread, Some(Error::Unsupported("this version of Inno Setup".into())));
}

#[test]
fn an_msi_gives_real_names_and_custom_actions() {
    let opened = opened("package.msi", Wrapping::Msi);
    let expected = ["Binary.Helper", "Binary.Script", PAYLOAD, TEXT, "CustomAction.Inline", COMMANDS];
    assert_eq!(names(&opened), expected);
    assert_carries(&opened, PAYLOAD, TEXT);
    assert_eq!(opened.members[1].language, Some(Language::VbScript));
    assert_eq!(opened.members[4].language, Some(Language::JavaScript));
    assert_eq!(content(&opened, "CustomAction.Inline"), b"var greeting = 1;");
    assert_eq!(commands(&opened), [r#"reg add "HKLM\Software\Sample" /v "Path" /d "here""#, "cmd /c echo hello"]);
}

#[test]
fn cabinets_give_their_files() {
    for (name, _) in files_with(".cab") {
        assert_carries(&opened(name, Wrapping::Cabinet), PAYLOAD, TEXT);
    }
    let iexpress = opened("iexpress.exe", Wrapping::SelfExtractor);
    assert_carries(&iexpress, PAYLOAD, TEXT);
    assert_eq!(commands(&iexpress), ["cmd /c payload.exe"]);
}

#[test]
fn an_image_gives_each_file_once_under_its_best_name() {
    let long = [PAYLOAD, TEXT_IN_FOLDER];
    let plain = ["PAYLOAD.EXE", "DOCS/LONG_NAM.TXT"];
    let hidden = [plain[0], long[1]];
    for (kind, [payload, text]) in
        [("plain", plain), ("joliet", long), ("rock-ridge", long), ("udf", long), ("hidden", hidden)]
    {
        let opened = opened(&format!("{kind}.iso"), Wrapping::Iso);
        assert_eq!(opened.members.len(), 2, "{kind}");
        assert_carries(&opened, payload, text);
    }
}

#[test]
fn an_ordinary_program_is_no_installer() {
    assert!(open(&FILES[PAYLOAD]).is_none());
}

#[test]
fn a_wrapper_that_is_cut_short_says_so() {
    for (name, bytes) in ["nsis-", "inno-", ".msi", ".cab"].into_iter().flat_map(files_with) {
        assert!(open(&bytes[..bytes.len() - 100]).is_some_and(|opened| is_incomplete(&opened)), "{name}");
    }
    let solid = &FILES["nsis-zlib-solid.exe"];
    assert!(content(&open(&solid[..solid.len() - 300]).unwrap(), PAYLOAD) == FILES[PAYLOAD]);
}

fn unpack(rar: &Rar) -> Vec<Result<Vec<u8>, Error>> {
    let mut contents = Vec::new();
    rar.unpack(|index, content| {
        assert_eq!(index, contents.len());
        contents.push(content);
    });
    assert_eq!(contents.len(), rar.files.len());
    contents
}

#[test]
fn a_rar_gives_its_files_with_the_right_password() {
    assert_eq!(files_with(".rar").count(), 6);
    for (name, bytes) in files_with(".rar") {
        assert!(is_rar(bytes));
        let rar = Rar::open(bytes, &["wrong", "infected"]).unwrap();
        let mut found: Vec<_> = rar.files.iter().zip(unpack(&rar)).collect();
        found.sort_by_key(|(file, _)| file.size);
        assert_eq!(found.len(), 2, "{name}");
        for ((file, content), (path, plain)) in found.into_iter().zip([(PAYLOAD, PAYLOAD), (TEXT_IN_FOLDER, TEXT)]) {
            assert_eq!((&*file.name, file.size), (path, FILES[plain].len() as u64));
            assert!(content.unwrap() == FILES[plain], "{name}");
        }
    }
}

#[test]
fn a_rar_without_its_password_is_encrypted() {
    for (name, bytes) in files_with("locked-names.rar") {
        assert_eq!(Rar::open(bytes, &["wrong"]).err(), Some(Error::Encrypted), "{name}");
    }
    for (name, bytes) in files_with("locked.rar") {
        assert_eq!(unpack(&Rar::open(bytes, &["wrong"]).unwrap()), [const { Err(Error::Encrypted) }; 2], "{name}");
    }
}

#[test]
fn a_rar_that_is_cut_short_keeps_its_first_file() {
    for bytes in [&FILES["4.rar"], &FILES["5.rar"]] {
        let rar = Rar::open(&bytes[..bytes.len() - 150], &[]).unwrap();
        assert!(rar.unread.is_some());
        assert!(unpack(&rar) == [Ok(FILES[PAYLOAD].clone())]);
    }
}

#[test]
fn changed_bytes_cause_no_panic() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for (_, bytes) in FILES.iter().filter(|(name, _)| !name.contains("locked")) {
        // The lists and the data are last, and an image's padding is zeros.
        let places: Vec<_> = (0..bytes.len()).rev().filter(|&place| bytes[place] != 0).take(4000).collect();
        for _ in 0..20 {
            let mut changed = bytes.clone();
            (0..3).for_each(|_| changed[places[random.random_range(..places.len())]] = random.random());
            match is_rar(&changed) {
                true => drop(Rar::open(&changed, &[]).map(|rar| unpack(&rar))),
                false => drop(open(&changed)),
            }
        }
    }
}
