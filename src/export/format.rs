//! The formats that an analysis can be exported in.

use serde::{Deserialize, Serialize};

use super::Remark;
use crate::analysis::{Analysis, Area, Study};

/// A kind of export.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Format {
    /// A read-only analysis that the page opens: results, settings, beliefs, seed and input hashes
    #[default]
    Share,
    /// Every edge, or every behaviour, role, family and task
    Csv,
    /// The probability of each state of a network's variables under its evidence, as CSV
    Marginals,
    /// The edges in view, for Graphviz
    Dot,
    /// The edges in view, for Gephi, Cytoscape or networkx
    Graphml,
    /// The edges in view, less any that close a cycle, for DAGitty
    Dagitty,
    /// A network with its conditional tables
    Bif,
    /// The picture
    Svg,
    /// A report in one file, made to be printed
    Html,
    /// Samples, descent, behaviours and tasks as STIX 2.1
    Stix,
    /// Behaviours and tasks that are ATT&CK techniques, as a Navigator layer
    Navigator,
    /// Samples, descent, behaviours and tasks as a MISP event
    Misp,
    /// A rule for a branch or a family, made of its own strings or code
    Yara,
    /// The functions that a version changed, as a list for Ghidra's ImportSymbolsScript
    Ghidra,
    /// The same as a script for IDA
    Idc,
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 15] = [
        Self::Share,
        Self::Csv,
        Self::Marginals,
        Self::Dot,
        Self::Graphml,
        Self::Dagitty,
        Self::Bif,
        Self::Svg,
        Self::Html,
        Self::Stix,
        Self::Navigator,
        Self::Misp,
        Self::Yara,
        Self::Ghidra,
        Self::Idc,
    ];

    /// Its name for people, its file extension and its media type.
    fn names(self) -> [&'static str; 3] {
        match self {
            Self::Share => ["Shared analysis", "shared.json", "application/json"],
            Self::Csv => ["CSV", "csv", "text/csv"],
            Self::Marginals => ["CSV of probabilities", "marginals.csv", "text/csv"],
            Self::Dot => ["DOT", "dot", "text/vnd.graphviz"],
            Self::Graphml => ["GraphML", "graphml", "application/graphml+xml"],
            Self::Dagitty => ["DAGitty", "dagitty.txt", "text/plain"],
            Self::Bif => ["BIF", "bif", "application/octet-stream"],
            Self::Svg => ["SVG", "svg", "image/svg+xml"],
            Self::Html => ["HTML report", "html", "text/html"],
            Self::Stix => ["STIX 2.1", "stix.json", "application/json"],
            Self::Navigator => ["ATT&CK Navigator layer", "layer.json", "application/json"],
            Self::Misp => ["MISP event", "misp.json", "application/json"],
            Self::Yara => ["YARA rule", "yar", "text/plain"],
            Self::Ghidra => ["Ghidra symbols", "ghidra.txt", "text/plain"],
            Self::Idc => ["IDA script", "idc", "text/plain"],
        }
    }

    /// Its name for people.
    pub fn title(self) -> &'static str {
        self.names()[0]
    }

    /// What its files' names end in, after a dot.
    pub fn extension(self) -> &'static str {
        self.names()[1]
    }

    /// Its media type.
    pub fn media_type(self) -> &'static str {
        self.names()[2]
    }

    /// The studies that it can hold, in the order in which one is chosen for the user.
    pub fn areas(self) -> &'static [Area] {
        match self {
            Self::Share | Self::Csv | Self::Svg | Self::Html => &Area::ALL,
            Self::Dot | Self::Graphml | Self::Dagitty => &[Area::Lineage, Area::Discover, Area::Network],
            Self::Marginals => &[Area::Network],
            Self::Bif => &[Area::Network, Area::Discover],
            Self::Stix | Self::Navigator | Self::Misp => &[Area::Lineage, Area::Identify],
            Self::Yara | Self::Ghidra | Self::Idc => &[Area::Lineage],
        }
    }

    /// Whether an analysis has what this format needs of one of its studies.
    pub fn is_offered(self, analysis: &Analysis, area: Area) -> bool {
        let Analysis { lineage, identify, discover, network, .. } = analysis;
        let has_needs = match (self, area) {
            (Self::Stix | Self::Misp | Self::Navigator, Area::Identify) => identify.result.is_some(),
            (Self::Navigator, _) => {
                let has_behaviours = lineage.result.as_ref().is_some_and(|result| !result.behaviours.names.is_empty());
                has_behaviours || (!lineage.tasks.is_empty() && !lineage.has_unscreened_tasks)
            }
            (Self::Yara | Self::Ghidra | Self::Idc, _) => !lineage.samples.is_empty(),
            (Self::Bif, Area::Discover) => discover.can_run(),
            (Self::Marginals, _) => network.result.as_ref().is_some_and(|result| result.answer.is_ok()),
            _ => true,
        };
        has_needs && self.areas().contains(&area) && analysis.has_result(area)
    }

    /// What the page shows of a study, and this format never holds.
    pub(super) fn omission(self, area: Area) -> Option<Remark> {
        let text = match (self, area) {
            (Self::Csv, Area::Network) => return Some(Remark::OnlyEdges),
            (Self::Csv, Area::Lineage | Area::Discover) => {
                "CSV lists every edge in each direction, whatever the threshold."
            }
            (Self::Dot | Self::Graphml | Self::Dagitty, Area::Network) => {
                "This holds the network's graph, and none of its probabilities. BIF holds its tables too."
            }
            (Self::Dagitty, _) => "DAGitty has no place for the probabilities of edges.",
            (Self::Stix | Self::Misp, Area::Lineage) => "What changed at each step is not in this. The report has it.",
            (Self::Stix | Self::Misp, Area::Identify) => {
                "Indicators, and the places where rules matched, are not in this. The report has them, as evidence."
            }
            (Self::Navigator, Area::Lineage) => "A layer tells which versions have a technique, and not their descent.",
            _ => return None,
        };
        Some(Remark::plain(text))
    }

    /// Whether it lists edges for another tool, and so none that is under the threshold.
    pub(super) fn holds_only_findings(self) -> bool {
        matches!(self, Self::Dot | Self::Graphml | Self::Dagitty | Self::Stix | Self::Misp)
    }

    /// Whether one file can hold several studies.
    pub fn holds_many(self) -> bool {
        matches!(self, Self::Share | Self::Html | Self::Stix | Self::Navigator | Self::Misp)
    }

    /// Whether it shows a network's states, and can do with numbers in their place.
    pub fn can_withhold_values(self) -> bool {
        matches!(self, Self::Share | Self::Marginals | Self::Svg | Self::Html)
    }

    /// Whether it is about the chosen version or family, and consists of evidence.
    pub fn is_of_choice(self) -> bool {
        matches!(self, Self::Yara | Self::Ghidra | Self::Idc)
    }

    /// Whether it has a place for the user's notes.
    pub fn holds_notes(self) -> bool {
        self.holds_many() || self == Self::Yara
    }

    /// Whether it has a place for raw attributes.
    pub fn holds_evidence(self) -> bool {
        matches!(self, Self::Share | Self::Html)
    }
}
