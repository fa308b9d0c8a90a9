//! What the user is looking at, which an export follows.

use serde::{Deserialize, Serialize};

use crate::analysis::{
    discover::figures::GraphKind,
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
