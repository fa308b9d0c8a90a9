//! What Tasks shows of each new sample. The page, the command and every export render this, and decide nothing more.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{IdentifyStudy, WholeFile};
use crate::{
    analysis::{Disclosure, Study},
    behaviour::{attack, roles::Role, story::Story, summary},
    figure::percent,
    identify::{Answer, Evidence, Familiarity, Identification, NEEDS_FILE, Neighbour},
    sample::{
        Basis, Behaviour, Claims, Course, Hidden, Indicators, Nesting, Observed, Process, Sample, Skipped, technique_id,
    },
    text::counted,
};

/// The answers at the study's threshold.
#[derive(Clone, Debug, PartialEq)]
pub struct Shown {
    /// Which view this is, in a sentence or two.
    pub view: String,
    /// The probability from which an inferred family or task is likely.
    pub threshold: f64,
    /// The new samples, in their order.
    pub samples: Vec<ShownSample>,
    /// The files among them that have layers.
    pub files: Vec<WholeFile>,
}

/// All that is shown of one new sample.
#[derive(Clone, Debug, PartialEq)]
pub struct ShownSample {
    /// Its id, or its alias where names are withheld.
    pub name: String,
    /// The hash that stands for it: the program's or else its report's. A record that states none has none.
    pub hash: String,
    /// The MD5, SHA-1 and SHA-256 that are known to be the program's own. A shared analysis has none.
    pub hashes: Vec<String>,
    /// The wrappers that it lies in.
    pub nesting: Nesting,
    /// The kind of file that it was read from.
    pub format: String,
    /// The headline, and what else to know before the story.
    pub summary: Vec<String>,
    /// What it does, by stage.
    pub story: Story,
    /// How its run went, if it is the record of one.
    pub course: Option<Course>,
    /// Whether some rules have not seen it.
    pub needs_file: bool,
    /// The role that stands out, if one does.
    pub role: Option<Role>,
    /// The behaviours that were seen or stated, under their tactics, with every place that was kept.
    pub tactics: Vec<Tactic>,
    /// The matches in runtime or library code, which are no findings.
    pub in_runtime: Vec<Behaviour>,
    /// The user's rules that could not be evaluated.
    pub skipped: Vec<Skipped>,
    /// The ATT&CK techniques of its behaviours, its stated tasks and its likely tasks, by id.
    pub techniques: Vec<Technique>,
    /// Its hosts, commands and the like.
    pub indicators: Vec<Indicators>,
    /// The strings and APIs that were decoded.
    pub hidden: Vec<Hidden>,
    /// What its report concludes.
    pub claims: Claims,
    /// The tasks that its report states, each technique with its name.
    pub stated_tasks: Vec<String>,
    /// What the library says, if there is one.
    pub inference: Option<Inference>,
}

/// The behaviours of one ATT&CK tactic.
#[derive(Clone, Debug, PartialEq)]
pub struct Tactic {
    /// Its name, or "Other".
    pub title: &'static str,
    /// Those seen in a run, then those seen in code, then those stated.
    pub behaviours: Vec<Behaviour>,
}

/// An ATT&CK technique of a sample.
#[derive(Clone, Debug, PartialEq)]
pub struct Technique {
    /// Its id in the release of ATT&CK that [`attack::NOTICE`] names.
    pub id: String,
    /// Its id with its name.
    pub title: String,
    /// Why it is listed, the strongest first. There is at least one.
    pub grounds: Vec<Ground>,
}

/// One reason to list a technique.
#[derive(Clone, Debug, PartialEq)]
pub enum Ground {
    /// It is the technique of the behaviour that has this basis and this name.
    Behaviour(Basis, String),
    /// The report states it.
    Stated,
    /// The library makes it likely, with this probability.
    Inferred(f64),
}

/// How a sample stands to the library, and what follows from that.
#[derive(Clone, Debug, PartialEq)]
pub struct Inference {
    /// Whether it is like the known samples.
    pub familiarity: Familiarity,
    /// How much of it the library knows, as a sentence.
    pub coverage: String,
    /// What to know before trusting it.
    pub cautions: Vec<&'static str>,
    /// Every family, the most probable first. An unfamiliar sample has none.
    pub families: Vec<Inferred>,
    /// Every task, likewise.
    pub tasks: Vec<Inferred>,
    /// The attributes that point to the first family.
    pub evidence: Vec<Evidence>,
    /// The known samples that it rests on, or that are nearest.
    pub neighbours: Vec<Neighbour>,
}

/// A family or a task, with its probability.
#[derive(Clone, Debug, PartialEq)]
pub struct Inferred {
    /// Its name. A technique has its id and its name.
    pub name: String,
    /// Its probability.
    pub probability: f64,
    /// For a task, the share of the library that has it.
    pub base_rate: Option<f64>,
    /// Whether it reaches the threshold, and so is a finding.
    pub is_likely: bool,
}

