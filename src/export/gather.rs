//! Turns each study's shareable part into a [`Finding`].

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashSet;
use serde::Serialize;
use serde_json::Value;

use super::{
    Export, Format,
    case::Case,
    finding::{Edge, Finding, Subject},
    identification,
};
use crate::{
    analysis::{
        Area, Caution, Study,
        discover::{self, figures::GraphKind},
        lineage, network,
    },
    beliefs::Priors,
    discovery,
    figure::{Figure, percent},
    job::Context,
    sample::Sample,
};

/// The finding of one study, if it has a result.
pub(super) fn gather(export: &Export, area: Area, context: &Context) -> Option<Finding> {
    let Export { analysis, disclosure, focus, format, .. } = export;
    let mut finding = match area {
        Area::Discover => of_discovery(&analysis.discover.for_sharing(disclosure), export.graph_kind(), *format),
        Area::Identify => identification::gather(
            &analysis.identify.for_sharing(disclosure),
            &program_hashes(&analysis.identify.queries),
        ),
        Area::Network => of_network(&analysis.network.for_sharing(disclosure)),
        Area::Lineage => {
            let (shared, hashes) =
                (analysis.lineage.for_sharing(disclosure), program_hashes(&analysis.lineage.samples));
            let case = (*format == Format::Html)
                .then(|| Case::new([&analysis.lineage, &shared], disclosure, &hashes, context));
            of_lineage(shared, focus.look, &hashes).map(|finding| Finding { case: case.flatten(), ..finding })
        }
    }?;
    finding.cautions.splice(..0, analysis.cautions(area));
    if let Some((_, cautions)) = &mut finding.evaluation {
        *cautions = analysis.identify.evaluation_cautions();
        finding.cautions.extend(cautions.iter().filter(|_| finding.nodes.is_empty()));
        finding.cautions.dedup();
    }
    let unsaid = finding.cautions.iter().filter(|caution| **caution != Caution::NotConverged);
    finding.remarks.splice(..0, unsaid.map(|caution| caution.sentence().to_owned()));
    let is_made_up = area == Area::Identify && analysis.demos.contains(&area);
    finding.remarks.extend(is_made_up.then(|| "These samples are made up, for the demo.".to_owned()));
    Some(finding)
}

/// The hashes of each program itself, by the one that a result calls it by, which may be a report's or a record's.
pub(super) type Hashes = BTreeMap<String, Vec<String>>;

fn program_hashes(samples: &[Sample]) -> Hashes {
    samples.iter().map(|sample| (sample.public_name(), sample.hashes.clone())).collect()
}

pub(super) fn sha256(hashes: &Hashes, name: &str) -> Option<String> {
    hashes.get(name)?.iter().find(|hash| hash.len() == 64).cloned()
}

/// A shared copy has no samples, and only the hash that it calls each by.
pub(super) fn hashes_of(hashes: &Hashes, name: &String) -> Vec<String> {
    hashes.get(name).cloned().unwrap_or_else(|| Vec::from_iter((!name.is_empty()).then(|| name.clone())))
}

pub(super) fn settings_of(settings: &impl Serialize) -> Vec<(String, String)> {
    let Ok(Value::Object(fields)) = serde_json::to_value(settings) else { return Vec::new() };
    let stated = fields.into_iter().filter(|(_, value)| !value.is_null());
    stated.map(|(name, value)| (name.replace('_', " "), value.to_string().replace('"', ""))).collect()
}

fn beliefs_of(priors: &Priors) -> Vec<String> {
    let kind = if priors.hard_tiers { "Hard" } else { "Soft" };
    let tiers = priors.tiers.iter().zip(1..).map(|(names, tier)| format!("{kind} tier {tier}: {}", names.join(", ")));
    tiers.chain(priors.statements.iter().map(ToString::to_string)).collect()
}

fn named(name: &str) -> Subject {
    Subject { name: name.to_owned(), ..Subject::default() }
}

fn edge_of(&discovery::Edge { from, to, probability, error }: &discovery::Edge) -> Edge {
    Edge { from, to, probability, error, either_way: None }
}

