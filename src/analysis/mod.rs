//! What the user has open: four studies, each with its inputs, its edits, its jobs and its last result.

pub mod discover;
pub mod identify;
pub mod lineage;
pub mod network;
mod sharing;
mod study;

use std::{collections::BTreeSet, sync::Arc};

use itertools::Itertools;
use serde::{Deserialize, Serialize};
pub use sharing::Disclosure;
pub use study::{Caution, METHODS, Notice, Stored, Study};

/// Evaluates an expression with `$study` as the type of an [`Area`]'s study.
#[doc(hidden)]
#[macro_export]
macro_rules! with_study {
    ($area:expr, $study:ident => $body:expr) => {
        match $area {
            $crate::analysis::Area::Lineage => {
                type $study = $crate::analysis::lineage::LineageStudy;
                $body
            }
            $crate::analysis::Area::Identify => {
                type $study = $crate::analysis::identify::IdentifyStudy;
                $body
            }
            $crate::analysis::Area::Discover => {
                type $study = $crate::analysis::discover::DiscoverStudy;
                $body
            }
            $crate::analysis::Area::Network => {
                type $study = $crate::analysis::network::NetworkStudy;
                $body
            }
        }
    };
}

/// All that the user has open. Each study holds its inputs, its settings and its last result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Analysis {
    /// Whether it was exported for sharing, and so holds results without the inputs to rerun them.
    pub read_only: bool,
    /// The user's own notes.
    pub notes: String,
    /// The studies whose samples or rows are not the user's own. Those that the user adds replace them.
    pub demos: BTreeSet<Area>,
    /// Structure learning on a table.
    pub discover: Arc<discover::DiscoverStudy>,
    /// Descent among programs.
    pub lineage: Arc<lineage::LineageStudy>,
    /// The tasks of new samples.
    pub identify: Arc<identify::IdentifyStudy>,
    /// A Bayesian network to query.
    pub network: Arc<network::NetworkStudy>,
}

/// One of the four studies of an analysis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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
    pub const fn name(self) -> &'static str {
        match self {
            Self::Lineage => "lineage",
            Self::Identify => "identify",
            Self::Discover => "discover",
            Self::Network => "network",
        }
    }

    /// Its name in the page.
    pub fn title(self) -> &'static str {
        match self {
            Self::Lineage => "Lineage",
            Self::Identify => "Tasks",
            Self::Discover => "Discovery",
            Self::Network => "Network",
        }
    }
}

impl Analysis {
    /// An analysis of one study.
    pub fn of<S: Study>(study: S) -> Self {
        let mut analysis = Self::default();
        *S::slot(&mut analysis) = Arc::new(study);
        analysis
    }

    /// One of its studies, to change it.
    pub fn study_mut<S: Study>(&mut self) -> &mut S {
        Arc::make_mut(S::slot(self))
    }

    /// Whether a study has something to show or export.
    pub fn has_result(&self, area: Area) -> bool {
        with_study!(area, S => S::of(self).has_result())
    }

    /// What must be said wherever a study's result goes.
    pub fn cautions(&self, area: Area) -> Vec<Caution> {
        let mut cautions = with_study!(area, S => S::of(self).cautions());
        if area == Area::Network && self.has_outdated_fit() && !cautions.contains(&Caution::Outdated) {
            cautions.insert(0, Caution::Outdated);
        }
        cautions
    }

    /// Sets the probability from which a study's edges or tasks count as found.
    pub fn set_threshold(&mut self, area: Area, value: f64) {
        with_study!(area, S => self.study_mut::<S>().threshold().map(|threshold| *threshold = value));
    }

    /// Replaces one study with that of another analysis.
    pub fn take_study(&mut self, area: Area, other: &Self) {
        with_study!(area, S => *S::slot(self) = Arc::clone(S::of(other)));
        self.demos.remove(&area);
        self.demos.extend(other.demos.get(&area));
    }

    /// The studies that hold something.
    pub fn areas(&self) -> Vec<Area> {
        Area::ALL.into_iter().filter(|&area| with_study!(area, S => !S::of(self).is_empty())).collect()
    }

    /// Whether there is no work in it.
    pub fn is_empty(&self) -> bool {
        self.notes.is_empty() && self.areas().is_empty()
    }

    /// A line that tells it from other analyses.
    pub fn title(&self) -> String {
        const NOTE_LENGTH: usize = 40;
        let study = |area: Area| {
            let demo = if self.demos.contains(&area) { " demo" } else { "" };
            format!("{}{demo}: {}", area.title(), with_study!(area, S => S::of(self).title()))
        };
        let notes = self.notes.lines().find(|line| !line.trim().is_empty());
        self.areas().into_iter().map(study).chain(notes.map(|line| format!("Notes: {line:.NOTE_LENGTH$}"))).join("; ")
    }
}
