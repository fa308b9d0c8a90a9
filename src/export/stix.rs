//! Samples, their descent and what they do, as a STIX 2.1 bundle.

use std::collections::BTreeMap;

use itertools::Itertools;
use jiff::Timestamp;
use serde_json::{Map, Value, json};
use uuid::{Uuid, uuid};

use super::{
    caption::Caption,
    roster::{File, Roster, Subject, Task},
};
use crate::{analysis::identify::Ground, text::printable};

/// The namespace that STIX 2.1, section 2.9, fixes for the ids of observables.
const OBSERVABLES: Uuid = uuid!("00abedb4-aa42-466c-9c01-fed23315a9b7");
/// Ours, for all other objects.
pub(super) const OWN: Uuid = uuid!("6f1c0d52-7b0e-4c59-9d7e-3a5b1e8c24f6");

const NO_VERDICT: &str = "Analysed by Stemma, which does not judge whether a file is malicious.";

struct Bundle {
    created: String,
    /// By id, so that a file in two studies, or a task of many samples, is there once.
    objects: BTreeMap<String, Value>,
}

pub(super) fn write(rosters: &[Roster], notes: &str, now: Timestamp) -> Value {
    let mut bundle = Bundle { created: format!("{now:.3}"), objects: BTreeMap::new() };
    let all = rosters.iter().flat_map(|roster| bundle.roster(roster)).collect_vec();
    bundle.note(notes, &all);
    let id = Uuid::new_v5(&OWN, bundle.objects.keys().cloned().collect::<String>().as_bytes());
    json!({ "type": "bundle", "id": format!("bundle--{id}"), "objects": bundle.objects.into_values().collect_vec() })
}

impl Bundle {
    /// An id may never come with two creation times, so the time is part of it.
    fn add(&mut self, kind: &str, identity: &str, mut object: Value) -> String {
        let id = format!("{kind}--{}", Uuid::new_v5(&OWN, format!("{kind} {} {identity}", self.created).as_bytes()));
        let common = [
            ("type", kind),
            ("spec_version", "2.1"),
            ("id", &id),
            ("created", &self.created),
            ("modified", &self.created),
        ];
        common.into_iter().for_each(|(key, value)| object[key] = value.into());
        self.objects.insert(id.clone(), object);
        id
    }

    fn relate(&mut self, [source, kind, target]: [&str; 3], probability: Option<f64>, description: &str) {
        let mut object = json!({
            "relationship_type": kind, "source_ref": source, "target_ref": target, "description": printable(description),
        });
        if let Some(probability) = probability {
            object["confidence"] = ((probability * 100.0).round() as u8).into();
        }
        self.add("relationship", &format!("{source} {kind} {target} {description}"), object);
    }

    fn relate_on_ground(&mut self, relation: [&str; 3], ground: &Ground) {
        let (probability, description) = match ground {
            Ground::Behaviour(basis, rule) => {
                (None, format!("Basis: {} ({}). Behaviour: {rule}.", basis.title(), basis.meaning()))
            }
            Ground::Stated => (None, "Stated by the sample's own report.".to_owned()),
            Ground::Inferred(probability) => {
                (Some(*probability), "Inferred from a library of known samples.".to_owned())
            }
        };
        self.relate(relation, probability, &description);
    }

    fn note(&mut self, content: &str, about: &[String]) {
        if !content.trim().is_empty() && !about.is_empty() {
            let about = about.iter().sorted().dedup().collect_vec();
            self.add("note", &format!("{content} {about:?}"), json!({ "content": content, "object_refs": about }));
        }
    }

