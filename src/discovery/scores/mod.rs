//! Family scores: how well each set of parents explains each child. They hold no prior, so they can be reused.

mod binary;
mod complete;
mod counting;
mod search;
mod terms;

use itertools::Itertools;

use self::{
    complete::Complete,
    counting::Rows,
    search::{Ground, Search},
    terms::Formula,
};
use super::{
    Data, Error, Knowledge, MOST_PARENTS, ParentPrior, Settings, families::Families, plan, prior::ParentWeights,
    subsets::choose_up_to,
};
use crate::{
    crew::{Common, Crew, PieceKind},
    packed::fingerprint,
};

const STAGE: &str = "Scoring families";

/// How much of a table's families can be scored.
pub(super) struct Coverage {
    /// Whether all of them can.
    pub complete: bool,
    /// If not, whether all with two parents can.
    pairs: bool,
    pub sets_counted: f64,
    pub sets_kept: f64,
}

impl Coverage {
    pub fn of(variables: usize, rows: usize, max_parents: usize) -> Self {
        let sets = |parents: usize| choose_up_to(variables, parents + 1);
        let affordable = |parents, most| sets(parents) <= most && sets(parents) * rows as f64 <= 3e11;
        if affordable(max_parents, 3e6) || (variables <= 27 && sets(max_parents) <= 2e7) {
            return Self { complete: true, pairs: true, sets_counted: sets(max_parents), sets_kept: sets(max_parents) };
        }
        let pairs = max_parents >= 2 && affordable(2, 1.5e7);
        let sets_kept = if pairs { sets(2) } else { 0.0 };
        let searched = variables as f64 * ((variables * search::EXTENDED) as f64 + 3.0 * search::CANDIDATE_SETS);
        Self { complete: false, pairs, sets_counted: sets_kept + searched, sets_kept }
    }
}

enum Lists {
    Complete(Complete),
    Searched(Vec<Families>),
}

/// The family scores of every variable.
pub struct Scores {
    names: Vec<String>,
    max_parents: usize,
    source: Lists,
}

impl Scores {
    /// Scores the families of a table. A run that [`plan`] refuses is refused here, before any work.
    pub async fn compute(data: &Data, knowledge: &Knowledge, settings: &Settings, crew: &Crew) -> Result<Self, Error> {
        plan(data.names(), data.rows(), knowledge, settings)?;
        let max_parents = settings.max_parents.min(data.names().len() - 1);
        let formula = Formula { score: settings.score, ess: settings.ess };
        let (rows, variables) = (Rows::new(data), data.names().len());
        let coverage = Coverage::of(variables, data.rows(), max_parents);
        let source = if coverage.complete {
            Lists::Complete(Complete::count(rows, formula, max_parents, crew).await)
        } else {
            let priors = ParentWeights::all(knowledge, variables, settings.parent_prior, max_parents).into_iter();
            let mut searches =
                priors.enumerate().map(|(child, prior)| Search { child, prior, hints: vec![] }).collect_vec();
            if coverage.pairs {
                let pairs = Complete::count(rows.clone(), formula, 2, crew).await;
                searches.iter_mut().for_each(|search| search.take_hints(&pairs));
            }
            let ground = Common::new(Ground { rows, formula, max_parents });
            Lists::Searched(crew.map("Searching for parents", &ground, searches).await)
        };
        Ok(Self { names: data.names().to_vec(), max_parents, source })
    }

    /// A hash of all that [`Self::compute`] reads, to key a cache. Scores serve every run with the same key.
    ///
    /// Beliefs about order never matter. Other knowledge matters only where it steers a search for parent sets.
    pub fn key(data: &Data, knowledge: &Knowledge, settings: &Settings) -> u64 {
        let max_parents = settings.max_parents.min(data.names().len() - 1).min(MOST_PARENTS);
        let Knowledge { edges, before, require, forbid, .. } = knowledge;
        let strength = (!edges.is_empty()).then_some(knowledge.edge_strength);
        let searched = !Coverage::of(data.names().len(), data.rows(), max_parents).complete;
        let steering = searched.then_some((edges, strength, before, require, forbid, settings.parent_prior));
        fingerprint(&(data, settings.score, settings.ess, max_parents, steering))
    }

    /// The variables' names.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The natural log score of one family, without any prior, if it was scored.
    pub fn get(&self, child: usize, parents: &[usize]) -> Option<f64> {
        let family = || parents.iter().chain([&child]);
        if parents.len() > self.max_parents || !family().all_unique() || family().any(|&at| at >= self.names.len()) {
            return None;
        }
        match &self.source {
            Lists::Complete(complete) => Some(complete.get(child, parents)),
            Lists::Searched(lists) => {
                let same = |(listed, score)| Iterator::eq(listed, parents.iter().copied().sorted()).then_some(score);
                lists[child].iter().find_map(same)
            }
        }
    }

    pub(super) fn max_parents(&self) -> usize {
        self.max_parents
    }

    pub(super) fn is_complete(&self) -> bool {
        matches!(self.source, Lists::Complete(_))
    }

    /// Each variable's families with their priors, heaviest first, thinned where a subset outweighs them by `margin`.
    pub(super) fn weigh(&self, knowledge: &Knowledge, prior: ParentPrior, margin: f64) -> Vec<Families> {
        let priors = ParentWeights::all(knowledge, self.names.len(), prior, self.max_parents);
        let weigh = |(child, prior): (usize, &ParentWeights)| match &self.source {
            Lists::Complete(complete) => complete.families(child, prior, margin),
            Lists::Searched(lists) => {
                let mut families = Families::new(self.max_parents);
                for (parents, score) in lists[child].iter() {
                    let weight = score + prior.log_weight(parents.clone());
                    if weight.is_finite() {
                        families.push(parents, weight);
                    }
                }
                families.sorted().thinned(child, margin)
            }
        };
        priors.iter().enumerate().map(weigh).collect()
    }
}

pub(super) fn pieces() -> Vec<PieceKind> {
    vec![PieceKind::of::<complete::Slice>(), PieceKind::of::<Search>()]
}
