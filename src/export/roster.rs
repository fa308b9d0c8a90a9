//! A document's versions or samples, in the one form that STIX, MISP and the Navigator take.

use itertools::Itertools;

use super::{
    Caption,
    diagram::{self, Link},
    document::{Content, Document},
};
use crate::{
    analysis::{
        identify::{Ground, ShownSample},
        lineage::{
            self,
            shown::{Family, Hash},
        },
    },
    behaviour::attack,
    sample::{Nesting, technique_id},
};

pub(super) struct Roster<'a> {
    pub caption: &'a Caption,
    pub subjects: Vec<Subject>,
    /// From parent to child.
    pub descents: Vec<Link>,
    /// A lineage's.
    pub families: &'a [Family],
}

/// A version or a new sample.
pub(super) struct Subject {
    pub name: String,
    /// There is at least one. The wrappers that they came in follow.
    pub files: Vec<File>,
    /// The user's tags on it and on its family.
    pub tags: Vec<String>,
    /// The user's note.
    pub note: String,
    /// What it is and does, in sentences.
    pub summary: Vec<String>,
    /// The families that a library infers, or that its report names.
    pub families: Vec<(String, Ground)>,
    pub tasks: Vec<Task>,
}

pub(super) struct File {
    pub id: String,
    /// Those of the program, the shortest first.
    pub hashes: Vec<Hash>,
    /// Whether it is known to be the program itself, and not a report or a record of it.
    pub is_program: bool,
}

/// Something that a subject does, with one ground for saying so.
pub(super) struct Task {
    pub title: String,
    /// Its id, if it is a technique of ATT&CK.
    pub technique: Option<String>,
    pub ground: Ground,
}

impl File {
    /// The file that arrived, if a sample lay within one.
    fn around(nesting: &Nesting) -> Option<Self> {
        let (id, hashes) = (nesting.within.clone()?, Hash::labelled(nesting.outermost()?.hashes.iter()));
        Some(Self { id, hashes, is_program: true })
    }

    pub fn sha256(&self) -> Option<&str> {
        diagram::sha256(&self.hashes)
    }
}

impl Task {
    fn new(name: &str, ground: Ground) -> Self {
        let technique = technique_id(name).map(|id| attack::current(&id).to_owned());
        Self { title: attack::titled(name), technique, ground }
    }

    /// A behaviour that is no technique.
    fn of_rule(rule: &str, ground: Ground) -> Self {
        Self { title: rule.to_owned(), technique: None, ground }
    }
}

impl<'a> Roster<'a> {
    /// Only a lineage and an identification have one.
    pub fn of(Document { caption, content }: &'a Document) -> Option<Self> {
        match content {
            Content::Lineage(_, shown) => Some(Self {
                caption,
                subjects: (0..shown.versions.len()).map(|index| version(shown, index)).collect(),
                descents: shown.findings().map(Link::from).collect(),
                families: &shown.families,
            }),
            Content::Identification(study, shown) => {
                let inputs = study.input_hashes.unpack();
                let subjects = shown.samples.iter().map(|it| sample(it, &inputs)).collect();
                Some(Self { caption, subjects, descents: Vec::new(), families: &[] })
            }
            Content::Evaluation(_) | Content::Discovery(..) | Content::Network(_) => None,
        }
    }
}

