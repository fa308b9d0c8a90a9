//! A document's nodes and links, in the one form that the graph formats take.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::document::Content;
use crate::{
    analysis::{
        discover,
        lineage::{
            self,
            shown::{self, Algorithm, Hash, Standing},
        },
    },
    discovery::Estimate,
    network::Network,
};

/// Longer names are cut, as Graphviz refuses very long strings.
const LONGEST_NAME: usize = 500;

pub(super) struct Diagram {
    pub nodes: Vec<Node>,
    /// The most probable first. They may hold a cycle.
    pub links: Vec<Link>,
    pub threshold: f64,
}

/// A variable or a version.
pub(super) struct Node {
    /// What a script knows it by, as in the command's JSON.
    pub id: String,
    /// What the page calls it.
    pub name: String,
    pub sha256: Option<String>,
}

pub(super) struct Link {
    pub from: usize,
    pub to: usize,
    pub is_directed: bool,
    /// That of the arrow, or of either direction if there is none.
    pub probability: f64,
    /// Its standard error, or 0 if it is exact.
    pub error: f64,
    /// Why it is no plain finding.
    pub mark: Option<&'static str>,
}

impl Node {
    fn variable(name: &str) -> Self {
        Self { id: name.to_owned(), name: name.to_owned(), sha256: None }
    }

    /// Its name, cut if it is very long.
    pub fn label(&self) -> &str {
        cut(&self.name)
    }
}

impl From<&shown::Link> for Link {
    fn from(&shown::Link { from, to, probability, error, standing }: &shown::Link) -> Self {
        Self { from, to, is_directed: true, probability, error, mark: mark(standing) }
    }
}

/// The page's mark, for a reader who did not make the lineage.
pub(super) fn mark(standing: Standing) -> Option<&'static str> {
    if standing == Standing::Confirmed { Some("confirmed by the analyst") } else { standing.mark() }
}

impl Diagram {
    /// An identification has none.
    pub fn of(content: &Content) -> Option<Self> {
        match content {
            Content::Lineage(_, shown) => Some(Self::of_lineage(shown)),
            Content::Discovery(_, shown) => Some(Self::of_discovery(shown)),
            Content::Network(study) => study.network().map(Self::of_network),
            Content::Identification(..) | Content::Evaluation(_) => None,
        }
    }

    pub fn of_lineage(shown: &lineage::Shown) -> Self {
        let mut nodes = Vec::new();
        for (version, stored) in shown.versions.iter().zip(&shown.result.versions) {
            let sha256 = version.files.iter().find_map(|file| sha256(&file.hashes));
            nodes.push(Node { id: stored.name.clone(), name: version.name.clone(), sha256: sha256.map(str::to_owned) });
        }
        let links = shown.findings().sorted_by(|one, other| other.probability.total_cmp(&one.probability));
        Self { nodes, links: links.map(Link::from).collect(), threshold: shown.threshold }
    }

    pub fn of_discovery(shown: &discover::Shown) -> Self {
        let link = |link: &discover::Link| {
            let Estimate { probability, error } = link.estimate();
            Link { from: link.from, to: link.to, is_directed: link.is_directed, probability, error, mark: None }
        };
        let nodes = shown.names.iter().map(|name| Node::variable(name)).collect();
        Self { nodes, links: shown.links.iter().map(link).collect(), threshold: shown.threshold }
    }

    pub fn of_network(network: &Network) -> Self {
        let link = |(from, to)| Link { from, to, is_directed: true, probability: 1.0, error: 0.0, mark: None };
        let nodes = network.variables().iter().map(|variable| Node::variable(&variable.name)).collect();
        Self { nodes, links: network.edges().into_iter().map(link).collect(), threshold: 1.0 }
    }

    pub fn has_open_links(&self) -> bool {
        self.links.iter().any(|link| !link.is_directed)
    }

    /// An arrow in words.
    pub fn words(&self, link: &Link) -> String {
        format!("{} → {}", self.nodes[link.from].name, self.nodes[link.to].name)
    }

    /// The nodes' ids, as [`distinct`] spells them.
    pub fn ids(&self, spell: impl Fn(&str) -> String) -> Vec<String> {
        distinct(self.nodes.iter().map(|node| node.id.as_str()), spell)
    }

    /// Their names, likewise.
    pub fn labels(&self, spell: impl Fn(&str) -> String) -> Vec<String> {
        distinct(self.nodes.iter().map(|node| node.name.as_str()), spell)
    }
}

pub(super) fn sha256(hashes: &[Hash]) -> Option<&str> {
    hashes.iter().find(|hash| hash.algorithm == Algorithm::Sha256).map(|hash| hash.digits.as_str())
}

fn cut(name: &str) -> &str {
    name.char_indices().nth(LONGEST_NAME).map_or(name, |(end, _)| &name[..end])
}

/// Names as a format can hold them, numbered where two would then be the same.
pub(super) fn distinct<'a>(names: impl Iterator<Item = &'a str>, spell: impl Fn(&str) -> String) -> Vec<String> {
    let mut taken = FxHashSet::default();
    let distinct = |name: &str| {
        let stem = spell(cut(name));
        let numbered = (2..).map(|number: u32| format!("{stem} ({number})"));
        std::iter::once(stem.clone()).chain(numbered).find(|name| taken.insert(name.clone())).unwrap_or_default()
    };
    names.map(distinct).collect()
}
