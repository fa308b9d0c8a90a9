//! What each view of a discovery shows, and the DAG and the comparison that follow from it.

use std::collections::BTreeSet;

use itertools::Itertools;
use stemma::{
    analysis::{
        Disclosure, Study,
        discover::{DiscoverStudy, Discovery, GraphKind, Shown},
        network::Fit,
    },
    beliefs::KnownGraph,
    discovery::Edge,
    figure::EdgeKind,
    job::Job,
};

use super::{asia_csv, common, give, open, run, simulation::Source};

fn words(shown: &Shown) -> Vec<String> {
    shown.links.iter().map(|link| shown.words(link)).sorted().collect()
}

/// One cause of five effects, beside two columns that are joined to nothing.
fn hub() -> DiscoverStudy {
    open(Source::new(1).table("hub,a,b,c,d,e,y,z", 1500, 0.0, |source| {
        let hub = source.normal();
        let effects = (0..5).map(|_| hub + source.normal()).collect_vec();
        [vec![hub], effects, vec![source.normal(), source.normal()]].concat()
    }))
}

fn arrows(study: &DiscoverStudy) -> Vec<String> {
    let shown = run(study).shown(GraphKind::Links, 0.5);
    assert_eq!(shown.links.len(), 5);
    words(&shown).into_iter().filter(|words| words.contains('→')).collect()
}

fn believing(priors: &str) -> DiscoverStudy {
    let mut study = hub();
    give(&mut study, &[("priors.csv", priors)]);
    assert!(!study.setup.priors.is_empty());
    study
}

#[test]
fn a_belief_settles_only_the_directions_that_it_bears_on() {
    assert!(arrows(&hub()).is_empty());
    for unrelated in [
        "variable,tier\nz,1\n",
        "variable,tier\nz,1\ny,2\n",
        "variable,tier\nhub,1\nz,2\n",
        "kind,from,to,belief\nforbid,z,hub,\n",
        "kind,from,to,belief\nedge,hub,a,0.9\nedge,a,hub,0.9\n",
        "kind,from,to,belief\norder,hub,a,0.5\n",
    ] {
        assert_eq!(arrows(&believing(unrelated)), [""; 0], "{unrelated}");
    }
    assert_eq!(arrows(&believing("variable,tier\nhub,1\na,2\n")), ["hub → a"]);
    // If a comes before b, then b is not the source, and so the hub causes it.
    assert_eq!(arrows(&believing("variable,tier\na,1\nb,2\n")), ["hub → b"]);

    let mut study = believing("variable,tier\nhub,1\na,2\nb,2\nc,2\nd,2\ne,2\n");
    assert_eq!(arrows(&study).len(), 5);
    study.setup.order_strength = 0.0;
    assert!(arrows(&study).is_empty());
}

fn pair() -> DiscoverStudy {
    let mut study =
        open(format!("smoke,cough\n{}", ["y,y\n".repeat(40), "n,n\n".repeat(40), "y,n\nn,y\n".repeat(8)].concat()));
    study.record(run(&study));
    study
}

#[test]
fn a_link_without_an_arrow_is_compared_and_marked_as_it_is_drawn() {
    for (threshold, known) in [0.3, 0.5, 0.9].into_iter().cartesian_product([("smoke", "cough"), ("cough", "smoke")]) {
        let shown = DiscoverStudy { threshold, ..pair() }.shown(GraphKind::Links).unwrap();
        let known = KnownGraph::from_edges([known]);
        let [plain, class] = [false, true].map(|as_class| shown.comparison(&known, as_class));
        assert!(plain.to_string().starts_with("0 true, 1 found without a direction, 0 reversed, 0 false and 0 missed"));
        assert_eq!((plain.f1(), class.f1()), (0.5, 1.0));
        let kinds =
            [plain, class].map(|comparison| shown.marked(&comparison).edges.iter().map(|edge| edge.kind).collect_vec());
        assert_eq!(kinds, [[EdgeKind::Open], [EdgeKind::TrueLink]]);
    }
}

