//! What setting one variable does to another. The page and the command render one [`Effect`].

use std::convert::Infallible;

use itertools::{Itertools, izip};
use serde::{Deserialize, Serialize};

use super::{
    DiscoverStudy, Error,
    quantity::{Level, Levels, Outcome, axis, signed},
};
use crate::{
    analysis::{Area, Study},
    discovery::{self, Draws, Interval, Setting},
    figure::{Axis, Colour, Guide, Mark, Plot, Point, Series, Stroke},
    job::{Context, Job},
    table::{Names, Table, UnknownName},
};

/// Goes with every effect.
const ASSUMPTION: &str = "This assumes that the table holds every common cause of its variables, and that the way the \
                          rows were chosen made no link. A hidden common cause can make it wrong, whatever the interval says.";

/// What is asked, as it was typed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Intervention {
    /// The variable that is set.
    pub of: String,
    /// The variable that may change.
    pub on: String,
    /// The value that the first is set from.
    pub from: Option<String>,
    /// The value that it is set to.
    pub to: Option<String>,
    /// The state of the second whose chance is meant.
    pub state: Option<String>,
}

/// Why there is no effect.
#[derive(Debug, thiserror::Error)]
pub enum EffectError {
    /// The table cannot be used.
    #[error(transparent)]
    Table(#[from] Error),
    /// The result is missing or outdated, or holds no graphs.
    #[error("an effect needs a current result with drawn graphs; run the discovery again")]
    NoGraphs,
    /// A name is no column's.
    #[error(transparent)]
    Name(#[from] UnknownName),
    /// The column is no variable.
    #[error("\"{0}\" is set aside, so it is in no graph")]
    SetAside(String),
    /// The cause is the outcome.
    #[error("choose two different variables")]
    SameVariable,
    /// The cause is set to the value that it is set from.
    #[error("choose two different values of \"{0}\"")]
    SameValue(String),
    /// A variable cannot have a value.
    #[error("\"{variable}\" cannot be \"{text}\"; give {allowed}")]
    Value {
        /// The variable.
        variable: String,
        /// The value, as it was typed.
        text: String,
        /// What it can be.
        allowed: String,
    },
    /// The rows cannot tell.
    #[error(
        "the rows cannot tell this effect: too few of them differ in \"{0}\" and agree in what must be adjusted for"
    )]
    Unknown(String),
}

/// A set of variables to adjust for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Adjustment {
    /// Its members.
    pub variables: Vec<String>,
    /// The share of the graphs in which adjusting for them gives the effect.
    pub share: f64,
}

impl Adjustment {
    /// Its members, in words.
    pub fn words(&self) -> String {
        if self.variables.is_empty() { "nothing".to_owned() } else { self.variables.join(", ") }
    }
}

/// One way round of an open link.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Direction {
    /// The parent.
    pub from: String,
    /// The child.
    pub to: String,
    /// The share of the graphs that have this edge.
    pub share: f64,
    /// The effect in those graphs.
    pub effect: f64,
}

/// The change at one value of the cause.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Response {
    /// The value.
    pub level: Level,
    /// The change if the cause is set to it.
    pub set: Interval,
    /// The plain difference where the cause is seen to have it.
    pub seen: Option<f64>,
}

/// The effect of setting one variable on another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Effect {
    /// The variable that is set.
    pub of: String,
    /// The variable that may change.
    pub on: String,
    /// The state of that whose chance is meant, if any.
    pub state: Option<String>,
    /// What changes, as in "the chance that lung is yes".
    pub quantity: String,
    /// The value that the cause is set from.
    pub from: Level,
    /// The change at the value that it is set to.
    pub answer: Response,
    /// The change at that value and at others, ascending.
    pub curve: Vec<Response>,
    /// The share of the graphs with a directed path from the cause to the outcome.
    pub path: f64,
    /// The sets that are valid most often.
    pub adjustments: Vec<Adjustment>,
    /// The open links that the answer hangs on, each both ways round, the likelier first.
    pub hinges: Vec<[Direction; 2]>,
    /// What else a reader must know, and last what is assumed.
    pub notes: Vec<String>,
    is_measured: bool,
}

fn per_cent(share: f64) -> String {
    format!("{:.0}%", if share > 0.0 && share < 1.0 { (100.0 * share).clamp(1.0, 99.0) } else { 100.0 * share })
}

impl Effect {
    /// The answer, in a sentence.
    pub fn sentence(&self) -> String {
        let Interval { effect, low, high } = self.answer.set;
        let [effect, low, high] = [effect, low, high].map(signed);
        let Self { of, from, answer, quantity, .. } = self;
        format!(
            "Setting {of} to {} in place of {} changes {quantity} by {effect} (95% interval {low} to {high}).",
            answer.level.name, from.name
        )
    }

