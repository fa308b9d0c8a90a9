//! A study's samples and libraries, as the jobs that read them carry them.

use std::{collections::BTreeMap, rc::Rc, sync::Arc};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{LineageStudy, Version, jobs::identities, resolve::by_key};
use crate::{
    job::Cache,
    lineage::{Libraries, copies, pairing},
    packed::hash_of,
    sample::{Features, Sample, SampleKind, View},
};

/// What the user has said is a library.
#[derive(Default, Serialize, Deserialize)]
pub struct Known {
    /// Known-clean files.
    pub clean: Arc<Vec<Sample>>,
    /// As in [`super::Setup`].
    pub marks: BTreeMap<String, bool>,
}

impl Known {
    /// That of a study as it stands.
    pub fn of(study: &LineageStudy) -> Self {
        Self { clean: Arc::clone(&study.clean), marks: study.setup.marks.clone() }
    }

    pub(super) fn libraries(&self, cache: &Cache) -> Rc<Libraries> {
        let key = hash_of(&(identities(&self.clean), &self.marks));
        cache.get(key).unwrap_or_else(|| cache.put(key, Libraries::new(&self.clean, &self.marks)))
    }
}

/// The builds and the records of each version of a result.
#[derive(Serialize, Deserialize)]
pub(super) struct Members {
    samples: Arc<Vec<Sample>>,
    /// For each version, the positions of its samples on each platform.
    builds: Vec<Vec<Vec<usize>>>,
    known: Known,
}

impl Members {
    /// Nothing, if some samples are gone.
    pub fn of(study: &LineageStudy) -> Option<Self> {
        let by_key = by_key(&study.samples);
        let result = study.result.as_ref()?;
        let builds = |version: &Version| {
            let members = version.files.iter().map(|&file| Some(by_key.get(&*result.files[file].key)?[0]));
            let platform = |&member: &usize| study.samples[member].build.as_ref().map(|build| build.platform);
            let groups = members.collect::<Option<Vec<usize>>>()?.into_iter().into_group_map_by(platform);
            Some(groups.into_values().sorted().collect())
        };
        let builds = result.versions.iter().map(builds).collect::<Option<_>>()?;
        Some(Self { samples: Arc::clone(&study.samples), builds, known: Known::of(study) })
    }

    pub fn len(&self) -> usize {
        self.builds.len()
    }

    /// The different files of a version's programs.
    pub fn binaries(&self, version: usize) -> impl Iterator<Item = &Sample> {
        let samples = self.builds[version].iter().flatten().map(|&member| &self.samples[member]);
        samples.filter(|sample| sample.source == SampleKind::Binary).unique_by(|sample| &sample.sha256)
    }

    /// The copies of `binary` among them that have other attributes.
    pub fn copies<'a>(&'a self, version: usize, binary: &'a Sample) -> impl Iterator<Item = &'a Sample> {
        copies::of(binary, self.binaries(version)).into_iter().filter(|copy| copy.features != binary.features)
    }

    /// Each build of a version in some views, with its binary if it has one.
    pub fn read(&self, version: usize, views: &[View], cache: &Cache) -> Vec<(Option<&Sample>, Features)> {
        let (views, libraries) = (views.iter().copied().collect(), self.known.libraries(cache));
        let read = |members: &Vec<usize>| {
            let samples = members.iter().map(|&member| &self.samples[member]);
            let mut features = pairing::features(samples.clone(), &views);
            libraries.apply(&mut features);
            (pairing::binary(samples), features)
        };
        self.builds[version].iter().map(read).collect()
    }

    /// What [`Self::read`] leaves out of a version: the strings of each copy's configuration.
    pub fn configurations(&self, version: usize) -> Features {
        let of = |members: &Vec<usize>| {
            let samples = members.iter().map(|&member| &self.samples[member]);
            pairing::binary(samples.clone()).map(|binary| copies::configurations(&copies::of(binary, samples)))
        };
        let strings = self.builds[version].iter().filter_map(of).flatten().flatten().collect_vec();
        let mut features = Features::default();
        if !strings.is_empty() {
            features.add_strings(strings.iter().map(String::as_str));
        }
        features
    }
}
