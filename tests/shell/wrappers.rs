//! What a wrapper carries, in each study. `crates/layers` tests the formats, so one small loader serves here.

use std::{fs, io::Write};

use base64::{Engine, prelude::BASE64_STANDARD};
use itertools::Itertools;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::command::{Folder, fixture};

fn program(path: &str) -> Vec<u8> {
    fs::read(fixture("programs").join(path)).unwrap()
}

fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

fn loader(payload: &[u8]) -> Vec<u8> {
    let text = BASE64_STANDARD.encode(payload);
    format!("#!/bin/sh\nf=$(mktemp)\necho {text} | base64 -d > \"$f\"\nchmod +x \"$f\"\n\"$f\"\n").into()
}

/// A loader of bytes that look random.
fn sealed(seed: &str) -> Vec<u8> {
    loader(&(0..200).flat_map(|block| Sha256::digest(format!("{seed}{block}"))).collect_vec())
}

fn zip(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::DEFAULT).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn json(folder: &Folder, words: &str) -> Value {
    serde_json::from_str(&folder.run(&format!("{words} --json"))).unwrap()
}

fn list<'a>(json: &'a Value, field: &str) -> &'a [Value] {
    json[field].as_array().unwrap()
}

/// The one entry of a list that lies within a wrapper.
fn within<'a>(json: &'a Value, field: &str, wrapper: &str) -> &'a Value {
    list(json, field).iter().filter(|it| it["within"] == wrapper).exactly_one().unwrap()
}

#[test]
fn a_payload_does_what_the_plain_file_does() {
    let (folder, plain) = (Folder::new(), program("native/x86.elf"));
    folder.write("plain", &plain);
    folder.write("twice.zip", zip(&[("twice.sh", &loader(&loader(&plain)))]));
    let (expected, found) = (json(&folder, "identify plain"), json(&folder, "identify twice.zip"));
    let inner = list(&found, "samples").iter().find(|it| it["flags"] == json!([])).unwrap();
    assert_eq!(inner["within"], "twice.sh");
    assert_ne!(inner["observed"], json!([]));
    for field in ["observed", "digest", "roles"] {
        assert_eq!(inner[field], expected["samples"][0][field]);
    }
    let [file] = list(&found, "whole_files") else { panic!("{found}") };
    assert_eq!(list(file, "layers").iter().map(|it| it["depth"].as_u64().unwrap()).collect_vec(), [0, 1, 2]);
    assert_eq!(file["layers"][2]["sha256"], sha256(&plain));
    assert!(file["layers"][2]["description"].as_str().unwrap().contains("hidden: base64"));
}

#[test]
fn a_library_knows_the_payload_and_not_the_loader() {
    let folder = Folder::new();
    folder.write("known/a.sh", loader(&program("bytecode/ledger-v1.exe")));
    folder.write("known/b.sh", loader(&program("native/x86.elf")));
    folder.write("known/c.sh", sealed("c"));
    let by_hash = sha256(&loader(&program("native/x86.elf")));
    folder.write("labels.csv", format!("sample,family\na.sh,Ledger\n{by_hash},Forecast\nc.sh,Closed\n"));
    folder.write("new/plain.elf", program("native/x86.elf"));
    folder.write("new/stranger.sh", loader(&program("scripts/py-other.txt")));
    folder.write("new/sealed.sh", sealed("d"));
    let found = json(&folder, "identify new --library known --labels labels.csv");
    assert_eq!(found["library_size"], 2);
    let familiar = list(&found, "samples").iter().filter(|it| it["unfamiliar"] == false).exactly_one().unwrap();
    assert!(familiar["id"] == "plain.elf" && familiar["families"]["Forecast"].as_f64().unwrap() > 0.5);
    let sealed = list(&found, "samples").iter().find(|it| it["id"] == "sealed.sh").unwrap();
    assert_eq!((&sealed["familiarity"], &sealed["neighbours"]), (&json!("wrapper"), &json!([])));
}

