//! One task has one name, however tables, reports and ATT&CK spell it.

use itertools::Itertools;
use serde_json::{Value, json};
use stemma::{
    analysis::identify::{IdentifyStudy, Shelf},
    sample::{TaskNames, technique_id},
};

use super::{drop_files, run};

/// T1001 was replaced by T1002, and that by T1003.001. T1008 and T1009 replace each other. Wren uses T1486 and T1001.
fn bundle() -> String {
    let entry = |kind, id, name, revoked| json!({ "type": kind, "id": id, "name": name, "revoked": revoked, "external_references": [{ "external_id": id }] });
    let link = |source, kind, target| json!({ "type": "relationship", "relationship_type": kind, "source_ref": source, "target_ref": target });
    let objects: [Value; 14] = [
        link("T1002", "revoked-by", "T1003.001"),
        link("T1001", "revoked-by", "T1002"),
        link("T1008", "revoked-by", "T1009"),
        link("T1009", "revoked-by", "T1008"),
        link("S1", "uses", "T1486"),
        link("S1", "uses", "T1001"),
        entry("malware", "S1", "Wren", false),
        entry("attack-pattern", "T1486", "Encrypt", false),
        entry("attack-pattern", "T1001", "Oldest", true),
        entry("attack-pattern", "T1002", "Older", true),
        entry("attack-pattern", "T1003", "Whole", false),
        entry("attack-pattern", "T1003.001", "Part", false),
        entry("attack-pattern", "T1008", "Loop", true),
        entry("attack-pattern", "T1009", "Loop", true),
    ];
    json!({ "type": "bundle", "objects": objects }).to_string()
}

#[test]
fn a_technique_is_known_by_its_id() {
    for task in ["T1486", "t1486", "T1486.", "T1486: Encrypt", "T1486 - Encrypt", "Encrypt (T1486)", "Ｔ１４８６"]
    {
        assert_eq!(technique_id(task).as_deref(), Some("T1486"), "{task}");
    }
    for task in ["T14860", "T1486.1", "T1486 and T1490", "unlike T1486", "beacon"] {
        assert_eq!(technique_id(task), None, "{task}");
    }
}

#[test]
fn tables_and_attack_agree_in_either_order() {
    let table = "family,task\nLark,t1486\nLark,T1486 locks files\nLark,T1001 Oldest\nRook,\"T1486, T1008\"\n";
    let bundle = bundle();
    for files in [("tasks.csv", table), ("attack.json", &bundle)].into_iter().permutations(2) {
        let mut study = IdentifyStudy::default();
        files.iter().for_each(|file| assert_eq!(drop_files(&mut study, &[*file], None), []));
        let tasks_of = |family| study.tasks.finder()(family).tasks.iter().join("; ");
        assert_eq!(tasks_of("Lark"), "T1003.001 Part; T1486 Encrypt");
        assert_eq!(tasks_of("Rook"), "T1008 Loop; T1486 Encrypt");
        assert_eq!(tasks_of("Wren"), "T1003 Whole; T1486 Encrypt");
    }
}

#[test]
fn without_attack_a_technique_takes_the_name_that_someone_gave_it() {
    let none = Default::default();
    let names = TaskNames::new(&none, ["T1486", "T1486 Encrypt", "t1490", "café", "Cafe\u{301}."]);
    let named = ["t1486", "t1490", "café", "T1005 Unlisted"].map(|task| names.name(task));
    assert_eq!(named, ["T1486 Encrypt", "T1490", "Café.", "T1005 Unlisted"]);
}

#[test]
fn listed_own_and_stated_tasks_share_their_names_in_an_answer() {
    let records = [
        json!({ "id": "a", "family": "Wren", "attributes": ["mutex:a"] }),
        json!({ "id": "b", "family": "Lark", "attributes": ["mutex:b"] }),
        json!({ "id": "c", "family": "Rook", "attributes": ["mutex:c"], "tasks": ["t1486", "T1002"] }),
    ];
    let (library, bundle) = (records.iter().join("\n"), bundle());
    let report =
        json!({ "behavior": { "summary": { "mutexes": ["a"] } }, "ttps": [{ "ttps": ["T1001", "T1002", "T1486"] }] });
    let mut study = IdentifyStudy::default();
    let files = [("library", library.as_str()), ("attack", &bundle), ("tasks", "family,task\nLark,T1486")];
    drop_files(&mut study, &files, Some(Shelf::Library));
    drop_files(&mut study, &[("report", &report.to_string())], Some(Shelf::Queries));
    let outcome = run(&study);
    assert_eq!(outcome.tasks, ["T1003 Whole", "T1003.001 Part", "T1486 Encrypt"]);
    assert_eq!(outcome.answers[0].stated_tasks, ["T1003.001 Part", "T1486 Encrypt"]);
}
