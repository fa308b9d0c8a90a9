//! The user's files of rules: which one a drop replaces, and their removal.

use itertools::Itertools;
use stemma::{
    analysis::{Notice, identify::Edit},
    saved,
    workspace::{self, Destination, Workspace, match_rules},
};

use super::{answered, common, dropped, project_file, rule};

fn give(workspace: &mut Workspace, path: &str, names: &str) -> Vec<Notice> {
    let text = names.split(' ').map(|name| rule(name, "function/call", "api: printf")).join("---\n");
    workspace.receive(common::items(path, text), Destination::Page(None)).notices
}

/// Each loaded file as its title and its rules.
fn loaded(workspace: &Workspace) -> String {
    let files = workspace.analysis().identify.rules.loaded();
    files.iter().map(|it| format!("{}: {}", it.title(), it.file.names.join(" "))).join("; ")
}

fn after(drops: &[(&str, &str)]) -> String {
    let mut workspace = Workspace::default();
    for (path, names) in drops {
        give(&mut workspace, path, names);
    }
    loaded(&workspace)
}

#[test]
fn an_edited_file_replaces_its_earlier_state_and_a_namesake_does_not() {
    assert_eq!(after(&[("r.yml", "a b"), ("r.yml", "a")]), "r.yml: a");
    assert_eq!(after(&[("mine/r.yml", "a b"), ("r.yml", "b c")]), "r.yml: b c");
    assert_eq!(after(&[("mine/r.yml", "a"), ("mine/r.yml", "renamed")]), "mine/r.yml: renamed");
    assert_eq!(after(&[("r.yml", "a b"), ("r.yml", "c")]), "r.yml: a b; r.yml: c");
    assert_eq!(after(&[("mine/r.yml", "a b"), ("theirs/r.yml", "a")]), "mine/r.yml: a b; theirs/r.yml: a");
}

#[test]
fn the_user_is_told_which_rules_went_and_undo_brings_them_back() {
    let mut workspace = Workspace::default();
    give(&mut workspace, "r.yml", "a b");
    assert!(matches!(&give(&mut workspace, "r.yml", "a")[..], [Notice::Removed(text)] if text.ends_with("“b”.")));
    workspace.undo();
    assert_eq!(loaded(&workspace), "r.yml: a b");
    assert!(matches!(&give(&mut workspace, "r.yml", "c")[..], [Notice::Note(text)] if text.contains("both are kept")));
}

#[test]
fn files_that_were_saved_without_paths_go_by_their_rules() {
    let mut workspace = Workspace::default();
    give(&mut workspace, "r.yml", "a b");
    give(&mut workspace, "s.yml", "c d e");
    let mut file: serde_json::Value = serde_json::from_slice(&saved::write(workspace.analysis())).unwrap();
    file["analysis"]["identify"].as_object_mut().unwrap().remove("rule_paths").unwrap();
    let mut workspace = Workspace::default();
    workspace.annotate(|analysis| *analysis = saved::read(file.to_string().as_bytes()).unwrap().unwrap());
    give(&mut workspace, "r.yml", "a");
    give(&mut workspace, "t.yml", "c");
    assert_eq!(loaded(&workspace), "the file with “c”: c d e; r.yml: a; t.yml: c");
}

#[test]
fn removing_a_file_takes_its_matches_and_needs_no_sample_again() {
    let program = project_file("tests/fixtures/programs/native/x86.elf");
    let mut workspace = dropped(common::items("program", &program));
    give(&mut workspace, "r.yml", "a");
    give(&mut workspace, "s.yml", "b");
    let unmatched = workspace.analysis().identify.unmatched().unwrap();
    let found = match_rules(&unmatched, [program].into_iter(), &common::options());
    workspace.annotate(|it| std::sync::Arc::make_mut(&mut it.identify).record_matches(&unmatched.rules, &found));

    let id = workspace.analysis().identify.rules.loaded()[0].id();
    workspace.edit(workspace::Edit::Identify(Edit::RemoveRules(id))).unwrap();
    let sample = answered(workspace.analysis()).shown_sample(0).unwrap();
    let own = sample.behaviours().filter(|it| !it.built_in).map(|it| &it.rule).join(" ");
    assert_eq!((own.as_str(), sample.needs_file, loaded(&workspace).as_str()), ("b", false, "s.yml: b"));
}
