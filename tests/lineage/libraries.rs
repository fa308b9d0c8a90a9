//! Known-clean files, and marks.

use itertools::Itertools;
use stemma::{
    analysis::{
        Analysis, Disclosure, Study,
        lineage::{Dissect, Edit, EntryKind, Known, LineageStudy},
    },
    job::Job,
    sample::{Reason, View},
    saved,
    workspace::{Destination, Workspace},
};

use super::{
    common::{context, items},
    support::{families, program, run, study},
};

/// An unrelated script that begins with the same helpers as others. It has `size` lines of its own.
fn bundle(name: &str, size: usize) -> Vec<stemma::import::Item> {
    let own = (0..size).map(|line| format!("{name}.{name}Step{line}(\"{name} number {line}\");\n")).join("");
    items(name, [program("scripts/js-plain.txt"), own.into()].concat())
}

fn bundles() -> LineageStudy {
    study(["alpha", "omega"].map(|name| bundle(name, 12)))
}

#[test]
fn what_several_families_have_is_no_sign_of_kinship() {
    let mut study = study([bundle("alpha", 12), bundle("omega", 12), bundle("gamma", 4000), bundle("delta", 4000)]);
    assert_eq!(families(&run(&mut study)), "alpha, delta, gamma, omega");
}

#[test]
fn a_clean_files_functions_count_when_that_view_is_not_compared() {
    let mut study = study(["v1", "v2"].map(|name| items(name, program(&format!("bytecode/ledger-{name}.exe")))));
    study.receive_clean(items("clean", program("bytecode/ledger-v1.exe")));
    let shared = |study: &mut LineageStudy| run(study).shared;
    let with_functions = shared(&mut study);
    study.apply(Edit::Views(View::ALL.into_iter().filter(|view| *view != View::Functions).collect())).unwrap();
    assert_eq!(shared(&mut study), with_functions);
}

#[test]
fn a_known_clean_file_parts_those_that_share_only_it() {
    let mut workspace = Workspace::default();
    workspace.receive(items("case.json", saved::write(&Analysis::of(bundles()))), Destination::Page(None));
    let mut before = LineageStudy::clone(&workspace.analysis().lineage);
    assert_eq!(families(&run(&mut before)), "alpha omega");

    workspace.receive(items("helpers.js", program("scripts/js-disguised.txt")), Destination::Clean);
    let reopened = saved::read(&saved::write(workspace.analysis())).unwrap().unwrap();
    let mut study = LineageStudy::clone(&reopened.lineage);
    assert_eq!((study.samples.len(), study.clean.len()), (2, 1));
    assert_eq!(families(&run(&mut study)), "alpha, omega");

    study.apply(Edit::Mark("helpers.js".into(), Some(false))).unwrap();
    assert!(!study.is_current());
    assert_eq!(families(&run(&mut study)), "alpha omega");
    let shared = saved::write(&Analysis::of(study.for_sharing(&Disclosure::default())));
    assert!(!String::from_utf8(shared).unwrap().contains("helpers"));

    study.apply(Edit::Mark("helpers.js".into(), None)).unwrap();
    assert_eq!(families(&run(&mut study)), "alpha, omega");
    study.apply(Edit::RemoveClean("helpers.js".into())).unwrap();
    assert_eq!(families(&run(&mut study)), "alpha omega");
}

#[test]
fn a_marked_function_takes_its_strings_along() {
    let sample = study([items("tool", program("native/mingw.exe"))]).samples[0].clone();
    let entry = |marks: &[(&str, bool)], kind, search: &str| {
        let marks = marks.iter().map(|(key, mark)| (key.to_string(), *mark)).collect();
        let job = Dissect {
            sample: sample.clone(),
            known: Known { marks, ..Known::default() },
            kind,
            search: search.into(),
            most: 9,
        };
        let Ok(anatomy) = job.finish(&context());
        anatomy.entries.into_iter().exactly_one().unwrap()
    };
    let origin = |marks: &[(&str, bool)], kind, search: &str| entry(marks, kind, search).origin;
    let reason = |marks: &[(&str, bool)], search: &str| entry(marks, EntryKind::Functions, search).reason.unwrap();
    for (kind, search) in [(EntryKind::Functions, "heavy rain"), (EntryKind::Strings, "UNTIL dusk")] {
        assert_eq!(origin(&[], kind, search), None);
        assert_eq!(origin(&[("describe", true)], kind, search).unwrap(), "marked as library");
    }
    let start = "__tmainCRTStartup";
    assert_eq!(origin(&[], EntryKind::Functions, start).unwrap(), "MinGW runtime");
    assert_eq!(origin(&[(start, false)], EntryKind::Functions, start), None);
    assert_eq!(origin(&[("MinGW runtime", false)], EntryKind::Functions, start), None);
    assert!(![Reason::NoMatch, Reason::Marked].contains(&reason(&[], start)));
    assert_eq!([reason(&[(start, false)], start), reason(&[("describe", true)], "heavy rain")], [Reason::Marked; 2]);
}
