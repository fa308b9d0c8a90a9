//! The figures that the models must reach on the two real libraries.

use stemma::{
    analysis::{
        Study,
        identify::{Evaluate, IdentifyStudy},
    },
    crew::Crew,
    identify::evaluation::{Evaluation, Plan, Protocol},
    job::{Context, Job},
};

use super::common;

/// Evaluates as the page does, and the command without `--folds`.
fn evaluate(name: &str, protocol: Protocol) -> Evaluation {
    let folder = common::corpus(&format!("tasks/{name}"));
    let mut study =
        IdentifyStudy { plan: Plan { protocol, learning_curve: false, ..Plan::default() }, ..IdentifyStudy::default() };
    study.receive(["samples.jsonl", "tasks.csv"].iter().flat_map(|file| common::read(&folder.join(file))).collect());
    Evaluate::new(&study, None).finish(&Context::new(Crew::threads(2))).unwrap()
}

/// `targets` has the default model's F1 by fold, grouped fold and family, and then those of independent versions of
/// the instance-based model, the rule-based one, the tree and naive Bayes, which ours may miss by 0.03.
fn check(name: &str, targets: [[f64; 3]; 5]) {
    for (column, protocol) in [Protocol::Folds, Protocol::Grouped, Protocol::LeaveFamilyOut].into_iter().enumerate() {
        let evaluation = evaluate(name, protocol);
        for (row, (score, targets)) in evaluation.scores.iter().zip(targets).enumerate() {
            let least = targets[column] - if row == 0 { 0.0 } else { 0.03 };
            assert!(score.f1 >= least, "{:?} by {protocol:?}: {} is under {least}", score.model, score.f1);
        }
        let (default, base, unfamiliar) =
            (&evaluation.scores[0], &evaluation.scores[5], evaluation.unfamiliar.unwrap());
        match protocol {
            Protocol::LeaveFamilyOut => {
                assert!(default.confidently_wrong <= 0.03 && unfamiliar >= 0.78 && default.brier <= 0.185);
            }
            Protocol::Folds => assert!(unfamiliar <= 0.15 && default.brier < base.brier / 5.0),
            _ => assert!(default.brier < base.brier / 3.0 && default.confidently_wrong <= 0.02 && unfamiliar <= 0.3),
        }
    }
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn apt1() {
    check("apt1", [[0.97, 0.89, 0.54], [0.97, 0.81, 0.52], [0.98, 0.88, 0.55], [0.95, 0.88, 0.51], [0.95, 0.84, 0.53]]);
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn mlran() {
    check(
        "mlran",
        [[0.93, 0.89, 0.42], [0.92, 0.82, 0.41], [0.87, 0.74, 0.36], [0.81, 0.67, 0.38], [0.88, 0.78, 0.40]],
    );
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn both_cognitive_models_reach_the_papers_f1() {
    let evaluation = evaluate("apt1", Protocol::LeaveOneOut);
    assert!(evaluation.scores[1].f1 >= 0.94 && evaluation.scores[2].f1 >= 0.94);
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn the_default_names_the_tasks_of_a_sample_that_is_left_out() {
    for (name, least) in [("apt1", 0.965), ("mlran", 0.925)] {
        let f1 = evaluate(name, Protocol::LeaveOneOut).scores[0].f1;
        assert!(f1 >= least, "{name}: {f1}");
    }
}
