//! `stemma discover`.

mod choices;
mod report;

use std::{path::PathBuf, sync::Arc};

use choices::TableOptions;
pub use report::print;
use stemma::{
    analysis::{
        Area, Study,
        discover::{Discover, DiscoverStudy, Edit, Inspect, Setup, SweepStrengths, WithoutBeliefs, estimate},
    },
    discovery::{Method, ParentPrior, Score, Settings},
    import::Content,
    table::Preview,
    workspace::{self, Destination},
};

use crate::{
    console::{Console, Refusal},
    files::Inputs,
    output::Output,
    work::{Typed, Work, overrule},
};

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
pub struct Arguments {
    /// A CSV, TSV, xlsx or Stata file, with one column a variable, or a saved analysis to run again
    table: PathBuf,
    #[command(flatten)]
    output: Output,
    /// Print each column's type, states and missing cells, and what a run would take, without running
    #[arg(long, conflicts_with = "save")]
    preview: bool,
    /// The probability from which an edge counts as found
    #[arg(long, value_name = "P", default_value_t = DiscoverStudy::default().threshold)]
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
    #[arg(long)]
    contrast: bool,
    /// Run at strengths from 0 to 64 too, and list how each edge moves
    #[arg(long)]
    sweep: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Score and method")]
struct SettingOptions {
    /// The most parents of one variable [default: 4, or 8 where most columns are measurements or a small table needs it]
    #[arg(long, value_name = "N")]
    max_parents: Option<usize>,
    /// The family score; bdeu, k2 and bic put measurements in bins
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

pub fn run(arguments: Arguments, typed: &Typed, console: &Console) -> Result<(), Refusal> {
    arguments.output.check()?;
    let mut work = load(&arguments, typed, console)?;
    work.run(Inspect::new, DiscoverStudy::record_inspection)?;
    let study = &work.analysis().discover;
    if study.sheets().is_some_and(|sheets| sheets.outlines().len() > 1) {
        console.note(format_args!("In use: {}.", study.table_name(study.setup.choices.sheet)));
    }
    if let Some(warning) = study.preview().and_then(Preview::warning) {
        console.note(warning);
    }
    for doubt in study.preview().iter().flat_map(|preview| &preview.doubts) {
        console.note(format_args!("{doubt} {} with {}", doubt.label(), doubt.options()));
    }
    if arguments.preview {
        return report::preview(study, arguments.output.json, console);
    }
    if let Some(problem) = study.preview().and_then(|preview| preview.problem.as_ref()) {
        let advice = "--preview shows every column, and --help the options for them";
        return Err(Refusal::of(arguments.table.display(), format_args!("{problem} ({advice})")));
    }
    report::cuts(study, console);
    if let Some(plan) = study.plan().transpose()? {
        console.note(format_args!("Method: {}. {} {}", plan.method, plan.reason, estimate(&plan)));
    }

    console.signals.stop_on_interrupt(console.crew().stop_flag())?;
    work.run(Discover::new, DiscoverStudy::record)?;
    if arguments.beliefs.contrast && !console.crew().should_stop() {
        work.run(WithoutBeliefs::new, DiscoverStudy::record_baseline)?;
    }
    if arguments.beliefs.sweep && !console.crew().should_stop() {
        work.run(SweepStrengths::new, DiscoverStudy::record_sweep)?;
    }
    let (analysis, output) = (work.analysis(), &arguments.output);
    output.deliver(analysis, Area::Discover, console, || print(&analysis.discover, output.json, console))
}

fn load<'a>(arguments: &Arguments, typed: &Typed, console: &'a Console) -> Result<Work<'a>, Refusal> {
    const HERE: Destination = Destination::Study(Area::Discover);
    let Arguments { beliefs, table, .. } = arguments;
    let (mut inputs, mut work) = (Inputs::new(console), Work::new(console));
    let edit = |work: &mut Work, edit| work.edit(workspace::Edit::Discover(edit));
    inputs.options.as_table = true;
    let is_wanted = |content: &Content| matches!(content, Content::Table(_) | Content::Analysis(_));
    let mut items = vec![inputs.one(table, "a CSV, TSV or xlsx table", is_wanted)?];
    inputs.options.as_table = false;
    work.resume(&mut items, std::slice::from_ref(table))?;
    work.give(items, HERE)?;
    if !work.analysis().discover.can_run() {
        return Err(Refusal::of(table.display(), "this analysis holds no table"));
    }
    // The other files name the columns of this sheet.
    let choices = arguments.choices.with_sheet(&work.analysis().discover);
    edit(&mut work, Edit::Choices(choices.map_err(|Refusal(cause)| Refusal::of(table.display(), cause))?))?;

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
        if let Ok(Content::Network(network)) = item.content {
            edit(&mut work, Edit::SimulatedFrom(network)).map_err(|Refusal(cause)| Refusal::of(&item.path, cause))?;
        }
    }
    if let Some(path) = &arguments.truth {
        let is_graph = |content: &Content| matches!(content, Content::KnownGraph(_) | Content::Network(_));
        items.push(inputs.one(path, "a CSV with the columns parent and child, or a network", is_graph)?);
    }
    work.give(items, HERE)?;

    let study = Arc::clone(&work.analysis().discover);
    if beliefs.hard_tiers && study.setup.priors.tiers.is_empty() {
        console.note("--hard-tiers changes nothing, as no priors file has tiers.");
    }
    if (beliefs.contrast || beliefs.sweep) && beliefs.priors.is_empty() && study.setup.priors.is_empty() {
        return Err(Refusal("--contrast and --sweep need beliefs: give --priors".to_owned()));
    }
    let mut settings = study.setup.settings.clone();
    overrule!(typed, arguments.settings => settings; score, ess, max_parents, parent_prior, method, seed, chains);
    overrule!(typed, arguments.settings => settings; burn_in, samples, thinning, bucket_size, tolerance, ancestry_draws);
    let edits = [
        Some(Edit::Choices(arguments.choices.apply(&study, typed)?)),
        Some(Edit::Settings(settings)),
        beliefs.hard_tiers.then_some(Edit::HardTiers(true)),
        typed.has("order_strength").then_some(Edit::OrderStrength(beliefs.order_strength)),
        typed.has("edge_strength").then_some(Edit::EdgeStrength(beliefs.edge_strength)),
    ];
    edits.into_iter().flatten().try_for_each(|change| edit(&mut work, change))?;
    if typed.has("threshold") {
        work.set_threshold(Area::Discover, arguments.threshold)?;
    }
    Ok(work)
}
