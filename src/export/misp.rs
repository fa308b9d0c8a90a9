//! Samples, their descent and what they do, as a MISP event.

use itertools::Itertools;
use jiff::Timestamp;
use serde_json::{Value, json};
use uuid::Uuid;

use super::{
    roster::{File, Roster, Subject, Task},
    stix::OWN,
};
use crate::{
    analysis::{identify::Ground, lineage::shown::Algorithm},
    behaviour::attack,
    text::printable,
};

/// MISP's template for a file, and a version of it that has every relation used here.
const FILE_TEMPLATE: (&str, &str) = ("688c46fb-5edb-40a3-8273-1af7923e2215", "24");

pub(super) fn write(rosters: &[Roster], notes: &str, now: Timestamp) -> Value {
    let subjects = || rosters.iter().flat_map(|roster| &roster.subjects);
    let files = subjects().flat_map(|subject| &subject.files).map(|file| file.sha256().unwrap_or(&file.id)).join(" ");
    let event = Uuid::new_v5(&OWN, format!("{now} {files}").as_bytes());

    let mut comments = Vec::new();
    for roster in rosters {
        comments.push(roster.caption.paragraph());
        for family in roster.families.iter().filter(|family| !family.annotation.note.is_empty()) {
            comments.push(format!("{}: {}", family.name, family.annotation.note));
        }
    }
    comments.extend((!notes.trim().is_empty()).then(|| notes.to_owned()));
    let comment = |(index, text): (usize, &String)| {
        let uuid = id_in(event, &format!("comment {index}"));
        json!({ "uuid": uuid, "type": "comment", "category": "Other", "value": text, "to_ids": false })
    };

    let techniques = subjects().flat_map(|subject| &subject.tasks).filter_map(|task| task.technique.as_deref());
    let fictions = rosters.iter().filter_map(|roster| Some(roster.caption.fiction?.title().to_owned()));
    // These are: your organisation only, an undefined threat, and an analysis that is going on.
    json!({"Event": {
        "uuid": event.to_string(), "date": now.strftime("%F").to_string(), "timestamp": now.as_second().to_string(),
        "info": format!("Stemma: {}", rosters.iter().map(|roster| roster.caption.heading()).join("; ")),
        "distribution": "0", "threat_level_id": "4", "analysis": "1", "published": false,
        "Tag": tags(fictions.chain(techniques.sorted().dedup().filter_map(galaxy_tag))),
        "Attribute": comments.iter().enumerate().map(comment).collect_vec(),
        "Object": rosters.iter().flat_map(|roster| objects(roster, event)).collect_vec(),
    }})
}

fn id_in(event: Uuid, what: &str) -> String {
    Uuid::new_v5(&event, what.as_bytes()).to_string()
}

fn tags(names: impl Iterator<Item = String>) -> Vec<Value> {
    names.unique().map(|name| json!({ "name": printable(&name) })).collect()
}

/// MISP's galaxy names a sub-technique without its parent.
fn galaxy_tag(id: &str) -> Option<String> {
    let name = attack::name(id)?;
    let parent = id.split_once('.').and_then(|(parent, _)| attack::name(parent));
    let own = parent.and_then(|parent| name.strip_prefix(&format!("{parent}: "))).unwrap_or(&name);
    Some(format!("misp-galaxy:mitre-attack-pattern=\"{own} - {id}\""))
}

/// One for each file. The first file of a version stands for it in its descent.
fn objects(roster: &Roster, event: Uuid) -> Vec<Value> {
    let id_of = |subject: usize, file: usize| id_in(event, &format!("{} {subject} {file}", roster.caption.title));
    let parents = roster.descents.iter().into_group_map_by(|link| link.to);
    let mut objects = Vec::new();
    for (index, subject) in roster.subjects.iter().enumerate() {
        let (own_tags, text) = (tags(subject.tags.iter().cloned()), describe(subject));
        for (position, file) in subject.files.iter().enumerate() {
            let uuid = id_of(index, position);
            let reference = |kind: &str, target: String, comment: String| {
                json!({
                    "uuid": id_in(event, &format!("{uuid} {target}")), "object_uuid": uuid,
                    "referenced_uuid": target, "relationship_type": kind, "comment": comment,
                })
            };
            let mut references = Vec::new();
            if position > 0 {
                references.push(reference("variant-of", id_of(index, 0), "The same version".to_owned()));
            } else {
                for link in parents.get(&index).into_iter().flatten() {
                    let mark = link.mark.map(|mark| format!(" ({mark})")).unwrap_or_default();
                    let comment =
                        format!("Nearest ancestor among these samples, with probability {:.2}{mark}", link.probability);
                    references.push(reference("derived-from", id_of(link.from, 0), comment));
                }
            }
            objects.push(json!({
                "uuid": uuid, "name": "file", "meta-category": "file", "description": "A file",
                "template_uuid": FILE_TEMPLATE.0, "template_version": FILE_TEMPLATE.1,
                "comment": printable(&subject.name),
                "Attribute": attributes(file, &text, &own_tags, |kind| id_in(event, &format!("{uuid} {kind}"))),
                "ObjectReference": references,
            }));
        }
    }
    objects
}

fn attributes(file: &File, text: &str, tags: &[Value], uuid: impl Fn(&str) -> String) -> Vec<Value> {
    // Stemma does not judge whether a file is malicious, so nothing is marked for detection.
    let attribute = |kind: &str, category: &str, value: &str| {
        json!({
            "uuid": uuid(kind), "object_relation": kind, "type": kind, "category": category,
            "value": printable(value), "to_ids": false,
        })
    };
    let mut attributes = Vec::new();
    for hash in &file.hashes {
        let kind = match hash.algorithm {
            Algorithm::Md5 => "md5",
            Algorithm::Sha1 => "sha1",
            Algorithm::Sha256 => "sha256",
        };
        attributes.push(attribute(kind, "Payload delivery", &hash.digits));
    }
    // An object takes no tags, so its name carries them.
    let mut name = attribute("filename", "Payload delivery", &file.id);
    if !tags.is_empty() {
        name["Tag"] = tags.into();
    }
    attributes.push(name);
    attributes.extend((!text.is_empty()).then(|| attribute("text", "Other", text)));
    attributes
}

fn describe(subject: &Subject) -> String {
    let family = |(name, ground): &(String, Ground)| match ground {
        Ground::Inferred(probability) => format!("inferred family: {name} ({probability:.2})"),
        Ground::Behaviour(..) | Ground::Stated => format!("its report names the family: {name}"),
    };
    let task = |Task { title, technique, ground }: &Task| match ground {
        Ground::Behaviour(..) => ground.text() + &technique.iter().map(|id| format!(" [{id}]")).join(""),
        Ground::Stated => format!("its report states: {title}"),
        Ground::Inferred(probability) => format!("inferred task: {title} ({probability:.2})"),
    };
    let findings = subject.families.iter().map(family).chain(subject.tasks.iter().map(task)).join("; ");
    subject.summary.iter().chain([&subject.note, &findings]).filter(|text| !text.is_empty()).join(" ")
}
