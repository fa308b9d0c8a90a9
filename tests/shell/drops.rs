//! Where a dropped file goes, and what is said when it replaces work.

use itertools::Itertools;
use stemma::{
    analysis::{
        Analysis, Area, Notice, Study,
        identify::{Placement, Shelf},
    },
    import::Item,
    workspace::{Destination, Dropped, Edit, Kind, Receipt, Role, Workspace},
};

use super::{
    command::fixture,
    common::{items, read},
};

const LINEAGE: Destination = Destination::Page(Some(Area::Lineage));
const TASKS: Destination = Destination::Page(Some(Area::Identify));
const DISCOVERY: Destination = Destination::Page(Some(Area::Discover));
const HOME: Destination = Destination::Page(None);

fn input(name: &str) -> Vec<Item> {
    read(&fixture("inputs").join(name))
}

fn reports(paths: &[&str]) -> Vec<Item> {
    paths
        .iter()
        .flat_map(|path| items(path, format!(r#"{{"behavior":{{"summary":{{"mutex":["{path}"]}}}}}}"#)))
        .collect()
}

fn dropped(files: Vec<Item>, destination: Destination) -> (Analysis, Receipt) {
    let mut workspace = Workspace::default();
    let receipt = workspace.receive(files, destination);
    (workspace.analysis().clone(), receipt)
}

/// The library's families, and the number of new samples.
fn shelves(analysis: &Analysis) -> (String, usize) {
    (analysis.identify.library.families().keys().join(" "), analysis.identify.queries.len())
}

fn says_replaced(receipt: &Receipt) -> bool {
    receipt.notices.iter().any(|notice| matches!(notice, Notice::Replaced(_)))
}

#[test]
fn text_among_samples_is_listed_and_does_not_become_the_table() {
    let sums = format!("{}  a.exe\n{}  b.exe\n", "ab".repeat(32), "cd".repeat(32));
    for (name, text) in [("notes.txt", "From the client, on Monday\nTwo hosts, one server\n"), ("SHA256SUMS", &sums)] {
        let (analysis, _) = dropped([input("versions.jsonl"), items(name, text)].concat(), HOME);
        assert_eq!(analysis.areas(), [Area::Lineage]);
        assert_eq!(analysis.lineage.refused[0].path, name);
    }
}

#[test]
fn the_open_view_takes_what_it_can_use() {
    let labels = items("labels.csv", "sample,family\nv1,Heron\n");
    assert_eq!(dropped([input("versions.jsonl"), labels].concat(), LINEAGE).0.areas(), [Area::Lineage]);

    let dates = items("dates.csv", "sample,date\nHeron/a,2020-01-01\n");
    let (analysis, _) = dropped([reports(&["Heron/a", "Heron/b", "Egret/c"]), dates].concat(), TASKS);
    assert_eq!((analysis.areas(), shelves(&analysis)), (vec![Area::Identify], ("Egret Heron".to_owned(), 0)));
    assert!(analysis.identify.library.get(0).unwrap().first_seen.is_some());

    let survey = || items("short.csv", "id;date;smoker;cough\n1;2020-01-01;yes;no\n2;2020-01-02;no;no\n");
    for (destination, area) in [(HOME, Area::Discover), (DISCOVERY, Area::Discover), (LINEAGE, Area::Lineage)] {
        assert_eq!(dropped(survey(), destination).0.areas(), [area]);
    }
}

#[test]
fn a_network_is_a_known_graph_where_one_is_asked_for() {
    for (destination, is_graph) in [(Destination::Study(Area::Discover), true), (DISCOVERY, true), (HOME, false)] {
        let mut workspace = Workspace::default();
        workspace.receive(items("rows.csv", "rain,wet\nyes,yes\nno,yes\nno,no\n"), HOME);
        workspace.receive(input("garden.bif"), destination);
        let analysis = workspace.analysis();
        assert_eq!((analysis.discover.known_graph.is_some(), analysis.network.is_empty()), (is_graph, is_graph));
    }
}

#[test]
fn folders_named_after_tools_dates_or_hashes_are_no_families() {
    for folders in [["cape", "cuckoo2"], ["2024-01-05", "2024-02-11"]] {
        let paths =
            folders.iter().flat_map(|folder| [format!("{folder}/a.json"), format!("{folder}/b.json")]).collect_vec();
        let (analysis, _) = dropped(reports(&paths.iter().map(String::as_str).collect_vec()), TASKS);
        assert_eq!(shelves(&analysis), (String::new(), 4));
    }
    let runs = ["ab", "cd"].map(|digits| format!("Qakbot/{}/report.json", digits.repeat(32)));
    for (paths, families) in [
        (&["Emotet/a.json", "Emotet/b.json"][..], "Emotet"),
        (&[&runs[0], &runs[1]], "Qakbot"),
        (&["known/2023/Emotet/a.json", "known/2024/Qakbot/b.json"], "Emotet Qakbot"),
        (&["reports/a.json", "reports/b.json"], ""),
    ] {
        assert_eq!(
            shelves(&dropped(reports(paths), Destination::Identify(Placement::LibraryFolder)).0),
            (families.to_owned(), 0)
        );
    }
}

#[test]
fn a_guess_is_told_and_one_choice_changes_it() {
    let library = Role::Identify(Placement::On(Shelf::Library));
    let files = || reports(&["Heron/a.json", "Egret/b.json"]);
    let (analysis, receipt) = dropped(files(), TASKS);
    assert_eq!(shelves(&analysis), (String::new(), 2));
    assert_eq!(receipt.taken[0].text, "Heron/a.json and 1 other file: samples for Tasks (2 new)");
    assert_eq!(receipt.taken[0].alternatives, [Role::Lineage, library]);

    let choosing = |files, kind, role| {
        let mut workspace = Workspace::default();
        workspace.edit(Edit::Drop(Dropped { choices: vec![(kind, role)], ..Dropped::new(files, TASKS) })).unwrap();
        workspace.analysis().clone()
    };
    assert_eq!(shelves(&choosing(files(), Kind::Samples, library)), ("Egret Heron".to_owned(), 0));
    assert_eq!(choosing([files(), input("dates.csv")].concat(), Kind::Samples, Role::Lineage).areas(), [Area::Lineage]);
    assert_eq!(choosing(input("dates.csv"), Kind::Dates, Role::Table).discover.columns(), ["sample", "date"]);

    let one_row = items("labels.csv", "sample,family\na.json,Heron\n");
    let (analysis, receipt) = dropped([reports(&["a.json", "b.json"]), one_row].concat(), TASKS);
    assert_eq!(shelves(&analysis), ("Heron".to_owned(), 1));
    assert!(receipt.taken[0].text.ends_with("(1 known and 1 new; the library has 1 family)"), "{:?}", receipt.taken);
}

#[test]
fn whatever_replaces_work_says_so_and_is_one_step() {
    let own = |names: &[&str]| {
        let mut workspace = Workspace::default();
        names.iter().for_each(|name| drop(workspace.receive(input(name), HOME)));
        workspace.edit(Edit::Notes("mine".into())).unwrap();
        workspace
    };
    let opening = || Edit::Drop(Dropped::new(read(&fixture("saved/v1-network.json")), HOME));
    let dropping = |name, text| Edit::Drop(Dropped::new(items(name, text), HOME));
    let all = ["versions.jsonl", "library.jsonl", "garden.csv", "garden.bif"];
    let demos = Area::ALL.map(|area| (own(&all), Edit::Demo(area)));
    let others = [
        (own(&all), Edit::New),
        (own(&[]), opening()),
        (own(&all), dropping("other.csv", "a,b\nx,y\ny,x\n")),
        (own(&all), Edit::Drop(Dropped::new(input("garden.xdsl"), HOME))),
    ];
    for (mut workspace, edit) in demos.into_iter().chain(others) {
        let (before, works) = (workspace.analysis().clone(), workspace.works());
        assert!(says_replaced(&workspace.edit(edit.clone()).unwrap()) && workspace.works() != works, "{edit:?}");
        workspace.undo();
        assert_eq!((workspace.analysis(), workspace.works()), (&before, works));
    }
    assert!(!says_replaced(&Workspace::default().edit(Edit::Demo(Area::Discover)).unwrap()));
}

#[test]
fn a_demo_leaves_when_real_files_come() {
    for (area, name) in
        [(Area::Identify, "report.json"), (Area::Lineage, "versions.jsonl"), (Area::Discover, "garden.csv")]
    {
        let mut workspace = Workspace::default();
        workspace.edit(Edit::Demo(area)).unwrap();
        assert!(says_replaced(&workspace.receive(input(name), Destination::Page(Some(area)))));
        assert_eq!(workspace.analysis(), &dropped(input(name), Destination::Page(Some(area))).0);
    }
}
