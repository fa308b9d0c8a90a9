//! What each column is taken for, and the choices that change it.

use itertools::Itertools;
use stemma::table::{Aside, Choices, ColumnKind, ColumnPreview, DecimalMark, TableError, Treatment};

use super::prepare;

/// The preview of a column `x` with these cells, beside two ordinary columns.
fn column_named(
    name: &str,
    cells: impl IntoIterator<Item = impl ToString>,
    choose: impl FnOnce(&mut Choices),
) -> ColumnPreview {
    let rows =
        cells.into_iter().enumerate().map(|(row, cell)| format!("{};{};{}\n", row % 2, row % 3, cell.to_string()));
    prepare(format!("a;b;{name}\n{}", rows.collect::<String>()), choose).preview.columns.remove(2)
}

fn column(cells: impl IntoIterator<Item = impl ToString>, choose: impl FnOnce(&mut Choices)) -> ColumnPreview {
    column_named("x", cells, choose)
}

fn states(column: &ColumnPreview) -> Vec<(&str, usize)> {
    column.states.iter().map(|state| (state.name.as_str(), state.rows)).collect()
}

fn measurements() -> impl Iterator<Item = String> {
    (0..30).map(|row| format!("{}.5", row * 7 % 30))
}

#[test]
fn whole_numbers_are_states_up_to_eleven_values() {
    assert_eq!(column((0..44).map(|row| row % 11), |_| ()).states.len(), 11);
    assert_eq!(column((0..48).map(|row| row % 12), |_| ()).kind, ColumnKind::Measurements);
    assert_eq!(
        column((0..48).map(|row| row % 12), |choices| choices.bins = Some(3)).kind,
        ColumnKind::Binned(vec![3.0, 7.0])
    );
    let kept = column((0..48).map(|row| row % 12), |choices| choices.column("x").treatment = Treatment::States);
    assert_eq!(states(&kept)[9..], [("9", 4), ("10", 4), ("11", 4)]);
}

#[test]
fn continuous_columns_get_quantile_bins_or_the_users_cuts() {
    assert_eq!(states(&column(measurements(), |_| ())), [("≤ 9.5", 10), ("(9.5, 19.5]", 10), ("> 19.5", 10)]);
    assert_eq!(column(measurements(), |choices| choices.bins = Some(2)).kind, ColumnKind::Binned(vec![14.5]));
    let cut = column(measurements(), |choices| choices.column("x").treatment = Treatment::Cuts(vec![2.5, 25.0]));
    assert_eq!(states(&cut), [("≤ 2.5", 3), ("(2.5, 25]", 22), ("> 25", 5)]);
}

#[test]
fn a_column_of_mostly_one_value_still_gets_all_its_bins() {
    for heap in ["0", "100"] {
        let binned = column(measurements().chain(std::iter::repeat_n(heap.to_owned(), 200)), |_| ());
        assert_eq!(binned.states.len(), 3, "{heap}");
    }
}

#[test]
fn identifiers_and_constants_are_set_aside() {
    let aside = ColumnKind::SetAside;
    assert_eq!(column((0..30).map(|row| 500 + row * 7 % 30), |_| ()).kind, aside(Aside::Identifier));
    assert_eq!(column((0..30).map(|row| format!("R_{row}")), |_| ()).kind, aside(Aside::Identifier));
    assert_eq!(column_named("patientId", (0..30).map(|row| row * row / 2), |_| ()).kind, aside(Aside::Identifier));
    assert_eq!(column((0..30).map(|row| format!("remark {}", row % 25)), |_| ()).kind, aside(Aside::FreeText));
    assert_eq!(column(["yes", "Yes", "", "yes"], |_| ()).kind, aside(Aside::Constant));
    assert_eq!(column(["NA", "", "NA"], |_| ()).kind, aside(Aside::Empty));
    // Incomes differ from row to row too, and an identity is no identifier.
    assert!(column((0..30).map(|row| 20_000 + row * row), |_| ()).is_used());
    assert!(column_named("party_id", (0..30).map(|row| row % 7), |_| ()).is_used());
}

