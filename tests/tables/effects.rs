//! The effect of setting a variable, and the sign and size of links.

use itertools::Itertools;
use stemma::{
    analysis::{
        Study,
        discover::{DiscoverStudy, Effect, Intervene, Intervention, Profile},
    },
    discovery::{Interval, Sign},
    job::Job,
};

use super::{common, give, open, run, simulation::Source};

/// A study with its result. The tiers, if any, are the columns in their order, and hard.
pub fn solved(table: &str, tiers: &[&str]) -> DiscoverStudy {
    let mut study = open(table);
    if !tiers.is_empty() {
        let rows = tiers.iter().tuple_windows().map(|(earlier, later)| format!("before,{earlier},{later}\n"));
        give(&mut study, &[("order.csv", &format!("kind,from,to\n{}", rows.collect::<String>()))]);
    }
    study.record(run(&study));
    study
}

pub fn ask(study: &DiscoverStudy, of: &str, on: &str, ends: Option<[&str; 2]>) -> Result<Effect, String> {
    let [from, to] = ends.map_or([None, None], |ends| ends.map(|end| Some(end.to_owned())));
    let asked = Intervention { of: of.to_owned(), on: on.to_owned(), from, to, state: None };
    Intervene::new(study, asked).finish(&common::context()).unwrap()
}

#[track_caller]
fn assert_near(effect: &Effect, truth: f64, width: f64) {
    let Interval { low, high, .. } = effect.answer.set;
    assert!(low <= truth && truth <= high && high - low < width, "{}", effect.sentence());
}

/// The sicker are treated more often, so the treatment seems to harm, and yet lowers the pain by 2.
fn clinic(blank: f64) -> String {
    Source::new(1).table("severity,treated,relief,pain", 2000, blank, |source| {
        let severity = source.normal();
        let treated = source.logistic(1.5 * severity);
        let relief = 2.0 * treated + source.normal();
        vec![severity, treated, relief, 4.0 * severity - relief + source.normal()]
    })
}

#[test]
fn a_common_cause_is_adjusted_for_and_a_mediator_is_not() {
    let study = solved(&clinic(0.0), &["severity", "treated", "relief", "pain"]);
    let effect = ask(&study, "treated", "pain", None).unwrap();
    assert_near(&effect, -2.0, 0.7);
    assert!(effect.answer.seen.unwrap() > 1.0 && effect.hinges.is_empty());
    assert_eq!((effect.adjustments[0].words(), effect.adjustments[0].share), ("severity".to_owned(), 1.0));
    assert!(effect.notes.last().unwrap().contains("hidden common cause"));
    let backwards = ask(&study, "pain", "treated", None).unwrap();
    assert_eq!(backwards.answer.set, Interval { effect: 0.0, low: 0.0, high: 0.0 });
}

#[test]
fn rows_with_gaps_are_counted() {
    let effect =
        ask(&solved(&clinic(0.1), &["severity", "treated", "relief", "pain"]), "treated", "pain", None).unwrap();
    assert_near(&effect, -2.0, 0.9);
    // Three variables with a tenth of their cells blank leave about 73% of the rows.
    assert!(
        effect.notes[0].contains("rows with a gap in its variables, which keeps at least 14"),
        "{:?}",
        effect.notes
    );
}

#[test]
fn an_open_direction_is_named_and_both_answers_are_in_the_interval() {
    let table = Source::new(2).table("a,b", 500, 0.0, |source| {
        let a = source.normal();
        vec![a, 3.0 * a + source.normal()]
    });
    let open = ask(&solved(&table, &[]), "a", "b", Some(["0", "1"])).unwrap();
    assert!(open.answer.set.low <= 0.0 && open.answer.set.high >= 3.0);
    assert!(open.hinges_in_words().unwrap().contains("0 if b → a"));
    assert_near(&ask(&solved(&table, &["a", "b"]), "a", "b", Some(["0", "1"])).unwrap(), 3.0, 0.6);
}

#[test]
fn a_u_shape_is_a_curve_as_a_cause_and_as_a_common_cause() {
    let table = Source::new(3).table("z,x,y", 2000, 0.0, |source| {
        let z = source.normal();
        let x = z * z + source.normal();
        vec![z, x, 2.0 * z * z + 0.5 * x + source.normal()]
    });
    let study = solved(&table, &["z", "x", "y"]);
    assert_near(&ask(&study, "x", "y", Some(["0", "2"])).unwrap(), 1.0, 0.5);
    assert_near(&ask(&study, "z", "x", Some(["0", "-1.5"])).unwrap(), 2.25, 0.6);
    assert!(ask(&study, "z", "x", None).unwrap().notes[0].contains("read the whole curve"));
    assert_eq!(study.result.as_ref().unwrap().size(0, 1).unwrap().sign, Sign::Curved);
    let plot = Profile::new(&study, ["z", "x"].map(str::to_owned)).finish(&common::context()).unwrap();
    let means = plot.series[0].points.iter().map(|point| point.y).collect_vec();
    assert!(means[0] > 2.5 && means[5] < 0.3 && means[9] > 2.5, "{means:?}");
}

#[test]
fn states_in_no_order_get_no_slope() {
    let mut source = Source::new(4);
    let rows = (0..900).map(|row| {
        let (name, mean) = [("east", 0.0), ("north", 5.0), ("west", 1.0)][row % 3];
        format!("{name},{}\n", mean + source.normal())
    });
    let table = format!("region,rain\n{}", rows.collect::<String>());
    let study = solved(&table, &["region", "rain"]);
    assert_near(&ask(&study, "region", "rain", Some(["north", "West"])).unwrap(), -4.0, 0.5);
    assert_eq!(study.result.as_ref().unwrap().size(0, 1).unwrap().sign, Sign::None);
    assert!(ask(&study, "rain", "region", None).unwrap().quantity.starts_with("the chance that region is"));
    assert!(ask(&study, "region", "rain", Some(["north", "south"])).unwrap_err().contains("one of east, north, west"));
    assert!(ask(&study, "rain", "region", Some(["0", "99"])).unwrap_err().contains("the range of its rows"));
}

#[test]
fn an_effect_that_differs_between_strata_is_averaged_over_the_rows() {
    // Few of the old are treated, so a single slope would speak mostly for the young.
    let table = Source::new(5).table("old,treated,gain", 4000, 0.0, |source| {
        let old = source.logistic(0.0);
        let treated = source.logistic(-2.5 * old);
        vec![old, treated, 3.0 * old + treated * (1.0 + 4.0 * old) + source.normal()]
    });
    assert_near(&ask(&solved(&table, &["old", "treated", "gain"]), "treated", "gain", None).unwrap(), 3.0, 0.6);
}

#[test]
fn a_sign_holds_given_the_other_parents_and_follows_yes() {
    let study = solved(&clinic(0.0), &["severity", "treated", "relief", "pain"]);
    let result = study.result.as_ref().unwrap();
    let (relief, severity) = (result.size(3, 2).unwrap(), result.size(0, 3).unwrap());
    assert_eq!((relief.sign, severity.sign), (Sign::Negative, Sign::Positive));
    // Relief has a variance of about 1.7 given severity, and the noise of pain has 1.
    assert!((relief.correlation - (1.7_f64 / 2.7).sqrt()).abs() < 0.04);
    let asia = DiscoverStudy::asia();
    let result = run(&asia);
    assert_eq!(result.size(2, 4).unwrap().sign, Sign::Positive);
}
