//! The study of a table.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    common::{Edge, KnownGraph, Priors, Stored},
    table::{Choices, Sheets},
};
use crate::{
    analysis::{Study, discover as live},
    discovery,
    saved::convert::{Opened, Stores, choice, record},
};

choice! {
    /// How well a set of parents explains a child.
    Score: discovery::Score {
        /// One score for categories, ordered scales and measurements, equal for equivalent graphs.
        Auto,
        /// Bayesian Dirichlet, equal for equivalent graphs.
        Bdeu,
        /// Bayesian Dirichlet with one imaginary row in every cell.
        K2,
        /// The Bayesian information criterion.
        Bic,
        /// Bayesian Gaussian: straight relations between the measurements as they are.
        Bge,
    }
}

choice! {
    /// The prior weight of a parent set, before any belief.
    ParentPrior: discovery::ParentPrior {
        /// Every number of parents is equally likely.
        BySize,
        /// Every set of parents is equally likely.
        Uniform,
    }
}

choice! {
    /// How the posterior is computed.
    Method: discovery::Method {
        /// Exact where that is quick, and order-mcmc elsewhere.
        Auto,
        /// Sums over all orders.
        Exact,
        /// Samples bucket orders.
        OrderMcmc,
        /// Samples graphs. It estimates another posterior, and takes no knowledge of order.
        DagMcmc,
    }
}

record! {
    /// Everything but data and knowledge that decides a result.
    #[serde(default)]
    DiscoverSettings: discovery::Settings {
        /// The family score.
        score: Score,
        /// BDeu's equivalent sample size.
        ess: f64,
        /// The most parents of one variable. Without it, that is 4, or 8 where most variables are measurements.
        max_parents: Option<usize>,
        /// The prior on parent sets.
        parent_prior: ParentPrior,
        /// How the posterior is computed.
        method: Method,
        /// Seeds the chains and the drawn graphs.
        seed: u64,
        /// How many independent chains are compared.
        chains: usize,
        /// The steps that each chain discards. A step moves every variable once.
        burn_in: usize,
        /// The most samples that each chain takes, or 0 for as many as about a minute's work in all gives. Sampling
        /// ends sooner once the chains agree.
        samples: usize,
        /// The steps from one sample to the next.
        thinning: usize,
        /// The variables in one bucket of `order-mcmc`, whose orders are summed exactly.
        bucket_size: usize,
        /// The chains agree when no edge's Monte Carlo error is above this.
        tolerance: f64,
        /// About how many graphs are drawn to estimate ancestry. With 0 there is no ancestry.
        ancestry_draws: usize,
    }
}

impl Default for DiscoverSettings {
    fn default() -> Self {
        Self::of(&discovery::Settings::default())
    }
}

choice! {
    /// Which posterior a result is.
    Space: discovery::Space {
        /// Summed over orders, so a graph counts once for each order that it fits (the paper's Eq. 5).
        Orders,
        /// Summed over graphs, each counted once (Eq. 4).
        Dags,
    }
}

record! {
    /// How probable it is that a directed path leads from one variable to another, from drawn graphs.
    Ancestry: discovery::Ancestry {
        /// How many graphs were drawn. With none, the matrices are empty.
        draws: usize,
        /// The probabilities in thousandths, row by row, with the ancestor as row.
        thousandths: Vec<u16>,
        /// Their standard errors, in the same form.
        error_thousandths: Vec<u16>,
    }
}

record! {
    /// Graphs drawn from the posterior.
    #[derive(Default)]
    Draws: discovery::Draws {
        /// For each variable, the sets of parents that it has in some graph, each ascending.
        families: Vec<Vec<Vec<usize>>>,
        /// For each graph, the index of each variable's set.
        graphs: Vec<Vec<usize>>,
    }
}

choice! {
    /// How two joined variables move together.
    Sign: discovery::Sign {
        /// They rise together.
        Positive,
        /// One falls as the other rises.
        Negative,
        /// A curve holds over twice as much as a line.
        Curved,
        /// One has states in no order, or no slope is clear.
        None,
    }
}

record! {
    /// The strength of one link, given the child's other parents in the best graph.
    LinkSize: discovery::Size {
        /// The lower index of the two variables.
        one: usize,
        /// The higher.
        other: usize,
        /// How they move together.
        sign: Sign,
        /// Their partial correlation by ranks, from 0 to 1.
        correlation: f64,
    }
}

record! {
    /// One graph without a cycle.
    Dag: discovery::Dag {
        /// Each variable's parents, ascending.
        parents: Vec<Vec<usize>>,
        /// The natural log of its weight: family scores, parent prior and beliefs.
        log_score: f64,
    }
}

