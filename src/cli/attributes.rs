//! `stemma attributes`.

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;
use serde_json::{Value, json};
use stemma::{
    import::Content,
    sample::{Build, Cargo, Component, Hidden, Hiding, Sample, add_samples},
};

use crate::{
    console::{Console, Refusal},
    files::{Inputs, Reading},
    layers::{describe_hidden, with_nesting},
};

#[derive(Args)]
pub struct Arguments {
    /// Programs, reports, traces or JSON Lines: files, folders or archives
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    reading: Reading,
    /// List each program's functions and strings with their origins, in place of its attributes
    #[arg(long)]
    code: bool,
    /// Print one JSON object in place of a list
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: Arguments, console: &Console) -> Result<(), Refusal> {
    let mut inputs = Inputs::new(console);
    arguments.reading.apply(&mut inputs);
    let items = inputs.all(&arguments.paths)?;
    inputs.note_refused(&items);
    let (mut found, mut others) = (Vec::new(), Vec::new());
    for item in items {
        match item.content {
            Ok(Content::Samples(samples)) => found.extend(samples),
            Ok(other) => others.push(format!("{}: this reads as {}, not a sample", item.path, other.description())),
            Err(_) => {}
        }
    }
    if found.is_empty() {
        return Err(Refusal(others.join("; ")));
    }
    others.iter().for_each(|note| console.note(note));
    let mut samples = Vec::new();
    add_samples(&mut samples, found);

    if arguments.code {
        return crate::anatomy::print(samples, arguments.json, console);
    }
    if arguments.json {
        let describe = |sample: &Sample| {
            let description = json!({
                "id": sample.id,
                "format": sample.format.to_string(),
                "hashes": sample.hashes,
                "flags": sample.flags,
                "marks": sample.marks,
                "reading": sample.readers.map(|readers| readers.edition),
                "build": sample.build.as_deref().map(build),
                "stated_tasks": sample.stated_tasks,
                "hidden": hidden(sample).iter().map(describe_hidden).collect_vec(),
                "attributes": attributes(sample),
            });
            with_nesting(description, &sample.nesting)
        };
        return console.json(&json!({ "samples": samples.iter().map(describe).collect_vec() }));
    }
    for sample in &samples {
        let attributes = attributes(sample);
        let flags = sample.flags.iter().map(|flag| format!(", flagged as {flag:?}")).join("");
        let marks = sample.marks.iter().map(|mark| format!(", {}", mark.title())).join("");
        console.line(format_args!(
            "{} ({}{marks}, {} attributes{flags})",
            sample.id,
            sample.format,
            attributes.len()
        ))?;
        for (title, text) in sample.build.iter().flat_map(|build| build.facts()) {
            console.line(format_args!("  {title}: {text}"))?;
        }
        let cargo = sample.nesting.layers.iter().filter_map(|layer| layer.cargo.as_ref());
        let route = sample.nesting.route().map(|route| format!("Wrapper: {route}"));
        for line in route.into_iter().chain(cargo.filter_map(Cargo::gap)) {
            console.line(format_args!("  {line}"))?;
        }
        for Hidden { text, how, .. } in hidden(sample) {
            console.line(format_args!("  hidden ({}): {text}", Hiding::words(&how)))?;
        }
        for task in &sample.stated_tasks {
            console.line(format_args!("  states the task {task}"))?;
        }
        for attribute in attributes {
            console.line(format_args!("  {attribute}"))?;
        }
    }
    Ok(())
}

fn build(build: &Build) -> Value {
    let list = |all: &[Component]| all.iter().map(|it| json!({"name": it.name, "version": it.version})).collect_vec();
    json!({
        "platform": build.platform.to_string(),
        "base": build.base,
        "toolchain": list(&build.toolchain),
        "dependencies": list(&build.dependencies),
        "version": build.version,
        "resource": build.resource,
        "pdb_path": build.pdb_path,
        "module": build.module,
        "imphash": build.imphash,
        "rich_hash": build.rich_hash,
    })
}

fn hidden(sample: &Sample) -> Vec<Hidden> {
    sample.observed.as_ref().map(|observed| observed.unpack().hidden).unwrap_or_default()
}

fn attributes(sample: &Sample) -> Vec<String> {
    sample.features.unpack().views.into_values().flatten().sorted().dedup().collect()
}
