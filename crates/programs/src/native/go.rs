//! Go's table of functions (pclntab) and its build information, which stripping leaves in place.

use std::{borrow::Cow, ops::Range};

use itertools::Itertools;
use memchr::memmem;
use stemma_evidence::{Build, Compiler, Component};

use crate::image::{Image, MOST_ENTRIES, Role, clipped, memory::Memory, name, tail};

/// The origin of the runtime and of the standard library.
pub const RUNTIME: &str = "Go runtime";
/// The linker puts these bytes before the list of modules.
const MODULES_MARK: &[u8] = b"0w\xaf\x0c\x92t\x08\x02A\xe1\xc1\x07\xe6\xd6\x18\xe6path\t";
const BUILD_MARK: &[u8] = b"\xff Go buildinf:";
const LONGEST_MODULE_LIST: u64 = 1 << 16;
/// Where the start of the code lies in `runtime.moduledata`, in words.
const TEXT_FIELD: u64 = 22;
/// The first elements of the paths of the standard library's packages.
const STANDARD: &str = "archive bufio bytes cmp compress container context crypto database debug embed encoding errors \
    expvar flag fmt go hash html image index internal io iter log maps math mime net os path plugin reflect regexp \
    runtime slices sort strconv strings structs sync syscall testing text time type unicode unique unsafe vendor weak";

pub struct Go {
    /// Each function's address and name.
    pub functions: Vec<(u64, String)>,
    /// The part of the table that holds no text.
    pub noise: Range<u64>,
    /// The part that holds the names of functions and files, each ended by a zero.
    pub names: Range<u64>,
    version: Option<String>,
    module: Option<Component>,
    dependencies: Vec<Component>,
}

impl Go {
    pub fn find(memory: &Memory) -> Option<Self> {
        let regions =
            memory.image.regions.iter().filter(|region| !matches!(region.role, Role::Overlay | Role::Trailer));
        let mut headers = regions.flat_map(|region| {
            let is_big = object::Endian::is_big_endian(memory.image.endian);
            let found =
                memmem::find_iter(region.bytes, if is_big { b"\xff\xff\xff".as_slice() } else { b"\xff\xff\xff\0\0" });
            found.filter_map(move |at| region.address.checked_add(at.checked_sub(usize::from(!is_big))? as u64))
        });
        let mut go = headers.find_map(|address| table(memory, address))?;
        go.add_modules(memory.image);
        Some(go)
    }

    fn add_modules(&mut self, image: &Image) {
        let Some(start) = memmem::find(image.file, MODULES_MARK) else { return };
        let list = String::from_utf8_lossy(clipped(image.file, start as u64, LONGEST_MODULE_LIST));
        for line in list.lines().skip(1) {
            match line.split('\t').collect_vec()[..] {
                ["mod", "command-line-arguments", ..] => {}
                ["mod", path, version, ..] => self.module = Some(Component::new(path, version)),
                // A program that was built from a list of files has its own module among the others.
                ["dep", path, "(devel)", ..] if self.module.is_none() => {
                    self.module = Some(Component::new(path, "(devel)"))
                }
                ["dep", path, version, ..] => self.dependencies.push(Component::new(path, version)),
                ["=>", ..] | [""] => {}
                _ => break,
            }
        }
    }

    pub fn describe(&self, build: &mut Build) {
        build.toolchain.extend(self.version.iter().map(|version| Component::of(Compiler::Go, version)));
        build.dependencies.extend(self.dependencies.iter().cloned());
        if let Some(Component { name, version, .. }) = &self.module {
            build.module = Some(name.clone());
            build.version = build.version.take().or((version != "(devel)").then(|| version.clone()));
        }
    }

