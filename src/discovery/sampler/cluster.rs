//! The move that takes several related variables out of an order, and draws all their places at once.
//!
//! Some posteriors have modes that differ in the order of a few neighbours, with nothing likely in between. No single
//! variable can cross, and heating the whole graph helps less the larger it is. Here, a dynamic programme sums over
//! every way to merge the cluster back into the others. Its states are a number of others and a subset of the cluster.

use rand::{Rng, RngExt};

use crate::discovery::{
    families::Places, logs::NEVER, model::Model, prior::OrderWeights, scaled::Scaled, subsets::ones,
};

/// The most variables in a cluster.
pub const LARGEST: usize = 8;

/// A cluster, and the others in their order.
struct Merge<'a> {
    model: &'a Model,
    prior: &'a OrderWeights,
    cluster: &'a [usize],
    /// The places of the others. The cluster's are 0.
    places: Places,
    /// Each variable's bit in a subset of the cluster, or 0.
    bits: Vec<usize>,
}

impl Merge<'_> {
    /// Adds a family's weight to the child's α for every subset of the cluster that it fits.
    fn add_family(&self, child: usize, family: usize, sums: &mut [Scaled]) {
        let families = &self.model.families[child];
        let inside: usize = families.parents(family).map(|parent| self.bits[parent]).sum();
        let weight = Scaled::from_log(families.weights[family] - families.weights[0]);
        let mut set = inside;
        while let Some(sum) = sums.get_mut(set) {
            *sum = *sum + weight;
            set = (set + 1) | inside;
        }
    }

    /// For each subset of the cluster, the order prior of its coming before `later`, if that is not always 1.
    fn priors(&self, later: usize) -> Option<Vec<Scaled>> {
        let logs = || self.cluster.iter().map(|&member| self.prior.log_weight(member, later));
        logs().any(|log| log != 0.0).then(|| {
            let mut priors = vec![Scaled::ONE];
            for factor in logs().map(Scaled::from_log) {
                (0..priors.len()).for_each(|set| priors.push((priors[set] * factor).normal()));
            }
            priors
        })
    }

    /// Multiplies each state's weight by that of putting another variable next, unless that is the same for all.
    fn pass(&self, other: usize, linked: bool, weights: &mut [Scaled]) {
        let sums = linked.then(|| {
            let (families, mut sums) = (&self.model.families[other], vec![Scaled::ZERO; weights.len()]);
            let mut floor = NEVER;
            for (family, &weight) in families.weights.iter().enumerate() {
                if weight < floor {
                    break;
                }
                if families.last_place(family, &self.places) < self.places[other] {
                    self.add_family(other, family, &mut sums);
                    if families.parents(family).all(|parent| self.bits[parent] == 0) {
                        floor = floor.max(weight - self.model.depth);
                    }
                }
            }
            sums
        });
        for factors in [sums, self.priors(other)].into_iter().flatten() {
            weights.iter_mut().zip(factors).for_each(|(weight, factor)| *weight = (*weight * factor).normal());
        }
    }
}

/// Draws the places of a cluster given the order of all other variables, unless the weights are past all range.
pub fn redraw(
    order: &[usize],
    cluster: &[usize],
    model: &Model,
    prior: &OrderWeights,
    rng: &mut impl Rng,
) -> Option<Vec<usize>> {
    let (sets, mut bits, mut linked) = (1 << cluster.len(), vec![0; order.len()], vec![false; order.len()]);
    cluster.iter().enumerate().for_each(|(bit, &member)| bits[member] = 1 << bit);
    cluster.iter().flat_map(|&member| model.links(member)).for_each(|link| linked[link.child] = true);
    let mut others: Vec<_> = order.iter().copied().filter(|&variable| bits[variable] == 0).collect();
    let merge = Merge { model, prior, cluster, places: Places::of(&others), bits };
    // The members' families, by how many others they wait for.
    let mut arrivals = vec![Vec::new(); others.len() + 1];
    for (bit, &member) in cluster.iter().enumerate() {
        let families = &model.families[member];
        (0..families.len())
            .for_each(|at| arrivals[usize::from(families.last_place(at, &merge.places))].push((bit, at)));
    }
    let priors: Vec<_> = cluster.iter().map(|&member| merge.priors(member)).collect();
    let mut log_priors = vec![0.0; cluster.len()];
    let mut sums = vec![vec![Scaled::ZERO; sets]; cluster.len()];
    let mut steps = sums.clone();
    let mut weights = vec![Scaled::ZERO; sets];
    weights[0] = Scaled::ONE;
    // Each state draws its last step as it is summed. A path meets one state of each length, so those share a draw.
    let uniforms: Vec<f32> = (0..=order.len()).map(|_| rng.random()).collect();
    let mut choices = vec![0u8; arrivals.len() * sets];
    for (passed, (arrived, choices)) in arrivals.iter().zip(choices.chunks_exact_mut(sets)).enumerate() {
        let mut stale = [false; LARGEST];
        for &(bit, family) in arrived {
            merge.add_family(cluster[bit], family, &mut sums[bit]);
            stale[bit] = true;
        }
        for (bit, &member) in cluster.iter().enumerate() {
            let log_prior = others[..passed].last().map_or(0.0, |&other| prior.log_weight(other, member));
            log_priors[bit] += log_prior;
            if stale[bit] || log_prior != 0.0 {
                let outside = Scaled::from_log(log_priors[bit]);
                for (set, (step, &sum)) in steps[bit].iter_mut().zip(&sums[bit]).enumerate() {
                    *step = (sum * outside * priors[bit].as_ref().map_or(Scaled::ONE, |priors| priors[set])).normal();
                }
            }
        }
        let mut terms = [Scaled::ZERO; LARGEST + 1];
        for set in 1..sets {
            let size = set.count_ones() as usize;
            terms[0] = weights[set];
            for (term, bit) in terms[1..].iter_mut().zip(ones(set as u64)) {
                *term = weights[set ^ 1 << bit] * steps[bit][set];
            }
            (weights[set], choices[set]) = Scaled::sum_and_draw(&terms[..=size], uniforms[passed + size]);
        }
        if let Some(&other) = others.get(passed) {
            merge.pass(other, linked[other], &mut weights);
        }
    }
    if weights[sets - 1].is_zero() {
        return None;
    }
    let (mut set, mut passed) = (sets - 1, others.len());
    while set != 0 {
        match usize::from(choices[passed * sets + set]).checked_sub(1).and_then(|nth| ones(set as u64).nth(nth)) {
            Some(bit) => {
                others.insert(passed, cluster[bit]);
                set ^= 1 << bit;
            }
            None => passed -= 1,
        }
    }
    Some(others)
}
