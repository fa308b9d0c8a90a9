//! What was observed, in a few sentences and in the order in which an analyst reads it.

use itertools::Itertools;

use super::{
    attack,
    roles::{Role, is_defining},
};
use crate::{Basis, Behaviour, Flag, Indicator, Indicators, Observed, text::few};

/// The tactics that say most about a program's purpose come first in a sentence.
const WEIGHTIEST: [&str; 11] = [
    "Impact",
    "Credential Access",
    "Persistence",
    "Exfiltration",
    "Lateral Movement",
    "Collection",
    "Privilege Escalation",
    "Command and Control",
    "Defense Evasion",
    "Execution",
    "Discovery",
];
/// The most behaviours that one sentence names.
const MOST_NAMED: usize = 6;
/// A role stands out from this probability on.
const NOTABLE_ROLE: f64 = 0.5;

/// The likeliest role, if it stands out.
pub fn leading(roles: &[Role]) -> Option<&Role> {
    roles.first().filter(|role| role.probability >= NOTABLE_ROLE)
}

/// The opening lines of an answer.
pub fn lines(observed: &Observed, roles: &[Role], flags: &[Flag]) -> Vec<String> {
    let is_reason = |behaviour: &Behaviour| roles.first().is_some_and(|role| role.reasons.contains(&behaviour.rule));
    let weight = |behaviour: &&Behaviour| {
        let tactic = WEIGHTIEST.iter().position(|tactic| *tactic == behaviour.tactic);
        (!behaviour.built_in, !is_defining(&behaviour.rule), !is_reason(behaviour), tactic.unwrap_or(WEIGHTIEST.len()))
    };
    let sentence = |basis: Basis| {
        let found = observed.findings().filter(|it| it.basis == basis).sorted_by_cached_key(weight);
        let names = few(found.map(|it| it.rule.clone()).unique().collect(), MOST_NAMED);
        let start = match basis {
            Basis::Did => "In the run, it was seen to",
            Basis::CanDo => "Its code can",
            Basis::Stated => "The report says that it can",
        };
        (!names.is_empty()).then(|| format!("{start} {names}."))
    };
    let role = match roles.first() {
        Some(Role { name, probability: value @ NOTABLE_ROLE.., .. }) => {
            format!("Its likeliest role is {name} ({value:.2}).")
        }
        Some(Role { name, probability, .. }) => {
            format!("No role stands out. The nearest is {name} ({probability:.2}).")
        }
        None if observed.findings().next().is_none() => "No rule recognises a behaviour in it.".to_owned(),
        None => "It shows too little to suggest a role.".to_owned(),
    };
    let stub = flags.first().map(|flag| {
        format!(
            "It is flagged as {}, so its code shows little of the program inside. A dump or a report would.",
            flag.title()
        )
    });
    let undecoded = "Its code is not decoded, so only rules about the file as a whole can match.";
    let stub = stub.or_else(|| observed.lacks_code.then(|| undecoded.to_owned()));
    let families = &observed.claims.families;
    let families =
        (!families.is_empty()).then(|| format!("The report calls it {}.", few(families.clone(), MOST_NAMED)));
    [role].into_iter().chain(stub).chain(Basis::ALL.into_iter().filter_map(sentence)).chain(families).collect()
}

/// Behaviours under their tactics, in the order of ATT&CK's matrix. Those of no tactic come last.
pub fn by_tactic<'a>(behaviours: impl Iterator<Item = &'a Behaviour>) -> Vec<(&'static str, Vec<&'a Behaviour>)> {
    let place = |behaviour: &Behaviour| attack::TACTICS.iter().position(|tactic| *tactic == behaviour.tactic);
    let sorted = behaviours.sorted_by_key(|it| (place(it).is_none(), place(it), it.basis, !it.built_in, &it.rule));
    let groups = sorted.chunk_by(|behaviour| place(behaviour));
    groups.into_iter().map(|(place, all)| (place.map_or("Other", |it| attack::TACTICS[it]), all.collect())).collect()
}

/// The digest, with what the behaviours of persistence rest on.
pub fn digest(observed: &Observed) -> Vec<Indicators> {
    let persistence = [Basis::Did, Basis::CanDo].into_iter().filter_map(|basis| {
        let found = observed.findings().filter(|it| it.built_in && it.basis == basis && it.tactic == "Persistence");
        let lines = found.flat_map(|it| it.sites.iter().map(|site| format!("{}: {}", it.rule, site.clues.join("; "))));
        Indicators::new(Indicator::Persistence, basis, lines.unique())
    });
    observed.digest.iter().cloned().chain(persistence).sorted_by_key(|list| (list.kind, list.basis)).collect()
}
