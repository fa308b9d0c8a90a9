//! What changed from one version to another, and the listings of it.

use itertools::Itertools;
use stemma::{
    analysis::lineage::{Compare, LineageStudy},
    import::{
        Content, ReadError,
        listing::{self, Row, Subject},
    },
    lineage::changes::{Explanation, Fate, Provenance, Side, pair_functions},
    sample::{Build, Component, Features},
    workspace::{Inspected, Inspection, Originals},
};

use super::{
    common::{context, corpus, items, options},
    corpus::binaries,
    support::{node, portable_executable, program, run, sample, study},
};

fn compared(parent: &[u8], child: &[u8]) -> (LineageStudy, Compare) {
    let mut study = study([items("a", parent), items("b", child)]);
    let outcome = run(&mut study);
    let job = Compare::new(&study, node(&outcome, "a"), node(&outcome, "b")).unwrap();
    (study, job)
}

fn compare(files: [&[u8]; 2], subject: &Subject) -> Result<Vec<Row>, ReadError> {
    let with_format = |file| match items("a", file).pop().unwrap().content {
        Ok(Content::Samples(samples)) => (file, samples[0].format),
        other => panic!("{other:?}"),
    };
    listing::compare(files.map(with_format), subject)
}

pub fn explained(parent: &[u8], child: &[u8]) -> Explanation {
    compared(parent, child).1.explain(&context())
}

pub fn patched(file: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let at = memchr::memmem::find_iter(file, old).exactly_one().unwrap();
    [&file[..at], new, &file[at + old.len()..]].concat()
}

fn changed(rows: &[Row]) -> Vec<[String; 2]> {
    let text =
        |row: &Row| [&row.parent, &row.child].map(|line| line.as_ref().map(|it| it.with_comment()).unwrap_or_default());
    rows.iter().filter(|row| row.is_changed).map(text).collect()
}

#[test]
fn a_changed_port_gives_the_function_its_address_and_both_values() {
    let movz = |port: u32| (0x5280_0002 | port << 5).to_le_bytes().to_vec();
    let cases = [
        ("mingw.exe", vec![0xfb, 0x20, 0, 0], vec![0x5c, 0x11, 0, 0]),
        ("x86.elf", vec![0xfb, 0x20, 0, 0], vec![0x5c, 0x11, 0, 0]),
        ("aarch64.elf", movz(8443), movz(4444)),
        ("mips.elf", vec![0x24, 0x06, 0x20, 0xfb], vec![0x24, 0x06, 0x11, 0x5c]),
    ];
    for (name, old, new) in cases {
        let parent = program(&format!("native/{name}"));
        let child = patched(&parent, &old, &new);
        let explanation = explained(&parent, &child);
        let [function] = &explanation.functions[..] else { panic!("{name}: {:?}", explanation.functions) };
        assert_eq!(function.sentences(9), ["constant: 8443 (0x20fb) → 4444 (0x115c)"], "{name}");
        assert_eq!(explanation.headline(true), format!("constant: 8443 (0x20fb) → 4444 (0x115c) in {}", function.name));
        assert_eq!(explanation.headline(false), "constants in 1 function");
        let rows = compare([&parent, &child], &Subject::Function(function.addresses())).unwrap();
        let [[before, after]] = &changed(&rows)[..] else { panic!("{name}: {rows:?}") };
        assert!(["0x20fb", "8443"].iter().any(|it| before.contains(it)), "{name}: {before}");
        assert!(["0x115c", "4444"].iter().any(|it| after.contains(it)), "{name}: {after}");
        assert!(rows.iter().flat_map(|row| &row.child).any(|line| line.comment.contains("Forecast from")), "{name}");
    }
}

