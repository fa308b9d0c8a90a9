//! Turns a study's inputs into previews and results.

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
    rc::Rc,
    sync::Arc,
};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Baseline, DiscoverStudy, Discovery, Error, Inspection, QUICK_SECONDS, Setup, Sweep};
use crate::{
    analysis::Area,
    beliefs::Knowledge,
    crew::Crew,
    discovery::{
        self, Column, Data, Imputations, Layout, Method, Plan, Posterior, Score, Scores, Scoring, Settings, Shape,
    },
    job::{Context, Job},
    packed::hash_of,
    table::{ColumnKind, MISSING, Prepared, Table, Variable},
};

/// Up to this many variables, the scores of every imputation are small enough to keep for the next run.
const SMALL_TABLE: usize = 30;
/// A run that should be quick passes on none of its first results so far. Drawing them would slow it by a quarter.
const QUIET_ROUNDS: usize = 24;
/// Past so many variables, a chain can stay in one mode for longer than it runs.
const MANY_VARIABLES: usize = 100;

impl DiscoverStudy {
    /// A copy that is cheap to send to a worker.
    pub(super) fn inputs(&self) -> Self {
        Self { source: self.source.clone(), setup: self.setup.clone(), ..Self::default() }
    }

    fn table_sha256(&self) -> String {
        self.source.as_ref().map(|source| source.sha256.clone()).unwrap_or_default()
    }

    /// The prepared table, and the key under which it is kept.
    pub(super) fn prepare_once(&self, context: &Context) -> Result<(Rc<Prepared>, u64), Error> {
        self.check()?;
        let grid = self.sheets().ok_or(Error::NoTable)?.grid(self.setup.choices.sheet);
        let key = hash_of(&(grid, self.setup.choices_in_force(), self.setup.recognition()));
        if let Some(prepared) = context.cache.get(key) {
            return Ok((prepared, key));
        }
        context.crew.report("Reading the table", 0.0);
        Ok((context.cache.put(key, self.prepare()?), key))
    }

    /// The variables of its prepared table, or why that cannot be used.
    pub(super) fn table_of<'a>(&self, prepared: &'a Prepared) -> Result<&'a Table, Error> {
        let file = || self.source.as_ref().map(|source| source.name.clone()).unwrap_or_default();
        prepared.table.as_ref().map_err(|cause| Error::Table { file: file(), cause: cause.clone() })
    }
}

/// Finds what each column is.
#[derive(Serialize, Deserialize)]
pub struct Inspect(DiscoverStudy);

impl Inspect {
    /// The job for a study as it stands.
    pub fn new(study: &DiscoverStudy) -> Self {
        Self(study.inputs())
    }
}

impl Job for Inspect {
    const NAME: &'static str = "inspect";
    const GROUP: &'static str = Area::Discover.name();
    type Output = Inspection;
    type Error = Error;

    async fn run(self, context: &Context, _partial: &dyn Fn(&Inspection)) -> Result<Inspection, Error> {
        let preview = self.0.prepare_once(context)?.0.preview.clone();
        Ok(Inspection {
            table_sha256: self.0.table_sha256(),
            choices: self.0.setup.choices_in_force(),
            recognition: self.0.setup.recognition(),
            preview,
        })
    }
}

/// Computes the probability of every edge.
#[derive(Serialize, Deserialize)]
pub struct Discover(DiscoverStudy);

impl Discover {
    /// The job for a study as it stands.
    pub fn new(study: &DiscoverStudy) -> Self {
        Self(study.inputs())
    }
}

impl Job for Discover {
    const NAME: &'static str = "discover";
    const GROUP: &'static str = Area::Discover.name();
    type Output = Discovery;
    type Error = Error;

    async fn run(self, context: &Context, partial: &dyn Fn(&Discovery)) -> Result<Discovery, Error> {
        let run = Run::new(&self.0, context)?;
        let outcome = run.outcome(&self.0.setup.settings, partial).await?;
        let alive = || context.crew.report("Measuring the links", 1.0);
        let sizes = discovery::sizes(self.0.table_of(&run.prepared)?, &outcome.posterior, &alive);
        Ok(Discovery { sizes, ..outcome })
    }
}

