//! A Bayesian network, the evidence that the user has entered, and the answer.

mod edit;
mod jobs;
mod sharing;

use std::sync::Arc;

pub use edit::{Edit, Error};
pub use jobs::{CAUTION, Fit, FitError, Query, SimulateCsv, SimulateStudy, Simulation};
use serde::{Deserialize, Serialize};

use super::Disclosure;
use crate::{
    analysis::{Analysis, Area, Caution, Notice, Stored, Study},
    figure::Graph,
    import::Item,
    network::{Answer, Evidence, Network, QueryError, asia},
    packed::fingerprint,
};

/// A network, and where it came from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedNetwork {
    /// The name of its file, or of the table that it was fitted to.
    pub name: String,
    /// The SHA-256 of that file, in hex, if there was one.
    pub sha256: String,
    /// How its tables were made, as a sentence, if not by its file's author.
    pub note: String,
    /// Whether its states are values from the cells of the user's table.
    pub has_cell_values: bool,
    /// The network.
    pub network: Network,
    /// A fingerprint of that, which would take too long to work out on each redraw.
    pub digest: u64,
}

impl NamedNetwork {
    /// A network without a name.
    pub fn new(network: Network) -> Self {
        let (name, sha256, note) = Default::default();
        Self { name, sha256, note, has_cell_values: false, digest: fingerprint(&network), network }
    }

    /// The cautions of the result that it was fitted to, which its note passes on.
    pub fn inherited_cautions(&self) -> impl Iterator<Item = Caution> {
        let cautions = [Caution::Outdated, Caution::NotConverged, Caution::EarlierRelease];
        cautions.into_iter().filter(|caution| self.note.contains(&format!("{CAUTION} {}.", caution.title())))
    }

    /// The chest clinic.
    pub fn asia() -> Self {
        let note = "The made-up chest clinic of Lauritzen and Spiegelhalter (1988).".to_owned();
        Self { name: "Asia".to_owned(), note, ..Self::new(asia::network()) }
    }
}

/// The result of a query.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct QueryResult {
    /// What was asked.
    pub evidence: Evidence,
    /// The answer, or why there is none.
    pub answer: Result<Answer, QueryError>,
}

/// A network under query.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NetworkStudy {
    /// The network.
    pub model: Option<Arc<NamedNetwork>>,
    /// The evidence as it stands.
    pub evidence: Evidence,
    /// The last result for this network.
    pub result: Option<Stored<QueryResult>>,
}

impl NetworkStudy {
    /// A study of a network, with no evidence.
    pub fn new(model: NamedNetwork) -> Self {
        Self { model: Some(Arc::new(model)), ..Self::default() }
    }

    /// The network.
    pub fn network(&self) -> Option<&Network> {
        self.model.as_ref().map(|model| &model.network)
    }

    /// The result, if it is that of the evidence as it stands.
    pub fn current(&self) -> Option<&Result<Answer, QueryError>> {
        self.result.as_ref().filter(|_| self.is_current()).map(|result| &result.answer)
    }

    /// The network with the last result's evidence and probabilities in its nodes.
    pub fn graph(&self) -> Option<Graph> {
        let result = self.result.as_deref();
        let evidence = result.map_or(&self.evidence, |result| &result.evidence);
        Some(self.network()?.graph(evidence, result.and_then(|result| result.answer.as_ref().ok())))
    }
}

impl Study for NetworkStudy {
    const AREA: Area = Area::Network;
    type Edit = Edit;
    type Error = Error;
    type Result = QueryResult;
    type Run = Query;

    fn of(analysis: &Analysis) -> &Arc<Self> {
        &analysis.network
    }

    fn slot(analysis: &mut Analysis) -> &mut Arc<Self> {
        &mut analysis.network
    }

    fn is_empty(&self) -> bool {
        self.model.is_none()
    }

    /// The network itself can be shown and exported.
    fn has_result(&self) -> bool {
        !self.is_empty()
    }

    fn title(&self) -> String {
        self.model.as_ref().map(|model| model.name.clone()).unwrap_or_default()
    }

    fn threshold(&mut self) -> Option<&mut f64> {
        None
    }

    fn subject(&self) -> Option<u64> {
        self.model.as_ref().map(|model| model.digest)
    }

    fn basis(&self) -> u64 {
        fingerprint(&(self.subject(), &self.evidence))
    }

    fn job(&self) -> Query {
        Query {
            model: self.model.clone().expect("a study that can run has a network"),
            evidence: self.evidence.clone(),
        }
    }

    fn is_quick(&self, _before: &Self) -> bool {
        true
    }

    fn apply(&mut self, edit: Edit) -> Result<Option<Notice>, Error> {
        edit::apply(self, edit)
    }

    fn receive(&mut self, items: Vec<Item>) -> Vec<Notice> {
        edit::receive(self, items)
    }

    fn for_sharing(&self, disclosure: &Disclosure) -> Self {
        sharing::copy(self, disclosure).current_if(self.is_current())
    }

    fn stored(&self) -> Option<&Stored<Self::Result>> {
        self.result.as_ref()
    }

    fn store(&mut self, result: Option<Stored<QueryResult>>) {
        self.result = result;
    }

    fn validate(&self) -> Result<(), String> {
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
