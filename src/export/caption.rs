//! What every format says beside a result: what it is, which view of it, and what a reader must know of it.

use itertools::Itertools;

use crate::analysis::{Analysis, Area, Caution};

/// The words that go with a study's result.
pub struct Caption {
    pub(super) title: &'static str,
    /// Which view this is, in a sentence or two.
    pub(super) view: String,
    pub(super) cautions: Vec<Caution>,
    pub(super) fiction: Option<Fiction>,
}

/// Why a result tells nothing of the world.
#[derive(Clone, Copy)]
pub(super) enum Fiction {
    /// Its samples or its network were written for a demo.
    MadeUp,
    /// Its rows were drawn from a network.
    Simulated,
}

impl Fiction {
    /// The lineage's demo is real releases.
    fn of(analysis: &Analysis, area: Area) -> Option<Self> {
        let is_simulated = match area {
            Area::Discover => analysis.discover.source.as_ref().is_some_and(|table| table.simulated),
            Area::Network => analysis.network.model.as_ref().is_some_and(|model| model.is_simulated),
            Area::Lineage | Area::Identify => false,
        };
        match area {
            _ if is_simulated => Some(Self::Simulated),
            Area::Identify | Area::Network if analysis.demos.contains(&area) => Some(Self::MadeUp),
            _ => None,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::MadeUp => "made up",
            Self::Simulated => "simulated",
        }
    }

    pub fn sentence(self) -> &'static str {
        match self {
            Self::MadeUp => "This result rests on data that are made up, for the demo.",
            Self::Simulated => "This result rests on simulated rows, and not on observations.",
        }
    }
}

impl Caption {
    /// That of a study as a whole, in no one view.
    pub fn of(analysis: &Analysis, area: Area) -> Self {
        let (cautions, fiction) = (analysis.cautions(area), Fiction::of(analysis, area));
        Self { title: area.title(), view: String::new(), cautions, fiction }
    }

    pub(super) fn is_converged(&self) -> bool {
        !self.cautions.contains(&Caution::NotConverged)
    }

    /// What a reader must know, in a word or two each.
    pub fn marks(&self) -> Vec<&'static str> {
        self.cautions.iter().map(|caution| caution.title()).chain(self.fiction.map(Fiction::title)).collect()
    }

    /// The same in a sentence each.
    pub(super) fn warnings(&self) -> Vec<&'static str> {
        self.cautions.iter().map(|caution| caution.sentence()).chain(self.fiction.map(Fiction::sentence)).collect()
    }

    /// The title with its marks.
    pub(super) fn heading(&self) -> String {
        match self.marks().join(", ").as_str() {
            "" => self.title.to_owned(),
            marks => format!("{} ({marks})", self.title),
        }
    }

    /// The heading and the view, on one line.
    pub(super) fn line(&self) -> String {
        format!("{}. {}", self.heading(), self.view)
    }

    /// The title, the view and the warnings, as a paragraph.
    pub(super) fn paragraph(&self) -> String {
        [format!("{}.", self.title).as_str(), &self.view].into_iter().chain(self.warnings()).join(" ")
    }
}
