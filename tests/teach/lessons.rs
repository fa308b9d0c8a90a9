use std::cell::RefCell;

use itertools::Itertools;
use proptest::prelude::*;
use stemma::{
    crew::Crew,
    discovery::Score,
    figure::{Edge, EdgeKind, Figure, Graph},
    job::{Context, Job},
    lessons::{Count, Experiment, Learn, Lesson, Place, Prior, ROWS, SHARES, family, pictures},
    network::{Network, asia},
};

use super::{binary, common, seeded};

fn at(lesson: Lesson, step: usize) -> Place {
    Place::default().at(lesson, step)
}

fn count(edges: &[Edge], kind: EdgeKind) -> usize {
    edges.iter().filter(|edge| edge.kind == kind).count()
}

/// The edges in each panel of a step.
fn panels(place: &Place, network: &Network) -> [Vec<Edge>; 3] {
    let results = Learn::at(place).finish(&common::context()).unwrap();
    results.iter().map(|result| pictures::found_edges(network, result)).collect_array().unwrap()
}

#[test]
fn stepping_visits_every_step_and_each_has_its_own_link() {
    let places =
        std::iter::successors(Some(Place { seed: 9, ..Place::default() }), |place| place.moved(1)).collect_vec();
    assert_eq!(places.len(), Lesson::ALL.iter().map(|lesson| lesson.steps().len()).sum::<usize>());
    assert!(places.iter().all(|place| place.seed == 9 && Place::from_link(&place.link()) == *place));
    assert!(places.iter().tuple_windows().all(|(before, after)| after.moved(-1).as_ref() == Some(before)));
    assert_eq!(places[0].moved(-1), None);
}

#[test]
fn stepping_keeps_the_share_that_the_users_network_was_run_at() {
    let first = Place { own_network: true, share: 25, ..at(Lesson::Experiment, 0) };
    assert!(std::iter::successors(Some(first), |place| place.moved(1)).take(4).all(|place| place.share == 25));
}

#[test]
fn a_link_keeps_what_the_lecturer_changed() {
    for link in [
        "#lessons/1?step=2&seen=&seed=1",
        "#lessons/1?step=1&seen=asia:no,dysp:yes&seed=1",
        "#lessons/3?step=2&rows=50&lambda=0.25&beliefs=backwards&seed=77",
        "#lessons/4?step=4&prior=edge-dags&share=75&score=bdeu&network=own&seed=3",
    ] {
        assert_eq!(Place::from_link(link).link(), link);
    }
    assert_eq!(Place::from_link("#lessons/3?step=99&rows=999999999&lambda=NaN&seed=-1"), at(Lesson::Priors, 3));
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_link_leads_to_a_step(link in "#lessons/?[0-9]{0,2}[?]((step|rows|lambda|seen|share|prior)=[-0-9a-z:,é]{0,9}&){0,4}") {
        let place = Place::from_link(&link);
        prop_assert!(!place.script().heading.is_empty() && ROWS.contains(&place.rows) && SHARES.contains(&place.share));
    }
}

#[test]
fn lesson_one_shows_what_it_says() {
    let network = asia::network();
    let chance = |step, name| {
        network.query(&at(Lesson::Network, step).evidence).unwrap().marginals[network.position(name).unwrap()][0]
    };
    assert_eq!(network.variables().iter().map(|variable| variable.table.len() / 2).sum::<usize>(), 18);
    assert!(["lung", "bronc", "xray", "dysp"].iter().all(|name| chance(1, name) > chance(0, name)));
    assert!((chance(1, "tub") - chance(0, "tub")).abs() < 1e-12);
    assert!(["tub", "lung", "smoke"].iter().all(|name| chance(2, name) > chance(0, name)));
    assert!((chance(3, "lung") - chance(0, "lung")).abs() < 1e-12);
}

#[test]
fn lesson_two_shows_what_it_says() {
    let results = Learn::at(&at(Lesson::Direction, 0)).finish(&common::context()).unwrap();
    let network = asia::network();
    let links = |step| {
        let stop = ROWS.iter().position(|&rows| rows == at(Lesson::Direction, step).rows).unwrap();
        pictures::found_links(&network, &results[stop])
    };
    assert!(at(Lesson::Direction, 0).script().text.contains("half of the true edges are missed"));
    assert_eq!(2 * count(&links(0), EdgeKind::Missing), network.edges().len());
    assert_eq!(count(&links(0), EdgeKind::True), 0);
    let few_rows = &results[ROWS.iter().position(|&rows| rows == at(Lesson::Direction, 0).rows).unwrap()];
    assert!(links(0).iter().all(|edge| edge.weight == few_rows.adjacency(edge.from, edge.to).probability));
    let settled = |step| {
        let edges = links(step).into_iter().filter(|edge| edge.kind == EdgeKind::True);
        edges.map(|edge| network.variables()[edge.to].name.as_str()).sorted().collect_vec()
    };
    assert_eq!(settled(1), ["dysp", "dysp", "either", "either", "xray"]);
    assert_eq!(settled(2), settled(1));
    assert_eq!(count(&links(2), EdgeKind::Undirected), 3);
}

