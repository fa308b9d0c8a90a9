//! JavaScript whose strings javascript-obfuscator has moved into an array.
//!
//! The tool's helpers are recognised by their shape, and their constants are read from the tokens. Each lookup is then
//! worked out by arithmetic and replaced by its string, and the helpers are dropped.

mod branches;
mod code;
mod constants;
mod guards;
mod layout;
mod proxies;
mod scopes;
mod table;

use memchr::memmem;
use stemma_evidence::{Hiding, Wrapping, limits, platform::Language};
use stemma_programs::script_language;

use self::{
    code::{Code, Edit},
    constants::{Folder, Value},
    scopes::Scopes,
    table::Arrays,
};
use crate::{Error, Member, Opened, Room};

/// At most one lookup in so many may stay unknown.
const LOOKUPS_PER_MISS: usize = 10;
/// How many bytes hold a name twice, with the signs between.
const LONGEST_NAME: usize = 100;

pub(super) fn open(script: &[u8], room: &mut Room) -> Option<Opened<'static>> {
    limits::SCRIPT_MEGABYTES.check(limits::megabytes(script.len() as u64)).ok()?;
    if !shifts_index(script) && !rotates(script) {
        return None;
    }
    let text = String::from_utf8_lossy(script);
    let code = Code::new(&text);
    let scopes = Scopes::of(&code);
    let mut arrays = Arrays::find(&code, &scopes)?;
    script_language(&text).filter(|&language| language == Language::JavaScript)?;
    let plain = room.count_file().and_then(|()| restore(&code, &scopes, &mut arrays, room));
    let passes = [
        layout::join_literals,
        proxies::inline,
        branches::drop_dead,
        branches::unflatten,
        guards::remove,
        layout::as_written_by_hand,
    ];
    let content = plain.map(|text| passes.iter().fold(text, |text, pass| pass(&text)).into_bytes());
    let hiding = [Hiding::StringArray].into_iter().chain(arrays.ciphers()).collect();
    let member = Member { language: Some(Language::JavaScript), hiding, ..Member::new("plain script", content) };
    Some(Opened { members: vec![member], ..Opened::new(Wrapping::Obfuscator) })
}

/// Whether the text has `i = i - 0x…`, as each of the tool's decoders does.
fn shifts_index(script: &[u8]) -> bool {
    memchr::memchr_iter(b'-', script).any(|minus| {
        let amount = script[minus + 1..].iter().take(8).filter(|byte| !b" (-".contains(byte)).take(2);
        amount.eq(b"0x") && {
            let before = &script[minus.saturating_sub(LONGEST_NAME)..minus];
            let mut sides = before.rsplitn(2, |&byte| byte == b'=').map(<[u8]>::trim_ascii);
            sides.next().zip(sides.next()).is_some_and(|(name, left)| !name.is_empty() && left.ends_with(name))
        }
    })
}

/// Whether the text has `a.push(a.shift())`, which a minifier leaves of the helpers.
fn rotates(script: &[u8]) -> bool {
    memmem::find_iter(script, b"shift").any(|at| {
        let before = &script[at.saturating_sub(LONGEST_NAME)..at];
        let mut words = before.rsplit(|&byte| !code::is_in_name(byte)).filter(|word| !word.is_empty());
        words.next().is_some_and(|array| words.next() == Some(b"push") && words.next() == Some(array))
    })
}

/// The text with a literal for each lookup, and without the arrays and their helpers.
fn restore(code: &Code, scopes: &Scopes, arrays: &mut Arrays, room: &mut Room) -> Result<String, Error> {
    let mut edits: Vec<Edit> = arrays.helpers().map(Edit::removal).collect();
    arrays.rotate(code, scopes)?;
    let mut folder = Folder::new(code, scopes, arrays);
    let mut is_helper = vec![false; code.tokens.len()];
    let callable = folder.decoders_and_wrappers();
    edits.extend(callable.iter().map(|binding| Edit::removal(binding.tokens.clone())));
    edits.iter().for_each(|edit| is_helper[edit.tokens.clone()].fill(true));

    let (mut found, mut missed) = (0, 0);
    for index in (0..code.tokens.len()).filter(|&index| !is_helper[index]) {
        if code.sign(index + 1) != "(" || !scopes.binding(index).is_some_and(|binding| callable.contains(binding)) {
            continue;
        }
        let call = index..code.partner(index + 1) + 1;
        if let Some(Value::Text(text)) = folder.value(call.clone()) {
            room.spend(text.len() as u64)?;
            edits.push(Edit::new(call, code::literal(&text)));
            found += 1;
        } else {
            missed += 1;
        }
    }
    if missed * LOOKUPS_PER_MISS > found || code.is_spent() {
        return Err(table::unsupported());
    }
    edits.extend(folder.used_objects().map(Edit::removal));
    Ok(code.rewritten(edits))
}
