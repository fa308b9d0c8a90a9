//! `--save`, and what the command does when its surroundings fail.

use std::fs;

use stemma::{
    analysis::{Analysis, Area},
    saved,
};

use super::command::{DISCOVER, Folder, IDENTIFY, LINEAGE};

fn open(folder: &Folder, name: &str) -> Analysis {
    saved::read(folder.read(name).as_bytes()).unwrap().unwrap()
}

fn names(folder: &Folder) -> Vec<String> {
    let mut names: Vec<_> =
        fs::read_dir(&folder.0).unwrap().map(|it| it.unwrap().file_name().display().to_string()).collect();
    names.sort();
    names
}

#[test]
fn only_an_analysis_or_an_empty_file_is_replaced() {
    let folder = Folder::new();
    folder.write("sample.exe", "MZ\0\0");
    folder.run(&format!("{LINEAGE} --save case.json"));
    folder.write("cut.json", &folder.read("case.json")[..300]);
    folder.write("newer.json", r#"{"format": "stemma-analysis", "version": 99}"#);
    folder.write("shared.json", folder.run("export case.json"));
    let before = names(&folder);
    for command in [DISCOVER, LINEAGE, IDENTIFY, "query garden.bif", "evaluate --library library.jsonl"] {
        for (target, cause) in [
            ("sample.exe", "not a saved analysis"),
            ("garden.csv", "not a saved analysis"),
            ("report.json", "not a saved analysis"),
            ("cut.json", "damaged"),
            ("newer.json", "format version 99"),
            ("shared.json", "exported for sharing"),
        ] {
            let content = folder.read(target);
            let refusal = folder.refusal(&format!("{command} --save {target}"));
            assert!(refusal.contains(target) && refusal.contains(cause), "{refusal}");
            assert_eq!(folder.read(target), content);
        }
    }
    assert!(folder.refusal(&format!("{DISCOVER} --save nowhere/saved.json")).contains("its folder does not exist"));
    assert_eq!(names(&folder), before);

    folder.write("empty.json", "");
    folder.run(&format!("{DISCOVER} --save empty.json"));
    assert_eq!(open(&folder, "empty.json").areas(), [Area::Discover]);
}

#[test]
fn a_command_replaces_its_own_study_alone() {
    let folder = Folder::new();
    folder.run(&format!("{LINEAGE} --save case.json"));
    let case = Analysis { notes: "Seen at a client.".to_owned(), ..open(&folder, "case.json") };
    folder.write("case.json", saved::write(&case));

    let (_, _, said) = folder.attempt(&format!("{DISCOVER} --save case.json"));
    assert!(said.contains("case.json: added the discover study, and kept the lineage study and the notes."), "{said}");
    folder.run(&format!("{IDENTIFY} --save case.json"));
    folder.run("query garden.bif --save case.json");
    let (_, _, said) = folder.attempt(&format!("{DISCOVER} --max-parents 1 --save case.json"));
    assert!(said.contains("replaced the discover study, and kept the lineage study and the identify"), "{said}");

    let saved = open(&folder, "case.json");
    assert_eq!((saved.areas(), saved.discover.setup.settings.max_parents), (Area::ALL.to_vec(), Some(1)));
    assert_eq!((&saved.lineage, &saved.notes), (&case.lineage, &case.notes));
}

#[test]
fn a_case_is_updated_in_place_or_copied_whole() {
    let folder = Folder::new();
    folder.run(&format!("{DISCOVER} --save case.json"));
    folder.run(&format!("{LINEAGE} --save case.json"));
    let before = open(&folder, "case.json");
    folder.write("new.jsonl", folder.read("versions.jsonl").lines().last().unwrap().replace("\"v", "\"new"));

    folder.run("lineage case.json new.jsonl --save copy.json");
    folder.run("lineage case.json new.jsonl --save case.json");
    let after = open(&folder, "case.json");
    assert_eq!(after.lineage.samples.len(), before.lineage.samples.len() + 1);
    assert_eq!((&after.lineage.setup.dates, &after.discover), (&before.lineage.setup.dates, &before.discover));
    assert_eq!(open(&folder, "copy.json"), after);

    folder.run(&format!("{LINEAGE} --save other.json"));
    assert!(folder.refusal("lineage case.json other.json --save case.json").contains("one analysis at a time"));
}

#[cfg(target_os = "linux")]
mod linux {
    use std::{
        os::unix::fs::{PermissionsExt, symlink},
        process::{Command, Stdio},
    };

    use super::*;

    #[test]
    fn links_and_permissions_are_kept() {
        let folder = Folder::new();
        let path = |name: &str| folder.0.path().join(name);
        folder.run(&format!("{LINEAGE} --save case.json"));
        symlink("case.json", path("link.json")).unwrap();
        fs::set_permissions(path("case.json"), PermissionsExt::from_mode(0o664)).unwrap();
        folder.run(&format!("{DISCOVER} --save link.json"));
        assert!(path("link.json").is_symlink() && open(&folder, "case.json").has_result(Area::Discover));
        assert_eq!(fs::metadata(path("case.json")).unwrap().permissions().mode() & 0o777, 0o664);

        fs::set_permissions(path("case.json"), PermissionsExt::from_mode(0o444)).unwrap();
        assert!(folder.refusal(&format!("{DISCOVER} --save case.json")).contains("read-only"));
    }

    #[test]
    fn the_result_is_printed_when_the_save_or_the_notes_fail() {
        let folder = Folder::new();
        let expected = folder.run(DISCOVER);
        // No file can be made in this folder, not even by root.
        let (code, output, errors) = folder.attempt(&format!("{DISCOVER} --save /proc/saved.json"));
        assert_eq!((code, &output), (Some(2), &expected));
        assert!(errors.contains("/proc/saved.json: not saved"), "{errors}");

        let closed = || std::io::pipe().unwrap().1;
        for errors in [Stdio::from(fs::File::create("/dev/full").unwrap()), Stdio::from(closed())] {
            let ended = folder.command(DISCOVER).stderr(errors).output().unwrap();
            assert_eq!((ended.status.code(), String::from_utf8(ended.stdout).unwrap()), (Some(0), expected.clone()));
        }
        let unread = |words: &str| folder.command(words).stdout(closed()).output().unwrap().status.code();
        assert_eq!(unread(&format!("{DISCOVER} --save /proc/saved.json")), Some(2));
        assert_eq!(unread("simulate garden.bif --rows 1000000000000"), Some(0));
    }

    #[test]
    fn a_signal_during_a_save_leaves_a_whole_analysis_and_no_stray_file() {
        let folder = Folder::new();
        let notes = "A long case takes a while to write. ".repeat(500_000);
        folder.write("case.json", saved::write(&Analysis { notes: notes.clone(), ..Analysis::default() }));
        let before = names(&folder);
        for signal in ["INT", "TERM"] {
            let mut child =
                folder.command(&format!("{LINEAGE} --save case.json")).stdout(Stdio::null()).spawn().unwrap();
            // Started beforehand, so that the signal follows the first sight of the file at once.
            let script = format!("read -r _ || kill -{signal} {}", child.id());
            let mut killer = Command::new("sh").args(["-c", &script]).stdin(Stdio::piped()).spawn().unwrap();
            while names(&folder) == before && child.try_wait().unwrap().is_none() {}
            killer.wait().unwrap();
            child.wait().unwrap();
            assert_eq!(names(&folder), before);
            let saved = open(&folder, "case.json");
            assert!(saved.notes == notes && saved.has_result(Area::Lineage));
        }
    }
}
