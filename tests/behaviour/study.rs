//! Answers without a library, the user's rules through a study's life, and what leaves in an export.

use itertools::Itertools;
use serde_json::json;
use stemma::{
    analysis::{
        Analysis, Area, Disclosure, Notice, Study,
        identify::{Edit, Evaluate, IdentifyStudy, Shelf},
    },
    export::{Export, Format},
    job::Job,
    saved,
    workspace::{self, Destination, Workspace, match_rules},
};

use super::{answered, common, dropped, project_file, rule};

const PROGRAM: &str = "tests/fixtures/programs/native/x86.elf";

fn export(study: IdentifyStudy, format: Format, disclosure: Disclosure) -> Result<String, String> {
    let (analysis, now) = (Analysis::of(study), common::options().now);
    let job = Export { analysis, format, areas: Vec::new(), disclosure, focus: Default::default(), now };
    job.finish(&common::context()).map(|it| String::from_utf8(it.bytes).unwrap()).map_err(|error| error.to_string())
}

/// Does what the page does with the files that it still has.
fn offer(workspace: &mut Workspace, files: &[&str]) {
    let unmatched = workspace.analysis().identify.unmatched().unwrap();
    let found = match_rules(&unmatched, files.iter().map(|path| project_file(path)), &common::options());
    workspace.annotate(|analysis| analysis.study_mut::<IdentifyStudy>().record_matches(&unmatched.rules, &found));
}

/// The user's rules that matched the first sample, or `None` if its file is asked for.
fn own(analysis: &Analysis) -> Option<String> {
    let answer = answered(analysis).result.unwrap().answers[0].clone();
    (!answer.needs_file)
        .then(|| answer.observations().findings().filter(|it| !it.built_in).map(|it| &it.rule).join(" "))
}

#[test]
fn the_demo_is_answered_in_words_with_no_library() {
    let answer = answered(&workspace::demo_report()).result.unwrap().answers[0].clone();
    let lines = answer.summary();
    assert!(answer.roles[0].name == "ransomware" && answer.roles[0].probability > 0.5, "{:?}", answer.roles[0]);
    assert!(lines[0].contains("delete shadow copies") && lines[1] == "Its likeliest role is ransomware.");
    assert_eq!((lines[2].as_str(), answer.cautions().count()), ("The report calls it Bittern.", 0));
}

#[test]
fn a_sample_that_shows_too_little_gets_no_role() {
    let study = answered(dropped(common::items("a", project_file(PROGRAM))).analysis());
    let answer = &study.result.unwrap().answers[0];
    assert_eq!(
        (&answer.roles[..], answer.summary().join(" ").as_str()),
        (&[][..], "Its code can read environment variables.")
    );
}

#[test]
fn one_file_on_the_first_screen_is_asked_about_and_two_are_compared() {
    let area = |paths: &[&str]| {
        let items = paths.iter().flat_map(|path| common::items(path, project_file(path))).collect();
        Workspace::default().receive(items, Destination::Page(None)).areas
    };
    assert_eq!(area(&[PROGRAM]), [Area::Identify]);
    assert_eq!(area(&[PROGRAM, "tests/fixtures/programs/native/arm.elf"]), [Area::Lineage]);
}

#[test]
fn the_users_rules_follow_saving_undo_and_change() {
    let add = |workspace: &mut Workspace, name, api| {
        let items = common::items("r.yml", rule(name, "function/call", &format!("api: {api}")));
        workspace.receive(items, Destination::Page(Some(Area::Lineage))).areas
    };
    let mut workspace = dropped(common::items("a", project_file(PROGRAM)));
    assert_eq!(add(&mut workspace, "prints", "printf"), [Area::Identify]);
    assert_eq!(own(workspace.analysis()), None);
    offer(&mut workspace, &["README.md"]);
    assert_eq!(own(workspace.analysis()), None);
    offer(&mut workspace, &["README.md", PROGRAM]);
    assert_eq!(own(workspace.analysis()).unwrap(), "prints");

    let study = answered(workspace.analysis());
    let reopened = saved::read(common::as_text(&study).as_bytes()).unwrap().unwrap();
    assert!(reopened.identify.is_current() && reopened.identify.unmatched().is_none());
    assert_eq!((&reopened.identify.rules, &reopened.identify.result), (&study.rules, &study.result));

    add(&mut workspace, "prints", "printf");
    assert_eq!(own(workspace.analysis()).unwrap(), "prints");
    add(&mut workspace, "prints", "fork");
    assert_eq!((workspace.analysis().identify.rules.count, own(workspace.analysis())), (1, None));
    offer(&mut workspace, &[PROGRAM]);
    assert_eq!(own(workspace.analysis()).unwrap(), "");
    workspace.undo();
    workspace.edit(workspace::Edit::Identify(Edit::Clear(Shelf::Library))).unwrap();
    assert_eq!(own(workspace.analysis()).unwrap(), "prints");
    workspace.edit(workspace::Edit::Identify(Edit::ClearRules)).unwrap();
    assert_eq!(own(workspace.analysis()).unwrap(), "");
}

