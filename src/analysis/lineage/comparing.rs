//! What changed between two versions of a result.

use std::{collections::BTreeSet, convert::Infallible};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{LineageStudy, Tree, members::Known};
use crate::{
    analysis::Area,
    job::{Context, Job},
    lineage::{
        Libraries,
        changes::{Explanation, Provenance, Side},
        commons, is_code, pairing, versions,
    },
    sample::{Features, Mark, Sample, SampleFormat, SampleKind, View, platform::Platform, readers},
    text::counted,
};

/// A sample's file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Original {
    /// The sample's id.
    pub id: String,
    /// Where it was when it was read.
    pub path: String,
    /// Its SHA-256.
    pub sha256: String,
    /// What it was read as.
    pub format: SampleFormat,
}

impl Original {
    pub(super) fn of(sample: &Sample) -> Self {
        Self { id: sample.id.clone(), path: sample.path.clone(), sha256: sample.sha256.clone(), format: sample.format }
    }
}

/// The samples of a parent and a child, on one platform if they share any, and of the versions around them.
#[derive(Serialize, Deserialize)]
pub(super) struct Step {
    /// The platform of both ends, if either version has builds for others too.
    pub platform: Option<Platform>,
    ends: [Vec<Sample>; 2],
    hidden: [Vec<View>; 2],
    are_strangers: bool,
    other_parents: Vec<Vec<Sample>>,
    source: Option<Vec<Sample>>,
    same_platform: Option<Vec<Sample>>,
}

fn platform_of(samples: &[Sample]) -> Option<Platform> {
    Some(pairing::binary(samples)?.build.as_ref()?.platform)
}

impl Step {
    pub fn new(
        study: &LineageStudy,
        tree: &Tree,
        [parent, child]: [usize; 2],
        shared: Option<Platform>,
    ) -> Option<Self> {
        let result = study.result.as_ref()?;
        let likely = &tree.parents[child];
        let others = likely.iter().filter(|&&other| other != parent && likely.contains(&parent));
        let source =
            result.borrowings.iter().find(|it| it.to == child && it.from != parent && likely.contains(&parent));
        let has_others = [parent, child].iter().any(|&end| result.versions[end].platforms.len() > 1);
        let platform = shared.or(result.versions[child].platforms.first().copied());
        let build = |version: usize| study.samples_of(version).map(|samples| on_platform(samples, platform));
        let is_alike = |&it: &usize| platform.is_some_and(|platform| result.versions[it].platforms.contains(&platform));
        Some(Self {
            platform: shared.filter(|_| has_others),
            ends: [build(parent)?, build(child)?],
            hidden: [parent, child].map(|version| result.versions[version].hidden.clone()),
            are_strangers: result.versions[parent].family != result.versions[child].family,
            other_parents: others.filter_map(|&other| build(other)).collect(),
            source: source.and_then(|borrowing| build(borrowing.from)),
            same_platform: shared.is_none().then(|| tree.ancestors(parent).find(is_alike).and_then(build)).flatten(),
        })
    }

    pub fn explain(&self, views: &[View], libraries: &Libraries) -> Explanation {
        self.with_wrappers(self.explain_programs(views, libraries))
    }

    fn explain_programs(&self, views: &[View], libraries: &Libraries) -> Explanation {
        let [parent, child] = &self.ends;
        let is_overlay_unknown = pairing::lacks_overlay(parent) || pairing::lacks_overlay(child);
        let are_strings_hidden = self.hidden.iter().any(|views| views.contains(&View::Strings));
        let features = |samples: &Vec<Sample>| {
            let is_ported = platform_of(samples).zip(platform_of(child)).is_some_and(|(one, other)| one != other);
            let agree = |view: &View| {
                readers::agree(*view, pairing::readers(samples), pairing::readers(child))
                    && !(is_ported && is_code(*view))
            };
            let mut features = pairing::features(samples, &views.iter().copied().filter(agree).collect());
            if is_ported {
                features.parts.clear();
            }
            if is_overlay_unknown {
                features.forget_overlay();
            }
            for function in features.functions.iter_mut().filter(|_| are_strings_hidden) {
                function.uses = function.apis().cloned().collect();
            }
            libraries.apply(&mut features);
            libraries.withhold_names(&mut features);
            features
        };
        let ends: [Features; 2] = self.ends.each_ref().map(features);
        let [before, after] = [0, 1].map(|end| Side {
            features: &ends[end],
            build: pairing::binary(&self.ends[end]).and_then(|binary| binary.build.as_deref()),
            hidden: &self.hidden[end],
            is_cut: pairing::binary(&self.ends[end]).is_some_and(|binary| binary.marks.contains(&Mark::CutShort)),
        });
        let other_parents = &self.other_parents.iter().map(features).collect_vec();
        let [source, same_platform] = [&self.source, &self.same_platform].map(|it| it.as_ref().map(features));
        let provenance = Provenance { other_parents, source: source.as_ref(), same_platform: same_platform.as_ref() };
        let mut explanation = Explanation::new(&before, &after, &provenance);
        let have_code = ends.iter().all(|features| !features.functions.is_empty());
        explanation.common = (self.are_strangers && have_code).then(|| commons::in_words(&ends[0], &ends[1]));
        if are_strings_hidden {
            explanation.facts.push("The strings of one are hidden or scrambled, and are left out.".to_owned());
        }
        explanation
    }

