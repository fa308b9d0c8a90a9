//! What is said about each new sample.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Settings;
use crate::{
    behaviour::{roles::Role, summary},
    packed::Packed,
    sample::{Flag, Nesting, Observed},
};

/// What is said of an answer that [`Answer::needs_file`].
pub const NEEDS_FILE: &str =
    "Some rules have not seen this sample, as Stemma does not keep its file. Add the file again.";

/// How a sample stands to the library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Familiarity {
    /// It is as near to known samples as they are to each other.
    Familiar,
    /// It is unlike them.
    Unfamiliar,
    /// It is unlike them, but the library records other sorts of attribute, so that says little about the program.
    OtherSource,
    /// There is nothing to compare it with.
    NoLibrary,
    /// Its code is a wrapper's, so it is not compared.
    Wrapper,
    /// A known sample's wrapper carries it too, beside other programs.
    Helper,
}

impl Familiarity {
    /// A word or two for a table.
    pub fn title(self) -> &'static str {
        match self {
            Self::Familiar => "familiar",
            Self::Unfamiliar => "unfamiliar",
            Self::OtherSource => "another kind of source",
            Self::NoLibrary => "no library",
            Self::Wrapper => "wrapper",
            Self::Helper => "shared helper",
        }
    }

    /// What the user should know before trusting the answer.
    pub fn caution(self) -> Option<&'static str> {
        match self {
            Self::Familiar | Self::NoLibrary => None,
            Self::Unfamiliar => Some(
                "Unfamiliar: this sample is unlike anything in the library. It may be of a family that you do not \
                 have, so no family or task is inferred for it.",
            ),
            Self::OtherSource => Some(
                "This library was made from another kind of source, so the two can hardly be compared. Give it a \
                 report from the tool that the library came from.",
            ),
            Self::Helper => Some(
                "A known sample's wrapper carries this very file, but beside other programs. It may be a helper that \
                 strangers share, so no family or task is inferred from it.",
            ),
            Self::Wrapper => Some(
                "This is a packer's, an installer's or a loader's code, which unrelated programs share. So no family \
                 or task is inferred from it.",
            ),
        }
    }
}

/// An attribute that speaks for the most probable family.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    /// The attribute.
    pub attribute: String,
    /// Whether the sample has it. Only a decision tree argues from an absence.
    pub present: bool,
    /// The share of that family's samples that have it.
    pub in_family: f64,
    /// The share of all other samples that have it.
    pub elsewhere: f64,
}

/// A known sample that an answer rests on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Neighbour {
    /// Its id.
    pub id: String,
    /// Its [`crate::sample::Sample::public_name`].
    pub hash: String,
    /// Its family.
    pub family: String,
    /// How many samples of the library are the same as it, itself included.
    pub copies: u32,
    /// The cosine of its attributes and the sample's.
    pub similarity: f64,
    /// Its share of the answer.
    pub weight: f64,
}

/// The answer for one sample.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// The sample's id.
    pub id: String,
    /// Its [`crate::sample::Sample::public_name`].
    pub hash: String,
    /// The kind of file it was read from.
    pub format: String,
    /// The probability of each of [`Identification::families`].
    pub families: Vec<f64>,
    /// The inferred probability of each of [`Identification::tasks`].
    pub tasks: Vec<f64>,
    /// The tasks that its report states itself. They play no part in the inference.
    pub stated_tasks: Vec<String>,
    /// How it stands to the library.
    pub familiarity: Familiarity,
    /// How many attributes it was judged by.
    pub attributes: u32,
    /// How many of those the library has.
    pub known_attributes: u32,
    /// The share of the answer that comes from samples whose tasks are unknown, and so goes to the base rates.
    pub without_tasks: f64,
    /// The attributes that drove the answer, the strongest first.
    pub evidence: Vec<Evidence>,
    /// The known samples that drove it, the weightiest first.
    pub neighbours: Vec<Neighbour>,
    /// What rules found in it. An earlier release's answer has none.
    pub observed: Option<Packed<Observed>>,
    /// The roles that those behaviours suggest, the likeliest first.
    pub roles: Vec<Role>,
    /// Why its code may mislead.
    pub flags: Vec<Flag>,
    /// Whether some rules have not seen it, because its file is no longer at hand.
    pub needs_file: bool,
    /// The wrappers that it lies in, and what it carries.
    pub nesting: Nesting,
}

