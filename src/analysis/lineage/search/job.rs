//! Looks for each new program in each case.

use std::{collections::BTreeMap, convert::Infallible};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Findings, Gap, Inquiry, Match, Searched, Sought};
use crate::{
    analysis::{
        Area,
        lineage::{LineageStudy, resolve::by_key},
    },
    job::{Context, Job},
    lineage::{
        Libraries, Shared, pairing,
        search::{Neighbour, Program, Relation, Searcher},
    },
    sample::{Features, Readers, Sample, SampleKind, View, readers},
};

/// Answers an inquiry.
#[derive(Serialize, Deserialize)]
pub struct Search(pub Inquiry);

impl Job for Search {
    const NAME: &'static str = "search-cases";
    const GROUP: &'static str = Area::Lineage.name();
    type Output = Findings;
    type Error = Infallible;

    async fn run(self, context: &Context, _partial: &dyn Fn(&Findings)) -> Result<Findings, Infallible> {
        let Inquiry { cases, samples } = self.0;
        let analyses = cases.iter().map(|case| case.analysis.unpack()).collect_vec();
        let opened = analyses.iter().enumerate().map(|(index, it)| Case::new(index, &it.lineage)).collect_vec();
        let programs = pairing::programs(&samples, &BTreeMap::new());
        let mut findings = Findings::default();
        for (done, members) in programs.iter().enumerate() {
            let new = members.iter().map(|&member| &samples[member]).collect_vec();
            let mut features = pairing::features(new.iter().copied(), &View::ALL.into());
            Libraries::default().apply(&mut features);
            let (crew, mut matches) = (context.crew.within("Searching", done, programs.len()), Vec::new());
            for case in &opened {
                crew.report("", case.index as f64 / opened.len() as f64);
                matches.extend(case.matches(&new, &features));
            }
            matches
                .sort_by(|one, other| other.relation.cmp(&one.relation).then(other.likeness.total_cmp(&one.likeness)));
            let is_unknown = features.views.values().all(|attributes| attributes.is_empty());
            let flag = new[0].flags.first().copied().filter(|_| is_unknown);
            findings.samples.push(Sought { samples: new.into_iter().cloned().collect(), flag, matches });
        }
        for (case, analysis) in cases.into_iter().zip(&analyses) {
            findings.cases.push(Searched {
                name: case.name,
                read_only: analysis.read_only,
                gap: gap(&analysis.lineage),
            });
        }
        Ok(findings)
    }
}

fn gap(study: &LineageStudy) -> Option<Gap> {
    let is_outdated = |sample: &Sample| {
        let is_early = sample.readers.is_some_and(|it| it.edition < readers::EDITION);
        let differs = |build| readers::differing(sample.readers, Some(Readers::current(build))).next().is_some();
        is_early && sample.build.as_deref().is_none_or(differs)
    };
    if study.samples.is_empty() {
        return Some(if study.result.is_some() { Gap::NoEvidence } else { Gap::NoLineage });
    }
    study.samples.iter().any(is_outdated).then_some(Gap::EarlierRelease)
}

/// A case's lineage. A program that came after its result counts as a version, and is numbered after the result's.
struct Case<'a> {
    index: usize,
    study: &'a LineageStudy,
    searcher: Searcher<'a>,
    /// For each version, the id of its first file and its name.
    names: Vec<(String, String)>,
}

impl<'a> Case<'a> {
    fn new(index: usize, study: &'a LineageStudy) -> Self {
        let stored = study.result.iter().flat_map(|result| &result.versions).collect_vec();
        let mut names = stored.iter().map(|version| version.name.clone()).zip(study.version_names()).collect_vec();
        let files = study.result.iter().flat_map(|result| &result.files);
        let versions: FxHashMap<&str, usize> = files.map(|file| (file.key.as_str(), file.version)).collect();
        let by_hand = study.setup.pairs_by_hand(&study.samples, &by_key(&study.samples)).unwrap_or_default();
        let program = |members: Vec<usize>| {
            let samples = members.into_iter().map(|member| &study.samples[member]).collect_vec();
            let version = versions.get(samples[0].key.as_str()).copied().unwrap_or_else(|| {
                names.push((samples[0].id.clone(), samples[0].id.clone()));
                names.len() - 1
            });
            Program { samples, version, family: stored.get(version).and_then(|version| version.family) }
        };
        let programs = pairing::programs(&study.samples, &by_hand).into_iter().map(program).collect();
        let libraries = Libraries::new(&study.clean, &study.setup.marks);
        Self { index, study, searcher: Searcher { programs, views: &study.setup.views, libraries }, names }
    }

    /// Its relatives of a new program, the strangers that share functions with it, and in any case its nearest version.
    fn matches(&self, new: &[&Sample], features: &Features) -> Vec<Match> {
        let (same, mut matches) = (self.version_with_hash(new), Vec::new());
        for Neighbour { program, relation, likeness, shared, functions } in self.searcher.neighbours(new, features) {
            let version = self.searcher.programs[program].version;
            let relation = if same == Some(version) { Relation::SameFile } else { relation };
            matches.push(Match { likeness, shared, functions, ..self.bare_match(version, relation) });
        }
        if matches.iter().all(|it| it.relation != Relation::SameFile) {
            matches.extend(same.map(|version| self.bare_match(version, Relation::SameFile)));
        }
        let is_telling = |it: &Match| it.relation.is_related() || !it.functions.is_empty();
        if matches.iter().any(is_telling) {
            matches.retain(is_telling);
            matches.dedup_by(|later, earlier| !later.relation.is_related() && later.family == earlier.family);
        } else {
            matches.truncate(1);
        }
        matches
    }

    /// The version that has one of these very files, or a record of it.
    fn version_with_hash(&self, new: &[&Sample]) -> Option<usize> {
        // The hash of a list of many samples is that of none of them.
        let files = new.iter().filter(|sample| sample.source != SampleKind::List).map(|sample| &sample.sha256);
        let hashes = new.iter().flat_map(|sample| sample.hashes.iter().chain([&sample.key])).chain(files).collect_vec();
        let is_same = |sample: &&Sample| sample.hashes.iter().chain([&sample.key]).any(|hash| hashes.contains(&hash));
        let program = self.searcher.programs.iter().find(|program| program.samples.iter().any(is_same));
        program.map(|program| program.version).or_else(|| {
            let mut files = self.study.result.iter().flat_map(|result| &result.files);
            files.find(|file| hashes.contains(&&file.hash) || hashes.contains(&&file.sha256)).map(|file| file.version)
        })
    }

    /// A match that rests on no comparison.
    fn bare_match(&self, version: usize, relation: Relation) -> Match {
        let stored = self.study.result.as_ref().and_then(|result| result.versions.get(version));
        let (id, name) = self.names[version].clone();
        Match {
            case: self.index,
            version: id,
            name,
            family: stored.map(|_| self.study.family_name(version)),
            date: stored.and_then(|version| Some(version.date?.period())),
            relation,
            likeness: 1.0,
            shared: Shared::default(),
            functions: Vec::new(),
        }
    }
}
