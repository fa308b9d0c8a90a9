//! Tells what the user gave from the demo that it was added to, so that it stays when the demo goes.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::demo;
use crate::{
    analysis::{
        Analysis, Area,
        discover::{self, DiscoverStudy},
        identify::IdentifyStudy,
        lineage::{self, LineageStudy},
    },
    beliefs::{KnownGraph, Priors},
    sample::{Dates, Tasks},
};

/// An analysis with the user's own part of one study, which holds a demo.
pub(super) fn without_demo(analysis: &Analysis, area: Area) -> Analysis {
    match area {
        Area::Lineage => Analysis::of(of_lineage(&analysis.lineage)),
        Area::Identify => Analysis::of(of_identification(&analysis.identify)),
        Area::Discover => Analysis::of(of_discovery(analysis)),
        Area::Network => Analysis::default(),
    }
}

/// Whether a study has samples or rows.
pub(super) fn has_data(analysis: &Analysis, area: Area) -> bool {
    match area {
        Area::Lineage => !analysis.lineage.samples.is_empty(),
        Area::Identify => !analysis.identify.library.is_empty() || !analysis.identify.queries.is_empty(),
        Area::Discover => analysis.discover.source.is_some(),
        Area::Network => analysis.network.model.is_some(),
    }
}

/// What was said of the demo's samples goes with them.
fn of_lineage(study: &LineageStudy) -> LineageStudy {
    let keys: FxHashSet<&str> = study.samples.iter().map(|sample| sample.key.as_str()).collect();
    let is_own = |name: &str| !keys.contains(name);

    let mut dates = Dates::clone(&study.setup.dates);
    dates.rows.retain(|row| is_own(&row.sample));
    dates.labels.rows.retain(|row| is_own(&row.sample));
    let mut priors = Priors::clone(&study.setup.priors);
    priors.statements.retain(|statement| is_own(&statement.from) && is_own(&statement.to));
    priors.tiers.iter_mut().for_each(|tier| tier.retain(|name| is_own(name)));
    priors.tiers.retain(|tier| !tier.is_empty());
    let mut history = study.known_graph.as_deref().cloned().unwrap_or_default();
    history.edges.retain(|edge| is_own(&edge.child));

    let setup = lineage::Setup {
        dates: Arc::new(dates),
        priors: Arc::new(priors),
        edited_dates: Default::default(),
        pairs: Default::default(),
        ..study.setup.clone()
    };
    let known_graph = (!history.edges.is_empty()).then(|| Arc::new(history));
    LineageStudy {
        clean: Arc::clone(&study.clean),
        setup,
        known_graph,
        threshold: study.threshold,
        ..Default::default()
    }
}

fn of_identification(study: &IdentifyStudy) -> IdentifyStudy {
    let made_up = demo(Area::Identify).identify;
    let mut tasks = Tasks::clone(&study.tasks);
    tasks.families.retain(|family, own| made_up.tasks.families.get(family) != Some(own));
    IdentifyStudy {
        tasks: Arc::new(tasks),
        rules: study.rules.clone(),
        waiting_labels: Arc::clone(&study.waiting_labels),
        settings: study.settings,
        plan: study.plan.clone(),
        ..IdentifyStudy::default()
    }
}

fn of_discovery(analysis: &Analysis) -> DiscoverStudy {
    let (study, asia) = (&analysis.discover, DiscoverStudy::asia());
    // The graph that the rows were drawn from says nothing of other rows.
    let of_network = analysis.network.network().map(|network| {
        let names = network.names();
        KnownGraph::from_edges(network.edges().into_iter().map(|(from, to)| (names[from].as_str(), names[to].as_str())))
    });
    let drew_rows = |graph: &KnownGraph| [asia.known_graph.as_deref(), of_network.as_ref()].contains(&Some(graph));
    DiscoverStudy {
        setup: own_setup(study),
        known_graph: study.known_graph.clone().filter(|graph| !drew_rows(graph)),
        threshold: study.threshold,
        ..DiscoverStudy::default()
    }
}

/// The beliefs and settings that the user gave to simulated rows.
pub(super) fn own_setup(study: &DiscoverStudy) -> discover::Setup {
    let (asia, mut priors) = (DiscoverStudy::asia(), Priors::clone(&study.setup.priors));
    if study.source == asia.source {
        priors.statements.retain(|statement| !asia.setup.priors.statements.contains(statement));
        if priors.tiers == asia.setup.priors.tiers {
            priors = Priors { statements: priors.statements, ..Priors::default() };
        }
    }
    discover::Setup { priors: Arc::new(priors), choices: Default::default(), ..study.setup.clone() }
}
