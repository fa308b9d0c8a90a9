//! Setting a variable, as against seeing it.

use super::{Answer, Evidence, Network, QueryError};

impl Network {
    /// The network in which some variables are set to states that it [admits](Self::admits). Each loses its parents.
    pub fn intervened(&self, interventions: &Evidence) -> Self {
        let mut variables = self.0.clone();
        for (&index, &chosen) in interventions {
            let variable = &mut variables[index];
            variable.parents.clear();
            variable.table = (0..variable.states.len()).map(|state| f64::from(state == chosen)).collect();
        }
        Self(variables)
    }

    /// The distribution of every variable when some are set, and evidence is seen afterwards.
    pub fn query_after(&self, interventions: &Evidence, evidence: &Evidence) -> Result<Answer, QueryError> {
        if interventions.is_empty() {
            return self.query(evidence);
        }
        // What is set is certain, so it can count as seen, which keeps the cliques small.
        let mut known = evidence.clone();
        known.extend(interventions);
        self.intervened(interventions).query(&known)
    }
}
