//! What file managers and git leave in folders. Malware hides under the same names, so the content must agree.

use sha2::Sha256;
use stemma_programs::hex_digest;

use super::archive::is_archive;

/// How much of a file's start tells whether it is litter.
pub(super) const TELLING_BYTES: u64 = 512;

/// The litter that a path promises.
pub(super) enum Litter<'a> {
    AppleDouble,
    DsStore,
    Thumbnails,
    DesktopIni,
    /// One of git's own files, by its name.
    Git(&'a str),
}

impl<'a> Litter<'a> {
    pub(super) fn named(path: &'a str) -> Option<Self> {
        let name = path.rsplit('/').next()?;
        let mut in_git = path.split('/').skip_while(|part| *part != ".git").peekable();
        match name {
            ".DS_Store" => Some(Self::DsStore),
            _ if name.starts_with("._") || path.split('/').any(|part| part == "__MACOSX") => Some(Self::AppleDouble),
            _ if name.eq_ignore_ascii_case("Thumbs.db") => Some(Self::Thumbnails),
            _ if name.eq_ignore_ascii_case("desktop.ini") => Some(Self::DesktopIni),
            _ if in_git.peek().is_some() && is_named_by_git(name, in_git) => Some(Self::Git(name)),
            _ => None,
        }
    }

    /// Whether a file, or its first [`TELLING_BYTES`], is this litter.
    pub(super) fn matches(&self, bytes: &[u8]) -> bool {
        let text = encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(TELLING_BYTES as usize)]).0;
        let text = text.trim_start();
        match self {
            _ if bytes.is_empty() => true,
            Self::AppleDouble => bytes.starts_with(b"\0\x05\x16\x07"),
            Self::DsStore => bytes.starts_with(b"\0\0\0\x01Bud1"),
            Self::Thumbnails => bytes.starts_with(b"\xd0\xcf\x11\xe0"),
            Self::DesktopIni => text.is_empty() || text.starts_with(';') || starts_with_section(text),
            Self::Git(name) => {
                let is_json = text.starts_with('{') && text[1..].trim_start().starts_with('"');
                // Git LFS keeps a copy of each large file under its hash.
                !(is_executable(bytes) || is_archive(bytes) || is_json) || *name == hex_digest::<Sha256>(bytes)
            }
        }
    }
}

/// Git's files have no extension or one of a few, except that branches and tags have any name.
fn is_named_by_git<'a>(name: &str, mut parts: impl Iterator<Item = &'a str>) -> bool {
    parts.any(|part| matches!(part, "objects" | "refs" | "logs" | "hooks"))
        || name.rsplit_once('.').is_none_or(|(_, extension)| {
            matches!(extension, "git" | "lock" | "log" | "pid" | "worktree") || name.starts_with("sharedindex.")
        })
}

/// Whether text starts as `[.ShellClassInfo]` does, and not as a JSON array.
fn starts_with_section(text: &str) -> bool {
    text.strip_prefix('[').is_some_and(|rest| rest.starts_with(|first: char| first == '.' || first.is_alphabetic()))
}

fn is_executable(bytes: &[u8]) -> bool {
    let magics: [&[u8]; 5] = [b"MZ", b"\x7fELF", b"\xce\xfa\xed\xfe", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe"];
    magics.iter().any(|magic| bytes.starts_with(magic))
}