    fn with_wrappers(&self, mut explanation: Explanation) -> Explanation {
        let line = rewrapping(&self.ends[0], &self.ends[1]);
        explanation.is_rewrapped = line.is_some();
        explanation.facts.extend(line);
        explanation
    }
}

/// How a child came wrapped, if its parent never came so.
fn rewrapping(parent: &[Sample], child: &[Sample]) -> Option<String> {
    let routes = |samples: &[Sample]| {
        let binaries = samples.iter().filter(|sample| sample.source == SampleKind::Binary);
        binaries.map(|binary| binary.nesting.route()).collect::<BTreeSet<_>>()
    };
    let (before, after) = (routes(parent), routes(child));
    let words = |route: &Option<String>| route.clone().unwrap_or_else(|| "none".to_owned());
    let new = after.difference(&before).next().filter(|_| !before.is_empty())?;
    Some(format!("Wrapper: {} → {}", before.iter().map(words).join(" or "), words(new)))
}

/// A version's samples without its builds for other platforms than this one, or than its first.
fn on_platform(mut samples: Vec<Sample>, platform: Option<Platform>) -> Vec<Sample> {
    let platforms = samples.iter().filter_map(|sample| Some(sample.build.as_ref()?.platform)).collect_vec();
    let chosen = platform.filter(|platform| platforms.contains(platform)).or(platforms.first().copied());
    samples.retain(|sample| sample.build.as_ref().is_none_or(|build| Some(build.platform) == chosen));
    samples
}

/// Explains what one version changed against another.
#[derive(Serialize, Deserialize)]
pub struct Compare {
    step: Step,
    known: Known,
    views: BTreeSet<View>,
}

impl Compare {
    /// For any two versions of a study's result, on the first platform that they share, unless their samples are gone.
    pub fn new(study: &LineageStudy, parent: usize, child: usize) -> Option<Self> {
        let platform = study.result.as_ref()?.shared_platform(parent, child);
        Self::on_platform(study, &study.tree()?, parent, child, platform)
    }

    /// For their builds on a platform that both have, or with `None` for two that share none.
    pub fn on_platform(
        study: &LineageStudy,
        tree: &Tree,
        parent: usize,
        child: usize,
        platform: Option<Platform>,
    ) -> Option<Self> {
        let views = study.result.as_ref()?.setup.views.clone();
        Some(Self { step: Step::new(study, tree, [parent, child], platform)?, known: Known::of(study), views })
    }

    /// The platform that it compares, which must be named if either version has builds for others too.
    pub fn platform(&self) -> Option<Platform> {
        self.step.platform
    }

    /// The two programs whose addresses the explanation gives, if both are here.
    pub fn binaries(&self) -> Option<[&Sample; 2]> {
        self.step.ends.iter().filter_map(pairing::binary).collect_array()
    }

    /// Their files.
    pub fn originals(&self) -> Option<[Original; 2]> {
        Some(self.binaries()?.map(Original::of))
    }

    /// Does the work here and now.
    pub fn explain(&self, context: &Context) -> Explanation {
        let mut explanation = self.step.explain_programs(&View::ALL, &self.known.libraries(&context.cache));
        let is_unexplained = |explanation: &Explanation| explanation.is_empty() && explanation.caveat.is_none();
        if is_unexplained(&explanation) {
            let differing = explanation.attributes.iter().filter(|(_, changes)| !changes.is_empty());
            let count =
                |(view, all): &(View, Vec<_>)| format!("{}: {}", view.title(), counted(all.len(), "change", "changes"));
            explanation.facts = differing.map(count).collect();
        }
        if is_unexplained(&explanation) {
            let [parent, child] = self.step.ends.each_ref().map(|end| pairing::binary(end).unwrap_or(&end[0]));
            explanation.facts.extend(versions::difference(parent, child).map(|it| format!("They differ in {it}.")));
        }
        explanation.attributes.retain(|(view, _)| self.views.contains(view) || *view == View::Given);
        self.step.with_wrappers(explanation)
    }
}

impl Job for Compare {
    const NAME: &'static str = "compare";
    const GROUP: &'static str = Area::Lineage.name();
    type Output = Explanation;
    type Error = Infallible;

    async fn run(self, context: &Context, _partial: &dyn Fn(&Explanation)) -> Result<Explanation, Infallible> {
        Ok(self.explain(context))
    }
}
