//! The choice of a model, and its parameters.

use std::ops::RangeInclusive;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// A way from a sample's attributes to its families and tasks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum TaskModel {
    /// Blends similar samples with learned weights, and tunes its confidence on the library.
    #[default]
    Calibrated,
    /// The paper's instance-based model: partial matching and blending, in two stages.
    Instance,
    /// The paper's rule-based model: activation spreads from attributes to families.
    Rule,
    /// The paper's decision tree.
    Tree,
    /// The paper's naive Bayes classifier.
    Bayes,
}

impl TaskModel {
    /// Every model, the default first.
    pub const ALL: [Self; 5] = [Self::Calibrated, Self::Instance, Self::Rule, Self::Tree, Self::Bayes];

    /// Its name in a table or a legend.
    pub fn title(self) -> &'static str {
        match self {
            Self::Calibrated => "Calibrated",
            Self::Instance => "Instance-based",
            Self::Rule => "Rule-based",
            Self::Tree => "Decision tree",
            Self::Bayes => "Naive Bayes",
        }
    }
}

/// All that an answer depends on, beside the library.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The model.
    pub model: TaskModel,
    /// The instance-based model's activation noise. At 1, a sample seen twice counts as two samples.
    pub instance_noise: f64,
    /// The activation that an instance loses if it shares nothing with the sample.
    pub mismatch_penalty: f64,
    /// The rule-based model's activation noise.
    pub rule_noise: f64,
    /// The attention that the rule-based model shares among a sample's attributes.
    pub focus: f64,
    /// The probability from which a task counts as identified.
    pub threshold: f64,
    /// The day from which the age of known samples is counted, if older ones are to count for less.
    pub recency: Option<Timestamp>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            model: TaskModel::default(),
            instance_noise: 1.0,
            mismatch_penalty: 40.0,
            rule_noise: 0.1,
            focus: 16.0,
            threshold: 0.5,
            recency: None,
        }
    }
}

/// A setting is out of its range.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("the {name} must be between {} and {}", range.start(), range.end())]
pub struct InvalidSetting {
    name: &'static str,
    range: RangeInclusive<f64>,
}

impl Settings {
    /// The range of both kinds of noise.
    pub const NOISE: RangeInclusive<f64> = 0.001..=100.0;
    /// The range of the mismatch penalty and of the focus.
    pub const WEIGHT: RangeInclusive<f64> = 0.0..=1000.0;

    /// Refuses a setting that is out of range.
    pub fn check(&self) -> Result<(), InvalidSetting> {
        let ranges = [
            ("noise", self.instance_noise, Self::NOISE),
            ("noise", self.rule_noise, Self::NOISE),
            ("mismatch penalty", self.mismatch_penalty, Self::WEIGHT),
            ("focus", self.focus, Self::WEIGHT),
            ("task threshold", self.threshold, 0.0..=1.0),
        ];
        match ranges.into_iter().find(|(_, value, range)| !range.contains(value)) {
            Some((name, _, range)) => Err(InvalidSetting { name, range }),
            None => Ok(()),
        }
    }

    /// The settings without the threshold, which changes no probability.
    pub fn of_model(&self) -> Self {
        Self { threshold: 0.0, ..*self }
    }
}

/// The paper's 30 tasks, each with its meaning.
pub const PAPER_TASKS: [(&str, &str); 30] = [
    ("beacon", "Calls home at intervals"),
    ("bruteForceSqlLogin", "Guesses database passwords"),
    ("capturesKeystrokes", "Records what is typed"),
    ("createModifyFiles", "Makes or changes files"),
    ("createProc", "Starts processes"),
    ("download", "Brings files onto the machine"),
    ("encryptedComms", "Encrypts its traffic"),
    ("enumFiles", "Lists files"),
    ("enumUsers", "Lists accounts"),
    ("exeArbitCmds", "Runs any command it is sent"),
    ("gatherSysInfo", "Collects facts about the machine"),
    ("maintPersist", "Survives a restart"),
    ("openListenPort", "Waits for connections"),
    ("procEnum", "Lists processes"),
    ("procTerm", "Ends processes"),
    ("redirNwTraffic", "Relays or diverts traffic"),
    ("sendPwdInfo", "Sends passwords away"),
    ("serviceEnum", "Lists services"),
    ("serviceManip", "Installs, starts or stops services"),
    ("shell", "Gives its operator a shell"),
    ("smartCardMonitor", "Watches for smart cards"),
    ("sqlQueryToAttacker", "Talks to its operator in SQL"),
    ("SSL", "Speaks SSL or TLS"),
    ("sysEnum", "Lists other machines"),
    ("takeScreenShots", "Captures the screen"),
    ("uninstall", "Can remove itself"),
    ("updateMwCfg", "Takes a new configuration"),
    ("upload", "Sends files away"),
    ("usesHttp", "Speaks HTTP"),
    ("webC2", "Reads its orders from web pages"),
];
