//! A graph to pan, zoom, search and click.

use std::rc::Rc;

use stemma::{
    analysis::Area,
    figure::{Arrange, Arrangement, Drawing, Figure, Graph, Layout, Rectangle, Selection},
    text::printable,
};
use web_sys::{Element, HtmlInputElement};
use yew::prelude::*;

use super::{
    Same, embed,
    frame::{Frame, Renderers},
    viewport::{Viewport, arrow, outline},
};
use crate::session::use_session;

#[derive(Clone, Properties, PartialEq)]
pub struct Props {
    /// With its weak edges too, so that its nodes stay put when the threshold moves.
    pub graph: Rc<Graph>,
    /// The stem of the saved files' names.
    pub name: AttrValue,
    /// The study whose exported picture this is, if it is one.
    #[prop_or_default]
    pub exported: Option<Area>,
    #[prop_or_default]
    pub threshold: f64,
    #[prop_or_default]
    pub selected: Option<Selection>,
    #[prop_or_default]
    pub on_select: Callback<Option<Selection>>,
    /// Gets a node and a state when one of the bars in a node is clicked.
    #[prop_or_default]
    pub on_share: Callback<(usize, usize)>,
    /// Another graph with the same nodes, whose positions to keep.
    #[prop_or_default]
    pub layout_of: Option<Rc<Graph>>,
    /// Whether it opens whole, however small that makes it.
    #[prop_or_default]
    pub opens_fitted: bool,
    /// The text in its search box, if that is to outlast it.
    #[prop_or_default]
    pub search: Option<UseStateHandle<String>>,
}

/// The graph as it is shown, in a form that callbacks can keep.
struct Scene {
    props: Props,
    layout: Rc<Layout>,
}

impl Scene {
    fn drawing(&self) -> Drawing<'_> {
        Drawing { threshold: self.props.threshold, ..Drawing::new(&self.props.graph, &self.layout) }
    }

    fn click(&self, event: &MouseEvent) {
        let target = event.target_dyn_into::<Element>().and_then(|target| target.closest("[data-part]").ok()?);
        let part = target.and_then(|target| target.get_attribute("data-part")).unwrap_or_default();
        let (kind, numbers) = part.split_once(' ').unwrap_or_default();
        let numbers: Vec<usize> = numbers.split(' ').filter_map(|number| number.parse().ok()).collect();
        match (kind, &numbers[..]) {
            // The second click of a double click would take the evidence back.
            ("share", _) if event.detail() > 1 => {}
            ("share", &[node, state]) => self.props.on_share.emit((node, state)),
            ("node", &[node]) => self.props.on_select.emit(Some(Selection::Node(node))),
            ("edge", &[from, to]) => self.props.on_select.emit(Some(Selection::Edge(from, to))),
            _ => self.props.on_select.emit(None),
        }
    }

    /// Acts on a key, and gives the node that the cursor is then on.
    fn press(&self, event: &KeyboardEvent, cursor: Option<usize>) -> Option<usize> {
        let Props { graph, threshold, selected, on_select, on_share, .. } = &self.props;
        if let Some((across, down)) = arrow(event) {
            let Some(node) = cursor else { return self.layout.first() };
            return self.layout.neighbour(node, across, down).or(cursor);
        }
        let node = cursor?;
        match event.key().as_str() {
            "Enter" | " " => on_select.emit(Some(Selection::Node(node))),
            "Escape" => on_select.emit(None),
            "e" | "E" => {
                let own = graph.edges_at(*threshold).into_iter().filter(|edge| edge.from == node || edge.to == node);
                let own: Vec<Selection> = own.map(|edge| Selection::Edge(edge.from, edge.to)).collect();
                let next = own.iter().position(|edge| Some(*edge) == *selected).map_or(0, |at| (at + 1) % own.len());
                on_select.emit(own.get(next).copied());
            }
            key => match key.parse::<usize>() {
                Ok(digit) if (1..=graph.nodes[node].shares.len()).contains(&digit) => on_share.emit((node, digit - 1)),
                _ => return cursor,
            },
        }
        event.prevent_default();
        cursor
    }

    /// The selected edge in words, or else the node under the cursor.
    fn status(&self, cursor: Option<usize>) -> String {
        let Props { graph, threshold, selected, .. } = &self.props;
        let edges = graph.edges_at(*threshold);
        let edge = edges.into_iter().find(|edge| *selected == Some(Selection::Edge(edge.from, edge.to)));
        let words = match (edge, cursor) {
            (Some(edge), _) if cursor.is_none_or(|node| node == edge.from || node == edge.to) => graph.describe(edge),
            (_, Some(node)) => graph.nodes[node].describe().replace('\n', " · "),
            _ => String::new(),
        };
        printable(&words).into_owned()
    }
}

impl Figure for Scene {
    fn svg(&self) -> String {
        self.drawing().svg()
    }

    fn table(&self) -> impl Iterator<Item = Vec<String>> {
        self.props.graph.table_at(self.props.threshold)
    }
}

/// A graph with more nodes than this is laid out in a worker, and only the part in view is drawn.
const LARGE: usize = 150;
/// That part reaches this far past the window, so that a little scrolling draws nothing anew.
const MARGIN: f64 = 300.0;

