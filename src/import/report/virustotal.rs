//! VirusTotal's behaviour objects (API v3): one sandbox's, the list of all, or their summary.

use super::{Event, Json, Kind, Object, Report, RuleSet, SampleFormat, Started, Target, capa};
use crate::sample;

/// The tree of processes is followed this deep.
const DEEPEST: usize = 32;

const FIELDS: &[(&str, Kind)] = &[
    ("calls_highlighted", Kind::Api),
    ("modules_loaded", Kind::Dll),
    ("registry_keys_opened", Kind::RegistryOpen),
    ("registry_keys_set.key", Kind::RegistryWrite),
    ("registry_keys_deleted", Kind::RegistryDelete),
    ("files_opened", Kind::FileOpen),
    ("files_written", Kind::FileWrite),
    ("files_attribute_changed", Kind::FileWrite),
    ("files_copied.source", Kind::FileRead),
    ("files_copied.destination", Kind::FileWrite),
    ("files_dropped.path", Kind::FileWrite),
    ("files_deleted", Kind::FileDelete),
    ("mutexes_created", Kind::Mutex),
    ("mutexes_opened", Kind::Mutex),
    ("command_executions", Kind::Command),
    ("processes_created", Kind::Command),
    ("processes_killed", Kind::Process),
    ("processes_injected", Kind::Process),
    ("services_started", Kind::Service),
    ("dns_lookups.hostname", Kind::Host),
    ("http_conversations.url", Kind::Url),
];

pub(super) fn read<'a>(root: &Object, rules: &'a RuleSet) -> Option<Report<'a>> {
    let data: Vec<Object> = root.select("data").into_iter().map(Json::object).collect();
    let nested: Vec<Object> = data.iter().chain([root]).map(|object| object.object("attributes")).collect();
    let objects = data.iter().chain([root]).zip(&nested);
    let behaviours = objects.map(|(object, nested)| (object, if object.has("attributes") { nested } else { object }));
    let behaviours: Vec<_> = behaviours.filter(|(_, behaviour)| is_behaviour(behaviour)).collect();
    if behaviours.is_empty() {
        return None;
    }
    let mut report = Report::new(SampleFormat::VirusTotal, Target::default(), rules);
    behaviours.iter().for_each(|(_, behaviour)| mask_own_names(&mut report, behaviour));
    for (object, behaviour) in behaviours {
        // The id is the file's SHA-256, an underscore and the sandbox's name.
        if let Some(id) = object.text("id") {
            report.hashes = sample::hashes(id.split('_').next());
        }
        read_processes(&mut report, behaviour);
        report.take(behaviour, FIELDS);
        behaviour.texts("services_created").for_each(|name| report.record(Event::ServiceInstalled, name));
        report.add_captured(behaviour.texts("ip_traffic.destination_ip"));
        for lookup in behaviour.select("dns_lookups").into_iter().map(Json::object) {
            let name = lookup.text("hostname").unwrap_or_default();
            lookup.texts("resolved_ips").for_each(|address| report.resolve(&name, &address));
        }
        behaviour.texts("files_dropped.path").for_each(|path| report.add_dropped(&path));
        // Rules in the other formats, such as YARA's and Sigma's, often name families.
        for rule in behaviour.select("signature_matches").into_iter().map(Json::object) {
            let [format, name, source] = ["format", "name", "rule_src"].map(|key| rule.text(key).unwrap_or_default());
            if format == "SIG_FORMAT_CAPA" {
                capa::read_source(&mut report, &name, &source);
            } else {
                report.claim_signature(&rule, "name", &["description"]);
            }
        }
        report.claim_families(behaviour.texts("verdict_labels"));
        for technique in behaviour.select("mitre_attack_techniques") {
            report.claim_signature(&technique.object(), "id", &["signature_description"]);
        }
        let techniques = behaviour.object("attack_techniques").0.into_iter().map(|(id, _)| id);
        behaviour.texts("mitre_attack_techniques.id").chain(techniques).for_each(|id| report.state_technique(&id, ""));
    }
    Some(report)
}

/// The `name` of a process is its command line.
fn read_processes(report: &mut Report, behaviour: &Object) {
    let mut waiting: Vec<_> =
        behaviour.select("processes_tree").into_iter().rev().map(|it| (it, String::new(), 0)).collect();
    while let Some((process, parent, depth)) = waiting.pop() {
        let process = process.object();
        let [id, command] = ["process_id", "name"].map(|key| process.text(key).unwrap_or_default());
        if !sample::background::includes(Kind::Command, &command) {
            report.run.start(Started { id: &id, parent: &parent, program: "", command: &command });
        }
        let children = process.select("children").into_iter().rev().filter(|_| depth < DEEPEST);
        waiting.extend(children.map(|child| (child, id.to_string(), depth + 1)));
    }
    report.run.act_as(None);
}

fn is_behaviour(object: &Object) -> bool {
    let fields = FIELDS.iter().filter_map(|(path, _)| path.split('.').next());
    fields
        .chain(["sandbox_name", "services_created", "ip_traffic", "mitre_attack_techniques", "signature_matches"])
        .any(|key| object.has(key))
}

/// No field gives the file's name, and each sandbox chooses its own. It shows in the first process, or by its folder.
fn mask_own_names(report: &mut Report, behaviour: &Object) {
    let commands = ["processes_created", "command_executions", "modules_loaded"].map(|key| behaviour.texts(key));
    let in_own_folder = commands.into_iter().flatten().filter(|command| command.contains("%SAMPLEPATH%"));
    for command in behaviour.text("processes_tree.name").into_iter().chain(in_own_folder) {
        report.attributes.mask_launched_file(&command);
    }
}
