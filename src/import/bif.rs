//! The Bayesian Interchange Format, as bnlearn, pgmpy, aGrUM and JavaBayes write it.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::ReadError;
use crate::{
    limits,
    network::{Network, Variable, combinations, restore_names},
    unicode,
};

/// Reads a network, or gives `None` for another format.
pub fn read(text: &str) -> Result<Option<Network>, ReadError> {
    let mut probe = Cursor { text, rest: text };
    if !(matches!(probe.word(), Some("network" | "variable")) && probe.words().len() < 16 && probe.eat('{')) {
        return Ok(None);
    }
    let text = &*unicode::composed(text);
    let mut cursor = Cursor { text, rest: text };
    let (mut variables, mut blocks) = (Vec::new(), Vec::new());
    while !cursor.at_end() {
        match cursor.word() {
            Some("network") => {
                cursor.words();
                cursor.block(|cursor, _| Err(cursor.expected("a property")))?;
            }
            Some("variable") => variables.push(cursor.variable()?),
            Some("probability") => {
                // Its variables may be declared further on, so it is read once they all are.
                blocks.push(cursor);
                cursor.header()?;
                cursor.block(|cursor, _| cursor.skip_statement())?;
            }
            _ => return Err(cursor.fault("expected \"variable\" or \"probability\"")),
        }
        limits::VARIABLES.check(variables.len().max(blocks.len()))?;
    }
    let positions = variables.iter().enumerate().map(|(index, variable)| (variable.name.clone(), index)).collect();
    let mut entries = 0;
    for mut block in blocks {
        block.probability(&mut variables, &positions, &mut entries)?;
    }
    if let Some(variable) =
        variables.iter().find(|variable| variable.table.is_empty() && positions.len() == variables.len())
    {
        return Err(ReadError::damaged("BIF file", format_args!("\"{}\" has no probability block", variable.name)));
    }
    restore_names(&mut variables, text);
    Ok(Some(Network::new(variables)?))
}

/// Names in groups between commas.
type List<'a> = Vec<Vec<&'a str>>;

/// pgmpy writes names with spaces in them, and older files separate names by spaces alone. Without a comma to tell
/// which, `is_one` decides whether the words are one name.
fn names(list: &List, is_one: impl Fn(&str) -> bool) -> Vec<String> {
    match &list[..] {
        [words] if !is_one(&words.join(" ")) => words.iter().map(ToString::to_string).collect(),
        _ => list.iter().map(|words| words.join(" ")).collect(),
    }
}

#[derive(Clone, Copy)]
struct Cursor<'a> {
    text: &'a str,
    rest: &'a str,
}

impl<'a> Cursor<'a> {
    fn fault(&self, cause: impl std::fmt::Display) -> ReadError {
        ReadError::at_line(1 + self.text[..self.text.len() - self.rest.len()].matches('\n').count(), cause)
    }

    fn expected(&mut self, what: &str) -> ReadError {
        if self.at_end() {
            return ReadError::damaged("BIF file", format_args!("it ends where {what} should follow"));
        }
        self.fault(format_args!("expected {what}"))
    }

    /// Passes over white space and comments.
    fn at_end(&mut self) -> bool {
        loop {
            self.rest = self.rest.trim_start();
            let end = match self.rest.as_bytes() {
                [b'/', b'/', ..] => "\n",
                [b'/', b'*', ..] => "*/",
                rest => return rest.is_empty(),
            };
            self.rest = self.rest[2..].split_once(end).map_or("", |(_, rest)| rest);
        }
    }

