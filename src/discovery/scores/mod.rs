//! Family scores: how well each set of parents explains each child. They hold no prior, so they can be reused.

mod binary;
mod complete;
mod counting;
mod coverage;
mod found;
mod judge;
mod listing;
mod search;
mod terms;

use itertools::Itertools;

use self::{
    binary::Bits,
    complete::Complete,
    counting::Rows,
    found::Found,
    judge::{Evidence, Ground},
    listing::Listing,
    search::Search,
};
pub use self::{coverage::Coverage, terms::Formula};
use super::{
    Data, Error, Knowledge, ParentPrior, Score, Settings, Shape,
    blocks::Blocks,
    families::Families,
    measured::{Measured, curves::Curves, scale},
    model::Model,
    plan,
    prior::ParentWeights,
    satellites::{Additions, Satellites},
};
use crate::{
    crew::{Common, Crew, PieceKind},
    packed::hash_of,
};

const STAGE: &str = "Scoring families";
/// Sums reach this many nats past the margin, to take in the thinned supersets of families just short of the best.
const DEPTH_PAST_MARGIN: f64 = 6.0;
/// Satellites come with their bases, so a sum over those can end sooner.
const DEPTH_OF_BASES: f64 = 11.0;

enum Lists {
    BySet(Complete),
    ByChild(Vec<Found>),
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
            searches.iter_mut().for_each(|search| search.take_hints(&pairs.list(search.child, &search.prior, 0.0)));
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
            Lists::ByChild(lists) => lists[child].score(parents),
        }
    }

    pub(super) fn max_parents(&self) -> usize {
        self.max_parents
    }

    pub(super) fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// The model that lists every family, thinned where a subset outweighs them by `margin`.
    pub(super) fn list(&self, knowledge: &Knowledge, prior: ParentPrior, margin: f64) -> Model {
        let priors = ParentWeights::all(knowledge, self.names.len(), prior, self.max_parents);
        let lists = priors.iter().enumerate().map(|(child, prior)| self.source.list(child, prior, margin));
        Model::new(lists.collect(), margin + DEPTH_PAST_MARGIN)
    }

    /// The same model, which lists only the bases.
    pub(super) fn split(&self, knowledge: &Knowledge, prior: ParentPrior, margin: f64) -> Model {
        let priors = ParentWeights::all(knowledge, self.names.len(), prior, self.max_parents);
        let split = |(child, prior): (usize, &ParentWeights)| match &self.source {
            Lists::BySet(complete) => {
                Satellites::split(&complete.families(child, prior, margin), &Additions::default())
            }
            Lists::ByChild(lists) => lists[child].split(child, prior, margin),
        };
        let (bases, satellites) = priors.iter().enumerate().map(split).unzip();
        Model::new(bases, DEPTH_OF_BASES).with(satellites)
    }
}

impl Lists {
    fn list(&self, child: usize, prior: &ParentWeights, margin: f64) -> Families {
        match self {
            Self::BySet(complete) => complete.families(child, prior, margin),
            Self::ByChild(lists) => lists[child].list(child, prior, margin),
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
