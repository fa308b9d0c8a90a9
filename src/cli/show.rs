//! `stemma show`.

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;
use stemma::analysis::Area;

use crate::{
    console::{Console, Refusal},
    discover,
    files::Inputs,
    identify, query,
    questions::Questions,
};

#[derive(Args)]
pub struct Arguments {
    /// A saved analysis
    analysis: PathBuf,
    /// Print one JSON object in place of a table
    #[arg(long)]
    json: bool,
    /// Which result to print, if the analysis has several
    #[arg(long)]
    study: Option<Area>,
    #[command(flatten)]
    questions: Questions,
    /// A password to try on the archives that hold the files for --listing, --apart or --copies; may be repeated
    #[arg(long, requires = "rereading")]
    password: Vec<String>,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<(), Refusal> {
    let analysis = Inputs::new(console).analysis(&arguments.analysis)?;
    let study = arguments.study.or(arguments.questions.is_any().then_some(Area::Lineage));
    let wanted = Area::ALL.into_iter().filter(|&area| study.is_none_or(|wanted| wanted == area));
    let present = wanted.filter(|&area| analysis.has_result(area)).collect_vec();
    let Some(&area) = present.first() else {
        let cause = "there is no such result in this analysis; open it in the page and press Run";
        return Err(Refusal::of(arguments.analysis.display(), cause));
    };
    if present.len() > 1 {
        let others = present[1..].iter().map(|area| format!("--study {}", area.name())).join(" or ");
        console.note(format_args!("This is the {} result. For another, add {others}.", area.name()));
    }
    match area {
        Area::Lineage => arguments.questions.answer(&analysis.lineage, &arguments.password, arguments.json, console),
        Area::Identify => identify::print(&analysis.identify, arguments.json, console),
        Area::Discover => discover::print(&analysis.discover, arguments.json, console),
        Area::Network => query::print(&analysis.detached_network(), arguments.json, console),
    }
}
