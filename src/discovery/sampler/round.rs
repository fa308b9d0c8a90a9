//! What the moves of one round read.

use super::{Target, focus::Focus};
use crate::discovery::model::Model;

/// The families that a move sums over.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    /// Those that have mattered to some chain in an earlier round. They are few, so these moves are quick.
    Familiar,
    /// All that are listed. Only these moves find what no chain has met.
    Wide,
}

pub struct Round<'a> {
    pub target: &'a Target,
    pub focus: &'a Focus,
    familiar: Model,
}

impl<'a> Round<'a> {
    pub fn new(target: &'a Target, focus: &'a Focus) -> Self {
        let lists = target.model.families.iter().zip(&focus.familiar).map(|(all, familiar)| all.select(familiar));
        Self { target, focus, familiar: Model::new(lists.collect(), target.model.depth) }
    }

    /// Whether an earlier round has found the familiar families.
    pub fn has_familiar(&self) -> bool {
        self.familiar.variables() > 0
    }

    pub fn model(&self, scope: Scope) -> &Model {
        match scope {
            Scope::Familiar => &self.familiar,
            Scope::Wide => &self.target.model,
        }
    }

    /// Whether a family of the whole model is in a scope.
    pub fn holds(&self, scope: Scope, child: usize, family: usize) -> bool {
        match scope {
            Scope::Familiar => self.focus.familiar[child].binary_search(&family).is_ok(),
            Scope::Wide => family < self.target.model.families[child].len(),
        }
    }
}
