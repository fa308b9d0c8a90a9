//! The page's web worker. It leads a job, runs pieces for a leader, or reads files, as the page asks.

mod file;
mod helpers;

use std::{
    cell::{Cell, RefCell},
    io::BufReader,
    rc::Rc,
    sync::Arc,
};

use gloo::events::EventListener;
use js_sys::{Array, Date, WebAssembly};
use serde_bytes::ByteBuf;
use stemma::{
    analysis::identify::Unmatched,
    crew::{Crew, PieceRunner, Progress},
    import::{self, Options, archive::Step},
    job::{Context, Reply},
    packed::{Blob, Link, Packed, decode},
    registry::{self, Event, Request, SLICE_BYTES},
    workspace::{Originals, Reader, add_byte_patterns, extract, match_rules, read_values},
};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent, MessagePort};

/// Progress any faster than the eye follows only burdens the page.
const PROGRESS_INTERVAL_MS: f64 = 50.0;

thread_local! {
    static LINK: RefCell<Link> = RefCell::default();
}

fn main() {
    std::panic::set_hook(Box::new(|panic| tell(&Event::Crashed(panic.to_string()), None)));
    // Kept from job to job, with its cache and its helpers.
    let mut context = None;
    let (reader, originals) = (Reader::default(), Originals::default());
    EventListener::new(&scope(), "message", move |message| {
        let parts: Array = message.unchecked_ref::<MessageEvent>().data().unchecked_into();
        match serde_wasm_bindgen::from_value(parts.get(0)).expect("the page sends only requests") {
            Request::Packet(packet) => {
                LINK.with_borrow_mut(|link| link.receive(&packet));
                tell(&Event::Alive, None);
            }
            Request::Job { name, packet, workers } => {
                let job = LINK.with_borrow_mut(|link| link.receive(&packet)).expect("this is the last packet");
                spawn_local(lead(name, job, context.get_or_insert_with(|| new_context(workers)).clone()));
            }
            Request::Read { path, options, after } => {
                let (size, stream) = open(parts.get(1));
                // Each member is handed over as soon as it is read, as the next may end this worker.
                let hand_over = |step: Step| send(&Blob::pack(&step.packed()), Event::Partial);
                let stage = format!("Reading {path}");
                let report = move |fraction| tell(&Event::Progress(Progress { stage: stage.clone(), fraction }), None);
                let options = Options { progress: Some(Arc::new(report)), ..options };
                let outcome = reader.read((&path, size, stream), &options, after.as_ref(), &hand_over);
                finish(outcome.map(|()| Blob::pack(&())).map_err(|error| error.to_string()));
            }
            Request::Inspect { inspection, options } => {
                let outcome = originals.inspect(&inspection, contents(parts.get(1).unchecked_into()), &options);
                finish(outcome.map(|inspected| Blob::pack(&inspected)).map_err(|error| error.to_string()));
            }
            Request::BytePatterns { signature, options } => {
                let given = || contents(parts.get(1).unchecked_into());
                finish(Ok(Blob::pack(&add_byte_patterns(decode(&signature), given, &options))));
            }
            Request::Values { copies, options } => {
                finish(Ok(Blob::pack(&read_values(&copies, || contents(parts.get(1).unchecked_into()), &options))));
            }
            Request::Match { rules, files, options } => {
                let unmatched = Unmatched { rules: Packed::new(&rules), files };
                finish(Ok(Blob::pack(&match_rules(&unmatched, contents(parts.get(1).unchecked_into()), &options))));
            }
            Request::Extract { sha256, options } => {
                let zip = extract(&sha256, contents(parts.get(1).unchecked_into()), &options);
                finish(Ok(Blob::pack(&zip.map(ByteBuf::from))));
            }
            Request::Serve => serve(parts.get(1).unchecked_into()),
        }
    })
    .forget();
}

fn open(attachment: JsValue) -> (u64, BufReader<file::Stream>) {
    let stream = file::Stream::new(attachment);
    (stream.size(), BufReader::with_capacity(stream.size().min(SLICE_BYTES) as usize, stream))
}

/// The bytes of each file that can still be read.
fn contents(files: Array) -> impl Iterator<Item = Vec<u8>> {
    files.into_iter().map(open).filter_map(|(size, stream)| import::load("", size, stream).ok()?)
}

/// Sends the page an output. `last` makes the event of its last packet.
fn send(output: &Blob, last: fn(ByteBuf) -> Event) {
    for (packet, is_last) in LINK.with_borrow_mut(|link| link.send(output)) {
        tell(&if is_last { last(packet.into()) } else { Event::Packet(packet.into()) }, None);
    }
}

fn finish(reply: Reply) {
    match reply {
        Ok(output) => send(&output, |packet| Event::Done(Ok(packet))),
        Err(message) => tell(&Event::Done(Err(message)), None),
    }
}

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

/// Sends the page an event, with this worker's memory in bytes and perhaps a port.
fn tell(event: &Event, port: Option<MessagePort>) {
    let event = serde_wasm_bindgen::to_value(event).expect("an event is plain data");
    let memory = wasm_bindgen::memory().unchecked_into::<WebAssembly::Memory>().buffer();
    let size = js_sys::Reflect::get(&memory, &"byteLength".into()).unwrap_or_default();
    let transfer: Array = port.iter().collect();
    let message = Array::of3(&event, &size, &port.into());
    scope().post_message_with_transfer(&message, &transfer).expect("an event can be cloned");
}

fn new_context(workers: usize) -> Context {
    let (last_told, last_stage) = (Cell::new(0.0), Cell::new(String::new()));
    Context::new(Crew::remote(Rc::new(helpers::Helpers::new(workers))).observed(move |progress| {
        if last_stage.replace(progress.stage.clone()) != progress.stage
            || Date::now() - last_told.get() >= PROGRESS_INTERVAL_MS
        {
            last_told.set(Date::now());
            tell(&Event::Progress(progress), None);
        }
    }))
}

async fn lead(name: String, job: Blob, context: Context) {
    let kind = registry::jobs().into_iter().find(|kind| kind.name == name);
    let start = kind.unwrap_or_else(|| panic!("{name} is missing from `registry::jobs`")).start;
    finish(start(job, &context, &|partial| send(&partial, Event::Partial)).await);
}

fn serve(port: MessagePort) {
    let mut runner = PieceRunner::new(registry::pieces());
    let replies = port.clone();
    helpers::listen(&port, move |parcel| {
        let output = runner.serve(&parcel);
        tell(&Event::Alive, None);
        helpers::send(&replies, &output);
    })
    .forget();
}