#[test]
fn a_library_beside_a_payload_takes_no_family() {
    let (folder, shared) = (Folder::new(), program("upx/pe64.dll"));
    let wrapped = |main: &str| loader(&zip(&[("main.exe", &program(main)), ("helper.dll", &shared)]));
    folder.write("known/a.sh", wrapped("bytecode/ledger-v1.exe"));
    folder.write("labels.csv", "sample,family\na.sh,Ledger\n");
    folder.write("stranger.sh", wrapped("native/mips.elf"));
    let (_, output, notes) = folder.attempt("identify stranger.sh --library known --labels labels.csv --json");
    let found: Value = serde_json::from_str(&output).unwrap();
    assert!(list(&found, "samples").iter().all(|it| it["unfamiliar"] == true), "{found}");
    assert!(notes.contains("beside a likelier payload") && notes.contains("helper.dll"), "{notes}");
}

#[test]
fn a_program_that_wrappers_carry_beside_different_ones_is_nobodys() {
    let (folder, shared) = (Folder::new(), program("native/mips.elf"));
    let wrapped = |own: &str| loader(&zip(&[("helper", &shared), ("own.dll", &program(own))]));
    folder.write("known/a.sh", wrapped("bytecode/ledger-v1.exe"));
    folder.write("labels.csv", "sample,family\na.sh,Ledger\nb.sh,Ledger\n");
    folder.write("stranger.sh", wrapped("upx/pe64.dll"));
    let marks = |name: &str| {
        let found = json(&folder, &format!("identify {name} --library known --labels labels.csv"));
        let carried = list(&found, "samples").iter().filter(|it| it["within"] == name);
        carried.map(|it| it["familiarity"].as_str().unwrap().to_owned()).collect_vec()
    };
    assert_eq!(marks("stranger.sh"), ["helper", "unfamiliar"]);

    // A second sample shows which file is the family's own.
    folder.write("known/b.sh", wrapped("bytecode/ledger-v2.exe"));
    folder.write("again.sh", wrapped("bytecode/ledger-v2.exe"));
    assert_eq!(marks("again.sh"), ["helper", "familiar"]);
    assert!(folder.run("lineage known --explain b.sh").contains("own.dll"));
}

#[test]
fn a_start_script_is_a_loader_and_what_is_passed_over_is_named() {
    let folder = Folder::new();
    let script = |name: &str| format!("#!/bin/sh\ncd /tmp\nchmod +x {name}\n./{name} --quiet\n").into_bytes();
    let noise = (0..200).flat_map(|block: u8| Sha256::digest([block])).collect_vec();
    let open = [("setup.sh", &script("tool")[..]), ("tool", &program("native/x86.elf")), ("logo", b"\x89PNG\0")];
    folder.write("open.sh", loader(&zip(&open)));
    folder.write("closed.sh", loader(&zip(&[("setup.sh", &script("tool.dat")), ("tool.dat", &noise)])));
    let found = json(&folder, "identify closed.sh open.sh");
    let mut scripts = list(&found, "samples").iter().filter(|it| it["id"].as_str().unwrap().ends_with("setup.sh"));
    assert!(scripts.clone().count() == 2 && scripts.all(|it| it["flags"] == json!(["loader"])), "{found}");
    let outer = |file: usize, field: &str| found["whole_files"][file]["layers"][0][field].to_string();
    assert!(outer(0, "unread").contains("tool.dat, as it looks encrypted") && outer(1, "left_out").contains("logo"));
}

#[test]
fn exports_hold_the_hash_of_the_file_that_arrived() {
    let (folder, wrapper) = (Folder::new(), loader(&program("native/x86.elf")));
    folder.write("run.sh", &wrapper);
    for study in ["identify", "lineage"] {
        folder.run(&format!("{study} run.sh --save {study}.json"));
        for format in ["stix", "misp", "html"] {
            let export = folder.run(&format!("export {study}.json --format {format}"));
            assert!(export.contains(&sha256(&wrapper)), "{study} {format}");
        }
    }
}