#[test]
fn a_value_in_data_and_an_overlay_are_shown() {
    // `movzx eax, word [rip + 0xffff9]; ret` reads the start of the second section.
    let code = [0x0f, 0xb7, 0x05, 0xf9, 0xff, 0x0f, 0x00, 0xc3];
    let file = |port: u16| portable_executable(1, &[(".text", &code), (".data", &port.to_le_bytes())]);
    let (parent, child) = (file(8443), [file(4444), b"config".to_vec()].concat());
    let parts = explained(&parent, &child).parts.into_iter().map(|(_, it)| format!("{} {}", it.fate.title(), it.text));
    assert_eq!(parts.collect_vec(), ["gained overlay: 6 bytes", "edited section .data: 2 bytes"]);
    let rows = compare([&parent, &child], &Subject::Part(".data".into())).unwrap();
    let [[before, after]] = &changed(&rows)[..] else { panic!("{rows:?}") };
    assert!(before.starts_with("fb 20") && after.starts_with("5c 11"));
    assert!(after.ends_with("sub_40100000 refers to 0x40200000"), "{after}");
}

#[test]
fn no_two_versions_have_an_empty_explanation() {
    let file = |code: &[u8]| portable_executable(1, &[(".text", code)]);
    // `mov eax, ecx` and `mov eax, edx` differ only in a register.
    assert!(!explained(&file(&[0x89, 0xc8, 0xc3]), &file(&[0x89, 0xd0, 0xc3])).is_empty());
    let list = |block: &str| format!(r#"{{"id": "{block}", "attributes": ["block:0", "block:{block}"]}}"#);
    assert_eq!(explained(list("a").as_bytes(), list("b").as_bytes()).facts, ["Basic blocks: 2 changes"]);
    // A constant of 0 or 1 is not listed, and the function is still found.
    let [zero, one] = [0, 1].map(|flag| file(&[0xb9, flag, 0, 0, 0, 0x01, 0xc8, 0xc3]));
    assert_eq!(explained(&zero, &one).functions.len(), 1);
}

#[test]
fn managed_code_and_scripts_are_listed() {
    for (kind, operation) in [("exe", "ldstr"), ("jar", "ldc"), ("apk", "const-string")] {
        let [parent, child] = ["v1", "v2"].map(|name| program(&format!("bytecode/ledger-{name}.{kind}")));
        let functions = explained(&parent, &child).functions;
        assert!(functions.iter().any(|function| function.fate == Fate::Edited), "{kind}");
        let rows =
            functions.iter().flat_map(|it| compare([&parent, &child], &Subject::Function(it.addresses())).unwrap());
        let lines = changed(&rows.collect_vec()).concat();
        assert!(lines.iter().any(|line| line.starts_with(&format!("{operation} \""))), "{kind}: {lines:?}");
        assert!(!lines.iter().any(|line| line.starts_with(['?', '-'])), "{kind}: {lines:?}");
    }
    let script = |name: &str, port: u32| {
        let own = format!("function connect({name}){{var s=net.open({name},{port});s.write(\"hello\");return s}}\n");
        [program("scripts/js-plain.txt"), own.into()].concat()
    };
    let (parent, child) = (script("host", 8443), script("h", 4444));
    let [function] = &explained(&parent, &child).functions[..] else { panic!() };
    let rows = compare([&parent, &child], &Subject::Function(function.addresses())).unwrap();
    assert_eq!(changed(&rows), [["var s=net.open(host,8443);", "var s=net.open(h,4444);"]]);
}

#[test]
fn a_librarys_changes_fold_into_one_line() {
    let version = |number: usize| {
        let mut features = Features::default();
        let library = (0..30).map(|it| format!("runtime {number} text {it}")).collect_vec();
        features.add_strings(
            library.iter().map(String::as_str).chain([["https://Old.test/", "https://New.test/"][number]]),
        );
        features.origins.insert("Go runtime".into(), library.iter().map(|it| format!("string:{it}")).collect());
        (
            features,
            Build {
                toolchain: vec![Component::new("Go", ["1.20", "1.21"][number])],
                ..Build::on(super::platforms::X86)
            },
        )
    };
    let versions = [0, 1].map(version);
    let [parent, child] =
        versions.each_ref().map(|(features, build)| Side { features, build: Some(build), hidden: &[], is_cut: false });
    let explanation =
        Explanation::new(&parent, &child, &Provenance { other_parents: &[], source: None, same_platform: None });
    assert_eq!(explanation.libraries, ["Go 1.20 to 1.21 (60 strings)"]);
    assert_eq!(
        explanation.texts[0].1.iter().map(|it| &it.text).collect_vec(),
        ["https://New.test/", "https://Old.test/"]
    );
    assert_eq!(explanation.headline(true), "1 URL, 1 string, Go 1.20 to 1.21");
}

#[test]
fn the_files_are_found_by_their_hashes_within_an_archive() {
    let [parent, child] = ["v1", "v2"].map(|name| program(&format!("bytecode/ledger-{name}.jar")));
    let (_, job) = compared(&parent, &child);
    let subject = Subject::Function(job.explain(&context()).functions[0].addresses());
    let (inspection, originals) = (Inspection { files: job.originals().unwrap(), subject }, Originals::default());
    let mut archive = tar::Builder::new(Vec::new());
    let mut header = tar::Header::new_gnu();
    header.set_size(child.len() as u64);
    archive.append_data(&mut header, "renamed", &child[..]).unwrap();
    let inspect = |file: Vec<u8>| originals.inspect(&inspection, [file].into_iter(), &options()).unwrap();
    assert_eq!(inspect(archive.into_inner().unwrap()), Inspected::Missing(vec![inspection.files[0].clone()]));
    assert!(matches!(inspect(parent), Inspected::Rows(rows) if !rows.is_empty()));
}

/// The figures are those of docs/accuracy/lineage.md.
#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn functions_are_paired_as_their_withheld_names_say() {
    for (collection, precision) in [("lineage/libssl", 0.91), ("collections/dotnet", 0.93)] {
        let programs = binaries(&corpus(collection))
            .into_iter()
            .map(|(name, bytes)| (name, sample(bytes).features.unpack().functions));
        let programs: std::collections::BTreeMap<_, _> = programs.collect();
        let dates = std::fs::read_to_string(corpus(collection).join("dates.csv")).unwrap();
        let dated = dates.lines().skip(1).filter_map(|line| line.split_once(',')).sorted_by_key(|(_, date)| *date);
        let (mut right, mut made, mut possible) = (0, 0, 0);
        for (parent, child) in dated.map(|(name, _)| &programs[name]).tuple_windows() {
            let [before, after] = [parent, child].map(|all| all.iter().flat_map(|it| &it.name).counts());
            let is_known = |name: &String| before.get(name) == Some(&1) && after.get(name) == Some(&1);
            let nameless = [parent, child]
                .map(|all| all.iter().map(|it| stemma::sample::Function { name: None, ..it.clone() }).collect_vec());
            for pair in pair_functions(&nameless[0], &nameless[1]) {
                let Some(function) =
                    pair.child.map(|it| &child[it]).filter(|it| it.name.as_ref().is_some_and(is_known))
                else {
                    continue;
                };
                // Only the edited ones are hard.
                if parent.iter().any(|it| it.name == function.name && it.attribute != function.attribute) {
                    possible += 1;
                    made += usize::from(pair.parent.is_some());
                    right += usize::from(pair.parent.is_some_and(|it| parent[it].name == function.name));
                }
            }
        }
        println!("{collection}: {right} right of {made} paired, of {possible} edited");
        assert!(right as f64 >= precision * made as f64 && right as f64 >= 0.79 * possible as f64);
    }
}

#[test]
fn a_string_whose_text_the_other_file_has_is_neither_gained_nor_lost() {
    let version = |texts: [&str; 3]| {
        let mut features = Features::default();
        features.add_strings(texts);
        features
    };
    let versions =
        [["cannot open %s", "Bad header", "old name"], ["open %s", "Bad header in %s", "new name"]].map(version);
    let build = Build::on(super::platforms::X86);
    let [parent, child] =
        versions.each_ref().map(|features| Side { features, build: Some(&build), hidden: &[], is_cut: false });
    let explanation =
        Explanation::new(&parent, &child, &Provenance { other_parents: &[], source: None, same_platform: None });
    assert_eq!(
        explanation.texts[0].1.iter().map(|change| (change.fate, change.text.as_str())).collect_vec(),
        [
            (Fate::Gained, "Bad header in %s"),
            (Fate::Gained, "new name"),
            (Fate::Separated, "open %s"),
            (Fate::Absorbed, "Bad header"),
            (Fate::Lost, "cannot open %s"),
            (Fate::Lost, "old name"),
        ]
    );
}
