//! Scripts that hold encoded code.

use std::{collections::BTreeMap, io::Write, sync::LazyLock};

use base64::{Engine, prelude::BASE64_STANDARD};
use flate2::{Compression, write};
use itertools::Itertools;
use stemma_evidence::{
    Hiding::{self, Base64, Compressed, Hex, Numbers, Rc4, Reversed, Split, StringArray},
    View, Wrapping,
    behaviour::RuleSet,
    platform::Language,
};
use stemma_layers::{Error, Opened, Stub};
use stemma_programs::{Program, read_script};

use crate::support::{damaged_copies, fixture, fixtures, open};

static FILES: LazyLock<BTreeMap<String, Vec<u8>>> = LazyLock::new(|| fixtures("scripts/all.tar.xz"));

fn plain(kind: &str) -> Vec<u8> {
    fixture(&format!("../programs/scripts/{kind}-plain.txt"))
}

/// The start of an ELF file, and bytes of every value.
fn program() -> Vec<u8> {
    b"\x7fELF\x02\x01\x01".iter().copied().chain((0..=u8::MAX).cycle().take(900)).collect()
}

fn base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(bytes)
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = write::GzEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
}

fn deflate(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = write::DeflateEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
}

fn wide(text: &[u8]) -> Vec<u8> {
    text.iter().flat_map(|&byte| [byte, 0]).collect()
}

/// A text cut into lines, each between two others.
fn lines(before: &str, text: &str, after: &str) -> String {
    text.as_bytes().chunks(64).map(|line| [before, str::from_utf8(line).unwrap(), after].concat()).collect()
}

fn content<'a>(opened: &'a Opened) -> &'a [u8] {
    opened.members[0].content.as_ref().unwrap()
}

fn read(bytes: &[u8]) -> Program {
    read_script(str::from_utf8(bytes).unwrap(), bytes, RuleSet::built_in()).unwrap().unwrap()
}

#[track_caller]
fn assert_loads(loader: impl AsRef<[u8]>, payload: &[u8], hiding: &[Hiding]) {
    let opened = open(loader.as_ref()).expect("it is no wrapper");
    assert_eq!((opened.wrapping, opened.members.len()), (Wrapping::Loader, 1));
    assert_eq!((content(&opened), &*opened.members[0].hiding), (payload, hiding));
    assert!(matches!(opened.stub, Stub::Loader(_)));
}

#[test]
fn a_shell_loader_gives_its_payload() {
    let (script, program) = (plain("sh"), program());
    assert_loads(format!("echo {}|base64 -d|sh", base64(&script)), &script, &[Base64]);
    assert_loads(format!("echo {} | xxd -r -p | sh", hex::encode(&script)), &script, &[Hex]);
    assert_loads(format!("echo {} | base64 -d | base64 -d | sh", base64(base64(&script))), &script, &[Base64, Base64]);
    let backwards: String = base64(&script).chars().rev().collect();
    assert_loads(format!("echo '{backwards}' | rev | base64 -d | sh"), &script, &[Reversed, Base64]);
    let block = lines("", &base64(gzip(&program)), "\n");
    assert_loads(format!("#!/bin/sh\nbase64 -d <<END | zcat >a\n{block}END\n./a\n"), &program, &[Base64, Compressed]);
    let escapes = program.iter().map(|byte| format!("\\x{byte:02x}")).join("");
    assert_loads(format!("#!/bin/sh\n{}./a\n", lines("printf '", &escapes, "' >>a\n")), &program, &[Hex]);
    let appended = [&b"#!/bin/sh\ntail -n +4 \"$0\" | zcat >a\nexec ./a\n"[..], &gzip(&program)].concat();
    assert_loads(appended, &program, &[Compressed]);
}

#[test]
fn loaders_in_the_other_languages_give_theirs() {
    let [js, ps1, vbs, py] = ["js", "ps1", "vbs", "py"].map(plain);
    assert_loads(format!("eval(atob('{}'));", base64(&js)), &js, &[Base64]);
    assert_loads(format!("eval(String.fromCharCode({}));", js.iter().join(",")), &js, &[Numbers]);
    let pieces = lines("    '", &base64(&py), "'\n");
    assert_loads(format!("import base64\nexec(base64.b64decode(\n{pieces}))\n"), &py, &[Split, Base64]);
    assert_loads(format!("Execute({})", vbs.iter().map(|code| format!("Chr({code})")).join(" & ")), &vbs, &[Numbers]);
    let inflater = format!("iex (Expand ([Convert]::FromBase64String('{}')))", base64(deflate(&ps1)));
    assert_loads(&inflater, &ps1, &[Base64, Compressed]);
    assert_loads([&b"\xff\xfe"[..], &wide(inflater.as_bytes())].concat(), &ps1, &[Base64, Compressed]);
    let echoes = lines("echo ", &base64(program()), ">>a.txt\r\n");
    assert_loads(format!("@echo off\r\n{echoes}certutil -decode a.txt a\r\n"), &program(), &[Split, Base64]);
}

