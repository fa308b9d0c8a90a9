//! Infers a lineage.

use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    Annotations, Behaviours, Error, File, Lineage, LineageStudy, Setup, Status, Version,
    behaviours::{Matches, Unconfirmed},
    dating::{self, Given},
    names::distinct_names,
    resolve::by_key,
};
use crate::{
    analysis::Area,
    beliefs::Knowledge,
    job::{Context, Job},
    lineage::{
        self, Case, Estimate, Inventory, KeptScores, LEAST_EXPLAINED, Libraries, Parameters, Survey, pairing, versions,
    },
    packed::hash_of,
    sample::Sample,
};

/// Infers a study's lineage.
#[derive(Serialize, Deserialize)]
pub struct Infer {
    samples: Arc<Vec<Sample>>,
    clean: Arc<Vec<Sample>>,
    setup: Setup,
    /// For the names in an error.
    annotations: Arc<Annotations>,
    contrast: bool,
    /// Only `examples/tuning` changes them.
    pub parameters: Parameters,
}

/// The result without the prior, which no change of a date or a belief alters.
struct WithoutPrior(Estimate);

impl Infer {
    /// With `contrast`, it infers the lineage without dates and beliefs too.
    pub fn new(study: &LineageStudy, contrast: bool) -> Self {
        Self {
            samples: Arc::clone(&study.samples),
            clean: Arc::clone(&study.clean),
            setup: study.setup.clone(),
            annotations: Arc::clone(&study.annotations),
            contrast,
            parameters: Parameters::default(),
        }
    }
}

impl Job for Infer {
    const NAME: &'static str = "infer";
    const GROUP: &'static str = Area::Lineage.name();
    type Output = Lineage;
    type Error = Error;

    async fn run(self, Context { crew, cache }: &Context, _partial: &dyn Fn(&Lineage)) -> Result<Lineage, Error> {
        let Self { samples, clean, setup, annotations, contrast, parameters } = self;
        if samples.is_empty() {
            return Err(Error::NoSamples);
        }
        let by_key = by_key(&samples);
        let (given, by_hand) = (setup.given_dates(&by_key), setup.pairs_by_hand(&samples, &by_key)?);
        let key = hash_of(&(
            identities(&samples),
            identities(&clean),
            &by_hand,
            &setup.views,
            &setup.marks,
            parameters.kinship,
        ));
        let (inventory, matches) = match (cache.get(key), cache.get(key)) {
            (Some(inventory), Some(matches)) => (inventory, matches),
            _ => {
                let libraries = Libraries::new(&clean, &setup.marks);
                let inventory =
                    Inventory::with(&parameters.kinship, &samples, &by_hand, &setup.views, &libraries, crew)?;
                (cache.put(key, inventory), cache.put(key, Matches::new(&samples, &libraries)))
            }
        };
        let dates_of_builds = |given: &Given| {
            inventory
                .builds
                .iter()
                .map(|members| given.date(&samples, members).filter(|_| setup.use_dates))
                .collect_vec()
        };
        // A date that is typed for a version must not part its builds.
        let untyped = dates_of_builds(&Given { edited: Default::default(), filed: given.filed.clone() });
        let survey = Survey::new(&inventory, &untyped.iter().map(|date| Some(date.as_ref()?.period())).collect_vec());
        let built = dates_of_builds(&given);

        let files = files(&samples, &inventory, &survey);
        let members = (0..survey.builds.len()).map(|version| survey.samples(version).collect_vec()).collect_vec();
        let names = members.iter().map(|members| samples[members[0]].id.clone()).collect_vec();
        let own_names = members.iter().map(|all| annotations.of_version(all.iter().map(|&it| &*samples[it].key)).name);
        let shown_names = distinct_names(&own_names.zip(names.iter().map(String::as_str)).collect_vec());
        let knowledge = setup.knowledge(&shown_names, |key| Some(files[by_key.get(key)?[0]].version))?;
        let dates = survey.builds.iter().zip(&members).map(|(builds, members)| {
            let is_taken_away = members.iter().any(|member| given.edited.get(member) == Some(&None));
            dating::of_version(builds.iter().filter_map(|&build| built[build])).filter(|_| !is_taken_away)
        });
        let dates = dates.collect_vec();
        let times = dates.iter().map(|date| date.map(|date| date.period())).collect_vec();
        let case = Case::new(&survey, &times, &knowledge, parameters.descent);
        let mut scores = KeptScores::default();
        let estimate = lineage::estimate(&case, setup.model, setup.seed, true, &mut scores, crew).await?;

        let mut without_prior = None;
        if contrast && (times.iter().any(Option::is_some) || !setup.priors.is_empty()) {
            let key = hash_of(&(key, &survey.builds, setup.model, setup.seed, parameters.descent));
            let kept = match cache.get(key) {
                Some(kept) => kept,
                None => {
                    let (no_dates, nothing) = (vec![None; names.len()], Knowledge::default());
                    let (case, crew) = (
                        Case::new(&survey, &no_dates, &nothing, parameters.descent),
                        crew.within("Again without the prior", 0, 1),
                    );
                    let estimate = lineage::estimate(&case, setup.model, setup.seed, false, &mut scores, &crew).await?;
                    cache.put(key, WithoutPrior(estimate))
                }
            };
            without_prior = Some(kept.0.clone());
        }
        drop(scores);

        let is_placed =
            |&family: &usize| case.families[family].len() > 1 || survey.is_placeable(case.families[family][0]);
        let placed = (0..case.families.len()).filter(is_placed).collect_vec();
        let node = |(version, name): (usize, String)| {
            let (members, family) = (&members[version], case.family_of[version]);
            let binaries = survey.builds[version]
                .iter()
                .filter_map(|&build| pairing::binary(inventory.builds[build].iter().map(|&member| &samples[member])));
            let (binary, facts) = (binaries.clone().next(), binaries.filter_map(|binary| binary.build.as_ref()));
            Version {
                name,
                files: members.clone(),
                flags: binary.map(|binary| binary.flags.clone()).unwrap_or_default(),
                marks: binary.map(|binary| binary.marks.clone()).unwrap_or_default(),
                readers: binary.and_then(|binary| binary.readers),
                platforms: facts.clone().map(|facts| facts.platform).collect(),
                label: facts.filter_map(|facts| facts.version.clone()).next(),
                hidden: survey.hidden(version).to_vec(),
                date: dates[version],
                family: placed.binary_search(&family).ok(),
            }
        };
        let versions = names.into_iter().enumerate().map(node).collect_vec();
        let unconfirmed = cache.get(0).unwrap_or_else(|| cache.put(0, Unconfirmed::default()));
        let estimates = without_prior.iter().chain([&estimate]);
        Ok(Lineage {
            behaviours: Behaviours::new(&samples, &matches, &unconfirmed, &versions, estimates),
            versions,
            order: case.sequence.iter().copied().sorted_by_key(|&version| case.family_of[version]).collect(),
            borrowings: lineage::borrowings(&case, &estimate),
            shared: estimate
                .edges_at(LEAST_EXPLAINED)
                .map(|it| ((it.from, it.to), survey.shared(it.from, it.to)))
                .collect(),
            setup,
            files,
            estimate,
            without_prior,
        })
    }
}