fn version(shown: &lineage::Shown, index: usize) -> Subject {
    let version = &shown.versions[index];
    let files = version.files.iter().map(|file| File {
        id: file.name.clone(),
        hashes: file.hashes.clone(),
        is_program: diagram::sha256(&file.hashes) == Some(&file.input_sha256),
    });
    let wrappers = version.files.iter().filter_map(|file| File::around(&shown.result.files[file.index].nesting));
    let files = files.chain(wrappers.unique_by(|file| file.id.clone()));
    let mut facts = vec![format!("Family: {}", shown.family_name(index))];
    facts.extend(version.date.map(|date| format!("date: {} ({})", date.text(), date.source.title())));
    facts.extend(version.label.iter().map(|label| format!("states version {label}")));
    facts.extend((!version.platforms.is_empty()).then(|| format!("built for {}", version.platforms.iter().join(", "))));
    facts.extend(version.remarks.iter().cloned());
    facts.push(format!("no parent here: {:.2}", shown.estimate().no_parent[index]));
    let mut summary = vec![format!("{}.", facts.join("; "))];
    summary.extend(shown.parents(index).filter_map(|link| shown.result.reading_note(link.from, index)));

    let mut tasks = Vec::new();
    for behaviour in &version.behaviours {
        let ground = Ground::Behaviour(behaviour.basis, behaviour.rule.clone());
        tasks.extend(behaviour.techniques.iter().map(|id| Task::new(id, ground.clone())));
        tasks.extend(behaviour.techniques.is_empty().then(|| Task::of_rule(&behaviour.rule, ground)));
    }
    tasks.extend(version.tasks.iter().map(|(task, probability)| Task::new(task, Ground::Inferred(*probability))));
    let family = version.family.and_then(|family| shown.families.get(family));
    let tags = version.annotation.tags.iter().chain(family.iter().flat_map(|family| &family.annotation.tags));
    let (name, tags, note) = (version.name.clone(), tags.unique().cloned().collect(), version.annotation.note.clone());
    Subject { name, files: files.collect(), tags, note, summary, families: Vec::new(), tasks }
}

/// `inputs` has the SHA-256 of every file that was read.
fn sample(sample: &ShownSample, inputs: &[String]) -> Subject {
    let is_input = inputs.contains(&sample.hash);
    // A shared copy keeps one hash. If no file that was read has it, a report stated it of its program.
    let stated = (sample.hashes.is_empty() && !is_input).then_some(&sample.hash);
    let hashes = Hash::labelled(sample.hashes.iter().chain(stated));
    let file = File { id: sample.name.clone(), is_program: is_input && !hashes.is_empty(), hashes };
    let mut summary = sample.summary.clone();
    summary.push(format!("Format: {}.", sample.format));
    if is_input && !file.is_program {
        summary.push(format!("It was read from a file with SHA-256 {}.", sample.hash));
    }
    summary.extend(sample.inference.iter().map(|inference| inference.coverage.clone()));
    summary.extend(sample.cautions().into_iter().map(str::to_owned));

    let inferred = sample.likely_families().map(|family| (family.name.clone(), Ground::Inferred(family.probability)));
    let named = sample.claims.families.iter().map(|family| (family.clone(), Ground::Stated));

    let mut tasks = Vec::new();
    for technique in &sample.techniques {
        // The user's own name for a task goes before ATT&CK's.
        let own = sample.likely_tasks().find(|task| technique_id(&task.name).as_ref() == Some(&technique.id));
        let title = own.map_or(&technique.title, |task| &task.name);
        tasks.extend(technique.grounds.iter().map(|ground| Task::new(title, ground.clone())));
    }
    for behaviour in sample.behaviours().filter(|behaviour| behaviour.techniques.is_empty()) {
        tasks.push(Task::of_rule(&behaviour.rule, Ground::Behaviour(behaviour.basis, behaviour.rule.clone())));
    }
    let stated = sample.stated_tasks.iter().map(|task| Task::new(task, Ground::Stated));
    let likely = sample.likely_tasks().map(|task| Task::new(&task.name, Ground::Inferred(task.probability)));
    tasks.extend(stated.chain(likely).filter(|task| task.technique.is_none()));
    let (name, families) = (sample.name.clone(), inferred.chain(named).collect_vec());
    Subject {
        name,
        files: [file].into_iter().chain(File::around(&sample.nesting)).collect(),
        tags: Vec::new(),
        note: String::new(),
        summary,
        families,
        tasks,
    }
}
