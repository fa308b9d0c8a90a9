//! `stemma simulate`.

use std::path::PathBuf;

use itertools::Itertools;
use stemma::analysis::network::Simulation;

use crate::{
    console::{Console, Refusal},
    query::read_model,
};

#[derive(clap::Args)]
pub struct Arguments {
    /// A BIF or XDSL file, or a saved analysis that holds a network or a discovery
    network: PathBuf,
    /// How many rows to draw
    #[arg(long, default_value_t = 1000)]
    rows: usize,
    /// One seed always gives the same rows
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<(), Refusal> {
    let (model, has_evidence) = read_model(&arguments.network, console)?;
    if has_evidence {
        console.note(Simulation::IGNORES_EVIDENCE);
    }
    let lines = model.network.csv_lines(arguments.seed).take(arguments.rows.saturating_add(1));
    let lines = lines.take_while(|_| !console.is_unread());
    lines.chunks(1024).into_iter().try_for_each(|lines| console.bytes(lines.collect::<String>().as_bytes()))
}
