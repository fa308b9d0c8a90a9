//! Lineages of C programs that are evolved and compiled here.
#![cfg(target_os = "linux")]

use itertools::Itertools;
use stemma::{
    analysis::lineage::{Compare, Infer, LineageStudy},
    crew::Crew,
    import::Item,
    job::{Context, Job},
    lineage::{LineageModel, changes::Fate},
    sample::View,
};

use super::{
    common::compile::compile,
    common::{context, items},
    evolve::Family,
    support::{dated, edges, listed, node, probability, run, study},
};

fn compiled(family: &Family, prefix: &str, options: &[&str]) -> Vec<Item> {
    let file = |(index, program): (usize, &super::evolve::Program)| {
        items(&format!("{prefix}{index}"), program.compile(options))
    };
    family.versions.iter().enumerate().flat_map(file).collect()
}

fn history(family: &Family) -> Vec<Item> {
    let rows = family.edges.iter().map(|(parent, child)| format!("v{parent},v{child}"));
    items("truth.csv", format!("parent,child\n{}", rows.format("\n")))
}

fn f1(study: &mut LineageStudy) -> f64 {
    let outcome = run(study);
    study.comparison(&outcome.estimate).unwrap().f1()
}

/// The model's constants were chosen on other seeds than this.
#[test]
fn branches_and_merges_are_found_with_true_wrong_or_no_dates() {
    let family = Family::with_merges(101);
    let files = [compiled(&family, "v", &["-O2"]), history(&family)].concat();
    let mut right = study([files.clone(), dated(0..20)]);
    assert!(f1(&mut right) >= 0.94);
    let outcome = right.result.clone().unwrap();
    assert!(probability(&outcome, "v5", "v7").min(probability(&outcome, "v6", "v7")) > 0.5, "{}", edges(&outcome));

    let forged = (0..20).map(|version| if version % 5 == 3 { (version + 11) % 20 } else { version });
    let mut wrong = study([files.clone(), dated(forged)]);
    let robust = f1(&mut wrong);
    wrong.setup.model = LineageModel::Nearest;
    assert!(robust >= 0.82 && robust > f1(&mut wrong) + 0.1, "{robust}");
    assert!(f1(&mut study([files])) >= 0.75);

    for model in [LineageModel::Nearest, LineageModel::SpanningTree, LineageModel::Lasso, LineageModel::Pruning] {
        right.setup.model = model;
        assert!(f1(&mut right) > 0.6, "{model}");
    }
}

#[test]
fn the_variants_of_a_builder_hang_from_their_base() {
    let outcome = run(&mut study([listed(&[0; 12]), dated(0..13)]));
    assert!((1..13).all(|child| probability(&outcome, "v0", &format!("v{child}")) > 0.5), "{}", edges(&outcome));
}

#[test]
fn programs_that_share_only_a_runtime_stay_apart() {
    let tools = [
        "#include <stdio.h>\nint main() { puts(\"hello\"); }",
        "#include <stdio.h>\n#include <time.h>\nint main() { time_t t = time(0); printf(\"%s\", ctime(&t)); }",
    ];
    for options in [&["-O2"][..], &["-O2", "-static"]] {
        let families =
            [("a", 11), ("b", 12)].map(|(name, seed)| compiled(&Family::tree(seed, [0, 1, 1]), name, options));
        let tools = tools.iter().zip(["hello", "time"]).map(|(source, name)| items(name, compile(source, options)));
        let outcome = run(&mut study(families.into_iter().chain(tools)));
        assert_eq!(super::support::families(&outcome), "a0 a1 a2 a3, b0 b1 b2 b3, hello, time", "{options:?}");
        assert_eq!(outcome.estimate.no_parent[node(&outcome, "hello")], 1.0);
    }
}

#[test]
fn a_change_of_compiler_options_does_not_part_a_family() {
    let family = Family::tree(13, [0, 1, 2]);
    let file = |(index, level): (usize, &str)| items(&format!("v{index}"), family.versions[index].compile(&[level]));
    let outcome = run(&mut study(["-O0", "-O0", "-O2", "-O2"].into_iter().enumerate().map(file).chain([dated(0..4)])));
    assert!(outcome.versions.iter().all(|node| node.family == Some(0)));
}

#[test]
fn an_edge_lists_what_was_gained_edited_and_lost() {
    let program = |extra: &str| {
        let loops =
            "for (int i = 0; i < n; i++) s += i * 77 + (s >> 3); for (int i = 0; i < s; i++) n ^= i * 1234 + (n >> 5);";
        let source = format!(
            "#include <stdio.h>\nint work(int n) {{ int s = 0; {loops} {extra} return s + n; }}\nint main(int n) {{ return work(n); }}"
        );
        compile(&source, &["-O0"])
    };
    let mut study = study([
        items("v0", program("puts(\"old greeting\");")),
        items("v1", program("if (n) remove(\"new victim\");")),
        dated(0..2),
    ]);
    let outcome = run(&mut study);
    let changes = Compare::new(&study, node(&outcome, "v0"), node(&outcome, "v1"))
        .unwrap()
        .finish(&context())
        .unwrap()
        .attributes;
    let of = |wanted: View| &changes.iter().find(|(view, _)| *view == wanted).unwrap().1;
    let told = |view| of(view).iter().map(|change| format!("{} {}", change.fate.title(), change.text)).join(", ");
    assert_eq!(told(View::Strings), "gained string:new victim, lost string:old greeting");
    assert_eq!(told(View::Imports), "gained import:remove, lost import:puts");
    let [work] = &of(View::Functions)[..] else { panic!("{}", told(View::Functions)) };
    assert!(work.fate == Fate::Edited && work.parent_address.is_some() && work.child_address.is_some());
}

#[test]
fn code_from_a_stranger_is_borrowed_and_makes_no_edge() {
    let line = |id: &str, runs: &[std::ops::Range<u32>]| {
        let attributes = runs.iter().cloned().flatten().map(|number| format!("function:{number}")).collect_vec();
        serde_json::json!({"id": id, "attributes": attributes})
    };
    let lines = [line("v0", &[500..550, 550..600]), line("v1", &[0..50, 50..100]), line("v2", &[0..102, 500..510])];
    let mut study = study([items("all.jsonl", lines.iter().join("\n")), dated(0..3)]);
    let outcome = run(&mut study);
    assert_eq!(edges(&outcome), "v1>v2");
    let [borrowing] = &outcome.borrowings[..] else { panic!("{:?}", outcome.borrowings) };
    assert_eq!((borrowing.from, borrowing.borrowed, borrowing.gained), (node(&outcome, "v0"), 10, 12));
    let changes =
        Compare::new(&study, node(&outcome, "v1"), borrowing.to).unwrap().finish(&context()).unwrap().attributes;
    assert_eq!(changes[0].1.iter().filter(|change| change.fate == Fate::Borrowed).count(), 10);
}

#[test]
fn one_seed_gives_one_answer_on_any_crew_and_in_any_order_of_files() {
    let mut study = study([listed(&[0, 1, 1, 2, 3]), dated([0, 1, 4, 3, 2, 5])]);
    let remote = run(&mut study).estimate;
    std::sync::Arc::make_mut(&mut study.samples).reverse();
    assert_eq!(Infer::new(&study, false).finish(&Context::new(Crew::threads(2))).unwrap().estimate, remote);
    study.setup.seed = 1;
    assert_ne!(run(&mut study).estimate, remote);
}
