//! The method of Oyen et al. (2017): a Bayesian network whose variables are programs, and whose observations are the
//! cells of their binarised transition matrices.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;

use super::{Case, Estimate, views::is_transitions};
use crate::{
    beliefs::{Belief, Knowledge},
    crew::Crew,
    discovery::{self, Data, Edge, Method, Posterior, Score, Settings, Shape},
    limits,
    sample::View,
};

const ORDER_STRENGTH: f64 = 1000.0;
const FOLDS: usize = 10;
/// The steps of burn-in, and the samples, of each chain in a fold that is too large to sum.
const CHAIN_LENGTH: usize = 100;

pub(super) async fn estimate(
    case: &Case<'_>,
    seed: u64,
    folds: bool,
    crew: &Crew,
) -> Result<Estimate, discovery::Error> {
    let settings = Settings {
        score: Score::K2,
        max_parents: Some(4),
        seed,
        ancestry_draws: 0,
        burn_in: CHAIN_LENGTH,
        samples: CHAIN_LENGTH,
        ..Settings::default()
    };
    let folds = if folds { FOLDS } else { 1 };
    let (mut edges, mut converged) = (Vec::new(), true);
    for family in case.families.iter().filter(|family| family.len() > 1) {
        let (members, views) = comparable(case, family);
        if members.len() < 2 {
            continue;
        }
        limits::PAPER_VERSIONS.check(members.len())?;
        let mut rows = rows(case, &members, &views)?;
        rows.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        let names = members.iter().map(|&version| case.survey.name(version).to_owned()).collect_vec();
        let is_summable = |knowledge: &Knowledge| {
            discovery::plan(
                &names,
                Shape { rows: rows.len(), variables: names.len(), measurements: 0 },
                knowledge,
                &settings,
            )
            .is_ok_and(|plan| plan.method == Method::Exact)
        };
        let soft = knowledge(case, &members);
        // Breaking one date costs 2,000 nats, so dates that are taken as hard give nearly the same, and exactly.
        let hard = (!is_summable(&soft)).then(|| hardened(&soft)).filter(is_summable);
        let knowledge = hard.unwrap_or(soft);
        let mut results = Vec::new();
        for fold in 0..folds {
            let kept = rows.iter().enumerate().filter(|(index, _)| folds == 1 || index % folds != fold).collect_vec();
            let mut columns = vec![vec![0; kept.len()]; members.len()];
            for (index, (_, holders)) in kept.into_iter().enumerate() {
                holders.iter().for_each(|&holder| columns[usize::from(holder)][index] = 1);
            }
            let data = Data::new(names.clone(), vec![2; members.len()], columns)?;
            results.push(
                discovery::discover(&data, &knowledge, &settings, &crew.within("Learning the network", fold, folds))
                    .await?,
            );
        }
        let Some(pooled) = Posterior::pool(&results) else { continue };
        converged &= pooled.converged;
        edges.extend(pooled.edges.into_iter().map(|edge| Edge {
            from: members[edge.from],
            to: members[edge.to],
            ..edge
        }));
    }
    Ok(Estimate { converged, ..Estimate::from_edges(case.dates.len(), edges) })
}

/// Scores on different rows cannot be compared. So the network takes the versions that have the commonest view, and
/// the views that all of those have: the paper's own if there are any, and else the ready-made attributes.
fn comparable(case: &Case, family: &[usize]) -> (Vec<usize>, BTreeSet<View>) {
    let holders = |view: View| {
        let channel = case.survey.overlap.plain().find(|channel| channel.view == view && !channel.is_mixed());
        family
            .iter()
            .copied()
            .filter(|&version| channel.is_some_and(|channel| channel.sizes[version].is_some()))
            .collect_vec()
    };
    let members = View::ALL.into_iter().rev().map(holders).max_by_key(Vec::len).unwrap_or_default();
    let mut views: BTreeSet<View> = View::ALL.into_iter().filter(|&view| holders(view) == members).collect();
    if views.iter().any(|&view| is_transitions(view)) {
        views.retain(|&view| is_transitions(view) || view == View::Given);
    }
    (members, views)
}

/// For each observation, the members that have it. All m × m cells of a matrix count, the empty ones too.
fn rows(case: &Case, members: &[usize], views: &BTreeSet<View>) -> Result<Vec<Vec<u16>>, limits::OverLimit> {
    let mut holders = BTreeMap::<View, BTreeMap<String, Vec<u16>>>::new();
    for (position, &version) in members.iter().enumerate() {
        for (view, attributes) in
            case.survey.features(version).views.into_iter().filter(|(view, _)| views.contains(view))
        {
            let holders = holders.entry(view).or_default();
            attributes.into_iter().for_each(|attribute| holders.entry(attribute).or_default().push(position as u16));
        }
    }
    let mut rows = Vec::new();
    for (view, holders) in holders {
        let states = holders.keys().filter_map(|attribute| attribute.split_once(':')?.1.split_once('>'));
        let states = states.flat_map(|(from, to)| [from, to]).unique().count();
        let cells = if is_transitions(view) { states.saturating_mul(states) } else { 0 };
        let total = rows.len().saturating_add(cells.max(holders.len()));
        limits::ROWS.check(total)?;
        limits::CELLS.check(total.saturating_mul(members.len()))?;
        rows.extend(holders.into_values());
        rows.resize(total, Vec::new());
    }
    Ok(rows)
}

/// The same knowledge, with each certain belief about order made hard.
fn hardened(soft: &Knowledge) -> Knowledge {
    let certain = soft.order.iter().filter(|belief| belief.belief == 1.0).map(|belief| (belief.from, belief.to));
    Knowledge { before: certain.chain(soft.before.iter().copied()).collect(), ..soft.clone() }
}

/// Belief 1 for each pair that the dates put in order, then what the user knows, by position among the members.
fn knowledge(case: &Case, members: &[usize]) -> Knowledge {
    let local =
        |&(from, to): &(usize, usize)| Some((members.binary_search(&from).ok()?, members.binary_search(&to).ok()?));
    let pairs = |pairs: &[(usize, usize)]| pairs.iter().filter_map(local).collect();
    let belief = |belief: &Belief| local(&(belief.from, belief.to)).map(|(from, to)| Belief { from, to, ..*belief });
    let stated = case.knowledge.order.iter().filter_map(belief).collect_vec();
    let overruled: BTreeSet<_> = stated.iter().map(|belief| (belief.to, belief.from)).collect();
    let dated = (0..members.len()).cartesian_product(0..members.len());
    let dated = dated
        .filter(|&(from, to)| case.is_dated_before(members[from], members[to]) && !overruled.contains(&(from, to)));
    Knowledge {
        order: dated.map(|(from, to)| Belief { from, to, belief: 1.0 }).chain(stated).collect(),
        edges: case.knowledge.edges.iter().filter_map(belief).collect(),
        order_strength: ORDER_STRENGTH,
        edge_strength: case.knowledge.edge_strength,
        before: pairs(&case.knowledge.before),
        require: pairs(&case.knowledge.require),
        forbid: pairs(&case.knowledge.forbid),
    }
}
