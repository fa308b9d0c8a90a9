//! The state of the lineage's view, which exports follow.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Lineage, LineageStudy};
use crate::{lineage::Estimate, sample::platform::Platform};

/// How a lineage is shown.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Look {
    /// The result without dates and beliefs, if there is one.
    pub without_prior: bool,
    /// The platform whose changes are told, or nothing for each.
    pub platform: Option<Platform>,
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

    /// Without what a study has nothing to show for.
    pub fn fitted_to(self, study: &LineageStudy) -> Self {
        let result = study.result.as_deref();
        Self {
            without_prior: self.without_prior && result.is_some_and(|result| result.without_prior.is_some()),
            platform: self
                .platform
                .filter(|platform| result.is_some_and(|it| it.platform_choices().contains(platform))),
            timeline: self.timeline && result.iter().flat_map(|it| &it.versions).any(|version| version.date.is_some()),
            judged: self.judged && study.known_graph.is_some(),
            ..self
        }
    }
}

impl Lineage {
    /// The platforms to choose among: those of the versions that have builds for several.
    pub fn platform_choices(&self) -> Vec<Platform> {
        let ported = self.versions.iter().filter(|version| version.platforms.len() > 1);
        ported.flat_map(|version| &version.platforms).copied().unique().sorted().collect()
    }

    /// The one of those that the user means by a name, in any letter case.
    pub fn platform_called(&self, name: &str) -> Option<Platform> {
        self.platform_choices().into_iter().find(|platform| platform.to_string().eq_ignore_ascii_case(name))
    }

    /// The platforms that two versions both have a build for.
    pub fn shared_platforms(&self, one: usize, other: usize) -> impl Iterator<Item = Platform> {
        self.versions[other]
            .platforms
            .iter()
            .copied()
            .filter(move |platform| self.versions[one].platforms.contains(platform))
    }
}
