//! The part of a study that may be passed on.

use regex_lite::Regex;

use super::IdentifyStudy;
use crate::{
    analysis::{Caution, Disclosure, Stored, Study, sharing::Aliases},
    identify::{Answer, Identification, Neighbour, evaluation::Evaluation},
    packed::Packed,
    sample::{Claims, Observed},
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
            observed: answer.observed.as_ref().map(|it| Packed::new(&disclosed(it.unpack(), &answer.id, disclosure))),
            roles: answer.roles.clone(),
            flags: answer.flags.clone(),
            needs_file: answer.needs_file,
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

/// The names of behaviours are results. All that quotes the sample or its report is evidence.
fn disclosed(observed: Observed, id: &str, disclosure: &Disclosure) -> Observed {
    let Observed { mut behaviours, skipped, mut digest, mut claims, lacks_code } = observed;
    if !disclosure.evidence {
        (digest, claims) = (Vec::new(), Claims { families: claims.families, ..Claims::default() });
        for behaviour in &mut behaviours {
            behaviour.sites.clear();
            behaviour.runtime.iter_mut().for_each(|name| "a runtime or library".clone_into(name));
        }
    } else if !disclosure.names {
        // A run's commands and paths hold the name of the file that was run.
        let name = id.rsplit('/').next().unwrap_or(id);
        let stem = name.split('.').next().filter(|stem| stem.len() > 3).unwrap_or(name);
        let Ok(own) = Regex::new(&format!("(?i){}", regex_lite::escape(stem))) else { return Observed::default() };
        let sites = behaviours.iter_mut().flat_map(|behaviour| &mut behaviour.sites);
        let quoted = sites.flat_map(|site| site.clues.iter_mut().chain([&mut site.place]));
        let claimed = claims.configuration.iter_mut().chain(&mut claims.signatures).map(|(_, text)| text);
        for text in quoted.chain(digest.iter_mut().flat_map(|list| &mut list.values)).chain(claimed) {
            *text = own.replace_all(text, "<sample>").into_owned();
        }
    }
    Observed { behaviours, skipped, digest, claims, lacks_code }
}
