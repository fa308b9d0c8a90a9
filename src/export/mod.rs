//! Results to files. Every export starts from a study's `for_sharing`, so none can hold a table's rows.

mod case;
mod csv;
mod dagitty;
mod dot;
mod finding;
mod focus;
mod format;
mod gather;
mod graphml;
mod html;
mod identification;
mod marginals;
mod misp;
mod navigator;
mod stix;
mod symbols;
mod yara;

use finding::Finding;
pub use focus::{Choice, Focus};
pub use format::Format;
use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    analysis::{
        self, Analysis, Area, Disclosure, Study,
        discover::figures::GraphKind,
        lineage::Tree,
        network::{CAUTION, Fit, FitError},
    },
    figure::with_caption,
    job::{Context, Job},
    network::QueryError,
    saved, text,
};

/// The job of writing an export.
#[derive(Serialize, Deserialize)]
pub struct Export {
    /// What to export.
    pub analysis: Analysis,
    /// How.
    pub format: Format,
    /// The studies to export, or none for all that the format can hold. A format for one study takes the first.
    pub areas: Vec<Area>,
    /// What else may go in.
    pub disclosure: Disclosure,
    /// The view to follow, and the version or family that a rule or a list of symbols is for.
    pub focus: Focus,
    /// The present, which most formats state.
    pub now: Timestamp,
}

/// An export's content.
#[derive(Serialize, Deserialize)]
pub struct Exported {
    /// The file.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// What the user should know about it.
    pub remarks: Vec<String>,
}

