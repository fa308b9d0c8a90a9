//! Gives the known samples' attributes numbers, and sorts the samples by what their sources record.

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{facet, selection::Selection};
use crate::{
    crew::Crew,
    sample::{Readers, Sample, SampleFormat, SampleKind, View},
};

/// Samples of one source record the same facets.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Source {
    /// A row of the library's selection, or a sample that was cut down to one.
    Selection,
    /// Any other ready-made list.
    List,
    /// A file of this format, whether it records a run, and its readers.
    File(SampleFormat, bool, Option<Readers>),
}

pub(super) struct Numbered {
    /// In order, so that an attribute's number does not depend on which sample brought it.
    pub attributes: Vec<Rc<str>>,
    /// Each sample's attributes, in rising order, and its source.
    pub samples: Vec<(Vec<u32>, Source)>,
    pub selection: Option<Selection>,
}

#[derive(Default)]
struct Numbers {
    by_name: FxHashMap<Rc<str>, u32>,
    names: Vec<Rc<str>>,
}

impl Numbers {
    fn of(&mut self, attributes: impl IntoIterator<Item = String>) -> Vec<u32> {
        let number = |attribute: String| {
            self.by_name.get(attribute.as_str()).copied().unwrap_or_else(|| {
                let (name, number) = (Rc::<str>::from(attribute), self.names.len() as u32);
                self.names.push(name.clone());
                self.by_name.insert(name, number);
                number
            })
        };
        attributes.into_iter().map(number).collect()
    }
}

pub(super) fn number(samples: &[&Sample], readers: Option<Readers>, crew: &Crew) -> Numbered {
    let mut done = 0;
    let mut read = |position: usize| {
        if done % 1000 == 0 {
            crew.report("Indexing the library", done as f64 / samples.len() as f64);
        }
        done += 1;
        facet::telling_and_rest(samples[position], readers)
    };
    let mut numbers = Numbers::default();
    let mut sets = vec![(Vec::new(), Source::List); samples.len()];

    // The lists come first, as a selection among them decides what is kept of the other samples.
    let (lists, files): (Vec<_>, Vec<_>) = (0..samples.len()).partition(|&at| samples[at].source == SampleKind::List);
    lists.iter().for_each(|&position| sets[position].0 = numbers.of(read(position).0));
    let rows = lists.iter().map(|&position| (samples[position], &sets[position].0[..])).collect_vec();
    let selection = Selection::find(&rows, &numbers.names, samples.len());
    if let Some(selection) = &selection {
        let is_selected = numbers.names.iter().map(|name| selection.has(name)).collect_vec();
        for &position in &lists {
            if sets[position].0.iter().all(|&number| is_selected[number as usize]) {
                sets[position].1 = Source::Selection;
            }
        }
    }
    // A selection's rows lack most of what rules look for, and their few behaviours would make strangers look familiar.
    for position in lists {
        if let (set, Source::List) = &mut sets[position] {
            set.extend(numbers.of(facet::behaviours(samples[position])));
        }
    }
    for position in files {
        let (sample, (telling, rest)) = (samples[position], read(position));
        sets[position] = match selection.as_ref().and_then(|selection| selection.row_of(sample, [&telling, &rest])) {
            Some(row) => (numbers.of(row), Source::Selection),
            None => (
                numbers.of(telling.into_iter().chain(facet::behaviours(sample))),
                Source::File(sample.format, sample.sizes.contains_key(&View::Behaviour), sample.readers),
            ),
        };
    }

    let (attributes, first_numbers): (Vec<_>, Vec<_>) = numbers.by_name.into_iter().sorted_unstable().unzip();
    let mut ranks = vec![0; attributes.len()];
    (0..).zip(first_numbers).for_each(|(rank, number)| ranks[number as usize] = rank);
    for (set, _) in &mut sets {
        set.iter_mut().for_each(|number| *number = ranks[*number as usize]);
        set.sort_unstable();
        set.dedup();
    }
    Numbered { attributes, samples: sets, selection }
}
