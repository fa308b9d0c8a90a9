//! A table of observations, and the choices about it.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    saved::convert::{Opened, Stores, choice, record},
    table,
};

record! {
    /// One column. Each distinct text is stored once.
    Column: table::Column {
        /// Its header, which is empty for the index column of R or pandas.
        name: String,
        /// Its distinct cells, trimmed, in order of first appearance.
        values: Vec<String>,
        /// For each row, an index into `values`.
        cells: Vec<u32>,
    }
}

record! {
    /// One sheet.
    Grid: table::Grid {
        /// The sheet's name, or nothing for delimited text.
        name: String,
        /// The columns that have a header or a cell.
        columns: Vec<Column>,
        /// The header's line, counted from 1 as an editor or a spreadsheet does.
        header_line: u32,
        /// The line of each row.
        lines: Vec<u32>,
        /// The first line that has fewer fields than the header. The cells it lacks read as empty.
        short_line: Option<u32>,
    }
}

/// The sheets of a file.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Sheets {
    /// In the file's order.
    grids: Vec<Grid>,
}

impl Stores<table::Sheets> for Sheets {
    fn of(live: &table::Sheets) -> Self {
        Self { grids: (0..live.outlines().len()).map(|sheet| Stores::of(&live.grid(sheet).unpack())).collect() }
    }

    fn open(self) -> Opened<table::Sheets> {
        let grids: Vec<table::Grid> = self.grids.open()?;
        let fit = grids.iter().all(table::Grid::is_consistent);
        fit.then(|| table::Sheets::of(&grids))
            .ok_or_else(|| "the rows and columns of its table do not fit together".to_owned())
    }
}

choice! {
    /// How a column becomes a variable.
    Treatment: table::Treatment {
        /// By what its cells look like.
        Automatic,
        /// It is left out.
        Drop,
        /// Each distinct value is a state, in no order.
        States,
        /// Its states are the steps of a scale, in this order from the lowest. Without a list, its numbers or words
        /// tell.
        Scale(value: Vec<String>),
        /// It names each row's subject or site, and differences between those make no links.
        Groups,
        /// Its numbers are taken as they are, however few different ones it has.
        Measurements,
        /// It says how many observations each row stands for.
        Counts,
        /// Its numbers go into this many bins of about equal size.
        Quantiles(value: usize),
        /// Its numbers are cut at these ascending values. A number equal to a cut falls below it.
        Cuts(value: Vec<f64>),
        /// It has exactly these states, seen or not, as rows simulated from a network do.
        Declared(value: Vec<String>),
    }
}

record! {
    /// The choices for one column.
    ColumnChoices: table::ColumnChoices {
        /// How it becomes a variable.
        treatment: Treatment,
        /// The treatment that dropping it replaced, and that keeping it brings back.
        before_drop: Option<Treatment>,
        /// Values that stand for a missing cell in this column.
        missing_codes: BTreeSet<String>,
        /// Groups of states that count as one.
        merges: Vec<Vec<String>>,
        /// Whether `Yes` and `yes` are different states.
        match_case: bool,
    }
}

choice! {
    /// What becomes of rows with a missing cell.
    Gaps: table::Gaps {
        /// Their gaps are filled several times at random, and the results are pooled.
        Impute,
        /// They are left out.
        DropRows,
    }
}

choice! {
    /// What separates the whole part of a number from its fraction. The other mark may group thousands.
    DecimalMark: table::DecimalMark {
        /// As in 1,234.5.
        Point,
        /// As in 1.234,5.
        Comma,
    }
}

record! {
    /// The choices for a table.
    Choices: table::Choices {
        /// The sheet in use, counted from 0.
        sheet: usize,
        /// The number of bins of a column of measurements that has no choice of its own. Without it, they stay as they
        /// are.
        bins: Option<usize>,
        /// The decimal mark, where the numbers themselves leave it open.
        decimal_mark: Option<DecimalMark>,
        /// Values that stand for a missing cell in every column, beside the customary ones such as `NA`.
        missing_codes: BTreeSet<String>,
        /// Customary marks of a missing cell that are real states here.
        real_states: BTreeSet<String>,
        /// What becomes of rows with a missing cell.
        gaps: Gaps,
        /// The number of imputations. Without it, the share of incomplete rows decides.
        imputations: Option<usize>,
        /// Choices for single columns, by name.
        columns: BTreeMap<String, ColumnChoices>,
    }
}
