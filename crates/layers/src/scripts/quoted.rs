//! A script that is mostly another script, in a literal or a here-document.

use stemma_evidence::{Hiding, Wrapping};
use stemma_programs::{Quoted, script_language};

use super::{LARGE, loader};
use crate::{Member, Opened, Room};

/// Gives `None` if the literal is no script, forwards or backwards. The script's reader then flags a loader.
pub(super) fn open(script: &[u8], room: &mut Room) -> Option<Opened<'static>> {
    // A larger script is nearly always a bundle, and too costly to scan twice.
    let Quoted { span, text } = Quoted::of(str::from_utf8(script).ok().filter(|text| text.len() < LARGE)?)?;
    let backwards = closes_first(&text).then(|| (text.chars().rev().collect(), vec![Hiding::Reversed]));
    let name = format!("line {}", memchr::memchr_iter(b'\n', &script[..span.start]).count() + 1);
    let member = backwards
        .into_iter()
        .chain([(text, Vec::new())])
        .find_map(|(text, hiding)| Some(Member { hiding, ..Member::script(&name, script_language(&text)?, text) }))?;
    let mut opened = Opened { stub: loader::stub(script, &[span])?, ..Opened::new(Wrapping::Loader) };
    match room.count_file() {
        Ok(()) => opened.members.push(member),
        Err(error) => opened.unread = Some(error),
    }
    Some(opened)
}

/// Whether the first bracket of a text is a closing one, as in reversed code.
fn closes_first(text: &str) -> bool {
    text.matches(['(', ')', '{', '}']).next().is_some_and(|bracket| matches!(bracket, ")" | "}"))
}