record! {
    /// What the data and the knowledge say about the graph.
    Posterior: discovery::Posterior {
        /// The variables. Everything else refers to them by index.
        names: Vec<String>,
        /// Which posterior this is.
        space: Space,
        /// The method that ran, never `auto`.
        method: Method,
        /// Whether every parent set was scored, and not only those that a search found or the caller gave.
        all_families: bool,
        /// Whether the result is exact, or its chains agree. Otherwise it must not be trusted.
        converged: bool,
        /// The samples taken, over all chains. An exact run takes none.
        samples: usize,
        /// Every edge of probability 1e-6 or more, by parent and then child.
        edges: Vec<Edge>,
        /// For a pair that has some probability in both directions, that of either with its own error, by the lower
        /// index.
        #[serde(default)]
        adjacencies: Vec<Edge>,
        /// The probabilities of ancestry. A partial result has none.
        ancestry: Ancestry,
        /// Some of the graphs that were drawn for that.
        #[serde(default)]
        draws: Draws,
        /// The best single graph found.
        best: Dag,
    }
}

record! {
    /// The file of observations.
    TableFile: live::TableFile {
        /// Its path, or what it was simulated from.
        name: String,
        /// The SHA-256 of its bytes, in hex.
        sha256: String,
        /// Whether its rows were drawn from a network, and not read from a file.
        simulated: bool,
        /// Its cells. An analysis that was exported for sharing has none.
        sheets: Option<Sheets>,
    }
}

record! {
    /// Everything but the table that decides a result.
    DiscoverSetup: live::Setup {
        /// How cells become states.
        choices: Choices,
        /// What the user believes or knows.
        priors: Priors,
        /// λ, the strength of beliefs about order.
        order_strength: f64,
        /// λ′, the strength of beliefs about edges.
        edge_strength: f64,
        /// The score, the method and the seed.
        settings: DiscoverSettings,
    }
}

record! {
    /// The result of one run.
    Discovery: live::Discovery {
        /// The hash of the table that it is about.
        table_sha256: String,
        /// The choices, beliefs and settings that gave it.
        setup: DiscoverSetup,
        /// The number of rows that were used.
        rows: usize,
        /// The number of imputations that it pools, or 0 for a table without gaps.
        imputations: usize,
        /// Why the method was chosen.
        reason: String,
        /// What was done to the table and the beliefs. They name columns and lines, and never a cell's value.
        notes: Vec<String>,
        /// The probabilities.
        posterior: Posterior,
        /// The sign and the size of each link that is not faint, by its ends.
        #[serde(default)]
        sizes: Vec<LinkSize>,
    }
}

record! {
    /// The results of runs that differ only in the strength of the beliefs.
    Sweep: live::Sweep {
        /// The hash of the table that it is about.
        table_sha256: String,
        /// The choices, beliefs and settings that gave it. Its own strengths play no part.
        setup: DiscoverSetup,
        /// Each value of λ and λ′, ascending, with its result.
        runs: Vec<(f64, Posterior)>,
    }
}

/// A table, what is believed about it, and what was found.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct DiscoverStudy {
    /// The table.
    pub source: Option<TableFile>,
    /// The choices, beliefs and settings as they stand.
    pub setup: DiscoverSetup,
    /// A graph to compare the result with.
    pub known_graph: Option<KnownGraph>,
    /// The probability from which an edge counts as found.
    pub threshold: f64,
    /// The last result.
    pub result: Option<Stored<Discovery>>,
    /// The last result without any belief.
    pub baseline: Option<Discovery>,
    /// The last results over a range of strengths.
    pub sweep: Option<Sweep>,
}

impl Stores<live::DiscoverStudy> for DiscoverStudy {
    fn of(study: &live::DiscoverStudy) -> Self {
        let live::DiscoverStudy { source, setup, known_graph, threshold, result, baseline, sweep, inspection: _ } =
            study;
        Self {
            source: Stores::of(source),
            setup: Stores::of(setup),
            known_graph: Stores::of(known_graph),
            threshold: *threshold,
            result: Stored::of(result, study.inputs_hash()),
            baseline: baseline.as_ref().map(|baseline| Stores::of(&baseline.0)),
            sweep: Stores::of(sweep),
        }
    }

    fn open(self) -> Opened<live::DiscoverStudy> {
        let (result, is_current) = Stored::open(self.result)?;
        let baseline: Option<live::Discovery> = self.baseline.open()?;
        let study = live::DiscoverStudy {
            source: self.source.open()?,
            setup: self.setup.open()?,
            known_graph: self.known_graph.open()?,
            threshold: self.threshold,
            result,
            baseline: baseline.map(|baseline| Arc::new(live::Baseline(baseline))),
            sweep: self.sweep.open()?,
            inspection: live::Unsaved::default(),
        };
        Ok(study.current_if(is_current))
    }
}
