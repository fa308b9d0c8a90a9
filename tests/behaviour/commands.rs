//! The feature `command`: one parse of a command line for reports, scripts and strings.

use serde_json::json;
use stemma::behaviour::RuleFile;

use super::{cases::matched, compiled, names, observe, rule, with_technique};

fn fits(pattern: &str, line: &str) -> bool {
    let report = json!({"behavior": {"summary": {"executed_commands": [line]}}});
    names(&observe(report.to_string(), &[rule("r", "function/call", &format!("command: '{pattern}'"))])) == "r"
}

#[test]
fn a_command_is_found_however_it_is_spelt() {
    for line in [
        "net user bob pw /add",
        "net user /add bob pw",
        "net user bob p(w /add",
        "NET1.EXE  USER bob pw -ADD",
        r#""C:\Windows\System32\net.exe" user "b o b" /add"#,
        r"C:\Program Files\Some Tools\net.exe user bob /add",
        "n^e^t us\"\"er bob /add",
        "cmd.exe /Q /c echo a & net user bob /add 1> out.txt 2>&1",
        "%COMSPEC% /c \"net user bob /add\"",
        "cmd /c start /b net user bob /add",
        "powershell -nop -w hidden -c \"if ($a) { $b = net user bob /add }\"",
        "powershell -enc bgBlAHQAIAB1AHMAZQByACAAYgBvAGIAIAAvAGEAZABkAA==",
        "wmic process call create \"cmd /c net user bob /add\"",
        "sudo env A=1 bash -lc 'x=$(net user bob --add)'",
    ] {
        assert!(fits("net user -add", line), "{line}");
    }
    for line in
        ["net user bob", "echo net user bob /add", "net user bob & foo /add", "subnet user /add", "net \"user /add\""]
    {
        assert!(!fits("net user -add", line), "{line}");
    }
}

#[test]
fn a_pattern_has_choices_wildcards_and_words_that_must_be_absent() {
    assert!(fits("del -f", "erase /F a") && fits("erase -f", "del /f a"));
    assert!(fits("wmic -node", "wmic /node:a os") && !fits("wmic -node", "wmic /nodes os"));
    assert!(fits("get-net*|ping *.exe|a*c", "Get-NetUser abc") && !fits("ping a*a", "ping a"));
    assert!(fits("net user !-add", "net user") && !fits("net user !-add", "net user /add"));
    assert!(fits("> *.bashrc", "echo a >>~/.bashrc") && fits("bcdedit {default} no", "bcdedit /set {default} x no"));
}

#[test]
fn a_programs_string_is_a_command_only_if_it_has_the_form_of_one() {
    let rules = compiled(&[rule("r", "function/call", "or: [command: reboot, command: service stop]")]);
    let fires = |text: &str| !matched(&rules, &format!("code linux | string: {text}")).is_empty();
    assert_eq!(["reboot -f", "sh -c reboot", "service %s stop"].map(fires), [true; 3]);
    assert_eq!(["reboot", "reboot required", "service failed to stop"].map(fires), [false; 3]);
}

#[test]
fn scripts_run_their_lines_and_what_they_give_to_a_launcher() {
    let shell = "#!/bin/sh\nOPTIONS=(-s)\ncurl \"${OPTIONS[@]}\"\nname=$(hostname)\ncase $1 in\nhalt|reboot) echo no ;;\nesac\n";
    assert_eq!(names(&observe(shell, &[])), "make HTTP requests, read the computer's name");
    let python = "#!/usr/bin/env python3\nimport requests, subprocess\nsubprocess.run(['net', 'user', '/add', 'bob'])\n\
        print('hostname')\nrequests.post('http://a.example')\n";
    let expected = "create user accounts, make HTTP requests, send data in HTTP requests, start other programs";
    assert_eq!(names(&observe(python, &[])), expected);
}

#[test]
fn a_registry_value_in_a_command_is_the_same_as_in_an_event() {
    let line = r"reg add HKLM\SYSTEM\CurrentControlSet\Control\Lsa /t REG_MULTI_SZ /v 'Security Packages' /d a";
    let report = json!({"behavior": {"summary": {"executed_commands": [line]}}});
    assert!(with_technique(&observe(report.to_string(), &[]), "T1547").is_some());
}

#[test]
fn any_line_is_split_without_a_panic() {
    let pieces = [
        "cmd",
        "/c",
        "powershell",
        "-e",
        "runas",
        "\"",
        "'",
        "(",
        ")",
        "{",
        "}",
        "$(",
        ">",
        "é",
        "=",
        "^",
        "`",
        " ",
        " ",
    ];
    let mut state = 7_u64;
    let mut piece = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        pieces[(state >> 33) as usize % pieces.len()]
    };
    let lines: Vec<String> = (0..3000).map(|_| (0..12).map(|_| piece()).collect()).collect();
    let report = json!({"behavior": {"summary": {"executed_commands": lines}}});
    assert!(names(&observe(report.to_string(), &[])).contains("start other programs"));
}

#[test]
fn mistakes_in_rules_are_named() {
    let cause = |text: String| RuleFile::new(&text).unwrap_err().to_string();
    let one = rule("r", "function/call", "api: Sleep");
    assert_eq!(cause(one.repeat(2)), "line 7: a second rule starts here; put a line of --- before it");
    for id in ["T9999", "T1055.01"] {
        assert!(cause(one.replace("    name:", &format!("    att&ck: [{id}]\n    name:"))).contains(id));
    }
    assert!(cause(rule("r", "function/call", "os: windoze")).starts_with("line 6: \"windoze\" is no value of \"os\""));
}

#[test]
fn a_bare_domain_is_a_host_in_a_program_that_looks_names_up() {
    let hosts = |call: &str| {
        let script =
            format!("#!/usr/bin/env python3\nimport socket\nc = ['updates.example.net', 'notes.txt']\n{call}(c[0])\n");
        observe(script, &[]).digest.into_iter().flat_map(|list| list.values).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(["socket.gethostbyname", "print"].map(hosts), ["updates.example.net", ""]);
}
