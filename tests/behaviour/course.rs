//! How a run went: its background, its processes and its story.

use itertools::Itertools;
use serde_json::{Value, json};
use stemma::{
    analysis::{Disclosure, identify::ShownSample},
    behaviour::{attack, story::Stage},
    import::Content,
    sample::{Activity, Indicator, Observed},
    workspace,
};

use super::{answered, common, dropped, names, observe, project_file, with_technique};

fn call(api: &str, arguments: &[(&str, &str)]) -> Value {
    json!({"api": api, "arguments": arguments.iter().map(|(name, value)| json!({"name": name, "value": value})).collect_vec()})
}

/// A run on a machine that checks its connection and a certificate.
fn report(calls: &[Value], summary: Value) -> Value {
    let network = json!({
        "hosts": ["8.8.8.8", "192.168.56.255", "224.0.0.252", "198.51.100.7"],
        "domains": [{"domain": "www.msftncsi.com"}, {"domain": "wpad"}],
        "http": [{"uri": "http://www.msftncsi.com/ncsi.txt"}, {"uri": "http://ocsp.digicert.com/MFEw"}],
    });
    let process = json!({"process_name": "a.exe", "process_id": 7, "calls": calls});
    json!({"network": network, "behavior": {"processes": [process], "summary": summary}})
}

fn of_calls(calls: &[Value]) -> Observed {
    observe(report(calls, json!({})).to_string(), &[])
}

fn hosts(report: &Value) -> String {
    let digest = observe(report.to_string(), &[]).digest;
    digest.iter().filter(|list| list.kind == Indicator::Host).flat_map(|list| &list.values).join(" ")
}

fn shown(name: &str, bytes: &[u8], disclosure: Option<&Disclosure>) -> ShownSample {
    let study = answered(dropped(workspace::read(name, bytes, &common::options())).analysis());
    disclosure.map_or_else(|| study.shown(), |it| study.shown_for_sharing(it)).unwrap().samples.remove(0)
}

#[test]
fn the_background_is_no_behaviour_indicator_or_attribute() {
    let key = r"HKEY_CURRENT_USER\Software\Microsoft\Windows\CurrentVersion\Internet Settings\ZoneMap\AutoDetect";
    let summary = json!({"write_keys": [key], "mutexes": [r"Local\ZonesCounterMutex"]});
    let text = report(&[call("RegSetValueExW", &[("FullName", key)])], summary).to_string();
    let observed = observe(&text, &[]);
    assert_eq!((names(&observed).as_str(), observed.digest.len()), ("", 0));
    let course = observed.course.unwrap();
    assert_eq!((course.activity, course.background_count), (Activity::Idle, 10));
    assert_eq!(course.background[0], "looked up www.msftncsi.com");
    let Ok(Content::Samples(samples)) = common::content("r", &text) else { panic!() };
    assert_eq!(samples[0].features.unpack().views.values().flatten().join(" "), "api:regsetvalueexw");
    assert!(shown("r", text.as_bytes(), None).summary[0].starts_with("It did nothing in this run"));
}

#[test]
fn what_only_looks_like_background_is_the_samples() {
    let summary = json!({
        "resolves_host": ["notmsftncsi.com", "msftncsi.com.example.net"],
        "write_files": [r"C:\Windows\Prefetch\a.exe", r"C:\Windows\Prefetch\A.EXE-1.pf"],
        "executed_commands": [r"C:\Users\a\conhost.exe 0x4", r"C:\Windows\System32\conhost.exe 0x4"],
    });
    let digest = observe(json!({"behavior": {"summary": summary}}).to_string(), &[]).digest;
    let expected = r"notmsftncsi.com msftncsi.com.example.net C:\Users\a\conhost.exe 0x4 C:\Windows\Prefetch\a.exe";
    assert_eq!(digest.iter().flat_map(|list| &list.values).join(" "), expected);
}

#[test]
fn a_captured_address_is_the_samples_unless_something_else_explains_it() {
    assert_eq!(hosts(&report(&[call("NtClose", &[])], json!({}))), "");
    let mut connecting = report(&[call("connect", &[])], json!({}));
    assert_eq!(hosts(&connecting), "198.51.100.7");
    connecting["network"]["domains"][0]["ip"] = json!("198.51.100.7");
    assert_eq!(hosts(&connecting), "");
    // Its child was not watched, and the background asked no server for anything.
    let mut spreading = report(&[call("NtClose", &[])], json!({"executed_commands": ["b.exe"]}));
    spreading["network"]["http"] = json!([]);
    assert_eq!(hosts(&spreading), "198.51.100.7");
}

