//! HTML applications, whose scripts mshta.exe runs with the user's rights.

use std::ops::Range;

use stemma_evidence::{Wrapping, platform::Language};

use crate::{Error, Member, Opened, Room, installers::fields::narrow, scripts};

/// The tag is optional. A page without it is known by an object that no browser gives to a script.
const HOST_OBJECTS: [&str; 4] = ["wscript.shell", "shell.application", "winmgmts:", "schedule.service"];
/// Or it has VBScript, and at most one byte in so many outside its scripts.
const BYTES_PER_MARKUP: usize = 4;
/// The roots of the other files that have script elements, which are for Windows Script Host.
const OTHER_ROOTS: [&str; 3] = ["<job", "<scriptlet", "<component"];

struct Element {
    /// `None` for a script that Microsoft's Script Encoder has scrambled.
    language: Option<Language>,
    code: Range<usize>,
}

pub(super) fn open(bytes: &[u8], room: &mut Room) -> Option<Opened<'static>> {
    // White space, and what marks or widens text.
    bytes.iter().find(|byte| byte.is_ascii_graphic()).filter(|first| **first == b'<')?;
    let text = narrow(&scripts::source(bytes)?);
    let small = text.to_ascii_lowercase();
    // A comment of PowerShell starts with the same sign.
    if small.trim_start_matches(|letter| letter != '<').starts_with("<#") {
        return None;
    }
    let elements = elements(&small);
    let markup = &small[..elements.first()?.code.start];
    let code_bytes: usize = elements.iter().map(|element| element.code.len()).sum();
    let is_application = markup.contains("<hta:application")
        || small[elements.last()?.code.end..].contains("<hta:application")
        || elements.iter().any(|it| HOST_OBJECTS.iter().any(|object| small[it.code.clone()].contains(object)))
        || elements.iter().any(|it| it.language != Some(Language::JavaScript))
            && (text.len() - code_bytes) * BYTES_PER_MARKUP <= text.len();
    if !is_application || OTHER_ROOTS.iter().any(|root| markup.contains(root)) {
        return None;
    }

    let mut opened = Opened::new(Wrapping::Hta);
    if elements.iter().any(|element| element.language.is_none()) {
        opened.unread = Some(Error::Unsupported("the scripts of Microsoft's Script Encoder".to_owned()));
    }
    // The scripts of one language share their variables and functions.
    for language in [Language::VbScript, Language::JavaScript] {
        let parts = elements.iter().filter(|element| element.language == Some(language));
        let code: String = parts.flat_map(|element| [unhidden(&text[element.code.clone()]), "\n"]).collect();
        match room.count_file().and_then(|()| room.spend(code.len() as u64)) {
            Ok(()) if code.is_empty() => {}
            Ok(()) => opened.members.push(Member::script(language.name(), language, code)),
            Err(error) => opened.unread = Some(error),
        }
    }
    Some(opened)
}

/// The script elements that have code, in a page without capitals.
fn elements(page: &str) -> Vec<Element> {
    let (mut elements, mut at) = (Vec::new(), 0);
    let find = |from: usize, text: &str| page[from..].find(text).map(|found| from + found);
    // An element that names no language is in that of the first.
    let mut first = None;
    while let Some(open) = find(at, "<script")
        && let Some(close) = find(open, ">")
    {
        at = find(close, "</script").unwrap_or(page.len());
        let language = match &page[open..close] {
            tag if tag.contains(".encode") => None,
            tag if tag.contains("vbs") => Some(Language::VbScript),
            tag if tag.contains("javascript") || tag.contains("jscript") => Some(Language::JavaScript),
            _ => Some(first.unwrap_or(Language::JavaScript)),
        };
        first = first.or(language);
        if !page[close + 1..at].trim().is_empty() {
            elements.push(Element { language, code: close + 1..at });
        }
    }
    elements
}

/// Code without the comment that hides it from old browsers.
fn unhidden(code: &str) -> &str {
    let code = code.trim();
    code.strip_prefix("<!--").map_or(code, |code| code.trim_end_matches("-->").trim())
}
