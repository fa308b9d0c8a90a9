use itertools::Itertools;
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use stemma::figure::{Arrangement, Drawing, Edge, Graph, Layout, Node, Rectangle};

use super::{corpus_network, seeded};

/// With cycles, pairs in both directions, loops, lone nodes and boxes of many sizes.
fn tangle(seed: u64, arrangement: Arrangement) -> Graph {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let count = random.random_range(1..40);
    let nodes = (0..count).map(|_| Node {
        detail: "detail".repeat(random.random_range(0..2)),
        time: random
            .random_bool(0.8)
            .then(|| jiff::Timestamp::from_second(86_400 * random.random_range(0..60)).unwrap()),
        ..Node::new("n".repeat(random.random_range(1..30)))
    });
    let nodes = nodes.collect();
    let edges = (0..random.random_range(0..2 * count))
        .map(|_| Edge::new(random.random_range(0..count), random.random_range(0..count), random.random()));
    Graph { nodes, edges: edges.collect(), arrangement, ..Graph::default() }
}

fn tree(count: usize) -> Graph {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let edges = (1..count).map(|child| Edge::new(random.random_range(child.saturating_sub(9)..child), child, 1.0));
    Graph {
        nodes: (0..count).map(|node| Node::new(node.to_string())).collect(),
        edges: edges.collect(),
        ..Graph::default()
    }
}

/// Points along path data of the commands M, V and C.
fn trace(data: &str) -> Vec<(f64, f64)> {
    let mut points: Vec<(f64, f64)> = Vec::new();
    for numbers in data.split(['M', 'V', 'C']).skip(1) {
        let numbers: Vec<f64> = numbers.split(' ').map(|number| number.parse().unwrap()).collect();
        let (x, y) = points.last().copied().unwrap_or_default();
        let steps = (1..=40).map(|step| f64::from(step) / 40.0);
        match numbers[..] {
            [x, y] => points.push((x, y)),
            [end] => points.extend(steps.map(|t| (x, y + t * (end - y)))),
            [x1, y1, x2, y2, x3, y3] => points.extend(steps.map(|t| {
                let s = 1.0 - t;
                let blend = |a, b, c, d| s * s * s * a + 3.0 * s * s * t * b + 3.0 * s * t * t * c + t * t * t * d;
                (blend(x, x1, x2, x3), blend(y, y1, y2, y3))
            })),
            _ => panic!("unexpected path {data}"),
        }
    }
    points
}

fn assert_clean(graph: &Graph) {
    let layout = Layout::of(graph);
    let drawing = Drawing::new(graph, &layout);
    let (svg, (width, height)) = (drawing.svg(), drawing.size());
    let is_inside = |x: f64, y: f64| (0.0..=width).contains(&x) && (0.0..=height).contains(&y);
    assert!(layout.boxes().iter().all(|frame| is_inside(frame.x, frame.y) && is_inside(frame.right(), frame.bottom())));
    assert!(layout.boxes().iter().array_combinations().all(|[a, b]| !a.grown(10.0).overlaps(b)), "nodes overlap");

    let document = roxmltree::Document::parse(&svg).unwrap();
    let edges =
        document.descendants().filter_map(|group| Some((group.attribute("data-part")?.strip_prefix("edge ")?, group)));
    let mut drawn = 0;
    for (ends, group) in edges {
        let points = trace(group.children().find_map(|child| child.attribute("d")).unwrap());
        let dot = |&(x, y): &(f64, f64)| Rectangle { x, y, width: 0.0, height: 0.0 };
        let (from, to) =
            ends.split(' ').map(|end| layout.boxes()[end.parse::<usize>().unwrap()]).collect_tuple().unwrap();
        assert!(from.grown(1.0).overlaps(&dot(&points[0])) && to.grown(11.0).overlaps(&dot(points.last().unwrap())));
        for point in &points {
            assert!(is_inside(point.0, point.1), "edge {ends} leaves the figure");
            assert!(
                !layout.boxes().iter().any(|frame| frame.grown(-0.2).overlaps(&dot(point))),
                "edge {ends} meets a node"
            );
        }
        drawn += 1;
    }
    assert_eq!(drawn, graph.edges.iter().filter(|edge| edge.from != edge.to).count());
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn no_edge_runs_through_a_node_and_no_nodes_overlap(seed: u64) {
        assert_clean(&tangle(seed, Arrangement::Layered));
        assert_clean(&tangle(seed, Arrangement::Timeline));
    }

    #[test]
    fn a_timeline_never_goes_back(seed: u64) {
        let graph = tangle(seed, Arrangement::Timeline);
        let layout = Layout::of(&graph);
        let dated = graph.nodes.iter().zip(layout.boxes()).filter_map(|(node, frame)| Some((node.time?, frame.centre().1)));
        prop_assert!(dated.array_combinations().all(|[a, b]| a.0 == b.0 || a.1 == b.1 || (a.0 < b.0) == (a.1 < b.1)));
    }

    #[test]
    fn the_threshold_moves_no_node(seed: u64) {
        let graph = tangle(seed, Arrangement::Layered);
        let [low, high] = [0.1, 0.9].map(|threshold| graph.svg_at(threshold));
        let nodes = |svg: &str| svg[svg.find("<g data-part=\"node 0\"").unwrap()..].to_owned();
        prop_assert_eq!(nodes(&low), nodes(&high));
        let strong = graph.edges.iter().filter(|edge| edge.weight >= 0.9 && edge.from != edge.to);
        prop_assert_eq!(high.matches("data-part=\"edge").count(), strong.count());
    }
}

