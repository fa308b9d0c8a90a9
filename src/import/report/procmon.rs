//! The CSV of Sysinternals' Process Monitor.
//!
//! It records the whole machine and marks no sample. So the sample's processes are those that started during the
//! capture and are not the machine's own, with their descendants. If none did, they are all that are not its own.

use rustc_hash::FxHashSet;

use super::{Kind, Os, Report, SampleFormat, Target};
use crate::{
    behaviour::{Event, Started},
    import::{Options, ReadError},
    sample::{Sample, background},
    table::Grid,
};

/// The exit codes of exceptions.
const EXCEPTIONS: std::ops::Range<u32> = 0xC000_0000..0xD000_0000;
/// The one among them that only means that its console was closed.
const CONTROL_C_EXIT: u32 = 0xC000_013A;

struct Row<'a> {
    program: &'a str,
    id: &'a str,
    operation: &'a str,
    path: &'a str,
    succeeded: bool,
    detail: &'a str,
}

impl<'a> Row<'a> {
    /// A field of the detail, such as `PID` in `PID: 7, Command line: a.exe`.
    fn field(&self, name: &str) -> Option<&'a str> {
        let rest = self.detail.split_once(&format!("{name}: "))?.1;
        // These two are last or nearly so, and may hold commas.
        let end = if matches!(name, "Command line" | "FileName") { ", Current directory: " } else { ", " };
        rest.split(end).next()
    }

    /// The process that it tells the start of.
    fn started(&self) -> Option<Started<'a>> {
        let command = self.field("Command line").unwrap_or_default();
        match self.operation {
            "Process Create" => Some(Started { id: self.field("PID")?, parent: self.id, program: self.path, command }),
            "Process Start" => {
                Some(Started { id: self.id, parent: self.field("Parent PID")?, program: self.program, command })
            }
            _ => None,
        }
    }

    fn events(&self) -> Vec<(Kind, &'a str)> {
        let has = |name, values: &[&str]| self.field(name).is_some_and(|value| values.contains(&value));
        let kind = match self.operation {
            "RegOpenKey" | "RegEnumKey" => Kind::RegistryOpen,
            "RegQueryValue" => Kind::RegistryRead,
            "QueryOpen" => Kind::FileOpen,
            "QueryDirectory" if self.path.contains('*') => Kind::FileSearch,
            "TCP Connect" | "TCP Reconnect" | "TCP Send" | "UDP Send" => {
                let remote = self.path.rsplit(" -> ").next().and_then(|remote| remote.rsplit_once(':'));
                return Vec::from_iter(remote.map(|(host, _)| (Kind::Host, host)));
            }
            "CreateFile" if self.succeeded && has("OpenResult", &["Created", "Overwritten", "Superseded"]) => {
                Kind::FileWrite
            }
            "CreateFile" => Kind::FileOpen,
            _ if !self.succeeded => return Vec::new(),
            "RegCreateKey" if has("Disposition", &["REG_CREATED_NEW_KEY"]) => Kind::RegistryWrite,
            "RegCreateKey" => Kind::RegistryOpen,
            "RegSetValue" => Kind::RegistryWrite,
            "RegDeleteKey" | "RegDeleteValue" => Kind::RegistryDelete,
            "ReadFile" => Kind::FileRead,
            "WriteFile" => Kind::FileWrite,
            "SetDispositionInformationFile" if has("Delete", &["True"]) => Kind::FileDelete,
            "SetDispositionInformationEx" if self.detail.contains("FILE_DISPOSITION_DELETE") => Kind::FileDelete,
            "SetRenameInformationFile" | "SetRenameInformationEx" => {
                return vec![
                    (Kind::FileDelete, self.path),
                    (Kind::FileWrite, self.field("FileName").unwrap_or_default()),
                ];
            }
            "Load Image" if !self.path.to_ascii_lowercase().ends_with(".exe") => Kind::Dll,
            _ => return Vec::new(),
        };
        vec![(kind, self.path)]
    }

    fn is_crash(&self) -> bool {
        let status = self.field("Exit Status").filter(|_| self.operation == "Process Exit");
        let status = status.and_then(|status| status.parse::<i64>().ok()).map(|status| status as u32);
        status.is_some_and(|status| EXCEPTIONS.contains(&status) && status != CONTROL_C_EXIT)
    }
}

