//! The names that BIF cannot hold, kept in comments that other readers skip.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::Variable;
use crate::unicode::composed;

const PREFIX: &str = "// stemma-names ";

/// What one variable of a BIF file and its states were called.
#[derive(Serialize, Deserialize)]
struct Originals {
    /// The variable's name in the file.
    id: String,
    name: String,
    /// By their names in the file. Only those that differ are listed.
    states: BTreeMap<String, String>,
}

/// The comment for a variable that is written under these names, unless they are its own.
pub(super) fn comment(variable: &Variable, id: &str, states: &[String]) -> Option<String> {
    let states = states.iter().cloned().zip(variable.states.iter().cloned()).filter(|(new, old)| new != old);
    let originals = Originals { id: id.to_owned(), name: variable.name.clone(), states: states.collect() };
    if originals.name == id && originals.states.is_empty() {
        return None;
    }
    let json = serde_json::to_string(&originals).expect("names are plain data");
    // pgmpy decodes a file by the system's locale, which on Windows fails on some UTF-8.
    let ascii = json.encode_utf16().map(|unit| match u8::try_from(unit) {
        Ok(byte @ b' '..=b'~') => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    });
    Some(format!("{PREFIX}{}\n", ascii.collect::<String>()))
}

/// Gives variables the names in a BIF file's comments. The file may have been edited since it was written, so a comment
/// that no longer fits is passed over.
pub(crate) fn restore_names(variables: &mut [Variable], text: &str) {
    let comments = text.lines().filter_map(|line| serde_json::from_str::<Originals>(line.strip_prefix(PREFIX)?).ok());
    let comments: BTreeMap<String, Originals> = comments.map(|it| (it.id.clone(), it)).collect();
    for Variable { name, states, .. } in variables.iter_mut() {
        rename(states.iter_mut().collect(), |state| comments.get(name)?.states.get(state));
    }
    rename(variables.iter_mut().map(|variable| &mut variable.name).collect(), |id| Some(&comments.get(id)?.name));
}

/// Changes none of the names if two would become the same.
fn rename<'a>(names: Vec<&mut String>, original: impl Fn(&str) -> Option<&'a String>) {
    let restored = |name: &String| composed(original(name).filter(|it| !it.is_empty()).unwrap_or(name)).into_owned();
    let restored = names.iter().map(|name| restored(name)).collect_vec();
    if restored.iter().all_unique() {
        names.into_iter().zip(restored).for_each(|(name, restored)| *name = restored);
    }
}
