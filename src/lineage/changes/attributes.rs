//! The attributes that a child gained and lost against its parent.

use std::collections::BTreeSet;

use aho_corasick::AhoCorasick;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{READABLE, pairs::Pair};
use crate::sample::{
    Features, Function, Part, View,
    vocabulary::{Kind, value_of},
};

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
    /// It is a string of the child, whose text the parent has only within a longer string or as a name.
    Separated,
    /// It is a string of the parent, whose text the child has only within a longer string or as a name.
    Absorbed,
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
            Self::Separated => "was within other text",
            Self::Absorbed => "now within other text",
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
    /// How much of the text follows the attribute, until the explanation is made.
    #[serde(skip)]
    pub(super) remark_bytes: usize,
}

/// The other versions that tell where a child's changes came from.
pub struct Provenance<'a> {
    /// The other side of a merge.
    pub other_parents: &'a [Features],
    /// The version that it borrows from.
    pub source: Option<&'a Features>,
    /// Its nearest ancestor on its own platform, if the parent is for another.
    pub same_platform: Option<&'a Features>,
}

impl Provenance<'_> {
    /// Whether the child's platform was so already, which makes a difference none of the author's making.
    pub(super) fn is_of_platform(&self, view: View, change: &Change) -> bool {
        let earlier = self.same_platform.and_then(|features| features.views.get(&view));
        earlier.is_some_and(|set| set.contains(&change.text) != (change.fate == Fate::Lost))
    }

    /// The fate of an attribute that the child has and the parent lacks.
    pub(super) fn fate(&self, view: View, attribute: &str, is_edited: bool) -> Fate {
        let has = |features: &Features| features.views.get(&view).is_some_and(|set| set.contains(attribute));
        match is_edited {
            _ if self.other_parents.iter().any(has) => Fate::Merged,
            _ if self.source.is_some_and(has) => Fate::Borrowed,
            true => Fate::Edited,
            false => Fate::Gained,
        }
    }
}

/// The differences in each view that both have, those that a person can read first.
pub(super) fn between(
    [parent, child]: [&Features; 2],
    pairs: &[Pair],
    provenance: &Provenance,
) -> Vec<(View, Vec<Change>)> {
    // Of the functions that have one shape, the first stands for all.
    let gone: FxHashMap<_, _> = parent.functions.iter().rev().map(|it| (&it.attribute, it)).collect();
    let come = pairs.iter().rev().filter_map(|pair| {
        let function = &child.functions[pair.child?];
        Some((&function.attribute, (pair.parent.map(|index| &parent.functions[index]), function)))
    });
    let come: FxHashMap<_, _> = come.collect();
    let of = |view: View| {
        let (before, after) = (parent.views.get(&view)?, child.views.get(&view)?);
        let (mut changes, mut lost) = (Vec::new(), before.difference(after).collect::<BTreeSet<_>>());
        for attribute in after.difference(before) {
            let (was, is) = come.get(attribute).copied().unzip();
            was.flatten().inspect(|was| _ = lost.remove(&was.attribute));
            let fate = provenance.fate(view, attribute, was.flatten().is_some());
            changes.push(Change::new(fate, attribute, was.flatten(), is));
        }
        changes.extend(lost.into_iter().map(|was| Change::new(Fate::Lost, was, gone.get(was).copied(), None)));
        if view == View::Strings {
            changes.extend(respellings(parent, child));
        }
        changes.sort_by_key(|change| (change.fate, change.child_address, change.parent_address));
        Some((view, changes))
    };
    [View::Functions].into_iter().chain(READABLE).chain(View::ALL).unique().filter_map(of).collect()
}

/// Marks the strings that one program gained or lost though the other has their text. Linkers let a string share the
/// end of a longer one, and compilers join and split them.
pub(super) fn mark_contained([parent, child]: [&Features; 2], changes: &mut [Change]) {
    for (fate, other, new_fate) in [(Fate::Gained, parent, Fate::Separated), (Fate::Lost, child, Fate::Absorbed)] {
        let mut changed = changes.iter_mut().filter(|change| change.fate == fate).collect_vec();
        if changed.is_empty() {
            continue;
        }
        let Ok(finder) = AhoCorasick::new(changed.iter().map(|change| value_of(&change.text))) else { continue };
        let attributes = READABLE.iter().filter_map(|view| other.views.get(view)).flatten();
        let names =
            other.functions.iter().filter_map(|function| Some(function.name.as_ref()?.to_lowercase())).collect_vec();
        let texts = attributes.map(|attribute| value_of(attribute)).chain(names.iter().map(String::as_str));
        for found in texts.flat_map(|text| finder.find_overlapping_iter(text)) {
            changed[found.pattern().as_usize()].fate = new_fate;
        }
    }
    changes.sort_by_key(|change| change.fate);
}

/// The strings that two binaries both have, and write in different case.
fn respellings(parent: &Features, child: &Features) -> Vec<Change> {
    let is_shared = |attribute: &String| {
        let has = |features: &Features| features.views.get(&View::Strings).is_some_and(|set| set.contains(attribute));
        // The first edition of the readers kept no parts and no spellings.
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
        let remark = format!(" ({was} → {is})");
        Change { remark_bytes: remark.len(), ..Change::new(Fate::Edited, &format!("{attribute}{remark}"), None, None) }
    };
    before.keys().chain(after.keys()).sorted().dedup().map(change).collect()
}

/// The sections and the overlay, each with its name, where two binaries differ in them.
pub(super) fn changed_parts(parent: &Features, child: &Features) -> Vec<(String, Change)> {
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
        Some((name.clone(), Change::new(fate, &format!("{}: {size} bytes", Part::title(name)), None, None)))
    };
    let names = parent.parts.keys().merge(child.parts.keys()).dedup();
    names.filter_map(change).sorted_by_key(|(_, change)| change.fate).collect()
}

impl Change {
    /// The attribute of one that is no function. An edited string has its two spellings after it.
    pub(super) fn attribute(&self) -> &str {
        &self.text[..self.text.len() - self.remark_bytes]
    }

    fn new(fate: Fate, attribute: &str, before: Option<&Function>, after: Option<&Function>) -> Self {
        let name = after.into_iter().chain(before).find_map(|at| at.name.as_deref());
        let [parent_address, child_address] = [before, after].map(|at| at.map(|at| at.address));
        Self { fate, text: name.unwrap_or(attribute).to_owned(), parent_address, child_address, remark_bytes: 0 }
    }
}
