//! Links whose direction is open, and equivalence classes.

use std::collections::BTreeSet;

use itertools::Itertools;
use stemma::{
    analysis::discover::GraphKind,
    beliefs::{KnownGraph, reversible_edges},
    discovery::Method,
    figure::EdgeKind,
};

use super::{give, open, run, simulation::Source};

fn chain(header: &str) -> String {
    chain_of(header, 800, 0)
}

fn chain_of(header: &str, rows: usize, seed: u64) -> String {
    let count = header.split(',').count();
    Source::new(seed).table(header, rows, 0.0, |source| {
        std::iter::successors(Some(source.normal()), |last| Some(0.8 * last + source.normal())).take(count).collect()
    })
}

#[test]
fn two_linked_columns_are_one_undirected_link_at_any_threshold() {
    let outcome = run(&open(chain("a,b")));
    for threshold in [0.3, 0.5, 0.9] {
        let graph = outcome.shown(GraphKind::Links, threshold).graph();
        let drawn = graph.edges_at(threshold).iter().map(|edge| (edge.kind, edge.weight > 0.999)).collect_vec();
        assert_eq!(drawn, [(EdgeKind::Undirected, true)]);
        assert_eq!(
            (
                outcome.shown(GraphKind::Links, threshold).cycle_note(),
                outcome.shown(GraphKind::Links, threshold).oriented().parents.concat().len()
            ),
            (None, 1)
        );
    }
}

#[test]
fn a_chain_has_arrows_only_where_a_belief_or_a_collider_settles_them() {
    let arrows =
        |study| run(study).shown(GraphKind::Links, 0.5).links.iter().map(|link| link.is_directed).collect_vec();
    let mut study = open(chain("a,b,c,d,e"));
    let plain = study.clone();
    assert_eq!(arrows(&plain), [false; 4]);
    assert!(run(&plain).shown(GraphKind::Links, 0.5).oriented().parents.iter().all(|parents| parents.len() < 2));
    give(&mut study, &[("priors.csv", "kind,from,to,belief\nbefore,a,b,\n")]);
    let posterior = run(&study).posterior;
    assert!((0..4).all(|from| posterior.probability(from, from + 1) > 0.6));
    // The belief passes along the chain as surely as the rows rule out a link that skips a step.
    let mut longer = (0..6).map(|seed| open(chain_of("a,b,c,d,e", 5_000, seed))).collect_vec();
    longer.iter_mut().for_each(|longer| longer.setup.priors = study.setup.priors.clone());
    assert!(longer.iter().filter(|longer| arrows(longer) == [true; 4]).count() >= 5);
    let collider = open(Source::new(0).table("a,b,c", 800, 0.0, |source| {
        let (a, b) = (source.normal(), source.normal());
        vec![a, b, a + b + source.normal()]
    }));
    assert_eq!(arrows(&collider), [true; 2]);
}

#[test]
fn the_error_of_either_direction_is_its_own() {
    let mut study = open(chain("a,b,c,d,e,f,g,h"));
    study.setup.settings.method = Method::OrderMcmc;
    let outcome = run(&study);
    let (edge, either_way) = (outcome.posterior.edge(3, 4), outcome.posterior.adjacency(3, 4));
    assert!(edge.error > 1e-3 && either_way.error < 1e-5, "{edge:?} {either_way:?}");
    let ancestry = outcome.posterior.largest_ancestry_error().unwrap();
    assert!(ancestry > outcome.posterior.largest_error() && outcome.summary().contains("for ancestry."));
}

/// Graphs are equivalent if they have the same links and the same unshielded colliders.
#[test]
fn an_edge_is_reversible_if_an_equivalent_graph_reverses_it() {
    let pairs = (0..5).array_combinations().map(|[one, other]| (one, other)).collect_vec();
    let colliders = |edges: &[(usize, usize)]| -> BTreeSet<_> {
        let apart = |a, b| a < b && !edges.contains(&(a, b)) && !edges.contains(&(b, a));
        edges
            .iter()
            .cartesian_product(edges)
            .filter(|(one, other)| one.1 == other.1 && apart(one.0, other.0))
            .map(|(one, other)| (*one, other.0))
            .collect()
    };
    for edges in pairs.into_iter().powerset() {
        let in_order = |places: Vec<usize>| {
            edges.iter().map(|&(a, b)| if places[a] < places[b] { (a, b) } else { (b, a) }).collect_vec()
        };
        let equivalent = (0..5).permutations(5).map(in_order).filter(|other| colliders(other) == colliders(&edges));
        let expected: BTreeSet<_> =
            equivalent.flatten().filter(|(from, to)| from > to).map(|(from, to)| (to, from)).collect();
        assert_eq!(reversible_edges(edges.iter().rev().copied()), expected, "{edges:?}");
    }
}

#[test]
fn a_known_graph_is_compared_as_a_class_too() {
    let known = KnownGraph::from_edges([("a", "b"), ("b", "c"), ("c", "d")]);
    let counts = |found: &[(&str, &str)]| {
        let [plain, class] = [known.compare(found.iter().copied()), known.compare_classes(found.iter().copied())];
        [plain, class].map(|comparison| (comparison.true_edges.len(), comparison.structural_hamming_distance()))
    };
    assert_eq!(counts(&[("d", "c"), ("c", "b"), ("b", "a")]), [(0, 3), (3, 0)]);
    assert_eq!(counts(&[("a", "b"), ("c", "b"), ("c", "d")]), [(2, 1), (1, 2)]);
    assert_eq!(counts(&[("b", "a"), ("b", "d")]), [(0, 4), (1, 3)]);
}
