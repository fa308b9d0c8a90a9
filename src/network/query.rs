//! Exact marginals, by two passes over the tree of cliques that eliminating the variables makes (Lauritzen and
//! Spiegelhalter, 1988).

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    Evidence, Network, combinations,
    factor::{Factor, walk},
};
use crate::limits::{self, OverLimit};

/// Impossible evidence of up to this many observations is searched for the few that conflict.
const MOST_SUSPECTS: usize = 12;

/// What a network says, given evidence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    /// For each variable, the probability of each state.
    pub marginals: Vec<Vec<f64>>,
    /// The natural log of the probability of the evidence.
    pub log_evidence: f64,
}

impl Answer {
    /// The probability of the evidence to three figures, however small it is.
    pub fn likelihood(&self) -> String {
        let exponent = self.log_evidence / std::f64::consts::LN_10;
        match exponent.floor() {
            power if power >= -4.0 => format!("{:.*}", (2.0 - power) as usize, libm::exp(self.log_evidence)),
            power => format!("{:.2}e{power}", libm::exp10(exponent - power)),
        }
    }
}

/// Why a query has no answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, thiserror::Error)]
#[serde(rename_all = "kebab-case")]
pub enum QueryError {
    /// The evidence has probability zero. Holds observations that conflict.
    #[error("this evidence is impossible: the network never has {}", .0.join(" together with "))]
    Impossible(Vec<String>),
    /// The cliques are too large. Holds the limit.
    #[error(
        "this network is too dense to query exactly: {0}. Evidence on well-connected variables, or fewer parents, makes it simpler"
    )]
    TooDense(String),
}

impl From<OverLimit> for QueryError {
    fn from(limit: OverLimit) -> Self {
        Self::TooDense(limit.to_string())
    }
}

/// The cliques after the first pass.
struct Tree {
    /// In order of elimination. A clique's first variable is the one that it eliminates.
    cliques: Vec<Factor>,
    /// The clique that each one sent its message to, if any, and that message.
    messages: Vec<(Option<usize>, Factor)>,
    log_evidence: f64,
}

impl Network {
    /// The distribution of every variable, given evidence that the network [admits](Self::admits).
    pub fn query(&self, evidence: &Evidence) -> Result<Answer, QueryError> {
        let Tree { mut cliques, messages, log_evidence } = self.collect(evidence)?;
        if log_evidence == f64::NEG_INFINITY {
            drop((cliques, messages));
            return Err(QueryError::Impossible(self.observations(&self.conflict(evidence))));
        }
        let certain = |(index, variable): (usize, &super::Variable)| {
            let seen = evidence.get(&index).copied().unwrap_or(0);
            (0..variable.states.len()).map(|state| f64::from(state == seen)).collect()
        };
        let mut marginals: Vec<Vec<f64>> = self.0.iter().enumerate().map(certain).collect();
        for (index, (receiver, sent)) in messages.iter().enumerate().rev() {
            if let Some(receiver) = *receiver {
                let mut reply = cliques[receiver].marginal(&sent.scope);
                reply.divide(sent);
                cliques[index].multiply(&reply);
            }
            let own = cliques[index].marginal(&cliques[index].scope[..1]);
            let total = own.marginal(&[]).logs[0];
            marginals[own.scope[0].0] = own.logs.iter().map(|log| libm::exp(log - total).min(1.0)).collect();
        }
        Ok(Answer { marginals, log_evidence: log_evidence.min(0.0) })
    }

    /// Drops each observation without which the rest are still impossible.
    fn conflict(&self, evidence: &Evidence) -> Evidence {
        let mut conflict = evidence.clone();
        for (variable, &state) in evidence.iter().filter(|_| evidence.len() <= MOST_SUSPECTS) {
            conflict.remove(variable);
            if !self.collect(&conflict).is_ok_and(|tree| tree.log_evidence == f64::NEG_INFINITY) {
                conflict.insert(*variable, state);
            }
        }
        conflict
    }

    /// The table of `child`, cut down to the evidence. A variable with one state counts as seen.
    fn factor(&self, child: usize, evidence: &Evidence) -> Factor {
        let variable = &self.0[child];
        let family =
            variable.parents.iter().chain([&child]).map(|&member| (member, self.0[member].states.len())).collect_vec();
        let start = family.iter().fold(0, |cell, (member, size)| cell * size + evidence.get(member).unwrap_or(&0));
        let open = family.iter().copied().filter(|(member, size)| *size > 1 && !evidence.contains_key(member));
        let mut factor = Factor::ones(open.collect());
        walk(&factor.scope, &family, |cell, source| factor.logs[cell] = libm::log(variable.table[start + source]));
        factor
    }

    fn collect(&self, evidence: &Evidence) -> Result<Tree, OverLimit> {
        let factors = (0..self.0.len()).map(|child| self.factor(child, evidence)).collect_vec();
        let scopes = eliminate(&factors)?;
        let turn: BTreeMap<usize, usize> = scopes.iter().enumerate().map(|(turn, scope)| (scope[0].0, turn)).collect();
        let mut cliques = scopes.into_iter().map(Factor::ones).collect_vec();
        let mut log_evidence = 0.0;
        // A factor goes to the clique of the first of its variables to be eliminated, which has all the others.
        let mut deliver = |cliques: &mut [Factor], factor: &Factor| {
            let receiver = factor.scope.iter().map(|(variable, _)| turn[variable]).min();
            match receiver {
                Some(receiver) => cliques[receiver].multiply(factor),
                None => log_evidence += factor.logs[0],
            }
            receiver
        };
        for factor in &factors {
            deliver(&mut cliques, factor);
        }
        let mut messages = Vec::new();
        for index in 0..cliques.len() {
            let message = cliques[index].marginal(&cliques[index].scope[1..]);
            messages.push((deliver(&mut cliques, &message), message));
        }
        Ok(Tree { cliques, messages, log_evidence })
    }
}

/// The cliques made by always eliminating the variable that adds the fewest links, each with that variable first.
fn eliminate(factors: &[Factor]) -> Result<Vec<Vec<(usize, usize)>>, OverLimit> {
    type Links = BTreeMap<(usize, usize), BTreeSet<(usize, usize)>>;
    fn join(links: &mut Links, members: &[(usize, usize)]) {
        for member in members {
            links.entry(*member).or_default().extend(members.iter().filter(|other| *other != member));
        }
    }
    let mut links = Links::new();
    factors.iter().for_each(|factor| join(&mut links, &factor.scope));
    let (mut cliques, mut room) = (Vec::new(), limits::CLIQUE_ENTRIES.most);
    while !links.is_empty() {
        let costs = links.iter().filter_map(|(variable, others)| {
            // Every variable here has two states or more, so 64 of them are already too many.
            let size = combinations(others.iter().take(64).chain([variable]).map(|(_, size)| *size));
            let unlinked = || others.iter().array_combinations().filter(|[one, other]| !links[*one].contains(*other));
            (size <= room).then(|| (unlinked().count(), size, *variable))
        });
        let (_, size, variable) = costs.min().ok_or_else(|| limits::CLIQUE_ENTRIES.exceeded())?;
        room -= size;
        let others = links.remove(&variable).into_iter().flatten().collect_vec();
        join(&mut links, &others);
        for other in &others {
            links.entry(*other).or_default().remove(&variable);
        }
        cliques.push([variable].into_iter().chain(others).collect());
    }
    Ok(cliques)
}
