//! A report in one file, made to be printed. It has no script and no link.

mod evaluation;
mod graphs;
mod identification;
mod lineage;
mod markup;
mod steps;
mod story;

use itertools::Itertools;
use markup::{element, list, paragraphs, part, table};
use serde::Serialize;
use serde_json::Value;

use super::{
    Export,
    document::{Content, Document},
};
use crate::{
    analysis::identify::{DISCLAIMER, IdentifyStudy},
    beliefs::Priors,
    identify::Settings,
    job::Context,
};

/// Less probable edges, families and tasks are only counted.
const FAINTEST: f64 = 0.05;

const HEAD: &str = concat!(
    r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="format-detection" content="telephone=no, email=no, address=no">
<title>Stemma report</title>
<style>
"#,
    include_str!("html/report.css"),
    "</style>\n</head>\n<body>\n<main>\n<h1>Stemma report</h1>\n",
);

pub(super) fn write(export: &Export, documents: &[Document], context: &Context) -> String {
    let (version, day) = (env!("CARGO_PKG_VERSION"), export.now.strftime("%F"));
    let made = element("p", &format!("Made by Stemma {version} on {day}."));
    let notes = part("h2", "Notes", paragraphs(export.notes().lines()));
    let sections = documents.iter().map(|document| section(export, document, context)).join("");
    format!("{HEAD}{made}{notes}{sections}</main>\n</body>\n</html>\n")
}

fn section(export: &Export, document: &Document, context: &Context) -> String {
    let caption = &document.caption;
    let mut html = element("h2", &caption.heading());
    html.extend(caption.warnings().into_iter().map(markup::warning));
    html += &element("p", &caption.view);
    html += &match &document.content {
        Content::Lineage(study, shown) => lineage::write(export, document, (study, shown), context),
        Content::Identification(study, shown) => {
            element("p", DISCLAIMER) + &identification::write(shown, export.disclosure.evidence) + &library(study)
        }
        Content::Evaluation(study) => library(study),
        Content::Discovery(study, shown) => graphs::discovery(study, shown),
        Content::Network(study) => graphs::network(study, &document.figure()),
    };
    format!("<section>\n{html}</section>\n")
}

/// The evaluation, the settings and the inputs of an identification.
fn library(study: &IdentifyStudy) -> String {
    let mut html = String::new();
    if let Some(evaluation) = &study.evaluation {
        html += &evaluation::write(evaluation, &study.evaluation_cautions());
    }
    let result = study.result.as_deref();
    if study.evaluation.is_some() || result.is_some_and(|result| result.library_size > 0) {
        let used = result.map_or(study.settings, |result| result.settings);
        html += &settings(fields(&Settings { threshold: study.settings.threshold, ..used }));
    }
    let hashes = study.input_hashes.unpack().iter().map(|hash| markup::hash("SHA-256", hash)).join("");
    html + &part("h3", "The files that were read", hashes)
}

fn fields(settings: &impl Serialize) -> Vec<[String; 2]> {
    let Ok(Value::Object(fields)) = serde_json::to_value(settings) else { return Vec::new() };
    let stated = fields.into_iter().filter(|(_, value)| !value.is_null());
    stated.map(|(name, value)| [name.replace('_', " "), value.to_string().replace('"', "")]).collect()
}

fn settings(rows: impl IntoIterator<Item = [String; 2]>) -> String {
    part("h3", "Settings", table(&["Setting", "Value"], rows))
}

fn beliefs(priors: &Priors) -> String {
    let kind = if priors.hard_tiers { "Hard" } else { "Soft" };
    let tiers = priors.tiers.iter().zip(1..).map(|(names, tier)| format!("{kind} tier {tier}: {}", names.join(", ")));
    part("h3", "Beliefs", list(tiers.chain(priors.statements.iter().map(ToString::to_string))))
}

fn input(name: &str, sha256: &str) -> String {
    part("h3", "Input", element("p", name) + &markup::hash("SHA-256", sha256))
}
