//! The effect of setting one variable on another, averaged over the drawn graphs.
//!
//! Each graph tells what to adjust for, and a regression on the table's own values gives the effect under it.

mod adjustment;
mod contrast;
mod mixture;
mod regression;
mod size;
mod terms;

use std::collections::BTreeMap;

use itertools::{Itertools, izip};
use serde::{Deserialize, Serialize};

use self::{
    adjustment::Paths,
    contrast::{Contrast, Contrasts},
    mixture::Normal,
    terms::Terms,
};
pub use self::{
    size::{Sign, Size, sizes},
    terms::{quantile, sorted},
};
use super::Draws;
use crate::table::Table;

/// The share of the distribution beyond each end of the interval, and that point of a standard normal one.
const TAIL: f64 = 0.025;
const NORMAL_TAIL: f64 = 1.96;
/// The cause's own parents are adjusted for, unless that multiplies the variance by more than this.
const MOST_INFLATION: f64 = 10.0;
/// There is no answer if the rows give none under a larger share of the graphs.
const MOST_UNKNOWN: f64 = 0.1;
/// A direction is open if each way has this share of the graphs.
const LEAST_WAY: f64 = 0.01;
/// The answer hangs on a direction that accounts for this share of its variance, and moves it by two standard errors.
const LEAST_EXPLAINED: f64 = 0.15;
const MOST_HINGES: usize = 3;

/// What is asked.
pub struct Setting {
    pub cause: usize,
    pub outcome: usize,
    /// The cause in each row, or NaN.
    pub causes: Vec<f64>,
    /// The outcome in each row, or NaN.
    pub outcomes: Vec<f64>,
    /// Whether the outcome is 0 or 1.
    pub is_chance: bool,
    pub groups: Option<Vec<u32>>,
    /// The value of the cause that the others are compared with.
    pub from: f64,
    /// Those others.
    pub values: Vec<f64>,
    /// The index of the one that is asked about.
    pub to: usize,
    /// Whether the outcome is known to come first.
    pub is_ruled_out: bool,
}

/// A change in the outcome's mean.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    /// The mean over the graphs.
    pub effect: f64,
    /// The low end of its 95% interval.
    pub low: f64,
    /// The high end.
    pub high: f64,
}

/// One way round of a link, with the effect in the graphs that have it so.
#[derive(Clone, Copy)]
pub struct Way {
    pub from: usize,
    pub to: usize,
    pub share: f64,
    pub effect: f64,
}

/// What the graphs and the rows say.
pub struct Averaged {
    /// At each value, unless the rows cannot tell.
    pub changes: Vec<Option<Interval>>,
    /// The same without any graph or adjustment.
    pub seen: Vec<Option<f64>>,
    /// The share of the graphs with a directed path from the cause to the outcome.
    pub path: f64,
    pub valid_sets: Vec<(Vec<usize>, f64)>,
    /// The open links that the answer hangs on, each both ways round, the likelier first.
    pub hinges: Vec<[Way; 2]>,
    /// The fewest rows that a regression had.
    pub rows: usize,
}

/// The regressions so far, by the set that each adjusts for.
struct Regressions<'a> {
    table: &'a Table,
    setting: &'a Setting,
    cause: Terms,
    terms: BTreeMap<usize, Terms>,
    known: BTreeMap<Vec<usize>, Contrasts>,
}

impl Regressions<'_> {
    fn given(&mut self, set: Vec<usize>) -> Vec<Option<Contrast>> {
        let Self { table, setting, cause, terms, known } = self;
        let contrasts = known.entry(set).or_insert_with_key(|set| {
            for &member in set {
                let variable = &table.variables[member];
                terms.entry(member).or_insert_with(|| Terms::new(variable, variable.values()));
            }
            contrast::estimate(setting, cause, &set.iter().map(|member| &terms[member]).collect_vec())
        });
        contrasts.changes.clone()
    }

    /// The change at each value, if this graph is true.
    fn under(&mut self, graph: &Paths) -> Vec<Option<Normal>> {
        let Setting { values, to, is_ruled_out, .. } = self.setting;
        if graph.is_reversed || *is_ruled_out {
            return vec![Some(Normal::default()); values.len()];
        }
        let leverage = |changes: &[Option<Contrast>]| changes[*to].map_or(f64::INFINITY, |change| change.leverage);
        let mut changes = self.given(graph.cautious_set());
        if leverage(&changes) > MOST_INFLATION * leverage(&self.given(Vec::new())) {
            let efficient = self.given(graph.efficient_set());
            if leverage(&changes) > MOST_INFLATION * leverage(&efficient) {
                changes = efficient;
            }
        }
        let estimates = changes.into_iter().map(|change| change.map(|change| change.estimate));
        if graph.has_path() {
            return estimates.collect();
        }
        // The effect is 0, unless a link was too weak to be found. So the interval takes in all that the rows allow.
        let around_zero = |Normal { mean, variance }| Normal {
            mean: 0.0,
            variance: (mean.abs() / NORMAL_TAIL + variance.sqrt()).powi(2),
        };
        estimates.map(|estimate| Some(estimate.map(around_zero).unwrap_or_default())).collect()
    }
}