#[test]
fn lesson_three_shows_what_it_says() {
    let step = |step| panels(&at(Lesson::Priors, step), &asia::network());
    let [none, edges, order] = step(0).map(|edges| count(&edges, EdgeKind::True));
    assert!(none < order && order == edges);
    for needless in [1, 2] {
        let [_, edges, order] = step(needless).map(|edges| count(&edges, EdgeKind::False));
        assert!(edges > 0 && order == 0);
    }
    let [.., order] = step(3);
    assert!(count(&order, EdgeKind::Reversed) >= 5 && count(&order, EdgeKind::False) > 0);
    let at_most_rows = |strength| {
        let [.., order] = panels(&Place { rows: 50_000, strength, ..at(Lesson::Priors, 3) }, &asia::network());
        order
    };
    assert!(count(&at_most_rows(10.0), EdgeKind::Reversed) >= 5);
    // The five edges into and out of colliders are those that data can tell.
    let won_back = at_most_rows(0.5);
    assert!(
        count(&won_back, EdgeKind::True) >= 5 && count(&won_back, EdgeKind::False) == 0,
        "{}",
        pictures::tally(&won_back)
    );
    assert!(count(&won_back, EdgeKind::Reversed) > 0);
}

#[test]
fn every_edge_of_lessons_three_and_five_has_its_number_and_its_mark() {
    for (lesson, network) in [(Lesson::Priors, asia::network()), (Lesson::Programs, family::network())] {
        for (step, seed) in (0..lesson.steps().len()).cartesian_product(1..=5) {
            let panels = panels(&Place { seed, ..at(lesson, step) }, &network);
            for (mut edges, forged) in panels.into_iter().zip([None, Some(false), Some(true)]) {
                let is_thinned = pictures::thin_labels(&mut edges).is_some();
                assert_eq!(is_thinned, edges.iter().any(|edge| edge.label.is_empty()));
                let stage = if lesson == Lesson::Priors { pictures::stage() } else { family::stage(forged) };
                let graph = Graph { edges, ..stage };
                let svg = graph.svg();
                for edge in graph.edges.iter().filter(|edge| !edge.label.is_empty() || edge.kind != EdgeKind::True) {
                    // One group is the line, and the other its plate.
                    let groups = svg.matches(&format!("data-part=\"edge {} {}\"", edge.from, edge.to)).count();
                    assert_eq!(groups, 2, "{lesson:?}, step {step}, seed {seed}: {}", graph.describe(edge));
                }
            }
        }
    }
}

