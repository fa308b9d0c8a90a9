//! The comparators that need no more than counts. Each gives edges as parent and child.

use itertools::Itertools;

use super::{
    Case,
    overlap::{Grain, spanning_forest},
};

/// Pruning keeps a further parent if it alone explains this share of the child's attributes.
const LEAST_CONTRIBUTION: f64 = 0.005;

/// Each version's most similar predecessor. Of equals, the latest.
pub(super) fn nearest(case: &Case) -> Vec<(usize, usize)> {
    let parent = |child: usize| {
        let scored = case
            .earlier(child)
            .rev()
            .filter_map(|parent| Some((case.survey.overlap.dissimilarity(child, parent)?, parent)));
        Some((scored.min_by(|one, other| one.0.total_cmp(&other.0))?.1, child))
    };
    case.orphans().filter_map(parent).collect()
}

/// The minimum spanning tree of each family, each edge pointing to its later end.
pub(super) fn spanning_tree(case: &Case) -> Vec<(usize, usize)> {
    case.families.iter().flat_map(|family| tree(case, family)).collect()
}

pub(super) fn tree(case: &Case, members: &[usize]) -> Vec<(usize, usize)> {
    let distance = |one, other| {
        let edge = case.directed(one, other)?;
        if case.knowledge.require.contains(&edge) { Some(-1.0) } else { case.survey.overlap.dissimilarity(one, other) }
    };
    let forest = spanning_forest(members, distance);
    forest.into_iter().filter_map(|(version, nearest)| case.directed(version, nearest?)).collect()
}

/// After Gupta et al. (2009): of all edges from earlier to later, each version keeps the one that shares the most with
/// it, the earliest of equals, and then those that explain enough of what is left.
pub(super) fn pruning(case: &Case) -> Vec<(usize, usize)> {
    let views = case
        .survey
        .catalogue
        .sets
        .iter()
        .filter(|((view, grain), _)| *grain == Grain::Plain && !case.survey.overlap.is_mixed(*view));
    let views = views.map(|(_, sets)| sets).collect_vec();
    let mut unexplained = views.iter().map(|sets| sets.blank()).collect_vec();
    let mut edges = Vec::new();
    for child in case.orphans() {
        let paint = |version: usize, present: bool, unexplained: &mut [Vec<u64>]| {
            for (sets, dense) in views.iter().zip(unexplained) {
                sets.members.get(&version).inspect(|set| set.paint(dense, present));
            }
        };
        paint(child, true, &mut unexplained);
        let mut least = 1.0;
        loop {
            let explains = |parent: usize| -> u32 {
                views
                    .iter()
                    .zip(&unexplained)
                    .filter_map(|(sets, dense)| Some(sets.members.get(&parent)?.count_in(dense)))
                    .sum()
            };
            let best =
                case.earlier(child).rev().map(|parent| (explains(parent), parent)).max_by_key(|(count, _)| *count);
            let Some((_, parent)) = best.filter(|(count, _)| f64::from(*count) >= least) else { break };
            edges.push((parent, child));
            paint(parent, false, &mut unexplained);
            least = (LEAST_CONTRIBUTION * f64::from(case.survey.overlap.size(child))).max(1.0);
        }
        paint(child, false, &mut unexplained);
    }
    edges
}
