//! Querying, fitting and simulating.

use std::{convert::Infallible, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{NamedNetwork, QueryResult};
use crate::{
    analysis::{Area, Study, discover},
    discovery::{Column, Imputations, Layout},
    job::{Context, Job},
    limits::{self, OverLimit},
    network::{Evidence, NetworkError, Tally},
    table::Choices,
};

/// Finds every variable's distribution, given evidence that the network admits.
#[derive(Serialize, Deserialize)]
pub struct Query {
    /// The network.
    pub model: Arc<NamedNetwork>,
    /// What was seen.
    pub evidence: Evidence,
    /// What was set.
    pub interventions: Evidence,
}

impl Job for Query {
    const NAME: &'static str = "query";
    const GROUP: &'static str = Area::Network.name();
    type Output = QueryResult;
    type Error = Infallible;

    async fn run(self, context: &Context, _partial: &dyn Fn(&QueryResult)) -> Result<QueryResult, Infallible> {
        context.crew.report("Answering", 0.0);
        let Self { model, evidence, interventions } = self;
        Ok(QueryResult { answer: model.network.query_after(&interventions, &evidence), evidence, interventions })
    }
}

/// How a fitted network's note begins a sentence that passes on a caution.
pub const CAUTION: &str = "Its graph comes from a result that is";

/// Fits the tables of a DAG to the table of a discovery study.
#[derive(Serialize, Deserialize)]
pub struct Fit {
    study: discover::DiscoverStudy,
    parents: Vec<Vec<usize>>,
    /// Where the DAG departs from the graph that was in view.
    remarks: Vec<String>,
}

/// Why no tables were fitted.
#[derive(Debug, thiserror::Error)]
pub enum FitError {
    /// The study was exported for sharing.
    #[error("fitting a network needs the table's rows, and this analysis has none")]
    NoRows,
    /// The result is of other columns than the table now has.
    #[error("the table's columns have changed since the graph was found; run the discovery again")]
    Outdated,
    /// The table cannot be used.
    #[error(transparent)]
    Table(#[from] discover::Error),
    /// The DAG makes no network.
    #[error("the graph cannot be fitted: {0}")]
    Network(#[from] NetworkError),
}

impl Fit {
    /// `parents` has an entry for each variable of the study's result.
    pub fn new(study: &discover::DiscoverStudy, parents: Vec<Vec<usize>>) -> Self {
        Self {
            study: discover::DiscoverStudy { baseline: None, sweep: None, ..study.clone() },
            parents,
            remarks: Vec::new(),
        }
    }

    /// For a graph of the study's result, at its threshold. The network's note tells how that was made a DAG.
    pub fn in_view(study: &discover::DiscoverStudy, kind: discover::GraphKind) -> Self {
        let Some(shown) = study.shown(kind) else { return Self::new(study, Vec::new()) };
        let orientation = shown.oriented();
        Self { remarks: orientation.remarks(), ..Self::new(study, orientation.parents) }
    }
}

impl Job for Fit {
    const NAME: &'static str = "fit";
    const GROUP: &'static str = Area::Network.name();
    type Output = NamedNetwork;
    type Error = FitError;

    async fn run(self, context: &Context, _partial: &dyn Fn(&NamedNetwork)) -> Result<NamedNetwork, FitError> {
        const STAGE: &str = "Fitting the tables";
        context.crew.report(STAGE, 0.0);
        let study = self.study;
        let source = study.source.as_ref().filter(|source| source.sheets.is_some()).ok_or(FitError::NoRows)?;
        let prepared = study.prepare()?;
        let mut table = prepared.table.map_err(|cause| discover::Error::Table { file: source.name.clone(), cause })?;
        if study.result.as_ref().is_none_or(|result| result.posterior.names != table.names()) {
            return Err(FitError::Outdated);
        }
        let settings = &study.setup.settings;
        let mut tally = Tally::new(&table, &self.parents)?;
        let rows = if source.simulated { "simulated rows" } else { "rows" };
        let mut note =
            format!("Fitted to {} {rows}, with an equivalent sample size of {}.", table.rows(), settings.ess);
        match prepared.preview.imputations {
            0 => tally.add(&table, 1.0),
            count => {
                let columns: Vec<_> = table.variables.iter().map(discover::states_of).collect();
                let alive = || context.crew.report(STAGE, 0.0);
                let mut imputations = Imputations::new(
                    &table.names(),
                    &columns,
                    &Layout::default(),
                    settings.score,
                    settings.seed,
                    &alive,
                );
                for done in 0..count {
                    let filled = imputations.draw(&|| context.crew.report(STAGE, done as f64 / count as f64));
                    for (variable, (_, cells)) in
                        table.variables.iter_mut().zip(filled.iter().filter_map(Column::states))
                    {
                        variable.cells = cells.to_vec();
                    }
                    tally.add(&table, 1.0 / count as f64);
                }
                let missing = prepared.preview.missing_cells;
                note += &format!(" Counts are averaged over {count} imputations of {missing} missing cells.");
            }
        }
        if let Some(names) = prepared.preview.measurements() {
            let bins = Choices::USUAL_BINS;
            note += &format!(
                " A network's tables need states, so each measurement was cut into {bins} bins of about equal size: {names}."
            );
        }
        for remark in &self.remarks {
            note += &format!(" {remark}");
        }
        let mut model = NamedNetwork {
            name: source.name.clone(),
            sha256: source.sha256.clone(),
            note,
            has_cell_values: !source.simulated,
            is_simulated: source.simulated,
            fitted_to: Some(study.setup.clone()),
            ..NamedNetwork::new(tally.network(settings.ess)?)
        };
        study.cautions().into_iter().for_each(|caution| model.inherit(caution));
        Ok(model)
    }
}

/// Rows to draw from a network.
#[derive(Serialize, Deserialize)]
pub struct Simulation {
    /// The network.
    pub model: Arc<NamedNetwork>,
    /// How many.
    pub rows: usize,
    /// Which.
    pub seed: u64,
}

impl Simulation {
    /// To be said where evidence is given.
    pub const IGNORES_EVIDENCE: &str = "The evidence plays no part: the rows are drawn from the whole network.";

    fn start(&self, context: &Context) -> Result<(), OverLimit> {
        context.crew.report("Drawing rows", 0.0);
        limits::ROWS.check(self.rows)?;
        limits::CELLS.check(self.rows.saturating_mul(self.model.network.variables().len()))
    }
}

/// Makes a discovery study of simulated rows, with the network as its known graph.
#[derive(Serialize, Deserialize)]
pub struct SimulateStudy(pub Simulation);

impl Job for SimulateStudy {
    const NAME: &'static str = "simulate-study";
    const GROUP: &'static str = Area::Network.name();
    type Output = discover::DiscoverStudy;
    type Error = OverLimit;

    async fn run(self, context: &Context, _partial: &dyn Fn(&Self::Output)) -> Result<Self::Output, OverLimit> {
        self.0.start(context)?;
        let Simulation { model, rows, seed } = self.0;
        Ok(discover::DiscoverStudy::simulated(&model.name, &model.network, rows, seed))
    }
}

/// Writes simulated rows as CSV.
#[derive(Serialize, Deserialize)]
pub struct SimulateCsv(pub Simulation);

impl Job for SimulateCsv {
    const NAME: &'static str = "simulate-csv";
    const GROUP: &'static str = Area::Network.name();
    type Output = String;
    type Error = OverLimit;

    async fn run(self, context: &Context, _partial: &dyn Fn(&String)) -> Result<String, OverLimit> {
        self.0.start(context)?;
        let mut text = String::new();
        for line in self.0.model.network.csv_lines(self.0.seed).take(1 + self.0.rows) {
            text += &line;
            limits::FILE_MEGABYTES.check(limits::megabytes(text.len() as u64))?;
        }
        Ok(text)
    }
}
