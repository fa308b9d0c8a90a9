//! The configuration of each copy of a version.

use std::{collections::BTreeMap, convert::Infallible};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Date, LineageStudy, Original, dating::Given, resolve::by_key};
use crate::{
    analysis::Area,
    job::{Context, Job},
    lineage::{copies, pairing},
    sample::Sample,
};

/// One copy, and the strings that it has and not all copies of its build have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Configuration {
    /// Its file.
    pub file: Original,
    /// Its own date.
    pub date: Option<Date>,
    /// Those strings, as it spells them.
    pub strings: Vec<String>,
    /// The earliest copy of its build, which may be itself.
    pub first: Original,
    /// The parts of its file in which it differs from that.
    pub parts: Vec<String>,
}

/// Finds each [`Configuration`] of a version, in order of date. There is none unless two copies differ in their data.
#[derive(Serialize, Deserialize)]
pub struct Configure {
    samples: Vec<Sample>,
    /// By the samples' keys.
    dates: BTreeMap<String, Date>,
}

impl Configure {
    /// Nothing, if its samples are gone.
    pub fn new(study: &LineageStudy, version: usize) -> Option<Self> {
        let (samples, setup) = (study.samples_of(version)?, &study.result.as_ref()?.setup);
        // A date that is typed is the version's.
        let given = Given { edited: Default::default(), filed: setup.given_dates(&by_key(&samples)).filed };
        let date = |index: usize| Some((samples[index].key.clone(), given.date(&samples, &[index])?));
        let dates = (0..samples.len()).filter(|_| setup.use_dates).filter_map(date).collect();
        Some(Self { samples, dates })
    }

    fn of_build(&self, build: Vec<&Sample>) -> Vec<Configuration> {
        let date = |copy: &Sample| self.dates.get(&copy.key).copied();
        let mut all = pairing::binary(build.iter().copied()).map(|it| copies::of(it, build)).unwrap_or_default();
        all.sort_by_cached_key(|copy| (date(copy).is_none(), date(copy).map(|date| date.period())));
        let parts = all.iter().map(|copy| copy.features.parts()).collect_vec();
        let differing = parts.iter().map(|own| {
            let differing = own.iter().filter(|(name, part)| part.is_content && parts[0].get(*name) != Some(part));
            differing.map(|(name, _)| name.clone()).collect_vec()
        });
        let differing = differing.collect_vec();
        if differing.iter().all(Vec::is_empty) && all.iter().map(|copy| copy.features.digest()).all_equal() {
            return Vec::new();
        }
        let configuration = |((copy, strings), parts): ((&&Sample, Vec<String>), Vec<String>)| Configuration {
            file: Original::of(copy),
            date: date(copy),
            strings,
            first: Original::of(all[0]),
            parts,
        };
        all.iter().zip(copies::configurations(&all)).zip(differing).map(configuration).collect()
    }
}

impl Job for Configure {
    const NAME: &'static str = "configure";
    const GROUP: &'static str = Area::Lineage.name();
    type Output = Vec<Configuration>;
    type Error = Infallible;

    async fn run(self, _: &Context, _partial: &dyn Fn(&Self::Output)) -> Result<Self::Output, Infallible> {
        let builds = self.samples.iter().into_group_map_by(|sample| sample.build.as_ref().map(|build| build.platform));
        let builds = builds.into_iter().sorted_by_key(|(platform, _)| *platform);
        Ok(builds.flat_map(|(_, build)| self.of_build(build)).collect())
    }
}
