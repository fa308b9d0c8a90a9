//! What a sample did, stage by stage.

use itertools::Itertools;
use serde::Serialize;

use super::summary;
use crate::{
    Basis, Behaviour, Indicator, Observed,
    text::{few, shorten},
};

/// The most behaviours, files or hosts that one line names.
const MOST_NAMED: usize = 4;
const LONGEST_DETAIL: usize = 140;

/// The built-in behaviours that leave a file behind. ATT&CK has no tactic for that.
const DROPS: [&str; 7] = [
    "write an executable or script to disk",
    "write a resource out to a file",
    "carry another executable inside itself",
    "copy itself elsewhere",
    "download a file",
    "download a file and run it",
    "download through a system tool",
];
/// Those that change the machine, and belong to no stage, as most programs have them.
const CHANGES: [&str; 7] = [
    "write to files",
    "delete files",
    "copy files",
    "move or rename files",
    "make folders",
    "change the registry",
    "write to another process's memory",
];
/// Those that most programs have, and that change nothing.
const ROUTINE: [&str; 2] = ["look up library functions at run time", "read the state of keys"];
const PROGRAM_EXTENSIONS: &str = "exe dll sys scr com bat cmd ps1 vbs js hta jar lnk sh so";

/// A stage of an attack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    /// What carried or started it.
    Arrival,
    /// The files that it leaves.
    Drops,
    /// What it runs, and with which rights.
    Execution,
    /// How it hides, and what it turns off.
    Evasion,
    /// How it starts again.
    Persistence,
    /// What it finds out.
    Discovery,
    /// How it reaches other machines.
    Spread,
    /// Whom it talks to.
    Contact,
    /// What it takes.
    Theft,
    /// What it harms.
    Damage,
}

impl Stage {
    const ALL: [Self; 10] = [
        Self::Arrival,
        Self::Drops,
        Self::Execution,
        Self::Evasion,
        Self::Persistence,
        Self::Discovery,
        Self::Spread,
        Self::Contact,
        Self::Theft,
        Self::Damage,
    ];

    /// Its heading.
    pub fn title(self) -> &'static str {
        match self {
            Self::Arrival => "Arrival",
            Self::Drops => "Dropped files",
            Self::Execution => "Execution",
            Self::Evasion => "Evasion",
            Self::Persistence => "Persistence",
            Self::Discovery => "Discovery",
            Self::Spread => "Spread",
            Self::Contact => "Contact",
            Self::Theft => "Theft",
            Self::Damage => "Damage",
        }
    }

    pub(super) fn of(behaviour: &Behaviour) -> Option<Self> {
        let is_among = |names: &[&str]| behaviour.built_in && names.contains(&behaviour.rule.as_str());
        Some(match behaviour.tactic.as_str() {
            _ if is_among(&DROPS) => Self::Drops,
            _ if is_among(&["send data in HTTP requests"]) => Self::Contact,
            _ if is_among(&CHANGES) || is_among(&ROUTINE) => return None,
            "Initial Access" => Self::Arrival,
            "Execution" | "Privilege Escalation" => Self::Execution,
            "Defense Evasion" => Self::Evasion,
            "Persistence" => Self::Persistence,
            "Discovery" => Self::Discovery,
            "Lateral Movement" => Self::Spread,
            "Command and Control" => Self::Contact,
            "Credential Access" | "Collection" | "Exfiltration" => Self::Theft,
            "Impact" => Self::Damage,
            _ => return None,
        })
    }
}

/// Whether a behaviour does more than look around, or prepare the program's own memory.
pub(super) fn is_deed(behaviour: &Behaviour) -> bool {
    let is_inward = |id: &String| ["T1497", "T1622", "T1027", "T1140", "T1134"].iter().any(|it| id.starts_with(it));
    match Stage::of(behaviour) {
        None => CHANGES.contains(&behaviour.rule.as_str()),
        Some(Stage::Discovery) => false,
        Some(_) => !behaviour.techniques.iter().any(is_inward),
    }
}

/// What is known of one stage.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Chapter {
    /// The stage.
    pub stage: Stage,
    /// Its behaviours, in a sentence for each way in which they are known.
    pub text: String,
    /// The first few of its files, hosts or keys, as the sample's source writes them.
    pub details: Vec<String>,
}

/// What a sample did or can do.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Story {
    /// The stages that were seen, in their order.
    pub chapters: Vec<Chapter>,
    /// The others.
    pub not_seen: Vec<Stage>,
}

