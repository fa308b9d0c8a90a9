//! How often an effect's 95% interval holds the truth. It prints the accuracy page's figures.

use itertools::Itertools;
use stemma::discovery::Interval;

use super::{
    effects::{ask, solved},
    simulation::Source,
};

const VARIABLES: usize = 7;
const TABLES: u64 = 40;
const GROUP_ROWS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Straight,
    Curved,
    Binary,
    Mixed,
    Gaps,
    Groups,
}

/// A variable is the sum of its parents' effects with Gaussian noise, or has that sum as its log odds.
struct Mechanism {
    is_binary: bool,
    /// Each parent, its slope, and whether it acts through a U shape.
    parents: Vec<(usize, f64, bool)>,
}

fn mechanisms(kind: Kind, source: &mut Source) -> Vec<Mechanism> {
    let mechanism = |child: usize| {
        let is_binary =
            kind == Kind::Binary || (matches!(kind, Kind::Mixed | Kind::Gaps) && source.logistic(0.0) > 0.0);
        let parent = |parent: usize| {
            let slope = source.between(0.3, 1.0) * (2.0 * source.logistic(0.0) - 1.0);
            let is_curved = kind == Kind::Curved && source.logistic(0.0) > 0.0;
            (source.between(0.0, 1.0) < 0.4).then_some((parent, slope, is_curved))
        };
        Mechanism { is_binary, parents: (0..child).filter_map(parent).collect() }
    };
    (0..VARIABLES).map(mechanism).collect()
}

fn row(mechanisms: &[Mechanism], set: Option<(usize, f64)>, source: &mut Source) -> Vec<f64> {
    let mut values: Vec<f64> = Vec::new();
    for Mechanism { is_binary, parents } in mechanisms {
        let part = |&(parent, slope, is_curved): &(usize, f64, bool)| match values[parent] {
            value if mechanisms[parent].is_binary => slope * (2.0 * value - 1.0),
            value if is_curved => 2.0 * slope * (value.hypot(1.0) - 1.5),
            value => slope * value,
        };
        let sum: f64 = parents.iter().map(part).sum();
        let value = if *is_binary { source.logistic(1.5 * sum) } else { sum + source.normal() };
        values.push(set.filter(|&(variable, _)| variable == values.len()).map_or(value, |(_, value)| value));
    }
    values
}

fn table(kind: Kind, mechanisms: &[Mechanism], rows: usize, source: &mut Source) -> String {
    let header = (0..VARIABLES).map(|variable| format!("v{variable}")).join(",");
    if kind != Kind::Groups {
        let blank = if kind == Kind::Gaps { 0.1 } else { 0.0 };
        return source.table(&header, rows, blank, |source| row(mechanisms, None, source));
    }
    let (offsets, mut index) = ((0..rows / GROUP_ROWS).map(|_| source.normal()).collect_vec(), 0..rows);
    source.table(&format!("{header},subject_id"), rows, 0.0, |source| {
        let group = index.next().unwrap() / GROUP_ROWS;
        row(mechanisms, None, source).into_iter().map(|value| value + offsets[group]).chain([group as f64]).collect()
    })
}

/// The effect in 4,000 rows that have the same noise under both values.
fn truth(mechanisms: &[Mechanism], cause: usize, outcome: usize, ends: [f64; 2]) -> f64 {
    if outcome < cause {
        return 0.0;
    }
    let [from, to] = ends.map(|value| {
        let mut source = Source::new(0);
        (0..4000).map(|_| row(mechanisms, Some((cause, value)), &mut source)[outcome]).sum::<f64>()
    });
    (to - from) / 4000.0
}

#[derive(Clone, Copy)]
struct Trial {
    has_effect: bool,
    is_held: bool,
}

fn coverage(trials: &[Trial]) -> f64 {
    trials.iter().filter(|trial| trial.is_held).count() as f64 / trials.len() as f64
}

/// Six random pairs of each table.
fn trials(kind: Kind, knows_order: bool, first_seed: u64) -> Vec<Trial> {
    let (names, mut trials) = ((0..VARIABLES).map(|variable| format!("v{variable}")).collect_vec(), Vec::new());
    let order = names.iter().map(String::as_str).filter(|_| knows_order).collect_vec();
    for seed in first_seed..first_seed + TABLES {
        let mut source = Source::new(seed);
        let mechanisms = mechanisms(kind, &mut source);
        let study = solved(&table(kind, &mechanisms, [200, 1000][seed as usize % 2], &mut source), &order);
        for _ in 0..6 {
            let cause = source.between(0.0, VARIABLES as f64) as usize;
            let outcome = (cause + source.between(1.0, VARIABLES as f64) as usize) % VARIABLES;
            let effect = ask(&study, &names[cause], &names[outcome], None).unwrap();
            let truth = truth(&mechanisms, cause, outcome, [effect.from.value, effect.answer.level.value]);
            let Interval { low, high, .. } = effect.answer.set;
            trials.push(Trial { has_effect: truth != 0.0, is_held: low <= truth && truth <= high });
        }
    }
    trials
}

#[test]
fn the_interval_holds_the_truth_nine_times_in_ten() {
    let kinds = [Kind::Straight, Kind::Curved, Kind::Binary, Kind::Mixed, Kind::Gaps, Kind::Groups];
    for knows_order in [false, true] {
        // One kind has too few true effects to be judged on those alone.
        let mut of_effects = Vec::new();
        for (kind, first_seed) in kinds.into_iter().zip((100..).step_by(100)) {
            let trials = trials(kind, knows_order, first_seed);
            let effects = trials.iter().filter(|trial| trial.has_effect).copied().collect_vec();
            let (all, some) = (coverage(&trials), coverage(&effects));
            println!(
                "coverage on {kind:?}, order known {knows_order}: {all:.3}, and {some:.3} of {} effects",
                effects.len()
            );
            assert!(all >= 0.9);
            of_effects.extend(effects);
        }
        println!(
            "coverage of all {} effects, order known {knows_order}: {:.3}",
            of_effects.len(),
            coverage(&of_effects)
        );
        assert!(coverage(&of_effects) >= 0.9);
    }
}
