//! The work that the page and the command ask for.

use std::{collections::BTreeSet, convert::Infallible, sync::Arc};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Error, File, Lineage, LineageStudy, Setup, Status, Version, resolve::by_key};
use crate::{
    analysis::Area,
    beliefs::Knowledge,
    job::{Context, Job},
    lineage::{
        self, Case, Estimate, Survey,
        changes::{self, Change},
        pairing, versions,
    },
    packed::fingerprint,
    sample::{Sample, View, readings},
};

/// Infers a study's lineage.
#[derive(Serialize, Deserialize)]
pub struct Infer {
    samples: Arc<Vec<Sample>>,
    setup: Setup,
    contrast: bool,
}

/// The result without the prior, which no change of a date or a belief alters.
struct WithoutPrior(Estimate);

impl Infer {
    /// With `contrast`, it infers the lineage without dates and beliefs too.
    pub fn new(study: &LineageStudy, contrast: bool) -> Self {
        Self { samples: Arc::clone(&study.samples), setup: study.setup.clone(), contrast }
    }
}

impl Job for Infer {
    const NAME: &'static str = "infer";
    const GROUP: &'static str = Area::Lineage.name();
    type Output = Lineage;
    type Error = Error;

    async fn run(self, Context { crew, cache }: &Context, _partial: &dyn Fn(&Lineage)) -> Result<Lineage, Error> {
        let Self { samples, setup, contrast } = self;
        if samples.is_empty() {
            return Err(Error::NoSamples);
        }
        let by_key = by_key(&samples);
        let (given, by_hand) = (setup.given_dates(&by_key), setup.pairs_by_hand(&samples, &by_key)?);
        let key = fingerprint(&(identities(&samples), &by_hand, &setup.views));
        let survey = match cache.get(key) {
            Some(survey) => survey,
            None => cache.put(key, Survey::new(&samples, &by_hand, &setup.views, crew)?),
        };

        let files = files(&samples, &survey);
        let names = survey.versions.iter().map(|members| samples[members[0]].id.clone()).collect_vec();
        let knowledge = setup.knowledge(&names, |key| Some(files[by_key.get(key)?[0]].version))?;
        let dates = survey
            .versions
            .iter()
            .map(|members| given.date(&samples, members).filter(|_| setup.use_dates))
            .collect_vec();
        let times = dates.iter().map(|date| date.map(|date| date.period())).collect_vec();
        let case = Case::new(&survey, &times, &knowledge);
        let estimate = lineage::estimate(&case, setup.model, setup.seed, true, crew).await?;

        let mut without_prior = None;
        if contrast && (times.iter().any(Option::is_some) || !setup.priors.is_empty()) {
            let key = fingerprint(&(key, setup.model, setup.seed));
            let kept = match cache.get(key) {
                Some(kept) => kept,
                None => {
                    let (no_dates, nothing) = (vec![None; names.len()], Knowledge::default());
                    let (case, crew) =
                        (Case::new(&survey, &no_dates, &nothing), crew.within("Again without the prior", 0, 1));
                    cache.put(key, WithoutPrior(lineage::estimate(&case, setup.model, setup.seed, false, &crew).await?))
                }
            };
            without_prior = Some(kept.0.clone());
        }

        let node = |(version, name): (usize, String)| {
            let (members, family) = (&survey.versions[version], case.family_of[version]);
            let binary = pairing::binary(members.iter().map(|&member| &samples[member]));
            Version {
                name,
                files: members.clone(),
                flags: binary.map(|binary| binary.flags.clone()).unwrap_or_default(),
                marks: binary.map(|binary| binary.marks.clone()).unwrap_or_default(),
                reading: binary.and_then(|binary| binary.reading),
                date: dates[version],
                family: (survey.is_placeable(version) || case.families[family].len() > 1).then_some(family),
            }
        };
        Ok(Lineage {
            versions: names.into_iter().enumerate().map(node).collect(),
            order: case.sequence.iter().copied().sorted_by_key(|&version| case.family_of[version]).collect(),
            borrowings: lineage::borrowings(&case, &estimate),
            setup,
            files,
            estimate,
            without_prior,
        })
    }
}

