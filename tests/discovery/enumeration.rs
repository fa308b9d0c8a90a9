//! The paper's equations as they are written, summed term by term. It shares no code with the engine.

use std::collections::BTreeMap;

use itertools::Itertools;
use stemma::discovery::{Belief, Data, Knowledge, ParentPrior, Score, Settings, Space};

use super::support::{arities, cells, pairs};

/// A family's score, from a table of counts.
pub fn family_score(data: &Data, child: usize, parents: &[usize], settings: &Settings) -> f64 {
    let states = usize::from(arities(data)[child]);
    let configurations: f64 = parents.iter().map(|&parent| f64::from(arities(data)[parent])).product();
    let mut table = BTreeMap::<Vec<u8>, Vec<f64>>::new();
    for row in 0..data.shape().rows {
        let configuration = parents.iter().map(|&parent| cells(data)[parent][row]).collect();
        table.entry(configuration).or_insert_with(|| vec![0.0; states])[usize::from(cells(data)[child][row])] += 1.0;
    }
    let dirichlet = |cell: f64| {
        let rising = |start: f64, count: f64| libm::lgamma(start + count) - libm::lgamma(start);
        let row = |counts: &Vec<f64>| {
            counts.iter().map(|&count| rising(cell, count)).sum::<f64>()
                - rising(cell * states as f64, counts.iter().sum())
        };
        table.values().map(row).sum()
    };
    match settings.score {
        Score::Auto | Score::Bge | Score::Bdeu => dirichlet(settings.ess / configurations / states as f64),
        Score::K2 => dirichlet(1.0),
        Score::Bic => {
            let row = |counts: &Vec<f64>| {
                let total: f64 = counts.iter().sum();
                counts.iter().filter(|&&count| count > 0.0).map(|count| count * (count / total).ln()).sum::<f64>()
            };
            let parameters = configurations * (states - 1) as f64;
            table.values().map(row).sum::<f64>() - parameters * (data.shape().rows as f64).ln() / 2.0
        }
    }
}

fn stated(beliefs: &[Belief], from: usize, to: usize) -> Option<f64> {
    beliefs.iter().rfind(|belief| (belief.from, belief.to) == (from, to)).map(|belief| belief.belief)
}

/// Every graph with its probability, and its largest log weight in any order.
pub struct Graphs(BTreeMap<Vec<Vec<usize>>, (f64, f64)>);

impl Graphs {
    pub fn new(data: &Data, knowledge: &Knowledge, settings: &Settings, space: Space) -> Self {
        let count = data.names().len();
        let others = |child| (0..count).filter(move |&other| other != child);
        let weigh = |child: usize, parents: &[usize]| {
            let mismatch =
                |from| f64::from(parents.contains(&from)) - stated(&knowledge.edges, from, child).unwrap_or(0.5);
            let alike = others(child).combinations(parents.len()).count() as f64;
            let size = if settings.parent_prior == ParentPrior::BySize { alike.ln() } else { 0.0 };
            let beliefs = knowledge.edge_strength * others(child).map(|from| mismatch(from).abs()).sum::<f64>();
            family_score(data, child, parents, settings) - size - beliefs
        };
        let allowed = |child: usize, parents: &[usize]| {
            parents.len() <= settings.max_parents.unwrap_or(4)
                && knowledge.require.iter().all(|&(from, to)| to != child || parents.contains(&from))
                && knowledge.forbid.iter().all(|&(from, to)| to != child || !parents.contains(&from))
        };
        let families = |child| {
            let sets = others(child).powerset().filter(|parents| allowed(child, parents));
            sets.map(|parents| (weigh(child, &parents), parents)).collect_vec()
        };
        let families = (0..count).map(families).collect_vec();
        let mut terms = Vec::new();
        for place in (0..count).permutations(count) {
            if knowledge.before.iter().any(|&(from, to)| place[from] > place[to]) {
                continue;
            }
            let mismatch = |(from, to): (usize, usize)| {
                let reverse = stated(&knowledge.order, to, from).map(|belief| 1.0 - belief);
                (f64::from(place[from] < place[to]) - stated(&knowledge.order, from, to).or(reverse).unwrap_or(0.5))
                    .abs()
            };
            let prior = -knowledge.order_strength * pairs(count).map(mismatch).sum::<f64>();
            let fitting = |child: usize| {
                let fits =
                    |(_, parents): &&(f64, Vec<usize>)| parents.iter().all(|&parent| place[parent] < place[child]);
                families[child].iter().filter(fits).collect_vec()
            };
            for graph in (0..count).map(fitting).multi_cartesian_product() {
                terms.push((prior + graph.iter().map(|(weight, _)| weight).sum::<f64>(), graph));
            }
        }
        let top = terms.iter().map(|&(weight, _)| weight).fold(f64::MIN, f64::max);
        let mut graphs = BTreeMap::new();
        for (weight, graph) in terms {
            let graph = graph.into_iter().map(|(_, parents)| parents.clone()).collect();
            let (mass, best) = graphs.entry(graph).or_insert((0.0, f64::MIN));
            *mass = (weight - top).exp() + if space == Space::Orders { *mass } else { 0.0 };
            *best = best.max(weight - top);
        }
        let total: f64 = graphs.values().map(|(mass, _)| mass).sum();
        graphs.values_mut().for_each(|(mass, _)| *mass /= total);
        Self(graphs)
    }

    fn probability(&self, holds: impl Fn(&[Vec<usize>]) -> bool) -> f64 {
        self.0.iter().filter(|(graph, _)| holds(graph)).map(|(_, (mass, _))| mass).sum()
    }

    pub fn edge(&self, from: usize, to: usize) -> f64 {
        self.probability(|graph| graph[to].contains(&from))
    }

    pub fn ancestor(&self, from: usize, to: usize) -> f64 {
        fn reaches(graph: &[Vec<usize>], from: usize, to: usize) -> bool {
            graph[to].iter().any(|&parent| parent == from || reaches(graph, from, parent))
        }
        self.probability(|graph| reaches(graph, from, to))
    }

    /// How many nats a graph falls short of the best. It must be a graph that the knowledge allows.
    pub fn shortfall(&self, parents: &[Vec<usize>]) -> f64 {
        -self.0[parents].1
    }
}
