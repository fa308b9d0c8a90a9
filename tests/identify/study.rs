use std::{collections::BTreeSet, sync::Arc};

use itertools::Itertools;
use stemma::{
    analysis::{
        Analysis, Disclosure, Notice, Study,
        identify::{Edit, Evaluate, Identify, IdentifyStudy, Shelf},
    },
    identify::{Settings, TaskModel},
    job::Job,
    saved,
};

use super::{ask, common, demo, drop_files, library, lines, probability, run};

const TASKS: (&str, &str) = ("tasks.csv", "family,task\nA,one\nB,two\n");

fn report(mutex: &str) -> String {
    format!(r#"{{"behavior":{{"summary":{{"mutex":["{mutex}"]}}}}}}"#)
}

/// The library's families, and the ids in question.
fn shelves(study: &IdentifyStudy) -> (String, String) {
    let families = study.library.iter().map(|sample| sample.family.unwrap_or("-".to_owned()));
    (families.format(" ").to_string(), study.queries.iter().map(|sample| &sample.id).join(" "))
}

/// The same after each drop in turn, where a name with no content is a report.
fn after(drops: &[&[(&str, &str)]], shelf: Option<Shelf>) -> (String, String) {
    let mut study = IdentifyStudy::default();
    for files in drops {
        let texts = files
            .iter()
            .map(|(name, text)| if text.is_empty() { report(name) } else { (*text).to_owned() })
            .collect_vec();
        let files = files.iter().zip(&texts).map(|((name, _), text)| (*name, text.as_str())).collect_vec();
        let notices = drop_files(&mut study, &files, shelf);
        assert!(notices.iter().all(|notice| matches!(notice, Notice::Note(_))), "{notices:?}");
    }
    shelves(&study)
}

fn expected(library: &str, queries: &str) -> (String, String) {
    (library.to_owned(), queries.to_owned())
}

#[test]
fn a_line_cut_from_the_library_is_in_question_whenever_it_comes() {
    let all = lines(&["A: a", "A: b", "B: c"]);
    let (library, new) = (("all.jsonl", all.as_str()), ("new.jsonl", all.lines().next().unwrap()));
    assert_eq!(after(&[&[library, TASKS], &[new]], None), expected("A A B", "A0"));
    assert_eq!(after(&[&[new, library, TASKS]], None), expected("A A B", "A0"));
    assert_eq!(after(&[&[library], &[library]], None), expected("A A B", ""));
}

#[test]
fn labels_may_come_before_with_or_after_their_samples() {
    let (labels, reports) =
        (("labels.csv", "sample,family\nx.json,A\ny,B\n"), [("x.json", ""), ("y.json", ""), ("z.json", "")]);
    assert_eq!(after(&[&[labels], &reports], None), expected("A B", "z.json"));
    assert_eq!(after(&[&[&reports[..], &[labels]].concat()], None), expected("A B", "z.json"));
    assert_eq!(after(&[&reports, &[labels]], None), expected("A B", "z.json"));
    let table = ("wide.csv", "sample,p,q\nx.json,1,0\ny,0,1\n");
    assert_eq!(after(&[&[table, labels]], None), expected("A B", ""));
}

#[test]
fn a_label_that_could_mean_two_samples_is_refused() {
    let mut study = IdentifyStudy::default();
    let (first, second) = (report("a"), report("b"));
    let files =
        [("1/report.json", &*first), ("2/report.json", &second), ("labels.csv", "sample,family\nreport.json,A\n")];
    let notices = drop_files(&mut study, &files, None);
    assert!(
        matches!(&notices[..], [Notice::Failure(message)] if message.starts_with("labels.csv: line 2")),
        "{notices:?}"
    );
    assert!(study.library.is_empty());
}

#[test]
fn folders_name_families_where_they_can_only_be_families() {
    let known = [("in/X/1/r.json", ""), ("in/X/2/r.json", ""), ("in/Y/3/r.json", ""), ("new.json", "")];
    assert_eq!(after(&[&known], None), expected("X X Y", "new.json"));
    assert_eq!(after(&[&[("runs/1/r.json", ""), ("runs/2/r.json", "")]], None), expected("", "1/r.json 2/r.json"));
    let beside = [("known/a/x", ""), ("known/C/y", ""), ("new/batch/z", ""), TASKS];
    assert_eq!(after(&[&beside], None), expected("a C", "z"));
    assert_eq!(after(&[&[("A/work/x", ""), ("A/work/y", ""), TASKS]], Some(Shelf::Library)), expected("- -", ""));
    assert_eq!(after(&[&[TASKS], &[("B/x", ""), ("B/y", "")]], Some(Shelf::Library)), expected("B B", ""));
}

#[test]
fn a_correction_is_learned_at_once() {
    let mut study = library(&["A: a b c", "A: a b d", "B: x y z"], "A,one B,two");
    drop_files(&mut study, &[("new", &lines(&["n: p q r", "n: p q s"]))], Some(Shelf::Queries));
    assert!(ask(&study, "p q r").answers[0].is_unfamiliar());
    for id in ["n0", "n1"] {
        let edit = Edit::Confirm { id: id.into(), family: " C ".into(), tasks: None, now: common::options().now };
        Study::apply(&mut study, edit).unwrap();
    }
    Study::apply(&mut study, Edit::FamilyTasks("c".into(), ["three".to_owned()].into())).unwrap();
    assert_eq!(shelves(&study), expected("A A B C C", ""));
    let outcome = ask(&study, "p q r");
    assert!(probability(&outcome, "three") > 0.7 && !outcome.answers[0].is_unfamiliar());
}

#[test]
fn a_result_knows_when_it_is_out_of_date() {
    let mut study = demo();
    study.record(run(&study));
    let asked = study.clone();
    Study::apply(&mut study, Edit::Settings(Settings { threshold: 0.8, ..asked.settings })).unwrap();
    assert!(study.is_current());
    Study::apply(&mut study, Edit::Settings(Settings { model: TaskModel::Tree, ..asked.settings })).unwrap();
    assert!(!study.is_current());

    assert!(Study::apply(&mut study, Edit::Settings(Settings { rule_noise: 0.0, ..asked.settings })).is_err());
}

#[test]
fn a_worker_that_keeps_an_index_notices_a_change_to_the_library() {
    let (mut study, context) = (demo(), common::context());
    let first = Identify::new(&study).finish(&context).unwrap();
    study.apply(Edit::Relabel { id: "owl-1".into(), family: "Swift".into(), tasks: BTreeSet::new() }).unwrap();
    let second = Identify::new(&study).finish(&context).unwrap();
    assert!(second != first && second == run(&study));
}

fn saved(study: IdentifyStudy) -> String {
    String::from_utf8(saved::write(&Analysis { identify: Arc::new(study), ..Analysis::default() })).unwrap()
}

#[test]
fn a_saved_study_opens_the_same_and_reruns_the_same() {
    let mut study = demo();
    study.settings.recency = Some(common::options().now);
    study.record(run(&study));
    study.record_evaluation(Evaluate::new(&study, None).finish(&common::context()).unwrap(), study.evaluation_hash());
    let text = saved(study.clone());
    let opened = saved::read(text.as_bytes()).unwrap().unwrap().identify;
    assert_eq!(opened.library.to_vec(), study.library.to_vec());
    assert!(common::as_text(&*opened) == text && opened.is_current() && opened.evaluation_cautions().is_empty());
    assert_eq!(Some(&run(&opened)), study.result.as_deref());
    assert!(saved::read(text.replace(r#""families":["Egret","#, r#""families":["#).as_bytes()).is_err());
}

#[test]
fn sharing_withholds_names_and_evidence_unless_asked() {
    let mut study = demo();
    study.record(run(&study));
    let shared = |names, evidence| saved(study.for_sharing(&Disclosure { names, evidence, ..Disclosure::default() }));
    for (names, evidence) in [false, true].into_iter().cartesian_product([false, true]) {
        let text = shared(names, evidence);
        assert!(text.contains("sendPwdInfo"));
        assert_eq!(
            [text.contains("invoice-viewer"), text.contains("magpie-"), text.contains("shiny-things")],
            [names, names, evidence]
        );
    }
}
