//! The made-up programs of lesson 5. Inheritance is itself a Bayesian network, whose rows are features of the code.

use itertools::Itertools;

use crate::{
    discovery::Belief,
    figure::{Arrangement, Colour, Graph, Matrix, Node},
    network::{Network, Variable},
};

/// The chance that the first program has a feature, that a child keeps one, and that it gains one.
const FIRST: f64 = 0.3;
const KEPT: f64 = 0.9;
const GAINED: f64 = 0.08;
const MONTHS: [&str; 8] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug"];
/// The program whose date can be forged to be the earliest.
const FORGED: usize = 3;

/// Each program's name, parents, and place in the figure, in order of date.
const PROGRAMS: [(&str, &[usize], (f64, usize)); 7] = [
    ("e41c", &[], (0.65, 0)),
    ("07b9", &[0], (0.65, 1)),
    ("c2d0", &[1], (0.0, 2)),
    ("5a7e", &[1], (1.3, 2)),
    ("9f33", &[2], (0.0, 3)),
    ("b818", &[3], (1.3, 3)),
    ("3d6a", &[4, 5], (0.65, 4)),
];

/// A history with a branch and a merge.
pub fn network() -> Network {
    let variables = PROGRAMS.map(|(name, parents, _)| {
        // The first row is the one in which no parent has the feature.
        let chance = |row: usize| match row {
            _ if parents.is_empty() => FIRST,
            0 => GAINED,
            _ => KEPT,
        };
        Variable {
            name: name.to_owned(),
            states: vec!["lacks".to_owned(), "has".to_owned()],
            parents: parents.to_vec(),
            table: (0..1 << parents.len()).flat_map(|row| [1.0 - chance(row), chance(row)]).collect(),
        }
    });
    Network::new(variables.into()).expect("the history has no cycle")
}

fn month(program: usize, forged: bool) -> usize {
    if forged && program == FORGED { 0 } else { program + 1 }
}

/// That the program with the earlier date came first.
pub(super) fn beliefs(forged: bool) -> Vec<Belief> {
    let by_date = (0..PROGRAMS.len()).sorted_by_key(|&program| month(program, forged));
    by_date.array_combinations().map(|[from, to]| Belief { from, to, belief: 1.0 }).collect()
}

/// The programs without edges. With `Some`, they show their dates, of which one may be forged.
pub fn stage(forged: Option<bool>) -> Graph {
    let nodes = PROGRAMS.iter().enumerate().map(|(program, (name, ..))| match forged {
        None => Node::new(*name),
        Some(true) if program == FORGED => {
            Node { colour: Colour::Bad, ..Node::new(format!("{name}, {} (forged)", MONTHS[month(program, true)])) }
        }
        Some(forged) => Node::new(format!("{name}, {}", MONTHS[month(program, forged)])),
    });
    let arrangement = Arrangement::Fixed(PROGRAMS.map(|(.., place)| place).into());
    Graph { nodes: nodes.collect(), arrangement, ..Graph::default() }
}

/// The first few features.
pub fn features(seed: u64) -> Matrix {
    const SHOWN: usize = 20;
    let network = network();
    Matrix {
        title: format!("The first {SHOWN} features: shaded where a program has one"),
        row_title: "Program".to_owned(),
        column_title: "Feature".to_owned(),
        rows: network.names(),
        columns: (1..=SHOWN).map(|feature| feature.to_string()).collect(),
        values: network.simulate(SHOWN, seed).into_iter().flatten().map(f64::from).collect(),
        range: Some((0.0, 1.0)),
    }
}
