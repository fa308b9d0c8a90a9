use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::json;
use stemma::{import::Content, sample::Tasks};

use super::{attributes, common, refusal, samples};

fn tasks(text: impl AsRef<[u8]>) -> Tasks {
    match common::content("tasks", text) {
        Ok(Content::Tasks(tasks)) => tasks,
        other => panic!("not tasks: {other:?}"),
    }
}

#[test]
fn every_shape_of_library_gives_the_same_samples() {
    let shapes = [
        "{\"id\":\"a\",\"family\":\"F\",\"attributes\":[\"mutex:M\",\"x\"]}\r\n\r\n{\"id\":\"b\",\"family\":\"G\",\"attributes\":[\"x\"]}",
        r#"{"samples":[{"id":"a","family":"F","attributes":["x","mutex:m"]},{"id":"b","family":"G","attributes":["x"]}]}"#,
        "sample,attribute,family\na,mutex:m,F\nb,x,G\na,x,\n",
        "Sample;Family;mutex:m;x;Remarks\na;F;1,0;1E+00;seen twice\nb;G;0;TRUE;\n",
    ];
    for shape in shapes {
        let read = samples(shape)
            .into_iter()
            .map(|sample| (attributes(&sample).iter().join(" "), sample.id, sample.family.unwrap()));
        let expected =
            [("mutex:m x", "a", "F"), ("x", "b", "G")].map(|(a, b, c)| (a.to_owned(), b.to_owned(), c.to_owned()));
        assert_eq!(read.collect_vec(), expected, "{shape}");
    }
}

#[test]
fn a_survey_is_no_library() {
    let surveys = [
        "id,smokes,coughs\n1,0,1\n2,1,1\n",
        "sample,gene_a,gene_b\nS1,0,1\nS2,1,1\n",
        "id,family,smokes,coughs\n1,0,0,1\n2,1,1,1\n",
        "id,family,smokes\n1,yes,no\n2,no,no\n",
        "name,family,leaf,habit,region,soil,edible\nrose,Rosaceae,oval,shrub,north,loam,no\npea,Fabaceae,oval,vine,south,clay,yes\n",
        "id,age,label\n1,30,a\n2,40,b\n",
        "id,Q1: smokes,Q2: coughs\n1,0,1\n2,1,1\n",
    ];
    for survey in surveys {
        assert!(matches!(common::content("survey.csv", survey), Ok(Content::Table(_))), "{survey}");
    }
}

#[test]
fn contradictions_are_refused_by_line() {
    assert!(refusal("sample,family\na,F\nb,G\na,G\n").starts_with("line 4:"));
    assert!(refusal("sample,attribute,family\na,x,F\na,y,G\n").starts_with("line 3:"));
    assert!(refusal("family,task\nF,x\n,y\n").starts_with("line 3:"));
}

#[test]
fn tasks_are_found_whatever_the_spelling_of_the_family() {
    for text in ["family,task\nBlack Basta,a\nBLACK BASTA,b\n", "Tasks\tFamily\na, b\tblack-basta\n"] {
        assert_eq!(tasks(text).finder()("blackbasta").tasks, BTreeSet::from(["a", "b"]), "{text}");
    }
    assert_eq!(tasks("family,task\nA-1,a\nA1,b\n").finder()("a1").tasks, BTreeSet::from(["b"]));
}

#[test]
fn attack_is_matched_by_name_alias_and_version() {
    let entry = |kind: &str, id: &str, name: &str, aliases: &[&str]| json!({ "type": kind, "id": id, "name": name, "x_mitre_aliases": aliases, "external_references": [{ "external_id": id }] });
    let uses = |source, target, revoked| json!({ "type": "relationship", "relationship_type": "uses", "source_ref": source, "target_ref": target, "revoked": revoked });
    let bundle = json!({ "type": "bundle", "objects": [
        entry("malware", "S1", "Wren 2.0", &["Little Brown"]),
        entry("tool", "S2", "Wren 3.0", &[]),
        entry("attack-pattern", "T1", "First", &[]),
        entry("attack-pattern", "T1.001", "Part of the first", &[]),
        entry("attack-pattern", "T2", "Second", &[]),
        uses("S1", "T1.001", false), uses("S1", "T2", true), uses("S2", "T2", false),
    ] });
    let tasks = tasks(bundle.to_string());
    let find = tasks.finder();
    assert_eq!(find("littlebrown").tasks, BTreeSet::from(["T1 First"]));
    assert_eq!(find("WREN").tasks, BTreeSet::from(["T1 First", "T2 Second"]));
    assert_eq!(find("wren").matches.iter().map(|entry| &entry.id).collect_vec(), ["S1", "S2"]);
    assert!(find("wre").tasks.is_empty());
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn the_real_bundle_gives_mlrans_tasks() {
    let folder = common::corpus("tasks/mlran");
    let [table, bundle] =
        ["tasks.csv", "attack-excerpt.json"].map(|name| tasks(std::fs::read(folder.join(name)).unwrap()));
    assert_eq!(table.families.len(), 18);
    let ids =
        |tasks: &Tasks, family| tasks.finder()(family).tasks.iter().map(|task| task[..5].to_owned()).collect_vec();
    for family in table.families.keys() {
        assert_eq!(ids(&bundle, family), ids(&table, family), "{family}");
    }
}

#[test]
fn accents_are_composed_in_every_shape_of_library() {
    let records = r#"{"id":"e\u0301","family":"e\u0301","attributes":["mutex:e\u0301","e\u0301"]}"#;
    for text in [records, "sample,attribute,family\ne\u{301},mutex:e\u{301},e\u{301}\né,e\u{301},é\n"] {
        let [sample] = &samples(text)[..] else { panic!("{text}") };
        assert_eq!((sample.id.as_str(), sample.family.as_deref()), ("é", Some("é")));
        assert_eq!(Vec::from_iter(attributes(sample)), ["mutex:é", "é"]);
    }
    assert_eq!(tasks("family,task\ne\u{301},a\n").finder()("É").tasks, BTreeSet::from(["a"]));
}
