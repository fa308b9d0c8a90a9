//! The part of a study that may be passed on.

use std::sync::Arc;

use super::Study;
use crate::{
    analysis::{Disclosure, sharing::Aliases},
    identify::{Answer, Neighbour, Outcome},
};

impl Study {
    /// The results alone, with only what the user has agreed to disclose.
    pub fn for_sharing(&self, disclosure: &Disclosure) -> Self {
        let (mut new, mut known) =
            (Aliases::new("new sample", &self.queries), Aliases::new("known sample", &self.library));
        let names = |aliases: &mut Aliases, id: &String, hash: &String| {
            if disclosure.names {
                return (id.clone(), hash.clone());
            }
            let alias = aliases.of(id, hash);
            let hash = if alias == *hash { hash.clone() } else { String::new() };
            (alias, hash)
        };
        let mut neighbour = |neighbour: &Neighbour| {
            let (id, hash) = names(&mut known, &neighbour.id, &neighbour.hash);
            let Neighbour { copies, similarity, weight, .. } = *neighbour;
            Neighbour { id, hash, family: neighbour.family.clone(), copies, similarity, weight }
        };
        let mut answer = |answer: &Answer| {
            let (id, hash) = names(&mut new, &answer.id, &answer.hash);
            Answer {
                id,
                hash,
                format: answer.format.clone(),
                families: answer.families.clone(),
                tasks: answer.tasks.clone(),
                stated_tasks: answer.stated_tasks.clone(),
                familiarity: answer.familiarity,
                attributes: answer.attributes,
                known_attributes: answer.known_attributes,
                without_tasks: answer.without_tasks,
                evidence: if disclosure.evidence { answer.evidence.clone() } else { Vec::new() },
                neighbours: answer.neighbours.iter().map(&mut neighbour).collect(),
            }
        };
        let outcome = |outcome: &Outcome| Outcome {
            settings: outcome.settings,
            library_size: outcome.library_size,
            families: outcome.families.clone(),
            tasks: outcome.tasks.clone(),
            base_rates: outcome.base_rates.clone(),
            answers: outcome.answers.iter().map(&mut answer).collect(),
        };
        Self {
            input_hashes: if self.has_result() { self.input_hashes.clone() } else { Arc::default() },
            made_up: self.made_up,
            settings: self.settings,
            plan: self.plan.clone(),
            result: self.result.as_deref().map(outcome).map(Arc::new),
            result_is_stale: self.result_is_stale,
            evaluation: self.evaluation.clone(),
            evaluation_is_stale: self.evaluation_is_stale,
            ..Self::default()
        }
    }
}
