//! Takes out of a value what belongs to the sandbox and the run, and not to the program.
//!
//! Every function but [`fold`] takes folded text, and leaves its own output unchanged.

use std::{net::IpAddr, sync::LazyLock};

use itertools::Itertools;
use regex_lite::Regex;

use crate::unicode;

/// Values are cut to this many bytes: an encoded script on a command line can run to megabytes.
pub(super) const LONGEST: usize = 512;

/// A text that must be present, which saves running the pattern; the pattern; and its replacement.
struct Rule(&'static str, Regex, &'static str);

fn rules(table: &[(&'static str, &str, &'static str)]) -> Vec<Rule> {
    let compile = |pattern| Regex::new(pattern).expect("the patterns are fixed");
    table.iter().map(|&(needle, pattern, replacement)| Rule(needle, compile(pattern), replacement)).collect()
}

fn rewrite(text: &str, rules: &[Rule]) -> String {
    rules.iter().fold(text.to_owned(), |text, Rule(needle, pattern, replacement)| {
        if text.contains(needle) { pattern.replace_all(&text, *replacement).into_owned() } else { text }
    })
}

/// What differs from one machine to the next.
static MACHINE: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    rules(&[
        ("s-1-5-21-", r"s-1-5-21(-\d+){3,4}", "%sid%"),
        ("{", r"(volume\\?|tcpip6?_|interfaces\\)\{[0-9a-f-]{36}\}", "${1}{*}"),
    ])
});

static HIVES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    rules(&[
        ("<hk", r"<(hk\w+)>", "$1"),
        ("machine", r"hkey_local_machine|\\registry\\machine|^machine\b", "hklm"),
        ("hkey_current_user", "hkey_current_user", "hkcu"),
        ("user", r"hkey_users|\\registry\\user", "hku"),
        (":\\", r"\b(hklm|hkcu|hkcr|hku):", "$1"),
        ("hku\\", r"hku\\%sid%_classes", r"hkcu\software\classes"),
        ("hku\\", r"hku\\%sid%", "hkcu"),
        ("hkey_classes_root", "hkey_classes_root", "hkcr"),
        ("hkcr", r"\bhkcr\b", r"hklm\software\classes"),
        ("hkey_current_config", "hkey_current_config", "hkcc"),
        ("wow6432node", r"\\wow6432node", ""),
        ("controlset0", r"\bcontrolset\d{3}", "currentcontrolset"),
    ])
});