    /// Gives the ids of its subjects.
    fn roster(&mut self, roster: &Roster) -> Vec<String> {
        let caption = roster.caption;
        let ids = roster.subjects.iter().map(|subject| self.subject(subject, caption)).collect_vec();
        for link in &roster.descents {
            let mark = link.mark.map(|mark| format!("This edge is {mark}."));
            let meaning = ["The target is the source's nearest ancestor among these samples."];
            let description = meaning.into_iter().chain(mark.as_deref()).chain(caption.warnings()).join(" ");
            self.relate([&ids[link.to], "variant-of", &ids[link.from]], Some(link.probability), &description);
        }
        for family in roster.families {
            let members = family.versions.iter().map(|&version| ids[version].clone()).collect_vec();
            self.note(&family.annotation.note, &members);
        }
        if !ids.is_empty() {
            let mut report = json!({
                "name": format!("Stemma: {}", caption.heading()), "description": printable(&caption.paragraph()),
                "report_types": ["malware"], "published": self.created, "object_refs": ids,
            });
            set_labels(&mut report, &[], caption);
            self.add("report", caption.title, report);
        }
        ids
    }

    fn subject(&mut self, subject: &Subject, caption: &Caption) -> String {
        let sentences = [NO_VERDICT].into_iter().chain(caption.warnings());
        let description = sentences.chain(subject.summary.iter().map(String::as_str)).map(printable).join(" ");
        let reference = |file: &File| json!({ "source_name": "stemma", "external_id": printable(&file.id) });
        let mut object = json!({
            "name": printable(&subject.name),
            // The samples of an instance must all be the same bytes.
            "is_family": !subject.files.iter().filter_map(File::sha256).all_equal(),
            "description": description,
            "external_references": subject.files.iter().map(reference).collect_vec(),
        });
        let programs = subject.files.iter().filter(|file| file.is_program).flat_map(|file| &file.hashes).collect_vec();
        // A report adds nothing where its program is here.
        let is_telling = |file: &&File| file.is_program || !file.hashes.iter().any(|hash| programs.contains(&hash));
        let files = subject.files.iter().filter(is_telling).filter_map(|file| self.file(file)).unique().collect_vec();
        if !files.is_empty() {
            object["sample_refs"] = files.into();
        }
        set_labels(&mut object, &subject.tags, caption);
        let id = self.add("malware", &format!("{} {}", caption.title, subject.files[0].id), object);
        self.note(&subject.note, std::slice::from_ref(&id));

        for (name, ground) in &subject.families {
            let mut family = json!({ "name": printable(name), "is_family": true });
            set_labels(&mut family, &[], caption);
            let family = self.add("malware", &format!("family {name}"), family);
            self.relate_on_ground([&id, "variant-of", &family], ground);
        }
        for task in &subject.tasks {
            let pattern = self.attack_pattern(task);
            self.relate_on_ground([&id, "uses", &pattern], &task.ground);
        }
        id
    }

    /// A program is known by its hashes, so there is none for a record that states none.
    fn file(&mut self, file: &File) -> Option<String> {
        // Section 2.9 makes the id from the name and from one hash, the first of MD5, SHA-1 and SHA-256.
        let first = file.hashes.first()?;
        let mut object = json!({ "hashes": { first.algorithm.name(): first.digits } });
        if file.is_program {
            object["name"] = printable(&file.id).into();
        }
        let id = format!("file--{}", Uuid::new_v5(&OBSERVABLES, object.to_string().as_bytes()));
        let hashes = file.hashes.iter().map(|hash| (hash.algorithm.name().to_owned(), json!(hash.digits)));
        object["hashes"] = hashes.collect::<Map<_, _>>().into();
        for (key, value) in [("type", "file"), ("spec_version", "2.1"), ("id", &id)] {
            object[key] = value.into();
        }
        self.objects.insert(id.clone(), object);
        Some(id)
    }

    fn attack_pattern(&mut self, task: &Task) -> String {
        let mut object = json!({ "name": printable(&task.title) });
        if let Some(id) = &task.technique {
            object["external_references"] = json!([{ "source_name": "mitre-attack", "external_id": id }]);
        }
        self.add("attack-pattern", task.technique.as_ref().unwrap_or(&task.title), object)
    }
}

/// An object may be imported without the rest of its bundle, so each tells if it is made up.
fn set_labels(object: &mut Value, tags: &[String], caption: &Caption) {
    let labels = tags.iter().map(String::as_str).chain(caption.fiction.map(|fiction| fiction.title()));
    let labels = labels.map(printable).collect_vec();
    if !labels.is_empty() {
        object["labels"] = json!(labels);
    }
}
