//! The reports of the Speakeasy emulator, whole or as a bare array of entry points.

use std::borrow::Cow;

use super::{Event, Json, Kind, Object, Os, Report, RuleSet, SampleFormat, Started, Target, calls};

use crate::behaviour::Call;

/// Version 1 keeps a list for each sort of event. Version 2 has one list, and puts the sort before each event's name.
const LISTS: [(&str, &str); 4] =
    [("file_access", "file_"), ("registry_access", "reg_"), ("process_events", "process_"), ("events", "")];

pub(super) fn read<'a>(value: Json, root: &Object, rules: &'a RuleSet) -> Option<Report<'a>> {
    let entries = if value.is_array() { value.items() } else { root.select("entry_points") };
    let entries: Vec<Object> = entries.into_iter().map(Json::object).collect();
    if !root.has("entry_points") && !entries.iter().any(|entry| entry.has("ep_type") || entry.has("apis")) {
        return None;
    }
    let mut report = Report::new(SampleFormat::Speakeasy, Target::on(Os::WINDOWS), rules);
    report.take_hashes(root);
    // The path is on the analyst's machine, and only the name is carried into the emulation.
    let path = root.text("path").unwrap_or_default();
    report.attributes.mask_file(path.rsplit(['\\', '/']).next().unwrap_or_default());
    report.take(root, &[("strings.static.*", Kind::String)]);
    report.run.start(Started { program: "the emulated process", ..Started::default() });
    let threads: Vec<_> = entries.iter().map(|entry| read_calls(&mut report, entry)).collect();
    report.run.calls(threads);
    for entry in &entries {
        for (list, sort) in LISTS {
            entry.select(list).iter().for_each(|event| read_event(&mut report, sort, &event.object()));
        }
        report.take(entry, &[("network_events.dns.query", Kind::Host), ("network_events.traffic.server", Kind::Host)]);
        entry.texts("dropped_files.path").for_each(|path| report.add_dropped(&path));
    }
    Some(report)
}

fn read_calls<'a>(report: &mut Report, entry: &Object<'a>) -> Vec<Call<'a>> {
    let mut thread = Vec::new();
    for call in [entry.select("apis"), entry.select("events")].concat().into_iter().map(Json::object) {
        let Some(name) = call.text("api_name") else { continue };
        let (library, function) = name.rsplit_once('.').unwrap_or(("", &name));
        report.attributes.add(Kind::Dll, library);
        // Libraries and mutexes have no events of their own in version 1.  No other argument is an attribute.
        let named = [
            ("LoadLibrary", 0, Kind::Dll),
            ("CreateMutexEx", 1, Kind::Mutex),
            ("CreateMutex", 2, Kind::Mutex),
            ("OpenMutex", 2, Kind::Mutex),
        ];
        if let Some((_, position, kind)) = named.into_iter().find(|(start, ..)| function.starts_with(start))
            && let Some(argument) = call.select("args").get(position).and_then(|argument| text_of(*argument))
        {
            report.add(kind, argument);
        }
        thread.push(calls::read(name, &call, "args"));
    }
    report.attributes.add_calls(thread.iter().map(|call| call.api.as_ref()));
    thread
}

/// An argument that is a string. Version 1 gives it bare, and version 2 in an object with its type and address.
fn text_of(argument: Json<'_>) -> Option<Cow<'_, str>> {
    let fields = argument.object();
    let is_null = fields.text("value").is_some_and(|address| address == "0");
    argument.text().or_else(|| fields.text("display")).filter(|text| !is_null && !text.starts_with("0x"))
}

fn read_event(report: &mut Report, sort: &str, event: &Object) {
    let kind = match format!("{sort}{}", event.text("event").unwrap_or_default()).as_str() {
        "file_open" => Kind::FileOpen,
        "file_read" => Kind::FileRead,
        "file_create" | "file_write" => Kind::FileWrite,
        "directory_create" => return report.record(Event::FolderMade, event.text("path").unwrap_or_default()),
        "file_delete" | "directory_delete" => Kind::FileDelete,
        "reg_open_key" | "reg_list_subkeys" => Kind::RegistryOpen,
        "reg_read_value" => Kind::RegistryRead,
        "reg_create_key" | "reg_write_value" => Kind::RegistryWrite,
        "reg_delete_key" | "reg_delete_value" => Kind::RegistryDelete,
        "module_load" => Kind::Dll,
        "process_create" => {
            report.take(event, &[("cmdline", Kind::Command), ("command_line", Kind::Command)]);
            Kind::Process
        }
        "net_dns" | "net_traffic" | "net_http" => {
            return report.take(event, &[("query", Kind::Host), ("server", Kind::Host)]);
        }
        _ => return,
    };
    let path = event.text("path").unwrap_or_default();
    report.add(kind, event.text("value_name").map_or_else(|| path.to_string(), |value| format!("{path}\\{value}")));
}