#[component]
pub fn GraphFigure(props: &Props) -> Html {
    let session = use_session();
    let shaping =
        props.layout_of.as_ref().filter(|other| other.nodes.len() == props.graph.nodes.len()).unwrap_or(&props.graph);
    let at_once =
        use_memo(Same(shaping.clone()), |Same(graph)| (graph.nodes.len() <= LARGE).then(|| Rc::new(Layout::of(graph))));
    let arranged = use_state(|| None::<Rc<Layout>>);
    {
        let arranged = arranged.setter();
        use_effect_with(Same(shaping.clone()), move |Same(graph)| {
            if graph.nodes.len() > LARGE {
                session.run(Arrange(graph.clone()), move |_, layout| arranged.set(Some(Rc::new(layout))));
            }
        });
    }
    // An earlier layout of as many nodes serves until the new one comes, and keeps the user's place and zoom.
    let fitting = arranged.as_ref().filter(|layout| layout.boxes().len() == props.graph.nodes.len());
    match (*at_once).clone().or(fitting.cloned()) {
        Some(layout) => html! { <Arranged props={props.clone()} layout={Same(layout)} /> },
        None => html! { <p class="empty">{ "Arranging the graph." }</p> },
    }
}

#[derive(Properties, PartialEq)]
struct ArrangedProps {
    props: Props,
    layout: Same<Layout>,
}

#[component]
fn Arranged(ArrangedProps { props, layout: Same(layout) }: &ArrangedProps) -> Html {
    let Props { graph, name, threshold, selected, .. } = props;
    let drawn_part = use_state_eq(Rectangle::default);
    let window = (graph.nodes.len() > LARGE).then_some(*drawn_part);
    let on_view = Callback::from(move |view: Rectangle| {
        let is_covered = drawn_part.covers(view) && drawn_part.width < view.width + 3.0 * MARGIN;
        if window.is_some() && !is_covered {
            drawn_part.set(view.grown(MARGIN));
        }
    });
    let scene = Rc::new(Scene { props: props.clone(), layout: layout.clone() });
    let (query, moved, scale) =
        (use_state_eq(String::new), use_state_eq(|| None::<usize>), use_state_eq(|| (1.0, 1.0)));
    let query = props.search.clone().unwrap_or(query);
    let found = graph.search(&query);
    let layout = use_memo((Same(layout.clone()), scale.1), |(Same(layout), widening)| layout.widened(*widening));
    let svg = use_memo(
        (Same(graph.clone()), Same(Rc::clone(&layout)), *threshold, *selected, found.clone(), window, *scale),
        |_| {
            embed(
                Drawing {
                    selected: *selected,
                    found: &found,
                    window,
                    scale: scale.0,
                    layout: &layout,
                    ..scene.drawing()
                }
                .svg(),
            )
        },
    );

    let exists = |node: &usize| *node < graph.nodes.len();
    let chosen = selected.map(|(Selection::Node(node) | Selection::Edge(_, node))| node).filter(exists);
    let cursor = moved.filter(exists);
    {
        // A choice made elsewhere, as in a table, takes the cursor along.
        let (moved, stays) =
            (moved.setter(), matches!(selected, Some(Selection::Edge(from, _)) if cursor == Some(*from)));
        use_effect_with(*selected, move |_| {
            if chosen.is_some() && !stays {
                moved.set(chosen);
            }
        });
    }
    let on_click = {
        let scene = scene.clone();
        move |event: MouseEvent| scene.click(&event)
    };
    let status = scene.status(cursor);
    let frame = |content: Html| {
        html! { <Frame {name} exported={props.exported} title={graph.title.clone()} source={Renderers::of(&scene)} {status}>{content}</Frame> }
    };
    // A lesson's small graph fills its column, and leaves the arrow keys to the lesson.
    if matches!(graph.arrangement, Arrangement::Fixed(_)) {
        return frame(html! { <div class="figure-still" onclick={on_click}>{(*svg).clone()}</div> });
    }

    let on_key = {
        let (scene, moved) = (scene.clone(), moved.setter());
        move |event: KeyboardEvent| moved.set(scene.press(&event, cursor))
    };
    let oninput = {
        let (graph, query, moved) = (graph.clone(), query.setter(), moved.setter());
        move |event: InputEvent| {
            let text = event.target_unchecked_into::<HtmlInputElement>().value();
            moved.set(graph.search(&text).first().copied());
            query.set(text);
        }
    };
    let turn = found.iter().position(|&node| Some(node) == cursor);
    let onkeydown = {
        let (moved, next) = (moved.setter(), found.get(turn.map_or(0, |turn| (turn + 1) % found.len())).copied());
        move |event: KeyboardEvent| {
            if event.key() == "Enter" {
                moved.set(next);
            }
        }
    };
    let tally = match turn {
        _ if query.trim().is_empty() => String::new(),
        Some(turn) => format!("{} of {}", turn + 1, found.len()),
        None => format!("{} found", found.len()),
    };
    let tools = html! {
        <>
            <input type="search" autocomplete="off" aria-label="Search the graph" placeholder="Search" value={(*query).clone()} {oninput} {onkeydown} />
            <span class="figure-status" aria-live="polite">{tally}</span>
        </>
    };
    let label =
        format!("{}. Arrow keys move between nodes, Enter selects one, and E steps through its edges.", graph.title);
    let reveal = cursor.or(layout.first().filter(|_| !props.opens_fitted)).map(|node| scene.layout.boxes()[node]);
    frame(html! {
        <Viewport key={graph.nodes.len()} size={scene.drawing().size()} {label} {reveal} {tools} {on_view} {on_key}
            opens_fitted={props.opens_fitted} on_scale={scale.setter().to_callback()} on_click={move |(event, _)| on_click(event)}>
            {(*svg).clone()}
            <g>{for cursor.map(|node| outline("figure-cursor", layout.boxes()[node].grown(5.0)))}</g>
        </Viewport>
    })
}
