//! Edits to the discover study.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{DiscoverStudy, Error};
use crate::{
    analysis::Notice,
    beliefs::{Priors, Statement},
    discovery::Settings,
    network::Network,
    table::{Choices, Names},
};

/// A change that the user makes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Edit {
    /// Replaces the choices about the table.
    Choices(Choices),
    /// Replaces the score, the method and the seed.
    Settings(Settings),
    /// Sets λ.
    OrderStrength(f64),
    /// Sets λ′.
    EdgeStrength(f64),
    /// Says something of a pair, in place of what was said of its order, or of that edge.
    State(Statement),
    /// Takes back what was said of the order of two variables.
    RetractOrder(String, String),
    /// Takes back what was said of the edge from one variable to another.
    RetractEdge(String, String),
    /// Takes back the statement at this position.
    Remove(usize),
    /// Takes back all that was said of names that are not in the table.
    RemoveStrangers,
    /// Moves a variable into a tier, counted from 0, or out of all tiers.
    Place(String, Option<usize>),
    /// Makes the tiers hard or soft.
    HardTiers(bool),
    /// Says that the rows were drawn from this network: its states are kept, and its graph is the known one.
    SimulatedFrom(Network),
    /// Takes back every belief.
    ClearBeliefs,
    /// Removes the known graph.
    RemoveKnownGraph,
}

/// Makes a change. One that would make the hard knowledge contradict itself is refused.
pub(super) fn apply(study: &mut DiscoverStudy, edit: Edit) -> Result<Option<Notice>, Error> {
    let removed = match edit {
        Edit::RemoveStrangers => Some("The beliefs about names that are not in the table were removed."),
        Edit::ClearBeliefs => Some("All beliefs were removed."),
        Edit::Remove(_) => Some("The belief was removed."),
        Edit::RemoveKnownGraph => Some("The known graph was removed."),
        _ => None,
    };
    match edit {
        Edit::Choices(choices) => study.setup.choices = choices,
        Edit::Settings(settings) => study.setup.settings = settings,
        Edit::OrderStrength(strength) => study.setup.order_strength = strength,
        Edit::EdgeStrength(strength) => study.setup.edge_strength = strength,
        Edit::State(statement) => priors(study).state(statement),
        Edit::RetractOrder(one, other) => priors(study).retract(&one, &other, true),
        Edit::RetractEdge(from, to) => priors(study).retract(&from, &to, false),
        Edit::Remove(index) if index < study.setup.priors.statements.len() => {
            drop(priors(study).statements.remove(index))
        }
        Edit::Remove(_) => {}
        Edit::RemoveStrangers => remove_strangers(study),
        Edit::Place(name, tier) => place(&mut priors(study).tiers, name, tier),
        Edit::HardTiers(hard) => priors(study).hard_tiers = hard,
        Edit::SimulatedFrom(network) => study.set_network(&network).map_err(|name| Error::Name { line: None, name })?,
        Edit::ClearBeliefs => study.setup.priors = Arc::default(),
        Edit::RemoveKnownGraph => study.known_graph = None,
    }
    study.check()?;
    Ok(removed.map(|message| Notice::Removed(message.to_owned())))
}

pub(super) fn priors(study: &mut DiscoverStudy) -> &mut Priors {
    Arc::make_mut(&mut study.setup.priors)
}

fn place(tiers: &mut Vec<Vec<String>>, name: String, tier: Option<usize>) {
    tiers.iter_mut().for_each(|tier| tier.retain(|member| *member != name));
    if let Some(tier) = tier {
        tiers.resize(tiers.len().max(tier + 1), Vec::new());
        tiers[tier].push(name);
    }
    while tiers.pop_if(|tier| tier.is_empty()).is_some() {}
}

pub(super) fn remove_strangers(study: &mut DiscoverStudy) {
    let columns = study.columns().to_vec();
    let columns = Names::new(&columns);
    priors(study).retain(|name| columns.position(name).is_some());
}
