//! A strand is the builds of a family for one platform by one compiler. Only within a strand is code fully comparable,
//! so a build's code descends from that of its nearest ancestor in its strand, however many versions lie between. A
//! change of platform or compiler thus costs nothing, and is no branch.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    history::History,
    steps::{Steps, Weights},
};
use crate::{
    lineage::{
        Survey,
        overlap::Grain,
        views::{is_code, is_static},
    },
    sample::{Build, Compiler},
};

/// The weight of the evidence within strands, beside 1 for that between neighbouring versions.
const SHARE: f64 = 0.226;

/// In what the builds of a family differ.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Variety {
    None,
    Compilers,
    Platforms,
}

/// A build's place in its strand.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Place {
    strand: usize,
    position: usize,
    /// Its score where no ancestor is in its strand.
    first: f32,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Strands {
    steps: Vec<Steps>,
    /// For each version, those of its builds. It has none if its family is one strand.
    places: Vec<Vec<Place>>,
}

/// Each major release of GCC or Clang rewrites most functions. Those of MSVC, Go and Rust leave enough to compare.
fn compiler(build: &Build) -> Vec<(Option<Compiler>, Option<u64>)> {
    let tools = build.toolchain.iter().filter(|tool| matches!(tool.compiler, Some(Compiler::Gcc | Compiler::Clang)));
    tools.map(|tool| (tool.compiler, tool.numbers().first().copied())).collect()
}

impl Strands {
    pub fn new(versions: usize) -> Self {
        Self { steps: Vec::new(), places: vec![Vec::new(); versions] }
    }

    /// Scores the strands of a family, if it has several.
    pub fn add(&mut self, survey: &Survey, family: &[usize]) -> Variety {
        let (facts, overlap) = (&survey.inventory.facts, &survey.inventory.overlap);
        let builds =
            family.iter().flat_map(|&version| survey.builds[version].iter().map(move |&build| (version, build)));
        let keyed = builds.filter_map(|(version, build)| {
            facts[build].as_ref().map(|facts| ((facts.platform, compiler(facts)), (version, build)))
        });
        let strands = keyed.into_group_map().into_iter().sorted().collect_vec();
        let mut portable = survey.overlap.channels.iter().filter(|channel| channel.grain == Grain::Portable);
        let has_platforms = portable.any(|channel| family.iter().any(|&version| channel.sizes[version].is_some()));
        if strands.len() < 2 {
            return Variety::None;
        }
        for (_, strand) in strands {
            let members = strand.iter().map(|(_, build)| *build).collect_vec();
            let weights = Weights::new(overlap, &members, 1.0, |channel| match channel.grain {
                Grain::Plain if has_platforms => is_static(channel.view),
                _ => is_code(channel.view),
            });
            let steps = Steps::new(overlap, &weights, &members, None);
            for (position, (version, _)) in strand.into_iter().enumerate() {
                // The nearest may be its own child.
                let scores = (0..members.len()).map(|parent| steps.score(parent, position)).filter(|it| it.is_finite());
                let first = scores.k_largest_by(2, f32::total_cmp).last().unwrap_or(0.0);
                self.places[version].push(Place { strand: self.steps.len(), position, first });
            }
            self.steps.push(steps);
        }
        if has_platforms { Variety::Platforms } else { Variety::Compilers }
    }

    /// Whether a version's score depends on more than its parent.
    pub fn has(&self, version: usize) -> bool {
        !self.places[version].is_empty()
    }

    /// The mean score of a version's builds, given its ancestors from the nearest on.
    fn given(&self, child: usize, ancestors: impl Iterator<Item = usize> + Clone) -> f64 {
        if !self.has(child) {
            return 0.0;
        }
        let score = |own: &Place| {
            let mut places = ancestors.clone().flat_map(|ancestor| &self.places[ancestor]);
            let nearest = places.find(|place| place.strand == own.strand);
            let score = nearest.map(|place| self.steps[own.strand].score(place.position, own.position));
            f64::from(score.filter(|score| score.is_finite()).unwrap_or(own.first))
        };
        SHARE * self.places[child].iter().map(score).sum::<f64>() / self.places[child].len() as f64
    }

    /// A version's score in a history.
    pub fn score(&self, history: &History, child: usize) -> f64 {
        self.given(child, history.line(child).skip(1))
    }

    /// About the same, from its parent alone.
    pub fn guess(&self, parent: usize, child: usize) -> f64 {
        self.given(child, Some(parent).filter(|&parent| parent != child).into_iter())
    }
}
