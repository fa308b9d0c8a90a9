//! From beliefs by name to the engine's knowledge, and what each belief amounts to.

use std::{collections::BTreeMap, fmt};

use itertools::Itertools;

use super::{Discovery, Error, Setup};
use crate::{
    beliefs::{Claim, Contradiction, Knowledge, Odds, Stance, Statement, stances},
    discovery, limits,
    table::Names,
};

/// A belief is overruled only if the contrary is this probable.
const SURE: f64 = 0.9;

/// Beliefs about a table's variables.
#[derive(Clone, Debug, PartialEq)]
pub struct Resolved {
    /// The beliefs, by the variables' positions.
    pub knowledge: Knowledge,
    /// Tells of beliefs about columns that are set aside.
    pub note: Option<String>,
}

impl Setup {
    /// Refuses a name that is no column, and passes over beliefs about columns that are not among the variables.
    pub fn resolve(&self, columns: &[String], variables: &[String]) -> Result<Resolved, Error> {
        let (all, used) = (Names::new(columns), variables.iter().zip(0..).collect::<BTreeMap<_, usize>>());
        let mut aside = Vec::new();
        for name in self.priors.names() {
            let column = all.find(name).map_err(|unknown| {
                let first =
                    self.priors.statements.iter().find(|statement| statement.from == name || statement.to == name);
                Error::Name { line: first.and_then(|statement| statement.line), name: unknown }
            })?;
            if !used.contains_key(&column.to_owned()) {
                aside.push(column);
            }
        }
        let positions = columns.iter().map(|column| used.get(column).copied()).collect_vec();
        let mut knowledge = self.knowledge(|name| positions[all.position(name)?]);
        // What must precede a column that is set aside still precedes what must follow it.
        let hard =
            self.priors.statements.iter().filter(|statement| matches!(statement.claim, Claim::Before | Claim::Require));
        let later = hard
            .filter_map(|statement| Some((all.position(&statement.from)?, all.position(&statement.to)?)))
            .into_group_map();
        for (column, from) in positions.iter().enumerate().filter_map(|(column, position)| Some((column, (*position)?)))
        {
            let (mut passed, mut next) = (vec![column], 0);
            while let Some(&through) = passed.get(next) {
                for &reached in later.get(&through).into_iter().flatten() {
                    match positions[reached] {
                        Some(to) if through != column => knowledge.before.push((from, to)),
                        None if !passed.contains(&reached) => passed.push(reached),
                        _ => {}
                    }
                }
                next += 1;
            }
        }
        let note = (!aside.is_empty()).then(|| {
            format!("Beliefs about columns that are set aside play no part: {}.", aside.iter().unique().join(", "))
        });
        Ok(Resolved { knowledge, note })
    }

    /// The beliefs whose names both have a position.
    pub(super) fn knowledge(&self, position: impl Fn(&str) -> Option<usize>) -> Knowledge {
        let (order_strength, edge_strength) = (self.order_strength, self.edge_strength);
        Knowledge { order_strength, edge_strength, ..self.priors.knowledge(position) }
    }

    /// The beliefs among their own names, which needs no table.
    fn own_knowledge(&self) -> (Vec<String>, Knowledge) {
        let names = self.priors.names().map(str::to_owned).collect_vec();
        let positions: BTreeMap<&str, usize> = self.priors.names().zip(0..).collect();
        (names, self.knowledge(|name| positions.get(name).copied()))
    }

    /// Refuses hard knowledge that contradicts itself, and beliefs and strengths that are out of range.
    pub(super) fn check_beliefs(&self) -> Result<(), Error> {
        let tiered = || self.priors.tiers.iter().flatten();
        limits::TIERED.check(tiered().count().max(self.priors.tiers.len())).map_err(discovery::Error::from)?;
        if let Some(name) = tiered().duplicates().next() {
            return Err(Error::Invalid(format!("\"{name}\" is in two tiers")));
        }
        if let Some(statement) = self.priors.statements.iter().find(|statement| statement.from == statement.to) {
            return Err(Error::Invalid(format!(
                "a belief needs two variables, and one names \"{}\" twice",
                statement.from
            )));
        }
        let (names, knowledge) = self.own_knowledge();
        Ok(knowledge.check(&names).map_err(discovery::Error::from)?)
    }

    /// A cycle among the orders and edges that the beliefs favour, if there is one. Soft beliefs may hold one: they
    /// then pull against each other.
    pub fn tension(&self) -> Option<Vec<String>> {
        let (names, mut knowledge) = self.own_knowledge();
        let favoured = stances(&knowledge).into_iter().filter(|stance| stance.odds.0 > 0.0);
        knowledge.before.extend(favoured.map(|stance| (stance.from, stance.to)).collect_vec());
        match knowledge.check(&names) {
            Err(Contradiction::Cycle(cycle)) => Some(cycle),
            _ => None,
        }
    }

