//! Reads files in workers that last only as long as the drop.

use std::cell::RefCell;

use futures_util::future::try_join_all;
use itertools::Itertools;
use js_sys::Uint8Array;
use stemma::{
    crew::Progress,
    import::{Item, Options, ReadError, Shares, archive::Reading, program},
    limits::{self, OverLimit},
    packed::{Blob, Packed},
    registry::Request,
};
use wasm_bindgen_futures::JsFuture;

use super::{Failure, Pool, attachment, worker_count};
use crate::browser::GivenFile;

/// Every reader of a zip holds all of it, so a larger one gets a single reader.
const SHARED_ZIP_BYTES: f64 = 128e6;

/// Why none of the files of a drop was taken.
#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error(
        "Nothing was added: {0}. Your open work is unchanged. To make room, save it, reload the page and open it again."
    )]
    Full(OverLimit),
    #[error("No sample was added: {0}. To make a library of these binaries, drop them on Tasks.")]
    TooManyBinaries(OverLimit),
}

/// Refuses more binaries than a lineage takes, by their first bytes alone.
pub async fn check_lineage_size(files: &[GivenFile]) -> Result<(), Refusal> {
    let mut binaries = 0;
    for given in files.iter().filter(|_| limits::LINEAGE_DROP.check(files.len()).is_err()) {
        let Ok(start) = given.file.slice_with_i32_and_i32(0, program::TELLING_BYTES as i32) else { continue };
        let Ok(start) = JsFuture::from(start.array_buffer()).await else { continue };
        binaries += usize::from(program::is_executable(&Uint8Array::new(&start).to_vec()));
        limits::LINEAGE_DROP.check(binaries).map_err(Refusal::TooManyBinaries)?;
    }
    Ok(())
}

/// Reads files in parallel, and gives them in any order. A file that crashes its reader is refused, and the rest go on.
pub async fn read_files(
    files: &[GivenFile],
    options: &Options,
    progress: impl Fn(Progress),
) -> Result<Vec<Packed<Item>>, Refusal> {
    let parts = files.iter().flat_map(|given| {
        let is_shared = given.path.to_lowercase().ends_with(".zip") && given.file.size() < SHARED_ZIP_BYTES;
        let readers = if is_shared { worker_count() } else { 1 };
        (0..readers).map(move |reader| (given, (reader, readers)))
    });
    let parts = parts.collect_vec();
    let queue = RefCell::new(parts.iter().enumerate());
    let next = || queue.borrow_mut().next();
    let (results, shares) = (RefCell::new(Vec::new()), RefCell::new(Shares::new(parts.len())));
    let reader = async |_| {
        let mut pool = new_reader();
        while let Some((index, &(given, share))) = next() {
            let advance = |done: f64| {
                let fraction = shares.borrow_mut().advance(index, done);
                progress(Progress { stage: format!("Reading {}", given.path), fraction });
            };
            advance(0.0);
            let items = read_file(&mut pool, given, Options { share, ..options.clone() }, &advance).await?;
            shares.borrow_mut().advance(index, 1.0);
            results.borrow_mut().push(items);
        }
        Ok(())
    };
    try_join_all((0..worker_count()).map(reader)).await?;
    Ok(results.into_inner().concat())
}

fn new_reader() -> Pool {
    Pool { is_reader: true, ..Pool::default() }
}

/// Replaces the pool each time that it fails, and goes on after the member at fault.
async fn read_file(
    pool: &mut Pool,
    given: &GivenFile,
    options: Options,
    advance: &dyn Fn(f64),
) -> Result<Vec<Packed<Item>>, Refusal> {
    let reading = RefCell::new(Reading::new(&given.path));
    let mut after = None;
    loop {
        let request = Request::Read { path: given.path.clone(), options: options.clone(), after };
        let file = attachment::of_file(&given.file).await;
        let record = |step: Blob| reading.borrow_mut().record(step.unpack());
        let error = match pool.ask(request, &file, |progress| advance(progress.fraction), record).await {
            Ok(_) => break,
            Err(Failure::Full(limit)) => return Err(Refusal::Full(limit)),
            Err(Failure::Refused(cause)) => ReadError::Unusable(cause),
            Err(failure) => {
                *pool = new_reader();
                ReadError::Crashed(failure.to_string())
            }
        };
        after = reading.borrow_mut().fail(error);
        if after.is_none() {
            break;
        }
    }
    Ok(reading.into_inner().into_items())
}
