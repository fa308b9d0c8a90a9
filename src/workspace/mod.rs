//! What the user has open, with its history. The page and the command make every change through it.
//!
//! Undo takes back what the user did. It does not take back a result or the threshold.

mod byte_patterns;
mod cases;
mod change;
mod demos;
mod difference;
mod extract;
mod files;
mod intake;
mod originals;
mod own_work;
mod routing;
mod rules;
mod values;

use std::sync::Arc;

pub use byte_patterns::add_byte_patterns;
pub use cases::{Gather, take_lineages_as_known};
pub use change::{Change, Changed, Edit, EditError, Receipt};
pub use demos::{demo, demo_report};
pub use difference::Difference;
pub use extract::extract;
pub use files::{Reader, analysis_in, of_analysis, read};
pub use intake::{Dropped, Taken};
pub use originals::{Inspected, Inspection, Originals};
pub use routing::{Destination, Kind, Role};
pub use rules::{leave_out_furniture, match_rules};
pub use values::{Value, Values, read_values};

use crate::{
    analysis::{Analysis, Area, Stored, Study},
    import::Item,
    with_study,
};

/// How many steps can be undone. Steps share whatever they did not change.
const UNDO_DEPTH: usize = 200;

/// For each study, a number that changes when the study is replaced by another piece of work.
pub type Works = [u64; Area::ALL.len()];

#[derive(Clone, Debug, Default)]
struct State {
    analysis: Analysis,
    works: Works,
}

/// What a study was when a job began.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ticket {
    /// Its entry in [`Works`].
    pub work: u64,
    subject: Option<u64>,
    inputs_hash: u64,
}

impl Ticket {
    /// Whether a result for this state has any place in the other.
    pub fn is_for_same_work(&self, other: &Self) -> bool {
        (self.work, self.subject) == (other.work, other.subject)
    }
}

/// An analysis with its history.
#[derive(Clone, Debug, Default)]
pub struct Workspace {
    present: State,
    past: Vec<State>,
    future: Vec<State>,
    /// Holds the result so far of each study that is running.
    partial: Analysis,
    /// While a slider is held or notes are typed, whether that has made its one step.
    gesture: Option<bool>,
    revision: u64,
}

impl Workspace {
    /// A workspace without history.
    pub fn of(analysis: Analysis) -> Self {
        Self { present: State { analysis, works: Works::default() }, ..Self::default() }
    }

    /// The analysis as it stands, with its finished results.
    pub fn analysis(&self) -> &Analysis {
        &self.present.analysis
    }

    /// Which pieces of work it holds.
    pub fn works(&self) -> Works {
        self.present.works
    }

    /// A number that rises with every edit, undo and redo.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Makes an edit as one step of undo. A refused edit changes nothing.
    pub fn edit(&mut self, edit: Edit) -> Result<Receipt, EditError> {
        Ok(self.commit(Change(self.analysis().clone(), edit).make()?))
    }

    /// Takes in files as one step of undo.
    pub fn receive(&mut self, items: Vec<Item>, destination: Destination) -> Receipt {
        self.edit(Edit::Drop(Dropped::new(items, destination))).expect("a drop tells of its refusals in notices")
    }

    /// Takes the output of a [`Change`] that began at the present [`Self::revision`].
    pub fn commit(&mut self, Changed { analysis, mut receipt }: Changed) -> Receipt {
        let mut next = State { analysis, works: self.works() };
        receipt.replaced.iter().for_each(|&area| next.works[area as usize] = self.revision + 1);
        self.carry_results(&mut next);
        receipt.is_step = next.analysis != self.present.analysis;
        if receipt.is_step {
            let before = self.arrive(next);
            if self.gesture.as_mut().is_none_or(|has_step| !std::mem::replace(has_step, true)) {
                self.past.push(before);
                self.past.drain(..self.past.len().saturating_sub(UNDO_DEPTH));
            }
            self.future.clear();
        }
        receipt
    }

    fn arrive(&mut self, state: State) -> State {
        self.revision += 1;
        std::mem::replace(&mut self.present, state)
    }

