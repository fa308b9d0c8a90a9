use std::collections::BTreeSet;

use stemma::{
    analysis::{
        Study,
        lineage::{DateSource, Edit, LineageStudy},
    },
    import::{
        Content, ReadError,
        timestamp::{DateError, Hints, Order, parse, parse_column, parse_typed},
    },
    sample::Mark,
    saved,
};

use super::{
    common::{content, items, options},
    support::{STUB, dated, edges, failure, listed, node, portable_executable, run, study},
};

#[test]
fn dates_are_read_as_people_write_them() {
    let days =
        "2024-03-31|2024/3/31|20240331|31.03.2024|31/3/2024|03/31/2024|31 March 2024|Mar 31st, 2024|31-Mar-24|45382";
    let times = "2024-03-31T14:30:00Z|2024-03-31 16:30:00.25+02:00|3/31/2024 2:30 PM|Sun, 31 Mar 2024 09:30:00 -0500|\
        Sun Mar 31 14:30:00 UTC 2024|1711895400|1711895400000|0x66097368|20240331T143000Z";
    for (texts, meant) in [(days, "2024-03-31T00:00:00Z"), (times, "2024-03-31T14:30:00Z")] {
        texts.split('|').for_each(|text| assert_eq!(parse(text).map(String::from).as_deref(), Ok(meant), "{text}"));
    }
    for text in ["24", "2024-13", "2024-02-30", "2024-03 14:30", "soon", "31 March 2024 14:30 PST", "2024-03-31 25:00"]
    {
        assert_eq!(parse(text), Err(DateError::Unreadable(text.to_owned())));
    }
}

#[test]
fn day_and_month_are_settled_over_a_column_or_refused() {
    let first = |cells: &[&str]| parse_column(cells, Hints::default()).map(|dates| String::from(dates[0].unwrap()));
    assert_eq!(first(&["03/04/2024", "", "25/04/2024"]).unwrap(), "2024-04-03T00:00:00Z");
    assert_eq!(first(&["03/04/2024", "unknown", "04/25/2024"]).unwrap(), "2024-03-04T00:00:00Z");
    assert!(matches!(first(&["03/04/2024", "2024-04-25"]), Err((0, DateError::Ambiguous(..)))));
    assert!(matches!(first(&["25/04/2024", "04/25/2024"]), Err((1, DateError::Mixed(_)))));
    assert!(content("dates.csv", "sample,date\na,\n").unwrap_err().to_string().contains("has no dates"));
    let refusal = content("dates.csv", "sample,date\na,2024-01-01\nb,01/02/2024\n").unwrap_err().to_string();
    assert!(
        refusal.starts_with("line 3: \"01/02/2024\" is ambiguous, as it could be 2024-01-02 or 2024-02-01"),
        "{refusal}"
    );
}

#[test]
fn an_edit_overrules_a_file_which_overrules_the_header_and_then_the_first_sighting() {
    let mut study = study([items("a.exe", portable_executable(1_600_000_000, &[(".text", STUB)]))]);
    std::sync::Arc::make_mut(&mut study.samples)[0].first_seen = parse("2019-01-01").ok();
    let date = |study: &mut LineageStudy| run(study).versions[0].date.map(|date| (date.source, date.text()));
    assert_eq!(date(&mut study), Some((DateSource::Header, "2020-09-13 12:26:40".to_owned())));
    assert_eq!(run(&mut study).suspicion(0), Some("the header is later than the first sighting"));

    let by_hash = format!("sample,date\n{},2018-01-01", study.samples[0].hashes[0].to_uppercase());
    assert_eq!(failure(&mut study, items("dates.csv", by_hash)), None);
    assert_eq!(date(&mut study), Some((DateSource::File, "2018-01-01".to_owned())));
    Study::apply(&mut study, Edit::Date("a.exe".to_owned(), parse("2017-01-01").ok())).unwrap();
    assert_eq!(date(&mut study), Some((DateSource::Edit, "2017-01-01".to_owned())));
    Study::apply(&mut study, Edit::UseDates(false)).unwrap();
    assert_eq!(date(&mut study), None);
}

#[test]
fn a_forged_date_is_suspect_and_moves_no_edge() {
    let parents = [0, 1, 2, 3, 4, 5, 6, 7, 8];
    let truth = edges(&run(&mut study([listed(&parents), dated(1..=10)])));
    assert_eq!(truth, "v0>v1 v1>v2 v2>v3 v3>v4 v4>v5 v5>v6 v6>v7 v7>v8 v8>v9");
    for (forged, year) in [(6, 0), (9, 0), (3, 20), (0, 20)] {
        let years = (0..10).map(|version| if version == forged { year } else { version + 1 });
        let outcome = run(&mut study([listed(&parents), dated(years)]));
        assert_eq!(edges(&outcome), truth, "v{forged}");
        let suspects: Vec<_> = (0..10).filter(|&node| outcome.suspicion(node).is_some()).collect();
        assert_eq!(suspects, [node(&outcome, &format!("v{forged}"))]);
    }
}