#[test]
fn a_script_in_a_literal_is_a_member() {
    let [js, ps1, py] = ["js", "ps1", "py"].map(|kind| String::from_utf8(plain(kind)).unwrap());
    let backwards: String = js.chars().rev().collect();
    assert_loads(format!("import sys\ncode = {py:?}\nexec(compile(code, 'a', 'exec'))\n"), py.as_bytes(), &[]);
    assert_loads(format!("var code = {js:?};\nnew Function('require', code)(require);\n"), js.as_bytes(), &[]);
    let reverser = format!("var code = {backwards:?};\neval(code.split('').reverse().join(''));\n");
    assert_loads(reverser, js.as_bytes(), &[Reversed]);
    assert_loads(format!("#!/bin/sh\ncat >a <<'LAST'\n{py}LAST\npython3 a\n"), py.as_bytes(), &[]);
    let dropper = format!("$code = @'\n{ps1}\n'@\nSet-Content a.ps1 $code\nStart-Process powershell a.ps1\n");
    assert_eq!(content(&open(dropper.as_bytes()).unwrap()).trim_ascii(), ps1.trim().as_bytes());
    assert!(open(format!("import sys\nexample = {py:?}\nprint(example)\n").as_bytes()).is_none());
}

#[test]
fn a_long_script_that_evaluates_its_blob_is_a_loader() {
    let checks = "if (Test-Path 'C:\\analysis') { Write-Host 'A check failed'; exit }\n".repeat(120);
    let (script, blob) = (plain("ps1"), base64(plain("ps1")));
    let loader = format!("{checks}iex ([Text.Encoding]::UTF8.GetString([Convert]::FromBase64String('{blob}')))");
    assert_loads(loader, &script, &[Base64]);
}

#[test]
fn a_blob_ends_where_its_value_does() {
    let (script, program) = (&plain("sh")[..543], &program()[..900]);
    assert_loads(format!("#!/bin/sh\nP={}\nexit\n", base64(script)), script, &[Base64]);
    assert_loads(format!("#!/bin/sh\nsh -c \"echo {} | base64 -d | sh\"\n", base64(script)), script, &[Base64]);
    let block = lines("", &base64(&program[..867]), "\n");
    assert_loads(format!("const code = `\n{block}`;\nrequire('vm').run(code);"), &program[..867], &[Base64]);

    let two = format!("#!/bin/sh\necho {} | base64 -d >a\necho {} | base64 -d >b\n", base64(program), base64(script));
    let members = open(two.as_bytes()).unwrap().members;
    assert_eq!(members.iter().map(|member| member.content.as_deref().unwrap()).collect_vec(), [program, script]);
}

#[test]
fn an_encoded_command_is_powershell_however_short() {
    for start in ["powershell -EncodedCommand", "@echo off\npwsh.exe /ec", "%windir%\\cmd.exe /c powershell -w 1 -E"] {
        let loader = format!("{start} {}\n", base64(wide(b"whoami")));
        assert_loads(&loader, b"whoami", &[Base64]);
        assert_eq!(open(loader.as_bytes()).unwrap().members[0].language, Some(Language::PowerShell));
    }
}

#[test]
fn a_loader_keeps_its_behaviours_without_its_blob() {
    let command = base64(wide(&plain("ps1").repeat(3)));
    for loader in [
        format!("@echo off\npowershell -enc {command}\n"),
        format!("CreateObject(\"WScript.Shell\").Run \"powershell -enc {command} -nop\", 0\n"),
    ] {
        let Stub::Loader(rest) = open(loader.as_bytes()).unwrap().stub else { panic!("{loader} is no loader") };
        assert!(format!("{:?}", read(&rest).observed.behaviours).contains("run an encoded PowerShell command"));
    }
}

#[test]
fn a_script_that_merely_holds_a_blob_stays_a_program() {
    let (own, blob) = (String::from_utf8(plain("py")).unwrap().repeat(8), base64(plain("sh")));
    let script = format!("{own}HELPER = '{blob}'\n");
    let opened = open(script.as_bytes()).unwrap();
    assert_eq!(opened.members[0].name, format!("line {}", own.lines().count() + 1));
    assert_eq!(opened.stub, Stub::Program(script.replace(&blob, &" ".repeat(blob.len())).into_bytes()));
}