/// Computes the same without any belief, soft or hard.
#[derive(Serialize, Deserialize)]
pub struct WithoutBeliefs(DiscoverStudy);

impl WithoutBeliefs {
    /// The job for a study as it stands.
    pub fn new(study: &DiscoverStudy) -> Self {
        let mut inputs = study.inputs();
        inputs.setup.priors = Arc::default();
        Self(inputs)
    }
}

impl Job for WithoutBeliefs {
    const NAME: &'static str = "without-beliefs";
    const GROUP: &'static str = Area::Discover.name();
    type Output = Baseline;
    type Error = Error;

    async fn run(self, context: &Context, _partial: &dyn Fn(&Baseline)) -> Result<Baseline, Error> {
        Run::new(&self.0, context)?.outcome(&without_ancestry(&self.0.setup), &|_| ()).await.map(Baseline)
    }
}

/// Computes the same at each of [`Self::STRENGTHS`], for λ and λ′ alike. Hard knowledge holds throughout.
#[derive(Serialize, Deserialize)]
pub struct SweepStrengths(DiscoverStudy);

impl SweepStrengths {
    /// From no effect to odds that few tables can overcome.
    pub const STRENGTHS: [f64; 10] = [0.0, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0];

    /// The job for a study as it stands.
    pub fn new(study: &DiscoverStudy) -> Self {
        Self(study.inputs())
    }
}

impl Job for SweepStrengths {
    const NAME: &'static str = "sweep-strengths";
    const GROUP: &'static str = Area::Discover.name();
    type Output = Sweep;
    type Error = Error;

    async fn run(self, context: &Context, _partial: &dyn Fn(&Sweep)) -> Result<Sweep, Error> {
        let run = Run::new(&self.0, context)?;
        let settings = without_ancestry(&self.0.setup);
        let mut results = Self::STRENGTHS.map(|_| Vec::new());
        let steps = run.tables.len() * results.len();
        // Tables are the outer loop, so that each is scored once.
        for (step, (table, index)) in (0..run.tables.len()).cartesian_product(0..results.len()).enumerate() {
            let strength = Self::STRENGTHS[index];
            let knowledge = Knowledge { order_strength: strength, edge_strength: strength, ..run.knowledge.clone() };
            let crew = context.crew.within("Varying the strength", step, steps);
            results[index].push(run.posterior(table, &knowledge, &settings, &crew, &|_| ()).await?);
        }
        let runs = Self::STRENGTHS.into_iter().zip(results.map(|results| run.pool(results))).collect();
        Ok(Sweep { table_sha256: self.0.table_sha256(), setup: self.0.setup.clone(), runs })
    }
}

fn without_ancestry(setup: &Setup) -> Settings {
    Settings { ancestry_draws: 0, ..setup.settings.clone() }
}

/// The latest scores, each under its key.
#[derive(Default)]
struct ScoreCache(RefCell<VecDeque<(u64, Rc<Scores>)>>);

/// A study that is known to be fit to run.
struct Run<'a> {
    study: &'a DiscoverStudy,
    context: &'a Context,
    prepared: Rc<Prepared>,
    /// The table or, if it has gaps, its imputations.
    tables: Rc<Vec<Data>>,
    /// For each of their variables, its position in the prepared table.
    positions: Vec<usize>,
    scores: Rc<ScoreCache>,
    knowledge: Knowledge,
    plan: Plan,
    notes: Vec<String>,
    /// How each table has been scored so far.
    scorings: RefCell<Vec<Scoring>>,
}

