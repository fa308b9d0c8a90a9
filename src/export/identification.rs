//! The answers and the evaluation of an identification, as a [`Finding`].

use itertools::Itertools;

use super::{
    finding::{Finding, Subject},
    gather::{Hashes, hashes_of, settings_of, sha256},
};
use crate::{
    analysis::{
        Area, Caution,
        identify::{DISCLAIMER, IdentifyStudy},
    },
    behaviour::attack,
    figure::{Axis, Bar, Bars, Figure, percent},
    identify::{Answer, Identification, NEEDS_FILE, Settings},
    text::{counted, shorten_apart},
};

/// The figure takes no more samples once it has this many bars.
const MOST_BARS: usize = 120;
/// A less probable role gets no bar.
const FAINTEST_ROLE: f64 = 0.1;

pub(super) fn gather(study: &IdentifyStudy, hashes: &Hashes) -> Option<Finding> {
    let (threshold, evaluation) = (study.settings.threshold, study.evaluation.as_ref().map(|stored| stored.shared()));
    let nothing = Identification { settings: study.settings, ..Identification::default() };
    let result = study.result.as_deref().or(evaluation.as_ref().map(|_| &nothing))?;
    let nodes = result.answers.iter().map(|answer| subject(result, answer, hashes)).collect_vec();
    let (bars, plot) =
        (bars(&nodes, threshold), evaluation.as_ref().filter(|_| nodes.is_empty()).map(|it| it.calibration_plot()));
    let size = format!("The library has {} samples of {} families.", result.library_size, result.families.len());
    let has_library = result.library_size > 0 || evaluation.is_some();
    let hashes = study.input_hashes.unpack().into_iter().zip(1..);
    Some(Finding {
        area: Area::Identify,
        title: if nodes.is_empty() { "Evaluation of the library" } else { "Behaviours, families and tasks" },
        remarks: [DISCLAIMER.to_owned()].into_iter().chain((result.library_size > 0).then_some(size)).collect(),
        cautions: Vec::from_iter(result.answers.iter().any(|answer| answer.needs_file).then_some(Caution::Incomplete)),
        threshold,
        settings: if has_library { settings_of(&Settings { threshold, ..result.settings }) } else { Vec::new() },
        beliefs: Vec::new(),
        inputs: hashes.map(|(hash, number)| (format!("File {number}"), hash)).collect(),
        nodes,
        edges: Vec::new(),
        case: None,
        base_rates: result.tasks.iter().cloned().zip(result.base_rates.iter().copied()).collect(),
        evaluation: evaluation.map(|evaluation| (evaluation, study.evaluation_cautions())),
        figure: Box::new(move || plot.as_ref().map_or_else(|| bars.svg(), Figure::svg)),
    })
}

fn subject(result: &Identification, answer: &Answer, hashes: &Hashes) -> Subject {
    let owned = |ranked: Vec<(&str, f64)>| ranked.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
    let known = answer
        .has_library()
        .then(|| format!(" The library knows {} of its attributes.", percent(answer.known_share())));
    let evidence = answer.reasons().iter().map(|evidence| {
        let (verb, [inside, outside]) =
            (if evidence.present { "Has" } else { "Lacks" }, [evidence.in_family, evidence.elsewhere].map(percent));
        format!("{verb} {} ({inside} of the family, {outside} of the rest)", evidence.attribute)
    });
    let cautions = answer.cautions().chain(answer.needs_file.then_some(NEEDS_FILE)).map(str::to_owned);
    Subject {
        name: answer.id.clone(),
        sha256: sha256(hashes, &answer.hash),
        files: vec![(answer.id.clone(), hashes_of(hashes, &answer.hash))],
        remarks: [format!("{}.{}", answer.format, known.unwrap_or_default())].into_iter().chain(cautions).collect(),
        is_unfamiliar: answer.is_unfamiliar(),
        families: owned(result.likely_families(answer, 0.0)),
        tasks: owned(result.likely_tasks(answer, 0.0)),
        probabilities: [("family", result.ranked_families(answer)), ("task", result.ranked_tasks(answer))]
            .into_iter()
            .flat_map(|(kind, ranked)| ranked.into_iter().map(move |(name, value)| (kind, name.to_owned(), value)))
            .collect(),
        stated_tasks: answer.stated_tasks.iter().map(|task| attack::titled(task)).unique().collect(),
        evidence: evidence.collect(),
        summary: answer.summary(),
        observed: answer.observations(),
        roles: answer.roles.clone(),
        neighbours: answer.neighbours.clone(),
        ..Subject::default()
    }
}

fn bars(nodes: &[Subject], threshold: f64) -> Bars {
    let (mut bars, mut shown) = (Vec::new(), 0);
    for (node, name) in nodes.iter().zip(shorten_apart(nodes.iter().map(|node| node.name.as_str()), 20)) {
        if bars.len() >= MOST_BARS {
            break;
        }
        let roles = node.roles.iter().filter(|role| role.probability >= FAINTEST_ROLE);
        let roles = roles.map(|role| (format!("role: {}", role.name), role.probability));
        let family = node.families.first().map(|(family, value)| (format!("inferred family: {family}"), *value));
        let likely = node.tasks.iter().filter(|(_, probability)| *probability >= threshold);
        let tasks = likely.map(|(task, value)| (format!("inferred task: {}", attack::titled(task)), *value));
        let is_strange = node.is_unfamiliar && !node.probabilities.is_empty();
        let found =
            roles.chain(family).chain(tasks).chain(is_strange.then(|| ("unfamiliar to the library".to_owned(), 0.0)));
        let prefix = if nodes.len() > 1 { format!("{name} · ") } else { String::new() };
        let found = found.pad_using(1, |_| ("no role stands out".to_owned(), 0.0));
        bars.extend(found.map(|(label, value)| Bar::new(format!("{prefix}{label}"), value)));
        shown += 1;
    }
    let title = match nodes.len() - shown {
        0 => "Likely roles, families and tasks".to_owned(),
        _ => format!(
            "Likely roles, families and tasks: the first {shown} of {}",
            counted(nodes.len(), "sample", "samples")
        ),
    };
    Bars { title, axis: Axis::unit("Probability"), bars }
}
