use std::sync::Arc;

use stemma::{
    analysis::{self, Area, network},
    job::Job,
    saved,
};

use super::{
    command::{DISCOVER, Folder, IDENTIFY, LINEAGE, fixture},
    common,
};

const FORMATS: [&str; 11] =
    ["share", "csv", "dot", "graphml", "dagitty", "bif", "svg", "html", "stix", "navigator", "misp"];

/// One analysis with all three results. Its table's rows, its raw attributes, its notes and its files' names each hold
/// a secret.
fn planted() -> Folder {
    let folder = Folder::new();
    let table = folder.read("garden.csv");
    let with_ids = table.lines().enumerate().map(|(row, line)| match row {
        0 => format!("{line},respondent\n"),
        _ => format!("{line},secret-row-{row}\n"),
    });
    folder.write("garden.csv", with_ids.collect::<String>());
    for name in ["versions.jsonl", "library.jsonl", "report.json"] {
        let planted = folder
            .read(name)
            .replace("string:", "string:secret-evidence ")
            .replace("mutex:kite", "mutex:secret-evidence");
        folder.write(name, planted.replace("\"Kite\"\n", "\"secret-evidence\"\n"));
    }
    for name in ["versions.jsonl", "dates.csv"] {
        folder.write(name, folder.read(name).replace("\"v2b\"", "\"secret-name\"").replace("\nv2b", "\nsecret-name"));
    }
    folder.write("library.jsonl", folder.read("library.jsonl").replace("\"kite", "\"secret-name"));
    folder.write("secret-name.json", folder.read("report.json"));
    let made = |command: &str| {
        folder.run(&format!("{command} --save part.json"));
        saved::read(folder.read("part.json").as_bytes()).unwrap().unwrap()
    };
    let whole = analysis::Analysis {
        notes: "secret-note".into(),
        discover: made(DISCOVER).discover,
        lineage: made(&format!("{LINEAGE} --name v1 secret-name-given --name-family v1 secret-name-of-all --tag v1 secret-tag --note v1 secret-note")).lineage,
        identify: made(&IDENTIFY.replace("report.json", "secret-name.json")).identify,
        ..Default::default()
    };
    folder.write("saved.json", saved::write(&whole));
    folder
}

/// Every export that the analysis allows.
fn exports(folder: &Folder, options: &str) -> Vec<(&'static str, String)> {
    let mut all = Vec::new();
    for format in FORMATS {
        for study in ["lineage", "identify", "discover"] {
            let (code, output, errors) =
                folder.attempt(&format!("export saved.json --format {format} --study {study}{options}"));
            assert!(matches!(code, Some(0 | 2)), "{errors}");
            all.extend((code == Some(0)).then_some((format, output)));
        }
    }
    assert_eq!(all.len(), 24);
    all
}