#[test]
fn a_tree_points_down_and_has_no_crossing() {
    let graph = tree(500);
    let layout = Layout::of(&graph);
    let lines =
        graph.edges.iter().map(|edge| [edge.from, edge.to].map(|end| layout.boxes()[end].centre())).collect_vec();
    assert!(lines.iter().all(|[from, to]| from.1 < to.1));
    let cross = |[a, b]: [&[(f64, f64); 2]; 2]| a[0].1 == b[0].1 && (a[0].0 - b[0].0) * (a[1].0 - b[1].0) < 0.0;
    assert!(!lines.iter().array_combinations().any(cross));
}

#[test]
fn a_branch_sits_just_above_the_node_that_it_feeds() {
    // A chain from 0 to 5, and two roots that share two children, of which one feeds the chain's end.
    let links = [(0, 1), (1, 2), (2, 3), (3, 4), (4, 5), (6, 8), (6, 9), (7, 8), (7, 9), (9, 5)];
    let graph = Graph { edges: links.map(|(from, to)| Edge::new(from, to, 1.0)).into(), ..tree(10) };
    let levels = Layout::of(&graph).boxes().iter().map(|frame| frame.y).collect_vec();
    assert_eq!(levels[6..], [levels[3], levels[3], levels[4], levels[4]]);
}

#[test]
fn lone_nodes_fill_a_screen_and_not_one_row() {
    let graph = Graph { edges: Vec::new(), ..tree(200) };
    let (width, height) = Drawing::new(&graph, &Layout::of(&graph)).size();
    assert!((1.0..3.0).contains(&(width / height)), "{width} by {height}");
}

#[test]
fn a_long_chain_and_a_complete_graph_are_drawn() {
    let chain = Graph { edges: (1..2000).map(|child| Edge::new(child - 1, child, 1.0)).collect(), ..tree(2000) };
    assert!(Layout::of(&chain).boxes().is_sorted_by(|a, b| a.y < b.y && a.centre().0 == b.centre().0));
    let edges = (0..120).array_combinations().map(|[from, to]| Edge::new(from, to, 1.0)).collect();
    assert!(Graph { edges, ..tree(120) }.svg_at(0.5).contains("The strongest 2500 of 7140 edges"));
}

#[test]
fn arrow_keys_reach_every_node() {
    let layout = Layout::of(&tangle(3, Arrangement::Layered));
    let (mut reached, mut next) = (vec![layout.first().unwrap()], 0);
    while let Some(&node) = reached.get(next) {
        let steps = [(1, 0), (-1, 0), (0, 1), (0, -1)].map(|(across, down)| layout.neighbour(node, across, down));
        reached = reached.into_iter().chain(steps.into_iter().flatten()).unique().collect();
        next += 1;
    }
    assert_eq!(reached.len(), layout.boxes().len());
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn benchmark_networks_are_drawn_cleanly() {
    for name in ["insurance", "alarm", "hepar2", "andes"] {
        let network = corpus_network(&format!("networks/{name}.bif"));
        assert_clean(&network.graph(&Default::default(), None));
    }
}
