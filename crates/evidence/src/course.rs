//! How a run went: its processes, whether the sample did anything, and what was not its doing.

use serde::{Deserialize, Serialize};

/// How much a sample did in its run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Activity {
    /// It changed, started, took or contacted something.
    #[default]
    Active,
    /// It did none of that.
    Idle,
    /// It did none of that, and checked for a sandbox or a debugger.
    Wary,
}

/// One process of a run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Process {
    /// How many of the run's processes it descends from.
    pub depth: u32,
    /// Its program's name with its id, as the evidence of a behaviour gives it.
    pub title: String,
    /// Its command line, or nothing.
    pub command: String,
    /// The built-in rules that its calls, its events or its command line matched.
    pub behaviours: Vec<String>,
}

/// How a run went.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Course {
    /// How much the sample did.
    pub activity: Activity,
    /// Whether one of its processes crashed.
    pub crashed: bool,
    /// Its first processes, each followed by its descendants.
    pub processes: Vec<Process>,
    /// The first events of the machine's own, in words, with those of the network first.
    pub background: Vec<String>,
    /// How many of those there are.
    pub background_count: u32,
}

impl Course {
    /// The most processes, and the most events of the background, that are kept.
    pub const MOST: usize = 500;

    /// What a reader must know of a run that shows less than the sample can do.
    pub fn verdict(&self) -> Option<&'static str> {
        Some(match (self.activity, self.crashed) {
            (Activity::Active, false) => return None,
            (Activity::Active, true) => "A process crashed, so the run may have been cut short.",
            (_, true) => "It crashed, and did nothing before that.",
            (Activity::Wary, false) => "It stopped after checking for a sandbox or a debugger, and did nothing else.",
            (Activity::Idle, false) => {
                "It did nothing in this run: no change, no new process and no contact is recorded."
            }
        })
    }
}
