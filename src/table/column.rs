//! Decides what one column is, and gives its cells their states.

use std::cmp::Reverse;

use itertools::Itertools;

use super::{
    Aside, Choices, ColumnChoices, ColumnKind, ColumnPreview, DecimalMark, MISSING, Recognition, State, Treatment,
    Variable, bins, cell, identifier, merges, number::Number, ratings,
};
use crate::{
    limits,
    table::{Column, Grid},
};

/// Whole numbers with at most this many values are states, as on a scale from 0 to 10.
const MOST_WHOLE_STATES: usize = 11;
/// How many values the preview shows of a column that has no states.
const EXAMPLES: usize = 5;
/// How many of the lowest numbers it shows, and of the highest.
const EXTREMES: usize = 3;
/// The state of a box that is not ticked.
const UNTICKED: &str = "(empty)";

/// One distinct text that is not missing.
#[derive(Clone, Copy)]
struct Value<'a> {
    /// Its index in [`Column::values`].
    index: usize,
    text: &'a str,
    rows: usize,
    number: Option<Number>,
}

/// A state, with the texts that stand for it.
#[derive(Clone)]
struct Group<'a> {
    name: String,
    values: Vec<Value<'a>>,
}

impl Group<'_> {
    fn rows(&self) -> usize {
        self.values.iter().map(|value| value.rows).sum()
    }
}

/// A type, and the states or, for a column that is no variable, the values to show.
type Decision<'a> = (ColumnKind, Vec<Group<'a>>);

/// A column with its missing cells told from the rest.
pub(super) struct Reading<'a> {
    grid: &'a Grid,
    source: &'a Column,
    name: &'a str,
    rows: &'a [usize],
    choices: ColumnChoices,
    table_choices: &'a Choices,
    values: Vec<Value<'a>>,
}

impl<'a> Reading<'a> {
    pub fn new(
        grid: &'a Grid,
        source: &'a Column,
        name: &'a str,
        rows: &'a [usize],
        table: &'a Choices,
        is_null_missing: bool,
    ) -> Self {
        let choices = table.columns.get(name).cloned().unwrap_or_default();
        let mut counts = vec![0; source.values.len()];
        rows.iter().for_each(|&row| counts[source.cells[row] as usize] += 1);

        let declared = if let Treatment::Declared(states) = &choices.treatment { &states[..] } else { &[] };
        let codes = cell::Codes::new(table.missing_codes.iter().chain(&choices.missing_codes), choices.match_case);
        // Beside `**`, one star is a rating and not Tetrad's missing cell.
        let has_ratings = source.values.iter().any(|text| text.len() > 1 && text.bytes().all(|byte| byte == b'*'));
        let is_missing = |value: &Value| {
            let is_real = || table.real_states.iter().chain(declared).any(|real| real.eq_ignore_ascii_case(value.text));
            let is_mark = cell::is_missing_mark(value.text) || (is_null_missing && cell::is_null(value.text));
            (is_mark && !(has_ratings && value.text == "*") && !is_real()) || codes.contains(value.text, value.number)
        };
        let values = (source.values.iter().zip(counts).enumerate())
            .filter(|(_, (_, rows))| *rows > 0)
            .map(|(index, (text, rows))| Value { index, text, rows, number: Number::read(text) })
            .filter(|value| !is_missing(value))
            .collect();
        Self { grid, source, name, rows, choices, table_choices: table, values }
    }

    /// The decimal mark that its numbers show.
    pub fn mark(&self) -> Option<DecimalMark> {
        self.values.iter().filter_map(|value| value.number?.mark()).all_equal_value().ok()
    }

