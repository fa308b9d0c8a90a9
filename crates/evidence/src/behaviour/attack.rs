//! The names of MITRE ATT&CK's tactics and techniques. `scripts/attack-names.py` writes the table.

use std::sync::LazyLock;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::{is_technique_id, technique_id};

/// What must go with these names.
pub const NOTICE: &str = "Techniques are from MITRE ATT&CK® v18.1. © 2025 The MITRE Corporation. This work is \
    reproduced and distributed with the permission of The MITRE Corporation.";

/// The major release of ATT&CK that the ids and names are from.
pub const VERSION: &str = "18";

/// The tactics of ATT&CK for Enterprise, in the order of its matrix.
pub const TACTICS: [&str; 14] = [
    "Reconnaissance",
    "Resource Development",
    "Initial Access",
    "Execution",
    "Persistence",
    "Privilege Escalation",
    "Defense Evasion",
    "Credential Access",
    "Discovery",
    "Lateral Movement",
    "Collection",
    "Command and Control",
    "Exfiltration",
    "Impact",
];

/// By id: the name and the first tactic or, for a revoked technique, its successor's id alone.
static TECHNIQUES: LazyLock<FxHashMap<&str, (&str, Option<&str>)>> = LazyLock::new(|| {
    let rows = include_str!("attack.txt").lines().map(|line| line.split('\t'));
    rows.filter_map(|mut cells| Some((cells.next()?, (cells.next()?, cells.next())))).collect()
});

/// A technique that came with ATT&CK 19.
struct Newer {
    name: &'static str,
    tactic: &'static str,
    /// The id that it had before, if it had one.
    former: Option<&'static str>,
}

static NEWER: LazyLock<FxHashMap<&str, Newer>> = LazyLock::new(|| {
    let rows = include_str!("attack-19.txt").lines().map(|line| line.split('\t'));
    rows.filter_map(|mut it| Some((it.next()?, Newer { name: it.next()?, tactic: it.next()?, former: it.next() })))
        .collect()
});

/// The id that stands for a technique in [`VERSION`], whether it is given by an older id or by one of ATT&CK 19.
pub fn current(id: &str) -> &str {
    match TECHNIQUES.get(id) {
        Some((successor, None)) => successor,
        Some(_) => id,
        None => NEWER.get(id).and_then(|newer| newer.former).unwrap_or(id),
    }
}

/// Whether some release of ATT&CK may have this id. All its domains number their techniques from T0800 to T1999.
pub(super) fn is_possible(id: &str) -> bool {
    is_technique_id(id) && ("0800".."2000").contains(&&id[1..5])
}

/// The id of every technique that is not revoked, in order.
pub fn ids() -> Vec<&'static str> {
    TECHNIQUES.iter().filter(|(_, (_, tactic))| tactic.is_some()).map(|(id, _)| *id).sorted().collect()
}

/// A technique's name. That of a sub-technique starts with its parent's.
pub fn name(id: &str) -> Option<String> {
    let id = if NEWER.contains_key(id) { id } else { current(id) };
    let named = |id: &str| TECHNIQUES.get(id).map(|(name, _)| *name).or_else(|| Some(NEWER.get(id)?.name));
    let (own, parent) = (named(id)?, id.split_once('.').and_then(|(parent, _)| named(parent)));
    Some(parent.map_or_else(|| own.to_owned(), |parent| format!("{parent}: {own}")))
}

/// An id with its name, if it has one.
pub fn title(id: &str) -> String {
    name(id).map_or_else(|| id.to_owned(), |name| format!("{id} {name}"))
}

pub(super) fn tactic_of(id: &str) -> Option<&'static str> {
    TECHNIQUES.get(id).map_or_else(|| Some(NEWER.get(id)?.tactic), |(_, tactic)| *tactic)
}

/// The tactic with this name, in any letter case and with or without hyphens.
pub(super) fn tactic_named(name: &str) -> Option<&'static str> {
    let name = name.replace('-', " ").to_ascii_lowercase();
    // ATT&CK 19 cut this tactic in two.
    let name = if matches!(name.as_str(), "stealth" | "defense impairment") { "defense evasion" } else { &name };
    TACTICS.into_iter().find(|tactic| tactic.eq_ignore_ascii_case(name))
}

/// A task as it is shown: one that is only a technique's id gets its name, and a revoked technique is its successor.
pub fn titled(task: &str) -> String {
    let id = technique_id(task).filter(|id| id == task || current(id) != id);
    id.map_or_else(|| task.to_owned(), |id| title(if NEWER.contains_key(&*id) { &id } else { current(&id) }))
}