impl Story {
    /// The story of a sample that lies within these wrappers, the outermost first.
    pub fn new(observed: &Observed, wrappers: &[&str]) -> Self {
        let mut story = Self::default();
        let has_written = observed.findings().any(|it| it.basis == Basis::Did && it.rule == "write to files");
        for stage in Stage::ALL {
            let found = observed.findings().filter(|it| Stage::of(it) == Some(stage));
            let found = found.sorted_by_cached_key(|it| summary::weight(it)).collect_vec();
            let (lead, details) = match stage {
                Stage::Arrival => arrival(observed, wrappers),
                Stage::Drops => ("It wrote files.", files(observed)),
                Stage::Contact => ("Its file names hosts.", contacts(observed)),
                Stage::Persistence | Stage::Spread | Stage::Theft | Stage::Damage => ("", evidence(&found)),
                Stage::Execution | Stage::Evasion | Stage::Discovery => ("", Vec::new()),
            };
            let text = match sentences(&found) {
                text if !text.is_empty() => text,
                // A copy that is shared without evidence has the behaviour, and not the files.
                _ if !details.is_empty() || (stage == Stage::Drops && has_written) => lead.to_owned(),
                _ => {
                    story.not_seen.push(stage);
                    continue;
                }
            };
            story.chapters.push(Chapter { stage, text, details });
        }
        story
    }

    /// The stages that were not seen, as a list in words.
    pub fn gaps(&self) -> Option<String> {
        (!self.not_seen.is_empty()).then(|| self.not_seen.iter().map(|stage| stage.title().to_lowercase()).join(", "))
    }

    /// All of it as text, a line for each stage.
    pub fn lines(&self) -> Vec<String> {
        let line = |Chapter { stage, text, details }: &Chapter| match details.is_empty() {
            true => format!("{}: {text}", stage.title()),
            false => format!("{}: {text} ({})", stage.title(), details.join("; ")),
        };
        self.chapters.iter().map(line).chain(self.gaps().map(|gaps| format!("Not seen: {gaps}."))).collect()
    }
}

fn sentences(found: &[&Behaviour]) -> String {
    let sentence = |basis: Basis| {
        let names = found.iter().filter(|it| it.basis == basis).map(|it| it.rule.clone()).unique().collect_vec();
        let start = match basis {
            Basis::Did => "Seen to",
            Basis::CanDo => "Its code can",
            Basis::Stated => "The report says that it can",
        };
        (!names.is_empty()).then(|| format!("{start} {}.", few(names, MOST_NAMED)))
    };
    Basis::ALL.into_iter().filter_map(sentence).join(" ")
}

/// The first few of some values, and how many there are beside those.
fn first_few<'a>(values: impl Iterator<Item = &'a str>, count: usize) -> Vec<String> {
    let mut shown = values.take(MOST_NAMED).map(|value| shorten(value, LONGEST_DETAIL)).collect_vec();
    shown.extend((count > shown.len()).then(|| format!("and {} more", count - shown.len())));
    shown
}

fn arrival(observed: &Observed, wrappers: &[&str]) -> (&'static str, Vec<String>) {
    if !wrappers.is_empty() {
        return ("It came inside another file.", first_few(wrappers.iter().copied(), wrappers.len()));
    }
    let first = observed.course.as_ref().and_then(|course| course.processes.first());
    let start = first.map(|first| if first.command.is_empty() { &first.title } else { &first.command });
    ("The run began with this process.", first_few(start.into_iter().map(String::as_str), 0))
}

fn listed(observed: &Observed, kind: Indicator) -> (impl Iterator<Item = &str>, usize) {
    let lists = observed.digest.iter().filter(move |list| list.kind == kind);
    (lists.clone().flat_map(|list| &list.values).map(String::as_str), lists.map(|list| list.count as usize).sum())
}

/// Programs and scripts come first.
fn files(observed: &Observed) -> Vec<String> {
    let is_program = |path: &str| {
        let extension = path.rsplit('.').next().unwrap_or_default();
        PROGRAM_EXTENSIONS.split(' ').any(|known| known.eq_ignore_ascii_case(extension))
    };
    let (paths, count) = listed(observed, Indicator::File);
    first_few(paths.sorted_by_key(|path| !is_program(path)), count)
}

fn contacts(observed: &Observed) -> Vec<String> {
    let (hosts, count) = listed(observed, Indicator::Host);
    if count > 0 {
        return first_few(hosts, count);
    }
    let (urls, count) = listed(observed, Indicator::Url);
    first_few(urls, count)
}

/// What each behaviour of a run first rests on.
fn evidence(found: &[&Behaviour]) -> Vec<String> {
    let in_run = found.iter().filter(|it| it.basis == Basis::Did);
    first_few(in_run.filter_map(|it| it.sites.first()?.clues.last()).map(String::as_str).unique(), 0)
}
