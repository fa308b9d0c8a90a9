//! The compilers and C libraries that leave their versions in a file as text.

use memchr::memmem;
use stemma_evidence::{Compiler, Component};

use super::{Image, clipped};

enum Tool {
    Compiler(Compiler),
    Library(&'static str),
}

/// Each tool, and what comes before its version. GCC puts its packager's name in brackets between the two.
const MARKS: [(Tool, &str); 5] = [
    (Tool::Compiler(Compiler::Gcc), "GCC: ("),
    (Tool::Compiler(Compiler::Clang), "clang version "),
    (Tool::Compiler(Compiler::Rustc), "rustc version "),
    (Tool::Library("glibc"), "\0GLIBC_"),
    (Tool::Library("libstdc++"), "\0GLIBCXX_"),
];
const LONGEST_NOTE: u64 = 128;
/// Every object file leaves a note, and a few suffice.
const MOST_NOTES: usize = 4096;

/// The latest version of each tool. A program's start-up code is often older than its own.
pub fn of(image: &Image) -> impl Iterator<Item = Component> {
    MARKS.into_iter().filter_map(|(tool, mark)| {
        let versions = memmem::find_iter(image.file, mark).take(MOST_NOTES).filter_map(|at| {
            let mut text = clipped(image.file, (at + mark.len()) as u64, LONGEST_NOTE);
            if mark.ends_with('(') {
                text = &text[memmem::find(text, b") ")? + 2..];
            }
            let version = text.split(|byte| !byte.is_ascii_digit() && *byte != b'.').next()?;
            let version = str::from_utf8(version).ok().filter(|version| !version.is_empty())?;
            Some(match tool {
                Tool::Compiler(compiler) => Component::of(compiler, version),
                Tool::Library(name) => Component::new(name, version),
            })
        });
        versions.max_by_key(Component::numbers)
    })
}
