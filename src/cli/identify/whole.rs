//! Prints the answer for a whole file that has layers.

use itertools::Itertools;
use serde_json::{Value, json};
use stemma::analysis::identify::{InLayers, ShownLayer, WholeFile};

use crate::console::{Console, Refusal};

pub fn print(file: &WholeFile, console: &Console) -> Result<(), Refusal> {
    console.line(format_args!("{} (the whole file)", file.name))?;
    if file.sample_count() > 1 {
        file.summary.iter().try_for_each(|line| console.line(line))?;
    }
    console.line("")?;
    for layer in &file.layers {
        let indent = "    ".repeat(layer.depth);
        let family = layer.family.iter().map(|(name, probability)| format!("; likely {name} ({probability:.2})"));
        console.line(format_args!("{indent}{}: {}{}", layer.name, layer.description, family.format("")))?;
        console.line(format_args!("{indent}  SHA-256 {}", layer.sha256))?;
        layer.gap.iter().chain(&layer.left_out).try_for_each(|line| console.line(format_args!("{indent}  {line}")))?;
    }
    if file.sample_count() > 1 {
        let row = |found: &InLayers| vec![found.text.clone(), found.layers.join(", ")];
        console.section(&["Behaviour", "Found in"], file.behaviours.iter().map(row).collect())?;
        console.section(&["Indicator", "Found in"], file.indicators.iter().map(|(_, found)| row(found)).collect())?;
    }
    console.line("")
}

pub fn describe(file: &WholeFile) -> Value {
    let layer = |layer: &ShownLayer| {
        json!({
            "depth": layer.depth,
            "name": layer.name,
            "description": layer.description,
            "sha256": layer.sha256,
            "sample": layer.sample,
            "unread": layer.gap,
            "left_out": layer.left_out,
        })
    };
    let indicators = file.indicators.iter().map(|(kind, it)| json!({"kind": kind, "value": it.text, "in": it.layers}));
    json!({
        "id": file.name,
        "summary": file.summary,
        "layers": file.layers.iter().map(layer).collect_vec(),
        "behaviours": file.behaviours.iter().map(|it| json!({"rule": it.text, "in": it.layers})).collect_vec(),
        "indicators": indicators.collect_vec(),
    })
}
