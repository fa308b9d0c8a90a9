//! Cuckoo 2 and CAPE, which grew from Cuckoo 1. They share their outline, and name most fields differently.

use itertools::Itertools;
use stemma_evidence::{
    behaviour::{Arch, FileFormat},
    platform::Processor,
};

use super::{
    Event, Json, Kind, Object, Os, Report, RuleSet, SampleFormat, Started, Target, Verdicts, calls,
    signature::is_family,
};

/// The lists of `behavior.summary` in Cuckoo 2.
const CUCKOO_SUMMARY: &[(&str, Kind)] = &[
    ("dll_loaded", Kind::Dll),
    ("regkey_opened", Kind::RegistryOpen),
    ("regkey_read", Kind::RegistryRead),
    ("regkey_written", Kind::RegistryWrite),
    ("regkey_deleted", Kind::RegistryDelete),
    ("file_opened", Kind::FileOpen),
    ("file_exists", Kind::FileOpen),
    ("file_failed", Kind::FileOpen),
    ("file_read", Kind::FileRead),
    ("file_created", Kind::FileWrite),
    ("file_recreated", Kind::FileWrite),
    ("file_written", Kind::FileWrite),
    ("file_deleted", Kind::FileDelete),
    ("directory_removed", Kind::FileDelete),
    ("directory_enumerated", Kind::FileSearch),
    ("mutex", Kind::Mutex),
    ("command_line", Kind::Command),
    ("guid", Kind::Guid),
    ("connects_host", Kind::Host),
    ("connects_ip", Kind::Host),
    ("resolves_host", Kind::Host),
    ("fetches_url", Kind::Url),
    ("downloads_file", Kind::Url),
];

/// The same in CAPE.
const CAPE_SUMMARY: &[(&str, Kind)] = &[
    ("keys", Kind::RegistryOpen),
    ("read_keys", Kind::RegistryRead),
    ("write_keys", Kind::RegistryWrite),
    ("delete_keys", Kind::RegistryDelete),
    ("read_files", Kind::FileRead),
    ("write_files", Kind::FileWrite),
    ("delete_files", Kind::FileDelete),
    ("mutexes", Kind::Mutex),
    ("executed_commands", Kind::Command),
    ("started_services", Kind::Service),
    ("api_calls.name", Kind::Api),
];

const NETWORK: &[(&str, Kind)] =
    &[("domains.domain", Kind::Host), ("dns.request", Kind::Host), ("http.uri", Kind::Url)];

pub(super) fn read<'a>(root: &Object, rules: &'a RuleSet) -> Option<Report<'a>> {
    let file = root.object("target").object("file");
    if !root.has("behavior") && file.0.is_empty() && !(root.has("info") && root.has("signatures")) {
        return None;
    }
    let (behaviour, statics) = (root.object("behavior"), root.object("static"));
    let summary = behaviour.object("summary");
    let is_cape = root.has("CAPE")
        || root.has("malscore")
        || summary.has("files")
        || summary.has("resolved_apis")
        || root.text("info.version").is_some_and(|version| version.contains("CAPE"))
        || CAPE_SUMMARY.iter().any(|(key, _)| summary.has(key));
    let is_linux =
        ["info.platform", "info.machine.platform"].iter().any(|path| root.text(path).as_deref() == Some("linux"));
    let (format, os) = (
        if is_cape { SampleFormat::Cape } else { SampleFormat::Cuckoo },
        if is_linux { Os::LINUX } else { Os::WINDOWS },
    );
    let mut report = Report::new(format, target(os, &file.text("type").unwrap_or_default()), rules);
    report.take_hashes(&file);
    report.attributes.mask_file(&file.text("name").unwrap_or_default());
    // A file from an archive runs under another name. Cuckoo 2 watches `lsass.exe` before it starts the sample.
    let mut processes = behaviour.select("processes").into_iter().map(Json::object);
    let first = processes.find(|process| process.text("process_name").is_none_or(|name| name != "lsass.exe"));
    for path in ["command_line", "environ.CommandLine", "process_path", "module_path"] {
        first
            .iter()
            .flat_map(|first| first.text(path))
            .for_each(|command| report.attributes.mask_launched_file(&command));
    }
    for name in first.iter().flat_map(|first| first.text("process_name")).chain(file.texts("guest_paths")) {
        report.attributes.note_file(&name);
    }

    read_summary(&mut report, &summary);
    // Cuckoo 2 summarises each process too, which is all that some reports keep.
    if summary.0.is_empty() {
        behaviour.select("generic.summary").iter().for_each(|summary| read_summary(&mut report, &summary.object()));
    }
    read_calls(&mut report, &behaviour);
    for pe in [statics.object("pe"), file.object("pe")] {
        read_imports(&mut report, pe.select("imports"));
        report.take(&pe, &[("exports.name", Kind::Export)]);
        pe.texts("sections.name").for_each(|name| report.run.section(&name));
    }
    read_imports(&mut report, statics.select("pe_imports"));
    statics.texts("pe_sections.name").for_each(|name| report.run.section(&name));
    report.take(&statics, &[("pe_exports.name", Kind::Export)]);
    report.take(&file, &[("strings", Kind::String)]);
    report.take(root, &[("strings", Kind::String), ("dropped.type", Kind::DropType)]);
    root.texts("dropped.name").for_each(|name| report.add_dropped(&name));
    read_network(&mut report, &root.object("network"));
    read_signatures(&mut report, root);
    Some(report)
}

