//! The `stemma` command: the page's jobs, from a terminal.

mod anatomy;
mod attributes;
mod commons;
mod console;
mod discover;
mod effect;
mod evaluate;
mod export;
mod extract;
mod files;
mod identify;
mod layers;
mod lineage;
mod originals;
mod output;
mod query;
mod questions;
mod search;
mod show;
mod signals;
mod simulate;
mod work;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser};
use console::{Console, Refusal};
use work::Typed;

/// Readers make millions of small strings, on which the system's allocator spends up to a quarter of the time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Tells which program descends from which and what a new one does, and learns Bayesian networks from data and
/// beliefs about order. It never runs a sample.
#[derive(Parser)]
#[command(name = "stemma", version)]
enum Command {
    /// Give the probability of every edge of a Bayesian network over a table's columns
    Discover(discover::Arguments),
    /// Give the effect of setting one variable on another, from a saved discovery
    Effect(effect::Arguments),
    /// Tell which program descends from which
    Lineage(Box<lineage::Arguments>),
    /// Tell where in saved lineages the code of new samples has been seen
    Search(search::Arguments),
    /// Give the behaviours, likely families and tasks of new samples
    Identify(identify::Arguments),
    /// Measure each model on a library
    Evaluate(evaluate::Arguments),
    /// List what Stemma reads from each file
    Attributes(attributes::Arguments),
    /// Save a file from inside a wrapper, in a zip with the password "infected"
    Extract(extract::Arguments),
    /// Draw rows from a network, as CSV
    Simulate(simulate::Arguments),
    /// Give a network's probabilities under evidence and interventions
    Query(query::Arguments),
    /// Print a saved result without running it again
    Show(show::Arguments),
    /// Write a saved result in another format, on standard output
    Export(export::Arguments),
}

fn main() -> ExitCode {
    let matches = Command::command().get_matches();
    let command = Command::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let typed = Typed(matches.subcommand().map_or(&matches, |(_, options)| options));
    let console = Console::new();
    let outcome = match command {
        Command::Discover(arguments) => discover::run(arguments, &typed, &console),
        Command::Effect(arguments) => effect::run(arguments, &console),
        Command::Lineage(arguments) => lineage::run(*arguments, &console),
        Command::Search(arguments) => search::run(arguments, &console),
        Command::Identify(arguments) => identify::run(arguments, &typed, &console),
        Command::Evaluate(arguments) => evaluate::run(arguments, &typed, &console),
        Command::Attributes(arguments) => attributes::run(arguments, &console),
        Command::Extract(arguments) => extract::run(arguments, &console),
        Command::Simulate(arguments) => simulate::run(arguments, &console),
        Command::Query(arguments) => query::run(arguments, &console),
        Command::Show(arguments) => show::run(arguments, &console),
        Command::Export(arguments) => export::run(arguments, &console),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(Refusal(message)) => {
            console.note(format_args!("stemma: {message}"));
            ExitCode::from(2)
        }
    }
}
