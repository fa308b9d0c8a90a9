//! Builds for several platforms, hidden views, and what an edge rests on.

use std::sync::Arc;

use itertools::Itertools;
use stemma::{
    analysis::{
        Study,
        lineage::{Compare, Edit, LineageStudy, Status},
    },
    behaviour::{RuleSet, Run},
    job::Job,
    sample::{
        Build, Component, Features, Observed, Sample, SampleFormat, View,
        platform::{Architecture, Container, Format, Platform, Processor, System},
        stamp,
    },
};

use super::{
    common::{context, items},
    support::{dated, edges, failure, families, node, probability, program, run, study},
};

pub const ELF: SampleFormat = SampleFormat::Program(Format::Executable(Container::Elf, little_endian(Processor::X86)));
pub const ARM: Platform = linux(Processor::Arm);
pub const X86: Platform = linux(Processor::X86);

const fn little_endian(processor: Processor) -> Architecture {
    Architecture { processor, is_big_endian: false }
}

pub const fn linux(processor: Processor) -> Platform {
    Platform::Native(System::Linux, little_endian(processor))
}

/// Version `number` of a line in which each adds strings and code, and loses a few.
pub fn features(number: usize, platform: Platform) -> Features {
    let numbers = || 2 * number..100 + 6 * number;
    let strings = numbers().map(|it| format!("string:message {it}"));
    let bound = (0..25).map(|it| format!("string:{platform} only {it}"));
    let blocks = numbers().map(|it| format!("block:{platform}{it}"));
    let views = [(View::Strings, strings.chain(bound).collect()), (View::Blocks, blocks.collect())];
    Features { views: views.into(), ..Features::default() }
}

pub fn build(name: &str, features: &Features, build: Build) -> Sample {
    let mut samples = [Sample { build: Some(build.into()), ..Sample::new(ELF, features) }];
    stamp(&mut samples, name, name);
    samples[0].clone()
}

pub fn of(samples: impl IntoIterator<Item = Sample>) -> LineageStudy {
    LineageStudy { samples: Arc::new(samples.into_iter().collect()), ..LineageStudy::default() }
}

const CHAIN: &str = "v0>v1 v1>v2 v2>v3 v3>v4 v4>v5";

#[test]
fn a_change_of_platform_is_no_branch() {
    let on = |number: usize| [X86, ARM][number % 2];
    let mut study = of((0..6).map(|it| build(&format!("v{it}"), &features(it, on(it)), Build::on(on(it)))));
    assert_eq!(edges(&run(&mut study)), CHAIN);
    assert_eq!(failure(&mut study, dated(0..6)), None);
    let outcome = run(&mut study);
    assert_eq!(edges(&outcome), CHAIN);
    let [from, to] = ["v2", "v3"].map(|name| node(&outcome, name));
    assert!(outcome.grounds(from, to).join(" ").contains("different platforms"));
    let Ok(changes) = Compare::new(&study, from, to).unwrap().finish(&context());
    assert_eq!(changes.attributes.iter().map(|(view, _)| *view).collect_vec(), [View::Strings]);
    // What its own platform had already is no change of the author's.
    assert!(changes.texts[0].1.iter().all(|change| change.text.starts_with("message")), "{:?}", changes.texts);
    assert_eq!(changes.headline(true), "8 strings");
}

#[test]
fn builds_of_one_release_are_one_version_and_a_typed_date_keeps_them_so() {
    let builds = (0..6).cartesian_product([("v", ARM), ("w", X86)]);
    let mut study =
        of(builds.map(|(it, (prefix, on))| build(&format!("{prefix}{it}"), &features(it, on), Build::on(on))));
    for _ in 0..2 {
        let outcome = run(&mut study);
        assert_eq!(edges(&outcome), CHAIN);
        assert!(outcome.versions.iter().all(|version| version.platforms == [ARM, X86]));
        assert_eq!(outcome.files[1].status, Status::OtherPlatform);
        study.apply(Edit::Date("v2".into(), Some(jiff::Timestamp::UNIX_EPOCH.into()))).unwrap();
    }
}

#[test]
fn where_platforms_take_turns_a_behaviour_enters_and_leaves_once() {
    let deletes = Run::of_attributes(RuleSet::built_in(), ["api:unlink"]);
    let mut study = of((0..8).map(|it| {
        let (on, observed) = ([X86, ARM][it % 2], if (2..5).contains(&it) { &deletes } else { &Observed::default() });
        build(&format!("v{it}"), &features(it, on), Build::on(on)).observing(observed)
    }));
    assert_eq!(failure(&mut study, dated(0..8)), None);
    let outcome = run(&mut study);
    let course = outcome.behaviours.courses(&study.tree().unwrap(), &outcome.order).into_iter().exactly_one().unwrap();
    assert_eq!([course.entering, course.leaving], ["v2", "v5"].map(|name| [node(&outcome, name)]));
}

