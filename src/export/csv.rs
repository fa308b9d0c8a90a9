//! A result's numbers as CSV, whatever the threshold. Each row carries the result's marks in `cautions`.

use itertools::Itertools;

use super::{
    Caption, ExportError,
    diagram::{self, Diagram},
    document::{Content, Document},
};
use crate::{
    analysis::{discover::GraphKind, identify, lineage, network::NetworkStudy},
    identify::{
        Identification,
        evaluation::{Cut, Evaluation, Score, title},
    },
    text::cell,
};

const EDGE_COLUMNS: [&str; 6] = ["from", "to", "probability", "error", "converged", "cautions"];
const HAS_RESULT: &str = "a document has a result";

struct Sheet(csv::Writer<Vec<u8>>);

impl Sheet {
    fn new(columns: &[&str]) -> Self {
        let mut sheet = Self(csv::Writer::from_writer(Vec::new()));
        sheet.row(columns);
        sheet
    }

    fn row(&mut self, cells: &[&str]) {
        self.0.write_record(cells).expect("writing to memory cannot fail");
    }

    fn finish(self) -> Vec<u8> {
        self.0.into_inner().expect("writing to memory cannot fail")
    }
}

pub(super) fn write(Document { caption, content }: &Document) -> Vec<u8> {
    let marks = caption.marks().join(", ");
    match content {
        Content::Lineage(_, shown) => descents(shown, caption),
        Content::Identification(study, shown) => answers(study.result.as_ref().expect(HAS_RESULT), shown, &marks),
        Content::Evaluation(study) => scores(study.evaluation.as_ref().expect(HAS_RESULT), &marks),
        Content::Discovery(study, _) => {
            let every_edge = study.result.as_ref().expect(HAS_RESULT).shown(GraphKind::Edges, 0.0);
            edges(&Diagram::of_discovery(&every_edge), caption)
        }
        Content::Network(study) => edges(&Diagram::of_network(study.network().expect(HAS_RESULT)), caption),
    }
}

fn spell(name: &str) -> String {
    cell(name).into_owned()
}

fn edges(diagram: &Diagram, caption: &Caption) -> Vec<u8> {
    let (ids, converged, marks) = (diagram.ids(spell), caption.is_converged().to_string(), caption.marks().join(", "));
    let mut sheet = Sheet::new(&EDGE_COLUMNS);
    for link in &diagram.links {
        let (probability, error) = (link.probability.to_string(), link.error.to_string());
        sheet.row(&[&ids[link.from], &ids[link.to], &probability, &error, &converged, &marks]);
    }
    sheet.finish()
}

fn descents(shown: &lineage::Shown, caption: &Caption) -> Vec<u8> {
    let diagram = Diagram::of_lineage(shown);
    let (ids, names, converged) = (diagram.ids(spell), diagram.labels(spell), caption.is_converged().to_string());
    let marks = caption.marks().into_iter().chain(shown.look.without_prior.then_some("without the prior")).join(", ");
    let mut sheet = Sheet::new(&[&EDGE_COLUMNS[..], &["from_name", "to_name", "mark"]].concat());
    for edge in shown.estimate().edges.iter().sorted_by(|one, other| other.probability.total_cmp(&one.probability)) {
        let (from, to, probability, error) = (edge.from, edge.to, edge.probability.to_string(), edge.error.to_string());
        let link = shown.parents(to).find(|link| link.from == from);
        let mark = link.and_then(|link| diagram::mark(link.standing)).unwrap_or_default();
        sheet.row(&[&ids[from], &ids[to], &probability, &error, &converged, &marks, &names[from], &names[to], mark]);
    }
    sheet.finish()
}

fn answers(result: &Identification, shown: &identify::Shown, marks: &str) -> Vec<u8> {
    let names = diagram::distinct(shown.samples.iter().map(|sample| sample.name.as_str()), spell);
    let mut sheet = Sheet::new(&["sample", "kind", "name", "probability", "unfamiliar", "cautions"]);
    for ((sample, answer), id) in shown.samples.iter().zip(&result.answers).zip(&names) {
        let unfamiliar = sample.inference.as_ref().map(|it| (!it.is_familiar()).to_string()).unwrap_or_default();
        let mut row = |kind: &str, name: &str, probability: Option<f64>| {
            let probability = probability.map(|value| value.to_string()).unwrap_or_default();
            sheet.row(&[id, kind, &cell(name), &probability, &unfamiliar, marks]);
        };
        // These are data and no findings, so an unfamiliar sample has them too.
        for (kind, ranked) in [("family", result.ranked_families(answer)), ("task", result.ranked_tasks(answer))] {
            for (name, probability) in ranked {
                row(kind, name, Some(probability));
            }
        }
        for behaviour in sample.behaviours() {
            let techniques = behaviour.techniques.iter().map(|id| format!(" [{id}]")).join("");
            row(behaviour.basis.title(), &format!("{}{techniques}", behaviour.rule), None);
        }
        for role in &answer.roles {
            row("role", &role.name, Some(role.probability));
        }
        for family in &sample.claims.families {
            row("stated family", family, None);
        }
        for task in &sample.stated_tasks {
            row("stated task", task, None);
        }
    }
    sheet.finish()
}

fn scores(evaluation: &Evaluation, marks: &str) -> Vec<u8> {
    let mut sheet = Sheet::new(&["model", "kind", "name", "value", "protocol", "cautions"]);
    for score in &evaluation.scores {
        for (name, value) in Score::HEADERS[1..].iter().zip(score.figures()) {
            sheet.row(&[title(score.model), "score", name, &value.to_string(), &evaluation.description(), marks]);
        }
    }
    for [day, counts @ ..] in evaluation.cuts.iter().map(Cut::cells) {
        for (name, count) in Cut::HEADERS[1..].iter().zip(counts) {
            let (model, kind) = (title(Some(Default::default())), format!("cut on {day}"));
            sheet.row(&[model, &kind, name, &count, evaluation.protocol.title(), marks]);
        }
    }
    sheet.finish()
}

/// The probability of each state of a network, under its evidence.
pub(super) fn marginals(study: &NetworkStudy, caption: &Caption) -> Result<Vec<u8>, ExportError> {
    let (network, result) = study.network().zip(study.result.as_ref()).ok_or(ExportError::NoQuery)?;
    let (answer, marks) = (result.answer.clone()?, caption.marks().join(", "));
    // The last column is there only when a variable is set.
    let columns = 5 + usize::from(!result.interventions.is_empty());
    let mut sheet = Sheet::new(&["variable", "state", "probability", "observed", "cautions", "set"][..columns]);
    for (index, (variable, marginal)) in network.variables().iter().zip(&answer.marginals).enumerate() {
        for (state, (name, probability)) in variable.states.iter().zip(marginal).enumerate() {
            let is_observed = result.evidence.get(&index) == Some(&state);
            let is_set = result.interventions.get(&index) == Some(&state);
            let row: [&str; 6] = [
                &cell(&variable.name),
                &cell(name),
                &probability.to_string(),
                &is_observed.to_string(),
                &marks,
                &is_set.to_string(),
            ];
            sheet.row(&row[..columns]);
        }
    }
    Ok(sheet.finish())
}
