//! Known-clean files, and marks.

use itertools::Itertools;
use stemma::{
    analysis::{
        Analysis, Disclosure, Study,
        lineage::{Dissect, Edit, LineageStudy, PieceKind},
    },
    job::Job,
    saved,
    workspace::{Destination, Workspace},
};

use crate::{
    common::{context, items},
    support::{families, program, run, study},
};

/// Two unrelated scripts that each begin with the same helpers.
fn bundles() -> LineageStudy {
    let own = |name: &str| (0..12).map(|line| format!("{name}.{name}Step{line}(\"{name} number {line}\");\n")).join("");
    study(["alpha", "omega"].map(|name| items(name, [program("scripts/js-plain.txt"), own(name).into()].concat())))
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
    let origin = |marks: &[(&str, bool)], kind, search: &str| {
        let marks = marks.iter().map(|(key, mark)| (key.to_string(), *mark)).collect();
        let job =
            Dissect { sample: sample.clone(), clean: Default::default(), marks, kind, search: search.into(), most: 9 };
        let Ok(anatomy) = job.finish(&context());
        anatomy.pieces.into_iter().exactly_one().unwrap().origin
    };
    for (kind, search) in [(PieceKind::Functions, "heavy rain"), (PieceKind::Strings, "UNTIL dusk")] {
        assert_eq!(origin(&[], kind, search), None);
        assert_eq!(origin(&[("describe", true)], kind, search).unwrap(), "marked as library");
    }
    let start = "__tmainCRTStartup";
    assert_eq!(origin(&[], PieceKind::Functions, start).unwrap(), "MinGW runtime");
    assert_eq!(origin(&[(start, false)], PieceKind::Functions, start), None);
    assert_eq!(origin(&[("MinGW runtime", false)], PieceKind::Functions, start), None);
}