#[test]
fn none_and_null_are_states_among_words_and_gaps_among_measurements() {
    let words = column(["None", "null", "mild", "NA", "", "None", "#N/A"], |_| ());
    assert_eq!((states(&words), words.missing), (vec![("mild", 1), ("None", 2), ("null", 1)], 3));
    assert_eq!(column(measurements().chain(["None".into(), "-".into()]), |_| ()).missing, 2);
    let regions = column(["NA", "EU", "NA"], |choices| choices.real_states = ["NA".into()].into());
    assert_eq!(states(&regions), [("EU", 1), ("NA", 2)]);
}

#[test]
fn codes_can_be_marked_as_missing_and_states_merged() {
    let coded = column(["1", "2", "99", "99.0", "3", "1"], |choices| {
        choices.missing_codes.insert("99".into());
        choices.column("x").merges.push(vec!["2".into(), "3".into()]);
    });
    assert_eq!((states(&coded), coded.missing), (vec![("1", 2), ("2 + 3", 2)], 2));
    let mistyped = column(["1", "2", "3"], |choices| choices.column("x").merges.push(vec!["2".into(), "4".into()]));
    assert!(mistyped.summary().starts_with("\"4\" is not one of its states"));
}

#[test]
fn case_is_meaning_in_genotypes_and_on_request() {
    assert_eq!(column(["AA", "Aa", "aa", "AA"], |_| ()).states.len(), 3);
    assert_eq!(
        column(["mM", "MM", "mm", "M", "m", "M"], |choices| choices.column("x").match_case = true).states.len(),
        5
    );
    let answers = column(["no", "No", "no", "very  much", "very much"], |_| ());
    assert_eq!((answers.states.len(), answers.respelt), (2, 2));
}

#[test]
fn a_word_among_measurements_stops_the_run_until_it_is_settled() {
    let cells = || measurements().chain(["about 3".to_owned()]);
    assert!(column(cells(), |_| ()).summary().starts_with("\"about 3\" on line 32 is not a number"));
    assert_eq!(column(cells(), |choices| choices.column("x").missing_codes = ["about 3".into()].into()).missing, 1);
    let table = format!("a,x\n{}", cells().enumerate().map(|(row, cell)| format!("{},{cell}\n", row % 2)).join(""));
    assert!(matches!(prepare(table, |_| ()).table, Err(TableError::Column { name, .. }) if name == "x"));
}

#[test]
fn a_mark_that_could_be_either_is_asked_about_only_when_it_matters() {
    let cells = || (0..20).map(|row| if row < 10 { format!("{}", 900 + row * 3) } else { format!("1,0{row}") });
    assert!(column(cells(), |_| ()).summary().contains("choose the decimal mark"));
    let first_state = |mark| column(cells(), |choices| choices.decimal_mark = Some(mark)).states.remove(0).name;
    assert_eq!([DecimalMark::Point, DecimalMark::Comma].map(first_state), ["≤ 918", "≤ 1.016"]);
    assert!(column((10..30).map(|row| format!("1,{row}0")), |_| ()).is_used());
}

#[test]
fn a_table_without_two_variables_says_what_became_of_its_columns() {
    let error = prepare("a,b,c\nx,1,\nx,2,\n", |_| ()).table.unwrap_err().to_string();
    assert!(error.ends_with("set aside as constant: a; set aside as empty: c"), "{error}");
}

#[test]
fn a_numbering_is_an_identifier_with_gaps_in_it_or_a_missing_code_among_it() {
    let table = |name: &str, step: usize| {
        let rows = (1..400).filter(|row| row % 37 != 0).map(|row| format!("{},{},{}\n", row * step, row % 2, row % 3));
        let preview = prepare(format!("{name},a,b\n{}", rows.collect::<String>()), |choices| {
            _ = choices.missing_codes.insert("99".into())
        })
        .preview;
        (preview.columns[0].kind.to_string(), preview.missing_cells)
    };
    assert_eq!(
        [table("Nr", 1), table("Respondent", 1001)],
        [(); 2].map(|()| ("set aside: an identifier".to_owned(), 0))
    );
    assert_eq!(table("income", 1001).0, "measurements");
}

