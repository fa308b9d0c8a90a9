//! The record of a walk, kept where a failure of the walker cannot reach it.

use serde::{Deserialize, Serialize};

use super::budget::Spent;
use crate::import::{Item, ReadError};

/// A point in a walk: the file itself, or a part of it at any depth.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mark {
    pub(super) place: Vec<usize>,
    pub(super) path: String,
    pub(super) spent: Spent,
}

/// What a walk reports on entering a part, and on leaving it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Step {
    /// The file that it has just finished with, if any.
    pub item: Option<Item>,
    /// The part that is at fault if the walk ends before its next step.
    pub at: Mark,
}

/// Gathers the items of one file from as many walks as it takes.
pub struct Reading {
    whole: Mark,
    at: Option<Mark>,
    items: Vec<Item>,
}

impl Reading {
    /// Starts on the file at `path`.
    pub fn new(path: &str) -> Self {
        let whole = Mark { place: Vec::new(), path: path.to_owned(), spent: Spent::default() };
        Self { whole, at: None, items: Vec::new() }
    }

    /// Takes the walk's next step.
    pub fn record(&mut self, step: Step) {
        self.items.extend(step.item);
        self.at = Some(step.at);
    }

    /// Refuses the part in which the walk ended. Gives the mark after which a new walk goes on, unless that part was
    /// the whole file.
    pub fn fail(&mut self, error: ReadError) -> Option<Mark> {
        let at = self.at.take().unwrap_or_else(|| self.whole.clone());
        self.items.push(Item::refused(&at.path, error));
        (!at.place.is_empty()).then_some(at)
    }

    /// The files that were read or refused, in the order met.
    pub fn into_items(self) -> Vec<Item> {
        self.items
    }
}
