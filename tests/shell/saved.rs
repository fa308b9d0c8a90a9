use std::{
    collections::BTreeMap,
    fs,
    io::{self, Read},
    path::Path,
};

use itertools::Itertools;
use serde_json::{Value, json};
use stemma::{
    analysis::{
        Analysis, Area, Caution, Study,
        discover::Discover,
        identify::Identify,
        lineage::{Infer, Vantage},
    },
    job::Job,
    limits,
    sample::{Compiler, Features, Origin, Reason, Sample},
    saved,
    workspace::Reader,
};

use super::{
    command::{DISCOVER, Folder, IDENTIFY, LINEAGE, fixture},
    common::{self, content, context, items},
};

fn open(text: &str) -> Analysis {
    stemma::workspace::analysis_in(&items("saved.json", text)[0]).unwrap()
}

/// A later format version may add fields, and keeps every value. Where a name has become a key, `ids` leads back.
fn assert_holds(written: &Value, stored: &Value, ids: &BTreeMap<&str, &str>, place: &str) {
    let named = |name: &str| ids.get(name).copied().unwrap_or(name).to_owned();
    match (written, stored) {
        // A result has gained its cautions, and a list of samples its dictionary.
        (Value::Object(fields), _) if fields.contains_key("outdated") => {
            assert_holds(&written["value"], stored, ids, place)
        }
        (Value::Object(_), Value::Array(_)) => assert_holds(&written["samples"], stored, ids, place),
        (Value::Object(all), Value::Object(fields)) => {
            // These are checked on the live analysis.
            let derived =
                ["features", "sizes", "outlines", "is_demo", "made_up", "result_is_stale", "evaluation_is_stale"];
            let is_sample = fields.contains_key("source") && fields.contains_key("format");
            let is_derived = |key: &str| derived.contains(&key) || (is_sample && key == "format");
            for (key, value) in fields.iter().filter(|(key, _)| !is_derived(key)) {
                let renamed = [("node", "version"), ("nodes", "versions"), ("Ok", "answered")];
                let key = renamed.iter().find(|(old, _)| old == key).map_or(key.as_str(), |(_, new)| new);
                let (_, written) = all.iter().find(|(other, _)| named(other) == key).expect(key);
                assert_holds(written, value, ids, &format!("{place}.{key}"));
            }
        }
        // The views that came later are chosen with those that they are most like.
        (Value::Array(written), Value::Array(stored)) if place.ends_with("lineage.setup.views") => {
            let added = ["names", "arguments", "tokens"].map(Value::from);
            assert_eq!(written.iter().filter(|view| !stored.contains(view)).cloned().collect::<Vec<_>>(), added);
            assert!(stored.iter().all(|view| written.contains(view)), "{place}");
        }
        (Value::Array(written), Value::Array(stored)) if written.len() == stored.len() => {
            written.iter().zip(stored).for_each(|(written, stored)| assert_holds(written, stored, ids, place));
        }
        (Value::String(written), Value::String(stored)) if written != stored => {
            assert_eq!(named(written), *stored, "{place}")
        }
        _ => assert_eq!(written, stored, "{place}"),
    }
}

fn assert_has_features(samples: &[Sample], stored: &Value) {
    assert_eq!(samples.len(), stored.as_array().unwrap().len());
    for (sample, stored) in samples.iter().zip(stored.as_array().unwrap()) {
        let Features { views, functions, .. } = sample.features.unpack();
        let locations = functions.iter().map(|it| {
            let location =
                json!({"address": it.address, "name": it.name, "landmarks": it.landmarks, "callees": it.callees});
            (it.attribute.clone(), location)
        });
        let locations: serde_json::Map<_, _> = locations.collect();
        assert_eq!(json!({ "views": views, "locations": locations }), stored["features"], "{}", sample.id);
        assert_eq!(sample.format.to_string(), stored["format"]);
        assert_eq!(json!(sample.sizes), stored["sizes"], "{}", sample.id);
    }
}

