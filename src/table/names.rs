//! Finds the column that a name in a priors file or an option means.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::bins;
use crate::unicode;

/// A name that is no column's.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("\"{name}\" is not in the table{}", nearest.iter().map(|name| format!("; did you mean \"{name}\"?")).join(""))]
pub struct UnknownName {
    /// The name as it was written.
    pub name: String,
    /// The column whose name is most like it.
    pub nearest: Option<String>,
}

/// The names of a table's columns.
pub struct Names<'a> {
    names: &'a [String],
    by_spelling: FxHashMap<String, Vec<usize>>,
}

impl<'a> Names<'a> {
    /// Indexes the names.
    pub fn new(names: &'a [String]) -> Self {
        let mut by_spelling = FxHashMap::<_, Vec<_>>::default();
        names.iter().enumerate().for_each(|(index, name)| by_spelling.entry(loosen(name)).or_default().push(index));
        Self { names, by_spelling }
    }

    /// The position of the column with this name or, failing that, of the only one that differs from it in case and
    /// in spaces, dots and underscores.
    pub fn position(&self, name: &str) -> Option<usize> {
        let name = unicode::composed(name);
        let alike = self.by_spelling.get(&loosen(&name))?;
        alike.iter().find(|&&index| self.names[index] == name).or(alike.iter().exactly_one().ok()).copied()
    }

    /// The column of this name or, if it ends in `*`, every column that starts with the rest.
    pub fn matching(&self, pattern: &str) -> Result<Vec<&'a str>, UnknownName> {
        let is_name = self.names.iter().any(|name| name == pattern);
        let start = pattern.strip_suffix('*').filter(|_| !is_name).map(str::to_lowercase);
        let starts_so = |name: &&str| start.as_ref().is_some_and(|start| name.to_lowercase().starts_with(start));
        let found = self.names.iter().map(String::as_str).filter(starts_so).collect_vec();
        if found.is_empty() { Ok(vec![self.find(pattern)?]) } else { Ok(found) }
    }

    /// The column's own spelling of a name.
    pub fn find(&self, name: &str) -> Result<&'a str, UnknownName> {
        self.position(name).map(|index| self.names[index].as_str()).ok_or_else(|| {
            // The distance is quadratic in the length, and a survey's names can be whole paragraphs.
            let start = |name: &str| loosen(name).chars().take(64).collect::<String>();
            let written = start(name);
            let likeness = |other: &&String| strsim::jaro_winkler(&written, &start(other));
            let nearest = self.names.iter().max_by(|first, second| likeness(first).total_cmp(&likeness(second)));
            UnknownName { name: name.to_owned(), nearest: nearest.cloned() }
        })
    }
}

/// The position of a name, or else of the only one that differs from it in letter case alone.
pub fn find_name(names: &[String], name: &str) -> Option<usize> {
    let name = name.trim();
    let alike = || names.iter().positions(|other| other.to_lowercase() == name.to_lowercase()).exactly_one().ok();
    names.iter().position(|other| other == name).or_else(alike)
}

/// The position of a typed state. A number also stands for the bin that holds it.
pub fn find_state(states: &[String], text: &str) -> Option<usize> {
    find_name(states, text).or_else(|| {
        let number = text.trim().parse().ok()?;
        states.iter().positions(|state| bins::holds(state, number)).exactly_one().ok()
    })
}

/// R and Tetrad write a dot for a space, and an exported CSV has an apostrophe before a name that starts like a
/// formula.
fn loosen(name: &str) -> String {
    let is_filler = |character: char| character.is_whitespace() || matches!(character, '.' | '_' | '*' | '"');
    let name = unicode::composed(name.trim_start_matches('\'')).to_lowercase();
    name.split(is_filler).filter(|word| !word.is_empty()).join(" ")
}