#[test]
fn a_new_rule_takes_no_match_from_the_others_while_the_file_is_away() {
    let rules = |name, api| common::items("r.yml", rule(name, "function/call", &format!("api: {api}")));
    let mut workspace = dropped(
        [common::items("a", project_file(PROGRAM)), rules("prints", "printf"), rules("too", "printf")].concat(),
    );
    offer(&mut workspace, &[PROGRAM]);
    let found = |analysis: &Analysis| {
        let answer = answered(analysis).result.unwrap().answers[0].clone();
        (answer.observations().findings().filter(|it| !it.built_in).map(|it| &it.rule).join(" "), answer.needs_file)
    };
    workspace.receive(rules("new", "printf"), Destination::Page(None));
    assert_eq!(found(workspace.analysis()), ("prints too".to_owned(), true));
    workspace.receive(rules("too", "fork"), Destination::Page(None));
    let study = answered(workspace.analysis());
    assert_eq!(found(&saved::read(common::as_text(&study).as_bytes()).unwrap().unwrap()), ("prints".to_owned(), true));
    for format in [Format::Csv, Format::Stix, Format::Misp, Format::Navigator, Format::Html] {
        assert!(export(study.clone(), format, Disclosure::default()).unwrap().contains("incomplete"), "{format:?}");
    }
    offer(&mut workspace, &[PROGRAM]);
    assert_eq!(found(workspace.analysis()), ("new prints".to_owned(), false));
    assert!(workspace.analysis().identify.rules.partial_matches.is_empty());
}

#[test]
fn exports_name_a_technique_by_its_current_id_and_call_nothing_unfamiliar_without_a_library() {
    let signature = json!({"name": "x", "ttp": {"T1060": {"short": "Registry Run Keys"}}});
    let report = json!({"signatures": [signature], "behavior": {"summary": {"mutex": ["a"]}}}).to_string();
    let study = answered(dropped(common::items("report.json", report)).analysis());
    for format in [Format::Csv, Format::Stix, Format::Misp, Format::Navigator] {
        let text = export(study.clone(), format, Disclosure::default()).unwrap();
        assert!(text.contains("T1547.001") && !text.contains("T1060"), "{format:?}");
        assert!(format != Format::Csv || !text.contains(",true,"), "{text}");
    }
}

#[test]
fn a_list_of_attributes_needs_no_file() {
    let record = json!({"id": "a", "attributes": ["api:CreateFileW", "mutex:abc"]}).to_string();
    let rules = [rule("opens", "function/call", "api: CreateFile"), rule("locks", "function/call", "string: abc")]
        .join("---\n");
    let workspace = dropped([common::items("a.jsonl", record), common::items("r.yml", rules)].concat());
    assert_eq!(own(workspace.analysis()).unwrap(), "locks opens");
}

#[test]
fn of_a_repository_only_the_rules_are_taken() {
    let good = rule("good", "function/call", "api: A1");
    let files = [
        ("repo/a/good.yml", good.as_str()),
        ("repo/a/bad.yml", &good.replace("api:", "apy:")),
        ("repo/doc/format.md", &format!("An example:\n{good}")),
        ("repo/LICENSE", "Free to use"),
        ("repo/.github/check.py", "#!/usr/bin/env python3\nimport os\nprint(os.name)\n"),
    ];
    let mut workspace = Workspace::default();
    let items = files.iter().flat_map(|(path, text)| common::items(path, text)).collect();
    let notices = workspace.receive(items, Destination::Page(None)).notices;
    assert!(matches!(&notices[..], [Notice::Failure(it)] if it.starts_with("repo/a/bad.yml: line 6")), "{notices:?}");
    let Analysis { identify, .. } = workspace.analysis();
    assert_eq!(
        (identify.rules.count, identify.queries.len(), workspace.analysis().areas()),
        (1, 0, vec![Area::Identify])
    );
}

#[test]
fn behaviours_match_a_sample_to_a_library_of_another_source() {
    let sets = [
        (
            "Finch",
            [
                "GetComputerNameW",
                "GetUserNameW",
                "GetAdaptersInfo",
                "EnumServicesStatusW",
                "NetShareEnum",
                "GetSystemInfo",
            ],
        ),
        ("Wren", ["DeleteFileW", "CopyFileW", "MoveFileW", "CreateDirectoryW", "CreateMutexW", "TerminateProcess"]),
    ];
    let reports = sets.iter().flat_map(|(family, apis)| {
        let counts = apis.iter().map(|api| (api.to_string(), json!(1))).collect::<serde_json::Map<_, _>>();
        (0..2).flat_map(move |copy| {
            let summary = json!({"mutex": [format!("{family}{copy}")]});
            common::items(
                &format!("{family}/{copy}.json"),
                json!({"behavior": {"apistats": {"1": counts}, "summary": summary}}).to_string(),
            )
        })
    });
    let mut workspace = dropped(reports.collect());
    let calls = sets[0]
        .1
        .iter()
        .zip(0..)
        .map(|(api, at)| format!(" {at}:\tcall 9 <{}>\n", api.replace("NameW", "NameA")))
        .join("");
    let listing = format!("a:     file format pei-i386\n\n00000000 <main>:\n{calls}");
    workspace.receive(common::items("new.txt", listing), Destination::Page(Some(Area::Identify)));
    let outcome = answered(workspace.analysis()).result.unwrap();
    let answer = &outcome.answers[0];
    assert_eq!(outcome.ranked_families(answer)[0].0, "Finch");
    assert!(answer.evidence.iter().all(|it| it.attribute.starts_with("behaviour:")) && !answer.evidence.is_empty());
    // Four reports cannot show that ordinary programs lack these behaviours.
    assert!(answer.is_unfamiliar());
}

