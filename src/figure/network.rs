//! A network as a figure.

use super::{Colour, Edge, Graph, Node, Share, percent};
use crate::network::{Answer, Evidence, Network};

/// With more states than this in all, bars would make the graph too large to read and too slow to redraw.
const MOST_BARS: usize = 320;

impl Network {
    /// Each variable as a node with a bar for each state. Without an answer, the bars are empty. A node of a large
    /// network names only its likeliest state.
    pub fn graph(&self, evidence: &Evidence, answer: Option<&Answer>) -> Graph {
        self.graph_after(&Evidence::new(), evidence, answer)
    }

    /// The same when some variables are set. No edge leads into those.
    pub fn graph_after(&self, interventions: &Evidence, evidence: &Evidence, answer: Option<&Answer>) -> Graph {
        let has_bars = self.variables().iter().map(|variable| variable.states.len()).sum::<usize>() <= MOST_BARS;
        let nodes = self.variables().iter().enumerate().map(|(index, variable)| {
            let is_set = interventions.contains_key(&index);
            let seen = interventions.get(&index).or(evidence.get(&index)).copied();
            let shares = variable.states.iter().enumerate().map(|(state, label)| Share {
                label: label.clone(),
                probability: match seen {
                    Some(seen) => Some(f64::from(seen == state)),
                    None => answer.map(|answer| answer.marginals[index][state]),
                },
                observed: seen == Some(state),
                is_set,
            });
            let colour = match seen {
                Some(_) if is_set => Colour::Violet,
                Some(_) => Colour::Warn,
                None => Colour::Accent,
            };
            let node = Node { colour, ..Node::new(&variable.name) };
            if has_bars {
                return Node { shares: shares.collect(), ..node };
            }
            let known = shares.filter_map(|share| Some((share.probability?, share)));
            let detail = match known.max_by(|a, b| a.0.total_cmp(&b.0)) {
                Some((_, share)) if share.observed => format!("{}: {}", share.label, share.verb()),
                Some((probability, share)) => format!("{}: {}", share.label, percent(probability)),
                None => "unknown".to_owned(),
            };
            let longest = variable.states.iter().map(|state| state.chars().count()).max().unwrap_or(0);
            Node { detail, detail_room: longest + ": >99.9%".len(), ..node }
        });
        let edges = self.edges().into_iter().filter(|(_, child)| !interventions.contains_key(child));
        let edges = edges.map(|(parent, child)| Edge::new(parent, child, 1.0));
        Graph { title: "The network".to_owned(), nodes: nodes.collect(), edges: edges.collect(), ..Graph::default() }
    }
}
