//! Gives the known samples' attributes numbers, and sorts the samples by what their sources record.

use std::{cell::LazyCell, rc::Rc};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{
    facet,
    observing::{Observer, is_observable},
    selection::Selection,
};
use crate::{
    crew::Crew,
    sample::{Memo, Readers, Sample, SampleFormat, SampleKind, View},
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
    fn number(&mut self, attribute: &str) -> u32 {
        self.by_name.get(attribute).copied().unwrap_or_else(|| {
            let (name, number) = (Rc::<str>::from(attribute), self.names.len() as u32);
            self.names.push(name.clone());
            self.by_name.insert(name, number);
            number
        })
    }

    fn of(&mut self, attributes: impl IntoIterator<Item = String>) -> Vec<u32> {
        attributes.into_iter().map(|attribute| self.number(&attribute)).collect()
    }

    /// All the attributes of a list, and how many of them rules see. Those come first, and both parts are in order.
    fn of_list(&mut self, list: &Sample, memo: &mut Memo<u32>) -> (Vec<u32>, usize) {
        let mut parts = [Vec::new(), Vec::new()];
        let part = |view: View| usize::from(!is_observable(view));
        if let Some(entries) = list.features.entries() {
            let mut known = entries.recollect(memo);
            for (&view, set) in &entries.numbered().views {
                parts[part(view)].extend(set.iter().map(|it| known.get(it, || self.number(entries.attribute(it)))));
            }
        } else {
            list.features.unpack().views.into_iter().for_each(|(view, set)| parts[part(view)].extend(self.of(set)));
        }
        parts.iter_mut().for_each(|numbers| numbers.sort_unstable());
        (parts.concat(), parts[0].len())
    }
}

pub(super) fn number(samples: &[&Sample], readers: Option<Readers>, crew: &Crew) -> Numbered {
    let mut done = 0;
    let mut count_one = || {
        if done % 1000 == 0 {
            crew.report("Indexing the library", done as f64 / samples.len() as f64);
        }
        done += 1;
    };
    let mut numbers = Numbers::default();
    let mut sets = vec![(Vec::new(), Source::List); samples.len()];

    // The lists come first, as a selection among them decides what is kept of the other samples.
    let (lists, files): (Vec<_>, Vec<_>) = (0..samples.len()).partition(|&at| samples[at].source == SampleKind::List);
    let (mut memo, mut observable) = (Memo::default(), vec![0; samples.len()]);
    for &position in &lists {
        (sets[position].0, observable[position]) = numbers.of_list(samples[position], &mut memo);
    }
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
    let mut observer = LazyCell::new(Observer::new);
    for position in lists {
        count_one();
        if let (set, Source::List) = &mut sets[position] {
            let rules = observer.rules(&set[..observable[position]], &numbers.names);
            set.reserve_exact(rules.len());
            set.extend(numbers.of(rules.into_iter().map(|rule| format!("{}{rule}", facet::OBSERVED))));
        }
    }
    for position in files {
        count_one();
        let sample = samples[position];
        let (telling, rest) = facet::telling_and_rest(sample, readers, selection.is_some());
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
