//! A new sample as a library sees it.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{
    Index,
    facet::{self, Facet},
    library::{Query, Scope},
    ordinary,
};
use crate::sample::{
    Sample, SampleKind,
    vocabulary::{self, Kind},
};

pub(super) struct Question<'a> {
    pub query: Query<'a>,
    /// How many attributes it is judged by.
    pub attributes: usize,
    /// How many of its known attributes say more than that there was some activity.
    pub matches: usize,
    /// Whether it records less than half of what the library does, by the sorts of attribute.
    pub is_partial: bool,
    /// Whether the library records less than a quarter of what it does.
    pub is_foreign: bool,
}

impl<'a> Question<'a> {
    pub fn new(index: &'a Index, sample: &Sample) -> Self {
        let (library, selection) = (&index.library, index.selection.as_ref());
        let needs_blocks = selection.is_some() || index.usual_facets[Facet::Code as usize];
        let (mut telling, rest) = facet::telling_and_rest(sample, index.readers, needs_blocks);
        if index.facet_sizes[Facet::Observed as usize] > 0 {
            telling.extend(facet::behaviours(sample));
        }
        let is_usual = |attribute: &&String| index.usual_facets[Facet::of(attribute) as usize];
        let attributes: BTreeSet<&String> = telling.iter().chain(rest.iter().filter(is_usual)).collect();
        let is_recorded = |attribute: &&String| index.facet_sizes[Facet::of(attribute) as usize] > 0;
        let comparable = attributes.iter().copied().filter(is_recorded).collect_vec();
        let row = selection.and_then(|selection| selection.row_of(sample, [&telling, &rest]));
        let compared = row.as_ref().map_or_else(|| comparable.clone(), |row| row.iter().collect());
        let known = compared.iter().filter_map(|attribute| index.number_of(attribute)).collect_vec();

        // A list of attributes is complete as it stands. Any other source may not record a facet at all.
        let is_list = sample.source == SampleKind::List;
        let facets = if is_list { [true; facet::COUNT] } else { facet::of_all(&comparable) };
        let sizes = facet::sizes(comparable.iter().map(|attribute| Facet::of(attribute) as u8));
        let size = |scope: &Scope| match scope.is_selection && !is_list {
            true => known.iter().filter(|&&number| library.is_selected[number as usize]).count() as u32,
            false => facet::sum_within(&sizes, &scope.facets),
        };
        let covered: u64 = index.facet_sizes.iter().zip(facets).filter(|(_, is_in)| *is_in).map(|(size, _)| size).sum();
        let is_coarse =
            |number: u32| matches!(vocabulary::parse(&index.attributes[number as usize]), Some((Kind::Activity, _)));
        let own = compared.iter().filter(|attribute| ordinary::is_own(attribute, index.is_of_programs));
        let sizes = library.scopes.iter().map(size).collect();
        Self {
            attributes: attributes.len(),
            matches: known.iter().filter(|&&number| !is_coarse(number)).count(),
            is_partial: covered * 2 < index.facet_sizes.iter().sum::<u64>(),
            is_foreign: comparable.len() * 4 < attributes.len(),
            query: library.query(known, own.count() as u32, sizes, facets),
        }
    }
}
