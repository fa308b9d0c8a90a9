//! The behaviours in a library of ready-made attributes.

use std::collections::BTreeSet;

use stemma::behaviour::{RuleSet, Run, Target};

use super::{attributes, demo};

#[test]
fn attributes_that_stand_alone_match_the_same_rules_in_any_company() {
    let rules = RuleSet::built_in();
    let matched = |attributes: &[&String]| -> Vec<String> {
        Run::of_attributes(rules, attributes).seen().map(|behaviour| behaviour.rule.clone()).collect()
    };
    let study = demo();
    let injection = ["openprocess", "virtualallocex", "writeprocessmemory", "createremotethread", "nosuchapi"];
    let lists = study.library.iter().chain(study.queries.iter().cloned()).map(|sample| attributes(&sample));
    let (mut run, mut counts) = (Run::new(rules, Target::default()), [0, 0]);
    for list in lists.chain([injection.map(|api| format!("api:{api}")).into()]) {
        let (mut found, mut joint) = (BTreeSet::new(), Vec::new());
        for attribute in &list {
            match run.alone(attribute) {
                Some(alone) => found.extend(alone.into_iter().map(str::to_owned)),
                None => joint.push(attribute),
            }
        }
        counts = [counts[0] + found.len(), counts[1] + joint.len()];
        found.extend(matched(&joint));
        assert_eq!(Vec::from_iter(found), matched(&Vec::from_iter(&list)));
    }
    assert!(!counts.contains(&0), "{counts:?}");
}
