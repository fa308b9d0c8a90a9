//! Where names are withheld, no export holds the name of a file.

use serde_json::json;
use stemma::{
    analysis::{
        Analysis, Area, Disclosure, Study,
        identify::{IdentifyStudy, Placement, Shelf},
        lineage::LineageStudy,
    },
    export::{Choice, Export, Focus, Format},
    job::Job,
    sample::{FileNames, Mask},
    saved,
    text::shorten,
    workspace::{Destination, Workspace},
};

use super::{common, samples};

const ALL_BUT_NAMES: Disclosure = Disclosure { names: false, evidence: true, values: true, notes: true };

fn mask(names: &[&str]) -> Mask {
    let mut all = FileNames::default();
    names.iter().for_each(|name| all.add(name, ""));
    Mask::new(&all)
}

#[test]
fn a_distinctive_name_is_hidden_however_it_is_written() {
    let cases = [
        ("cases/Quillfeather.exe", r"C:\Temp\QUILLFEATHER.EXE.log", r"C:\Temp\<sample>.EXE.log"),
        ("Quillfeather.exe.json", "xquillfeatherMutex", "x<sample>Mutex"),
        ("Quillfeather.exe (2)", r"C:\Temp\QUILLF~2.EXE", r"C:\Temp\<sample>.EXE"),
        ("Acme bank.pdf.exe", "/Acme%20Bank and acme_bank.pdf", "/<sample> and <sample>.pdf"),
        ("acme.bank.exe", "ACME.BANK.exe and acmelock", "<sample>.exe and <sample>lock"),
        ("Quillfeather_payroll.exe", "AppCrash_Quillfeather_pay_1f", "AppCrash_<sample>_1f"),
        ("Überweisung.exe", "ÜBERWEISUNG_1 U\u{308}berweisung", "<sample>_1 <sample>"),
        ("給与.exe", "x給与y", "x<sample>y"),
        ("INC-20931.bin", "inc-20931.tmp", "<sample>.tmp"),
    ];
    for (name, text, expected) in cases {
        assert_eq!(mask(&[name]).text(text), expected);
    }
}

#[test]
fn a_name_that_a_cut_goes_through_is_hidden_on_both_sides() {
    let cut = shorten(r"C:\Temp\Quillfeather_payroll.exe /run", 30);
    assert_eq!(cut, r"C:\Temp\Quillfe…yroll.exe /run");
    assert_eq!(mask(&["Quillfeather_payroll.exe"]).text(&cut), r"C:\Temp\<sample>…<sample>.exe /run");
}

#[test]
fn a_common_name_is_hidden_only_where_it_names_the_file() {
    let mask = mask(&["a.exe", "update.json", "443.exe", "svchost.exe", "1.2.3.dll", "tall.exe", "hr.doc.json"]);
    let unrelated = [r"Windows Update\data.exe", "443", r"C:\Windows\System32\svchost.exe", "1.2.3", "install"];
    for text in unrelated {
        assert!(!mask.hides(text), "{}", mask.text(text));
    }
    assert_eq!(mask.text(r"copy a.exe Update.exe HR.doc"), "copy <sample>.exe <sample>.exe <sample>.doc");
    assert_eq!(mask.text(r"C:\Temp\svchost.exe"), r"C:\Temp\<sample>.exe");
}

#[test]
fn an_attribute_keeps_its_kind_and_a_hash_is_no_secret() {
    let mask = mask(&["host.exe", "signature.exe", "beep.exe"]);
    assert_eq!(mask.attribute("signature:no_signature"), "signature:no_<sample>");
    assert_eq!(mask.attribute("api:beep"), "api:beep");
    let (mut names, hash) = (FileNames::default(), "c0ffee12".repeat(8));
    names.add(&format!("{hash}.exe"), &hash);
    assert!(!Mask::new(&names).hides(&format!("{hash}.exe")));
}

/// A report of a file that was submitted under one name and run under another.
fn report(submitted: &str, run: &str, generation: usize) -> String {
    let path = format!(r"C:\Users\kim\AppData\Local\Temp\{run}.exe");
    let call = json!({"api": "RegSetValueExW", "arguments": [
        {"name": "FullName", "value": format!(r"HKEY_CURRENT_USER\Software\Microsoft\Windows\CurrentVersion\Run\{run}")},
    ]});
    let mut mutexes: Vec<String> = (0..10 + 2 * generation).map(|number| format!("lock{number}")).collect();
    mutexes.extend([format!("{run}_mtx"), format!("{}-2", submitted.to_uppercase()), "seen-dropped_canary1".into()]);
    json!({
        "info": {"version": "2.4-CAPE"},
        "target": {"file": {"name": format!("{submitted}.exe"), "sha256": generation.to_string().repeat(64)}},
        "CAPE": {"configs": [{"Heron": {run: format!("campaign {submitted}")}}]},
        "signatures": [{"name": "drops", "description": format!("Copies {run}.exe")}],
        "behavior": {
            "processes": [{"process_id": 1, "process_name": format!("{run}.exe"), "module_path": path, "calls": [call]}],
            "summary": {
                "write_files": [format!(r"C:\ProgramData\{run}\kept.ini")],
                "executed_commands": [format!(r"cmd.exe /c del C:\{:.6}~1.EXE", run.to_uppercase())],
                "mutexes": mutexes,
            },
        },
    })
    .to_string()
}

