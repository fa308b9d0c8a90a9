use itertools::Itertools;
use proptest::prelude::*;
use roxmltree::Document;
use stemma::figure::{
    Axis, Badge, Bar, Bars, Edge, EdgeKind, Figure, Graph, Guide, Matrix, Node, Plot, Point, Series, Share, number,
    percent,
};

use super::seeded;

/// Every kind of figure, with this text wherever text goes and these numbers wherever numbers do.
fn all(text: &str, [a, b, c]: [f64; 3], log: bool) -> [String; 4] {
    let text = || text.to_owned();
    let node = Node {
        detail: text(),
        tooltip: text(),
        badges: vec![Badge { text: text(), ..Badge::default() }; 5],
        shares: vec![Share { label: text(), probability: Some(0.3), observed: false, is_set: false }; 14],
        ..Node::new(text())
    };
    let edges = vec![Edge { label: text(), kind: EdgeKind::False, ..Edge::new(0, 1, 0.9) }, Edge::new(0, 7, 1.0)];
    let axis = Axis { log, ..Axis::new(text()) };
    let points = vec![Point { x: a, y: b, error: c, label: text() }, Point::new(b, c), Point::new(c, c)];
    let series = [Series::line, Series::band, Series::scatter].map(|make| make(text(), points.clone())).into();
    let guides = vec![Guide::Diagonal, Guide::Horizontal(a), Guide::Vertical(b)];
    let (rows, columns) = (vec![text()], vec![text(); 3]);
    [
        Graph { title: text(), nodes: vec![node; 2], edges, ..Graph::default() }.svg(),
        Plot { title: text(), x: axis.clone(), y: axis.clone(), series, guides }.svg(),
        Bars { title: text(), axis, bars: vec![Bar { error: c, ..Bar::new(text(), a) }, Bar::new(text(), b)] }.svg(),
        Matrix {
            title: text(),
            row_title: text(),
            column_title: text(),
            rows,
            columns,
            values: vec![a, b, c],
            range: None,
        }
        .svg(),
    ]
}

fn texts(svg: &str) -> Vec<String> {
    let document = Document::parse(svg).unwrap();
    document
        .descendants()
        .filter(|node| node.has_tag_name("text"))
        .filter_map(|node| Some(node.text()?.to_owned()))
        .collect()
}

fn assert_sound(svg: &str) {
    let document = Document::parse(svg).unwrap();
    for element in document.descendants().filter(|node| node.is_element()) {
        assert!(["svg", "g", "title", "rect", "path", "text"].contains(&element.tag_name().name()));
        for attribute in element.attributes().filter(|attribute| attribute.name() != "aria-label") {
            assert!(!attribute.name().starts_with("on") && attribute.name() != "href");
            assert!(!attribute.value().contains("NaN") && !attribute.value().contains("inf"), "{attribute:?}");
        }
    }
}

#[test]
fn hostile_names_stay_text() {
    for name in ["<script>a</script>", "\" onload=\"a", "&amp;]]><a href='b'>", "https://example.org"] {
        for svg in all(name, [0.1, 0.5, 0.9], false) {
            assert_sound(&svg);
            assert!(texts(&svg).contains(&name.to_owned()), "{name}");
        }
    }
}

#[test]
fn empty_figures_are_documents() {
    [Graph::default().svg(), Plot::default().svg(), Bars::default().svg(), Matrix::default().svg()]
        .iter()
        .for_each(|svg| assert_sound(svg));
}

fn any_number() -> impl Strategy<Value = f64> {
    prop_oneof![prop::num::f64::ANY, -2.0..2.0, prop::sample::select(vec![0.0, 1.0, f64::NAN, f64::INFINITY])]
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_text_and_numbers_give_a_sound_document(text in "(?s).{0,40}", numbers in prop::array::uniform3(any_number()), log: bool) {
        all(&text, numbers, log).iter().for_each(|svg| assert_sound(svg));
    }
}

#[test]
fn ticks_are_round_numbers() {
    let ticks = |x: Axis, ends: [f64; 2]| {
        let series = vec![Series::line("", ends.map(|x| Point::new(x, 0.0)).into())];
        texts(&Plot { x, y: Axis::unit(""), series, ..Plot::default() }.svg()).join(" ")
    };
    assert_eq!(ticks(Axis::new(""), [0.03, 0.29]), "0 0.2 0.4 0.6 0.8 1.0 0 0.05 0.10 0.15 0.20 0.25 0.30");
    assert!(ticks(Axis::log(""), [10.0, 50_000.0]).ends_with("1.0 10 100 1000 10k"));
    assert!(ticks(Axis::log(""), [0.1, 2.0]).ends_with("1.0 0.1 0.2 0.5 1 2"));
    assert!(ticks(Axis::new(""), [-3.0, 38.0]).ends_with("1.0 -10 0 10 20 30 40"));
}

#[test]
fn edge_kinds_differ_without_their_colours() {
    use EdgeKind::*;
    let colourless = [True, Reversed, False, Missing, Borrowed, Undirected].map(|kind| {
        let edges = vec![Edge { kind, ..Edge::new(0, 1, 1.0) }];
        let svg = Graph { nodes: vec![Node::new("a"); 2], edges, ..Graph::default() }.svg();
        assert!(texts(&svg).contains(&kind.name().to_owned()));
        let document = Document::parse(&svg).unwrap();
        let parts = document
            .descendants()
            .filter(|node| node.parent().is_some_and(|group| group.attribute("data-part") == Some("edge 0 1")));
        parts.map(|part| format!("{} {:?}", part.tag_name().name(), part.attribute("stroke-dasharray"))).join(",")
    });
    assert!(colourless.iter().all_unique(), "{colourless:?}");
}

#[test]
fn a_large_matrix_is_a_few_shapes() {
    let names = (0..441).map(|name| name.to_string()).collect_vec();
    let values = (0..441 * 441)
        .map(|cell| if cell % 442 == 0 { f64::NAN } else { f64::from(cell * 37 % 101) / 100.0 })
        .collect();
    let matrix = Matrix { rows: names.clone(), columns: names, values, ..Matrix::default() };
    assert!(matrix.svg().matches("<path").count() < 25);
    assert_eq!(matrix.table().nth(1).unwrap(), ["0", "1", "0.37"]);
    assert_eq!(matrix, matrix.clone());
}

#[test]
fn search_looks_at_all_of_a_node_in_any_case() {
    let nodes = vec![Node::new("Alpha"), Node { tooltip: "3fALPha".into(), ..Node::new("beta") }, Node::new("gamma")];
    let graph = Graph { nodes, ..Graph::default() };
    assert_eq!((graph.search(" alpha"), graph.search("")), (vec![0, 1], vec![]));
}

#[test]
fn rounding_never_claims_certainty() {
    assert_eq!([0.0, 1e-9, 0.25, 1.0 - 1e-9, 1.0].map(percent), ["0%", "<0.1%", "25.0%", ">99.9%", "100%"]);
    assert_eq!([100.0, 0.12345, -1e-9].map(number), ["100", "0.123", "0"]);
}

#[test]
fn a_plots_legend_leaves_out_a_series_with_nothing_drawn() {
    let series = [("drawn", 1.0), ("blank", f64::NAN)].map(|(name, y)| Series::line(name, vec![Point::new(1.0, y)]));
    let svg = Plot { series: series.into(), ..Plot::default() }.svg();
    assert!(svg.contains(">drawn</text>") && !svg.contains("blank"));
}
