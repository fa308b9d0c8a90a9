//! Repeated measures of subjects.

use stemma::{discovery::Score, table::Treatment};

use super::{kinds, links, open, run, simulation::Source};

/// 40 subjects with 10 rows each. A subject's level is in a, b and c, and within a subject only a and b are linked.
fn visits(name: &str, blank: f64) -> String {
    let mut source = Source::new(0);
    let levels = [(); 40].map(|()| 2.0 * source.normal());
    let mut subjects = (0..400).map(|row| row % 40);
    let text = source.table("a,b,c,sex", 400, blank, |source| {
        let (subject, a) = (subjects.next().unwrap(), source.normal());
        let level = levels[subject];
        vec![level + a, level + 0.6 * a + source.normal(), level + source.normal(), (subject % 2) as f64]
    });
    let subjects = [name.to_owned()].into_iter().chain((0..400).map(|row| format!("p{}", row % 40)));
    subjects.zip(text.lines()).map(|(subject, line)| format!("{subject},{line}\n")).collect()
}

#[test]
fn differences_between_subjects_make_no_links() {
    for blank in [0.0, 0.1] {
        let mut study = open(visits("patient_id", blank));
        let kinds = kinds(&study);
        assert_eq!([&kinds[0], &kinds[4]], ["groups of rows", "set aside: the same throughout each group"]);
        assert_eq!(links(&run(&study)), ["ab"], "{blank} blank");
        study.setup.choices.treat("patient_id", Treatment::Drop);
        assert!(links(&run(&study)).iter().any(|link| link.contains('c')));
    }
}

#[test]
fn any_column_can_be_the_groups_but_only_under_auto() {
    let mut study = open(visits("who", 0.0));
    assert_eq!(kinds(&study)[0], "categories");
    study.setup.choices.treat("who", Treatment::Groups);
    assert_eq!(links(&run(&study)), ["ab"]);
    study.setup.settings.score = Score::Bge;
    assert!(study.prepare().unwrap().preview.problem.unwrap().contains("only the score auto allows for groups"));

    let mut named = open(visits("patient_id", 0.0));
    named.setup.settings.score = Score::Bge;
    assert_eq!(kinds(&named)[0], "set aside: an identifier");
}
