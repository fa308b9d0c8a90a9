//! Studies of rows drawn from a known network.

use std::{collections::BTreeMap, sync::Arc};

use sha2::{Digest, Sha256};

use super::{DiscoverStudy, TableFile};
use crate::{
    beliefs::{Claim, KnownGraph, Priors, Statement},
    network::{Network, asia},
    table::{Names, Sheets, Treatment, UnknownName},
};

const DEMO_ROWS: usize = 1_000;
const DEMO_SEED: u64 = 1;

impl DiscoverStudy {
    /// A study of rows drawn from a network. It keeps every variable and state, however few the rows, and has the
    /// network's graph as its known graph.
    pub fn simulated(name: &str, network: &Network, rows: usize, seed: u64) -> Self {
        let columns = network.variables().iter().zip(network.simulate(rows, seed));
        let columns = columns.map(|(variable, cells)| (variable.name.clone(), variable.states.clone(), cells));
        let recipe = serde_json::to_vec(&(network, rows, seed)).expect("a network is JSON");
        let mut study = Self::default();
        study.set_source(TableFile {
            name: format!("{name}, simulated with seed {seed}"),
            sha256: hex::encode(Sha256::digest(recipe)),
            simulated: true,
            sheets: Some(Sheets::from_states(columns)),
        });
        study.declare(network, &network.names());
        study
    }

    /// Rows from Asia, with the paper's beliefs about risk factors, diseases and symptoms.
    pub fn asia() -> Self {
        let network = asia::network();
        let names = network.names();
        let tiers = asia::TIERS.map(|tier| tier.iter().map(ToString::to_string).collect()).to_vec();
        // Only the difference between a pair's two beliefs counts. The tiers say all but the lukewarm ones.
        let beliefs: BTreeMap<_, _> =
            asia::domain_beliefs().into_iter().map(|(from, to, belief)| ((from, to), belief)).collect();
        let statements = beliefs.iter().filter_map(|(&(from, to), belief)| {
            let net = 0.5 + (belief - beliefs[&(to, from)]) / 2.0;
            (0.5 < net && net < 1.0).then(|| Statement::new(&names[from], &names[to], Claim::Order(net)))
        });
        let mut study = Self::simulated("Asia", &network, DEMO_ROWS, DEMO_SEED);
        study.setup.priors = Arc::new(Priors { statements: statements.collect(), tiers, hard_tiers: false });
        study
    }

    /// What its rows are, if they were drawn from Asia.
    pub fn about(&self) -> Option<String> {
        let is_simulated = self.source.as_ref().is_some_and(|source| source.simulated);
        let is_asia = is_simulated && self.variables() == asia::network().names();
        is_asia
            .then(|| format!("{} Each row here is a patient drawn from it, so the true graph is known.", asia::ABOUT))
    }

    /// Says that the table's rows were drawn from this network, with the same effect as in [`Self::simulated`].
    pub(super) fn set_network(&mut self, network: &Network) -> Result<(), UnknownName> {
        let columns = Names::new(self.columns());
        let names = network.variables().iter().map(|variable| columns.find(&variable.name).map(str::to_owned));
        self.declare(network, &names.collect::<Result<Vec<_>, _>>()?);
        Ok(())
    }

    /// `columns` holds the column of each variable.
    fn declare(&mut self, network: &Network, columns: &[String]) {
        for (variable, column) in network.variables().iter().zip(columns) {
            self.setup.choices.column(column).treatment = Treatment::Declared(variable.states.clone());
        }
        self.known_graph = Some(Arc::new(graph_of(network, columns)));
    }
}

/// The edges of a network, with a name for each variable.
pub(super) fn graph_of(network: &Network, names: &[String]) -> KnownGraph {
    KnownGraph::from_edges(network.edges().into_iter().map(|(from, to)| (names[from].as_str(), names[to].as_str())))
}