#[test]
fn dates_overrule_growth_and_equal_dates_say_nothing() {
    let versions = || listed(&[0, 1, 2, 3, 4, 5]);
    let backwards = run(&mut study([versions(), dated((0..7).rev())]));
    assert_eq!(edges(&backwards), "v1>v0 v2>v1 v3>v2 v4>v3 v5>v4 v6>v5");
    assert_eq!(run(&mut study([versions(), dated([3; 7])])).estimate, run(&mut study([versions()])).estimate);
}

#[test]
fn a_dates_file_that_cannot_be_meant_is_refused() {
    let report = |call: &str| format!("{call}() = 0\nexit(0) = ?\n");
    let mut study = study([items("a/run.log", report("fork")), items("b/run.log", report("kill"))]);
    let before = study.clone();
    for (rows, cause) in [
        ("run.log,2020-01-01", "line 2: \"run.log\" could mean"),
        ("a/run.log,2020-01-01\na/run.log,2021-01-01", "line 3: \"a/run.log\" has another date"),
        ("other,2020-01-01", "names none of these samples"),
    ] {
        let message = failure(&mut study, items("dates.csv", format!("sample,date\n{rows}"))).unwrap();
        assert!(message.starts_with("dates.csv: ") && message.contains(cause), "{message}");
        assert_eq!(study, before);
    }
}

#[test]
fn two_digit_years_are_settled_by_their_column_the_present_or_the_user() {
    let first = |cells: &[&str], order| {
        parse_column(cells, Hints { order, ..options().hints() }).map(|dates| dates[0].unwrap().day())
    };
    let both = ["2005-01-23", "2023-01-05"].map(String::from).to_vec();
    assert_eq!(first(&["23-01-05", "23-08-30"], None), Err((0, DateError::Ambiguous("23-01-05".into(), both))));
    assert_eq!(first(&["23-01-05", "31-03-24"], None).unwrap(), "2005-01-23");
    assert_eq!(first(&["3/4/24", "3/31/24"], None).unwrap(), "2024-03-04");
    for (order, day) in Order::ALL.into_iter().zip(["2005-04-03", "2005-03-04", "2003-04-05"]) {
        assert_eq!(first(&["03/04/05", "2024-01-01"], Some(order)).unwrap(), day);
    }
    for text in ["sample,date\na,23-01-05", r#"{"id": "a", "attributes": ["x"], "first_seen": "23-01-05"}"#] {
        assert!(matches!(content("file", text), Err(ReadError::DateOrder { .. })), "{text}");
    }
}

#[test]
fn a_date_may_be_known_to_the_year_or_the_month() {
    for (texts, meant) in [("2019", "2019"), ("2023-01|2023/01|01/2023|1.2023|Jan 2023|2023 January", "2023-01")] {
        texts.split('|').for_each(|text| assert_eq!(parse(text).unwrap().to_string(), meant));
    }
    // Neither the start nor the middle of these years and months would fit between their neighbours.
    let dates = ["2019-01-02", "2019", "2019-01-20", "2019-11-28", "2019-11", "2019", "2019-12-30", "2020"];
    let rows = dates.iter().enumerate().map(|(version, date)| format!("v{version},{date}\n"));
    let file = items("dates.csv", format!("sample,date\n{}", rows.collect::<String>()));
    let mut study = study([listed(&[0, 1, 2, 3, 4, 5, 6]), file]);
    let outcome = run(&mut study);
    assert_eq!(edges(&outcome), "v0>v1 v1>v2 v2>v3 v3>v4 v4>v5 v5>v6 v6>v7");
    assert!(outcome.estimate.wrong_date.iter().all(|&doubt| doubt < 0.2), "{:?}", outcome.estimate.wrong_date);
    assert_eq!(
        (0..8).map(|at| outcome.versions[node(&outcome, &format!("v{at}"))].date.unwrap().text()).collect::<Vec<_>>(),
        dates
    );
    let reopened = saved::read(crate::common::as_text(&study).as_bytes()).unwrap().unwrap();
    assert_eq!(reopened.lineage.result.as_deref(), Some(&outcome));
}

#[test]
fn a_typed_date_must_be_possible() {
    let typed = |text| parse_typed(text, options().now).map(|date| date.map(|date| date.to_string()));
    assert_eq!((typed("2027"), typed(" ")), (Ok(Some("2027".to_owned())), Ok(None)));
    for text in ["2204-01-05", "2027-01-03", "2028", "0204-01-05"] {
        assert!(matches!(typed(text), Err(DateError::Impossible(..))), "{text}");
    }
}

fn binaries(paths: &[&str]) -> LineageStudy {
    let binary = |(number, path)| items(path, portable_executable(0, &[(".text", STUB), (".data", &[number; 99])]));
    study((b'a'..).zip(paths.iter().copied()).map(binary))
}

