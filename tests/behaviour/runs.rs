//! What rules see of reports and traces, and what is kept of a report's own words.

use itertools::Itertools;
use serde_json::{Value, json};
use stemma::sample::{Basis, Indicator};

use super::{common, names, observe, project_file, rule, with_technique};

const RUN_KEY: &str = r"HKEY_CURRENT_USER\Software\Microsoft\Windows\CurrentVersion\Run\Updater";

#[test]
fn every_kind_of_report_shows_the_same_autorun() {
    let cape = json!({"api": "RegSetValueExW", "arguments": [{"name": "FullName", "value": RUN_KEY}]});
    let cuckoo = json!({"api": "RegSetValueExW", "arguments": {"regkey": RUN_KEY}});
    let reports = [
        json!({"behavior": {"processes": [{"calls": [cape]}]}}),
        json!({"behavior": {"processes": [{"calls": [cuckoo]}]}}),
        json!({"behavior": {"summary": {"write_keys": [RUN_KEY]}}}),
        json!({"data": {"attributes": {"registry_keys_set": [{"key": RUN_KEY}]}}}),
        json!({"entry_points": [{"registry_access": [{"event": "write_value", "path": RUN_KEY}]}]}),
        json!({"sample": {}, "signatures": [{"name": "x", "indicators": [{"description": "Set value (str)", "ioc": RUN_KEY}]}]}),
        json!({"task_id": "1_1", "score": 1, "families": [], "signatures": [{"iocs": [{"description": "Set registry key value", "value": RUN_KEY}]}]}),
    ];
    let (key, value) = RUN_KEY.rsplit_once('\\').unwrap();
    let anubis = format!(
        "<analysis><analysis_subject><reg_value_modified key=\"{key}\" value_name=\"{value}\"/></analysis_subject></analysis>"
    );
    for report in reports.iter().map(Value::to_string).chain([anubis]) {
        let observed = observe(&report, &[]);
        let found = with_technique(&observed, "T1547.001").unwrap_or_else(|| panic!("{report}"));
        assert!(found.basis == Basis::Did && found.sites[0].clues[0].contains(RUN_KEY), "{found:?}");
    }
}

#[test]
fn a_reports_static_strings_are_what_it_can_do_and_its_techniques_what_it_says() {
    let rules = [
        rule("holds", "file/file", "substring: in the file"),
        rule("wrote", "file/file", "substring: dropped.bin"),
        rule("said", "function/call", "api: Never")
            .replace("    name:", "    stemma/stated-by: [T1547.001]\n    name:"),
        rule("resolved", "function/call", "api: LookedUp"),
    ];
    let summary = json!({"write_files": ["C:\\dropped.bin"], "resolved_apis": ["a.dll.LookedUp"]});
    let report = json!({"strings": ["text in the file"], "ttps": [{"ttp": "T1060"}], "behavior": {"summary": summary}});
    let observed = observe(report.to_string(), &rules);
    let bases = observed.behaviours.iter().map(|it| (it.rule.as_str(), it.basis)).collect_vec();
    assert_eq!(bases, [("holds", Basis::CanDo), ("said", Basis::Stated), ("wrote", Basis::Did)]);
}

#[test]
fn a_buffer_is_matched_and_never_quoted() {
    let call = json!({"api": "send", "status": 0, "arguments": {"buffer": "piece of the sample", "host": "a.example"}});
    let report = json!({"behavior": {"processes": [{"process_name": "a.exe", "pid": 7, "calls": [call]}]}});
    let observed = observe(report.to_string(), &[rule("r", "function/call", "substring: piece of")]);
    assert_eq!(observed.behaviours[0].sites[0].line(), "a.exe (process 7): send(a.example) failed");
}

#[test]
fn a_reports_conclusions_are_shown_and_are_no_attributes() {
    let bytes = project_file("demos/report/payroll-export.json");
    let observed = observe(&bytes, &[]);
    assert_eq!(observed.claims.families, ["Bittern"]);
    assert_eq!(observed.claims.configuration[1], ("Bittern Extension".to_owned(), ".locked".to_owned()));
    assert_eq!(observed.claims.signatures[0].1, "Rewrites and renames the files of a user's folder");
    let digest = stemma::behaviour::summary::digest(&observed);
    let kinds = [
        Indicator::Host,
        Indicator::Url,
        Indicator::Mutex,
        Indicator::Command,
        Indicator::Persistence,
        Indicator::File,
    ];
    assert_eq!(digest.iter().map(|list| list.kind).collect_vec(), kinds);
    assert_eq!(digest[2].values, [r"Global\made-up-demo"]);
    let Ok(stemma::import::Content::Samples(samples)) = common::content("r", bytes) else { panic!() };
    assert!(!samples[0].features.unpack().views.values().flatten().any(|attribute| attribute.contains("bittern")));
}

#[test]
fn a_trace_of_calls_gives_its_arguments() {
    let trace = r#"7 execve("/tmp/sample", ["sample"], 0x7ffd /* 1 var */) = 0
7 ptrace(PTRACE_TRACEME) = -1 EPERM (Operation not permitted)
7 write(1, "secret \"text\"", 13) = 13
8 execve("/bin/sh", ["sh", "-c", "crontab /tmp/job"], 0x7ffd /* 1 var */) = 0
8 chmod("/tmp/job", 0755) = 0
"#;
    let rules = [
        rule("constant", "function/call", "and: [os: linux, api: ptrace, string: PTRACE_TRACEME]"),
        rule("command", "function/call", "and: [api: execve, string: sh -c crontab /tmp/job]"),
        rule("octal", "function/call", "and: [api: chmod, number: 493]"),
        rule("launch", "function/call", "string: /tmp/sample"),
        rule("result", "function/call", "string: EPERM"),
        rule("written", "function/call", "substring: secret"),
    ];
    let observed = observe(trace, &rules);
    assert_eq!(names(&observed), "command, constant, octal, written");
    assert_eq!(observed.behaviours[1].sites[0].line(), "process 7: ptrace(PTRACE_TRACEME) failed");
    assert_eq!(observed.behaviours[3].sites[0].clues, ["write()"]);
    assert_eq!(observed.digest[0].values, ["sh -c crontab /tmp/job"]);
}

