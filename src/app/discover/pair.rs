//! One pair of variables: what the result says of it, and what the user believes.

use stemma::{
    analysis::discover::{Edit, Setup},
    beliefs::{Claim, Odds, Statement},
    discovery::Posterior,
    text::shorten_apart,
};
use yew::prelude::*;

use super::{
    PairProps, editing,
    result::{positions, spell},
};
use crate::{
    session::{Session, use_session},
    widgets::{Card, Number, Select},
};

/// What a new soft belief starts at.
const FIRST_BELIEF: f64 = 0.9;
/// The card repeats each name six times, so letters stand for the names if one is longer than this.
const LONGEST_NAME: usize = 20;
/// How much of a name is shown beside its letter.
const LONGEST_KEY: usize = 140;

/// One of the two variables.
#[derive(Clone, Copy)]
struct End<'a> {
    name: &'a str,
    /// What the card calls it.
    shown: &'a str,
}

#[component]
pub(super) fn Editor(PairProps { pair, on_pair }: &PairProps) -> Html {
    let session = use_session();
    let analysis = session.analysis();
    let study = &analysis.discover;
    let variables = study.variables();
    let Some((first, second)) = positions(&variables, pair).or((variables.len() > 1).then_some((0, 1))) else {
        return Html::default();
    };
    let (one, other) = (variables[first].clone(), variables[second].clone());
    let options: Vec<(String, AttrValue)> = variables.iter().map(|name| (name.clone(), name.clone().into())).collect();
    // Choosing the other side's variable swaps the two.
    let replace = |is_first: bool| {
        let (kept, replaced) = if is_first { (other.clone(), one.clone()) } else { (one.clone(), other.clone()) };
        on_pair.reform(move |name: String| {
            let kept = if name == kept { &replaced } else { &kept }.clone();
            if is_first { (name, kept) } else { (kept, name) }
        })
    };
    let is_lettered = [&one, &other].iter().any(|name| name.chars().count() > LONGEST_NAME);
    let end = |name, letter| End { name, shown: if is_lettered { letter } else { name } };
    let (a, b) = (end(one.as_str(), "A"), end(other.as_str(), "B"));
    let keys = shorten_apart([a.name, b.name], LONGEST_KEY);
    let choice = |label: &str, end: End, key: &String, onchange: Callback<String>| {
        let label = if is_lettered { format!("{label}, {}", end.shown) } else { label.to_owned() };
        let hint = is_lettered.then(|| AttrValue::from(key.clone()));
        html! { <Select<String> {label} options={options.clone()} value={end.name.to_owned()} {hint} {onchange} /> }
    };
    let found = study.result.as_ref().and_then(|result| {
        let (from, to) = positions(&result.posterior.names, &Some((one.clone(), other.clone())))?;
        Some(probabilities(&result.posterior, (from, a.shown), (to, b.shown)))
    });
    html! {
        <Card title="A pair">
            if pair.is_none() { <small>{ "Click an edge, two nodes or a cell of a matrix, or choose here." }</small> }
            <div class={if is_lettered { "stack" } else { "halves" }}>
                { choice("First variable", a, &keys[0], replace(true)) }
                { choice("Second variable", b, &keys[1], replace(false)) }
            </div>
            { found }
            if !analysis.read_only {
                { order(&session, &study.setup, a, b) }
                { edge(&session, &study.setup, a, b) }
                { edge(&session, &study.setup, b, a) }
            }
        </Card>
    }
}

fn probabilities(posterior: &Posterior, (from, one): (usize, &str), (to, other): (usize, &str)) -> Html {
    let lines = [
        ("Joined either way".to_owned(), Some(posterior.adjacency(from, to))),
        (format!("{one} → {other}"), Some(posterior.edge(from, to))),
        (format!("{other} → {one}"), Some(posterior.edge(to, from))),
        (format!("{one} is an ancestor"), posterior.ancestor(from, to)),
        (format!("{other} is an ancestor"), posterior.ancestor(to, from)),
    ];
    let line = |(words, estimate): (String, Option<_>)| {
        Some(html! { <><dt>{ words }</dt><dd class="number">{ spell(estimate?) }</dd></> })
    };
    html! { <dl class="figures-of-pair">{ for lines.into_iter().filter_map(line) }</dl> }
}