/// These files are never made again: they stand for what users have stored.
#[test]
fn every_released_kind_and_version_opens_whole() {
    for (name, areas) in [
        ("v1-discover", &[Area::Discover][..]),
        ("v1-lineage", &[Area::Lineage]),
        ("v1-binaries", &[Area::Lineage]),
        ("v1-identify", &[Area::Identify]),
        ("v1-network", &[Area::Network]),
        ("v1-shared", &Area::ALL),
    ] {
        let text = fs::read_to_string(fixture(&format!("saved/{name}.json"))).unwrap();
        let (analysis, stored) = (open(&text), &serde_json::from_str::<Value>(&text).unwrap()["analysis"]);
        assert_eq!(analysis.areas(), areas);
        assert!(areas.iter().all(|&area| analysis.cautions(area) == [Caution::EarlierRelease]), "{name}");
        let written = saved::write(&analysis);
        assert_eq!(saved::read(&written).unwrap().unwrap(), analysis, "{name}");
        let ids = analysis.lineage.samples.iter().map(|sample| (sample.key.as_str(), sample.id.as_str())).collect();
        assert_holds(&serde_json::from_slice::<Value>(&written).unwrap()["analysis"], stored, &ids, name);
        assert_has_features(&analysis.lineage.samples, &stored["lineage"]["samples"]);
        assert_has_features(&analysis.identify.library.to_vec(), &stored["identify"]["library"]);
        assert_has_features(&analysis.identify.queries, &stored["identify"]["queries"]);
    }
}

/// Opens each kind of file of a format version, and gives its name with what is written of it and what was stored.
fn written_and_stored(version: u32) -> [(String, [Value; 2]); 5] {
    let kinds = [
        ("discover", &[Area::Discover][..]),
        ("lineage", &[Area::Lineage]),
        ("identify", &[Area::Identify]),
        ("network", &[Area::Network]),
        ("shared", &Area::ALL),
    ];
    kinds.map(|(kind, areas)| {
        let name = format!("v{version}-{kind}");
        let text = fs::read_to_string(fixture(&format!("saved/{name}.json"))).unwrap();
        let analysis = open(&text);
        assert_eq!(analysis.areas(), areas);
        assert!(areas.iter().all(|&area| !analysis.cautions(area).contains(&Caution::Outdated)), "{name}");
        let written = saved::write(&analysis);
        assert_eq!(saved::read(&written).unwrap().unwrap(), analysis, "{name}");
        (name, [&written, text.as_bytes()].map(|file| serde_json::from_slice(file).unwrap()))
    })
}

/// Nor are these.
#[test]
fn every_kind_of_version_2_opens_whole() {
    for (name, [written, stored]) in written_and_stored(2) {
        assert_keeps(&written["analysis"], &stored["analysis"], &name);
    }
}

/// Nor these.
#[test]
fn every_kind_of_version_3_opens_whole() {
    for (name, [written, stored]) in written_and_stored(3) {
        assert!(written == stored, "{name}");
    }
}

/// Version 3 keeps every value of version 2, and may add fields. What it holds as types is checked below.
fn assert_keeps(written: &Value, stored: &Value, place: &str) {
    let typed = [".samples.format", ".reading", ".platform", ".platforms", ".behaviours.versions"];
    match (written, stored) {
        _ if typed.iter().any(|end| place.ends_with(end)) => {}
        (_, Value::Object(fields)) => {
            fields.iter().for_each(|(key, value)| assert_keeps(&written[key], value, &format!("{place}.{key}")));
        }
        (Value::Array(written), Value::Array(stored)) if written.len() == stored.len() => {
            written.iter().zip(stored).for_each(|(written, stored)| assert_keeps(written, stored, place));
        }
        _ => assert_eq!(written, stored, "{place}"),
    }
}

#[test]
fn the_words_of_version_2_become_types_that_are_worded_alike() {
    for name in ["v2-lineage", "v2-identify", "v2-shared"] {
        let text = fs::read_to_string(fixture(&format!("saved/{name}.json"))).unwrap();
        let (analysis, stored) = (open(&text), &serde_json::from_str::<Value>(&text).unwrap()["analysis"]);
        for (samples, place) in [
            (analysis.lineage.samples.to_vec(), "/lineage/samples/samples"),
            (analysis.lineage.clean.to_vec(), "/lineage/clean/samples"),
            (analysis.identify.library.to_vec(), "/identify/library/samples"),
            (analysis.identify.queries.to_vec(), "/identify/queries/samples"),
        ] {
            for (sample, stored) in samples.iter().zip_eq(stored.pointer(place).unwrap().as_array().unwrap()) {
                assert_eq!(sample.format.to_string(), stored["format"]);
                assert_eq!(json!(sample.build.as_ref().map(|it| it.platform.to_string())), stored["build"]["platform"]);
                assert_eq!(sample.readers.map(|it| it.edition), stored["reading"].as_u64().map(|_| 2));
            }
        }
        let Some(result) = &analysis.lineage.result else { continue };
        let stored = &stored["lineage"]["result"]["value"];
        for (index, version) in result.versions.iter().enumerate() {
            let platforms = version.platforms.iter().map(ToString::to_string).collect_vec();
            assert_eq!(json!(platforms), stored["versions"][index]["platforms"]);
            let sightings = result.behaviours.versions[index].iter().map(|(vantage, sighting)| {
                let Vantage::Program(platform, Some(2)) = vantage else { panic!("{vantage:?}") };
                (platform.to_string(), json!({"own": sighting.own, "in_runtime": sighting.in_runtime}))
            });
            assert_eq!(Value::from_iter(sightings), stored["behaviours"]["versions"][index]);
        }
    }
}

