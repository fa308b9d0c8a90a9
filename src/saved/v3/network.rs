//! A network under query.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{common::Stored, discover::DiscoverSetup};
use crate::{
    analysis::{Study, network as live},
    network,
    saved::convert::{Opened, Stores, choice, record},
};

record! {
    /// One variable with its conditional table.
    Variable: network::Variable {
        /// Its name, unique in the network.
        name: String,
        /// The values that it can take.
        states: Vec<String>,
        /// The positions of its parents in the network.
        parents: Vec<usize>,
        /// One row for each combination of the parents' states, the last parent changing fastest. A row holds the
        /// probability of each state.
        table: Vec<f64>,
    }
}

record! {
    /// What a network says, given evidence.
    Marginals: network::Answer {
        /// For each variable, the probability of each state.
        marginals: Vec<Vec<f64>>,
        /// The natural log of the probability of the evidence.
        log_evidence: f64,
    }
}

choice! {
    /// Why a query has no answer.
    NoAnswer: network::QueryError {
        /// The evidence has probability zero. Holds observations that conflict.
        Impossible(value: Vec<String>),
        /// The cliques are too large. Holds the limit.
        TooDense(value: String),
    }
}

/// A network, and where it came from.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct NamedNetwork {
    /// The name of its file, or of the table that it was fitted to.
    pub name: String,
    /// The SHA-256 of that file, in hex, if there was one.
    pub sha256: String,
    /// How its tables were made, if not by its file's author.
    pub note: String,
    /// Whether its states are values from the cells of the user's table.
    #[serde(default)]
    pub has_cell_values: bool,
    /// Whether it was fitted to simulated rows.
    pub is_simulated: Option<bool>,
    /// The choices, beliefs and settings of the discovery that it was fitted to, if it was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fitted_to: Option<DiscoverSetup>,
    /// Its variables.
    pub network: Vec<Variable>,
}

impl Stores<live::NamedNetwork> for NamedNetwork {
    fn of(live: &live::NamedNetwork) -> Self {
        let live::NamedNetwork { name, sha256, note, has_cell_values, is_simulated, fitted_to, network, digest: _ } =
            live.clone();
        Self {
            name,
            sha256,
            note,
            has_cell_values,
            is_simulated: Some(is_simulated),
            fitted_to: Stores::of(&fitted_to),
            network: network.variables().iter().map(Stores::of).collect(),
        }
    }

    fn open(self) -> Opened<live::NamedNetwork> {
        let Self { name, sha256, note, has_cell_values, is_simulated, fitted_to, network } = self;
        let network = network::Network::new(network.open()?).map_err(|error| error.to_string())?;
        Ok(live::NamedNetwork {
            is_simulated: is_simulated.unwrap_or_else(|| crate::saved::v2::tells_of_simulation(&note)),
            name,
            sha256,
            note,
            has_cell_values,
            fitted_to: fitted_to.open()?,
            ..live::NamedNetwork::new(network)
        })
    }
}

/// What a query came to.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Reply {
    /// The probabilities.
    #[serde(alias = "Ok")]
    Answered(Marginals),
    /// Why there are none.
    #[serde(alias = "Err")]
    Refused(NoAnswer),
}

impl Stores<Result<network::Answer, network::QueryError>> for Reply {
    fn of(live: &Result<network::Answer, network::QueryError>) -> Self {
        live.as_ref().map_or_else(|error| Self::Refused(Stores::of(error)), |answer| Self::Answered(Stores::of(answer)))
    }

    fn open(self) -> Opened<Result<network::Answer, network::QueryError>> {
        match self {
            Self::Answered(answer) => answer.open().map(Ok),
            Self::Refused(error) => error.open().map(Err),
        }
    }
}

record! {
    /// The result of a query.
    QueryResult: live::QueryResult {
        /// The state that was seen, by the position of each variable that was.
        evidence: BTreeMap<usize, usize>,
        /// The state that was set, by the position of each variable that was.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        interventions: BTreeMap<usize, usize>,
        /// The answer, or why there is none.
        answer: Reply,
    }
}

/// A network under query.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct NetworkStudy {
    /// The network.
    pub model: Option<NamedNetwork>,
    /// The evidence as it stands.
    pub evidence: BTreeMap<usize, usize>,
    /// The state that was set, by the position of each variable that was.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub interventions: BTreeMap<usize, usize>,
    /// The last result for this network.
    pub result: Option<Stored<QueryResult>>,
}

impl Stores<live::NetworkStudy> for NetworkStudy {
    fn of(study: &live::NetworkStudy) -> Self {
        let live::NetworkStudy { model, evidence, interventions, result } = study;
        Self {
            model: Stores::of(model),
            evidence: evidence.clone(),
            interventions: interventions.clone(),
            result: Stored::of(result, study.inputs_hash()),
        }
    }

    fn open(self) -> Opened<live::NetworkStudy> {
        let (result, is_current) = Stored::open(self.result)?;
        Ok(live::NetworkStudy {
            model: self.model.open()?,
            evidence: self.evidence,
            interventions: self.interventions,
            result,
        }
        .current_if(is_current))
    }
}
