//! .NET assemblies, JARs and APKs.

use std::io::{Cursor, Write};

use memchr::memmem::find_iter;
use stemma::sample::View;
use zip::{AesMode, CompressionMethod, ZipArchive, ZipWriter, write::SimpleFileOptions};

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

#[test]
fn an_apk_with_false_zip_headers_is_read_as_android_reads_it() {
    let mut original = ZipArchive::new(Cursor::new(program("bytecode/ledger-v1.apk"))).unwrap();
    let mut repack = |options: SimpleFileOptions| {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for name in ["AndroidManifest.xml", "classes.dex"] {
            zip.start_file(name, options).unwrap();
            std::io::copy(&mut original.by_name(name).unwrap(), &mut zip).unwrap();
        }
        zip.finish().unwrap().into_inner()
    };
    let expected = sample(repack(SimpleFileOptions::default()));
    // The offsets of the flags, the method and the checksum in a local header. In the directory they are two more.
    let (encrypted, unknown_method, wrong_sum) = ((6, 1), (9, 0x1c), (14, 0xff));
    for method in [CompressionMethod::Stored, CompressionMethod::Deflated] {
        let plain = repack(SimpleFileOptions::default().compression_method(method));
        for (field, bits) in [encrypted, unknown_method, wrong_sum] {
            let mut apk = plain.clone();
            find_iter(&plain, b"PK\x03\x04").for_each(|header| apk[header + field] ^= bits);
            find_iter(&plain, b"PK\x01\x02").for_each(|header| apk[header + field + 2] ^= bits);
            let read = sample(apk);
            assert_eq!((&read.marks, &read.build), (&expected.marks, &expected.build), "{method} {field}");
            assert_eq!(read.features.unpack().views, expected.features.unpack().views, "{method} {field}");
        }
    }
    let locked = repack(SimpleFileOptions::default().with_aes_encryption(AesMode::Aes256, "infected"));
    assert_eq!(sample(locked).features.unpack().views, expected.features.unpack().views);
}
