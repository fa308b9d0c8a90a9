//! The sorts of attribute that one source records and another does not.
//!
//! A report without call logs does not show that the program made no calls. So samples are compared on the facets
//! that both sides have.

use std::collections::BTreeSet;

use super::observing;
use crate::{
    lineage::Libraries,
    sample::{
        Readers, Sample, SampleKind, View, readers,
        vocabulary::{self, Kind},
    },
};

/// How many facets there are.
pub(super) const COUNT: usize = 13;

/// What the attribute of a behaviour starts with. It means the same for every source.
pub(super) const OBSERVED: &str = "behaviour:";

/// Attributes that a source records all of, or none of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Facet {
    Events,
    Apis,
    Calls,
    Libraries,
    Dropped,
    Signatures,
    Capabilities,
    Imports,
    Exports,
    Strings,
    Code,
    Given,
    Observed,
}

impl Facet {
    pub fn of(attribute: &str) -> Self {
        if attribute.starts_with(OBSERVED) {
            return Self::Observed;
        }
        let Some((kind, _)) = vocabulary::parse(attribute) else { return Self::Given };
        match kind {
            Kind::Api => Self::Apis,
            Kind::Calls => Self::Calls,
            Kind::Dll | Kind::Library => Self::Libraries,
            Kind::DropExtension | Kind::DropType => Self::Dropped,
            Kind::Signature => Self::Signatures,
            Kind::Capability => Self::Capabilities,
            Kind::Import => Self::Imports,
            Kind::Export => Self::Exports,
            Kind::String | Kind::Name => Self::Strings,
            _ if kind.view() == View::Behaviour => Self::Events,
            _ => Self::Code,
        }
    }
}

/// Whether each facet, by its number, is in a set.
pub(super) type Facets = [bool; COUNT];

/// The facets that some attributes fall into.
pub(super) fn of_all(attributes: impl IntoIterator<Item = impl AsRef<str>>) -> Facets {
    sizes(attributes.into_iter().map(|attribute| Facet::of(attribute.as_ref()) as u8)).map(|size| size > 0)
}

/// How often each facet's number occurs.
pub(super) fn sizes(facets: impl Iterator<Item = u8>) -> [u32; COUNT] {
    let mut sizes = [0; COUNT];
    facets.for_each(|facet| sizes[usize::from(facet)] += 1);
    sizes
}

pub(super) fn sum_within(sizes: &[u32; COUNT], facets: &Facets) -> u32 {
    sizes.iter().zip(facets).map(|(size, is_in)| size * u32::from(*is_in)).sum()
}

/// The attributes of a sample that tell what it does, and the rest.
///
/// The structure of code, and the thousands of strings beside a recorded run, would drown the others. Views
/// whose readers differ between the sample and the `library` are unknown. The text of runtimes and linked libraries is
/// in neither part. Unless it `needs_blocks`, the rest may lack those, which are most of a program.
pub(super) fn telling_and_rest(
    sample: &Sample,
    library: Option<Readers>,
    needs_blocks: bool,
) -> (BTreeSet<String>, BTreeSet<String>) {
    let has_blocks = needs_blocks || sample.source == SampleKind::List;
    let is_wanted = |view| readers::agree(view, sample.readers, library) && (has_blocks || view != View::Blocks);
    let mut features = sample.features.unpack_views(is_wanted);
    if sample.source == SampleKind::Binary {
        Libraries::default().apply(&mut features);
    }
    let (mut views, borrowed) = (std::mem::take(&mut features.views), features.libraries());
    for (_, texts) in views.iter_mut().filter(|(view, _)| matches!(view, View::Strings | View::Names)) {
        texts.retain(|text| !borrowed.contains_key(text.as_str()));
    }
    let has_run = sample.source == SampleKind::Report && views.contains_key(&View::Behaviour);
    let is_telling = |view| match view {
        _ if sample.source == SampleKind::List => true,
        View::ControlFlow | View::Instructions | View::Blocks | View::Functions | View::Arguments | View::Tokens => {
            false
        }
        View::Strings | View::Names => !has_run,
        _ => true,
    };
    let (mut telling, mut rest) = (BTreeSet::new(), BTreeSet::new());
    for (view, mut attributes) in views {
        if is_telling(view) { &mut telling } else { &mut rest }.append(&mut attributes);
    }
    match (telling.is_empty(), has_blocks) {
        (false, _) => (telling, rest),
        (true, true) => (rest, telling),
        (true, false) => telling_and_rest(sample, library, true),
    }
}

/// The attributes for the behaviours that were seen in a sample's code or run.
pub(super) fn behaviours(sample: &Sample) -> Vec<String> {
    let observed = observing::built_in(sample).unwrap_or_default();
    observed.seen().map(|behaviour| format!("{OBSERVED}{}", behaviour.rule)).collect()
}