#[test]
fn a_program_of_version_2_gains_origins_and_grounds() {
    let lineage = open(&fs::read_to_string(fixture("saved/v2-lineage.json")).unwrap()).lineage;
    let program = lineage.samples.iter().find(|sample| sample.id == "x86.elf").unwrap();
    let features = program.features.unpack();
    let libraries = features.libraries();
    for function in &features.functions {
        let library = libraries.get(&*function.attribute).map(|name| name.to_string());
        assert_eq!(function.origin, Origin { library, reason: Reason::Unrecorded });
    }
    assert!(features.functions.iter().any(|function| !function.origin.is_own()));
    assert!(program.build.as_ref().unwrap().is_by(Compiler::Gcc));
    assert_eq!(
        program.observed.as_ref().unwrap().unpack().grounds["read environment variables"].functions,
        [0x643].into()
    );
}

#[test]
fn a_version_1_result_that_was_outdated_still_is() {
    let edits = [
        ("discover", Area::Discover, "/discover/setup/order_strength", json!(7.0)),
        ("lineage", Area::Lineage, "/lineage/setup/seed", json!(7)),
        ("lineage", Area::Lineage, "/lineage/samples/0/id", json!("other")),
        ("identify", Area::Identify, "/identify/result_is_stale", json!(true)),
        ("network", Area::Network, "/network/evidence", json!({ "0": 0, "1": 0 })),
    ];
    for (name, area, pointer, value) in edits {
        let mut file: Value =
            serde_json::from_slice(&fs::read(fixture(&format!("saved/v1-{name}.json"))).unwrap()).unwrap();
        *file["analysis"].pointer_mut(pointer).unwrap() = value;
        assert_eq!(open(&file.to_string()).cautions(area), [Caution::Outdated, Caution::EarlierRelease], "{pointer}");
    }
}

#[test]
fn an_analysis_past_the_limit_on_files_opens() {
    let text = fs::read(fixture("saved/v1-lineage.json")).unwrap();
    let (body, end) = text.split_at(text.iter().rposition(|&byte| byte == b'}').unwrap());
    let padding = (limits::FILE_MEGABYTES.most << 20) + 1;
    let file = body.chain(io::repeat(b' ').take(padding)).chain(end);
    let read = Reader::default().items(("large.json", padding + text.len() as u64, file), &common::options());
    assert_eq!(stemma::workspace::analysis_in(&read[0]), saved::read(&text).unwrap());
}

#[test]
fn the_command_runs_a_saved_discovery_or_identification_again() {
    let folder = Folder::new();
    let first = folder.run(&format!("{DISCOVER} --max-parents 1 --order-strength 3 --json --save case.json"));
    assert_eq!(folder.run("discover case.json --json"), first);
    let changed = folder.run(&format!("{DISCOVER} --max-parents 1 --json"));
    assert!(changed != first && folder.run("discover case.json --order-strength 1 --json") == changed);

    let first = folder.run(&format!("{IDENTIFY} --model bayes --json --save case.json"));
    assert_eq!(folder.run("identify case.json --json"), first);
    assert_eq!(folder.run("identify case.json --model calibrated --json"), folder.run(&format!("{IDENTIFY} --json")));
    folder.run("identify case.json versions.jsonl --save case.json");
    let case = open(&folder.read("case.json"));
    assert!(case.identify.queries.len() > 1 && case.identify.is_current() && case.discover.is_current());
    assert_eq!(
        folder.run("evaluate --library case.json --model tree"),
        folder.run("evaluate --library library.jsonl --tasks tasks.csv --model tree")
    );
    folder.write("shared.json", folder.run("export case.json"));
    assert!(folder.refusal("discover shared.json").contains("exported for sharing"));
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
    assert_eq!(Identify::new(&study).finish(&context()).ok().as_ref(), study.result.as_deref());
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
    assert!(refusal(r#"{"format": "stemma-analysis", "version": 4, "other": []}"#).contains("format version 4"));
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
        fs::write(&path, saved::schema()).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == saved::schema(),
        "run the tests with STEMMA_UPDATE=1 to write it again"
    );
}