impl Answer {
    /// What rules found in it, which may be nothing.
    pub fn observations(&self) -> Observed {
        self.observed.as_ref().map(Packed::unpack).unwrap_or_default()
    }

    /// What it does, in a few sentences.
    pub fn summary(&self) -> Vec<String> {
        // What an opened wrapper carries has an answer of its own.
        let flags = if self.nesting.has_read_payload() { &[][..] } else { &self.flags };
        let lines = self.observed.iter().flat_map(|observed| summary::lines(&observed.unpack(), &self.roles, flags));
        let gap = self.nesting.cargo().and_then(|cargo| cargo.gap());
        lines.chain(gap).collect()
    }

    /// Whether there was a library to compare it with.
    pub fn has_library(&self) -> bool {
        self.familiarity != Familiarity::NoLibrary
    }

    /// Whether the library gives no grounds to trust it.
    pub fn is_unfamiliar(&self) -> bool {
        self.familiarity != Familiarity::Familiar
    }

    /// The evidence for its family, unless no family is inferred for it.
    pub fn reasons(&self) -> &[Evidence] {
        if self.is_unfamiliar() { &[] } else { &self.evidence }
    }

    /// The share of its attributes that the library has.
    pub fn known_share(&self) -> f64 {
        f64::from(self.known_attributes) / f64::from(self.attributes.max(1))
    }

    /// What the user should know before trusting it.
    pub fn cautions(&self) -> impl Iterator<Item = &'static str> + use<> {
        let without_tasks = "Much of this answer rests on families with no tasks listed. For them, the tasks below \
                             are the library's base rates.";
        self.familiarity
            .caution()
            .into_iter()
            .chain((self.without_tasks > 0.25 && !self.is_unfamiliar()).then_some(without_tasks))
    }
}

/// The answers of one run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Identification {
    /// The settings that gave them.
    pub settings: Settings,
    /// How many samples the library had.
    pub library_size: u32,
    /// Its families.
    pub families: Vec<String>,
    /// Its tasks.
    pub tasks: Vec<String>,
    /// For each task, the share of its samples that have it.
    pub base_rates: Vec<f64>,
    /// One answer for each sample, in their order.
    pub answers: Vec<Answer>,
}

impl Identification {
    /// An answer's families, the most probable first.
    pub fn ranked_families(&self, answer: &Answer) -> Vec<(&str, f64)> {
        ranked(&self.families, &answer.families)
    }

    /// An answer's inferred tasks, the most probable first.
    pub fn ranked_tasks(&self, answer: &Answer) -> Vec<(&str, f64)> {
        ranked(&self.tasks, &answer.tasks)
    }

    /// The families that may be shown as findings: those that reach a threshold, and none of an unfamiliar sample.
    pub fn likely_families(&self, answer: &Answer, threshold: f64) -> Vec<(&str, f64)> {
        findings(self.ranked_families(answer), answer, threshold)
    }

    /// The tasks that may be shown as findings, likewise.
    pub fn likely_tasks(&self, answer: &Answer, threshold: f64) -> Vec<(&str, f64)> {
        findings(self.ranked_tasks(answer), answer, threshold)
    }

    /// The share of the library's samples that have a task.
    pub fn base_rate(&self, task: &str) -> f64 {
        self.tasks.iter().zip(&self.base_rates).find(|(name, _)| *name == task).map_or(0.0, |(_, rate)| *rate)
    }

    /// Whether every list of probabilities is as long as its list of names, and holds probabilities.
    pub fn is_consistent(&self) -> bool {
        let fits = |values: &[f64], names: &[String]| {
            values.len() == names.len() && values.iter().all(|value| (0.0..=1.0).contains(value))
        };
        fits(&self.base_rates, &self.tasks)
            && self.answers.iter().flat_map(|answer| &answer.roles).all(|role| (0.0..=1.0).contains(&role.probability))
            && self
                .answers
                .iter()
                .all(|answer| fits(&answer.families, &self.families) && fits(&answer.tasks, &self.tasks))
    }
}

fn findings<'a>(mut ranked: Vec<(&'a str, f64)>, answer: &Answer, threshold: f64) -> Vec<(&'a str, f64)> {
    ranked.retain(|(_, probability)| *probability >= threshold && !answer.is_unfamiliar());
    ranked
}

fn ranked<'a>(names: &'a [String], probabilities: &[f64]) -> Vec<(&'a str, f64)> {
    names.iter().map(String::as_str).zip(probabilities.iter().copied()).sorted_by(|a, b| b.1.total_cmp(&a.1)).collect()
}
