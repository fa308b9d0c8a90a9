//! What the page and the command ask the library to do.

use std::{
    any::{Any, type_name},
    cell::RefCell,
    collections::BTreeMap,
    rc::Rc,
};

use futures_util::{FutureExt, future::LocalBoxFuture};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_bytes::ByteBuf;

use crate::{
    analysis,
    crew::{Crew, PieceKind, Progress},
    discovery, identify, import, lessons, lineage,
    packed::{decode, encode},
};

/// Work that the command runs directly, and the page sends to a worker.
pub trait Job: Serialize + DeserializeOwned + 'static {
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

/// An encoded output, or an error's message.
pub type Reply = Result<Vec<u8>, String>;

type Start = for<'a> fn(Vec<u8>, &'a Context, &'a dyn Fn(Vec<u8>)) -> LocalBoxFuture<'a, Reply>;

/// How a worker runs one kind of job.
pub struct JobKind {
    /// The name that the sender gives it: [`JobKind::name_of`].
    pub name: &'static str,
    /// Runs an encoded job, passing on encoded partial outputs.
    pub start: Start,
}

impl JobKind {
    /// The entry for `J`.
    pub fn of<J: Job>() -> Self {
        fn start<'a, J: Job>(
            bytes: Vec<u8>,
            context: &'a Context,
            partial: &'a dyn Fn(Vec<u8>),
        ) -> LocalBoxFuture<'a, Reply> {
            let job = decode::<J>(&bytes);
            async move {
                let output = job.run(context, &|output| partial(encode(output))).await;
                output.map(|output| encode(&output)).map_err(|error| error.to_string())
            }
            .boxed_local()
        }
        Self { name: Self::name_of::<J>(), start: start::<J> }
    }

    /// The name under which `J` travels.
    pub fn name_of<J: Job>() -> &'static str {
        type_name::<J>()
    }
}

/// Every kind of job.
pub fn jobs() -> Vec<JobKind> {
    [
        analysis::jobs(),
        analysis::discover::jobs(),
        analysis::lineage::jobs(),
        analysis::identify::jobs(),
        analysis::network::jobs(),
        lessons::jobs(),
    ]
    .into_iter()
    .flatten()
    .collect()
}

/// Every kind of piece.
pub fn pieces() -> Vec<PieceKind> {
    [discovery::pieces(), analysis::discover::pieces(), lineage::pieces(), identify::pieces(), lessons::pieces()]
        .into_iter()
        .flatten()
        .collect()
}

/// What the page asks of a worker.
#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Run an encoded job of this [`JobKind::name`], with at most this many other workers.
    Job {
        /// The kind of job.
        kind: String,
        /// The job itself.
        job: ByteBuf,
        /// How many workers it may hire.
        hands: usize,
    },
    /// Read the file that comes with the message.
    Read {
        /// The file's path.
        path: String,
        /// How to read it.
        options: import::Options,
        /// The part of it that ended the last worker, after which this one goes on.
        after: Option<import::archive::Mark>,
    },
    /// Run the pieces that arrive at the port that comes with the message.
    Serve,
}

/// What a worker tells the page.
#[derive(Serialize, Deserialize)]
pub enum Event {
    /// How far the job has come.
    Progress(Progress),
    /// An encoded result so far or, of a read, the next [`import::archive::Step`].
    Partial(ByteBuf),
    /// The end of a job or a read.
    Done(Result<ByteBuf, String>),
    /// Start another worker, to serve the port that comes with the message.
    Hire,
    /// A piece is finished.
    Alive,
    /// The worker has panicked, and is of no more use.
    Crashed(String),
}
