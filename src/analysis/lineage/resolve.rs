//! From the names in a setup to the samples and versions that they mean.

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;

use super::{Setup, Study, dating::Given};
use crate::{
    discovery::{self, Belief, Contradiction, Knowledge},
    import::{
        dates::{Dated, Dates},
        labels::{Label, Labels},
        priors::Claim,
    },
    limits::OverLimit,
    lineage::Model,
    sample::{AmbiguousName, Directory, Sample},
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
    /// The threshold is no probability.
    #[error("the threshold must be from 0 to 1")]
    Threshold,
    /// A belief or a pair names no sample.
    #[error("no sample is called \"{0}\"")]
    Unknown(String),
    /// A name fits several samples.
    #[error(transparent)]
    Ambiguous(#[from] AmbiguousName),
    /// A row of a dates file fits several samples.
    #[error("line {0}: {1}")]
    AmbiguousDate(u32, AmbiguousName),
    /// Two rows give one sample different dates.
    #[error("line {0}: \"{1}\" has another date on an earlier line; keep one")]
    TwoDates(u32, String),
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

fn one(directory: &Directory, name: &str) -> Result<usize, Error> {
    directory.find(name)?.first().copied().ok_or_else(|| Error::Unknown(name.to_owned()))
}

impl Setup {
    /// A dates file may tell of more samples than are here.
    pub(super) fn given_dates(&self, directory: &Directory) -> Result<Given, Error> {
        let mut given = Given::default();
        for Dated { sample, date, line, .. } in &self.dates.rows {
            let found = directory.find(sample).map_err(|error| Error::AmbiguousDate(*line, error))?;
            if found.into_iter().any(|index| given.filed.insert(index, *date).is_some_and(|other| other != *date)) {
                return Err(Error::TwoDates(*line, sample.clone()));
            }
        }
        for (name, date) in &self.edited_dates {
            given.edited.extend(directory.find(name)?.into_iter().map(|index| (index, *date)));
        }
        Ok(given)
    }

    pub(super) fn pairs_by_hand(
        &self,
        samples: &[Sample],
        directory: &Directory,
    ) -> Result<BTreeMap<usize, usize>, Error> {
        let pair = |(record, owner): (&String, &String)| {
            let pair = (one(directory, record)?, one(directory, owner)?);
            let kinds = [pair.0, pair.1].map(|index| crate::lineage::pairing::is_record(&samples[index]));
            if kinds == [true, false] { Ok(pair) } else { Err(Error::Pair(record.clone(), owner.clone())) }
        };
        self.pairs.iter().map(pair).collect()
    }

    /// What is known of the `names`, of which sample `i` has the `node_of(i)`th. What is said of two samples of one
    /// version has nothing to apply to.
    pub(super) fn knowledge(
        &self,
        directory: &Directory,
        names: &[String],
        node_of: impl Fn(usize) -> usize,
    ) -> Result<Knowledge, Error> {
        let nodes: BTreeMap<&str, usize> =
            self.priors.names().map(|name| Ok((name, node_of(one(directory, name)?)))).collect::<Result<_, Error>>()?;
        let mut knowledge = Knowledge::default();
        for (from, to, claim) in self.priors.claims() {
            let (from, to) = (nodes[from], nodes[to]);
            match claim {
                _ if from == to => {}
                Claim::Order(belief) => knowledge.order.push(Belief { from, to, belief }),
                Claim::Edge(belief) => knowledge.edges.push(Belief { from, to, belief }),
                Claim::Before => knowledge.before.push((from, to)),
                Claim::Require => knowledge.require.push((from, to)),
                Claim::Forbid => knowledge.forbid.push((from, to)),
            }
        }
        knowledge.check(names)?;
        let children = knowledge.require.iter().unique().map(|edge| edge.1).sorted().dedup_with_count();
        match { children }.find(|&(parents, _)| parents > 2 && self.model == Model::Inheritance) {
            Some((_, child)) => Err(Error::TooManyParents(names[child].clone())),
            None => Ok(knowledge),
        }
    }

    pub(super) fn renamed(&self, rename: &dyn Fn(&str) -> String) -> Self {
        let rows = self.dates.rows.iter().map(|row| Dated { sample: rename(&row.sample), ..row.clone() });
        let labels = self.dates.labels.rows.iter().map(|row| Label { sample: rename(&row.sample), ..row.clone() });
        Self {
            model: self.model,
            views: self.views.clone(),
            seed: self.seed,
            use_dates: self.use_dates,
            dates: Arc::new(Dates { rows: rows.collect(), labels: Labels { rows: labels.collect() } }),
            edited_dates: self.edited_dates.iter().map(|(name, date)| (rename(name), *date)).collect(),
            priors: Arc::new(self.priors.renamed(rename)),
            pairs: self.pairs.iter().map(|(record, owner)| (rename(record), rename(owner))).collect(),
        }
    }
}

impl Study {
    /// Refuses a setup that cannot be run, as far as that shows without comparing the samples.
    pub fn check(&self) -> Result<(), Error> {
        if self.setup.views.is_empty() {
            return Err(Error::NoViews);
        }
        if !(0.0..=1.0).contains(&self.threshold) {
            return Err(Error::Threshold);
        }
        // Dates and beliefs may come before their samples.
        if self.samples.is_empty() {
            return Ok(());
        }
        let directory = Directory::new(&self.samples);
        self.setup.given_dates(&directory)?;
        self.setup.pairs_by_hand(&self.samples, &directory)?;
        let ids = self.samples.iter().map(|sample| sample.id.clone()).collect_vec();
        self.setup.knowledge(&directory, &ids, |sample| sample).map(drop)
    }

    /// Replaces each name of a sample in the setup, the known history and the list of newcomers.
    pub fn rename(&mut self, rename: &dyn Fn(&str) -> String) {
        self.setup = self.setup.renamed(rename);
        self.known_graph = self.known_graph.as_ref().map(|graph| Arc::new(graph.renamed(rename)));
        self.newcomers = self.newcomers.iter().map(|id| rename(id)).collect();
    }
}