fn run<S: Study>(workspace: &mut Workspace) {
    let result = S::of(workspace.analysis()).job().finish(&common::context()).ok().unwrap();
    workspace.annotate(|analysis| analysis.study_mut::<S>().record(result));
}

/// Three such reports in both studies, beside a library that has a fourth, after a save and a reopening.
fn planted() -> Analysis {
    let file = |number: usize| {
        let report = report(&format!("Sent{number}Canary"), &format!("Canary{number}Ran"), number);
        common::items(&format!("Dropped_Canary{number}.json"), report)
    };
    let mut workspace = Workspace::default();
    workspace.receive(file(4), Destination::Study(Area::Identify));
    let labels = common::items("labels.csv", "sample,family\nDropped_Canary4.json,Heron\n");
    workspace.receive(labels, Destination::Study(Area::Identify));
    for destination in [Destination::Study(Area::Lineage), Destination::Identify(Placement::On(Shelf::Queries))] {
        workspace.receive((1..=3).flat_map(file).collect(), destination);
    }
    workspace.receive(common::items("Refused_Canary.exe", b"MZ\0\x01\x02"), Destination::Study(Area::Lineage));
    run::<LineageStudy>(&mut workspace);
    run::<IdentifyStudy>(&mut workspace);
    let analysis = Analysis { notes: "Dropped_Canary2 came by mail".to_owned(), ..workspace.analysis().clone() };
    saved::read(&saved::write(&analysis)).unwrap().unwrap()
}

/// Each export that can be made, with its remarks, in lower case.
fn exports(analysis: &Analysis, disclosure: Disclosure) -> Vec<(Format, Area, String)> {
    let last = analysis.lineage.result.as_ref().unwrap().files[2].id.clone();
    let mut all = Vec::new();
    for (format, area) in itertools::iproduct!(Format::ALL, [Area::Lineage, Area::Identify]) {
        let focus = Focus { choice: Some(Choice::Version(last.clone())), ..Focus::default() };
        let (analysis, now) = (analysis.clone(), common::options().now);
        let export = Export { analysis, format, areas: vec![area], disclosure, focus, now };
        if let Ok(file) = export.finish(&common::context()) {
            let text = format!("{} {:?}", String::from_utf8_lossy(&file.bytes), file.remarks);
            all.push((format, area, text.to_lowercase()));
        }
    }
    all
}

fn assert_no_canary(analysis: &Analysis) {
    let exports = exports(analysis, ALL_BUT_NAMES);
    assert!(exports.len() >= 12);
    for (format, area, text) in exports {
        let found = text.find("canary").map(|at| &text[text.floor_char_boundary(at.saturating_sub(60))..at + 6]);
        assert_eq!(found, None, "{format:?} of {area:?}");
        if format == Format::Share {
            for kept in ["<sample>_mtx", "kept.ini", "lock9"] {
                assert!(text.contains(kept), "{area:?} lacks {kept}: {text}");
            }
        }
    }
}

#[test]
fn no_format_holds_a_withheld_name() {
    let analysis = planted();
    let disclosed = exports(&analysis, Disclosure { names: true, ..ALL_BUT_NAMES });
    for (format, area, text) in disclosed.iter().filter(|(format, ..)| matches!(format, Format::Share | Format::Html)) {
        assert!(text.contains("ran_mtx"), "{format:?} of {area:?} quotes nothing");
    }
    assert_no_canary(&analysis);
}

#[test]
fn whoever_receives_the_names_can_withhold_them() {
    let disclosure = Disclosure { names: true, ..ALL_BUT_NAMES };
    let shared = planted().for_sharing(&[Area::Lineage, Area::Identify], &disclosure);
    assert_no_canary(&saved::read(&saved::write(&shared)).unwrap().unwrap());
}

#[test]
fn a_sample_keeps_the_names_that_it_was_run_under_but_not_its_hosts() {
    let names = |text: String| samples(text)[0].observed.as_ref().unwrap().unpack().run_names;
    assert_eq!(names(report("Sent", "Ran", 1)), ["ran.exe", "sent.exe"]);
    let process = json!({"process_name": "WINWORD.EXE", "command_line": r#"WINWORD.EXE "C:\Temp\Offers\Bid.doc""#});
    let document = json!({"behavior": {"processes": [process], "summary": {"mutex": ["m"]}}});
    assert_eq!(names(document.to_string()), ["bid.doc", "offers"]);
    let trace = "execve(\"./Quillfeather\", [\"x\"], 0x1) = 0\nopen(\"/etc/passwd\", O_RDONLY) = 3\n";
    assert_eq!(names(trace.to_owned()), ["quillfeather"]);
}
