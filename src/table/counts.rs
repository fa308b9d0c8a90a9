//! A table of counts, in which a row stands for any number of observations.

use itertools::Itertools;

use super::{Choices, Column, DecimalMark, Grid, Treatment, identifier, number::Number};
use crate::{limits, unicode::fold};

/// Other tools' names for the column. They can also be those of a variable.
const NAMES: [&str; 6] = ["freq", "frequency", "count", "counts", "n", "cases"];
/// Words in the name of a column that is computed from the counts.
const SHARE_WORDS: [&str; 8] = ["%", "perc", "pct", "prop", "share", "frac", "cum", "freq"];

/// The position of the column of counts, if one was chosen or shows.
pub(super) fn column(grid: &Grid, names: &[String], rows: &[usize], choices: &Choices) -> Option<usize> {
    let is_chosen = |name: &String| choices.columns.get(name).is_some_and(|own| own.treatment == Treatment::Counts);
    let shows = |&index: &usize| choices.is_automatic(&names[index]) && holds_counts(grid, index, rows);
    names.iter().position(is_chosen).or_else(|| (0..names.len()).rfind(shows))
}

/// Whether a column is named as a share or a running total, and its numbers rise with the counts or down the rows.
pub(super) fn is_share(column: &Column, counts: &Column, rows: &[usize]) -> bool {
    let name = column.name.to_lowercase();
    let rises = |mark: DecimalMark| {
        let number = |of: &Column, row| Some(Number::read(of.cell(row).trim_end_matches(['%', ' ']))?.value(mark));
        let pairs = rows.iter().filter_map(|&row| number(counts, row).zip(number(column, row))).collect_vec();
        let by_count = pairs.iter().sorted_by(|one, other| one.0.total_cmp(&other.0).then(one.1.total_cmp(&other.1)));
        let is_varied = 2 * pairs.len() > rows.len() && !pairs.iter().map(|pair| pair.1).all_equal();
        // A variable by which the rows are sorted rises too, but stays level beside a count.
        let is_total = pairs.is_sorted_by(|one, next| one.1 < next.1 || (one.1 == next.1 && next.0 == 0.0));
        is_varied && (by_count.is_sorted_by_key(|pair| pair.1) || is_total)
    };
    !std::ptr::eq(column, counts)
        && SHARE_WORDS.iter().any(|word| name.contains(word))
        && [DecimalMark::Point, DecimalMark::Comma].into_iter().any(rises)
}

/// R calls the column `Freq`. Under another name, each row must be another combination of the other columns' states,
/// and that must be unlikely of observations.
fn holds_counts(grid: &Grid, index: usize, rows: &[usize]) -> bool {
    let column = &grid.columns[index];
    // A few bad cells must get a refusal, and not turn the counts into a variable. So must R's shares.
    let is_count = |&&row: &&usize| {
        Number::read(column.cell(row)).is_some_and(|number| {
            column.name == "Freq" || whole(number, DecimalMark::Point).or(whole(number, DecimalMark::Comma)).is_some()
        })
    };
    if !NAMES.contains(&fold(&column.name).as_str()) || 4 * rows.iter().filter(is_count).count() < 3 * rows.len() {
        return false;
    }
    let is_index = |other: &Column| other.name.is_empty() || identifier::is_name(&other.name);
    let others = grid.columns.iter().filter(|other| !std::ptr::eq(*other, column) && !is_index(other));
    let (shares, others): (Vec<_>, Vec<_>) = others.partition(|other| is_share(other, column, rows));
    let states = others
        .iter()
        .map(|other| rows.iter().map(|&row| other.cells[row]).sorted().dedup_with_count().collect_vec())
        .collect_vec();
    let chance_of_a_match = |states: &Vec<(usize, u32)>| {
        states.iter().map(|&(count, _)| (count as f64 / rows.len() as f64).powi(2)).sum::<f64>()
    };
    let matches = states.iter().map(chance_of_a_match).product::<f64>() * (rows.len() as f64).powi(2) / 2.0;
    let is_once_each =
        || rows.iter().map(|&row| others.iter().map(|other| other.cells[row]).collect_vec()).all_unique();
    let are_states = others.len() >= 2 && states.iter().all(|states| 4 * states.len() <= 3 * rows.len());
    // pandas lists the commonest combinations first, and among many columns the last occur once.
    let counts = rows.iter().map(|&row| column.cell(row).parse::<usize>().ok()).collect_vec();
    let is_ranking = counts.iter().rev().is_sorted() && counts.last() == Some(&Some(1));
    are_states && (column.name == "Freq" || ((matches >= 1.0 || is_ranking || !shares.is_empty()) && is_once_each()))
}

fn whole(number: Number, mark: DecimalMark) -> Option<usize> {
    Some(number.value(mark)).filter(|&count| count >= 0.0 && count.fract() == 0.0).map(|count| count as usize)
}

/// Each row's count, by the decimal mark that makes them all whole.
fn read(grid: &Grid, column: &Column, rows: &[usize], chosen: Option<DecimalMark>) -> Result<Vec<usize>, String> {
    let counts = |mark: DecimalMark| {
        let count = |&row: &usize| {
            let count = Number::read(column.cell(row)).and_then(|number| whole(number, mark));
            // A row of units stands for nothing.
            let is_bare = || grid.columns.iter().all(|other| std::ptr::eq(other, column) || other.cell(row).is_empty());
            let count = count.or_else(|| is_bare().then_some(0));
            count.ok_or_else(|| {
                format!("\"{}\" on line {} is not a whole number of observations; correct it, or treat the column otherwise", column.cell(row), grid.line(row))
            })
        };
        rows.iter().map(count).collect::<Result<Vec<_>, _>>()
    };
    match chosen {
        Some(mark) => counts(mark),
        // No one writes one observation as 1.000.
        None => [DecimalMark::Point, DecimalMark::Comma]
            .map(counts)
            .into_iter()
            .rev()
            .max_by_key(|counts| counts.clone().ok())
            .expect("there are two"),
    }
}

/// The rows, each as often as it was observed.
pub(super) fn repeated(grid: &Grid, index: usize, rows: &[usize], choices: &Choices) -> Result<Vec<usize>, String> {
    let counts = read(grid, &grid.columns[index], rows, choices.decimal_mark)?;
    let total = counts.iter().fold(0_usize, |total, &count| total.saturating_add(count));
    let within = limits::ROWS.check(total).and_then(|()| limits::CELLS.check(total.saturating_mul(grid.columns.len())));
    within.map_err(|error| format!("its counts add up to {total}, and {error}"))?;
    if total == 0 {
        return Err("every count is 0".to_owned());
    }
    Ok(rows.iter().zip(counts).flat_map(|(&row, count)| std::iter::repeat_n(row, count)).collect())
}
