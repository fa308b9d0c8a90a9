//! Immutable bytes that are known by a hash of their content, and may refer to other such bytes.

use std::{
    cell::RefCell,
    collections::BTreeMap,
    fmt,
    hash::{Hash, Hasher},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError, Weak,
        atomic::{AtomicUsize, Ordering},
    },
};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{self, DeserializeOwned},
    ser,
};
use xxhash_rust::xxh3::xxh3_128;

use super::{decode, encode};

/// Blobs of fewer bytes than this are not worth sharing.
pub(super) const SMALL: usize = 1024;

/// The blobs in memory that are not small. Equal ones share their bytes, so a step of undo costs what it changed.
static LIVE: Mutex<BTreeMap<u128, Weak<Content>>> = Mutex::new(BTreeMap::new());
static HELD: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// The children of the blob that is being packed or unpacked. Serde has no other way to pass them to a field.
    static PACKING: RefCell<Option<IndexSet<Blob, FxBuildHasher>>> = const { RefCell::new(None) };
    static UNPACKING: RefCell<Option<Blob>> = const { RefCell::new(None) };
}

/// Bytes, and the blobs that they refer to by position. Clones share them.
#[derive(Clone)]
pub struct Blob(Arc<Content>);

struct Content {
    digest: u128,
    bytes: Vec<u8>,
    children: Vec<Blob>,
}

fn live() -> MutexGuard<'static, BTreeMap<u128, Weak<Content>>> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Drop for Content {
    fn drop(&mut self) {
        HELD.fetch_sub(self.bytes.len(), Ordering::Relaxed);
        if self.bytes.len() >= SMALL {
            let mut live = live();
            if live.get(&self.digest).is_some_and(|entry| entry.strong_count() == 0) {
                live.remove(&self.digest);
            }
        }
    }
}

fn digest(bytes: &[u8], children: &[Blob]) -> u128 {
    let chain = |digest: u128, child: &Blob| xxh3_128([digest, child.digest()].map(u128::to_le_bytes).as_flattened());
    children.iter().fold(xxh3_128(bytes), chain)
}

fn encode_with_children<T: Serialize + ?Sized>(value: &T) -> (Vec<u8>, Vec<Blob>) {
    let outer = PACKING.replace(Some(IndexSet::default()));
    let bytes = encode(value);
    (bytes, PACKING.replace(outer).into_iter().flatten().collect())
}

pub(super) fn digest_of<T: Serialize + ?Sized>(value: &T) -> u128 {
    let (bytes, children) = encode_with_children(value);
    digest(&bytes, &children)
}

impl Blob {
    /// A blob of these bytes.
    pub fn new(bytes: Vec<u8>, children: Vec<Self>) -> Self {
        Self::with_digest(digest(&bytes, &children), bytes, children)
    }

    pub(super) fn with_digest(digest: u128, mut bytes: Vec<u8>, children: Vec<Self>) -> Self {
        let is_shared = bytes.len() >= SMALL;
        if let Some(equal) = is_shared.then(|| live().get(&digest)?.upgrade()).flatten() {
            return Self(equal);
        }
        bytes.shrink_to_fit();
        HELD.fetch_add(bytes.len(), Ordering::Relaxed);
        let content = Arc::new(Content { digest, bytes, children });
        if is_shared {
            live().insert(digest, Arc::downgrade(&content));
        }
        Self(content)
    }

    /// Encodes a value. The blobs within it become children, and are not copied.
    pub fn pack<T: Serialize + ?Sized>(value: &T) -> Self {
        let (bytes, children) = encode_with_children(value);
        Self::new(bytes, children)
    }

    /// Decodes the value that [`Self::pack`] was given.
    pub fn unpack<T: DeserializeOwned>(&self) -> T {
        let outer = UNPACKING.replace(Some(self.clone()));
        let value = decode(self.bytes());
        UNPACKING.set(outer);
        value
    }

    /// Its own bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.0.bytes
    }

    pub(super) fn children(&self) -> &[Self] {
        &self.0.children
    }

    /// A hash of its bytes and its children.
    pub fn digest(&self) -> u128 {
        self.0.digest
    }

    /// The bytes of all blobs in memory.
    pub fn held() -> usize {
        HELD.load(Ordering::Relaxed)
    }
}

impl PartialEq for Blob {
    fn eq(&self, other: &Self) -> bool {
        self.digest() == other.digest()
    }
}

impl Eq for Blob {}

impl Hash for Blob {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest().hash(state);
    }
}

impl fmt::Debug for Blob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Blob({} bytes, {:032x})", self.bytes().len(), self.digest())
    }
}

const OUTSIDE: &str = "a blob is encoded only within another";

impl Serialize for Blob {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let position = PACKING.with_borrow_mut(|children| Some(children.as_mut()?.insert_full(self.clone()).0));
        position.ok_or_else(|| ser::Error::custom(OUTSIDE))?.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Blob {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let position = usize::deserialize(deserializer)?;
        let child = UNPACKING.with_borrow(|parent| parent.as_ref()?.children().get(position).cloned());
        child.ok_or_else(|| de::Error::custom(OUTSIDE))
    }
}
