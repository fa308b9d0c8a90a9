//! The report's parts on a discovery and on a network.

use itertools::Itertools;

use super::{
    FAINTEST, beliefs, fields, input,
    markup::{aside, figure, paragraphs, part, table},
    settings,
};
use crate::{
    analysis::{
        discover::{DiscoverStudy, Link, NOT_CAUSE, Shown},
        network::NetworkStudy,
    },
    discovery::Estimate,
    figure::percent,
    text::few,
};

/// The most edges under the threshold that are named.
const MOST_WEAKER: usize = 30;

pub(super) fn discovery(study: &DiscoverStudy, shown: &Shown) -> String {
    let Some(result) = &study.result else { return String::new() };
    let mut remarks = vec![result.summary()];
    remarks.extend(result.notes.iter().cloned().chain(shown.cycle_note()).chain([NOT_CAUSE.to_owned()]));
    let mut used = fields(&result.setup.settings);
    used.push(["order strength, λ".to_owned(), result.setup.order_strength.to_string()]);
    used.push(["edge strength, λ′".to_owned(), result.setup.edge_strength.to_string()]);
    [
        paragraphs(remarks),
        figure(&shown.svg()),
        shown.key().map(aside).unwrap_or_default(),
        part("h3", "Edges", links(shown)),
        beliefs(&result.setup.priors),
        settings(used),
        study.source.iter().map(|source| input(&source.name, &source.sha256)).collect(),
    ]
    .concat()
}

fn links(shown: &Shown) -> String {
    let row = |link: &Link| {
        let Estimate { probability, error } = link.estimate();
        let error = if error > 0.0 { format!(" ± {error:.3}") } else { String::new() };
        let (from, to, forwards) = (&shown.names[link.from], &shown.names[link.to], link.edge.probability);
        let direction = match link.is_directed {
            true => String::new(),
            false => format!("either: {from} first {forwards:.2}, {to} first {:.2}", (probability - forwards).max(0.0)),
        };
        [
            shown.words(link),
            format!("{probability:.3}{error}"),
            direction,
            shown.size(link).map(|size| size.label()).unwrap_or_default(),
        ]
    };
    let direction = if shown.links.iter().all(|link| link.is_directed) { "" } else { "Direction" };
    let size = if shown.key().is_some() { "Size" } else { "" };
    let mut html = table(&["Edge", "Probability", direction, size], shown.links.iter().map(row));
    let weaker = shown.weaker.iter().filter(|link| link.probability() >= FAINTEST);
    let weaker = weaker.map(|link| format!("{} ({:.2})", shown.words(link), link.probability())).collect_vec();
    if !weaker.is_empty() {
        html += &aside(&format!("Under the threshold, and not drawn: {}.", few(weaker, MOST_WEAKER)));
    }
    html
}

pub(super) fn network(study: &NetworkStudy, svg: &str) -> String {
    let Some(model) = &study.model else { return String::new() };
    let variables = model.network.variables();
    let edge = |(from, to): (usize, usize)| [variables[from].name.clone(), variables[to].name.clone()];
    let answer = study.result.as_ref().and_then(|result| result.answer.as_ref().ok());
    let marginals = variables.iter().zip(answer.iter().flat_map(|answer| &answer.marginals));
    let marginals = marginals.map(|(variable, marginal)| {
        let mut states =
            variable.states.iter().zip(marginal).map(|(state, share)| format!("{state} {}", percent(*share)));
        [variable.name.clone(), states.join("; ")]
    });
    [
        paragraphs((!model.note.is_empty()).then_some(&model.note)),
        figure(svg),
        part("h3", "Edges", table(&["From", "To"], model.network.edges().into_iter().map(edge))),
        part("h3", "Variables", table(&["Name", "Probabilities"], marginals)),
        if model.sha256.is_empty() { String::new() } else { input(&model.name, &model.sha256) },
    ]
    .concat()
}