    /// `table_mark` is the decimal mark that the other columns show, or that the user chose.
    pub fn decide(
        self,
        table_mark: Option<DecimalMark>,
        recognition: Recognition,
    ) -> (ColumnPreview, Option<Variable>) {
        let mark = self.table_choices.decimal_mark.or(self.mark()).or(table_mark);
        let ticks = self.ticks();
        let (is_ticks, is_ordering) = (ticks.is_some(), recognition == Recognition::Full);
        let (kind, mut groups) = match &self.choices.treatment {
            Treatment::Drop | Treatment::Counts | Treatment::Groups => self.set_aside(Aside::Dropped),
            Treatment::Declared(states) => self.declared(states),
            _ if self.values.is_empty() => self.set_aside(Aside::Empty),
            Treatment::Automatic if is_ordering => ticks.unwrap_or_else(|| recognised(self.automatic(mark))),
            Treatment::Automatic => ticks.unwrap_or_else(|| self.automatic(mark)),
            Treatment::Scale(steps) if is_ordering => ticks.unwrap_or_else(|| self.scale(mark, steps)),
            Treatment::States | Treatment::Scale(_) => ticks.unwrap_or_else(|| self.states(mark)),
            Treatment::Measurements => self.measurements(mark),
            Treatment::Quantiles(count) => self.binned(mark, |counts| bins::quantile_cuts(counts, *count)),
            Treatment::Cuts(cuts) => self.binned(mark, |_| cuts.clone()),
        };
        let (present, mark) =
            (self.values.iter().map(|value| value.rows).sum::<usize>(), mark.unwrap_or(DecimalMark::Point));
        let mut preview = ColumnPreview {
            name: self.name.to_owned(),
            is_ticks: is_ticks && kind == ColumnKind::Categories,
            kind,
            states: Vec::new(),
            extremes: Vec::new(),
            has_fractions: self
                .values
                .iter()
                .filter_map(|value| value.number)
                .any(|number| number.value(mark).fract() != 0.0),
            missing: self.rows.len() - present,
            skipped: 0,
            respelt: 0,
        };
        let is_measured = preview.kind == ColumnKind::Measurements;
        let has_words = self.values.iter().any(|value| value.number.is_none());
        if preview.kind == ColumnKind::Categories || (preview.kind == ColumnKind::Scale && has_words) {
            let others = |group: &Group| group.values.iter().skip(1).map(|value| value.rows).sum::<usize>();
            preview.respelt = groups.iter().map(others).sum();
        }
        if preview.is_used()
            && !is_measured
            && let Err(state) = self.merge(&mut groups)
        {
            preview.kind =
                ColumnKind::Undecided(format!("\"{state}\" is not one of its states, so it cannot be merged"));
        }
        if is_measured || matches!(preview.kind, ColumnKind::Binned(_)) {
            groups.retain(|group| !group.values.is_empty());
            let mut numbers = self.numbers(mark);
            numbers.drain(
                EXTREMES.min(numbers.len())..numbers.len().saturating_sub(EXTREMES).max(EXTREMES.min(numbers.len())),
            );
            preview.extremes =
                numbers.into_iter().map(|(number, rows)| State { name: bins::spell(number), rows }).collect();
        }
        if preview.is_used() && groups.len() < 2 && !matches!(self.choices.treatment, Treatment::Declared(_)) {
            preview.kind = ColumnKind::SetAside(Aside::Constant);
        }
        preview.states = groups.iter().map(|group| State { name: group.name.clone(), rows: group.rows() }).collect();
        if !preview.is_used() {
            return (preview, None);
        }
        preview.missing = self.rows.len() - groups.iter().map(Group::rows).sum::<usize>();
        let (mut state_of, mut number_of) =
            (vec![MISSING; self.source.values.len()], vec![f64::NAN; self.source.values.len()]);
        for (state, group) in groups.iter().enumerate() {
            for value in &group.values {
                state_of[value.index] = state as u8;
                number_of[value.index] = value.number.map_or(f64::NAN, |number| number.value(mark));
            }
        }
        let indices = || self.rows.iter().map(|&row| self.source.cells[row] as usize);
        let variable = Variable {
            name: self.name.to_owned(),
            is_scale: is_ordering
                && groups.len() > 2
                && matches!(preview.kind, ColumnKind::Scale | ColumnKind::Binned(_)),
            states: groups.into_iter().map(|group| group.name).collect(),
            cells: indices().map(|index| state_of[index]).collect(),
            measurements: is_measured.then(|| indices().map(|index| number_of[index]).collect()),
        };
        (preview, Some(variable))
    }

