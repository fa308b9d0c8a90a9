//! Family scores: how well each set of parents explains each child. They hold no prior, so they can be reused.

mod binary;
mod complete;
mod counting;
mod judge;
mod listing;
mod search;
mod terms;

use itertools::Itertools;

pub use self::terms::Formula;
use self::{
    binary::Bits,
    complete::Complete,
    counting::Rows,
    judge::{Evidence, Ground},
    listing::Listing,
    search::Search,
};
use super::{
    Data, Error, Knowledge, ParentPrior, Settings, Shape,
    families::Families,
    measured::{self, Measured},
    plan,
    prior::ParentWeights,
    subsets::choose_up_to,
};
use crate::{
    crew::{Common, Crew, PieceKind},
    packed::hash_of,
};

const STAGE: &str = "Scoring families";

/// How much of a table's families can be scored.
pub(super) struct Coverage {
    /// Whether all of them can.
    pub complete: bool,
    /// If not, whether all with two parents can.
    pairs: bool,
    /// The work, as the rows that would be counted in the same time.
    pub row_visits: f64,
    pub sets_kept: f64,
}

impl Coverage {
    pub fn of(Shape { rows, variables, measurements }: Shape, max_parents: usize) -> Self {
        let searched = variables as f64 * ((variables * search::EXTENDED) as f64 + 3.0 * search::CANDIDATE_SETS);
        if measurements > 0 {
            let families = |parents| variables as f64 * choose_up_to(variables - 1, parents);
            let sets = |parents: usize| choose_up_to(variables - measurements, parents + 1);
            let passes = |sets: f64| sets * rows as f64 * (max_parents + measurements) as f64 * 20.0;
            let affordable = |parents| families(parents) <= 6e5 && passes(sets(parents)) <= 3e11;
            let (complete, pairs) = (affordable(max_parents), max_parents >= 2 && affordable(2));
            let scored = if complete { families(max_parents) } else { searched };
            let pairwise = (variables * measurements) as f64
                * (400.0 * measured::screened_rows(rows, variables) as f64 + 3.0 * rows as f64);
            let row_visits = 5_000.0 * scored + passes(sets(max_parents).min(scored)) + pairwise;
            return Self { complete, pairs, row_visits, sets_kept: 2.0 * scored.min(1e6) };
        }
        let sets = |parents: usize| choose_up_to(variables, parents + 1);
        let affordable = |parents, most| sets(parents) <= most && sets(parents) * rows as f64 <= 3e11;
        let visits = |sets: f64| sets * (rows + 1_000) as f64;
        if affordable(max_parents, 3e6) || (variables <= 30 && sets(max_parents) <= 2e7) {
            return Self {
                complete: true,
                pairs: true,
                row_visits: visits(sets(max_parents)),
                sets_kept: sets(max_parents),
            };
        }
        let pairs = max_parents >= 2 && affordable(2, 1.5e7);
        let sets_kept = if pairs { sets(2) } else { 0.0 };
        Self { complete: false, pairs, row_visits: visits(sets_kept + searched), sets_kept }
    }
}

enum Lists {
    BySet(Complete),
    ByChild(Vec<Families>),
}

/// The family scores of every variable.
pub struct Scores {
    names: Vec<String>,
    max_parents: usize,
    is_complete: bool,
    source: Lists,
}