/// The firmest claim about the order of two variables, or about an edge.
fn claim(setup: &Setup, from: &str, to: &str, about_order: bool) -> Option<Claim> {
    let said = setup.priors.statements.iter().filter(|said| said.from == from && said.to == to);
    let claims = said.map(|said| said.claim).filter(|claim| claim.is_about_order() == about_order);
    claims.max_by_key(|claim| claim.belief().is_none())
}

fn belief_field(session: &Session, words: String, statement: Statement, odds: Odds) -> Html {
    let value = statement.claim.belief().unwrap_or_default();
    let onchange = editing(session, move |_, belief| {
        let claim = if statement.claim.is_about_order() { Claim::Order(belief) } else { Claim::Edge(belief) };
        Edit::State(Statement { claim, ..statement.clone() })
    });
    html! { <Number label={format!("Belief in {words}")} {value} min={0.0} max={1.0} hint={format!("Odds: {odds}")} {onchange} /> }
}

fn order(session: &Session, setup: &Setup, one: End, other: End) -> Html {
    let (forth, back) = (claim(setup, one.name, other.name, true), claim(setup, other.name, one.name, true));
    let firmness = |claim: Option<Claim>| claim.map_or(-1.0, |claim| claim.belief().unwrap_or(2.0));
    let is_forth = firmness(forth) >= firmness(back);
    let (from, to, said, reverse) = if is_forth { (one, other, forth, back) } else { (other, one, back, forth) };
    let option = |from: End, to: End, is_hard: bool| {
        let (claim, verb) =
            if is_hard { (Claim::Before, "must come") } else { (Claim::Order(FIRST_BELIEF), "likely comes") };
        (Some(Statement::new(from.name, to.name, claim)), format!("{} {verb} first", from.shown).into())
    };
    let tier = |name: &str| setup.priors.tiers.iter().position(|tier| tier.iter().any(|member| member == name));
    let by_tiers = tier(one.name).zip(tier(other.name)).is_some_and(|(first, second)| first != second);
    let nothing = (None, if by_tiers { "As their tiers say" } else { "No belief" }.into());
    let options = vec![
        nothing,
        option(one, other, false),
        option(other, one, false),
        option(one, other, true),
        option(other, one, true),
    ];
    let value = said.and_then(|said| option(from, to, said == Claim::Before).0);
    let unsay = Edit::RetractOrder(one.name.to_owned(), other.name.to_owned());
    let onchange = editing(session, move |_, chosen: Option<Statement>| chosen.map_or(unsay.clone(), Edit::State));
    html! {
        <>
            <Select<Option<Statement>> label="Order" {options} {value} {onchange} />
            if let Some(said @ Claim::Order(belief)) = said {
                { belief_field(session, format!("{} before {}", from.shown, to.shown), Statement::new(from.name, to.name, said),
                    Odds::of_order(setup.order_strength, belief, reverse.and_then(Claim::belief))) }
            }
        </>
    }
}

fn edge(session: &Session, setup: &Setup, from: End, to: End) -> Html {
    let (arrow, from, to) = (format!("{} → {}", from.shown, to.shown), from.name, to.name);
    let said = claim(setup, from, to, false);
    let (likely, unlikely) = (Claim::Edge(FIRST_BELIEF), Claim::Edge(0.1));
    let options = [
        (None, "No belief"),
        (Some(likely), "Likely"),
        (Some(unlikely), "Unlikely"),
        (Some(Claim::Require), "Required"),
        (Some(Claim::Forbid), "Forbidden"),
    ];
    let value = said.map(|said| said.belief().map_or(said, |belief| if belief < 0.5 { unlikely } else { likely }));
    let ends = (from.to_owned(), to.to_owned());
    let onchange = editing(session, move |_, chosen: Option<Claim>| match chosen {
        Some(claim) => Edit::State(Statement::new(&ends.0, &ends.1, claim)),
        None => Edit::RetractEdge(ends.0.clone(), ends.1.clone()),
    });
    html! {
        <>
            <Select<Option<Claim>> label={format!("Edge {arrow}")} {value} {onchange}
                options={options.map(|(claim, title)| (claim, title.into())).to_vec()} />
            if let Some(said @ Claim::Edge(belief)) = said {
                { belief_field(session, arrow, Statement::new(from, to, said), Odds::of_edge(setup.edge_strength, belief)) }
            }
        </>
    }
}
