//! .NET assemblies, JARs and APKs.

use std::io::{Cursor, Write};

use stemma::sample::View;
use zip::{ZipWriter, write::SimpleFileOptions};

use super::{
    common::items,
    support::{edges, families, program, run, sample, study, user},
};

#[test]
fn each_is_one_sample_with_its_classes_methods_and_constants() {
    for (extension, platform, method) in [
        ("jar", "JVM", "org.example.ledger.Ledger.audit"),
        ("apk", "Android", "org.example.ledger.Ledger.audit"),
        ("exe", ".NET", "Example.Accounts.Ledger.Audit"),
    ] {
        let file = |name: &str| program(&format!("bytecode/{name}.{extension}"));
        let read = sample(file("ledger-v2"));
        let features = read.features.unpack();
        assert_eq!((&*read.build.unwrap().platform.to_string(), read.flags.len()), (platform, 0));
        assert_eq!(user(&features, "string:audit found an overdraft").name.as_deref(), Some(method));
        assert!(features.views[&View::Names].contains(&format!("name:{}", method.to_lowercase())));
        assert!(features.functions.iter().any(|function| function.constants.contains(&500_000)), "{extension}");

        let outcome = run(&mut study(["ledger-v1", "ledger-v2", "weather"].map(|name| items(name, file(name)))));
        assert_eq!(families(&outcome), "ledger-v1 ledger-v2, weather", "{extension}");
        assert_eq!(edges(&outcome), "ledger-v1>ledger-v2", "{extension}");
    }
}

#[test]
fn an_apk_states_its_package_version_and_permissions() {
    let read = sample(program("bytecode/ledger-v2.apk"));
    let build = read.build.unwrap();
    assert_eq!((build.module.as_deref(), build.version.as_deref()), (Some("org.example.ledger"), Some("2.0")));
    assert!(read.features.unpack().views[&View::Imports].contains("import:android.permission.vibrate"));
}

#[test]
fn a_zip_of_jars_is_still_an_archive() {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for name in ["ledger-v1.jar", "weather.apk"] {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(&program(&format!("bytecode/{name}"))).unwrap();
    }
    let study = study([items("case.zip", zip.finish().unwrap().into_inner())]);
    let read: Vec<_> = study.samples.iter().map(|sample| format!("{}: {}", sample.id, sample.format)).collect();
    assert_eq!(read, ["ledger-v1.jar: JAR", "weather.apk: APK"]);
}
