//! `stemma attributes --code`.

use itertools::Itertools;
use serde_json::json;
use stemma::{
    analysis::lineage::{Dissect, Origin, Piece, PieceKind},
    sample::Sample,
};

use crate::console::{Console, Refusal};

pub fn print(samples: Vec<Sample>, json: bool, console: &Console) -> Result<(), Refusal> {
    let mut all = Vec::new();
    for sample in samples {
        let [functions, strings] = [PieceKind::Functions, PieceKind::Strings].map(|kind| {
            let (known, search) = Default::default();
            console.run(Dissect { sample: sample.clone(), known, kind, search, most: usize::MAX })
        });
        let (functions, strings) = (functions?, strings?.pieces);
        if json {
            let function = |it: &Piece| {
                json!({
                    "attribute": it.attribute, "name": it.text, "address": it.address, "size": it.size,
                    "origin": it.origin, "uses": it.uses, "constants": it.constants,
                })
            };
            let string = |it: &Piece| json!({"attribute": it.attribute, "text": it.text, "encoding": encoding(it), "origin": it.origin});
            all.push(json!({
                "id": sample.id,
                "origins": functions.origins,
                "functions": functions.pieces.iter().map(function).collect_vec(),
                "strings": strings.iter().map(string).collect_vec(),
            }));
            continue;
        }
        let origin = |name: &Option<String>| name.as_deref().unwrap_or("own").to_owned();
        console.line(format_args!("{} ({})", sample.id, sample.format))?;
        let total = |it: &Origin| {
            vec![origin(&it.name), it.functions.to_string(), it.bytes.to_string(), it.strings.to_string()]
        };
        console.table(&["Origin", "Functions", "Bytes", "Strings"], functions.origins.iter().map(total))?;
        console.line("")?;
        let function = |it: &Piece| {
            let [address, size] = [format!("{:#x}", it.address.unwrap_or(0)), it.size.unwrap_or(0).to_string()];
            vec![address, size, origin(&it.origin), it.key().to_owned()]
        };
        console.table(&["Address", "Bytes", "Origin", "Function"], functions.pieces.iter().map(function))?;
        console.line("")?;
        let string =
            |it: &Piece| vec![encoding(it).to_owned(), origin(&it.origin), it.text.clone().unwrap_or_default()];
        console.table(&["Encoding", "Origin", "String"], strings.iter().map(string))?;
    }
    if json { console.json(&json!({ "samples": all })) } else { Ok(()) }
}

fn encoding(string: &Piece) -> &'static str {
    if string.is_wide { "utf-16" } else { "utf-8" }
}
