//! The result: how far to trust it, and its graph, matrix and list.

use std::rc::Rc;

use itertools::Itertools;
use stemma::{
    analysis::{
        Area, Study,
        discover::{
            Discover, DiscoverStudy, Edit, GraphKind, Link, NOT_CAUSE, Shown, estimate,
            figures::{FAINTEST, Relation},
        },
    },
    beliefs::Comparison,
    discovery::{Estimate, Method, Plan},
    figure::{Graph, Selection, percent},
    text::shorten_apart,
    workspace::Destination,
};
use yew::prelude::*;

use super::{Pair, PairProps, Shared, editing, recording};
use crate::{
    figures::{GraphFigure, MatrixFigure},
    session::use_session,
    widgets::{Check, FileButton, Meter, Select, Slider, Table},
};

pub(super) fn positions(names: &[String], pair: &Option<Pair>) -> Option<(usize, usize)> {
    let (from, to) = pair.as_ref()?;
    names.iter().position(|name| name == from).zip(names.iter().position(|name| name == to))
}

/// Passes on two positions as names. A variable makes no pair with itself.
pub(super) fn naming(on_pair: &Callback<Pair>, names: &[String]) -> Callback<(usize, usize)> {
    let names = names.to_vec();
    crate::widgets::when(on_pair, move |(from, to): (usize, usize)| {
        (from != to).then(|| (names[from].clone(), names[to].clone()))
    })
}

/// A probability, with its Monte Carlo error if it has one.
pub(super) fn spell(Estimate { probability, error }: Estimate) -> String {
    if error > 0.0 { format!("{probability:.3} ± {error:.3}") } else { format!("{probability:.3}") }
}

#[derive(PartialEq, Properties)]
pub(super) struct PlanProps {
    pub plan: Option<Plan>,
}

/// What the result is, or what getting one will take.
#[component]
pub(super) fn Status(PlanProps { plan }: &PlanProps) -> Html {
    let session = use_session();
    let study = session.analysis().discover;
    let is_running = session.is_running::<Discover>();
    let next = plan.as_ref().filter(|_| !session.is_busy() && !study.has_result());
    let next = next.map(|plan| format!("Press Run to start, by the {} method. {}", plan.method, estimate(plan)));
    let status = study.result.as_ref().map(|result| match (result.posterior.converged, is_running) {
        (true, _) => html! { <p class="muted"><strong>{ study.table_name(result.setup.choices.sheet) }</strong>{ " · " }{ result.summary() }</p> },
        (false, true) => html! {
            <div class="notice warn row">
                <p class="grow">{ result.summary() }</p>
                <button onclick={session.callback(|session, _| session.cancel(true))}>{ "Stop and keep this" }</button>
            </div>
        },
        (false, false) => html! {
            <p class="notice warn">
                { result.summary() }
                { result.disagreement().map(|sentence| format!(" {sentence}")) }
                if result.posterior.method != Method::Exact && session.can_run(Area::Discover) { { " A longer run may settle it, and so may beliefs about order." } }
            </p>
        },
    });
    html! {
        <>
            if let Some(about) = study.about() { <p class="muted">{ about }</p> }
            if let Some(next) = next { <p class="notice" role="status">{ next }</p> }
            { status }
        </>
    }
}

/// What was done to the table, and what an edge does not mean.
#[component]
pub(super) fn Remarks() -> Html {
    let Some(result) = use_session().analysis().discover.result.clone() else { return Html::default() };
    html! {
        <>
            <p class="notice">{ NOT_CAUSE }</p>
            if !result.notes.is_empty() {
                <ul class="muted">{ for result.notes.iter().map(|note| html! { <li>{ note }</li> }) }</ul>
            }
        </>
    }
}

/// What is worked out once for each state of the graph's view.
struct Picture {
    shown: Shown,
    graph: Rc<Graph>,
    /// The graph against the known one, if there is one.
    marked: Option<(Rc<Graph>, Comparison)>,
    cycle: Option<String>,
}

impl Picture {
    fn of(study: &DiscoverStudy, kind: GraphKind, as_class: bool) -> Option<Self> {
        // A missed edge is drawn with its probability, however small.
        let floor = if study.known_graph.is_some() { 0.0 } else { FAINTEST };
        let shown = study.result.as_ref()?.shown_down_to(kind, study.threshold, floor);
        let comparison = study.fitting_known_graph().map(|known| shown.comparison(known, as_class));
        let marked = comparison.map(|comparison| (Rc::new(shown.marked(&comparison)), comparison));
        Some(Self { graph: Rc::new(shown.graph()), marked, cycle: shown.cycle_note(), shown })
    }
}

