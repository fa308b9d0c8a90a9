use stemma::{
    analysis::{
        Analysis, Area, Caution, Disclosure, Notice, Study,
        discover::{DiscoverStudy, Discovery},
        network::Fit,
    },
    job::Job,
    saved,
    workspace::{Destination, Edit, Receipt, Ticket, Workspace},
};

use super::{
    command::fixture,
    common::{items, read},
};

pub fn drop(workspace: &mut Workspace, in_view: Option<Area>, names: &[&str]) -> Receipt {
    let items = names.iter().flat_map(|name| read(&fixture("inputs").join(name))).collect();
    workspace.receive(items, Destination::Page(in_view))
}

#[test]
fn each_drop_finds_its_study() {
    for (names, area) in [
        (&["priors.csv", "garden.csv"][..], Area::Discover),
        (&["tetrad.txt"], Area::Discover),
        (&["versions.jsonl"], Area::Lineage),
        (&["dates.csv"], Area::Lineage),
        (&["garden.csv", "versions.jsonl", "dates.csv"], Area::Lineage),
        (&["library.jsonl"], Area::Identify),
        (&["report.json"], Area::Identify),
        (&["garden.xdsl"], Area::Network),
    ] {
        let mut workspace = Workspace::default();
        assert_eq!(drop(&mut workspace, None, names).areas.last(), Some(&area), "{names:?}");
        assert!(workspace.analysis().areas().contains(&area), "{names:?}");
    }
}

#[test]
fn a_report_joins_the_study_in_view() {
    for area in [Area::Lineage, Area::Identify] {
        let mut workspace = Workspace::default();
        drop(&mut workspace, None, &["versions.jsonl"]);
        drop(&mut workspace, None, &["library.jsonl", "tasks.csv"]);
        assert_eq!(drop(&mut workspace, Some(area), &["report.json"]).areas, [area]);
    }
}

#[test]
fn a_refused_drop_changes_nothing_and_undo_passes_over_it() {
    let mut workspace = Workspace::default();
    drop(&mut workspace, None, &["garden.csv"]);
    let loaded = workspace.analysis().clone();
    let receipt = workspace.receive(items("bad.csv", ""), Destination::Page(None));
    assert_eq!(receipt.notices, [Notice::Failure("bad.csv: the file is empty".into())]);
    workspace.undo();
    assert_eq!(workspace.analysis(), &Analysis::default());
    workspace.redo();
    assert_eq!(workspace.analysis(), &loaded);
}

#[test]
fn a_shared_analysis_takes_no_edit_and_opening_it_can_be_undone() {
    let mut workspace = Workspace::default();
    drop(&mut workspace, None, &["garden.bif"]);
    let own = workspace.analysis().clone();
    let shared = own.for_sharing(&Area::ALL, &Disclosure::default());
    assert!(workspace.receive(items("shared.json", saved::write(&shared)), Destination::Page(None)).opened);
    assert!(workspace.edit(Edit::Notes("mine".into())).is_err());
    drop(&mut workspace, None, &["garden.csv"]);
    assert_eq!(workspace.analysis(), &shared);
    workspace.undo();
    assert_eq!(workspace.analysis(), &own);
}

#[test]
fn typing_notes_is_one_step_of_undo() {
    let mut workspace = Workspace::default();
    drop(&mut workspace, None, &["garden.csv"]);
    let loaded = workspace.analysis().clone();
    workspace.hold(true);
    for notes in ["a", "ab", "abc"] {
        workspace.edit(Edit::Notes(notes.into())).unwrap();
    }
    assert_eq!(workspace.analysis().notes, "abc");
    workspace.undo();
    assert_eq!(workspace.analysis(), &loaded);
}

#[test]
fn a_file_of_dates_and_families_serves_the_study_in_view() {
    let samples = r#"{"id": "a", "attributes": ["x"]} {"id": "b", "attributes": ["y"]}"#;
    let file = "sample,date,family\na,2021-04,Heron\nb,2022,Egret";
    let dropped = |area| {
        let mut workspace = Workspace::default();
        workspace.receive([items("s.jsonl", samples), items("d.csv", file)].concat(), Destination::Page(Some(area)));
        workspace.analysis().clone()
    };
    assert_eq!(dropped(Area::Lineage).lineage.setup.dates.rows.len(), 2);
    let known = dropped(Area::Identify).identify.library.get(0).unwrap();
    assert_eq!((known.family.as_deref(), known.first_seen.unwrap().to_string().as_str()), (Some("Heron"), "2021-04"));
}

fn run_discovery(workspace: &mut Workspace) -> (Ticket, Discovery) {
    let result = workspace.analysis().discover.job().finish(&crate::common::context()).unwrap();
    (workspace.ticket::<DiscoverStudy>(), result)
}

#[test]
fn a_finished_result_and_the_threshold_outlast_undo_and_cancel() {
    let mut workspace = Workspace::default();
    drop(&mut workspace, None, &["garden.csv"]);
    workspace.receive(items("truth.csv", "parent,child\nrain,wet\n"), Destination::Page(None));
    let (ticket, finished) = run_discovery(&mut workspace);
    workspace.record::<DiscoverStudy>(ticket, finished.clone());
    workspace.annotate(|analysis| analysis.set_threshold(Area::Discover, 0.9));
    workspace.undo();
    let study = &workspace.analysis().discover;
    assert!(study.known_graph.is_none() && study.is_current() && study.threshold == 0.9);

    let mut partial = finished.clone();
    partial.posterior.converged = false;
    for (keeps_partial, kept) in [(false, &finished), (true, &partial)] {
        workspace.record_partial::<DiscoverStudy>(ticket, partial.clone());
        assert_eq!(workspace.shown().cautions(Area::Discover), [Caution::NotConverged]);
        workspace.cancel(Area::Discover, keeps_partial);
        assert_eq!(workspace.shown().discover.result.as_deref(), Some(kept));
    }
    let fitted = Fit::in_view(&workspace.analysis().discover, Default::default()).finish(&crate::common::context());
    assert!(fitted.unwrap().note.ends_with("a result that is not converged."));
}

#[test]
fn a_result_for_work_that_has_been_replaced_is_dropped() {
    let mut workspace = Workspace::default();
    drop(&mut workspace, None, &["garden.csv"]);
    let (ticket, result) = run_discovery(&mut workspace);
    workspace.edit(Edit::Demo(Area::Discover)).unwrap();
    workspace.record::<DiscoverStudy>(ticket, result);
    assert!(!workspace.analysis().has_result(Area::Discover));
}
