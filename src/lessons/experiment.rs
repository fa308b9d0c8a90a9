//! The experiment of the paper's section 5: learning curves under each kind of prior.

use itertools::Itertools;
use rand::{Rng, SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::{
    Curves, ROWS,
    curves::Run,
    learn::{data, domain},
    pictures::kind,
};
use crate::{
    crew::{Common, Crew, Piece},
    discovery::{self, Belief, Knowledge, Method, Score, Scores, Settings},
    figure::EdgeKind,
    job::{Context, Job},
    network::{Network, asia},
};

/// The per cent of ordered pairs that the oracle tells of.
pub const SHARES: [u8; 5] = [10, 25, 50, 75, 100];
/// As in the paper.
const TRIALS: usize = 5;
/// Up to this many variables, a discovery is too quick to share out, so whole tables go to the workers.
const SMALL: usize = 12;

/// A kind of prior.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Prior {
    /// No beliefs.
    Uniform,
    /// Risk factors, diseases and symptoms. Only Asia has it.
    Domain,
    /// The order of the ends of true edges.
    Order,
    /// Which edges there are.
    Edge,
    /// No beliefs, over DAGs.
    UniformDags,
    /// Which edges there are, over DAGs.
    EdgeDags,
}

impl Prior {
    /// Each, in the order of a legend.
    pub const ALL: [Self; 6] =
        [Self::Uniform, Self::Domain, Self::Order, Self::Edge, Self::UniformDags, Self::EdgeDags];

    /// Its name.
    pub fn name(self) -> &'static str {
        match self {
            Self::Uniform => "Uniform",
            Self::Domain => "Domain order",
            Self::Order => "Oracle order",
            Self::Edge => "Oracle edges",
            Self::UniformDags => "Uniform over DAGs",
            Self::EdgeDags => "Oracle edges over DAGs",
        }
    }

    /// Whether it is sampled over DAGs.
    pub fn is_over_dags(self) -> bool {
        matches!(self, Self::UniformDags | Self::EdgeDags)
    }

    /// With an oracle that tells of this per cent of the pairs, if it has an oracle.
    pub fn told(self, share: u8) -> Condition {
        Condition {
            prior: self,
            share: if matches!(self, Self::Order | Self::Edge | Self::EdgeDags) { share } else { 0 },
        }
    }
}

/// One learning curve.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Condition {
    /// The kind of prior.
    pub prior: Prior,
    /// The oracle's share in per cent, or 0.
    pub share: u8,
}

impl std::fmt::Display for Condition {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.prior.name())?;
        if self.share > 0 { write!(f, ", {}%", self.share) } else { Ok(()) }
    }
}

/// Every condition on every table of every trial.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Experiment {
    /// The truth.
    pub network: Network,
    /// The priors.
    pub conditions: Vec<Condition>,
    /// The numbers of rows.
    pub sizes: Vec<usize>,
    /// How often the rows and the oracle's pairs are drawn afresh.
    pub trials: usize,
    /// Decides those draws.
    pub seed: u64,
    /// The family score.
    pub score: Score,
}

impl Experiment {
    /// The oracle's priors at these shares, beside the uniform one, in five trials.
    pub fn new(network: Network, shares: &[u8], seed: u64, score: Score) -> Self {
        let priors = Prior::ALL.into_iter().filter(|&prior| prior != Prior::Domain || network == asia::network());
        let conditions = priors.flat_map(|prior| shares.iter().map(move |&share| prior.told(share))).dedup().collect();
        let sizes = ROWS.into_iter().filter(|&rows| rows <= 5_000).collect();
        Self { network, conditions, sizes, trials: TRIALS, seed, score }
    }

    /// Asia at every share. Sampling DAGs takes nearly all the time, so that is done at the shares of the paper's Fig.
    /// 4.
    pub fn asia(seed: u64, score: Score) -> Self {
        let mut experiment = Self::new(asia::network(), &SHARES, seed, score);
        experiment
            .conditions
            .retain(|condition| condition.prior != Prior::EdgeDags || matches!(condition.share, 25 | 100));
        experiment
    }

    /// The shares at which it has a prior, from the least.
    pub fn shares(&self, prior: Prior) -> Vec<u8> {
        SHARES.into_iter().filter(|&share| self.conditions.contains(&prior.told(share))).collect()
    }

    /// How many discoveries it makes.
    pub fn runs(&self) -> usize {
        self.conditions.len() * self.sizes.len() * self.trials
    }

    /// Roughly the seconds that it takes on a laptop.
    pub fn seconds(&self) -> Result<f64, discovery::Error> {
        let names = self.network.names();
        let plans = self.conditions.iter().cartesian_product(&self.sizes).map(|(condition, &rows)| {
            let shape = discovery::Shape { rows, variables: names.len(), measurements: 0 };
            discovery::plan(&names, shape, &Knowledge::default(), &self.settings(*condition, 0))
                .map(|plan| plan.seconds)
        });
        Ok(plans.sum::<Result<f64, _>>()? * self.trials as f64)
    }

