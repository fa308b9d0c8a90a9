//! Reads files in workers that last only as long as the drop. A file's bytes never enter the main thread.

use std::cell::RefCell;

use futures_util::future::join_all;
use itertools::Itertools;
use stemma::{
    crew::Progress,
    import::{Item, Options, ReadError, archive::Reading},
    job::Request,
    packed::decode,
};

use super::{Failure, Team, hands};
use crate::browser::GivenFile;

/// Every reader of a zip holds all of it, so a larger one gets a single reader.
const SHARED_ZIP_BYTES: f64 = 128e6;

/// Reads files in parallel. A file that crashes its reader is refused, and the rest go on.
pub async fn read_files(files: &[GivenFile], options: &Options, progress: impl Fn(Progress)) -> Vec<Item> {
    let parts = files.iter().flat_map(|given| {
        let is_shared = given.path.to_lowercase().ends_with(".zip") && given.file.size() < SHARED_ZIP_BYTES;
        let readers = if is_shared { hands() } else { 1 };
        (0..readers).map(move |reader| (given, (reader, readers)))
    });
    let parts = parts.collect_vec();
    let queue = RefCell::new(parts.iter());
    let next = || queue.borrow_mut().next();
    let results = RefCell::new(Vec::new());
    let reader = async |_| {
        let mut team = Team::default();
        while let Some(&(given, share)) = next() {
            let fraction = results.borrow().len() as f64 / parts.len() as f64;
            progress(Progress { stage: format!("Reading {}", given.path), fraction });
            let items = read_file(&mut team, given, Options { share, ..options.clone() }).await;
            results.borrow_mut().push(items);
        }
    };
    join_all((0..hands()).map(reader)).await;
    // Workers finish in any order, and each reader of a refused zip says so.
    let items =
        results.into_inner().into_iter().flatten().sorted_by(|a, b| (&a.path, &a.sha256).cmp(&(&b.path, &b.sha256)));
    items.dedup_by(|a, b| a.path == b.path && a.sha256 == b.sha256).collect()
}

/// Replaces the team each time that it fails, and goes on after the member at fault.
async fn read_file(team: &mut Team, given: &GivenFile, options: Options) -> Vec<Item> {
    let reading = RefCell::new(Reading::new(&given.path));
    let mut after = None;
    loop {
        let request = Request::Read { path: given.path.clone(), options: options.clone(), after };
        let error = match team.ask(request, &given.file, |_| (), |step| reading.borrow_mut().record(decode(step))).await
        {
            Ok(_) => break,
            Err(Failure::Refused(cause)) => ReadError::Unusable(cause),
            Err(failure) => {
                *team = Team::default();
                ReadError::Crashed(failure.to_string())
            }
        };
        after = reading.borrow_mut().fail(error);
        if after.is_none() {
            break;
        }
    }
    reading.into_inner().into_items()
}
