//! Bulky values kept in encoded form, so that the page's main thread holds and sends them without decoding them.

mod blob;
mod link;

use std::{fmt, marker::PhantomData};

pub use blob::Blob;
pub use link::Link;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::DeserializeOwned};
use serde_bytes::Bytes;

/// Encodes a value for another thread of the same build.
///
/// The encoding does not describe itself: a type that uses `skip_serializing_if`, `flatten`, `tag` or `untagged`
/// cannot be read back. A value that holds a [`Packed`] one needs [`Blob::pack`].
pub fn encode<T: Serialize + ?Sized>(value: &T) -> Vec<u8> {
    postcard::to_stdvec(value).expect("every message type has a known length")
}

/// Reads back what [`encode`] wrote. Never give it bytes from a file.
pub fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> T {
    postcard::from_bytes(bytes).expect("the bytes were encoded by this build")
}

/// A hash of a value, to key a cache. It is not stable between releases, so it does not belong in a saved file.
pub fn hash_of<T: Serialize + ?Sized>(value: &T) -> u64 {
    blob::digest_of(value) as u64
}

/// A `T` that is cheap to clone, compare and send, and is decoded only where it is used.
pub struct Packed<T>(Blob, PhantomData<fn() -> T>);

impl<T: Serialize + DeserializeOwned> Packed<T> {
    /// Packs a value.
    pub fn new(value: &T) -> Self {
        Self(Blob::pack(value), PhantomData)
    }

    /// Decodes the value, in time proportional to its size. Packed values within it stay packed.
    pub fn unpack(&self) -> T {
        self.0.unpack()
    }

    /// Decodes it as a type that is encoded alike and borrows its text. It must hold no packed value.
    pub fn borrowed<'a, B: Deserialize<'a>>(&'a self) -> B {
        decode(self.0.bytes())
    }
}

impl<T> Clone for Packed<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<T> PartialEq for Packed<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> fmt::Debug for Packed<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl<T: Default + Serialize + DeserializeOwned> Default for Packed<T> {
    fn default() -> Self {
        Self::new(&T::default())
    }
}

/// How a packed value is written within another. A small one is copied in, as a blob of its own would cost more.
#[derive(Serialize, Deserialize)]
enum Form<'a> {
    Copied(#[serde(borrow)] &'a Bytes, Vec<Blob>),
    Shared(Blob),
}

impl<T> Serialize for Packed<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let blob = &self.0;
        if blob.bytes().len() < blob::SMALL {
            Form::Copied(Bytes::new(blob.bytes()), blob.children().to_vec()).serialize(serializer)
        } else {
            Form::Shared(blob.clone()).serialize(serializer)
        }
    }
}

impl<'de, T> Deserialize<'de> for Packed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let blob = match Form::deserialize(deserializer)? {
            Form::Copied(bytes, children) => Blob::new(bytes.to_vec(), children),
            Form::Shared(blob) => blob,
        };
        Ok(Self(blob, PhantomData))
    }
}
