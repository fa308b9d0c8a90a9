//! What families do: a table with the columns `family` and `task`, or ATT&CK's STIX bundle.

pub(super) mod attack;

use itertools::Itertools;

use super::{
    ReadError,
    labels::{FAMILY, SAMPLE},
};
use crate::{
    sample::{Tasks, technique_id},
    table::Grid,
};

const ONE_TASK: &[&str] = &["task", "technique", "capability"];
const LIST_OF_TASKS: &[&str] = &["tasks", "techniques", "capabilities"];
const MOST_OTHER_COLUMNS: usize = 2;

/// Reads a tasks file, or gives `None` for a grid with other columns.
pub fn read(grid: &Grid) -> Result<Option<Tasks>, ReadError> {
    let mut tasks = Tasks::default();
    let headers = [ONE_TASK, LIST_OF_TASKS].concat();
    let (selection, owners) = match grid.select([FAMILY, &headers]) {
        Some(selection) => (Some(selection), &mut tasks.families),
        // A to-do list has the columns `id` and `task` as well.
        None => (grid.select([&SAMPLE[..3], &headers]), &mut tasks.samples),
    };
    let Some(selection) = selection.filter(|selection| selection.others() <= MOST_OTHER_COLUMNS) else {
        return Ok(None);
    };
    let separators: &[char] =
        if selection.optional(ONE_TASK).is_some() { &[';', '\n'] } else { &[';', '\n', ',', '|'] };
    for record in selection.records() {
        let [owner, cell] = record.cells;
        if owner.is_empty() {
            return Err(ReadError::at_line(
                record.line,
                format!("\"{cell}\" is the task of no one; fill in every row"),
            ));
        }
        for task in cell.split(separators).flat_map(split_techniques).map(str::trim).filter(|task| !task.is_empty()) {
            owners.entry(owner.to_owned()).or_default().insert(task.to_owned());
        }
    }
    if tasks.is_empty() {
        return Err(ReadError::Unusable("this tasks file lists no task".to_owned()));
    }
    Ok(Some(tasks))
}

/// A task may have a comma in its name, but `T1486, T1490` is two.
fn split_techniques(text: &str) -> Vec<&str> {
    let parts = text.split([',', '|']).collect_vec();
    if parts.iter().all(|part| technique_id(part).is_some()) { parts } else { vec![text] }
}
