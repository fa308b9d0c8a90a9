//! The five models. Each shares out its answer among the chunks in memory, whose families and tasks are then blended.

mod bayes;
mod calibrated;
mod gate;
mod instance;
mod ridge;
mod rule;
mod tree;
mod tuning;

pub(super) use tuning::Tuning;

use super::{Settings, TaskModel, library::Query, memory::Memory};

/// What a model makes of a sample.
pub(super) struct Prediction {
    /// Each chunk's share in the answer about families. They sum to 1.
    pub shares: Vec<f64>,
    pub families: Vec<f64>,
    pub tasks: Vec<f64>,
    /// The attributes that a tree asked about, in order.
    pub tests: Vec<u32>,
    /// Whether the sample is familiar, if this is the model that tells.
    pub is_familiar: Option<bool>,
}

impl Prediction {
    fn blend(memory: &Memory, shares: Vec<f64>) -> Self {
        let (families, tasks) = (memory.families(&shares), memory.tasks(&shares));
        Self { families, tasks, shares, tests: Vec::new(), is_familiar: None }
    }

    /// The answer that ignores the sample.
    pub fn base_rates(memory: &Memory) -> Self {
        Self::blend(memory, memory.prior_shares())
    }
}

/// A model with whatever it learns ahead of a question.
pub(super) enum Fitted {
    Calibrated(Tuning),
    Instance(instance::TwoStages),
    Rule(Settings),
    Tree(tree::Tree),
    Bayes(bayes::NaiveBayes),
}

impl Fitted {
    pub fn new(memory: &Memory, settings: &Settings) -> Self {
        match settings.model {
            TaskModel::Calibrated => Self::Calibrated(Tuning::new(memory)),
            TaskModel::Instance => Self::Instance(instance::TwoStages::new(memory, settings)),
            TaskModel::Rule => Self::Rule(*settings),
            TaskModel::Tree => Self::Tree(tree::Tree::grow(memory)),
            TaskModel::Bayes => Self::Bayes(bayes::NaiveBayes::new(memory)),
        }
    }

    /// The memory must hold all that the model was fitted to, and may hold more.
    pub fn predict(&self, memory: &Memory, query: &Query) -> Prediction {
        if memory.best_similarity(query) == 0.0 {
            let is_familiar = matches!(self, Self::Calibrated(_)).then_some(false);
            return Prediction { is_familiar, ..Prediction::base_rates(memory) };
        }
        match self {
            Self::Calibrated(tuning) => calibrated::predict(memory, query, tuning),
            Self::Instance(stages) => stages.predict(memory, query),
            Self::Rule(settings) => Prediction::blend(memory, memory.spread(&rule::families(memory, query, settings))),
            Self::Bayes(bayes) => Prediction::blend(memory, memory.spread(&bayes.families(memory.library, query))),
            Self::Tree(tree) => tree.predict(memory, query),
        }
    }
}