/// Averages over graphs on a table's variables. `progress` hears of the share that is done.
pub fn average(table: &Table, draws: &Draws, setting: &Setting, progress: &dyn Fn(f64)) -> Averaged {
    let parents = draws.iter().collect_vec();
    let graphs = parents.iter().map(|graph| Paths::new(graph, setting.cause, setting.outcome)).collect_vec();
    let cause = Terms::new(&table.variables[setting.cause], setting.causes.clone());
    let mut regressions = Regressions { table, setting, cause, terms: BTreeMap::new(), known: BTreeMap::new() };
    let mut estimates = Vec::new();
    for graph in &graphs {
        progress(estimates.len() as f64 / graphs.len() as f64);
        estimates.push(regressions.under(graph));
    }
    let at = |index: usize| estimates.iter().map(|changes| changes[index]).collect_vec();
    let hinges = hinges(&graphs, &at(setting.to));
    let mut changes = (0..setting.values.len()).map(|index| interval(&at(index))).collect_vec();
    if let Some(Interval { low, high, .. }) = &mut changes[setting.to] {
        // The sum over orders can all but rule out a direction against which the data have nothing.
        for way in hinges.iter().flatten() {
            (*low, *high) = (low.min(way.effect), high.max(way.effect));
        }
    }
    Averaged {
        changes,
        seen: regressions.given(Vec::new()).into_iter().map(|change| Some(change?.estimate.mean)).collect(),
        path: graphs.iter().filter(|graph| graph.has_path()).count() as f64 / graphs.len() as f64,
        valid_sets: adjustment::valid_sets(&graphs),
        hinges,
        rows: regressions.known.values().map(|contrasts| contrasts.rows).min().unwrap_or(0),
    }
}

fn evenly<'a>(estimates: impl IntoIterator<Item = &'a Option<Normal>>) -> Vec<(f64, Normal)> {
    estimates.into_iter().flatten().map(|&estimate| (1.0, estimate)).collect()
}

fn interval(estimates: &[Option<Normal>]) -> Option<Interval> {
    let parts = evenly(estimates);
    (parts.len() as f64 > (1.0 - MOST_UNKNOWN) * estimates.len() as f64).then(|| {
        let effect = Normal::of_mixture(&parts).mean;
        let [low, high] = [TAIL, 1.0 - TAIL].map(|share| mixture::quantile(&parts, share));
        Interval { effect, low: low.min(effect), high: high.max(effect) }
    })
}

/// The open links whose direction accounts for most of the effect's variance.
fn hinges(graphs: &[Paths], estimates: &[Option<Normal>]) -> Vec<[Way; 2]> {
    let mut by_edge = BTreeMap::<_, Vec<_>>::new();
    for (graph, estimate) in izip!(graphs, estimates) {
        for (child, parents) in graph.parents.iter().enumerate() {
            parents.iter().for_each(|&parent| by_edge.entry((parent, child)).or_default().push(estimate));
        }
    }
    let way = |from: usize, to: usize| {
        let parts = evenly(by_edge.get(&(from, to))?.iter().copied());
        let share = parts.len() as f64 / graphs.len() as f64;
        (share >= LEAST_WAY).then(|| Way { from, to, share, effect: Normal::of_mixture(&parts).mean })
    };
    let all = evenly(estimates);
    let whole = Normal::of_mixture(&all).variance;
    let noise = all.iter().map(|(_, estimate)| estimate.variance).sum::<f64>() / all.len() as f64;
    let hinge = |&(from, to): &(usize, usize)| {
        let (one, other) = (way(from, to)?, way(to, from)?);
        let gap = (one.effect - other.effect).powi(2);
        let explained = gap * one.share * other.share / (one.share + other.share);
        let is_hinge = gap > 4.0 * noise && explained > LEAST_EXPLAINED * whole;
        (is_hinge && (one.share, to) > (other.share, from)).then_some((explained, [one, other]))
    };
    let hinges = by_edge.keys().filter_map(hinge).sorted_by(|one, other| other.0.total_cmp(&one.0));
    hinges.take(MOST_HINGES).map(|(_, ways)| ways).collect()
}
