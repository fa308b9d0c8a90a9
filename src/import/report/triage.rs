//! Triage's report of one behavioural task, or its overview of a sample.

use itertools::Itertools;

use super::{Json, Kind, Object, Report, RuleSet, SampleFormat, Started, Target, Verdicts};

/// How the events that signatures cite are described. The first that fits counts.
const EVENTS: &[(&str, Kind)] = &[
    ("Key opened", Kind::RegistryOpen),
    ("Key queried", Kind::RegistryOpen),
    ("Key enumerated", Kind::RegistryOpen),
    ("Key value", Kind::RegistryRead),
    ("Key created", Kind::RegistryWrite),
    ("Set value", Kind::RegistryWrite),
    ("Key deleted", Kind::RegistryDelete),
    ("Delete value", Kind::RegistryDelete),
    ("File created", Kind::FileWrite),
    ("File opened for modification", Kind::FileWrite),
    ("File opened", Kind::FileOpen),
    ("File deleted", Kind::FileDelete),
];

pub(super) fn read<'a>(root: &Object, rules: &'a RuleSet) -> Option<Report<'a>> {
    let has_findings = ["analysis", "signatures", "processes"].iter().any(|key| root.has(key));
    if !(has_findings && (root.has("sample") || root.has("task"))) {
        return None;
    }
    let mut report = Report::new(SampleFormat::Triage, Target::default(), rules);
    // `sample` is what was submitted, which may be an archive. A task, or an overview's target, is what was run.
    let targets = root.select("targets").into_iter().map(Json::object).collect_vec();
    let (task, sample) = (root.object("task"), root.object("sample"));
    for file in [&task].into_iter().chain(targets.iter().exactly_one().ok()).chain([&sample]) {
        if report.hashes.is_empty() {
            report.take_hashes(file);
        }
    }
    for path in ["task.target", "targets.target", "sample.target"].into_iter().flat_map(|path| root.texts(path)) {
        report.attributes.mask_file(&path);
    }
    for target in &targets {
        report.take(target, &[("iocs.urls", Kind::Url), ("iocs.domains", Kind::Host), ("iocs.ips", Kind::Host)]);
    }
    read_processes(&mut report, root);
    for dumped in root.select("dumped").into_iter().map(Json::object) {
        let Some(path) = dumped.text("path") else { continue };
        report.run.act_as(dumped.text("pid").and_then(|id| report.run.actor(&id)));
        report.add_dropped(&path);
        report.add(Kind::FileWrite, path);
    }
    read_network(&mut report, &root.object("network"));
    read_signatures(&mut report, root);
    Some(report)
}

/// A flow counts whichever process had it, since the list of processes lacks those that were injected into.
fn read_network(report: &mut Report, network: &Object) {
    for flow in network.select("flows").into_iter().map(Json::object) {
        let [name, destination] = ["domain", "dst"].map(|key| flow.text(key).unwrap_or_default());
        let (address, port) = destination.rsplit_once(':').unwrap_or_default();
        let address = address.trim_matches(['[', ']']);
        report.run.act_as(flow.text("pid").and_then(|id| report.run.actor(&id)));
        report.add(Kind::Host, &name);
        if name.is_empty() && report.run.actor(&flow.text("pid").unwrap_or_default()).is_some() {
            report.add(Kind::Host, address);
        } else if port != "53" {
            // The name of a DNS flow is its question, and not its server.
            report.resolve(&name, address);
        }
        report.add_captured([address]);
    }
    report.run.act_as(None);
    report.take(network, &[("requests.dns_request.domains", Kind::Host), ("requests.http_request.url", Kind::Url)]);
}

fn read_processes(report: &mut Report, root: &Object) {
    for (position, process) in root.select("processes").into_iter().map(Json::object).enumerate() {
        let [id, parent, image] = ["pid", "ppid", "image"].map(|key| process.text(key).unwrap_or_default());
        let command = process.texts("cmd").join(" ");
        let started = Started { id: &id, parent: &parent, program: &image, command: &command };
        // The first is the sandbox starting the sample, which other sandboxes do not count as the sample's doing.
        if position == 0 && root.has("task") {
            report.run.start(started);
            report.add_launch(&command);
        } else {
            report.add_child(started);
            report.add(Kind::Process, image);
        }
    }
}

fn read_signatures(report: &mut Report, root: &Object) {
    let tags = ["analysis.tags", "signatures.tags", "signatures.indicators.yara_rule"].map(|path| root.texts(path));
    let tagged = tags.into_iter().flatten().filter_map(|tag| Some(tag.strip_prefix("family")?.to_owned()));
    let named = || ["analysis.family", "extracted.config.family"].into_iter().flat_map(|path| root.texts(path));
    let verdicts = Verdicts::new(tagged.chain(named().map(Into::into)));
    report.claim_families(named());
    report.claim_families(root.texts("analysis.tags").filter_map(|tag| Some(tag.strip_prefix("family:")?.to_owned())));
    for configuration in root.select("extracted.config") {
        report.claim_configuration(&configuration.object().text("family").unwrap_or_default(), configuration);
    }
    let ids = super::process_ids(root);
    for signature in root.select("signatures").into_iter().map(Json::object) {
        report.run.act_as(None);
        report.claim_signature(&signature, "name", &["desc"]);
        // Triage logs no calls, but names a few in its signatures.
        let api = signature.text("name").and_then(|name| Some(name.strip_prefix("Suspicious use of ")?.to_owned()));
        api.into_iter().for_each(|api| report.run.event(Kind::Api, &api));
        let names_family = ["tags", "indicators.yara_rule"]
            .into_iter()
            .any(|path| signature.texts(path).any(|tag| tag.starts_with("family")));
        if let Some(name) = signature.text("name").filter(|name| !names_family && !verdicts.is_label(name)) {
            report.add(Kind::Signature, name);
        }
        for indicator in signature.select("indicators").into_iter().map(Json::object) {
            report.run.act_as(indicator.text("procid").and_then(|number| report.run.actor(ids.get(&number)?)));
            // A value that was set comes with its data.
            let subject = indicator.text("ioc").unwrap_or_default();
            if let Some(kind) = super::described(EVENTS, &indicator) {
                report.add(kind, subject.split(" = ").next().unwrap_or_default());
            }
        }
    }
    root.texts("analysis.ttp").chain(root.texts("signatures.ttp")).for_each(|id| report.state_technique(&id, ""));
}
