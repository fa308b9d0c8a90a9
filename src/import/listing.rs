//! A function or a section of two files, line beside line. It needs their bytes, which no analysis holds.

use itertools::{EitherOrBoth, Itertools};
use serde::{Deserialize, Serialize};
use similar::{Algorithm, capture_diff_slices};

use super::{ReadError, archive, binary, decode, script};

/// No more lines of a function are listed, nor rows of a section.
pub const MOST_LINES: usize = 5000;
/// How many bytes a row of a section has.
pub(super) const ROW: usize = 8;

/// What to list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Subject {
    /// The function at these addresses in the parent and in the child.
    Function([Option<u64>; 2]),
    /// The section or overlay of this name.
    Part(String),
}

/// An instruction, a line of a script, or a row of bytes.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Line {
    /// Its address, or its offset.
    pub address: u64,
    /// What it says.
    pub text: String,
    /// The API, the function or the string that it refers to.
    pub comment: String,
    /// A hash of its operation, by which lines are aligned.
    #[serde(skip)]
    pub(super) kind: u64,
    /// A hash of all else in it but addresses.
    #[serde(skip)]
    pub(super) operands: u64,
}

impl Line {
    /// Its text and its comment, as an assembler writes them.
    pub fn with_comment(&self) -> String {
        if self.comment.is_empty() { self.text.clone() } else { format!("{}  ; {}", self.text, self.comment) }
    }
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

/// Lists a subject in a parent and a child.
pub fn compare(files: [&[u8]; 2], subject: &Subject) -> Result<Vec<Row>, ReadError> {
    let row = |(parent, child): (Option<&Line>, Option<&Line>)| {
        let [was, is] = [parent, child].map(|line| line.map(|line| (line.kind, line.operands)));
        Row { parent: parent.cloned(), child: child.cloned(), is_changed: was != is }
    };
    let addresses = match subject {
        Subject::Function(addresses) => addresses,
        Subject::Part(name) => {
            let [parent, child] = binary::listing::differing_rows(files, name)?;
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

fn function(bytes: &[u8], address: u64) -> Result<Vec<Line>, ReadError> {
    let mut lines = match archive::package(bytes) {
        Some(package) => package.listing(address),
        None if binary::is_executable(bytes) => binary::listing::function(bytes, address)?,
        None => script::listing(&decode(bytes), address),
    };
    lines.truncate(MOST_LINES);
    Ok(lines)
}
