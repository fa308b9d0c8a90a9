//! Ordered scales and small counts.

use itertools::Itertools;
use stemma::{
    analysis::{Disclosure, Study},
    discovery::Score,
    table::{ColumnKind, ColumnPreview, Treatment},
};

use super::{joined, kinds, links, open, prepare, run, simulation::Source};

const AGREEMENT: [&str; 5] = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"];

/// The chain a, b, c, d of five-point items, whose neighbours have a correlation of 0.45 before they are cut.
fn survey(seed: u64, rows: usize, blank: f64, words: [&str; 5]) -> String {
    let text = Source::new(seed).table("a,b,c,d", rows, blank, |source| {
        let mut last = source.normal();
        let item = |_| {
            last = 0.45 * last + 0.89 * source.normal();
            (1.2 * last + 2.5).floor().clamp(0.0, 4.0)
        };
        (0..4).map(item).collect()
    });
    let spell = |cell: &str| cell.parse().map_or(cell, |step: usize| words[step]).to_owned();
    text.lines().map(|line| line.split(',').map(spell).join(",")).join("\n")
}

#[test]
fn a_survey_gives_its_chain_in_numbers_or_words_and_with_gaps() {
    let mut false_links = 0;
    for (seed, blank) in (0..10).cartesian_product([0.0, 0.1]) {
        let [numbers, words] =
            [["1", "2", "3", "4", "5"], AGREEMENT].map(|words| run(&open(survey(seed, 300, blank, words))));
        let found = links(&numbers);
        assert!(
            ["ab", "bc", "cd"].iter().all(|link| found.iter().any(|own| own == link)),
            "seed {seed}, {blank} blank"
        );
        false_links += found.len() - 3;
        assert_eq!(numbers.posterior, words.posterior);
        assert_eq!(words.notes[0], "Read as ordered scales: a, b, c, d.");
    }
    assert!(false_links <= 3, "{false_links} of 60 unrelated pairs are joined");
}

#[test]
fn the_other_scores_take_no_order() {
    let mut study = open(survey(0, 100, 0.0, AGREEMENT));
    assert_eq!(kinds(&study), ["ordered scale"; 4]);
    study.setup.settings.score = Score::Bdeu;
    assert_eq!(kinds(&study), ["categories"; 4]);
}

#[test]
fn an_order_that_is_given_serves_as_well_and_is_shared_only_with_the_values() {
    let steps = ["ice", "cool", "mild", "warm", "hot"];
    let mut study = open(survey(0, 300, 0.0, steps));
    assert_eq!(kinds(&study), ["categories"; 4]);
    for name in ["a", "b", "c", "d"] {
        study.setup.choices.treat(name, Treatment::Scale(steps.map(str::to_uppercase).to_vec()));
    }
    study.record(run(&study));
    assert_eq!(study.result.as_ref().unwrap().posterior, run(&open(survey(0, 300, 0.0, AGREEMENT))).posterior);
    let shared = study.for_sharing(&Disclosure { values: false, ..Disclosure::default() });
    assert_eq!(shared.setup.choices.columns["a"].treatment, Treatment::Scale(Vec::new()));
}

#[test]
fn numbers_that_only_name_states_still_give_their_links() {
    let effect = |code: f64| [0.0, 1.0, -1.0, -1.0, 1.0, 0.0][code as usize];
    let outcome = run(&open(Source::new(0).table("a,b,c", 500, 0.0, |source| {
        let a = source.between(0.0, 6.0).floor();
        vec![a, effect(a) + source.normal(), effect(a) + source.normal()]
    })));
    assert_eq!(links(&outcome), ["ab", "ac"]);
}

#[test]
fn states_that_act_only_together_are_counted() {
    let outcome = run(&open(Source::new(0).table("a,b,c,d", 600, 0.0, |source| {
        let [a, b, noise, d] = [(); 4].map(|()| source.between(0.0, 4.0).floor());
        let rule = if a == b { 3.0 } else { (a + b).min(4.0) / 2.0 };
        vec![a, b, if source.between(0.0, 1.0) < 0.1 { noise } else { rule.floor() }, d]
    })));
    assert_eq!(links(&outcome), ["ac", "bc"]);
    assert!(outcome.notes.last().unwrap().starts_with("The order of the scales plays no part"));
}

#[test]
fn rows_that_are_rarely_not_zero_all_count() {
    let outcome = run(&open(Source::new(0).table("a,b,c", 3000, 0.0, |source| {
        let size = if source.between(0.0, 1.0) < 0.008 { source.between(1.0, 9.0) } else { 0.0 };
        vec![size, size * source.between(0.8, 1.2), source.normal()]
    })));
    assert!(links(&outcome) == ["ab"] && joined(&outcome, "a", "b") > 0.99);
}

#[test]
fn rare_states_that_meet_in_one_row_make_no_link() {
    let (mut row, mut source) = (0, Source::new(0));
    let outcome = run(&open(source.table("a,b,c,d,x", 1000, 0.0, |source| {
        row += 1;
        let rare = [[1, 2, 3].contains(&row), [3, 4, 5].contains(&row), row == 9, row == 9];
        rare.map(f64::from).into_iter().chain([source.normal()]).collect()
    })));
    assert!(links(&outcome).is_empty(), "{:?}", links(&outcome));
}

/// The preview of a column with these states, which have bars between them.
fn column(states: &str) -> ColumnPreview {
    let rows = states.split('|').sorted().cartesian_product(0..3).map(|(state, row)| format!("{row}\t{state}\n"));
    prepare(format!("a\tx\n{}", rows.collect::<String>()), |_| ()).preview.columns.remove(1)
}

#[test]
fn the_usual_scales_are_put_in_order() {
    let scales = [
        "Strongly disagree|Disagree|Neither agree nor disagree|Agree|Strongly agree",
        "disagree_strongly|disagree_a_little|neutral|agree_a_little|agree_strongly",
        "Very dissatisfied|Somewhat dissatisfied|Somewhat satisfied|Very satisfied",
        "Not at all important|Not very important|Neutral|Important|Extremely important",
        "very unlikely|unlikely|likely",
        "Never|Rarely|Sometimes|Often|Always",
        "poor|fair|good|very good|excellent",
        "LOW|NORMAL|HIGH",
        "none|mild|moderate|severe",
        "<10|10-19|20 to 99|100+",
        "Under $5,000|$5,000 - $19,999|over $19,999",
        "(-5,2]|(2,100]|(100,250]",
        "1 - not me|2|3|10 - just like me",
    ];
    for scale in scales {
        let column = column(scale);
        let order = column.states.iter().map(|state| &state.name).join("|");
        assert_eq!((column.kind, order.as_str()), (ColumnKind::Scale, scale));
    }
}

#[test]
fn other_words_have_no_order() {
    for states in
        ["red|green|blue", "agree|disagree|don't know", "low|medium|moderate", "2020-01|2020-02|2021-01", "c1|c2|c3"]
    {
        assert_eq!(column(states).kind, ColumnKind::Categories, "{states}");
    }
}