#[test]
fn every_view_is_drawn_fitted_and_shared_with_the_same_links() {
    let mut study = open(asia_csv(2000));
    study.record(run(&study));
    for (kind, threshold) in GraphKind::ALL.into_iter().cartesian_product([0.3, 0.5, 0.8]) {
        study.threshold = threshold;
        let shown = study.shown(kind).unwrap();
        assert_eq!(study.for_sharing(&Disclosure::default()).shown(kind).as_ref(), Some(&shown));
        assert!(kind == GraphKind::Best || shown.sentence().contains(&threshold.to_string()));

        let listed: BTreeSet<_> = shown.links.iter().map(|link| (link.from, link.to, link.is_directed)).collect();
        let graph = shown.graph();
        let drawn =
            graph.edges_at(shown.threshold).into_iter().map(|edge| (edge.from, edge.to, edge.kind.is_directed()));
        assert_eq!(drawn.collect::<BTreeSet<_>>(), listed);

        let fitted = Fit::in_view(&study, kind).finish(&common::context()).unwrap();
        let (edges, orientation) = (fitted.network.edges(), shown.oriented());
        assert_eq!(edges.len() + orientation.left_out.len(), shown.links.len());
        for link in shown.links.iter().filter(|link| !orientation.left_out.contains(link)) {
            assert!(
                edges.contains(&(link.from, link.to)) || (!link.is_directed && edges.contains(&(link.to, link.from)))
            );
        }
        assert_eq!(orientation.chosen.len(), shown.links.iter().filter(|link| !link.is_directed).count());
        assert!(orientation.remarks().iter().all(|remark| fitted.note.contains(remark)));
    }
}

/// A result with these arrows, and with links whose two directions are about equally likely.
fn with_links(mut result: Discovery, arrows: &[(usize, usize)], open: &[(usize, usize)]) -> Discovery {
    let arrows = arrows.iter().map(|&(from, to)| (from, to, 1.0));
    let open = open.iter().flat_map(|&(from, to)| [(from, to, 0.6), (to, from, 0.4)]);
    let edges = arrows.chain(open).map(|(from, to, probability)| Edge { from, to, probability, error: 0.0 });
    result.posterior.edges = edges.sorted_by_key(|edge| (edge.from, edge.to)).collect();
    result.posterior.adjacencies.clear();
    result
}

#[test]
fn orienting_keeps_every_arrow_and_adds_a_collider_only_if_every_dag_would() {
    let result = run(&open(asia_csv(100)));
    let pairs = (0..4).array_combinations().map(|[one, other]| (one, other)).collect_vec();
    for roles in std::iter::repeat_n(0..4, pairs.len()).multi_cartesian_product() {
        let with_role = |role| pairs.iter().zip(&roles).filter(move |(_, own)| **own == role).map(|(pair, _)| *pair);
        let (arrows, open) =
            (with_role(1).collect_vec(), with_role(2).chain(with_role(3).map(|(a, b)| (b, a))).collect_vec());
        let colliders = |edges: &[(usize, usize)]| {
            let are_joined = |a, b| arrows.iter().chain(&open).any(|&link| link == (a, b) || link == (b, a));
            edges
                .iter()
                .array_combinations()
                .filter(|[one, other]| one.1 == other.1 && !are_joined(one.0, other.0))
                .count()
        };
        let orders = (0..4).permutations(4).filter(|places| arrows.iter().all(|&(a, b)| places[a] < places[b]));
        let dags = orders.map(|places| {
            let directed = open.iter().map(|&(a, b)| if places[a] < places[b] { (a, b) } else { (b, a) });
            directed.chain(arrows.clone()).sorted().collect_vec()
        });
        let dags = dags.collect_vec();
        let is_avoidable = dags.iter().any(|dag| colliders(dag) == colliders(&arrows));

        let orientation = with_links(result.clone(), &arrows, &open).shown(GraphKind::Links, 0.5).oriented();
        let edges = orientation.edges().sorted().collect_vec();
        assert!(dags.contains(&edges), "{arrows:?} {open:?}");
        assert_eq!(colliders(&edges) == colliders(&arrows), is_avoidable, "{arrows:?} {open:?}");
        assert_eq!(orientation.new_colliders.is_empty(), is_avoidable);
    }
}

#[test]
fn a_legend_names_only_what_is_drawn() {
    let mut result = with_links(run(&open(asia_csv(100))), &[(0, 1)], &[(2, 3)]);
    result.posterior.edges[1..].iter_mut().for_each(|edge| edge.probability /= 4.0);
    let has_legend = |threshold| result.shown(GraphKind::Links, threshold).svg().contains(">either direction<");
    assert_eq!([0.2, 0.5].map(has_legend), [true, false]);
}
