//! `stemma attributes --code`.

use itertools::Itertools;
use serde_json::json;
use stemma::{
    analysis::lineage::{Dissect, Entry, EntryKind, Total},
    sample::{Reason, Sample},
};

use crate::console::{Console, Refusal};

pub fn print(samples: Vec<Sample>, json: bool, console: &Console) -> Result<(), Refusal> {
    let mut all = Vec::new();
    for sample in samples {
        let [functions, strings] = [EntryKind::Functions, EntryKind::Strings].map(|kind| {
            let (known, search) = Default::default();
            console.run(Dissect { sample: sample.clone(), known, kind, search, most: usize::MAX })
        });
        let (functions, strings) = (functions?, strings?.entries);
        if json {
            let function = |it: &Entry| {
                json!({
                    "attribute": it.attribute, "name": it.text, "address": it.address, "size": it.size,
                    "origin": it.origin, "reason": it.reason, "uses": it.uses, "constants": it.constants,
                })
            };
            let string = |it: &Entry| json!({"attribute": it.attribute, "text": it.text, "encoding": encoding(it), "origin": it.origin});
            all.push(json!({
                "id": sample.id,
                "origins": functions.origins,
                "functions": functions.entries.iter().map(function).collect_vec(),
                "strings": strings.iter().map(string).collect_vec(),
            }));
            continue;
        }
        let origin = |name: &Option<String>| name.as_deref().unwrap_or("own").to_owned();
        console.line(format_args!("{} ({})", sample.id, sample.format))?;
        let total =
            |it: &Total| vec![origin(&it.name), it.functions.to_string(), it.bytes.to_string(), it.strings.to_string()];
        console.table(&["Origin", "Functions", "Bytes", "Strings"], functions.origins.iter().map(total))?;
        console.line("")?;
        let function = |it: &Entry| {
            let [address, size] = [format!("{:#x}", it.address.unwrap_or(0)), it.size.unwrap_or(0).to_string()];
            let reason = it.reason.map_or("", Reason::words).to_owned();
            vec![address, size, origin(&it.origin), reason, it.key().to_owned()]
        };
        console.table(&["Address", "Bytes", "Origin", "Reason", "Function"], functions.entries.iter().map(function))?;
        console.line("")?;
        let string =
            |it: &Entry| vec![encoding(it).to_owned(), origin(&it.origin), it.text.clone().unwrap_or_default()];
        console.table(&["Encoding", "Origin", "String"], strings.iter().map(string))?;
    }
    if json { console.json(&json!({ "samples": all })) } else { Ok(()) }
}

fn encoding(string: &Entry) -> &'static str {
    if string.is_wide { "utf-16" } else { "utf-8" }
}
