//! No attribute gives away the name of a sample's file, or what a scanner called it.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{attributes, samples};

fn read(report: &Value) -> Vec<String> {
    Vec::from_iter(attributes(&samples(report.to_string())[0]))
}

/// One run of a file called `name`, as each sandbox writes it.
fn runs(name: &str) -> Vec<String> {
    let temp = r"C:\Users\a\AppData\Local\Temp";
    let own = format!(r"{temp}\{name}.exe");
    let kill = format!("taskkill /im {name}.exe /f");
    let summary = json!({
        "files": [own, format!(r"{temp}\{name}.ENU"), format!(r"C:\Windows\Prefetch\{name}.EXE-0A1B.pf")],
        "read_keys": [format!(r"HKLM\Software\Image File Execution Options\{name}.exe")],
        "write_keys": [format!(r"HKLM\Software\Microsoft\Tracing\{name}_RASAPI32\Mask")],
        "write_files": [format!(r"C:\Logs\{name}.exe.log"), format!(r"C:\Windows\System32\{name}.exe")],
        "executed_commands": [kill, format!("{name} /install")],
    });
    let processes = [json!({ "process_name": "lsass.exe" }), json!({ "process_name": "x", "process_path": own })];
    let in_folder = format!(r"{temp}\{name} set\{name}.exe");
    let reports = [
        json!({ "target": { "file": { "name": format!("{name}.exe") } }, "behavior": { "summary": summary } }),
        json!({ "target": { "file": { "name": name } }, "behavior": { "summary": summary } }),
        json!({ "target": { "file": { "name": "7.zip" } }, "behavior": { "summary": summary, "processes": processes } }),
        json!({ "task": { "target": format!("{name} set/{name}.exe") }, "processes": [{}, { "cmd": format!("cmd /c del \"{in_folder}\"") }] }),
        json!({ "sample": { "target": format!("{name}.exe") }, "signatures": [{ "indicators": [{ "description": "File deleted", "ioc": own }] }] }),
        json!({ "processes_created": [format!(r"%SAMPLEPATH%\{name}.exe"), kill], "modules_loaded": [format!(r"%SAMPLEPATH%\{name}.exe")] }),
        json!({ "processes_tree": [{ "name": format!(r"C:\Users\a\Desktop\{name}.exe") }], "command_executions": [kill] }),
        json!({ "path": format!("/cases/{name}.exe"), "entry_points": [{ "process_events": [{ "event": "create", "cmdline": kill }] }] }),
        json!({ "task_id": "r_1", "score": 0, "signatures": [], "families": [], "processes": [
            { "commandline": format!("rundll32.exe {temp}\\{name}.dll,#1") }, { "image": own, "commandline": "--again" },
        ] }),
    ];
    let others = [
        format!(
            r#"<analysis><analysis_subject><general><virtual_path>C:\{name}.exe</virtual_path></general>
            <file_deleted name="C:\{name}.exe"/><process_created cmd_line="{kill}"/></analysis_subject></analysis>"#
        ),
        format!("execve(\"./{name}\", [], 0) = 0\nunlink(\"/opt/{name}\") = 0\n"),
    ];
    reports.iter().map(Value::to_string).chain(others).collect()
}

#[test]
fn the_name_of_the_file_makes_no_difference_in_any_sandbox() {
    for (one, other) in runs("Plover").iter().zip(runs("Curlew")) {
        assert_eq!(attributes(&samples(one)[0]), attributes(&samples(other)[0]));
    }
}

#[test]
fn the_same_word_stays_where_it_does_not_mean_the_file() {
    let summary = json!({
        "mutexes": ["windows"],
        "write_keys": [r"HKCU\Software\Windows\Run"],
        "write_files": [r"C:\mywindows.exe", r"C:\windows.txt", r"C:\Users\a\AppData\Local\Temp\LONGWI~1.EXE"],
        "executed_commands": [r"C:\Windows\System32\svchost.exe -k"],
    });
    let called = |name| read(&json!({ "target": { "file": { "name": name } }, "behavior": { "summary": summary } }));
    assert_eq!(called("windows.exe"), called("other.exe"));
    assert_eq!(called("svchost.exe"), called("other.exe"));
    assert!(!called("long winded.exe").iter().any(|attribute| attribute.contains("longwi")));
}

fn signatures(family: &str, names: &str) -> String {
    let signatures = names.split(',').map(|name| json!({ "name": name, "families": [] })).collect_vec();
    let report =
        json!({ "behavior": { "summary": { "mutexes": ["m"] } }, "malfamily": family, "signatures": signatures });
    read(&report).iter().filter_map(|attribute| attribute.strip_prefix("signature:")).join(",")
}

#[test]
fn signatures_that_name_a_family_or_a_lookup_are_left_out() {
    let labels = "bot_plover,banker_plover_url,plover_regkeys,plover_pos_file,ransomware_plover_mutex,Plover Stealer,\
        Detects Plover payload,capa_malwarefamily,threatfox,static_rat_config,similarity_match,android_antivirus_virustotal";
    assert_eq!(signatures("", labels), "");
    let behaviours = "antivm_vpc_mutex,bootkit,checks for antivirus,creates mutex,deepfreeze_mutex,infostealer_mail,network_http_post,\
        ransomware_shadowcopy,sets_autoconfig_url";
    assert_eq!(signatures("", behaviours), behaviours);
}

#[test]
fn a_family_matches_whole_words_only() {
    assert_eq!(signatures("Emotet", "emotet_c2,has_Emotet4_note,injection_remotethread"), "injection_remotethread");
    assert_eq!(signatures("BlackBasta", "black_basta_note,black_screen"), "black_screen");
    assert_eq!(signatures("generic", "antivm_generic_disk"), "antivm_generic_disk");
}
