//! Bayesian network discovery with order priors (Oyen, Anderson, Sentz and Anderson-Cook, 2017).
//!
//! [`plan`] says what a run will take, [`Scores`] holds the family scores, and [`posterior`] turns them and some
//! [`Knowledge`] into the probability of every edge. [`discover`] does all three.

mod ancestry;
mod best;
mod blocks;
mod data;
mod draws;
mod effect;
mod error;
mod exact;
mod families;
mod gaps;
mod logs;
mod measured;
mod misled;
mod model;
mod order;
mod plan;
mod posterior;
mod prior;
mod questions;
mod sampler;
mod satellites;
mod scaled;
mod scores;
mod settings;
mod sieve;
mod subsets;
mod tally;

pub(crate) use self::{
    data::Layout,
    effect::{Setting, Way, average, quantile, sizes, sorted},
    gaps::Imputations,
};
pub use self::{
    data::{Column, Data, Shape},
    draws::Draws,
    effect::{Interval, Sign, Size},
    error::Error,
    plan::{Plan, plan},
    posterior::{Ancestry, Dag, Edge, Estimate, LEAST_PROBABILITY, Posterior, Space},
    questions::Question,
    scores::{Scores, Scoring},
    settings::{MOST_PARENTS, Method, ParentPrior, Score, Settings},
};
use self::{model::Model, prior::OrderWeights};
pub use crate::beliefs::{Belief, Contradiction, Knowledge};
use crate::crew::{Crew, PieceKind};

/// What a method is given. Some order has weight under it.
struct Problem<'a> {
    model: Model,
    prior: OrderWeights,
    knowledge: &'a Knowledge,
    settings: &'a Settings,
    /// The result, with nothing found yet.
    blank: Posterior,
}

/// Scores a table and computes its posterior.
pub async fn discover(
    data: &Data,
    knowledge: &Knowledge,
    settings: &Settings,
    crew: &Crew,
) -> Result<Posterior, Error> {
    let scores = Scores::compute(data, knowledge, settings, crew).await?;
    posterior(&scores, knowledge, settings, crew, &|_| ()).await
}

/// Computes the posterior from family scores.
///
/// A sampler passes its running estimate to `partial`. If the crew should stop, it returns what it has, as unconverged.
pub async fn posterior(
    scores: &Scores,
    knowledge: &Knowledge,
    settings: &Settings,
    crew: &Crew,
    partial: &dyn Fn(&Posterior),
) -> Result<Posterior, Error> {
    let names = scores.names();
    let method = plan::choose(names, scores.max_parents(), knowledge, settings)?.method;
    let model = match method {
        Method::Exact => scores.list(knowledge, settings.parent_prior, exact::MARGIN),
        Method::DagMcmc => scores.list(knowledge, settings.parent_prior, sampler::MARGIN),
        _ => scores.split(knowledge, settings.parent_prior, sampler::MARGIN),
    };
    if let Err(stuck) = model.feasible_order(knowledge, (0..names.len()).collect()) {
        return Err(Error::Impossible(names[stuck].clone()));
    }
    let blank = Posterior {
        names: names.to_vec(),
        space: if method == Method::DagMcmc { Space::Dags } else { Space::Orders },
        method,
        all_families: scores.is_complete(),
        converged: false,
        samples: 0,
        edges: Vec::new(),
        adjacencies: Vec::new(),
        ancestry: Ancestry::default(),
        draws: Draws::default(),
        best: Dag::default(),
    };
    let problem = Problem { model, prior: OrderWeights::new(knowledge, names.len()), knowledge, settings, blank };
    let is_misled = scores.scoring().fits_badly() && method != Method::DagMcmc;
    let by_beliefs = is_misled.then(|| misled::by_beliefs_alone(&problem));
    let mixed = |result: &Posterior| by_beliefs.as_ref().map(|other| misled::mixed(result, other));
    let result = match method {
        Method::Exact => exact::run(problem, crew)?,
        _ => sampler::run(problem, crew, &|so_far| partial(mixed(so_far).as_ref().unwrap_or(so_far))).await,
    };
    Ok(mixed(&result).unwrap_or(result))
}

/// The kinds of piece that this module hands out.
pub fn pieces() -> Vec<PieceKind> {
    scores::pieces().into_iter().chain(sampler::pieces()).collect()
}
