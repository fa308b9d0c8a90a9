//! What the user can choose.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Error, Shape};

/// How well a set of parents explains a child.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Score {
    /// One score for categories, ordered scales and measurements, equal for equivalent graphs, that allows for misfit.
    #[default]
    Auto,
    /// Bayesian Dirichlet, equal for equivalent graphs.
    Bdeu,
    /// Bayesian Dirichlet with one imaginary row in every cell.
    K2,
    /// The Bayesian information criterion.
    Bic,
    /// Bayesian Gaussian, equal for equivalent graphs: straight relations between the measurements as they are.
    Bge,
}

impl Score {
    /// Whether it scores states alone, so that measurements must be put in bins.
    pub fn needs_bins(self) -> bool {
        matches!(self, Self::Bdeu | Self::K2 | Self::Bic)
    }
}

/// The prior weight of a parent set, before any belief.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum ParentPrior {
    /// Every number of parents is equally likely.
    #[default]
    BySize,
    /// Every set of parents is equally likely.
    Uniform,
}

/// How the posterior is computed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// Exact where that is quick, and order-mcmc elsewhere.
    #[default]
    Auto,
    /// Sums over all orders.
    Exact,
    /// Samples bucket orders.
    OrderMcmc,
    /// Samples graphs. It estimates another posterior, and takes no knowledge of order.
    DagMcmc,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Auto => "auto",
            Self::Exact => "exact",
            Self::OrderMcmc => "order-mcmc",
            Self::DagMcmc => "dag-mcmc",
        })
    }
}

/// Everything but data and knowledge that decides a result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The family score.
    pub score: Score,
    /// BDeu's equivalent sample size.
    pub ess: f64,
    /// The most parents of one variable. Without it, that is 4, or 8 where most variables are measurements.
    /// The score `auto` also takes 8 for up to 16 variables, if one of them seems to have 4.
    pub max_parents: Option<usize>,
    /// The prior on parent sets.
    pub parent_prior: ParentPrior,
    /// How the posterior is computed.
    pub method: Method,
    /// Seeds the chains and the drawn graphs.
    pub seed: u64,
    /// How many independent chains are compared.
    pub chains: usize,
    /// The steps that each chain discards. A step moves every variable once.
    pub burn_in: usize,
    /// The most samples that each chain takes, or 0 for as many as about a minute's work in all gives. Sampling ends
    /// sooner once the chains agree.
    pub samples: usize,
    /// The steps from one sample to the next.
    pub thinning: usize,
    /// The variables in one bucket of `order-mcmc`, whose orders are summed exactly.
    pub bucket_size: usize,
    /// The chains agree when no edge's Monte Carlo error is above this.
    pub tolerance: f64,
    /// About how many graphs are drawn to estimate ancestry. With 0 there is no ancestry.
    pub ancestry_draws: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            score: Score::default(),
            ess: 1.0,
            max_parents: None,
            parent_prior: ParentPrior::default(),
            method: Method::default(),
            seed: 0,
            chains: 4,
            burn_in: 200,
            samples: 0,
            thinning: 1,
            bucket_size: 6,
            tolerance: 0.01,
            ancestry_draws: 1_000,
        }
    }
}

/// The most that [`Settings::max_parents`] may be.
pub const MOST_PARENTS: usize = 12;

impl Settings {
    /// The most parents of one variable in a table of this shape.
    pub fn most_parents(&self, shape: Shape) -> usize {
        self.max_parents.unwrap_or(shape.usual_parents()).min(MOST_PARENTS).min(shape.variables.saturating_sub(1))
    }

    /// The settings for each of so many runs, whose mean then has the error that these allow.
    pub(crate) fn for_one_of(&self, runs: usize) -> Self {
        Self { tolerance: (self.tolerance * (runs.max(1) as f64).sqrt()).min(self.tolerance.max(1.0)), ..self.clone() }
    }

    /// Refuses a setting that is out of range.
    pub fn check(&self) -> Result<(), Error> {
        let rules = [
            ((1e-6..=1e6).contains(&self.ess), "the equivalent sample size", "from 0.000001 to 1,000,000"),
            (self.max_parents <= Some(MOST_PARENTS), "the most parents", "from 0 to 12"),
            ((2..=64).contains(&self.chains), "the number of chains", "from 2 to 64"),
            (self.burn_in <= 10_000_000, "the burn-in", "from 0 to 10,000,000"),
            (self.samples <= 10_000_000, "the number of samples", "from 0 to 10,000,000"),
            ((1..=10_000).contains(&self.thinning), "the thinning", "from 1 to 10,000"),
            ((1..=16).contains(&self.bucket_size), "the bucket size", "from 1 to 16"),
            ((0.0..=1.0).contains(&self.tolerance), "the tolerance", "from 0 to 1"),
            (self.ancestry_draws <= 100_000, "the number of graphs drawn for ancestry", "from 0 to 100,000"),
        ];
        match rules.into_iter().find(|(holds, ..)| !holds) {
            Some((_, name, allowed)) => Err(Error::Setting { name, allowed }),
            None => Ok(()),
        }
    }
}
