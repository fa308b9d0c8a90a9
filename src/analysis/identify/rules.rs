//! The user's own rules, and what they found in the new samples.
//!
//! A sample's bytes are not kept, so its file is read a second time for these rules, and again whenever they change.

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::IdentifyStudy;
use crate::{
    analysis::Notice,
    behaviour::RuleFile,
    limits::{self, OverLimit},
    packed::{Packed, hash_of},
    sample::{Observed, Sample, SampleKind, platform::Architecture},
    text::{counted, few},
};

/// What rules found in each of some samples, by its key.
pub type Matches = BTreeMap<String, Packed<Observed>>;

/// The user's rules.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UserRules {
    /// Their files, in the order in which they came.
    pub files: Packed<Vec<RuleFile>>,
    /// The path of each of those. It decides no match, so it is kept apart.
    pub paths: Packed<Vec<String>>,
    /// How many rules those hold.
    pub count: usize,
    /// What they found.
    pub matches: Arc<Matches>,
    /// What some of them found, in the samples that they have not all seen.
    pub partial_matches: Arc<Matches>,
}

/// A file of the user's rules.
#[derive(Clone, Debug, PartialEq)]
pub struct LoadedFile {
    /// Where it came from. Analyses of format version 2 do not say.
    pub path: String,
    /// Its rules.
    pub file: RuleFile,
}

impl LoadedFile {
    /// What [`super::Edit::RemoveRules`] knows it by. Two files may have one path, but never one text.
    pub fn id(&self) -> u64 {
        hash_of(&self.file.text)
    }

    /// Its path or, without one, its first rule.
    pub fn title(&self) -> String {
        match self.file.names.first() {
            Some(rule) if self.path.is_empty() => format!("the file with “{rule}”"),
            _ => self.path.clone(),
        }
    }

    /// Whether it is a later state of a loaded file.
    ///
    /// A browser gives a lone file no folder, so a name alone does not show that. It must also keep a rule.
    fn is_edit_of(&self, old: &Self) -> bool {
        let kept = || old.file.names.iter().filter(|name| self.file.names.contains(name)).count();
        let is_within = |long: &str, short: &str| long.strip_suffix(short).is_some_and(|rest| rest.ends_with('/'));
        if old.path.is_empty() {
            2 * kept() >= old.file.names.len()
        } else if self.path == old.path {
            self.path.contains('/') || kept() > 0
        } else {
            (is_within(&self.path, &old.path) || is_within(&old.path, &self.path)) && kept() > 0
        }
    }
}

impl UserRules {
    /// Rules that have seen no sample yet. A file whose rules all come again in later ones is left out.
    pub fn new(loaded: Vec<LoadedFile>) -> Result<Self, OverLimit> {
        let (mut names, mut files, mut paths) = (FxHashSet::default(), Vec::new(), Vec::new());
        for LoadedFile { path, file } in loaded.into_iter().rev() {
            let known = names.len();
            names.extend(file.names.iter().cloned());
            if names.len() > known {
                files.push(file);
                paths.push(path);
            }
        }
        files.reverse();
        paths.reverse();
        limits::RULE_MEGABYTES.check(limits::megabytes(files.iter().map(|file| file.text.len() as u64).sum()))?;
        Ok(Self { files: Packed::new(&files), paths: Packed::new(&paths), count: names.len(), ..Self::default() })
    }

    /// The files, in the order in which they came.
    pub fn loaded(&self) -> Vec<LoadedFile> {
        self.paths.unpack().into_iter().zip(self.files.unpack()).map(|(path, file)| LoadedFile { path, file }).collect()
    }

    /// Takes in the files of one drop. An edited file takes the place of its earlier state.
    pub(super) fn add(&mut self, new: Vec<LoadedFile>) -> Result<Vec<Notice>, OverLimit> {
        let (replaced, kept): (Vec<_>, Vec<_>) =
            self.loaded().into_iter().partition(|old| new.iter().any(|file| file.is_edit_of(old)));
        let namesakes = new.iter().filter(|file| kept.iter().any(|old| old.path == file.path));
        let mut notices = namesakes.map(|file| Notice::Note(both_kept(&file.path))).collect_vec();

        let all = [kept, new].concat();
        let names: FxHashSet<&String> = all.iter().flat_map(|loaded| &loaded.file.names).collect();
        let gone = replaced.into_iter().flat_map(|old| old.file.names).filter(|name| !names.contains(name));
        let gone = gone.map(|name| format!("“{name}”")).collect_vec();
        if !gone.is_empty() {
            let count = counted(gone.len(), "rule", "rules");
            let text = format!("The edited rules replace the loaded ones, which had {count} more: {}.", few(gone, 5));
            notices.push(Notice::Removed(text));
        }
        self.replace(all)?;
        Ok(notices)
    }