impl<'a> Run<'a> {
    fn new(study: &'a DiscoverStudy, context: &'a Context) -> Result<Self, Error> {
        let (prepared, key) = study.prepare_once(context)?;
        let table = study.table_of(&prepared)?;
        let (mut positions, settings) = ((0..table.variables.len()).collect_vec(), &study.setup.settings);
        let measurements = table.variables.iter().filter(|variable| variable.measurements.is_some()).count();
        if measurements > 0 {
            // So that not even a sampler's answer depends on the order of the columns.
            positions.sort_by_key(|&position| &table.variables[position].name);
        }
        let variables = positions.iter().map(|&position| &table.variables[position]).collect_vec();
        let names = variables.iter().map(|variable| variable.name.clone()).collect_vec();
        let resolved = study.setup.resolve(study.columns(), &names)?;
        let shape = Shape { rows: table.rows(), variables: names.len(), measurements };
        let plan =
            discovery::plan(&names, shape, &resolved.knowledge, &settings.for_one_of(prepared.preview.imputations))?;

        let key = hash_of(&(key, settings.seed, settings.score == Score::Bge));
        let tables = match context.cache.get(key) {
            Some(tables) => tables,
            None => {
                let scales = variables.iter().positions(|variable| variable.is_scale).collect();
                let layout = Layout { scales, groups: table.groups.clone() };
                let columns = variables.into_iter().map(column_of).collect();
                context
                    .cache
                    .put(key, complete(names, columns, &layout, prepared.preview.imputations, settings, &context.crew)?)
            }
        };
        let scores = context.cache.get(key).unwrap_or_else(|| context.cache.put(key, ScoreCache::default()));
        let notes = prepared.preview.notes().into_iter().chain(resolved.note).collect();
        Ok(Self {
            study,
            context,
            prepared,
            tables,
            positions,
            scores,
            knowledge: resolved.knowledge,
            plan,
            notes,
            scorings: RefCell::default(),
        })
    }

    async fn outcome(&self, settings: &Settings, partial: &dyn Fn(&Discovery)) -> Result<Discovery, Error> {
        let (count, crew) = (self.tables.len(), &self.context.crew);
        let quiet = Cell::new(if self.plan.seconds * count as f64 <= QUICK_SECONDS { QUIET_ROUNDS } else { 0 });
        let mut results = Vec::new();
        for table in 0..count {
            let stage = format!("Imputation {} of {count}", table + 1);
            let crew = if count == 1 { crew.clone() } else { crew.within(&stage, table, count) };
            // Pooling takes as long as a round, so only the first table shows its rounds.
            let so_far = |running: &Posterior| match quiet.get() {
                _ if table > 0 => {}
                0 => partial(&self.pooled(vec![running.clone()])),
                rounds => quiet.set(rounds - 1),
            };
            if table > 0 && self.plan.method != Method::Exact {
                partial(&self.pooled(results.clone()));
            }
            match self.posterior(table, &self.knowledge, settings, &crew, &so_far).await {
                Ok(posterior) => results.push(posterior),
                Err(discovery::Error::Stopped) if table > 0 => break,
                Err(error) => return Err(error.into()),
            }
            if crew.should_stop() {
                break;
            }
        }
        Ok(self.pooled(results))
    }

    /// The mean of some results, with the variables in the table's order.
    fn pool(&self, results: Vec<Posterior>) -> Posterior {
        let pooled = match <[_; 1]>::try_from(results) {
            Ok([only]) => only,
            Err(results) => Posterior::pool(&results).expect("there is a table"),
        };
        if self.positions.is_sorted() { pooled } else { pooled.renumbered(&self.positions) }
    }

    fn pooled(&self, results: Vec<Posterior>) -> Discovery {
        let (done, wanted) = (results.len(), self.tables.len());
        let (mut posterior, mut notes) = (self.pool(results), self.notes.clone());
        notes.extend(self.note_on_scoring());
        if posterior.samples > 0 && posterior.names.len() > MANY_VARIABLES {
            notes.push(
                "Among so many variables, chains that agree can all have missed another mode, so an edge at 0 or 1 \
                 may be less sure. Another seed is a further check."
                    .to_owned(),
            );
        }
        if done < wanted {
            posterior.converged = false;
            notes.push(format!("This holds only {done} of the {wanted} imputations."));
        }
        Discovery {
            table_sha256: self.study.table_sha256(),
            setup: self.study.setup.clone(),
            rows: self.prepared.preview.rows,
            imputations: done.min(self.prepared.preview.imputations),
            reason: self.plan.reason.clone(),
            notes,
            posterior,
            sizes: Vec::new(),
        }
    }

