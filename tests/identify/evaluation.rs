use std::sync::Arc;

use itertools::Itertools;
use stemma::{
    analysis::identify::{Evaluate, IdentifyStudy},
    crew::Crew,
    identify::{
        TaskModel,
        evaluation::{Evaluation, Plan, Protocol, TTest},
    },
    job::{Context, Job},
};

use super::{assert_near, common, demo, library, run, with_model};

fn evaluate(study: &IdentifyStudy, protocol: Protocol, folds: Option<Vec<usize>>) -> Evaluation {
    let plan = Plan { protocol, learning_curve: false, ..Plan::default() };
    Evaluate::new(&IdentifyStudy { plan, ..study.clone() }, folds).finish(&common::context()).unwrap()
}

/// The mean Brier score when each fold is really taken out of the library, and asked about.
fn brier_by_hand(study: &IdentifyStudy, folds: &[usize]) -> f64 {
    let find = study.tasks.finder();
    let errors = folds.iter().unique().flat_map(|fold| {
        let part = |is_test| {
            Arc::new(
                study
                    .library
                    .iter()
                    .zip(folds)
                    .filter(|(_, own)| (*own == fold) == is_test)
                    .map(|(sample, _)| sample.clone())
                    .collect_vec(),
            )
        };
        let (outcome, queries) = (
            run(&IdentifyStudy { library: part(false).to_vec().into(), queries: part(true), ..study.clone() }),
            part(true),
        );
        let error = |(answer, sample): (_, &stemma::sample::Sample)| {
            let truth = find(sample.family.as_ref().unwrap()).tasks;
            let misses =
                outcome.ranked_tasks(answer).into_iter().map(|(task, p)| (p - f64::from(truth.contains(task))).powi(2));
            misses.sum::<f64>() / outcome.tasks.len() as f64
        };
        outcome.answers.iter().zip(queries.iter()).map(error).collect_vec()
    });
    errors.sum::<f64>() / folds.len() as f64
}

#[test]
fn nothing_of_a_test_sample_reaches_training_or_tuning() {
    let study = demo();
    let folds = (0..study.library.len()).map(|position| position % 3).collect_vec();
    for (model, score) in TaskModel::ALL.into_iter().zip(evaluate(&study, Protocol::Folds, Some(folds.clone())).scores)
    {
        assert_near(score.brier, brier_by_hand(&with_model(&study, model), &folds));
    }
    let each_alone = (0..study.library.len()).collect_vec();
    let scores = evaluate(&study, Protocol::LeaveOneOut, None).scores;
    assert_near(scores[1].brier, brier_by_hand(&with_model(&study, TaskModel::Instance), &each_alone));
}

#[test]
fn a_family_left_out_is_never_found() {
    let evaluation = evaluate(&demo(), Protocol::LeaveFamilyOut, None);
    assert_eq!(evaluation.folds, 6);
    assert!(evaluation.scores.iter().all(|score| score.family_accuracy == 0.0));
}

#[test]
fn grouped_folds_keep_near_duplicates_together() {
    // Each family is two samples that share 18 of 20 attributes, and nothing with any other.
    let sample = |(family, own)| {
        format!("F{family}: {} {family}-{own}", (0..18).map(|number| format!("{family}-{number}")).join(" "))
    };
    let study = library(&(0..4).cartesian_product(["a", "b"]).map(sample).collect_vec(), "F0,t F1,t F2,u F3,u");
    assert_near(evaluate(&study, Protocol::LeaveOneOut, None).scores[0].family_accuracy, 1.0);
    let grouped = evaluate(&study, Protocol::Grouped, None);
    assert_eq!((grouped.folds, grouped.scores[0].family_accuracy, grouped.unfamiliar), (4, 0.0, Some(1.0)));
}

#[test]
fn scores_and_matrices_by_hand() {
    let study = library(&["A: x y", "A: x y", "A: x y", "B: x z"], "A,both A,first B,both");
    let evaluation = evaluate(&study, Protocol::LeaveOneOut, None);
    // The base rates name both tasks every time: `first` has 2/3 for an A, and 1 for the B.
    let base = evaluation.scores.last().unwrap();
    assert_near(base.precision, (3.0 + 0.5) / 4.0);
    assert_near(base.recall, 1.0);
    assert_near(base.f1, (3.0 + 2.0 / 3.0) / 4.0);
    assert_near(base.brier, (3.0 / 9.0 + 1.0) / 8.0);
    assert_eq!(base.calibration.iter().map(|bin| (bin.count, bin.observed)).collect_vec(), [(3, 1.0), (5, 0.8)]);

    let b: [f64; 2] = [1.01 / 1.02, 0.01 / 1.02];
    assert_near(evaluation.task_divergence[0][1], b.iter().map(|q| 0.5 * (0.5 / q).ln()).sum());
    assert_near(evaluation.task_divergence[1][0], b.iter().map(|p| p * (p / 0.5).ln()).sum());
    assert_near(evaluation.task_divergence[0][0], 0.0);
    assert_near(evaluation.attribute_similarity[0][1], 0.5);
}

#[test]
fn the_t_test_has_students_distribution() {
    // With two degrees of freedom, p = 1 − t / √(2 + t²).
    let (test, t) = (TTest::of(&[1.0, 2.0, 3.0]), 2.0 * 3.0_f64.sqrt());
    assert_near(test.t.unwrap(), t);
    assert_near(test.p.unwrap(), 1.0 - t / (2.0 + t * t).sqrt());
    assert_eq!((TTest::of(&[0.5, 0.5]).p, TTest::of(&[1.0]).p), (None, None));
}

#[test]
fn the_learning_curve_rises_and_workers_change_nothing() {
    let evaluation = Evaluate::new(&demo(), None).finish(&common::context()).unwrap();
    let curve = &evaluation.scores[0].learning_curve;
    assert!(curve[0].0 < curve[4].0 && curve[0].1 + 0.1 < curve[4].1, "{curve:?}");
    assert_eq!(evaluation, Evaluate::new(&demo(), None).finish(&Context::new(Crew::alone())).unwrap());
}

#[test]
fn a_library_that_cannot_be_tested_says_why() {
    let message = |study: IdentifyStudy| {
        let plan = Plan { protocol: Protocol::LeaveFamilyOut, ..Plan::default() };
        Evaluate::new(&IdentifyStudy { plan, ..study }, None).finish(&common::context()).unwrap_err().to_string()
    };
    assert!(message(library(&["A: x", "A: y"], "A,t")).contains("two families"));
    assert!(message(library(&["A: x", "B: y"], "C,t")).contains("has any tasks"));
}
