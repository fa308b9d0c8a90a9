//! Structure learning on a table: its inputs, the user's choices and beliefs, and the result.

mod beliefs;
mod edit;
mod effect;
pub mod figures;
mod intake;
mod jobs;
mod links;
mod orientation;
mod outcome;
mod profile;
mod quantity;
mod sharing;
mod shown;
mod simulated;
mod sizes;

use std::sync::Arc;

pub use beliefs::{Finding, Resolved, Verdict};
pub use edit::Edit;
pub use effect::{Adjustment, Direction, Effect, EffectError, Intervene, Intervention, Response};
pub(super) use jobs::states_of;
pub use jobs::{Discover, Inspect, SweepStrengths, WithoutBeliefs};
pub use links::Link;
pub use orientation::Orientation;
pub use outcome::{Baseline, Discovery, NOT_CAUSE, Sweep, estimate};
pub use profile::Profile;
pub use quantity::{Level, signed};
use serde::{Deserialize, Serialize};
pub use shown::{GraphKind, Shown};

use crate::{
    analysis::{Analysis, Area, Disclosure, Notice, Stored, Study},
    beliefs::{KnownGraph, Priors},
    discovery::{self, Plan, Score, Settings, Shape},
    import::Item,
    limits,
    packed::hash_of,
    table::{
        self, Choices, ColumnKind, Names, Outline, Prepared, Preview, Recognition, Sheets, TableError, UnknownName,
    },
};

/// A run that is estimated at no more than this is over in a moment.
const QUICK_SECONDS: f64 = 2.0;

/// The file of observations.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TableFile {
    /// Its path, or what it was simulated from.
    pub name: String,
    /// The SHA-256 of its bytes, in hex.
    pub sha256: String,
    /// Whether its rows were drawn from a network, and not read from a file.
    pub simulated: bool,
    /// Its cells. An analysis that was exported for sharing has none.
    pub sheets: Option<Sheets>,
}

/// Everything but the table that decides a result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Setup {
    /// How cells become states.
    pub choices: Choices,
    /// What the user believes or knows.
    pub priors: Arc<Priors>,
    /// λ, the strength of beliefs about order.
    pub order_strength: f64,
    /// λ′, the strength of beliefs about edges.
    pub edge_strength: f64,
    /// The score, the method and the seed.
    pub settings: Settings,
}

impl Default for Setup {
    fn default() -> Self {
        Self {
            choices: Choices::default(),
            priors: Arc::default(),
            order_strength: 1.0,
            edge_strength: 1.0,
            settings: Settings::default(),
        }
    }
}

impl Setup {
    /// The choices, with the bins that the score needs.
    pub fn choices_in_force(&self) -> Choices {
        if self.settings.score.needs_bins() { self.choices.binned() } else { self.choices.clone() }
    }

    /// Whether the score makes use of ordered scales and groups.
    pub fn recognition(&self) -> Recognition {
        if self.settings.score == Score::Auto { Recognition::Full } else { Recognition::Plain }
    }
}

/// A table, what is believed about it, and what was found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DiscoverStudy {
    /// The table.
    pub source: Option<TableFile>,
    /// The choices, beliefs and settings as they stand.
    pub setup: Setup,
    /// A graph to compare the result with.
    pub known_graph: Option<Arc<KnownGraph>>,
    /// The probability from which an edge counts as found.
    pub threshold: f64,
    /// The last result, with the setup that gave it.
    pub result: Option<Stored<Discovery>>,
    /// The last result without any belief.
    pub baseline: Option<Arc<Baseline>>,
    /// The last results over a range of strengths.
    pub sweep: Option<Arc<Sweep>>,
    /// The last preview. It is not saved, as it follows from the table and the choices.
    pub inspection: Unsaved<Option<Arc<Inspection>>>,
}

impl Default for DiscoverStudy {
    fn default() -> Self {
        Self {
            source: None,
            setup: Setup::default(),
            known_graph: None,
            threshold: 0.5,
            result: None,
            baseline: None,
            sweep: None,
            inspection: Unsaved::default(),
        }
    }
}

/// A value that makes no difference between two studies.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Unsaved<T>(T);

impl<T> PartialEq for Unsaved<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// A preview, with what it was made from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inspection {
    table_sha256: String,
    choices: Choices,
    recognition: Recognition,
    /// What became of each column.
    pub preview: Preview,
}

/// Why there is no result.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Error {
    /// There are no rows to learn from.
    #[error("there is no table; drop a CSV, TSV or xlsx file")]
    NoTable,
    /// The table cannot be used as it stands.
    #[error("{file}: {cause}")]
    Table {
        /// The table's name.
        file: String,
        /// What is wrong.
        cause: TableError,
    },
    /// A belief names no column.
    #[error("{}{name}", line.map(|line| format!("line {line}: ")).unwrap_or_default())]
    Name {
        /// The belief's line in its file.
        line: Option<u32>,
        /// The name, and the nearest that there is.
        name: UnknownName,
    },
    /// A choice or a belief is out of range. Holds the cause.
    #[error("{0}")]
    Invalid(String),
    /// The engine refuses the beliefs or the settings.
    #[error(transparent)]
    Discovery(#[from] discovery::Error),
}