/// Windows XP's folders, short names and VirusTotal's placeholders all become environment variables.
static FOLDERS: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    rules(&[
        ("?\\", r"\\[\\?]\?\\", ""),
        ("\\\\.\\", r"\\\\\.\\", ""),
        ("\\\\", r#"([^\s"\\])\\{2,}"#, r"$1\"),
        ("pipe\\", r"^\\device\\namedpipe\\", r"pipe\"),
        ("harddiskvolume", r"\\device\\harddiskvolume\d+", "c:"),
        ("%", r"%(system|home)drive%", "c:"),
        ("docume", r"\\(documents and settings|docume~1)\b", r"\users"),
        ("\\users", r"^\\users\b", r"c:\users"),
        ("all", r"[a-z]:\\users\\(all users|alluse~1)(\\application data)?|%allusersprofile%", "%programdata%"),
        ("\\programdata", r"([a-z]:|^)\\programdata\b", "%programdata%"),
        ("\\users\\public", r"[a-z]:\\users\\public\b", "%public%"),
        (":\\users\\", r#"[a-z]:\\users\\[^\\"*&|/]*[^\\"*&|/ ]"#, "%userprofile%"),
        ("%homepath%", r"(c:)?%homepath%", "%userprofile%"),
        ("%userprofile%\\", r"%userprofile%\\(appdata\\roaming|application data|applic~1)\b", "%appdata%"),
        (
            "%userprofile%\\",
            r"%userprofile%\\(appdata\\local|(local settings|locals~1)(\\application data|\\applic~1)?)\b",
            "%localappdata%",
        ),
        ("mp", r"%localappdata%\\temp\b|%tmp%|%samplepath%", "%temp%"),
        ("my documents", r"%\\my documents", r"%\documents"),
        ("progra", r"([a-z]:|^)\\(program files( \(x86\))?|progra~\d)|%programfiles\(x86\)%", "%programfiles%"),
        ("\\win", r"([a-z]:|^)\\(windows|winnt)(\\|$)", "%windir%$3"),
        ("systemroot", r"%systemroot%|^\\systemroot", "%windir%"),
        ("sys", r"%windir%\\(syswow64|sysnative)|<system32>", r"%windir%\system32"),
        ("/home/", r"/home/[^/ ]+", "~"),
    ])
});

/// Lower case with composed accents, without control characters or white space at the ends.
pub(super) fn fold(value: &str) -> String {
    let blank = |character: char| character.is_whitespace() || character.is_control();
    let mut value = unicode::composed(value.trim_matches(blank).to_lowercase()).into_owned();
    value.truncate(value[..value.floor_char_boundary(LONGEST)].trim_end_matches(blank).len());
    value
}

/// Without the module that some tools put before the name. `Zw` and `Nt` name the same system call.
pub(super) fn api(value: &str) -> String {
    let name = value.rsplit(['!', '.']).next().unwrap_or(value);
    // An ordinal means nothing without its module.
    let name = if name.starts_with("ordinal") || name.starts_with('#') { value } else { name };
    name.strip_prefix("zw").map_or_else(|| name.to_owned(), |rest| format!("nt{rest}"))
}

fn file_name(path: &str) -> &str {
    path.rsplit(['\\', '/']).next().unwrap_or(path)
}

/// The file's name alone, with the extension that Windows assumes.
pub(super) fn library(value: &str) -> String {
    let name = if value.contains(['\\', '/']) { file_name(&path(value)).to_owned() } else { value.to_owned() };
    if name.is_empty() || name.contains('.') { name } else { name + ".dll" }
}

pub(super) fn registry(value: &str) -> String {
    let key = rewrite(&rewrite(value, &MACHINE), &HIVES);
    // Some values are named after a file.
    let key = if key.contains(":\\") { mask_random_names(&rewrite(&key, &FOLDERS)) } else { key };
    key.trim_end_matches("\\(default)").split('\\').filter(|part| !part.is_empty()).join("\\")
}

pub(super) fn path(value: &str) -> String {
    let value = value.trim_matches('"');
    let is_windows = value.contains('\\') || value.get(1..3) == Some(":/");
    let value = if is_windows { value.replace('/', "\\") } else { value.to_owned() };
    mask_random_names(rewrite(&rewrite(&value, &MACHINE), &FOLDERS).trim_end_matches('\\'))
}

/// Without the name space of the session.
pub(super) fn mutex(value: &str) -> String {
    let name = value.rsplit("basenamedobjects\\").next().unwrap_or(value);
    let name = name.trim_start_matches("global\\").trim_start_matches("local\\");
    // WinINet names mutexes after folders of the user's, with `!` for each backslash.
    if name.starts_with("c:!") { path(&name.replace('!', "\\")) } else { rewrite(name, &MACHINE) }
}

pub(super) fn command(value: &str) -> String {
    let line = rewrite(&rewrite(&rewrite(value, &MACHINE), &HIVES), &FOLDERS).replace('"', "");
    line.trim_start_matches("%windir%\\system32\\").split_whitespace().map(mask_random_names).join(" ")
}

/// The file name of the program that a path or a command line starts with, unless that name is random.
pub(super) fn program(value: &str) -> String {
    let start = match value.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next(),
        // An unquoted path may hold spaces, so a program that starts with one runs to its extension.
        None => match value.find(".exe") {
            Some(end) if value.split(' ').next().is_some_and(|word| word.contains('\\')) => Some(&value[..end + 4]),
            _ => value.split(' ').next(),
        },
    };
    let path = path(start.unwrap_or(value));
    Some(file_name(&path)).filter(|name| !name.starts_with('*')).unwrap_or_default().trim_end_matches(".exe").to_owned()
}

/// Nothing for the sandbox's own network, or for a reverse lookup.
pub(super) fn host(value: &str) -> String {
    let name = value.trim_end_matches('.');
    let is_local = match name.parse() {
        Ok(IpAddr::V4(address)) => {
            address.is_private() || address.is_loopback() || address.is_multicast() || address.is_broadcast()
        }
        Ok(IpAddr::V6(address)) => address.is_loopback() || address.is_multicast() || address.is_unicast_link_local(),
        Err(_) => name.ends_with(".arpa"),
    };
    if is_local { String::new() } else { name.to_owned() }
}

/// The host and the path. A query mostly carries data about the machine.
pub(super) fn url(value: &str) -> String {
    let address = value.split(['?', '#']).next().unwrap_or(value);
    address.rsplit("://").next().unwrap_or(address).trim_end_matches('/').to_owned()
}

/// Puts `*` for names made up at run time: `.tmp` files and hashes anywhere, and noise in a temporary folder.
fn mask_random_names(path: &str) -> String {
    let mut is_temporary = false;
    let mut masked = String::with_capacity(path.len());
    for part in path.split_inclusive(['\\', '/']) {
        let name = part.trim_end_matches(['\\', '/']);
        let stem = &name[..name.rfind('.').unwrap_or(name.len())];
        let is_hash = stem.len() >= 32 && stem.bytes().all(|byte| byte.is_ascii_hexdigit());
        if name.ends_with(".tmp") || is_hash || (is_temporary && looks_random(stem)) {
            masked.push('*');
            masked.push_str(&part[stem.len()..]);
        } else {
            masked.push_str(part);
        }
        is_temporary |= name.ends_with("%temp%") || matches!(name, "temp" | "tmp");
    }
    masked
}

/// Words have vowels, and at most a short number at their end, as in `rundll32`.
fn looks_random(stem: &str) -> bool {
    let word = stem.trim_end_matches(|character: char| character.is_ascii_digit());
    let mut consonant_runs = word.split(|letter: char| !letter.is_ascii_alphabetic() || "aeiouy".contains(letter));
    stem.len() - word.len() > 2
        || (stem.len() > 3 && word.bytes().any(|byte| byte.is_ascii_digit()))
        || (stem.starts_with("tmp") && stem.len() > 3)
        || consonant_runs.any(|run| run.len() > 5)
}
