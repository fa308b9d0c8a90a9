//! Unique ids for samples, and finding the sample that a row of a dates or labels file means.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Sample, SampleKind};
use crate::unicode;

/// So many digits of a key tell namesakes apart where their paths do not.
const KEY_DIGITS: usize = 8;

/// Gives every sample a unique id: its name, or the shortest path that tells it from its namesakes, or else that with
/// the start of its key. Copies at one path are numbered.
pub fn assign_ids(collection: &mut [Sample]) {
    let mut taken = FxHashSet::default();
    let mut ids = vec![String::new(); collection.len()];
    let namesakes = (0..collection.len()).into_group_map_by(|&index| &collection[index].name);
    // Unshared names go first, so that a numbered id never takes the name of another sample.
    for group in namesakes.into_values().sorted_by_key(|group| (group.len() > 1, group[0])) {
        let paths: Vec<_> = group.iter().map(|&index| full_path(&collection[index])).collect();
        let mut counts = FxHashMap::<&str, usize>::default();
        for suffix in paths.iter().unique().flat_map(|path| suffixes(path, collection[group[0]].name.len())) {
            *counts.entry(suffix).or_default() += 1;
        }
        let contents = paths.iter().zip(&group).map(|(path, &index)| (path, &collection[index].key));
        let contents = contents.unique().counts_by(|(path, _)| path);
        let mut repeats = FxHashMap::<String, usize>::default();
        for (&index, path) in group.iter().zip(&paths) {
            let Sample { name, key, .. } = &collection[index];
            let stem = suffixes(path, name.len()).find(|suffix| counts[suffix] == 1).unwrap_or(path);
            let stem = if contents[path] > 1 { format!("{stem} ({key:.KEY_DIGITS$})") } else { stem.to_owned() };
            let repeat = repeats.entry(stem.clone()).or_default();
            ids[index] = loop {
                *repeat += 1;
                let id = if *repeat == 1 { stem.clone() } else { format!("{stem} ({repeat})") };
                if taken.insert(id.clone()) {
                    break id;
                }
            };
        }
    }
    collection.iter_mut().zip(ids).for_each(|(sample, id)| sample.id = id);
}

/// A record in a file of many is placed as if that file were its folder.
fn full_path(sample: &Sample) -> String {
    let named_by_file =
        sample.path.strip_suffix(&sample.name).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'));
    if named_by_file { sample.path.clone() } else { format!("{}/{}", sample.path, sample.name) }
}

/// A path's last part, then that with one more folder each time. Slashes within the last `kept` bytes do not count.
pub(super) fn suffixes(path: &str, kept: usize) -> impl Iterator<Item = &str> {
    path[..path.len() - kept].rmatch_indices('/').map(|(slash, _)| &path[slash + 1..]).chain([path])
}

/// A name could mean several samples.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("\"{name}\" could mean {}; use one of those ids, or a hash", ids.iter().map(|id| format!("\"{id}\"")).join(" or "))]
pub struct AmbiguousName {
    /// The name as it was written.
    pub name: String,
    /// The first few samples that it fits.
    pub ids: Vec<String>,
}

/// Finds samples by id, path, name, hash or key.
pub struct Directory<'a> {
    samples: &'a [Sample],
    by_hash: FxHashMap<&'a str, Vec<usize>>,
    /// Exact names, then lower-case names, then lower-case names without their extension.
    by_name: [FxHashMap<String, Vec<usize>>; 3],
}

impl<'a> Directory<'a> {
    /// Indexes a collection.
    pub fn new(samples: &'a [Sample]) -> Self {
        let mut directory = Self { samples, by_hash: FxHashMap::default(), by_name: Default::default() };
        for (index, sample) in samples.iter().enumerate() {
            // The hash of a file of many records names none of them.
            let file_hash = (sample.source != SampleKind::List).then_some(&sample.sha256);
            for hash in sample.hashes.iter().chain(file_hash).chain([&sample.key]).unique() {
                directory.by_hash.entry(hash).or_default().push(index);
            }
            let path = full_path(sample);
            let [exact, lower, stems] = &mut directory.by_name;
            for name in suffixes(&path, sample.name.len()).chain([sample.id.as_str()]).unique() {
                exact.entry(name.to_owned()).or_default().push(index);
                lower.entry(name.to_lowercase()).or_default().push(index);
            }
            if let Some((stem, _)) = sample.name.rsplit_once('.') {
                stems.entry(stem.to_lowercase()).or_default().push(index);
            }
        }
        directory
    }

    /// The key of the sample that a name means, if there is one. Of a binary and its reports, it is the binary's.
    pub fn key(&self, name: &str) -> Result<Option<&'a str>, AmbiguousName> {
        let own = self.by_hash.get(name).into_iter().flatten().find(|&&index| self.samples[index].key == name);
        let found = own.map_or_else(|| self.find(name), |&index| Ok(vec![index]))?;
        let best = found.into_iter().map(|index| &self.samples[index]).min_by_key(|sample| sample.source);
        Ok(best.map(|sample| sample.key.as_str()))
    }

    /// The samples that a name means: none, one, or several records of the same program.
    pub fn find(&self, name: &str) -> Result<Vec<usize>, AmbiguousName> {
        let name = &*unicode::composed(name.trim());
        let lower = name.replace('\\', "/").to_lowercase();
        let [exact, lower_case, stems] = &self.by_name;
        let by_hash = || self.by_hash.get(lower.as_str());
        let Some(found) =
            exact.get(name).or_else(by_hash).or_else(|| lower_case.get(&lower)).or_else(|| stems.get(&lower))
        else {
            return Ok(Vec::new());
        };
        let is_hash_of_all = by_hash().is_some_and(|all| found.iter().all(|index| all.contains(index)));
        let content = |&index: &usize| &self.samples[index].key;
        if is_hash_of_all || found.iter().map(content).all_equal() {
            return Ok(found.clone());
        }
        let ids = found.iter().take(4).map(|&index| self.samples[index].id.clone()).collect();
        Err(AmbiguousName { name: name.to_owned(), ids })
    }
}

/// Those of the texts that are an MD5, a SHA-1 or a SHA-256, in lower case.
pub fn hashes(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    let is_hash =
        |text: &String| matches!(text.len(), 32 | 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    texts.into_iter().map(|text| text.as_ref().to_ascii_lowercase()).filter(is_hash).unique().collect()
}

/// Whether a search, in lower case, is for a hash. Fewer digits than four start some hash in any large collection.
pub fn starts_hash(hash: &str, wanted: &str) -> bool {
    wanted.len() >= 4 && hash.starts_with(wanted)
}
