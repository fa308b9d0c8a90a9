//! Cells and names that are written in more than one way.

use stemma::{import::Content, table::MISSING};

use super::{common, give, open, prepare};

/// The states of the first column, and how many of its cells are missing.
fn first_column(cells: &[&str]) -> (Vec<String>, usize) {
    let rows = cells.iter().cycle().zip(["x", "y"].iter().cycle()).take(cells.len() * 4);
    let text: String = rows.map(|(cell, other)| format!("{cell}\t{other}\n")).collect();
    let prepared = prepare(format!("a\tb\n{text}"), |_| {});
    let variable = &prepared.table.unwrap().variables[0];
    (variable.states.clone(), variable.cells.iter().filter(|&&cell| cell == MISSING).count())
}

#[test]
fn composed_and_decomposed_accents_are_one_state() {
    assert_eq!(first_column(&["cafe\u{301}", "café", "tea"]).0, ["café", "tea"]);
}

#[test]
fn a_belief_finds_its_column_however_the_accent_is_encoded() {
    for priors in ["kind,from,to\nforbid,the\u{301},âge\n", "/knowledge\nforbiddirect\nthe\u{301} âge\n"] {
        let mut study = open(format!("thé,a\u{302}ge\n{}", "x,u\ny,v\n".repeat(5)));
        assert_eq!(give(&mut study, &[("priors", priors)]), []);
        assert_eq!(study.setup.priors.statements[0].to_string(), "thé → âge is forbidden");
    }
}

#[test]
fn a_networks_names_are_composed() {
    let bif = "variable e\u{301} { type discrete [2] { a, b }; }\nprobability (é) { table 0.5, 0.5; }";
    let Ok(Content::Network(network)) = common::content("network", bif) else { panic!("not read") };
    assert_eq!(network.names(), ["é"]);
}

#[test]
fn full_width_digits_are_numbers_and_superscripts_are_not() {
    assert_eq!(first_column(&["１０２", "102", "10²"]).0.len(), 2);
}

#[test]
fn a_star_is_a_missing_cell_except_among_ratings() {
    assert_eq!(first_column(&["0.1", "0.2", "*", "0.3", "0.4"]).1, 4);
    assert_eq!(first_column(&["no", "yes", "*"]), (vec!["no".to_owned(), "yes".to_owned()], 4));
    assert_eq!(first_column(&["*", "**", "***"]).1, 0);
}
