//! Priors files: a CSV of `kind,from,to,belief`, or of `variable,tier`.

mod write;

use std::collections::BTreeMap;

pub use write::{Format, WriteError, write};

use super::ReadError;
use crate::{
    beliefs::{Claim, Priors, Statement},
    limits,
    table::{Grid, Selection},
    unicode::fold,
};

/// Reads a priors or a tiers file, or gives `None` for a grid with other columns.
pub fn read(grid: &Grid) -> Result<Option<Priors>, ReadError> {
    let statements = grid.select([&["kind"], &["from"], &["to"]]).filter(|selection| selection.others() <= 3);
    let tiers = grid.select([&["variable", "sample", "node"], &["tier"]]).filter(|selection| selection.others() <= 1);
    let priors = match (statements, tiers) {
        (Some(selection), _) => Priors { statements: read_statements(&selection)?, ..Priors::default() },
        (_, Some(selection)) => Priors { tiers: read_tiers(&selection)?, ..Priors::default() },
        _ => return Ok(None),
    };
    Ok(Some(priors))
}

fn read_statements(selection: &Selection<3>) -> Result<Vec<Statement>, ReadError> {
    let beliefs = selection.optional(&["belief"]);
    let mut statements = Vec::new();
    let mut earlier = BTreeMap::new();
    for record in selection.records() {
        let refuse = |cause: String| ReadError::at_line(record.line, cause);
        limits::STATEMENTS.check(statements.len() + 1)?;
        let [kind, from, to] = record.cells;
        let belief = beliefs.map_or("", |column| column.cell(record.row));
        let claim = read_claim(kind, belief).map_err(refuse)?;
        if from.is_empty() || to.is_empty() || from == to {
            return Err(refuse("\"from\" and \"to\" must be two different names".to_owned()));
        }
        match earlier.insert((claim.kind(), from, to), (claim, record.line)) {
            None => statements.push(Statement { line: Some(record.line as u32), ..Statement::new(from, to, claim) }),
            Some((same, _)) if same == claim => {}
            Some((_, line)) => return Err(refuse(format!("line {line} gives \"{from}\" and \"{to}\" another belief"))),
        }
    }
    Ok(statements)
}

fn read_claim(kind: &str, belief: &str) -> Result<Claim, String> {
    let soft = || match read_number(belief) {
        Some(number) if (0.0..=1.0).contains(&number) => Ok(number),
        _ if belief.is_empty() => Err(format!("\"{kind}\" needs a number from 0 to 1 in the \"belief\" column")),
        _ => Err(format!("the belief \"{belief}\" is not a number from 0 to 1")),
    };
    match fold(kind).as_str() {
        "order" => soft().map(Claim::Order),
        "edge" => soft().map(Claim::Edge),
        "before" => Ok(Claim::Before),
        "require" | "required" => Ok(Claim::Require),
        "forbid" | "forbidden" => Ok(Claim::Forbid),
        _ => Err(format!("the kind \"{kind}\" is none of order, edge, before, require and forbid")),
    }
}

/// Beliefs and tiers are small, so a comma is always a decimal mark.
fn read_number(text: &str) -> Option<f64> {
    let (digits, scale) = text.strip_suffix('%').map_or((text, 1.0), |digits| (digits.trim_end(), 100.0));
    digits.replace(',', ".").parse::<f64>().ok().filter(|number| number.is_finite()).map(|number| number / scale)
}

fn read_tiers(selection: &Selection<2>) -> Result<Vec<Vec<String>>, ReadError> {
    let mut members = Vec::new();
    let mut earlier = BTreeMap::new();
    for record in selection.records().filter(|record| !record.cells[1].is_empty()) {
        let refuse = |cause: String| ReadError::at_line(record.line, cause);
        let [name, tier] = record.cells;
        let number = read_number(tier.to_lowercase().trim_start_matches("tier").trim_start()).ok_or_else(|| {
            refuse(format!("the tier \"{tier}\" is not a number; number the tiers from the earliest"))
        })?;
        match earlier.insert(name, (number, record.line)) {
            _ if name.is_empty() => return Err(refuse("this row has a tier and no name".to_owned())),
            None => members.push((number, name.to_owned())),
            Some((same, _)) if same == number => {}
            Some((_, line)) => return Err(refuse(format!("line {line} puts \"{name}\" in another tier"))),
        }
        limits::TIERED.check(members.len())?;
    }
    members.sort_by(|(first, _), (second, _)| first.total_cmp(second));
    let tiers = members.chunk_by(|(first, _), (second, _)| first == second);
    Ok(tiers.map(|tier| tier.iter().map(|(_, name)| name.clone()).collect()).collect())
}
