//! What families share, and what the copies of a version differ in.

use itertools::Itertools;
use serde_json::{Value, json};
use stemma::{
    analysis::lineage::{Configuration, Holding, Shown, Source, Stock},
    text::few,
    workspace::{self, Values},
};

use crate::console::{Console, Refusal};

/// How many functions of each stock the table names. The JSON has more.
const MOST_NAMED: usize = 5;

pub fn print_shared_code(stocks: &[Stock], shown: &Shown, json: bool, console: &Console) -> Result<(), Refusal> {
    if json {
        return console.json(&json!({"shared": stocks.iter().map(|stock| stock_as_json(stock, shown)).collect_vec()}));
    }
    if stocks.is_empty() {
        return console.line("No two families have code in common.");
    }
    for stock in stocks {
        console.line(format_args!("{}: {}.", stock.title(), stock.amount))?;
        stock.story(shown).map(|story| console.line(story)).transpose()?;
        let named = stock.functions.iter().filter_map(|function| {
            let address = function.addresses[0]?;
            Some(function.name.as_ref().map_or(format!("sub_{address:x}"), |name| format!("{name} at {address:#x}")))
        });
        let named = named.take(MOST_NAMED).collect_vec();
        if !named.is_empty() {
            let first = shown.name(stock.holdings[0].versions[0]);
            console.line(format_args!("The largest in {first}: {}.", few(named, MOST_NAMED)))?;
        }
        let row = |Holding { family, amount, versions }: &Holding| {
            let (family, date) = (&shown.families[*family], shown.versions[versions[0]].date);
            vec![
                family.name.clone(),
                shown.name(versions[0]).to_owned(),
                date.map(|date| date.period().day()).unwrap_or_default(),
                format!("{} of {}", versions.len(), family.versions.len()),
                amount.to_string(),
            ]
        };
        console.table(&["Family", "First in", "Date", "Versions", "It has"], stock.holdings.iter().map(row))?;
        console.line("")?;
    }
    Ok(())
}

fn stock_as_json(stock: &Stock, shown: &Shown) -> Value {
    let holding = |Holding { family, amount, versions }: &Holding| {
        let versions = versions.iter().map(|&version| &shown.result.versions[version].name).collect_vec();
        json!({"family": family + 1, "amount": amount, "versions": versions})
    };
    let (library, beside) = match &stock.source {
        Source::Unknown => (None, None),
        Source::Beside(library) => (None, Some(library)),
        Source::Library(library) => (Some(library), None),
    };
    json!({
        "library": library,
        "beside": beside,
        "amount": stock.amount,
        "first_by": stock.precedence,
        "families": stock.holdings.iter().map(holding).collect_vec(),
        "functions": stock.functions,
        "strings": stock.strings,
    })
}

pub fn print_copies(copies: &[Configuration], values: &Values, json: bool, console: &Console) -> Result<(), Refusal> {
    let rows = copies.iter().zip(&values.by_copy);
    let missing = values.missing.iter().map(|file| file.id.clone()).collect_vec();
    if json {
        let value =
            |it: &workspace::Value| json!({"part": it.part, "address": it.address, "bytes": hex::encode(&it.bytes)});
        let copies = rows.map(|(Configuration { file, date, strings, parts, .. }, values)| {
            let (date, values) = (date.map(|date| date.time), values.iter().map(value).collect_vec());
            json!({"id": file.id, "date": date, "strings": strings, "values": values, "parts": parts})
        });
        return console.json(&json!({"copies": copies.collect_vec(), "missing_files": missing}));
    }
    if copies.is_empty() {
        return console.line("The files of this version have the same code and data.");
    }
    let rows = rows.map(|(Configuration { file, date, strings, .. }, values)| {
        let date = date.map(|date| date.period().day()).unwrap_or_default();
        vec![file.id.clone(), date, strings.iter().join("  "), values.iter().join("  ")]
    });
    console.table(&["Copy", "Date", "Strings", "Values"], rows)?;
    if missing.is_empty() {
        return Ok(());
    }
    let missing = few(missing, MOST_NAMED);
    console.line(format_args!("Values are read from the files. Give --files for those of {missing}."))
}
