//! Reads rules in capa's format.

mod command;
mod feature;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub(super) use self::feature::Feature;
use super::{
    attack,
    yaml::{self, Yaml},
};
use crate::limits;

/// What is wrong with a file of rules.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct RuleError {
    /// Counted from 1.
    pub line: usize,
    /// What is wrong there.
    pub cause: String,
}

impl RuleError {
    pub(super) fn at(line: usize, cause: impl ToString) -> Self {
        Self { line, cause: cause.to_string() }
    }
}

/// The text of a file whose rules are all sound.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RuleFile {
    /// The names of its rules.
    pub names: Vec<String>,
    /// Its YAML.
    pub text: String,
}

impl RuleFile {
    /// Whether a text starts as a rule does. A manual that quotes one does not.
    pub fn is_one(text: &str) -> bool {
        let mut lines = text
            .split(['\n', '\r'])
            .map(str::trim)
            .filter(|line| !matches!(*line, "" | "---") && !line.starts_with('#'));
        lines.next().is_some_and(|line| line.split('#').next().is_some_and(|line| line.trim_end() == "rule:"))
    }

    /// Checks the rules of a file, one a YAML document.
    pub fn new(text: &str) -> Result<Self, RuleError> {
        limits::RULE_MEGABYTES.check(limits::megabytes(text.len() as u64)).map_err(|error| RuleError::at(1, error))?;
        let rules = parse(text)?;
        if let Some(again) = rules.iter().duplicates_by(|rule| &rule.meta.name).next() {
            return Err(RuleError::at(again.line, format!("an earlier rule is named \"{}\" too", again.meta.name)));
        }
        Ok(Self { names: rules.into_iter().map(|rule| rule.meta.name).collect(), text: text.to_owned() })
    }

    /// Whether any of its rules may `match` another. The word in a comment or a string counts too.
    pub fn refers_to_rules(&self) -> bool {
        self.text.contains("match")
    }
}

/// How much of a sample a statement looks at. Code and runs have their own names for the same levels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    /// An instruction, or a call.
    Step,
    /// A basic block, or a span of calls.
    Block,
    Thread,
    /// A function, or a process.
    Unit,
    File,
}

impl Level {
    pub const COUNT: usize = Self::File as usize + 1;
}

/// A rule's level in code, and in a run.
pub(super) type Scopes = [Option<Level>; 2];

const SCOPES: [&[(&str, Level)]; 2] = [
    &[("instruction", Level::Step), ("basic block", Level::Block), ("function", Level::Unit), ("file", Level::File)],
    &[
        ("call", Level::Step),
        ("span of calls", Level::Block),
        ("thread", Level::Thread),
        ("process", Level::Unit),
        ("file", Level::File),
    ],
];

fn level(flavour: usize, name: &str) -> Option<Level> {
    SCOPES[flavour].iter().find(|(known, _)| *known == name).map(|(_, level)| *level)
}

#[derive(Default)]
pub(super) struct Meta {
    pub name: String,
    pub namespace: String,
    /// Whether it is only a part of other rules.
    pub is_hidden: bool,
    pub tactic: String,
    pub techniques: Vec<String>,
    pub tasks: Vec<String>,
    /// The ids by which a report states this very behaviour.
    pub stated_by: Vec<String>,
}

pub(super) struct Rule {
    line: usize,
    pub meta: Meta,
    pub scopes: Scopes,
    pub statement: Statement,
}

pub(super) enum Statement {
    /// `and`, `or`, `optional` and `N or more`.
    AtLeast(usize, Vec<Statement>),
    Not(Box<Statement>),
    /// A feature, how it is quoted as evidence, and in how many places it must occur.
    Count(Feature, String, [u32; 2]),
    Within(Scopes, Box<Statement>),
}

pub(super) fn parse(text: &str) -> Result<Vec<Rule>, RuleError> {
    yaml::documents(text)?.iter().filter(|document| !document.items().is_empty()).map(rule).collect()
}

