//! Why there is nothing to export. The words are the page's, and the command adds its options.

use itertools::Itertools;

use super::Format;
use crate::{
    analysis::{Area, lineage, network::FitError},
    network::QueryError,
    text::few,
};

/// Why there is nothing to export.
#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    /// None of the studies that the format can hold has a result.
    #[error("{} needs a result of {}, and this analysis has none", format.title(), areas.iter().map(|area| area.title()).join(" or "))]
    NoResult {
        /// The format.
        format: Format,
        /// The studies that would have done.
        areas: Vec<Area>,
    },
    /// The format cannot hold the study that was asked for.
    #[error("{} cannot hold a result of {}", .0.title(), .1.title())]
    Unfit(Format, Area),
    /// A Navigator layer would be empty.
    #[error(
        "nothing here is an ATT&CK technique; a layer needs behaviours or tasks with an id, such as T1059, and \
         no task is inferred for an unfamiliar sample"
    )]
    NoTechniques,
    /// The format is about one version or family, and none is chosen.
    #[error("choose the version that the {} is for", .0.title())]
    NoChoice(Format),
    /// What is chosen is not in the lineage.
    #[error(transparent)]
    Lineage(#[from] lineage::Error),
    /// The samples are not here.
    #[error(
        "this needs the samples' attributes, and this analysis was shared without them or has lost some since its run"
    )]
    NoEvidence,
    /// There is no rule for this branch or family.
    #[error(
        "no strings or machine code of its own set every file of {0} apart from the rest of the case, so no rule is written"
    )]
    NothingApart(String),
    /// A rule would be made of code, and some samples' files are not at hand.
    #[error(
        "no strings set {subject} apart, and its code cannot be compared without the files {}, so no rule is written",
        few(paths.clone(), 3)
    )]
    NeedsFiles {
        /// The branch or the family.
        subject: String,
        /// Where those files were.
        paths: Vec<String>,
        /// Whether they may be in an archive that no known password opens.
        is_locked: bool,
    },
    /// The rule's strings would give away names that are withheld.
    #[error("too many of the strings that set {0} apart hold a file's name, so its rule needs the names to be kept")]
    NeedsNames(String),
    /// This version has nothing to be compared with.
    #[error("{0} has no parent among these samples; choose a version to compare it with")]
    NoParent(String),
    /// These two have no functions that a disassembler could mark.
    #[error("{} and {} are not machine code for one platform, or an earlier release read them", .0[0], .0[1])]
    NoMachineCode([String; 2]),
    /// The list would be empty.
    #[error("{} has no new or edited function of its own against {}", .0[1], .0[0])]
    NoChangedFunction([String; 2]),
    /// The network's query was cancelled before it had an answer.
    #[error("this network has not been queried yet")]
    NoQuery,
    /// The query has no answer, so there are no probabilities to list.
    #[error(transparent)]
    Query(#[from] QueryError),
    /// BIF needs tables, and they cannot be fitted.
    #[error(transparent)]
    Fit(#[from] FitError),
}
