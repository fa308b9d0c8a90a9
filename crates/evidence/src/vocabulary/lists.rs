//! Lists of ready-made attributes. Those of one file share most of theirs, so each attribute is spelt once.

use std::{borrow::Cow, rc::Rc};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Collector, Kind, implied_opening};
use crate::{Features, View};

/// Most attributes of a large library occur once, so memory is cleared at this many. The common ones soon return.
const MOST_KEPT: usize = 1 << 16;

/// What one ready-made attribute adds to a list.
struct Spelt {
    attributes: Vec<(View, String)>,
    activities: Vec<&'static str>,
    /// The openings that those imply.
    openings: Vec<String>,
}

impl Spelt {
    fn of(attribute: &str) -> Self {
        let mut collector = Collector::default();
        collector.add_ready_made(attribute);
        let views = collector.features.views.into_iter();
        let attributes = views.flat_map(|(view, set)| set.into_iter().map(move |it| (view, it))).collect_vec();
        let behaviours = attributes.iter().filter(|(view, _)| *view == View::Behaviour);
        let openings = behaviours.filter_map(|(_, attribute)| implied_opening(attribute)).collect();
        Self { attributes, activities: collector.activities.into_iter().collect(), openings }
    }
}

/// Gathers one list after another. An attribute has its prefix already, and one of an unknown kind is kept as it is.
#[derive(Default)]
pub struct Lists {
    known: FxHashMap<Box<str>, Rc<Spelt>>,
    open: Vec<Rc<Spelt>>,
}

impl Lists {
    /// Adds an attribute as its file has `written` it. If that is new, `decode` gives its text, or else `None`.
    pub fn add<'a>(&mut self, written: &str, decode: impl FnOnce() -> Option<Cow<'a, str>>) -> Option<()> {
        if let Some(spelt) = self.known.get(written) {
            self.open.push(Rc::clone(spelt));
            return Some(());
        }
        if self.known.len() == MOST_KEPT {
            self.known.clear();
        }
        let spelt = Rc::new(Spelt::of(&decode()?));
        self.known.insert(written.into(), Rc::clone(&spelt));
        self.open.push(spelt);
        Some(())
    }

    /// Ends a list, and gives all that was added to it.
    pub fn finish(&mut self) -> Features {
        let open = std::mem::take(&mut self.open);
        let activities = open.iter().flat_map(|spelt| &spelt.activities).dedup().sorted_unstable().dedup();
        let activities =
            activities.filter_map(|it| Some((View::Behaviour, Kind::Activity.attribute(it)?))).collect_vec();
        let implied: FxHashSet<&String> = open.iter().flat_map(|spelt| &spelt.openings).collect();
        let all = open.iter().flat_map(|spelt| &spelt.attributes).chain(&activities);
        let kept = all.filter(|(view, attribute)| *view != View::Behaviour || !implied.contains(attribute));
        let views = kept.sorted_unstable().dedup().chunk_by(|(view, _)| *view);
        let views = views.into_iter().map(|(view, all)| (view, all.map(|(_, attribute)| attribute.clone()).collect()));
        Features { views: views.collect(), ..Features::default() }
    }
}
