//! `stemma search`.

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;
use serde_json::{Value, json};
use stemma::{
    analysis::{
        Notice,
        lineage::search::{Findings, Gap, Inquiry, Match, Search, Sought},
    },
    import::Content,
    lineage::search::SharedFunction,
    text::shorten,
};

use crate::{
    console::{Console, Refusal},
    files::{Inputs, Reading},
    layers::with_nesting,
};

/// Without `--functions`, so many are listed of the best match.
const FEW_FUNCTIONS: usize = 10;
/// The most characters of a function's name in a table.
const LONGEST_NAME: usize = 48;

#[derive(Args)]
pub struct Arguments {
    /// The new samples: files, folders or archives
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The saved lineages to search, or folders of them. They are never changed
    #[arg(long = "in", required = true, num_args = 1.., value_name = "CASE")]
    cases: Vec<PathBuf>,
    /// List every shared function of every match
    #[arg(long)]
    functions: bool,
    #[command(flatten)]
    reading: Reading,
    /// Print one JSON object in place of the tables
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<(), Refusal> {
    let inquiry = read(&arguments, console)?;
    let paths = inquiry.cases.iter().map(|case| case.path.clone()).collect_vec();
    let findings = console.run(Search(inquiry))?;
    // An empty list would read as "never seen".
    let is_blind = findings.cases.iter().all(|case| case.gap == Some(Gap::NoEvidence));
    if is_blind && findings.samples.iter().all(|sought| sought.matches.is_empty()) {
        let cause = "this was shared without its evidence, so its code cannot be searched, and no hash matches";
        return Err(Refusal::of(paths.join(" and "), cause));
    }
    for case in &findings.cases {
        case.gap.inspect(|gap| console.note(format_args!("{}: {}", case.name, gap.sentence())));
    }
    if arguments.json {
        let cases = findings.cases.iter().zip(paths);
        return console.json(&json!({
            "samples": findings.samples.iter().map(|sought| describe(&findings, sought)).collect_vec(),
            "cases": cases.map(|(case, path)| json!({"case": case.name, "path": path, "gap": case.gap})).collect_vec(),
        }));
    }
    for (index, sought) in findings.samples.iter().enumerate() {
        if index > 0 {
            console.line("")?;
        }
        print(&findings, sought, arguments.functions, console)?;
    }
    Ok(())
}

fn read(arguments: &Arguments, console: &Console) -> Result<Inquiry, Refusal> {
    let (mut inputs, mut inquiry) = (Inputs::new(console), Inquiry::default());
    arguments.reading.apply(&mut inputs);
    let mut receive = |items| {
        for notice in inquiry.receive(items) {
            let (Notice::Note(note) | Notice::Failure(note) | Notice::Removed(note) | Notice::Replaced(note)) = notice;
            console.note(note);
        }
        (inquiry.samples.len(), inquiry.cases.len())
    };
    let mut items = inputs.all(&arguments.paths)?;
    inputs.note_refused(&items);
    for case in items.extract_if(.., |item| matches!(item.content, Ok(Content::Analysis(_)))) {
        console.note(format_args!("{}: this is a saved analysis; to search in it, give it after --in", case.path));
    }
    if receive(items).0 == 0 {
        return Err(Refusal::of(
            arguments.paths[0].display(),
            "there is no program, report or trace here to search for",
        ));
    }

    let mut items = inputs.all(&arguments.cases)?;
    // A case that was named and is left out would make a known sample look new.
    for path in arguments.cases.iter().filter(|path| path.is_file()).map(|path| crate::files::with_slashes(path)) {
        match items.iter().find(|item| item.path == path).map(|item| &item.content) {
            Some(Err(error)) => return Err(Refusal::of(path, error)),
            Some(Ok(Content::Analysis(_))) | None => {}
            Some(Ok(other)) => {
                return Err(Refusal::of(
                    path,
                    format_args!("this reads as {}; give a saved lineage", other.description()),
                ));
            }
        }
    }
    inputs.note_refused(&items);
    items.retain(|item| matches!(item.content, Ok(Content::Analysis(_))));
    if receive(items).1 == 0 {
        return Err(Refusal::of(arguments.cases[0].display(), "there is no saved lineage here to search in"));
    }
    Ok(inquiry)
}

fn describe(findings: &Findings, sought: &Sought) -> Value {
    let function = |it: &SharedFunction| {
        json!({
            "name": it.name, "address": format!("{:#x}", it.address), "size": it.size, "similarity": it.similarity,
            "name_in_case": it.name_in_case, "address_in_case": format!("{:#x}", it.address_in_case),
        })
    };
    let describe_match = |it: &Match| {
        json!({
            "case": findings.cases[it.case].name, "version": it.version, "name": it.name, "family": it.family,
            "date": it.date.map(|date| date.day()), "related": it.relation.is_related(), "relation": it.relation,
            "likeness": it.likeness, "shared_code": it.shared.code, "shared_text": it.shared.text,
            "functions": it.functions.iter().map(function).collect_vec(),
        })
    };
    let description = json!({
        "id": sought.sample().id,
        "files": sought.samples.iter().map(|sample| &sample.id).collect_vec(),
        "verdict": findings.verdict(sought),
        "matches": sought.matches.iter().map(describe_match).collect_vec(),
    });
    with_nesting(description, &sought.sample().nesting)
}

fn print(findings: &Findings, sought: &Sought, lists_all: bool, console: &Console) -> Result<(), Refusal> {
    console.line(format_args!("{}: {}", sought.sample().id, findings.verdict(sought)))?;
    let row = |it: &Match| {
        vec![
            findings.cases[it.case].name.clone(),
            it.name.clone(),
            it.family.clone().unwrap_or_default(),
            it.date.map(|date| date.day()).unwrap_or_default(),
            it.relation.title().to_owned(),
            it.functions.len().to_string(),
            it.in_common(),
        ]
    };
    let header = ["Case", "Version", "Family", "Date", "Relation", "Functions", "In common"];
    console.section(&header, sought.matches.iter().map(row).collect())?;

    let (matches, most) = if lists_all { (usize::MAX, usize::MAX) } else { (1, FEW_FUNCTIONS) };
    for found in sought.matches.iter().filter(|it| !it.functions.is_empty()).take(matches) {
        let row = |it: &SharedFunction| {
            vec![
                shorten(&it.name, LONGEST_NAME),
                format!("{:#x}", it.address),
                shorten(&it.name_in_case, LONGEST_NAME),
                format!("{:#x}", it.address_in_case),
                it.size.to_string(),
                format!("{:.2}", it.similarity),
            ]
        };
        let theirs = format!("In {} of {}", found.name, findings.cases[found.case].name);
        let header = ["Shared function", "Address", &theirs, "Address", "Bytes", "Similarity"];
        console.section(&header, found.functions.iter().take(most).map(row).collect())?;
        if found.functions.len() > most {
            console.line(format_args!("and {} more, which --functions lists", found.functions.len() - most))?;
        }
    }
    Ok(())
}
