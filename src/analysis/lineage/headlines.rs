//! A line on what each version changed against its parent, for the rows of the history.

use std::convert::Infallible;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{LineageStudy, Shown, comparing::Step, members::Known};
use crate::{
    analysis::Area,
    job::{Context, Job},
    lineage::changes::{Explanation, READABLE},
    sample::{View, platform::Platform},
    text::counted,
};

/// A line tells of no more platforms, as each takes a comparison.
pub const MOST_PLATFORMS: usize = 4;

/// What one version changed against its parent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Headline {
    /// Of several platforms, this has only the main change of each.
    pub brief: String,
    /// This has the whole line of each.
    pub full: String,
    /// The same lines apart, each with its platform, if that must be named.
    pub by_platform: Vec<(Platform, String)>,
}

/// The comparisons behind one headline.
#[derive(Serialize, Deserialize)]
struct Line {
    edge: [usize; 2],
    steps: Vec<Step>,
    /// How many further platforms both versions have.
    untold: usize,
}

/// Gives the [`Headline`] of each of some versions.
#[derive(Serialize, Deserialize)]
pub struct Summarise {
    lines: Vec<Line>,
    /// The platform in view, which the column's heading names.
    platform: Option<Platform>,
    known: Known,
}

impl Summarise {
    /// For those of the versions that have a parent, and whose samples are here. There may be none.
    pub fn new(study: &LineageStudy, shown: &Shown, versions: impl Iterator<Item = usize>) -> Option<Self> {
        let line = |child: usize| {
            let edge = [shown.tree.parent(child)?, child];
            let platforms = shown.platforms_told(edge[0], child);
            let steps = platforms.iter().take(MOST_PLATFORMS).map(|&it| Step::new(study, &shown.tree, edge, it));
            Some(Line {
                edge,
                steps: steps.collect::<Option<_>>()?,
                untold: platforms.len().saturating_sub(MOST_PLATFORMS),
            })
        };
        let lines = versions.filter_map(line).collect_vec();
        (!lines.is_empty()).then(|| Self { lines, platform: shown.platform, known: Known::of(study) })
    }

    fn headline(&self, line: &Line, explanations: &[Explanation]) -> Headline {
        let worded = |words: &dyn Fn(&Explanation) -> String| {
            let told = line.steps.iter().zip(explanations).map(|(step, explanation)| match &step.platform {
                Some(platform) if step.platform != self.platform => format!("{platform}: {}", words(explanation)),
                _ => words(explanation),
            });
            let untold = (line.untold > 0).then(|| counted(line.untold, "more platform", "more platforms"));
            told.chain(untold).join(" · ")
        };
        let full = worded(&|explanation| explanation.headline(true));
        let brief = if explanations.len() > 1 { worded(&Explanation::gist) } else { full.clone() };
        let named = line.steps.iter().zip(explanations);
        let by_platform = named.filter_map(|(step, it)| Some((step.platform?, it.headline(true)))).collect();
        Headline { brief, full, by_platform }
    }
}

impl Job for Summarise {
    const NAME: &'static str = "summarise";
    const GROUP: &'static str = Area::Lineage.name();
    /// Each parent and child, with its headline.
    type Output = Vec<([usize; 2], Headline)>;
    type Error = Infallible;

    async fn run(self, context: &Context, _partial: &dyn Fn(&Self::Output)) -> Result<Self::Output, Infallible> {
        let libraries = self.known.libraries(&context.cache);
        let views = READABLE.into_iter().chain([View::Functions]).collect_vec();
        let mut headlines = Vec::new();
        for line in &self.lines {
            context.crew.report("Finding what changed", headlines.len() as f64 / self.lines.len() as f64);
            let explanations = line.steps.iter().map(|step| step.explain(&views, &libraries)).collect_vec();
            headlines.push((line.edge, self.headline(line, &explanations)));
        }
        Ok(headlines)
    }
}