#[test]
fn a_lineage_dates_a_payload_by_its_wrapper_and_tells_of_the_change() {
    let folder = Folder::new();
    folder.write("case/first.exe", program("bytecode/ledger-v1.exe"));
    folder.write("case/second.sh", loader(&program("bytecode/ledger-v2.exe")));
    folder.write("case/stranger.sh", loader(&program("native/x86.elf")));
    (1..=2).for_each(|n| folder.write(&format!("case/sealed{n}.sh"), sealed(&n.to_string())));
    folder.write("dates.csv", "sample,date\nfirst.exe,2020-01-01\nsecond.sh,2021-02-03\n");
    let found = json(&folder, "lineage case --dates dates.csv --save case.json");
    let second = &within(&found, "files", "second.sh")["id"];
    let edge =
        list(&found, "edges").iter().filter(|it| it["probability"].as_f64().unwrap() > 0.1).exactly_one().unwrap();
    assert_eq!((&edge["from"], &edge["to"]), (&json!("first.exe"), second));
    let version = |id: &Value| list(&found, "versions").iter().find(|it| it["id"] == *id).unwrap();
    assert!(version(second)["date"].as_str().unwrap().starts_with("2021-02-03"));
    assert_eq!(version(&json!("sealed1.sh"))["family"], Value::Null);

    let by_hash = sha256(&loader(&program("bytecode/ledger-v2.exe")));
    for name in ["second.sh", &by_hash[..12]] {
        assert!(folder.run(&format!("show case.json --explain {name}")).contains("Wrapper: none → "));
    }
    assert_eq!(json(&folder, "show case.json"), found);
}

#[test]
fn a_report_of_a_wrapper_goes_with_its_payload() {
    let (folder, wrapper) = (Folder::new(), loader(&program("native/x86.elf")));
    let report = json!({"target": {"file": {"sha256": sha256(&wrapper)}}, "behavior": {"summary": {"mutex": ["one"]}}});
    folder.write("case/run.sh", wrapper);
    folder.write("case/report.json", report.to_string());
    folder.write("case/other.exe", program("bytecode/ledger-v1.exe"));
    let found = json(&folder, "lineage case");
    let report = list(&found, "files").iter().find(|it| it["id"] == "report.json").unwrap();
    assert_eq!((&report["status"], &report["version"]), (&json!("paired"), &within(&found, "files", "run.sh")["id"]));
}

#[test]
fn a_shared_copy_names_no_layer() {
    let folder = Folder::new();
    folder.write("quarterly-invoice.sh", loader(&zip(&[("nightjar.elf", &program("native/x86.elf"))])));
    folder.write("other.exe", program("bytecode/ledger-v1.exe"));
    for study in ["identify", "lineage"] {
        folder.run(&format!("{study} quarterly-invoice.sh other.exe --save {study}.json"));
        assert!(folder.read(&format!("{study}.json")).contains("nightjar"));
        for options in ["share", "share --evidence", "html --hash-names --evidence"] {
            let shared = folder.run(&format!("export {study}.json --format {options}"));
            assert!(!shared.contains("quarterly") && !shared.contains("nightjar"), "{study} {options}");
        }
    }
}

#[test]
fn an_inner_file_is_saved_under_the_customary_password() {
    let (folder, plain) = (Folder::new(), program("native/x86.elf"));
    folder.write("run.sh", loader(&plain));
    let words = format!("extract run.sh {} --out inner.zip", &sha256(&plain)[..10]);
    folder.run(&words);
    let mut zip = zip::ZipArchive::new(fs::File::open(folder.0.path().join("inner.zip")).unwrap()).unwrap();
    assert!(zip.by_index(0).is_err());
    let mut saved = Vec::new();
    std::io::copy(&mut zip.by_name_decrypt(&sha256(&plain), b"infected").unwrap(), &mut saved).unwrap();
    assert!(saved == plain);
    assert!(folder.refusal(&words).contains("inner.zip"));
    assert!(folder.refusal("extract run.sh nothing --out other.zip").contains("no inner file is called"));
}

