//! The part of a study that may be passed on.

use rustc_hash::FxHashSet;

use super::IdentifyStudy;
use crate::{
    analysis::{Caution, Disclosure, Stored, Study, sharing::Aliases},
    identify::{Answer, Evidence, Identification, Neighbour, evaluation::Evaluation},
    packed::Packed,
    sample::{Claims, FileNames, Mask, Observed},
};

impl IdentifyStudy {
    /// What hides the names of this study's files, unless they are disclosed.
    pub fn mask(&self, disclosure: &Disclosure) -> Mask {
        disclosure.mask(|names| self.add_file_names(names))
    }

    pub(in crate::analysis) fn add_file_names(&self, names: &mut FileNames) {
        self.queries.iter().for_each(|sample| names.add_sample(sample));
        self.library.iter().for_each(|sample| names.add_other(&sample));
        // A result outlasts its samples, in a shared copy and after their removal.
        let present: FxHashSet<&String> = self.queries.iter().map(|sample| &sample.id).collect();
        for answer in self.result.iter().flat_map(|result| &result.answers) {
            if !present.contains(&answer.id) {
                names.add_layers(&answer.nesting);
                for name in answer.observations().run_names.iter().chain([&answer.id]) {
                    names.add(name, &answer.hash);
                }
            }
            for known in answer.neighbours.iter().filter(|_| self.library.is_empty()) {
                names.add(&known.id, &known.hash);
            }
        }
    }
}

/// The results alone, with only what the user has agreed to disclose.
pub(super) fn copy(study: &IdentifyStudy, disclosure: &Disclosure) -> IdentifyStudy {
    let (mut new, mut known) =
        (Aliases::new("new sample", study.queries.iter()), Aliases::new("known sample", study.library.iter()));
    let mask = if disclosure.evidence { study.mask(disclosure) } else { Mask::default() };
    let evidence = |evidence: &Evidence| Evidence { attribute: mask.attribute(&evidence.attribute), ..*evidence };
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
            evidence: if disclosure.evidence { answer.evidence.iter().map(evidence).collect() } else { Vec::new() },
            neighbours: answer.neighbours.iter().map(&mut neighbour).collect(),
            observed: answer.observed.as_ref().map(|it| Packed::new(&disclosed(it.unpack(), disclosure, &mask))),
            roles: answer.roles.clone(),
            flags: answer.flags.clone(),
            needs_file: answer.needs_file,
            nesting: disclosure.nesting(&answer.nesting),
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
fn disclosed(mut observed: Observed, disclosure: &Disclosure, mask: &Mask) -> Observed {
    mask.observed(&mut observed);
    let Observed {
        mut behaviours,
        grounds: _,
        skipped,
        mut digest,
        mut hidden,
        mut claims,
        lacks_code,
        mut run_names,
        mut course,
    } = observed;
    if !disclosure.evidence {
        (digest, claims) = (Vec::new(), Claims { families: claims.families, ..Claims::default() });
        hidden.clear();
        for behaviour in &mut behaviours {
            behaviour.sites.clear();
            behaviour.runtime.iter_mut().for_each(|name| "a runtime or library".clone_into(name));
        }
    }
    if let Some(course) = &mut course {
        // The background tells of the analyst's machine, and nothing of the sample.
        course.background.clear();
        course.processes.retain(|_| disclosure.evidence);
    }
    // They go only with evidence that may hold them, so that whoever receives it can withhold them in turn.
    run_names.retain(|_| disclosure.names && disclosure.evidence);
    Observed { behaviours, skipped, digest, hidden, claims, lacks_code, run_names, course, ..Observed::default() }
}
