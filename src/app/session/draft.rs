//! Text that is typed and not yet entered. It counts as work from the keystroke, without disturbing the open result.
//!
//! At each keystroke the box's callback is rehearsed: the edits that it makes are kept here, and not made. Autosave
//! stores the analysis with them, and Save and Run enter the text first.

use stemma::{
    analysis::Analysis,
    job::Job,
    workspace::{Change, Edit},
};
use yew::{Callback, NodeRef};

use super::Session;

/// What entering some text would do.
#[derive(Default)]
pub(super) struct Rehearsal {
    pub edits: Vec<Edit>,
    pub is_refused: bool,
}

pub(super) struct Draft {
    /// The box that holds it.
    field: NodeRef,
    rehearsal: Rehearsal,
    enter: Callback<()>,
}

impl Session {
    /// Takes note of a keystroke. `rehearse` does what entering the text does to the session, and `enter` enters it.
    pub fn set_draft(&self, field: NodeRef, rehearse: impl FnOnce(), enter: Callback<()>) {
        self.store.rehearsal.replace(Some(Rehearsal::default()));
        rehearse();
        let rehearsal = self.store.rehearsal.take().unwrap_or_default();
        self.replace_draft(Some(Draft { field, rehearsal, enter }));
    }

    /// Whether this box holds text that is not entered.
    pub fn has_draft_in(&self, field: &NodeRef) -> bool {
        self.store.draft.borrow().as_ref().is_some_and(|draft| draft.field == *field)
    }

    /// Enters the text that is being typed, and says whether there was any.
    pub fn enter_draft(&self) -> bool {
        let Some(Draft { enter, .. }) = self.store.draft.take() else { return false };
        enter.emit(());
        self.replace_draft(None);
        true
    }

    /// Enters the text that is being typed, and goes on once the change is made.
    pub fn once_entered(&self, then: impl FnOnce(&Self) + 'static) {
        if self.enter_draft() && self.is_doing(Change::NAME) {
            let session = self.clone();
            return self.queue(async move { then(&session) });
        }
        then(self);
    }

    /// Forgets the text of this box.
    pub fn drop_draft(&self, field: &NodeRef) {
        if self.has_draft_in(field) {
            self.replace_draft(None);
        }
    }

    fn replace_draft(&self, draft: Option<Draft>) {
        let was_autosaved = self.is_autosaved();
        self.store.draft.replace(draft);
        self.note_work();
        self.plan_autosave();
        // To draw a large case at every keystroke would slow the typing.
        if self.is_autosaved() != was_autosaved {
            self.changed();
        }
    }

    /// The analysis as it would be if the text were entered now. There is none if that would be refused, or slow.
    pub(super) fn as_typed(&self) -> Option<Analysis> {
        let draft = self.store.draft.borrow();
        let Some(Draft { rehearsal, .. }) = &*draft else { return Some(self.finished()) };
        if rehearsal.is_refused {
            return None;
        }
        rehearsal.edits.iter().try_fold(self.finished(), |analysis, edit| {
            let change = Some(Change(analysis, edit.clone())).filter(|change| !change.is_slow())?;
            Some(change.make_at_once().ok()?.into_analysis())
        })
    }
}
