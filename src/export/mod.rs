//! Results to files. Every export starts from a study's `for_sharing`, so none can hold a table's rows.

mod bif;
mod caption;
mod csv;
mod dagitty;
mod diagram;
mod document;
mod dot;
mod error;
mod focus;
mod format;
mod graphml;
mod html;
mod misp;
mod navigator;
mod remark;
mod roster;
mod stix;
mod svg;
mod symbols;
mod yara;

use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use self::{
    caption::Caption,
    error::ExportError,
    focus::{Choice, Focus},
    format::Format,
    remark::Remark,
};
use self::{
    diagram::Diagram,
    document::{Content, Document},
    roster::Roster,
    symbols::Symbols,
};
use crate::{
    analysis::{
        Analysis, Area, Disclosure,
        lineage::{self, Distinguish, Signature},
    },
    job::{Context, Job},
    saved, text,
};

/// A file's name takes no more characters of a version's or a family's.
const LONGEST_NAME: usize = 40;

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
    /// A name for the file that tells what it holds, without its extension.
    pub stem: String,
    /// The file.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// What the user should know about it.
    pub remarks: Vec<Remark>,
}

impl Job for Export {
    const NAME: &'static str = "export";
    const GROUP: &'static str = "export";
    type Output = Exported;
    type Error = ExportError;

    async fn run(self, context: &Context, _partial: &dyn Fn(&Exported)) -> Result<Exported, ExportError> {
        self.export(None, context).await
    }
}

/// The job of writing a YARA rule whose signature is known. That alone can have byte patterns, which need files.
#[derive(Serialize, Deserialize)]
pub struct ExportRule(pub Export, pub Signature);

impl Job for ExportRule {
    const NAME: &'static str = "export-rule";
    const GROUP: &'static str = Export::GROUP;
    type Output = Exported;
    type Error = ExportError;

    async fn run(self, context: &Context, _partial: &dyn Fn(&Exported)) -> Result<Exported, ExportError> {
        self.0.export(Some(self.1), context).await
    }
}

impl Export {
    /// For a YARA rule, the job that finds its signature. Where there is none, the export says why.
    pub fn distinguish(&self) -> Option<Distinguish> {
        let study = Some(&*self.analysis.lineage).filter(|_| self.format == Format::Yara)?;
        let shown = study.shown(self.focus.look)?;
        Distinguish::new(study, &shown.tree, &self.choice(&shown).ok()?.scope())
    }

    async fn export(self, signature: Option<Signature>, context: &Context) -> Result<Exported, ExportError> {
        context.crew.report("Exporting", 0.0);
        let mut remarks = Vec::new();
        let areas = self.studies(&mut remarks)?;
        areas.iter().for_each(|&area| self.remark_on(area, &mut remarks));
        if self.format == Format::Share {
            let bytes = saved::write(&self.analysis.for_sharing(&areas, &self.disclosure));
            return Ok(Exported { stem: "stemma".to_owned(), bytes, remarks });
        }
        let documents = areas.iter().filter_map(|&area| Document::new(&self, area)).collect_vec();
        let (stem, bytes) = match documents.first().map(|document| &document.content) {
            None => return Err(ExportError::NoResult { format: self.format, areas }),
            Some(Content::Lineage(_, shown)) if self.format.is_of_choice() => {
                self.write_choice(shown, signature, context, &mut remarks)?
            }
            Some(_) => {
                let stem = if let [area] = areas[..] { area.name() } else { "stemma" };
                (stem.to_owned(), self.write(&documents, context, &mut remarks).await?)
            }
        };
        Ok(Exported { stem, bytes, remarks })
    }