fn holders(exports: &[(&'static str, String)], secret: &str) -> Vec<&'static str> {
    let mut formats: Vec<_> =
        exports.iter().filter(|(_, text)| text.contains(secret)).map(|(format, _)| *format).collect();
    formats.dedup();
    formats
}

#[test]
fn no_default_export_holds_a_planted_secret() {
    let folder = planted();
    let all = exports(&folder, "");
    for secret in ["secret-row", "secret-evidence", "secret-note", "secret-tag"] {
        assert!(folder.read("saved.json").contains(secret));
        assert_eq!(holders(&all, secret), [""; 0], "{secret}");
    }
    assert_eq!(
        holders(&all, "secret-name"),
        ["csv", "dot", "graphml", "dagitty", "svg", "html", "stix", "navigator", "misp"]
    );
    assert_eq!(holders(&exports(&folder, " --hash-names"), "secret-name"), [""; 0]);
}

#[test]
fn what_is_ticked_goes_in_but_never_a_row() {
    let all = exports(&planted(), " --evidence --notes --keep-names");
    assert_eq!(holders(&all, "secret-evidence"), ["share", "html"]);
    assert_eq!(holders(&all, "secret-note"), ["share", "html", "stix", "navigator", "misp"]);
    assert_eq!(holders(&all, "secret-tag"), ["share", "svg", "html", "stix", "misp"]);
    assert!(holders(&all, "secret-name").contains(&"share"));
    assert_eq!(holders(&all, "secret-row"), [""; 0]);
}

#[test]
fn a_shared_analysis_gives_the_same_result() {
    let folder = planted();
    folder.write("shared.json", folder.run("export saved.json --format share --keep-names --evidence"));
    assert!(saved::read(folder.read("shared.json").as_bytes()).unwrap().unwrap().read_only);
    for study in ["lineage", "identify", "discover"] {
        let csv = |file: &str| folder.run(&format!("export {file} --format csv --study {study}"));
        assert_eq!(csv("shared.json"), csv("saved.json"));
    }
}

#[test]
fn dagitty_leaves_out_the_edge_that_closes_a_cycle() {
    let folder = Folder::new();
    folder.write("two.csv", format!("graph,\"b \"\"c\"\"\\\"\n{}", "x,x\ny,y\n".repeat(30)));
    folder.write("belief.csv", "kind,from,to,belief\norder,graph,\"b \"\"c\"\"\\\",0.6\n");
    folder.run("discover two.csv --priors belief.csv --save saved.json");
    let (_, output, errors) = folder.attempt("export saved.json --format dagitty --threshold 0.3 --each-direction");
    assert!(
        output.starts_with("dag {\n\"graph_\"\n\"b \\\"c\\\"/\"\n\"graph_\" -> \"b \\\"c\\\"/\"\nview="),
        "{output}"
    );
    assert!(errors.contains("→ graph is left out"), "{errors}");
    assert_eq!(folder.run("export saved.json --format dot --threshold 0.3 --each-direction").matches("->").count(), 2);
    // By default the two are one link, even where neither reaches the threshold.
    for threshold in [0.3, 0.9] {
        let export = |format: &str| folder.run(&format!("export saved.json --format {format} --threshold {threshold}"));
        assert!(export("dagitty").contains("\"graph_\" -- \"b ") && !export("dagitty").contains("->"));
        assert!(
            export("dot").matches("->").count() == 1
                && export("dot").contains("label=\"1.00\"")
                && export("dot").contains("dir=none")
        );
        assert_eq!(export("graphml").matches("<data key=\"either_way\">").count(), 1);
    }
}

#[test]
fn every_export_of_an_unconverged_result_says_so() {
    let folder = Folder::new();
    folder.run(&format!("{DISCOVER} --save saved.json"));
    folder.write("stopped.json", folder.read("saved.json").replace("\"converged\":true", "\"converged\":false"));
    for format in &FORMATS[..8] {
        let is_marked = |file: &str| {
            let text = folder.run(&format!("export {file} --format {format}")).to_lowercase();
            ["not converged", "not_converged", "\"converged\":false"].iter().any(|mark| text.contains(mark))
        };
        assert!(is_marked("stopped.json") && !is_marked("saved.json"), "{format}");
    }
}

#[test]
fn every_export_of_an_outdated_result_says_so() {
    let folder = Folder::new();
    let studies = [
        (DISCOVER, "csv dot graphml dagitty bif svg html"),
        (LINEAGE, "csv dot svg html stix"),
        (IDENTIFY, "csv svg html stix"),
    ];
    for (command, formats) in studies {
        folder.write("saved.json", "");
        folder.run(&format!("{command} --save saved.json"));
        folder.write("stale.json", folder.read("saved.json").replace("\"outdated\":false", "\"outdated\":true"));
        folder.write("shared.json", folder.run("export stale.json"));
        assert!(folder.attempt("show shared.json").2.contains("is outdated"), "{command}");
        for format in formats.split(' ') {
            let is_marked = |file: &str| folder.run(&format!("export {file} --format {format}")).contains("outdated");
            assert!(is_marked("stale.json") && !is_marked("saved.json"), "{command}: {format}");
        }
    }
}

fn version_1(study: &str) -> serde_json::Value {
    serde_json::from_slice(&std::fs::read(super::command::fixture(&format!("saved/v1-{study}.json"))).unwrap()).unwrap()
}

fn open(folder: &Folder, name: &str) -> analysis::Analysis {
    saved::read(folder.read(name).as_bytes()).unwrap().unwrap()
}

/// Saves a lineage with the tasks that the library of the same analysis gives its versions.
fn show_tasks(folder: &Folder, name: &str) {
    let mut saved = open(folder, name);
    let answers = saved.lineage.tasks_job(&saved.identify).unwrap().finish(&common::context()).unwrap();
    Arc::make_mut(&mut saved.lineage).record_tasks(&answers, 0.5);
    folder.write(name, saved::write(&saved));
}

fn assert_no_finding(folder: &Folder, study: &str, words: &[&str]) {
    for format in ["stix", "navigator", "html", "svg", "dot", "graphml"] {
        let (_, output, _) = folder.attempt(&format!("export saved.json --format {format} --study {study}"));
        assert!(words.iter().all(|word| !output.contains(word)), "{format}: {output}");
    }
}

#[test]
fn no_task_of_an_unfamiliar_sample_is_a_finding() {
    let folder = Folder::new();
    // Every family has this task, so its probability is 1 for any sample.
    let families = ["Kite", "Mole", "Wasp"].map(|family| format!("{family},T1486\n"));
    folder.write("tasks.csv", format!("family,task\n{}", families.concat()));
    let record = |family: &str, number: usize| {
        let attributes: Vec<_> = (number..number + 9).map(|at| format!("mutex:{family}{at}")).collect();
        format!(
            "{}\n",
            serde_json::json!({ "id": format!("r{number}{}", &family[..1]), "family": family, "attributes": attributes })
        )
    };
    let records = ["Kite", "Mole", "Wasp"].iter().flat_map(|family| (0..4).map(|number| record(family, number)));
    folder.write("library.jsonl", records.collect::<String>());
    let identify = |file: &str| format!("identify {file} --library library.jsonl --tasks tasks.csv --save saved.json");

    folder.write("known.jsonl", record("Kite", 1));
    assert!(folder.run(&identify("known.jsonl")).contains("T1486"));
    assert!(folder.run("export saved.json --format stix").contains("T1486"));

    assert!(!folder.run(&identify("versions.jsonl")).contains("T1486"));
    assert_no_finding(&folder, "identify", &["T1486", "Kite"]);
    assert!(folder.run("export saved.json --format csv").contains(",task,T1486,1,true"));
    let answer =
        &serde_json::from_str::<serde_json::Value>(&folder.run("show saved.json --json")).unwrap()["samples"][0];
    assert_eq!((&answer["tasks"]["T1486"], &answer["unfamiliar"]), (&1.0.into(), &true.into()));

    folder.run(&format!("{LINEAGE} --save saved.json"));
    show_tasks(&folder, "saved.json");
    assert_no_finding(&folder, "lineage", &["T1486"]);

    // Version 1 stored such tasks, without the mark.
    let mut old = version_1("lineage");
    let versions = old["analysis"]["lineage"]["result"]["nodes"].as_array().unwrap().len();
    old["analysis"]["lineage"]["tasks"] = vec![serde_json::json!([["T1486", 1.0]]); versions].into();
    folder.write("saved.json", old.to_string());
    assert_eq!(open(&folder, "saved.json").lineage.tasks[0], Some(vec![("T1486".to_owned(), 1.0)]));
    assert_no_finding(&folder, "lineage", &["T1486"]);
    assert!(folder.attempt("export saved.json --format stix").2.contains("which gave them to unfamiliar samples"));
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn libcurl_is_not_said_to_do_what_ransomware_does() {
    let folder = Folder::new();
    let [samples, library, tasks] =
        ["lineage/libcurl/samples.tar.xz", "tasks/mlran/samples.jsonl", "tasks/mlran/tasks.csv"]
            .map(|path| common::corpus(path).display().to_string());
    folder.run(&format!("identify {samples} --library {library} --tasks {tasks} --save saved.json"));
    folder.run(&format!("lineage {samples} --save saved.json"));
    show_tasks(&folder, "saved.json");
    assert_eq!(open(&folder, "saved.json").lineage.tasks.len(), 30);
    ["identify", "lineage"]
        .iter()
        .for_each(|study| assert_no_finding(&folder, study, &["T1486", "Inferred from a library", "inferred, "]));
}

#[test]
fn withheld_names_leave_no_trace_to_test_a_guess_against() {
    // Two cases that differ in their names alone, and so in the hashes of their files, share the same file.
    let shared = |prefix: &str| {
        let folder = Folder::new();
        for name in ["versions.jsonl", "library.jsonl"] {
            folder.write(name, folder.read(name).replace("\"id\": \"", &format!("\"id\": \"{prefix}")));
        }
        folder.run("lineage versions.jsonl --save saved.json");
        folder.run("identify versions.jsonl --library library.jsonl --save saved.json");
        let mut saved = open(&folder, "saved.json");
        let inputs = std::mem::take(&mut Arc::make_mut(&mut saved.identify).input_hashes);
        folder.write("saved.json", saved::write(&saved));
        inputs.unpack().iter().fold(folder.run("export saved.json"), |text, hash| text.replace(hash, "input"))
    };
    assert_eq!(shared("acme-"), shared("initech-"));

    // Version 1 results hold a hash of each record's name.
    let folder = Folder::new();
    for name in ["v1-lineage", "v1-identify"] {
        folder.write("old.json", std::fs::read(fixture(&format!("saved/{name}.json"))).unwrap());
        let old = open(&folder, "old.json");
        let files = old.lineage.result.iter().flat_map(|result| &result.files).map(|file| &file.hash);
        let known =
            old.identify.result.iter().flat_map(|result| &result.answers[0].neighbours).map(|known| &known.hash);
        let (hashes, shared): (Vec<_>, _) = (files.chain(known).collect(), folder.run("export old.json"));
        assert!(!hashes.is_empty() && hashes.iter().all(|hash| !shared.contains(*hash)), "{name}");
    }
}

#[test]
fn values_from_cells_and_other_studies_are_shared_only_if_chosen() {
    let folder = Folder::new();
    folder.write("staff.csv", format!("person,late\n{}", "Imogen,yes\nRafael,no\nImogen,no\n".repeat(20)));
    folder.run("discover staff.csv --save saved.json");
    let mut saved = open(&folder, "saved.json");
    let model = network::Fit::new(&saved.discover, vec![vec![], vec![0]]).finish(&common::context()).unwrap();
    saved.network = Arc::new(network::NetworkStudy::new(model));
    folder.write("saved.json", saved::write(&saved));
    folder.run("query saved.json --given person=Imogen --save saved.json");
    folder.run(&format!("{LINEAGE} --save saved.json"));

    let has_name = |options: &str| folder.run(&format!("export saved.json{options}")).contains("Imogen");
    for options in ["", " --study network", " --evidence --notes --keep-names", " --format html"] {
        assert!(!has_name(options), "{options}");
    }
    assert!([" --values", " --format svg --study network", " --format bif"].into_iter().all(has_name));
    let mut old = version_1("network");
    let model = &mut old["analysis"]["network"]["model"];
    model["network"][0]["states"][0] = "Alice".into();
    model["note"] = "Fitted to 9 rows, with an equivalent sample size of 1.".into();
    folder.write("old.json", old.to_string());
    assert!(
        folder.run("export old.json --values").contains("Alice") && !folder.run("export old.json").contains("Alice")
    );

    folder.write("shared.json", folder.run("export saved.json --study lineage --study network"));
    let shared = open(&folder, "shared.json");
    assert_eq!(shared.areas(), [Area::Lineage, Area::Network]);
    assert_eq!(shared.network.current(), open(&folder, "saved.json").network.current());
}

#[test]
fn an_export_follows_the_view() {
    let folder = planted();
    let picture = |options: &str| folder.run(&format!("export saved.json --format svg --study lineage{options}"));
    assert!(
        picture(" --time-axis").matches("stroke-dasharray=\"2 4\"").count()
            > picture("").matches("stroke-dasharray=\"2 4\"").count()
    );

    let best = saved::read(folder.read("saved.json").as_bytes()).unwrap().unwrap();
    let best = best.discover.result.as_ref().unwrap().posterior.best.edges().count();
    let edges = |options: &str| {
        folder.run(&format!("export saved.json --format dot --study discover{options}")).matches("->").count()
    };
    assert_eq!(edges(" --threshold 0.001 --best-graph"), best);
    assert!(edges(" --threshold 0.001") > best);
}
