//! The state of the open page, and all that a view can do to it.

pub mod autosave;
mod draft;
mod files;
mod jobs;
mod originals;
mod page;
mod search;
mod storage;
mod studies;

use std::{
    cell::{Cell, RefCell},
    convert::Infallible,
    rc::Rc,
};

pub use page::Page;
use stemma::{
    analysis::{Analysis, Notice},
    export::Focus,
    workspace::{Change, Difference, Edit, Receipt, Workspace},
};
use yew::prelude::*;

#[derive(Default)]
struct Store {
    workspace: RefCell<Workspace>,
    /// Its [`Workspace::shown`], which views ask for many times in one redraw.
    shown: RefCell<Analysis>,
    runs: RefCell<studies::Runs>,
    /// The analysis as it was when it was last saved to a file, or opened from one.
    saved: RefCell<Analysis>,
    draft: RefCell<Option<draft::Draft>>,
    /// While there is one, edits and messages go to it, and nowhere else.
    rehearsal: RefCell<Option<draft::Rehearsal>>,
    notices: RefCell<Vec<Notice>>,
    jobs: RefCell<jobs::Jobs>,
    drops: RefCell<files::Drops>,
    given: RefCell<originals::Given>,
    search: RefCell<search::State>,
    focus: RefCell<Focus>,
    autosave: RefCell<autosave::State>,
    revision: Cell<u64>,
    on_change: RefCell<Callback<()>>,
}

/// A handle on the page's state. Every clone sees the latest state, so a callback never acts on an old one.
#[derive(Clone, Default)]
pub struct Session {
    store: Rc<Store>,
    /// Makes the handle differ after each change, so that Yew draws its users again.
    revision: u64,
}

impl PartialEq for Session {
    fn eq(&self, other: &Self) -> bool {
        self.revision == other.revision
    }
}

/// The session. The component is drawn again whenever it changes.
#[hook]
pub fn use_session() -> Session {
    use_context::<Session>().expect("every view is inside the app")
}

/// Makes the session, for the root component to provide.
#[hook]
pub fn use_new_session() -> Session {
    let redraw = use_force_update();
    let session = use_memo((), move |()| {
        let session = Session::default();
        session.store.on_change.replace(Callback::from(move |()| redraw.force_update()));
        session
    });
    Session { store: Rc::clone(&session.store), revision: session.store.revision.get() }
}

impl Session {
    /// The analysis as it stands, with the results so far of any runs. It is cheap: the studies are shared.
    pub fn analysis(&self) -> Analysis {
        self.store.shown.borrow().clone()
    }

    /// The same with finished results alone, as it is saved.
    pub fn finished(&self) -> Analysis {
        self.store.workspace.borrow().analysis().clone()
    }

    fn update<T>(&self, change: impl FnOnce(&mut Workspace) -> T) -> T {
        let outcome = change(&mut self.store.workspace.borrow_mut());
        self.store.shown.replace(self.store.workspace.borrow().shown());
        self.note_work();
        self.changed();
        outcome
    }

    /// How the results are shown, and what is chosen in them. It outlasts the views, and exports follow it.
    pub fn focus(&self) -> Focus {
        self.store.focus.borrow().clone()
    }

    /// A callback that changes the [`Self::focus`] with the value that it is given.
    pub fn refocusing<T>(&self, change: impl Fn(&mut Focus, T) + 'static) -> Callback<T> {
        self.callback(move |session, value| {
            change(&mut session.store.focus.borrow_mut(), value);
            session.changed();
        })
    }

    /// A callback that acts on the session.
    pub fn callback<T>(&self, act: impl Fn(&Self, T) + 'static) -> Callback<T> {
        let session = self.clone();
        Callback::from(move |value| act(&session, value))
    }

