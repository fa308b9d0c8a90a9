//! Results: right, current, reused, saved and shared.

use std::{
    cell::RefCell,
    rc::Rc,
    sync::{Arc, atomic::Ordering},
};

use itertools::Itertools;
use stemma::analysis::discover::GraphKind;
use stemma::{
    analysis::{
        Analysis, Disclosure, Study,
        discover::{Discover, DiscoverStudy, Inspect},
    },
    crew::Crew,
    discovery::{Edge, Method, ParentPrior, Score},
    job::{Context, Job},
    network::asia,
    saved,
};

use super::{asia_csv, common, give, open, probability, run};

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn files_give_the_expected_posteriors() {
    let root = common::corpus("discovery");
    type Change = fn(&mut DiscoverStudy);
    let cases: [(&str, &str, Change); 6] = [
        ("", "", |_| ()),
        (".k2", "", |study| study.setup.settings.score = Score::K2),
        (".uniform", "", |study| study.setup.settings.parent_prior = ParentPrior::Uniform),
        (".domain", "domain", |_| ()),
        (".mixed", "mixed", |study| (study.setup.order_strength, study.setup.edge_strength) = (2.0, 3.0)),
        (".backwards", "backwards", |study| study.setup.order_strength = 1000.0),
    ];
    for (suffix, priors, change) in cases {
        let mut study = open(std::fs::read(root.join("tables/asia-1000.csv")).unwrap());
        if !priors.is_empty() {
            assert_eq!(Study::receive(&mut study, common::read(&root.join(format!("priors/asia-{priors}.csv")))), []);
        }
        change(&mut study);
        let outcome = run(&study);
        let expected = std::fs::read_to_string(root.join(format!("expected/asia-1000{suffix}.csv"))).unwrap();
        let rows = expected.lines().map(|line| line.split(',').collect_vec()).collect_vec();
        for (row, column) in (1..9).cartesian_product(1..9) {
            let gap = probability(&outcome, rows[row][0], rows[0][column]) - rows[row][column].parse::<f64>().unwrap();
            assert!(gap.abs() < 1e-5, "{suffix}: {} → {}", rows[row][0], rows[0][column]);
        }
    }
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn the_demo_has_the_papers_prior() {
    let path = common::corpus("discovery/priors/asia-domain.csv");
    let mut from_file = DiscoverStudy::asia();
    Study::receive(&mut from_file, common::read(&path));
    let (expected, demo) = (run(&from_file).posterior, run(&DiscoverStudy::asia()).posterior);
    for (from, to) in (0..8).cartesian_product(0..8) {
        assert!((expected.probability(from, to) - demo.probability(from, to)).abs() < 1e-5);
    }
}

#[test]
fn simulated_rows_keep_every_variable_and_state() {
    let mut study = DiscoverStudy::simulated("Asia", &asia::network(), 3, 1);
    let table = study.prepare().unwrap().table.unwrap();
    assert_eq!(table.variables.iter().map(|variable| variable.states.len()).collect_vec(), [2; 8]);
    study.record(run(&study));
    let comparison = study.comparison(GraphKind::Links, false).unwrap();
    assert_eq!(
        [comparison.true_edges, comparison.open_edges, comparison.reversed_edges, comparison.missing_edges]
            .concat()
            .len(),
        8
    );
}

#[test]
fn a_change_of_belief_or_strength_reuses_the_scores() {
    let stages = Rc::new(RefCell::new(Vec::new()));
    let heard = Rc::clone(&stages);
    let context = Context::new(Crew::alone().observed(move |progress| heard.borrow_mut().push(progress.stage)));
    let scores = |study: &DiscoverStudy| {
        let outcome = Discover::new(study).finish(&context).unwrap();
        assert_eq!(outcome, run(study));
        stages.take().iter().any(|stage| stage.starts_with("Scoring"))
    };
    let mut study = open(asia_csv(300));
    assert!(scores(&study));
    give(&mut study, &[("priors.csv", "kind,from,to,belief\norder,smoke,lung,1\nedge,asia,tub,1\n")]);
    study.setup.order_strength = 4.0;
    assert!(!scores(&study));
    study.setup.settings.ess = 2.0;
    assert!(scores(&study));
}

#[test]
fn a_result_knows_when_it_is_out_of_date_and_never_outlives_its_table() {
    let mut study = open(asia_csv(100));
    let outcome = run(&study);
    study.record(outcome);
    study.threshold = 0.9;
    assert!(study.is_current());
    study.setup.choices.bins = Some(4);
    assert!(study.has_result() && !study.is_current());
    give(&mut study, &[("next.csv", &asia_csv(101))]);
    assert!(!study.has_result());
}

#[test]
fn the_plan_is_known_before_the_run_and_counts_every_imputation() {
    let planned = |table: String| {
        let mut study = open(table);
        assert!(study.plan().is_none());
        study.record_inspection(Inspect::new(&study).finish(&common::context()).unwrap());
        study.plan().unwrap().unwrap()
    };
    let (whole, gappy) = (planned(asia_csv(1000)), planned(asia_csv(1000).replacen("no,no\n", "no,\n", 1)));
    assert_eq!((whole.method, whole.seconds * 3.0), (Method::Exact, gappy.seconds));
}

#[test]
fn a_sampler_that_is_stopped_keeps_what_it_has_as_unconverged() {
    let mut study = open(asia_csv(300).replacen("no,no\n", "no,\n", 1));
    (study.setup.settings.method, study.setup.settings.tolerance) = (Method::DagMcmc, 0.0);
    let context = common::context();
    let stop = |partial: &stemma::analysis::discover::Discovery| {
        assert!(!partial.posterior.converged);
        context.crew.stop_flag().store(true, Ordering::Relaxed);
    };
    let outcome = pollster::block_on(Discover::new(&study).run(&context, &stop)).unwrap();
    assert!(outcome.summary().starts_with("Not converged") && outcome.posterior.samples > 0);
    assert_eq!(outcome.notes.last().unwrap(), "This holds only 1 of the 3 imputations.");
}

#[test]
fn a_cycle_above_the_threshold_is_named_and_its_weakest_edge_left_out() {
    let mut outcome = run(&open(asia_csv(100)));
    let edges = [(0, 1, 0.9), (1, 2, 0.6), (2, 0, 0.8)];
    outcome.posterior.edges = edges.map(|(from, to, probability)| Edge { from, to, probability, error: 0.0 }).into();
    assert_eq!(outcome.shown(GraphKind::Links, 0.5).oriented().parents[..3], [vec![2], vec![0], vec![]]);
    assert!(
        outcome.shown(GraphKind::Links, 0.5).cycle_note().is_some()
            && outcome.shown(GraphKind::Links, 0.7).cycle_note().is_none()
    );
}

fn saved(study: DiscoverStudy) -> String {
    String::from_utf8(saved::write(&Analysis { discover: Arc::new(study), ..Analysis::default() })).unwrap()
}

#[test]
fn a_saved_study_opens_the_same_and_reruns_to_the_same_result() {
    let mut study = open(asia_csv(200).replacen("no,no\n", "no,\n", 9));
    give(&mut study, &[("tiers.csv", "variable,tier\nsmoke,1\nlung,2\n"), ("truth.csv", "parent,child\nsmoke,lung\n")]);
    study.record(run(&study));
    let opened = saved::read(saved(study.clone()).as_bytes()).unwrap().unwrap().discover;
    assert!(*opened == study && opened.is_current());
    assert_eq!(Some(&run(&opened)), study.result.as_deref());
}

#[test]
fn a_shared_study_keeps_its_result_and_no_cell() {
    let mut study = DiscoverStudy::default();
    let rows = (0..30)
        .map(|row| format!("SECRET-{row},SECRET-{},{}\n", row % 4, ["SECRET", "secret", "other"][row % 3]))
        .join("");
    give(&mut study, &[("SECRET.csv", &format!("name,a,b\n{rows}"))]);
    study.setup.choices.column("a").merges.push(vec!["SECRET-0".into(), "SECRET-1".into()]);
    study.setup.choices.missing_codes.insert("SECRET-3".into());
    study.record(run(&study));
    let text = saved(study.for_sharing(&Disclosure::default()));
    assert!(!text.to_lowercase().contains("secret"), "{text}");
    let shared = saved::read(text.as_bytes()).unwrap().unwrap().discover;
    assert!(shared.is_current());
    assert_eq!(shared.result.as_ref().unwrap().posterior, study.result.unwrap().posterior);
}
