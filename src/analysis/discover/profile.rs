//! A small plot of two variables: the mean of one along the other.

use itertools::{Itertools, izip};
use serde::{Deserialize, Serialize};

use super::{
    DiscoverStudy, EffectError,
    quantity::{Level, Levels, Outcome, axis},
};
use crate::{
    analysis::Area,
    figure::{Axis, Plot, Point, Series, Stroke},
    job::{Context, Job},
    table::Variable,
};

/// A measurement is cut into at most so many slices, each of so many rows or more.
const MOST_SLICES: usize = 10;
const FEWEST_ROWS: usize = 8;
/// The most states of a category that get a series.
const MOST_SERIES: usize = 4;

/// Plots the second of two variables against the first, from the rows as they are.
#[derive(Serialize, Deserialize)]
pub struct Profile {
    study: DiscoverStudy,
    names: [String; 2],
}

impl Profile {
    /// The job for a study as it stands.
    pub fn new(study: &DiscoverStudy, names: [String; 2]) -> Self {
        Self { study: study.inputs(), names }
    }
}

impl Job for Profile {
    const NAME: &'static str = "profile";
    const GROUP: &'static str = Area::Discover.name();
    type Output = Plot;
    type Error = EffectError;

    async fn run(self, context: &Context, _partial: &dyn Fn(&Plot)) -> Result<Plot, EffectError> {
        let (prepared, _) = self.study.prepare_once(context)?;
        let table = self.study.table_of(&prepared)?;
        let [across, up] = self.names.each_ref().map(|name| self.study.variable_called(table, name));
        let (across, up) = (&table.variables[across?], &table.variables[up?]);
        let outcomes: Vec<_> = if up.is_ordered() || up.states.len() == 2 {
            vec![Outcome::of(up, None)?]
        } else {
            Levels::new(up).states(MOST_SERIES).iter().map(|state| Outcome::of(up, Some(state))).try_collect()?
        };
        let (levels, slices): (Vec<_>, Vec<_>) = slices(across).into_iter().unzip();
        let (x, places) = axis(across.name.clone(), &levels, across.measurements.is_some());
        let series = |outcome: &Outcome| {
            let points = izip!(&places, &levels, &slices).map(|(&x, level, rows)| {
                let (y, error) = mean(rows.iter().map(|&row| outcome.values[row]));
                Point { x, y, error, label: level.name.clone() }
            });
            let name = outcome.state.clone().filter(|_| outcomes.len() > 1).unwrap_or_default();
            let stroke = if across.is_ordered() { Stroke::Line } else { Stroke::Scatter };
            Series { stroke, ..Series::line(name, points.collect()) }
        };
        let label = match &outcomes[..] {
            [Outcome { state: Some(state), .. }] => format!("Share with {} = {state}", up.name),
            [_] => format!("Mean of {}", up.name),
            _ => format!("Share of each {}", up.name),
        };
        Ok(Plot {
            title: format!("{} by {}", up.name, across.name),
            x,
            y: Axis::new(label),
            series: outcomes.iter().map(series).collect(),
            guides: Vec::new(),
        })
    }
}

/// The rows of each state, or of each slice of a measurement with its mean.
fn slices(variable: &Variable) -> Vec<(Level, Vec<usize>)> {
    let values = variable.real_values();
    if variable.measurements.is_none() {
        let with_rows = |level: Level| {
            let rows = values.iter().positions(|&value| value == level.value).collect();
            (level, rows)
        };
        return Levels::new(variable).shown(&[]).into_iter().map(with_rows).collect();
    }
    let rows = values.iter().positions(|value| !value.is_nan());
    let rows = rows.sorted_by(|&one, &other| values[one].total_cmp(&values[other])).collect_vec();
    let size = rows.len().div_ceil(MOST_SLICES).max(FEWEST_ROWS);
    let mut slices: Vec<Vec<usize>> = Vec::new();
    // Equal values stay together.
    for equal in rows.chunk_by(|&one, &other| values[one] == values[other]) {
        match slices.last_mut().filter(|last| last.len() < size) {
            Some(last) => last.extend(equal),
            None => slices.push(equal.to_vec()),
        }
    }
    let with_level = |rows: Vec<usize>| {
        let (value, _) = mean(rows.iter().map(|&row| values[row]));
        (Level { value, name: format!("{} rows", rows.len()) }, rows)
    };
    slices.into_iter().map(with_level).collect()
}

/// The mean of the values that are no gaps, and twice its standard error.
fn mean(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let values = values.filter(|value| !value.is_nan()).collect_vec();
    let count = values.len() as f64;
    let mean = values.iter().sum::<f64>() / count;
    let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
    (mean, 2.0 * (squares / (count - 1.0).max(1.0) / count).sqrt())
}
