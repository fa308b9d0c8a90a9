//! The user's choices for a table: how they are typed, and how they outlast other choices, sheets and files.

use itertools::Itertools;
use stemma::{
    analysis::{
        Disclosure, Notice, Study,
        discover::{DiscoverStudy, Edit, GraphKind},
    },
    table::{Choices, Gaps, Prepared, Treatment, parse_list, spell_list},
};

use super::{give, grids::spreadsheet, open, prepare, run};

#[test]
fn a_list_is_split_as_people_type_it() {
    for (text, values) in [
        ("98, 99", &["98", "99"][..]),
        ("98; 99", &["98", "99"]),
        ("98,99", &["98", "99"]),
        ("98 -99", &["98", "-99"]),
        ("9,9; 99,9", &["9,9", "99,9"]),
        ("97, 98; no answer", &["97", "98", "no answer"]),
        ("9 999", &["9 999"]),
        ("\"a; b\", \"1 2\", \"c, d\"", &["a; b", "1 2", "c, d"]),
    ] {
        let parsed = parse_list(text);
        assert_eq!(parsed, values, "{text}");
        assert_eq!(parse_list(&spell_list(&parsed)), values, "{text}");
    }
}

#[test]
fn a_missing_code_that_no_cell_has_is_told_of() {
    let preview = prepare("a,b\n1,x\n2,y\n99.0,Refused\n1,y\n2,x\n", |choices| {
        choices.missing_codes = parse_list("98; 99; refused").into_iter().collect();
        choices.column("a").missing_codes.insert("x".to_owned());
    })
    .preview;
    assert_eq!(preview.unused_codes, ["98", "x"]);
    assert!(preview.warning().unwrap().starts_with("No cell is \"98\" or \"x\""));
}

/// The state `rare` is only in a row with a gap.
const ANSWERS: &str = "answer,vote\nagree,y\nagree,n\nrare,\nunsure,y\nno,n\nno,y\nrefused,n\n";

fn merging(merges: &[&[&str]], choose: impl FnOnce(&mut Choices)) -> Prepared {
    prepare(ANSWERS, |choices| {
        choices.column("answer").merges =
            merges.iter().map(|merge| merge.iter().map(ToString::to_string).collect()).collect();
        choose(choices);
    })
}

fn states(prepared: Prepared) -> Vec<String> {
    prepared.table.unwrap().variables.swap_remove(0).states
}

#[test]
fn a_merge_outlasts_the_loss_of_one_of_its_states() {
    let (once, twice): (&[&str], &[&str]) = (&["agree", "rare"], &["agree + rare", "unsure"]);
    let drop_rows = |choices: &mut Choices| choices.gaps = Gaps::DropRows;
    assert_eq!(states(merging(&[once, twice], |_| ())), ["agree + rare + unsure", "no", "refused"]);
    assert_eq!(states(merging(&[once], drop_rows)), ["agree", "no", "refused", "unsure"]);
    assert_eq!(states(merging(&[once, twice], drop_rows)), ["agree + unsure", "no", "refused"]);
    let without = |state| states(merging(&[once], |choices| choices.column("answer").mark_missing(state)));
    assert_eq!(without("rare"), ["agree", "no", "refused", "unsure"]);
    assert_eq!(without("agree + rare"), ["no", "refused", "unsure"]);
    let mistyped = merging(&[&["agree", "rar"]], |_| ()).preview.problem.unwrap();
    assert!(mistyped.contains("\"rar\" is not one of its states"), "{mistyped}");
}

fn survey() -> DiscoverStudy {
    let mut study = open("age,Smoker,site\n1,y,a\n2,n,b\n99,y,a\n");
    study.setup.choices.missing_codes.insert("99".to_owned());
    study.setup.choices.column("Smoker").match_case = true;
    study.setup.choices.column("site").treat(Treatment::Drop);
    study
}

#[test]
fn choices_stay_for_the_columns_that_a_new_table_has_and_the_rest_are_named() {
    let mut study = survey();
    let notices = give(&mut study, &[("later.csv", "region,age,smoker\nN,1,y\nS,2,n\nN,99,y\n")]);
    assert_eq!(study.prepare().unwrap().preview.missing_cells, 1);
    assert_eq!(study.setup.choices.columns.keys().collect_vec(), ["smoker"]);
    assert!(matches!(&notices[1], Notice::Removed(message) if message.ends_with("were removed: site.")), "{notices:?}");
    assert!(matches!(&notices[2], Notice::Note(message) if message.contains("apply to later.csv too")), "{notices:?}");

    let mut study = survey();
    let notices = give(&mut study, &[("other.csv", "score,grade\n99,a\n98,b\n")]);
    assert_eq!(study.setup.choices, Choices::default());
    assert!(matches!(&notices[1], Notice::Removed(message) if message.contains("none of the earlier")), "{notices:?}");
}

#[test]
fn a_known_graph_is_not_compared_with_a_sheet_that_it_does_not_fit() {
    let mut study = open(spreadsheet());
    let (data, graph) = (study.setup.choices.sheet, format!("parent,child\n{}\n", study.columns()[..2].join(",")));
    give(&mut study, &[("truth.csv", &graph)]);
    for (sheet, fits) in [(data, true), (0, false), (data, true)] {
        study.apply(Edit::Choices(Choices { sheet, ..Choices::default() })).unwrap();
        study.record(run(&study));
        assert!(study.table_name(sheet).contains(&study.outline().unwrap().name));
        assert_eq!(study.known_graph_misfit().is_none(), fits);
        for study in [&study, &study.for_sharing(&Disclosure::default())] {
            assert_eq!(study.comparison(GraphKind::Links, false).is_some(), fits);
        }
    }
}