/// Why there is nothing to export.
#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    /// None of the studies that the format can hold has a result.
    #[error("{} needs a result of {}, and this analysis has none", format.title(), areas.iter().map(|area| area.name()).join(" or "))]
    NoResult {
        /// The format.
        format: Format,
        /// The studies that would have done.
        areas: Vec<Area>,
    },
    /// The format cannot hold the study that was asked for.
    #[error("{} cannot hold a result of {}", .0.title(), .1.name())]
    Unfit(Format, Area),
    /// A Navigator layer would be empty.
    #[error(
        "nothing here is an ATT&CK technique; a layer needs behaviours or tasks with an id, such as T1059, and \
         no task is inferred for an unfamiliar sample"
    )]
    NoTechniques,
    /// The format is about one version or family, and none is chosen.
    #[error("choose the version that the {} is for: in the page's history, or with --branch or --sample", .0.title())]
    NoChoice(Format),
    /// What is chosen is not in the lineage.
    #[error(transparent)]
    Lineage(#[from] analysis::lineage::Error),
    /// The samples are not here.
    #[error(
        "this needs the samples' attributes, and this analysis was shared without them or has lost some since its run"
    )]
    NoEvidence,
    /// There is no rule for this branch or family.
    #[error("no strings of its own set every file of {0} apart from the rest of the case, so no rule is written")]
    NothingApart(String),
    /// This version has nothing to be compared with.
    #[error("{0} has no parent among these samples; choose a version to compare it with, as with --against")]
    NoParent(String),
    /// These two have no functions that a disassembler could mark.
    #[error("{} and {} are not machine code for one platform, or an earlier release read them", .0[0], .0[1])]
    NoMachineCode([String; 2]),
    /// The list would be empty.
    #[error("{} has no new or edited function of its own against {}", .0[1], .0[0])]
    NoChangedFunction([String; 2]),
    /// The network's query was cancelled before it had an answer.
    #[error("this network has not been queried; press Run in the page, or use stemma query with --save")]
    NoQuery,
    /// The query has no answer, so there are no probabilities to list.
    #[error(transparent)]
    Query(#[from] QueryError),
    /// BIF needs tables, and they cannot be fitted.
    #[error(transparent)]
    Fit(#[from] FitError),
}

impl Job for Export {
    const NAME: &'static str = "export";
    const GROUP: &'static str = "export";
    type Output = Exported;
    type Error = ExportError;

    async fn run(self, context: &Context, _partial: &dyn Fn(&Exported)) -> Result<Exported, ExportError> {
        context.crew.report("Exporting", 0.0);
        let Self { analysis, format, disclosure, .. } = &self;
        let (areas, mut remarks) = self.studies()?;
        let cautions =
            areas.iter().flat_map(|&area| analysis.cautions(area).into_iter().map(move |caution| (area, caution)));
        remarks.extend(
            cautions.map(|(area, it)| format!("The {} result is {}, and the export says so.", area.name(), it.title())),
        );
        if areas.contains(&Area::Lineage) && analysis.lineage.has_unscreened_tasks && *format != Format::Share {
            remarks.push(analysis::lineage::UNSCREENED.to_owned());
        }
        let has_cell_values = analysis.network.model.as_ref().is_some_and(|model| model.has_cell_values);
        if areas.contains(&Area::Network) && has_cell_values && !disclosure.values && format.can_withhold_values() {
            remarks
                .push("The network's states are values from the table's cells, so numbers stand for them.".to_owned());
        }
        if *format == Format::Share {
            return Ok(Exported { bytes: saved::write(&analysis.for_sharing(&areas, disclosure)), remarks });
        }
        if *format == Format::Marginals {
            let bytes = marginals::write(&analysis.network.for_sharing(disclosure), &analysis.cautions(Area::Network))?;
            return Ok(Exported { bytes, remarks });
        }
        if *format == Format::Csv && areas == [Area::Network] {
            remarks.push(
                "This lists the network's edges. For its probabilities, choose CSV of probabilities, or --format marginals."
                    .to_owned(),
            );
        }
        if format.is_of_choice() {
            return Ok(Exported { bytes: self.write_choice(context, &mut remarks)?.into(), remarks });
        }
        let findings = areas.iter().filter_map(|&area| gather::gather(&self, area, context)).collect_vec();
        let first = || findings.first().ok_or(ExportError::NoResult { format: *format, areas: areas.clone() });
        let notes = if disclosure.notes { analysis.notes.as_str() } else { "" };
        let json = |value: Value| format!("{}\n", text::printable_json(&format!("{value:#}"))).into_bytes();
        let bytes = match format {
            Format::Share | Format::Marginals | Format::Yara | Format::Ghidra | Format::Idc => {
                unreachable!("it needs no findings, and was written above")
            }
            Format::Csv => csv::write(first()?),
            Format::Dot => dot::write(first()?).into(),
            Format::Graphml => graphml::write(first()?).into(),
            Format::Dagitty => write_dagitty(first()?, &mut remarks).into(),
            Format::Bif => self.write_bif(first()?, context, &mut remarks).await?.into(),
            Format::Svg => first().map(|finding| with_caption(&(finding.figure)(), &finding.caution_words()))?.into(),
            Format::Html => first().map(|_| html::write(&findings, notes, self.now))?.into(),
            Format::Stix => json(first().map(|_| stix::write(&findings, notes, self.now))?),
            Format::Misp => json(first().map(|_| misp::write(&findings, notes, self.now))?),
            Format::Navigator => json(navigator::write(&findings, notes).ok_or(ExportError::NoTechniques)?),
        };
        Ok(Exported { bytes, remarks })
    }
}

impl Export {
    fn studies(&self) -> Result<(Vec<Area>, Vec<String>), ExportError> {
        let format = self.format;
        if let Some(&area) = self.areas.iter().find(|area| !format.areas().contains(area)) {
            return Err(ExportError::Unfit(format, area));
        }
        let wanted = if self.areas.is_empty() { format.areas() } else { &self.areas }.iter().copied().unique();
        let wanted = wanted.collect_vec();
        // An evaluation alone tells of no sample.
        let is_of_samples = matches!(format, Format::Stix | Format::Misp | Format::Navigator);
        let has_result = |area| match area {
            Area::Identify if is_of_samples => self.analysis.identify.result.is_some(),
            _ => self.analysis.has_result(area),
        };
        let present = wanted.iter().copied().filter(|&area| has_result(area)).collect_vec();
        match present[..] {
            [] => Err(ExportError::NoResult { format, areas: wanted }),
            [first, _, ..] if !format.holds_many() => Ok((
                vec![first],
                vec![format!("The analysis has several results, and this is that of {}.", first.name())],
            )),
            _ => Ok((present, Vec::new())),
        }
    }

    /// CSV has every edge, whichever are in view.
    fn graph_kind(&self) -> GraphKind {
        if self.format == Format::Csv { GraphKind::Edges } else { self.focus.graph }
    }

    fn write_choice(&self, context: &Context, remarks: &mut Vec<String>) -> Result<String, ExportError> {
        let study = &*self.analysis.lineage;
        let studies = [study, &study.for_sharing(&self.disclosure)];
        let result = study.result.as_ref().expect("the study has a result");
        let (families, tree) = (result.families(), &Tree::new(self.focus.look.estimate(result), study.threshold));
        let choice = match (&self.focus.choice, &families[..]) {
            (Some(choice), _) => choice.resolve(study)?,
            (None, [family]) if self.format == Format::Yara => Choice::Family(family[0]),
            (None, _) => return Err(ExportError::NoChoice(self.format)),
        };
        Ok(match self.format {
            Format::Yara => yara::write(studies, (tree, &choice.scope()), self.now, context, remarks)?,
            Format::Ghidra => symbols::Symbols::new(studies, (tree, choice), context, remarks)?.for_ghidra(remarks),
            _ => symbols::Symbols::new(studies, (tree, choice), context, remarks)?.for_ida(),
        })
    }

    async fn write_bif(
        &self,
        finding: &Finding,
        context: &Context,
        remarks: &mut Vec<String>,
    ) -> Result<String, ExportError> {
        let study = &self.analysis.discover;
        let bif = match (self.analysis.network.network(), &study.result) {
            (_, Some(result)) if finding.area == Area::Discover => {
                let (parents, left_out) = match self.graph_kind() {
                    GraphKind::Best => (result.posterior.best.parents.clone(), Vec::new()),
                    _ => result.dag_at(study.threshold),
                };
                remarks.extend(left_out.iter().map(|edge| closes_cycle(finding, edge.from, edge.to)));
                Fit::new(study, parents).run(context, &|_| ()).await?.network.to_bif()
            }
            (network, _) => network.expect("the study has a result").to_bif(),
        };
        remarks.extend(bif.note());
        let fitted = self
            .analysis
            .network
            .model
            .iter()
            .filter(|model| finding.area == Area::Network && model.note.contains(CAUTION));
        let cautions =
            finding.cautions.iter().map(|caution| caution.sentence()).chain(fitted.map(|model| model.note.as_str()));
        Ok(cautions.map(|sentence| format!("// {}\n", text::printable(sentence))).chain([bif.text]).collect())
    }
}

fn write_dagitty(finding: &Finding, remarks: &mut Vec<String>) -> String {
    let (text, left_out) = dagitty::write(finding);
    remarks.extend(left_out.iter().map(|edge| closes_cycle(finding, edge.from, edge.to)));
    text
}

fn closes_cycle(finding: &Finding, from: usize, to: usize) -> String {
    let (from, to) = (&finding.nodes[from].name, &finding.nodes[to].name);
    format!("{from} → {to} is left out: it closes a cycle with more probable edges.")
}