    /// Makes an edit that can be undone, here or in a worker. A refusal is shown as an alert.
    pub fn edit(&self, edit: Edit) {
        if let Some(rehearsal) = &mut *self.store.rehearsal.borrow_mut() {
            return rehearsal.edits.push(edit);
        }
        // A notice with Undo is about the last step alone.
        self.store.notices.borrow_mut().retain(|notice| matches!(notice, Notice::Note(_)));
        let change = Change(self.finished(), edit);
        if change.is_slow() {
            return self.edit_in_worker(change.1);
        }
        if let Err(error) = self.change(|workspace| change.make_at_once().map(|changed| workspace.commit(changed))) {
            self.fail(error);
        }
    }

    /// Changes the workspace, tells the user what there is to tell, and lets the runs follow.
    fn change<E>(&self, change: impl FnOnce(&mut Workspace) -> Result<Receipt, E>) -> Result<Receipt, E> {
        let before = studies::Before::of(&self.store.workspace.borrow());
        let receipt = self.update(change)?;
        self.store.notices.borrow_mut().extend(receipt.notices.iter().cloned());
        self.follow(&before, !receipt.opened);
        Ok(receipt)
    }

    /// While a slider is held or notes are typed, the edits make one step of undo.
    pub fn hold(&self, is_held: bool) {
        self.store.workspace.borrow_mut().hold(is_held);
    }

    /// Stores a job's output or a threshold, without a step of undo.
    pub fn annotate(&self, store: impl FnOnce(&mut Analysis)) {
        self.update(|workspace| workspace.annotate(store));
    }

    pub fn can_undo(&self) -> bool {
        self.store.workspace.borrow().can_undo()
    }

    pub fn can_redo(&self) -> bool {
        self.store.workspace.borrow().can_redo()
    }

    pub fn undo(&self) {
        self.travel(Workspace::undo, "Undo took back a change to");
    }

    pub fn redo(&self) {
        self.travel(Workspace::redo, "Redo restored a change to");
    }

    /// Takes a step through history, and says what it changed if that is out of sight.
    fn travel(&self, step: fn(&mut Workspace), words: &str) {
        // A remark on the last step is no longer true.
        self.store.notices.borrow_mut().retain(|notice| matches!(notice, Notice::Failure(_)));
        self.forget_drop();
        let before = self.finished();
        self.returning_to_work(|| {
            let Ok(_) = self.change(|workspace| {
                step(workspace);
                Ok::<_, Infallible>(Receipt::default())
            });
        });
        let differences = Difference::between(&before, &self.finished());
        let in_view = Page::current().area();
        if differences.iter().any(|difference| difference.area.is_none() || difference.area != in_view) {
            self.note(format!("{words} {}.", Difference::describe(&differences)));
        }
    }

    /// Shows an alert.
    pub fn fail(&self, message: impl ToString) {
        self.tell(Notice::Failure(message.to_string()));
    }

    /// Shows a remark.
    pub fn note(&self, message: impl ToString) {
        self.tell(Notice::Note(message.to_string()));
    }

    fn tell(&self, notice: Notice) {
        if let Some(rehearsal) = &mut *self.store.rehearsal.borrow_mut() {
            rehearsal.is_refused |= matches!(notice, Notice::Failure(_));
            return;
        }
        if !self.store.notices.borrow().contains(&notice) {
            self.store.notices.borrow_mut().push(notice);
        }
        self.changed();
    }

    pub fn notices(&self) -> Vec<Notice> {
        self.store.notices.borrow().clone()
    }

    pub fn clear_notices(&self) {
        self.store.notices.take();
        self.forget_drop();
    }

    /// Whether closing the page would lose work.
    pub fn has_unsaved_work(&self) -> bool {
        self.has_unsaved_analysis() || self.has_unsaved_cases()
    }

    fn has_unsaved_analysis(&self) -> bool {
        let Some(analysis) = self.as_typed() else { return true };
        !analysis.is_empty() && analysis != *self.store.saved.borrow() && !self.is_autosaved()
    }

    /// Draws the page again.
    pub fn changed(&self) {
        self.store.revision.update(|revision| revision + 1);
        self.store.on_change.borrow().emit(());
    }
}
