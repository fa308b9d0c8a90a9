//! Cuts a continuous column into intervals.

use itertools::Itertools;

use super::{DecimalMark, Preview};

/// The cuts that give up to `bins` bins of about equal size. `counts` holds each distinct number, ascending, with
/// its number of rows.
///
/// Equal numbers share a bin. Each cut divides what the earlier bins left, so a column that is mostly zeros still
/// gets all its bins.
pub(super) fn quantile_cuts(counts: &[(f64, usize)], bins: usize) -> Vec<f64> {
    let (mut rest, mut cuts) = (counts, Vec::new());
    for bins_left in (2..=bins.min(counts.len())).rev() {
        let rows: usize = rest.iter().map(|(_, count)| count).sum();
        let sizes = rest[..=rest.len() - bins_left].iter().scan(0, |size, (_, count)| {
            *size += count;
            Some(*size)
        });
        let last = sizes.position_min_by_key(|size| (size * bins_left).abs_diff(rows)).unwrap_or(0);
        cuts.push(rest[last].0);
        rest = &rest[last + 1..];
    }
    cuts
}

/// The bin of a number.
pub(super) fn bin(cuts: &[f64], number: f64) -> usize {
    cuts.partition_point(|&cut| cut < number)
}

/// The name of a bin. There is at least one cut.
pub(super) fn label(cuts: &[f64], bin: usize) -> String {
    match (bin.checked_sub(1).map(|below| spell(cuts[below])), cuts.get(bin).copied().map(spell)) {
        (Some(lower), Some(upper)) => format!("({lower}, {upper}]"),
        (Some(lower), None) => format!("> {lower}"),
        (None, upper) => format!("≤ {}", upper.unwrap_or_default()),
    }
}

/// Whether a state is this number, or a bin that holds it.
pub(super) fn holds(state: &str, number: f64) -> bool {
    let read = |text: &str| text.parse::<f64>().ok();
    let between = || {
        let (lower, upper) = state.strip_prefix('(')?.strip_suffix(']')?.split_once(", ")?;
        Some(read(lower)? < number && number <= read(upper)?)
    };
    let above = || Some(number > read(state.strip_prefix("> ")?)?);
    let up_to = || Some(number <= read(state.strip_prefix("≤ ")?)?);
    between().or_else(above).or_else(up_to).unwrap_or(read(state) == Some(number))
}

/// The shortest text that reads back as this number.
pub(super) fn spell(number: f64) -> String {
    if number == 0.0 || (1e-6..1e16).contains(&number.abs()) { number.to_string() } else { format!("{number:e}") }
}

/// Reads a typed list of cuts for a column, in any order. Commas, semicolons and spaces separate them.
///
/// In a table with decimal commas, a comma between digits is one too, unless it is the only kind of separator and the
/// numbers that it would separate ascend, as in `18,65`. Only a column of whole numbers settles that case.
pub fn parse_cuts(text: &str, preview: &Preview, column: &str) -> Result<Vec<f64>, String> {
    let number = |cut: &str| {
        let number = cut.replace(',', ".").parse().ok().filter(|cut: &f64| cut.is_finite());
        number.ok_or_else(|| format!("\"{cut}\" is not a number"))
    };
    let words = text.split(|sign: char| sign == ';' || sign.is_whitespace()).map(|word| word.trim_matches(','));
    let words = words.filter(|word| !word.is_empty()).collect_vec();
    let apart = words.iter().flat_map(|word| word.split(',')).filter(|cut| !cut.is_empty());
    let mut cuts: Vec<f64> = apart.map(number).try_collect()?;
    if preview.decimal_mark == Some(DecimalMark::Comma)
        && !text.contains('.')
        && words.iter().all(|word| word.matches(',').count() <= 1)
    {
        let has_fractions = preview.columns.iter().any(|own| own.name == column && own.has_fractions);
        match cuts[..] {
            [low, high] if words.len() == 1 && low < high && low != 0.0 && has_fractions => {
                return Err(format!(
                    "\"{}\" could be one cut or two: write {} or {low}; {high}",
                    words[0],
                    words[0].replace(',', ".")
                ));
            }
            [low, high] if words.len() == 1 && low < high && low != 0.0 => {}
            _ => cuts = words.into_iter().map(number).try_collect()?,
        }
    }
    if cuts.is_empty() {
        return Err("give at least one cut".to_owned());
    }
    Ok(cuts.into_iter().sorted_by(f64::total_cmp).dedup().collect())
}