#[component]
pub(super) fn GraphView(PairProps { pair, on_pair }: &PairProps) -> Html {
    let session = use_session();
    let analysis = session.analysis();
    let study = &analysis.discover;
    let (kind, compares, node) = (session.focus().graph, use_state_eq(|| false), use_state_eq(|| None));
    let known = Shared(study.known_graph.clone());
    {
        // A known graph that the user drops is there to be seen. That of simulated rows waits to be asked for.
        let (compares, is_dropped) = (compares.setter(), study.source.as_ref().is_some_and(|source| !source.simulated));
        use_effect_with(known, move |known| compares.set(known.0.is_some() && is_dropped));
    }
    let as_class = use_state_eq(|| false);
    // The layout must not move with the threshold.
    let layout = use_memo((Shared::result(&study.result), kind), |(result, _)| {
        result.0.as_ref().map(|result| result.shown_down_to(kind, FAINTEST, FAINTEST).graph()).unwrap_or_default()
    });
    let key = (Shared::result(&study.result), Shared(study.known_graph.clone()), kind, study.threshold, *as_class);
    let picture = use_memo(key, |_| Picture::of(study, kind, *as_class));
    let Some(Picture { shown, graph, marked, cycle }) = &*picture else { return Html::default() };

    let names = &shown.names;
    let first = node.filter(|&first: &usize| first < names.len());
    let selected = first.map(Selection::Node).or(positions(names, pair).map(|(from, to)| Selection::Edge(from, to)));
    let (on_positions, set_node) = (naming(on_pair, names), node.setter());
    // One node and then another make a pair, so that a pair without an edge can be chosen too.
    let on_select = Callback::from(move |selection| {
        set_node.set(None);
        match (selection, first) {
            (Some(Selection::Edge(from, to)), _) | (Some(Selection::Node(to)), Some(from)) => {
                on_positions.emit((from, to))
            }
            (Some(Selection::Node(first)), None) => set_node.set(Some(first)),
            (None, _) => {}
        }
    });
    let on_use = session.callback(|session, _| crate::network::fit(session));
    let set_threshold = recording(|study: &mut DiscoverStudy, threshold| study.threshold = threshold);
    let against_known = marked.as_ref().filter(|_| *compares).map(|(graph, _)| graph);
    let (drawn, exported) = (against_known.unwrap_or(graph), against_known.is_none().then_some(Area::Discover));
    let remove_known = html! {
        if !analysis.read_only {
            <button class="small" onclick={editing(&session, |_, _| Edit::RemoveKnownGraph)}>{ "Remove the known graph" }</button>
        }
    };
    html! {
        <>
            <div class="row controls">
                <Select<GraphKind> label="Show" options={GraphKind::ALL.map(|kind| (kind, kind.name().into())).to_vec()}
                    value={kind} onchange={session.refocusing(|focus, kind| focus.graph = kind)} />
                <Slider label="Threshold" value={study.threshold} min={FAINTEST} max={1.0} step={FAINTEST}
                    disabled={kind == GraphKind::Best} onchange={session.callback(set_threshold)} />
                <span class="grow" />
                if !analysis.read_only {
                    if study.known_graph.is_none() { <FileButton label="Compare with a known graph" destination={Destination::Study(Area::Discover)} /> }
                    <button disabled={!study.is_current()} onclick={on_use}
                        title="Fit the conditional tables of the graph in view, and query them">{ "Use this network" }</button>
                }
            </div>
            <GraphFigure graph={drawn} layout_of={layout} name="edges" {exported} threshold={shown.threshold} {selected} {on_select} />
            <small>{ shown.sentence() }</small>
            if let Some(key) = shown.key().filter(|_| against_known.is_none()) { <small>{ key }</small> }
            if let Some(cycle) = cycle {
                <p class="notice warn">
                    { cycle }{ " A network made from them leaves out the least probable edge of each cycle." }
                </p>
            }
            if let Some((_, comparison)) = marked {
                <div class="row">
                    <p class="grow">{ format!("Against the known graph: {comparison}") }</p>
                    <Check label="As an equivalence class" checked={*as_class} onchange={as_class.setter().to_callback()} />
                    <Check label="Mark in the graph" checked={*compares} onchange={compares.setter().to_callback()} />
                    { remove_known }
                </div>
            } else if let Some(misfit) = study.known_graph_misfit() {
                <div class="notice warn row"><p class="grow">{ misfit }</p>{ remove_known }</div>
            }
        </>
    }
}

