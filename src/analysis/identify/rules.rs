//! The user's own rules, and what they found in the new samples.
//!
//! A sample's bytes are not kept, so its file is read a second time for these rules, and again whenever they change.

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::IdentifyStudy;
use crate::{
    behaviour::RuleFile,
    limits::{self, OverLimit},
    packed::{Packed, fingerprint},
    sample::{Observed, SampleKind},
};

/// What rules found in each of some samples, by its key.
pub type Matches = BTreeMap<String, Packed<Observed>>;

/// The user's rules.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UserRules {
    /// Their files, in the order in which they came.
    pub files: Packed<Vec<RuleFile>>,
    /// How many rules those hold.
    pub count: usize,
    /// What they found.
    pub matches: Arc<Matches>,
    /// What some of them found, in the samples that they have not all seen.
    pub partial_matches: Arc<Matches>,
}

impl UserRules {
    /// Rules that have seen no sample yet. A file whose rules all come again in later ones is left out.
    pub fn new(files: Vec<RuleFile>) -> Result<Self, OverLimit> {
        let mut names = FxHashSet::default();
        let is_needed = |file: &RuleFile| file.names.iter().filter(|name| names.insert((*name).clone())).count() > 0;
        let mut files = files.into_iter().rev().filter(is_needed).collect_vec();
        files.reverse();
        limits::RULE_MEGABYTES.check(limits::megabytes(files.iter().map(|file| file.text.len() as u64).sum()))?;
        Ok(Self { files: Packed::new(&files), count: names.len(), ..Self::default() })
    }

    pub(super) fn add(&mut self, files: Vec<RuleFile>) -> Result<(), OverLimit> {
        let before = self.files.unpack();
        let all = Self::new([&before[..], &files].concat())?;
        if all.files != self.files {
            let (before, after) = (sources(&before), all.files.unpack());
            let after = sources(&after);
            let is_same = |rule: &str| before.get(rule) == after.get(rule);
            let kept = |(key, found): (&String, &Packed<Observed>)| {
                let mut found = found.unpack();
                found.behaviours.retain(|behaviour| is_same(&behaviour.rule));
                found.skipped.retain(|skipped| is_same(&skipped.rule));
                (key.clone(), Packed::new(&found))
            };
            let partial_matches = Arc::new(self.partial_matches.iter().chain(&*self.matches).map(kept).collect());
            *self = Self { partial_matches, ..all };
        }
        Ok(())
    }
}

/// For each rule's name, a fingerprint of the file whose rule counts, which is the last.
fn sources(files: &[RuleFile]) -> FxHashMap<&str, u64> {
    let named = files.iter().map(|file| (file.names.iter().map(String::as_str), fingerprint(&file.text)));
    named.flat_map(|(names, text)| names.map(move |name| (name, text))).collect()
}

/// The files that the user's rules have yet to see.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unmatched {
    /// The rules.
    pub rules: Packed<Vec<RuleFile>>,
    /// The path of each file, by its SHA-256.
    pub files: BTreeMap<String, String>,
}

impl IdentifyStudy {
    /// The files of new samples that must be read again for the user's rules, if there are any.
    pub fn unmatched(&self) -> Option<Unmatched> {
        let waiting = self.queries.iter().filter(|sample| {
            self.rules.count > 0 && sample.source != SampleKind::List && !self.rules.matches.contains_key(&sample.key)
        });
        let files: BTreeMap<_, _> = waiting.map(|sample| (sample.sha256.clone(), sample.path.clone())).collect();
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
