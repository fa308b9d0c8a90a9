//! What can be said of a change when a file is cut short. Whatever that file lacks may lie past the cut.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::{Change, Fate, FunctionChange, Side, functions::Exchange, pairs::Pair};
use crate::{
    lineage::versions::is_text,
    sample::{Build, Features, Function},
};

/// If a cut file lacks a larger share of the other's functions than this, it has lost its code or the tables that tell
/// where functions begin. Those that it has then run into their neighbours, and their shapes mean nothing.
const MOST_MISSING: f64 = 0.05;

/// Which of two files are cut short.
#[derive(Clone, Copy)]
pub(super) struct Cut {
    parent: bool,
    child: bool,
}

/// The constants, APIs and strings that any function of a file uses.
struct Used<'a> {
    constants: FxHashSet<u64>,
    attributes: FxHashSet<&'a String>,
}

impl<'a> Used<'a> {
    fn of(features: &'a Features) -> Self {
        Self {
            constants: features.functions.iter().flat_map(|function| &function.constants).copied().collect(),
            attributes: features.functions.iter().flat_map(|function| &function.uses).collect(),
        }
    }

    fn lacks_some_of(&self, function: &Function) -> bool {
        function.constants.iter().any(|constant| !self.constants.contains(constant))
            || function.uses.iter().any(|attribute| !self.attributes.contains(attribute))
    }
}

fn starts_any(start: &String, texts: &BTreeSet<&String>) -> bool {
    texts.range::<&String, _>(start..).next().is_some_and(|text| text.starts_with(start))
}

impl Cut {
    /// Nothing, if both are whole.
    pub fn of(parent: &Side, child: &Side) -> Option<Self> {
        (parent.is_cut || child.is_cut).then_some(Self { parent: parent.is_cut, child: child.is_cut })
    }

    /// Whether a change of this kind is certain: that a file lacks something is not, if it is cut.
    fn can_tell(self, fate: Fate) -> bool {
        match fate {
            Fate::Gained | Fate::Merged | Fate::Borrowed | Fate::Separated => !self.parent,
            Fate::Lost | Fate::Absorbed => !self.child,
            Fate::Edited => true,
        }
    }

    /// Keeps the changes of one view that are certain. The string in which a file ends is no new one.
    pub fn keep_certain(self, changes: &mut Vec<Change>) {
        let unknown: Vec<Change> = changes.extract_if(.., |change| !self.can_tell(change.fate)).collect();
        let unknown: BTreeSet<&String> = unknown.iter().map(|change| &change.text).collect();
        changes.retain(|change| !starts_any(&change.text, &unknown));
    }

    /// Whether the functions of the two begin and end in the same way, so that their shapes can be compared.
    pub fn has_boundaries(self, pairs: &[Pair]) -> bool {
        let is_missing = |pair: &&Pair| (self.parent && pair.parent.is_none()) || (self.child && pair.child.is_none());
        pairs.iter().filter(is_missing).count() as f64 <= MOST_MISSING * pairs.len() as f64
    }

    /// The pairs that may have changed. Without boundaries, a function of another shape counts only if it uses
    /// something that the whole file uses nowhere.
    pub fn telling_pairs(self, [parent, child]: [&Features; 2], pairs: &[Pair]) -> Vec<Pair> {
        let (has_boundaries, used) = (self.has_boundaries(pairs), [parent, child].map(Used::of));
        let is_telling = |pair: &&Pair| {
            let (was, is) = (pair.parent.map(|at| &parent.functions[at]), pair.child.map(|at| &child.functions[at]));
            match (was, is) {
                (None, _) if self.parent => false,
                (_, None) if self.child => false,
                (Some(was), Some(is)) if was.attribute == is.attribute => true,
                _ if has_boundaries => true,
                (_, Some(is)) if !self.parent => used[0].lacks_some_of(is),
                (Some(was), _) if !self.child => used[1].lacks_some_of(was),
                _ => false,
            }
        };
        pairs.iter().filter(is_telling).copied().collect()
    }

    /// Takes the uncertain APIs and strings from a function's change, and tells whether any change is left.
    pub fn trim(self, change: &mut FunctionChange) -> bool {
        for Exchange { gained, lost } in [&mut change.apis, &mut change.strings] {
            let unknown = [(self.parent, &mut *gained), (self.child, &mut *lost)];
            let unknown: Vec<String> =
                unknown.into_iter().filter(|(is_cut, _)| *is_cut).flat_map(|(_, all)| std::mem::take(all)).collect();
            let unknown: BTreeSet<&String> = unknown.iter().collect();
            for texts in [gained, lost] {
                texts.retain(|text| !starts_any(text, &unknown));
            }
        }
        // It counted the APIs and strings that are unknown.
        change.similarity = None;
        !change.differs_only_in_numbers() || change.constants != Exchange::default()
    }

    /// Whether a part certainly changed. Only code that is longer in the cut file did: a part may have lost its end, and
    /// data are measured without the addresses that the relocations name.
    pub fn is_part_certain(self, [parent, child]: [&Features; 2], name: &String) -> bool {
        let [before, after] = [parent, child].map(|side| side.parts.get(name).map_or(0, |part| part.size));
        is_text(name) && ((after > before && !self.parent) || (after < before && !self.child))
    }

    /// The two builds, each without what the other would state past its cut.
    pub fn comparable(self, (parent, child): (&Build, &Build)) -> [Build; 2] {
        let beside = |own: &Build, other: &Build, is_other_cut: bool| {
            let mut own = own.clone();
            if is_other_cut {
                own.toolchain.retain(|tool| other.toolchain.iter().any(|it| it.name == tool.name));
                own.dependencies.retain(|module| other.dependencies.iter().any(|it| it.name == module.name));
                own.resource.retain(|key, _| other.resource.contains_key(key));
                own.version.take_if(|_| other.version.is_none());
                own.module.take_if(|_| other.module.is_none());
                own.pdb_path.take_if(|_| other.pdb_path.is_none());
            }
            own
        };
        [beside(parent, child, self.child), beside(child, parent, self.parent)]
    }

    /// What a reader must know.
    pub fn caveat(self, has_boundaries: bool) -> String {
        let subject = match (self.parent, self.child) {
            (true, true) => "Both files are",
            (true, false) => "The parent's file is",
            (false, _) => "The child's file is",
        };
        let mut caveat =
            format!("{subject} cut short. What lies past the cut is unknown, so only certain changes are listed.");
        if !has_boundaries {
            caveat += " Too little is left to tell where functions begin, so most edits of the code cannot be listed.";
        }
        caveat
    }
}