    /// What kinds of belief there are, as in "and beliefs about order at λ = 2".
    pub(super) fn knowledge_in_words(&self) -> String {
        let has = |is_meant: fn(Claim) -> bool| self.priors.claims().any(|(.., claim)| is_meant(claim));
        let kinds = [
            has(|claim| matches!(claim, Claim::Order(_)))
                .then(|| format!("beliefs about order at λ = {}", self.order_strength)),
            has(|claim| matches!(claim, Claim::Edge(_)))
                .then(|| format!("beliefs about edges at λ′ = {}", self.edge_strength)),
            has(|claim| claim.belief().is_none()).then(|| "hard knowledge".to_owned()),
        ];
        let words = kinds.into_iter().flatten().map(|kind| format!("and {kind}")).join(" ");
        if words.is_empty() { "and no beliefs".to_owned() } else { words }
    }

    /// The odds that each statement gives at these strengths, or `None` for a hard one.
    pub fn odds(&self) -> Vec<Option<Odds>> {
        let statements = &self.priors.statements;
        let order =
            |statement: &Statement| if let Claim::Order(belief) = statement.claim { Some(belief) } else { None };
        let orders: BTreeMap<_, _> = statements
            .iter()
            .filter_map(|statement| Some(((&statement.from, &statement.to), order(statement)?)))
            .collect();
        let odds = |Statement { from, to, claim, .. }: &Statement| match *claim {
            Claim::Order(belief) => Some(Odds::of_order(self.order_strength, belief, orders.get(&(to, from)).copied())),
            Claim::Edge(belief) => Some(Odds::of_edge(self.edge_strength, belief)),
            Claim::Before | Claim::Require | Claim::Forbid => None,
        };
        statements.iter().map(odds).collect()
    }
}

/// What became of a belief.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// The result goes against it, with a probability of 0.9 or more.
    Overruled,
    /// The result more likely than not goes against it, but is not so sure.
    Doubted,
    /// The result more likely than not agrees with it.
    Upheld,
    /// It is about the order of two variables, and neither is likely to be an ancestor of the other.
    Untested,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Overruled => "overruled",
            Self::Doubted => "in doubt",
            Self::Upheld => "upheld",
            Self::Untested => "no bearing",
        })
    }
}

/// A soft belief beside the result.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// The belief.
    pub stance: Stance,
    /// The belief in words, such as "smoke before lung".
    pub words: String,
    /// The probability of the graphs that go against it.
    pub against: f64,
    /// What became of it.
    pub verdict: Verdict,
}

impl Finding {
    /// The prior odds for what its words say.
    pub fn odds(&self) -> Odds {
        Odds(self.stance.odds.0.abs())
    }

    /// Whether the result is sure of the contrary.
    pub fn is_overruled(&self) -> bool {
        self.verdict == Verdict::Overruled
    }
}

impl Discovery {
    /// Each soft belief with what became of it, the most firmly overruled first.
    pub fn findings(&self) -> Vec<Finding> {
        let posterior = &self.posterior;
        let names = &posterior.names;
        let variables = Names::new(names);
        let path = |from, to| {
            posterior.ancestor(from, to).map_or(0.0, |path| path.probability).max(posterior.probability(from, to))
        };
        let finding = |stance: Stance| {
            let Stance { from, to, .. } = stance;
            let edge = posterior.probability(from, to);
            let (words, with, against) = match stance {
                Stance { is_about_order: true, .. } => {
                    (format!("{} before {}", names[from], names[to]), path(from, to), path(to, from))
                }
                Stance { odds: Odds(0.0..), .. } => (format!("{} → {}", names[from], names[to]), edge, 1.0 - edge),
                _ => (format!("no edge {} → {}", names[from], names[to]), 1.0 - edge, edge),
            };
            let verdict = match (with >= 0.5, against > 0.5) {
                (_, true) if against >= SURE => Verdict::Overruled,
                (_, true) => Verdict::Doubted,
                (true, _) => Verdict::Upheld,
                _ => Verdict::Untested,
            };
            Finding { stance, words, against, verdict }
        };
        let findings = stances(&self.setup.knowledge(|name| variables.position(name))).into_iter().map(finding);
        findings
            .sorted_by(|one, other| one.verdict.cmp(&other.verdict).then(other.against.total_cmp(&one.against)))
            .collect()
    }
}
