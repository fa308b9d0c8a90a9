//! A table of counts gives the result of the rows that it stands for.

use itertools::Itertools;
use stemma::table::{ColumnKind, Treatment};

use super::{asia_csv, open, prepare, run};

/// Asia's distinct rows, each with its count under `name`.
fn counted(rows: &str, name: &str) -> String {
    let (header, body) = rows.split_once('\n').unwrap();
    format!(
        "{header},{name}\n{}",
        body.lines().sorted().dedup_with_count().map(|(count, row)| format!("{row},{count}\n")).join("")
    )
}

#[test]
fn counts_are_recognised_and_named() {
    let rows = asia_csv(1000);
    let expected = run(&open(&rows));
    for name in ["Freq", "count", "N"] {
        let found = run(&open(counted(&rows, name) + "yes,yes,yes,yes,yes,yes,yes,yes,0\n,,,,,,,,-\n"));
        assert_eq!((found.rows, &found.posterior), (1000, &expected.posterior));
        assert_eq!(found.notes, [format!("Read as the number of times that each row was observed: {name}.")]);
    }
    let mut study = open(counted(&rows, "people"));
    assert!(run(&study).posterior.names.contains(&"people".to_owned()));
    study.setup.choices.treat("people", Treatment::Counts);
    assert_eq!(run(&study).posterior, expected.posterior);
    study.setup.choices.column("asia").set_dropped(true);
    assert_eq!(run(&study).rows, 1000);
}

#[test]
fn a_bad_count_is_refused_and_does_not_make_a_variable_of_the_rest() {
    for (name, cell) in [("Freq", ""), ("Freq", "0.25"), ("count", "NA")] {
        let table = counted(&asia_csv(1000), name) + &format!("yes,yes,yes,yes,yes,yes,yes,yes,{cell}\n");
        assert!(prepare(table, |_| ()).preview.problem.unwrap().contains("is not a whole number of observations"));
    }
}

#[test]
fn an_observed_count_stays_a_variable() {
    let sprays = (0..72).map(|row| format!("{},{},{}\n", row % 6, row / 36, row * 7 % 23)).join("");
    assert_eq!(prepare(format!("spray,field,count\n{sprays}"), |_| ()).preview.rows, 72);
    // Among so many columns, no two people would answer alike.
    let answers = (0..40_u64).map(|row| {
        (0..30).map(|bit| row.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (30 + bit) & 1).chain([row % 7]).join(",") + "\n"
    });
    let survey =
        format!("{},frequency\n{}", (0..30).map(|bit| format!("q{bit}")).join(","), answers.collect::<String>());
    assert_eq!(prepare(survey, |_| ()).preview.rows, 40);
    let chosen =
        prepare(counted(&asia_csv(1000), "Freq"), |choices| choices.column("Freq").treat(Treatment::Measurements));
    assert_eq!(chosen.preview.columns[8].kind, ColumnKind::Measurements);
}

#[test]
fn counts_are_read_as_people_write_them_or_refused_with_the_cause() {
    let table = |last: &str| {
        prepare(format!(";a;b;Freq\n1;x;x;1.000\n2;x;y;20\n3;y;x;3\n4;y;y;{last}\n"), |choices| {
            choices.treat("Freq", Treatment::Counts)
        })
        .preview
    };
    assert_eq!((table("1.500").rows, table("7").rows), (2523, 1030));
    for (last, cause) in
        [("-1", "\"-1\" on line 5 is not a whole"), ("", "on line 5"), ("9000000", "over the limit of 2000000 rows")]
    {
        let problem = table(last).problem.unwrap();
        assert!(problem.contains("column \"Freq\"") && problem.contains(cause), "{problem}");
    }
}

#[test]
fn shares_and_running_totals_of_the_counts_are_no_variables() {
    let table = "smoker,cough,Frequency,Percent,Cumulative Frequency,share_of_income\n\
        yes,yes,90,30.0%,90,1\nyes,no,30,10.0%,120,1\nno,yes,20,6.7%,140,1\nno,no,160,53.3%,300,1\n\
        yes,yes,0,0.0%,300,2\nno,no,1,0.3%,301,2\nno,yes,100,33.3%,401,2\n";
    for is_chosen in [false, true] {
        let preview =
            prepare(table, |choices| _ = is_chosen.then(|| choices.treat("Frequency", Treatment::Counts))).preview;
        assert_eq!(preview.variables().map(|column| &column.name).join(" "), "smoker cough share_of_income");
        assert_eq!(preview.rows, 401);
        assert!(preview.notes()[0].ends_with("of the counts: Percent, Cumulative Frequency."), "{:?}", preview.notes());
    }
}

#[test]
fn a_ranking_of_combinations_of_many_columns_is_read_as_counts() {
    let row = |row: u64| {
        let answers = (0..30).map(|bit| row.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (30 + bit) & 1);
        answers.chain([5_u64.saturating_sub(row).max(1)]).join(",") + "\n"
    };
    let table = format!("{},count\n{}", (0..30).map(|bit| format!("q{bit}")).join(","), (0..40).map(row).join(""));
    assert_eq!(prepare(table, |_| ()).preview.rows, 50);
}