/// `description` is what the `file` command says of the sample.
fn target(os: Os, description: &str) -> Target {
    let format = match description.split(' ').next() {
        Some("PE32" | "PE32+") => FileFormat::Pe,
        Some("ELF") => FileFormat::Elf,
        _ => return Target::on(os),
    };
    let processors = [
        ("386", Processor::X86),
        ("x86-64", Processor::X86_64),
        ("arch64", Processor::AArch64),
        ("ARM64", Processor::AArch64),
    ];
    let named = description.split([' ', ',']).find_map(|word| processors.iter().find(|(end, _)| word.ends_with(end)));
    Target { os, arch: named.map(|(_, processor)| Arch::Only(*processor)), format: Some(format) }
}

fn read_network(report: &mut Report, network: &Object) {
    report.take(network, NETWORK);
    report.add_captured(network.texts("hosts").chain(network.texts("hosts.ip")));
    let pairs = [
        ("domains", "domain", "ip"),
        ("dns", "request", "answers.data"),
        ("hosts", "hostname", "ip"),
        ("http_ex", "host", "dst"),
    ];
    for (list, name, addresses) in pairs {
        for entry in network.select(list).into_iter().map(Json::object) {
            entry.texts(addresses).for_each(|address| report.resolve(&entry.text(name).unwrap_or_default(), &address));
        }
    }
}

fn read_summary(report: &mut Report, summary: &Object) {
    report.take(summary, CUCKOO_SUMMARY);
    report.take(summary, CAPE_SUMMARY);
    summary.texts("directory_created").for_each(|path| report.record(Event::FolderMade, path));
    summary.texts("created_services").for_each(|name| report.record(Event::ServiceInstalled, name));
    // CAPE lists searches among the files that were opened.
    for path in summary.texts("files") {
        report.add(if path.contains('*') { Kind::FileSearch } else { Kind::FileOpen }, path);
    }
    for (key, source) in [("file_copied", Kind::FileRead), ("file_moved", Kind::FileDelete)] {
        for pair in summary.select(key) {
            let paths = pair.items().into_iter().filter_map(Json::text);
            paths.zip([source, Kind::FileWrite]).for_each(|(path, kind)| report.add(kind, path));
        }
    }
    // CAPE lists no loaded libraries, but names the library of each function that was looked up.
    for name in summary.texts("resolved_apis") {
        // To look a function up is not yet to call it.
        report.attributes.add(Kind::Api, &name);
        report.run.event(Kind::String, &name);
        if let Some((library, _)) = name.rsplit_once('!').or_else(|| name.rsplit_once('.')) {
            report.add(Kind::Dll, library);
        }
    }
}

