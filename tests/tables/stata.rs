//! Stata's files. pandas wrote those here, in the formats of Stata 10 and 14.

use itertools::Itertools;

use super::{common, prepare};

const FILES: [&[u8]; 2] =
    [include_bytes!("../fixtures/inputs/survey-114.dta"), include_bytes!("../fixtures/inputs/survey-118.dta")];

#[test]
fn labels_name_the_states_and_missing_values_are_gaps() {
    for file in FILES {
        let columns = prepare(file, |_| ()).preview.columns;
        let states = |index: usize| columns[index].states.iter().map(|state| state.name.as_str()).join("|");
        assert_eq!(columns.iter().map(|column| &column.name).join(","), "mood,region,trust,weight,town");
        assert_eq!((states(0), columns[0].missing), ("poor|fair|good".to_owned(), 2));
        assert_eq!(states(1), "north|south|west");
        assert_eq!(states(2), "1|2|3|4|5");
        assert_eq!((columns[3].extremes[0].name.as_str(), columns[3].missing), ("60.1", 1));
        assert_eq!(states(4), "Bern|Zürich");
    }
}

#[test]
fn a_file_that_is_cut_short_is_refused_as_damaged() {
    for file in FILES {
        let refusal = common::content("survey.dta", &file[..file.len() / 2]).unwrap_err().to_string();
        assert!(refusal.contains("Stata file"), "{refusal}");
    }
}