#[test]
fn past_the_depth_the_outer_layers_are_kept_and_the_rest_is_named() {
    let folder = Folder::new();
    folder.write("deep.sh", (0..10).fold(program("scripts/sh-plain.txt"), |inner, _| loader(&inner)));
    let found = json(&folder, "identify deep.sh");
    let layers = list(&found["whole_files"][0], "layers");
    assert_eq!(layers.len(), 9);
    assert!(layers[8]["unread"].as_str().unwrap().contains("archives and wrappers within each other"));
}

#[test]
fn raw_code_is_read_once_its_processor_is_stated() {
    let folder = Folder::new();
    // `xor eax, eax; mov al, 41; syscall; ret`, which has no zero byte to tell it from text.
    folder.write("code.bin", [0x31, 0xc0, 0xb0, 0x29, 0x0f, 0x05, 0xc3].repeat(8));
    folder.refusal("attributes code.bin");
    let found = json(&folder, "attributes code.bin --processor x86-64");
    assert_eq!(found["samples"][0]["format"], "raw code x86-64");
    assert!(list(&found["samples"][0], "attributes").contains(&json!("flow:mov>syscall")));
}

/// The wrappers that real tools made, by name.
fn made() -> Folder {
    let (folder, file) = (Folder::new(), fs::File::open(fixture("layers/installers/all.tar.xz")).unwrap());
    tar::Archive::new(lzma_rust2::XzReader::new(file, false)).unpack(folder.0.path()).unwrap();
    folder
}

#[test]
fn each_installer_and_rar_gives_its_payload_and_no_stub() {
    let folder = made();
    let payload = sha256(&fs::read(folder.0.path().join("payload.exe")).unwrap());
    let wrappers = ["nsis-zlib.exe", "package.msi", "udf.iso", "mszip.cab", "iexpress.exe"];
    for name in wrappers.into_iter().chain(["4.rar", "5-locked-names.rar", "4-solid-locked.rar"]) {
        let found = json(&folder, &format!("attributes {name}"));
        let programs = list(&found, "samples").iter().filter(|it| it["format"].as_str().unwrap().starts_with("PE"));
        let programs =
            programs.map(|it| (it["hashes"][2].as_str().unwrap(), it["within"].as_str())).dedup().collect_vec();
        assert_eq!(programs, [(payload.as_str(), wrappers.contains(&name).then_some(name))]);
    }
}

#[test]
fn an_installer_that_stays_closed_gives_no_family_and_no_behaviour() {
    let folder = made();
    let whole = fs::read(folder.0.path().join("nsis-3.11-lzma-solid.exe")).unwrap();
    folder.write("known/Heron/cut.exe", &whole[..whole.len() - 1500]);
    folder.write("known/Egret/a.exe", program("bytecode/ledger-v1.exe"));
    folder.write("labels.csv", "sample,family\ncut.exe,Heron\na.exe,Egret\n");
    folder.write("stranger.exe", &whole[..whole.len() - 1600]);
    let words = "identify stranger.exe --library known --labels labels.csv";
    let found = json(&folder, words);
    let [answer] = list(&found, "samples") else { panic!("{found}") };
    assert_eq!((&answer["familiarity"], &answer["observed"]), (&json!("wrapper"), &json!([])));
    assert!(folder.run(words).contains("Not read: "));
}

#[test]
fn a_package_stays_a_sample_beside_its_native_code() {
    let folder = Folder::new();
    folder.write("weather.apk", fs::read(fixture("layers/bundles/weather.apk")).unwrap());
    let found = json(&folder, "identify weather.apk");
    let layers = list(&found["whole_files"][0], "layers");
    let samples = layers.iter().map(|it| it["sample"].as_str().unwrap()).collect_vec();
    assert_eq!(samples, ["weather.apk", "weather.apk/assets/picture.dat", "weather.apk/lib/x86_64/libtotal.so"]);
    assert!(layers[0]["left_out"].as_str().unwrap().contains("libflutter.so"));
}
