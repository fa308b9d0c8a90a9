//! A lineage as a figure.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{
    LineageStudy, Look,
    shown::{Shown, Standing, Version},
};
use crate::{
    figure::{Arrangement, Badge, Colour, Edge, EdgeKind, Graph, Node},
    lineage::LEAST_EXPLAINED,
};

/// A longer stated version is cut.
const LONGEST_LABEL: usize = 16;
/// More tasks than this on a node or an edge are counted, and not named.
const MOST_TASKS: usize = 3;

impl LineageStudy {
    /// The figure of [`Self::shown`].
    pub fn graph(&self, look: Look) -> Option<Graph> {
        Some(self.shown(look)?.graph(self))
    }
}

impl Shown {
    /// Its figure, which at [`Self::threshold`] draws exactly its links, and any marks that its look asks for. The
    /// weaker edges are there to keep the layout still. `study` is the one that it was made from.
    pub fn graph(&self, study: &LineageStudy) -> Graph {
        let (result, estimate) = (&self.result, self.estimate());
        let standings: FxHashMap<_, _> = self.links.iter().map(|link| ((link.from, link.to), link.standing)).collect();
        let verdicts = self.verdicts(study);
        let is_unseen = |&(from, to): &(usize, usize)| estimate.probability(from, to) < LEAST_EXPLAINED;
        let missed = verdicts.iter().filter(|(pair, kind)| **kind == EdgeKind::Missing && is_unseen(pair));
        let missed = missed.map(|(pair, _)| *pair).sorted();
        let mut edges =
            missed.map(|(from, to)| Edge { kind: EdgeKind::Missing, ..Edge::new(from, to, 0.0) }).collect_vec();
        for edge in estimate.edges_at(LEAST_EXPLAINED.min(self.threshold)) {
            let pair = (edge.from, edge.to);
            let odds = result.setup.model.is_probabilistic().then(|| format!("{:.2}", edge.probability));
            let (kind, odds) = match standings.get(&pair) {
                Some(Standing::Confirmed) => (EdgeKind::Confirmed, Some("confirmed".to_owned())),
                Some(Standing::Doubtful) => (EdgeKind::Doubtful, odds),
                _ => (EdgeKind::Plain, odds),
            };
            let tasks = study.new_tasks(edge.from, edge.to);
            edges.push(Edge {
                kind: verdicts.get(&pair).copied().unwrap_or(kind),
                label: odds.into_iter().chain(few(&tasks).map(|task| format!("+ {task}"))).join(" "),
                ..Edge::new(edge.from, edge.to, edge.probability)
            });
        }
        for borrowing in result.borrowings.iter().filter(|_| self.look.borrowed && !self.look.without_prior) {
            let pair = (borrowing.from, borrowing.to);
            if !standings.contains_key(&pair) {
                edges.retain(|edge| (edge.from, edge.to) != pair);
                edges.push(Edge { kind: EdgeKind::Borrowed, ..Edge::new(borrowing.from, borrowing.to, 1.0) });
            }
        }
        let has_platforms = result.has_platforms();
        Graph {
            title: self.title().to_owned(),
            nodes: self.versions.iter().map(|version| node(version, has_platforms)).collect(),
            edges,
            arrangement: if self.look.timeline { Arrangement::Timeline } else { Arrangement::Layered },
        }
    }

    /// What the known history says of each edge, if the look asks for that.
    fn verdicts(&self, study: &LineageStudy) -> FxHashMap<(usize, usize), EdgeKind> {
        let mut verdicts = FxHashMap::default();
        let Some(comparison) = self.look.judged.then(|| study.comparison(self.estimate())).flatten() else {
            return verdicts;
        };
        let nodes = self.result.versions_by_name();
        // A missing edge lists every parent that would have been right, and the latest of them is drawn.
        let pair = |(from, to): &(String, String)| {
            let options = from.split('|').chain([from.as_str()]).filter_map(|name| nodes.get(name).copied());
            let from = options.max_by_key(|&node| self.versions[node].date.map(|date| date.time))?;
            Some((from, *nodes.get(to.as_str())?))
        };
        let judged = [
            (&comparison.true_edges, EdgeKind::True),
            (&comparison.reversed_edges, EdgeKind::Reversed),
            (&comparison.false_edges, EdgeKind::False),
            (&comparison.missing_edges, EdgeKind::Missing),
        ];
        for (pairs, kind) in judged {
            verdicts.extend(pairs.iter().filter_map(pair).map(|pair| (pair, kind)));
        }
        verdicts
    }
}

fn node(version: &Version, has_platforms: bool) -> Node {
    let tasks = version.tasks.iter().map(|(task, _)| task.as_str()).collect_vec();
    let badges = (version.is_new.then(|| ("new".to_owned(), Colour::Good)).into_iter())
        .chain(version.platforms.iter().filter(|_| has_platforms).map(|platform| (platform.to_string(), Colour::Muted)))
        .chain(version.annotation.tags.iter().map(|tag| (tag.clone(), Colour::Teal)))
        .chain(version.remarks.iter().map(|remark| (remark.clone(), Colour::Warn)))
        .chain(few(&tasks).map(|task| (task, Colour::Violet)));
    let label = version.label.iter().map(|label| label.chars().take(LONGEST_LABEL).collect());
    let mut tooltip = Vec::new();
    for file in &version.files {
        tooltip.push(file.name.as_str());
        tooltip.extend(file.hashes.iter().map(|hash| hash.digits.as_str()));
    }
    Node {
        detail: label.chain(version.date.map(|date| date.period().day())).join(" · "),
        badges: badges.map(|(text, colour)| Badge { text, colour }).collect(),
        tooltip: tooltip.into_iter().chain(tasks.iter().copied()).unique().join("\n"),
        time: version.date.map(|date| date.time),
        ..Node::new(&version.name)
    }
}

/// The first few, and how many more there are.
fn few(tasks: &[&str]) -> impl Iterator<Item = String> {
    let more = tasks.len().checked_sub(MOST_TASKS).filter(|&more| more > 0).map(|more| format!("{more} more"));
    tasks.iter().take(MOST_TASKS).map(ToString::to_string).chain(more)
}
