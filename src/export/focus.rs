//! What the user is looking at, which an export follows.

use std::convert::Infallible;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Format;
use crate::analysis::{
    discover::GraphKind,
    lineage::{self, LineageStudy, Look, Scope},
};

/// Something in a lineage. A version goes by a name of one of its samples, or by its index.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Choice<Name = String> {
    /// A version, with its step from its parent and its branch.
    Version(Name),
    /// Any two versions, as a parent and a child.
    Pair(Name, Name),
    /// A version's family.
    Family(Name),
}

impl<Name> Choice<Name> {
    /// The same with its versions named in another way.
    pub fn try_map<T, E>(&self, name: impl Fn(&Name) -> Result<T, E>) -> Result<Choice<T>, E> {
        Ok(match self {
            Self::Version(version) => Choice::Version(name(version)?),
            Self::Pair(parent, child) => Choice::Pair(name(parent)?, name(child)?),
            Self::Family(version) => Choice::Family(name(version)?),
        })
    }

    /// Its version, or its child, or its family.
    pub fn scope(self) -> Scope<Name> {
        match self {
            Self::Version(version) | Self::Pair(_, version) => Scope::Version(version),
            Self::Family(version) => Scope::Family(version),
        }
    }
}

impl Choice {
    /// The versions that it means in a study's result.
    pub fn resolve(&self, study: &LineageStudy) -> Result<Choice<usize>, lineage::Error> {
        self.try_map(|name| study.version_called(name))
    }

    /// All that a rule or a list of symbols can be made for, each with its words. The present choice leads, if it is
    /// still in the lineage.
    pub fn offered(study: &LineageStudy, focus: &Focus, format: Format) -> Vec<(Self, String)> {
        let Some(shown) = study.shown(focus.look) else { return Vec::new() };
        let is_rule = format == Format::Yara;
        let families = shown.families.iter().filter(|_| is_rule).map(|family| Choice::Family(family.versions[0]));
        let versions = shown.result.order.iter().map(|&version| Choice::Version(version));
        let present = focus.choice.as_ref().and_then(|choice| choice.resolve(study).ok());
        let words = |choice: Choice<usize>| match choice {
            Choice::Family(version) => is_rule.then(|| format!("All of {}", shown.family_name(version))),
            Choice::Version(version) | Choice::Pair(_, version) if is_rule => {
                Some(format!("The branch from {}", shown.name(version)))
            }
            Choice::Version(child) => {
                Some(format!("{} since {}", shown.name(child), shown.name(shown.tree.parent(child)?)))
            }
            Choice::Pair(parent, child) => Some(format!("{} since {}", shown.name(child), shown.name(parent))),
        };
        let offer = |choice: Choice<usize>| {
            let Ok(by_key) = choice.try_map(|&version| Ok::<_, Infallible>(shown.result.key_of(version).to_owned()));
            Some((by_key, words(choice)?))
        };
        let mut others = families.chain(versions).filter_map(offer).collect_vec();
        if let Some(present) = present.and_then(offer) {
            others.retain(|(_, words)| *words != present.1);
            others.insert(0, present);
        }
        others
    }
}

/// How each result is shown, and what is chosen in it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Focus {
    /// Of the lineage's graph.
    pub look: Look,
    /// In the lineage.
    pub choice: Option<Choice>,
    /// Of the discovery.
    pub graph: GraphKind,
}
