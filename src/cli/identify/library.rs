//! The options that `identify` and `evaluate` share: the library, and the models' parameters.

use std::path::{Path, PathBuf};

use clap::Args;
use itertools::Itertools;
use stemma::{
    analysis::{
        Area,
        identify::{Edit, Placement, Shelf},
    },
    identify::Settings,
    import::{Content, Item, dates, labels, timestamp},
    period::Period,
    table::Grid,
    workspace::{self, Destination},
};

use crate::{
    console::{Console, Refusal},
    files::{Inputs, Reading},
    work::{Typed, Work, overrule},
};

#[derive(Args)]
pub struct Library {
    /// The known samples: a file, a folder, an archive, a saved library or a saved lineage. Without labels, folder names are families
    #[arg(long, value_name = "PATH")]
    pub library: Vec<PathBuf>,
    /// The known samples' families: a table with the columns sample and family
    #[arg(long, value_name = "FILE", requires = "library")]
    labels: Option<PathBuf>,
    /// What families do: a table with the columns family and task, or ATT&CK's STIX bundle
    #[arg(long, value_name = "FILE", requires = "library")]
    tasks: Vec<PathBuf>,
    /// When the known samples were first seen: a table with the columns sample and date
    #[arg(long, value_name = "FILE", requires = "library")]
    dates: Option<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    /// The probability from which a task counts as identified
    #[arg(long, default_value_t = Settings::default().threshold)]
    threshold: f64,
    /// Activation noise [default: 1 for the instance-based model, 0.1 for the rule-based one]
    #[arg(long)]
    noise: Option<f64>,
    /// The instance-based model's mismatch penalty
    #[arg(long, default_value_t = Settings::default().mismatch_penalty)]
    mismatch_penalty: f64,
    /// The rule-based model's attentional focus
    #[arg(long, default_value_t = Settings::default().focus)]
    focus: f64,
    /// Let known samples count for less by their age on this day
    #[arg(long, value_name = "DATE", value_parser = timestamp::parse)]
    recency: Option<Period>,
}

impl Library {
    pub fn configure(&self, inputs: &mut Inputs) {
        self.reading.apply(inputs);
    }

    /// Applies the settings and takes in the library. What it lacks is noted on standard error.
    pub fn load(&self, work: &mut Work, typed: &Typed, inputs: &mut Inputs, console: &Console) -> Result<(), Refusal> {
        let mut items = if self.library.is_empty() { Vec::new() } else { inputs.all(&self.library)? };
        let were_read = items.iter().map(|item| item.content.is_ok()).collect_vec();
        workspace::take_lineages_as_known(&mut items);
        for (item, _) in items.iter().zip(were_read).filter(|(_, was_read)| *was_read) {
            item.content.as_ref().map_err(|error| Refusal::of(&item.path, error))?;
        }
        let is_saved = work.resume(&mut items, &self.library)?;
        work.edit(workspace::Edit::Adopt(Area::Identify))?;
        let mut settings = work.analysis().identify.settings;
        overrule!(typed, self => settings; mismatch_penalty, focus, threshold);
        settings.instance_noise = self.noise.unwrap_or(settings.instance_noise);
        settings.rule_noise = self.noise.unwrap_or(settings.rule_noise);
        settings.recency = self.recency.map(|day| day.start).or(settings.recency);
        work.edit(workspace::Edit::Identify(Edit::Settings(settings)))?;
        work.set_threshold(Area::Identify, settings.threshold)?;
        let Some(first) = self.library.first() else { return Ok(()) };

        if !(is_saved && items.is_empty()) {
            items = samples(inputs, items, console, |content| {
                matches!(content, Content::Labels(_) | Content::Tasks(_) | Content::Dates(_))
            })?;
        }
        for path in &self.tasks {
            let wanted = "a tasks file with the columns family and task, or ATT&CK's STIX bundle";
            items.push(inputs.one(path, wanted, |content| matches!(content, Content::Tasks(_)))?);
        }
        if let Some(path) = &self.labels {
            let wanted = "a labels file with the columns sample and family";
            let (mut item, grid) = table(inputs, path, wanted)?;
            let refusal = |error| Refusal::of(&item.path, error);
            let content = match dates::read(&grid, inputs.options.hints()) {
                Ok(Some(dates)) if !dates.labels.rows.is_empty() => Some(Content::Dates(dates)),
                // Dates matter only to recency.
                Err(error) if self.recency.is_some() => return Err(refusal(error)),
                _ => labels::read_expected(&grid).map_err(refusal)?.map(Content::Labels),
            };
            item.content = Ok(content.ok_or_else(|| Refusal::of(&item.path, format!("give {wanted}")))?);
            items.push(item);
        }
        if let Some(path) = &self.dates {
            let wanted = "a dates file with the columns sample and date";
            items.push(inputs.one(path, wanted, |content| matches!(content, Content::Dates(_)))?);
        }
        work.give(items, Destination::Identify(Placement::On(Shelf::Library)))?;

        let summary = work.analysis().identify.summary();
        if summary.families.is_empty() {
            let cause = "none of these samples has a family; give --labels, or put each family in a folder of its own";
            return Err(Refusal::of(first.display(), cause));
        }
        for family in summary.families.iter().filter(|family| !family.matches.is_empty()) {
            console.note(format_args!("{} has the tasks of ATT&CK's {}", family.name, family.matches.join(" and ")));
        }
        summary.gaps().iter().for_each(|gap| console.note(gap));
        Ok(())
    }
}

/// The files of samples, and those that `go_with` them. The rest are noted and passed over.
pub fn samples(
    inputs: &Inputs,
    items: Vec<Item>,
    console: &Console,
    go_with: fn(&Content) -> bool,
) -> Result<Vec<Item>, Refusal> {
    inputs.note_refused(&items);
    let has_samples = items.iter().any(|item| matches!(item.content, Ok(Content::Samples(_))));
    let is_of_samples = |content: &Content| match content {
        Content::Table(_) => !has_samples,
        _ => matches!(content, Content::Samples(_)),
    };
    let readable = items.iter().filter_map(|item| Some((&item.path, item.content.as_ref().ok()?)));
    let others = readable.clone().filter(|(_, content)| !is_of_samples(content));
    let describe =
        |(path, content): (&String, &Content)| format!("{path}: this reads as {}, not a sample", content.description());
    if others.clone().count() == readable.count() {
        return Err(Refusal(others.map(describe).join("; ")));
    }
    others.filter(|(_, content)| !go_with(content)).for_each(|other| console.note(describe(other)));
    let is_wanted = |item: &Item| item.content.as_ref().is_ok_and(|content| is_of_samples(content) || go_with(content));
    Ok(items.into_iter().filter(is_wanted).collect())
}

/// A file as a grid, whatever else its columns might suggest.
pub fn table(inputs: &mut Inputs, path: &Path, wanted: &str) -> Result<(Item, Grid), Refusal> {
    inputs.options.as_table = true;
    let item = inputs.one(path, wanted, |content| matches!(content, Content::Table(_)));
    inputs.options.as_table = false;
    let item = item?;
    let Ok(Content::Table(sheets)) = &item.content else { unreachable!("`one` checked the kind") };
    let grid = sheets.grid(sheets.main_sheet()).unpack();
    Ok((item, grid))
}