    /// Gives another state the results of the present one. Studies that are then equal share their memory.
    fn carry_results(&self, other: &mut State) {
        for area in Area::ALL.into_iter().filter(|&area| other.works[area as usize] == self.works()[area as usize]) {
            with_study!(area, S => {
                let own = S::of(self.analysis());
                if !Arc::ptr_eq(own, S::of(&other.analysis)) {
                    other.analysis.study_mut::<S>().keep_results(own);
                }
                if own == S::of(&other.analysis) {
                    *S::slot(&mut other.analysis) = Arc::clone(own);
                }
            });
        }
    }

    /// From now until it is called with `false`, all edits make one step of undo.
    pub fn hold(&mut self, is_held: bool) {
        self.gesture = is_held.then(|| self.gesture.unwrap_or(false));
    }

    /// What a study is now, to go with a job that begins.
    pub fn ticket<S: Study>(&self) -> Ticket {
        let study = S::of(self.analysis());
        Ticket { work: self.works()[S::AREA as usize], subject: study.subject(), inputs_hash: study.inputs_hash() }
    }

    /// Stores the result of a finished run, unless its study has been replaced or has a better one.
    pub fn record<S: Study>(&mut self, ticket: Ticket, result: S::Result) {
        self.drop_partial(S::AREA);
        let (now, result) = (self.ticket::<S>(), Stored::new(result, ticket.inputs_hash));
        if ticket.is_for_same_work(&now) && result.outranks(S::of(self.analysis()).stored(), now.inputs_hash) {
            self.present.analysis.study_mut::<S>().store(Some(result));
        }
    }

    /// Stores the output of another job, or a threshold. Neither is a step of undo.
    pub fn annotate(&mut self, store: impl FnOnce(&mut Analysis)) {
        store(&mut self.present.analysis);
    }

    /// Shows a run's result so far. The last finished one stays.
    pub fn record_partial<S: Study>(&mut self, ticket: Ticket, result: S::Result) {
        self.partial.study_mut::<S>().store(Some(Stored::new(result, ticket.inputs_hash)));
    }

    /// Forgets a run's result so far.
    pub fn drop_partial(&mut self, area: Area) {
        self.partial.take_study(area, &Analysis::default());
    }

    /// The analysis with each result so far in place of the finished one.
    pub fn shown(&self) -> Analysis {
        let mut shown = self.analysis().clone();
        Area::ALL.into_iter().for_each(|area| with_study!(area, S => self.overlay::<S>(&mut shown)));
        shown
    }

    fn overlay<S: Study>(&self, analysis: &mut Analysis) {
        if let Some(result) = S::of(&self.partial).stored().filter(|result| result.is_of(S::of(analysis).inputs_hash()))
        {
            analysis.study_mut::<S>().store(Some(result.clone()));
        }
    }

    /// Ends a run early. Its result so far is kept if the user asks for it, or if there is no finished one.
    pub fn cancel(&mut self, area: Area, keeps_partial: bool) {
        if keeps_partial || !self.analysis().has_result(area) {
            let shown = self.shown();
            self.present.analysis.take_study(area, &shown);
        }
        self.drop_partial(area);
    }

    /// Makes the present state the first, as it is after a reload.
    pub fn forget_history(&mut self) {
        (self.past, self.future) = Default::default();
    }

    /// Whether there is a step to undo.
    pub fn can_undo(&self) -> bool {
        !self.past.is_empty()
    }

    /// Whether there is a step to redo.
    pub fn can_redo(&self) -> bool {
        !self.future.is_empty()
    }

    /// Goes back one step, if there is one.
    pub fn undo(&mut self) {
        let left = self.past.pop().map(|state| self.travel(state));
        self.future.extend(left);
    }

    /// Goes forward one step, if there is one.
    pub fn redo(&mut self) {
        let left = self.future.pop().map(|state| self.travel(state));
        self.past.extend(left);
    }

    fn travel(&mut self, mut state: State) -> State {
        self.gesture = None;
        self.carry_results(&mut state);
        self.arrive(state)
    }
}
