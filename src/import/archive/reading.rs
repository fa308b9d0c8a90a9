//! The record of a walk, kept where a failure of the walker cannot reach it.

use serde::{Deserialize, Serialize};

use super::budget::Spent;
use crate::{
    import::{Item, ReadError},
    packed::Packed,
};

/// A point in a walk: the file itself, or a part of it at any depth.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Mark {
    pub(super) place: Vec<usize>,
    pub(super) path: String,
    pub(super) spent: Spent,
}

/// What a walk reports on entering a part, and on leaving it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Step<T = Item> {
    /// The file that it has just finished with, if any.
    pub item: Option<T>,
    /// The part that is at fault if the walk ends before its next step.
    pub at: Mark,
}

impl Step {
    /// The one step of a file that needs no walk.
    pub fn whole(item: Item) -> Self {
        Self { at: Reading::new(&item.path).whole, item: Some(item) }
    }

    /// The same with its item packed.
    pub fn packed(self) -> Step<Packed<Item>> {
        Step { item: self.item.as_ref().map(Packed::new), at: self.at }
    }
}

/// Gathers the items of one file from as many walks as it takes. They stay packed, as the page has no use for them.
pub struct Reading {
    whole: Mark,
    at: Option<Mark>,
    items: Vec<Packed<Item>>,
}

impl Reading {
    /// Starts on the file at `path`.
    pub fn new(path: &str) -> Self {
        let whole = Mark { place: Vec::new(), path: path.to_owned(), spent: Spent::default() };
        Self { whole, at: None, items: Vec::new() }
    }

    /// Takes the walk's next step.
    pub fn record(&mut self, step: Step<Packed<Item>>) {
        self.items.extend(step.item);
        self.at = Some(step.at);
    }

    /// Refuses the part in which the walk ended. Gives the mark after which a new walk goes on, unless that part was
    /// the whole file.
    pub fn fail(&mut self, error: ReadError) -> Option<Mark> {
        let at = self.at.take().unwrap_or_else(|| self.whole.clone());
        self.items.push(Packed::new(&Item::refused(&at.path, error)));
        (!at.place.is_empty()).then_some(at)
    }

    /// The files that were read or refused, in the order met.
    pub fn into_items(self) -> Vec<Packed<Item>> {
        self.items
    }
}
