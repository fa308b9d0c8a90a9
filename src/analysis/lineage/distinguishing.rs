//! What sets a branch or a family apart in its case, and a rule for it.

use std::convert::Infallible;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{LineageStudy, Scope, Tree, members::Members};
use crate::{
    analysis::Area,
    job::{Context, Job},
    lineage::signature::{Candidates, Clause, LISTED, Medium, Traits},
    sample::{Mark, Sample, SampleFormat, View, platform::Format},
};

/// Fewer strings than this turn up together by chance.
const SAFE_COUNT: usize = 3;

/// What tells some versions from the rest.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    /// The versions, in rising order.
    pub versions: Vec<usize>,
    /// Whether they are a whole family.
    pub is_family: bool,
    /// What all of them have as their own, and nothing else in the case has.
    pub traits: Vec<(View, Vec<String>)>,
    /// A file must meet each clause. The first has the strings that set them apart. There is none if nothing does.
    pub rule: Vec<Clause>,
    /// The versions that the rule may miss, as a file of theirs is packed or scrambled, or they have only reports.
    pub unmatched: Vec<usize>,
}

/// Finds the [`Signature`] of a version with its descendants, or of a family.
#[derive(Serialize, Deserialize)]
pub struct Distinguish {
    members: Members,
    versions: Vec<usize>,
    family: Vec<usize>,
    hidden: Vec<Vec<View>>,
}

impl Distinguish {
    /// Nothing, if the samples are gone.
    pub fn new(study: &LineageStudy, tree: &Tree, scope: &Scope<usize>) -> Option<Self> {
        let result = study.result.as_ref()?;
        let version = *scope.name();
        let family = result.family_of(version).into_iter().sorted().collect_vec();
        let versions = if scope.is_family() { family.clone() } else { tree.branch(version) };
        let hidden = result.versions.iter().map(|version| version.hidden.clone()).collect();
        Some(Self { members: Members::of(study)?, versions, family, hidden })
    }

    /// Does the work here and now.
    pub fn signature(self, Context { crew, cache }: &Context) -> Signature {
        let Self { members, versions, family, hidden } = self;
        let (mut traits, mut candidates, mut unmatched) = (Traits::default(), Candidates::default(), Vec::new());
        let report = |done: usize| crew.report("Looking for what sets it apart", done as f64 / members.len() as f64);
        for (done, &version) in versions.iter().enumerate() {
            report(done);
            let mut builds = members.read(version, &LISTED, cache);
            let mut is_matched = builds.iter().any(|(binary, _)| binary.is_some());
            for (binary, features) in &mut builds {
                features.views.retain(|view, _| !hidden[version].contains(view));
                let Some(binary) = binary else { continue };
                let is_legible = features.views.contains_key(&View::Strings);
                is_matched &= is_legible && !binary.marks.contains(&Mark::Unpacked);
                if is_legible {
                    candidates.add(version, features, medium(binary));
                }
            }
            unmatched.extend((!is_matched).then_some(version));
            traits.intersect(&builds.into_iter().map(|(_, features)| features).collect_vec());
        }

        let is_family = versions == family;
        let mut of_family = candidates.clone();
        let (mut own, mut common) = (candidates.narrow(!is_family), of_family.narrow(false));
        let others = (0..members.len()).filter(|version| versions.binary_search(version).is_err());
        for (done, version) in others.enumerate() {
            report(versions.len() + done);
            for (binary, features) in members.read(version, &LISTED, cache) {
                let medium = binary.map_or(Medium::Plain, medium);
                traits.exclude(&features);
                own.exclude(&features, medium);
                if family.binary_search(&version).is_err() {
                    common.exclude(&features, medium);
                }
            }
        }
        // What is new in a branch may be a library that other programs have too, so its rule also asks for its family.
        let own = candidates.clause(&[]);
        let anchor = own.as_ref().filter(|_| !is_family).and_then(|own| of_family.clause(&own.patterns));
        let mut rule = own.into_iter().chain(anchor.filter(|anchor| anchor.least >= SAFE_COUNT)).collect_vec();
        if !is_family && rule.iter().all(|clause| clause.least < SAFE_COUNT) {
            rule.clear();
        }
        Signature { versions, is_family, traits: traits.list(), rule, unmatched }
    }
}

fn medium(binary: &Sample) -> Medium {
    match binary.format {
        SampleFormat::Program(Format::Jar | Format::Apk | Format::PythonModules) => Medium::Package,
        SampleFormat::Program(Format::Script(_)) => Medium::Script,
        _ if binary.build.as_ref().is_some_and(|build| build.has_joined_strings) => Medium::Joined,
        _ => Medium::Plain,
    }
}

impl Job for Distinguish {
    const NAME: &'static str = "distinguish";
    const GROUP: &'static str = Area::Lineage.name();
    type Output = Signature;
    type Error = Infallible;

    async fn run(self, context: &Context, _partial: &dyn Fn(&Signature)) -> Result<Signature, Infallible> {
        Ok(self.signature(context))
    }
}