    /// Tells what the score made of the table, where that is not what the preview suggests.
    fn note_on_scoring(&self) -> Option<String> {
        let (scorings, preview) = (self.scorings.borrow(), &self.prepared.preview);
        let temperature =
            |scoring: &Scoring| if let Scoring::Blocks { temperature } = scoring { *temperature } else { 1.0 };
        let temperature = scorings.iter().map(temperature).sum::<f64>() / scorings.len().max(1) as f64;
        if scorings.iter().any(|scoring| scoring.fits_badly()) {
            return Some(format!(
                "The table has more dependence than the model can hold, so its {} rows count as about {:.0}. \
                 Such a table can mislead about order, so its directions are left more to your beliefs.",
                preview.rows,
                (preview.rows as f64 / temperature).ceil()
            ));
        }
        let has_scales = preview.variables().any(|column| column.kind == ColumnKind::Scale);
        (has_scales && scorings.iter().all(|&scoring| scoring == Scoring::Counts)).then(|| {
            "The order of the scales plays no part, since combinations of states fit this table better.".to_owned()
        })
    }

    async fn posterior(
        &self,
        table: usize,
        knowledge: &Knowledge,
        settings: &Settings,
        crew: &Crew,
        partial: &dyn Fn(&Posterior),
    ) -> Result<Posterior, discovery::Error> {
        let settings =
            Settings { seed: settings.seed.wrapping_add(table as u64), ..settings.for_one_of(self.tables.len()) };
        let data = &self.tables[table];
        let key = Scores::key(data, knowledge, &settings);
        let kept = self.scores.0.borrow().iter().find(|(kept, _)| *kept == key).map(|(_, scores)| Rc::clone(scores));
        let scores = match kept {
            Some(scores) => scores,
            None => {
                let room = if data.names().len() <= SMALL_TABLE { self.tables.len() } else { 1 };
                self.scores.0.borrow_mut().truncate(room - 1);
                let scores = Rc::new(Scores::compute(data, knowledge, &settings, crew).await?);
                self.scores.0.borrow_mut().push_front((key, Rc::clone(&scores)));
                scores
            }
        };
        self.scorings.borrow_mut().push(scores.scoring());
        discovery::posterior(&scores, knowledge, &settings, crew, partial).await
    }
}

/// The table itself if it has no gaps, or else its imputations.
fn complete(
    names: Vec<String>,
    columns: Vec<Column>,
    layout: &Layout,
    imputations: usize,
    settings: &Settings,
    crew: &Crew,
) -> Result<Vec<Data>, discovery::Error> {
    const STAGE: &str = "Filling missing cells";
    if imputations == 0 {
        return Ok(vec![Data::mixed(names, columns)?.with_layout(layout)?]);
    }
    let mut series =
        Imputations::new(&names, &columns, layout, settings.score, settings.seed, &|| crew.report(STAGE, 0.0));
    let draw = |index: usize| {
        if crew.should_stop() {
            return Err(discovery::Error::Stopped);
        }
        let columns = series.draw(&|| crew.report(STAGE, index as f64 / imputations as f64));
        Data::mixed(names.clone(), columns)?.with_layout(series.layout())
    };
    (0..imputations).map(draw).collect()
}

/// A variable's states, gaps included. Those of a measurement are its bins.
pub fn states_of(variable: &Variable) -> Column {
    const _: () = assert!(MISSING == Column::GAP);
    Column::States { arity: variable.states.len() as u8, cells: variable.cells.clone() }
}

fn column_of(variable: &Variable) -> Column {
    variable.measurements.clone().map_or_else(|| states_of(variable), Column::Measurements)
}