/// Each sample's date from a file, whether that comes before or after the samples.
fn days(samples: &LineageStudy, file: &str) -> Vec<String> {
    let as_items = |sample: &stemma::sample::Sample| stemma::import::Item {
        path: sample.path.clone(),
        sha256: sample.sha256.clone(),
        content: Ok(Content::Samples(vec![sample.clone()])),
        table: None,
    };
    let (mut after, mut before) = (samples.clone(), study([items("dates", file)]));
    assert_eq!(failure(&mut after, items("dates", file)), None);
    assert_eq!(failure(&mut before, samples.samples.iter().map(as_items).collect()), None);
    assert_eq!(before.setup, after.setup);
    let outcome = run(&mut after);
    outcome
        .files
        .iter()
        .map(|file| outcome.versions[file.version].date.map(|date| date.period().day()).unwrap_or_default())
        .collect()
}

#[test]
fn repositories_give_dates_and_families() {
    let mut study = binaries(&["a.exe", "setup.exe", "loader.exe", "0123456789ab_0x400000.dmp"]);
    std::sync::Arc::make_mut(&mut study.samples)[2..].iter_mut().for_each(|sample| sample.marks.push(Mark::Dump));
    let [md5, _, sha256] = &study.samples[0].hashes[..] else { panic!() };
    let other = |start: &str| format!("{start:f<64}");
    let row = |day: u8, sha256: &str, name: &str, family: &str| {
        format!(r#""2023-04-0{day} 10:00:00", "{sha256}", "n/a", "me", "{name}", "exe", "{family}", "A, B, C", "n/a""#)
    };
    let bazaar = [
        "########################\n# Recent samples (CSV) #\n# Last updated: 2023-04-09 10:00:00 UTC, hourly #\n#".to_owned(),
        r#"# "first_seen_utc","sha256_hash","md5_hash","reporter","file_name","file_type_guess","signature","clamav","tlsh""#.to_owned(),
        row(1, sha256, "Invoice, March.exe", "Heron"),
        // Another file of the same name, then two that were dumped.
        row(2, &other("1"), "setup.exe", "n/a"),
        row(3, &other("2"), "loader.exe", "Egret"),
        row(4, &other("0123456789ab"), "x.exe", "n/a"),
        "# Number of entries: 4".to_owned(),
    ];
    let bazaar = bazaar.join("\r\n");
    assert_eq!(days(&study, &bazaar), ["2023-04-01", "", "2023-04-03", "2023-04-04"]);

    let object =
        format!(r#"{{"id": "{sha256}", "type": "file", "attributes": {{"first_submission_date": 1618343012}}}}"#);
    for file in [
        format!("sha256_hash,first_seen_utc\n{sha256},2021-04-13 19:43:32"),
        format!("sha256,md5,date\n,{md5},2021-04-13"),
        format!(r#"{{"data": {object}}}"#),
        format!(r#"{{"data": [{object}]}}"#),
        format!("[{object}]"),
        format!("{}\n{object}", object.replace(sha256, &other("3"))),
        "sample,date,family\na.exe,2021-04-13,Heron\nsetup.exe,,Egret".to_owned(),
    ] {
        assert_eq!(days(&study, &file), ["2021-04-13", "", "", ""], "{file}");
    }

    assert_eq!(failure(&mut study, items("recent.csv", &bazaar)), None);
    let outcome = run(&mut study);
    let labels = outcome.labels().into_iter().map(|(key, family)| format!("{} {family}", study.namer()(key)));
    assert_eq!(BTreeSet::from_iter(labels), ["a.exe Heron", "loader.exe Egret"].map(String::from).into());
    let shared = crate::common::as_text(&study.for_sharing(&Default::default()));
    assert!(![".exe", "Heron", &other("1")].iter().any(|secret| shared.contains(secret)));
}

#[test]
fn paths_of_another_machine_find_their_samples() {
    let study = binaries(&["case.zip/a.exe", "case.zip/v1/payload.dll", "case.zip/v2/payload.dll"]);
    let rows = r"C:\Cases\7\A.exe,2020-01-01|C:\Cases\7\v1\payload.dll,2020-01-02|/mnt/7/v3/payload.dll,2020-01-03";
    assert_eq!(days(&study, &format!("path,date\n{}", rows.replace('|', "\n"))), ["2020-01-01", "2020-01-02", ""]);
}

#[test]
fn a_file_that_is_read_at_the_second_try_is_no_longer_refused() {
    let file = "sample,date\nv0,23-01-05";
    let mut study = study([listed(&[0]), items("dates.csv", file), items("other.csv", "")]);
    assert_eq!(study.refused.len(), 2);
    let stated = stemma::import::Options { date_order: Some(Order::Ymd), ..options() };
    assert_eq!(failure(&mut study, stemma::workspace::read("dates.csv", file.as_bytes(), &stated)), None);
    assert_eq!(study.refused.iter().map(|file| file.path.as_str()).collect::<Vec<_>>(), ["other.csv"]);
}
