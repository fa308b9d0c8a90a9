//! Keeps work in the browser, once the user has agreed.
//!
//! Each piece of work has a record of its own, under a random key. A demo, a new analysis or an opened file begins
//! another, so that nothing but Discard and Erase removes the only copy of some work.

use gloo::{timers::callback::Timeout, utils::window};
use itertools::Itertools;
use stemma::{
    analysis::{Analysis, Area},
    workspace::{Destination, Works},
};
use wasm_bindgen_futures::spawn_local;
use web_sys::Storage;

pub use super::storage::Record;
use super::{Page, Session, files::to_file, storage};
use crate::browser::{GivenFile, Listed, local_storage, theme, was_reloaded};

/// In `localStorage`, the user's consent. Its value changes whenever a tab removes records, which tells the others to
/// look for theirs. In `sessionStorage`, which outlives a reload, the key of this tab's present work.
const ITEM: &str = "stemma-autosave";
const DELAY_MS: u32 = 1000;

/// One piece of work that this tab has held.
struct Kept {
    key: String,
    /// Which studies it has, and which work in each.
    identity: (Works, Vec<Area>),
    latest: Analysis,
    /// Whether the storage holds `latest`.
    is_stored: bool,
    /// Whether writing `latest` was tried, so that a full disk is not tried again until something changes.
    is_tried: bool,
}

#[derive(Default)]
pub(super) struct State {
    /// Earlier work that has yet to be written, and last the present work, unless the analysis is empty.
    kept: Vec<Kept>,
    has_present: bool,
    /// The keys of the work that was left, for when Undo brings it back.
    left: Vec<((Works, Vec<Area>), String)>,
    /// Whether Undo or Redo is under way. Other work may look the same as some that was left, and must not take its key.
    is_returning: bool,
    /// The value of [`ITEM`] when the records were last listed.
    seen: Option<String>,
    timer: Option<Timeout>,
    is_writing: bool,
    records: Vec<Record>,
}

impl State {
    fn present(&mut self) -> Option<&mut Kept> {
        self.kept.last_mut().filter(|_| self.has_present)
    }
}

fn of_tab() -> Option<Storage> {
    window().session_storage().ok().flatten()
}

fn consent() -> Option<String> {
    local_storage()?.get_item(ITEM).ok().flatten()
}

fn random_key() -> String {
    format!("{:016x}", getrandom::u64().expect("browsers have crypto"))
}

fn renew_consent() -> bool {
    local_storage().is_some_and(|storage| storage.set_item(ITEM, &random_key()).is_ok())
}

/// Whether the user has agreed. It is looked up each time, as another tab may have erased everything.
pub fn is_on() -> bool {
    consent().is_some()
}

impl Session {
    /// After a reload, reopens this tab's work. In any tab, lists the work that is kept.
    pub fn resume(&self) {
        // A duplicated tab inherits the key, and must not write under it.
        let key = of_tab().and_then(|storage| storage.get_item(ITEM).ok().flatten()).filter(|_| was_reloaded());
        if key.is_none() {
            of_tab().map(|storage| storage.remove_item(ITEM));
        }
        let session = self.clone();
        spawn_local(async move {
            session.list_records().await;
            let own = session
                .store
                .autosave
                .borrow()
                .records
                .iter()
                .find(|record| Some(&record.key) == key.as_ref())
                .cloned();
            own.inspect(|record| session.queue(session.clone().reopen(record.clone())));
        });
    }

    /// The key is taken up only once its record is open, so that nothing overwrites work that could not be read.
    async fn reopen(self, record: Record) {
        let page = Page::current();
        if let Some(listed) = self.fetch(&record).await
            && self.finished().is_empty()
            && self.read(listed, Destination::Page(None)).await.is_some_and(|receipt| receipt.opened)
        {
            self.store.workspace.borrow_mut().forget_history();
            if let Some(present) = self.store.autosave.borrow_mut().present() {
                of_tab().map(|storage| storage.set_item(ITEM, &record.key));
                (present.key, present.is_stored, present.is_tried) = (record.key, true, true);
            }
            self.store.saved.take();
            self.show(page);
        }
    }

    /// Lists the records, and notices if this tab's is gone.
    async fn list_records(&self) {
        let seen = consent();
        let records = if seen.is_some() { storage::list().await } else { Ok(Vec::new()) };
        let records =
            records.map_err(|error| self.fail(format!("Autosaved work cannot be read: {error}."))).unwrap_or_default();
        let mut state = self.store.autosave.borrow_mut();
        if let Some(present) =
            state.present().filter(|it| it.is_stored && records.iter().all(|record| record.key != it.key))
        {
            (present.is_stored, present.is_tried) = (false, false);
        }
        (state.records, state.seen) = (records, seen);
        drop(state);
        self.changed();
    }

    /// Looks again at what is stored, after another tab may have changed it.
    pub fn check_storage(&self) {
        let session = self.clone();
        spawn_local(async move { session.list_records().await });
    }

    /// The work that is kept, other than this tab's present work.
    pub fn autosaved_elsewhere(&self) -> Vec<Record> {
        let mut state = self.store.autosave.borrow_mut();
        let own = state.present().map(|present| present.key.clone());
        state.records.iter().filter(|record| Some(&record.key) != own.as_ref()).cloned().collect()
    }

    /// Opens a copy of kept work.
    pub fn restore(&self, record: &Record) {
        self.clear_notices();
        let (session, record) = (self.clone(), record.clone());
        self.queue(async move {
            if let Some(listed) = session.fetch(&record).await {
                session.read(listed, Destination::Page(None)).await;
            }
        });
    }

