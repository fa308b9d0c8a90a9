//! The saved document, and the jobs that turn its inputs into results.

pub mod discover;
mod file;
pub mod identify;
pub mod lineage;
pub mod network;
mod sharing;

use std::sync::Arc;

pub use file::{FORMAT, Save, VERSION, read, schema, write};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use sharing::Disclosure;

use crate::{export::Export, job::JobKind};

/// All that the user has open. Each study holds its inputs, its settings and its last result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Analysis {
    /// Whether it was exported for sharing, and so holds results without the inputs to rerun them.
    pub read_only: bool,
    /// The user's own notes.
    pub notes: String,
    /// Structure learning on a table.
    pub discover: Arc<discover::Study>,
    /// Descent among programs.
    pub lineage: Arc<lineage::Study>,
    /// The tasks of new samples.
    pub identify: Arc<identify::Study>,
    /// A Bayesian network to query.
    pub network: Arc<network::Study>,
}

/// One of the four studies of an analysis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum Area {
    /// Descent among programs
    Lineage,
    /// The tasks of new samples
    Identify,
    /// Edge probabilities from a table
    Discover,
    /// A network and its query
    Network,
}

impl Area {
    /// Every study.
    pub const ALL: [Self; 4] = [Self::Lineage, Self::Identify, Self::Discover, Self::Network];

    /// Its name, as the command and its module have it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Lineage => "lineage",
            Self::Identify => "identify",
            Self::Discover => "discover",
            Self::Network => "network",
        }
    }
}

impl Analysis {
    /// Whether a study has something to show or export.
    pub fn has_result(&self, area: Area) -> bool {
        match area {
            Area::Lineage => self.lineage.has_result(),
            Area::Identify => self.identify.has_result(),
            Area::Discover => self.discover.has_result(),
            Area::Network => !self.network.is_empty(),
        }
    }

    /// Whether a study's inputs have changed since its result.
    pub fn is_outdated(&self, area: Area) -> bool {
        match area {
            _ if self.read_only => false,
            Area::Lineage => self.lineage.has_result() && !self.lineage.is_current(),
            Area::Identify => self.identify.result_is_stale,
            Area::Discover => self.discover.has_result() && !self.discover.is_current(),
            Area::Network => false,
        }
    }

    /// Sets, in every study, the probability from which an edge or a task counts as found.
    pub fn set_threshold(&mut self, threshold: f64) {
        Arc::make_mut(&mut self.identify).settings.threshold = threshold;
        Arc::make_mut(&mut self.lineage).threshold = threshold;
        Arc::make_mut(&mut self.discover).threshold = threshold;
    }

    /// Replaces one study with that of another analysis.
    pub fn take_study(&mut self, area: Area, other: &Self) {
        match area {
            Area::Lineage => self.lineage = other.lineage.clone(),
            Area::Identify => self.identify = other.identify.clone(),
            Area::Discover => self.discover = other.discover.clone(),
            Area::Network => self.network = other.network.clone(),
        }
    }

    /// The studies that hold something.
    pub fn areas(&self) -> Vec<Area> {
        let empty = [
            (Area::Lineage, self.lineage.is_empty()),
            (Area::Identify, self.identify.is_empty()),
            (Area::Discover, self.discover.is_empty()),
            (Area::Network, self.network.is_empty()),
        ];
        empty.into_iter().filter_map(|(area, empty)| (!empty).then_some(area)).collect()
    }
}

/// The kinds of job that work on a whole analysis.
pub fn jobs() -> Vec<JobKind> {
    vec![JobKind::of::<Save>(), JobKind::of::<Export>()]
}
