use std::collections::BTreeSet;

use itertools::Itertools;
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::json;
use stemma::{
    analysis::{
        Study,
        identify::{IdentifyStudy, Shelf},
    },
    identify::Familiarity,
    import::Content,
    sample::View,
};

use super::{ask_file, attributes, common, drop_files, probability, refusal, run, samples};

const HASH: &str = "0123456789abcdef0123456789abcdef";

/// One run of a made-up program called `name`, as each sandbox writes it. Each report also names the family
/// "Plover" wherever its tool would, and holds a call buffer.
fn cape(name: &str) -> String {
    json!({
        "info": { "version": "2.4-CAPE" },
        "target": { "file": { "md5": HASH, "clamav": ["Win.Plover"], "yara": [{ "name": "Plover" }] } },
        "detections": [{ "family": "Plover" }],
        "behavior": {
            "summary": {
                "keys": [format!(r"HKEY_CURRENT_USER\Software\{name}\Start")],
                "write_keys": [format!(r"HKEY_CURRENT_USER\Software\{name}\Start")],
                "files": [format!(r"C:\Users\one\AppData\Roaming\{name}.exe")],
                "write_files": [format!(r"C:\Users\one\AppData\Roaming\{name}.exe")],
                "mutexes": [format!(r"Global\{name}")],
                "executed_commands": [format!(r#""C:\Windows\System32\cmd.exe" /c {name}"#)],
                "resolved_apis": ["ws2_32.dll.connect"],
            },
            "processes": [{ "calls": [
                { "api": "NtCreateFile", "thread_id": "1" },
                { "api": "connect", "thread_id": "2" },
                { "api": "NtWriteFile", "thread_id": "1", "arguments": [{ "name": "Buffer", "value": "plover" }] },
            ] }],
        },
        "network": { "domains": [{ "domain": format!("{name}.example") }] },
        "signatures": [{ "name": "plover_config" }, { "name": "antivirus_virustotal" }, { "name": "persistence_autorun" }],
        "ttps": [{ "ttps": ["T1547.001"], "mbcs": ["OB0012"] }],
    })
    .to_string()
}

fn cuckoo(name: &str) -> String {
    json!({
        "target": { "file": { "md5": HASH } },
        "virustotal": { "normalized": ["plover"] },
        "behavior": {
            "summary": {
                "regkey_written": [format!(r"HKEY_USERS\S-1-5-21-1-2-3-500\SOFTWARE\{name}\start")],
                "file_created": [format!(r"C:\Users\Two\AppData\Roaming\{name}.EXE")],
                "mutex": [name],
                "command_line": [format!("cmd.exe /C {name}")],
                "dll_loaded": ["WS2_32"],
                "resolves_host": [format!("{name}.example")],
            },
            "processes": [{ "calls": [
                { "api": "NtCreateFile", "tid": 7 },
                { "api": "NtWriteFile", "tid": 7, "arguments": { "buffer": "plover" } },
                { "api": "connect", "tid": 8 },
            ] }],
        },
        "signatures": [
            { "name": "rat_x", "families": ["plover"] },
            { "name": "persistence_autorun", "families": [], "ttp": { "T1547.001": { "short": "Run Keys" } } },
        ],
    })
    .to_string()
}

fn anubis(name: &str) -> String {
    format!(
        r#"<?xml version="1.0" encoding="ISO-8859-1"?><analysis><summary><av_hit>true</av_hit></summary><analysis_subject>
        <general><md5>{HASH}</md5></general><dll_dependencies><loaded_dll base_name="WS2_32.dll"/></dll_dependencies>
        <activities><reg_value_modified key="HKU\S-1-5-21-9-9-9-500\Software\{name}" value_name="Start" value_data="{}"/>
        <file_created name="C:\Documents and Settings\Three\Application Data\{name}.exe"/><mutex_created name="{name}"/>
        <process_created cmd_line="cmd.exe /c {name}"/><dns_query name="{name}.example"/></activities>
        <ikarus_scanner><sig name="Trojan.Plover"/></ikarus_scanner></analysis_subject></analysis>stray"#,
        '\u{1}'
    )
}

fn speakeasy(name: &str) -> String {
    json!([{
        "ep_type": "module_entry",
        "apis": [
            { "api_name": "KERNEL32.CreateMutexA", "args": ["0x0", "0x0", name] },
            { "api_name": "ws2_32.send", "args": ["0x4", "plover"] },
        ],
        "file_access": [{ "event": "write", "path": format!(r"C:\Users\four\AppData\Roaming\{name}.exe"), "data": "plover" }],
        "registry_access": [{ "event": "write_value", "path": format!(r"HKEY_CURRENT_USER\Software\{name}"), "value_name": "Start" }],
        "process_events": [{ "event": "create", "cmdline": format!("cmd.exe /c {name}") }],
        "network_events": { "dns": [{ "query": format!("{name}.example") }] },
    }])
    .to_string()
}

fn triage(name: &str) -> String {
    let key = format!(r#"\REGISTRY\USER\S-1-5-21-5-5-5-1000\Software\{name}\Start = "1""#);
    json!({
        "sample": { "md5": HASH },
        "task": { "target": "plover.exe" },
        "analysis": { "tags": ["family:plover"], "ttp": ["T1547.001"] },
        "processes": [
            { "cmd": r#""C:\Users\Admin\AppData\Local\Temp\plover.exe""# },
            { "cmd": format!("cmd.exe /c {name}"), "orig": true },
        ],
        "signatures": [
            { "name": "Detect Plover payload" },
            { "name": "Adds Run key", "indicators": [{ "description": "Set value (str)", "ioc": key }] },
        ],
        "dumped": [{ "path": format!(r"\Users\Admin\AppData\Roaming\{name}.exe") }],
        "network": { "requests": [{ "dns_request": { "domains": [format!("{name}.example")] } }] },
        "extracted": [{ "config": { "family": "plover" } }],
    })
    .to_string()
}

fn virustotal(name: &str) -> String {
    json!({ "data": [{ "type": "file_behaviour", "id": format!("{HASH}_Box"), "attributes": {
        "registry_keys_set": [{ "key": format!(r"HKCU\Software\{name}\Start"), "value": "plover" }],
        "files_written": [format!(r"%APPDATA%\{name}.exe")],
        "mutexes_created": [format!(r"\Sessions\1\BaseNamedObjects\{name}")],
        "command_executions": [format!("cmd.exe /c {name}")],
        "modules_loaded": ["ws2_32.dll"],
        "dns_lookups": [{ "hostname": format!("{name}.example") }],
        "mitre_attack_techniques": [{ "id": "T1547.001" }],
        "verdict_labels": ["Plover"],
        "tags": ["PLOVER"],
    } }] })
    .to_string()
}

const SANDBOXES: [fn(&str) -> String; 6] = [cape, cuckoo, anubis, speakeasy, triage, virustotal];

fn read(text: impl AsRef<[u8]>) -> BTreeSet<String> {
    attributes(&samples(text)[0])
}

#[test]
fn every_sandbox_gives_the_same_attributes_and_no_label() {
    let expected = [
        r"registry-write:hkcu\software\wren\start",
        r"file-write:%appdata%\wren.exe",
        "command:cmd.exe /c wren",
        "process:cmd",
        "host:wren.example",
        "activity:registry",
        "activity:file",
        "activity:process",
    ];
    for sandbox in SANDBOXES {
        let found = read(sandbox("Wren"));
        assert!(expected.iter().all(|attribute| found.contains(*attribute)), "{found:#?}");
        assert!(
            !found
                .iter()
                .any(|attribute| ["plover", "virus", "av_hit", "rat_x"].iter().any(|label| attribute.contains(label))),
            "{found:#?}"
        );
    }
    assert_eq!(read(cape("Wren")), read(cuckoo("WREN")));
}

#[test]
fn a_run_finds_itself_in_a_library_from_any_other_sandbox() {
    for (library, new) in SANDBOXES.iter().cartesian_product(SANDBOXES) {
        let files = ["wren", "lark", "rook"].map(|name| (format!("{name}/report"), library(name)));
        let mut files = files.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect_vec();
        files.push(("tasks.csv", "family,task\nwren,sings\nlark,soars\nrook,digs"));
        let mut study = IdentifyStudy::default();
        drop_files(&mut study, &files, Some(Shelf::Library));
        let outcome = ask_file(&study, &new("lark"));
        let formats = (&study.library.get(0).unwrap().format, &outcome.answers[0].format);
        assert!(
            probability(&outcome, "soars") > 0.6 && probability(&outcome, "digs") < 0.25,
            "{formats:?}: {outcome:?}"
        );
        assert_eq!(outcome.answers[0].familiarity, Familiarity::Familiar, "{formats:?}");
    }
}

#[test]
fn the_name_that_the_analyst_gave_the_file_is_no_attribute() {
    let summary = json!({ "delete_files": [r"C:\Users\a\AppData\Local\Temp\Plover.exe"], "files": [r"C:\Data\*.*"] });
    let report = json!({ "target": { "file": { "name": "plover" } }, "behavior": { "summary": summary } });
    assert_eq!(
        Vec::from_iter(read(report.to_string())),
        ["activity:file", r"file-delete:%temp%\*.exe", r"file-search:c:\data\*"]
    );
}

#[test]
fn calls_are_paired_within_a_thread() {
    let calls = samples(cape("x"))[0].features.unpack().views.remove(&View::Calls).unwrap();
    assert_eq!(Vec::from_iter(calls), ["calls:ntcreatefile>ntwritefile"]);
}

#[test]
fn a_report_states_its_hash_and_tasks_without_a_library() {
    for sandbox in [cape, cuckoo, triage, virustotal] {
        let outcome = ask_file(&IdentifyStudy::default(), &sandbox("x"));
        let answer = &outcome.answers[0];
        assert_eq!((answer.familiarity, answer.hash.as_str()), (Familiarity::NoLibrary, HASH));
        assert!(matches!(&answer.stated_tasks[..], [task] if task.starts_with("T1547.001")), "{answer:?}");
    }
}

#[test]
fn capa_gives_its_rules_but_not_their_parts_or_families() {
    let attack = json!([{ "id": "T1070.004", "technique": "Indicator Removal", "subtechnique": "File Deletion" }]);
    let report = json!({ "meta": {}, "rules": {
        "self delete": { "meta": { "namespace": "anti-analysis", "attack": attack, "lib": false } },
        "compiled with Go": { "meta": { "namespace": "compiler/go" } },
        "contain loop": { "meta": { "lib": true } },
        "self delete/1f": { "meta": { "is_subscope_rule": true } },
        "match Plover": { "meta": { "namespace": "malware-family/plover" } },
    } });
    let sample = samples(report.to_string()).remove(0);
    let expected =
        ["anti-analysis", "compiled with go", "compiler/go", "self delete"].map(|name| format!("capability:{name}"));
    assert_eq!(Vec::from_iter(attributes(&sample)), expected);
    assert_eq!(sample.stated_tasks, ["T1070.004 Indicator Removal: File Deletion", "self delete"]);
}

#[test]
fn the_flaws_of_real_reports_lose_nothing() {
    let body = r#""behavior":{"processes":null,"summary":{"mutex":["abc",null,{}],"file_read":{},"keys":[]}}"#;
    let deep = format!("{}{}", "[".repeat(10_000), "]".repeat(10_000));
    let flawed = [
        format!(r#"{{"\ud800":"\udc00 \ud83d",{body}}}"#).into_bytes(),
        format!(r#"{{{body},"network":[],"static":"","signatures":[7],"new":{deep}}}"#).into_bytes(),
        [format!("\u{feff} {{{body}}}").as_bytes(), b"\0\xff}\n"].concat(),
        [br#"{"debug":""#, &b"\xe9"[..], format!(r#"",{body}}}"#).as_bytes()].concat(),
    ];
    for report in flawed {
        assert_eq!(Vec::from_iter(read(report)), ["mutex:abc"]);
    }
    assert!(
        read(r#"{"behavior":{"summary":{"mutex":["a\ud800b"]}}}"#)
            .iter()
            .any(|mutex| mutex.starts_with("mutex:a\u{fffd}"))
    );
    assert_eq!(samples(format!("{}\n{}\n", cape("a"), cuckoo("b"))).len(), 2);
}

#[test]
fn pythons_nan_and_infinity_are_read_as_nothing() {
    let report = r#"{"time":[NaN,-Infinity],"behavior":{"summary":{"mutex":[Infinity,"\"NaN\\",NaN,"-Infinity"]}}}"#;
    assert_eq!(Vec::from_iter(read(report)), [r#"mutex:"nan\"#, "mutex:-infinity"]);
    assert_eq!(samples(format!("{}\n{report}", cape("a"))).len(), 2);
    assert_eq!(samples(r#"{"attributes":["x"],"family":NaN}"#)[0].family, None);
}

#[test]
fn speakeasy_2_gives_libraries_and_mutexes_from_typed_arguments() {
    let (none, text) = (json!({ "value": 0, "display": "NULL" }), |text| json!({ "value": 4096, "display": text }));
    let call = |name, args| json!({ "event": "api", "api_name": name, "args": args });
    let report = json!({ "entry_points": [{ "events": [
        call("kernel32.CreateMutexW", json!([none, none, text("Wren")])),
        call("kernel32.CreateMutexW", json!([none, none, none])),
        call("kernel32.LoadLibraryW", json!([text("urlmon")])),
    ] }] });
    let found = read(report.to_string()).into_iter().filter(|found| found.starts_with(['d', 'm'])).collect_vec();
    assert_eq!(found, ["dll:kernel32.dll", "dll:urlmon.dll", "mutex:wren"]);
}

#[test]
fn virustotals_capa_rules_are_read_as_capas_own() {
    let rule = |name, meta| json!({ "format": "SIG_FORMAT_CAPA", "name": name, "rule_src": format!("rule:\n  meta:\n{meta}\n  features:\n") });
    let meta = "namespace: hide/file\natt&ck:\n- Evasion::Removal::Deletion [T1070.004]\nmbc:\n- Files::Delete [C0047]";
    let report = json!({ "data": { "attributes": { "sandbox_name": "CAPA", "signature_matches": [
        rule("self delete", meta),
        rule("contain loop", "lib: true"),
        rule("match Plover", "namespace: malware-family/plover"),
        { "format": "SIG_FORMAT_CAPA", "name": "read file" },
        { "format": "SIG_FORMAT_YARA", "name": "Plover" },
    ] } } });
    let sample = samples(report.to_string()).remove(0);
    let expected = ["c0047", "hide/file", "read file", "self delete"].map(|name| format!("capability:{name}"));
    assert_eq!(Vec::from_iter(attributes(&sample)), expected);
    assert_eq!(sample.stated_tasks, ["T1070.004 Removal: Deletion", "read file", "self delete"]);
}

#[test]
fn triage_gives_the_hash_of_what_ran_and_an_overviews_network() {
    let archive = json!({ "target": "case.zip", "sha256": "ab".repeat(32) });
    let task = json!({ "sample": archive, "task": { "md5": HASH }, "signatures": [{ "name": "Deletes itself" }] });
    assert_eq!(samples(task.to_string())[0].hashes, [HASH]);
    let iocs = json!({ "urls": ["http://a.example/x"], "domains": ["b.example"], "ips": ["203.0.113.1"] });
    let overview = json!({ "sample": archive, "analysis": {}, "targets": [{ "md5": HASH, "iocs": iocs }] }).to_string();
    assert_eq!(samples(&overview)[0].hashes, [HASH]);
    assert_eq!(
        Vec::from_iter(read(overview)),
        ["activity:network", "host:203.0.113.1", "host:b.example", "url:a.example/x"]
    );
}

#[test]
fn the_files_of_a_cuckoo_3_run_become_one_sample_for_each_task() {
    let target = json!({ "md5": HASH });
    let summary = json!({ "id": "R", "submitted": {}, "settings": {}, "created_on": "", "target": target });
    let imports = json!({ "pe": { "pe_imports": [{ "imports": [{ "name": "Sleep" }] }] } });
    let pre = json!({ "analysis_id": "R", "score": 0, "target": target, "static": imports, "signatures": [{ "name": "virustotal" }] });
    let event = json!({ "description": "Deleted file", "value": r"C:\a.txt" });
    let task = |id, iocs| {
        json!({ "task_id": id, "score": 0, "families": ["plover"], "ttps": [{ "id": "T1070", "name": "Removal" }],
        "signatures": [{ "name": "wipes", "family": "", "iocs": iocs }, { "name": "known", "family": "plover" }] })
    };
    let files = [
        ("R/analysis.json", summary),
        ("R/pre.json", pre),
        ("R/task_1/report.json", task("R_1", json!([event]))),
        ("R/task_2/report.json", task("R_2", json!({ "iocs": [{ "ioc": event }] }))),
        ("S/task_1/report.json", task("S_1", json!([]))),
    ];
    let files = files.map(|(path, report)| (path, report.to_string()));
    let mut study = IdentifyStudy::default();
    for _ in 0..2 {
        let files = files.iter().map(|(path, text)| (*path, text.as_str())).collect_vec();
        assert_eq!(drop_files(&mut study, &files, Some(Shelf::Queries)), []);
    }
    let [first, second, other] = &study.queries[..] else { panic!("{:?}", study.queries) };
    for sample in [first, second] {
        let expected = ["activity:file", r"file-delete:c:\a.txt", "import:sleep", "signature:wipes"];
        assert_eq!(Vec::from_iter(attributes(sample)), expected);
        assert_eq!(sample.hashes, [HASH]);
        assert_eq!(sample.stated_tasks, ["T1070 Removal"]);
    }
    assert!(other.hashes.is_empty());
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn a_real_cuckoo_3_folder_is_one_sample() {
    let study = beside_mlran("cuckoo3", "samples.jsonl");
    let [sample] = &study.queries[..] else { panic!("{:?}", study.queries) };
    assert_eq!(sample.hashes.len(), 3);
    let all = attributes(sample).iter().join("\n");
    assert!(["process:structsreadand", "signature:wrote_proc_memory", "import:"].iter().all(|part| all.contains(part)));
    assert!(["emotet", "virustotal", "fx13ttg"].iter().all(|part| !all.contains(part)), "{all}");
}

#[test]
fn what_is_no_report_is_refused_with_its_cause() {
    assert!(refusal(r#"{"id":"1","status":"reported","tasks":[]}"#).contains("only a status record"));
    assert!(refusal(r#"{"error":{"code":"NotFoundError"}}"#).contains("only a status record"));
    assert!(refusal(r#"{"error":false,"data":{"processes":[{"pid":1}]}}"#).contains("that Stemma reads"));
    assert!(refusal(r#"{"behavior":{"summary":{}}}"#).contains("records no behaviour"));
    assert!(refusal(&cape("x")[..200]).contains("cut short"));
    assert!(refusal([cape("a"), cape("b"), cape("c")[..200].to_owned()].join("\n")).contains("line 3"));
    assert!(refusal(&anubis("x")[..300]).contains("cut short"));
    assert!(refusal("[".repeat(100_000)).contains("128 levels"));
    let nested = "<a b='/>'><!-- </a> -->/>".repeat(100_000);
    assert!(refusal(format!("<analysis><analysis_subject>{nested}")).contains("128 levels"));
    assert!(refusal("{\"attributes\":[]}\n\n{\"id\":2}").starts_with("line 3:"));
    assert!(matches!(stemma::import::json::read("[pid 7] close(3) = 0", &crate::common::options()), Ok(None)));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 600, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_damaged_report_is_read_or_refused_with_a_message(sandbox in 0..6_usize, place in 0..2000_usize, byte: u8, cut: bool) {
        let mut bytes = SANDBOXES[sandbox]("wrén").into_bytes();
        let place = place % bytes.len();
        bytes[place] = byte;
        bytes.truncate(if cut { place } else { bytes.len() });
        match common::content("report", bytes) {
            Ok(Content::Samples(samples)) => prop_assert!(attributes(&samples[0]).iter().all(|attribute| attribute.contains(':'))),
            Ok(other) => prop_assert!(matches!(other, Content::Table(_))),
            Err(error) => prop_assert!(!error.to_string().is_empty()),
        }
    }
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn real_reports_are_read_and_name_no_family() {
    let root = common::corpus("reports");
    let tools = [
        ("anubis", "Anubis"),
        ("capa", "capa"),
        ("cape", "CAPE"),
        ("cuckoo2", "Cuckoo"),
        ("speakeasy", "Speakeasy"),
        ("triage", "Triage"),
    ];
    let (mut read, mut refused) = (0, 0);
    for (folder, tool) in tools {
        for entry in root.join(folder).read_dir().unwrap() {
            let Ok(Content::Samples(samples)) = common::read(&entry.unwrap().path()).remove(0).content else {
                refused += 1;
                continue;
            };
            read += 1;
            assert_eq!(samples[0].format.to_string(), format!("{tool} report"));
            let all = attributes(&samples[0]).iter().join("\n");
            for family in ["zbot", "suspectcrc", "fabookie", "vidar", "smokeloader", "nullmixer", "privateloader"] {
                assert!(!all.contains(family), "{} gives away {family}", samples[0].id);
            }
        }
    }
    assert_eq!((read, refused), (25, 1));
}

/// A folder of real reports, dropped together with one of MLRan's libraries.
fn beside_mlran(tool: &str, library: &str) -> IdentifyStudy {
    let library = common::read(&common::corpus("tasks/mlran").join(library));
    let entries = common::corpus("reports").join(tool).read_dir().unwrap();
    let reports = entries.flat_map(|entry| common::read(&entry.unwrap().path()));
    let mut study = IdentifyStudy::default();
    Study::receive(&mut study, reports.chain(library).collect());
    study
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn real_cuckoo_reports_find_their_own_rows_in_mlran() {
    let study = beside_mlran("cuckoo2", "all-64-families.jsonl.gz");
    let outcome = run(&study);
    assert_eq!(outcome.answers.len(), 11);
    for answer in &outcome.answers {
        let row = study.library.iter().find(|row| row.id == answer.hash).unwrap();
        assert_eq!(Some(outcome.ranked_families(answer)[0].0), row.family.as_deref(), "{answer:#?}");
        // Without its background, one run has only 18 of the rows' attributes, and its family gets 0.3.
        assert_eq!(answer.is_unfamiliar(), answer.id == "mlran_10002.json", "{answer:#?}");
    }
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn an_emulators_few_calls_are_not_taken_for_a_match_in_mlran() {
    let study = beside_mlran("speakeasy", "samples.jsonl");
    let outcome = run(&study);
    assert_eq!(outcome.answers.len(), 4);
    assert!(
        outcome.answers.iter().flat_map(|answer| &answer.families).all(|probability| *probability < 0.9),
        "{outcome:?}"
    );
}