fn of_lineage(study: lineage::LineageStudy, look: lineage::Look, hashes: &Hashes) -> Option<Finding> {
    let (result, threshold) = (study.result.clone()?, study.threshold);
    let node = |(index, node): (usize, &lineage::Version)| {
        let files = || node.files.iter().map(|&file| &result.files[file]);
        let date = node.date.map(|date| format!("{} ({})", date.text(), date.source.title()));
        let orphan = format!("no parent here: {:.2}", result.estimate.no_parent[index]);
        let parents = result.estimate.edges_at(threshold).filter(|edge| edge.to == index);
        let readings = parents.filter_map(|edge| result.reading_note(edge.from, index));
        let others = files().skip(1).map(|file| format!("{}: {}", file.status.title(), file.id));
        let own = study.annotation(&lineage::Scope::Version(index));
        let notes = [study.family_name(index)].into_iter().chain(own.tags).chain([own.note]);
        Subject {
            title: Some(own.name).filter(|name| !name.is_empty()),
            notes: notes.filter(|note| !note.is_empty()).collect(),
            sha256: files().find_map(|file| sha256(hashes, &file.hash)),
            files: files().map(|file| (file.id.clone(), hashes_of(hashes, &file.hash))).collect(),
            remarks: date
                .into_iter()
                .chain(node.label.iter().map(|label| format!("states version {label}")))
                .chain(node.platforms.iter().cloned())
                .chain(result.remarks(index))
                .chain([orphan])
                .chain(others)
                .chain(readings)
                .collect(),
            tasks: study.found_tasks(index).unwrap_or_default().to_vec(),
            ..named(&node.name)
        }
    };
    let edges =
        result.estimate.edges.iter().sorted_by(|first, second| second.probability.total_cmp(&first.probability));
    let setup = &result.setup;
    let views = setup.views.iter().map(|view| view.title()).join(", ");
    let settings = [
        ("model", setup.model.to_string()),
        ("views", views),
        ("dates", setup.use_dates.to_string()),
        ("seed", setup.seed.to_string()),
    ];
    let cautions = [lineage::MEANING].into_iter().chain(result.limitations()).map(str::to_owned);
    Some(Finding {
        area: Area::Lineage,
        title: "Lineage",
        remarks: [result.summary()].into_iter().chain(cautions).collect(),
        cautions: Vec::new(),
        threshold,
        settings: settings.map(|(name, value)| (name.to_owned(), value)).into(),
        beliefs: beliefs_of(&setup.priors),
        inputs: result.files.iter().map(|file| (file.id.clone(), file.sha256.clone())).collect(),
        nodes: result.versions.iter().enumerate().map(node).collect(),
        edges: edges.map(edge_of).collect(),
        case: None,
        base_rates: BTreeMap::new(),
        evaluation: None,
        figure: Box::new(move || {
            study.graph(look.fitted_to(&study)).map(|graph| graph.svg_at(threshold)).unwrap_or_default()
        }),
    })
}

fn of_discovery(study: &discover::DiscoverStudy, kind: GraphKind, format: Format) -> Option<Finding> {
    let (result, is_best) = (study.result.clone()?, kind == GraphKind::Best);
    let (setup, threshold) = (&result.setup, if is_best { 0.0 } else { study.threshold });
    let best: FxHashSet<(usize, usize)> = result.posterior.best.edges().collect();
    // The report's table has both directions.
    let edges = if kind == GraphKind::Links && format != Format::Html {
        let links = result.links(threshold).into_iter().map(|link| Edge {
            from: link.from,
            to: link.to,
            probability: link.edge.probability,
            error: link.edge.error,
            either_way: (!link.is_directed).then_some(link.either_way.probability),
        });
        links.sorted_by(|one, other| other.probability.total_cmp(&one.probability)).collect()
    } else {
        result
            .edges_at(0.0)
            .iter()
            .filter(|edge| !is_best || best.contains(&(edge.from, edge.to)))
            .map(edge_of)
            .collect()
    };
    let mut settings = settings_of(&setup.settings);
    settings.push(("order strength, λ".to_owned(), setup.order_strength.to_string()));
    settings.push(("edge strength, λ′".to_owned(), setup.edge_strength.to_string()));
    Some(Finding {
        area: Area::Discover,
        title: if is_best { "The best single graph" } else { "Edge probabilities" },
        remarks: [result.summary()]
            .into_iter()
            .chain(result.notes.clone())
            .chain([discover::NOT_CAUSE.to_owned()])
            .collect(),
        cautions: Vec::new(),
        threshold,
        settings,
        beliefs: beliefs_of(&setup.priors),
        inputs: study.source.iter().map(|source| (source.name.clone(), source.sha256.clone())).collect(),
        nodes: result.posterior.names.iter().map(|name| named(name)).collect(),
        edges,
        case: None,
        base_rates: BTreeMap::new(),
        evaluation: None,
        figure: Box::new(move || result.graph(kind, threshold).svg_at(threshold)),
    })
}

fn of_network(study: &network::NetworkStudy) -> Option<Finding> {
    let (model, graph) = (study.model.as_deref()?, study.graph()?);
    let variables = model.network.variables();
    let result = study.result.as_deref();
    let node = |(index, variable): (usize, &crate::network::Variable)| {
        let marginal =
            result.and_then(|result| result.answer.as_ref().ok()).map_or(&[][..], |answer| &answer.marginals[index]);
        let states = variable.states.iter().zip(marginal).map(|(state, share)| format!("{state} {}", percent(*share)));
        Subject { remarks: states.collect(), ..named(&variable.name) }
    };
    let seen = result.iter().flat_map(|result| &result.evidence);
    let seen = seen.map(|(&variable, &state)| {
        format!("Given: {} is {}.", variables[variable].name, variables[variable].states[state])
    });
    let certain = |(from, to)| Edge { from, to, probability: 1.0, ..Edge::default() };
    Some(Finding {
        area: Area::Network,
        title: "Bayesian network",
        remarks: [model.note.clone()].into_iter().filter(|note| !note.is_empty()).chain(seen).collect(),
        cautions: Vec::new(),
        threshold: 1.0,
        settings: Vec::new(),
        beliefs: Vec::new(),
        inputs: (!model.sha256.is_empty()).then(|| (model.name.clone(), model.sha256.clone())).into_iter().collect(),
        nodes: variables.iter().enumerate().map(node).collect(),
        edges: model.network.edges().into_iter().map(certain).collect(),
        case: None,
        base_rates: BTreeMap::new(),
        evaluation: None,
        figure: Box::new(move || graph.svg()),
    })
}
