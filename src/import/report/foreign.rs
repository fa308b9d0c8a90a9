//! The reports and logs that are not read, and are refused by name.

use memchr::memmem;

use crate::import::ReadError;

/// The marks are sought in this many bytes at the start.
const OPENING: usize = 1 << 16;
const OTHER_SANDBOX: &str = "give a report of CAPE, Cuckoo, Triage or VirusTotal, or Procmon's CSV";

/// What each kind is, the texts that all stand in it, and what to do.
const KINDS: [(&str, &[&str], &str); 13] = [
    ("a Windows event log (EVTX)", &["ElfFile\0"], "record the run with Procmon, and save that as CSV"),
    (
        "a Windows event log as XML",
        &["<Event", "/win/2004/08/events/event"],
        "record the run with Procmon, and save that as CSV",
    ),
    ("Procmon's own log (PML)", &["PML_"], "open it in Procmon, and save it as CSV"),
    ("Procmon's log as XML", &["<procmon>"], "save it as CSV in Procmon"),
    ("a report of ANY.RUN", &["\"analysis\"", "any.run"], OTHER_SANDBOX),
    ("a report of ANY.RUN", &["\"analysis\"", "\"mainObject\""], OTHER_SANDBOX),
    ("a report of Joe Sandbox", &["\"generalinfo\""], OTHER_SANDBOX),
    ("a report of Joe Sandbox", &["<generalinfo"], OTHER_SANDBOX),
    ("a report of Falcon Sandbox", &["\"environment_id\"", "\"verdict\""], OTHER_SANDBOX),
    ("a report of Falcon Sandbox", &["\"environment_description\""], OTHER_SANDBOX),
    ("a report of VMRay", &["\"analysis_metadata\""], OTHER_SANDBOX),
    ("a report of VMRay", &["\"analysis_details\"", "\"vti\""], OTHER_SANDBOX),
    ("a log of DRAKVUF", &["\"Plugin\"", "\"TimeStamp\""], OTHER_SANDBOX),
];

/// Why a file that no reader knows is refused.
pub(in crate::import) fn refusal(bytes: &[u8]) -> ReadError {
    let opening = &bytes[..bytes.len().min(OPENING)];
    let is_markup = opening.iter().take(16).any(|byte| b"{[<".contains(byte));
    let has = |mark: &&str| match mark.starts_with(['"', '<']) || mark.contains(['.', '/']) {
        true => is_markup && memmem::find(opening, mark.as_bytes()).is_some(),
        false => opening.starts_with(mark.as_bytes()),
    };
    KINDS.iter().find(|(_, marks, _)| marks.iter().all(has)).map_or(ReadError::Unknown, |(kind, _, advice)| {
        ReadError::Unusable(format!("this is {kind}, which is not read; {advice}"))
    })
}