#[component]
pub(super) fn MatrixView(PairProps { pair, on_pair }: &PairProps) -> Html {
    let result = use_session().analysis().discover.result.clone();
    let relation = use_state_eq(Relation::default);
    let matrix = use_memo((Shared::result(&result), *relation), |(result, relation)| {
        result.0.as_ref().map(|result| result.matrix(*relation)).unwrap_or_default()
    });
    let Some(result) = result else { return Html::default() };
    let (names, draws) = (&result.posterior.names, result.posterior.ancestry.draws);
    let options = [
        (Relation::Edge, "Edges"),
        (Relation::Adjacency, "Edges in either direction"),
        (Relation::Ancestry, "Ancestry"),
    ];
    html! {
        <>
            <div class="row controls">
                <Select<Relation> label="Show"
                    options={options.map(|(relation, title)| (relation, title.into())).to_vec()}
                    value={*relation} onchange={relation.setter().to_callback()} />
                if *relation == Relation::Ancestry {
                    <p class="muted">{match draws {
                        0 => "No graphs were drawn for this result, so it has no ancestry.".to_owned(),
                        _ => format!("From {draws} drawn graphs. Choose a cell to see its error."),
                    }}</p>
                }
            </div>
            <MatrixFigure {matrix} name="matrix" selected={positions(names, pair)} on_select={naming(on_pair, names)} />
        </>
    }
}

/// Whether two variables are joined, apart from which way.
#[component]
pub(super) fn PairList(PairProps { on_pair, .. }: &PairProps) -> Html {
    let study = use_session().analysis().discover;
    let result = study.result.clone();
    // Each link, and whether it is in the default graph.
    let pairs = use_memo((Shared::result(&result), study.threshold), |_| {
        let Some(result) = &result else { return Vec::new() };
        let Shown { links, weaker, .. } = result.shown_down_to(GraphKind::Links, study.threshold, FAINTEST);
        let weaker = weaker.into_iter().filter(|link| link.either_way.probability >= FAINTEST);
        let pairs = links.into_iter().map(|link| (link, true)).chain(weaker.map(|link| (link, false)));
        pairs
            .sorted_by(|(one, _), (other, _)| other.either_way.probability.total_cmp(&one.either_way.probability))
            .collect()
    });
    let Some(result) = result else { return Html::default() };
    let (rows, on_positions) = (pairs.len(), naming(on_pair, &result.posterior.names));
    let names = shorten_apart(result.posterior.names.iter().map(String::as_str), 40);
    let row = Callback::from(move |index: usize| {
        let (Link { from, to, edge, either_way: either, is_directed }, is_in_view) = pairs[index];
        let drawn = match (is_in_view, is_directed) {
            (true, true) => "an arrow",
            (true, false) => "no arrow",
            (false, _) => "not drawn",
        };
        let (parent, child) = (&names[from], &names[to]);
        html! {
            <>
                <td>
                    <button class="link" onclick={on_positions.reform(move |_| (from, to))}>
                        { format!("{parent} and {child}") }
                    </button>
                </td>
                <td><Meter value={either.probability} /></td>
                <td>{ format!("{parent} → {child}") }</td>
                <td class="number">{ percent(edge.probability / either.probability) }</td>
                <td class="number">{ spell(edge) }</td>
                <td class="number">{ result.posterior.ancestor(from, to).map(spell) }</td>
                <td>{ drawn }</td>
                <td class="number">{ result.size(from, to).map(|size| size.label()) }</td>
            </>
        }
    });
    let columns = [
        "Pair",
        "Present",
        "Likelier direction",
        "That way, if present",
        "That edge",
        "Any path that way",
        "In the graph",
        "Size",
    ];
    html! {
        <div class="card">
            <p>{ "The data often shows that two variables are joined, and leaves the direction open. \
                  A direction near 50% is a question for your beliefs." }</p>
            <Table label="Presence and direction" columns={columns.map(AttrValue::from).to_vec()} {rows} {row} />
        </div>
    }
}
