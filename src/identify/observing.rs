//! A sample's behaviours, whether its reader found them or only its attributes are left.

use std::rc::Rc;

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use crate::{
    behaviour::{RuleSet, Run, Target},
    sample::{Observed, Sample, SampleKind, View},
};

/// Whether rules see the attributes of a view.
pub(super) fn is_observable(view: View) -> bool {
    matches!(view, View::Behaviour | View::Imports | View::Strings)
}

/// What these rules find in a sample's attributes.
pub fn observed_in(sample: &Sample, rules: &RuleSet) -> Observed {
    let views = sample.features.unpack_views(is_observable);
    Run::of_attributes(rules, views.views.values().flatten())
}

/// What the built-in rules find. Of a binary that an earlier release read, nothing is known.
pub(super) fn built_in(sample: &Sample) -> Option<Observed> {
    let derived = || (sample.source != SampleKind::Binary).then(|| observed_in(sample, RuleSet::built_in()));
    sample.observed.as_ref().map(|observed| observed.unpack()).or_else(derived)
}

/// Tells which built-in rules many lists of attributes match. Most attributes match the same ones in any company, so
/// each is matched once, and only the others are matched again with each list.
pub(super) struct Observer {
    run: Run<'static>,
    /// Each different answer of [`Run::alone`].
    effects: IndexSet<Option<Vec<&'static str>>, FxBuildHasher>,
    /// The place there of each attribute that has been met, by its number.
    places: Vec<Option<u32>>,
}

impl Observer {
    pub fn new() -> Self {
        Self { run: Run::new(RuleSet::built_in(), Target::default()), effects: IndexSet::default(), places: Vec::new() }
    }

    /// The names of the rules, some of them more than once. The attributes are indices into `names`.
    pub fn rules(&mut self, attributes: &[u32], names: &[Rc<str>]) -> Vec<String> {
        self.places.resize(names.len(), None);
        let (mut places, mut joint) = (Vec::new(), Vec::new());
        for number in attributes.iter().map(|&number| number as usize) {
            let place = self.places[number]
                .get_or_insert_with(|| self.effects.insert_full(self.run.alone(&names[number])).0 as u32);
            match &self.effects[*place as usize] {
                Some(rules) => places.extend((!rules.is_empty()).then_some(*place as usize)),
                None => joint.push(&names[number]),
            }
        }
        joint.sort_unstable();
        let together =
            if joint.is_empty() { Observed::default() } else { Run::of_attributes(RuleSet::built_in(), joint) };
        let alone = places.into_iter().sorted_unstable().dedup().flat_map(|place| self.effects[place].iter().flatten());
        alone.map(|&rule| rule.to_owned()).chain(together.seen().map(|it| it.rule.clone())).collect()
    }
}
