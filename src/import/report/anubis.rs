//! The XML reports of Anubis, the sandbox that Thomson et al. used.

use roxmltree::Node;

use super::{Event, Kind, Os, Report, RuleSet, Started, Target, xml};
use crate::{
    import::ReadError,
    sample::{self, Sample, SampleFormat},
};

const FORMAT: SampleFormat = SampleFormat::Anubis;
/// Only this many nodes beside an event are searched for those that explain it.
const MOST_SIBLINGS: usize = 2000;

/// Reads an Anubis report, or gives `None` for other XML.
pub fn read(text: &str, rules: &RuleSet) -> Result<Option<Sample>, ReadError> {
    let is_anubis = ["<analysis_subject", "<ttanalyze_version"].iter().any(|tag| text.contains(tag));
    if !is_anubis {
        return Ok(None);
    }
    // Anubis copies control characters from the sample into its XML, where they are illegal.
    let end = text.rfind("</analysis>").map_or(text.len(), |start| start + "</analysis>".len());
    let text = text[..end].trim_start().replace(|character: char| character.is_control(), " ");
    let document = xml::parse(&text, &FORMAT.to_string())?;

    let mut report = Report::new(FORMAT, Target::on(Os::WINDOWS), rules);
    if let Some(general) = document.descendants().find(|node| node.has_tag_name("general")) {
        let hashes = general.children().filter(|node| matches!(node.tag_name().name(), "md5" | "sha1"));
        report.hashes = sample::hashes(hashes.filter_map(|node| node.text()));
        let path = general.children().find(|node| node.has_tag_name("virtual_path")).and_then(|node| node.text());
        report.attributes.mask_file(path.unwrap_or_default());
    }
    document.descendants().for_each(|node| read_element(&mut report, node));
    report.finish().map(Some)
}

fn start_process(report: &mut Report, general: Node) {
    let text = |name| general.children().find(|node| node.has_tag_name(name)).and_then(|node| node.text());
    let [id, parent, program, command] =
        ["id", "parent_id", "virtual_path", "arguments"].map(|name| text(name).unwrap_or_default());
    report.run.start(Started { id, parent, program, command });
}

/// Windows writes to each new process and starts its first thread, and Anubis logs that as the parent's doing.
fn read_foreign_write(report: &mut Report, node: Node, process: &str) {
    let has_sibling = |tag, key| {
        let mut siblings = node.parent().into_iter().flat_map(|parent| parent.children()).take(MOST_SIBLINGS);
        siblings.any(|it| it.has_tag_name(tag) && it.attribute(key).is_some_and(|it| it.eq_ignore_ascii_case(process)))
    };
    if has_sibling("process_created", "exe_name") {
        report.add(Kind::Process, process);
    } else if has_sibling("remote_thread_created", "process") {
        report.record(Event::Injected, process);
    } else {
        report.record(Event::MemoryWritten, process);
    }
}

fn read_element(report: &mut Report, node: Node) {
    let get = |name| node.attribute(name).unwrap_or_default();
    let value = || format!("{}\\{}", get("key"), get("value_name"));
    let is_in_summary = || node.parent().is_some_and(|parent| parent.has_tag_name("summary"));
    match node.tag_name().name() {
        "general" => start_process(report, node),
        // What follows the last process is of the run as a whole.
        "global_network_activities" | "global_file_info" => report.run.act_as(None),
        "loaded_dll" => report.add(Kind::Dll, node.attribute("base_name").unwrap_or(get("full_name"))),
        "reg_key_monitored" => report.add(Kind::RegistryOpen, get("key")),
        "reg_value_read" => report.add(Kind::RegistryRead, value()),
        "reg_key_created" | "reg_key_created_or_opened" => report.add(Kind::RegistryWrite, get("name")),
        "reg_value_modified" => report.add(Kind::RegistryWrite, value()),
        "reg_key_deleted" => report.add(Kind::RegistryDelete, get("name")),
        "reg_value_deleted" => report.add(Kind::RegistryDelete, value()),
        "section_object_created" => report.add(Kind::FileOpen, get("file_name")),
        "fs_control_communication" | "device_control_communication" => report.add(Kind::FileOpen, get("file")),
        "file_read" => report.add(Kind::FileRead, get("name")),
        "file_created" | "file_modified" => report.add(Kind::FileWrite, get("name")),
        "directory_created" => report.record(Event::FolderMade, get("name")),
        "file_deleted" | "directory_removed" => report.add(Kind::FileDelete, get("name")),
        "file_renamed" => {
            report.add(Kind::FileDelete, get("old_name"));
            report.add(Kind::FileWrite, get("new_name"));
        }
        "global_file" => {
            report.add_dropped(get("name"));
            report.add(Kind::DropType, get("info"));
        }
        "mutex_created" => report.add(Kind::Mutex, get("name")),
        "process_created" => {
            report.add(Kind::Command, get("cmd_line"));
            report.add(Kind::Process, get("exe_name"));
        }
        "process_killed" => report.add(Kind::Process, get("name")),
        "remote_thread_created" => report.add(Kind::Process, get("process")),
        "foreign_mem_area_write" => read_foreign_write(report, node, get("process")),
        "sig" => report.claim_families(node.attribute("name")),
        "service_created" => report.record(Event::ServiceInstalled, get("name")),
        "service_started" | "service_changed" => report.add(Kind::Service, get("name")),
        "dns_query" => report.add(Kind::Host, get("name")),
        "socket" => report.add(Kind::Host, get("foreign_ip")),
        "http_conversation" | "tcp_conversation" | "udp_conversation" => report.add(Kind::Host, get("dest_ip")),
        // Of the summary's yes-or-no findings, only `av_hit` is a scanner's.
        finding if finding != "av_hit" && node.text() == Some("true") && is_in_summary() => {
            report.add(Kind::Signature, finding);
        }
        _ => {}
    }
}
