//! The part of a study that may be passed on.

use std::sync::Arc;

use super::{NamedNetwork, NetworkStudy, QueryResult};
use crate::{
    analysis::{Disclosure, Stored},
    network::QueryError,
};

/// The network and the query. The file's name goes only with `names`, and states from cells only with `values`.
pub(super) fn copy(study: &NetworkStudy, disclosure: &Disclosure) -> NetworkStudy {
    let Some(NamedNetwork { name, sha256, note, has_cell_values, is_simulated, network, .. }) = study.model.as_deref()
    else {
        return NetworkStudy::default();
    };
    let withholds = *has_cell_values && !disclosure.values;
    let model = NamedNetwork {
        name: if disclosure.names || sha256.is_empty() { name.clone() } else { sha256.chars().take(12).collect() },
        sha256: sha256.clone(),
        note: note.clone(),
        has_cell_values: *has_cell_values && !withholds,
        is_simulated: *is_simulated,
        ..NamedNetwork::new(if withholds { network.with_numbered_states() } else { network.clone() })
    };
    let result = study.result.as_ref().map(|result| {
        let answer = match &result.answer {
            // The refusal quotes the states that conflict.
            Err(QueryError::Impossible(_)) if withholds => {
                model.network.query_after(&result.interventions, &result.evidence)
            }
            answer => answer.clone(),
        };
        Stored::of_release(
            QueryResult { evidence: result.evidence.clone(), interventions: result.interventions.clone(), answer },
            result.methods,
        )
    });
    NetworkStudy {
        model: Some(Arc::new(model)),
        evidence: study.evidence.clone(),
        interventions: study.interventions.clone(),
        result,
    }
}
