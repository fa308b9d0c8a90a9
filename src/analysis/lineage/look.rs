//! The state of the lineage's view, which exports follow.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Lineage, LineageStudy};
use crate::{lineage::Estimate, packed::fingerprint};

/// Stands for a platform in any result that has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PlatformKey(u64);

impl PlatformKey {
    /// That of the platform with this name, in any letter case.
    pub fn of(name: &str) -> Self {
        Self(fingerprint(&name.to_lowercase()))
    }
}

/// How a lineage is shown.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Look {
    /// The result without dates and beliefs, if there is one.
    pub without_prior: bool,
    /// The platform whose changes are told, or nothing for each.
    pub platform: Option<PlatformKey>,
    /// Beside an axis of time.
    pub timeline: bool,
    /// With arrows for borrowed code.
    pub borrowed: bool,
    /// With each edge marked as true, reversed, false or missing, if the history is known.
    pub judged: bool,
}

impl Default for Look {
    fn default() -> Self {
        Self { without_prior: false, platform: None, timeline: false, borrowed: false, judged: true }
    }
}

impl Look {
    /// The estimate that it shows.
    pub fn estimate(self, result: &Lineage) -> &Estimate {
        result.without_prior.as_ref().filter(|_| self.without_prior).unwrap_or(&result.estimate)
    }

    /// The name of the platform that it shows.
    pub fn platform(self, result: &Lineage) -> Option<&String> {
        let key = self.platform?;
        result.platform_choices().into_iter().find(|name| PlatformKey::of(name) == key)
    }

    /// Without what a study has nothing to show for.
    pub fn fitted_to(self, study: &LineageStudy) -> Self {
        let result = study.result.as_deref();
        Self {
            without_prior: self.without_prior && result.is_some_and(|result| result.without_prior.is_some()),
            platform: result.and_then(|result| self.platform(result)).and(self.platform),
            timeline: self.timeline && result.iter().flat_map(|it| &it.versions).any(|version| version.date.is_some()),
            judged: self.judged && study.known_graph.is_some(),
            ..self
        }
    }
}

impl Lineage {
    /// The platforms to choose among: those of the versions that have builds for several.
    pub fn platform_choices(&self) -> Vec<&String> {
        let ported = self.versions.iter().filter(|version| version.platforms.len() > 1);
        ported.flat_map(|version| &version.platforms).unique().sorted().collect()
    }

    /// The platforms that two versions both have a build for.
    pub fn shared_platforms(&self, one: usize, other: usize) -> impl Iterator<Item = &String> {
        self.versions[other].platforms.iter().filter(move |platform| self.versions[one].platforms.contains(platform))
    }
}