#[test]
fn one_source_for_six_processors_is_one_version() {
    let names = ["arm", "mips", "mips64el", "aarch64", "x86", "powerpc"];
    let files = names.map(|name| items(name, program(&format!("native/{name}.elf"))));
    let dates = format!("sample,date\n{}", names.map(|name| format!("{name},2024-05-06")).join("\n"));
    let outcome = run(&mut study(files.into_iter().chain([items("dates.csv", dates)])));
    assert_eq!(outcome.versions.iter().map(|version| version.platforms.len()).collect_vec(), [6]);
}

#[test]
fn scrambled_strings_do_not_outvote_the_code() {
    let mut study = of((0..6).map(|number| {
        let mut features = features(number, X86);
        if number % 3 == 1 {
            features
                .views
                .entry(View::Strings)
                .and_modify(|all| *all = all.iter().map(|it| format!("{it} xor")).collect());
        }
        let landmarks = (2 * number as u32..100 + 6 * number as u32).collect();
        features.functions.push(stemma::sample::Function {
            attribute: "function:0".into(),
            landmarks,
            ..Default::default()
        });
        build(&format!("v{number}"), &features, Build::on(X86))
    }));
    assert_eq!(failure(&mut study, dated(0..6)), None);
    let outcome = run(&mut study);
    assert_eq!(edges(&outcome), CHAIN);
    let hidden = outcome.versions.iter().filter(|version| version.hidden == [View::Strings]);
    assert_eq!(hidden.map(|version| &version.name).sorted().join(" "), "v1 v4");
    let shared = outcome.shared(node(&outcome, "v2"), node(&outcome, "v3"));
    assert_eq!(shared.code, Some(2.0 * 106.0 / (108.0 + 112.0)));
}

#[test]
fn tools_give_direction_and_a_stated_version_does_not() {
    let shrinking = |with_tools: bool| {
        let mut study = of((0..6).map(|number| {
            let tools = with_tools.then(|| Component::new("Go", &format!("1.{}", 8 + number)));
            let facts =
                Build { toolchain: Vec::from_iter(tools), version: Some(format!("{number}.0")), ..Build::on(X86) };
            build(&format!("v{number}"), &features(5 - number, X86), facts)
        }));
        run(&mut study)
    };
    assert_eq!(edges(&shrinking(true)), CHAIN);
    let outcome = shrinking(false);
    assert!(probability(&outcome, "v3", "v2") > 0.5);
    assert_eq!(outcome.versions[node(&outcome, "v3")].label.as_deref(), Some("3.0"));
}

#[test]
fn an_edge_that_only_dates_pick_says_so_and_is_not_sure() {
    // Each has a key and a block of its own, so that all are equally far apart.
    let mut study = of((0..4).map(|number| {
        let mut features = features(0, X86);
        features.add_strings([format!("campaign {number}").as_str()]);
        features.views.entry(View::Blocks).or_default().insert(format!("block:campaign{number}"));
        build(&format!("v{number}"), &features, Build::on(X86))
    }));
    assert_eq!(failure(&mut study, dated(0..4)), None);
    let outcome = run(&mut study);
    let [from, to] = ["v2", "v3"].map(|name| node(&outcome, name));
    assert!(outcome.is_by_dates(from, to) && outcome.grounds(from, to).join(" ").contains("order of the dates"));
    assert!((0.5..0.99).contains(&probability(&outcome, "v2", "v3")));

    let mut study = of((0..4).map(|it| build(&format!("v{it}"), &features(it, X86), Build::on(X86))));
    assert_eq!(failure(&mut study, dated(0..4)), None);
    let outcome = run(&mut study);
    assert!(outcome.estimate.edges_at(0.5).all(|edge| !outcome.is_by_dates(edge.from, edge.to)));
}

#[test]
fn ports_with_little_in_common_are_one_version_if_their_release_numbers_match() {
    let ported = |offset: usize| {
        let builds = (0..4).cartesian_product([("v", ARM, 0), ("w", X86, offset)]);
        run(&mut of(builds.map(|(number, (prefix, on, offset))| {
            let mut features = features(number, on);
            let own = (0..100 + 6 * number).map(|it| format!("string:{on} message {it}"));
            features
                .views
                .insert(View::Strings, own.chain((0..9).map(|it| format!("string:common text {it}"))).collect());
            features.views.insert(View::Arguments, [format!("argument:version,{}", 590 + number + offset)].into());
            build(&format!("{prefix}{number}"), &features, Build::on(on))
        })))
    };
    assert_eq!(edges(&ported(0)), "v0>v1 v1>v2 v2>v3");
    assert_eq!(families(&ported(2)), "v0 v1 v2 v3, w0 w1 w2 w3");
}

#[test]
fn the_tools_of_every_build_give_direction() {
    let builds = (0..6).cartesian_product([("v", ARM), ("w", X86)]);
    let mut study = of(builds.map(|(number, (prefix, on))| {
        let tools = (on == X86).then(|| Component::new("MSVC", &format!("14.{number}")));
        build(
            &format!("{prefix}{number}"),
            &features(5 - number, on),
            Build { toolchain: Vec::from_iter(tools), ..Build::on(on) },
        )
    }));
    assert_eq!(edges(&run(&mut study)), CHAIN);
}
