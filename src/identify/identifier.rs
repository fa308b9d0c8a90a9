//! Answers questions about samples, with the reasons.

use std::rc::Rc;

use itertools::Itertools;

use super::{
    Answer, Evidence, Familiarity, Identification, Index, Neighbour, Settings,
    library::Query,
    memory::{Memory, highest},
    models::{Fitted, Prediction, Tuning},
    observing,
    question::Question,
};
use crate::{behaviour::roles, crew::Crew, packed::Packed, sample::Sample};

const MOST_EVIDENCE: usize = 12;
const MOST_NEIGHBOURS: usize = 5;
/// A sample compared on a small part of the library's attributes must match at least this many to be familiar.
const FEWEST_MATCHES: usize = 5;

/// A model fitted to a library.
pub struct Identifier {
    index: Rc<Index>,
    settings: Settings,
    model: Fitted,
    /// Familiarity is a matter of the library, so every model takes it from the default one.
    tuning: Tuning,
}

impl Identifier {
    /// Fits the model of the settings.
    pub fn new(index: Rc<Index>, settings: &Settings, crew: &Crew) -> Self {
        crew.report("Tuning on the library", 0.0);
        let memory = Memory::whole(&index.library);
        let model = Fitted::new(&memory, settings);
        let tuning = if let Fitted::Calibrated(tuning) = &model { tuning.clone() } else { Tuning::new(&memory) };
        Self { index, settings: *settings, model, tuning }
    }

    /// Answers for each sample. A family or tasks that it is labelled with play no part.
    pub fn identify(&self, samples: &[Sample], crew: &Crew) -> Identification {
        let memory = Memory::whole(&self.index.library);
        let helpers = self.index.company.helpers(samples);
        let answer = |(done, sample)| {
            crew.report("Identifying", done as f64 / samples.len() as f64);
            self.answer(&memory, sample, helpers.contains(&done))
        };
        Identification {
            settings: self.settings,
            library_size: self.index.len() as u32,
            families: self.index.families.clone(),
            tasks: self.index.tasks.clone(),
            base_rates: memory.base_rates.iter().map(|rate| rate.min(1.0)).collect(),
            answers: samples.iter().enumerate().map(answer).collect(),
        }
    }

    fn answer(&self, memory: &Memory, sample: &Sample, is_helper: bool) -> Answer {
        let question = Question::new(&self.index, sample);
        let prediction = self.model.predict(memory, &question.query);
        let is_wrapper = sample.is_wrapper();
        let least_matches = if question.is_partial { FEWEST_MATCHES } else { 1 };
        let is_familiar = || prediction.is_familiar.unwrap_or_else(|| self.tuning.is_familiar(memory, &question.query));
        let is_near = || question.matches >= least_matches && is_familiar();
        // Any two programs that did nothing have the same attributes.
        let is_held = || self.index.has_twin(sample) && (question.query.own > 0 || self.index.has_file(sample));
        let familiarity = if self.index.is_empty() {
            Familiarity::NoLibrary
        } else if is_wrapper {
            Familiarity::Wrapper
        } else if is_helper {
            Familiarity::Helper
        } else if is_held() || is_near() {
            Familiarity::Familiar
        } else if question.is_partial || question.is_foreign {
            Familiarity::OtherSource
        } else {
            Familiarity::Unfamiliar
        };
        let chunks = memory.library.chunks.iter().zip(&prediction.shares);
        let observed = observing::built_in(sample);
        let behaviours = observed.iter().flat_map(|it| it.findings()).map(|it| it.rule.as_str()).collect();
        let mut answer = Answer {
            id: sample.id.clone(),
            hash: sample.public_name(),
            format: sample.format.to_string(),
            stated_tasks: self.index.task_names.names(&sample.stated_tasks),
            familiarity,
            attributes: question.attributes as u32,
            known_attributes: question.query.attributes.len() as u32,
            without_tasks: chunks
                .filter(|(chunk, _)| chunk.task_set.is_none())
                .fold(0.0, |sum, (_, share)| sum + share),
            evidence: self.evidence(memory, &question.query, &prediction),
            neighbours: self.neighbours(memory, &question.query, &prediction),
            families: prediction.families,
            tasks: prediction.tasks,
            roles: roles::rank(&behaviours),
            flags: sample.flags.clone(),
            needs_file: observed.is_none(),
            observed: observed.as_ref().map(Packed::new),
            nesting: sample.nesting.clone(),
        };
        if is_wrapper || is_helper {
            answer.families.fill(0.0);
            answer.tasks.fill(0.0);
        }
        if is_wrapper {
            (answer.evidence, answer.neighbours) = (Vec::new(), Vec::new());
        }
        answer
    }