    /// How it compares with what is seen, and how many graphs bear it.
    pub fn grounds(&self) -> String {
        let seen = self.answer.seen.map(|seen| format!(" Where it is only seen, the difference is {}.", signed(seen)));
        let Self { of, on, .. } = self;
        format!("A path leads from {of} to {on} in {} of the graphs.{}", per_cent(self.path), seen.unwrap_or_default())
    }

    /// What open directions do to the answer, if it hangs on any.
    pub fn hinges_in_words(&self) -> Option<String> {
        let ([one, other], further) = self.hinges.split_first()?;
        let way = |way: &Direction| {
            format!("{} if {} → {} ({} of the graphs)", signed(way.effect), way.from, way.to, per_cent(way.share))
        };
        let further = further.iter().map(|[way, _]| format!("{} — {}", way.from, way.to)).join(" and ");
        let further = if further.is_empty() { further } else { format!(" It also hangs on {further}.") };
        Some(format!("The answer hangs on a direction that is open: it is {}, and {}.{further}", way(one), way(other)))
    }

    /// The change at each value of the cause, when it is set and when it is seen.
    pub fn plot(&self) -> Plot {
        let levels = self.curve.iter().map(|response| response.level.clone()).collect_vec();
        let (x, places) = axis(self.of.clone(), &levels, self.is_measured);
        let points = |value: fn(&Response) -> f64| {
            let point = |(response, &x): (&Response, _)| Point {
                label: response.level.name.clone(),
                ..Point::new(x, value(response))
            };
            izip!(&self.curve, &places).map(point).collect_vec()
        };
        let ends = [points(|at| at.set.low), points(|at| at.set.high)];
        // States have an upright line each, since nothing lies between them.
        let (stroke, bounds) = match ends {
            ends if self.is_measured => (Stroke::Line, ends.to_vec()),
            [lows, highs] => (Stroke::Scatter, izip!(lows, highs).map(|(low, high)| vec![low, high]).collect()),
        };
        let bound = |points| Series { stroke: Stroke::Thread, ..Series::line("95% interval", points) };
        let mean = |name: &str, value| Series { stroke, ..Series::line(name, points(value)) };
        let means = [
            mean("if seen", |at| at.seen.unwrap_or(f64::NAN)).look(Colour::Warn, Mark::Triangle),
            mean("if set", |at| at.set.effect).look(Colour::Accent, Mark::Circle),
        ];
        Plot {
            title: format!("The change in {}", self.quantity),
            x,
            y: Axis::new(format!("Change from {} = {}", self.of, self.from.name)),
            series: bounds
                .into_iter()
                .map(|points| bound(points).look(Colour::Accent, Mark::Plus))
                .chain(means)
                .collect(),
            guides: vec![Guide::Horizontal(0.0)],
        }
    }

    /// Whether the curve clearly rises and clearly falls, so that one difference misleads.
    fn turns(&self) -> bool {
        let steps = || self.curve.iter().array_combinations().map(|[earlier, later]| (earlier.set, later.set));
        let reach = |at: Interval| (at.high - at.low) / 4.0;
        let seen = self.curve.iter().filter_map(|response| response.seen).minmax().into_option();
        // An open direction widens every interval, and so a step is also clear if it is much of all that is seen.
        let much = seen.map_or(f64::INFINITY, |(least, most)| (most - least) / 4.0);
        let is_clear = |low: Interval, high: Interval| {
            let least = 2.0 * (reach(low) + reach(high));
            high.effect - low.effect > if self.hinges.is_empty() { least } else { least.min(much) }
        };
        steps().any(|(earlier, later)| is_clear(earlier, later))
            && steps().any(|(earlier, later)| is_clear(later, earlier))
    }
}

/// Estimates an effect from a study's result and rows.
#[derive(Serialize, Deserialize)]
pub struct Intervene {
    study: DiscoverStudy,
    /// The result's variables and graphs, if it is current.
    drawn: Option<(Vec<String>, Draws)>,
    asked: Intervention,
}

impl DiscoverStudy {
    /// Whether the result is current, and has graphs to average over.
    pub fn has_graphs(&self) -> bool {
        self.is_current() && self.result.as_ref().is_some_and(|result| !result.posterior.draws.graphs.is_empty())
    }

    /// The position of a column among a table's variables.
    pub(super) fn variable_called(&self, table: &Table, name: &str) -> Result<usize, EffectError> {
        let name = Names::new(self.columns()).find(name)?;
        let position = table.variables.iter().position(|variable| variable.name == name);
        position.ok_or_else(|| EffectError::SetAside(name.to_owned()))
    }
}

