//! Parallel work and progress, the same for threads and for web workers.
//!
//! A page opened from disk has no shared memory, so work is cut into [`Piece`]s that can travel as bytes. Engines are
//! `async` only so that they can wait for web workers; natively, [`Crew::map`] is ready at once, and
//! `pollster::block_on` drives them.

use std::{
    any::{Any, type_name},
    cell::RefCell,
    rc::Rc,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU32, Ordering},
        mpsc,
    },
};

use futures_util::future::{LocalBoxFuture, join_all};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::packed::{decode, encode};

/// One independent part of a job: a slice of the scores, a stretch of a chain, a fold.
pub trait Piece: Serialize + DeserializeOwned + Send + 'static {
    /// What all pieces of a kind read. Each worker receives it once.
    type Common: Serialize + DeserializeOwned + Send + Sync + 'static;
    /// What the piece gives back.
    type Output: Serialize + DeserializeOwned + Send + 'static;
    /// Does the work. The output must not depend on which worker runs it.
    fn run(self, common: &Self::Common) -> Self::Output;
}

/// A value that workers keep from one [`Crew::map`] to the next, until a piece brings another.
pub struct Common<T> {
    id: u32,
    value: Arc<T>,
}

impl<T> Common<T> {
    /// Wraps a value, or an `Arc` of it.
    pub fn new(value: impl Into<Arc<T>>) -> Self {
        static NEXT_ID: AtomicU32 = AtomicU32::new(0);
        Self { id: NEXT_ID.fetch_add(1, Ordering::Relaxed), value: value.into() }
    }
}

impl<T> Clone for Common<T> {
    fn clone(&self) -> Self {
        Self { id: self.id, value: Arc::clone(&self.value) }
    }
}

impl<T> std::ops::Deref for Common<T> {
    type Target = T;
    fn deref(&self) -> &T {
        &self.value
    }
}

/// How far a job has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    /// What it is doing, such as "Scoring families".
    pub stage: String,
    /// The share of that stage that is done.
    pub fraction: f64,
}

/// A piece on its way to a worker.
#[derive(Serialize, Deserialize)]
struct Parcel<'a> {
    kind: &'a str,
    #[serde(borrow, with = "serde_bytes")]
    common: Option<&'a [u8]>,
    #[serde(with = "serde_bytes")]
    piece: &'a [u8],
}

/// Workers that share no memory with the caller. Each passes what it receives to its own [`PieceRunner::serve`].
pub trait Remote {
    /// How many there are.
    fn size(&self) -> usize;
    /// Sends one of them a parcel, and waits for its reply.
    fn call(&self, worker: usize, parcel: Vec<u8>) -> LocalBoxFuture<'static, Vec<u8>>;
}