impl DiscoverStudy {
    /// The table's sheets.
    pub fn sheets(&self) -> Option<&Sheets> {
        self.source.as_ref()?.sheets.as_ref()
    }

    /// The sheet in use.
    pub fn outline(&self) -> Option<&Outline> {
        self.sheets()?.outlines().get(self.setup.choices.sheet)
    }

    /// The table's name, with that of a sheet if it has several.
    pub fn table_name(&self, sheet: usize) -> String {
        let name = self.source.as_ref().map_or("", |source| &source.name);
        match self.sheets().map(Sheets::outlines) {
            Some(several @ [_, _, ..]) if sheet < several.len() => format!("{name}, sheet \"{}\"", several[sheet].name),
            _ => name.to_owned(),
        }
    }

    /// The names of all columns, those that are set aside too.
    pub fn columns(&self) -> &[String] {
        self.outline().map_or(&[], |outline| &outline.columns)
    }

    /// Whether so many runs would be over in a moment.
    pub fn are_quick(&self, runs: usize) -> bool {
        self.plan().and_then(Result::ok).is_some_and(|plan| plan.seconds * runs as f64 <= QUICK_SECONDS)
    }

    /// Applies the choices to the table. It reads every cell, so the page does it inside a job.
    pub fn prepare(&self) -> Result<Prepared, Error> {
        let sheets = self.sheets().filter(|_| self.outline().is_some()).ok_or(Error::NoTable)?;
        Ok(table::prepare(
            &sheets.grid(self.setup.choices.sheet).unpack(),
            &self.setup.choices_in_force(),
            self.setup.recognition(),
        ))
    }

    /// The latest preview of this table. It may be that of earlier choices.
    pub fn preview(&self) -> Option<&Preview> {
        self.inspection.0.as_ref().map(|inspection| &inspection.preview)
    }

    /// Whether there is a table, and [`Inspect`] has yet to run on the choices as they stand.
    pub fn needs_inspection(&self) -> bool {
        self.sheets().is_some()
            && self.inspection.0.as_ref().is_none_or(|last| {
                last.choices != self.setup.choices_in_force() || last.recognition != self.setup.recognition()
            })
    }

    /// The variables that beliefs can be about.
    pub fn variables(&self) -> Vec<String> {
        // A table past the limit is refused, and its names must not stall the page meanwhile.
        let most = limits::VARIABLES.most as usize;
        match (self.preview(), &self.result) {
            (Some(preview), _) => preview.variables().take(most).map(|column| column.name.clone()).collect(),
            (None, Some(result)) => result.posterior.names.clone(),
            (None, None) => self.columns().iter().take(most).cloned().collect(),
        }
    }

    /// The size of the table, as far as it is known.
    pub fn shape(&self) -> Shape {
        let Some(preview) = self.preview() else {
            return Shape { rows: 0, variables: self.variables().len(), measurements: 0 };
        };
        let measurements = preview.variables().filter(|column| column.kind == ColumnKind::Measurements).count();
        Shape { rows: preview.rows, variables: preview.variables().count(), measurements }
    }

    /// What a run will do and take, all its imputations included, or why it would be refused. It needs a preview.
    pub fn plan(&self) -> Option<Result<Plan, Error>> {
        let preview = self.preview().filter(|preview| preview.problem.is_none() && !self.needs_inspection())?;
        let variables = self.variables();
        Some(self.setup.resolve(self.columns(), &variables).and_then(|resolved| {
            let runs = preview.imputations.max(1);
            let settings = self.setup.settings.for_one_of(runs);
            let plan = discovery::plan(&variables, self.shape(), &resolved.knowledge, &settings)?;
            Ok(Plan { seconds: plan.seconds * runs as f64, ..plan })
        }))
    }

    /// Takes a table in place of any other, and forgets the results of that one.
    fn set_source(&mut self, source: TableFile) {
        (self.result, self.baseline, self.sweep, self.inspection) = Default::default();
        self.source = Some(source);
    }

    fn holds_table(&self, sha256: &str) -> bool {
        self.source.as_ref().is_some_and(|source| source.sha256 == sha256)
    }

    /// Stores the output of [`Inspect`], unless the table has been replaced since.
    pub fn record_inspection(&mut self, inspection: Inspection) {
        if self.holds_table(&inspection.table_sha256) {
            self.inspection.0 = Some(Arc::new(inspection));
        }
    }

    /// Stores the output of [`WithoutBeliefs`], unless the table has been replaced since.
    pub fn record_baseline(&mut self, baseline: Baseline) {
        if self.holds_table(&baseline.0.table_sha256) {
            self.baseline = Some(Arc::new(baseline));
        }
    }

