//! Every change to an analysis, as a function from one analysis to the next.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Dropped, Taken, cases, demo, demo_report, intake, own_work};
use crate::{
    analysis::{
        Analysis, Area, Notice, Study,
        discover::{self, DiscoverStudy},
        identify::{self, IdentifyStudy},
        lineage::{self, LineageStudy, search::SavedCase},
        network::{self, NetworkStudy},
    },
    job::{Context, Job},
    sample::Sample,
    with_study,
};

/// Up to this many samples, an edit that goes through a library is over in a few milliseconds.
const SMALL_LIBRARY: usize = 1_000;

/// A change that the user makes, in the page or through the command.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Edit {
    /// To the table or the beliefs about it.
    Discover(discover::Edit),
    /// To the lineage's samples, dates or beliefs.
    Lineage(lineage::Edit),
    /// To the library or the new samples.
    Identify(identify::Edit),
    /// To the network or its evidence.
    Network(network::Edit),
    /// Replaces the notes.
    Notes(String),
    /// Takes in files.
    Drop(Dropped),
    /// Opens a case of the search, and adds samples to its lineage.
    Place {
        /// Without one, they are added to the open lineage.
        case: Option<SavedCase>,
        /// There may be none.
        samples: Vec<Sample>,
    },
    /// Adds the lineage's samples to the library, with their families.
    LineageAsLibrary,
    /// Replaces one study with its demo.
    Demo(Area),
    /// Replaces the identification with the demo that needs no library.
    DemoReport,
    /// Replaces the discovery with one of simulated rows.
    Simulated(Box<DiscoverStudy>),
    /// Makes the samples of a demo the user's own, so that others can be added to them.
    Adopt(Area),
    /// Starts afresh.
    New,
}

