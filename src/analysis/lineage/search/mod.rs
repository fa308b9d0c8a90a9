//! Where in saved lineages the code of new samples has been seen. A search changes no case, and is not saved.

mod findings;
mod job;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use self::{
    findings::{Findings, Gap, Match, Searched, Sought},
    job::Search,
};
use crate::{
    analysis::{Analysis, Notice, Study},
    import::{Content, Item},
    packed::Packed,
    sample::{Sample, add_samples},
};

/// An analysis to search in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SavedCase {
    /// Its file's name, or as much more as tells it from the other cases.
    pub name: String,
    /// Where it was read from.
    pub path: String,
    /// What it holds, in a line.
    pub contents: String,
    /// All of it, so that it can be opened.
    pub analysis: Packed<Analysis>,
}

impl SavedCase {
    /// A case that is named after its path.
    pub fn new(path: &str, analysis: &Analysis) -> Self {
        Self {
            name: file_name(path).to_owned(),
            path: path.to_owned(),
            contents: if analysis.lineage.is_empty() { analysis.title() } else { analysis.lineage.title() },
            analysis: Packed::new(analysis),
        }
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// New samples, and the cases to look for them in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inquiry {
    /// The cases.
    pub cases: Vec<SavedCase>,
    /// The new samples.
    pub samples: Vec<Sample>,
}

impl Inquiry {
    /// Takes saved lineages as cases, and samples as new ones. Files that could not be read are passed over.
    pub fn receive(&mut self, items: Vec<Item>) -> Vec<Notice> {
        let (mut samples, mut notices) = (Vec::new(), Vec::new());
        for Item { path, content, .. } in items {
            match content {
                Ok(Content::Samples(read)) => samples.extend(read),
                Ok(Content::Analysis(packed)) => {
                    let analysis: Analysis = packed.unpack();
                    if analysis.lineage.can_run() || analysis.lineage.has_result() {
                        self.add_case(SavedCase::new(&path, &analysis));
                    } else {
                        notices.push(Notice::Note(format!("{path}: this analysis holds no lineage to search")));
                    }
                }
                Ok(other) => {
                    let what = other.description();
                    notices.push(Notice::Note(format!("{path}: this reads as {what}, which a search does not use")));
                }
                Err(_) => {}
            }
        }
        // No lineage holds a mere loader.
        samples.retain(|sample| !sample.nesting.is_launcher());
        add_samples(&mut self.samples, samples);
        notices
    }

    /// Adds a case, unless the same file is here already, and names all of them apart.
    pub fn add_case(&mut self, case: SavedCase) {
        if self.cases.iter().any(|other| (&other.path, &other.analysis) == (&case.path, &case.analysis)) {
            return;
        }
        self.cases.push(case);
        let paths = self.cases.iter().map(|case| case.path.clone()).collect_vec();
        for (index, (case, path)) in self.cases.iter_mut().zip(&paths).enumerate() {
            let is_alone = paths.iter().all(|other| other == path || file_name(other) != file_name(path));
            let name = if is_alone { file_name(path) } else { path };
            case.name = match paths[..index].iter().filter(|other| *other == path).count() {
                0 => name.to_owned(),
                earlier => format!("{name} ({})", earlier + 1),
            };
        }
    }
}
