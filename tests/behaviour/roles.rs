//! The model of roles.

use stemma::{
    behaviour::{
        roles::{Role, rank},
        summary,
    },
    sample::{Basis, Behaviour, Observed},
};

fn ranked(behaviours: &[&str]) -> Vec<Role> {
    rank(&behaviours.iter().copied().collect())
}

#[test]
fn defining_behaviours_give_the_role_and_lead_its_reasons() {
    let roles = ranked(&["list files", "demand a ransom", "delete shadow copies or backups"]);
    assert_eq!(roles.len(), 11);
    assert_eq!(roles[0].name, "ransomware");
    assert!(roles[0].probability > 0.8);
    assert_eq!(roles[0].reasons, ["demand a ransom", "delete shadow copies or backups", "list files"]);
}

#[test]
fn everyday_behaviours_leave_most_to_an_ordinary_program() {
    let roles = ranked(&["list files", "write to files", "start other programs"]);
    assert!(roles.iter().map(|role| role.probability).sum::<f64>() < 0.5);
}

#[test]
fn behaviours_of_one_entry_count_once() {
    assert!(ranked(&["list files", "walk through a folder tree"]).is_empty());
}

#[test]
fn one_defining_behaviour_is_enough() {
    assert_eq!(ranked(&["overwrite a disk or its boot record"])[0].name, "wiper");
}

#[test]
fn a_backdoor_needs_a_way_to_run_commands() {
    let network = ["open network connections", "send data through a socket"];
    assert_eq!(ranked(&network)[0].name, "proxy tool");
    assert_eq!(ranked(&[network[0], network[1], "start other programs"])[0].name, "backdoor");
}

#[test]
fn a_role_stands_out_only_on_a_behaviour_that_defines_it() {
    assert!(ranked(&["list files", "demand a ransom"])[0].stands_out());
    let typical = Role { name: "backdoor".to_owned(), probability: 0.9, reasons: vec!["use SSL or TLS".to_owned()] };
    assert!(!typical.stands_out());
}

#[test]
fn the_opening_lines_lead_with_what_defines_any_role() {
    let rules = ["make HTTP requests", "use SSL or TLS", "hollow out a new process"];
    let behaviour = |rule: &str| Behaviour {
        rule: rule.to_owned(),
        built_in: true,
        basis: Basis::Did,
        tactic: String::new(),
        techniques: vec![],
        tasks: vec![],
        runtime: None,
        count: 1,
        sites: vec![],
    };
    let observed = Observed { behaviours: rules.map(behaviour).to_vec(), ..Observed::default() };
    let nearest = Role { name: "backdoor".to_owned(), probability: 0.25, reasons: vec![rules[1].to_owned()] };
    assert_eq!(
        summary::lines(&observed, &[nearest], &[]),
        ["In the run, it was seen to hollow out a new process, make HTTP requests, use SSL or TLS."]
    );
}
