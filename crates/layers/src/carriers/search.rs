//! The offsets at which a carried file may start. Every executable is searched, so little is checked here.

use memchr::memmem;
use stemma_evidence::limits;
use stemma_programs::{Outline, Place, encoded::text_of, script_language};

use super::{
    archives::{self, Archive},
    key::{HEADERS, Key},
    number,
    programs::Framing,
    zip,
};

pub struct Candidate {
    pub start: usize,
    pub form: Form,
}

#[derive(Clone)]
pub enum Form {
    Program(Key),
    /// A program in a deflate stream.
    Deflated(Framing),
    Archive(Archive),
    /// A script that fills a resource.
    Script,
}

const PLAIN: Form = Form::Program(Key(Vec::new()));
/// Magic numbers that may lie anywhere.
const MAGICS: [(&[u8], Form); 10] = [
    (b"\x7fELF", PLAIN),
    (b"\xcf\xfa\xed\xfe", PLAIN),
    (b"\xce\xfa\xed\xfe", PLAIN),
    (b"\xca\xfe\xba\xbe\0\0\0", PLAIN),
    (b"\x1f\x8b\x08", Form::Deflated(Framing::Gzip)),
    (b"\x78\x9c", Form::Deflated(Framing::Zlib)),
    (b"\x78\xda", Form::Deflated(Framing::Zlib)),
    (b"7z\xbc\xaf\x27\x1c\0", Form::Archive(Archive::SevenZip)),
    (b"Rar!\x1a\x07", Form::Archive(Archive::Rar)),
    (b"MSCF\0\0\0\0", Form::Archive(Archive::Cabinet)),
];
/// Where the DOS header has the offset of the PE header.
const PE_POINTER: usize = 0x3c;
/// How many resources of text are tried as scripts, and how many bytes of each.
const MOST_TEXTS: usize = 64;
const OPENING: usize = 8 << 10;

/// In order of offset. There is one more than [`limits::ARCHIVE_FILES`] if the search was given up.
pub fn candidates(bytes: &[u8], outline: &Outline) -> Vec<Candidate> {
    let windows = memmem::find_iter(bytes, b"MZ").filter(|&start| has_pe_header(&bytes[start..]));
    let marked = MAGICS
        .into_iter()
        .flat_map(|(magic, form)| memmem::find_iter(bytes, magic).map(move |start| (start, form.clone())));
    let keyed = HEADERS.iter().flat_map(|header| header.find(bytes)).map(|(start, key)| (start, Form::Program(key)));
    let zips = zip::find(bytes).map(|zip| (zip.start, Form::Archive(Archive::Zip(zip))));
    // These come last, as any other form at the same offset is known better.
    let filled = outline.areas.iter().filter(|area| {
        matches!(area.place, Place::Resource(_) | Place::Overlay) && archives::has_magic(&bytes[area.range.clone()])
    });
    let filled = filled.map(|area| (area.range.start, Form::Archive(Archive::Unmeasured)));
    let resources = outline.areas.iter().filter(|area| matches!(area.place, Place::Resource(_)));
    let texts = resources.filter_map(|area| Some((area.range.start, opening_text(&bytes[area.range.clone()])?)));
    let scripts = texts.take(MOST_TEXTS).filter(|(_, text)| script_language(text).is_some());
    let filled = filled.chain(scripts.map(|(start, _)| (start, Form::Script)));

    let all = windows.map(|start| (start, PLAIN)).chain(zips).chain(keyed).chain(marked).chain(filled);
    let all = all.take(limits::ARCHIVE_FILES.most as usize + 1).map(|(start, form)| Candidate { start, form });
    let mut candidates: Vec<_> = all.collect();
    candidates.sort_by_key(|candidate| candidate.start);
    candidates
}

/// The start of a resource, if it is text. Zeros may end it.
fn opening_text(resource: &[u8]) -> Option<String> {
    let opening = &resource[..resource.len().min(OPENING)];
    text_of(opening).or_else(|| text_of(opening.strip_suffix(b"\0")?))
}

fn has_pe_header(bytes: &[u8]) -> bool {
    let header = number::<4>(bytes, PE_POINTER).and_then(|offset| bytes.get(offset as usize..));
    header.is_some_and(|header| header.starts_with(b"PE\0\0"))
}
