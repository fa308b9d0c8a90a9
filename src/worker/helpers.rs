//! The workers that run a leader's pieces. The page starts them, so that it can end them all at once, but their
//! parcels go by ports of their own and never cross the main thread.

use std::{
    cell::{Cell, OnceCell},
    rc::Rc,
};

use futures_channel::oneshot;
use futures_util::{FutureExt, future::LocalBoxFuture};
use gloo::events::EventListener;
use js_sys::{Array, Uint8Array};
use stemma::{crew::Remote, registry::Event};
use wasm_bindgen::JsCast;
use web_sys::{MessageChannel, MessageEvent, MessagePort};

/// Each is started when it is first needed.
pub struct Helpers(Vec<OnceCell<Helper>>);

struct Helper {
    port: MessagePort,
    waiting: Rc<Cell<Option<oneshot::Sender<Vec<u8>>>>>,
    _listener: EventListener,
}

impl Helpers {
    pub fn new(count: usize) -> Self {
        Self((0..count).map(|_| OnceCell::new()).collect())
    }
}

impl Helper {
    fn start() -> Self {
        let channel = MessageChannel::new().expect("workers have message channels");
        crate::tell(&Event::Start, Some(channel.port2()));
        let waiting = Rc::new(Cell::new(None::<oneshot::Sender<Vec<u8>>>));
        let caller = Rc::clone(&waiting);
        let listener = listen(&channel.port1(), move |reply| drop(caller.take().map(|caller| caller.send(reply))));
        Self { port: channel.port1(), waiting, _listener: listener }
    }
}

impl Remote for Helpers {
    fn size(&self) -> usize {
        self.0.len()
    }

    fn call(&self, worker: usize, parcel: Vec<u8>) -> LocalBoxFuture<'static, Vec<u8>> {
        let helper = self.0[worker].get_or_init(Helper::start);
        let (caller, reply) = oneshot::channel();
        helper.waiting.set(Some(caller));
        send(&helper.port, &parcel);
        reply.map(|reply| reply.expect("a worker has one piece at a time")).boxed_local()
    }
}

pub fn send(port: &MessagePort, bytes: &[u8]) {
    let array = Uint8Array::from(bytes);
    port.post_message_with_transferable(&array, &Array::of1(&array.buffer())).expect("bytes can be transferred");
}

pub fn listen(port: &MessagePort, mut receive: impl FnMut(Vec<u8>) + 'static) -> EventListener {
    port.start();
    EventListener::new(port, "message", move |message| {
        receive(message.unchecked_ref::<MessageEvent>().data().unchecked_into::<Uint8Array>().to_vec());
    })
}
