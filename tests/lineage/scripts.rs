//! Scripts.

use std::fs;

use stemma::{import::Content, sample::View};

use super::{
    common::{content, items},
    support::{edges, families, program, run, sample, study},
};

const LANGUAGES: [(&str, &str); 6] = [
    ("js", "JavaScript"),
    ("ps1", "PowerShell"),
    ("vbs", "VBScript"),
    ("bat", "batch"),
    ("sh", "shell"),
    ("py", "Python"),
];

fn script(extension: &str, kind: &str) -> Vec<u8> {
    program(&format!("scripts/{extension}-{kind}.txt"))
}

#[test]
fn renaming_and_minifying_leave_one_version() {
    for (extension, language) in LANGUAGES {
        let [plain, disguised] = ["plain", "disguised"].map(|kind| sample(script(extension, kind)));
        assert_eq!(plain.format.to_string().to_lowercase(), format!("{language} script").to_lowercase());
        assert!(plain.sizes[&View::Tokens] > 40);
        assert_eq!(plain.features.unpack().views, disguised.features.unpack().views, "{language}");

        let outcome = run(&mut study(["plain", "disguised", "other"].map(|kind| items(kind, script(extension, kind)))));
        assert_eq!(families(&outcome), "other, plain", "{language}");
        assert_eq!(outcome.files[1].standing(), "variant (differs in names, comments or layout)");
    }
}

#[test]
fn an_addition_descends_from_the_disguised_script() {
    for (extension, language) in LANGUAGES {
        let other = script(extension, "other");
        let grown = [&script(extension, "plain"), &b"\n"[..], &other].concat();
        let outcome = run(&mut study([items("old", script(extension, "disguised")), items("new", grown)]));
        assert_eq!(edges(&outcome), "old>new", "{language}");
    }
}

#[test]
fn windows_encodings_read_alike() {
    let text = String::from_utf8(script("ps1", "plain")).unwrap();
    let wide: Vec<u8> =
        format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [&wide, &wide[2..], &[&wide[..2], text.as_bytes()].concat()] {
        assert_eq!(sample(bytes).features.unpack().views, sample(&text).features.unpack().views);
    }
}

#[test]
fn tables_and_notes_that_hold_commands_are_no_scripts() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/programs/scripts");
    let files =
        fs::read_dir(folder).unwrap().flatten().filter(|file| file.file_name().to_string_lossy().starts_with("not-"));
    let contents: Vec<_> = files.map(|file| (file.path(), content("file", fs::read(file.path()).unwrap()))).collect();
    assert!(contents.len() > 2);
    for (path, content) in contents {
        assert!(!matches!(content, Ok(Content::Samples(_))), "{path:?}");
    }
}
