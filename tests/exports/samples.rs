//! STIX, MISP and the Navigator's layer.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::Value;
use stemma::{
    analysis::{
        Analysis, Area, Disclosure, Study, discover::DiscoverStudy, identify::IdentifyStudy, network::NetworkStudy,
    },
    behaviour::attack,
    export::{Focus, Format},
    job::Job,
    workspace,
};

use super::{
    parsing::{objects, relations},
    support::{EVERYTHING, Folder, NAMES, export, json, releases, saved},
};
use crate::{common, shell::command::IDENTIFY};

fn texts<'a>(all: impl IntoIterator<Item = &'a Value>, key: &str) -> BTreeSet<&'a str> {
    all.into_iter().filter_map(|object| object[key].as_str()).collect()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

#[test]
fn stix_holds_every_file_of_every_version_with_its_names_and_behaviours() {
    let analysis = releases(&Folder::new(), "");
    let bundle = json(&analysis, Format::Stix, EVERYTHING);
    assert_eq!(texts(objects(&bundle, "file"), "name"), ["new-arm", "new-x86", "old-arm", "old-x86"].into());
    assert!(objects(&bundle, "file").iter().all(|file| file["hashes"].as_object().unwrap().len() == 3));
    assert_eq!(objects(&bundle, "file").len(), 4);
    let summer = objects(&bundle, "malware").into_iter().find(|it| it["name"] == "Summer").unwrap();
    assert_eq!(
        texts(list(&summer["external_references"]), "external_id"),
        ["new-arm", "new-run.json", "new-x86"].into()
    );
    assert_eq!((list(&summer["sample_refs"]).len(), &summer["labels"][0]), (2, &"seen-live".into()));
    assert!(
        objects(&bundle, "note")
            .iter()
            .any(|it| it["content"] == "from-the-gateway" && it["object_refs"][0] == summer["id"])
    );
    assert!(summer["description"].as_str().unwrap().contains("Family: Weather"));
    assert_eq!(relations(&bundle, "variant-of"), [["Summer", "Spring"]].into());
    let run_key = attack::title("T1547.001");
    let uses = relations(&bundle, "uses");
    assert!(uses.contains(&["Summer", &run_key]) && !uses.contains(&["Spring", &run_key]), "{uses:?}");

    let withheld = json(&analysis, Format::Stix, Disclosure::default());
    let hashes =
        |bundle| objects(bundle, "file").iter().map(|file| file["hashes"].to_string()).collect::<BTreeSet<_>>();
    assert_eq!(hashes(&withheld), hashes(&bundle));
}

#[test]
fn misp_holds_them_too_and_tags_techniques_as_its_galaxy_does() {
    let event = json(&releases(&Folder::new(), ""), Format::Misp, EVERYTHING);
    let files = list(&event["Event"]["Object"]);
    let attribute =
        |file: &Value, kind: &str| list(&file["Attribute"]).iter().find(|it| it["type"] == kind).unwrap().clone();
    let named = files.iter().map(|file| format!("{} {}", file["comment"], attribute(file, "filename")["value"]));
    assert_eq!(
        named.sorted().join(", ").replace('"', ""),
        "Spring old-arm, Spring old-x86, Summer new-arm, Summer new-run.json, Summer new-x86"
    );
    for file in files {
        let (text, is_new) = (attribute(file, "text")["value"].to_string(), file["comment"] == "Summer");
        assert_eq!([text.contains("[T1547.001]"), text.contains("from-the-gateway")], [is_new; 2], "{text}");
        assert_eq!(attribute(file, "filename")["Tag"][0]["name"] == "seen-live", is_new);
    }
    let tags = texts(list(&event["Event"]["Tag"]), "name");
    assert!(
        tags.contains("misp-galaxy:mitre-attack-pattern=\"Registry Run Keys / Startup Folder - T1547.001\""),
        "{tags:?}"
    );
}

#[test]
fn no_format_holds_a_name_a_tag_or_a_note_that_is_withheld() {
    let analysis = releases(&Folder::new(), "");
    for format in Format::ALL.into_iter().filter(|it| it.is_offered(&analysis, Area::Lineage) && !it.is_of_choice()) {
        let text = export(&analysis, format, Disclosure { evidence: true, ..Disclosure::default() }, &Focus::default());
        for secret in ["Summer", "Weather", "new-x86", "new-run", "broken.json", "seen-live", "from-the-gateway"] {
            assert!(!text.contains(secret), "{format:?}: {secret}");
        }
        assert!(export(&analysis, format, NAMES, &Focus::default()).contains("Summer"), "{format:?}");
    }
}

