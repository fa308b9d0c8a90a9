//! Knowledge about order and edges, by name: a CSV of `kind,from,to,belief`, or of `variable,tier`.

mod write;

use std::{collections::BTreeMap, fmt};

use itertools::Itertools;
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use write::{Format, WriteError, write};

use super::{
    ReadError,
    grid::{Grid, Selection, fold},
};
use crate::limits;

/// What is said of a pair.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Claim {
    /// The belief, from 0 to 1, that `from` comes before `to`. The reverse gets the rest, unless it is stated too.
    Order(f64),
    /// The belief, from 0 to 1, in the edge `from` → `to`.
    Edge(f64),
    /// `from` must come before `to`.
    Before,
    /// The edge must be there.
    Require,
    /// The edge must not be there.
    Forbid,
}

impl Claim {
    /// Its word in the `kind` column.
    pub fn kind(self) -> &'static str {
        match self {
            Self::Order(_) => "order",
            Self::Edge(_) => "edge",
            Self::Before => "before",
            Self::Require => "require",
            Self::Forbid => "forbid",
        }
    }

    /// The belief of a soft claim.
    pub fn belief(self) -> Option<f64> {
        match self {
            Self::Order(belief) | Self::Edge(belief) => Some(belief),
            Self::Before | Self::Require | Self::Forbid => None,
        }
    }

    /// Whether it is about order, and not about an edge.
    pub fn is_about_order(self) -> bool {
        matches!(self, Self::Order(_) | Self::Before)
    }
}

/// One claim about one ordered pair.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Statement {
    /// The earlier one, or the parent.
    pub from: String,
    /// The later one, or the child.
    pub to: String,
    /// What is said.
    pub claim: Claim,
    /// Its line in the file that it came from, if any.
    pub line: Option<u32>,
}

impl Statement {
    /// A statement that comes from no file.
    pub fn new(from: &str, to: &str, claim: Claim) -> Self {
        Self { from: from.to_owned(), to: to.to_owned(), claim, line: None }
    }
}

impl fmt::Display for Statement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { from, to, .. } = self;
        match self.claim {
            Claim::Order(belief) => write!(f, "{from} before {to}, with belief {belief}"),
            Claim::Edge(belief) => write!(f, "{from} → {to}, with belief {belief}"),
            Claim::Before => write!(f, "{from} must come before {to}"),
            Claim::Require => write!(f, "{from} → {to} is required"),
            Claim::Forbid => write!(f, "{from} → {to} is forbidden"),
        }
    }
}

/// Statements and tiers, by name. All that they leave unsaid has belief 0.5.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Priors {
    /// Claims about single pairs.
    pub statements: Vec<Statement>,
    /// Groups of names, earliest first. A name is in at most one.
    pub tiers: Vec<Vec<String>>,
    /// Whether the tiers must hold. If not, each pair in different tiers has belief 1.
    pub hard_tiers: bool,
}

impl Priors {
    /// Whether nothing is stated.
    pub fn is_empty(&self) -> bool {
        self.statements.is_empty() && self.tiers.iter().all(Vec::is_empty)
    }

    /// Every name, once.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let stated = self.statements.iter().flat_map(|statement| [&statement.from, &statement.to]);
        stated.chain(self.tiers.iter().flatten()).map(String::as_str).unique()
    }

    /// The same knowledge with each name replaced.
    pub fn renamed(&self, mut rename: impl FnMut(&str) -> String) -> Self {
        let mut priors = self.clone();
        let stated = priors.statements.iter_mut().flat_map(|statement| [&mut statement.from, &mut statement.to]);
        stated.chain(priors.tiers.iter_mut().flatten()).for_each(|name| *name = rename(name));
        priors
    }

    /// The statements, then one for each pair in different tiers. Soft tiers give way to a pair's own statement of order.
    pub fn pairwise(&self) -> Vec<Statement> {
        let implied = self.implied().map(|(from, to, claim)| Statement::new(from, to, claim));
        self.statements.iter().cloned().chain(implied).collect()
    }

    /// The same as [`Self::pairwise`], without a copy of each name.
    pub fn claims(&self) -> impl Iterator<Item = (&str, &str, Claim)> {
        self.statements.iter().map(|said| (said.from.as_str(), said.to.as_str(), said.claim)).chain(self.implied())
    }

    fn implied(&self) -> impl Iterator<Item = (&str, &str, Claim)> {
        let ordered = self.statements.iter().filter(|statement| !self.hard_tiers && statement.claim.is_about_order());
        let ordered: FxHashSet<_> = ordered.flat_map(|said| [(&said.from, &said.to), (&said.to, &said.from)]).collect();
        let claim = if self.hard_tiers { Claim::Before } else { Claim::Order(1.0) };
        let later = |tier: usize| self.tiers[tier + 1..].iter().flatten();
        let pairs = (0..self.tiers.len()).flat_map(move |tier| self.tiers[tier].iter().cartesian_product(later(tier)));
        pairs.filter(move |pair| !ordered.contains(pair)).map(move |(from, to)| (from.as_str(), to.as_str(), claim))
    }

    /// Adds other knowledge. Its tiers, if it has any, replace these, and so does what it says of the same pair.
    pub fn merge(&mut self, other: Self) {
        let subject =
            |statement: &Statement| (statement.claim.is_about_order(), statement.from.clone(), statement.to.clone());
        let replaced: FxHashSet<_> = other.statements.iter().map(subject).collect();
        self.statements.retain(|statement| !replaced.contains(&subject(statement)));
        self.statements.extend(other.statements);
        if !other.tiers.is_empty() {
            (self.tiers, self.hard_tiers) = (other.tiers, other.hard_tiers);
        }
    }
}

