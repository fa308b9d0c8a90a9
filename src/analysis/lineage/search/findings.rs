//! What a search has found. The page and the command both render this.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{
    lineage::{
        Shared,
        search::{Relation, SharedFunction},
    },
    period::Period,
    sample::{Flag, Sample},
    text::{counted, few},
};

/// A verdict names no more cases than this.
const MOST_NAMED: usize = 3;
/// It tells of a stranger that shares so many functions.
const FEWEST_BORROWED: usize = 3;

/// The answer for each new sample.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    /// The cases, in the order of the inquiry.
    pub cases: Vec<Searched>,
    /// The new programs.
    pub samples: Vec<Sought>,
}

/// A case that was searched.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Searched {
    /// Its name.
    pub name: String,
    /// Whether it was exported for sharing, and so takes no sample.
    pub read_only: bool,
    /// What limits a search in it.
    pub gap: Option<Gap>,
}

/// Why a search may miss something in a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Gap {
    /// It is other work, which the page has set aside.
    NoLineage,
    /// It holds no attributes.
    NoEvidence,
    /// Some of its samples cannot be compared with new ones in every view.
    EarlierRelease,
}

impl Gap {
    /// What it means to the user.
    pub fn sentence(self) -> &'static str {
        match self {
            Self::NoLineage => "It holds no lineage to search.",
            Self::NoEvidence => {
                "It was shared without its evidence, so only a file with the same hash can be found in it."
            }
            Self::EarlierRelease => {
                "An earlier release read its files, so less of their code is compared, and a relative may be missed. \
                 Add the files to it again to bring it up to date."
            }
        }
    }
}

/// A new program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sought {
    /// Its files, the one that names it first.
    pub samples: Vec<Sample>,
    /// Why nothing but its hash could be looked for, if its code is a stub.
    pub flag: Option<Flag>,
    /// The nearest versions of every case, the best first.
    pub matches: Vec<Match>,
}

/// A version of a case, beside a new program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Match {
    /// The case, as an index into [`Findings::cases`].
    pub case: usize,
    /// The id of the version's first file.
    pub version: String,
    /// What the case calls the version.
    pub name: String,
    /// What it calls its family, unless it has not been run since the version was added.
    pub family: Option<String>,
    /// Its date.
    pub date: Option<Period>,
    /// What the new program is to it.
    pub relation: Relation,
    /// From 0 to 1. It orders the matches of one relation.
    pub likeness: f64,
    /// How much of their own code and text they share.
    pub shared: Shared,
    /// The functions that are both's own, the largest first.
    pub functions: Vec<SharedFunction>,
}

impl Match {
    /// What the two have in common, in words.
    pub fn in_common(&self) -> String {
        match self.relation {
            Relation::SameFile | Relation::SameVersion => String::new(),
            _ => self.shared.words().unwrap_or_else(|| format!("a likeness of {:.2}", self.likeness)),
        }
    }
}

impl Sought {
    /// The sample that names it.
    pub fn sample(&self) -> &Sample {
        &self.samples[0]
    }
}

impl Findings {
    /// The answer for one program, in a few sentences.
    pub fn verdict(&self, sought: &Sought) -> String {
        let strangers = sought.matches.iter().filter(|it| !it.relation.is_related());
        let lender =
            strangers.rev().max_by_key(|it| it.functions.len()).filter(|it| it.functions.len() >= FEWEST_BORROWED);
        let borrowed = |it: &Match| {
            format!(" It shares {} functions with {}, of another family.", it.functions.len(), self.place(it))
        };
        self.kin(sought) + &lender.map(borrowed).unwrap_or_default()
    }

    /// Where a match is, such as "v2 (Heron) in old.json".
    fn place(&self, found: &Match) -> String {
        let family = found.family.as_ref().map(|family| format!(" ({family})")).unwrap_or_default();
        format!("{}{family} in {}", found.name, self.cases[found.case].name)
    }

    fn kin(&self, sought: &Sought) -> String {
        let related = sought.matches.iter().filter(|it| it.relation.is_related()).collect_vec();
        let Some(best) = related.first() else { return self.why_nothing(sought) };
        let place = self.place(best);
        let first = match best.relation {
            Relation::SameFile => format!("Seen before, as {place}."),
            Relation::SameVersion => format!("Another file of the version {place}."),
            _ => format!("Related to {place}."),
        };
        let others = related.iter().map(|it| it.case).unique().skip(1).map(|case| self.cases[case].name.clone());
        match others.collect_vec() {
            others if others.is_empty() => first,
            others => format!("{first} It also has kin in {}.", few(others, MOST_NAMED)),
        }
    }

    fn why_nothing(&self, sought: &Sought) -> String {
        if let Some(flag) = sought.flag {
            return format!(
                "No case has its hash. It is flagged as {}, so its code is only a stub; search for a dump or a report of it.",
                flag.title()
            );
        }
        let compared = sought.matches.iter().map(|it| it.case).unique().count();
        let verdict = format!("No relative in {}.", counted(compared, "case", "cases"));
        let rest =
            |count| format!("Nothing in {} can be compared with it.", counted(count, "other case", "other cases"));
        let lineages = self.cases.iter().filter(|case| case.gap != Some(Gap::NoLineage)).count();
        match (compared, lineages - compared) {
            (0, _) => "No case has its hash, or anything that can be compared with it.".to_owned(),
            (_, 0) => verdict,
            (_, others) => format!("{verdict} {}", rest(others)),
        }
    }
}