#[test]
fn a_lineage_has_a_layer_of_its_behaviours() {
    let analysis = releases(&Folder::new(), "");
    let layer = json(&analysis, Format::Navigator, NAMES);
    let shown = analysis.lineage.shown(Default::default()).unwrap();
    let behaviours = shown.versions.iter().flat_map(|version| &version.behaviours);
    let expected = behaviours.flat_map(|it| &it.techniques).map(String::as_str).collect();
    assert_eq!(texts(list(&layer["techniques"]), "techniqueID"), expected);
    let run_key = list(&layer["techniques"]).iter().find(|it| it["techniqueID"] == "T1547.001").unwrap();
    assert_eq!(texts(list(&run_key["metadata"]), "name"), ["Summer"].into());
    assert!(attack::NOTICE.contains(&format!("v{}", layer["versions"]["attack"].as_str().unwrap())));
}

/// Checks that the three formats hold the techniques of the page, and counts them.
fn techniques(analysis: &Analysis) -> usize {
    let shown = analysis.identify.shown().unwrap();
    let expected: BTreeSet<_> = shown.samples.iter().flat_map(|it| &it.techniques).map(|it| it.id.as_str()).collect();
    let [layer, bundle, event] = [Format::Navigator, Format::Stix, Format::Misp].map(|it| json(analysis, it, NAMES));
    assert_eq!(texts(list(&layer["techniques"]), "techniqueID"), expected);
    assert_eq!(
        texts(objects(&bundle, "attack-pattern").iter().map(|it| &it["external_references"][0]), "external_id"),
        expected
    );
    let tags = texts(list(&event["Event"]["Tag"]), "name").into_iter();
    assert_eq!(tags.filter_map(|tag| tag.rsplit(" - ").next()?.strip_suffix('"')).collect::<BTreeSet<_>>(), expected);
    expected.len()
}

#[test]
fn the_techniques_of_new_samples_follow_the_threshold() {
    let mut analysis = saved(&Folder::new(), IDENTIFY);
    assert_eq!(techniques(&analysis), 1);
    analysis.set_threshold(Area::Identify, 0.0);
    assert_eq!(techniques(&analysis), 2);
}

#[test]
fn a_shared_copy_still_gives_the_hash_that_a_report_states() {
    let shared = saved(&Folder::new(), IDENTIFY).for_sharing(&[Area::Identify], &NAMES);
    let bundle = json(&shared, Format::Stix, NAMES);
    let [file] = objects(&bundle, "file")[..] else { panic!("{bundle}") };
    assert_eq!((&file["hashes"]["SHA-256"], &file["name"]), (&"ab".repeat(32).into(), &Value::Null));
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn a_layer_holds_what_capa_states() {
    let command = format!("identify {}", common::corpus("reports/capa/7199acca.json").display());
    assert_eq!(techniques(&saved(&Folder::new(), &command)), 10);
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn stix_holds_all_21_builds_of_a_real_program() {
    let [samples, dates] =
        ["samples.tar.xz", "dates.csv"].map(|name| common::corpus(&format!("collections/platforms/{name}")));
    let analysis = saved(&Folder::new(), &format!("lineage {} --dates {}", samples.display(), dates.display()));
    let bundle = json(&analysis, Format::Stix, NAMES);
    assert_eq!([objects(&bundle, "malware").len(), objects(&bundle, "file").len()], [7, 21]);
}

#[test]
fn every_format_marks_data_that_are_made_up_or_simulated() {
    fn answered<S: Study>() -> Analysis {
        let mut analysis = workspace::demo(S::AREA);
        let study = analysis.study_mut::<S>();
        study.record(study.job().finish(&common::context()).ok().unwrap());
        analysis
    }
    let demos = [
        (Area::Identify, answered::<IdentifyStudy>(), "made up"),
        (Area::Network, answered::<NetworkStudy>(), "made up"),
        (Area::Discover, answered::<DiscoverStudy>(), "simulated"),
    ];
    for (area, analysis, mark) in demos {
        for format in Format::ALL.into_iter().filter(|it| *it != Format::Share && it.is_offered(&analysis, area)) {
            for analysis in [&analysis, &analysis.for_sharing(&[area], &NAMES)] {
                if format.is_offered(analysis, area) {
                    let text = export(analysis, format, NAMES, &Focus::default());
                    assert!(text.replace('_', " ").contains(mark), "{area:?}: {format:?}");
                }
            }
        }
    }
    assert!(!export(&saved(&Folder::new(), IDENTIFY), Format::Stix, NAMES, &Focus::default()).contains("made up"));
}
