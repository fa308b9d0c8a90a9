//! The small discoveries of lessons 2, 3, 5 and 6.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Lesson, Place, ROWS, family};
use crate::{
    discovery::{self, Belief, Data, Knowledge, Posterior, Settings},
    job::{Context, Job},
    network::{Network, asia},
};

/// What the expert of lesson 3 believes about Asia.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Beliefs {
    /// Every true edge, against the paper's three tiers.
    Right,
    /// Only the tiers, which the edge prior can take only as edges.
    Tiers,
    /// One wrong thing about two unrelated variables.
    Stray,
    /// The truth, back to front.
    Backwards,
}

impl Beliefs {
    /// Each, with its name.
    pub const ALL: [(Self, &str); 4] = [
        (Self::Right, "Right"),
        (Self::Tiers, "Only the tiers"),
        (Self::Stray, "One wrong belief"),
        (Self::Backwards, "All backwards"),
    ];

    /// What they say as an edge prior and as an order prior.
    pub fn in_words(self) -> [&'static str; 2] {
        const TIERS: &str = "risk factors, diseases, then symptoms";
        match self {
            Self::Right => ["every true edge, and no other", TIERS],
            Self::Tiers => ["each tier points at all of the next", TIERS],
            Self::Stray => ["smoke points at tub", "smoke comes before tub"],
            Self::Backwards => ["every true edge, reversed", "symptoms, diseases, then risk factors"],
        }
    }

    /// As beliefs about edges, and about order.
    fn stated(self, network: &Network) -> [Vec<Belief>; 2] {
        let (domain, truth) = (domain(), network.edges());
        let told = |&Belief { from, to, .. }: &Belief| Belief { from, to, belief: truth.contains(&(from, to)).into() };
        let oracle = domain.iter().map(told).collect_vec();
        match self {
            Self::Right => [oracle, domain],
            Self::Tiers => [domain.iter().copied().filter(|stated| stated.belief == 1.0).collect(), domain],
            Self::Stray => {
                let [from, to] = ["smoke", "tub"].map(|name| network.position(name).expect("Asia has it"));
                [(); 2].map(|()| vec![Belief { from, to, belief: 1.0 }])
            }
            Self::Backwards => [oracle, domain].map(|beliefs| {
                beliefs.into_iter().map(|Belief { from, to, belief }| Belief { from: to, to: from, belief }).collect()
            }),
        }
    }
}

/// The paper's beliefs about the order of Asia.
pub(super) fn domain() -> Vec<Belief> {
    asia::domain_beliefs().into_iter().map(|(from, to, belief)| Belief { from, to, belief }).collect()
}

/// Rows from a network, with all its states. A longer table starts with the rows of a shorter one.
pub(super) fn data(network: &Network, rows: usize, seed: u64) -> Result<Data, discovery::Error> {
    let arities = network.variables().iter().map(|variable| variable.states.len() as u8).collect();
    Data::new(network.names(), arities, network.simulate(rows, seed))
}

/// Finds a small network again from its own rows, several times over.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Learn {
    network: Network,
    seed: u64,
    /// For each result, the number of rows and the beliefs.
    runs: Vec<(usize, Knowledge)>,
    /// Whether graphs are drawn, to rank questions by.
    draws_graphs: bool,
}

impl Learn {
    /// Lesson 2 has a result for each of [`ROWS`]. Lesson 3 has those of no prior, the edge prior and the order prior,
    /// and lesson 5 those of no dates, true dates and a forged date. Lesson 6 has one, under its answers.
    /// The others have none.
    pub fn at(place: &Place) -> Self {
        let network = if place.lesson == Lesson::Programs { family::network() } else { asia::network() };
        let none = Knowledge { order_strength: place.strength, edge_strength: place.strength, ..Knowledge::default() };
        let of_order = |order| (place.rows, Knowledge { order, ..none.clone() });
        let runs = match place.lesson {
            Lesson::Network | Lesson::Experiment => Vec::new(),
            Lesson::Direction => ROWS.map(|rows| (rows, Knowledge::default())).into(),
            Lesson::Priors => {
                let [edges, order] = place.beliefs.stated(&network);
                vec![of_order(Vec::new()), (place.rows, Knowledge { edges, ..none.clone() }), of_order(order)]
            }
            Lesson::Programs => [Vec::new(), family::beliefs(false), family::beliefs(true)].map(of_order).into(),
            Lesson::Causes => vec![(place.rows, Knowledge { before: place.answers.clone(), ..none.clone() })],
        };
        Self { network, seed: place.seed.into(), runs, draws_graphs: place.lesson == Lesson::Causes }
    }
}

impl Job for Learn {
    const NAME: &'static str = "learn";
    const GROUP: &'static str = "lessons";
    type Output = Vec<Posterior>;
    type Error = discovery::Error;

    async fn run(self, context: &Context, _partial: &dyn Fn(&Self::Output)) -> Result<Self::Output, Self::Error> {
        let usual = Settings::default();
        let settings = if self.draws_graphs { usual } else { Settings { ancestry_draws: 0, ..usual } };
        let mut results = Vec::new();
        for (rows, knowledge) in &self.runs {
            context.crew.report("Learning", results.len() as f64 / self.runs.len() as f64);
            // Each takes less time than it would take to hire a second worker.
            let data = data(&self.network, *rows, self.seed)?;
            results.push(discovery::discover(&data, knowledge, &settings, &crate::crew::Crew::alone()).await?);
        }
        Ok(results)
    }
}
