//! A Bayesian network, the evidence that the user has entered, and the answer.

mod jobs;

use std::sync::Arc;

pub use jobs::{Fit, FitError, Query, SimulateCsv, SimulateStudy, Simulation};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Disclosure;
use crate::{
    figure::Graph,
    job::JobKind,
    network::{Answer, Evidence, Network, QueryError, asia},
};

/// A network, and where it came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "NetworkModel")]
pub struct Model {
    /// The name of its file, or of the table that it was fitted to.
    pub name: String,
    /// The SHA-256 of that file, in hex, if there was one.
    pub sha256: String,
    /// How its tables were made, as a sentence, if not by its file's author.
    pub note: String,
    /// Whether its states are values from the cells of the user's table.
    #[serde(default)]
    pub has_cell_values: bool,
    /// The network.
    pub network: Network,
}

impl Model {
    /// The chest clinic.
    pub fn asia() -> Self {
        let note = "The made-up chest clinic of Lauritzen and Spiegelhalter (1988).".to_owned();
        Self { name: "Asia".to_owned(), sha256: String::new(), note, has_cell_values: false, network: asia::network() }
    }
}

/// The result of a query.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "NetworkOutcome")]
pub struct Outcome {
    /// What was asked.
    pub evidence: Evidence,
    /// The answer, or why there is none.
    pub answer: Result<Answer, QueryError>,
}

/// A network under query.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "NetworkStudy")]
pub struct Study {
    /// The network.
    pub model: Option<Arc<Model>>,
    /// The evidence as it stands.
    pub evidence: Evidence,
    /// The last result for this network.
    pub result: Option<Arc<Outcome>>,
}

impl Study {
    /// A study of a network, with no evidence.
    pub fn of(model: Model) -> Self {
        Self { model: Some(Arc::new(model)), ..Self::default() }
    }

    /// Whether nothing is loaded.
    pub fn is_empty(&self) -> bool {
        self.model.is_none()
    }

    /// Whether there is a result, current or not.
    pub fn has_result(&self) -> bool {
        self.result.is_some()
    }

    /// The network.
    pub fn network(&self) -> Option<&Network> {
        self.model.as_ref().map(|model| &model.network)
    }

    /// The result, if it is that of the evidence as it stands.
    pub fn current(&self) -> Option<&Result<Answer, QueryError>> {
        self.result.as_ref().filter(|result| result.evidence == self.evidence).map(|result| &result.answer)
    }

    /// Stores the output of a [`Query`] on `model`, unless the network has been replaced since.
    pub fn record(&mut self, model: &Arc<Model>, outcome: Outcome) {
        if self.model.as_ref().is_some_and(|own| Arc::ptr_eq(own, model)) {
            self.result = Some(Arc::new(outcome));
        }
    }

    /// The network with the last result's evidence and probabilities in its nodes.
    pub fn graph(&self) -> Option<Graph> {
        let result = self.result.as_deref();
        let evidence = result.map_or(&self.evidence, |result| &result.evidence);
        Some(self.network()?.graph(evidence, result.and_then(|result| result.answer.as_ref().ok())))
    }

    /// The network and the query. The file's name goes only with `names`, and states from cells only with `values`.
    pub fn for_sharing(&self, disclosure: &Disclosure) -> Self {
        let Some(Model { name, sha256, note, has_cell_values, network }) = self.model.as_deref() else {
            return Self::default();
        };
        let withholds = *has_cell_values && !disclosure.values;
        let model = Model {
            name: if disclosure.names || sha256.is_empty() { name.clone() } else { sha256.chars().take(12).collect() },
            sha256: sha256.clone(),
            note: note.clone(),
            has_cell_values: *has_cell_values && !withholds,
            network: if withholds { network.with_numbered_states() } else { network.clone() },
        };
        let result = self.result.as_ref().map(|result| match &result.answer {
            // The refusal quotes the states that conflict.
            Err(QueryError::Impossible(_)) if withholds => {
                Arc::new(Outcome { evidence: result.evidence.clone(), answer: model.network.query(&result.evidence) })
            }
            _ => result.clone(),
        });
        Self { model: Some(Arc::new(model)), evidence: self.evidence.clone(), result }
    }

    /// Checks a study read from a file, so that no index in it is out of range.
    pub fn validate(&self) -> Result<(), String> {
        let fits = |network: &Network| {
            let sizes = || network.variables().iter().map(|variable| variable.states.len());
            let sound = |answer: &Answer| {
                answer.marginals.iter().map(Vec::len).eq(sizes())
                    && answer.marginals.iter().flatten().all(|probability| (0.0..=1.0).contains(probability))
            };
            network.admits(&self.evidence)
                && self.result.iter().all(|result| network.admits(&result.evidence) && result.answer.iter().all(sound))
        };
        match self.network().map_or(*self == Self::default(), fits) {
            true => Ok(()),
            false => Err("its evidence or its answer does not fit its network".to_owned()),
        }
    }
}

/// The kinds of job in this module.
pub fn jobs() -> Vec<JobKind> {
    vec![JobKind::of::<Query>(), JobKind::of::<Fit>(), JobKind::of::<SimulateStudy>(), JobKind::of::<SimulateCsv>()]
}
