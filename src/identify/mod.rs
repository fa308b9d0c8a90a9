//! What a new sample does, judged from a library of known ones.
//!
//! The method is that of Thomson, Lebiere, Bennati, Shakarian and Nunes, *Malware Identification Using
//! Cognitively-Inspired Inference* (2015): a distribution over families first, and tasks from that. Their four models
//! are here beside our own default, [`TaskModel::Calibrated`]. `docs/methods/tasks.md` lists where we depart from the
//! paper.
//!
//! An [`Index`] is built once from the samples. An [`Identifier`] is a model fitted to it, and gives each [`Answer`].

mod answer;
pub mod evaluation;
mod facet;
mod identifier;
mod index;
mod library;
mod memory;
mod models;
mod numbering;
mod observing;
mod ordinary;
mod question;
mod selection;
mod settings;

pub use answer::{Answer, Evidence, Familiarity, Identification, NEEDS_FILE, Neighbour};
pub use identifier::Identifier;
pub use index::Index;
pub use observing::observed_in;
pub use settings::{InvalidSetting, PAPER_TASKS, Settings, TaskModel};

use crate::crew::PieceKind;

/// The kinds of piece that this module hands out.
pub fn pieces() -> Vec<PieceKind> {
    vec![PieceKind::of::<evaluation::Trial>(), PieceKind::of::<evaluation::Hindsight>()]
}
