//! The answer for a whole file that has layers, from the answers for the programs in it.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;

use crate::{
    behaviour::{roles, summary},
    identify::{Answer, Identification},
    sample::{Behaviour, Hiding, Indicator, Layer, Observed},
    text::counted,
};

/// A wrapper that the user gave, with all that was found in it.
#[derive(Clone, Debug, PartialEq)]
pub struct WholeFile {
    /// Its id.
    pub name: String,
    /// What its programs do between them, in a few sentences.
    pub summary: Vec<String>,
    /// Itself and the layers in it, each followed by those that it carries.
    pub layers: Vec<ShownLayer>,
    /// Each behaviour, with the layers that have it.
    pub behaviours: Vec<InLayers>,
    /// Each indicator, likewise.
    pub indicators: Vec<(Indicator, InLayers)>,
}

/// One line of a file's tree.
#[derive(Clone, Debug, PartialEq)]
pub struct ShownLayer {
    /// How many layers hold it.
    pub depth: usize,
    /// Its path in the layer that holds it.
    pub name: String,
    /// What it is and how it was hidden, in words.
    pub description: String,
    /// Its SHA-256.
    pub sha256: String,
    /// What was not read of it, in a sentence.
    pub gap: Option<String>,
    /// What was left out of it as no sample, in a sentence.
    pub left_out: Option<String>,
    /// The id of its sample, unless it is a known tool's stub.
    pub sample: Option<String>,
    /// Its likely family, with the probability.
    pub family: Option<(String, f64)>,
}

/// Something that was found, and where.
#[derive(Clone, Debug, PartialEq)]
pub struct InLayers {
    /// A behaviour's name or an indicator's value.
    pub text: String,
    /// The paths of the layers, from within the file. The file's own is its name.
    pub layers: Vec<String>,
}

/// What the answers for the programs of one file have in common: its id and its hash.
fn file_of(answer: &Answer) -> Option<(&str, &str)> {
    let outermost = answer.nesting.layers.first()?;
    Some((answer.nesting.within.as_ref().unwrap_or(&answer.id), outermost.sha256()))
}

impl WholeFile {
    /// Every file of a result that has layers, in the order of their first answers.
    pub(super) fn all(result: &Identification, threshold: f64) -> Vec<Self> {
        let mut files = IndexMap::<_, Vec<&Answer>, rustc_hash::FxBuildHasher>::default();
        for (file, answer) in result.answers.iter().filter_map(|answer| Some((file_of(answer)?, answer))) {
            files.entry(file).or_default().push(answer);
        }
        files.into_iter().map(|((name, _), answers)| Self::new(name, answers, result, threshold)).collect()
    }

    /// The file that an answer's sample is or lies in, if that has layers.
    pub(super) fn around(answer: &Answer, result: &Identification, threshold: f64) -> Option<Self> {
        let file = file_of(answer)?;
        let answers = result.answers.iter().filter(|other| file_of(other) == Some(file)).collect();
        Some(Self::new(file.0, answers, result, threshold))
    }

    fn new(name: &str, mut answers: Vec<&Answer>, result: &Identification, threshold: f64) -> Self {
        // A wrapper then comes just before what it carries.
        answers.sort_by_cached_key(|&answer| answer.nesting.layers.iter().skip(1).map(identity).collect_vec());
        let mut layers = Vec::new();
        let mut previous: &[Layer] = &[];
        for answer in &answers {
            let own = &answer.nesting.layers;
            let is_same = |(one, other): &(&Layer, &Layer)| one.sha256() == other.sha256();
            let listed = answer.nesting.wrappers().iter().zip(previous).take_while(is_same).count();
            for (depth, layer) in own.iter().enumerate().skip(listed) {
                let answer = Some(*answer).filter(|_| depth + 1 == own.len());
                layers.push(ShownLayer::new(depth, layer, answer, result, threshold));
            }
            previous = own;
        }

        let observed = answers.iter().map(|answer| (path_of(answer), answer.observations())).collect_vec();
        let found = observed.iter().flat_map(|(path, all)| all.findings().map(move |it| (it.rule.clone(), path)));
        let indicators = observed.iter().flat_map(|(path, all)| {
            let lists = summary::digest(all).into_iter();
            lists.flat_map(move |list| list.values.into_iter().map(move |value| ((list.kind, value), path)))
        });
        let indicators = gather(indicators).map(|((kind, text), layers)| (kind, InLayers { text, layers }));
        let findings = observed.iter().flat_map(|(_, all)| all.findings()).cloned().collect();
        Self {
            name: name.to_owned(),
            summary: sentences(&answers, findings, &layers),
            behaviours: gather(found).map(|(text, layers)| InLayers { text, layers }).collect(),
            indicators: indicators.collect(),
            layers,
        }
    }

