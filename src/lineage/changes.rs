//! What a child gained and lost against its parent.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::sample::{Features, Function, Part, View, vocabulary::Kind};

/// What became of an attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    /// The child has it, and no parent or source does.
    Gained,
    /// The child has it from its other parent.
    Merged,
    /// The child has it from a version that is not its parent.
    Borrowed,
    /// It is a function, a string or a section of the parent, changed.
    Edited,
    /// The parent has it, and the child does not.
    Lost,
}

impl Fate {
    /// Its name in words.
    pub fn title(self) -> &'static str {
        match self {
            Self::Gained => "gained",
            Self::Merged => "from the other parent",
            Self::Borrowed => "borrowed",
            Self::Edited => "edited",
            Self::Lost => "lost",
        }
    }
}

/// One difference.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// What became of it.
    pub fate: Fate,
    /// The attribute, or a function's name.
    pub text: String,
    /// A function's address in the parent.
    pub parent_address: Option<u64>,
    /// A function's address in the child.
    pub child_address: Option<u64>,
}

/// The differences in each view that both have. `other_parents` and `source` tell where gains came from.
///
/// The parts of two binaries that differ are listed under [`View::Given`].
pub fn between(
    parent: &Features,
    child: &Features,
    other_parents: &[Features],
    source: Option<&Features>,
) -> Vec<(View, Vec<Change>)> {
    // Of the functions that have one shape, the first stands for all.
    let [parent_functions, child_functions] = [parent, child].map(|features| {
        features.functions.iter().rev().map(|function| (&function.attribute, function)).collect::<FxHashMap<_, _>>()
    });
    let of = |view: View| {
        let (before, after) = (parent.views.get(&view)?, child.views.get(&view)?);
        let has = |features: &Features, attribute| features.views.get(&view).is_some_and(|set| set.contains(attribute));
        let lost: BTreeSet<&String> = before.difference(after).collect();
        // An edited function has a new hash, but keeps its name or some landmark.
        let gone = lost.iter().filter_map(|&hash| Some((hash, parent_functions.get(hash)?)));
        let by_name: FxHashMap<_, _> = gone.clone().filter_map(|(hash, at)| Some((at.name.as_ref()?, hash))).collect();
        let by_landmark: FxHashMap<_, _> =
            gone.flat_map(|(hash, at)| at.landmarks.iter().map(move |mark| (mark, hash))).collect();
        let forerunner = |at: &Function| {
            let named = at.name.as_ref().and_then(|name| by_name.get(name));
            named.or_else(|| at.landmarks.iter().find_map(|mark| by_landmark.get(mark))).copied()
        };

        let (mut changes, mut unmatched) = (Vec::new(), lost.clone());
        for attribute in after.difference(before) {
            let at = child_functions.get(attribute).copied();
            let was = at.and_then(forerunner).filter(|was| unmatched.remove(was));
            let fate = match was {
                _ if other_parents.iter().any(|other| has(other, attribute)) => Fate::Merged,
                _ if source.is_some_and(|source| has(source, attribute)) => Fate::Borrowed,
                Some(_) => Fate::Edited,
                None => Fate::Gained,
            };
            changes.push(Change::new(fate, attribute, was.and_then(|was| parent_functions.get(was).copied()), at));
        }
        changes.extend(
            unmatched.into_iter().map(|was| Change::new(Fate::Lost, was, parent_functions.get(was).copied(), None)),
        );
        if view == View::Strings {
            changes.extend(respellings(parent, child));
        }
        changes.sort_by_key(|change| (change.fate, change.child_address, change.parent_address));
        Some((view, changes))
    };
    // Those that a person can read come first.
    let readable = [
        View::Functions,
        View::Imports,
        View::Exports,
        View::Strings,
        View::Names,
        View::Arguments,
        View::Behaviour,
        View::Given,
    ];
    let mut found = readable.into_iter().chain(View::ALL).unique().filter_map(of).collect_vec();
    let parts = changed_parts(parent, child);
    match found.iter_mut().find(|(view, _)| *view == View::Given) {
        Some((_, changes)) => *changes = changes.drain(..).chain(parts).sorted_by_key(|change| change.fate).collect(),
        None => found.extend((!parts.is_empty()).then_some((View::Given, parts))),
    }
    found
}

/// The strings that two binaries both have, and write in different case.
pub(super) fn respellings(parent: &Features, child: &Features) -> Vec<Change> {
    let is_shared = |attribute: &String| {
        let has = |features: &Features| features.views.get(&View::Strings).is_some_and(|set| set.contains(attribute));
        // Reading 1 has no parts, and kept no spellings.
        [parent, child].into_iter().all(|features| has(features) && !features.parts.is_empty())
    };
    let only = |one: &Features, other: &Features| {
        let spellings = one.spellings.difference(&other.spellings).cloned();
        spellings.filter_map(|text| Some((Kind::String.attribute(&text).filter(is_shared)?, text))).into_group_map()
    };
    let (before, after) = (only(parent, child), only(child, parent));
    let change = |attribute: &String| {
        let lower = attribute.split_once(':').map_or("", |(_, text)| text);
        let [was, is] =
            [&before, &after].map(|side| side.get(attribute).map_or(lower.to_owned(), |all| all.join(", ")));
        Change::new(Fate::Edited, &format!("{attribute} ({was} → {is})"), None, None)
    };
    before.keys().chain(after.keys()).sorted().dedup().map(change).collect()
}

/// The sections and the overlay, where two binaries differ in them.
fn changed_parts(parent: &Features, child: &Features) -> Vec<Change> {
    if parent.parts.is_empty() || child.parts.is_empty() {
        return Vec::new();
    }
    let change = |name: &String| {
        let [before, after] = [parent, child].map(|features| features.parts.get(name).filter(|part| part.is_content));
        let (fate, size) = match (before, after) {
            (None, Some(part)) => (Fate::Gained, part.size.to_string()),
            (Some(part), None) => (Fate::Lost, part.size.to_string()),
            (Some(before), Some(after)) if before.hash != after.hash => {
                (Fate::Edited, [before.size, after.size].iter().dedup().join(" → "))
            }
            _ => return None,
        };
        let kind = if name == Part::OVERLAY { "" } else { "section " };
        Some(Change::new(fate, &format!("{kind}{name}: {size} bytes"), None, None))
    };
    let names = parent.parts.keys().merge(child.parts.keys()).dedup();
    names.filter_map(change).sorted_by_key(|change| change.fate).collect()
}

impl Change {
    fn new(fate: Fate, attribute: &str, before: Option<&Function>, after: Option<&Function>) -> Self {
        let name = after.into_iter().chain(before).find_map(|at| at.name.as_deref());
        let [parent_address, child_address] = [before, after].map(|at| at.map(|at| at.address));
        Self { fate, text: name.unwrap_or(attribute).to_owned(), parent_address, child_address }
    }
}