impl IdentifyStudy {
    /// The answers as the page shows them, if there are any.
    pub fn shown(&self) -> Option<Shown> {
        self.shown_with_hashes_of(&self.queries)
    }

    /// The same of [`Study::for_sharing`], with the hashes of the programs, which that copy lacks.
    pub fn shown_for_sharing(&self, disclosure: &Disclosure) -> Option<Shown> {
        self.for_sharing(disclosure).shown_with_hashes_of(&self.queries)
    }

    /// One of [`Shown::samples`], without the cost of the rest.
    pub fn shown_sample(&self, position: usize) -> Option<ShownSample> {
        let result = self.result.as_deref()?;
        let answer = result.answers.get(position)?;
        let sample = self.queries.iter().find(|sample| sample.id == answer.id && sample.public_name() == answer.hash);
        let hashes = sample.map(|sample| sample.hashes.clone()).unwrap_or_default();
        Some(ShownSample::new(result, answer, hashes, self.settings.threshold))
    }

    /// The one of [`Shown::files`] that a sample is or lies in.
    pub fn shown_file(&self, position: usize) -> Option<WholeFile> {
        let result = self.result.as_deref()?;
        WholeFile::around(result.answers.get(position)?, result, self.settings.threshold)
    }

    fn shown_with_hashes_of(&self, samples: &[Sample]) -> Option<Shown> {
        let (result, threshold) = (self.result.as_deref()?, self.settings.threshold);
        let hashes: BTreeMap<_, _> = samples.iter().map(|sample| (sample.public_name(), &sample.hashes)).collect();
        let sample = |answer: &Answer| {
            let hashes = hashes.get(&answer.hash).map(|&all| all.clone()).unwrap_or_default();
            ShownSample::new(result, answer, hashes, threshold)
        };
        let (samples, files) = (result.answers.iter().map(sample).collect(), WholeFile::all(result, threshold));
        Some(Shown { view: view(result, threshold), threshold, samples, files })
    }
}

fn view(result: &Identification, threshold: f64) -> String {
    if result.library_size == 0 {
        return "There is no library, so no family or task is inferred.".to_owned();
    }
    format!(
        "The library has {} of {}. What it infers counts as likely from a probability of {threshold:.2}.",
        counted(result.library_size as usize, "sample", "samples"),
        counted(result.families.len(), "family", "families"),
    )
}

impl ShownSample {
    fn new(result: &Identification, answer: &Answer, hashes: Vec<String>, threshold: f64) -> Self {
        let observed = answer.observations();
        let tactics = summary::by_tactic(observed.findings()).into_iter();
        let tactics = tactics.map(|(title, all)| Tactic { title, behaviours: all.into_iter().cloned().collect() });
        let wrappers = answer.nesting.wrappers().iter().map(|layer| layer.name.as_str()).collect_vec();
        let inference = answer.has_library().then(|| Inference::new(result, answer, threshold));
        Self {
            name: answer.id.clone(),
            hash: answer.hash.clone(),
            hashes,
            format: answer.format.clone(),
            summary: opening(answer, inference.as_ref()),
            story: Story::new(&observed, &wrappers),
            needs_file: answer.needs_file,
            role: summary::leading(&answer.roles).cloned(),
            tactics: tactics.collect(),
            in_runtime: observed.in_runtime().cloned().collect(),
            techniques: techniques(&observed, &answer.stated_tasks, inference.as_ref()),
            indicators: summary::digest(&observed),
            stated_tasks: answer.stated_tasks.iter().map(|task| attack::titled(task)).unique().collect(),
            inference,
            skipped: observed.skipped,
            hidden: observed.hidden,
            nesting: answer.nesting.clone(),
            claims: observed.claims,
            course: observed.course,
        }
    }

    /// Its behaviours, in the order of their tactics.
    pub fn behaviours(&self) -> impl Iterator<Item = &Behaviour> + Clone {
        self.tactics.iter().flat_map(|tactic| &tactic.behaviours)
    }

    /// The behaviours of one of its processes, each with the evidence that is that process's.
    pub fn behaviours_of(&self, process: &Process) -> Vec<Behaviour> {
        let own = |behaviour: &Behaviour| {
            let (mut sites, others): (Vec<_>, Vec<_>) =
                behaviour.sites.iter().cloned().partition(|site| site.place == process.title);
            // Only the first few places of a behaviour are kept, and each names its own process.
            sites.extend(others.into_iter().take(usize::from(sites.is_empty())));
            Behaviour { count: sites.len() as u32, sites, ..behaviour.clone() }
        };
        self.behaviours().filter(|it| it.built_in && process.behaviours.contains(&it.rule)).map(own).collect()
    }

    /// The summary and the story, as plain lines.
    pub fn lines(&self) -> Vec<String> {
        let story = if self.story.chapters.is_empty() { Vec::new() } else { self.story.lines() };
        [self.summary.clone(), story].concat()
    }

