//! A sample is known by its content. Its name is a label.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use sha2::{Digest, Sha256};

use super::{Layer, Sample, SampleKind, assign_ids, runs};
use crate::{packed::hash_of, unicode::key};

/// The [`Sample::key`] of the sample at `position` in a file with this hash. Saved files hold keys, so the rule is
/// part of their format. `attributes` come view by view, and in order.
pub fn key_of<I: IntoIterator<Item: AsRef<str>>>(
    kind: SampleKind,
    name: &str,
    sha256: &str,
    position: usize,
    attributes: impl FnOnce() -> I,
) -> String {
    let mut hash = Sha256::new();
    let mut add = |text: &str| {
        hash.update(text);
        hash.update([0xff]);
    };
    match kind {
        SampleKind::List => {
            add(name);
            attributes().into_iter().for_each(|attribute| add(attribute.as_ref()));
        }
        _ if position == 0 => return sha256.to_owned(),
        _ => [sha256, &position.to_string()].into_iter().for_each(add),
    }
    hex::encode(hash.finalize())
}

/// Records the file that samples were read from. One that has no name of its own takes the file's.
pub fn stamp(samples: &mut [Sample], path: &str, sha256: &str) {
    for (position, sample) in samples.iter_mut().enumerate() {
        if sample.name.is_empty() {
            path.rsplit('/').next().unwrap_or(path).clone_into(&mut sample.name);
        }
        sample.key = key_of(sample.source, &sample.name, sha256, position, || sample.features.attributes());
        (sample.id, sample.path, sample.sha256) = (sample.name.clone(), path.to_owned(), sha256.to_owned());
    }
}

/// What [`add_samples`] did to the samples that were already there.
#[derive(Debug, Default, PartialEq)]
pub struct Added {
    /// How many were brought up to date.
    pub updated: usize,
    /// How many had another family than the one that they now have.
    pub relabelled: usize,
    /// How many were wrappers that are now opened, and gave way to what they carry.
    pub opened: usize,
}

/// Adds samples to a collection, and gives every member a unique id. The files of one run become one sample.
///
/// A sample that is already there, with the same content and name, is brought up to date and not added again.
pub fn add_samples(collection: &mut Vec<Sample>, mut new: Vec<Sample>) -> Added {
    runs::join(&mut new);
    let opened = replace_opened(collection, &mut new);
    let mut added = Added { updated: update(collection, &new), relabelled: 0, opened };
    let again: FxHashMap<_, _> = new.iter().map(|sample| (identity(sample), sample)).collect();
    let mut present = FxHashSet::default();
    for old in collection.iter_mut() {
        let Some(&again) = again.get(&identity(old)) else { continue };
        present.insert(identity(old));
        // The same file says nothing new, so the user's own labels stand. Another file or folder may be a correction.
        let is_news = (&again.path, &again.sha256) != (&old.path, &old.sha256);
        if let Some(family) = again.family.clone().filter(|_| is_news || old.family.is_none()) {
            added.relabelled += usize::from(old.family.as_ref().is_some_and(|old| key(old) != key(&family)));
            old.family = Some(family);
        }
        if is_news && !again.tasks.is_empty() {
            old.tasks.clone_from(&again.tasks);
        }
        old.first_seen = old.first_seen.or(again.first_seen);
    }
    new.retain(|sample| present.is_empty() || !present.contains(&identity(sample)));
    collection.append(&mut new);
    assign_ids(collection);
    added
}

/// A hash of a sample's content, its name and its outermost wrapper.
fn identity(sample: &Sample) -> u64 {
    hash_of(&(&sample.key, &sample.name, sample.nesting.outermost().map(Layer::sha256)))
}

/// Takes out the wrappers that could not be opened before and now are, and counts them. What each carries takes its
/// family, tasks and date. A wrapper that is still a sample stays.
fn replace_opened(collection: &mut Vec<Sample>, new: &mut [Sample]) -> usize {
    let wrappers = new.iter().enumerate().flat_map(|(index, sample)| {
        sample.nesting.wrappers().iter().map(move |wrapper| (wrapper.sha256().to_owned(), index))
    });
    let carried = wrappers.into_group_map();
    let still_samples: FxHashSet<String> =
        new.iter().filter(|sample| sample.nesting.is_opened()).map(|sample| sample.key.clone()).collect();
    let count = collection.len();
    collection.retain(|old| {
        let Some(inner) = carried.get(&old.key).filter(|_| !old.nesting.is_opened()) else { return true };
        for &index in inner {
            let sample = &mut new[index];
            sample.family = sample.family.take().or_else(|| old.family.clone());
            sample.first_seen = sample.first_seen.or(old.first_seen);
            if sample.tasks.is_empty() {
                sample.tasks.clone_from(&old.tasks);
            }
        }
        still_samples.contains(&old.key)
    });
    count - collection.len()
}

/// Gives the members of a collection what has just been read from the same content, and counts those that changed.
/// Their names, labels and dates stay.
pub fn update(collection: &mut [Sample], read: &[Sample]) -> usize {
    let read: FxHashMap<_, _> = read.iter().map(|sample| (&sample.key, sample)).collect();
    let mut updated = 0;
    for old in collection {
        let Some(&new) = read.get(&old.key) else { continue };
        let is_same = (new.readers, new.features.digest(), &new.observed, &new.flags, new.nesting.cargo())
            == (old.readers, old.features.digest(), &old.observed, &old.flags, old.nesting.cargo());
        // A Cuckoo 3 report that comes without the other files of its run has no hash, and is less than the stored one.
        if is_same || (new.hashes.is_empty() && !old.hashes.is_empty()) {
            continue;
        }
        let Sample { id, name, path, first_seen, family, tasks, .. } = old.clone();
        let (first_seen, nesting) = (first_seen.or(new.first_seen), old.nesting.with_cargo_of(&new.nesting, &name));
        *old = Sample { id, name, path, nesting, first_seen, family, tasks, ..new.clone() };
        updated += 1;
    }
    updated
}
