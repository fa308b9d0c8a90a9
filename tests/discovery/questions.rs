//! Whether the ranked questions reach the true directions sooner than random ones. It prints the accuracy page's figures.

use itertools::Itertools;
use pollster::block_on;
use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use stemma::{
    crew::Crew,
    discovery::{Data, Knowledge, Posterior, Scores, Settings, posterior},
    import::Content,
    network::{Network, asia},
};

use super::{common, support::score};

/// Rows of a network, and an expert who knows its order.
struct Trial<'a> {
    network: &'a Network,
    scores: Scores,
}

impl<'a> Trial<'a> {
    fn new(network: &'a Network, rows: usize, seed: u64) -> Self {
        let arities = network.variables().iter().map(|variable| variable.states.len() as u8).collect();
        let data = Data::new(network.names(), arities, network.simulate(rows, seed)).unwrap();
        Self { network, scores: score(&data, &Settings::default()) }
    }

    fn after(&self, questions: &[[usize; 2]]) -> Posterior {
        let order = self.network.order();
        let answer =
            |pair: &[usize; 2]| order.iter().copied().filter(|own| pair.contains(own)).collect_tuple().unwrap();
        let knowledge = Knowledge { before: questions.iter().map(answer).collect(), ..Knowledge::default() };
        block_on(posterior(&self.scores, &knowledge, &Settings::default(), &Crew::alone(), &|_| ())).unwrap()
    }

    /// Whether each true link that is found has its true direction, with 90% of its probability. No answer about
    /// order can add a link that the rows do not show.
    fn is_reached(&self, result: &Posterior) -> bool {
        self.network.edges().into_iter().all(|(from, to)| {
            let link = result.adjacency(from, to).probability;
            link < 0.5 || result.probability(from, to) >= 0.9 * link
        })
    }

    fn ranked(&self) -> usize {
        let mut asked = Vec::new();
        loop {
            let result = self.after(&asked);
            if self.is_reached(&result) {
                return asked.len();
            }
            let pairs = result.questions().into_iter().map(|it| [it.first.min(it.second), it.first.max(it.second)]);
            asked.push({ pairs }.find(|pair| !asked.contains(pair)).unwrap());
        }
    }

    /// Bisects, since a true answer seldom unsettles a direction.
    fn random(&self, mut pairs: Vec<[usize; 2]>, seed: u64) -> usize {
        pairs.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
        (0..pairs.len()).collect_vec().partition_point(|&count| !self.is_reached(&self.after(&pairs[..count])))
    }
}

/// The mean number of answers to ranked questions, to random ones, and to random ones about the links that are found.
fn answers(name: &str, network: &Network, rows: usize, trials: u64) -> [f64; 3] {
    let mut sums = [0; 3];
    for seed in 1..=trials {
        let trial = Trial::new(network, rows, seed);
        let (first, pairs) = (trial.after(&[]), (0..network.variables().len()).array_combinations().collect_vec());
        let links = pairs.iter().copied().filter(|&[one, other]| first.adjacency(one, other).probability >= 0.5);
        let counts = [trial.ranked(), trial.random(pairs.clone(), seed), trial.random(links.collect(), seed)];
        sums = [0, 1, 2].map(|way| sums[way] + counts[way]);
    }
    let means = sums.map(|sum| sum as f64 / trials as f64);
    println!("answers on {name}: ranked {:.1}, random {:.1}, random links {:.1}", means[0], means[1], means[2]);
    means
}

#[test]
fn asia_takes_under_half_as_many_answers_as_at_random() {
    let [ranked, random, links] = answers("Asia", &asia::network(), 5000, 20);
    assert!(2.0 * ranked <= random && ranked < links);
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn alarm_takes_under_half_as_many_answers_as_at_random() {
    let item = common::read(&common::corpus("discovery/networks/alarm.bif")).remove(0);
    let Ok(Content::Network(network)) = item.content else { panic!("Alarm is a network") };
    let [ranked, random, links] = answers("Alarm", &network, 5000, 3);
    assert!(2.0 * ranked <= random && ranked < links);
}
