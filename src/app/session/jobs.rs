//! Runs jobs in workers, one of each kind at a time. Of jobs that compute what is shown, only the latest request waits,
//! so a late result never replaces a newer one. Those that make a file or a change all wait their turn.

use std::collections::{BTreeMap, VecDeque};

use futures_util::{
    FutureExt,
    future::{AbortHandle, LocalBoxFuture, abortable},
};
use gloo::timers::callback::Timeout;
use js_sys::Date;
use stemma::{analysis::Area, crew::Progress, job::Job, packed::Blob};
use wasm_bindgen_futures::spawn_local;
use yew::Callback;

use super::Session;
use crate::{
    browser::then_pause,
    pool::{Failure, Pool},
};

/// How long an outdated job may run on. Ending it loses its worker's cache, so a quick one is left to finish.
const GRACE_MS: f64 = 700.0;
/// A pool that has grown past this is ended with its job, to give the memory back.
const IDLE_POOL_BYTES: f64 = 1.1e9;

/// The same for jobs that keep no cache, where an idle pool saves only the time to start one.
const IDLE_UNCACHED_BYTES: f64 = 64e6;

/// The [`Job::NAME`] and [`Job::GROUP`] of some work.
pub(super) type Kind = (&'static str, &'static str);

#[derive(Default)]
pub(super) struct Jobs {
    running: BTreeMap<&'static str, Running>,
    /// By kind, the work that waits its turn.
    queues: BTreeMap<&'static str, VecDeque<LocalBoxFuture<'static, ()>>>,
    /// By the group of their last job, whose cache they hold.
    idle: BTreeMap<&'static str, Pool>,
    on_progress: Callback<Progress>,
}

struct Running {
    group: &'static str,
    abort: AbortHandle,
    started: f64,
    next: Option<(LocalBoxFuture<'static, ()>, Timeout)>,
}

impl Session {
    /// Runs a job in a worker, and passes its output to `done`. Its error, or a crash, is shown as an alert.
    pub fn run<J: Job>(&self, job: J, done: impl FnOnce(&Self, J::Output) + 'static) {
        self.run_live(job, |_, _| (), done);
    }

    /// As [`Self::run`], and passes each result so far to `partial`.
    pub fn run_live<J: Job>(
        &self,
        job: J,
        partial: impl Fn(&Self, J::Output) + 'static,
        done: impl FnOnce(&Self, J::Output) + 'static,
    ) {
        self.run_packed(
            (J::NAME, J::GROUP),
            Box::new(move || Blob::pack(&job)),
            Box::new(move |session, output| partial(session, output.unpack())),
            Box::new(move |output| {
                let output = output.unpack();
                Box::new(move |session| done(session, output))
            }),
        );
    }

    /// As [`Self::run`], for a job that makes a file. No later request replaces it.
    pub fn run_in_turn<J: Job>(&self, job: J, done: impl FnOnce(&Self, J::Output) + 'static) {
        let (session, kind) = (self.clone(), (J::NAME, J::GROUP));
        let work = async move {
            match session.call(kind, Blob::pack(&job), drop).await {
                Ok(output) => done(&session, output.unpack()),
                Err(failure) => session.tell_of(failure),
            }
        };
        self.enqueue(kind, work.boxed_local());
    }

    /// Does work after all of its kind that came before it.
    pub(super) fn enqueue(&self, kind: Kind, work: LocalBoxFuture<'static, ()>) {
        let is_under_way = self.is_doing(kind.0);
        self.store.jobs.borrow_mut().queues.entry(kind.0).or_default().push_back(work);
        if is_under_way {
            return;
        }
        let session = self.clone();
        let all = async move {
            let next = || session.store.jobs.borrow_mut().queues.get_mut(kind.0)?.pop_front();
            while let Some(work) = next() {
                work.await;
            }
        };
        self.start(kind, all.boxed_local());
    }

    fn run_packed(&self, kind: Kind, job: Box<dyn FnOnce() -> Blob>, partial: Box<OnPartial>, done: Box<OnDone>) {
        let session = self.clone();
        let work = async move {
            let is_latest = || session.store.jobs.borrow().running.get(kind.0).is_some_and(|job| job.next.is_none());
            let show_partial = |output| {
                if is_latest() {
                    partial(&session, output);
                }
            };
            let reply = session.call(kind, job(), show_partial).await;
            match then_pause(|| reply.map(done)).await {
                _ if !is_latest() => {}
                Ok(take_in) => take_in(&session),
                Err(failure) => session.tell_of(failure),
            }
        };
        self.start(kind, work.boxed_local());
    }

