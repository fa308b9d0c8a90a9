//! What a library says that each version does.

use std::sync::Arc;

use super::{LineageStudy, Version};
use crate::{
    analysis::identify,
    lineage::pairing::is_record,
    sample::{Sample, View},
};

impl LineageStudy {
    /// The job that asks a library for the tasks of each version, by its report if it has one.
    pub fn tasks_job(&self, library: &identify::IdentifyStudy) -> Option<identify::TasksOf> {
        let telling = |version| {
            self.samples_of(version)?
                .into_iter()
                .max_by_key(|sample| (is_record(sample), sample.sizes.get(&View::Behaviour).copied()))
        };
        let samples: Option<Vec<Sample>> = (0..self.result.as_ref()?.versions.len()).map(telling).collect();
        Some(identify::TasksOf::new(library, samples?))
    }

    /// Stores the answers of [`Self::tasks_job`], unless the result has changed since.
    pub fn record_tasks(&mut self, answers: &crate::identify::Identification, threshold: f64) {
        let Some(result) = &self.result else { return };
        let is_of = |(version, answer): (&Version, &crate::identify::Answer)| {
            version.files.iter().any(|&file| result.files[file].id == answer.id)
        };
        if result.versions.len() == answers.answers.len() && result.versions.iter().zip(&answers.answers).all(is_of) {
            let tasks = |answer: &crate::identify::Answer| {
                let likely = answers.likely_tasks(answer, threshold).into_iter();
                (!answer.is_unfamiliar()).then(|| likely.map(|(task, value)| (task.to_owned(), value)).collect())
            };
            (self.tasks, self.has_unscreened_tasks) = (Arc::new(answers.answers.iter().map(tasks).collect()), false);
        }
    }

    /// The tasks that count as findings for a version, or nothing if the library has not told them.
    pub fn found_tasks(&self, version: usize) -> Option<&[(String, f64)]> {
        self.tasks.get(version)?.as_deref().filter(|_| !self.has_unscreened_tasks)
    }

    /// The tasks that a child has and its parent lacks, where both are known.
    pub fn new_tasks(&self, parent: usize, child: usize) -> Vec<&str> {
        let Some((old, all)) = self.found_tasks(parent).zip(self.found_tasks(child)) else { return Vec::new() };
        all.iter().map(|(task, _)| task.as_str()).filter(|task| old.iter().all(|(old, _)| old != task)).collect()
    }
}
