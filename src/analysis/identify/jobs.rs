//! The jobs of the identify study.

use std::{cell::LazyCell, convert::Infallible, rc::Rc, sync::Arc};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{IdentifyStudy, UserRules};
use crate::{
    analysis::Area,
    behaviour::{RuleSet, attack},
    identify::{
        Identification, Identifier, Index, Settings,
        evaluation::{self, Evaluation, Plan},
        observed_in,
    },
    job::{Context, Job},
    packed::{Packed, hash_of},
    sample::{Sample, SampleKind, SampleList, Tasks},
    text::short_names,
};

/// A library on its way to a worker.
#[derive(Serialize, Deserialize)]
struct Known {
    /// A hash of all that its index depends on.
    key: u64,
    samples: SampleList,
    tasks: Arc<Tasks>,
    settings: Settings,
}

impl Known {
    fn of(study: &IdentifyStudy) -> Self {
        let IdentifyStudy { library, tasks, settings, .. } = study;
        Self { key: study.library_hash(), samples: library.clone(), tasks: tasks.clone(), settings: *settings }
    }

    fn index(self, context: &Context) -> Rc<Index> {
        let build = || Index::new(&self.samples.to_vec(), &self.tasks, self.settings.recency, &context.crew);
        context.cache.get(self.key).unwrap_or_else(|| context.cache.put(self.key, build()))
    }

    fn identify(self, samples: &[Sample], context: &Context) -> Identification {
        let (settings, key) = (self.settings, hash_of(&(self.key, self.settings.of_model())));
        let identifier = (context.cache.get(key))
            .unwrap_or_else(|| context.cache.put(key, Identifier::new(self.index(context), &settings, &context.crew)));
        Identification { settings, ..identifier.identify(samples, &context.crew) }
    }
}

/// Answers for a study's new samples.
#[derive(Serialize, Deserialize)]
pub struct Identify(Known, Arc<Vec<Sample>>, UserRules);

impl Identify {
    /// The job for a study as it stands.
    pub fn new(study: &IdentifyStudy) -> Self {
        Self(Known::of(study), study.queries.clone(), study.rules.clone())
    }
}

impl Job for Identify {
    const NAME: &'static str = "identify";
    const GROUP: &'static str = Area::Identify.name();
    type Output = Identification;
    type Error = Infallible;

    async fn run(self, context: &Context, _partial: &dyn Fn(&Identification)) -> Result<Identification, Infallible> {
        let Self(known, samples, rules) = self;
        let (mut outcome, compiled) =
            (known.identify(&samples, context), LazyCell::new(|| RuleSet::new(&rules.files.unpack())));
        for (answer, sample) in outcome.answers.iter_mut().zip(samples.iter()).filter(|_| rules.count > 0) {
            let listed = || (sample.source == SampleKind::List).then(|| observed_in(sample, &compiled));
            let found = rules.matches.get(&sample.key).map(Packed::unpack).or_else(listed);
            answer.needs_file |= found.is_none();
            let Some(found) = found.or_else(|| rules.partial_matches.get(&sample.key).map(Packed::unpack)) else {
                continue;
            };
            let mut all = answer.observations();
            all.behaviours.extend(found.behaviours);
            all.skipped = found.skipped;
            answer.observed = Some(Packed::new(&all));
        }
        Ok(outcome)
    }
}

/// Answers for any samples, such as a lineage's, from a study's library.
#[derive(Serialize, Deserialize)]
pub struct TasksOf(Known, Vec<Sample>);

impl TasksOf {
    /// The answers come in the order of the samples.
    pub fn new(study: &IdentifyStudy, samples: Vec<Sample>) -> Self {
        Self(Known::of(study), samples)
    }
}

impl Job for TasksOf {
    const NAME: &'static str = "tasks-of";
    const GROUP: &'static str = Area::Identify.name();
    type Output = Identification;
    type Error = Infallible;

    async fn run(self, context: &Context, _partial: &dyn Fn(&Identification)) -> Result<Identification, Infallible> {
        Ok(self.0.identify(&self.1, context))
    }
}

/// Measures the models on a study's library.
#[derive(Serialize, Deserialize)]
pub struct Evaluate {
    known: Known,
    plan: Plan,
    folds: Option<Vec<usize>>,
}

impl Evaluate {
    /// `folds` has a fold for each sample of the library, to use in place of the protocol's own.
    pub fn new(study: &IdentifyStudy, folds: Option<Vec<usize>>) -> Self {
        Self { known: Known::of(study), plan: study.plan.clone(), folds }
    }
}

impl Job for Evaluate {
    const NAME: &'static str = "evaluate";
    const GROUP: &'static str = Area::Identify.name();
    type Output = Evaluation;
    type Error = evaluation::Error;

    async fn run(self, context: &Context, _partial: &dyn Fn(&Evaluation)) -> Result<Evaluation, Self::Error> {
        let settings = self.known.settings;
        let index = self.known.index(context);
        evaluation::evaluate(&index, &settings, &self.plan, self.folds.as_deref(), &context.crew).await
    }
}

/// Finds the samples of a library that have a text in their id, family or own tasks, whatever its case.
#[derive(Serialize, Deserialize)]
pub struct Search(pub SampleList, pub String);

/// A sample that a [`Search`] found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Found {
    /// Its position in the library.
    pub position: usize,
    /// Its id as one of [`row_names`].
    pub name: String,
}

/// The ids of a list's samples, each short enough for one line and unlike the others.
pub fn row_names<'a>(ids: impl IntoIterator<Item = &'a String>) -> Vec<String> {
    const LONGEST: usize = 30;
    short_names(ids.into_iter().map(String::as_str), LONGEST)
}

impl Job for Search {
    const NAME: &'static str = "search";
    const GROUP: &'static str = Area::Identify.name();
    /// Those without a family come first, as they need attention.
    type Output = Vec<Found>;
    type Error = Infallible;

    async fn run(self, _context: &Context, _partial: &dyn Fn(&Vec<Found>)) -> Result<Vec<Found>, Infallible> {
        let Self(library, text) = self;
        let wanted = text.trim().to_lowercase();
        let fits = |text: &String| text.to_lowercase().contains(&wanted);
        let (mut ids, mut found) = (Vec::new(), Vec::new());
        for (position, sample) in library.iter().enumerate() {
            let has_task = || sample.tasks.iter().any(|task| fits(&attack::titled(task)));
            if fits(&sample.id) || sample.family.iter().any(fits) || sample.has_hash(&wanted) || has_task() {
                found.push((sample.family.is_some(), position));
            }
            ids.push(sample.id);
        }
        let names = row_names(&ids);
        Ok(found.into_iter().sorted().map(|(_, position)| Found { position, name: names[position].clone() }).collect())
    }
}
