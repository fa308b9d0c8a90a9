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
    Data, Error, Knowledge, ParentPrior, Score, Settings, Shape,
    blocks::{self, Blocks},
    families::Families,
    measured::{Measured, curves::Curves, scale},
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
    /// In blocks, every variable costs about what a measurement does.
    pub fn of_blocks(shape: Shape, max_parents: usize) -> Self {
        Self::of(Shape { measurements: shape.variables, ..shape }, max_parents)
    }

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
                * (400.0 * blocks::screened_rows(rows, variables) as f64 + 3.0 * rows as f64);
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

/// How a table was scored.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Scoring {
    /// By the counts of the combinations of its states.
    Counts,
    /// By BGe, with a mean for each combination of its categories.
    Bge,
    /// By a block of features for each variable.
    Blocks {
        /// How many times fewer the rows count, since the model fits badly. It is 1 if it fits.
        temperature: f64,
    },
}

impl Scoring {
    /// Whether the temperature is higher than chance gives a table that fits, but for a rare one.
    pub fn fits_badly(self) -> bool {
        matches!(self, Self::Blocks { temperature: 2.0.. })
    }
}

/// The family scores of every variable.
pub struct Scores {
    names: Vec<String>,
    max_parents: usize,
    is_complete: bool,
    scoring: Scoring,
    source: Lists,
}

impl Scores {
    /// Scores the families of a table. A run that [`plan`] refuses is refused here, before any work.
    pub async fn compute(data: &Data, knowledge: &Knowledge, settings: &Settings, crew: &Crew) -> Result<Self, Error> {
        let shape = data.shape();
        plan(data.names(), shape, knowledge, settings)?;
        if data.layout().groups.is_some() && settings.score != Score::Auto {
            return Err(Error::Data("only the score auto allows for groups".into()));
        }
        let evidence = evidence(data, settings, &|| crew.report("Fitting the columns", 0.0));
        let max_parents = most_parents(&evidence, shape, settings);
        let (scoring, Coverage { complete, pairs, .. }) = match &evidence {
            Evidence::Counts(..) => (Scoring::Counts, Coverage::of(shape, max_parents)),
            Evidence::Measured(_) => (Scoring::Bge, Coverage::of(shape, max_parents)),
            Evidence::Blocks(blocks) => {
                (Scoring::Blocks { temperature: blocks.temperature() }, Coverage::of_blocks(shape, max_parents))
            }
        };
        let scores =
            |source| Self { names: data.names().to_vec(), max_parents, is_complete: complete, scoring, source };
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
        let listings = |max_parents| {
            (0..shape.variables).map(|child| Listing { child, variables: shape.variables, max_parents }).collect()
        };
        if complete {
            return Ok(scores(Lists::ByChild(crew.map(STAGE, &ground, listings(max_parents)).await)));
        }

        let priors = ParentWeights::all(knowledge, shape.variables, settings.parent_prior, max_parents).into_iter();
        let mut searches =
            priors.enumerate().map(|(child, prior)| Search { child, prior, hints: vec![] }).collect_vec();
        if pairs {
            let pairs = match &ground.evidence {
                Evidence::Counts(rows, formula) => Lists::BySet(Complete::count(rows.clone(), *formula, 2, crew).await),
                Evidence::Measured(_) | Evidence::Blocks(_) => {
                    Lists::ByChild(crew.map(STAGE, &ground, listings(2)).await)
                }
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
        let may_be_blocks = settings.score == Score::Auto;
        let searched = !Coverage::of(data.shape(), max_parents).complete
            || (may_be_blocks && !Coverage::of_blocks(data.shape(), max_parents).complete);
        let steering = searched.then_some((edges, strength, before, require, forbid, settings.parent_prior));
        hash_of(&(data, settings.score, settings.ess, settings.max_parents, steering))
    }

    /// The variables' names.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// How the table was scored. The score `auto` chooses that.
    pub fn scoring(&self) -> Scoring {
        self.scoring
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

/// A cap that holds a variable's causes back makes them its effects. So the usual cap gives way where a good graph
/// reaches it, if every family can still be scored.
fn most_parents(evidence: &Evidence, shape: Shape, settings: &Settings) -> usize {
    let usual = settings.most_parents(shape);
    let wider = Settings::default().most_parents(Shape { measurements: shape.variables, ..shape });
    let is_reached = matches!(evidence, Evidence::Blocks(blocks) if blocks.largest_family() >= usual);
    if is_reached && settings.max_parents.is_none() && Coverage::of_blocks(shape, wider).complete {
        wider
    } else {
        usual
    }
}

fn evidence(data: &Data, settings: &Settings, alive: &dyn Fn()) -> Evidence {
    let formula = Formula { score: settings.score, ess: settings.ess };
    if settings.score == Score::Auto
        && let Some(blocks) = Blocks::of(data, alive)
    {
        return Evidence::Blocks(Box::new(blocks));
    }
    if data.shape().measurements == 0 {
        return Evidence::Counts(Rows::new(data), formula);
    }
    let columns = scale::own(data.columns().to_vec());
    Evidence::Measured(Box::new(Measured::new(columns, Curves::default(), formula, alive)))
}

pub(super) fn pieces() -> Vec<PieceKind> {
    vec![PieceKind::of::<complete::Slice>(), PieceKind::of::<Listing>(), PieceKind::of::<Search>()]
}
