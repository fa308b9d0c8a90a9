//! What has been observed.

use std::collections::BTreeMap;

use super::Network;
use crate::table::{find_name, find_state};

/// The state in which each observed variable was seen, both by position.
pub type Evidence = BTreeMap<usize, usize>;

/// Adds an observation, or takes it back if it is there already.
pub fn observe(evidence: &mut Evidence, variable: usize, state: usize) {
    if evidence.insert(variable, state) == Some(state) {
        evidence.remove(&variable);
    }
}

/// Why typed evidence was refused.
#[derive(Debug, thiserror::Error)]
pub enum EvidenceError {
    /// It has no equals sign.
    #[error("write \"{0}\" as VARIABLE=STATE")]
    Form(String),
    /// It names no variable. Holds the name and the nearest one.
    #[error("no variable is named \"{0}\"; the nearest is \"{1}\"")]
    Variable(String, String),
    /// The variable, and its states.
    #[error("the states of \"{0}\" are {1}")]
    State(String, String),
    /// The variable has two observations.
    #[error("\"{0}\" is given in two states")]
    Twice(String),
}

impl Network {
    /// Reads observations such as `smoke=yes`. A name or a state may hold an equals sign itself, as `>=7.5` does.
    /// A number stands for the bin that holds it.
    pub fn evidence(&self, observations: &[impl AsRef<str>]) -> Result<Evidence, EvidenceError> {
        let (names, mut evidence) = (self.names(), Evidence::new());
        for text in observations.iter().map(AsRef::as_ref) {
            let (first, _) = text.split_once('=').ok_or_else(|| EvidenceError::Form(text.to_owned()))?;
            let mut readings =
                text.match_indices('=').filter_map(|(at, _)| Some((find_name(&names, &text[..at])?, &text[at + 1..])));
            let (variable, state) = readings.next_back().ok_or_else(|| {
                let nearest =
                    names.iter().min_by_key(|name| strsim::levenshtein(&name.to_lowercase(), &first.to_lowercase()));
                EvidenceError::Variable(first.to_owned(), nearest.cloned().unwrap_or_default())
            })?;
            let (name, states) = (&names[variable], &self.0[variable].states);
            let state =
                find_state(states, state).ok_or_else(|| EvidenceError::State(name.clone(), states.join(", ")))?;
            if evidence.insert(variable, state).is_some_and(|earlier| earlier != state) {
                return Err(EvidenceError::Twice(name.clone()));
            }
        }
        Ok(evidence)
    }

    /// Whether every variable and state of some evidence exists.
    pub fn admits(&self, evidence: &Evidence) -> bool {
        evidence.iter().all(|(&variable, &state)| self.0.get(variable).is_some_and(|known| state < known.states.len()))
    }

    /// Each observation in words, as in `smoke = yes`.
    pub fn observations(&self, evidence: &Evidence) -> Vec<String> {
        evidence
            .iter()
            .map(|(&seen, &state)| format!("{} = {}", self.0[seen].name, self.0[seen].states[state]))
            .collect()
    }
}