    /// How many of its layers are samples. Of a single one, its own answer says all.
    pub fn sample_count(&self) -> usize {
        self.layers.iter().filter(|layer| layer.sample.is_some()).count()
    }
}

fn identity(layer: &Layer) -> (&str, &str) {
    (&layer.name, layer.sha256())
}

fn path_of(answer: &Answer) -> String {
    let layers = &answer.nesting.layers;
    layers.iter().skip(usize::from(layers.len() > 1)).map(|layer| &layer.name).join("/")
}

/// Each thing once and in order, with the paths where it was found.
fn gather<'a, T: Ord>(found: impl Iterator<Item = (T, &'a String)>) -> impl Iterator<Item = (T, Vec<String>)> {
    let mut groups = BTreeMap::<T, Vec<&String>>::new();
    found.for_each(|(thing, path)| groups.entry(thing).or_default().push(path));
    groups.into_iter().map(|(thing, paths)| (thing, paths.into_iter().dedup().cloned().collect()))
}

fn sentences(answers: &[&Answer], behaviours: Vec<Behaviour>, layers: &[ShownLayer]) -> Vec<String> {
    let carried =
        answers.iter().filter(|answer| answer.nesting.outermost().is_some() && !answer.nesting.is_launcher()).count();
    if carried == 0 {
        return vec!["Stemma read no program from it, so it knows only what the wrapper itself does.".to_owned()];
    }
    let roles = roles::rank(&behaviours.iter().map(|behaviour| behaviour.rule.as_str()).collect());
    let mut lines = vec![format!("It carries {}.", counted(carried, "program", "programs"))];
    lines.extend(summary::lines(&Observed { behaviours, ..Observed::default() }, &roles, &[]));
    let is_closed = |answer: &&Answer| !answer.flags.is_empty() && !answer.nesting.has_read_payload();
    if layers.iter().any(|layer| layer.gap.is_some()) || answers.iter().any(is_closed) {
        lines.push("A part of it was not read, so it may do more.".to_owned());
    }
    lines
}

impl ShownLayer {
    fn new(depth: usize, layer: &Layer, answer: Option<&Answer>, result: &Identification, threshold: f64) -> Self {
        let cargo = layer.cargo.as_ref();
        let flags = answer.into_iter().flat_map(|answer| &answer.flags).filter(|_| cargo.is_none());
        let mut facts = Vec::from_iter(cargo.map(|cargo| cargo.wrapping.name().to_owned()));
        facts.extend(answer.map(|answer| answer.format.clone()));
        facts.extend(flags.map(|flag| format!("flagged as {}", flag.title())));
        facts.push(counted(layer.size as usize, "byte", "bytes"));
        facts.extend((!layer.hiding.is_empty()).then(|| format!("hidden: {}", Hiding::words(&layer.hiding))));
        let family = answer.and_then(|answer| result.likely_families(answer, threshold).first().copied());
        Self {
            depth,
            name: layer.name.clone(),
            description: facts.join(", "),
            sha256: layer.sha256().to_owned(),
            gap: cargo.and_then(|cargo| cargo.gap()),
            left_out: cargo.and_then(|cargo| cargo.left_out()),
            sample: answer.map(|answer| answer.id.clone()),
            family: family.map(|(name, probability)| (name.to_owned(), probability)),
        }
    }
}