impl Intervene {
    /// The job for a study as it stands.
    pub fn new(study: &DiscoverStudy, asked: Intervention) -> Self {
        let result = study.result.as_ref().filter(|_| study.has_graphs());
        let drawn = result.map(|result| (result.posterior.names.clone(), result.posterior.draws.clone()));
        Self { study: study.inputs(), drawn, asked }
    }

    fn ends(&self, levels: &Levels, name: &str) -> Result<[Level; 2], EffectError> {
        let same = || EffectError::SameValue(name.to_owned());
        let read = |text: &Option<String>| text.as_deref().map(|text| levels.read(text)).transpose();
        let [low, high] = levels.usual().ok_or_else(same)?;
        let [from, to] = match (read(&self.asked.from)?, read(&self.asked.to)?) {
            (Some(from), Some(to)) => [from, to],
            (Some(from), None) => [from.clone(), if from == high { low } else { high }],
            (None, Some(to)) => [if to == low { high } else { low }, to],
            (None, None) => [low, high],
        };
        if from.value == to.value { Err(same()) } else { Ok([from, to]) }
    }
}

impl Job for Intervene {
    const NAME: &'static str = "intervene";
    const GROUP: &'static str = Area::Discover.name();
    /// A question without an answer is no failure of the job, and the page tells of it in place.
    type Output = Result<Effect, String>;
    type Error = Infallible;

    async fn run(self, context: &Context, _partial: &dyn Fn(&Self::Output)) -> Result<Self::Output, Infallible> {
        Ok(self.effect(context).map_err(|error| error.to_string()))
    }
}

impl Intervene {
    fn effect(&self, context: &Context) -> Result<Effect, EffectError> {
        let (prepared, _) = self.study.prepare_once(context)?;
        let table = self.study.table_of(&prepared)?;
        let drawn = self.drawn.as_ref().filter(|(names, _)| *names == table.names());
        let (names, draws) = drawn.ok_or(EffectError::NoGraphs)?;
        let cause = self.study.variable_called(table, &self.asked.of)?;
        let on = self.study.variable_called(table, &self.asked.on)?;
        if cause == on {
            return Err(EffectError::SameVariable);
        }
        let (variable, of) = (&table.variables[cause], names[cause].clone());
        let (levels, outcome) =
            (Levels::new(variable), Outcome::of(&table.variables[on], self.asked.state.as_deref())?);
        let [from, to] = self.ends(&levels, &of)?;
        let shown = levels.shown(&[from.value, to.value]);
        let knowledge = self.study.setup.resolve(self.study.columns(), names)?.knowledge;
        let setting = Setting {
            cause,
            outcome: on,
            causes: variable.real_values(),
            outcomes: outcome.values,
            is_chance: outcome.is_chance,
            groups: table.groups.clone(),
            from: from.value,
            values: shown.iter().map(|level| level.value).collect(),
            to: shown.iter().take_while(|level| level.value < to.value).count(),
            is_ruled_out: knowledge.precedences().contains(&(on, cause)),
        };
        let found =
            discovery::average(table, draws, &setting, &|done| context.crew.report("Averaging over graphs", done));

        let response = |(level, set, seen): (Level, Option<Interval>, _)| Some(Response { level, set: set?, seen });
        let curve = izip!(shown, found.changes, found.seen).map(response).collect_vec();
        let adjustment = |(set, share): (Vec<usize>, f64)| Adjustment {
            variables: set.into_iter().map(|member| names[member].clone()).collect(),
            share,
        };
        let direction = |discovery::Way { from, to, share, effect }| Direction {
            from: names[from].clone(),
            to: names[to].clone(),
            share,
            effect,
        };
        let mut effect = Effect {
            answer: curve[setting.to].clone().ok_or_else(|| EffectError::Unknown(of.clone()))?,
            curve: curve.into_iter().flatten().collect(),
            of,
            on: names[on].clone(),
            state: outcome.state,
            quantity: outcome.words,
            from,
            path: found.path,
            adjustments: found.valid_sets.into_iter().map(adjustment).collect(),
            hinges: found.hinges.into_iter().map(|ways| ways.map(direction)).collect(),
            notes: Vec::new(),
            is_measured: variable.measurements.is_some(),
        };
        let turns = (variable.is_ordered() && effect.turns()).then(|| {
            format!(
                "The effect rises over some values of {} and falls over others, so read the whole curve.",
                effect.of
            )
        });
        let gaps = (found.rows < table.rows()).then(|| {
            format!(
                "Each estimate leaves out the rows with a gap in its variables, which keeps at least {} of {}. \
                 That assumes that the gaps do not depend on {} itself.",
                found.rows,
                table.rows(),
                effect.on
            )
        });
        let groups = table.groups.as_ref().map(|_| "Rows are compared only within their groups.".to_owned());
        effect.notes = [turns, gaps, groups, Some(ASSUMPTION.to_owned())].into_iter().flatten().collect();
        Ok(effect)
    }
}