    fn eat(&mut self, symbol: char) -> bool {
        !self.at_end() && self.rest.strip_prefix(symbol).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, symbol: char) -> Result<(), ReadError> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("\"{symbol}\""))) }
    }

    fn word(&mut self) -> Option<&'a str> {
        let word;
        if self.eat('"') {
            (word, self.rest) = self.rest.split_once('"').unwrap_or((self.rest, ""));
            return Some(word);
        }
        let ends = |&(at, next): &(usize, char)| {
            next.is_whitespace()
                || "{}(),;|\"".contains(next)
                || matches!(self.rest.as_bytes()[at..], [b'/', b'/' | b'*', ..])
        };
        (word, self.rest) =
            self.rest.split_at(self.rest.char_indices().find(ends).map_or(self.rest.len(), |end| end.0));
        Some(word).filter(|word| !word.is_empty())
    }

    /// No name or list has more words than this, so the rest are left for the caller to refuse.
    fn words(&mut self) -> Vec<&'a str> {
        std::iter::from_fn(|| self.word()).take(limits::VARIABLES.most as usize).collect()
    }

    fn list(&mut self) -> List<'a> {
        let mut list = vec![self.words()];
        while list.len() <= limits::VARIABLES.most as usize && self.eat(',') {
            list.push(self.words());
        }
        list.retain(|words| !words.is_empty());
        list
    }

    /// Up to and over the next semicolon that is not in quotes.
    fn skip_statement(&mut self) -> Result<(), ReadError> {
        let mut quoted = false;
        let end = self.rest.find(|next| {
            quoted ^= next == '"';
            next == ';' && !quoted
        });
        self.rest = &self.rest[end.unwrap_or(self.rest.len())..];
        self.expect(';')
    }

    /// Statements in braces. Each but a property goes to `statement`, with its first word if it starts with one.
    fn block(
        &mut self,
        mut statement: impl FnMut(&mut Self, Option<&str>) -> Result<(), ReadError>,
    ) -> Result<(), ReadError> {
        self.expect('{')?;
        while !self.eat('}') {
            match self.word() {
                Some("property") => self.skip_statement()?,
                word => statement(self, word)?,
            }
        }
        Ok(())
    }

    fn variable(&mut self) -> Result<Variable, ReadError> {
        let (name, mut states) = (self.words().join(" "), Vec::new());
        self.block(|cursor, word| {
            if word != Some("type") {
                return Err(cursor.expected("\"type\""));
            }
            let kind = cursor.words().concat();
            cursor.expect('{').map_err(|error| {
                if kind.starts_with("discrete") || cursor.at_end() {
                    error
                } else {
                    cursor.fault(format_args!("\"{name}\" is not discrete"))
                }
            })?;
            let count = kind.strip_prefix("discrete[").and_then(|rest| rest.strip_suffix(']')?.parse().ok());
            let count: usize = count.ok_or_else(|| cursor.fault("expected \"discrete [ number of states ]\""))?;
            limits::STATES.check(count)?;
            states = names(&cursor.list(), |_| count == 1);
            cursor.expect('}')?;
            if states.len() != count {
                return Err(cursor.fault(format_args!("\"{name}\" declares {count} states and lists {}", states.len())));
            }
            cursor.expect(';')
        })?;
        if name.is_empty() || states.is_empty() {
            return Err(self.fault("a variable needs a name and states"));
        }
        Ok(Variable { name, states, parents: Vec::new(), table: Vec::new() })
    }

    /// The lists before and after the bar.
    fn header(&mut self) -> Result<[List<'a>; 2], ReadError> {
        self.expect('(')?;
        let lists = [self.list(), if self.eat('|') { self.list() } else { Vec::new() }];
        self.expect(')').map(|()| lists)
    }

    fn numbers(&mut self, wanted: usize) -> Result<Vec<f64>, ReadError> {
        let mut numbers = Vec::new();
        while let Some(word) = self.word() {
            let number = word.parse().ok().filter(|number: &f64| number.is_finite());
            numbers.push(number.ok_or_else(|| self.fault(format_args!("\"{word:.40}\" is not a probability")))?);
            limits::TABLE_ENTRIES.check(numbers.len())?;
            self.eat(',');
        }
        if numbers.len() != wanted {
            return Err(self.fault(format_args!("expected {wanted} probabilities, and found {}", numbers.len())));
        }
        self.expect(';').map(|()| numbers)
    }

    /// Gives a variable its parents and its table. `entries` counts the probabilities of all tables so far.
    fn probability(
        &mut self,
        variables: &mut [Variable],
        positions: &BTreeMap<String, usize>,
        entries: &mut u64,
    ) -> Result<(), ReadError> {
        let header = self.header()?;
        let start = *self;
        let family = header.iter().flat_map(|list| names(list, |name| positions.contains_key(name))).map(|name| {
            positions.get(&name).copied().ok_or_else(|| start.fault(format_args!("no variable is named \"{name}\"")))
        });
        let family: Vec<usize> = family.try_collect()?;
        let (&child, parents) = family.split_first().ok_or_else(|| self.expected("a variable"))?;
        let Variable { name, states, table, .. } = &variables[child];
        if !table.is_empty() {
            return Err(self.fault(format_args!("\"{name}\" has a second probability block")));
        }
        let size = combinations(family.iter().map(|&member| variables[member].states.len()));
        *entries = entries.saturating_add(size);
        limits::TABLE_ENTRIES.check(usize::try_from(*entries).unwrap_or(usize::MAX))?;

        let (width, rows) = (states.len(), size as usize / states.len());
        let (mut table, mut default) = (vec![f64::NAN; size as usize], None);
        self.block(|cursor, word| {
            let (row, numbers) = match word {
                Some("default") => return cursor.numbers(width).map(|numbers| default = Some(numbers)),
                Some("table") => {
                    // Here the child's state changes slowest.
                    let numbers = cursor.numbers(rows * width)?;
                    (0, (0..rows * width).map(|cell| numbers[cell % width * rows + cell / width]).collect())
                }
                Some(_) => return Err(cursor.expected("\"table\", \"default\" or a row")),
                None => (cursor.row(parents, variables)?, cursor.numbers(width)?),
            };
            let cells = &mut table[row * width..][..numbers.len()];
            if cells.iter().any(|cell| !cell.is_nan()) {
                return Err(cursor.fault(format_args!("a row of \"{name}\" is given twice")));
            }
            cells.copy_from_slice(&numbers);
            Ok(())
        })?;
        for row in table.chunks_mut(width).filter(|row| row[0].is_nan()) {
            let lacking = || start.fault(format_args!("\"{name}\" lacks a row for some states of its parents"));
            row.copy_from_slice(default.as_ref().ok_or_else(lacking)?);
        }
        (variables[child].parents, variables[child].table) = (parents.to_vec(), table);
        Ok(())
    }

    /// The number of the row that the states in brackets name.
    fn row(&mut self, parents: &[usize], variables: &[Variable]) -> Result<usize, ReadError> {
        self.expect('(')?;
        let given = names(&self.list(), |_| parents.len() == 1);
        self.expect(')')?;
        if given.len() != parents.len() {
            return Err(self.fault(format_args!("expected a state for each of {} parents", parents.len())));
        }
        parents.iter().zip(given).try_fold(0, |row, (&parent, given)| {
            let Variable { name, states, .. } = &variables[parent];
            let state = states.iter().position(|state| *state == given);
            Ok(row * states.len()
                + state.ok_or_else(|| self.fault(format_args!("\"{name}\" has no state \"{given}\"")))?)
        })
    }
}
