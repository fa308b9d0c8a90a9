//! Beliefs and hard knowledge, by name.

use std::fmt;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{Belief, Knowledge};

/// What is said of a pair.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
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

    /// The statements, then one for each pair in different tiers. Soft tiers give way to a pair's own statement of
    /// order.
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

    /// The claims by index, at the default strengths. A claim is left out unless its names have two different indices.
    pub fn knowledge(&self, index: impl Fn(&str) -> Option<usize>) -> Knowledge {
        let indices: FxHashMap<_, _> = self.names().map(|name| (name, index(name))).collect();
        let mut knowledge = Knowledge::default();
        for (from, to, claim) in self.claims() {
            let Some((from, to)) = indices[from].zip(indices[to]).filter(|(from, to)| from != to) else { continue };
            match claim {
                Claim::Order(belief) => knowledge.order.push(Belief { from, to, belief }),
                Claim::Edge(belief) => knowledge.edges.push(Belief { from, to, belief }),
                Claim::Before => knowledge.before.push((from, to)),
                Claim::Require => knowledge.require.push((from, to)),
                Claim::Forbid => knowledge.forbid.push((from, to)),
            }
        }
        knowledge
    }

    /// Adds a statement, in place of what was said of the order of that pair, or of that edge.
    pub fn state(&mut self, statement: Statement) {
        self.retract(&statement.from, &statement.to, statement.claim.is_about_order());
        self.statements.push(statement);
    }

    /// Removes what was said of the order of two names, or else of the edge from one to the other.
    pub fn retract(&mut self, from: &str, to: &str, about_order: bool) {
        self.statements.retain(|said| {
            let is_of_pair =
                (said.from == from && said.to == to) || (about_order && said.from == to && said.to == from);
            !is_of_pair || said.claim.is_about_order() != about_order
        });
    }

    /// Removes all that is said of the names that fail a test.
    pub fn retain(&mut self, is_kept: impl Fn(&str) -> bool) {
        self.statements.retain(|said| is_kept(&said.from) && is_kept(&said.to));
        self.tiers.iter_mut().for_each(|tier| tier.retain(|name| is_kept(name)));
        self.tiers.retain(|tier| !tier.is_empty());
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