fn read_calls(report: &mut Report, behaviour: &Object) {
    for counts in behaviour.select("apistats.*") {
        counts.object().0.iter().for_each(|(api, _)| report.add(Kind::Api, api));
    }
    for event in behaviour.select("enhanced").into_iter().map(Json::object) {
        if event.text("object").is_some_and(|object| object == "library") {
            report.take(&event, &[("data.file", Kind::Dll)]);
        }
    }
    for process in behaviour.select("processes") {
        let process = process.object();
        let logged = process.select("calls");
        // Cuckoo 2 watches `lsass.exe` in every run, for the keys of TLS.
        if logged.is_empty() && process.text("track").is_some_and(|track| track == "false") {
            continue;
        }
        let text = |keys: &[&str]| keys.iter().find_map(|key| process.text(key)).unwrap_or_default();
        report.run.start(Started {
            id: &text(&["pid", "process_id"]),
            parent: &text(&["ppid", "parent_id"]),
            program: &text(&["process_name"]),
            command: &text(&["command_line", "environ.CommandLine"]),
        });
        if ends_in_exception(&logged) {
            report.run.crash();
        }
        let calls = logged.into_iter().map(Json::object).filter_map(|call| {
            let thread = call.text("thread_id").or_else(|| call.text("tid"));
            // Names such as `__exception__` are the monitor's own notes.
            let api = call.text("api").filter(|api| !api.starts_with("__"))?;
            Some((thread, calls::read(api, &call, "arguments")))
        });
        let threads = calls.into_group_map().into_iter().sorted_by(|one, other| one.0.cmp(&other.0)).collect_vec();
        for (_, thread) in &threads {
            report.attributes.add_calls(thread.iter().map(|call| call.api.as_ref()));
        }
        report.run.calls(threads.into_iter().map(|(_, thread)| thread));
    }
    report.run.act_as(None);
}

/// Whether a process did nothing after an exception but end. Packers raise many that they handle.
fn ends_in_exception(calls: &[Json]) -> bool {
    let mut last = calls.iter().rev().filter_map(|call| call.object().text("api"));
    last.find(|api| api != "NtTerminateProcess").is_some_and(|api| api == "__exception__")
}

/// Each entry is one library's imports or, in newer CAPE, an object of those by name.
fn read_imports(report: &mut Report, entries: Vec<Json>) {
    for entry in entries.into_iter().map(Json::object) {
        report.take(&entry, &[("dll", Kind::Library), ("imports.name", Kind::Import)]);
        report.take(&entry, &[("*.dll", Kind::Library), ("*.imports.name", Kind::Import)]);
        for library in entry.select("*").into_iter().map(Json::object).chain([entry]) {
            let Some(name) = library.text("dll") else { continue };
            library.texts("imports.name").for_each(|symbol| report.run.import(&name, &symbol));
        }
    }
}

fn read_signatures(report: &mut Report, root: &Object) {
    let paths = ["malfamily", "detections", "detections.family", "signatures.families"];
    let families = paths.into_iter().flat_map(|path| root.texts(path)).collect_vec();
    let verdicts = Verdicts::new(&families);
    report.claim_families(families);
    for configuration in
        ["CAPE.configs", "CAPE.cape_config", "metadata.cfgextr"].into_iter().flat_map(|path| root.select(path))
    {
        report.claim_configuration(&configuration.object().text("family").unwrap_or_default(), configuration);
    }
    for signature in root.select("signatures").into_iter().map(Json::object) {
        report.claim_signature(&signature, "name", &["description"]);
        if signature.text("name").is_some_and(|name| name == "exec_crash") {
            report.run.crash();
        }
        let is_behaviour = !signature.texts("families").any(|family| is_family(&family))
            && !signature.texts("categories").any(|category| category == "antivirus");
        if let Some(name) = signature.text("name").filter(|name| is_behaviour && !verdicts.is_label(name)) {
            report.add(Kind::Signature, name);
        }
        for (id, technique) in signature.object("ttp").0 {
            report.state_technique(&id, &technique.object().text("short").unwrap_or_default());
        }
    }
    for id in ["ttps.ttp", "ttps.ttps", "signatures.ttps"].into_iter().flat_map(|path| root.texts(path)) {
        report.state_technique(&id, "");
    }
}
