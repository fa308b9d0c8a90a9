//! A result against the known history.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::LineageStudy;
use crate::{
    beliefs::{Comparison, KnownEdge, KnownGraph},
    discovery::Edge,
    figure::{Axis, Colour, Guide, Mark, Plot, Point, Series},
    lineage::Estimate,
};

impl LineageStudy {
    /// The known history among the result's nodes, by their names. Where a parent is not here, its nearest ancestor
    /// that is takes its place, since that is what an edge means.
    pub fn known_history(&self) -> Option<KnownGraph> {
        let (known, result) = (self.known_graph.as_ref()?, self.result.as_ref()?);
        let nodes = result.versions_by_name();
        let rows = known.edges.iter().into_group_map_by(|edge| edge.child.as_str());
        let mut edges = Vec::new();
        for (child, edge) in known.edges.iter().filter_map(|edge| Some((*nodes.get(edge.child.as_str())?, edge))) {
            let (mut waiting, mut seen, mut parents) =
                (edge.parents.iter().collect_vec(), FxHashSet::default(), Vec::new());
            while let Some(name) = waiting.pop() {
                match nodes.get(name.as_str()) {
                    _ if !seen.insert(name) => {}
                    Some(&parent) => parents.extend((parent != child).then(|| result.versions[parent].name.clone())),
                    None => waiting.extend(rows.get(name.as_str()).into_iter().flatten().flat_map(|row| &row.parents)),
                }
            }
            let parents = parents.into_iter().sorted().dedup().collect_vec();
            edges.extend(
                (!parents.is_empty()).then(|| KnownEdge { parents, child: result.versions[child].name.clone() }),
            );
        }
        Some(KnownGraph { edges: edges.into_iter().unique().collect() })
    }

    /// An estimate of this study's result against the known history, at the study's threshold.
    pub fn comparison(&self, estimate: &Estimate) -> Option<Comparison> {
        self.compare(&self.known_history()?, estimate, self.threshold)
    }

    fn compare(&self, known: &KnownGraph, estimate: &Estimate, threshold: f64) -> Option<Comparison> {
        let (nodes, is_judged) = (&self.result.as_ref()?.versions, self.judge(known)?);
        let found = estimate.edges_at(threshold).filter(|edge| is_judged(edge));
        Some(known.compare(found.map(|edge| (nodes[edge.from].name.as_str(), nodes[edge.to].name.as_str()))))
    }

    /// Tells whether a history has anything to say of an edge: it must name one of its ends.
    fn judge(&self, known: &KnownGraph) -> Option<impl Fn(&Edge) -> bool> {
        let nodes = self.result.as_ref()?.versions_by_name();
        let named: FxHashSet<usize> = known.names().filter_map(|name| nodes.get(name).copied()).collect();
        Some(move |edge: &Edge| named.contains(&edge.from) || named.contains(&edge.to))
    }

    /// Precision and recall against the threshold.
    pub fn threshold_plot(&self) -> Option<Plot> {
        let (known, result) = (self.known_history()?, self.result.as_ref()?);
        let estimates = [("", Some(&result.estimate)), (" without the prior", result.without_prior.as_ref())];
        let mut series = Vec::new();
        for (suffix, estimate) in estimates.into_iter().filter_map(|(suffix, estimate)| Some((suffix, estimate?))) {
            let thresholds = (1..20).map(|step| f64::from(step) / 20.0);
            let curve = thresholds.filter_map(|at| Some((at, self.compare(&known, estimate, at)?))).collect_vec();
            let points = |measure: fn(&Comparison) -> f64| {
                curve.iter().map(|(at, found)| Point::new(*at, measure(found))).collect()
            };
            series.push(Series::line(format!("Precision{suffix}"), points(Comparison::precision)));
            series.push(Series::line(format!("Recall{suffix}"), points(Comparison::recall)));
        }
        Some(Plot {
            title: "Precision and recall against the threshold".to_owned(),
            x: Axis::unit("Threshold"),
            y: Axis::unit("Share"),
            series,
            guides: vec![Guide::Vertical(self.threshold)],
        })
    }

    /// Each edge's probability with the prior against that without it, as in Fig. 8 of the paper.
    pub fn prior_plot(&self) -> Option<Plot> {
        /// Thousands of false edges lie at the origin.
        const LEAST_SHOWN: f64 = 0.05;
        let (known, result) = (self.known_history()?, self.result.as_ref()?);
        let (with, without, nodes) = (&result.estimate, result.without_prior.as_ref()?, result.versions_by_name());
        let probability = |estimate: &Estimate, (from, to)| estimate.probability(from, to);
        let shown = with.edges_at(LEAST_SHOWN).chain(without.edges_at(LEAST_SHOWN));
        let is_judged = self.judge(&known)?;
        let mut kinds: BTreeMap<_, _> =
            shown.filter(|edge| is_judged(edge)).map(|edge| ((edge.from, edge.to), 2)).collect();
        for KnownEdge { parents, child } in &known.edges {
            let options =
                parents.iter().filter_map(|parent| Some((*nodes.get(parent.as_str())?, *nodes.get(child.as_str())?)));
            for (from, to) in options.clone() {
                kinds.entry((to, from)).and_modify(|kind| *kind = 1);
                kinds.remove(&(from, to));
            }
            kinds.extend(
                options.max_by(|&a, &b| probability(with, a).total_cmp(&probability(with, b))).map(|pair| (pair, 0)),
            );
        }
        let names = self.version_names();
        let looks = [
            ("True", Colour::Good, Mark::Circle),
            ("Reversed", Colour::Warn, Mark::Square),
            ("False", Colour::Bad, Mark::Cross),
        ];
        let series = looks.into_iter().enumerate().map(|(index, (name, colour, mark))| {
            let points = kinds.iter().filter(|(_, kind)| **kind == index).map(|(&pair, _)| Point {
                label: format!("{} → {}", names[pair.0], names[pair.1]),
                ..Point::new(probability(without, pair), probability(with, pair))
            });
            Series::scatter(name, points.collect()).look(colour, mark)
        });
        Some(Plot {
            title: "Edges with and without the prior".to_owned(),
            x: Axis::unit("Probability without the prior"),
            y: Axis::unit("Probability with the prior"),
            series: series.filter(|series| !series.points.is_empty()).collect(),
            guides: vec![Guide::Diagonal, Guide::Horizontal(self.threshold), Guide::Vertical(self.threshold)],
        })
    }
}
