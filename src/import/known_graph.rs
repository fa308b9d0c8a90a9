//! A known graph, as a CSV of `parent,child`.

use itertools::Itertools;

use super::ReadError;
use crate::{
    beliefs::{KnownEdge, KnownGraph},
    limits,
    table::Grid,
};

/// Reads a known graph, or gives `None` for a grid with other columns.
pub fn read(grid: &Grid) -> Result<Option<KnownGraph>, ReadError> {
    let selection = grid.select([&["parent", "parents"], &["child"]]).or_else(|| grid.select([&["from"], &["to"]]));
    // A survey of families may well have these two among its columns.
    let Some(selection) = selection.filter(|selection| selection.others() <= 1) else { return Ok(None) };
    let mut edges = Vec::new();
    for record in selection.records() {
        limits::STATEMENTS.check(edges.len() + 1)?;
        let [parents, child] = record.cells;
        if child.is_empty() {
            return Err(ReadError::at_line(record.line, "this edge has no child"));
        }
        let parents =
            parents.split('|').map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned).collect_vec();
        // A root may be listed with no parent.
        if !parents.is_empty() {
            edges.push(KnownEdge { parents, child: child.to_owned() });
        }
    }
    let rows = edges.len();
    let edges = edges.into_iter().unique().collect_vec();
    match edges.len() {
        0 => Err(ReadError::Unusable("this known graph has no edges".to_owned())),
        // Rows that mostly repeat are observations of two variables with these names.
        distinct if distinct * 2 < rows => Ok(None),
        _ => Ok(Some(KnownGraph { edges })),
    }
}
