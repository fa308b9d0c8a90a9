//! Procmon's CSV, and the logs that are refused by name.

use itertools::Itertools;

use super::{common, names, observe, project_file};

fn log() -> String {
    String::from_utf8(project_file("tests/fixtures/inputs/procmon.csv")).unwrap()
}

#[test]
fn only_the_processes_that_started_in_the_capture_are_the_samples() {
    let observed = observe(format!("\u{feff}{}", log().replace('\n', "\r\n")), &[]);
    let expected = "open network connections, schedule a task, start other programs, \
        write an executable or script to disk, write to files";
    assert_eq!(names(&observed), expected);
    assert_eq!(observed.digest[0].values, ["203.0.113.9"]);
    let course = observed.course.unwrap();
    let tree = course.processes.iter().map(|it| format!("{} {} {}", it.depth, it.title, it.behaviours.len()));
    assert_eq!(tree.collect_vec(), ["0 parcel.exe (process 3100) 5", "1 schtasks.exe (process 3200) 0"]);
    assert_eq!((course.background[0].as_str(), course.crashed), ("looked up news.example.org", false));
    assert!(observe(log().replace("Status: 0", "Status: -1073741819"), &[]).course.unwrap().crashed);
}

#[test]
fn ids_that_a_spreadsheet_has_formatted_are_the_same() {
    for id in ["3,100", "3.100", "3100.0", "3.1E+03"] {
        assert_eq!(observe(log().replace("\"3100\"", &format!("\"{id}\"")), &[]), observe(log(), &[]), "{id}");
    }
}

#[test]
fn a_log_that_was_filtered_to_one_process_is_all_its_own() {
    for kept in ["firefox.exe", "svchost.exe"] {
        let text = log().lines().filter(|line| line.contains("PID\"") || line.contains(kept)).join("\n");
        assert_eq!(observe(text, &[]).course.unwrap().processes[0].title.split(' ').next(), Some(kept));
    }
}

#[test]
fn what_is_not_read_is_named() {
    for (text, kind) in [
        ("ElfFile\0\0\0", "EVTX"),
        ("PML_\x09\0\0\0", "save it as CSV"),
        (r#"{"analysis": {"content": {"mainObject": {}}}, "processes": []}"#, "ANY.RUN"),
        (r#"{"analysis": {"generalinfo": {"version": "40"}}}"#, "Joe Sandbox"),
        (r#"{"environment_id": 160, "verdict": "malicious", "signatures": []}"#, "Falcon Sandbox"),
        (r#"{"analysis_metadata": {"analysis_id": 1}}"#, "VMRay"),
        ("{\"Plugin\": \"filetracer\", \"TimeStamp\": \"1\"}\n{\"Plugin\": \"regmon\"}", "DRAKVUF"),
        (&log().replace("\"PID\"", "\"Session\""), "lacks the column PID"),
    ] {
        let cause = common::content("log", text).unwrap_err().to_string();
        assert!(cause.contains(kind), "{kind}: {cause}");
    }
}
