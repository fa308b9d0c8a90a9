//! `stemma discover`.

use std::process::Command;

use itertools::Itertools;
use serde_json::Value;
use tempfile::TempDir;

use super::{asia_csv, common::corpus, grids::spreadsheet};

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &[u8])]) -> Self {
        let folder = TempDir::new().unwrap();
        files.iter().for_each(|(name, bytes)| std::fs::write(folder.path().join(name), bytes).unwrap());
        Self(folder)
    }

    /// The exit code, standard output and standard error.
    fn stemma(&self, line: &str) -> (i32, String, String) {
        let output =
            Command::new(env!("CARGO_BIN_EXE_stemma")).args(line.split(' ')).current_dir(&self.0).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
    }

    fn json(&self, line: &str) -> Value {
        let (code, output, notes) = self.stemma(&format!("{line} --json"));
        assert_eq!(code, 0, "{notes}");
        serde_json::from_str(&output).unwrap()
    }
}

fn probability(result: &Value, from: &str, to: &str) -> f64 {
    let edge = result["edges"].as_array().unwrap().iter().find(|edge| edge["from"] == from && edge["to"] == to);
    edge.map_or(0.0, |edge| edge["probability"].as_f64().unwrap())
}

fn asia() -> Folder {
    Folder::with(&[
        ("asia.csv", asia_csv(1000).as_bytes()),
        ("tiers.csv", b"variable,tier\nlung,1\nsmoke,2\n"),
        ("cycle.csv", b"kind,from,to\nbefore,lung,tub\nrequire,tub,lung\n"),
        ("truth.csv", b"parent,child\nlung,smoke\n"),
    ])
}

#[test]
fn many_columns_get_one_order_and_a_column_is_made_the_groups() {
    let steps = ["cold", "warm", "hot"];
    let rows = (0..60).map(|row| format!("{},{},{},{}\n", steps[row % 3], steps[row / 3 % 3], row % 4, row / 10));
    let folder = Folder::with(&[("t.csv", format!("q1,q2,code,ward\n{}", rows.collect::<String>()).as_bytes())]);
    let table = &folder.json("discover t.csv --preview --ordered q*=cold,warm,hot --states code --group ward")["table"];
    let columns = table["columns"].as_array().unwrap();
    assert_eq!(columns.iter().map(|column| &column["kind"]).collect_vec(), ["scale", "scale", "numbers", "groups"]);
    assert_eq!(columns[1]["states"].as_array().unwrap().iter().map(|state| &state["name"]).collect_vec(), steps);
    for (options, cause) in [
        ("--ordered q1,q2", "list them from the lowest"),
        ("--ordered q1=cold,hot", "\"warm\" on line 3 is not in the order"),
        ("--ordered z*", "is not in the table"),
        ("--group ward --score bdeu", "only the score auto"),
    ] {
        let (code, _, notes) = folder.stemma(&format!("discover t.csv {options}"));
        assert!(code == 2 && notes.contains(cause), "{options}: {notes}");
    }
}

#[test]
fn tiers_are_soft_unless_made_hard_and_show_prints_the_same() {
    let folder = asia();
    assert!(probability(&folder.json("discover asia.csv --priors tiers.csv"), "smoke", "lung") > 0.01);
    let line =
        "discover asia.csv --priors tiers.csv --hard-tiers --truth truth.csv --contrast --sweep --save saved.json";
    let result = folder.json(line);
    assert_eq!(probability(&result, "smoke", "lung"), 0.0);
    assert!(probability(&result["without_beliefs"], "smoke", "lung") > 0.1);
    assert_eq!((&result["comparison"]["recall"], &result["posterior_over"]), (&1.0.into(), &"orders".into()));
    assert_eq!(folder.json("show saved.json"), result);
    assert!(folder.stemma(line).1.contains("not proof of cause"));
}

#[test]
fn a_sampler_names_its_posterior_and_says_when_it_has_not_converged() {
    let line = "discover asia.csv --method dag-mcmc --chains 2 --burn-in 1 --samples 20 --thinning 1 --tolerance 0.0001 --seed 4";
    let folder = asia();
    let result = folder.json(line);
    assert_eq!((&result["converged"], &result["posterior_over"]), (&false.into(), &"dags".into()));
    assert!(folder.stemma(line).1.starts_with("Not converged"));
}

#[test]
fn refusals_exit_with_2_and_name_the_cause() {
    let folder = asia();
    for (options, cause) in [
        ("--priors cycle.csv", "cycle.csv: the hard knowledge holds a cycle"),
        ("--priors asia.csv", "asia.csv: this reads as a table"),
        ("--priors tiers.csv --method dag-mcmc", "cannot take knowledge of order"),
        ("--drop smok", "did you mean \"smoke\"?"),
        ("--bins 1", "bins must be from 2"),
        ("--bins smoke=2", "asia.csv: column \"smoke\""),
        ("--cuts smoke=a", "\"a\" is not a number"),
        ("--order-strength -1", "strength"),
        ("--ess NaN", "equivalent sample size"),
        ("--threshold 2", "threshold"),
        ("--sheet 2", "for spreadsheets"),
    ] {
        let (code, output, message) = folder.stemma(&format!("discover asia.csv {options}"));
        assert!(code == 2 && output.is_empty() && message.contains(cause), "{options}: {message}");
    }
}

