//! The reports of sandboxes and analysers.
//!
//! Each reader names the fields that it takes. Antivirus labels, family tags and call buffers never become attributes.

mod anubis;
mod calls;
mod capa;
mod claims;
mod cuckoo;
mod cuckoo3;
pub(super) mod foreign;
pub mod procmon;
mod signature;
mod speakeasy;
mod traffic;
mod triage;
mod virustotal;
pub(super) mod xml;

use std::{borrow::Cow, collections::BTreeMap};

pub use anubis::read as read_xml;
use signature::Verdicts;
use traffic::Traffic;

use super::{
    Options, ReadError,
    json::{Json, Object},
};
use crate::{
    behaviour::{Event, Os, RuleSet, Run, Scan, Started, Target},
    sample::{
        self, Claims, Observed, Sample, SampleFormat,
        vocabulary::{Collector, Kind},
    },
};

/// Reads a JSON report, whose fields are `object`, or gives `None` for other JSON.
pub(super) fn read_json(value: Json, object: &Object, options: &Options) -> Result<Option<Sample>, ReadError> {
    let rules = options.rules();
    if let Some(sample) = cuckoo3::read(object, rules) {
        return sample.map(Some);
    }
    let report = cuckoo::read(object, rules)
        .or_else(|| capa::read(object, rules))
        .or_else(|| triage::read(object, rules))
        .or_else(|| virustotal::read(object, rules))
        .or_else(|| speakeasy::read(value, object, rules));
    match report {
        Some(report) => report.finish().map(Some),
        None if is_status_record(object) => Err(ReadError::Unusable(
            "this is only a status record, with no behaviour in it; fetch the full report".into(),
        )),
        None => Ok(None),
    }
}

/// Whether an object is a service's answer about a job. One that holds more is a report of some other sandbox.
fn is_status_record(object: &Object) -> bool {
    let holds_objects = |value: &Json| value.items().into_iter().any(|item| !item.object().0.is_empty());
    ["status", "error", "error_value", "message"].iter().any(|key| object.has(key))
        && object
            .0
            .iter()
            .all(|(key, value)| matches!(key.as_ref(), "error" | "errors" | "tasks") || !holds_objects(value))
}

/// The system's id of each process, by the number that Triage or Cuckoo 3 gives it.
fn process_ids<'a>(root: &Object<'a>) -> BTreeMap<Cow<'a, str>, Cow<'a, str>> {
    root.select("processes")
        .into_iter()
        .map(Json::object)
        .filter_map(|it| it.text("procid").zip(it.text("pid")))
        .collect()
}

/// The kind that goes with the start of an event's description.
fn described(kinds: &[(&str, Kind)], event: &Object) -> Option<Kind> {
    let description = event.text("description")?;
    kinds.iter().find(|(start, _)| description.starts_with(start)).map(|(_, kind)| *kind)
}

/// A report as far as it has been read.
struct Report<'a> {
    format: SampleFormat,
    attributes: Collector,
    hashes: Vec<String>,
    /// What it says the program does, by ATT&CK id or capa rule, each with its name if it gives one.
    tasks: BTreeMap<String, String>,
    /// The ids of the Malware Behavior Catalog that it states, each with its name if it gives one.
    catalogued: Vec<String>,
    claims: Claims,
    run: Run<'a>,
    traffic: Traffic,
    /// For a report of code, what stands in for the run.
    in_code: Option<Scan<'a>>,
}

impl<'a> Report<'a> {
    fn new(format: SampleFormat, target: Target, rules: &'a RuleSet) -> Self {
        let (attributes, hashes, tasks, catalogued, claims, traffic) = Default::default();
        Self {
            format,
            attributes,
            hashes,
            tasks,
            catalogued,
            claims,
            traffic,
            run: Run::new(rules, target),
            in_code: None,
        }
    }

    fn add(&mut self, kind: Kind, value: impl AsRef<str>) {
        self.attributes.add(kind, value.as_ref());
        self.run.event(kind, value.as_ref());
    }

    fn record(&mut self, event: Event, subject: impl AsRef<str>) {
        self.attributes.add(event.kind(), subject.as_ref());
        self.run.record(event, subject.as_ref());
    }

    /// Takes in a process that the sample started. Its command is its parent's doing, as it is in a log of calls.
    fn add_child(&mut self, process: Started) {
        let (parent, command) = (self.run.actor(process.parent), process.command);
        let child = self.run.start(process);
        self.run.act_as(parent.or(Some(child)));
        self.add(Kind::Command, command);
    }

    /// Takes in the command line of a process that the sandbox or the analyst started. It is no doing of the sample's,
    /// unless it gives arguments to a shell, as a shortcut or a pasted command does.
    fn add_launch(&mut self, command: &str) {
        let program = Kind::Process.attribute(command).unwrap_or_default();
        if ["powershell", "pwsh", "mshta"].contains(&sample::vocabulary::value_of(&program)) {
            self.run.event(Kind::Command, command);
        }
    }

    /// Takes the texts at each path as attributes of its kind.
    fn take(&mut self, object: &Object, paths: &[(&str, Kind)]) {
        for &(path, kind) in paths {
            object.texts(path).for_each(|value| self.add(kind, value));
        }
    }

    /// Takes the program's hashes from the object that describes it.
    fn take_hashes(&mut self, file: &Object) {
        self.hashes = sample::hashes(["md5", "sha1", "sha256"].into_iter().filter_map(|key| file.text(key)));
    }

    fn add_dropped(&mut self, path: &str) {
        if let Some((_, extension)) = path.rsplit(['\\', '/']).next().and_then(|name| name.rsplit_once('.')) {
            self.add(Kind::DropExtension, extension);
        }
    }

    /// Notes an ATT&CK technique. Ids of other catalogues, which some sandboxes mix in, are passed over.
    fn state_technique(&mut self, id: &str, name: &str) {
        if id.strip_prefix('T').is_some_and(|number| number.starts_with(|digit: char| digit.is_ascii_digit())) {
            let known = self.tasks.entry(id.to_owned()).or_default();
            if known.is_empty() {
                name.clone_into(known);
            }
        }
    }

    fn finish(mut self) -> Result<Sample, ReadError> {
        self.settle_traffic();
        if self.attributes.is_empty() && self.tasks.is_empty() && !self.run.has_background(|_| true) {
            let cause = "records no behaviour, imports or strings; the analysis may have failed";
            return Err(ReadError::Unusable(format!("this {} {cause}", self.format)));
        }
        Ok(self.into_sample())
    }

    fn into_sample(self) -> Sample {
        let stated: Vec<&str> = self.tasks.keys().chain(&self.catalogued).map(String::as_str).collect();
        let observed = self.in_code.map_or_else(|| self.run.finish(&stated), |scan| scan.finish(&stated));
        let run_names = self.attributes.run_names();
        let mut sample = Sample::new(self.format, &self.attributes.finish());
        sample.hashes = self.hashes;
        sample.stated_tasks = self.tasks.iter().map(|(id, name)| format!("{id} {name}").trim().to_owned()).collect();
        sample.observing(&Observed { claims: self.claims, run_names, ..observed })
    }
}
