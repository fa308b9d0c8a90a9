//! What a Go program says of its toolchain and its modules, as `debug/buildinfo` reads it.

use std::sync::LazyLock;

use itertools::Itertools;
use memchr::memmem;
use regex_lite::Regex;
use stemma_evidence::{Build, Compiler, Component};

use crate::image::{clipped, memory::Memory};

const HEADER_MAGIC: &[u8] = b"\xff Go buildinf:";
/// The header's flag that the version follows it, after its length. Before Go 1.18 the header points to it.
const IS_INLINE: u8 = 2;
/// The list of modules is a string with this many bytes of a mark at each end.
const MARK_SIZE: u64 = 16;
const LONGEST_LIST: u64 = 1 << 18;
/// No more lists are compared. A program has others than its own only if it carries other programs.
const MOST_LISTS: usize = 8;
/// The version of a module that was built from a folder.
const UNRELEASED: &str = "(devel)";

#[derive(Default)]
pub struct BuildInfo {
    version: Option<String>,
    pub main: Option<Component>,
    /// The paths of the other modules that were built from the author's folders.
    pub local: Vec<String>,
    pub dependencies: Vec<Component>,
}

impl BuildInfo {
    pub fn find(memory: &Memory) -> Self {
        let version = stated_version(memory).or_else(|| runtime_version(memory));
        let mut info = Self { version, ..Self::default() };
        let list = String::from_utf8_lossy(module_list(memory).unwrap_or_default());
        let mut lines = list.lines().skip(1).map(|line| line.split('\t').collect_vec()).peekable();
        while let Some(line) = lines.next() {
            let replacement = lines.next_if(|next| next[0] == "=>");
            let is_replaced_by_folder = replacement.is_some_and(|it| it.get(1).is_some_and(|path| is_folder(path)));
            match line[..] {
                ["mod", "command-line-arguments", ..] | [""] => {}
                ["mod", path, version, ..] => info.main = Some(Component::new(path, version)),
                ["dep", path, ..] if is_replaced_by_folder => info.local.push(path.to_owned()),
                // A program that was built from a list of files has its own module among the others.
                ["dep", path, UNRELEASED, ..] if info.main.is_none() => {
                    info.main = Some(Component::new(path, UNRELEASED))
                }
                ["dep", path, UNRELEASED, ..] => info.local.push(path.to_owned()),
                ["dep", path, version, ..] => info.dependencies.push(Component::new(path, version)),
                _ => break,
            }
        }
        info
    }

    pub fn describe(&self, build: &mut Build) {
        build.toolchain.extend(self.version.iter().map(|version| Component::of(Compiler::Go, version)));
        build.dependencies.extend(self.dependencies.iter().cloned());
        if let Some(Component { name, version, .. }) = &self.main {
            build.module = Some(name.clone());
            if build.version.is_none() && version != UNRELEASED {
                build.version = Some(version.clone());
            }
        }
    }
}

/// Whether a replacement is a folder, as in `./core` or `C:\core`, and not another module.
fn is_folder(path: &str) -> bool {
    path.starts_with(['.', '/', '\\']) || path.get(1..2) == Some(":")
}

/// The text from the start of the list on. It is known by its lines, since the marks around it can be wiped.
fn module_list<'a>(memory: &Memory<'a>) -> Option<&'a [u8]> {
    let is_list = |text: &[u8]| {
        let second_line = clipped(text, 0, 512).split(|&byte| byte == b'\n').nth(1).unwrap_or_default();
        ["mod\t", "dep\t"].iter().any(|start| second_line.starts_with(start.as_bytes()))
    };
    let lists = memory.image.regions.iter().flat_map(|region| {
        let texts = memmem::find_iter(region.bytes, "path\t").map(|at| at as u64);
        texts.map(|at| (region.address.wrapping_add(at), clipped(region.bytes, at, LONGEST_LIST)))
    });
    // `runtime.modinfo` points to the program's own list.
    let is_own = |address: u64| memory.pointers.iter().any(|(_, target)| *target == address.wrapping_sub(MARK_SIZE));
    let lists = lists.filter(|(_, text)| is_list(text)).take(MOST_LISTS);
    lists.min_by_key(|(address, _)| !is_own(*address)).map(|(_, text)| text)
}

fn stated_version(memory: &Memory) -> Option<String> {
    let mut texts = memory.image.regions.iter().flat_map(|region| {
        memmem::find_iter(region.bytes, HEADER_MAGIC).filter_map(|at| {
            let header = &region.bytes[at..];
            if header.get(15)? & IS_INLINE != 0 {
                header.get(33..)?.get(..usize::from(*header.get(32)?))
            } else {
                memory.counted_text(memory.pointer(region.address.wrapping_add(at as u64 + 16), 0)?)
            }
        })
    });
    texts.find_map(release)
}

/// The value of `runtime.buildVersion`, unless other variables name other releases.
fn runtime_version(memory: &Memory) -> Option<String> {
    let texts = memory.pointers.iter().filter_map(|(slot, _)| memory.counted_text(*slot));
    texts.filter_map(release).all_equal_value().ok()
}

/// `1.21.3` for `go1.21.3 X:boringcrypto`.
fn release(text: &[u8]) -> Option<String> {
    static RELEASE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^go(1\.\d[\w.]*)(?:[ -]|$)").expect("the pattern is fixed"));
    let text = str::from_utf8(clipped(text, 0, 32)).ok().filter(|text| text.starts_with("go1."))?;
    Some(RELEASE.captures(text)?[1].to_owned())
}