#[test]
fn a_run_that_crashed_or_only_checked_for_a_sandbox_is_said_to() {
    let verdict = |observed: Observed| observed.course.unwrap().verdict().unwrap_or_default();
    let [exception, exit, write] = ["__exception__", "NtTerminateProcess", "NtWriteFile"].map(|api| call(api, &[]));
    assert!(verdict(of_calls(&[exception.clone(), exit.clone()])).starts_with("It crashed"));
    assert_eq!(verdict(of_calls(&[exception, write.clone(), exit])), "");
    let check = call("NtOpenKey", &[("ObjectAttributes", r"HKLM\SOFTWARE\Oracle\VirtualBox Guest Additions")]);
    assert!(verdict(of_calls(std::slice::from_ref(&check))).starts_with("It stopped after checking"));
    assert_eq!(verdict(of_calls(&[check, write.clone()])), "");
    let reported = report(&[write], json!({"executed_commands": [r"C:\Windows\SysWOW64\WerFault.exe -u -p 7"]}));
    assert!(verdict(observe(reported.to_string(), &[])).starts_with("A process crashed"));
    assert_eq!(observe(json!({"behavior": {}, "strings": ["only text"]}).to_string(), &[]).course, None);
}

#[test]
fn evidence_has_the_deciding_argument_and_a_former_value_decides_nothing() {
    let protect = |new, old| {
        let arguments = [("BaseAddress", "0x40"), ("NewAccessProtection", new), ("OldAccessProtection", old)];
        of_calls(&[call("NtProtectVirtualMemory", &arguments)])
    };
    assert_eq!(names(&protect("0x20", "0x40")), "");
    assert_eq!(
        protect("0x40", "0x20").behaviours[0].sites[0].clues,
        ["NtProtectVirtualMemory(NewAccessProtection=0x40)"]
    );
    let shell = call("ShellExecuteExW", &[("FilePath", "net.exe"), ("Parameters", "user /add bob")]);
    assert!(with_technique(&of_calls(&[shell]), "T1136").is_some());
}

#[test]
fn starting_a_child_is_no_injection_and_an_event_is_quoted_as_it_stands() {
    let anubis = |more: &str| {
        let events = r#"<remote_thread_created process="C:\b.exe"/><foreign_mem_area_write process="C:\b.exe"/>"#;
        observe(format!("<analysis><analysis_subject>{events}{more}</analysis_subject></analysis>"), &[])
    };
    assert!(with_technique(&anubis(r#"<process_created exe_name="C:\b.exe"/>"#), "T1055").is_none());
    assert_eq!(
        with_technique(&anubis(""), "T1055").unwrap().sites[0].clues,
        [r"wrote to and started a thread in C:\b.exe"]
    );
    let service = observe(json!({"behavior": {"summary": {"created_services": ["a"]}}}).to_string(), &[]);
    assert_eq!(names(&service), "install a service");
}

#[test]
fn the_ids_of_attack_19_have_names_and_behaviours() {
    let observed = observe(json!({"behavior": {}, "ttps": [{"ttps": ["T1685.005", "T1686"]}]}).to_string(), &[]);
    assert_eq!(names(&observed), "change the firewall, clear event logs");
    assert_eq!(attack::titled("T1685.005"), "T1685.005 Disable or Modify Tools: Clear Windows Event Logs");
    assert_eq!(attack::titled("T1070.001"), "T1070.001 Indicator Removal: Clear Windows Event Logs");
}

#[test]
fn the_story_has_its_stages_and_each_process_its_behaviours() {
    let sample = shown("payroll-export.json", &project_file("demos/report/payroll-export.json"), None);
    let details = |stage| &sample.story.chapters.iter().find(|it| it.stage == stage).unwrap().details;
    assert_eq!(details(Stage::Drops)[0], r"C:\Users\alex\AppData\Roaming\SyncHelper\synchelper.exe");
    assert_eq!(details(Stage::Contact), &["keys.example.net", "203.0.113.40"]);
    assert!(
        details(Stage::Persistence)[0].contains(r"Run\SyncHelper") && sample.story.not_seen.contains(&Stage::Spread)
    );
    let processes = &sample.course.as_ref().unwrap().processes;
    let tree = processes
        .iter()
        .map(|it| (it.depth, it.title.as_str(), it.behaviours.contains(&"make HTTP requests".to_owned())));
    assert_eq!(
        tree.collect_vec(),
        [(0, "payroll-export.exe (process 4120)", false), (1, "svchost.exe (process 4388)", true)]
    );
}

#[test]
fn the_story_and_the_tree_are_shared_only_as_far_as_the_user_agrees() {
    let bytes = project_file("demos/report/payroll-export.json");
    let shared = |evidence| {
        let sample = shown("r.json", &bytes, Some(&Disclosure { evidence, names: false, ..Disclosure::default() }));
        format!("{:?} {:?}", sample.story, sample.course)
    };
    assert!(shared(true).contains("<sample>.exe (process 4120)") && !shared(true).contains("payroll"));
    assert!(!shared(true).contains("msftncsi"));
    assert!(
        shared(false).contains("Run key") && !shared(false).contains("SyncHelper") && !shared(false).contains("4120")
    );
}
