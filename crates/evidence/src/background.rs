//! What Windows and a sandbox do in any run, whatever the sample is. `background.txt` lists it.

use std::{net::IpAddr, sync::LazyLock};

use aho_corasick::AhoCorasick;

use crate::vocabulary::Kind;

/// A file of these kinds is the sample's doing in any folder.
const RUNNABLE: [&str; 13] =
    [".exe", ".dll", ".sys", ".scr", ".com", ".bat", ".cmd", ".ps1", ".vbs", ".js", ".hta", ".jar", ".lnk"];

/// The lines under a heading of the table.
fn section(heading: &'static str) -> impl Iterator<Item = &'static str> {
    let lines =
        include_str!("background.txt").lines().skip_while(move |line| line.strip_prefix("== ") != Some(heading));
    lines.skip(1).take_while(|line| !line.starts_with("== ")).filter(|line| !line.is_empty() && !line.starts_with('#'))
}

struct Table {
    hosts: Vec<&'static str>,
    commands: Vec<&'static str>,
    programs: Vec<&'static str>,
    urls: AhoCorasick,
    mutexes: AhoCorasick,
    keys_read: AhoCorasick,
    keys_changed: AhoCorasick,
    files_read: AhoCorasick,
    files_written: AhoCorasick,
    scratch_files: AhoCorasick,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let finder = |heading| {
        let mut builder = AhoCorasick::builder();
        builder.ascii_case_insensitive(true).kind(Some(aho_corasick::AhoCorasickKind::ContiguousNFA));
        builder.build(section(heading)).expect("the table is small")
    };
    Table {
        hosts: section("hosts").flat_map(str::split_whitespace).collect(),
        commands: section("commands").collect(),
        programs: section("programs").flat_map(str::split_whitespace).collect(),
        urls: finder("URLs"),
        mutexes: finder("mutexes"),
        keys_read: finder("keys read"),
        keys_changed: finder("keys changed"),
        files_read: finder("files read"),
        files_written: finder("files written"),
        scratch_files: finder("scratch files"),
    }
});

/// Whether an event is background. Its subject may be as a report writes it, or as an attribute spells it.
pub fn includes(kind: Kind, subject: &str) -> bool {
    let table = &*TABLE;
    let is_kept_by_windows = || {
        let is_runnable = || RUNNABLE.iter().any(|extension| subject.to_ascii_lowercase().ends_with(extension));
        table.scratch_files.is_match(subject) || (table.files_written.is_match(subject) && !is_runnable())
    };
    match kind {
        Kind::Host => is_host(subject),
        Kind::Url => is_host(host_of(subject)) || table.urls.is_match(subject),
        Kind::Mutex => table.mutexes.is_match(subject),
        Kind::RegistryOpen | Kind::RegistryRead => {
            table.keys_read.is_match(subject) || table.keys_changed.is_match(subject)
        }
        Kind::RegistryWrite | Kind::RegistryDelete => table.keys_changed.is_match(subject),
        Kind::FileOpen | Kind::FileRead => table.files_read.is_match(subject) || is_kept_by_windows(),
        Kind::FileWrite => is_kept_by_windows(),
        Kind::FileDelete => table.scratch_files.is_match(subject),
        // The attribute lacks the folder only if that is the system's own, so a namesake elsewhere is not listed.
        Kind::Command if !subject.contains(['&', '|']) => kind.attribute(subject).is_some_and(|attribute| {
            table.commands.iter().any(|start| crate::vocabulary::value_of(&attribute).starts_with(start))
        }),
        _ => false,
    }
}

/// Whether a program runs on any machine. One that only has such a name, in a user's folder, does not.
pub fn is_program(path: &str) -> bool {
    let path = path.to_ascii_lowercase();
    let name = path.rsplit('\\').next().unwrap_or(&path).trim_end_matches(".exe");
    // Sysinternals' tools and OneDrive do run from there.
    let may_be_anywhere = name.starts_with("proc") || name == "onedrive";
    TABLE.programs.contains(&name) && (may_be_anywhere || !(path.contains("\\users\\") || path.contains("\\temp\\")))
}

/// The host of a URL, with or without its scheme.
pub fn host_of(url: &str) -> &str {
    let rest = url.split_once("://").filter(|(scheme, _)| !scheme.contains('/')).map_or(url, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest);
    authority.rsplit('@').next().and_then(|host| host.split(':').next()).unwrap_or(authority)
}

fn is_host(host: &str) -> bool {
    let name = host.trim().trim_end_matches('.').to_ascii_lowercase();
    let is_for_all = match name.parse() {
        Ok(IpAddr::V4(address)) => {
            let is_local_broadcast = address.is_private() && address.octets()[3] == u8::MAX;
            address.is_multicast() || address.is_broadcast() || address.is_unspecified() || is_local_broadcast
        }
        Ok(IpAddr::V6(address)) => address.is_multicast() || address.is_unicast_link_local(),
        // Windows asks for these two in each of the machine's own domains.
        Err(_) => matches!(name.split('.').next(), Some("wpad" | "isatap")),
    };
    let is_within =
        |domain: &&str| name.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'));
    is_for_all || TABLE.hosts.iter().any(is_within)
}