    /// The SHA-256 of the program itself, if that is known.
    pub fn sha256(&self) -> Option<&str> {
        self.hashes.iter().map(String::as_str).find(|hash| hash.len() == 64)
    }

    /// The most probable family, whether or not it is likely. An unfamiliar sample has none.
    pub fn family(&self) -> Option<&Inferred> {
        self.inference.as_ref()?.families.first()
    }

    /// The inferred families that reach the threshold.
    pub fn likely_families(&self) -> impl Iterator<Item = &Inferred> {
        self.inference.iter().flat_map(|inference| &inference.families).filter(|family| family.is_likely)
    }

    /// The inferred tasks that reach the threshold.
    pub fn likely_tasks(&self) -> impl Iterator<Item = &Inferred> {
        self.inference.iter().flat_map(Inference::likely_tasks)
    }

    /// All that a reader must know before trusting it, a sentence or two each.
    pub fn cautions(&self) -> Vec<&'static str> {
        let of_library = self.inference.iter().flat_map(|inference| inference.cautions.iter().copied());
        of_library.chain(self.needs_file.then_some(NEEDS_FILE)).collect()
    }
}

impl Inference {
    fn new(result: &Identification, answer: &Answer, threshold: f64) -> Self {
        let inferred = |name: String, probability: f64, base_rate: Option<f64>| Inferred {
            name,
            probability,
            base_rate,
            is_likely: probability >= threshold,
        };
        let family = |(name, probability): (&str, f64)| inferred(name.to_owned(), probability, None);
        let task = |(name, probability)| inferred(attack::titled(name), probability, Some(result.base_rate(name)));
        let (share, count) = (percent(answer.known_share()), answer.attributes);
        Self {
            familiarity: answer.familiarity,
            coverage: match answer.familiarity {
                Familiarity::Wrapper => "It was not compared with the library.".to_owned(),
                _ => format!("The library knows {share} of the {count} attributes that were compared."),
            },
            cautions: answer.cautions().collect(),
            families: result.likely_families(answer, 0.0).into_iter().map(family).collect(),
            tasks: result.likely_tasks(answer, 0.0).into_iter().map(task).collect(),
            evidence: answer.reasons().to_vec(),
            neighbours: answer.neighbours.clone(),
        }
    }

    /// Whether the library gives grounds to infer anything.
    pub fn is_familiar(&self) -> bool {
        self.familiarity == Familiarity::Familiar
    }

    /// The tasks that reach the threshold.
    pub fn likely_tasks(&self) -> impl Iterator<Item = &Inferred> {
        self.tasks.iter().filter(|task| task.is_likely)
    }
}

/// The answer's summary, with a likely family after its headline.
fn opening(answer: &Answer, inference: Option<&Inference>) -> Vec<String> {
    let mut lines = answer.summary();
    if let Some(family) = inference.and_then(|it| it.families.first()).filter(|family| family.is_likely) {
        let line = format!("By the library, its family is likely {} ({:.2}).", family.name, family.probability);
        lines.insert(lines.len().min(1), line);
    }
    lines
}

fn techniques(observed: &Observed, stated: &[String], inference: Option<&Inference>) -> Vec<Technique> {
    let mut grounds = BTreeMap::<String, Vec<Ground>>::new();
    let mut add = |task: &str, ground: Ground| {
        let Some(id) = technique_id(task) else { return };
        let known = grounds.entry(attack::current(&id).to_owned()).or_default();
        if !known.contains(&ground) {
            known.push(ground);
        }
    };
    for behaviour in observed.findings().sorted_by_key(|behaviour| (behaviour.basis, &behaviour.rule)) {
        for id in &behaviour.techniques {
            add(id, Ground::Behaviour(behaviour.basis, behaviour.rule.clone()));
        }
    }
    for task in stated {
        add(task, Ground::Stated);
    }
    for task in inference.into_iter().flat_map(Inference::likely_tasks) {
        add(&task.name, Ground::Inferred(task.probability));
    }
    grounds.into_iter().map(|(id, grounds)| Technique { title: attack::title(&id), id, grounds }).collect()
}

impl Technique {
    /// The probability that the library gives it, or 1 if it was seen or stated.
    pub fn probability(&self) -> f64 {
        match self.grounds[0] {
            Ground::Inferred(probability) => probability,
            Ground::Behaviour(..) | Ground::Stated => 1.0,
        }
    }
}

impl Ground {
    /// How it is known, unless it is only inferred.
    pub fn basis(&self) -> Option<Basis> {
        match self {
            Self::Behaviour(basis, _) => Some(*basis),
            Self::Stated => Some(Basis::Stated),
            Self::Inferred(_) => None,
        }
    }

    /// The same in a few words, such as "did: delete itself".
    pub fn text(&self) -> String {
        match self {
            Self::Behaviour(basis, name) => format!("{}: {name}", basis.title()),
            Self::Stated => "stated by its report".to_owned(),
            Self::Inferred(probability) => format!("inferred, {probability:.2}"),
        }
    }
}
