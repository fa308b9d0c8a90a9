//! What the user is told of an export. The words are the page's, and the command adds its options.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use crate::{
    analysis::{
        Area,
        lineage::{self, shown::Standing},
    },
    text::few,
};

const MOST_NAMED: usize = 5;

/// Something to know about an export.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Remark {
    /// Sentences that need no more words in the command.
    Plain(String),
    /// The format holds one study, and this one was taken.
    OneOfSeveral(Area),
    /// A network's CSV has none of its probabilities.
    OnlyEdges,
    /// A network's states are withheld.
    NumberedStates,
}

impl Remark {
    pub(super) fn plain(text: &str) -> Self {
        Self::Plain(text.to_owned())
    }

    /// Names the parents that a lineage's view draws although they are under the threshold, if there are any.
    pub(super) fn of_doubtful_links(shown: &lineage::Shown) -> Option<Self> {
        let doubtful = shown.links.iter().filter(|link| link.standing == Standing::Doubtful);
        let links: Vec<_> =
            doubtful.map(|link| format!("{} → {}", shown.name(link.from), shown.name(link.to))).collect();
        (!links.is_empty())
            .then(|| Self::Plain(format!("Under the threshold, and left out: {}.", few(links, MOST_NAMED))))
    }

    pub(super) fn closes_cycle(link: &str) -> Self {
        Self::Plain(format!("{link} is left out: it closes a cycle with more probable edges."))
    }
}

impl Display for Remark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain(text) => f.write_str(text),
            Self::OneOfSeveral(area) => {
                write!(f, "The analysis has several results, and this is that of {}.", area.title())
            }
            Self::OnlyEdges => {
                f.write_str("This lists the network's edges. Its probabilities have a CSV of their own.")
            }
            Self::NumberedStates => {
                f.write_str("The network's states are values from the table's cells, so numbers stand for them.")
            }
        }
    }
}