fn rule(document: &Yaml) -> Result<Rule, RuleError> {
    let field = |of: &'_ Yaml, key: &str| of.error(format!("\"{key}\" is missing here"));
    if let Some(second) = document.entries().filter(|(key, _)| *key == "rule").nth(1) {
        return Err(RuleError::at(
            second.1.line.saturating_sub(1).max(1),
            "a second rule starts here; put a line of --- before it",
        ));
    }
    let rule = document.get("rule").ok_or_else(|| field(document, "rule"))?;
    let [meta, features] = ["meta", "features"].map(|key| rule.get(key).ok_or_else(|| field(rule, key)));
    let (meta, features) = (meta?, features?);
    let name = meta.texts("name").next().ok_or_else(|| field(meta, "name"))?.to_owned();
    let given = meta.get("scopes").ok_or_else(|| field(meta, "scopes"))?;
    let mut scopes = [None; 2];
    for (flavour, key) in ["static", "dynamic"].into_iter().enumerate() {
        let scope = given.get(key).ok_or_else(|| field(given, key))?;
        let name = scope.text().unwrap_or_default();
        scopes[flavour] = level(flavour, name);
        if scopes[flavour].is_none() && name != "unsupported" {
            let known = SCOPES[flavour].iter().map(|(name, _)| name).join(", ");
            return Err(scope.error(format!("the {key} scope must be one of {known} or unsupported")));
        }
    }
    let [only] = features.items() else {
        return Err(features.error("\"features\" must hold one statement; put several under \"and\" or \"or\""));
    };

    let namespace = meta.texts("namespace").next().unwrap_or_default().to_owned();
    let top = namespace.split('/').next().unwrap_or_default();
    // An entry reads `Tactic::Technique [ID]`, or is the id alone.
    let id = |entry: &str| entry.rsplit('[').next().unwrap_or(entry).trim_end_matches(']').trim().to_owned();
    if let Some((wrong, entries)) =
        meta.texts("att&ck").map(id).find(|id| !attack::is_possible(id)).zip(meta.get("att&ck"))
    {
        return Err(entries.error(format!("\"{wrong}\" is no id of an ATT&CK technique, as T1055 and T1055.012 are")));
    }
    let techniques = meta.texts("att&ck").map(id).map(|id| attack::current(&id).to_owned()).unique().collect_vec();
    let stated = meta.texts("att&ck").find_map(|entry| attack::tactic_named(entry.split_once("::")?.0));
    let tactic = stated.or_else(|| attack::tactic_named(top)).or_else(|| attack::tactic_of(techniques.first()?));
    let owned = |key| meta.texts(key).map(str::to_owned).collect();
    let meta = Meta {
        name,
        is_hidden: top == "internal" || meta.texts("lib").any(|value| value.eq_ignore_ascii_case("true")),
        tactic: tactic.filter(|_| top != "operations").unwrap_or_default().to_owned(),
        tasks: owned("stemma/tasks"),
        stated_by: owned("stemma/stated-by"),
        namespace,
        techniques,
    };
    Ok(Rule { line: document.line, meta, scopes, statement: statement(only, scopes)? })
}

fn statement(item: &Yaml, scopes: Scopes) -> Result<Statement, RuleError> {
    let Ok((key, value)) = item.entries().filter(|(key, _)| *key != "description").exactly_one() else {
        return Err(item.error("each item must be one statement or feature, such as \"api: CreateFile\""));
    };
    let children = |scopes| {
        let is_remark = |item: &&Yaml| item.entries().map(|(key, _)| key).eq(["description"]);
        let children = value.items().iter().filter(|item| !is_remark(item));
        let children: Vec<_> = children.map(|child| statement(child, scopes)).try_collect()?;
        if children.is_empty() { Err(item.error(format!("\"{key}\" has nothing under it"))) } else { Ok(children) }
    };
    let all = |children: Vec<Statement>| Statement::AtLeast(children.len(), children);
    let only = |children: Vec<Statement>| match <[Statement; 1]>::try_from(children) {
        Ok([only]) => Ok(Box::new(only)),
        Err(several) if key == "instruction" => Ok(Box::new(all(several))),
        Err(_) => Err(item.error(format!("\"{key}\" must hold one statement"))),
    };
    let inner = [0, 1].map(|flavour| level(flavour, key).filter(|level| *level != Level::File));
    Ok(match key {
        "and" => all(children(scopes)?),
        "or" => Statement::AtLeast(1, children(scopes)?),
        "optional" => Statement::AtLeast(0, children(scopes)?),
        "not" => Statement::Not(only(children(scopes)?)?),
        _ if inner != [None; 2] => {
            if inner[0] > scopes[0] || inner[1] > scopes[1] {
                return Err(item.error(format!("\"{key}\" is wider than the scope around it")));
            }
            Statement::Within(inner, only(children(inner)?)?)
        }
        _ => match key.strip_suffix(" or more").and_then(|count| count.parse().ok()) {
            Some(count) => Statement::AtLeast(count, children(scopes)?),
            None => {
                let text = value.text().ok_or_else(|| item.error(format!("\"{key}\" must have one value")))?;
                let remark = item.get("description").and_then(Yaml::text);
                feature::read(key, text, remark, scopes).map_err(|cause| item.error(cause))?
            }
        },
    })
}
