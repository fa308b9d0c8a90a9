use std::sync::Arc;

use itertools::Itertools;
use stemma::{
    analysis::identify::{IdentifyStudy, Shelf},
    identify::{Familiarity, TaskModel},
    sample::{Features, Sample, SampleFormat, View},
};

use super::{ask, assert_near, demo, drop_files, library, probability, run, with_model};

#[test]
fn the_demo_knows_one_report_and_not_the_other() {
    let outcome = run(&demo());
    let [known, strange] = &outcome.answers[..] else { panic!("{outcome:?}") };
    assert_eq!((known.familiarity, strange.familiarity), (Familiarity::Familiar, Familiarity::Unfamiliar));
    assert!(probability(&outcome, "Magpie") > 0.8 && probability(&outcome, "sendPwdInfo") > 0.8);
    assert!(known.evidence.iter().any(|evidence| evidence.attribute == "mutex:shiny-things"));
    assert_eq!(known.neighbours[0].family, "Magpie");
    assert!(strange.families.iter().all(|probability| *probability < 0.4));
    // What the report states is no inferred task.
    assert_eq!(strange.stated_tasks, ["T1486 Data Encrypted for Impact"]);
    assert!(!outcome.tasks.contains(&strange.stated_tasks[0]));
}

#[test]
fn every_model_works_with_one_sample_a_family() {
    let study = library(&["A: a b c d any", "B: e f g h any", "C: i j k l any"], "A,one B,two C,three");
    for model in TaskModel::ALL {
        let outcome = ask(&with_model(&study, model), "e f g new any");
        assert!(probability(&outcome, "B") > 0.7 && probability(&outcome, "two") > 0.7, "{outcome:?}");
        assert_near(outcome.answers[0].families.iter().sum(), 1.0);
        assert_near(outcome.answers[0].known_share(), 0.8);
        assert!(!outcome.answers[0].is_unfamiliar());
        assert!(ask(&with_model(&study, model), "p q r s any").answers[0].is_unfamiliar());
        assert_near(probability(&ask(&with_model(&library(&["A: a"], "A,one"), model), "a"), "one"), 1.0);
    }
}

#[test]
fn a_sample_that_shares_nothing_is_unfamiliar_and_gets_the_base_rates() {
    let study = library(&["A: file-read:a", "A: file-read:b", "A: file-read:c", "B: file-read:d"], "A,one B,two");
    for model in TaskModel::ALL {
        let study = with_model(&study, model);
        let outcome = ask(&study, "mutex:z");
        assert_eq!(outcome.answers[0].familiarity, Familiarity::Unfamiliar);
        assert_near(probability(&outcome, "one"), 0.75);
        // That both touched some file is nothing in common.
        assert_eq!(ask(&study, "file-read:z").answers[0].familiarity, Familiarity::Unfamiliar);
        assert_eq!(ask(&study, "import:a import:b").answers[0].familiarity, Familiarity::OtherSource);
    }
}

#[test]
fn a_family_without_tasks_is_not_one_that_does_nothing() {
    let study = library(&["A: a", "A: a b", "B: c", "Mute: m n", "Mute: m o"], "A,both B,both B,rare");
    assert!(study.summary().gaps()[0].contains("Mute"));
    for model in TaskModel::ALL {
        let outcome = ask(&with_model(&study, model), "m n");
        assert_near(probability(&outcome, "both"), 1.0);
        assert!((probability(&outcome, "rare") - 1.0 / 3.0).abs() < 0.05, "{outcome:?}");
        assert!(outcome.answers[0].cautions().any(|caution| caution.contains("no tasks listed")));
    }
}

#[test]
fn a_samples_own_tasks_replace_its_familys() {
    let mut study = library(&["A: a b c d", "A: a b x y", "A: a b c e", "B: p q"], "A,usual B,other");
    drop_files(&mut study, &[("own.csv", "sample,task\nA1,special\n")], None);
    assert!(probability(&ask(&study, "a b x y"), "special") > 0.7);
    assert!(probability(&ask(&study, "a b c d"), "special") < 0.2);
}

#[test]
fn the_order_of_the_library_and_the_label_of_the_sample_change_nothing() {
    let study = demo();
    let mut changed =
        IdentifyStudy { library: study.library.to_vec().into_iter().rev().collect::<Vec<_>>().into(), ..study.clone() };
    Arc::make_mut(&mut changed.queries)[0].family = Some("Owl".to_owned());
    for model in TaskModel::ALL {
        assert_eq!(run(&with_model(&study, model)), run(&with_model(&changed, model)));
    }
}

#[test]
fn a_binary_is_judged_by_its_imports_and_not_by_its_blocks() {
    let binary = |id: &str, import: &str, blocks: &str| {
        let blocks = (0..50).map(|number| format!("block:{blocks}{number}")).collect();
        let features = Features {
            views: [(View::Imports, [format!("import:{import}")].into()), (View::Blocks, blocks)].into(),
            ..Features::default()
        };
        Sample {
            id: id.to_owned(),
            family: Some(id.to_owned()),
            ..Sample::new(SampleFormat::Program(stemma::sample::platform::Format::Jar), &features)
        }
    };
    let library = vec![binary("A", "send", "a"), binary("B", "bitblt", "b")].into();
    let outcome = run(&IdentifyStudy {
        library,
        queries: Arc::new(vec![binary("new", "send", "b")]),
        ..IdentifyStudy::default()
    });
    assert!(probability(&outcome, "A") > 0.7);
    assert_eq!(outcome.answers[0].attributes, 1);
}

#[test]
fn families_and_tasks_that_differ_in_spelling_are_one() {
    let mut study = library(&["Wren: a", "WREN: b", "Ｗｒｅｎ: d", "lark: c"], "wren.,Sings LARK,sings.");
    drop_files(&mut study, &[("new", r#"{"attributes":["a"]}"#)], Some(Shelf::Queries));
    let outcome = run(&study);
    assert_eq!(outcome.families.iter().chain(&outcome.tasks).join(" "), "lark WREN Sings");
    assert_eq!(study.summary().families.iter().map(|family| &family.name).join(" "), "lark WREN");
}
