//! A step of a lesson with its settings, and the link that keeps them.

use itertools::Itertools;
use serde::{Serialize, de::DeserializeOwned};

use super::{Beliefs, Lesson, Prior, SHARES, Step};
use crate::{
    discovery::Score,
    network::{Evidence, asia},
};

/// The stops of a slider for the number of rows.
pub const ROWS: [usize; 12] = [10, 20, 50, 100, 200, 500, 1_000, 2_000, 5_000, 10_000, 20_000, 50_000];
/// The stops of a slider for λ.
pub const STRENGTHS: [f64; 10] = [0.0, 0.25, 0.5, 1.0, 2.0, 3.0, 5.0, 10.0, 100.0, 1000.0];

/// Where the class is.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    /// The lesson.
    pub lesson: Lesson,
    /// Its step, from 0.
    pub step: usize,
    /// Decides the simulated rows.
    pub seed: u32,
    /// One of [`ROWS`].
    pub rows: usize,
    /// λ, one of [`STRENGTHS`].
    pub strength: f64,
    /// What has been seen in Asia.
    pub evidence: Evidence,
    /// The answers about Asia's order, each as the earlier variable and the later.
    pub answers: Vec<(usize, usize)>,
    /// What the expert believes.
    pub beliefs: Beliefs,
    /// The prior whose edges the experiment shows.
    pub prior: Prior,
    /// How much the oracle tells, one of [`SHARES`].
    pub share: u8,
    /// The experiment's score.
    pub score: Score,
    /// Whether the experiment is on the user's network, and not on Asia.
    pub own_network: bool,
}

impl Default for Place {
    fn default() -> Self {
        Self {
            lesson: Lesson::Network,
            step: 0,
            seed: 1,
            rows: 1_000,
            strength: 1.0,
            evidence: Evidence::new(),
            answers: Vec::new(),
            beliefs: Beliefs::Right,
            prior: Prior::Uniform,
            share: 25,
            score: Score::K2,
            own_network: false,
        }
    }
}

/// An enum's name in a link is its name in a file.
fn name_of(choice: impl Serialize) -> String {
    serde_json::json!(choice).as_str().unwrap_or_default().to_owned()
}

fn named<T: DeserializeOwned>(name: &str) -> Option<T> {
    serde_json::from_value(name.into()).ok()
}

impl Place {
    /// Reads the fragment of an address, such as `#lessons/3?step=2&rows=200`. What it cannot read keeps the step's
    /// value.
    pub fn from_link(link: &str) -> Self {
        let (path, settings) = link.split_once('?').unwrap_or((link, ""));
        let from_one = |number: &str| number.parse::<usize>().ok()?.checked_sub(1);
        let lesson = path.split('/').nth(1).and_then(from_one).and_then(|index| Lesson::ALL.get(index));
        let step = settings.split('&').find_map(|setting| from_one(setting.strip_prefix("step=")?));
        Self::default().at(lesson.copied().unwrap_or(Lesson::Network), step.unwrap_or(0)).with(settings)
    }

    /// The fragment that leads back here.
    pub fn link(&self) -> String {
        let (rows, strength, seed) = (self.rows, self.strength, self.seed);
        let settings = match self.lesson {
            Lesson::Causes if !self.shows_doing() => {
                let names = asia::network().names();
                let mut answers =
                    self.answers.iter().map(|&(earlier, later)| format!("{}:{}", names[earlier], names[later]));
                format!("rows={rows}&answers={}", answers.join(","))
            }
            Lesson::Network | Lesson::Causes => {
                let seen = asia::network().observations(&self.evidence);
                format!("seen={}", seen.iter().map(|observation| observation.replace(" = ", ":")).join(","))
            }
            Lesson::Direction => format!("rows={rows}"),
            Lesson::Priors => format!("rows={rows}&lambda={strength}&beliefs={}", name_of(self.beliefs)),
            Lesson::Experiment => {
                let network = if self.own_network { "own" } else { "asia" };
                format!(
                    "prior={}&share={}&score={}&network={network}",
                    name_of(self.prior),
                    self.share,
                    name_of(self.score)
                )
            }
            Lesson::Programs => format!("rows={rows}&lambda={strength}"),
        };
        format!("#lessons/{}?step={}&{settings}&seed={seed}", self.lesson.number(), self.step + 1)
    }

    fn with(mut self, settings: &str) -> Self {
        for (key, value) in settings.split('&').filter_map(|setting| setting.split_once('=')) {
            self.set(key, value);
        }
        self
    }

    fn set(&mut self, key: &str, value: &str) -> Option<()> {
        match key {
            "seed" => self.seed = value.parse().ok()?,
            "rows" => self.rows = value.parse().ok().filter(|rows| ROWS.contains(rows))?,
            "lambda" => self.strength = STRENGTHS.into_iter().find(|&stop| value.parse() == Ok(stop))?,
            "share" => self.share = value.parse().ok().filter(|share| SHARES.contains(share))?,
            "beliefs" => self.beliefs = named(value)?,
            "prior" => self.prior = named(value)?,
            "score" => self.score = named(value)?,
            "network" => self.own_network = value == "own",
            "answers" => {
                let network = asia::network();
                let answer = |answer: &str| {
                    let (earlier, later) = answer.split_once(':')?;
                    network.position(earlier).zip(network.position(later))
                };
                self.answers = value.split_terminator(',').map(answer).collect::<Option<_>>()?;
            }
            "seen" => {
                let observations = value.split_terminator(',').map(|seen| seen.replace(':', "="));
                self.evidence = asia::network().evidence(&observations.collect_vec()).ok()?;
            }
            _ => return None,
        }
        Some(())
    }

    /// A step, with the settings that its text speaks of. The seed and the experiment's inputs carry over.
    pub fn at(&self, lesson: Lesson, step: usize) -> Self {
        let step = step.min(lesson.steps().len() - 1);
        let Self { seed, score, own_network, .. } = *self;
        let place =
            Self { lesson, step, seed, score, own_network, ..Self::default() }.with(lesson.steps()[step].settings);
        // The user's network is run at one share, so another would ask for the whole experiment again.
        if own_network { Self { share: self.share, ..place } } else { place }
    }

    /// The step after or before this one, in the next lesson if need be.
    pub fn moved(&self, by: isize) -> Option<Self> {
        let steps =
            Lesson::ALL.into_iter().flat_map(|lesson| (0..lesson.steps().len()).map(move |step| (lesson, step)));
        let here = steps.clone().position(|step| step == (self.lesson, self.step))?;
        let (lesson, step) = { steps }.nth(here.checked_add_signed(by)?)?;
        Some(self.at(lesson, step))
    }

    /// Whether this step sets seeing beside doing.
    pub fn shows_doing(&self) -> bool {
        self.lesson == Lesson::Causes && self.step > 0
    }

    /// What this step says.
    pub fn script(&self) -> &'static Step {
        &self.lesson.steps()[self.step]
    }
}