    /// The two states of a column that has one mark and empty cells, as a box on a form does.
    fn ticks(&self) -> Option<Decision<'a>> {
        let (first, index) = (self.values.first()?, self.source.values.iter().position(String::is_empty)?);
        let rows = self.rows.iter().filter(|&&row| self.source.cells[row] as usize == index).count();
        let is_tick = cell::is_tick(first.text, rows as f64 / self.rows.len() as f64) || first.text == self.source.name;
        if !is_tick || !self.values.iter().map(|value| cell::key(value.text, false)).all_equal() {
            return None;
        }
        let unticked = Group { name: UNTICKED.to_owned(), values: vec![Value { index, text: "", rows, number: None }] };
        let ticked = Group { name: first.text.to_owned(), values: self.values.clone() };
        (rows > 0).then(|| (ColumnKind::Categories, vec![unticked, ticked]))
    }

    fn automatic(&self, mark: Option<DecimalMark>) -> Decision<'a> {
        let numbers = self.numbers(mark.unwrap_or(DecimalMark::Point));
        let are_whole = numbers.iter().all(|(number, _)| number.fract() == 0.0);
        let present: usize = self.values.iter().map(|value| value.rows).sum();
        let numeric: usize = numbers.iter().map(|(_, rows)| rows).sum();
        let words = self.values.iter().filter(|value| value.number.is_none() && !cell::is_missing_number(value.text));
        let is_numeric = words.map(|value| value.rows).sum::<usize>() < numeric;
        let are_distinct = self.values.len() == present;

        let is_many = self.values.len() > MOST_WHOLE_STATES;
        let is_named_so = identifier::is_name(&self.source.name) && (is_many || are_distinct);
        let is_index = self.source.name.is_empty() && std::ptr::eq(self.source, &self.grid.columns[0]);
        if (is_index && (is_numeric || are_distinct) || is_named_so) && are_whole
            || identifier::is_numbering(self.source, self.rows, MOST_WHOLE_STATES)
        {
            return self.set_aside(Aside::Identifier);
        }
        // Doses of 0.5, 1, 1.5 and "more" are states.
        let is_scale = numbers.len() <= MOST_WHOLE_STATES && (are_whole || numeric < present);
        // So is a scale in another unit, whose few values repeat.
        let repeats = numbers.len() <= MOST_WHOLE_STATES && present >= 2 * numbers.len();
        match self.table_choices.bins {
            _ if !is_numeric || is_scale => {}
            Some(bins) if numbers.len() > bins => return self.binned(mark, |counts| bins::quantile_cuts(counts, bins)),
            // Only bins can be merged.
            None if !repeats && !self.choices.merges.is_empty() => {
                return self.binned(mark, |counts| bins::quantile_cuts(counts, Choices::USUAL_BINS));
            }
            None if !repeats => return self.measurements(mark),
            _ => {}
        }
        let (kind, groups) = self.states(mark);
        let is_varied = groups.len() > MOST_WHOLE_STATES && groups.len() * 2 > present;
        match kind {
            ColumnKind::Undecided(_) if is_many && are_distinct => self.set_aside(Aside::Identifier),
            ColumnKind::Undecided(_) => self.set_aside(Aside::FreeText),
            ColumnKind::Categories if groups.len() == present && present > EXAMPLES => {
                self.set_aside(Aside::Identifier)
            }
            ColumnKind::Categories if is_varied => self.set_aside(Aside::FreeText),
            _ => (kind, groups),
        }
    }

    /// The distinct numbers, ascending, each with its number of rows.
    fn numbers(&self, mark: DecimalMark) -> Vec<(f64, usize)> {
        let numbers = self.values.iter().filter_map(|value| Some((value.number?.value(mark), value.rows)));
        let sorted = numbers.sorted_by(|first, second| first.0.total_cmp(&second.0));
        sorted
            .coalesce(|kept, next| if kept.0 == next.0 { Ok((kept.0, kept.1 + next.1)) } else { Err((kept, next)) })
            .collect()
    }

    /// A state for each distinct number, then for each word under its commonest spelling.
    fn states(&self, mark: Option<DecimalMark>) -> Decision<'a> {
        let mark = mark.unwrap_or(DecimalMark::Point);
        let (numbers, words): (Vec<Value>, Vec<Value>) = self.values.iter().partition(|value| value.number.is_some());
        let kind = if words.is_empty() { ColumnKind::Numbers } else { ColumnKind::Categories };
        let numbers = numbers.into_iter().filter_map(|value| Some((value.number?.value(mark), value)));
        let numbers = numbers.sorted_by(|first, second| first.0.total_cmp(&second.0)).chunk_by(|(number, _)| *number);
        let mut groups = (numbers.into_iter())
            .map(|(number, same)| Group { name: bins::spell(number), values: same.map(|(_, value)| value).collect() })
            .collect_vec();
        let words = words.into_iter().map(|value| (cell::key(value.text, self.choices.match_case), value));
        let words = words.sorted_by(|(first, one), (second, other)| {
            (first, Reverse(one.rows), one.text).cmp(&(second, Reverse(other.rows), other.text))
        });
        for same in words.collect_vec().chunk_by(|first, second| first.0 == second.0) {
            groups.push(Group {
                name: same[0].1.text.to_owned(),
                values: same.iter().map(|(_, value)| *value).collect(),
            });
        }
        match limits::STATES.check(groups.len()) {
            Ok(()) => (kind, groups),
            Err(error) => (ColumnKind::Undecided(format!("{error}; bin it or drop it")), examples(&self.values)),
        }
    }

    /// The states in the order of `steps`, which may name more than the column has.
    fn scale(&self, mark: Option<DecimalMark>, steps: &[String]) -> Decision<'a> {
        let (kind, mut groups) = self.states(mark);
        if matches!(kind, ColumnKind::Undecided(_)) {
            return (kind, groups);
        }
        if steps.is_empty() {
            return match recognised((kind, groups)) {
                (ColumnKind::Categories, groups) if groups.len() > 2 => (
                    ColumnKind::Undecided("its words do not tell their order; list them from the lowest".into()),
                    groups,
                ),
                decision => decision,
            };
        }
        let steps = steps.iter().map(|step| cell::Codes::new([step], self.choices.match_case)).collect_vec();
        let place = |group: &Group| steps.iter().position(|step| step.contains(&group.name, Number::read(&group.name)));
        let strangers = groups.iter().filter(|group| place(group).is_none()).map(|group| group.values[0]).collect_vec();
        if !strangers.is_empty() {
            return self.undecided(&strangers, "is not in the order of its scale; add it, or mark it as missing");
        }
        groups.sort_by_cached_key(place);
        (ColumnKind::Scale, groups)
    }

    fn binned(&self, mark: Option<DecimalMark>, cut: impl Fn(&[(f64, usize)]) -> Vec<f64>) -> Decision<'a> {
        let words = self.values.iter().filter(|value| value.number.is_none() && !cell::is_missing_number(value.text));
        let words = words.copied().collect_vec();
        if !words.is_empty() {
            return self.undecided(&words, "is not a number; correct it, mark it as missing, or drop the column");
        }
        let Some(mark) = mark.or_else(|| self.harmless_mark()) else { return self.ambiguous() };
        let cuts = cut(&self.numbers(mark));
        if cuts.is_empty() {
            return self.set_aside(Aside::Constant);
        }
        let mut groups =
            (0..=cuts.len()).map(|bin| Group { name: bins::label(&cuts, bin), values: Vec::new() }).collect_vec();
        for value in &self.values {
            if let Some(number) = value.number {
                groups[bins::bin(&cuts, number.value(mark))].values.push(*value);
            }
        }
        (ColumnKind::Binned(cuts), groups)
    }

    /// Measurements get bins too, for the tables of a network.
    fn measurements(&self, mark: Option<DecimalMark>) -> Decision<'a> {
        // Unlike bins, they need more than their order. A mark that only changes their unit is harmless.
        let numbers = self
            .values
            .iter()
            .filter_map(|value| value.number)
            .filter(|number| number.value(DecimalMark::Point) != 0.0);
        if mark.is_none() && !numbers.map(Number::is_ambiguous).all_equal() {
            return self.ambiguous();
        }
        match self.binned(mark, |counts| bins::quantile_cuts(counts, Choices::USUAL_BINS)) {
            (ColumnKind::Binned(_), groups) => (ColumnKind::Measurements, groups),
            other => other,
        }
    }

    fn ambiguous(&self) -> Decision<'a> {
        let values = self.values.iter().filter(|value| value.number.is_some_and(Number::is_ambiguous));
        self.undecided(
            &values.copied().collect_vec(),
            "could have a decimal mark or a thousands separator; choose the decimal mark",
        )
    }

    /// A mark for numbers that leave it open, if both marks put them in the same order, and so in the same bins.
    fn harmless_mark(&self) -> Option<DecimalMark> {
        let numbers = self.values.iter().filter_map(|value| value.number);
        let readings = numbers.map(|number| (number.value(DecimalMark::Point), number.value(DecimalMark::Comma)));
        let mut sorted = readings.sorted_by(|first, second| first.0.total_cmp(&second.0)).tuple_windows();
        let agree = sorted.all(|(first, second)| first.0.total_cmp(&second.0) == first.1.total_cmp(&second.1));
        agree.then_some(DecimalMark::Point)
    }

    fn declared(&self, states: &[String]) -> Decision<'a> {
        let mut groups = states.iter().map(|name| Group { name: name.clone(), values: Vec::new() }).collect_vec();
        let mut strangers = Vec::new();
        for value in &self.values {
            let loosely = || states.iter().position(|state| cell::key(state, false) == cell::key(value.text, false));
            match states.iter().position(|state| state == value.text).or_else(loosely) {
                Some(state) => groups[state].values.push(*value),
                None => strangers.push(*value),
            }
        }
        if strangers.is_empty() && !groups.is_empty() {
            return (ColumnKind::Categories, groups);
        }
        self.undecided(&strangers, "is not one of its states in the network")
    }

    /// Fails with a state that the column does not have.
    fn merge(&self, groups: &mut Vec<Group<'a>>) -> Result<(), &str> {
        if self.choices.merges.is_empty() {
            return Ok(());
        }
        let key = |name: &str| cell::key(name, self.choices.match_case);
        let is_in_file = |name: &str| {
            let wanted = cell::Codes::new([name], self.choices.match_case);
            self.source.values.iter().any(|text| wanted.contains(text, Number::read(text)))
        };
        let states = groups.iter().map(|group| key(&group.name)).collect_vec();
        let merged = merges::sets(&states, &self.choices.merges, key, is_in_file)?.into_iter().map(|set| Group {
            name: merges::name(set.iter().map(|&state| &groups[state].name)),
            values: set.iter().flat_map(|&state| &groups[state].values).copied().collect(),
        });
        *groups = merged.collect();
        Ok(())
    }

    fn set_aside(&self, why: Aside) -> Decision<'a> {
        (ColumnKind::SetAside(why), examples(&self.values))
    }

    /// Names the first of the values that are in the way, and its line.
    fn undecided(&self, values: &[Value<'a>], cause: &str) -> Decision<'a> {
        let Some(first) = values.first() else { return self.set_aside(Aside::Empty) };
        let row = self.rows.iter().find(|&&row| self.source.cells[row] as usize == first.index);
        let line = row.map_or(0, |&row| self.grid.line(row));
        (ColumnKind::Undecided(format!("\"{}\" on line {line} {cause}", first.text)), examples(values))
    }
}

/// Makes three states or more an ordered scale, if they are numbers or their words tell their order.
fn recognised((kind, groups): Decision) -> Decision {
    let order = match kind {
        _ if groups.len() < 3 => None,
        ColumnKind::Numbers => return (ColumnKind::Scale, groups),
        ColumnKind::Categories => ratings::order(&groups.iter().map(|group| group.name.as_str()).collect_vec()),
        _ => None,
    };
    match order {
        Some(order) => (ColumnKind::Scale, order.into_iter().map(|state| groups[state].clone()).collect()),
        None => (kind, groups),
    }
}

fn examples<'a>(values: &[Value<'a>]) -> Vec<Group<'a>> {
    values.iter().take(EXAMPLES).map(|value| Group { name: value.text.to_owned(), values: vec![*value] }).collect()
}
