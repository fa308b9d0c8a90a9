//! Stating beliefs, and what becomes of them.

use itertools::Itertools;
use stemma::{
    analysis::{
        Analysis, Notice, Study,
        discover::{DiscoverStudy, Edit, SweepStrengths, Verdict, WithoutBeliefs},
    },
    beliefs::{Claim, Odds, Statement},
    import::priors::{Format, write},
    job::Job,
    workspace::{self, Workspace},
};

use super::{asia_csv, common::context, failure, give, open, probability, run};

fn state(from: &str, to: &str, claim: Claim) -> Edit {
    Edit::State(Statement::new(from, to, claim))
}

/// Two columns that copy each other, so that only a belief can choose a direction.
fn twins() -> DiscoverStudy {
    open(format!("a,b\n{}", "x,x\ny,y\n".repeat(50)))
}

#[test]
fn the_odds_shown_are_the_odds_that_the_engine_gives() {
    let cases = [
        vec![("a", "b", Claim::Order(0.9))],
        vec![("a", "b", Claim::Order(0.9)), ("b", "a", Claim::Order(0.6))],
        vec![("a", "b", Claim::Edge(0.2))],
    ];
    for claims in cases {
        let mut study = twins();
        (study.setup.order_strength, study.setup.edge_strength) = (1.5, 2.0);
        let statements = claims.iter().map(|&(from, to, claim)| Statement::new(from, to, claim));
        std::sync::Arc::make_mut(&mut study.setup.priors).statements.extend(statements);
        let outcome = run(&study);
        let found = (probability(&outcome, "a", "b") / probability(&outcome, "b", "a")).ln();
        assert!((study.setup.odds()[0].unwrap().0 - found).abs() < 1e-4, "{claims:?}");
    }
    assert_eq!(
        [2.0, -2.0, 0.0, 2000.0].map(|odds| Odds(odds).to_string()),
        ["7.4 to 1", "7.4 to 1 against", "even", "10^869 to 1"]
    );
}

#[test]
fn a_name_that_is_not_in_the_table_suggests_the_nearest_and_changes_nothing() {
    let mut study = open(asia_csv(200));
    let before = study.clone();
    let notices = give(&mut study, &[("beliefs.csv", "kind,from,to,belief\norder,asia,tub,1\norder,smoking,lung,1\n")]);
    assert_eq!(failure(&notices), "beliefs.csv: line 3: \"smoking\" is not in the table; did you mean \"smoke\"?");
    assert_eq!(study, before);
}

#[test]
fn priors_may_come_before_their_table_in_another_spelling() {
    let mut study = DiscoverStudy::default();
    assert_eq!(give(&mut study, &[("knowledge.txt", "/knowledge\naddtemporal\n1 birth.weight\n2 INCOME\n")]), []);
    let table = format!("Birth weight,income\n{}", "x,x\ny,y\n".repeat(50));
    assert_eq!(give(&mut study, &[("table.csv", &table)]), []);
    assert!(probability(&run(&study), "Birth weight", "income") > 0.999);
}

#[test]
fn exported_beliefs_about_formula_like_names_are_inert_and_read_back() {
    let mut study = open(format!("=a,b\n{}", "x,x\ny,y\n".repeat(5)));
    Study::apply(&mut study, state("=a", "b", Claim::Before)).unwrap();
    let text = write(&study.setup.priors, Format::Pairs).unwrap();
    assert!(text.contains("before,'=a,b"));
    give(&mut study, &[("priors.csv", &text)]);
    assert_eq!(study.setup.priors.statements[0].from, "=a");
}

#[test]
fn a_belief_about_a_column_that_is_set_aside_gives_a_note_and_passes_its_order_on() {
    let mut study = open(format!("a,site,b\n{}", "x,s,x\ny,s,y\n".repeat(50)));
    assert_eq!(give(&mut study, &[("priors.csv", "kind,from,to\nbefore,b,site\nbefore,site,a\n")]), []);
    let outcome = run(&study);
    assert_eq!(
        outcome.notes,
        ["Set aside as constant: site.", "Beliefs about columns that are set aside play no part: site."]
    );
    assert!(probability(&outcome, "b", "a") > 0.999);
}