/// An id as the details write it, even after a spreadsheet has made it `3,100`, `3100.0` or `3.1E+03`.
fn process_id(cell: &str) -> String {
    match cell.parse::<f64>() {
        Ok(number) if cell.contains(['e', 'E']) => format!("{number:.0}"),
        _ => cell.trim_end_matches(".00").trim_end_matches(".0").chars().filter(char::is_ascii_digit).collect(),
    }
}

/// The ids of the processes from which the sample's descend.
fn roots<'a>(rows: &[Row<'a>]) -> FxHashSet<&'a str> {
    let started = rows.iter().filter_map(Row::started).filter(|it| !background::is_program(it.program));
    let (mut roots, mut parents) = (FxHashSet::default(), FxHashSet::default());
    for process in started {
        roots.insert(process.id);
        parents.insert(process.parent);
    }
    // A parent that was running before the capture began is the sample, unless it is the machine's.
    let is_root = |row: &&Row| !background::is_program(row.program) && (parents.is_empty() || parents.contains(row.id));
    roots.extend(rows.iter().filter(is_root).map(|row| row.id));
    // The capture was filtered to a process that has the name of one of the machine's.
    if roots.is_empty() {
        roots.extend(rows.iter().map(|row| row.id));
    }
    roots
}

/// Reads Procmon's CSV, or gives `None` for a grid with other columns.
pub fn read(grid: &Grid, options: &Options) -> Result<Option<Sample>, ReadError> {
    if grid.select([&["process name"], &["operation"]]).is_none() {
        return Ok(None);
    }
    let Some(selection) = grid.select([&["process name"], &["pid"], &["operation"], &["path"]]) else {
        let cause = "this Procmon log lacks the column PID or Path; select it under Options, and save the log again";
        return Err(ReadError::Unusable(cause.to_owned()));
    };
    let (results, details) = (selection.optional(&["result"]), selection.optional(&["detail"]));
    let ids: Vec<String> = selection.records().map(|record| process_id(record.cells[1])).collect();
    let rows = selection.records().zip(&ids).map(|(record, id)| {
        let [program, _, operation, path] = record.cells;
        let succeeded = results.is_none_or(|results| results.cell(record.row).eq_ignore_ascii_case("SUCCESS"));
        Row { program, id, operation, path, succeeded, detail: details.map_or("", |details| details.cell(record.row)) }
    });
    let rows: Vec<Row> = rows.collect();
    let mut members = roots(&rows);
    let mut report = Report::new(SampleFormat::Procmon, Target::on(Os::WINDOWS), options.rules());
    let mut is_first = true;
    let mut start = |report: &mut Report, process: Started| {
        if std::mem::take(&mut is_first) {
            report.attributes.mask_launched_file(process.command);
            report.attributes.note_file(process.program);
        }
        report.run.start(process);
    };
    for row in &rows {
        if members.contains(row.id) && row.operation != "Process Start" && report.run.actor(row.id).is_none() {
            start(&mut report, Started { id: row.id, program: row.program, ..Started::default() });
        }
        if let Some(process) = row.started() {
            let (command, is_child) = (process.command, members.contains(process.parent));
            if (is_child || members.contains(process.id)) && report.run.actor(process.id).is_none() {
                members.insert(process.id);
                if is_child && report.run.actor(process.parent).is_some() {
                    report.add_child(process);
                } else {
                    start(&mut report, process);
                    report.add_launch(command);
                }
            }
        } else if members.contains(row.id) {
            report.run.act_as(report.run.actor(row.id));
            let is_folder = row.field("Options") == Some("Directory");
            for (kind, subject) in row.events() {
                report.record(
                    if is_folder && kind == Kind::FileWrite { Event::FolderMade } else { Event::Plain(kind) },
                    subject,
                );
            }
            if row.is_crash() {
                report.run.crash();
            }
        } else {
            row.events().into_iter().for_each(|(kind, subject)| report.run.set_apart(Event::Plain(kind), subject));
        }
    }
    report.finish().map(Some)
}
