//! Results, and what can be read from them.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{DiscoverStudy, GraphKind, Setup};
use crate::{
    beliefs::Comparison,
    discovery::{Method, Plan, Posterior, Question, Size},
    figure::number,
    table::Names,
    text::counted,
};

/// Goes with every result.
pub const NOT_CAUSE: &str = "An edge is not proof of cause: a variable that is not in the table, \
                             or the way the rows were chosen, can give the same edge.";

/// How many times as long as the command this build takes.
const SLOWDOWN: f64 = if cfg!(target_family = "wasm") { 1.6 } else { 1.0 };
/// How many of the pairs on which chains disagree are named.
const NAMED_PAIRS: usize = 3;

/// What a run will take, in a sentence.
pub fn estimate(plan: &Plan) -> String {
    let time = match plan.seconds * SLOWDOWN {
        ..1.5 => "a second or less".to_owned(),
        seconds @ ..90.0 => format!("about {seconds:.0} seconds"),
        seconds @ ..5400.0 => format!("about {:.0} minutes", seconds / 60.0),
        seconds => format!("about {:.0} hours", seconds / 3600.0),
    };
    match plan.bytes as f64 / 1e6 {
        ..50.0 => format!("Expect {time}."),
        megabytes @ ..950.0 => format!("Expect {time}, and {megabytes:.0} MB of memory."),
        megabytes => format!("Expect {time}, and {:.1} GB of memory.", megabytes / 1e3),
    }
}

/// The result of one run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Discovery {
    /// The hash of the table that it is about.
    pub table_sha256: String,
    /// The choices, beliefs and settings that gave it.
    pub setup: Setup,
    /// The number of rows that were used.
    pub rows: usize,
    /// The number of imputations that it pools, or 0 for a table without gaps.
    pub imputations: usize,
    /// Why the method was chosen.
    pub reason: String,
    /// What was done to the table and the beliefs. They name columns and lines, and never a cell's value.
    pub notes: Vec<String>,
    /// The probabilities.
    pub posterior: Posterior,
    /// The sign and the size of each link that is not faint, by its ends.
    pub sizes: Vec<Size>,
}

/// The result of a run without any belief.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Baseline(pub Discovery);

/// The results of runs that differ only in the strength of the beliefs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sweep {
    /// The hash of the table that it is about.
    pub table_sha256: String,
    /// The choices, beliefs and settings that gave it. Its own strengths play no part.
    pub setup: Setup,
    /// Each value of λ and λ′, ascending, with its result.
    pub runs: Vec<(f64, Posterior)>,
}

impl Discovery {
    /// The questions about order that are worth asking, the most telling first. A pair whose order the user has stated
    /// is not asked about again.
    pub fn questions(&self) -> Vec<Question> {
        if self.posterior.method == Method::DagMcmc {
            return Vec::new();
        }
        let names = Names::new(&self.posterior.names);
        let stated = self.setup.priors.statements.iter().filter(|said| said.claim.is_about_order());
        let stated: Vec<_> =
            stated.filter_map(|said| names.position(&said.from).zip(names.position(&said.to))).collect();
        let is_new = |&Question { first, second, .. }: &Question| {
            !stated.contains(&(first, second)) && !stated.contains(&(second, first))
        };
        self.posterior.questions().into_iter().filter(Question::is_telling).filter(is_new).collect()
    }

    /// Where the chains of a sampler that has not converged disagree, in a sentence.
    pub fn disagreement(&self) -> Option<String> {
        let Posterior { names, edges, converged, .. } = &self.posterior;
        let doubted = edges.iter().filter(|edge| !converged && edge.error > self.setup.settings.tolerance);
        let doubted = doubted.sorted_by(|one, other| other.error.total_cmp(&one.error));
        let pairs = doubted.map(|edge| (edge.from.min(edge.to), edge.from.max(edge.to))).unique().collect_vec();
        let named = pairs.iter().take(NAMED_PAIRS).map(|&(one, other)| format!("{} and {}", names[one], names[other]));
        let (count, named) = (counted(pairs.len(), "pair", "pairs"), { named }.join("; "));
        (!pairs.is_empty()).then(|| format!("The error is too large for {count}, and largest for {named}."))
    }

    /// How it was computed, and how far it can be trusted, in a sentence or two.
    pub fn summary(&self) -> String {
        let Posterior { names, space, method, samples, converged, .. } = &self.posterior;
        let subject = format!(
            "{space} of {} variables, from {} rows {}",
            names.len(),
            self.rows,
            self.setup.knowledge_in_words()
        );
        let of_ancestry =
            self.posterior.largest_ancestry_error().map(|error| format!(", and {} for ancestry", number(error)));
        let error = format!(
            "The largest Monte Carlo error is {} for an edge{}.",
            number(self.posterior.largest_error()),
            of_ancestry.unwrap_or_default()
        );
        let summary = match method {
            Method::Exact if self.imputations == 0 && self.posterior.largest_error() == 0.0 => {
                format!("The exact {subject}.")
            }
            Method::Exact if self.imputations == 0 => {
                format!("The {subject}, exact but for its allowance for misfit. {error}")
            }
            Method::Exact => format!("The {subject}, exact for each of {} imputations. {error}", self.imputations),
            _ => format!("The {subject}, estimated by {method} with {samples} samples. {error}"),
        };
        if *converged { summary } else { format!("Not converged: do not rely on these probabilities. {summary}") }
    }
}

impl DiscoverStudy {
    /// A graph of the result against the known graph: edge by edge, or as an equivalence class.
    pub fn comparison(&self, kind: GraphKind, as_class: bool) -> Option<Comparison> {
        let known = self.fitting_known_graph()?;
        Some(self.shown(kind)?.comparison(known, as_class))
    }

    /// The result without beliefs, if it differs from the result in nothing else.
    pub fn matching_baseline(&self) -> Option<&Discovery> {
        let (result, Baseline(baseline)) = (self.result.as_deref()?, self.baseline.as_deref()?);
        (is_alike(&result.setup, &baseline.setup) && result.posterior.names == baseline.posterior.names)
            .then_some(baseline)
    }

    /// The sweep, if it differs from the result in nothing but the strengths.
    pub fn matching_sweep(&self) -> Option<&Sweep> {
        let (result, sweep) = (self.result.as_deref()?, self.sweep.as_deref()?);
        let has_same_variables = sweep.runs.iter().all(|(_, run)| run.names == result.posterior.names);
        (is_alike(&result.setup, &sweep.setup) && result.setup.priors == sweep.setup.priors && has_same_variables)
            .then_some(sweep)
    }
}

fn is_alike(one: &Setup, other: &Setup) -> bool {
    one.choices == other.choices && one.settings == other.settings
}