/// Reads a priors or a tiers file, or gives `None` for a grid with other columns.
pub fn read(grid: &Grid) -> Result<Option<Priors>, ReadError> {
    let statements = grid.select([&["kind"], &["from"], &["to"]]).filter(|selection| selection.others() <= 3);
    let tiers = grid.select([&["variable", "sample", "node"], &["tier"]]).filter(|selection| selection.others() <= 1);
    let priors = match (statements, tiers) {
        (Some(selection), _) => Priors { statements: read_statements(&selection)?, ..Priors::default() },
        (_, Some(selection)) => Priors { tiers: read_tiers(&selection)?, ..Priors::default() },
        _ => return Ok(None),
    };
    Ok(Some(priors))
}

fn read_statements(selection: &Selection<3>) -> Result<Vec<Statement>, ReadError> {
    let beliefs = selection.optional(&["belief"]);
    let mut statements = Vec::new();
    let mut earlier = BTreeMap::new();
    for record in selection.records() {
        let refuse = |cause: String| ReadError::at_line(record.line, cause);
        limits::STATEMENTS.check(statements.len() + 1)?;
        let [kind, from, to] = record.cells;
        let belief = beliefs.map_or("", |column| column.cell(record.row));
        let claim = read_claim(kind, belief).map_err(refuse)?;
        if from.is_empty() || to.is_empty() || from == to {
            return Err(refuse("\"from\" and \"to\" must be two different names".to_owned()));
        }
        match earlier.insert((claim.kind(), from, to), (claim, record.line)) {
            None => statements.push(Statement { line: Some(record.line as u32), ..Statement::new(from, to, claim) }),
            Some((same, _)) if same == claim => {}
            Some((_, line)) => return Err(refuse(format!("line {line} gives \"{from}\" and \"{to}\" another belief"))),
        }
    }
    Ok(statements)
}

fn read_claim(kind: &str, belief: &str) -> Result<Claim, String> {
    let soft = || match read_number(belief) {
        Some(number) if (0.0..=1.0).contains(&number) => Ok(number),
        _ if belief.is_empty() => Err(format!("\"{kind}\" needs a number from 0 to 1 in the \"belief\" column")),
        _ => Err(format!("the belief \"{belief}\" is not a number from 0 to 1")),
    };
    match fold(kind).as_str() {
        "order" => soft().map(Claim::Order),
        "edge" => soft().map(Claim::Edge),
        "before" => Ok(Claim::Before),
        "require" | "required" => Ok(Claim::Require),
        "forbid" | "forbidden" => Ok(Claim::Forbid),
        _ => Err(format!("the kind \"{kind}\" is none of order, edge, before, require and forbid")),
    }
}

/// Beliefs and tiers are small, so a comma is always a decimal mark.
fn read_number(text: &str) -> Option<f64> {
    let (digits, scale) = text.strip_suffix('%').map_or((text, 1.0), |digits| (digits.trim_end(), 100.0));
    digits.replace(',', ".").parse::<f64>().ok().filter(|number| number.is_finite()).map(|number| number / scale)
}

fn read_tiers(selection: &Selection<2>) -> Result<Vec<Vec<String>>, ReadError> {
    let mut members = Vec::new();
    let mut earlier = BTreeMap::new();
    for record in selection.records().filter(|record| !record.cells[1].is_empty()) {
        let refuse = |cause: String| ReadError::at_line(record.line, cause);
        let [name, tier] = record.cells;
        let number = read_number(tier.to_lowercase().trim_start_matches("tier").trim_start()).ok_or_else(|| {
            refuse(format!("the tier \"{tier}\" is not a number; number the tiers from the earliest"))
        })?;
        match earlier.insert(name, (number, record.line)) {
            _ if name.is_empty() => return Err(refuse("this row has a tier and no name".to_owned())),
            None => members.push((number, name.to_owned())),
            Some((same, _)) if same == number => {}
            Some((_, line)) => return Err(refuse(format!("line {line} puts \"{name}\" in another tier"))),
        }
        limits::TIERED.check(members.len())?;
    }
    members.sort_by(|(first, _), (second, _)| first.total_cmp(second));
    let tiers = members.chunk_by(|(first, _), (second, _)| first == second);
    Ok(tiers.map(|tier| tier.iter().map(|(_, name)| name.clone()).collect()).collect())
}