    /// Takes a file out, and gives it if it was there.
    pub(super) fn remove(&mut self, id: u64) -> Result<Option<LoadedFile>, OverLimit> {
        let mut loaded = self.loaded();
        let removed = loaded.extract_if(.., |file| file.id() == id).next();
        self.replace(loaded)?;
        Ok(removed)
    }

    /// Keeps what the unchanged rules have found.
    fn replace(&mut self, loaded: Vec<LoadedFile>) -> Result<(), OverLimit> {
        let all = Self::new(loaded)?;
        if all.files == self.files {
            self.paths = all.paths;
            return Ok(());
        }
        let (old_files, new_files) = (self.files.unpack(), all.files.unpack());
        let (before, after) = (sources(&old_files), sources(&new_files));
        let is_same = |rule: &str| before.get(rule) == after.get(rule);
        let kept = |(key, found): (&String, &Packed<Observed>)| {
            let mut found = found.unpack();
            found.behaviours.retain(|behaviour| is_same(&behaviour.rule));
            found.skipped.retain(|skipped| is_same(&skipped.rule));
            (key.clone(), Packed::new(&found))
        };
        let mut matches: Matches = self.matches.iter().map(kept).collect();
        let mut partial_matches: Matches = self.partial_matches.iter().map(kept).collect();
        // Where rules have only gone, no file is needed again, unless a rule that stays may rest on one of them.
        if !after.keys().all(|rule| is_same(rule)) || new_files.iter().any(RuleFile::refers_to_rules) {
            partial_matches.append(&mut matches);
        }
        *self = match all.count {
            0 => Self::default(),
            _ => Self { matches: Arc::new(matches), partial_matches: Arc::new(partial_matches), ..all },
        };
        Ok(())
    }
}

fn both_kept(path: &str) -> String {
    format!("{path} has no rule in common with the loaded file of that name, so both are kept.")
}

/// For each rule's name, a hash of the file whose rule counts, which is the last.
fn sources(files: &[RuleFile]) -> FxHashMap<&str, u64> {
    let named = files.iter().map(|file| (file.names.iter().map(String::as_str), hash_of(&file.text)));
    named.flat_map(|(names, text)| names.map(move |name| (name, text))).collect()
}

/// The files that the user's rules have yet to see.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unmatched {
    /// The rules.
    pub rules: Packed<Vec<RuleFile>>,
    /// The files, by their SHA-256. A sample within a wrapper is read again with the whole of that.
    pub files: BTreeMap<String, Source>,
}

/// Where a file was read from, and how.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// Its path.
    pub path: String,
    /// The processor that the user stated, if it is raw code.
    pub processor: Option<Architecture>,
}

impl IdentifyStudy {
    /// The files of new samples that must be read again for the user's rules, if there are any.
    pub fn unmatched(&self) -> Option<Unmatched> {
        let waiting = self.queries.iter().filter(|sample| {
            self.rules.count > 0 && sample.source != SampleKind::List && !self.rules.matches.contains_key(&sample.key)
        });
        let source = |it: &Sample| Source { path: it.outer_path().to_owned(), processor: it.format.stated_processor() };
        let files: BTreeMap<_, _> = waiting.map(|sample| (sample.outer_sha256().to_owned(), source(sample))).collect();
        (!files.is_empty()).then(|| Unmatched { rules: self.rules.files.clone(), files })
    }

    /// Stores what some rules found, unless they are no longer the user's.
    pub fn record_matches(&mut self, rules: &Packed<Vec<RuleFile>>, found: &Matches) {
        if *rules == self.rules.files {
            let of =
                |key: &String| Some((key.clone(), found.get(key).or_else(|| self.rules.matches.get(key))?.clone()));
            self.rules.matches = Arc::new(self.queries.iter().filter_map(|sample| of(&sample.key)).collect());
            let waiting = self.queries.iter().filter(|sample| !self.rules.matches.contains_key(&sample.key));
            let partial = waiting.filter_map(|sample| self.rules.partial_matches.get_key_value(&sample.key));
            self.rules.partial_matches = Arc::new(partial.map(|(key, found)| (key.clone(), found.clone())).collect());
        }
    }
}
