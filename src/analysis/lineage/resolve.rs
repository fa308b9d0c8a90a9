//! From the names in a setup to the samples and versions that they mean.
//!
//! A name becomes its sample's key as soon as that sample is there, and no later file can change its meaning. Any
//! other name waits, and plays no part.

use std::{cell::RefCell, collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{LineageStudy, Setup, dating::Given};
use crate::{
    beliefs::{Contradiction, Knowledge},
    discovery,
    limits::OverLimit,
    lineage::{LineageModel, pairing::is_record},
    sample::{AmbiguousName, Dates, Directory, Sample},
};

/// Why there is no lineage, or why a change was refused.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// There is nothing to work on.
    #[error("there are no samples: give binaries, reports, traces or JSON Lines")]
    NoSamples,
    /// No view is chosen.
    #[error("choose at least one view")]
    NoViews,
    /// A belief or a pair names no sample.
    #[error("no sample is called \"{0}\"")]
    Unknown(String),
    /// A name fits several samples.
    #[error(transparent)]
    Ambiguous(#[from] AmbiguousName),
    /// Only a report or a trace is paired, and only with a sample that is neither.
    #[error("\"{0}\" cannot be paired with \"{1}\": pair a report or a trace with a binary")]
    Pair(String, String),
    /// The hard knowledge cannot hold.
    #[error(transparent)]
    Contradiction(#[from] Contradiction),
    /// More parents are confirmed than the model allows.
    #[error("\"{0}\" has more than two confirmed parents, and the inheritance model allows two")]
    TooManyParents(String),
    /// There are too many samples.
    #[error(transparent)]
    OverLimit(#[from] OverLimit),
    /// The paper's network cannot be learned.
    #[error(transparent)]
    Discovery(#[from] discovery::Error),
}

/// The positions of the samples that have each key.
pub(super) type ByKey<'a> = FxHashMap<&'a str, Vec<usize>>;

pub(super) fn by_key(samples: &[Sample]) -> ByKey<'_> {
    let mut by_key = ByKey::default();
    samples.iter().zip(0..).for_each(|(sample, index)| by_key.entry(&sample.key).or_default().push(index));
    by_key
}

/// The key of the one sample that a name means, or else the name.
pub(super) fn key_or_name(directory: &Directory, name: &str) -> String {
    directory.key(name).ok().flatten().unwrap_or(name).to_owned()
}

impl Setup {
    pub(super) fn given_dates(&self, by_key: &ByKey) -> Given {
        let samples = |key: &str| by_key.get(key).into_iter().flatten().copied();
        let filed = self.dates.rows.iter().flat_map(|row| samples(&row.sample).map(|index| (index, row.date)));
        let edited = self.edited_dates.iter().flat_map(|(key, date)| samples(key).map(|index| (index, *date)));
        Given { edited: edited.collect(), filed: filed.into_grouping_map().min().into_iter().collect() }
    }

    pub(super) fn pairs_by_hand(&self, samples: &[Sample], by_key: &ByKey) -> Result<BTreeMap<usize, usize>, Error> {
        let mut pairs = BTreeMap::new();
        for (record, owner) in &self.pairs {
            let Some((records, owners)) = by_key.get(record.as_str()).zip(by_key.get(owner.as_str())) else { continue };
            let [record, owner] = [records[0], owners[0]].map(|index| &samples[index]);
            if !is_record(record) || is_record(owner) {
                return Err(Error::Pair(record.id.clone(), owner.id.clone()));
            }
            pairs.extend(records.iter().map(|&record| (record, owners[0])));
        }
        Ok(pairs)
    }

    /// What is known of the versions with these names. `version_of` takes a key.
    pub(super) fn knowledge(
        &self,
        names: &[String],
        version_of: impl Fn(&str) -> Option<usize>,
    ) -> Result<Knowledge, Error> {
        let knowledge = self.priors.knowledge(version_of);
        knowledge.check(names)?;
        let children = knowledge.require.iter().unique().map(|edge| edge.1).sorted().dedup_with_count();
        match { children }.find(|&(parents, _)| parents > 2 && self.model == LineageModel::Inheritance) {
            Some((_, child)) => Err(Error::TooManyParents(names[child].clone())),
            None => Ok(knowledge),
        }
    }

    pub(super) fn renamed(&self, rename: &dyn Fn(&str) -> String) -> Self {
        let mut dates = Dates::clone(&self.dates);
        dates.rename(rename);
        let mut priors = self.priors.renamed(rename);
        priors.statements.retain(|said| said.from != said.to);
        Self {
            dates: Arc::new(dates),
            edited_dates: self.edited_dates.iter().map(|(name, date)| (rename(name), *date)).collect(),
            priors: Arc::new(priors),
            pairs: self.pairs.iter().map(|(record, owner)| (rename(record), rename(owner))).collect(),
            ..self.clone()
        }
    }

    /// Removes all that is said of the names that fail a test.
    pub(super) fn retain(&mut self, is_kept: impl Fn(&str) -> bool) {
        let dates = Arc::make_mut(&mut self.dates);
        dates.rows.retain(|row| is_kept(&row.sample));
        dates.labels.rows.retain(|row| is_kept(&row.sample));
        self.edited_dates.retain(|name, _| is_kept(name));
        self.pairs.retain(|record, owner| is_kept(record) && is_kept(owner));
        Arc::make_mut(&mut self.priors).retain(is_kept);
    }
}

impl LineageStudy {
    /// Refuses a setup that cannot be run, as far as that shows without comparing the samples.
    pub(super) fn check(&self) -> Result<(), Error> {
        if self.setup.views.is_empty() {
            return Err(Error::NoViews);
        }
        self.setup.pairs_by_hand(&self.samples, &by_key(&self.samples))?;
        let positions: FxHashMap<&str, usize> = self.setup.priors.names().zip(0..).collect();
        let names = self.setup.priors.names().map(self.version_namer()).collect_vec();
        self.setup.knowledge(&names, |name| positions.get(name).copied()).map(drop)
    }

    /// Turns each name that now means one sample into its key. Gives a name that could mean several, if there is one.
    pub fn bind(&mut self) -> Option<AmbiguousName> {
        let (samples, ambiguous) = (Arc::clone(&self.samples), RefCell::new(None));
        let directory = Directory::new(&samples);
        self.setup.dates = Arc::new(self.setup.dates.matched(&samples));
        self.rename(&|name| {
            directory
                .key(name)
                .unwrap_or_else(|error| ambiguous.replace(Some(error)).and(None))
                .unwrap_or(name)
                .to_owned()
        });
        ambiguous.into_inner()
    }

    /// A function from a key to the id of its sample. It leaves any other name as it is.
    pub fn namer(&self) -> impl Fn(&str) -> String {
        let files = self.result.iter().flat_map(|result| &result.files).map(|file| (&file.key, &file.id));
        let all = files.chain(self.samples.iter().rev().map(|sample| (&sample.key, &sample.id)));
        let ids: FxHashMap<&str, &str> = all.map(|(key, id)| (key.as_str(), id.as_str())).collect();
        move |name| ids.get(name).copied().unwrap_or(name).to_owned()
    }

    /// Replaces each name of a sample in the setup, the known history and the list of newcomers.
    pub(super) fn rename(&mut self, rename: &dyn Fn(&str) -> String) {
        self.setup = self.setup.renamed(rename);
        self.known_graph = self.known_graph.as_ref().map(|graph| Arc::new(graph.renamed(rename)));
        self.newcomers = self.newcomers.iter().map(|key| rename(key)).collect();
    }
}