#[test]
fn the_choices_of_the_page_are_options() {
    let folder = Folder::with(&[("survey.xlsx", &spreadsheet())]);
    let line = "discover survey.xlsx --sheet data --drop smokes --cuts weight=1000 --merge visits=1,2 --missing visits=3 --missing -9,None --gaps drop-rows";
    let preview = folder.stemma(&format!("{line} --preview")).1;
    let expected = [
        "région categories 13 Rhône: 10 · Île: 10",
        "smokes set aside: dropped 0 yes · no",
        "weight numbers in 2 bins 0 ≤ 1000: 12 · > 1000: 8 (950.5: 1 · 956.5: 1 · 959.5: 1 … 1030.5: 1 · 1037.5: 1 · 1050.5: 1)",
        "visits ordered scale 10 0: 7 < 1 + 2: 13",
    ];
    assert_eq!(preview.lines().skip(1).take(4).map(|line| line.split_whitespace().join(" ")).collect_vec(), expected);
    assert_eq!(folder.json(line)["rows"], 20);
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn simulated_rows_read_back_with_or_without_their_network() {
    let network = corpus("discovery/networks/child.bif");
    let folder = Folder::with(&[("child.bif", &std::fs::read(network).unwrap())]);
    for (rows, options) in [(500, ""), (2, " --network child.bif")] {
        let table = folder.stemma(&format!("simulate child.bif --rows {rows} --seed 1")).1;
        std::fs::write(folder.0.path().join("rows.csv"), table).unwrap();
        let result = folder.json(&format!("discover rows.csv --score bdeu --max-parents 2{options}"));
        assert_eq!((result["variables"].as_array().unwrap().len(), &result["rows"]), (20, &rows.into()));
        assert_eq!(result["notes"], Value::Array(Vec::new()));
    }
}

#[test]
fn dagitty_is_given_no_name_that_its_parser_refuses() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("t.csv"), format!("node,constructor,edge\n{}", "x,x,x\ny,y,y\n".repeat(5)))
        .unwrap();
    let run = |arguments: &str| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_stemma"));
        String::from_utf8(command.current_dir(&folder).args(arguments.split(' ')).output().unwrap().stdout).unwrap()
    };
    run("discover t.csv --save saved.json");
    assert!(run("export saved.json --format dagitty").contains("dag {\n\"node_\"\n\"constructor_\"\n\"edge\"\n"));
}

#[test]
fn a_saved_discovery_answers_queries_and_effects() {
    let table = super::simulation::Source::new(1).table("age,ill", 900, 0.0, |source| {
        let age = source.between(20.0, 80.0).round();
        vec![age, source.logistic((age - 50.0) / 10.0)]
    });
    let folder = Folder::with(&[("t.csv", table.as_bytes()), ("order.csv", b"kind,from,to\nbefore,age,ill\n")]);
    assert_eq!(folder.json("discover t.csv")["questions"].as_array().unwrap().len(), 1);
    let found = folder.json("discover t.csv --priors order.csv --save a.json");
    assert!(found["links"][0]["sign"] == "positive" && found["questions"].as_array().unwrap().is_empty());

    let ill =
        |options: &str| folder.json(&format!("query a.json {options}"))["marginals"]["ill"]["1"].as_f64().unwrap();
    assert!(ill("--given age=25") < 0.2 && (ill("--given age=50") - 0.5).abs() < 0.1 && ill("--set age=79.5") > 0.8);
    let ages = |options: &str| folder.json(&format!("query a.json {options}"))["marginals"]["age"].to_string();
    assert_ne!(ages("--set ill=1"), ages("--given ill=1"));
    assert!(folder.stemma("query a.json --set ill=1 --given ill=0").2.contains("both given and set"));

    let effect = folder.json("effect a.json --of age --on ill --from 40 --to 60");
    let [low, high] = ["low", "high"].map(|end| effect[end].as_f64().unwrap());
    assert!(0.3 < low && low < 0.462 && 0.462 < high && high < 0.65, "{effect}");
    let (code, _, notes) = folder.stemma("effect a.json --of agee --on ill");
    assert!(code == 2 && notes.contains("did you mean \"age\""), "{notes}");
    folder.json("discover t.csv --ancestry-draws 0 --save b.json");
    assert!(folder.stemma("effect b.json --of age --on ill").1.contains("hangs on a direction that is open"));
}
