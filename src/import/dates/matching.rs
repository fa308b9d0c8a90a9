//! Finds the samples of rows that give several names, or a path on another machine.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Dated, Dates};
use crate::{
    import::json,
    sample::{Directory, Mark, Sample},
};

/// So many hex digits tell one file from a million others, but for one chance in a million.
const FEWEST_DIGITS: usize = 10;

impl Dates {
    /// The same dates, with each row that means one of these samples calling it by a name that [`Directory`] finds.
    ///
    /// Hashes decide first, and then the row's own name. Failing those, a row takes a sample that no other row has: one
    /// that is named by the start of its hash, or by an end of its path that no other row shares.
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
        let uses = paths.iter().unique().flat_map(|path| endings(path)).counts();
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
            json::hashes(row.hashes.iter().chain([&row.sample])).into_iter().find_map(|hash| {
                let named = short_hashes.get(&hash[..FEWEST_DIGITS])?.iter();
                let (_, id) = named.filter(|(digits, _)| hash.starts_with(digits)).exactly_one().ok()?;
                Some((*id).clone())
            })
        };
        let by_path = |row: &Dated, path: &String| {
            let is_unique = |ending: &&str| uses[ending] == 1 && (copies[path] == 1 || row.file_name.is_none());
            let mut found = endings(path).filter(is_unique).filter_map(|end| Some((end, directory.find(end).ok()?)));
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
        matched
    }
}

/// The file's name, then that with one more folder each time.
fn endings(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(slash, _)| &path[slash + 1..]).chain([path])
}
