//! How a user's file gets to a worker.
//!
//! A worker is given the browser's handle, and reads the file itself. In a page opened from disk, WebKit lets a worker
//! read no file or blob, so there the page reads the slices and hands them over.

use js_sys::{Array, ArrayBuffer, Uint8Array};
use stemma::{limits, registry::SLICE_BYTES, saved};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{File, MessagePort};

#[wasm_bindgen(js_namespace = stemmaHost)]
extern "C" {
    #[wasm_bindgen(js_name = canWorkersRead)]
    async fn can_workers_read() -> JsValue;
}

/// The file, or else an array of its size and its slices. The worker finds out if some are missing.
pub async fn of_file(file: &File) -> JsValue {
    if can_workers_read().await.is_truthy() {
        return file.into();
    }
    let attachment = Array::of1(&file.size().into());
    for start in (0..file.size() as u64).step_by(SLICE_BYTES as usize) {
        let Ok(slice) = file.slice_with_f64_and_f64(start as f64, (start + SLICE_BYTES) as f64) else { break };
        let Ok(bytes) = JsFuture::from(slice.array_buffer()).await else { break };
        attachment.push(&bytes);
        if start == 0 && is_too_large(file, &Uint8Array::new(&bytes)) {
            break;
        }
    }
    attachment.into()
}

/// Whether the worker will refuse a file by its start and its size.
fn is_too_large(file: &File, start: &Uint8Array) -> bool {
    limits::FILE_MEGABYTES.check(limits::megabytes(file.size() as u64)).is_err()
        && saved::version_at(&start.subarray(0, saved::HEADER_BYTES as u32).to_vec()).is_none()
}

/// An array with [`of_file`] of each.
pub async fn of_files(files: &[File]) -> JsValue {
    let all = Array::new();
    for file in files {
        all.push(&of_file(file).await);
    }
    all.into()
}

/// The parts of an attachment that are moved to the worker, and not copied.
pub(super) fn transferables(attachment: &JsValue) -> Array {
    let is_moved = |part: &JsValue| part.is_instance_of::<MessagePort>() || part.is_instance_of::<ArrayBuffer>();
    Array::of1(attachment).flat(2).iter().filter(is_moved).collect()
}