#[test]
fn every_export_says_how_each_thing_is_known() {
    let run = json!({"write_keys": ["HKCU\\Software\\Microsoft\\Windows\\CurrentVersion\\Run\\x"]});
    let report = json!({"ttps": [{"ttp": "T1113"}], "behavior": {"summary": run}}).to_string();
    let items = [common::items("report.json", report), common::items("a", project_file(PROGRAM))].concat();
    let study = answered(dropped(items).analysis());
    let expected = [
        (
            Format::Csv,
            [
                ",did,start at logon through a Run key [T1547.001]",
                ",can do,read environment variables",
                ",stated task,T1113",
            ],
        ),
        (Format::Html, ["<td>did</td>", "<td>can do</td>", "<li>T1113 Screen Capture</li>"]),
        (
            Format::Stix,
            ["Basis: did (seen in a run)", "Basis: can do (seen in code)", "Stated by the sample's own report"],
        ),
        (Format::Misp, ["did: start at logon", "can do: read environment", "its report states: T1113"]),
        (Format::Navigator, ["did: start at logon", "can do: read environment", "stated by its report"]),
    ];
    for (format, parts) in expected {
        let text = export(study.clone(), format, Disclosure::default()).unwrap();
        parts.iter().for_each(|part| assert!(text.contains(part), "{format:?} lacks {part}"));
    }
}

#[test]
fn evidence_and_the_samples_name_leave_only_when_ticked() {
    let study = answered(&workspace::demo_report());
    for format in [Format::Share, Format::Html] {
        let text = |names, evidence| {
            export(study.clone(), format, Disclosure { names, evidence, ..Disclosure::default() }).unwrap()
        };
        let held = |text: String| {
            ["hollow out a new process", "keys.example.net", "svchost.exe", "payroll-export.exe"]
                .map(|it| text.contains(it))
        };
        assert_eq!(held(text(true, false)), [true, false, false, false]);
        assert_eq!(held(text(false, true)), [true, true, true, false]);
        assert_eq!(held(text(true, true)), [true; 4]);
    }
}

#[test]
fn the_report_has_base_rates_marks_known_samples_and_the_evaluation() {
    let mut study = answered(&workspace::demo(Area::Identify));
    let evaluation = Evaluate::new(&study, None).finish(&common::context()).unwrap();
    study.record_evaluation(evaluation, study.evaluation_hash());
    let html = export(study.clone(), Format::Html, Disclosure::default()).unwrap();
    for part in ["<th>Base rate</th>", "<td>likely</td>", "Nearest known sample", "<h3>Evaluation</h3>", "Unfamiliar: "]
    {
        assert!(html.contains(part), "{part}");
    }

    study.apply(Edit::Clear(Shelf::Queries)).unwrap();
    let analysis = Analysis::of(study.clone());
    let offered = Format::ALL.into_iter().filter(|format| format.is_offered(&analysis, Area::Identify)).collect_vec();
    assert_eq!(offered, [Format::Share, Format::Csv, Format::Svg, Format::Html]);
    offered.into_iter().for_each(|format| _ = export(study.clone(), format, Disclosure::default()).unwrap());
    assert!(
        export(study, Format::Csv, Disclosure::default())
            .unwrap()
            .starts_with("model,kind,name,value,protocol,cautions\n")
    );
}

#[test]
fn the_picture_keeps_its_labels_and_says_when_it_leaves_samples_out() {
    let task = "T1547.001 Boot or Logon Autostart Execution: Registry Run Keys";
    let record =
        |id: usize, family: Option<&str>| json!({"id": format!("s{id}"), "family": family, "attributes": ["a", "b"]});
    let library = common::items("known.jsonl", (0..2).map(|id| record(id, Some("Finch"))).join("\n"));
    let new = common::items("new.jsonl", (2..102).map(|id| record(id, None)).join("\n"));
    let workspace = dropped([library, new, common::items("tasks.csv", format!("family,task\nFinch,{task}"))].concat());
    let svg = export(answered(workspace.analysis()), Format::Svg, Disclosure { names: true, ..Disclosure::default() })
        .unwrap();
    assert!(svg.contains("the first 60 of 100 samples") && svg.contains(&format!("s2 · inferred task: {task}</text>")));
}
