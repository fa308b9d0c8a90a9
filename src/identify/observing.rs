//! A sample's behaviours, whether its reader found them or only its attributes are left.

use crate::{
    behaviour::{RuleSet, Run},
    sample::{Observed, Sample, SampleKind, View},
};

/// What these rules find in a sample's attributes.
pub fn observed_in(sample: &Sample, rules: &RuleSet) -> Observed {
    let views = sample.features.unpack_views(|view| matches!(view, View::Behaviour | View::Imports | View::Strings));
    Run::of_attributes(rules, views.views.values().flatten())
}

/// What the built-in rules find. Of a binary that an earlier release read, nothing is known.
pub(super) fn built_in(sample: &Sample) -> Option<Observed> {
    let derived = || (sample.source != SampleKind::Binary).then(|| observed_in(sample, RuleSet::built_in()));
    sample.observed.as_ref().map(|observed| observed.unpack()).or_else(derived)
}
