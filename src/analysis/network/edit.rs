//! Edits to the network study.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{NamedNetwork, NetworkStudy};
use crate::{
    analysis::{Notice, Study},
    import::{Content, Item},
    network::observe,
};

/// A change that the user makes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Edit {
    /// Replaces the network, and clears the evidence.
    Load(Box<NamedNetwork>),
    /// Says that a variable was seen in a state, or takes that back if it has been said.
    Observe(usize, usize),
    /// Sets a variable to a state, or takes that back if it is set so.
    Set(usize, usize),
    /// Takes back all evidence and interventions.
    ClearEvidence,
}

/// Why a change was refused.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The evidence is of another network.
    #[error("The network has no such variable or state.")]
    NoSuchState,
}

pub(super) fn apply(study: &mut NetworkStudy, edit: Edit) -> Result<Option<Notice>, Error> {
    match edit {
        Edit::Load(model) => return Ok(load(study, *model)),
        Edit::Observe(variable, state) => {
            study.interventions.remove(&variable);
            observe(&mut study.evidence, variable, state);
        }
        Edit::Set(variable, state) => {
            study.evidence.remove(&variable);
            observe(&mut study.interventions, variable, state);
        }
        Edit::ClearEvidence => (study.evidence, study.interventions) = Default::default(),
    }
    study.validate().map(|()| None).map_err(|_| Error::NoSuchState)
}

fn load(study: &mut NetworkStudy, model: NamedNetwork) -> Option<Notice> {
    let replaced = |old: &Arc<NamedNetwork>| format!("{} replaced the network {}.", model.name, old.name);
    let notice = study.model.as_ref().map(replaced).map(Notice::Replaced);
    *study = NetworkStudy::new(model);
    notice
}

pub(super) fn receive(study: &mut NetworkStudy, items: Vec<Item>) -> Vec<Notice> {
    let mut models = items.into_iter().filter_map(|Item { path, sha256, content, .. }| match content {
        Ok(Content::Network(network)) => Some(NamedNetwork { name: path, sha256, ..NamedNetwork::new(network) }),
        _ => None,
    });
    let replaced = models.next().and_then(|model| load(study, model));
    let refused =
        models.map(|model| Notice::Failure(format!("{}: only one network can be open at a time", model.name)));
    replaced.into_iter().chain(refused).collect()
}
