//! Unique ids for samples, and hashes as names.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Sample;

/// So many digits of a key tell namesakes apart where their paths do not.
const KEY_DIGITS: usize = 8;

/// A sample, or the outermost wrapper of one.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Named<'a> {
    pub name: &'a str,
    /// It ends with the name.
    pub path: String,
    pub key: &'a str,
}

impl<'a> Named<'a> {
    fn new(name: &'a str, path: &str, key: &'a str) -> Self {
        // A record in a file of many is placed as if that file were its folder.
        let named_by_file = path.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'));
        Self { name, path: if named_by_file { path.to_owned() } else { format!("{path}/{name}") }, key }
    }

    pub fn sample(sample: &'a Sample) -> Self {
        Self::new(&sample.name, &sample.path, &sample.key)
    }

    pub fn wrapper_of(sample: &'a Sample) -> Option<Self> {
        let outermost = sample.nesting.outermost()?;
        Some(Self::new(&outermost.name, sample.outer_path(), outermost.sha256()))
    }
}

/// Gives every sample a unique id: its name, or the shortest path that tells it from its namesakes, or else that with
/// the start of its key. Copies at one path are numbered. A wrapper that is no sample gets an id in the same way.
pub fn assign_ids(collection: &mut [Sample]) {
    let mut all = collection.iter().map(Named::sample).collect_vec();
    let carriers = collection.iter().positions(|sample| sample.nesting.is_opened());
    let mut places: FxHashMap<Named, usize> = carriers.map(|index| (all[index].clone(), index)).collect();
    let mut wrappers = Vec::new();
    for wrapper in collection.iter().map(Named::wrapper_of) {
        wrappers.push(wrapper.map(|wrapper| {
            *places.entry(wrapper.clone()).or_insert_with(|| {
                all.push(wrapper);
                all.len() - 1
            })
        }));
    }
    let ids = unique_ids(&all);
    for ((sample, id), wrapper) in collection.iter_mut().zip(&ids).zip(wrappers) {
        sample.id.clone_from(id);
        sample.nesting.within = wrapper.map(|place| ids[place].clone());
    }
}

fn unique_ids(all: &[Named]) -> Vec<String> {
    let mut taken = FxHashSet::default();
    let mut ids = vec![String::new(); all.len()];
    let namesakes = (0..all.len()).into_group_map_by(|&index| all[index].name);
    // Unshared names go first, so that a numbered id never takes the name of another sample.
    for group in namesakes.into_values().sorted_by_key(|group| (group.len() > 1, group[0])) {
        let members = || group.iter().map(|&index| &all[index]);
        let mut counts = FxHashMap::<&str, usize>::default();
        for suffix in members().map(|it| &it.path).unique().flat_map(|path| suffixes(path, all[group[0]].name.len())) {
            *counts.entry(suffix).or_default() += 1;
        }
        let contents = members().map(|it| (&it.path, it.key)).unique().counts_by(|(path, _)| path);
        let mut repeats = FxHashMap::<String, usize>::default();
        for (&index, Named { name, path, key }) in group.iter().zip(members()) {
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
    ids
}

/// A path's last part, then that with one more folder each time. Slashes within the last `kept` bytes do not count.
pub(super) fn suffixes(path: &str, kept: usize) -> impl Iterator<Item = &str> {
    path[..path.len() - kept].rmatch_indices('/').map(|(slash, _)| &path[slash + 1..]).chain([path])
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
