use std::{fs, path::Path};

use serde_json::Value;
use stemma::{
    analysis::{self, Analysis, Area, discover::Discover, identify::Identify, lineage::Infer},
    import::Content,
    job::Job,
};

use crate::{
    command::{DISCOVER, Folder, IDENTIFY, LINEAGE, fixture},
    common::{content, context},
};

fn open(text: &str) -> Analysis {
    match content("saved.json", text) {
        Ok(Content::Analysis(analysis)) => *analysis,
        other => panic!("{other:?}"),
    }
}

/// A later format version may add fields, and keeps every value.
fn assert_holds(written: &Value, stored: &Value, place: &str) {
    match (written, stored) {
        (Value::Object(_), Value::Object(fields)) => {
            for (key, value) in fields {
                assert_holds(written.get(key).expect(key), value, &format!("{place}.{key}"));
            }
        }
        (Value::Array(written), Value::Array(stored)) if written.len() == stored.len() => {
            written.iter().zip(stored).for_each(|(written, stored)| assert_holds(written, stored, place));
        }
        _ => assert_eq!(written, stored, "{place}"),
    }
}

/// These files are never made again: they stand for what users have stored.
#[test]
fn every_released_kind_and_version_opens_whole() {
    for (name, areas) in [
        ("v1-discover", &[Area::Discover][..]),
        ("v1-lineage", &[Area::Lineage]),
        ("v1-identify", &[Area::Identify]),
        ("v1-network", &[Area::Network]),
        ("v1-shared", &Area::ALL),
    ] {
        let text = fs::read_to_string(fixture(&format!("saved/{name}.json"))).unwrap();
        let analysis = open(&text);
        assert_eq!(analysis.areas(), areas);
        assert!(areas.iter().all(|&area| analysis.has_result(area) && !analysis.is_outdated(area)), "{name}");
        let written: Value = serde_json::from_slice(&analysis::write(&analysis)).unwrap();
        assert_holds(&written["analysis"], &serde_json::from_str::<Value>(&text).unwrap()["analysis"], name);
    }
}

#[test]
fn a_saved_analysis_reruns_to_the_same_result() {
    let folder = Folder::new();
    let saved = |command: &str| {
        folder.run(&format!("{command} --save saved.json"));
        open(&folder.read("saved.json"))
    };
    for options in ["", " --method order-mcmc --seed 7"] {
        let study = saved(&format!("{DISCOVER}{options}")).discover;
        assert_eq!(Discover::new(&study).finish(&context()).ok().as_ref(), study.result.as_deref());
    }
    let study = saved(LINEAGE).lineage;
    assert_eq!(Infer::new(&study, false).finish(&context()).unwrap().estimate, study.result.as_ref().unwrap().estimate);
    let study = saved(IDENTIFY).identify;
    assert_eq!(Identify::new(&study).finish(&context()).unwrap().as_ref(), study.result.as_deref());
}

#[test]
fn an_analysis_opens_after_an_editor_has_saved_it() {
    let text = fs::read_to_string(fixture("saved/v1-discover.json")).unwrap();
    let sorted_and_indented = format!("{:#}", serde_json::from_str::<Value>(&text).unwrap());
    assert_eq!(open(&format!("\u{feff}{}", sorted_and_indented.replace('\n', "\r\n"))), open(&text));
}

#[test]
fn a_newer_or_damaged_analysis_is_refused() {
    let text = fs::read_to_string(fixture("saved/v1-lineage.json")).unwrap();
    let refusal = |text: &str| content("saved.json", text).unwrap_err().to_string();
    assert!(refusal(r#"{"format": "stemma-analysis", "version": 3, "other": []}"#).contains("format version 3"));
    for damaged in [
        &text[..text.len() / 2],
        &text.replace("\"from\":0", "\"from\":99"),
        &text.replace("\"version\":1", "\"version\":0"),
    ] {
        assert!(refusal(damaged).starts_with("this analysis is damaged"), "{}", refusal(damaged));
    }
}

#[test]
fn the_published_schema_is_that_of_the_code() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/formats/analysis.schema.json");
    if std::env::var_os("STEMMA_UPDATE").is_some() {
        fs::write(&path, analysis::schema()).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == analysis::schema(),
        "run the tests with STEMMA_UPDATE=1 to write it again"
    );
}
