//! A lineage as a figure.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Lineage, LineageStudy, Scope, Tree};
use crate::{
    figure::{Arrangement, Badge, Colour, Edge, EdgeKind, Graph, Node},
    lineage::{Estimate, LEAST_EXPLAINED},
};

/// A longer stated version is cut.
const LONGEST_LABEL: usize = 16;
/// More tasks than this on a node or an edge are counted, and not named.
const MOST_TASKS: usize = 3;

/// How a lineage is drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Look {
    /// The result without dates and beliefs, if there is one.
    pub without_prior: bool,
    /// Beside an axis of time.
    pub timeline: bool,
    /// With arrows for borrowed code.
    pub borrowed: bool,
    /// With each edge marked as true, reversed, false or missing, if the history is known.
    pub judged: bool,
}

impl Look {
    /// The estimate that it shows.
    pub fn estimate(self, result: &Lineage) -> &Estimate {
        result.without_prior.as_ref().filter(|_| self.without_prior).unwrap_or(&result.estimate)
    }

    /// Without what a study has nothing to draw for.
    pub fn fitted_to(self, study: &LineageStudy) -> Self {
        let result = study.result.as_deref();
        Self {
            without_prior: self.without_prior && result.is_some_and(|result| result.without_prior.is_some()),
            timeline: self.timeline && result.iter().flat_map(|it| &it.versions).any(|version| version.date.is_some()),
            judged: self.judged && study.known_graph.is_some(),
            ..self
        }
    }
}

impl LineageStudy {
    /// The result as a graph, to be drawn at the study's threshold. Its nodes are the result's, in the same order.
    pub fn graph(&self, look: Look) -> Option<Graph> {
        let result = self.result.as_ref()?;
        let estimate = look.estimate(result);
        let mut edges = Vec::new();
        let tree = Tree::new(estimate, self.threshold);
        let doubtful = tree.is_doubtful.iter().positions(|&is_doubtful| is_doubtful);
        let mut kinds: FxHashMap<_, _> = doubtful.map(|to| ((tree.parents[to][0], to), EdgeKind::Doubtful)).collect();
        if let Some(comparison) = look.judged.then(|| self.comparison(estimate)).flatten() {
            let nodes = result.versions_by_name();
            // A missing edge lists every parent that would have been right, and the latest of them is drawn.
            let pair = |(from, to): &(String, String)| {
                let options = from.split('|').chain([from.as_str()]).filter_map(|name| nodes.get(name).copied());
                let from = options.max_by_key(|&node| result.versions[node].date.map(|date| date.time))?;
                Some((from, *nodes.get(to.as_str())?))
            };
            let judged = [
                (&comparison.true_edges, EdgeKind::True),
                (&comparison.reversed_edges, EdgeKind::Reversed),
                (&comparison.false_edges, EdgeKind::False),
                (&comparison.missing_edges, EdgeKind::Missing),
            ];
            for (pairs, kind) in judged {
                kinds.extend(pairs.iter().filter_map(pair).map(|pair| (pair, kind)));
            }
            let unseen = comparison.missing_edges.iter().filter_map(pair);
            let unseen = unseen.filter(|&(from, to)| estimate.probability(from, to) < LEAST_EXPLAINED);
            edges.extend(unseen.map(|(from, to)| Edge { kind: EdgeKind::Missing, ..Edge::new(from, to, 0.0) }));
        }
        edges.extend(estimate.edges_at(LEAST_EXPLAINED).map(|edge| {
            Edge {
                kind: kinds.get(&(edge.from, edge.to)).copied().unwrap_or_default(),
                label: (result.setup.model.is_probabilistic().then(|| format!("{:.2}", edge.probability)).into_iter())
                    .chain(few(&self.new_tasks(edge.from, edge.to)).map(|task| format!("+ {task}")))
                    .join(" "),
                ..Edge::new(edge.from, edge.to, edge.probability)
            }
        }));
        for borrowing in result.borrowings.iter().filter(|_| look.borrowed && !look.without_prior) {
            edges.retain(|edge| (edge.from, edge.to) != (borrowing.from, borrowing.to));
            edges.push(Edge { kind: EdgeKind::Borrowed, ..Edge::new(borrowing.from, borrowing.to, 1.0) });
        }
        let has_platforms = result.has_platforms();
        Some(Graph {
            title: if look.without_prior { "Lineage without the prior" } else { "Lineage" }.to_owned(),
            nodes: (0..result.versions.len()).map(|node| self.node(result, node, has_platforms)).collect(),
            edges,
            arrangement: if look.timeline { Arrangement::Timeline } else { Arrangement::Layered },
        })
    }

    fn node(&self, result: &Lineage, index: usize, has_platforms: bool) -> Node {
        let node = &result.versions[index];
        let files = || node.files.iter().map(|&file| &result.files[file]);
        let tasks = self.found_tasks(index).into_iter().flatten().map(|(task, _)| task.as_str()).collect_vec();
        let is_new = files().any(|file| self.newcomers.contains(&file.key));
        let badges = (is_new.then(|| ("new".to_owned(), Colour::Good)).into_iter())
            .chain(node.platforms.iter().filter(|_| has_platforms).map(|platform| (platform.clone(), Colour::Muted)))
            .chain(self.annotation(&Scope::Version(index)).tags.into_iter().map(|tag| (tag, Colour::Teal)))
            .chain(result.remarks(index).into_iter().map(|remark| (remark, Colour::Warn)))
            .chain(few(&tasks).map(|task| (task, Colour::Violet)));
        Node {
            detail: node
                .label
                .iter()
                .map(|label| label.chars().take(LONGEST_LABEL).collect())
                .chain(node.date.map(|date| date.period().day()))
                .join(" · "),
            badges: badges.map(|(text, colour)| Badge { text, colour }).collect(),
            tooltip: (node.files.iter())
                .flat_map(|&file| [result.files[file].id.as_str()].into_iter().chain(self.hashes_of(file)))
                .chain(tasks)
                .filter(|line| !line.is_empty())
                .unique()
                .join("\n"),
            time: node.date.map(|date| date.time),
            ..Node::new(self.version_name(index))
        }
    }
}

/// The first few, and how many more there are.
fn few(tasks: &[&str]) -> impl Iterator<Item = String> {
    let more = tasks.len().checked_sub(MOST_TASKS).filter(|&more| more > 0).map(|more| format!("{more} more"));
    tasks.iter().take(MOST_TASKS).map(ToString::to_string).chain(more)
}
