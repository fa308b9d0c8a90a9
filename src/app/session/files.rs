//! Opening dropped files, edits that are left to a worker, and saving the analysis.

use std::convert::Infallible;

use futures_util::FutureExt;
use js_sys::{Array, Uint8Array};
use serde_bytes::ByteBuf;
use stemma::{
    analysis::{Analysis, Area},
    crew::Progress,
    import::{self, Item, Options, ReadError, timestamp::Order},
    job::Job,
    packed::{Blob, Packed},
    sample::platform::Architecture,
    saved::Save,
    workspace::{Change, Destination, Dropped, Edit, Kind, Receipt, Role, Taken},
};

use super::{Page, Session, jobs};
use crate::{
    browser::{GivenFile, Listed, download_blob, now, then_pause},
    pool::{Failure, Pool, check_lineage_size, read_files},
};

const CHANGING: jobs::Kind = (Change::NAME, Change::GROUP);

#[derive(Default)]
pub(super) struct Drops {
    /// The last drop, if an archive in it needs a password.
    locked: Option<(Listed, Destination)>,
    /// Those typed so far. They are never stored.
    passwords: Vec<String>,
    /// The files of the last drop whose dates are ambiguous.
    undated: Option<(Vec<GivenFile>, Destination)>,
    /// Those of the last drop, if none is of a known format.
    unknown: Option<(Vec<GivenFile>, Destination)>,
    last: Option<LastDrop>,
    /// What its files were taken for, and the view that it led to.
    taken: Option<(Vec<Taken>, Page)>,
}

/// What it takes to take the last drop for something else.
struct LastDrop {
    dropped: Dropped,
    /// The workspace's revision after it.
    revision: u64,
    /// Whether it changed anything, and so made a step of undo.
    is_step: bool,
}

impl Session {
    /// Does work after the drops and slow edits that came before it.
    pub(super) fn queue(&self, work: impl Future<Output = ()> + 'static) {
        self.enqueue(CHANGING, work.boxed_local());
    }

    pub(super) fn edit_in_worker(&self, edit: Edit) {
        let session = self.clone();
        self.queue(async move { _ = session.make(edit).await });
    }

    /// Makes an edit in a worker, and again if the user has made another meanwhile.
    pub(super) async fn make(&self, edit: Edit) -> Option<Receipt> {
        loop {
            let revision = self.revision_of_work();
            let job = then_pause(|| Blob::pack(&Change(self.finished(), edit.clone()))).await;
            let changed = self.call(CHANGING, job, drop).await.map_err(|failure| self.tell_of(failure)).ok()?;
            let changed = then_pause(|| changed.unpack()).await;
            if self.revision_of_work() == revision {
                let Ok(receipt) = self.change(|workspace| Ok::<_, Infallible>(workspace.commit(changed)));
                return Some(receipt);
            }
        }
    }

    fn revision_of_work(&self) -> u64 {
        self.store.workspace.borrow().revision()
    }

    /// Reads files in workers, and gives them to the studies they are for.
    pub fn open(&self, files: Vec<GivenFile>, destination: Destination) {
        if !files.is_empty() {
            self.open_when_listed(async { Listed { files, ..Listed::default() } }, destination);
        }
    }

    /// As [`Self::open`], for a drop whose folders are still being listed.
    pub fn open_when_listed(&self, listing: impl Future<Output = Listed> + 'static, destination: Destination) {
        if !self.is_doing(CHANGING.0) {
            self.clear_notices();
        }
        let session = self.clone();
        self.queue(async move { _ = session.read(listing.await, destination).await });
    }

    pub(super) async fn read(&self, listed: Listed, destination: Destination) -> Option<Receipt> {
        self.remember(&listed.files);
        let Listed { date_order, processor, .. } = listed;
        let options = Options { passwords: self.passwords(), date_order, processor, ..Options::at(now()) };
        let reading = async {
            if matches!(destination, Destination::Page(area) if area != Some(Area::Identify)) {
                check_lineage_size(&listed.files).await?;
            }
            read_files(&listed.files, &options, |progress| self.report(progress)).await
        };
        let mut items = reading.await.map_err(|refusal| self.fail(refusal)).ok()?;
        let cause = "the browser would not open this; choose it with Open folder, or put it in an archive";
        let unreadable = listed.unreadable.iter().map(|path| Item::refused(path, ReadError::Unusable(cause.into())));
        items.extend(unreadable.map(|item| Packed::new(&item)));
        if items.is_empty() {
            self.fail("There are no files in what you dropped.");
            return None;
        }
        let dropped = Dropped { items, is_unordered: true, destination, choices: Vec::new() };
        let receipt =
            if destination == Destination::Search { self.gather(dropped).await } else { self.take(dropped).await }?;
        let holds_one = |given: &&GivenFile| receipt.undated.iter().any(|path| import::is_within(path, &given.path));
        let undated: Vec<GivenFile> = listed.files.iter().filter(holds_one).cloned().collect();
        let mut drops = self.store.drops.borrow_mut();
        drops.undated = (!undated.is_empty()).then_some((undated, destination));
        drops.unknown = receipt.may_be_raw.then(|| (listed.files.clone(), destination));
        drops.locked = receipt.is_locked.then_some((listed, destination));
        Some(receipt)
    }

