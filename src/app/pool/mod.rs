//! Web workers. A panic ends a wasm instance and its memory never shrinks, so cancelling, recovering and freeing
//! memory are all the same act: dropping a [`Pool`].

pub mod attachment;
mod reading;

use std::cell::Cell;

use futures_channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
use futures_util::StreamExt;
use gloo::{events::EventListener, timers::callback::Interval};
use js_sys::{Array, Promise};
pub use reading::{check_lineage_size, read_files};
use stemma::{
    crew::Progress,
    limits::{self, OverLimit},
    packed::{Blob, Link},
    registry::{Event, Request},
};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{ErrorEvent, MessageEvent, Worker};

/// Seconds without a word from a pool before it is taken to hang. They are counted in ticks, which stop while the
/// machine sleeps.
const SILENCE_SECONDS: u32 = 300;
const MOST_WORKERS: usize = 8;

#[wasm_bindgen(js_namespace = stemmaHost)]
extern "C" {
    #[wasm_bindgen(js_name = startWorker)]
    fn start_worker() -> Promise;
}

thread_local! {
    /// The wasm memory of all live workers, the most that it has been, and the most together with the main thread's.
    static MEMORY: Cell<[f64; 3]> = const { Cell::new([0.0; 3]) };
}

/// Benchmarks read the peaks from the page's body.
fn count_memory(change: f64) {
    let own = wasm_bindgen::memory().unchecked_into::<js_sys::WebAssembly::Memory>().buffer();
    let own = f64::from(own.unchecked_into::<js_sys::ArrayBuffer>().byte_length());
    let [before, of_workers, in_all] = MEMORY.get();
    let now = before + change;
    MEMORY.set([now, of_workers.max(now), in_all.max(now + own)]);
    for (name, bytes, peak) in
        [("data-peak-worker-bytes", now, of_workers), ("data-peak-wasm-bytes", now + own, in_all)]
    {
        if bytes > peak {
            gloo::utils::body().set_attribute(name, &bytes.to_string()).ok();
        }
    }
}

/// How many workers compute at once.
fn worker_count() -> usize {
    (gloo::utils::window().navigator().hardware_concurrency() as usize).clamp(1, MOST_WORKERS)
}

/// Why a pool gave no result.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// The job itself refused, and the pool is fit for another.
    #[error("{0}")]
    Refused(String),
    #[error("a worker crashed or ran out of memory ({0})")]
    Crashed(String),
    #[error("a worker gave no sign of life for {} minutes", SILENCE_SECONDS / 60)]
    Hung,
    #[error(transparent)]
    Full(#[from] OverLimit),
}

enum Signal {
    Message { index: usize, event: Event, memory: f64, port: JsValue },
    Error(String),
    Tick,
}

struct Handle {
    worker: Worker,
    memory: f64,
    _listeners: [EventListener; 2],
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.worker.terminate();
        count_memory(-self.memory);
    }
}

/// A leading worker, and its helpers.
pub struct Pool {
    workers: Vec<Handle>,
    /// To the leader.
    link: Link,
    /// Whether what it sends is new input, which is refused before it can fill the page.
    is_reader: bool,
    sender: UnboundedSender<Signal>,
    signals: UnboundedReceiver<Signal>,
}

impl Default for Pool {
    fn default() -> Self {
        let (sender, signals) = unbounded();
        Self { workers: Vec::new(), link: Link::default(), is_reader: false, sender, signals }
    }
}

impl Pool {
    /// Its wasm memory in bytes.
    pub fn memory(&self) -> f64 {
        self.workers.iter().map(|index| index.memory).sum()
    }

    /// Runs a packed job, and gives its packed output.
    pub async fn run(
        &mut self,
        name: &str,
        job: Blob,
        progress: impl Fn(Progress),
        partial: impl Fn(Blob),
    ) -> Result<Blob, Failure> {
        self.link.keep_only(&job);
        let mut output = None;
        for (packet, is_last) in self.link.send(&job) {
            let (name, packet) = (name.to_owned(), packet.into());
            let request =
                if is_last { Request::Job { name, packet, workers: worker_count() } } else { Request::Packet(packet) };
            output = self.ask(request, &JsValue::UNDEFINED, &progress, &partial).await?;
        }
        Ok(output.expect("a job ends with its output"))
    }

