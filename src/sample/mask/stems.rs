//! The parts of a file's name that may turn up in evidence, and how likely they are to do so by chance.

use itertools::Itertools;

use crate::{sample::vocabulary::OwnName, unicode};

/// Words that files are often named, and that programs use for other reasons.
const COMMON_WORDS: &str = "access admin advapi32 agent analysis android appdata application archive backup binary \
    browser build cache capa cape changelog check chrome class client close code command common config connect console \
    control copy copying core create crypt crypt32 cuckoo current data debug default defender delete desktop document \
    documents download downloads driver dump error event exec export file files find firefox free gdi32 global google \
    helper home host http image import index info init input install installer internet kernel kernel32 launcher libc \
    library license linux list load loader local lock login main malware manager memory message microsoft module \
    msvcrt mutex name network ntdll object office ole32 open output password path payload plugin policy print process \
    profile program proxy public python query read readme record registry release remote report result roaming root \
    runtime sample screen script search security send server service session settings setup shell shell32 socket \
    software start startup string summary system system32 task temp test text thread time tool trace update updater \
    user user32 users value version win32 win64 window windows winhttp wininet write ws2_32";

/// The extensions of programs, documents, reports and archives. They stay in view.
const EXTENSIONS: &str = "7z apk bat bin bz2 class cmd com cpl csv dat dex dll dmp doc docm docx dylib elf exe gz hta \
    htm html iso jar js json jsonl ko lnk log msi ocx pdf ppt pptx ps1 py rar rtf scr sh so sys tar tgz tmp txt vbs \
    xls xlsm xlsx xml xz zip";

/// Windows's own folders have these 8.3 names.
const COMMON_SHORT_STARTS: [&str; 6] = ["admini~", "applic~", "docume~", "locals~", "micros~", "progra~"];

/// How seldom a stem is met by chance.
#[derive(PartialEq)]
pub(super) enum Rarity {
    /// It is a common word, a number, a version or a few characters.
    Common,
    /// It is short enough to lie within other words.
    Brief,
    /// Wherever it stands, it is the name.
    Rare,
}

/// Of a stem in lower case.
pub(super) fn rarity(stem: &str) -> Rarity {
    // A character of Chinese or Japanese says as much as a few letters, and takes as many bytes.
    let length = stem.len();
    let is_version = stem.trim_start_matches('v').chars().all(|it| it.is_ascii_digit() || ".-_".contains(it))
        && (length < 6 || stem.contains('.'));
    let is_word = COMMON_WORDS.split(' ').any(|word| word == stem) || OwnName::is_system_program(stem);
    match length {
        _ if is_version || is_word => Rarity::Common,
        0..4 => Rarity::Common,
        4..6 => Rarity::Brief,
        _ => Rarity::Rare,
    }
}

/// The last part of a path or an id, without what an id adds in brackets to tell namesakes apart.
pub(super) fn file_name(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    let is_added = |(_, added): &(&str, &str)| added.strip_suffix(')').is_some_and(is_hex);
    name.rsplit_once(" (").filter(is_added).map_or(name, |(name, _)| name)
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether a name is this hash or its start, with or without extensions.
pub(super) fn is_named_after(name: &str, hash: &str) -> bool {
    stems(name).any(|stem| stem.len() >= 8 && hash.starts_with(&stem.to_ascii_lowercase()))
}

/// A name, and then that without each of its usual extensions in turn: `a.pdf.exe`, `a.pdf` and `a`.
fn unwrapped(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name.trim()), |rest| {
        let (stem, extension) = rest.rsplit_once('.')?;
        let is_usual = EXTENSIONS.split(' ').any(|usual| usual.eq_ignore_ascii_case(extension));
        (is_usual && !stem.is_empty()).then_some(stem)
    })
}

/// A name without its usual extensions. If it then ends in what may be another, it has a second stem without that.
fn stems(name: &str) -> impl Iterator<Item = &str> {
    let stem = unwrapped(name).last().unwrap_or(name);
    let shorter = stem.rsplit_once('.').filter(|(_, last)| may_be_extension(last)).map(|(shorter, _)| shorter);
    [stem].into_iter().chain(shorter)
}

fn may_be_extension(part: &str) -> bool {
    part.len() <= 5 && part.chars().all(char::is_alphanumeric) && part.contains(char::is_alphabetic)
}

/// Each stem of a name, as a sandbox, a URL or an attribute may spell it.
pub(super) fn spellings(name: &str) -> Vec<String> {
    let mut spellings = Vec::new();
    for stem in stems(&unicode::composed(name)) {
        for space in [" ", "_", "%20", "+"] {
            let spelt = stem.replace(' ', space);
            spellings.extend([spelt.to_lowercase(), spelt]);
        }
    }
    spellings.into_iter().unique().collect()
}

/// The files that a name in lower case may mean, if its stem is common. `a.doc.json` may be the report of `a.doc`.
pub(super) fn common_files(name: &str) -> Vec<OwnName> {
    let name = unicode::composed(name);
    // What follows the last dot of `1.2.3` is no extension.
    let is_file = |file: &&str| file.rsplit_once('.').map_or(**file == *name, |(_, last)| may_be_extension(last));
    let files = unwrapped(&name).filter(is_file).filter_map(OwnName::new);
    files.filter(|file| rarity(file.stem()) == Rarity::Common).collect()
}

/// How the 8.3 name of a file with this stem starts, up to its tilde. A short stem has one if its extension is long.
pub(super) fn short_start(stem: &str) -> Option<String> {
    let kept = stem.chars().filter(|character| !matches!(character, ' ' | '.')).take(6);
    let start: String = kept.map(|it| if "+,;=[]".contains(it) { '_' } else { it }).chain(['~']).collect();
    (!COMMON_SHORT_STARTS.contains(&start.as_str())).then_some(start)
}
