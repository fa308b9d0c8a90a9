//! What was observed, in a few sentences and in the order in which an analyst reads it.

use itertools::Itertools;

use super::{
    attack,
    roles::{Role, is_defining},
    story,
};
use crate::{Activity, Basis, Behaviour, Course, Flag, Indicator, Indicators, Observed, text::few};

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
/// The most behaviours or families that one sentence names.
const MOST_NAMED: usize = 3;

/// The likeliest role, if it stands out.
pub fn leading(roles: &[Role]) -> Option<&Role> {
    roles.first().filter(|role| role.stands_out())
}

/// Sorts the behaviours that say most to the front: the user's own, those that define a role, and then by tactic.
pub(super) fn weight(behaviour: &Behaviour) -> impl Ord + use<> {
    let tactic = WEIGHTIEST.iter().position(|tactic| *tactic == behaviour.tactic).unwrap_or(WEIGHTIEST.len());
    let is_plain = behaviour.techniques.is_empty();
    let is_minor = !story::is_deed(behaviour) || story::Stage::of(behaviour).is_none();
    (behaviour.built_in, !is_defining(&behaviour.rule), is_minor, tactic, is_plain)
}

/// The lines that come before the story. The first is the headline.
pub fn lines(observed: &Observed, roles: &[Role], flags: &[Flag]) -> Vec<String> {
    let sentence = |basis: Basis| {
        let found = observed.findings().filter(|it| it.basis == basis).sorted_by_cached_key(|it| weight(it));
        let names = few(found.map(|it| it.rule.clone()).unique().collect(), MOST_NAMED);
        let start = match basis {
            Basis::Did => "In the run, it was seen to",
            Basis::CanDo => "Its code can",
            Basis::Stated => "The report says that it can",
        };
        (!names.is_empty()).then(|| format!("{start} {names}."))
    };
    let course = observed.course.as_ref();
    let is_active = course.is_none_or(|course| course.activity == Activity::Active);
    let gist = is_active.then(|| {
        Basis::ALL.into_iter().find_map(sentence).unwrap_or_else(|| "No rule recognises a behaviour in it.".to_owned())
    });
    let verdict = course.and_then(Course::verdict).map(str::to_owned);
    let role = leading(roles).map(|role| format!("Its likeliest role is {}.", role.name));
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
    [gist, verdict, role, stub, families].into_iter().flatten().collect()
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