/// What tells these samples from any others, and from another reading of them.
pub(super) fn identities(samples: &[Sample]) -> impl Serialize {
    let identities = samples
        .iter()
        .map(|it| (&it.key, &it.id, &it.path, it.readers, it.features.digest(), it.first_seen, it.observed.is_some()));
    identities.collect_vec()
}

fn files(samples: &[Sample], inventory: &Inventory, survey: &Survey) -> Vec<File> {
    let has_programs = !samples.iter().all(pairing::is_record);
    let mut files = Vec::new();
    let builds =
        survey.builds.iter().enumerate().flat_map(|(node, builds)| builds.iter().map(move |&build| (node, build)));
    for (node, build) in builds {
        let members = &inventory.builds[build];
        let is_stray = members.iter().all(|&member| pairing::is_record(&samples[member]));
        let first = &samples[members[0]];
        for (position, &member) in members.iter().enumerate() {
            let sample = &samples[member];
            let mut difference = None;
            let status = match position {
                _ if is_stray && has_programs => Status::Unpaired,
                0 if build != survey.builds[node][0] => Status::OtherPlatform,
                0 if first.flags.is_empty() => Status::Read,
                0 => Status::Flagged,
                _ if pairing::is_record(sample) && sample.format != first.format => Status::Paired,
                _ => {
                    difference = versions::difference(first, sample);
                    if difference.is_some() { Status::Variant } else { Status::Duplicate }
                }
            };
            let (id, sha256, format) = (sample.id.clone(), sample.sha256.clone(), sample.format.to_string());
            files.push((
                member,
                File {
                    key: sample.key.clone(),
                    id,
                    sha256,
                    hash: sample.public_name(),
                    format,
                    nesting: sample.nesting.clone(),
                    status,
                    difference,
                    version: node,
                },
            ));
        }
    }
    files.into_iter().sorted_by_key(|(member, _)| *member).map(|(_, file)| file).collect()
}