#[test]
fn a_contradiction_is_refused_as_it_is_made_and_every_edit_can_be_undone() {
    let mut workspace = Workspace::of(Analysis::of(open(asia_csv(100))));
    let edits = [
        Edit::Place("smoke".into(), Some(0)),
        Edit::Place("lung".into(), Some(1)),
        state("lung", "xray", Claim::Require),
        state("xray", "smoke", Claim::Before),
        Edit::OrderStrength(3.0),
    ];
    let mut steps = vec![workspace.analysis().clone()];
    for edit in edits {
        workspace.edit(workspace::Edit::Discover(edit)).unwrap();
        steps.push(workspace.analysis().clone());
    }
    let soft_cycle = workspace.analysis().discover.setup.tension().unwrap();
    assert_eq!(soft_cycle.iter().unique().sorted().collect_vec(), ["lung", "smoke", "xray"]);
    let refusal = workspace.edit(workspace::Edit::Discover(Edit::HardTiers(true))).unwrap_err().to_string();
    assert!(refusal.contains("cycle") && refusal.contains("xray → smoke"), "{refusal}");
    for step in steps.iter().rev() {
        assert_eq!(workspace.analysis(), step);
        workspace.undo();
    }
}

#[test]
fn a_statement_replaces_the_last_about_the_same_thing() {
    let mut study = twins();
    for edit in [
        state("a", "b", Claim::Before),
        state("a", "b", Claim::Edge(0.9)),
        state("b", "a", Claim::Before),
        state("a", "b", Claim::Forbid),
    ] {
        Study::apply(&mut study, edit).unwrap();
    }
    assert_eq!(study.setup.priors.statements.iter().join("; "), "b must come before a; a → b is forbidden");
}

#[test]
fn a_new_table_keeps_the_users_beliefs_that_fit() {
    let mut study = open(asia_csv(50));
    give(&mut study, &[("priors.csv", "kind,from,to,belief\norder,smoke,lung,1\norder,asia,tub,1\n")]);
    let notices = give(&mut study, &[("next.csv", "smoke,lung\nyes,no\nno,yes\n")]);
    assert!(
        matches!(&notices[..], [Notice::Replaced(_), Notice::Removed(note)] if note.contains("Beliefs about names"))
    );
    assert_eq!(study.setup.priors.names().collect_vec(), ["smoke", "lung"]);
}

#[test]
fn the_data_overrules_a_wrong_belief_until_it_is_strong_enough() {
    let mut study = open(asia_csv(1000));
    for edit in [
        state("smoke", "lung", Claim::Order(1.0)),
        state("dysp", "bronc", Claim::Order(1.0)),
        state("smoke", "bronc", Claim::Edge(0.0)),
    ] {
        Study::apply(&mut study, edit).unwrap();
    }
    study.record(run(&study));
    let verdict = |words: &str| {
        study.result.as_ref().unwrap().findings().iter().find(|finding| finding.words == words).unwrap().verdict
    };
    assert_eq!(["smoke before lung", "dysp before bronc"].map(verdict), [Verdict::Upheld, Verdict::Overruled]);

    study.record_baseline(WithoutBeliefs::new(&study).finish(&context()).unwrap());
    study.record_sweep(SweepStrengths::new(&study).finish(&context()).unwrap());
    let (runs, baseline) = (&study.matching_sweep().unwrap().runs, study.matching_baseline().unwrap());
    let (dysp, bronc) = (7, 4);
    assert_eq!(runs[0].1.edges, baseline.posterior.edges);
    assert_eq!(runs[3].1.edges, study.result.as_ref().unwrap().posterior.edges);
    assert!(runs[0].1.probability(bronc, dysp) > 0.9 && runs[9].1.probability(bronc, dysp) < 0.01);
    assert!(study.shifts().iter().any(|(edge, without, with)| edge == "smoke → lung" && with > without));
    assert!(study.sweep_plot(Some((bronc, dysp))).unwrap().series.iter().any(|series| series.name == "bronc → dysp"));

    study.setup.settings.ess = 10.0;
    study.record(run(&study));
    assert!(study.contrast_plot().is_none() && study.sweep_plot(None).is_none());
}
