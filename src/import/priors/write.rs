//! Writes knowledge in the formats that are read here.

use itertools::Itertools;

use crate::{
    beliefs::{Claim, Priors},
    import::tetrad,
    text::cell,
};

/// A kind of priors file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// `kind,from,to,belief`. It can hold everything; tiers are written pair by pair.
    Pairs,
    /// `variable,tier`. It holds soft tiers alone.
    Tiers,
    /// A Tetrad knowledge file. It holds hard tiers, and required and forbidden edges.
    Tetrad,
}

/// The format would lose or change some of the knowledge.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{format} cannot hold {what}; export the beliefs as a priors CSV")]
pub struct WriteError {
    format: &'static str,
    what: String,
}

/// Writes a file that reads back as the same knowledge.
pub fn write(priors: &Priors, format: Format) -> Result<String, WriteError> {
    let tiers = || priors.tiers.iter().filter(|tier| !tier.is_empty());
    match format {
        Format::Pairs => {
            let rows = priors.pairwise().into_iter().map(|statement| {
                let belief = statement.claim.belief().map(|belief| belief.to_string()).unwrap_or_default();
                [statement.claim.kind().to_owned(), statement.from, statement.to, belief]
            });
            Ok(csv(["kind", "from", "to", "belief"], rows))
        }
        Format::Tiers => {
            let refuse = |what| Err(WriteError { format: "A tiers file", what });
            if let Some(statement) = priors.statements.first() {
                return refuse(format!("\"{statement}\""));
            }
            if priors.hard_tiers {
                return refuse("hard tiers".to_owned());
            }
            let numbered = tiers().zip(1..).flat_map(|(tier, number)| tier.iter().map(move |name| (name, number)));
            Ok(csv(["variable", "tier"], numbered.map(|(name, number): (_, u32)| [name.clone(), number.to_string()])))
        }
        Format::Tetrad => {
            let refuse = |what| Err(WriteError { format: "A Tetrad file", what });
            let is_held = |claim| matches!(claim, Claim::Require | Claim::Forbid);
            if let Some(statement) = priors.statements.iter().find(|statement| !is_held(statement.claim)) {
                return refuse(format!("\"{statement}\""));
            }
            if !priors.hard_tiers && tiers().next().is_some() {
                return refuse("soft tiers".to_owned());
            }
            if !priors.names().map(tetrad::spell).all_unique() {
                return refuse("names that differ only in their spaces and dots".to_owned());
            }
            Ok(tetrad::write(priors))
        }
    }
}

fn csv<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in [header.map(str::to_owned)].into_iter().chain(rows) {
        writer.write_record(row.map(|text| cell(&text).into_owned())).expect("rows of one length go to memory");
    }
    String::from_utf8(writer.into_inner().expect("memory takes every byte")).expect("the cells were text")
}
