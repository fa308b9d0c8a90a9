//! Beliefs, known histories, sharing, and the demo.

use std::sync::Arc;

use serde_json::Value;
use stemma::{
    analysis::{
        Area, Disclosure, Study,
        lineage::{Compare, Edit, Infer, LineageStudy, Look},
    },
    beliefs::{Claim, Statement},
    figure::EdgeKind,
    job::Job,
    lineage::LineageModel,
    saved,
};

use super::{
    common::{as_text, context, items},
    support::{dated, edges, failure, listed, probability, run, study},
};

fn chain() -> LineageStudy {
    study([listed(&[0, 1, 2, 3]), dated(0..5)])
}

fn stating(from: &str, to: &str, claim: Claim) -> Edit {
    Edit::State(Statement::new(from, to, claim))
}

#[test]
fn every_model_obeys_hard_knowledge() {
    for model in LineageModel::ALL {
        let with = |edit: Edit| {
            let mut study = chain();
            study.setup.model = model;
            Study::apply(&mut study, edit).unwrap();
            run(&mut study)
        };
        assert!(probability(&with(Edit::Seed(0)), "v1", "v2") > 0.5, "{model}");
        assert_eq!(probability(&with(stating("v1", "v2", Claim::Forbid)), "v1", "v2"), 0.0, "{model}");
        assert!(probability(&with(stating("v4", "v1", Claim::Require)), "v4", "v1") > 0.999, "{model}");
        assert_eq!(probability(&with(stating("v2", "v1", Claim::Before)), "v1", "v2"), 0.0, "{model}");
    }
}

#[test]
fn soft_beliefs_shift_the_odds_by_their_strength() {
    // Two versions of one size, which nothing else can order.
    let line = |id: &str| {
        let attributes: Vec<_> = (0..20).map(|index| index.to_string()).chain([id.to_owned()]).collect();
        serde_json::json!({"id": id, "attributes": attributes})
    };
    let pair = items("pair.jsonl", format!("{}\n{}", line("a"), line("b")));
    for (row, log_odds) in
        [("order,a,b,0.5", 0.0), ("order,a,b,1", 2.0), ("order,a,b,0", -2.0), ("edge,a,b,1", 1.0_f64)]
    {
        let outcome = run(&mut study([pair.clone(), items("priors.csv", format!("kind,from,to,belief\n{row}"))]));
        let expected = 1.0 / (1.0 + (-log_odds).exp());
        assert!(
            (probability(&outcome, "a", "b") - expected).abs() < 0.03,
            "{row}: {}",
            probability(&outcome, "a", "b")
        );
    }
}

#[test]
fn knowledge_that_cannot_hold_is_refused() {
    let mut study = chain();
    Study::apply(&mut study, stating("v1", "v3", Claim::Before)).unwrap();
    let refusal = Study::apply(&mut study.clone(), stating("v3", "v1", Claim::Require)).unwrap_err().to_string();
    assert!(refusal.contains("cycle") && refusal.contains("v3"), "{refusal}");
    for (rows, cause) in [
        ("before,v1,v9", "no sample is called \"v9\""),
        ("require,v0,v4\nrequire,v1,v4\nrequire,v2,v4", "more than two"),
    ] {
        let message = failure(&mut study, items("priors.csv", format!("kind,from,to\n{rows}"))).unwrap();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn a_missing_version_is_bridged_in_the_result_and_in_the_known_history() {
    let mut study = chain();
    assert_eq!(failure(&mut study, items("truth.csv", "parent,child\nv0,v1\nv1,v2\nv2,v3\nv4,v3\n")), None);
    Study::apply(&mut study, Edit::Remove("v1".to_owned())).unwrap();
    study.record(Infer::new(&study, true).finish(&context()).unwrap());
    assert_eq!(edges(study.result.as_ref().unwrap()), "v0>v2 v2>v3 v3>v4");
    let graph = study.graph(Look { judged: true, ..Look::default() }).unwrap();
    let count = |kind| graph.edges.iter().filter(|edge| edge.kind == kind).count();
    assert_eq!([EdgeKind::True, EdgeKind::Reversed, EdgeKind::False].map(count), [2, 1, 0]);
    assert_eq!(study.prior_plot().unwrap().series[0].points.len(), 3);
    assert_eq!(study.threshold_plot().unwrap().series.len(), 4);
}

#[test]
fn sharing_withholds_names_and_attributes_unless_asked() {
    let mut study = chain();
    Study::apply(&mut study, stating("v0", "v1", Claim::Require)).unwrap();
    failure(&mut study, items("more.csv", "sample,date\nv0,1999-01-01\nabsent-secret,2001-01-01"));
    failure(&mut study, items("truth.csv", "parent,child\nv0,v1\nabsent-secret,v2"));
    let outcome = run(&mut study);
    let shared = study.for_sharing(&Disclosure::default());
    shared.validate().unwrap();
    let text = as_text(&shared);
    assert!(["v0", "v1", "versions.jsonl", "secret", "string:"].iter().all(|secret| !text.contains(secret)), "{text}");
    assert_eq!(shared.result.as_ref().unwrap().estimate, outcome.estimate);
    assert_eq!(shared.comparison(&outcome.estimate).unwrap().true_edges.len(), 1);
    assert!(Compare::new(&shared, 0, 1).is_none());

    let with_evidence = study.for_sharing(&Disclosure { evidence: true, ..Disclosure::default() });
    assert!(!as_text(&with_evidence).contains("v0"));
    assert!(!Compare::new(&with_evidence, 0, 1).unwrap().finish(&context()).unwrap().attributes[0].1.is_empty());
}

#[test]
fn a_damaged_result_is_noticed() {
    let mut study = chain();
    run(&mut study);
    for pointer in ["estimate/edges/0/to", "files/0/version", "versions/0/files/0", "order/0"] {
        let mut file: Value = serde_json::from_str(&as_text(&study)).unwrap();
        *file.pointer_mut(&format!("/analysis/lineage/result/value/{pointer}")).unwrap() = 99.into();
        assert!(saved::read(file.to_string().as_bytes()).is_err(), "{pointer}");
    }
}

#[test]
fn the_demo_finds_its_known_history() {
    let mut study = Arc::unwrap_or_clone(stemma::workspace::demo(Area::Lineage).lineage);
    let outcome = run(&mut study);
    assert!(study.comparison(&outcome.estimate).unwrap().f1() == 28.0 / 29.0, "{}", edges(&outcome));
}

#[test]
fn histories_add_up_and_judge_only_the_samples_that_they_name() {
    let mut study = chain();
    let estimate = run(&mut study).estimate;
    let mut counts = |files: &[(&str, &str)]| {
        let files = files.iter().flat_map(|(name, rows)| items(name, format!("parent,child\n{rows}")));
        assert_eq!(failure(&mut study, files.collect()), None);
        let found = study.comparison(&estimate).unwrap();
        [found.true_edges.len(), found.reversed_edges.len(), found.false_edges.len(), found.missing_edges.len()]
    };
    // v1 → v2 starts at a sample that the history names, and v2 → v3 → v4 lie outside it.
    assert_eq!(counts(&[("first.csv", "v0,v1")]), [1, 0, 1, 0]);
    assert_eq!(counts(&[("second.csv", "v1,v2"), ("third.csv", "v2,v3\nv4,v3")]), [3, 1, 0, 0]);
    assert_eq!(counts(&[("corrected.csv", "v2,v3\nv3,v4")]), [4, 0, 0, 0]);
}