    async fn take(&self, dropped: Dropped) -> Option<Receipt> {
        let receipt = self.make(Edit::Drop(dropped.clone())).await?;
        let (revision, is_step) = (self.revision_of_work(), receipt.is_step);
        let last = LastDrop { dropped, revision, is_step };
        self.store.drops.borrow_mut().last = (!receipt.taken.is_empty()).then_some(last);
        if receipt.opened {
            self.store.saved.replace(self.finished());
        }
        self.show(match (Page::current(), &receipt.areas[..]) {
            // The experiment of the lessons runs on any network.
            (page, []) | (page @ Page::Lessons, [Area::Network]) => page,
            (_, [.., area]) => Page::Study(*area),
        });
        self.store.drops.borrow_mut().taken = Some((receipt.taken.clone(), Page::current()));
        Some(receipt)
    }

    /// What the files of the last drop were taken for, until the user leaves its view. After the next edit it is too
    /// late to take them for something else.
    pub fn taken(&self) -> Vec<Taken> {
        let drops = &mut *self.store.drops.borrow_mut();
        drops.taken.take_if(|(_, page)| *page != Page::current());
        drops.last.take_if(|last| last.revision != self.revision_of_work() || drops.taken.is_none());
        let mut taken = drops.taken.as_ref().map(|(taken, _)| taken.clone()).unwrap_or_default();
        taken.iter_mut().filter(|_| drops.last.is_none()).for_each(|taken| taken.alternatives.clear());
        taken
    }

    /// Stops showing that, and lets the files go.
    pub fn forget_drop(&self) {
        self.store.drops.borrow_mut().taken = None;
        self.changed();
    }

    /// Undoes the last drop, and takes it in again with one kind of file in another role.
    pub fn take_as(&self, kind: Kind, role: Role) {
        let Some(LastDrop { mut dropped, is_step, .. }) = self.store.drops.borrow_mut().last.take() else { return };
        if is_step {
            self.undo();
        }
        self.clear_notices();
        dropped.choices.push((kind, role));
        let session = self.clone();
        self.queue(async move { _ = session.take(dropped).await });
    }

    pub(super) fn passwords(&self) -> Vec<String> {
        self.store.drops.borrow().passwords.clone()
    }

    /// Takes one more password to try on archives.
    pub fn add_password(&self, password: String) {
        self.store.drops.borrow_mut().passwords.push(password);
    }

    /// Whether the last drop held an archive that no known password opens.
    pub fn needs_password(&self) -> bool {
        self.store.drops.borrow().locked.is_some()
    }

    /// Reads that drop again with one more password, or gives it up.
    pub fn unlock(&self, password: Option<String>) {
        let locked = self.store.drops.borrow_mut().locked.take();
        if let Some(((listed, destination), password)) = locked.zip(password) {
            self.add_password(password);
            self.open_when_listed(async { listed }, destination);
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
            self.open_when_listed(async move { Listed { files, date_order, ..Listed::default() } }, destination);
        }
        self.changed();
    }

    /// Whether the last drop may be code without a header.
    pub fn may_be_raw(&self) -> bool {
        self.store.drops.borrow().unknown.is_some()
    }

    /// Reads those files again as code for a processor, or gives them up.
    pub fn state_processor(&self, processor: Option<Architecture>) {
        let unknown = self.store.drops.borrow_mut().unknown.take();
        if let Some((files, destination)) = unknown.filter(|_| processor.is_some()) {
            self.open_when_listed(async move { Listed { files, processor, ..Listed::default() } }, destination);
        }
        self.changed();
    }

    /// Offers the whole analysis as a file, with what is being typed.
    pub fn save(&self) {
        self.once_entered(Self::offer_analysis);
    }

    fn offer_analysis(&self) {
        let (session, analysis) = (self.clone(), self.finished());
        let work = async move {
            match to_file(analysis.clone(), |progress| session.report(progress)).await {
                Ok(file) => {
                    download_blob("analysis.stemma.json", file.into());
                    session.store.saved.replace(analysis);
                }
                Err(failure) => session.tell_of(failure),
            }
        };
        self.enqueue((Save::NAME, Save::GROUP), work.boxed_local());
    }
}

/// An analysis as JSON. Each stretch goes to the browser as it arrives, so the main thread never holds the whole.
pub(super) async fn to_file(analysis: Analysis, progress: impl Fn(Progress)) -> Result<web_sys::Blob, Failure> {
    let (parts, options) = (Array::new(), web_sys::BlobPropertyBag::new());
    let keep = |stretch: Blob| {
        let bytes = Uint8Array::from(stretch.unpack::<ByteBuf>().as_slice());
        parts.push(&web_sys::Blob::new_with_u8_array_sequence(&Array::of1(&bytes)).expect("bytes make a blob"));
    };
    Pool::default().run(Save::NAME, Blob::pack(&Save(analysis)), progress, keep).await?;
    options.set_type("application/json");
    Ok(web_sys::Blob::new_with_blob_sequence_and_options(&parts, &options).expect("blobs make a blob"))
}
