//! The dates of samples, as a table gives them, and the samples of rows that give several names, or a path on another
//! machine.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{Directory, Labels, Mark, Sample, hashes, naming::suffixes};
use crate::period::Period;

/// So many hex digits tell one file from a million others, but for one chance in a million.
const FEWEST_DIGITS: usize = 10;

/// When one sample was made.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Dated {
    /// The sample's id, name, path or hash.
    pub sample: String,
    /// Its date.
    pub date: Period,
    /// The line of the file.
    pub line: u32,
    /// The other hashes that the row gives, until it has found its sample.
    pub hashes: Vec<String>,
    /// The name that the row gives its file beside a hash, likewise.
    pub file_name: Option<String>,
}

impl Dated {
    /// A row that knows its sample by one name.
    pub fn new(sample: String, date: Period, line: u32) -> Self {
        Self { sample, date, line, hashes: Vec::new(), file_name: None }
    }
}

/// When samples were made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Dates {
    /// The rows that give a date.
    pub rows: Vec<Dated>,
    /// The families that the file gives beside them.
    pub labels: Labels,
}

impl Dates {
    /// Replaces the name by which each row calls its sample.
    pub fn rename(&mut self, rename: impl Fn(&str) -> String) {
        let labelled = self.labels.rows.iter_mut().map(|row| &mut row.sample);
        self.rows.iter_mut().map(|row| &mut row.sample).chain(labelled).for_each(|name| *name = rename(name));
    }

    /// The same dates, with each row that means one of these samples calling it by a name that [`Directory`] finds.
    ///
    /// Hashes decide first, and then the row's own name. Failing those, a row takes a sample that no other row has: one
    /// that is named by the start of its hash, or by an end of its path that no other row shares. A wrapper's row
    /// becomes one for each sample within it.
    pub fn matched(&self, samples: &[Sample]) -> Self {
        let directory = Directory::new(samples);
        let mut claimed = FxHashSet::default();
        let mut direct = |row: &Dated| {
            let found = row.hashes.iter().chain([&row.sample]).map(|name| (name, directory.find(name)));
            let (name, found) = { found }.find(|(_, found)| !found.as_ref().is_ok_and(Vec::is_empty))?;
            claimed.extend(found.into_iter().flatten());
            Some(name.clone())
        };
        let names = self.rows.iter().map(&mut direct).collect_vec();

        let path = |row: &Dated| row.file_name.as_ref().unwrap_or(&row.sample).replace('\\', "/").to_lowercase();
        let paths = self.rows.iter().map(path).collect_vec();
        let uses = paths.iter().unique().flat_map(|path| suffixes(path, 0)).counts();
        let copies = paths.iter().counts();
        // A file whose hash is not the row's is another file, unless it is a dump, whose hash no repository has.
        let has_no_hash = |sample: &Sample| sample.hashes.is_empty() || sample.marks.contains(&Mark::Dump);
        let open = samples.iter().enumerate().filter(|(at, sample)| has_no_hash(sample) && !claimed.contains(at));
        let short_hashes = open.filter_map(|(_, sample)| {
            let digits = sample.name.split(|character: char| !character.is_ascii_hexdigit()).next()?.to_lowercase();
            Some((digits.get(..FEWEST_DIGITS)?.to_owned(), (digits, &sample.id)))
        });
        let short_hashes = short_hashes.into_group_map();
        let by_short_hash = |row: &Dated| {
            hashes(row.hashes.iter().chain([&row.sample])).into_iter().find_map(|hash| {
                let named = short_hashes.get(&hash[..FEWEST_DIGITS])?.iter();
                let (_, id) = named.filter(|(digits, _)| hash.starts_with(digits)).exactly_one().ok()?;
                Some((*id).clone())
            })
        };
        let by_path = |row: &Dated, path: &String| {
            let is_unique = |ending: &&str| uses[ending] == 1 && (copies[path] == 1 || row.file_name.is_none());
            let mut found =
                suffixes(path, 0).filter(is_unique).filter_map(|end| Some((end, directory.find(end).ok()?)));
            let (ending, found) = found.find(|(_, found)| !found.is_empty())?;
            let may_be_it = |sample: &Sample| row.file_name.is_none() || has_no_hash(sample);
            found.iter().all(|&at| !claimed.contains(&at) && may_be_it(&samples[at])).then(|| ending.to_owned())
        };

        let (mut matched, mut by_line) = (self.clone(), FxHashMap::default());
        for ((row, name), path) in matched.rows.iter_mut().zip(names).zip(&paths) {
            if let Some(name) = name.or_else(|| by_short_hash(row)).or_else(|| by_path(row, path)) {
                by_line.insert((row.line, row.sample.clone()), name.clone());
                *row = Dated::new(name, row.date, row.line);
            }
        }
        for label in &mut matched.labels.rows {
            if let Some(name) = by_line.get(&(label.line, label.sample.clone())) {
                label.sample.clone_from(name);
            }
        }
        let rows = directory.spread(matched.rows, |row| &mut row.sample);
        Self { rows, labels: Labels { rows: directory.spread(matched.labels.rows, |row| &mut row.sample) } }
    }
}
