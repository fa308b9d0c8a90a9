//! Compiled Python with programs in its literals. They are found in its rough source.

use itertools::Itertools;
use memchr::memmem;
use stemma_programs::python;

use super::loader;
use crate::{Opened, Room, Stub};

/// It tells the language of a source that is too rough to show it.
const HEADING: &str = "#!/usr/bin/python\n";
/// Each takes a search of the whole file.
const MOST_LITERALS: usize = 64;

pub(super) fn open(file: &[u8], room: &mut Room) -> Option<Opened<'static>> {
    let source = format!("{HEADING}{}", python::source(file).ok()?).into_bytes();
    let mut opened = loader::open(&source, room)?;
    // The lines are not those of the true source.
    for (member, number) in opened.members.iter_mut().zip(1..) {
        member.name = format!("literal {number}");
    }
    if let Stub::Program(rest) | Stub::Loader(rest) = &mut opened.stub
        && let Some(file) = blanked(file, &source, rest)
    {
        *rest = file;
    }
    Some(opened)
}

/// The file without what is blank in the rest of its source. It does not hold a literal that has escapes in that form.
fn blanked(file: &[u8], source: &[u8], rest: &[u8]) -> Option<Vec<u8>> {
    let runs = source.iter().zip(rest).chunk_by(|(before, after)| before != after);
    let literals = runs.into_iter().filter(|(is_blanked, _)| *is_blanked);
    let mut file = file.to_vec();
    for (index, literal) in literals.map(|(_, run)| run.map(|(&byte, _)| byte).collect_vec()).unique().enumerate() {
        // A number or two of a list could be found anywhere.
        let is_sought = index < MOST_LITERALS && literal.len() >= loader::SHORTEST_BLOB;
        let start = is_sought.then(|| memmem::find(&file, &literal))??;
        file[start..start + literal.len()].fill(b' ');
    }
    Some(file)
}
