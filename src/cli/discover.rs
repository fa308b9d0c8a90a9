//! `stemma discover`.

mod choices;
mod report;

use std::{path::PathBuf, sync::Arc};

use choices::TableOptions;
pub use report::print;
use stemma::{
    analysis::{
        Analysis, Area,
        discover::{Discover, Inspect, Setup, Study, SweepStrengths, WithoutBeliefs, estimate},
    },
    discovery::{Method, ParentPrior, Score, Settings},
    import::{Content, Item, known_graph::KnownGraph},
    workspace::discover::receive,
};

use crate::{
    console::{Console, Refusal},
    files::Inputs,
    output::Output,
};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Arguments {
    /// A CSV, TSV or xlsx file, with one column a variable
    table: PathBuf,
    #[command(flatten)]
    output: Output,
    /// Print each column's type, states and missing cells, and what a run would take, without running
    #[arg(long, conflicts_with = "save")]
    preview: bool,
    /// The probability from which an edge counts as found
    #[arg(long, value_name = "P", default_value_t = Study::default().threshold)]
    threshold: f64,
    /// Compare the result with a known graph: a CSV of parent,child, or a BIF or XDSL file
    #[arg(long, value_name = "FILE")]
    truth: Option<PathBuf>,
    /// The network that the rows were simulated from: keep all its variables and states, and compare with its graph
    #[arg(long, value_name = "FILE")]
    network: Option<PathBuf>,
    #[command(flatten)]
    beliefs: BeliefOptions,
    #[command(flatten)]
    settings: SettingOptions,
    #[command(flatten)]
    choices: Box<TableOptions>,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Beliefs")]
struct BeliefOptions {
    /// A CSV of kind,from,to,belief or of variable,tier, or a Tetrad knowledge file; may be repeated
    #[arg(long, value_name = "FILE")]
    priors: Vec<PathBuf>,
    /// λ: a belief of 1 in an order gives it odds of exp(2λ)
    #[arg(long, value_name = "λ", default_value_t = Setup::default().order_strength)]
    order_strength: f64,
    /// λ′: a belief of 1 in an edge multiplies its odds by exp(λ′)
    #[arg(long, value_name = "λ′", default_value_t = Setup::default().edge_strength)]
    edge_strength: f64,
    /// Make the tiers of a tiers file hold in every graph
    #[arg(long)]
    hard_tiers: bool,
    /// Run without the beliefs too, and list the edges that they move
    #[arg(long, requires = "priors")]
    contrast: bool,
    /// Run at strengths from 0 to 64 too, and list how each edge moves
    #[arg(long, requires = "priors")]
    sweep: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Score and method")]
struct SettingOptions {
    /// The most parents of one variable
    #[arg(long, value_name = "N", default_value_t = Settings::default().max_parents)]
    max_parents: usize,
    /// The family score
    #[arg(long, value_enum, default_value_t)]
    score: Score,
    /// BDeu's equivalent sample size
    #[arg(long, value_name = "N", default_value_t = Settings::default().ess)]
    ess: f64,
    /// The prior on parent sets
    #[arg(long, value_enum, default_value_t)]
    parent_prior: ParentPrior,
    /// How the posterior is computed
    #[arg(long, value_enum, default_value_t)]
    method: Method,
    /// Seeds the chains, the drawn graphs and the imputations
    #[arg(long, value_name = "N", default_value_t = Settings::default().seed)]
    seed: u64,
    /// The independent chains of a sampler
    #[arg(long, value_name = "N", default_value_t = Settings::default().chains)]
    chains: usize,
    /// The steps that each chain discards
    #[arg(long, value_name = "N", default_value_t = Settings::default().burn_in)]
    burn_in: usize,
    /// The most samples that each chain takes, or 0 for automatic; sampling ends sooner once the chains agree
    #[arg(long, value_name = "N", default_value_t = Settings::default().samples)]
    samples: usize,
    /// The steps from one sample to the next
    #[arg(long, value_name = "N", default_value_t = Settings::default().thinning)]
    thinning: usize,
    /// The variables in one bucket of order-mcmc
    #[arg(long, value_name = "N", default_value_t = Settings::default().bucket_size)]
    bucket_size: usize,
    /// The chains agree when no edge's Monte Carlo error is above this
    #[arg(long, value_name = "ERROR", default_value_t = Settings::default().tolerance)]
    tolerance: f64,
    /// The graphs drawn to estimate ancestry, or 0 for none
    #[arg(long, value_name = "N", default_value_t = Settings::default().ancestry_draws)]
    ancestry_draws: usize,
}

impl From<&SettingOptions> for Settings {
    fn from(options: &SettingOptions) -> Self {
        Self {
            score: options.score,
            ess: options.ess,
            max_parents: options.max_parents,
            parent_prior: options.parent_prior,
            method: options.method,
            seed: options.seed,
            chains: options.chains,
            burn_in: options.burn_in,
            samples: options.samples,
            thinning: options.thinning,
            bucket_size: options.bucket_size,
            tolerance: options.tolerance,
            ancestry_draws: options.ancestry_draws,
        }
    }
}

pub fn run(arguments: Arguments, console: &Console) -> Result<(), Refusal> {
    arguments.output.check()?;
    let mut study = load(&arguments, console)?;
    let inspection = console.run(Inspect::new(&study))?;
    study.record_inspection(inspection);
    if arguments.preview {
        return report::preview(&study, arguments.output.json, console);
    }
    if let Some(problem) = study.preview().and_then(|preview| preview.problem.as_ref()) {
        let advice = "--preview shows every column, and --help the options for them";
        return Err(Refusal::of(arguments.table.display(), format_args!("{problem} ({advice})")));
    }
    report::cuts(&study, console);
    if let Some(plan) = study.plan().transpose()? {
        console.note(format_args!("Method: {}. {} {}", plan.method, plan.reason, estimate(&plan)));
    }

    console.signals.stop_on_interrupt(console.crew().stop_flag())?;
    let outcome = console.run(Discover::new(&study))?;
    study.record(outcome);
    if arguments.beliefs.contrast && !console.crew().should_stop() {
        let baseline = console.run(WithoutBeliefs::new(&study))?;
        study.record_baseline(baseline);
    }
    if arguments.beliefs.sweep && !console.crew().should_stop() {
        let sweep = console.run(SweepStrengths::new(&study))?;
        study.record_sweep(sweep);
    }
    let analysis = Analysis { discover: Arc::new(study), ..Analysis::default() };
    let output = &arguments.output;
    output.deliver(&analysis, Area::Discover, console, || print(&analysis.discover, output.json, console))
}

fn load(arguments: &Arguments, console: &Console) -> Result<Study, Refusal> {
    let Arguments { beliefs, .. } = arguments;
    let mut inputs = Inputs::new(console);
    let mut study = Study { threshold: arguments.threshold, ..Study::default() };
    inputs.options.as_table = true;
    let table =
        inputs.one(&arguments.table, "a CSV, TSV or xlsx table", |content| matches!(content, Content::Table(_)))?;
    inputs.options.as_table = false;
    inputs.accept(receive(&mut study, vec![table]))?;
    // The other files name the columns of this sheet.
    arguments
        .choices
        .choose_sheet(&mut study)
        .map_err(|Refusal(cause)| Refusal::of(arguments.table.display(), cause))?;

    let mut items = Vec::new();
    for path in &beliefs.priors {
        let wanted =
            "a CSV with the columns kind, from, to and belief, or variable and tier, or a Tetrad knowledge file";
        let mut item = inputs.one(path, wanted, |content| matches!(content, Content::Priors(_)))?;
        if let Ok(Content::Priors(priors)) = &mut item.content {
            priors.hard_tiers |= beliefs.hard_tiers;
        }
        items.push(item);
    }
    if let Some(path) = &arguments.network {
        let item = inputs.one(path, "a BIF or XDSL file", |content| matches!(content, Content::Network(_)))?;
        if let Ok(Content::Network(network)) = &item.content {
            study.set_network(network).map_err(|error| Refusal::of(&item.path, error))?;
        }
    }
    if let Some(path) = &arguments.truth {
        let is_graph = |content: &Content| matches!(content, Content::KnownGraph(_) | Content::Network(_));
        items.push(as_known_graph(inputs.one(
            path,
            "a CSV with the columns parent and child, or a network",
            is_graph,
        )?));
    }
    inputs.accept(receive(&mut study, items))?;
    if beliefs.hard_tiers && study.setup.priors.tiers.is_empty() {
        console.note("--hard-tiers changes nothing, as no priors file has tiers.");
    }
    arguments.choices.apply(&mut study)?;
    (study.setup.order_strength, study.setup.edge_strength) = (beliefs.order_strength, beliefs.edge_strength);
    study.setup.settings = Settings::from(&arguments.settings);
    study.check()?;
    Ok(study)
}

fn as_known_graph(mut item: Item) -> Item {
    if let Ok(Content::Network(network)) = &item.content {
        let names = network.names();
        let edges = network.edges().into_iter().map(|(from, to)| (names[from].as_str(), names[to].as_str()));
        item.content = Ok(Content::KnownGraph(KnownGraph::from_edges(edges)));
    }
    item
}