    fn settings(&self, condition: Condition, seed: u64) -> Settings {
        let method = if condition.prior.is_over_dags() { Method::DagMcmc } else { Method::Auto };
        // A mean over trials needs less precision from each than one discovery does.
        let (chains, tolerance, samples, thinning, burn_in) = (2, 0.05, 1_000, 1, 6 * self.network.variables().len());
        Settings {
            score: self.score,
            method,
            seed,
            chains,
            tolerance,
            samples,
            thinning,
            burn_in,
            ancestry_draws: 0,
            ..Settings::default()
        }
    }

    /// What a condition believes. `pairs` has every ordered pair, in the order that the oracle tells of them.
    pub fn knowledge(&self, condition: Condition, pairs: &[(usize, usize)]) -> Knowledge {
        let told = pairs[..(pairs.len() * usize::from(condition.share) + 50) / 100].iter();
        let told = told.map(|&(from, to)| (from, to, kind(&self.network, from, to)));
        let belief = |(from, to, kind)| Belief { from, to, belief: f64::from(kind == EdgeKind::True) };
        let none = Knowledge::default();
        match condition.prior {
            Prior::Uniform | Prior::UniformDags => none,
            Prior::Domain => Knowledge { order: domain(), ..none },
            Prior::Order => {
                Knowledge { order: told.filter(|told| told.2 != EdgeKind::False).map(belief).collect(), ..none }
            }
            Prior::Edge | Prior::EdgeDags => Knowledge { edges: told.map(belief).collect(), ..none },
        }
    }
}

/// The conditions over orders, or those over DAGs, on one table.
#[derive(Serialize, Deserialize)]
pub(super) struct Trial {
    trial: usize,
    rows: usize,
    over_dags: bool,
}

impl Trial {
    async fn discover(self, experiment: &Experiment, crew: &Crew) -> Result<Vec<Run>, discovery::Error> {
        let mut random = ChaCha8Rng::seed_from_u64(experiment.seed);
        random.set_stream(self.trial as u64);
        let seed = random.next_u64();
        let variables = 0..experiment.network.variables().len();
        let mut pairs = variables.clone().cartesian_product(variables).filter(|(from, to)| from != to).collect_vec();
        pairs.shuffle(&mut random);

        let data = data(&experiment.network, self.rows, seed)?;
        let (mut scored, mut runs) = (None, Vec::new());
        let conditions =
            experiment.conditions.iter().filter(|condition| condition.prior.is_over_dags() == self.over_dags);
        for &condition in conditions.clone() {
            let crew = crew.within("", runs.len(), conditions.clone().count());
            let (knowledge, settings) = (experiment.knowledge(condition, &pairs), experiment.settings(condition, seed));
            let key = Scores::key(&data, &knowledge, &settings);
            let scores = match scored.take().filter(|(scored, _)| *scored == key) {
                Some((_, scores)) => scores,
                None => Scores::compute(&data, &knowledge, &settings, &crew).await?,
            };
            let posterior = discovery::posterior(&scores, &knowledge, &settings, &crew, &|_| ()).await?;
            runs.push(Run::new(condition, self.rows, &posterior));
            scored = Some((key, scores));
        }
        Ok(runs)
    }
}

impl Piece for Trial {
    type Common = Experiment;
    type Output = Result<Vec<Run>, String>;

    fn run(self, experiment: &Experiment) -> Self::Output {
        pollster::block_on(self.discover(experiment, &Crew::alone())).map_err(|error| error.to_string())
    }
}

/// Why the experiment stopped.
#[derive(Debug, thiserror::Error)]
#[error("the experiment cannot run on this network: {0}")]
pub struct Error(String);

impl Job for Experiment {
    const NAME: &'static str = "experiment";
    const GROUP: &'static str = "lessons";
    type Output = Curves;
    type Error = Error;

    async fn run(self, context: &Context, partial: &dyn Fn(&Curves)) -> Result<Curves, Error> {
        let mut curves = Curves::new(self.clone());
        let experiment = Common::new(self);
        // The quicker conditions, over orders, come first.
        let passes = experiment.conditions.iter().map(|condition| condition.prior.is_over_dags()).sorted().dedup();
        for (over_dags, trial) in passes.cartesian_product(0..experiment.trials) {
            let stage = format!(
                "Trial {} of {}, over {}",
                trial + 1,
                experiment.trials,
                if over_dags { "DAGs" } else { "orders" }
            );
            let crew = context.crew.within(&stage, trial, experiment.trials);
            let tables = experiment.sizes.iter().map(|&rows| Trial { trial, rows, over_dags });
            if experiment.network.variables().len() <= SMALL {
                for runs in crew.map("", &experiment, tables.collect()).await {
                    curves.runs.extend(runs.map_err(Error)?);
                }
                partial(&curves);
            } else {
                for (index, table) in tables.enumerate() {
                    let runs = table.discover(&experiment, &crew.within("", index, experiment.sizes.len())).await;
                    curves.runs.extend(runs.map_err(|error| Error(error.to_string()))?);
                    partial(&curves);
                }
            }
        }
        Ok(curves)
    }
}
