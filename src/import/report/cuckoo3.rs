//! Cuckoo 3, which writes one run to several files. Each is read by itself, and `runs::join` puts them together.

use rustc_hash::FxHashMap;

use super::{Event, Json, Kind, Object, Report, RuleSet, Started, Target, Verdicts, signature::is_family};
use crate::{
    import::ReadError,
    sample::{Sample, SampleFormat, background},
};

const NETWORK: &[(&str, Kind)] =
    &[("domain", Kind::Host), ("dns.query.name", Kind::Host), ("http.request.url", Kind::Url)];

/// How the events that signatures cite are described. The first that fits counts.
const EVENTS: &[(&str, Kind)] = &[
    ("Opened file read-only", Kind::FileRead),
    ("Opened file for modifying", Kind::FileWrite),
    ("Created file", Kind::FileWrite),
    ("Deleted file", Kind::FileDelete),
    ("Queried registry key value", Kind::RegistryRead),
    ("Enumerated registry key value", Kind::RegistryRead),
    ("Opened registry key", Kind::RegistryOpen),
    ("Queried registry key", Kind::RegistryOpen),
    ("Enumerated registry key", Kind::RegistryOpen),
    ("Created registry key", Kind::RegistryWrite),
    ("Set registry key value", Kind::RegistryWrite),
    ("Deleted registry key", Kind::RegistryDelete),
];

/// Reads a task's report, `pre.json` or `analysis.json`, or gives `None` for other JSON.
pub(super) fn read(root: &Object, rules: &RuleSet) -> Option<Result<Sample, ReadError>> {
    let has = |keys: &[&str]| keys.iter().all(|key| root.has(key));
    let (format, id) = if has(&["task_id", "score", "signatures", "families"]) {
        (SampleFormat::Cuckoo3, "task_id")
    } else if has(&["analysis_id", "target", "score"]) {
        (SampleFormat::Cuckoo3Static, "analysis_id")
    } else if has(&["id", "submitted", "settings", "created_on"]) {
        (SampleFormat::Cuckoo3Summary, "id")
    } else {
        return None;
    };
    let mut report = Report::new(format, Target::default(), rules);
    report.take_hashes(&root.object("target"));
    for name in ["target.filename", "target.orig_filename", "submitted.filename"].map(|path| root.text(path)) {
        report.attributes.note_file(&name.unwrap_or_default());
    }
    let pe = root.object("static").object("pe");
    let symbols = [
        ("pe_imports.dll", Kind::Library),
        ("pe_imports.imports.name", Kind::Import),
        ("pe_exports.name", Kind::Export),
    ];
    report.take(&pe, &symbols);
    read_processes(&mut report, root);
    read_network(&mut report, &root.object("network"));
    read_signatures(&mut report, root);
    // The other two files are worth reading for their hashes alone.
    let sample = if format == SampleFormat::Cuckoo3 { report.finish() } else { Ok(report.into_sample()) };
    Some(sample.map(|sample| Sample { name: root.text(id).unwrap_or_default().into_owned(), ..sample }))
}

fn read_network(report: &mut Report, network: &Object) {
    report.take(network, NETWORK);
    report.add_captured(network.texts("host"));
    for exchange in network.select("http").into_iter().map(Json::object) {
        let [url, address] = ["request.url", "dstip"].map(|path| exchange.text(path).unwrap_or_default());
        report.resolve(background::host_of(&url), &address);
    }
    // An answer does not repeat its question, but goes to the port that the question came from.
    let questions = network.select("dns.query").into_iter().map(Json::object);
    let names: FxHashMap<_, _> = questions.filter_map(|it| it.text("srcport").zip(it.text("name"))).collect();
    for answer in network.select("dns.response").into_iter().map(Json::object) {
        if let Some((name, address)) = answer.text("dstport").and_then(|port| names.get(&port)).zip(answer.text("data"))
        {
            report.resolve(name, &address);
        }
    }
}

fn read_processes(report: &mut Report, root: &Object) {
    for (position, process) in root.select("processes").into_iter().map(Json::object).enumerate() {
        let [id, parent, image, command] =
            ["pid", "ppid", "image", "commandline"].map(|key| process.text(key).unwrap_or_default());
        // A process may be given its arguments without its own name before them.
        let lacks_program = command.starts_with(['-', '/']) && image.contains('\\');
        let command = if lacks_program { format!("\"{image}\" {command}").into() } else { command };
        let started = Started { id: &id, parent: &parent, program: &image, command: &command };
        // Cuckoo 3 lists every process that starts, and so Windows's services too.
        let is_reached = report.run.actor(&parent).is_some() || process.text("injected").is_some_and(|it| it == "true");
        // The first is the sandbox starting the sample.
        if position == 0 {
            report.run.start(started);
            report.attributes.mask_launched_file(&command);
            report.add_launch(&command);
        } else if !is_reached && background::is_program(&image) {
            report.run.set_apart(Event::Plain(Kind::Command), &command);
        } else {
            report.add(Kind::Process, format!("\"{image}\""));
            report.add_child(started);
        }
    }
    report.run.act_as(None);
}

fn read_signatures(report: &mut Report, root: &Object) {
    let ids = super::process_ids(root);
    let verdicts = Verdicts::new(root.texts("families"));
    report.claim_families(root.texts("families"));
    for signature in root.select("signatures").into_iter().map(Json::object) {
        report.claim_signature(&signature, "name", &["description", "short_description"]);
        let names_family = signature.texts("family").any(|family| is_family(&family));
        if let Some(name) = signature.text("name").filter(|name| !names_family && !verdicts.is_label(name)) {
            report.add(Kind::Signature, name);
        }
        // Later versions wrap the list and each of its members, to say whether they were cut.
        for event in
            [signature.select("iocs"), signature.select("iocs.iocs.ioc")].concat().into_iter().map(Json::object)
        {
            let Some((kind, subject)) = super::described(EVENTS, &event).zip(event.text("value")) else { continue };
            let id = event.text("process_id").and_then(|number| ids.get(&number));
            let actor = id.and_then(|id| report.run.actor(id));
            report.run.act_as(actor);
            if id.is_some() && actor.is_none() {
                report.run.set_apart(Event::Plain(kind), &subject);
            } else {
                report.add(kind, subject);
            }
        }
        report.run.act_as(None);
    }
    for technique in root.select("ttps").into_iter().map(Json::object) {
        let [id, name] = ["id", "name"].map(|key| technique.text(key).unwrap_or_default());
        report.state_technique(&id, &name);
    }
}
