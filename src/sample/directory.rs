//! Finds the samples that a row of a dates or labels file means.

use std::cell::OnceCell;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    Sample, SampleKind, companions,
    naming::{Named, suffixes},
    payload,
};
use crate::unicode;

/// A name could mean several samples.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("\"{name}\" could mean {}; use one of those ids, or a hash", ids.iter().map(|id| format!("\"{id}\"")).join(" or "))]
pub struct AmbiguousName {
    /// The name as it was written.
    pub name: String,
    /// The first few samples that it fits.
    pub ids: Vec<String>,
}

/// Finds samples by id, path, name, hash or key, be that their own or a wrapper's.
pub struct Directory<'a> {
    samples: &'a [Sample],
    own: Lookup<'a>,
    wrappers: Lookup<'a>,
    companions: OnceCell<FxHashSet<usize>>,
}

/// A file by which a sample is found.
struct Entry<'a> {
    sample: usize,
    id: &'a str,
    key: &'a str,
}

#[derive(Default)]
struct Lookup<'a> {
    entries: Vec<Entry<'a>>,
    by_hash: FxHashMap<&'a str, Vec<usize>>,
    /// Exact names, then lower-case names, then lower-case names without their extension.
    by_name: [FxHashMap<String, Vec<usize>>; 3],
}

impl<'a> Directory<'a> {
    /// Indexes a collection.
    pub fn new(samples: &'a [Sample]) -> Self {
        let (mut own, mut wrappers) = (Lookup::default(), Lookup::default());
        for (index, sample) in samples.iter().enumerate() {
            // The hash of a file of many records names none of them.
            let file_hash = (sample.source != SampleKind::List).then_some(&sample.sha256);
            let hashes = sample.hashes.iter().chain(file_hash).chain([&sample.key]);
            own.add(Entry { sample: index, id: &sample.id, key: &sample.key }, hashes, Some(Named::sample(sample)));
            let mut outermost = Named::wrapper_of(sample);
            for layer in sample.nesting.wrappers() {
                let id = sample.nesting.within.as_ref().unwrap_or(&layer.name);
                wrappers.add(Entry { sample: index, id, key: layer.sha256() }, layer.hashes.iter(), outermost.take());
            }
        }
        Self { samples, own, wrappers, companions: OnceCell::new() }
    }

    /// The key of the sample that a name means, if there is one. Of a binary and its reports, it is the binary's. A
    /// wrapper that is no sample means its [`payload`].
    pub fn key(&self, name: &str) -> Result<Option<&'a str>, AmbiguousName> {
        let own = self.own.by_hash.get(name).into_iter().flatten().find(|&&index| self.samples[index].key == name);
        let found = own.map_or_else(|| self.own(name), |&index| Ok(vec![index]))?;
        let best = found.into_iter().min_by_key(|&index| self.samples[index].source);
        let best = match best {
            Some(index) if own.is_some() || self.samples[index].source == SampleKind::Binary => best,
            _ => {
                let companions = self.companions.get_or_init(|| companions(self.samples));
                payload(self.samples, companions, self.carried(name)?).or(best)
            }
        };
        Ok(best.map(|index| self.samples[index].key.as_str()))
    }

    /// The samples that a name means: its [`Self::own`], and then those that are [`Self::carried`].
    pub fn find(&self, name: &str) -> Result<Vec<usize>, AmbiguousName> {
        Ok([self.own(name)?, self.carried(name)?].concat())
    }

    /// The samples that have this name themselves: none, one, or several records of the same program.
    pub fn own(&self, name: &str) -> Result<Vec<usize>, AmbiguousName> {
        self.own.find(name)
    }

    /// The samples within the wrapper that has this name.
    pub fn carried(&self, name: &str) -> Result<Vec<usize>, AmbiguousName> {
        match &self.own(name)?[..] {
            [] => self.wrappers.find(name),
            // A report's name means the file that was run, and no wrapper that happens to be called the same.
            own => {
                let hashes = own.iter().flat_map(|&index| &self.samples[index].hashes);
                let entries = hashes.filter_map(|hash| self.wrappers.by_hash.get(hash.as_str())).flatten();
                Ok(entries.map(|&entry| self.wrappers.entries[entry].sample).sorted().dedup().collect())
            }
        }
    }

    /// Repeats each row about a wrapper for the samples within it that have no row of their own. `name` gives the
    /// field by which a row names its sample.
    pub fn spread<Row: Clone>(&self, mut rows: Vec<Row>, name: impl Fn(&mut Row) -> &mut String) -> Vec<Row> {
        if self.wrappers.entries.is_empty() {
            return rows;
        }
        let own = rows.iter_mut().map(|row| self.own(name(row)).unwrap_or_default()).collect_vec();
        let named: FxHashSet<usize> = own.iter().flatten().copied().collect();
        let mut spread = Vec::new();
        for (mut row, own) in rows.into_iter().zip(own) {
            let carried = self.carried(name(&mut row)).unwrap_or_default();
            spread.extend((carried.is_empty() || !own.is_empty()).then(|| row.clone()));
            for index in carried.into_iter().filter(|index| !named.contains(index)) {
                name(&mut row).clone_from(&self.samples[index].id);
                spread.push(row.clone());
            }
        }
        spread
    }
}

impl<'a> Lookup<'a> {
    fn add(&mut self, entry: Entry<'a>, hashes: impl Iterator<Item = &'a String>, named: Option<Named>) {
        let index = self.entries.len();
        hashes.unique().for_each(|hash| self.by_hash.entry(hash).or_default().push(index));
        if let Some(Named { name, path, .. }) = named {
            let [exact, lower, stems] = &mut self.by_name;
            for name in suffixes(&path, name.len()).chain([entry.id]).unique() {
                exact.entry(name.to_owned()).or_default().push(index);
                lower.entry(name.to_lowercase()).or_default().push(index);
            }
            // In `setup.exe/payload`, what comes before the dot is the wrapper's.
            if let Some((stem, _)) = name.rsplit_once('.').filter(|(_, extension)| !extension.contains('/')) {
                stems.entry(stem.to_lowercase()).or_default().push(index);
            }
        }
        self.entries.push(entry);
    }

    fn find(&self, name: &str) -> Result<Vec<usize>, AmbiguousName> {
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
        let entries = found.iter().map(|&index| &self.entries[index]);
        if is_hash_of_all || entries.clone().map(|entry| entry.key).all_equal() {
            return Ok(entries.map(|entry| entry.sample).collect());
        }
        let ids = entries.map(|entry| entry.id.to_owned()).unique().take(4).collect();
        Err(AmbiguousName { name: name.to_owned(), ids })
    }
}
