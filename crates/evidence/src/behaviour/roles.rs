//! Ranks a sample's likely roles from its behaviours, by the paper's rule-based model (section 5.1).
//!
//! Each role is a chunk, and one more chunk stands for an ordinary program. Activation spreads to them from the entries
//! of `roles.txt` that the sample shows.

use std::{collections::BTreeSet, sync::LazyLock};

use libm::{exp, log, sqrt};
use serde::{Deserialize, Serialize};

const TABLE: &str = include_str!("roles.txt");

/// The last is never reported.
const CHUNKS: [&str; 12] = [
    "backdoor",
    "downloader",
    "dropper",
    "dropper memory-only",
    "infostealer",
    "keylogger",
    "proxy tool",
    "ransomware",
    "reconnaissance tool",
    "rootkit",
    "wiper",
    "ordinary",
];
const ROLES: usize = CHUNKS.len() - 1;

/// P(behaviour | role) for each grade.
const GRADES: [(&str, f64); 3] = [("defining", DEFINING), ("typical", 0.15), ("unlike", 0.015)];
const DEFINING: f64 = 0.9;
/// P(behaviour | role) where the table gives no grade.
const UNGRADED: f64 = 0.05;
/// About twice that of a role. The roles share the rest equally.
const ORDINARY_PRIOR: f64 = 0.15;
/// The temperature of the softmax.
const NOISE: f64 = 0.5;
/// A sample that shows fewer entries gets no roles, unless one defines a role.
const FEWEST_ENTRIES: usize = 2;
/// The least score of a role that stands out.
const NOTABLE: f64 = 0.5;
const MOST_REASONS: usize = 5;

/// A role that a sample may have.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Role {
    /// Such as "downloader".
    pub name: String,
    /// A score that ranks the roles, and is not calibrated. What their sum lacks of 1 is that of an ordinary program.
    pub probability: f64,
    /// The names of up to five behaviours that speak for it, the strongest first.
    pub reasons: Vec<String>,
}

/// Behaviours that tell of one thing, and so are one source of activation.
struct Entry {
    behaviours: Vec<&'static str>,
    /// Whether it counts when the sample shows none of them.
    is_absence: bool,
    likelihoods: [f64; CHUNKS.len()],
}

impl Entry {
    /// The strength of association, ln(P(behaviour | chunk) / P(behaviour)).
    fn strength(&self, chunk: usize) -> f64 {
        let overall: f64 =
            self.likelihoods.iter().enumerate().map(|(chunk, likelihood)| prior(chunk) * likelihood).sum();
        log(self.likelihoods[chunk] / overall)
    }
}

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let mut entries: Vec<Entry> = Vec::new();
    for line in TABLE.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
        let Some(grading) = line.strip_prefix("  ") else {
            let lacked = line.strip_prefix("none of: ");
            let behaviours = lacked.unwrap_or(line).split("; ").collect();
            entries.push(Entry { behaviours, is_absence: lacked.is_some(), likelihoods: [UNGRADED; CHUNKS.len()] });
            continue;
        };
        let (grade, names) = grading.split_once(": ").expect("a colon follows each grade in roles.txt");
        let (_, likelihood) = GRADES.iter().find(|(known, _)| *known == grade).expect("roles.txt uses known grades");
        let entry = entries.last_mut().expect("roles.txt starts with behaviours");
        for name in names.split(", ") {
            let chunk = CHUNKS.iter().position(|known| *known == name).expect("roles.txt names known roles");
            entry.likelihoods[chunk] = *likelihood;
        }
    }
    entries
});

fn prior(chunk: usize) -> f64 {
    if chunk < ROLES { (1.0 - ORDINARY_PRIOR) / ROLES as f64 } else { ORDINARY_PRIOR }
}

/// All eleven roles, the likeliest first, or none if the behaviours show too little.
pub fn rank(behaviours: &BTreeSet<&str>) -> Vec<Role> {
    let shown = |entry: &Entry| entry.behaviours.iter().copied().find(|name| behaviours.contains(name));
    let present = ENTRIES.iter().filter(|entry| !entry.is_absence).filter_map(|entry| Some((entry, shown(entry)?)));
    let present: Vec<(&Entry, &str)> = present.collect();
    if present.len() < FEWEST_ENTRIES && !behaviours.iter().copied().any(is_defining) {
        return Vec::new();
    }
    let absent = ENTRIES.iter().filter(|entry| entry.is_absence && shown(entry).is_none());
    let sources: Vec<&Entry> = present.iter().map(|(entry, _)| *entry).chain(absent).collect();
    // The paper divides attention by the number of sources, so more evidence would never make a role surer. Without
    // any division, a large program would be certain of some role, since its behaviours are not independent.
    let attention = 1.0 / sqrt(sources.len() as f64);
    let odds: [f64; CHUNKS.len()] = std::array::from_fn(|chunk| {
        let spreading: f64 = sources.iter().map(|entry| entry.strength(chunk)).sum();
        exp((log(prior(chunk)) + attention * spreading) / NOISE)
    });
    let total: f64 = odds.iter().sum();
    let role = |chunk: usize| {
        let mut reasons: Vec<_> = present.iter().filter(|(entry, _)| entry.likelihoods[chunk] > UNGRADED).collect();
        reasons.sort_by(|(one, _), (other, _)| other.strength(chunk).total_cmp(&one.strength(chunk)));
        Role {
            name: CHUNKS[chunk].to_owned(),
            probability: odds[chunk] / total,
            reasons: reasons.iter().take(MOST_REASONS).map(|(_, name)| (*name).to_owned()).collect(),
        }
    };
    let mut roles: Vec<Role> = (0..ROLES).map(role).collect();
    roles.sort_by(|one, other| other.probability.total_cmp(&one.probability));
    roles
}

impl Role {
    /// Whether it is worth naming: it outweighs all others together, and rests on a behaviour that defines it.
    pub fn stands_out(&self) -> bool {
        let Some(chunk) = CHUNKS.iter().position(|name| *name == self.name) else { return false };
        let mut defining = ENTRIES.iter().filter(|entry| !entry.is_absence && entry.likelihoods[chunk] == DEFINING);
        self.probability >= NOTABLE
            && defining.any(|entry| self.reasons.iter().any(|reason| entry.behaviours.contains(&reason.as_str())))
    }
}

/// Whether a behaviour is one that defines some role.
pub fn is_defining(behaviour: &str) -> bool {
    let defines = |entry: &&Entry| !entry.is_absence && entry.likelihoods.contains(&DEFINING);
    ENTRIES.iter().filter(defines).any(|entry| entry.behaviours.contains(&behaviour))
}

/// Every behaviour that the table of roles names.
pub fn named_behaviours() -> impl Iterator<Item = &'static str> {
    ENTRIES.iter().flat_map(|entry| entry.behaviours.iter().copied())
}