/// Why an edit was refused.
#[derive(Debug, thiserror::Error)]
pub enum EditError {
    /// The analysis has no inputs to change.
    #[error("This analysis was exported for sharing, so it is read-only. Choose New to start your own.")]
    ReadOnly,
    /// By the discovery.
    #[error(transparent)]
    Discover(#[from] discover::Error),
    /// By the lineage.
    #[error(transparent)]
    Lineage(#[from] lineage::Error),
    /// By the identification.
    #[error(transparent)]
    Identify(#[from] identify::Error),
    /// By the network.
    #[error(transparent)]
    Network(#[from] network::Error),
}

/// What became of an edit.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Receipt {
    /// What to tell the user.
    pub notices: Vec<Notice>,
    /// The studies that took a file. The last is the one to show.
    pub areas: Vec<Area>,
    /// What the files of a drop were taken for.
    pub taken: Vec<Taken>,
    /// Whether a saved analysis was opened, and nothing added to it.
    pub opened: bool,
    /// Whether anything changed, so that there is a step to undo.
    pub is_step: bool,
    /// Whether an archive needs a password.
    pub is_locked: bool,
    /// The paths of the files whose dates leave the order of day and month open.
    pub undated: Vec<String>,
    /// Whether no file of a drop is of a known format, so that they may be raw code.
    pub may_be_raw: bool,
    /// The studies that are now another piece of work.
    pub(super) replaced: BTreeSet<Area>,
}

/// An analysis as an edit leaves it.
#[derive(Serialize, Deserialize)]
pub struct Changed {
    pub(super) analysis: Analysis,
    pub(super) receipt: Receipt,
}

impl Changed {
    /// The analysis alone.
    pub fn into_analysis(self) -> Analysis {
        self.analysis
    }

    pub(super) fn tell(&mut self, area: Area, notices: impl IntoIterator<Item = Notice>) {
        for notice in notices {
            if matches!(notice, Notice::Replaced(_)) {
                self.receipt.replaced.insert(area);
                self.analysis.demos.remove(&area);
            }
            self.receipt.notices.push(notice);
        }
    }

    fn apply<S: Study>(&mut self, edit: S::Edit) -> Result<(), S::Error> {
        let notice = self.analysis.study_mut::<S>().apply(edit)?;
        self.tell(S::AREA, notice);
        Ok(())
    }

    /// Replaces one study. `by` names the new one, at the start of a sentence.
    pub(super) fn replace_study(&mut self, area: Area, other: &Analysis, by: &str) {
        if self.analysis.read_only {
            return self.replace_all(other.clone(), by);
        }
        if self.analysis.areas().contains(&area) {
            let old = with_study!(area, S => S::of(&self.analysis).title());
            let message = match self.analysis.demos.contains(&area) {
                true => format!("{by} replaced the demo in {}, with anything that you added to it.", area.title()),
                false => format!("{by} replaced your work ({old}) in {}.", area.title()),
            };
            self.tell(area, [Notice::Replaced(message)]);
        }
        self.analysis.take_study(area, other);
    }

    /// Makes room for the user's samples or rows, and keeps what else the user gave.
    pub(super) fn remove_demo(&mut self, area: Area) {
        let own = own_work::without_demo(&self.analysis, area);
        let kept = if own.is_empty() { "" } else { " What you added to it stays." };
        self.tell(area, [Notice::Replaced(format!("Your files replaced the demo in {}.{kept}", area.title()))]);
        self.analysis.take_study(area, &own);
    }

    /// Takes simulated rows. Beliefs and settings that were given to earlier ones stay, if the variables are the same.
    fn simulate(&mut self, mut study: DiscoverStudy) {
        let earlier = &self.analysis.discover;
        if self.analysis.demos.contains(&Area::Discover) && earlier.columns() == study.columns() {
            study.setup = discover::Setup { choices: study.setup.choices, ..own_work::own_setup(earlier) };
            let message = "Simulated rows replaced the earlier ones. Your beliefs and settings stay.";
            self.tell(Area::Discover, [Notice::Replaced(message.to_owned())]);
            self.analysis.take_study(Area::Discover, &Analysis::default());
        }
        let simulated = Analysis { demos: [Area::Discover].into(), ..Analysis::of(study) };
        self.replace_study(Area::Discover, &simulated, "Simulated rows");
    }

    /// Replaces every study and the notes.
    pub(super) fn replace_all(&mut self, other: Analysis, by: &str) {
        if !self.analysis.is_empty() {
            self.receipt
                .notices
                .push(Notice::Replaced(format!("{by} replaced your work ({}).", self.analysis.title())));
        }
        self.receipt.replaced.extend(Area::ALL);
        self.analysis = other;
    }
}

/// The job of making an edit. [`super::Workspace::commit`] takes its output.
#[derive(Serialize, Deserialize)]
pub struct Change(pub Analysis, pub Edit);

impl Change {
    /// Whether the page must leave it to a worker.
    pub fn is_slow(&self) -> bool {
        match &self.1 {
            Edit::Drop(_) | Edit::Place { .. } | Edit::LineageAsLibrary | Edit::Demo(_) | Edit::DemoReport => true,
            Edit::Identify(edit) => edit.reads_library() && self.0.identify.library.len() > SMALL_LIBRARY,
            _ => false,
        }
    }

    /// Makes an edit that is not slow. The page calls only this, which keeps the readers of files out of its code.
    pub fn make_at_once(self) -> Result<Changed, EditError> {
        let mut changed = Changed { analysis: self.0, receipt: Receipt::default() };
        match self.1 {
            Edit::Drop(_) | Edit::Place { .. } | Edit::LineageAsLibrary | Edit::Demo(_) | Edit::DemoReport => {
                unreachable!("this edit is slow")
            }
            Edit::New => changed.replace_all(Analysis::default(), "A new analysis"),
            _ if changed.analysis.read_only => return Err(EditError::ReadOnly),
            Edit::Simulated(study) => changed.simulate(*study),
            Edit::Adopt(area) => _ = changed.analysis.demos.remove(&area),
            Edit::Discover(edit) => changed.apply::<DiscoverStudy>(edit)?,
            Edit::Lineage(edit) => changed.apply::<LineageStudy>(edit)?,
            Edit::Identify(edit) => changed.apply::<IdentifyStudy>(edit)?,
            Edit::Network(edit) => changed.apply::<NetworkStudy>(edit)?,
            Edit::Notes(notes) => changed.analysis.notes = notes,
        }
        Ok(changed)
    }

    pub(super) fn make(self) -> Result<Changed, EditError> {
        let mut changed = Changed { analysis: self.0, receipt: Receipt::default() };
        match self.1 {
            Edit::Demo(area) => changed.replace_study(area, &demo(area), "The demo"),
            Edit::DemoReport => changed.replace_study(Area::Identify, &demo_report(), "The demo"),
            Edit::Drop(files) => intake::receive(&mut changed, files),
            Edit::Place { case, samples } => cases::place(&mut changed, case, samples)?,
            Edit::LineageAsLibrary => cases::add_lineage_to_library(&mut changed),
            edit => return Self(changed.analysis, edit).make_at_once(),
        }
        Ok(changed)
    }
}

impl Job for Change {
    const NAME: &'static str = "change";
    const GROUP: &'static str = "workspace";
    type Output = Changed;
    type Error = EditError;

    async fn run(self, context: &Context, _partial: &dyn Fn(&Changed)) -> Result<Changed, EditError> {
        context.crew.report("Updating the analysis", 0.0);
        self.make()
    }
}
