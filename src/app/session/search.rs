//! The cases and the new samples of the search. They lie beside the open analysis, and are not saved with it.

use std::sync::Arc;

use stemma::{
    analysis::{
        Analysis,
        lineage::search::{Inquiry, SavedCase},
    },
    export::Choice,
    job::Job,
    packed::Blob,
    sample::Sample,
    workspace::{Dropped, Edit, Gather, Receipt},
};

use super::{Page, Session};

#[derive(Default)]
pub(super) struct State {
    inquiry: Arc<Inquiry>,
    /// The paths of the cases that were set aside with changes that no file holds.
    unsaved: Vec<String>,
    /// How many have been set aside.
    set_aside: usize,
}

impl Session {
    pub fn inquiry(&self) -> Arc<Inquiry> {
        Arc::clone(&self.store.search.borrow().inquiry)
    }

    /// Adds the files of a drop, and again if the user has removed something meanwhile.
    pub(super) async fn gather(&self, dropped: Dropped) -> Option<Receipt> {
        loop {
            let before = self.inquiry();
            let job = Blob::pack(&Gather(Inquiry::clone(&before), dropped.clone()));
            let output = self.call((Gather::NAME, Gather::GROUP), job, drop).await;
            let (inquiry, receipt): (Inquiry, Receipt) = output.map_err(|failure| self.tell_of(failure)).ok()?.unpack();
            if Arc::ptr_eq(&before, &self.inquiry()) {
                self.store.notices.borrow_mut().extend(receipt.notices.iter().cloned());
                self.change_inquiry(|present| *present = inquiry);
                return Some(receipt);
            }
        }
    }

    /// Changes what is searched for, or in. That is no step of undo, as the analysis stays the same.
    pub fn change_inquiry(&self, change: impl FnOnce(&mut Inquiry)) {
        let mut inquiry = Inquiry::clone(&self.inquiry());
        change(&mut inquiry);
        let mut state = self.store.search.borrow_mut();
        state.unsaved.retain(|path| inquiry.cases.iter().any(|case| case.path == *path));
        state.inquiry = Arc::new(inquiry);
        drop(state);
        self.changed();
    }

    /// Whether a case is work that was set aside, and that no file holds.
    pub fn is_unsaved(&self, case: &SavedCase) -> bool {
        self.store.search.borrow().unsaved.contains(&case.path)
    }

    pub(super) fn has_unsaved_cases(&self) -> bool {
        !self.store.search.borrow().unsaved.is_empty()
    }

    /// Adds samples to a copy of a case, or without one to the open lineage, and shows it. The analysis that was open
    /// joins the cases.
    pub fn place(&self, case: Option<SavedCase>, samples: Vec<Sample>) {
        self.once_entered(move |session| {
            session.clear_notices();
            let placing = session.clone();
            session.queue(async move { _ = placing.make_place(case, samples).await });
        });
    }

    async fn make_place(&self, case: Option<SavedCase>, samples: Vec<Sample>) -> Option<()> {
        let (left, had_changes) = (self.finished(), self.has_unsaved_analysis());
        let chosen = samples.first().map(|sample| Choice::Version(sample.key.clone()));
        let receipt = self.make(Edit::Place { case: case.clone(), samples }).await?;
        if let Some(case) = case {
            // The open analysis now holds this work, and warns of its loss.
            let was_unsaved = self.is_unsaved(&case);
            self.store.search.borrow_mut().unsaved.retain(|path| *path != case.path);
            self.store.saved.replace(if receipt.opened && !was_unsaved {
                self.finished()
            } else {
                Analysis::default()
            });
            if !left.is_empty() {
                self.set_aside(&left, had_changes);
            }
        }
        self.store.focus.borrow_mut().choice = chosen;
        self.show(receipt.areas.last().map_or(Page::Home, |&area| Page::Study(area)));
        Some(())
    }

    fn set_aside(&self, analysis: &Analysis, is_unsaved: bool) {
        let number = self.store.search.borrow().set_aside + 1;
        let new = SavedCase::new(&format!("Earlier work {number}"), analysis);
        let case =
            self.inquiry().cases.iter().find(|case| case.analysis == new.analysis).cloned().unwrap_or_else(|| {
                self.store.search.borrow_mut().set_aside = number;
                self.change_inquiry(|inquiry| inquiry.add_case(new.clone()));
                new
            });
        self.store.search.borrow_mut().unsaved.extend(is_unsaved.then_some(case.path));
        self.note(format!("What was open is among the cases on the Search page, as \"{}\".", case.name));
    }
}
