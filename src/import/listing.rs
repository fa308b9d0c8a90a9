//! A function or a section of two files, line beside line. It needs their bytes, which no analysis holds.

use itertools::{EitherOrBoth, Itertools};
use serde::{Deserialize, Serialize};
use similar::{Algorithm, capture_diff_slices};

pub use stemma_programs::listing::{Line, MOST_LINES};
use stemma_programs::{listing, mismarked_script};

use super::{ReadError, archive, decode};
use crate::sample::{SampleFormat, platform::Format};

/// What to list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Subject {
    /// The function at these addresses in the parent and in the child.
    Function([Option<u64>; 2]),
    /// The section or overlay of this name.
    Part(String),
}

/// A line of the parent beside one of the child.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// The parent's.
    pub parent: Option<Line>,
    /// The child's.
    pub child: Option<Line>,
    /// Whether they differ in more than addresses.
    pub is_changed: bool,
}

/// Lists a subject in a parent and a child, each with the format that it was read as.
pub fn compare(files: [(&[u8], SampleFormat); 2], subject: &Subject) -> Result<Vec<Row>, ReadError> {
    let row = |(parent, child): (Option<&Line>, Option<&Line>)| {
        let [was, is] = [parent, child].map(|line| line.map(|line| (line.kind, line.operands)));
        Row { parent: parent.cloned(), child: child.cloned(), is_changed: was != is }
    };
    let addresses = match subject {
        Subject::Function(addresses) => addresses,
        Subject::Part(name) => {
            let contents = files.map(|(bytes, _)| bytes);
            let [parent, child] = match files[0].1.stated_processor() {
                Some(architecture) => listing::raw_differing_rows(contents, architecture, name)?,
                None => listing::differing_rows(contents, name)?,
            };
            return Ok(parent.iter().zip_longest(&child).map(EitherOrBoth::left_and_right).map(row).collect());
        }
    };
    let [parent, child] = [0, 1].map(|side| addresses[side].map_or(Ok(Vec::new()), |at| function(files[side], at)));
    let (parent, child) = (parent?, child?);
    let [old, new] = [&parent, &child].map(|lines| lines.iter().map(|line| line.kind).collect_vec());
    let stretches = capture_diff_slices(Algorithm::Myers, &old, &new).into_iter().map(|step| step.as_tag_tuple());
    let pairs = stretches.flat_map(|(_, old, new)| parent[old].iter().zip_longest(&child[new]));
    Ok(pairs.map(EitherOrBoth::left_and_right).map(row).collect())
}

fn function((bytes, format): (&[u8], SampleFormat), address: u64) -> Result<Vec<Line>, ReadError> {
    let mut lines = if let Some(architecture) = format.stated_processor() {
        listing::raw_function(bytes, architecture, address)?
    } else if let SampleFormat::Program(Format::Script(language)) = format {
        listing::script(language, &mismarked_script(bytes).map_or_else(|| decode(bytes), Into::into), address)
    } else if let Some(package) = archive::package(bytes) {
        package.listing(address)
    } else {
        listing::function(bytes, address)?
    };
    lines.truncate(MOST_LINES);
    Ok(lines)
}