    /// A tree's tests, or else the attributes that the best family's weightiest samples have and other families lack.
    /// Only what is commoner in that family than elsewhere points to it.
    fn evidence(&self, memory: &Memory, query: &Query, prediction: &Prediction) -> Vec<Evidence> {
        let library = memory.library;
        let family = highest(&prediction.families);
        let describe = |attribute: u32| {
            let (mut inside, mut outside, mut weight) = (0, 0, 0.0);
            for chunk in library.postings[attribute as usize].iter().map(|&chunk| chunk as usize) {
                if library.chunks[chunk].family == family {
                    inside += memory.counts[chunk];
                    weight += prediction.shares[chunk];
                } else {
                    outside += memory.counts[chunk];
                }
            }
            let size = memory.family_counts[family];
            let evidence = Evidence {
                attribute: self.index.attributes[attribute as usize].to_string(),
                present: query.attributes.binary_search(&attribute).is_ok(),
                in_family: f64::from(inside) / f64::from(size),
                elsewhere: f64::from(outside) / f64::from((memory.members.len() as u32 - size).max(1)),
            };
            (weight / prediction.families[family] - evidence.elsewhere, evidence)
        };
        let is_in_favour = |evidence: &Evidence| match evidence.present {
            true => evidence.in_family > evidence.elsewhere,
            false => evidence.in_family < evidence.elsewhere,
        };
        if !prediction.tests.is_empty() {
            return prediction.tests.iter().map(|&attribute| describe(attribute).1).filter(is_in_favour).collect();
        }
        let described = query.attributes.iter().map(|&attribute| describe(attribute));
        let described = described.filter(|(_, evidence)| is_in_favour(evidence));
        let leading =
            described.k_smallest_by(MOST_EVIDENCE, |a, b| b.0.total_cmp(&a.0).then(a.1.attribute.cmp(&b.1.attribute)));
        let leading = leading.collect_vec();
        let least = leading.first().map_or(0.0, |(lead, _)| lead / 3.0).max(0.01);
        leading.into_iter().filter(|(lead, _)| *lead > least).map(|(_, evidence)| evidence).collect()
    }

    fn neighbours(&self, memory: &Memory, query: &Query, prediction: &Prediction) -> Vec<Neighbour> {
        let library = memory.library;
        // Models that know only families weigh a family's samples alike, and then the most similar is the best example.
        let rank =
            |chunk: usize| prediction.shares[chunk] / memory.strengths[chunk] * f64::from(query.similarities[chunk]);
        let chunks = memory.chunks().filter(|&chunk| rank(chunk) > 0.0);
        let weightiest = chunks.k_smallest_by(MOST_NEIGHBOURS, |&a, &b| rank(b).total_cmp(&rank(a)).then(a.cmp(&b)));
        let describe = |chunk: usize| {
            let entry = &self.index.entries[library.members.partition_point(|member| member.chunk < chunk)];
            Neighbour {
                id: entry.id.clone(),
                hash: entry.hash.clone(),
                family: self.index.families[library.chunks[chunk].family].clone(),
                copies: memory.counts[chunk],
                similarity: query.similarities[chunk].into(),
                weight: prediction.shares[chunk],
            }
        };
        weightiest.map(describe).sorted_by(|a, b| b.weight.total_cmp(&a.weight)).collect()
    }
}