#[test]
fn listings_give_their_calls_and_instructions() {
    let listing = "a:     file format elf64-x86-64\n\n0000000000001030 <kill@plt>:\n 1030:\tjmp *0x2fca(%rip) # 4000 <kill@GLIBC>\n\
        0000000000001100 <stop>:\n 1100:\tmov $0x9,%esi\n 1105:\tcall 1030 <kill@plt>\n 110a:\tret\n";
    let rules = [
        rule("r", "basic block/call", "and: [api: kill, number: 9]"),
        rule("timing", "basic block/call", "count(mnemonic(rdtsc)): 2 or more"),
    ];
    let found = observe(listing, &rules).behaviours;
    assert_eq!(
        (found.len(), found[0].basis, found[0].sites[0].title()),
        (1, Basis::CanDo, "stop at 0x1100".to_owned())
    );
    let found = observe("rdtsc\nmov ebx, eax\nrdtsc\nsub eax, ebx\nret\n", &rules).behaviours;
    assert_eq!((found.len(), found[0].rule.as_str(), found[0].basis), (1, "timing", Basis::Did));
}

#[test]
fn a_capa_report_gives_its_features_by_function_and_its_ids() {
    let at = |value: u64| json!({"type": "absolute", "value": value});
    let matched = |api: &str, function: u64| {
        let leaf =
            json!({"success": true, "node": {"feature": {"type": "api", "api": api}}, "locations": [at(function + 8)]});
        json!({"meta": {"mbc": [{"id": "C0042"}]}, "matches": [[at(function), {"success": true, "node": {}, "children": [leaf]}]]})
    };
    let layout = json!({"functions": [{"address": at(0x1000)}, {"address": at(0x2000)}]});
    let all = json!({"a": matched("A1", 0x1000), "b": matched("B1", 0x1000), "c": matched("C1", 0x2000)});
    let report = json!({"meta": {"analysis": {"os": "windows", "layout": layout}}, "rules": all});
    let rules = [
        rule("together", "function/call", "and: [os: windows, api: A1, api: B1]"),
        rule("apart", "function/call", "and: [api: A1, api: C1]"),
        rule("absent", "function/call", "and: [api: A1, not: [api: D1]]"),
        rule("catalogued", "function/call", "api: D1").replace("    name:", "    stemma/stated-by: [C0042]\n    name:"),
    ];
    let observed = observe(report.to_string(), &rules);
    assert_eq!(names(&observed), "catalogued, together");
    assert_eq!(observed.behaviours[1].sites[0].line(), "sub_1000 at 0x1000: 0x1008: A1; 0x1008: B1");
    assert_eq!(observed.skipped.iter().map(|it| &it.rule).join(""), "absent");
}

#[test]
fn the_digest_has_no_folder_among_its_files_and_no_null_among_its_hosts() {
    let summary = json!({
        "directory_created": ["C:\\a"], "file_written": ["C:\\a\\b.exe"], "resolves_host": ["None", "example.net"],
    });
    let trace = "mkdir(\"/a\", 0777) = 0\ncreat(\"/a/b\", 0666) = 3\nclose(3) = 0\nexit_group(0) = ?\n".to_owned();
    for (text, expected) in
        [(json!({"behavior": {"summary": summary}}).to_string(), "example.net C:\\a\\b.exe"), (trace, "/a/b")]
    {
        let observed = observe(text, &[]);
        assert_eq!(observed.digest.iter().flat_map(|list| &list.values).join(" "), expected);
    }
}

#[test]
fn a_report_tells_rules_of_the_file_or_they_are_skipped() {
    let rules = [
        rule("arch", "unsupported/call", "and: [arch: i386, format: pe, api: Sleep]"),
        rule("import", "unsupported/file", "and: [import: kernel32.CreateFileA, import: kernel32.CreateFile]"),
        rule("lacks", "unsupported/file", "not: [import: kernel32.OpenProcess]"),
        rule("other", "unsupported/call", "and: [arch: amd64, api: Sleep]"),
        rule("section", "unsupported/file", "section: .extra"),
    ];
    let found = |report: Value| {
        let observed = observe(report.to_string(), &rules);
        [names(&observed), observed.skipped.iter().map(|skipped| &skipped.rule).join(", ")]
    };
    let behaviour = json!({"processes": [{"calls": [{"api": "Sleep"}]}]});
    let (kind, sections) = ("PE32 executable (GUI) Intel 80386, for MS Windows", json!([{"name": ".extra"}]));
    let library = json!({"dll": "KERNEL32.dll", "imports": [{"name": "CreateFileA"}]});
    let cape = json!({"type": kind, "pe": {"imports": {"KERNEL32": library}, "sections": sections}});
    let cuckoo = json!({"pe_imports": [library], "pe_sections": sections});
    for report in [
        json!({"behavior": behaviour, "target": {"file": cape}}),
        json!({"behavior": behaviour, "target": {"file": {"type": kind}}, "static": cuckoo}),
    ] {
        assert_eq!(found(report), ["arch, import, section", "lacks"]);
    }
    assert_eq!(found(json!({"behavior": behaviour})), ["", "arch, lacks, other, section"]);
}
