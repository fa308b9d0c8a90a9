//! The short cuts that large cases need change no result.

use itertools::Itertools;
use serde_json::json;
use stemma::{
    analysis::{
        Analysis, Area, Study,
        lineage::{Edit, LineageStudy},
    },
    import::Item,
    saved,
    workspace::demo,
};

use super::{
    common::items,
    support::{dated, edges, failure, program, run, study},
};

fn programs() -> Vec<Vec<Item>> {
    let paths = ["bytecode/ledger-v1.exe", "native/mingw.exe", "scripts/js-plain.txt", "bytecode/ledger-v2.exe"];
    paths.into_iter().map(|path| items(&path.replace('/', "-"), program(path))).collect()
}

#[test]
fn programs_count_the_same_by_their_numbers_as_spelt_out() {
    for mut study in [study(programs()), LineageStudy::clone(&demo(Area::Lineage).lineage)] {
        let by_numbers = run(&mut study);
        // With any mark, every program is spelt out.
        study.apply(Edit::Mark("string:no program has this".into(), Some(true))).unwrap();
        let spelt = run(&mut study);
        assert!(!spelt.shared.is_empty());
        assert_eq!((spelt.estimate, spelt.shared), (by_numbers.estimate, by_numbers.shared));
    }
}

#[test]
fn a_sample_that_is_added_to_a_saved_case_gives_the_result_of_a_fresh_run() {
    let mut files = programs();
    let (fresh, last) = (run(&mut study(files.clone())), files.pop().unwrap());
    let mut earlier = study(files);
    run(&mut earlier);
    let reopened = saved::read(&saved::write(&Analysis::of(earlier))).unwrap().unwrap();
    let mut grown = LineageStudy::clone(&reopened.lineage);
    assert_eq!(failure(&mut grown, last), None);
    assert_eq!(run(&mut grown), fresh);
}

#[test]
fn versions_may_share_more_attributes_than_two_bytes_count() {
    let line = |(index, size): (usize, usize)| json!({"id": format!("v{index}"), "attributes": (0..size).map(|it| format!("a{it}")).collect_vec()});
    let lines = [65_500, 65_600, 65_700].into_iter().enumerate().map(line).join("\n");
    assert_eq!(edges(&run(&mut study([items("versions.jsonl", lines), dated(0..3)]))), "v0>v1 v1>v2");
}
