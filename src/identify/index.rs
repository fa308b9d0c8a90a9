//! Turns samples and their tasks into a [`Library`], and keeps the names for its numbers.

use std::{collections::BTreeMap, rc::Rc, sync::Arc};

use itertools::Itertools;
use jiff::Timestamp;
use rustc_hash::FxHashSet;

use super::{
    facet::{self, Facet, Facets},
    library::{Chunk, Library, Member, Scope},
    numbering::{self, Numbered, Source},
    ordinary,
    selection::Selection,
};
use crate::{
    crew::Crew,
    packed::hash_of,
    period::Period,
    sample::{Company, Readers, Sample, SampleKind, TaskNames, Tasks, companions, family_of},
    unicode::key,
};

/// The rate at which ACT-R's memories customarily fade.
const DECAY: f64 = 0.5;

/// A member's place among the samples given, its names and its date.
pub(super) struct Entry {
    pub position: usize,
    pub id: String,
    pub hash: String,
    pub first_seen: Option<Period>,
}

/// A library that is ready for questions.
pub struct Index {
    pub(super) library: Arc<Library>,
    /// In order, so that an attribute's number does not depend on which sample brought it.
    pub(super) attributes: Vec<Rc<str>>,
    pub(super) families: Vec<String>,
    pub(super) tasks: Vec<String>,
    pub(super) task_names: TaskNames,
    pub(super) entries: Vec<Entry>,
    /// What came together in its samples' wrappers.
    pub(super) company: Company,
    /// Those of its samples' features.
    digests: FxHashSet<u64>,
    /// A hash of each [`Entry::hash`] that is not empty.
    files: FxHashSet<u64>,
    /// How many attributes each facet has, summed over the chunks.
    pub(super) facet_sizes: [u64; facet::COUNT],
    /// The facets that the sources of half or more of its samples record.
    pub(super) usual_facets: Facets,
    /// Whether half or more of its samples are programs, and not records of them.
    pub(super) is_of_programs: bool,
    pub(super) selection: Option<Selection>,
    /// The newest that read any of its binaries.
    pub(super) readers: Option<Readers>,
}

/// Names that are one if their [`key`] is, each in its first spelling in the order of the alphabet.
struct Names(BTreeMap<String, (usize, String)>);

impl Names {
    fn new<'a>(names: impl Iterator<Item = &'a str>) -> Self {
        let spellings: BTreeMap<_, _> = names.unique().sorted().rev().map(|name| (key(name), name)).collect();
        Self(spellings.into_iter().enumerate().map(|(number, (key, name))| (key, (number, name.to_owned()))).collect())
    }

    fn number(&self, name: &str) -> usize {
        self.0[&key(name)].0
    }

    fn list(&self) -> Vec<String> {
        self.0.values().map(|(_, name)| name.clone()).collect()
    }
}