    /// Stores the output of [`SweepStrengths`], unless the table has been replaced since.
    pub fn record_sweep(&mut self, sweep: Sweep) {
        if self.holds_table(&sweep.table_sha256) {
            self.sweep = Some(Arc::new(sweep));
        }
    }

    /// Refuses choices, beliefs and settings that no run could take.
    pub fn check(&self) -> Result<(), Error> {
        self.setup.choices.validate().map_err(Error::Invalid)?;
        self.setup.settings.check()?;
        if !(0.0..=1.0).contains(&self.threshold) {
            return Err(Error::Invalid("the threshold must be from 0 to 1".to_owned()));
        }
        if self.sheets().is_some() && self.outline().is_none() {
            return Err(Error::Invalid("the file has no such sheet".to_owned()));
        }
        self.setup.check_beliefs()
    }

    /// The first name in the known graph that is no column.
    pub fn check_known_graph(&self) -> Result<(), UnknownName> {
        self.check_known_graph_among(self.columns())
    }

    fn check_known_graph_among(&self, columns: &[String]) -> Result<(), UnknownName> {
        let columns = Names::new(columns);
        self.known_graph.iter().flat_map(|graph| graph.names()).try_for_each(|name| columns.find(name).map(drop))
    }

    /// Says so if the known graph is not about the sheet that the result is of, as after a change of sheet.
    pub fn known_graph_misfit(&self) -> Option<String> {
        let sheet = self.result.as_ref().map_or(&self.setup, |result| &result.setup).choices.sheet;
        let unknown = self.check_known_graph_among(&self.sheets()?.outlines().get(sheet)?.columns).err()?;
        let table = self.table_name(sheet);
        Some(format!(
            "The known graph does not fit {table}, which has no column \"{}\", so nothing is compared.",
            unknown.name
        ))
    }

    /// The known graph, if the result can be compared with it.
    pub fn fitting_known_graph(&self) -> Option<&Arc<KnownGraph>> {
        self.known_graph.as_ref().filter(|_| self.known_graph_misfit().is_none())
    }
}

impl Study for DiscoverStudy {
    const AREA: Area = Area::Discover;
    type Edit = Edit;
    type Error = Error;
    type Result = Discovery;
    type Run = Discover;

    fn of(analysis: &Analysis) -> &Arc<Self> {
        &analysis.discover
    }

    fn slot(analysis: &mut Analysis) -> &mut Arc<Self> {
        &mut analysis.discover
    }

    fn is_empty(&self) -> bool {
        self.source.is_none() && self.setup.priors.is_empty() && self.known_graph.is_none()
    }

    fn title(&self) -> String {
        self.source.as_ref().map_or("beliefs without a table", |source| &source.name).to_owned()
    }

    fn threshold(&mut self) -> Option<&mut f64> {
        Some(&mut self.threshold)
    }

    fn subject(&self) -> Option<u64> {
        self.sheets().and(self.source.as_ref()).map(|source| hash_of(&source.sha256))
    }

    fn inputs_hash(&self) -> u64 {
        hash_of(&(self.subject(), &self.setup))
    }

    fn job(&self) -> Discover {
        Discover::new(self)
    }

    fn is_quick(&self, _before: &Self) -> bool {
        self.are_quick(1)
    }

    fn apply(&mut self, edit: Edit) -> Result<Option<Notice>, Error> {
        edit::apply(self, edit)
    }

    fn receive(&mut self, items: Vec<Item>) -> Vec<Notice> {
        intake::receive(self, items)
    }

    fn for_sharing(&self, disclosure: &Disclosure) -> Self {
        sharing::copy(self, disclosure).current_if(self.is_current())
    }

    fn stored(&self) -> Option<&Stored<Self::Result>> {
        self.result.as_ref()
    }

    fn store(&mut self, result: Option<Stored<Discovery>>) {
        self.result = result;
    }

    fn is_converged(result: &Discovery) -> bool {
        result.posterior.converged
    }

    fn keep_side_results(&mut self, later: &Self) {
        if self.subject() != later.subject() {
            return;
        }
        if self.matching_baseline().is_none() {
            self.baseline = later.baseline.clone().or(self.baseline.take());
        }
        if self.matching_sweep().is_none() {
            self.sweep = later.sweep.clone().or(self.sweep.take());
        }
        if self.needs_inspection() && later.inspection.0.is_some() {
            self.inspection = later.inspection.clone();
        }
    }

    fn validate(&self) -> Result<(), String> {
        let outcomes = self.result.as_deref().into_iter().chain(self.baseline.as_ref().map(|baseline| &baseline.0));
        let swept = self.sweep.iter().flat_map(|sweep| sweep.runs.iter().map(|(_, posterior)| posterior));
        for posterior in outcomes.clone().map(|outcome| &outcome.posterior).chain(swept) {
            posterior.validate().map_err(|error| error.to_string())?;
        }
        let beliefs = outcomes.map(|outcome| &outcome.setup).try_for_each(Setup::check_beliefs);
        beliefs.and_then(|()| self.check()).map_err(|error| error.to_string())
    }
}
