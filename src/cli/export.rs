//! `stemma export`.

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;
use jiff::Timestamp;
use stemma::{
    analysis::{
        Area, Disclosure,
        discover::GraphKind,
        lineage::{LineageStudy, Look},
    },
    export::{Choice, Export, ExportError, ExportRule, Focus, Format, Remark},
};

use crate::{
    console::{Console, Refusal},
    files::Inputs,
    originals::Whereabouts,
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
    /// Where the samples' files are, if they have moved and a YARA rule needs their code; may be repeated
    #[arg(long, value_name = "PATH")]
    files: Vec<PathBuf>,
    /// A password to try on the archives that hold those files; may be repeated
    #[arg(long)]
    password: Vec<String>,
    /// Draw a lineage beside an axis of time
    #[arg(long)]
    time_axis: bool,
    /// Export the lineage that the samples alone give, without dates and beliefs
    #[arg(long)]
    without_prior: bool,
    /// Tell a lineage's changes on this platform alone, such as "Linux x86-64"
    #[arg(long, value_name = "NAME")]
    platform: Option<String>,
    /// Draw a lineage with arrows for borrowed code
    #[arg(long)]
    borrowed: bool,
    /// Draw a lineage without marking its edges against the known history
    #[arg(long)]
    unjudged: bool,
    /// Export a discovery's best single graph, in place of the edges at the threshold
    #[arg(long)]
    best_graph: bool,
    /// For discovery: each direction that reaches the threshold as its own edge, and no undirected link
    #[arg(long, conflicts_with = "best_graph")]
    each_direction: bool,
    /// For discovery: each pair that reaches the threshold in both directions together, as an undirected link
    #[arg(long, conflicts_with_all = ["best_graph", "each_direction"])]
    either_direction: bool,
}

fn probability(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|value| (0.0..=1.0).contains(value)).ok_or("it must be a number from 0 to 1")
}

pub fn run(arguments: Arguments, console: &Console) -> Result<(), Refusal> {
    let Arguments { format, keep_names, hash_names, evidence, notes, .. } = arguments;
    let areas = arguments.study.clone();
    let mut analysis = Inputs::new(console).analysis(&arguments.analysis)?;
    if let Some(threshold) = arguments.threshold {
        Area::ALL.into_iter().for_each(|area| analysis.set_threshold(area, threshold));
    }
    let names = if format == Format::Share { keep_names } else { !hash_names };
    // Whoever asks for a picture, a report or the probabilities of the network wants to read its states.
    let is_of_network = format == Format::Marginals || areas == [Area::Network] || analysis.areas() == [Area::Network];
    let values = arguments.values || (is_of_network && format != Format::Share);
    let disclosure = Disclosure { names, evidence, values, notes };
    let focus =
        Focus { look: arguments.look(&analysis.lineage)?, choice: arguments.choice()?, graph: arguments.graph() };
    let export = Export { analysis, format, areas, disclosure, focus, now: Timestamp::now() };
    let whereabouts = Whereabouts { moved: &arguments.files, passwords: &arguments.password };
    let exported = match export.distinguish() {
        Some(job) => console.run(ExportRule(export, whereabouts.signature(job, console)?)),
        None => console.run(export),
    };
    let exported = exported.map_err(|error| Refusal::of(arguments.analysis.display(), refusal(&error)))?;
    exported.remarks.iter().for_each(|remark| console.note(note(remark)));
    console.bytes(&exported.bytes)
}

impl Arguments {
    fn look(&self, study: &LineageStudy) -> Result<Look, Refusal> {
        let refusal = |cause: String| Refusal::of(self.analysis.display(), cause);
        let result = study.result.as_deref();
        if self.without_prior && result.is_none_or(|result| result.without_prior.is_none()) {
            return Err(refusal("--without-prior needs a lineage that was inferred with dates or beliefs".to_owned()));
        }
        let choices = result.map(|result| result.platform_choices()).unwrap_or_default();
        let platform = |name: &String| match result.and_then(|result| result.platform_called(name)) {
            Some(choice) => Ok(choice),
            None if choices.is_empty() => Err(refusal("--platform needs versions that have several builds".to_owned())),
            None => Err(refusal(format!("--platform must be one of {}", choices.iter().join(", ")))),
        };
        Ok(Look {
            without_prior: self.without_prior,
            timeline: self.time_axis,
            borrowed: self.borrowed,
            judged: !self.unjudged,
            platform: self.platform.as_ref().map(platform).transpose()?,
        })
    }

    fn choice(&self) -> Result<Option<Choice>, Refusal> {
        let choice = match (self.branch.clone(), self.against.clone()) {
            (Some(child), Some(parent)) => Some(Choice::Pair(parent, child)),
            (version, _) => version.map(Choice::Version).or(self.family.clone().map(Choice::Family)),
        };
        if choice.is_some() && !self.format.is_of_choice() {
            return Err(Refusal("--branch, --sample and --family are for the formats yara, ghidra and idc".to_owned()));
        }
        Ok(choice)
    }

    fn graph(&self) -> GraphKind {
        if self.best_graph {
            GraphKind::Best
        } else if self.each_direction {
            GraphKind::Edges
        } else if self.either_direction {
            GraphKind::Adjacencies
        } else {
            GraphKind::Links
        }
    }
}

/// An error with the options that mend it.
fn refusal(error: &ExportError) -> String {
    let remedy = match error {
        ExportError::NoChoice(Format::Yara) => ", with --branch or --family",
        ExportError::NoChoice(_) => ", with --sample",
        ExportError::NoParent(_) => ", as with --against",
        ExportError::NeedsNames(_) => "; leave out --hash-names",
        ExportError::NeedsFiles { is_locked: true, .. } => "; an archive needs a password, so give --password",
        ExportError::NeedsFiles { .. } => "; give --files",
        ExportError::NoQuery => "; use stemma query with --save",
        _ => "",
    };
    format!("{error}{remedy}")
}

/// A remark with the option that it is about.
fn note(remark: &Remark) -> String {
    let remedy = match remark {
        Remark::OneOfSeveral(_) => " --study chooses another.",
        Remark::OnlyEdges => " Use --format marginals for that.",
        Remark::NumberedStates => " --values keeps them.",
        Remark::Plain(_) => "",
    };
    format!("{remark}{remedy}")
}