    /// The runtime or the module that a function comes from, unless it is the program's own.
    pub fn origin<'a>(&'a self, function: &'a str) -> Option<Cow<'a, str>> {
        // A package's path ends at the first dot after its last slash. The linker escapes any dot before that.
        let path = function.split(['[', '(']).next().unwrap_or(function);
        let last = path.rfind('/').unwrap_or(0);
        let Some(package) = path[last..].find('.').map(|dot| path[..last + dot].replace("%2e", ".")) else {
            return Some(RUNTIME.into());
        };
        let holds = |module: &&Component| {
            package.strip_prefix(&module.name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let root = package.split(['/', ':']).next().unwrap_or_default();
        match self.module.iter().chain(&self.dependencies).filter(holds).max_by_key(|module| module.name.len()) {
            _ if package == "main" => None,
            Some(module) => (Some(module) != self.module.as_ref()).then(|| module.name.as_str().into()),
            None if STANDARD.split(' ').contains(&root) || root.is_empty() => Some(RUNTIME.into()),
            // Without a list of modules, only a path that names a host is known to be another's.
            None => (root.contains('.') && self.dependencies.is_empty())
                .then(|| package.split('/').take(3).join("/").into()),
        }
    }
}

/// What the table at an address tells, if one lies there.
fn table(memory: &Memory, address: u64) -> Option<Go> {
    let (image, bytes) = (memory.image, memory.at(address));
    let size = image.word_size;
    if !matches!(bytes.get(4..8)?, &[0, 0, 1 | 2 | 4, word] if usize::from(word) == size) {
        return None;
    }
    let field = |index: u64| memory.word(address.wrapping_add(8), index);
    // The offsets of the names, of the tables of lines and of the entries, the width of an entry's fields, and what its
    // address counts from. The magic numbers are those of Go 1.2, 1.16, 1.18 and 1.20.
    let (names, lines, entries, width, base) = match image.number(bytes, 4)? {
        0xffff_fffb => (0, None, 8 + size as u64, size, 0),
        0xffff_fffa => (field(2)?, field(5), field(6)?, size, 0),
        0xffff_fff0 | 0xffff_fff1 => (field(3)?, field(6), field(7)?, 4, text_start(memory, address).or(field(2))?),
        _ => return None,
    };
    let records = tail(bytes, if lines.is_some() { entries } else { 0 });
    let mut end = 0;
    let functions = tail(bytes, entries).chunks_exact(2 * width).take(field(0)?.min(MOST_ENTRIES as u64) as usize);
    let functions = functions.map_while(|entry| {
        let (start, record) = (image.number(entry, width)?.wrapping_add(base), image.number(&entry[width..], width)?);
        let title = name(tail(bytes, names), image.number(tail(records, record.checked_add(width as u64)?), 4)?)?;
        end = end.max(entries.saturating_add(record));
        image.span.contains(&start).then(|| (start, title.into_owned()))
    });
    let functions = functions.collect_vec();
    let noise = lines.map_or(0..0, |lines| address.saturating_add(lines)..address.saturating_add(end));
    (functions.len() > 1).then(|| Go {
        functions,
        noise,
        names: lines.map_or(0..0, |lines| address.saturating_add(names)..address.saturating_add(lines)),
        version: version(memory),
        module: None,
        dependencies: Vec::new(),
    })
}

/// The table's own field for this is left to the loader in some files, and empty from Go 1.26 on.
fn text_start(memory: &Memory, table: u64) -> Option<u64> {
    let modules = memory.pointers.iter().filter(|(_, target)| *target == table);
    modules.filter_map(|(module, _)| memory.pointer(*module, TEXT_FIELD)).next()
}

fn version(memory: &Memory) -> Option<String> {
    let texts = memory.image.regions.iter().flat_map(|region| {
        memmem::find_iter(region.bytes, BUILD_MARK).filter_map(|at| match &region.bytes[at..] {
            // From Go 1.18 on, a flag says that the text follows the header, after its length.
            header if header.get(15)? & 2 != 0 => header.get(33..)?.get(..usize::from(*header.get(32)?)),
            _ => memory.counted_text(memory.pointer(region.address.wrapping_add(at as u64 + 16), 0)?),
        })
    });
    let version = texts.filter_map(|text| str::from_utf8(text).ok()?.strip_prefix("go")).next()?;
    version.split([' ', '-']).next().map(str::to_owned)
}
