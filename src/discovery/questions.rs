//! The questions about order whose answers would settle most.

use itertools::{Itertools, izip};
use libm::log2;

use super::{Posterior, draws::ancestors};

/// Only so many of the most open links are traced through the drawn graphs.
const MOST_TRACED: usize = 100;
/// A pair that is less likely to be joined is not asked about.
const LEAST_LINK: f64 = 0.2;
/// A link with less doubt, in bits, is the same way round in nearly every drawn graph.
const LEAST_DOUBT: f64 = 0.05;

/// Which of two joined variables comes first?
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Question {
    /// The one that is likelier to be the parent.
    pub first: usize,
    /// The other.
    pub second: usize,
    /// The share of their link's probability that has them this way round.
    pub share: f64,
    /// What the answer is expected to tell of the directions of all links, in bits. A direction that was as open as
    /// the toss of a coin and becomes sure counts 1.
    pub bits: f64,
}

impl Question {
    /// So many are put at a time.
    pub const USUAL: usize = 3;

    /// Whether its answer is worth asking for.
    pub fn is_telling(&self) -> bool {
        self.bits >= LEAST_DOUBT
    }
}

impl Posterior {
    /// A question for each link, the most telling first.
    pub fn questions(&self) -> Vec<Question> {
        let mut questions = Vec::new();
        for edge in &self.edges {
            let (forth, back) = (edge.probability, self.probability(edge.to, edge.from));
            if (forth, edge.to) > (back, edge.from) && forth + back >= LEAST_LINK {
                let share = forth / (forth + back);
                questions.push(Question { first: edge.from, second: edge.to, share, bits: doubt([forth, back]) });
            }
        }
        questions.sort_by(|one, other| other.bits.total_cmp(&one.bits));
        let open = questions.iter().take(MOST_TRACED).take_while(|question| question.is_telling()).count();
        let open = questions[..open].to_vec();
        let graphs = self.draws.iter().collect_vec();
        let ways = |link: &Question| {
            let way = |graph: &Vec<&[usize]>| {
                [graph[link.second].contains(&link.first), graph[link.first].contains(&link.second)]
            };
            graphs.iter().map(way).collect_vec()
        };
        let ways = open.iter().map(ways).collect_vec();
        for (own, question) in questions[..open.len()].iter_mut().enumerate() {
            let answers = graphs.iter().map(|graph| chance_of_first(graph, question)).collect_vec();
            let others = ways.iter().enumerate().filter(|&(other, _)| other != own);
            question.bits += others.map(|(_, ways)| told(&answers, ways)).sum::<f64>();
        }
        questions.sort_by(|one, other| other.bits.total_cmp(&one.bits));
        questions
    }
}

/// The chance of the answer that `first` comes first, if this graph is true. Without a path, either answer may come.
fn chance_of_first(graph: &[&[usize]], question: &Question) -> f64 {
    if ancestors(graph, [question.second])[question.first] {
        1.0
    } else if ancestors(graph, [question.first])[question.second] {
        0.0
    } else {
        0.5
    }
}

/// The mutual information between an answer and a link's direction, in the graphs that have the link.
fn told(answers: &[f64], ways: &[[bool; 2]]) -> f64 {
    let (mut if_first, mut if_second) = ([0.0; 2], [0.0; 2]);
    for (answer, ways) in izip!(answers, ways) {
        if let Some(way) = ways.iter().position(|&is_so| is_so) {
            if_first[way] += answer;
            if_second[way] += 1.0 - answer;
        }
    }
    let before = doubt([if_first[0] + if_second[0], if_first[1] + if_second[1]]);
    (before - doubt(if_first) - doubt(if_second)) / answers.len().max(1) as f64
}

/// The entropy of a choice between two weights, times their sum.
fn doubt(weights: [f64; 2]) -> f64 {
    let total = weights[0] + weights[1];
    weights.into_iter().filter(|&weight| weight > 0.0).map(|weight| weight * log2(total / weight)).sum()
}
