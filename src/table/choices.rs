//! What the user decides about a table.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{DecimalMark, Names, merges, number::Number};
use crate::limits;

/// How a column becomes a variable.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Treatment {
    /// By what its cells look like.
    #[default]
    Automatic,
    /// It is left out.
    Drop,
    /// Each distinct value is a state, in no order.
    States,
    /// Its states are the steps of a scale, in this order from the lowest. Without a list, its numbers or words tell.
    Scale(Vec<String>),
    /// It names each row's subject or site, and differences between those make no links.
    Groups,
    /// Its numbers are taken as they are, however few different ones it has.
    Measurements,
    /// It says how many observations each row stands for.
    Counts,
    /// Its numbers go into this many bins of about equal size.
    Quantiles(usize),
    /// Its numbers are cut at these ascending values. A number equal to a cut falls below it.
    Cuts(Vec<f64>),
    /// It has exactly these states, seen or not, as rows simulated from a network do.
    Declared(Vec<String>),
}

/// What a score can make use of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Recognition {
    /// States in no order, and measurements.
    Plain,
    /// Ordered scales and groups too.
    Full,
}

/// The choices for one column.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ColumnChoices {
    /// How it becomes a variable.
    pub treatment: Treatment,
    /// The treatment that dropping it replaced, and that keeping it brings back.
    pub before_drop: Option<Treatment>,
    /// Values that stand for a missing cell in this column.
    pub missing_codes: BTreeSet<String>,
    /// Groups of states that count as one.
    pub merges: Vec<Vec<String>>,
    /// Whether `Yes` and `yes` are different states.
    pub match_case: bool,
}

impl ColumnChoices {
    /// Gives it another treatment. Other bins have other names, so merges of the old ones would mean nothing.
    pub fn treat(&mut self, treatment: Treatment) {
        if treatment == Treatment::Drop {
            self.set_dropped(true);
        } else if treatment != self.before_drop.take().unwrap_or_else(|| self.treatment.clone()) {
            self.merges.clear();
        }
        self.treatment = treatment;
    }

    /// Makes a state stand for a missing cell, with all its parts if it is a merged one.
    pub fn mark_missing(&mut self, state: &str) {
        let is_named = |part: &str| self.merges.iter().flatten().any(|name| name == part);
        let parts = merges::parts(state).collect_vec();
        let values = if parts.iter().all(|part| is_named(part)) { parts } else { vec![state] };
        self.missing_codes.extend(values.into_iter().map(str::to_owned));
    }

    /// Leaves it out, or takes it back as it was.
    pub fn set_dropped(&mut self, is_dropped: bool) {
        match (self.treatment == Treatment::Drop, is_dropped) {
            (false, true) => self.before_drop = Some(std::mem::replace(&mut self.treatment, Treatment::Drop)),
            (true, false) => self.treatment = self.before_drop.take().unwrap_or_default(),
            _ => {}
        }
    }
}

/// What becomes of rows with a missing cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[serde(rename_all = "kebab-case")]
pub enum Gaps {
    /// Their gaps are filled several times at random, and the results are pooled.
    #[default]
    Impute,
    /// They are left out.
    DropRows,
}

/// The choices for a table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Choices {
    /// The sheet in use, counted from 0.
    pub sheet: usize,
    /// The number of bins of a column of measurements that has no choice of its own. Without it, they stay as they are.
    pub bins: Option<usize>,
    /// The decimal mark, where the numbers themselves leave it open.
    pub decimal_mark: Option<DecimalMark>,
    /// Values that stand for a missing cell in every column, beside the customary ones such as `NA`.
    pub missing_codes: BTreeSet<String>,
    /// Customary marks of a missing cell that are real states here.
    pub real_states: BTreeSet<String>,
    /// What becomes of rows with a missing cell.
    pub gaps: Gaps,
    /// The number of imputations. Without it, the share of incomplete rows decides.
    pub imputations: Option<usize>,
    /// Choices for single columns, by name.
    pub columns: BTreeMap<String, ColumnChoices>,
}

impl Choices {
    /// The number of bins where measurements must have some, and none was chosen.
    pub const USUAL_BINS: usize = 3;
    /// The most imputations that can be asked for.
    pub const MOST_IMPUTATIONS: usize = 100;

    /// The choices for one column, to change.
    pub fn column(&mut self, name: &str) -> &mut ColumnChoices {
        self.columns.entry(name.to_owned()).or_default()
    }

