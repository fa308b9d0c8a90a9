//! Analyses kept in the browser's IndexedDB. Each operation closes the database, so none blocks erasing it.
//!
//! A record's head is stored under its key, and the stretches of its analysis under `[key, index]`, so that a listing
//! reads no analysis. `www/seal.js` encrypts both where the browser would keep erased bytes.

use idb::{Database, DatabaseEvent, Factory, KeyRange, ObjectStore, ObjectStoreParams, Query, TransactionMode};
use js_sys::Array;
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, File};

const DATABASE: &str = "stemma";
const STORE: &str = "analyses";

#[wasm_bindgen(js_namespace = stemmaHost)]
extern "C" {
    #[wasm_bindgen(catch)]
    async fn seal(key: &str, blob: &Blob) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch)]
    async fn unseal(key: &str, stretches: &Array) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(catch, js_name = forgetKeys)]
    async fn forget_keys(key: Option<&str>) -> Result<(), JsValue>;
}

/// Why the browser's storage failed.
#[derive(Debug, thiserror::Error)]
pub enum StorageError {
    #[error(transparent)]
    Database(#[from] idb::Error),
    #[error("the browser's storage is full, or refused the write")]
    Refused,
    #[error("it is no longer stored")]
    Gone,
    #[error("{0}")]
    Browser(String),
}

impl From<JsValue> for StorageError {
    fn from(error: JsValue) -> Self {
        Self::Browser(error.unchecked_into::<js_sys::Error>().message().into())
    }
}

/// One piece of work, as it is listed.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// Random, so that no tab writes over another.
    pub key: String,
    /// When, in milliseconds since 1970.
    pub time: f64,
    /// The studies in it, in words.
    pub summary: String,
}

#[derive(Serialize, Deserialize)]
struct Head {
    key: String,
    time: f64,
    /// The stretches of the summary.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    summary: Array,
    /// How many stretches the analysis has.
    stretches: u32,
}

/// A whole record, as the releases of format versions 1 and 2 stored it.
#[derive(Deserialize)]
struct PlainRecord {
    key: String,
    time: f64,
    summary: String,
    #[serde(with = "serde_wasm_bindgen::preserve")]
    file: File,
}

async fn with_store<T>(
    mode: TransactionMode,
    act: impl AsyncFnOnce(ObjectStore) -> Result<T, idb::Error>,
) -> Result<T, StorageError> {
    struct Closing(Database);
    impl Drop for Closing {
        fn drop(&mut self) {
            self.0.close();
        }
    }
    let mut request = Factory::new()?.open(DATABASE, Some(1))?;
    request.on_upgrade_needed(|event| {
        // A failure here comes back as the missing store below.
        event.database().and_then(|database| database.create_object_store(STORE, ObjectStoreParams::new())).ok();
    });
    let database = Closing(request.await?);
    let transaction = database.0.transaction(&[STORE], mode)?;
    let store = transaction.object_store(STORE)?;
    let (value, end) = futures_util::future::join(act(store), transaction.into_future()).await;
    if end?.is_committed() { Ok(value?) } else { Err(StorageError::Refused) }
}

fn stretch_key(key: &str, index: u32) -> JsValue {
    Array::of2(&key.into(), &index.into()).into()
}

/// The stretches of a record from this index on.
fn stretches_from(key: &str, index: u32) -> Result<Query, idb::Error> {
    Ok(KeyRange::bound(&stretch_key(key, index), &stretch_key(key, u32::MAX), None, None)?.into())
}

/// Replaces the record with this key, unless `is_wanted` no longer holds once it is ready to be written.
///
/// `json` is a saved analysis, so it opens in every later release as a file on disk does.
pub async fn put(key: &str, summary: &str, json: &Blob, is_wanted: fn() -> bool) -> Result<(), StorageError> {
    let summary = seal(key, &gloo::file::Blob::new(summary).into()).await?.unchecked_into();
    let stretches: Array = seal(key, json).await?.unchecked_into();
    if !is_wanted() {
        return Ok(forget_keys(Some(key)).await?);
    }
    let head = Head { key: key.to_owned(), time: js_sys::Date::now(), summary, stretches: stretches.length() };
    let head = serde_wasm_bindgen::to_value(&head).expect("a head is plain data");
    with_store(TransactionMode::ReadWrite, async |store| {
        for (index, stretch) in (0..).zip(stretches.iter()) {
            store.put(&stretch, Some(&stretch_key(key, index)))?.await?;
        }
        store.delete(stretches_from(key, stretches.length())?)?.await?;
        store.put(&head, Some(&key.into()))?.await.map(drop)
    })
    .await
}

/// Every record that can be read, newest first.
pub async fn list() -> Result<Vec<Record>, StorageError> {
    // Every string sorts before every array.
    let heads = KeyRange::upper_bound(&Array::new(), Some(true))?.into();
    let values = with_store(TransactionMode::ReadOnly, async |store| store.get_all(Some(heads), None)?.await).await?;
    let mut records = Vec::new();
    for value in values {
        if let Ok(PlainRecord { key, time, summary, .. }) = serde_wasm_bindgen::from_value(value.clone()) {
            records.push(Record { key, time, summary });
        } else if let Ok(Head { key, time, summary, .. }) = serde_wasm_bindgen::from_value(value)
            && let Ok(summary) = unseal(&key, &summary).await
        {
            let summary = JsFuture::from(summary.unchecked_into::<Blob>().text()).await?;
            records.push(Record { key, time, summary: summary.as_string().unwrap_or_default() });
        }
    }
    records.sort_by(|a, b| b.time.total_cmp(&a.time));
    Ok(records)
}

/// The saved analysis of a record.
pub async fn get(key: &str) -> Result<File, StorageError> {
    let stretches = Array::new();
    let head = with_store(TransactionMode::ReadOnly, async |store| {
        while let Some(stretch) = store.get(stretch_key(key, stretches.length()))?.await? {
            stretches.push(&stretch);
        }
        store.get(JsValue::from(key))?.await
    });
    if let Ok(PlainRecord { file, .. }) = serde_wasm_bindgen::from_value(head.await?.ok_or(StorageError::Gone)?) {
        return Ok(file);
    }
    Ok(File::new_with_blob_sequence(&Array::of1(&unseal(key, &stretches).await?), "autosaved analysis")?)
}

/// Removes one record.
pub async fn remove(key: &str) -> Result<(), StorageError> {
    forget_keys(Some(key)).await?;
    with_store(TransactionMode::ReadWrite, async |store| {
        store.delete(stretches_from(key, 0)?)?.await?;
        store.delete(JsValue::from(key))?.await
    })
    .await
}

/// Removes the keys, and the database itself.
pub async fn erase() -> Result<(), StorageError> {
    forget_keys(None).await?;
    Ok(Factory::new()?.delete(DATABASE)?.await?)
}