    async fn fetch(&self, record: &Record) -> Option<Listed> {
        let file = storage::get(&record.key).await;
        let file = file.map_err(|error| self.fail(format!("That autosaved work cannot be opened: {error}."))).ok()?;
        Some(Listed { files: vec![GivenFile { path: file.name(), file }], ..Listed::default() })
    }

    /// Removes kept work. A tab that has it open stores it again.
    pub fn discard(&self, key: String) {
        let session = self.clone();
        spawn_local(async move {
            if let Err(error) = storage::remove(&key).await {
                session.fail(format!("That work could not be removed: {error}."));
            }
            if is_on() {
                renew_consent();
            }
            session.list_records().await;
        });
    }

    /// Records the user's consent.
    pub fn start_autosave(&self) {
        if !renew_consent() {
            self.fail("This browser does not let the page store anything. Use Save analysis to keep your work.");
        }
        self.store.autosave.borrow_mut().kept.iter_mut().for_each(|kept| kept.is_tried = false);
        self.check_storage();
    }

    /// Turns autosave off in every tab, and removes all that the page stored.
    pub fn erase_storage(&self) {
        [local_storage(), of_tab()].into_iter().flatten().for_each(|storage| drop(storage.remove_item(ITEM)));
        theme::forget();
        let session = self.clone();
        spawn_local(async move {
            match storage::erase().await {
                Ok(()) => session.note("Autosave is off, and all that Stemma stored in this browser is erased."),
                Err(error) => session.fail(format!("The stored work could not be erased: {error}.")),
            }
            session.list_records().await;
        });
    }

    /// Whether the storage holds all of this tab's work as it stands.
    pub fn is_autosaved(&self) -> bool {
        let state = self.store.autosave.borrow();
        is_on() && state.seen == consent() && state.kept.iter().all(|kept| kept.is_stored)
    }

    /// Makes a change that may bring back work that was left, which then has its old record again.
    pub(super) fn returning_to_work(&self, change: impl FnOnce()) {
        self.store.autosave.borrow_mut().is_returning = true;
        change();
        self.store.autosave.borrow_mut().is_returning = false;
    }

    /// Takes note of the analysis after every change, and of whether it is still the same work.
    pub(super) fn note_work(&self) {
        let analysis = self.as_typed().unwrap_or_else(|| self.finished());
        let identity = (self.store.workspace.borrow().works(), analysis.areas());
        let state = &mut *self.store.autosave.borrow_mut();
        let goes_on = |(works, areas): &(Works, Vec<Area>)| {
            !analysis.is_empty() && *works == identity.0 && areas.iter().all(|area| identity.1.contains(area))
        };
        if let Some(present) = state.present().filter(|present| goes_on(&present.identity)) {
            if present.latest != analysis {
                (present.is_stored, present.is_tried) = (false, false);
            }
            (present.identity, present.latest) = (identity, analysis);
            return;
        }
        let left = state.present().map(|present| (present.identity.clone(), present.key.clone()));
        state.left.extend(left);
        state.kept.retain(|kept| is_on() && !kept.is_stored);
        state.has_present = !analysis.is_empty();
        // A reload after New shows the first screen, where the earlier work is listed.
        if !state.left.is_empty() {
            of_tab().map(|storage| storage.remove_item(ITEM));
        }
        if state.has_present {
            let key = state
                .left
                .iter()
                .rfind(|(other, _)| state.is_returning && *other == identity)
                .map_or_else(random_key, |(_, key)| key.clone());
            state.kept.retain(|kept| kept.key != key);
            state.kept.push(Kept { key, identity, latest: analysis, is_stored: false, is_tried: false });
        }
    }

    /// Writes soon, if there is something new to write.
    pub fn plan_autosave(&self) {
        let mut state = self.store.autosave.borrow_mut();
        if is_on() && state.timer.is_none() && !state.is_writing && state.kept.iter().any(|kept| !kept.is_tried) {
            let session = self.clone();
            state.timer = Some(Timeout::new(DELAY_MS, move || spawn_local(session.write_autosave())));
        }
    }

    async fn write_autosave(self) {
        let due = {
            let mut state = self.store.autosave.borrow_mut();
            (state.timer, state.is_writing) = (None, true);
            let due = state.kept.iter_mut().filter_map(|kept| {
                (!std::mem::replace(&mut kept.is_tried, true)).then(|| (kept.key.clone(), kept.latest.clone()))
            });
            due.collect_vec()
        };
        for (key, analysis) in due {
            match write(&key, &analysis).await {
                Ok(()) => self.note_stored(&key, &analysis),
                Err(cause) => self.fail(format!("Autosave failed: {cause}. Use Save analysis to keep your work.")),
            }
        }
        self.list_records().await;
        self.store.autosave.borrow_mut().is_writing = false;
        self.changed();
    }

    fn note_stored(&self, key: &str, analysis: &Analysis) {
        let mut state = self.store.autosave.borrow_mut();
        state.kept.iter_mut().filter(|kept| kept.key == key).for_each(|kept| kept.is_stored = kept.latest == *analysis);
        let present = state.present().map(|present| present.key.clone());
        state.kept.retain(|kept| !kept.is_stored || Some(&kept.key) == present.as_ref());
        if is_on() && present.as_deref() == Some(key) {
            of_tab().map(|storage| storage.set_item(ITEM, key));
        }
    }
}

async fn write(key: &str, analysis: &Analysis) -> Result<(), Box<dyn std::error::Error>> {
    let json = to_file(analysis.clone(), drop).await?;
    // Another tab may have erased everything meanwhile.
    if is_on() {
        storage::put(key, &analysis.title(), &json, is_on).await?;
    }
    Ok(())
}
