//! What became of each column, for the user to see.

use std::fmt;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{DecimalMark, Doubt};

/// Why a column is not a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Aside {
    /// The user left it out.
    Dropped,
    /// It numbers or names the rows.
    Identifier,
    /// It has one state.
    Constant,
    /// Every cell is missing.
    Empty,
    /// It has too many different texts to be states, as dates and comments do.
    FreeText,
    /// It is another measurement in other units.
    Copy,
    /// It gives the counts again, as shares or a running total.
    Share,
    /// It differs only between the groups.
    OfGroup,
}

impl fmt::Display for Aside {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Dropped => "dropped",
            Self::Identifier => "an identifier",
            Self::Constant => "constant",
            Self::Empty => "empty",
            Self::FreeText => "too varied to be states",
            Self::Copy => "a copy of another measurement",
            Self::Share => "a share or a running total of the counts",
            Self::OfGroup => "the same throughout each group",
        })
    }
}

/// A column's type.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ColumnKind {
    /// Words, each a state.
    Categories,
    /// Numbers, each a state.
    Numbers,
    /// Numbers or words that are the steps of a scale.
    Scale,
    /// Each row's subject or site.
    Groups,
    /// Numbers, taken as they are.
    Measurements,
    /// The number of observations that each row stands for.
    Counts,
    /// Numbers in bins, with the cuts between them.
    Binned(Vec<f64>),
    /// Not a variable.
    SetAside(Aside),
    /// It needs a decision before the table can be used. Holds the cause.
    Undecided(String),
}

impl fmt::Display for ColumnKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Categories => f.write_str("categories"),
            Self::Numbers => f.write_str("numbers as states"),
            Self::Scale => f.write_str("ordered scale"),
            Self::Groups => f.write_str("groups of rows"),
            Self::Measurements => f.write_str("measurements"),
            Self::Counts => f.write_str("counts of the rows"),
            Self::Binned(cuts) => write!(f, "numbers in {} bins", cuts.len() + 1),
            Self::SetAside(why) => write!(f, "set aside: {why}"),
            Self::Undecided(_) => f.write_str("needs a decision"),
        }
    }
}

/// One state of a column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// Its name.
    pub name: String,
    /// How many rows have it.
    pub rows: usize,
}

/// One column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColumnPreview {
    /// Its name.
    pub name: String,
    /// Its type.
    pub kind: ColumnKind,
    /// Its states. If it is undecided, the values that are in the way; if it is set aside, its first few.
    pub states: Vec<State>,
    /// Of measurements or bins, the lowest and highest few numbers, among which a code for a missing cell would show.
    pub extremes: Vec<State>,
    /// Whether it has a number that is not whole.
    pub has_fractions: bool,
    /// Whether it has one mark, and its empty cells are the other state.
    pub is_ticks: bool,
    /// How many of its cells are missing.
    pub missing: usize,
    /// How many more are empty because another column says that it does not apply. They are a state of their own.
    pub skipped: usize,
    /// How many of its cells were another spelling of a state, such as `Yes` for `yes`.
    pub respelt: usize,
}

impl ColumnPreview {
    /// Its first states, each with its number of rows, or why it needs a decision.
    pub fn summary(&self) -> String {
        let with_rows = |state: &State| format!("{}: {}", state.name, state.rows);
        let counted = |states: &[State]| some_of(states.iter().map(with_rows), " · ");
        let (lowest, highest) = self.extremes.split_at(self.extremes.len() / 2);
        match &self.kind {
            ColumnKind::Undecided(cause) => cause.clone(),
            ColumnKind::SetAside(_) | ColumnKind::Counts | ColumnKind::Groups => {
                some_of(self.states.iter().map(|state| &state.name), " · ")
            }
            ColumnKind::Measurements => format!("{} … {}", counted(lowest), counted(highest)),
            ColumnKind::Binned(_) => format!("{} ({} … {})", counted(&self.states), counted(lowest), counted(highest)),
            ColumnKind::Scale => some_of(self.states.iter().map(with_rows), " < "),
            ColumnKind::Categories | ColumnKind::Numbers => counted(&self.states),
        }
    }

    /// Whether it is a variable.
    pub fn is_used(&self) -> bool {
        !matches!(
            self.kind,
            ColumnKind::SetAside(_) | ColumnKind::Undecided(_) | ColumnKind::Counts | ColumnKind::Groups
        )
    }
}

