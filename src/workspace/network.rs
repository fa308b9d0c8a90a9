//! Edits to the network study.

use super::Notice;
use crate::{
    analysis::network::{Model, Study},
    import::{Content, Item},
    network::observe,
};

/// A change that the user makes.
#[derive(Clone, Debug)]
pub enum Edit {
    /// Replaces the network, and clears the evidence.
    Load(Box<Model>),
    /// Says that a variable was seen in a state, or takes that back if it has been said.
    Observe(usize, usize),
    /// Takes back all evidence.
    ClearEvidence,
}

/// Why a change was refused.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The evidence is of another network.
    #[error("The network has no such variable or state.")]
    NoSuchState,
}

/// Makes a change.
pub fn apply(study: &mut Study, edit: Edit) -> Result<(), Error> {
    match edit {
        Edit::Load(model) => *study = Study::of(*model),
        Edit::Observe(variable, state) => observe(&mut study.evidence, variable, state),
        Edit::ClearEvidence => study.evidence.clear(),
    }
    study.validate().map_err(|_| Error::NoSuchState)
}

/// Takes in the files of one drop that were meant for this study.
pub fn receive(study: &mut Study, items: Vec<Item>) -> Vec<Notice> {
    let mut models = items.into_iter().filter_map(|Item { path, sha256, content }| match content {
        Ok(Content::Network(network)) => {
            Some(Model { name: path, sha256, note: String::new(), has_cell_values: false, network })
        }
        _ => None,
    });
    if let Some(model) = models.next() {
        *study = Study::of(model);
    }
    models.map(|model| Notice::Failure(format!("{}: only one network can be open at a time", model.name))).collect()
}