/// What tells these samples from any others, and from another reading of them.
pub(super) fn identities(samples: &[Sample]) -> impl Serialize {
    let identities =
        samples.iter().map(|it| (&it.key, &it.id, &it.path, it.reading, it.features.digest(), it.first_seen));
    identities.collect_vec()
}

fn files(samples: &[Sample], survey: &Survey) -> Vec<File> {
    let has_programs = !samples.iter().all(pairing::is_record);
    let mut files = Vec::new();
    for (node, members) in survey.versions.iter().enumerate() {
        let is_stray = members.iter().all(|&member| pairing::is_record(&samples[member]));
        let first = &samples[members[0]];
        for (position, &member) in members.iter().enumerate() {
            let sample = &samples[member];
            let mut difference = None;
            let status = match position {
                _ if is_stray && has_programs => Status::Unpaired,
                0 if first.flags.is_empty() => Status::Read,
                0 => Status::Flagged,
                _ if pairing::is_record(sample) && sample.format != first.format => Status::Paired,
                _ => {
                    difference = versions::difference(first, sample);
                    if difference.is_some() { Status::Variant } else { Status::Duplicate }
                }
            };
            let (id, sha256, format) = (sample.id.clone(), sample.sha256.clone(), sample.format.clone());
            files.push((
                member,
                File {
                    key: sample.key.clone(),
                    id,
                    sha256,
                    hash: sample.public_name(),
                    format,
                    status,
                    difference,
                    version: node,
                },
            ));
        }
    }
    files.into_iter().sorted_by_key(|(member, _)| *member).map(|(_, file)| file).collect()
}

/// Lists what the child of an edge gained and lost.
#[derive(Serialize, Deserialize)]
pub struct Compare {
    parent: Vec<Sample>,
    child: Vec<Sample>,
    other_parents: Vec<Vec<Sample>>,
    source: Option<Vec<Sample>>,
    views: BTreeSet<View>,
}

impl Compare {
    /// For two nodes of a study's result, unless their samples are gone.
    pub fn new(study: &LineageStudy, parent: usize, child: usize) -> Option<Self> {
        let result = study.result.as_ref()?;
        let likely = result.estimate.edges_at(0.5).filter(|edge| edge.to == child).map(|edge| edge.from).collect_vec();
        let others = likely.iter().filter(|&&other| other != parent && likely.contains(&parent));
        let source = result.borrowings.iter().find(|borrowing| borrowing.to == child && borrowing.from != parent);
        Some(Self {
            parent: study.samples_of(parent)?,
            child: study.samples_of(child)?,
            other_parents: others.filter_map(|&other| study.samples_of(other)).collect(),
            source: source.and_then(|borrowing| study.samples_of(borrowing.from)),
            views: result.setup.views.clone(),
        })
    }
}

impl Job for Compare {
    const NAME: &'static str = "compare";
    const GROUP: &'static str = Area::Lineage.name();
    type Output = Vec<(View, Vec<Change>)>;
    type Error = Infallible;

    async fn run(self, _context: &Context, _partial: &dyn Fn(&Self::Output)) -> Result<Self::Output, Infallible> {
        let is_overlay_unknown = pairing::lacks_overlay(&self.parent) || pairing::lacks_overlay(&self.child);
        let features = |samples: &Vec<Sample>| {
            let agree = |view: &View| readings::agree(*view, pairing::reading(samples), pairing::reading(&self.child));
            let mut features = pairing::features(samples, &self.views.iter().copied().filter(agree).collect());
            if is_overlay_unknown {
                features.forget_overlay();
            }
            features
        };
        let (others, source) =
            (self.other_parents.iter().map(features).collect_vec(), self.source.as_ref().map(features));
        Ok(changes::between(&features(&self.parent), &features(&self.child), &others, source.as_ref()))
    }
}