impl Index {
    /// Indexes the samples that have a family or tasks, but for wrappers and [`companions`]. The order in which they
    /// come makes no difference.
    ///
    /// With `recency`, each counts for less by its age on that day.
    pub fn new(samples: &[Sample], tasks: &Tasks, recency: Option<Timestamp>, crew: &Crew) -> Self {
        let known =
            samples.iter().enumerate().filter_map(|(position, sample)| Some((position, sample, family_of(sample)?)));
        let companions = companions(samples);
        let known = known.filter(|(at, sample, _)| !sample.is_wrapper() && !companions.contains(at)).collect_vec();
        let families = Names::new(known.iter().map(|(.., family)| *family));
        let find = tasks.finder();
        let listed = families.list().iter().map(|family| find(family).tasks).collect_vec();
        let own = known.iter().flat_map(|(_, sample, _)| sample.tasks.iter().map(String::as_str));
        let spellings = listed.iter().flatten().copied().chain(own).unique().collect_vec();
        let task_names = TaskNames::new(tasks, spellings.iter().copied());
        let named: BTreeMap<_, _> = spellings.into_iter().map(|task| (task, task_names.name(task))).collect();
        let task_numbers = Names::new(named.values().map(String::as_str));

        let mut library = Library::default();
        (library.family_count, library.task_count) = (families.0.len(), task_numbers.0.len());
        let mut set_numbers = BTreeMap::new();
        let mut number_set = |tasks: Vec<&str>| {
            let set = tasks.into_iter().map(|task| task_numbers.number(&named[task])).sorted().dedup().collect_vec();
            let next = set_numbers.len();
            (!set.is_empty()).then(|| *set_numbers.entry(set).or_insert(next))
        };
        let family_sets = listed.iter().map(|tasks| number_set(tasks.iter().copied().collect())).collect_vec();

        let readers = known.iter().filter_map(|(_, sample, _)| sample.readers).max();
        let Numbered { attributes, samples: sets, selection } =
            numbering::number(&known.iter().map(|(_, sample, _)| *sample).collect_vec(), readers, crew);
        let sources = sets.iter().map(|(_, source)| *source).sorted().dedup().collect_vec();
        let mut members = (known.iter().zip(sets))
            .map(|(&(position, sample, family), set)| (families.number(family), set, sample, position))
            .collect_vec();
        members.sort_by(|a, b| (a.0, &a.1, &a.2.tasks, &a.2.id).cmp(&(b.0, &b.1, &b.2.tasks, &b.2.id)));

        let scope = |source: &Source| Scope { is_selection: *source == Source::Selection, ..Scope::default() };
        library.scopes = sources.iter().map(scope).collect();
        library.is_selected = attributes.iter().map(|name| selection.iter().any(|chosen| chosen.has(name))).collect();
        library.facets = attributes.iter().map(|attribute| Facet::of(attribute) as u8).collect();
        library.postings = vec![Vec::new(); attributes.len()];
        let oldest = known.iter().filter_map(|(_, sample, _)| sample.first_seen).min();
        let mut entries = Vec::new();
        for (family, (set, source), sample, position) in members {
            let task_set = number_set(sample.tasks.iter().map(String::as_str).collect()).or(family_sets[family]);
            let presence = recency.zip(sample.first_seen.or(oldest)).map_or(1.0, |(now, seen)| fade(now, seen));
            let sizes = facet::sizes(set.iter().map(|&attribute| library.facets[attribute as usize]));
            let scope = sources.partition_point(|other| *other < source);
            add(&mut library, Chunk { attributes: set, sizes, scope, family, task_set }, presence);
            entries.push(Entry {
                position,
                id: sample.id.clone(),
                hash: sample.public_name(),
                first_seen: sample.first_seen,
            });
        }
        library.task_sets = set_numbers.into_iter().sorted_by_key(|(_, number)| *number).map(|(set, _)| set).collect();

        let facet_sizes =
            std::array::from_fn(|facet| library.chunks.iter().map(|chunk| u64::from(chunk.sizes[facet])).sum());
        let usual_facets = std::array::from_fn(|facet| {
            let records = |member: &&Member| library.scopes[library.chunks[member.chunk].scope].facets[facet];
            2 * library.members.iter().filter(records).count() >= library.members.len().max(1)
        });
        let programs = known.iter().filter(|(_, sample, _)| sample.source == SampleKind::Binary).count();
        let is_of_programs = 2 * programs >= known.len();
        library.is_own = attributes.iter().map(|attribute| ordinary::is_own(attribute, is_of_programs)).collect();
        Self {
            library: Arc::new(library),
            attributes,
            families: families.list(),
            tasks: task_numbers.list(),
            task_names,
            files: entries.iter().filter(|it| !it.hash.is_empty()).map(|it| hash_of(&it.hash)).collect(),
            entries,
            company: Company::of(samples),
            digests: known.iter().map(|(_, sample, _)| sample.features.digest()).collect(),
            facet_sizes,
            usual_facets,
            is_of_programs,
            selection,
            readers,
        }
    }

    /// How many samples it holds.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Whether one of its samples has exactly this sample's attributes.
    pub(super) fn has_twin(&self, sample: &Sample) -> bool {
        self.digests.contains(&sample.features.digest())
    }

    /// Whether one of its samples is this very file, or a record of it.
    pub(super) fn has_file(&self, sample: &Sample) -> bool {
        self.files.contains(&hash_of(&sample.public_name()))
    }

    pub(super) fn number_of(&self, attribute: &str) -> Option<u32> {
        self.attributes.binary_search_by(|known| known.as_ref().cmp(attribute)).ok().map(|number| number as u32)
    }
}

/// The power law of forgetting, over days, and never less than one.
fn fade(now: Timestamp, seen: Period) -> f64 {
    libm::pow(((now.as_second() - seen.start.as_second()) as f64 / 86_400.0).max(1.0), -DECAY)
}

/// Adds a presentation, of the last chunk if it is the same, and otherwise of a new one.
fn add(library: &mut Library, chunk: Chunk, presence: f64) {
    if library.chunks.last() != Some(&chunk) {
        for &attribute in &chunk.attributes {
            library.postings[attribute as usize].push(library.chunks.len() as u32);
        }
        let facets = &mut library.scopes[chunk.scope].facets;
        facets.iter_mut().zip(chunk.sizes).for_each(|(is_recorded, size)| *is_recorded |= size > 0);
        library.chunks.push(chunk);
    }
    library.members.push(Member { chunk: library.chunks.len() - 1, presence });
}
