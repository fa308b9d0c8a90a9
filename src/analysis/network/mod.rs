//! A Bayesian network, the evidence that the user has entered, and the answer.

mod edit;
mod jobs;
mod sharing;

use std::sync::Arc;

pub use edit::{Edit, Error};
use itertools::Itertools;
pub use jobs::{CAUTION, Fit, FitError, Query, SimulateCsv, SimulateStudy, Simulation};
use serde::{Deserialize, Serialize};

use super::Disclosure;
use crate::{
    analysis::{
        Analysis, Area, Caution, Notice, Stored, Study,
        discover::{DiscoverStudy, Setup},
    },
    figure::Graph,
    import::Item,
    network::{Answer, Evidence, Network, QueryError, asia},
    packed::hash_of,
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
    /// Whether it was fitted to simulated rows.
    pub is_simulated: bool,
    /// The choices, beliefs and settings of the discovery that it was fitted to, if it was.
    pub fitted_to: Option<Setup>,
    /// The network.
    pub network: Network,
    /// A hash of that, which would take too long to work out on each redraw.
    pub digest: u64,
}

impl NamedNetwork {
    /// A network without a name.
    pub fn new(network: Network) -> Self {
        let (name, sha256, note) = Default::default();
        Self {
            name,
            sha256,
            note,
            has_cell_values: false,
            is_simulated: false,
            fitted_to: None,
            digest: hash_of(&network),
            network,
        }
    }

    /// The cautions of the result that it was fitted to, which its note passes on.
    pub fn inherited_cautions(&self) -> impl Iterator<Item = Caution> {
        let cautions = [Caution::Outdated, Caution::NotConverged, Caution::EarlierRelease];
        cautions.into_iter().filter(|caution| self.note.contains(&format!("{CAUTION} {}.", caution.title())))
    }

    /// Adds a caution of the result that it was fitted to to its note.
    fn inherit(&mut self, caution: Caution) {
        if !self.inherited_cautions().contains(&caution) {
            self.note += &format!(" {CAUTION} {}.", caution.title());
        }
    }

    /// Whether it was fitted to a discovery that has since changed to this one. Rows that are simulated, perhaps from
    /// this very network, are other work and no change.
    pub fn is_outdated_by(&self, discovery: &DiscoverStudy) -> bool {
        match (&self.fitted_to, &discovery.source) {
            (Some(setup), Some(table)) if table.sha256 == self.sha256 => *setup != discovery.setup,
            (Some(_), Some(table)) => !table.simulated,
            _ => false,
        }
    }

    /// The chest clinic.
    pub fn asia() -> Self {
        Self { name: "Asia".to_owned(), note: asia::ABOUT.to_owned(), ..Self::new(asia::network()) }
    }
}

impl Analysis {
    /// Whether the network was fitted to the discovery, and that has changed since.
    pub fn has_outdated_fit(&self) -> bool {
        self.network.model.as_ref().is_some_and(|model| model.is_outdated_by(&self.discover))
    }

    /// The network's study, to be taken away from the discovery. If that has changed since the fit, it says so itself.
    pub fn detached_network(&self) -> NetworkStudy {
        let mut study = NetworkStudy::clone(&self.network);
        if let Some(model) = study.model.as_mut().filter(|model| model.fitted_to.is_some()).map(Arc::make_mut) {
            if self.has_outdated_fit() {
                model.inherit(Caution::Outdated);
            }
            model.fitted_to = None;
        }
        study
    }
}

/// The result of a query.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct QueryResult {
    /// What was seen.
    pub evidence: Evidence,
    /// What was set.
    pub interventions: Evidence,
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
    /// The variables that are set, each with its state. None of them is in the evidence.
    pub interventions: Evidence,
    /// The last result for this network.
    pub result: Option<Stored<QueryResult>>,
}

impl NetworkStudy {
    /// Goes with every answer under an intervention.
    pub const TAKES_ARROWS_AS_CAUSES: &str = "Setting a variable takes every arrow as a cause, and assumes that no common \
                                              cause is missing. A direction that was chosen, and not found, can decide the answer.";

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

    /// What must be said of the answer, and a new query would mend.
    pub fn answer_cautions(&self) -> Vec<Caution> {
        self.result.as_ref().map(|result| result.cautions(self.inputs_hash(), true)).unwrap_or_default()
    }

    /// The network with the last result's evidence and probabilities in its nodes.
    pub fn graph(&self) -> Option<Graph> {
        let (interventions, evidence) = self.asked();
        let answer = self.result.as_ref().and_then(|result| result.answer.as_ref().ok());
        Some(self.network()?.graph_after(interventions, evidence, answer))
    }

    /// Whether anything is seen or set.
    pub fn has_conditions(&self) -> bool {
        !self.evidence.is_empty() || !self.interventions.is_empty()
    }

    /// What was set and what was seen, for the last result or else as they stand.
    pub fn asked(&self) -> (&Evidence, &Evidence) {
        let result = self.result.as_deref();
        result.map_or((&self.interventions, &self.evidence), |result| (&result.interventions, &result.evidence))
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

    fn inputs_hash(&self) -> u64 {
        hash_of(&(self.subject(), &self.evidence, &self.interventions))
    }

    fn job(&self) -> Query {
        Query {
            model: self.model.clone().expect("a study that can run has a network"),
            evidence: self.evidence.clone(),
            interventions: self.interventions.clone(),
        }
    }

    fn cautions(&self) -> Vec<Caution> {
        let inherited = self.model.iter().flat_map(|model| model.inherited_cautions());
        inherited.filter(|&caution| caution == Caution::Outdated).chain(self.answer_cautions()).dedup().collect()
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
            let admits = |(interventions, evidence): (&Evidence, &Evidence)| {
                network.admits(interventions)
                    && network.admits(evidence)
                    && !evidence.keys().any(|seen| interventions.contains_key(seen))
            };
            admits((&self.interventions, &self.evidence))
                && admits(self.asked())
                && self.result.iter().all(|result| result.answer.iter().all(sound))
        };
        match self.network().map_or(*self == Self::default(), fits) {
            true => Ok(()),
            false => Err("its evidence or its answer does not fit its network".to_owned()),
        }
    }
}
