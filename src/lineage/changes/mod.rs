//! What changed from one version to another, for a person to read.

mod attributes;
mod cut;
mod functions;
mod headline;
mod libraries;
mod matching;
mod pairs;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use self::cut::Cut;
pub use self::{
    attributes::{Change, Fate, Provenance},
    functions::{FunctionChange, Place},
    pairs::pair_functions,
};
use crate::sample::{Build, Features, View, spell, vocabulary::value_of};

/// The views whose attributes a person can read, in the order in which they are shown.
pub const READABLE: [View; 7] =
    [View::Imports, View::Exports, View::Strings, View::Names, View::Behaviour, View::Calls, View::Given];

/// One of the two versions.
pub struct Side<'a> {
    /// What was read from it, with the user's libraries among its origins.
    pub features: &'a Features,
    /// How it was built.
    pub build: Option<&'a Build>,
    /// The views that are hidden or scrambled in it.
    pub hidden: &'a [View],
    /// Whether its file is cut short.
    pub is_cut: bool,
}

/// All that differs between a parent and a child.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Explanation {
    /// The program's own functions, the largest change first.
    pub functions: Vec<FunctionChange>,
    /// Its own imports, strings and other readable attributes, as it spells them. No list is empty.
    pub texts: Vec<(View, Vec<Change>)>,
    /// A line for each tool, runtime or library.
    pub libraries: Vec<String>,
    /// The changes of version among those, without their counts.
    pub upgrades: Vec<String>,
    /// Sections, resources and the overlay, each with its name.
    pub parts: Vec<(String, Change)>,
    /// What else the files state or hold differently, a line each.
    pub facts: Vec<String>,
    /// Whether one of those lines is about a new kind of wrapper.
    pub is_rewrapped: bool,
    /// Every attribute that differs, in each view that both have.
    pub attributes: Vec<(View, Vec<Change>)>,
    /// Why other changes are unknown, if a file is cut short.
    pub caveat: Option<String>,
    /// What the two have in common, if they are of different families.
    pub common: Option<String>,
}

impl Explanation {
    /// Compares two versions.
    pub fn new(parent: &Side, child: &Side, provenance: &Provenance) -> Self {
        let sides = [parent.features, child.features];
        let has_functions = sides.iter().all(|side| side.views.contains_key(&View::Functions));
        let mut pairs =
            if has_functions { pair_functions(&sides[0].functions, &sides[1].functions) } else { Vec::new() };

        let mut attributes = attributes::between(sides, &pairs, provenance);
        let cut = Cut::of(parent, child);
        let caveat = cut.map(|cut| cut.caveat(cut.has_boundaries(&pairs)));
        if let Some(cut) = cut {
            attributes.iter_mut().for_each(|(_, changes)| cut.keep_certain(changes));
            pairs = cut.telling_pairs(sides, &pairs);
        }

        let mut origins = parent.features.libraries();
        origins.extend(child.features.libraries());
        origins.extend(libraries::imports(sides, &origins));
        let mut spelt = parent.features.spelt();
        spelt.extend(child.features.spelt());
        let spell = |attribute: &str| spell(attribute, &spelt).to_owned();
        let mut tallies = FxHashMap::<&str, libraries::Tally>::default();
        let mut functions = functions::changes(sides, &pairs, provenance, &spell);
        functions.retain_mut(|(_, change)| cut.is_none_or(|cut| cut.trim(change)));
        functions.retain(|(attributes, _)| {
            let origin = attributes.iter().flatten().find_map(|attribute| origins.get(attribute));
            origin.inspect(|name| tallies.entry(name).or_default().functions += 1).is_none()
        });
        let named = sides.iter().filter(|_| has_functions).flat_map(|side| &side.functions);
        let names: FxHashSet<String> =
            named.filter_map(|function| Some(function.name.as_ref()?.to_lowercase())).collect();
        let is_read =
            |view: &View| READABLE.contains(view) && !parent.hidden.contains(view) && !child.hidden.contains(view);
        let texts = attributes.iter().filter(|(view, _)| is_read(view)).map(|(view, changes)| {
            let own = changes.iter().filter(|change| !provenance.is_of_platform(*view, change)).filter(|change| {
                let origin =
                    origins.get(change.attribute()).inspect(|name| tallies.entry(name).or_default().strings += 1);
                // Go has the name of each function among its strings, and the functions are listed already.
                origin.is_none() && !(*view == View::Strings && names.contains(value_of(change.attribute())))
            });
            let mut own = own.cloned().collect_vec();
            // Ready-made attributes may be hashes or numbers, which hold each other by chance.
            if *view == View::Strings && parent.build.is_some() && child.build.is_some() {
                attributes::mark_contained(sides, &mut own);
            }
            // The kind of a behaviour is half of what it says.
            let has_one_kind = !matches!(view, View::Behaviour | View::Given);
            let text = |change: &Change| if has_one_kind { spell(&change.text) } else { change.text.clone() };
            (*view, own.iter().map(|change| Change { text: text(change), ..*change }).collect_vec())
        });
        let texts = texts.filter(|(_, changes)| !changes.is_empty()).collect();

        let mut parts = attributes::changed_parts(parent.features, child.features);
        parts.retain(|(name, _)| cut.is_none_or(|cut| cut.is_part_certain(sides, name)));
        let listed = parts.iter().map(|(_, change)| change.clone());
        match attributes.iter_mut().find(|(view, _)| *view == View::Given) {
            Some((_, all)) => *all = all.drain(..).chain(listed).sorted_by_key(|change| change.fate).collect(),
            None => attributes.extend((!parts.is_empty()).then(|| (View::Given, listed.collect()))),
        }
        let whole_builds = parent.build.zip(child.build);
        let cut_builds = cut.zip(whole_builds).map(|(cut, builds)| cut.comparable(builds));
        let builds = cut_builds.as_ref().map(|[parent, child]| (parent, child)).or(whole_builds);
        let lines = libraries::lines(builds, tallies);
        Self {
            functions: functions.into_iter().map(|(_, change)| change).collect(),
            texts,
            libraries: lines.all,
            upgrades: lines.upgrades,
            parts,
            facts: builds.map(libraries::restated).unwrap_or_default(),
            is_rewrapped: false,
            attributes,
            caveat,
            common: None,
        }
    }

    /// Whether it has nothing for a person to read.
    pub fn is_empty(&self) -> bool {
        let Self { functions, texts, libraries, parts, facts, .. } = self;
        functions.len() + texts.len() + libraries.len() + parts.len() + facts.len() == 0
    }
}