    /// Those that go in. There is at least one.
    fn studies(&self, remarks: &mut Vec<Remark>) -> Result<Vec<Area>, ExportError> {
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
            [first, _, ..] if !format.holds_many() => {
                remarks.push(Remark::OneOfSeveral(first));
                Ok(vec![first])
            }
            _ => Ok(present),
        }
    }

    fn remark_on(&self, area: Area, remarks: &mut Vec<Remark>) {
        let Self { analysis, format, disclosure, .. } = self;
        let said = if *format == Format::Ghidra { "the list has no place to say so" } else { "the export says so" };
        for caution in analysis.cautions(area) {
            remarks.push(Remark::Plain(format!("The {} result is {}, and {said}.", area.name(), caution.title())));
        }
        if area == Area::Lineage && analysis.lineage.has_unscreened_tasks && *format != Format::Share {
            remarks.push(Remark::plain(lineage::UNSCREENED));
        }
        let has_cell_values = analysis.network.model.as_ref().is_some_and(|model| model.has_cell_values);
        if area == Area::Network && has_cell_values && !disclosure.values && format.can_withhold_values() {
            remarks.push(Remark::NumberedStates);
        }
        remarks.extend(format.omission(area));
    }

    fn notes(&self) -> String {
        self.analysis.shared_notes(&self.disclosure)
    }

    async fn write(
        &self,
        documents: &[Document],
        context: &Context,
        remarks: &mut Vec<Remark>,
    ) -> Result<Vec<u8>, ExportError> {
        let first @ Document { caption, content } = &documents[0];
        let diagram = || Diagram::of(content).expect("a graph format takes only studies with a graph");
        let rosters = || documents.iter().filter_map(Roster::of).collect_vec();
        let json = |value: Value| format!("{}\n", text::printable_json(&format!("{value:#}"))).into_bytes();
        for document in documents.iter().filter(|_| self.format.holds_only_findings()) {
            if let Content::Lineage(_, shown) = &document.content {
                remarks.extend(Remark::of_doubtful_links(shown));
            }
        }
        Ok(match (self.format, content) {
            (Format::Csv, _) => csv::write(first),
            (Format::Marginals, Content::Network(study)) => csv::marginals(study, caption)?,
            (Format::Dot, _) => dot::write(&diagram(), caption).into(),
            (Format::Graphml, _) => graphml::write(&diagram(), caption, remarks).into(),
            (Format::Dagitty, _) => dagitty::write(&diagram(), caption, remarks).into(),
            (Format::Bif, _) => bif::write(self, first, context, remarks).await?.into(),
            (Format::Svg, _) => svg::write(&first.figure(), caption).into(),
            (Format::Html, _) => html::write(self, documents, context).into(),
            (Format::Stix, _) => json(stix::write(&rosters(), &self.notes(), self.now)),
            (Format::Misp, _) => json(misp::write(&rosters(), &self.notes(), self.now)),
            (Format::Navigator, _) => json(navigator::write(&rosters(), &self.notes(), remarks)?),
            (Format::Share | Format::Marginals | Format::Yara | Format::Ghidra | Format::Idc, _) => {
                unreachable!("the format is written elsewhere, or cannot hold this study")
            }
        })
    }

    fn choice(&self, shown: &lineage::Shown) -> Result<Choice<usize>, ExportError> {
        match (&self.focus.choice, &shown.families[..]) {
            (Some(choice), _) => Ok(choice.resolve(&self.analysis.lineage)?),
            (None, [family]) if self.format == Format::Yara => Ok(Choice::Family(family.versions[0])),
            (None, _) => Err(ExportError::NoChoice(self.format)),
        }
    }

    /// The stem of the file's name, and its content.
    fn write_choice(
        &self,
        shown: &lineage::Shown,
        signature: Option<Signature>,
        context: &Context,
        remarks: &mut Vec<Remark>,
    ) -> Result<(String, Vec<u8>), ExportError> {
        let choice = self.choice(shown)?;
        if self.format == Format::Yara {
            let signature = signature.or_else(|| Some(self.distinguish()?.signature(context)));
            let rule =
                yara::write(self, shown, *choice.scope().name(), signature.ok_or(ExportError::NoEvidence)?, remarks)?;
            return Ok((yara::file_stem(shown, &choice.scope()), rule.into()));
        }
        let symbols = Symbols::new(self, shown, choice, context, remarks)?;
        let text = if self.format == Format::Ghidra { symbols.for_ghidra(remarks) } else { symbols.for_ida() };
        Ok((symbols.file_stem(), text.into()))
    }
}

/// Some names as one, which any file system takes.
fn file_stem<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let is_plain = |letter: char| letter.is_alphanumeric() || matches!(letter, '.' | '_');
    let plain = |name: &str| name.split(|letter| !is_plain(letter)).filter(|word| !word.is_empty()).join("-");
    let parts = names.into_iter().map(|name| format!("{:.LONGEST_NAME$}", plain(name).trim_matches('.')));
    parts.filter(|part| !part.is_empty()).join("-")
}
