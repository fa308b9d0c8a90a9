//! What the page and the command ask the library to do.

use std::{
    any::{Any, type_name},
    cell::RefCell,
    collections::BTreeMap,
    rc::Rc,
};

use futures_util::{FutureExt, future::LocalBoxFuture};
use serde::{Serialize, de::DeserializeOwned};

use crate::{crew::Crew, packed::Blob};

/// Work that the command runs directly, and the page sends to a worker.
pub trait Job: Serialize + DeserializeOwned + 'static {
    /// The name under which it travels. No two kinds of job share one.
    const NAME: &'static str;
    /// Jobs of one group share a worker and its cache. A study's jobs have its name, and end when it is replaced.
    const GROUP: &'static str;
    /// The result.
    type Output: Serialize + DeserializeOwned + 'static;
    /// Why there is none. The page shows its message.
    type Error: std::error::Error + 'static;

    /// Does the work. A job that can be stopped early passes what it has so far to `partial`, marked as unfinished.
    fn run(
        self,
        context: &Context,
        partial: &dyn Fn(&Self::Output),
    ) -> impl Future<Output = Result<Self::Output, Self::Error>>;

    /// Runs the job to its end on this thread and the crew's.
    fn finish(self, context: &Context) -> Result<Self::Output, Self::Error> {
        pollster::block_on(self.run(context, &|_| ()))
    }
}

/// What a job works with, beside its own inputs.
#[derive(Clone)]
pub struct Context {
    /// Runs the pieces and reports progress.
    pub crew: Crew,
    /// Outlives the job, so that the next one can reuse scores or a fitted model.
    pub cache: Cache,
}

impl Context {
    /// A context with an empty cache.
    pub fn new(crew: Crew) -> Self {
        Self { crew, cache: Cache::default() }
    }
}

type Entry = (u64, Rc<dyn Any>);

/// Holds the latest value of each type, under a [`crate::packed::fingerprint`] of what it was made from.
///
/// A cancelled job takes the cache with it, so a job must always be able to work without it.
#[derive(Clone, Default)]
pub struct Cache(Rc<RefCell<BTreeMap<&'static str, Entry>>>);

impl Cache {
    /// The stored `T`, if it has this key. One with another key is dropped, to make room for its successor.
    pub fn get<T: 'static>(&self, key: u64) -> Option<Rc<T>> {
        let mut entries = self.0.borrow_mut();
        let (stored, value) = entries.remove(type_name::<T>()).filter(|(stored, _)| *stored == key)?;
        entries.insert(type_name::<T>(), (stored, Rc::clone(&value)));
        value.downcast().ok()
    }

    /// Stores a `T` in place of any other.
    pub fn put<T: 'static>(&self, key: u64, value: T) -> Rc<T> {
        let value = Rc::new(value);
        self.0.borrow_mut().insert(type_name::<T>(), (key, value.clone()));
        value
    }
}

/// A packed output, or an error's message.
pub type Reply = Result<Blob, String>;

type Start = for<'a> fn(Blob, &'a Context, &'a dyn Fn(Blob)) -> LocalBoxFuture<'a, Reply>;

/// How a worker runs one kind of job.
pub struct JobKind {
    /// Its [`Job::NAME`].
    pub name: &'static str,
    /// Runs a packed job, passing on packed partial outputs.
    pub start: Start,
}

impl JobKind {
    /// The entry for `J`.
    pub fn of<J: Job>() -> Self {
        fn start<'a, J: Job>(job: Blob, context: &'a Context, partial: &'a dyn Fn(Blob)) -> LocalBoxFuture<'a, Reply> {
            let job: J = job.unpack();
            async move {
                let output = job.run(context, &|output| partial(Blob::pack(output))).await;
                output.map(|output| Blob::pack(&output)).map_err(|error| error.to_string())
            }
            .boxed_local()
        }
        Self { name: J::NAME, start: start::<J> }
    }
}
