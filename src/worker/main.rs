//! The page's web worker. It leads a job, runs pieces for a leader, or reads files, as the page asks.

mod hands;

use std::{cell::Cell, rc::Rc};

use gloo::events::EventListener;
use js_sys::{Array, Date, Uint8Array, WebAssembly};
use serde_bytes::ByteBuf;
use stemma::{
    crew::{Crew, Hand},
    import::{
        self, Options, ReadError,
        archive::{self, Mark},
    },
    job::{self, Context, Event, Request},
    packed::encode,
};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::{DedicatedWorkerGlobalScope, File, FileReaderSync, MessageEvent, MessagePort};

/// Progress any faster than the eye follows only burdens the page.
const PROGRESS_INTERVAL_MS: f64 = 50.0;

fn main() {
    std::panic::set_hook(Box::new(|panic| tell(&Event::Crashed(panic.to_string()), None)));
    // Kept from job to job, with its cache and its hired workers.
    let mut context = None;
    EventListener::new(&scope(), "message", move |message| {
        let parts: Array = message.unchecked_ref::<MessageEvent>().data().unchecked_into();
        match serde_wasm_bindgen::from_value(parts.get(0)).expect("the page sends only requests") {
            Request::Job { kind, job, hands } => {
                spawn_local(lead(kind, job.into_vec(), context.get_or_insert_with(|| new_context(hands)).clone()));
            }
            Request::Read { path, options, after } => {
                let outcome = read(&path, &parts.get(1).unchecked_into(), &options, after.as_ref());
                tell(&Event::Done(outcome.map(|()| ByteBuf::new()).map_err(|error| error.to_string())), None);
            }
            Request::Serve => serve(parts.get(1).unchecked_into()),
        }
    })
    .forget();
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

fn new_context(hands: usize) -> Context {
    let last_told = Cell::new(0.0);
    Context::new(Crew::remote(Rc::new(hands::Hands::new(hands))).observed(move |progress| {
        if progress.fraction == 0.0 || Date::now() - last_told.get() >= PROGRESS_INTERVAL_MS {
            last_told.set(Date::now());
            tell(&Event::Progress(progress), None);
        }
    }))
}

async fn lead(kind: String, job: Vec<u8>, context: Context) {
    let known = job::jobs().into_iter().find(|known| known.name == kind);
    let start = known.unwrap_or_else(|| panic!("{kind} is missing from its module's `jobs`")).start;
    let reply = start(job, &context, &|partial| tell(&Event::Partial(partial.into()), None)).await;
    tell(&Event::Done(reply.map(ByteBuf::from)), None);
}

/// Hands over each member as soon as it is read, as the next may end this worker.
fn read(path: &str, file: &File, options: &Options, after: Option<&Mark>) -> Result<(), ReadError> {
    let first = |count: u64| {
        let part = file.slice_with_f64_and_f64(0.0, count as f64);
        let buffer = part.and_then(|part| FileReaderSync::new()?.read_as_array_buffer(&part));
        let gone = |_| ReadError::Unusable("the browser cannot read this; it may have been moved or changed".into());
        Ok(Uint8Array::new(&buffer.map_err(gone)?.into()).to_vec())
    };
    if let Some(bytes) = import::load(path, file.size() as u64, first)? {
        let hand_over = |step| tell(&Event::Partial(encode(&step).into()), None);
        archive::walk(path, &bytes, options, after, import::read_member, &hand_over);
    }
    Ok(())
}

fn serve(port: MessagePort) {
    let mut hand = Hand::new(job::pieces());
    let replies = port.clone();
    hands::listen(&port, move |parcel| {
        let output = hand.serve(&parcel);
        tell(&Event::Alive, None);
        hands::send(&replies, &output);
    })
    .forget();
}