/// What [`super::prepare`] did.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Preview {
    /// Every column of the sheet.
    pub columns: Vec<ColumnPreview>,
    /// The number of rows in use.
    pub rows: usize,
    /// The decimal mark that its numbers show, or that was chosen.
    pub decimal_mark: Option<DecimalMark>,
    /// The lines that hold a header again, units, questions or totals.
    pub skipped_lines: Vec<usize>,
    /// The rows that have no value for any variable. They are left out.
    pub empty_rows: usize,
    /// The other rows with a missing cell.
    pub incomplete_rows: usize,
    /// The missing cells in those rows.
    pub missing_cells: usize,
    /// How many times the gaps are filled. It is 0 when there are none, or their rows are left out.
    pub imputations: usize,
    /// The missing codes that no cell has.
    pub unused_codes: Vec<String>,
    /// What may have been misread. They quote cells, so they are no part of a result.
    pub doubts: Vec<Doubt>,
    /// Why the table cannot be used as it stands.
    pub problem: Option<String>,
}

impl Preview {
    /// The columns in use.
    pub fn variables(&self) -> impl Iterator<Item = &ColumnPreview> + Clone {
        self.columns.iter().filter(|column| column.is_used())
    }

    /// The names of the columns of one kind, for a sentence, or nothing if there is none.
    fn listed(&self, is_meant: impl Fn(&ColumnPreview) -> bool) -> Option<String> {
        let mut names = self.columns.iter().filter(|column| is_meant(column)).map(|column| &column.name).peekable();
        names.peek().is_some().then(|| some_of(names, ", "))
    }

    /// The names of the measurements, for a sentence, or nothing if there is none.
    pub fn measurements(&self) -> Option<String> {
        self.listed(|column| column.kind == ColumnKind::Measurements)
    }

    /// The columns that are set aside, a phrase for each cause.
    pub(super) fn set_aside(&self) -> impl Iterator<Item = String> {
        let kinds = self.columns.iter().map(|column| &column.kind);
        let causes = kinds.filter_map(|kind| if let ColumnKind::SetAside(why) = kind { Some(*why) } else { None });
        causes.unique().map(|why| {
            let columns = self.columns.iter().filter(|column| column.kind == ColumnKind::SetAside(why));
            format!("set aside as {why}: {}", some_of(columns.map(|column| &column.name), ", "))
        })
    }

    /// Tells of missing codes that do nothing. It quotes them, so it is no part of a result.
    pub fn warning(&self) -> Option<String> {
        let codes = some_of(self.unused_codes.iter().map(|code| format!("\"{code}\"")), " or ");
        (!codes.is_empty()).then(|| format!("No cell is {codes}, so nothing is missing for that reason."))
    }

    /// All that was done to the table, in sentences. They name columns and lines, and never a cell's value.
    pub fn notes(&self) -> Vec<String> {
        let mut notes = self.set_aside().map(|phrase| format!("S{}.", &phrase[1..])).collect_vec();
        let done = [
            (
                "Read as the number of times that each row was observed",
                self.listed(|column| column.kind == ColumnKind::Counts),
            ),
            (
                "Rows are compared only within the groups of this column, unless it is dropped",
                self.listed(|column| column.kind == ColumnKind::Groups),
            ),
            ("Read as ordered scales", self.listed(|column| column.kind == ColumnKind::Scale)),
            ("Scored as measurements", self.measurements()),
            ("Cut into bins", self.listed(|column| matches!(column.kind, ColumnKind::Binned(_)))),
            (
                "Empty exactly where another column has certain states, so read as not applying there",
                self.listed(|column| column.skipped > 0),
            ),
            ("Read as ticked or empty", self.listed(|column| column.is_ticks && column.is_used())),
        ];
        notes.extend(done.into_iter().filter_map(|(what, columns)| Some(format!("{what}: {}.", columns?))));
        let respelt = self.variables().filter(|column| column.respelt > 0);
        if let cells @ 1.. = respelt.clone().map(|column| column.respelt).sum() {
            let columns = some_of(respelt.map(|column| &column.name), ", ");
            notes.push(format!(
                "Read {} that differed from a state only in case or spacing as that state: {columns}.",
                count(cells, "cell")
            ));
        }
        if !self.skipped_lines.is_empty() {
            let lines = some_of(self.skipped_lines.iter().map(|line| format!("line {line}")), ", ");
            notes.push(format!("Left out as labels, units or totals: {lines}."));
        }
        if self.empty_rows > 0 {
            notes.push(format!("Left out {} with no value for any variable.", count(self.empty_rows, "row")));
        }
        let (cells, rows) = (count(self.missing_cells, "missing cell"), count(self.incomplete_rows, "row"));
        match self.imputations {
            _ if self.missing_cells == 0 => {}
            0 => notes.push(format!("Left out {rows} with {cells}, which leaves {}.", count(self.rows, "row"))),
            times => notes.push(format!(
                "Kept {rows} with {cells}: the probabilities are pooled over {times} seeded imputations."
            )),
        }
        notes
    }
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first few of a list, and how many more there are.
fn some_of(items: impl Iterator<Item = impl fmt::Display>, separator: &str) -> String {
    const SHOWN: usize = 12;
    let mut items = items.fuse();
    let shown = items.by_ref().take(SHOWN).join(separator);
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
