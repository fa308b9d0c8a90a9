//! Edges, a sample's behaviours, families and tasks, or an evaluation's scores, as CSV.

use super::finding::Finding;
use crate::{
    analysis::Area,
    identify::evaluation::{Score, title},
    text::cell,
};

pub(super) fn write(finding: &Finding) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    // The last column has its name in the header, and the same words in every row.
    let (words, mut header) = (finding.caution_words(), Some("cautions"));
    let mut row = |cells: [&str; 5]| {
        let cells = cells.into_iter().chain([header.take().unwrap_or(&words)]);
        writer.write_record(cells).expect("writing to memory cannot fail");
    };
    let names = finding.names(|name| cell(name).into_owned());
    if let Some((evaluation, _)) = finding.evaluation.as_ref().filter(|_| finding.nodes.is_empty()) {
        row(["model", "kind", "name", "value", "protocol"]);
        for score in &evaluation.scores {
            for (name, value) in Score::HEADERS[1..].iter().zip(score.figures()) {
                row([title(score.model), "score", name, &value.to_string(), &evaluation.description()]);
            }
        }
    } else if finding.area == Area::Identify {
        row(["sample", "kind", "name", "probability", "unfamiliar"]);
        for (node, sample) in finding.nodes.iter().zip(&names) {
            let unfamiliar = if node.probabilities.is_empty() { String::new() } else { node.is_unfamiliar.to_string() };
            for (kind, name, probability) in &node.probabilities {
                row([sample, kind, &cell(name), &probability.to_string(), &unfamiliar]);
            }
            for behaviour in node.observed.findings() {
                let techniques = behaviour.techniques.iter().map(|id| format!(" [{id}]")).collect::<String>();
                row([
                    sample,
                    behaviour.basis.title(),
                    &cell(&format!("{}{techniques}", behaviour.rule)),
                    "",
                    &unfamiliar,
                ]);
            }
            node.roles.iter().for_each(|it| row([sample, "role", &it.name, &it.probability.to_string(), &unfamiliar]));
            node.observed
                .claims
                .families
                .iter()
                .for_each(|it| row([sample, "stated family", &cell(it), "", &unfamiliar]));
            node.stated_tasks.iter().for_each(|task| row([sample, "stated task", &cell(task), "", &unfamiliar]));
        }
    } else {
        row(["from", "to", "probability", "error", "converged"]);
        for edge in &finding.edges {
            let (probability, error) = (edge.probability.to_string(), edge.error.to_string());
            row([&names[edge.from], &names[edge.to], &probability, &error, &finding.is_converged().to_string()]);
        }
    }
    writer.into_inner().expect("writing to memory cannot fail")
}