impl Scores {
    /// Scores the families of a table. A run that [`plan`] refuses is refused here, before any work.
    pub async fn compute(data: &Data, knowledge: &Knowledge, settings: &Settings, crew: &Crew) -> Result<Self, Error> {
        let shape = data.shape();
        plan(data.names(), shape, knowledge, settings)?;
        let max_parents = settings.most_parents(shape);
        let Coverage { complete, pairs, .. } = Coverage::of(shape, max_parents);
        let evidence = evidence(data, settings, &|| crew.report("Reading the measurements", 0.0));
        let scores = |source| Self { names: data.names().to_vec(), max_parents, is_complete: complete, source };
        if complete && let Evidence::Counts(rows, formula) = evidence {
            return Ok(scores(Lists::BySet(Complete::count(rows, formula, max_parents, crew).await)));
        }
        // A family's cells take a pass over the bits each, so those pay only for a small family.
        let bits = if let Evidence::Counts(rows, _) = &evidence
            && max_parents <= 5
        {
            Bits::new(rows, 0)
        } else {
            None
        };
        let ground = Common::new(Ground { evidence, bits, max_parents });
        let listings = |max_parents| (0..shape.variables).map(|child| Listing { child, max_parents }).collect();
        if complete {
            return Ok(scores(Lists::ByChild(crew.map(STAGE, &ground, listings(max_parents)).await)));
        }

        let priors = ParentWeights::all(knowledge, shape.variables, settings.parent_prior, max_parents).into_iter();
        let mut searches =
            priors.enumerate().map(|(child, prior)| Search { child, prior, hints: vec![] }).collect_vec();
        if pairs {
            let pairs = match &ground.evidence {
                Evidence::Counts(rows, formula) => Lists::BySet(Complete::count(rows.clone(), *formula, 2, crew).await),
                Evidence::Measured(_) => Lists::ByChild(crew.map(STAGE, &ground, listings(2)).await),
            };
            searches.iter_mut().for_each(|search| search.take_hints(&pairs.weigh(search.child, &search.prior, 0.0)));
        }
        Ok(scores(Lists::ByChild(crew.map("Searching for parents", &ground, searches).await)))
    }

    /// A hash of all that [`Self::compute`] reads, to key a cache. Scores serve every run with the same key.
    ///
    /// Beliefs about order never matter. Other knowledge matters only where it steers a search for parent sets.
    pub fn key(data: &Data, knowledge: &Knowledge, settings: &Settings) -> u64 {
        let max_parents = settings.most_parents(data.shape());
        let Knowledge { edges, before, require, forbid, .. } = knowledge;
        let strength = (!edges.is_empty()).then_some(knowledge.edge_strength);
        let searched = !Coverage::of(data.shape(), max_parents).complete;
        let steering = searched.then_some((edges, strength, before, require, forbid, settings.parent_prior));
        hash_of(&(data, settings.score, settings.ess, max_parents, steering))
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
            Lists::BySet(complete) => Some(complete.get(child, parents)),
            Lists::ByChild(lists) => {
                let same = |(listed, score)| Iterator::eq(listed, parents.iter().copied().sorted()).then_some(score);
                lists[child].iter().find_map(same)
            }
        }
    }

    pub(super) fn max_parents(&self) -> usize {
        self.max_parents
    }

    pub(super) fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// Each variable's families with their priors, heaviest first, thinned where a subset outweighs them by `margin`.
    pub(super) fn weigh(&self, knowledge: &Knowledge, prior: ParentPrior, margin: f64) -> Vec<Families> {
        let priors = ParentWeights::all(knowledge, self.names.len(), prior, self.max_parents);
        priors.iter().enumerate().map(|(child, prior)| self.source.weigh(child, prior, margin)).collect()
    }
}

impl Lists {
    fn weigh(&self, child: usize, prior: &ParentWeights, margin: f64) -> Families {
        match self {
            Self::BySet(complete) => complete.families(child, prior, margin),
            Self::ByChild(lists) => {
                let mut families = lists[child].clone();
                for (weight, (parents, _)) in families.weights.iter_mut().zip(lists[child].iter()) {
                    *weight += prior.log_weight(parents);
                }
                families.sorted().thinned(child, margin)
            }
        }
    }
}

fn evidence(data: &Data, settings: &Settings, alive: &dyn Fn()) -> Evidence {
    let formula = Formula { score: settings.score, ess: settings.ess };
    if data.shape().measurements == 0 {
        return Evidence::Counts(Rows::new(data), formula);
    }
    let (columns, curves) = measured::shape(data.columns(), settings.score, alive);
    Evidence::Measured(Box::new(Measured::new(columns, curves, formula, alive)))
}

pub(super) fn pieces() -> Vec<PieceKind> {
    vec![PieceKind::of::<complete::Slice>(), PieceKind::of::<Listing>(), PieceKind::of::<Search>()]
}
