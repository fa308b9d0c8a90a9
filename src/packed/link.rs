//! Sends blobs between two threads that share no memory: in small packets, and each blob only once.

use std::{collections::VecDeque, iter};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use serde_bytes::Bytes;

use super::{Blob, encode};

/// A packet of this size is copied in a few milliseconds.
const PACKET_BYTES: usize = 2 << 20;

#[derive(Serialize, Deserialize)]
enum Frame<'a> {
    /// These blobs are no longer held.
    Forget(Vec<u32>),
    /// A blob's bytes follow. It has no number if it is the message itself, which is not held.
    Head {
        number: Option<u32>,
        digest: u128,
        size: usize,
        children: Vec<u32>,
    },
    Bytes(#[serde(borrow)] &'a Bytes),
}

struct Arriving {
    number: Option<u32>,
    digest: u128,
    size: usize,
    children: Vec<Blob>,
    bytes: Vec<u8>,
}

/// One end of a channel. Both ends hold every blob that has crossed it, under the same number, so the two must take
/// turns to send.
#[derive(Default)]
pub struct Link {
    held: FxHashMap<u32, Blob>,
    numbers: FxHashMap<u128, u32>,
    next: u32,
    /// What the other end has yet to be told to forget.
    forgotten: Vec<u32>,
    arriving: Option<Arriving>,
}

impl Link {
    /// Stops holding the blobs that a message does not refer to. The other end follows at the next [`Self::send`].
    pub fn keep_only(&mut self, message: &Blob) {
        let (mut reached, mut waiting) = (FxHashSet::default(), vec![message]);
        while let Some(blob) = waiting.pop() {
            waiting.extend(blob.children().iter().filter(|child| reached.insert(child.digest())));
        }
        for (_, number) in self.numbers.extract_if(|digest, _| !reached.contains(digest)) {
            self.held.remove(&number);
            self.forgotten.push(number);
        }
    }

    /// The packets of a message, each with whether it is the last. All must be delivered, in order.
    pub fn send(&mut self, message: &Blob) -> impl Iterator<Item = (Vec<u8>, bool)> + use<> {
        let mut queue = VecDeque::new();
        self.enqueue(message, true, &mut queue);
        let (mut forget, mut sent) = (Some(Frame::Forget(std::mem::take(&mut self.forgotten))), 0);
        iter::from_fn(move || {
            queue.front()?;
            let mut packet = forget.take().map(|frame| encode(&frame)).unwrap_or_default();
            while let Some((head, blob)) = queue.front_mut().filter(|_| packet.len() < PACKET_BYTES) {
                packet.extend(head.take().map(|head| encode(&head)).unwrap_or_default());
                let end = blob.bytes().len().min(sent + PACKET_BYTES);
                packet.extend(encode(&Frame::Bytes(Bytes::new(&blob.bytes()[sent..end]))));
                sent = if end == blob.bytes().len() { 0 } else { end };
                queue.pop_front_if(|_| sent == 0);
            }
            Some((packet, queue.is_empty()))
        })
    }

    /// Children go before their parent. Gives the blob's number.
    fn enqueue(&mut self, blob: &Blob, is_message: bool, queue: &mut VecDeque<(Option<Frame>, Blob)>) -> u32 {
        if let Some(&number) = self.numbers.get(&blob.digest()).filter(|_| !is_message) {
            return number;
        }
        let children = blob.children().iter().map(|child| self.enqueue(child, false, queue)).collect();
        let number = (!is_message).then_some(self.next);
        number.inspect(|&number| self.hold(number, blob.clone()));
        let head = Frame::Head { number, digest: blob.digest(), size: blob.bytes().len(), children };
        queue.push_back((Some(head), blob.clone()));
        number.unwrap_or_default()
    }

    fn hold(&mut self, number: u32, blob: Blob) {
        self.numbers.insert(blob.digest(), number);
        self.held.insert(number, blob);
        self.next = number + 1;
    }

    /// Takes a packet, and gives the message if that was its last.
    pub fn receive(&mut self, mut packet: &[u8]) -> Option<Blob> {
        while !packet.is_empty() {
            let frame;
            (frame, packet) = postcard::take_from_bytes(packet).expect("the packet was encoded by this build");
            let has_bytes = matches!(frame, Frame::Bytes(_));
            match frame {
                Frame::Forget(numbers) => {
                    for blob in numbers.iter().filter_map(|number| self.held.remove(number)) {
                        self.numbers.remove(&blob.digest());
                    }
                }
                Frame::Head { number, digest, size, children } => {
                    let children = children.iter().map(|child| self.held[child].clone()).collect();
                    self.arriving = Some(Arriving { number, digest, size, children, bytes: Vec::with_capacity(size) });
                }
                Frame::Bytes(bytes) => self.arriving.as_mut()?.bytes.extend_from_slice(bytes),
            }
            if let Some(whole) = self.arriving.take_if(|blob| has_bytes && blob.bytes.len() == blob.size) {
                let blob = Blob::with_digest(whole.digest, whole.bytes, whole.children);
                match whole.number {
                    Some(number) => self.hold(number, blob),
                    None => return Some(blob),
                }
            }
        }
        None
    }
}
