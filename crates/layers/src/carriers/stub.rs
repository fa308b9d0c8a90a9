//! What a carrier is without the files that it carries.

use memchr::memmem;
use stemma_evidence::{Flag, Wrapping, behaviour::RuleSet};
use stemma_programs::{Area, Place};

use super::Carried;
use crate::{Error, Opened, Stub};

/// Texts of the self-extractors of 7-Zip, WinRAR, Info-ZIP and WinZip, in ASCII or UTF-16.
const EXTRACTOR_MARKS: [&str; 9] = [
    "7-Zip SFX",
    "7z SFX",
    "7z Setup SFX",
    "7z Console SFX",
    "7ZSfxMod",
    "WinRAR SFX",
    "RAR SFX",
    "UnZipSFX",
    "WinZip Self-Extractor",
];

/// The wrapper, with no member yet. If it has `unread`, what was found is not its payload.
pub(super) fn judge(bytes: &[u8], found: &[(&Area, Carried)]) -> Opened<'static> {
    let mut blanked = bytes.to_vec();
    found.iter().for_each(|(_, carried)| blanked[carried.range.clone()].fill(0));
    let has_one_archive = match found {
        [(area, carried)] => !matches!(area.place, Place::Section(_)) && is_archive(carried),
        _ => false,
    };
    if has_one_archive && EXTRACTOR_MARKS.iter().any(|mark| holds_text(&blanked, mark)) {
        return Opened::new(Wrapping::SelfExtractor);
    }
    let rest = stemma_programs::read_executable(&blanked, RuleSet::built_in()).ok().flatten();
    // The helpers and the standard library that such a tool adds are the same in every file of it.
    if rest.as_ref().is_some_and(|rest| rest.flags.contains(&Flag::Installer)) {
        let unread = Error::Unsupported("this kind of installer or bundle".to_owned());
        return Opened { unread: Some(unread), ..Opened::new(Wrapping::SelfExtractor) };
    }
    let is_loader = rest.is_none_or(|rest| rest.has_little_own_code());
    let stub = if is_loader { Stub::Loader(blanked) } else { Stub::Program(blanked) };
    Opened { stub, ..Opened::new(Wrapping::Carrier) }
}

fn is_archive(carried: &Carried) -> bool {
    carried.content.as_ref().is_ok_and(|content| !stemma_programs::is_native(content))
}

fn holds_text(bytes: &[u8], text: &str) -> bool {
    let wide: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    [text.as_bytes(), &wide].iter().any(|text| memmem::find(bytes, text).is_some())
}
