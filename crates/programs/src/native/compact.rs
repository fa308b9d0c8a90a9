//! Lists that are kept in few bytes. A large program has millions of blocks and references, which are only read in order.

use std::marker::PhantomData;

use serde::{Serialize, de::DeserializeOwned};

/// A list in which a small number takes one byte.
pub struct Compact<T>(Box<[u8]>, PhantomData<T>);

impl<T: Serialize + DeserializeOwned> Compact<T> {
    pub fn new(items: impl ExactSizeIterator<Item = T>) -> Self {
        const USUAL_BYTES: usize = 10;
        let bytes = Vec::with_capacity(USUAL_BYTES * items.len());
        let bytes = items.fold(bytes, |bytes, item| postcard::to_extend(&item, bytes).expect("a list can grow"));
        Self(bytes.as_slice().into(), PhantomData)
    }

    pub fn iter(&self) -> impl Iterator<Item = T> {
        let mut rest = &*self.0;
        std::iter::from_fn(move || {
            let item;
            (item, rest) = (!rest.is_empty()).then(|| postcard::take_from_bytes(rest).expect("`new` wrote it"))?;
            Some(item)
        })
    }
}
