//! `stemma export`.

use std::path::PathBuf;

use clap::Args;
use jiff::Timestamp;
use stemma::{
    analysis::{Area, Disclosure, discover::figures::GraphKind, lineage::Look},
    export::{Choice, Export, Focus, Format},
};

use crate::{
    console::{Console, Refusal},
    files::Inputs,
};

#[derive(Args)]
pub struct Arguments {
    /// A saved analysis
    analysis: PathBuf,
    /// What to write on standard output
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Which result to export, if the analysis has several; may be repeated for a format that holds several
    #[arg(long)]
    study: Vec<Area>,
    /// The probability from which an edge or a task counts, in place of the saved one
    #[arg(long, value_parser = probability)]
    threshold: Option<f64>,
    /// Keep the names of files, versions and families in a shared analysis; other formats keep them anyway
    #[arg(long, conflicts_with = "hash_names")]
    keep_names: bool,
    /// Put hashes or numbers in place of the names of sample files; a shared analysis does so anyway
    #[arg(long)]
    hash_names: bool,
    /// Include evidence: strings, paths and other raw attributes
    #[arg(long)]
    evidence: bool,
    /// Include values from a table's cells: a fitted network's states, and those in a column's settings
    #[arg(long)]
    values: bool,
    /// Include your notes and tags
    #[arg(long)]
    notes: bool,
    /// The version whose branch a YARA rule is for, or whose changed functions are listed
    #[arg(long, visible_alias = "sample", value_name = "SAMPLE")]
    branch: Option<String>,
    /// The version that those functions changed against, in place of its parent
    #[arg(long, value_name = "SAMPLE", requires = "branch")]
    against: Option<String>,
    /// Make the YARA rule for this sample's whole family
    #[arg(long, value_name = "SAMPLE", conflicts_with = "branch")]
    family: Option<String>,
    /// Draw a lineage beside an axis of time
    #[arg(long)]
    time_axis: bool,
    /// Export a discovery's best single graph, in place of the edges at the threshold
    #[arg(long)]
    best_graph: bool,
    /// For discovery: each direction that reaches the threshold as its own edge, and no undirected link
    #[arg(long, conflicts_with = "best_graph")]
    each_direction: bool,
}

fn probability(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value| (0.0..=1.0).contains(value)).ok_or("it must be a number from 0 to 1")
}

pub fn run(arguments: Arguments, console: &Console) -> Result<(), Refusal> {
    let Arguments { format, study: areas, keep_names, hash_names, evidence, notes, .. } = arguments;
    let mut analysis = Inputs::new(console).analysis(&arguments.analysis)?;
    if let Some(threshold) = arguments.threshold {
        Area::ALL.into_iter().for_each(|area| analysis.set_threshold(area, threshold));
    }
    let names = if format == Format::Share { keep_names } else { !hash_names };
    // Whoever asks for a picture, a report or the probabilities of the network wants to read its states.
    let is_of_network = format == Format::Marginals || areas == [Area::Network] || analysis.areas() == [Area::Network];
    let values = arguments.values || (is_of_network && format != Format::Share);
    let disclosure = Disclosure { names, evidence, values, notes };
    let choice = match (arguments.branch, arguments.against) {
        (Some(child), Some(parent)) => Some(Choice::Pair(parent, child)),
        (version, _) => version.map(Choice::Version).or(arguments.family.map(Choice::Family)),
    };
    if choice.is_some() && !format.is_of_choice() {
        return Err(Refusal("--branch, --sample and --family are for the formats yara, ghidra and idc".to_owned()));
    }
    let focus = Focus {
        look: Look { timeline: arguments.time_axis, ..Look::default() },
        choice,
        graph: if arguments.best_graph {
            GraphKind::Best
        } else if arguments.each_direction {
            GraphKind::Edges
        } else {
            GraphKind::Links
        },
    };
    let export = Export { analysis, format, areas, disclosure, focus, now: Timestamp::now() };
    let exported = console.run(export).map_err(|error| Refusal::of(arguments.analysis.display(), error))?;
    exported.remarks.iter().for_each(|remark| console.note(remark));
    console.bytes(&exported.bytes)
}
