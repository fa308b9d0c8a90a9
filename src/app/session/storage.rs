//! Analyses kept in the browser's IndexedDB. Each operation closes the database, so none blocks erasing it.

use idb::{Database, DatabaseEvent, Factory, ObjectStore, ObjectStoreParams, TransactionMode};
use js_sys::Array;
use serde::{Deserialize, Serialize};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::File;

const DATABASE: &str = "stemma";
const STORE: &str = "analyses";

/// Why the browser's storage failed.
#[derive(Debug, thiserror::Error)]
pub enum StorageError {
    #[error(transparent)]
    Database(#[from] idb::Error),
    #[error("the browser's storage is full, or refused the write")]
    Refused,
}

/// The latest state of one piece of work.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// Random, so that no tab writes over another.
    pub key: String,
    /// When, in milliseconds since 1970.
    pub time: f64,
    /// The studies in it, in words.
    pub summary: String,
    /// A saved analysis, so it opens in every later release as a file on disk does.
    #[serde(with = "serde_wasm_bindgen::preserve")]
    pub file: File,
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

/// Replaces the record with this key.
pub async fn put(key: &str, summary: String, json: &web_sys::Blob) -> Result<(), StorageError> {
    let file =
        File::new_with_blob_sequence(&Array::of1(json), "autosaved analysis").map_err(|_| StorageError::Refused)?;
    let record = Record { key: key.to_owned(), time: js_sys::Date::now(), summary, file: file.unchecked_into() };
    let record = serde_wasm_bindgen::to_value(&record).expect("a record is plain data");
    with_store(TransactionMode::ReadWrite, async |store| store.put(&record, Some(&key.into()))?.await.map(drop)).await
}

/// Every record, newest first.
pub async fn list() -> Result<Vec<Record>, StorageError> {
    let values = with_store(TransactionMode::ReadOnly, async |store| store.get_all(None, None)?.await).await?;
    let mut records: Vec<Record> =
        values.into_iter().filter_map(|value| serde_wasm_bindgen::from_value(value).ok()).collect();
    records.sort_by(|a, b| b.time.total_cmp(&a.time));
    Ok(records)
}

/// Removes one record.
pub async fn remove(key: &str) -> Result<(), StorageError> {
    with_store(TransactionMode::ReadWrite, async |store| store.delete(JsValue::from(key))?.await).await
}

/// Removes the database itself.
pub async fn erase() -> Result<(), StorageError> {
    Ok(Factory::new()?.delete(DATABASE)?.await?)
}
