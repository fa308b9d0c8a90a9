//! Edges, or a sample's families and tasks, as CSV.

use super::finding::Finding;
use crate::{analysis::Area, text::cell};

pub(super) fn write(finding: &Finding) -> Vec<u8> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    // The last column has its name in the header, and the same words in every row.
    let (words, mut header) = (finding.caution_words(), Some("cautions"));
    let mut row = |cells: [&str; 5]| {
        let cells = cells.into_iter().chain([header.take().unwrap_or(&words)]);
        writer.write_record(cells).expect("writing to memory cannot fail");
    };
    let names = finding.names(|name| cell(name).into_owned());
    if finding.area == Area::Identify {
        row(["sample", "kind", "name", "probability", "unfamiliar"]);
        for (node, sample) in finding.nodes.iter().zip(&names) {
            let unfamiliar = node.is_unfamiliar.to_string();
            for (kind, name, probability) in &node.probabilities {
                row([sample, kind, &cell(name), &probability.to_string(), &unfamiliar]);
            }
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
