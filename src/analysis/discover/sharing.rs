//! A study without its rows.

use std::sync::Arc;

use super::{Baseline, DiscoverStudy, Discovery, Setup, Sweep, TableFile};
use crate::{
    analysis::{Disclosure, Stored},
    table::{Choices, ColumnChoices, Treatment},
};

/// The results, with the settings and beliefs that gave them and the table's hash. It holds no row, and no
/// choice that quotes a cell unless values are disclosed.
pub(super) fn copy(study: &DiscoverStudy, disclosure: &Disclosure) -> DiscoverStudy {
    let source = study.source.as_ref().map(|source| TableFile {
        name: if disclosure.names { source.name.clone() } else { source.sha256.chars().take(12).collect() },
        sha256: source.sha256.clone(),
        simulated: source.simulated,
        sheets: None,
    });
    let outcome = |outcome: &Discovery| Discovery {
        table_sha256: outcome.table_sha256.clone(),
        setup: outcome.setup.for_sharing(disclosure),
        rows: outcome.rows,
        imputations: outcome.imputations,
        reason: outcome.reason.clone(),
        notes: outcome.notes.clone(),
        posterior: outcome.posterior.clone(),
        sizes: outcome.sizes.clone(),
    };
    let sweep = |sweep: &Sweep| Sweep {
        table_sha256: sweep.table_sha256.clone(),
        setup: sweep.setup.for_sharing(disclosure),
        runs: sweep.runs.clone(),
    };
    DiscoverStudy {
        source,
        setup: study.result.as_ref().map_or(&study.setup, |result| &result.setup).for_sharing(disclosure),
        known_graph: study.fitting_known_graph().cloned(),
        threshold: study.threshold,
        result: study.result.as_ref().map(|result| Stored::of_release(outcome(result), result.methods)),
        baseline: study.matching_baseline().map(|baseline| Arc::new(Baseline(outcome(baseline)))),
        sweep: study.matching_sweep().map(sweep).map(Arc::new),
        inspection: Default::default(),
    }
}

impl Setup {
    fn for_sharing(&self, disclosure: &Disclosure) -> Self {
        Self {
            choices: if disclosure.values { self.choices.clone() } else { without_values(&self.choices) },
            priors: Arc::clone(&self.priors),
            order_strength: self.order_strength,
            edge_strength: self.edge_strength,
            settings: self.settings.clone(),
        }
    }
}

fn without_values(choices: &Choices) -> Choices {
    let column = |column: &ColumnChoices| ColumnChoices {
        treatment: match &column.treatment {
            Treatment::Declared(_) => Treatment::States,
            Treatment::Scale(_) => Treatment::Scale(Vec::new()),
            // Cuts that began as bins fall on observed values.
            Treatment::Cuts(cuts) => Treatment::Quantiles(cuts.len() + 1),
            other => other.clone(),
        },
        match_case: column.match_case,
        ..ColumnChoices::default()
    };
    Choices {
        sheet: choices.sheet,
        bins: choices.bins,
        decimal_mark: choices.decimal_mark,
        gaps: choices.gaps,
        imputations: choices.imputations,
        columns: choices.columns.iter().map(|(name, choices)| (name.clone(), column(choices))).collect(),
        ..Choices::default()
    }
}