    /// Runs a packed job in the idle pool of its group, or in a new one.
    pub(super) async fn call(&self, (name, group): Kind, job: Blob, partial: impl Fn(Blob)) -> Result<Blob, Failure> {
        self.with_pool(group, async |pool| pool.run(name, job, |progress| self.report(progress), partial).await).await
    }

    pub(super) async fn with_pool<T>(
        &self,
        group: &'static str,
        work: impl AsyncFnOnce(&mut Pool) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let mut pool = self.store.jobs.borrow_mut().idle.remove(group).unwrap_or_default();
        let reply = work(&mut pool).await;
        let most = if Area::ALL.map(Area::name).contains(&group) { IDLE_POOL_BYTES } else { IDLE_UNCACHED_BYTES };
        if matches!(reply, Ok(_) | Err(Failure::Refused(_))) && pool.memory() < most {
            self.store.jobs.borrow_mut().idle.insert(group, pool);
        }
        reply
    }

    pub(super) fn tell_of(&self, failure: Failure) {
        match failure {
            Failure::Refused(message) => self.fail(message),
            failure => self.fail(format!("The work stopped: {failure}. The worker was replaced, and nothing is lost.")),
        }
    }

    /// Starts work that makes the page busy, after any running work of its kind has ended.
    pub(super) fn start(&self, (kind, group): Kind, work: LocalBoxFuture<'static, ()>) {
        let mut jobs = self.store.jobs.borrow_mut();
        if let Some(running) = jobs.running.get_mut(kind) {
            let (abort, grace) = (running.abort.clone(), (running.started + GRACE_MS - Date::now()).max(0.0));
            running.next = Some((work, Timeout::new(grace as u32, move || abort.abort())));
            return;
        }
        let (work, abort) = abortable(work);
        let (session, started) = (self.clone(), Date::now());
        jobs.running.insert(kind, Running { group, abort, started, next: None });
        drop(jobs);
        spawn_local(async move {
            work.await.ok();
            let ended = session.store.jobs.borrow_mut().running.remove(kind);
            match ended.and_then(|ended| ended.next) {
                Some((next, _grace)) => session.start((kind, group), next),
                None => session.after_work(),
            }
        });
        self.report(Progress::default());
        self.changed();
    }

    /// Ends the jobs of one group, and frees their workers.
    pub(super) fn cancel_group(&self, group: &str) {
        self.cancel_where(|(_, other)| other == group);
        self.store.jobs.borrow_mut().idle.remove(group);
    }

    pub(super) fn cancel_where(&self, is_meant: impl Fn(Kind) -> bool) {
        let Jobs { running, queues, .. } = &mut *self.store.jobs.borrow_mut();
        for (name, running) in running.iter_mut().filter(|(name, running)| is_meant((name, running.group))) {
            queues.remove(name);
            running.next = None;
            running.abort.abort();
        }
    }

    /// Whether any work is going on.
    pub fn is_busy(&self) -> bool {
        !self.store.jobs.borrow().running.is_empty()
    }

    /// Whether a job of this kind is going on.
    pub fn is_running<J: Job>(&self) -> bool {
        self.is_doing(J::NAME)
    }

    pub(super) fn is_doing(&self, kind: &str) -> bool {
        self.store.jobs.borrow().running.get(kind).is_some_and(|running| !running.abort.is_aborted())
    }

    /// Progress has a listener of its own, so that it does not draw the whole page again.
    pub fn watch_progress(&self, on_progress: Callback<Progress>) {
        self.store.jobs.borrow_mut().on_progress = on_progress;
    }

    pub(super) fn report(&self, progress: Progress) {
        let on_progress = self.store.jobs.borrow().on_progress.clone();
        on_progress.emit(progress);
    }
}

type OnPartial = dyn Fn(&Session, Blob);
/// Unpacks an output, and gives what takes it in.
type OnDone = dyn FnOnce(Blob) -> Box<dyn FnOnce(&Session)>;