#[test]
fn a_column_of_ticks_has_two_states_and_no_gaps() {
    let preview = prepare("a,cough,Fever,note\n1,x,,\n2,,Fever,late\n1,X,,\n2,,,\n1,NA,,\n", |_| ()).preview;
    assert_eq!(preview.columns[1].summary(), "(empty): 2 · x: 2");
    assert_eq!((preview.columns[2].summary().as_str(), preview.missing_cells), ("(empty): 4 · Fever: 1", 1));
    assert!(
        preview.notes().contains(&"Read as ticked or empty: cough, Fever.".to_owned()) && !preview.columns[3].is_used()
    );
    assert!(["1", "1.0"].iter().all(|tick| column([tick, "", tick, "", tick], |_| ()).is_ticks));
}

#[test]
fn rows_that_are_left_out_leave_no_state_behind() {
    let (whole, rest) = ("sex,smoker,brand\nm,yes,A\nf,yes,B\nm,yes,B\nf,yes,A\n", "x,no,\nm,no,\n");
    let left = prepare(format!("{whole}{rest}"), |choices| choices.gaps = stemma::table::Gaps::DropRows);
    let clean = prepare(whole, |_| ());
    assert_eq!(left.table, clean.table);
    let seen = |preview: &stemma::table::Preview| {
        preview.columns.iter().map(|column| (column.kind.clone(), column.summary())).collect::<Vec<_>>()
    };
    assert_eq!(seen(&left.preview), seen(&clean.preview));
}

#[test]
fn a_code_among_measurements_or_bins_shows() {
    let table = format!(
        "age,b\n{}99,0\n99,1\n",
        (0..60).map(|row| format!("{},{}\n", 20 + row / 2, row % 2)).collect::<String>()
    );
    for bins in [None, Some(3)] {
        let summary = prepare(&table, |choices| choices.bins = bins).preview.columns[0].summary();
        assert!(summary.contains("20: 2 · 21: 2 · 22: 2 … 48: 2 · 49: 2 · 99: 2"), "{summary}");
    }
}

#[test]
fn dropping_a_column_and_keeping_it_again_keeps_its_choices() {
    let mut choices = stemma::table::Choices::default();
    choices.column("age").treat(Treatment::Cuts(vec![18.0, 40.0, 65.0]));
    choices.column("age").merges.push(vec!["≤ 18".into(), "> 65".into()]);
    let before = choices.clone();
    [true, true, false, false].into_iter().for_each(|is_dropped| choices.column("age").set_dropped(is_dropped));
    assert_eq!(choices, before);
    // A merged bin may be empty.
    let merged = prepare("age,b\n10,x\n20,y\n50,x\n", |own| *own = before).preview;
    assert_eq!(merged.columns[0].states.len(), 3, "{:?}", merged.problem);
    choices.column("age").treat(Treatment::Quantiles(4));
    assert!(choices.column("age").merges.is_empty());
}

#[test]
fn typed_cuts_follow_the_decimal_mark_of_the_table() {
    let [commas, points] =
        ["age;bmi\n30;22,5\n41;30,1\n", "age,bmi\n30,22.5\n41,30.1\n"].map(|table| prepare(table, |_| ()).preview);
    let cuts = |preview, column, text| stemma::table::parse_cuts(text, preview, column);
    for (text, expected) in [
        ("18,5", vec![18.5]),
        ("0,5", vec![0.5]),
        ("18,5; 25", vec![18.5, 25.0]),
        ("25, 18,5", vec![18.5, 25.0]),
        ("18.5, 25", vec![18.5, 25.0]),
        ("18,25,30", vec![18.0, 25.0, 30.0]),
    ] {
        assert_eq!(cuts(&commas, "bmi", text), Ok(expected), "{text}");
    }
    assert_eq!(cuts(&commas, "age", "18,65"), Ok(vec![18.0, 65.0]));
    assert!(cuts(&commas, "bmi", "18,65").unwrap_err().contains("write 18.65 or 18; 65"));
    assert_eq!(cuts(&points, "bmi", "18,5"), Ok(vec![5.0, 18.0]));
    assert_eq!(cuts(&points, "bmi", " "), Err("give at least one cut".to_owned()));
}

#[test]
fn full_width_letters_are_the_same_state() {
    assert_eq!(states(&column(["yes", "ｙｅｓ", "yes", "no"], |_| ())), [("no", 1), ("yes", 3)]);
}
