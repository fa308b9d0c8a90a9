//! A network's probabilities under its evidence, as CSV.

use itertools::Itertools;

use super::ExportError;
use crate::{
    analysis::{Caution, network::NetworkStudy},
    text::cell,
};

pub(super) fn write(study: &NetworkStudy, cautions: &[Caution]) -> Result<Vec<u8>, ExportError> {
    let (model, result) = study.model.as_ref().zip(study.result.as_ref()).ok_or(ExportError::NoQuery)?;
    let answer = result.answer.clone()?;
    let cautions = cautions.iter().copied().chain(model.inherited_cautions()).map(Caution::title).unique().join(", ");
    let mut writer = csv::Writer::from_writer(Vec::new());
    let mut row = |cells: [&str; 5]| writer.write_record(cells).expect("writing to memory cannot fail");
    row(["variable", "state", "probability", "observed", "cautions"]);
    for (index, (variable, marginal)) in model.network.variables().iter().zip(&answer.marginals).enumerate() {
        for (state, (name, probability)) in variable.states.iter().zip(marginal).enumerate() {
            let is_observed = result.evidence.get(&index) == Some(&state);
            row([&cell(&variable.name), &cell(name), &probability.to_string(), &is_observed.to_string(), &cautions]);
        }
    }
    Ok(writer.into_inner().expect("writing to memory cannot fail"))
}
