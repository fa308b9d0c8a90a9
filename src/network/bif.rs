//! Writes BIF in the narrow dialect that both pgmpy and pyAgrum read.

use std::collections::BTreeSet;

use itertools::Itertools;
use regex_lite::Regex;

use super::{Network, Variable, originals};

const KEYWORDS: [&str; 8] = ["network", "variable", "probability", "property", "type", "discrete", "table", "default"];
/// pyAgrum refuses a variable with one state, so it gets this second one, which never occurs.
const NEVER: &str = "never_seen";

/// A network as a BIF file.
#[derive(Clone, Debug, PartialEq)]
pub struct Bif {
    /// The file.
    pub text: String,
    /// The names that the format does not allow, each with what stands for it.
    pub renamed: Vec<(String, String)>,
}

impl Bif {
    /// What to tell the user of the names that were changed, if any were.
    pub fn note(&self) -> Option<String> {
        let examples = self.renamed.iter().take(3).map(|(old, new)| format!("\"{old}\" as {new}")).join(", ");
        let count = self.renamed.len();
        (count > 0).then(|| {
            format!(
                "BIF takes only plain names, so {count} had to be spelt otherwise: {examples}. Stemma reads the \
                 originals back from the file's comments."
            )
        })
    }
}

/// A name in ASCII letters, digits and `_.-` that starts with no digit.
fn identifier(name: &str) -> String {
    let mut spelt = String::new();
    for character in name.replace("<=", "≤").replace(">=", "≥").chars() {
        match character {
            'a'..='z' | 'A'..='Z' | '0'..='9' | '_' | '.' | '-' => spelt.push(character),
            '<' => spelt += "lt",
            '>' => spelt += "gt",
            '≤' => spelt += "le",
            '≥' => spelt += "ge",
            '+' => spelt += "plus",
            _ if character.is_alphanumeric() => spelt += &format!("u{:04x}", u32::from(character)),
            _ => spelt.push('_'),
        }
    }
    if KEYWORDS.contains(&spelt.as_str())
        || !spelt.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
    {
        spelt.insert(0, '_');
    }
    spelt
}

/// Names that stay distinct once they are spelt, and compared by `key`. One that needs no change keeps its spelling.
fn distinct(names: &[String], spell: impl Fn(&str) -> String, key: fn(&str) -> String) -> Vec<String> {
    let mut spelt = names.iter().map(|name| spell(name)).collect_vec();
    let mut taken = BTreeSet::new();
    for index in (0..names.len()).sorted_by_key(|&index| spelt[index] != names[index]) {
        let stem = spelt[index].clone();
        for number in 2.. {
            if taken.insert(key(&spelt[index])) {
                break;
            }
            spelt[index] = format!("{stem}_{number}");
        }
    }
    spelt
}

impl Network {
    /// The network as BIF, with every digit of its probabilities.
    pub fn to_bif(&self) -> Bif {
        // pgmpy takes "table1" or "defaulted" in a heading for a keyword and a number, and ignores letter case.
        let keyword = Regex::new("(table|default)([0-9eE.-])").expect("the pattern is valid");
        let spell = |name: &str| keyword.replace_all(&identifier(name), "${1}_$2").into_owned();
        let names = distinct(&self.names(), spell, str::to_lowercase);
        let spell = |state: &str| {
            if state.parse::<i32>().is_ok() && !state.starts_with('+') { state.to_owned() } else { identifier(state) }
        };
        let states = self.0.iter().map(|variable| {
            let padded = variable.states.iter().cloned().pad_using(2, |_| NEVER.to_owned());
            distinct(&padded.collect_vec(), spell, str::to_owned)
        });
        let states = states.collect_vec();

        let mut text = "network stemma {\n}\n".to_owned();
        for (name, states) in names.iter().zip(&states) {
            text +=
                &format!("variable {name} {{\n  type discrete [ {} ] {{ {} }};\n}}\n", states.len(), states.join(", "));
        }
        for (child, Variable { parents, .. }) in self.0.iter().enumerate() {
            let given = parents.iter().map(|&parent| &names[parent]).join(", ");
            text +=
                &format!("probability ( {}{}{given} ) {{\n", names[child], if parents.is_empty() { "" } else { " | " });
            for condition in parents.iter().map(|&parent| 0..states[parent].len()).multi_cartesian_product() {
                let state_of = |parent: usize| {
                    let place = parents.iter().position(|&other| other == parent).expect("it is a parent");
                    condition[place].min(self.0[parent].states.len() - 1)
                };
                let row = self.row(child, state_of).iter().pad_using(2, |_| &0.0);
                let numbers = row.map(|probability| format!("{:?}", probability.abs())).join(", ");
                let label = parents.iter().zip(&condition).map(|(&parent, &state)| &states[parent][state]).join(", ");
                text += &if parents.is_empty() {
                    format!("  table {numbers};\n")
                } else {
                    format!("  ({label}) {numbers};\n")
                };
            }
            text += "}\n";
        }
        let written = self.0.iter().zip(&names).zip(&states);
        text.extend(
            written.clone().filter_map(|((variable, name), states)| originals::comment(variable, name, states)),
        );
        let pairs = written.flat_map(|((variable, name), states)| {
            [(&variable.name, name)].into_iter().chain(variable.states.iter().zip(states))
        });
        let renamed = pairs.filter(|(old, new)| old != new).unique().map(|(old, new)| (old.clone(), new.clone()));
        Bif { renamed: renamed.collect(), text }
    }
}