    pub(super) fn is_automatic(&self, name: &str) -> bool {
        self.columns.get(name).is_none_or(|column| column.treatment == Treatment::Automatic)
    }

    /// Keeps the choices of the columns that another table has too, and returns the names of those that it lacks.
    pub fn keep_columns(&mut self, columns: &[String]) -> Vec<String> {
        let (names, mut lacking) = (Names::new(columns), Vec::new());
        for (name, column) in std::mem::take(&mut self.columns) {
            match names.position(&name) {
                Some(position) => _ = self.columns.insert(columns[position].clone(), column),
                None => lacking.push(name),
            }
        }
        lacking
    }

    /// Whether anything is chosen beside the sheet.
    pub fn are_made(&self) -> bool {
        *self != Self { sheet: self.sheet, ..Self::default() }
    }

    /// The same choices, with every measurement in bins.
    pub fn binned(&self) -> Self {
        let bins = self.bins.unwrap_or(Self::USUAL_BINS);
        let mut choices = Self { bins: Some(bins), ..self.clone() };
        for column in choices.columns.values_mut().filter(|column| column.treatment == Treatment::Measurements) {
            column.treatment = Treatment::Quantiles(bins);
        }
        choices
    }

    /// Gives a column a treatment. Only one can hold the counts, and one the groups, so any other gives that up.
    pub fn treat(&mut self, name: &str, treatment: Treatment) {
        if matches!(treatment, Treatment::Counts | Treatment::Groups) {
            for column in self.columns.values_mut().filter(|column| column.treatment == treatment) {
                column.treat(Treatment::Automatic);
            }
        }
        self.column(name).treat(treatment);
    }

    /// Refuses numbers that are out of range.
    pub fn validate(&self) -> Result<(), String> {
        let most = limits::STATES.most as usize;
        let bins = |count: usize| match count {
            2.. if count <= most => Ok(()),
            _ => Err(format!("the number of bins must be from 2 to {most}")),
        };
        self.bins.map_or(Ok(()), bins)?;
        if self.imputations.is_some_and(|count| !(2..=Self::MOST_IMPUTATIONS).contains(&count)) {
            return Err(format!("the number of imputations must be from 2 to {}", Self::MOST_IMPUTATIONS));
        }
        let treatments = self.columns.iter().flat_map(|(name, column)| {
            column.before_drop.iter().chain([&column.treatment]).map(move |treatment| (name, treatment))
        });
        for (name, treatment) in treatments {
            match treatment {
                Treatment::Quantiles(count) => bins(*count)?,
                Treatment::Cuts(cuts) if cuts.iter().all(|cut| cut.is_finite()) && cuts.is_sorted_by(|a, b| a < b) => {
                    bins(cuts.len() + 1)?;
                }
                Treatment::Cuts(_) => return Err(format!("the cuts of \"{name}\" must be numbers in ascending order")),
                Treatment::Declared(states) | Treatment::Scale(states) => {
                    limits::STATES.check(states.len()).map_err(|error| error.to_string())?
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// Splits a typed list at its commas and semicolons, and a row of numbers at its spaces. A value that holds a comma or
/// a semicolon goes in double quotes, though in `9,9; 99,9` the commas are decimal marks.
pub fn parse_list(text: &str) -> Vec<String> {
    let has_semicolons = text.split('"').step_by(2).any(|unquoted| unquoted.contains(';'));
    let is_number = |text: &str| Number::read(text).is_some();
    let mut values = Vec::new();
    for (part, is_quoted) in text.split('"').zip([false, true].into_iter().cycle()) {
        if is_quoted {
            values.push(part);
            continue;
        }
        for item in part.split(';') {
            if has_semicolons && is_number(item) {
                values.push(item);
                continue;
            }
            for value in item.split(',') {
                match !is_number(value) && value.split_whitespace().all(is_number) {
                    true => values.extend(value.split_whitespace()),
                    false => values.push(value),
                }
            }
        }
    }
    values.into_iter().map(str::trim).filter(|value| !value.is_empty()).map(str::to_owned).collect()
}

/// A list as [`parse_list`] reads it.
pub fn spell_list<'a>(values: impl IntoIterator<Item = &'a String>) -> String {
    let spell =
        |value: &String| if parse_list(value) == [value.as_str()] { value.clone() } else { format!("\"{value}\"") };
    values.into_iter().map(spell).join(", ")
}
