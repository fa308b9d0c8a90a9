//! The part of a study that may be passed on.

use super::IdentifyStudy;
use crate::{
    analysis::{Caution, Disclosure, Stored, Study, sharing::Aliases},
    identify::{Answer, Identification, Neighbour, evaluation::Evaluation},
    packed::Packed,
};

/// The results alone, with only what the user has agreed to disclose.
pub(super) fn copy(study: &IdentifyStudy, disclosure: &Disclosure) -> IdentifyStudy {
    let (mut new, mut known) =
        (Aliases::new("new sample", study.queries.iter()), Aliases::new("known sample", study.library.iter()));
    let names = |aliases: &mut Aliases, id: &String, hash: &String| {
        if disclosure.names { (id.clone(), hash.clone()) } else { aliases.of(id, hash) }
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
    let mut outcome = |outcome: &Identification| Identification {
        settings: outcome.settings,
        library_size: outcome.library_size,
        families: outcome.families.clone(),
        tasks: outcome.tasks.clone(),
        base_rates: outcome.base_rates.clone(),
        answers: outcome.answers.iter().map(&mut answer).collect(),
    };
    let evaluation = study.evaluation.as_ref();
    let shared = IdentifyStudy {
        input_hashes: if study.has_result() { study.input_hashes.clone() } else { Packed::default() },
        settings: study.settings,
        plan: study.plan.clone(),
        result: study.result.as_ref().map(|result| Stored::of_release(outcome(result), result.methods)),
        evaluation: evaluation.map(|stored| Stored::of_release(Evaluation::clone(stored), stored.methods)),
        ..IdentifyStudy::default()
    };
    shared.evaluation_current_if(!study.evaluation_cautions().contains(&Caution::Outdated))
}