#[test]
fn lesson_five_shows_what_it_says() {
    let [undated, dated, forged] = panels(&at(Lesson::Programs, 2), &family::network());
    assert_eq!(pictures::tally(&dated), "7 true");
    assert!(
        count(&undated, EdgeKind::True) < 7 && count(&undated, EdgeKind::False) == 0,
        "{}",
        pictures::tally(&undated)
    );
    assert!(count(&forged, EdgeKind::Reversed) > 0);
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn the_domain_prior_is_that_of_the_paper() {
    let path = common::corpus("discovery/priors/asia-domain.csv");
    let names = asia::network().names();
    let ours =
        asia::domain_beliefs().into_iter().map(|(i, j, belief)| format!("order,{},{},{belief}", names[i], names[j]));
    assert_eq!(ours.collect_vec(), std::fs::read_to_string(path).unwrap().lines().skip(1).collect_vec());
}

#[test]
fn the_oracle_tells_of_its_share_of_the_pairs() {
    let experiment = Experiment::asia(1, Score::K2);
    assert_eq!((experiment.conditions.len(), experiment.trials), (15, 5));
    let pairs = (0..8).cartesian_product(0..8).filter(|(from, to)| from != to).collect_vec();
    assert_eq!(experiment.knowledge(Prior::Edge.told(25), &pairs).edges.len(), 14);
    let truth = experiment.network.edges().into_iter().sorted().collect_vec();
    let [edges, order] = [Prior::Edge, Prior::Order].map(|prior| experiment.knowledge(prior.told(100), &pairs));
    assert_eq!((edges.edges.len(), edges.order.len(), order.edges.len(), order.order.len()), (56, 0, 0, 16));
    for beliefs in [edges.edges, order.order] {
        assert_eq!(
            beliefs.iter().filter(|told| told.belief == 1.0).map(|told| (told.from, told.to)).collect_vec(),
            truth
        );
    }
}

#[test]
fn the_experiment_shows_what_lesson_four_says_on_any_crew() {
    let experiment =
        Experiment { sizes: vec![50, 5_000], ..Experiment::new(asia::network(), &[100], 1, Place::default().score) };
    let curves = experiment.clone().finish(&common::context()).unwrap();
    assert!(curves.is_finished());
    assert_eq!(curves, experiment.finish(&Context::new(Crew::threads(2))).unwrap());
    let mean = |prior: Prior, count, size: usize| curves.counts(prior.told(100), count)[size].y;
    assert!(mean(Prior::Edge, Count::TruePositives, 0) > mean(Prior::Order, Count::TruePositives, 0));
    assert!(mean(Prior::Domain, Count::TruePositives, 1) > mean(Prior::Uniform, Count::TruePositives, 1));
    assert!(mean(Prior::Domain, Count::FalsePositives, 1) < mean(Prior::Uniform, Count::FalsePositives, 1));
    let plot = curves.edge_plot(Prior::Domain.told(0));
    assert_eq!(plot.series.iter().filter(|series| series.name == "True" || series.name == "Reversed").count(), 16);
}

#[test]
fn the_experiment_on_asia_gives_the_published_counts() {
    // The sums over the five sizes of the manual's table. Each cell has a standard error of up to 0.9.
    let published = [
        (Prior::Uniform.told(0), 20.0, 8.4),
        (Prior::Domain.told(0), 26.8, 3.4),
        (Prior::Order.told(25), 23.6, 5.4),
        (Prior::Order.told(100), 25.2, 3.8),
        (Prior::Edge.told(25), 22.2, 6.8),
        (Prior::Edge.told(100), 27.6, 1.4),
        (Prior::EdgeDags.told(100), 28.6, 1.4),
    ];
    let experiment = Experiment {
        conditions: published.map(|(condition, ..)| condition).to_vec(),
        sizes: vec![20, 100, 500, 1_000, 5_000],
        ..Experiment::asia(1, Score::K2)
    };
    let curves = experiment.finish(&Context::new(Crew::threads(2))).unwrap();
    for (condition, right, wrong) in published {
        let sum = |count| curves.counts(condition, count).iter().map(|point| point.y).sum::<f64>();
        let (found, false_ones) = (sum(Count::TruePositives), sum(Count::FalsePositives));
        assert!(found >= right - 3.0 && false_ones <= wrong + 3.0, "{condition}: {found}, {false_ones}");
    }
}

#[test]
fn the_curves_of_a_larger_network_fill_in_table_by_table() {
    let links = (1..13).map(|link| binary(link, vec![link - 1], &[0.9, 0.1]));
    let chain = Network::new([binary(0, vec![], &[0.5])].into_iter().chain(links).collect()).unwrap();
    let mut experiment =
        Experiment { sizes: vec![20, 500], trials: 1, ..Experiment::new(chain, &[100], 1, Score::Bdeu) };
    experiment.conditions.retain(|condition| !condition.prior.is_over_dags());
    assert!(experiment.seconds().unwrap() > 0.0);
    let seen = RefCell::new(Vec::new());
    let curves =
        pollster::block_on(experiment.run(&common::context(), &|so_far| seen.borrow_mut().push(so_far.summary())));
    assert_eq!(seen.borrow()[0], "Unfinished: 3 of 6 discoveries.");
    let curves = curves.unwrap();
    let found = |prior: Prior| curves.counts(prior.told(100), Count::TruePositives)[1].y;
    assert!(found(Prior::Order) > found(Prior::Uniform));
}

#[test]
fn true_answers_to_the_sixth_lessons_questions_direct_every_link() {
    let (network, mut place) = (asia::network(), at(Lesson::Causes, 0));
    let learn = |place: &Place| Learn::at(place).finish(&common::context()).unwrap().remove(0);
    let open = |place: &Place| count(&pictures::found_links(&network, &learn(place)), EdgeKind::Undirected);
    assert!(open(&place) >= 2);
    while let Some(question) = learn(&place).questions().into_iter().find(|question| question.is_telling()) {
        let ends = network.order().into_iter().filter(|own| [question.first, question.second].contains(own));
        place.answers.push(ends.collect_tuple().unwrap());
    }
    assert!(open(&place) == 0 && place.answers.len() <= 4);
    assert_eq!(Place::from_link(&place.link()), place);
}
