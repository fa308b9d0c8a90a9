//! What the user adds to a demo is the user's, and stays when the demo goes.

use stemma::{
    analysis::{
        Analysis, Area, Notice,
        discover::{self, DiscoverStudy},
        lineage, network,
    },
    beliefs::{Claim, Statement},
    network::asia,
    workspace::{Destination, Difference, Edit, Workspace},
};

use super::workspace::drop;
use crate::common::items;

const RULE: &str = "rule:\n  meta: {name: mine, scopes: {static: file, dynamic: file}}\n  features:\n    - string: x\n";

fn demo(edit: Edit) -> Workspace {
    let mut workspace = Workspace::default();
    workspace.edit(edit).unwrap();
    workspace
}

fn give(workspace: &mut Workspace, area: Area, name: &str, text: &str) -> Vec<Notice> {
    let notices = workspace.receive(items(name, text), Destination::Page(Some(area))).notices;
    assert!(!notices.iter().any(|notice| matches!(notice, Notice::Failure(_))), "{notices:?}");
    notices
}

fn simulated(rows: usize) -> Edit {
    Edit::Simulated(Box::new(DiscoverStudy::simulated("Asia", &asia::network(), rows, 5)))
}

#[test]
fn beliefs_and_settings_outlast_simulated_rows() {
    let own = Statement::new("xray", "smoke", Claim::Forbid);
    for start in [Edit::Demo(Area::Discover), simulated(100)] {
        let mut workspace = demo(start);
        workspace.edit(Edit::Discover(discover::Edit::State(own.clone()))).unwrap();
        workspace.edit(Edit::Discover(discover::Edit::OrderStrength(4.0))).unwrap();
        let assert_kept = |study: &DiscoverStudy| {
            assert_eq!(study.setup.priors.statements, std::slice::from_ref(&own));
            assert_eq!((study.setup.priors.tiers.len(), study.setup.order_strength), (0, 4.0));
        };
        workspace.edit(simulated(200)).unwrap();
        assert_kept(&workspace.analysis().discover);
        assert!(workspace.analysis().demos.contains(&Area::Discover));

        let notices = give(&mut workspace, Area::Discover, "real.csv", "smoke,xray\nyes,no\nno,yes\nyes,yes\n");
        assert!(matches!(&notices[0], Notice::Replaced(message) if message.ends_with("What you added to it stays.")));
        assert_kept(&workspace.analysis().discover);
        assert!(workspace.analysis().demos.is_empty() && workspace.analysis().discover.known_graph.is_none());
    }
}

#[test]
fn rules_and_tasks_outlast_a_made_up_library() {
    for start in [Edit::Demo(Area::Identify), Edit::DemoReport] {
        let mut workspace = demo(start);
        give(&mut workspace, Area::Identify, "mine.yml", RULE);
        give(&mut workspace, Area::Identify, "tasks.csv", "family,task\nMine,beacon\n");
        drop(&mut workspace, Some(Area::Identify), &["report.json"]);
        let study = &workspace.analysis().identify;
        assert_eq!((study.rules.count, study.library.len(), study.queries.len()), (1, 0, 1));
        assert_eq!(Vec::from_iter(study.tasks.families.keys()), ["Mine"]);
    }
}

#[test]
fn dates_and_marks_outlast_the_demo_family_unless_they_are_about_it() {
    let mut workspace = demo(Edit::Demo(Area::Lineage));
    let [first, second] = [0, 1].map(|index| workspace.analysis().lineage.samples[index].id.clone());
    workspace.edit(Edit::Lineage(lineage::Edit::Part(first.clone(), second))).unwrap();
    workspace.edit(Edit::Lineage(lineage::Edit::Mark("string:shared".into(), Some(true)))).unwrap();
    let dates = format!("sample,date\n{first},2020-01-01\nv1,2021-03-04\n");
    workspace.receive(items("dates.csv", dates), Destination::Page(Some(Area::Lineage)));
    drop(&mut workspace, Some(Area::Lineage), &["versions.jsonl"]);
    let study = &workspace.analysis().lineage;
    assert_eq!((study.samples.len(), study.setup.marks.len(), study.setup.dates.rows.len()), (4, 1, 1));
    assert!(study.setup.priors.is_empty() && study.known_graph.is_none());
}

#[test]
fn a_step_of_history_is_named_with_its_study() {
    let mut workspace = demo(Edit::Demo(Area::Network));
    let mut step = |edit| {
        let before = Analysis::clone(workspace.analysis());
        workspace.edit(edit).unwrap();
        Difference::describe(&Difference::between(&before, workspace.analysis()))
    };
    assert_eq!(step(Edit::Network(network::Edit::Observe(0, 0))), "the evidence in Network");
    assert_eq!(step(Edit::Demo(Area::Discover)), "the table in Discovery");
    assert_eq!(step(Edit::Discover(discover::Edit::ClearBeliefs)), "the beliefs in Discovery");
    assert_eq!(step(Edit::Notes("mine".into())), "the notes");
    assert_eq!(step(Edit::New), "the table in Discovery and the network in Network and the notes");
}