#[test]
fn data_and_reports_carry_nothing() {
    let js = String::from_utf8(plain("js")).unwrap();
    let command = base64(wide(&plain("ps1")));
    for text in [
        format!("{js}var logo = 'data:image/png;base64,{}';", base64([&b"\x89PNG"[..], &program()].concat())),
        format!("{js}var module = '{}';", base64([&b"\0asm"[..], &program()].concat())),
        format!("{js}var digits = [58, 57, 56, 55, 54, 53, 52, 51, 50, 49, 48];"),
        format!("{js}var names = ['May', 'June']; function name(n) {{ n = n - 5; return names[n]; }} name(5);"),
        format!("{{\"processes\": [{{\"command\": \"powershell -enc {command}\"}}]}}"),
        format!("time,command\n1,powershell -enc {command}\n2,notepad\n"),
    ] {
        assert!(open(text.as_bytes()).is_none(), "{text}");
    }
}

#[test]
fn makeself_gives_its_archive() {
    for (name, bytes) in FILES.iter().filter(|(name, _)| name.starts_with("makeself")) {
        let opened = open(bytes).unwrap();
        assert_eq!((opened.wrapping, &opened.stub, opened.members.len()), (Wrapping::Makeself, &Stub::Known, 1));
        let mut archive = tar::Archive::new(content(&opened));
        let mut paths = archive.entries().unwrap().map(|entry| entry.unwrap().path().unwrap().into_owned());
        assert!(paths.any(|path| path.ends_with("run.sh")), "{name}");
    }
    let members = |name: &str| open(&FILES[name]).unwrap().members;
    assert_eq!(members("appended.run").iter().map(|it| &*it.name).collect_vec(), ["archive.tar", "archive-2.tar"]);
    assert_eq!(members("command.run")[1].content.as_deref(), Ok(&b"echo unpacked\n"[..]));
    assert_eq!(members("encrypted.run")[0].content, Err(Error::Encrypted));
    let whole = &FILES["makeself-2.7.1.run"];
    assert!(matches!(open(&whole[..whole.len() - 50]).unwrap().members[0].content, Err(Error::Damaged(_))));
}

#[test]
fn an_obfuscated_script_reads_as_the_plain_one() {
    let plain = read(&FILES["plain.js"]);
    for (name, bytes) in FILES.iter().filter(|(name, _)| name.starts_with("obfuscated")) {
        let opened = open(bytes).unwrap_or_else(|| panic!("{name} is no wrapper"));
        assert_eq!((opened.wrapping, &opened.stub), (Wrapping::Obfuscator, &Stub::Known));
        assert!(open(content(&opened)).is_none(), "{name}");
        let (restored, text) = (read(content(&opened)), String::from_utf8_lossy(content(&opened)));
        // The presets also rewrite statements, as a minifier does.
        let is_rewritten = ["medium", "high", "minified"].iter().any(|kind| name.contains(kind));
        for view in [View::Strings, View::Names].into_iter().chain((!is_rewritten).then_some(View::Tokens)) {
            assert_eq!(restored.features.views[&view], plain.features.views[&view], "{name}: {text}");
        }
    }
    let hiding = |kind| open(&FILES[&format!("obfuscated-5.8.0-{kind}.js")]).unwrap().members.remove(0).hiding;
    assert_eq!(hiding("default"), [StringArray]);
    assert_eq!(hiding("rc4"), [StringArray, Base64, Rc4]);
}

#[test]
fn a_string_array_in_an_unknown_order_is_not_guessed() {
    let text = str::from_utf8(&FILES["obfuscated-4.1.1-default.js"]).unwrap();
    for changed in
        [text.replacen("=['", "=['added','", 1).replace(")/0x1", ")/0x7"), text.replace("'push'", "'unshift'")]
    {
        assert!(open(changed.as_bytes()).unwrap().members[0].content.is_err());
    }
}

#[test]
fn no_damage_to_a_script_causes_a_panic() {
    let loader = format!("Dim s\n{}", lines("s = s & \"", &base64(gzip(&plain("vbs"))), "\"\n")).into_bytes();
    let names = ["makeself-2.2.0.run", "obfuscated-0.18.8-guards.js", "obfuscated-4.1.1-medium.js"];
    for bytes in names.iter().map(|name| &FILES[*name]).chain([&loader]) {
        damaged_copies(bytes).for_each(|copy| drop(open(&copy)));
    }
}
