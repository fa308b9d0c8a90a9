//! A sample is known by its content. Its name is a label.

use rustc_hash::{FxHashMap, FxHashSet};
use sha2::{Digest, Sha256};

use super::{Features, Sample, SampleKind, assign_ids, runs};
use crate::unicode::key;

/// The [`Sample::key`] of the sample at `position` in a file with this hash. Saved files hold keys, so the rule is
/// part of their format.
pub fn key_of(
    kind: SampleKind,
    name: &str,
    sha256: &str,
    position: usize,
    features: impl FnOnce() -> Features,
) -> String {
    let mut hash = Sha256::new();
    let mut add = |text: &str| {
        hash.update(text);
        hash.update([0xff]);
    };
    match kind {
        SampleKind::List => {
            add(name);
            features().views.values().flatten().for_each(|attribute| add(attribute));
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
        sample.key = key_of(sample.source, &sample.name, sha256, position, || sample.features.unpack());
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
}

/// Adds samples to a collection, and gives every member a unique id. The files of one run become one sample.
///
/// A sample that is already there, with the same content and name, is brought up to date and not added again.
pub fn add_samples(collection: &mut Vec<Sample>, mut new: Vec<Sample>) -> Added {
    runs::join(&mut new);
    let mut added = Added { updated: update(collection, &new), relabelled: 0 };
    let again: FxHashMap<_, _> = new.iter().map(|sample| ((&sample.key, &sample.name), sample)).collect();
    let mut present = FxHashSet::default();
    for old in collection.iter_mut() {
        let Some(&again) = again.get(&(&old.key, &old.name)) else { continue };
        present.insert((old.key.clone(), old.name.clone()));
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
    new.retain(|sample| present.is_empty() || !present.contains(&(sample.key.clone(), sample.name.clone())));
    collection.append(&mut new);
    assign_ids(collection);
    added
}

/// Gives the members of a collection what has just been read from the same content, and counts those that changed.
/// Their names, labels and dates stay.
pub fn update(collection: &mut [Sample], read: &[Sample]) -> usize {
    let read: FxHashMap<_, _> = read.iter().map(|sample| (&sample.key, sample)).collect();
    let mut updated = 0;
    for old in collection {
        let Some(&new) = read.get(&old.key) else { continue };
        let is_same =
            (new.readers, new.features.digest(), &new.observed) == (old.readers, old.features.digest(), &old.observed);
        // A Cuckoo 3 report that comes without the other files of its run has no hash, and is less than the stored one.
        if is_same || (new.hashes.is_empty() && !old.hashes.is_empty()) {
            continue;
        }
        let Sample { id, name, path, first_seen, family, tasks, .. } = old.clone();
        *old = Sample { id, name, path, first_seen: first_seen.or(new.first_seen), family, tasks, ..new.clone() };
        updated += 1;
    }
    updated
}
