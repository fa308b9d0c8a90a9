//! Decides which study each dropped file is for.

use std::sync::Arc;

use super::{EditError, Notice, discover, identify, lineage, network};
use crate::{
    analysis::{Analysis, Area},
    import::{Content, Item},
    sample::{Sample, Source},
};

/// The two collections of the identify study.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shelf {
    /// Samples whose families are known.
    Library,
    /// Samples to be identified.
    Queries,
}

/// Where the user put the files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// Anywhere on the page, with this study in view, if any.
    Page(Option<Area>),
    /// A control that belongs to one collection of the identify study.
    Shelf(Shelf),
}

/// What became of a drop.
#[derive(Debug, Default)]
pub struct Receipt {
    /// The studies that took a file. The last is the one to show.
    pub areas: Vec<Area>,
    /// Whether a saved analysis was opened, and nothing added to it.
    pub opened: bool,
    /// What to tell the user.
    pub notices: Vec<Notice>,
}

pub(super) fn route(analysis: &mut Analysis, mut items: Vec<Item>, destination: Destination) -> Receipt {
    let mut receipt = Receipt::default();
    let (mut in_view, shelf) = match destination {
        Destination::Page(area) => (area, None),
        Destination::Shelf(shelf) => (Some(Area::Identify), Some(shelf)),
    };
    for item in &items {
        if let Err(error) = &item.content {
            receipt.notices.push(Notice::Failure(format!("{}: {error}", item.path)));
        }
    }
    for item in items.extract_if(.., |item| matches!(item.content, Ok(Content::Analysis(_)))) {
        if receipt.opened {
            receipt.notices.push(Notice::Failure(format!("{}: only one analysis can be open at a time", item.path)));
        } else if let Ok(Content::Analysis(saved)) = item.content {
            *analysis = *saved;
            in_view = analysis.areas().first().copied();
            (receipt.areas, receipt.opened) = (analysis.areas().into_iter().rev().collect(), true);
        }
    }
    if !items.iter().any(|item| item.content.is_ok()) {
        return receipt;
    }
    if analysis.read_only {
        receipt.notices.push(Notice::Failure(EditError::ReadOnly.to_string()));
        return receipt;
    }
    receipt.opened = false;

    let contents: Vec<&Content> = items.iter().filter_map(|item| item.content.as_ref().ok()).collect();
    let has_samples = contents.iter().any(|content| matches!(content, Content::Samples(_)));
    let has_labels = contents.iter().any(|content| gives_families(content));
    let for_samples = if shelf.is_some() { Area::Identify } else { area_for_samples(analysis, &contents, in_view) };
    let for_graphs = area_for_graphs(analysis, &contents, in_view);
    let area_of = |item: &Item| match &item.content {
        Ok(Content::Samples(_)) => Some(for_samples),
        Ok(Content::Dates(_)) if has_samples => Some(for_samples),
        Ok(dates @ Content::Dates(_)) if gives_families(dates) => Some(area_for_families(analysis, in_view)),
        Ok(Content::Dates(_)) if in_view == Some(Area::Identify) && analysis.lineage.is_empty() => in_view,
        Ok(Content::Dates(_)) => Some(Area::Lineage),
        Ok(Content::Labels(_) | Content::Tasks(_)) => Some(Area::Identify),
        // A table of 0 and 1 can be a library, but only its company tells.
        Ok(Content::Table(_)) if shelf.is_some() || (has_labels && !has_samples) => Some(Area::Identify),
        Ok(Content::Table(_)) => Some(Area::Discover),
        Ok(Content::Priors(_) | Content::KnownGraph(_)) => Some(for_graphs),
        Ok(Content::Network(_)) => Some(Area::Network),
        // A lineage lists refused files beside the rest.
        Err(_) if has_samples && for_samples == Area::Lineage => Some(Area::Lineage),
        Err(_) | Ok(Content::Analysis(_)) => None,
    };
    let mut items: Vec<_> = items.into_iter().map(|item| (area_of(&item), item)).collect();

    // The last to take a file is shown: a stray table in a folder of samples does not steal the view.
    let mut areas = vec![Area::Network, Area::Discover, Area::Identify, Area::Lineage];
    areas.sort_by_key(|&area| has_samples && area == for_samples);
    for area in areas {
        let own: Vec<Item> = items.extract_if(.., |(target, _)| *target == Some(area)).map(|(_, item)| item).collect();
        if own.is_empty() {
            continue;
        }
        receipt.areas.push(area);
        receipt.notices.extend(match area {
            Area::Discover => discover::receive(Arc::make_mut(&mut analysis.discover), own),
            Area::Lineage => lineage::receive(Arc::make_mut(&mut analysis.lineage), own),
            Area::Identify => identify::receive(Arc::make_mut(&mut analysis.identify), own, shelf),
            Area::Network => network::receive(Arc::make_mut(&mut analysis.network), own),
        });
    }
    receipt
}

fn area_for_samples(analysis: &Analysis, contents: &[&Content], in_view: Option<Area>) -> Area {
    let samples = contents.iter().flat_map(|content| if let Content::Samples(all) = content { &all[..] } else { &[] });
    let samples: Vec<&Sample> = samples.collect();
    let has = |wanted: fn(&Content) -> bool| contents.iter().any(|content| wanted(content));
    if has(|content| matches!(content, Content::Labels(_) | Content::Tasks(_))) {
        return Area::Identify;
    }
    match in_view {
        Some(Area::Lineage) => Area::Lineage,
        Some(Area::Identify) => Area::Identify,
        _ if has(gives_families) && samples.iter().all(|sample| sample.source != Source::Binary) => Area::Identify,
        _ if has(|content| matches!(content, Content::Dates(_))) => Area::Lineage,
        _ if samples.iter().any(|sample| sample.family.is_some()) => Area::Identify,
        _ if !analysis.lineage.is_empty() => Area::Lineage,
        _ if !analysis.identify.is_empty() => Area::Identify,
        _ if samples.len() == 1 && samples[0].source != Source::Binary => Area::Identify,
        _ if samples.iter().all(|sample| sample.source == Source::Report) => Area::Identify,
        _ => Area::Lineage,
    }
}

fn gives_families(content: &Content) -> bool {
    matches!(content, Content::Labels(_)) || matches!(content, Content::Dates(dates) if !dates.labels.rows.is_empty())
}

/// A file of dates and families fits both a lineage and a library.
fn area_for_families(analysis: &Analysis, in_view: Option<Area>) -> Area {
    match in_view {
        Some(area @ (Area::Lineage | Area::Identify)) => area,
        _ if analysis.identify.is_empty() && !analysis.lineage.is_empty() => Area::Lineage,
        _ => Area::Identify,
    }
}

/// Priors and known graphs fit both a table and a lineage.
fn area_for_graphs(analysis: &Analysis, contents: &[&Content], in_view: Option<Area>) -> Area {
    match in_view {
        _ if contents.iter().any(|content| matches!(content, Content::Samples(_))) => Area::Lineage,
        _ if contents.iter().any(|content| matches!(content, Content::Table(_))) => Area::Discover,
        Some(area @ (Area::Lineage | Area::Discover)) => area,
        _ if analysis.discover.is_empty() && !analysis.lineage.is_empty() => Area::Lineage,
        _ => Area::Discover,
    }
}
