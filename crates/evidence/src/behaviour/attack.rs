//! The names of MITRE ATT&CK's tactics and techniques. `scripts/attack-names.py` writes the table.

use std::sync::LazyLock;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::technique_id;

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

/// The id that stands for a technique today.
pub fn current(id: &str) -> &str {
    if let Some((successor, None)) = TECHNIQUES.get(id) { successor } else { id }
}

/// The id of every technique that is not revoked, in order.
pub fn ids() -> Vec<&'static str> {
    TECHNIQUES.iter().filter(|(_, (_, tactic))| tactic.is_some()).map(|(id, _)| *id).sorted().collect()
}

/// A technique's name. That of a sub-technique starts with its parent's.
pub fn name(id: &str) -> Option<String> {
    let id = current(id);
    let own = TECHNIQUES.get(id)?.0;
    let parent = id.split_once('.').and_then(|(parent, _)| TECHNIQUES.get(parent));
    Some(parent.map_or_else(|| own.to_owned(), |(parent, _)| format!("{parent}: {own}")))
}

/// An id with its name, if it has one.
pub fn title(id: &str) -> String {
    name(id).map_or_else(|| id.to_owned(), |name| format!("{id} {name}"))
}

pub(super) fn tactic_of(id: &str) -> Option<&'static str> {
    TECHNIQUES.get(id)?.1
}

/// The tactic with this name, in any letter case and with or without hyphens.
pub(super) fn tactic_named(name: &str) -> Option<&'static str> {
    TACTICS.into_iter().find(|tactic| tactic.eq_ignore_ascii_case(&name.replace('-', " ")))
}

/// A task as it is shown: one that is only a technique's id gets its name, and a revoked technique is its successor.
pub fn titled(task: &str) -> String {
    let id = technique_id(task).filter(|id| id == task || current(id) != id);
    id.map_or_else(|| task.to_owned(), |id| title(current(&id)))
}
