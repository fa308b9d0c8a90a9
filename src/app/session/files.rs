//! Opening dropped files, and saving the analysis.

use std::collections::VecDeque;

use futures_util::{FutureExt, future::LocalBoxFuture};
use stemma::{
    analysis::{Analysis, Area, Save},
    import::{Item, Options, ReadError, timestamp::Order},
    workspace::{Destination, Notice},
};

use super::{Page, Session};
use crate::{
    browser::{Dropped, GivenFile, download, now},
    pool::read_files,
};

const READING: &str = "reading";

type Listing = LocalBoxFuture<'static, Dropped>;

#[derive(Default)]
pub(super) struct Drops {
    /// Drops that came while another was being read.
    waiting: VecDeque<(Listing, Destination)>,
    /// The last drop, if an archive in it needs a password.
    locked: Option<(Dropped, Destination)>,
    /// Those typed so far. They are never stored.
    passwords: Vec<String>,
    /// The files of the last drop whose dates are ambiguous.
    undated: Option<(Vec<GivenFile>, Destination)>,
}

impl Session {
    /// Reads files in workers, and gives them to the studies they are for.
    pub fn open(&self, files: Vec<GivenFile>, destination: Destination) {
        if !files.is_empty() {
            self.open_when_listed(async { Dropped { files, ..Dropped::default() } }.boxed_local(), destination);
        }
    }

    /// As [`Self::open`], for a drop whose folders are still being listed.
    pub fn open_when_listed(&self, listing: Listing, destination: Destination) {
        if self.is_doing(READING) {
            return self.store.drops.borrow_mut().waiting.push_back((listing, destination));
        }
        self.store.drops.borrow_mut().waiting = [(listing, destination)].into();
        self.clear_notices();
        let session = self.clone();
        let work = async move {
            let next = || session.store.drops.borrow_mut().waiting.pop_front();
            while let Some((listing, destination)) = next() {
                session.read(listing.await, destination).await;
            }
        };
        self.start(READING, work.boxed_local());
    }

    /// Opens one saved analysis, and tells whether it opened.
    pub(super) async fn open_and_wait(&self, file: GivenFile) -> bool {
        let (ended, end) = futures_channel::oneshot::channel();
        let session = self.clone();
        let work = async move {
            session.read(Dropped { files: vec![file], ..Dropped::default() }, Destination::Page(None)).await;
            ended.send(()).ok();
        };
        self.start("restoring", work.boxed_local());
        end.await.is_ok() && self.analysis() != Analysis::default()
    }

    async fn read(&self, dropped: Dropped, destination: Destination) {
        let passwords = self.store.drops.borrow().passwords.clone();
        let options = Options { passwords, date_order: dropped.date_order, ..Options::at(now()) };
        let mut items = read_files(&dropped.files, &options, |progress| self.report(progress)).await;
        let cause = "the browser would not open this; choose it with Open folder, or put it in an archive";
        items.extend(dropped.unreadable.iter().map(|path| Item::refused(path, ReadError::Unusable(cause.into()))));
        if items.is_empty() {
            return self.fail("There are no files in what you dropped.");
        }
        let ambiguous = items.iter().filter(|item| matches!(item.content, Err(ReadError::DateOrder { .. })));
        let ambiguous: Vec<&Item> = ambiguous.collect();
        let holds_one = |given: &&GivenFile| ambiguous.iter().any(|item| item.is_from(&given.path));
        let undated: Vec<GivenFile> = dropped.files.iter().filter(holds_one).cloned().collect();
        self.store.drops.borrow_mut().undated = (!undated.is_empty()).then_some((undated, destination));
        let is_locked = items.iter().any(|item| item.content == Err(ReadError::Password));
        self.store.drops.borrow_mut().locked = is_locked.then_some((dropped, destination));
        self.receive(items, destination);
    }

    fn receive(&self, items: Vec<Item>, destination: Destination) {
        let before = self.analysis();
        let receipt = self.store.workspace.borrow_mut().receive(items, destination);
        self.store.notices.borrow_mut().extend(receipt.notices);
        for &area in &receipt.areas {
            self.cancel_study(area);
        }
        if receipt.opened {
            self.cancel_studies();
            self.store.saved.replace(self.analysis());
            if !before.areas().is_empty() {
                self.tell(Notice::Note(
                    "The opened analysis replaced the one before it. Undo brings that one back.".into(),
                ));
            }
        } else {
            self.refresh_since(&before);
        }
        self.show(match (Page::current(), &receipt.areas[..]) {
            // The experiment of the lessons runs on any network.
            (page, []) | (page @ Page::Lessons, [Area::Network]) => page,
            (_, [.., area]) => Page::Study(*area),
        });
    }

    /// Whether the last drop held an archive that no known password opens.
    pub fn needs_password(&self) -> bool {
        self.store.drops.borrow().locked.is_some()
    }

    /// Reads that drop again with one more password, or gives it up.
    pub fn unlock(&self, password: Option<String>) {
        let locked = self.store.drops.borrow_mut().locked.take();
        if let Some(((dropped, destination), password)) = locked.zip(password) {
            self.store.drops.borrow_mut().passwords.push(password);
            self.open_when_listed(async { dropped }.boxed_local(), destination);
        }
        self.changed();
    }

    /// Whether the last drop held dates whose order of day, month and year is open.
    pub fn needs_date_order(&self) -> bool {
        self.store.drops.borrow().undated.is_some()
    }

    /// Reads those files again with the order stated, or gives them up.
    pub fn state_date_order(&self, date_order: Option<Order>) {
        let undated = self.store.drops.borrow_mut().undated.take();
        if let Some((files, destination)) = undated.filter(|_| date_order.is_some()) {
            let dropped = Dropped { files, date_order, ..Dropped::default() };
            self.open_when_listed(async { dropped }.boxed_local(), destination);
        }
        self.changed();
    }

    /// Offers the whole analysis as a file.
    pub fn save(&self) {
        let analysis = self.analysis();
        self.run(Save(analysis.clone()), move |session, json| {
            download("analysis.stemma.json", "application/json", &json);
            session.store.saved.replace(analysis);
        });
    }
}
