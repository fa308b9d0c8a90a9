//! Tables that mean something other than they seem to.

use itertools::Itertools;
use stemma::table::Doubt;

use super::{common, joined, links, open, prepare, run, simulation::Source};

/// The one doubt about a table, which its remedy ends, and the links that are left then.
fn remedied(table: &str) -> (Doubt, Vec<String>) {
    let mut study = open(table);
    let doubt = study.prepare().unwrap().preview.doubts.into_iter().exactly_one().unwrap();
    doubt.remedy(&mut study.setup.choices);
    assert_eq!(study.prepare().unwrap().preview.doubts, []);
    (doubt, links(&run(&study)))
}

#[test]
fn a_code_in_the_same_rows_of_several_columns_is_noticed() {
    let (doubt, links) = remedied(&Source::new(0).table("a,b,c", 400, 0.0, |source| {
        let row = vec![source.normal(), source.normal(), source.between(1.0, 6.0).floor()];
        if source.between(0.0, 1.0) < 0.1 { vec![-99.0; 3] } else { row }
    }));
    assert_eq!(doubt.to_string(), "-99 looks like a code for a missing cell in a, b, c.");
    assert!(links.is_empty());
    let ages =
        Source::new(0).table("a,b", 400, 0.0, |source| vec![source.between(60.0, 100.0).floor(), source.normal()]);
    assert_eq!(prepare(ages, |_| ()).preview.doubts, []);
}

#[test]
fn counts_with_a_slip_or_another_name_are_noticed() {
    let table = |name: &str, first: &str| {
        let rows = (0..16).map(|row| {
            let cough = if row == 0 { first } else { ["absent", "present"][row % 2] };
            let count = row + if row % 2 == row / 2 % 2 { 900 } else { 300 };
            format!("{},{},{cough},{count}\n", ["w", "x", "y", "z"][row / 4], ["no", "yes"][row / 2 % 2])
        });
        format!("a,b,c,{name}\n{}", rows.collect::<String>())
    };
    let (doubt, links) = remedied(&table("Freq", "absent."));
    assert_eq!((doubt.options().as_str(), links), ("--merge 'c=absent, absent.'", vec!["bc".to_owned()]));
    assert_eq!(remedied(&table("total", "absent")), (Doubt::Counts("total".into()), vec!["bc".to_owned()]));
}

#[test]
fn the_indicators_of_one_category_are_noticed() {
    let (doubt, _) = remedied(&Source::new(0).table("r_n,r_e,r_s,x,y", 200, 0.0, |source| {
        let region = source.between(0.0, 4.0).floor();
        [0.0, 1.0, 2.0]
            .map(|own| f64::from(own == region))
            .into_iter()
            .chain([source.normal(), source.normal()])
            .collect()
    }));
    assert_eq!(doubt, Doubt::Indicators(["r_n", "r_e", "r_s"].map(String::from).to_vec()));
}

#[test]
fn a_question_that_does_not_apply_keeps_its_link() {
    for is_measured in [false, true] {
        let text = Source::new(0).table("a,b,c", 300, 0.0, |source| {
            let a = source.logistic(0.0);
            let b = if is_measured { source.normal() } else { source.logistic(0.0) };
            vec![a, if a == 0.0 { f64::NAN } else { b }, source.normal()]
        });
        let outcome = run(&open(text));
        assert!(links(&outcome) == ["ab"] && joined(&outcome, "a", "b") > 0.99 && outcome.imputations == 0);
        assert!(outcome.notes.iter().any(|note| note.ends_with("read as not applying there: b.")));
    }
}

#[test]
fn null_is_missing_in_every_column_or_in_none() {
    let missing =
        |table: &str| prepare(table, |_| ()).preview.columns.iter().map(|column| column.missing).collect_vec();
    assert_eq!(missing("a,b\nx,u\nNULL,v\ny,NULL\n"), [1, 1]);
    assert_eq!(missing("a,b\n1,u\nnull,v\n2,null\n"), [1, 1]);
    assert_eq!(missing("a,b\npresent,u\nnull,v\npresent,null\n"), [0, 0]);
}

#[test]
fn a_remark_below_the_last_row_is_passed_over_and_a_cut_row_is_not() {
    assert_eq!(prepare("a,b,c\nx,1,2\ny,2,1\nx,2,2\nn = 3\n", |_| ()).preview.rows, 3);
    assert!(common::content("table.csv", "a,b,c\nx,1,2\ny,2,1\nx,2,2\ny\n").is_err());
}

#[test]
fn summaries_and_other_packages_files_are_refused_by_name() {
    let files: [(&[u8], &str); 5] = [
        (b",a,b,c\na,1,0.5,0.2\nb,0.5,1,0.4\nc,0.2,0.4,1\n", "a correlation matrix"),
        (b"400\na\tb\tc\td\n2.5\n0.5\t1.5\n0.2\t0.4\t3.1\n0.1\t0.3\t0.9\t1.2\n", "a covariance matrix"),
        (b"$FL2@(#) SPSS DATA FILE\0\0", "an SPSS file"),
        (b"X\n\0\0\0\x03\0\x04", "an R data file"),
        (b"PAR1\x15\x04\0", "a Parquet file"),
    ];
    for (bytes, kind) in files {
        let refusal = common::content("table", bytes).unwrap_err().to_string();
        assert!(refusal.contains(kind), "{refusal}");
    }
    let crossed = prepare("hair,brown,blue\nblack,68,20\nred,26,17\nblond,7,94\n", |_| ());
    assert!(crossed.preview.problem.unwrap().contains("a two-way table"));
}