/// For each remote worker, the kind of its last piece and the id of that piece's common value.
type Held = Vec<Option<(&'static str, u32)>>;

#[derive(Clone)]
enum Workers {
    Threads(usize),
    Remote(Rc<dyn Remote>, Rc<RefCell<Held>>),
}

/// Who does a job's pieces, and who hears of its progress.
#[derive(Clone)]
pub struct Crew {
    workers: Workers,
    observer: Rc<dyn Fn(Progress)>,
    stop: Arc<AtomicBool>,
}

impl Crew {
    /// Runs everything on the calling thread.
    pub fn alone() -> Self {
        Self::threads(1)
    }

    /// Runs pieces on up to `count` threads.
    pub fn threads(count: usize) -> Self {
        Self { workers: Workers::Threads(count.max(1)), observer: Rc::new(|_| ()), stop: Arc::default() }
    }

    /// Runs pieces on remote workers.
    pub fn remote(remote: Rc<dyn Remote>) -> Self {
        let held = Rc::new(RefCell::new(vec![None; remote.size()]));
        Self { workers: Workers::Remote(remote, held), ..Self::alone() }
    }

    /// The same crew, reporting to `observer` in place of its own.
    pub fn observed(&self, observer: impl Fn(Progress) + 'static) -> Self {
        Self { observer: Rc::new(observer), ..self.clone() }
    }

    /// The same crew, reporting its progress as step `step` (from 0) of `steps` in a larger `stage`.
    pub fn within(&self, stage: &str, step: usize, steps: usize) -> Self {
        let (outer, stage) = (self.clone(), stage.to_owned());
        self.observed(move |inner| outer.report(&stage, (step as f64 + inner.fraction) / steps as f64))
    }

    /// How many pieces run at once. It may decide how work is cut, never what the answer is.
    pub fn size(&self) -> usize {
        match &self.workers {
            Workers::Threads(count) => *count,
            Workers::Remote(remote, _) => remote.size(),
        }
    }

    /// Reports progress. The page takes minutes of silence for a hang, so long work reports every few seconds.
    pub fn report(&self, stage: &str, fraction: f64) {
        (self.observer)(Progress { stage: stage.to_owned(), fraction: fraction.clamp(0.0, 1.0) });
    }

    /// The flag that asks samplers to finish early with what they have.
    pub fn stop_flag(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.stop)
    }

    /// Whether that flag is set.
    pub fn should_stop(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    /// Runs the pieces and returns their outputs in the same order, reporting the share done as `stage`.
    pub async fn map<P: Piece>(&self, stage: &str, common: &Common<P::Common>, pieces: Vec<P>) -> Vec<P::Output> {
        let total = pieces.len();
        let queue = Mutex::new(pieces.into_iter().enumerate());
        let next = || queue.lock().expect("taking a piece cannot panic").next();
        let outputs = RefCell::new(Vec::with_capacity(total));
        let keep = |index: usize, output: P::Output| {
            outputs.borrow_mut().push((index, output));
            self.report(stage, outputs.borrow().len() as f64 / total as f64);
        };
        self.report(stage, 0.0);
        match &self.workers {
            _ if self.size() == 1 || total == 1 => {
                while let Some((index, piece)) = next() {
                    keep(index, piece.run(common));
                }
            }
            Workers::Threads(count) => std::thread::scope(|scope| {
                let (sender, finished) = mpsc::channel();
                for sender in std::iter::repeat_n(sender, total.min(*count)) {
                    scope.spawn(move || {
                        while let Some((index, piece)) = next() {
                            sender.send((index, piece.run(common))).expect("the receiver outlives the threads");
                        }
                    });
                }
                finished.into_iter().for_each(|(index, output)| keep(index, output));
            }),
            Workers::Remote(remote, held) => {
                let kind = type_name::<P>();
                let work = async |worker: usize| {
                    while let Some((index, piece)) = next() {
                        let wanted = Some((kind, common.id));
                        let fresh = std::mem::replace(&mut held.borrow_mut()[worker], wanted) != wanted;
                        let common = fresh.then(|| encode(&*common.value));
                        let parcel = encode(&Parcel { kind, common: common.as_deref(), piece: &encode(&piece) });
                        drop((common, piece));
                        keep(index, decode(&remote.call(worker, parcel).await));
                    }
                };
                join_all((0..remote.size()).map(work)).await;
            }
        }
        let mut outputs = outputs.into_inner();
        outputs.sort_by_key(|(index, _)| *index);
        outputs.into_iter().map(|(_, output)| output).collect()
    }
}

/// How a remote worker runs one kind of piece.
pub struct PieceKind {
    name: &'static str,
    open: fn(&[u8]) -> Box<dyn Any>,
    run: fn(&[u8], &dyn Any) -> Vec<u8>,
}

impl PieceKind {
    /// The entry for `P`.
    pub fn of<P: Piece>() -> Self {
        Self {
            name: type_name::<P>(),
            open: |bytes| Box::new(decode::<P::Common>(bytes)),
            run: |bytes, common| encode(&decode::<P>(bytes).run(common.downcast_ref().expect("opened by this kind"))),
        }
    }
}

/// The receiving end of a [`Remote`].
pub struct PieceRunner {
    kinds: Vec<PieceKind>,
    common: Box<dyn Any>,
}

impl PieceRunner {
    /// A worker that can run these kinds of piece.
    pub fn new(kinds: Vec<PieceKind>) -> Self {
        Self { kinds, common: Box::new(()) }
    }

    /// Runs the piece in a parcel, and returns its encoded output.
    pub fn serve(&mut self, parcel: &[u8]) -> Vec<u8> {
        let parcel: Parcel = postcard::from_bytes(parcel).expect("the parcel was encoded by this build");
        let kind = self.kinds.iter().find(|kind| kind.name == parcel.kind);
        let kind = kind.unwrap_or_else(|| panic!("{} is missing from `registry::pieces`", parcel.kind));
        if let Some(common) = parcel.common {
            // The old value goes first, so that the two never take memory together.
            self.common = Box::new(());
            self.common = (kind.open)(common);
        }
        (kind.run)(parcel.piece, self.common.as_ref())
    }
}