    /// Waits for the answer to a request. A packet has no output, and waiting for its receipt lets the page draw.
    pub async fn ask(
        &mut self,
        request: Request,
        attachment: &JsValue,
        progress: impl Fn(Progress),
        partial: impl Fn(Blob),
    ) -> Result<Option<Blob>, Failure> {
        let is_packet = matches!(request, Request::Packet(_));
        if self.workers.is_empty() {
            self.start().await?;
        }
        post(&self.workers[0].worker, request, attachment)?;
        let ticks = self.sender.clone();
        let _clock = Interval::new(1000, move || drop(ticks.unbounded_send(Signal::Tick)));
        let mut silence = 0;
        loop {
            match self.signals.next().await.expect("the pool holds a sender") {
                Signal::Tick if silence >= SILENCE_SECONDS => return Err(Failure::Hung),
                Signal::Tick => silence += 1,
                Signal::Error(message) => return Err(Failure::Crashed(message)),
                Signal::Message { index, event, memory, port } => {
                    silence = 0;
                    count_memory(memory - std::mem::replace(&mut self.workers[index].memory, memory));
                    match event {
                        Event::Progress(report) => progress(report),
                        Event::Packet(packet) => _ = self.receive(&packet)?,
                        Event::Partial(packet) => self.receive(&packet)?.into_iter().for_each(&partial),
                        Event::Done(reply) => return self.receive(&reply.map_err(Failure::Refused)?),
                        Event::Start => post(self.start().await?, Request::Serve, &port)?,
                        Event::Alive if is_packet && index == 0 => return Ok(None),
                        Event::Alive => {}
                        Event::Crashed(message) => return Err(Failure::Crashed(message)),
                    }
                }
            }
        }
    }

    fn receive(&mut self, packet: &[u8]) -> Result<Option<Blob>, Failure> {
        let before = Blob::held();
        let output = self.link.receive(packet);
        if self.is_reader && Blob::held() > before {
            limits::PAGE_MEGABYTES.check(limits::megabytes(Blob::held() as u64))?;
        }
        Ok(output)
    }

    async fn start(&mut self) -> Result<&Worker, Failure> {
        // The promise gives a function, so that a job cancelled while it waits leaves no worker behind.
        let start: js_sys::Function = JsFuture::from(start_worker()).await.map_err(crashed)?.unchecked_into();
        let worker: Worker = start.call0(&JsValue::UNDEFINED).map_err(crashed)?.unchecked_into();
        let (index, messages, errors) = (self.workers.len(), self.sender.clone(), self.sender.clone());
        let on_message = EventListener::new(&worker, "message", move |message| {
            let parts: Array = message.unchecked_ref::<MessageEvent>().data().unchecked_into();
            let event = serde_wasm_bindgen::from_value(parts.get(0)).expect("workers send only events");
            let memory = parts.get(1).as_f64().unwrap_or_default();
            messages.unbounded_send(Signal::Message { index, event, memory, port: parts.get(2) }).ok();
        });
        let on_error = EventListener::new(&worker, "error", move |error| {
            let message = error.dyn_ref().map_or_else(|| "it did not start".to_owned(), ErrorEvent::message);
            errors.unbounded_send(Signal::Error(message)).ok();
        });
        self.workers.push(Handle { worker, memory: 0.0, _listeners: [on_message, on_error] });
        Ok(&self.workers[index].worker)
    }
}

fn post(worker: &Worker, request: Request, attachment: &JsValue) -> Result<(), Failure> {
    let request = serde_wasm_bindgen::to_value(&request).expect("a request is plain data");
    let transfer = attachment::transferables(attachment);
    worker.post_message_with_transfer(&Array::of2(&request, attachment), &transfer).map_err(crashed)
}

fn crashed(error: JsValue) -> Failure {
    Failure::Crashed(
        error.dyn_ref::<js_sys::Error>().map_or_else(|| format!("{error:?}"), |error| error.message().into()),
    )
}
