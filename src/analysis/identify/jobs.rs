//! The jobs of the identify study.

use std::{convert::Infallible, rc::Rc, sync::Arc};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Study;
use crate::{
    identify::{
        Identifier, Index, Outcome, Settings,
        evaluation::{self, Evaluation, Plan},
    },
    import::{self, Item, Options, tasks::Tasks},
    job::{Context, Job, JobKind},
    packed::fingerprint,
    sample::Sample,
};

/// The kinds of job in this module.
pub fn jobs() -> Vec<JobKind> {
    vec![JobKind::of::<Identify>(), JobKind::of::<TasksOf>(), JobKind::of::<Evaluate>(), JobKind::of::<Demo>()]
}

/// A library on its way to a worker.
#[derive(Serialize, Deserialize)]
struct Knowledge {
    /// A fingerprint of all that its index depends on.
    key: u64,
    samples: Arc<Vec<Sample>>,
    tasks: Arc<Tasks>,
    settings: Settings,
}

impl Knowledge {
    fn of(study: &Study) -> Self {
        let samples = study.library.iter().map(|sample| {
            let names = (&sample.id, &sample.hashes, &sample.sha256);
            let first_seen = sample.first_seen.map(|seen| seen.start.as_second());
            fingerprint(&(names, sample.source, &sample.family, &sample.tasks, first_seen, sample.features.digest()))
        });
        let key = fingerprint(&(samples.collect::<Vec<_>>(), &study.tasks, study.settings.recency));
        Self { key, samples: study.library.clone(), tasks: study.tasks.clone(), settings: study.settings }
    }

    fn index(self, context: &Context) -> Rc<Index> {
        let build = || Index::new(&self.samples, &self.tasks, self.settings.recency, &context.crew);
        context.cache.get(self.key).unwrap_or_else(|| context.cache.put(self.key, build()))
    }

    fn identify(self, samples: &[Sample], context: &Context) -> Outcome {
        let (settings, key) = (self.settings, fingerprint(&(self.key, self.settings.of_model())));
        let identifier = (context.cache.get(key))
            .unwrap_or_else(|| context.cache.put(key, Identifier::new(self.index(context), &settings, &context.crew)));
        Outcome { settings, ..identifier.identify(samples, &context.crew) }
    }
}

/// Answers for the samples in question.
#[derive(Serialize, Deserialize)]
pub struct Identify {
    knowledge: Knowledge,
    queries: Arc<Vec<Sample>>,
    has_library: bool,
}

impl Identify {
    /// The job with all that it needs. It always gives an outcome.
    pub fn new(study: &Study) -> Self {
        Self { knowledge: Knowledge::of(study), queries: study.queries.clone(), has_library: true }
    }

    /// The job without the library, which takes far longer to send than an answer takes. It gives no outcome unless
    /// the worker still has that library from an earlier job.
    pub fn again(study: &Study) -> Self {
        let knowledge = Knowledge { samples: Arc::default(), tasks: Arc::default(), ..Knowledge::of(study) };
        Self { knowledge, queries: study.queries.clone(), has_library: false }
    }
}

impl Job for Identify {
    type Output = Option<Outcome>;
    type Error = Infallible;

    async fn run(self, context: &Context, _partial: &dyn Fn(&Self::Output)) -> Result<Self::Output, Infallible> {
        let can_answer = self.has_library || context.cache.get::<Index>(self.knowledge.key).is_some();
        Ok(can_answer.then(|| self.knowledge.identify(&self.queries, context)))
    }
}

/// Answers for any samples, such as a lineage's, from a study's library.
#[derive(Serialize, Deserialize)]
pub struct TasksOf(Knowledge, Vec<Sample>);

impl TasksOf {
    /// The answers come in the order of the samples.
    pub fn new(study: &Study, samples: Vec<Sample>) -> Self {
        Self(Knowledge::of(study), samples)
    }
}

impl Job for TasksOf {
    type Output = Outcome;
    type Error = Infallible;

    async fn run(self, context: &Context, _partial: &dyn Fn(&Outcome)) -> Result<Outcome, Infallible> {
        Ok(self.0.identify(&self.1, context))
    }
}

/// Measures the models on a study's library.
#[derive(Serialize, Deserialize)]
pub struct Evaluate {
    knowledge: Knowledge,
    plan: Plan,
    folds: Option<Vec<usize>>,
}

impl Evaluate {
    /// `folds` has a fold for each sample of the library, to use in place of the protocol's own.
    pub fn new(study: &Study, folds: Option<Vec<usize>>) -> Self {
        Self { knowledge: Knowledge::of(study), plan: study.plan.clone(), folds }
    }
}

impl Job for Evaluate {
    type Output = Evaluation;
    type Error = evaluation::Error;

    async fn run(self, context: &Context, _partial: &dyn Fn(&Evaluation)) -> Result<Evaluation, Self::Error> {
        let settings = self.knowledge.settings;
        let index = self.knowledge.index(context);
        evaluation::evaluate(&index, &settings, &self.plan, self.folds.as_deref(), &context.crew).await
    }
}

/// Reads the files of the made-up library, with two new reports to ask about.
#[derive(Serialize, Deserialize)]
pub struct Demo;

impl Job for Demo {
    type Output = Vec<Item>;
    type Error = Infallible;

    async fn run(self, _context: &Context, _partial: &dyn Fn(&Vec<Item>)) -> Result<Vec<Item>, Infallible> {
        let files = [
            ("samples.jsonl", include_str!("../../../demos/library/samples.jsonl")),
            ("tasks.csv", include_str!("../../../demos/library/tasks.csv")),
            ("invoice-viewer.json", include_str!("../../../demos/library/invoice-viewer.json")),
            ("driver-update.json", include_str!("../../../demos/library/driver-update.json")),
        ];
        let options = Options::at(Timestamp::UNIX_EPOCH);
        Ok(files.iter().flat_map(|(name, text)| import::read(name, text.as_bytes(), &options)).collect())
    }
}
