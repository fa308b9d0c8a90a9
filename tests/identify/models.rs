//! Each of the paper's models on a library small enough to work by hand.

use stemma::{
    analysis::identify::{IdentifyStudy, Shelf},
    identify::{Settings, TaskModel},
};

use super::{ask, assert_near, drop_files, library, probability, with_model};

const TASKS: &str = "A,first A,both B,both B,second";

fn three_samples(model: TaskModel) -> IdentifyStudy {
    let settings = Settings { model, mismatch_penalty: 2.0, focus: 2.0, rule_noise: 1.0, ..Settings::default() };
    IdentifyStudy { settings, ..library(&["A: x y", "A: x z", "B: z w"], TASKS) }
}

#[test]
fn instance_based() {
    let outcome = ask(&three_samples(TaskModel::Instance), "x y");
    let weight = |cosine: f64| (-2.0 * (1.0 - cosine)).exp();
    // The cosines to the three samples are 1, 1/2 and 0.
    let (a, b) = (weight(1.0) + weight(0.5), weight(0.0));
    assert_near(probability(&outcome, "A"), a / (a + b));

    // Each sample stores the families that the other two give it. B's only sample stands for B.
    let stored = [(weight(0.5), weight(0.0)), (weight(0.5), weight(0.5)), (0.0, 1.0)];
    let [first, second, third] = stored.map(|(x, y)| weight((a * x + b * y) / (a.hypot(b) * x.hypot(y))));
    assert_near(probability(&outcome, "first"), (first + second) / (first + second + third));
    assert_near(probability(&outcome, "both"), 1.0);
}

#[test]
fn base_level_activation_follows_frequency_and_recency() {
    let mut study = with_model(&library(&["A: x", "A: x", "B: x"], TASKS), TaskModel::Instance);
    assert_near(probability(&ask(&study, "x"), "A"), 2.0 / 3.0);
    study.settings.instance_noise = 0.5;
    assert_near(probability(&ask(&study, "x"), "A"), 4.0 / 5.0);

    // A was seen 100 and 25 days ago, and B within the last day.
    study.settings.instance_noise = 1.0;
    drop_files(
        &mut study,
        &[("dates.csv", "sample,date\nA0,2021-01-01\nA1,2021-03-17\nB2,2021-04-11\n")],
        Some(Shelf::Library),
    );
    assert_near(probability(&ask(&study, "x"), "A"), 2.0 / 3.0);
    study.settings.recency = Some("2021-04-11T00:00:00Z".parse().unwrap());
    assert_near(probability(&ask(&study, "x"), "A"), (0.1 + 0.2) / (0.1 + 0.2 + 1.0));
}

#[test]
fn rule_based() {
    // One attribute takes the whole focus of 2: A has 2/3 × (1/2)², and B has 1/3 × 1².
    let outcome = ask(&three_samples(TaskModel::Rule), "z unknown");
    assert_near(probability(&outcome, "A"), 1.0 / 3.0);
    assert_near(probability(&outcome, "second"), 2.0 / 3.0);
}

#[test]
fn naive_bayes() {
    let likelihood =
        |agreeing: [f64; 4], size: f64| agreeing.iter().map(|count| (count + 0.01) / (size + 0.02)).product::<f64>();
    // How many samples of each family lack x, lack y, have z and lack w, as this one does.
    let (a, b) = (2.0 * likelihood([0.0, 1.0, 1.0, 2.0], 2.0), likelihood([1.0, 1.0, 1.0, 0.0], 1.0));
    assert_near(probability(&ask(&three_samples(TaskModel::Bayes), "z"), "first"), a / (a + b));
}

#[test]
fn the_tree_splits_on_most_gain_and_stops_under_five_percent() {
    let tree = |a_count: usize| {
        let samples = [vec!["A: any"; a_count], vec!["B: any rare b"; 3], vec!["C: any rare c"]].concat();
        ask(&with_model(&library(&samples, TASKS), TaskModel::Tree), "any rare c")
    };
    let tests = |outcome: &stemma::identify::Identification| -> Vec<(String, bool)> {
        outcome.answers[0].evidence.iter().map(|test| (test.attribute.clone(), test.present)).collect()
    };
    // The four rare samples are exactly 5% of 80, and less of 81.
    assert_near(probability(&tree(76), "C"), 1.0);
    assert_eq!(tests(&tree(76)), [("rare".to_owned(), true), ("b".to_owned(), false)]);
    assert_near(probability(&tree(77), "C"), 0.25);
    assert_eq!(tests(&tree(77)), [("rare".to_owned(), true)]);
}
