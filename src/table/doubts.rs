//! Signs that a table means something other than what was read. Each may be harmless, so the user decides.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Choices, ColumnKind, ColumnPreview, State, Table, Treatment, Variable, spell_list};
use crate::unicode::fold;

/// Names of a column of counts that can as well be those of a variable.
const COUNT_NAMES: [&str; 9] = ["total", "weight", "weights", "wt", "number", "num", "people", "persons", "tally"];

/// Something that would make false links if it is what it looks like.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Doubt {
    /// A number such as -99 lies far from the others.
    Code {
        /// The number.
        code: String,
        /// The columns in which it does.
        columns: Vec<String>,
    },
    /// Two states look like spellings of one.
    Misspelling {
        /// The column.
        column: String,
        /// The two states.
        states: Vec<String>,
    },
    /// This column may count the rows, since each is another combination of the others' states.
    Counts(String),
    /// These columns are one category, since no row has a 1 in two of them.
    Indicators(Vec<String>),
}

impl fmt::Display for Doubt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code { code, columns } => {
                write!(f, "{code} looks like a code for a missing cell in {}.", columns.join(", "))
            }
            Self::Misspelling { column, states } => {
                write!(f, "In {column}, \"{}\" look like spellings of one state.", states.join("\" and \""))
            }
            Self::Counts(column) => write!(f, "No two rows have the same states, so {column} may count the rows."),
            Self::Indicators(columns) => write!(
                f,
                "{} look like the states of one category, so the links among them mean nothing. \
                 To keep it, make it one column in the file.",
                columns.join(", ")
            ),
        }
    }
}

impl Doubt {
    /// What [`Self::remedy`] does, as a button says it.
    pub fn label(&self) -> &'static str {
        match self {
            Self::Code { .. } => "Mark it as missing",
            Self::Misspelling { .. } => "Merge them",
            Self::Counts(_) => "Read it as counts",
            Self::Indicators(_) => "Drop them",
        }
    }

    /// The command's options for the same.
    pub fn options(&self) -> String {
        match self {
            Self::Code { code, columns } => columns.iter().map(|name| format!("--missing '{name}={code}'")).join(" "),
            Self::Misspelling { column, states } => format!("--merge '{column}={}'", spell_list(states)),
            Self::Counts(column) => format!("--weights '{column}'"),
            Self::Indicators(columns) => format!("--drop '{}'", spell_list(columns)),
        }
    }

    /// Makes the choices that put it right.
    pub fn remedy(&self, choices: &mut Choices) {
        match self {
            Self::Code { code, columns } => columns.iter().for_each(|name| choices.column(name).mark_missing(code)),
            Self::Misspelling { column, states } => choices.column(column).merges.push(states.clone()),
            Self::Counts(column) => choices.treat(column, Treatment::Counts),
            Self::Indicators(columns) => columns.iter().for_each(|name| choices.treat(name, Treatment::Drop)),
        }
    }
}

/// The doubts about the columns that have no treatment of the user's.
pub(super) fn find(columns: &[ColumnPreview], table: &Table, choices: &Choices) -> Vec<Doubt> {
    let open = || columns.iter().filter(|column| column.is_used() && choices.is_automatic(&column.name));
    let coded = open().flat_map(|column| codes(column).map(|code| (code.to_owned(), column.name.clone())));
    let coded = coded.into_group_map().into_iter().sorted().map(|(code, columns)| Doubt::Code { code, columns });
    let has_counts = columns.iter().any(|column| column.kind == ColumnKind::Counts);
    let counts = open().filter(|column| !has_counts && may_count(column, table));
    let variables = table.variables.iter().filter(|variable| choices.is_automatic(&variable.name));
    coded
        .chain(open().filter_map(misspelling))
        .chain(counts.map(|column| Doubt::Counts(column.name.clone())))
        .chain(indicators(variables))
        .collect()
}

/// The lowest and the highest number, if all its digits are 9 and it lies farther from the rest than they are apart.
fn codes(column: &ColumnPreview) -> impl Iterator<Item = &str> {
    let listed = if column.extremes.is_empty() { &column.states } else { &column.extremes };
    let numbers = listed.iter().filter_map(|state| Some((state.name.as_str(), state.name.parse::<f64>().ok()?)));
    let (nines, others): (Vec<_>, Vec<_>) =
        numbers.partition(|(text, _)| text.trim_start_matches('-').bytes().all(|digit| digit == b'9'));
    let range = others.iter().map(|(_, number)| *number).minmax().into_option().filter(|(least, most)| least < most);
    let is_far =
        move |number: f64| range.is_some_and(|(least, most)| (least - number).max(number - most) >= most - least);
    nines.into_iter().filter(move |(_, number)| is_far(*number)).map(|(text, _)| text)
}

/// Two states that differ in a closing mark, or else in one letter where one of them is rare.
fn misspelling(column: &ColumnPreview) -> Option<Doubt> {
    let bare = |state: &State| state.name.trim_end_matches(['.', ',', ';', '!']).to_lowercase();
    let is_word = |state: &State| state.name.len() >= 5 && state.name.chars().all(char::is_alphabetic);
    let is_slip = |[one, other]: &[&State; 2]| {
        let is_rare = 20 * one.rows.min(other.rows) < one.rows.max(other.rows);
        bare(one) == bare(other)
            || (is_rare && is_word(one) && is_word(other) && strsim::osa_distance(&bare(one), &bare(other)) == 1)
    };
    let states = if column.kind == ColumnKind::Categories { &column.states[..] } else { &[] };
    let states = states.iter().array_combinations().find(is_slip)?.map(|state| state.name.clone()).to_vec();
    Some(Doubt::Misspelling { column: column.name.clone(), states })
}

fn may_count(column: &ColumnPreview, table: &Table) -> bool {
    let is_whole = !column.has_fractions && column.extremes.first().is_some_and(|least| !least.name.starts_with('-'));
    if !is_whole || column.missing > 0 || !COUNT_NAMES.contains(&fold(&column.name).as_str()) {
        return false;
    }
    let others = table.variables.iter().filter(|other| other.name != column.name).collect_vec();
    let mut rows = (0..table.rows()).map(|row| others.iter().map(|other| other.cells[row]).collect_vec());
    others.len() >= 2 && others.iter().all(|other| other.measurements.is_none()) && rows.all_unique()
}

/// The sets of three or more columns of 0 and 1 whose names start alike, as pandas names them, with at most one 1 a row.
fn indicators<'a>(variables: impl Iterator<Item = &'a Variable>) -> impl Iterator<Item = Doubt> {
    let is_binary = |variable: &&Variable| {
        let states = variable.states.iter().map(|state| state.to_lowercase()).collect_vec();
        states == ["0", "1"] || states == ["false", "true"]
    };
    let stems = variables
        .filter(is_binary)
        .filter_map(|variable| Some((variable.name.rsplit_once(['_', '.', '='])?.0, variable)));
    let is_one_category = |set: &Vec<&Variable>| {
        let ones = (0..set[0].cells.len()).map(|row| set.iter().filter(|variable| variable.cells[row] == 1).count());
        // Rare ticks seldom meet by chance.
        set.len() >= 3 && ones.clone().all(|ones| ones <= 1) && 2 * ones.sum::<usize>() >= set[0].cells.len()
    };
    let sets = stems.into_group_map().into_iter().sorted_by_key(|(stem, _)| *stem).map(|(_, set)| set);
    sets.filter(is_one_category)
        .map(|set| Doubt::Indicators(set.iter().map(|variable| variable.name.clone()).collect()))
}
