//! A study without its rows.

use std::sync::Arc;

use super::{Baseline, Outcome, Setup, Source, Study, Sweep};
use crate::{
    analysis::Disclosure,
    table::{Choices, ColumnChoices, Treatment},
};

impl Study {
    /// The results, with the settings and beliefs that gave them and the table's hash. It holds no row, and no
    /// choice that quotes a cell unless values are disclosed.
    pub fn for_sharing(&self, disclosure: &Disclosure) -> Self {
        let source = self.source.as_ref().map(|source| Source {
            name: if disclosure.names { source.name.clone() } else { source.sha256.chars().take(12).collect() },
            sha256: source.sha256.clone(),
            simulated: source.simulated,
            sheets: None,
        });
        let outcome = |outcome: &Outcome| Outcome {
            table_sha256: outcome.table_sha256.clone(),
            setup: outcome.setup.for_sharing(disclosure),
            rows: outcome.rows,
            imputations: outcome.imputations,
            reason: outcome.reason.clone(),
            notes: outcome.notes.clone(),
            posterior: outcome.posterior.clone(),
        };
        let sweep = |sweep: &Sweep| Sweep {
            table_sha256: sweep.table_sha256.clone(),
            setup: sweep.setup.for_sharing(disclosure),
            runs: sweep.runs.clone(),
        };
        Self {
            source,
            setup: self.result.as_ref().map_or(&self.setup, |result| &result.setup).for_sharing(disclosure),
            known_graph: self.known_graph.clone(),
            threshold: self.threshold,
            result: self.result.as_deref().map(outcome).map(Arc::new),
            baseline: self.matching_baseline().map(|baseline| Arc::new(Baseline(outcome(baseline)))),
            sweep: self.matching_sweep().map(sweep).map(Arc::new),
            inspection: Default::default(),
        }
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
