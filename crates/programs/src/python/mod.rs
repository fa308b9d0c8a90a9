//! Compiled Python as a program. It is written back as a rough source and read as a script is, so that it has the
//! strings, names and behaviours of its true source, whichever version compiled it.

mod listing;
mod survey;

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use stemma_evidence::{
    Build, Component, Function, Mark,
    behaviour::RuleSet,
    limits,
    platform::{Format, Language, Platform},
};

pub(crate) use self::listing::listing;
pub use self::survey::Survey;
pub use crate::bytecode::python::{
    Version, magic,
    marshal::{Marshal, Object},
};
use crate::{
    Error, Program,
    bytecode::python::{FORMAT, Module, source},
    script::{self, Outline, Section},
};

/// The entry of a zip of modules that Python runs.
pub const MAIN: &str = "__main__.pyc";
/// What Python calls the top level of a module.
const TOP_LEVEL: &str = "<module>";

/// The rough source of some modules, one function after another.
#[derive(Default)]
struct Source<'a> {
    text: String,
    outline: Outline,
    /// One for each section of the outline.
    functions: Vec<Compiled<'a>>,
    versions: BTreeSet<u8>,
    is_cut_short: bool,
}

/// What a function's text does not tell.
struct Compiled<'a> {
    file: &'a [u8],
    bodies: Vec<usize>,
    calls: BTreeSet<String>,
}

/// The rough source of a `.pyc` file.
pub fn source(file: &[u8]) -> Result<String, Error> {
    Ok(Source::of(&[(MAIN, file)])?.text)
}

/// Reads some `.pyc` files, each with its path, as one program. `bytes` are those of the file that holds them.
pub(crate) fn read(
    files: &[(impl AsRef<str>, impl AsRef<[u8]>)],
    format: Format,
    bytes: &[u8],
    rules: &RuleSet,
) -> Result<Program, Error> {
    let source = Source::of(files)?;
    let mut program = script::read_outlined(Language::Python, &source.text, Some(&source.outline), bytes, rules)?;
    source.add_callees(&mut program.features.functions);
    program.marks.extend(source.is_cut_short.then_some(Mark::CutShort));
    let toolchain = source.versions.iter().map(|minor| Component::new("Python", &format!("3.{minor}"))).collect();
    Ok(Program { format, build: Build { toolchain, ..Build::on(Platform::Python) }, ..program })
}

impl<'a> Source<'a> {
    /// Leaves out the files that cannot be read, unless that is all of them.
    fn of(files: &'a [(impl AsRef<str>, impl AsRef<[u8]>)]) -> Result<Self, Error> {
        let (mut source, mut failure) = (Self::default(), None);
        for (path, file) in files.iter().map(|(path, file)| (path.as_ref(), file.as_ref())).sorted() {
            match Module::read(file) {
                Ok(module) => source.add(path, file, &module),
                Err(error) => failure = Some(error),
            }
            limits::SCRIPT_MEGABYTES.check(limits::megabytes(source.text.len() as u64))?;
        }
        source.is_cut_short |= failure.is_some();
        if source.versions.is_empty() {
            return Err(failure.unwrap_or(Error::damaged(FORMAT, "none of its code can be read")));
        }
        Ok(source)
    }

    fn add(&mut self, path: &str, file: &'a [u8], module: &Module) {
        let stem = path.trim_end_matches(".pyc").trim_end_matches("/__init__");
        let prefix = if path == MAIN { String::new() } else { format!("{}.", stem.replace('/', ".")) };
        for source::Function { name, bodies, lines, calls } in source::functions(module) {
            let start = self.text.len();
            for line in lines {
                self.text.extend([&line.text, "\n"]);
                self.outline.lines.push(line.line);
            }
            let name = format!("{prefix}{}", if name.is_empty() { TOP_LEVEL } else { &name });
            if self.text.len() > start {
                self.outline.sections.push(Section { name, span: start..self.text.len() });
                self.functions.push(Compiled { file, bodies, calls });
            }
        }
        self.versions.insert(module.version.minor);
        self.is_cut_short |= !module.is_whole();
    }

    fn function_at(&self, address: u64) -> Option<&Compiled<'a>> {
        self.functions.get(self.outline.sections.partition_point(|section| section.span.end as u64 <= address))
    }

    /// Python finds a callee only as it runs. A call is taken to reach a function if no other has that name.
    fn add_callees(&self, functions: &mut [Function]) {
        let mut addresses = FxHashMap::<String, Option<u64>>::default();
        for function in functions.iter() {
            // Calling a class runs its `__init__`.
            let name = function.name.as_deref().unwrap_or_default().trim_end_matches(".__init__");
            let entry = addresses.entry(name.rsplit('.').next().unwrap_or_default().to_owned());
            entry.and_modify(|address| *address = None).or_insert(Some(function.address));
        }
        for function in functions {
            let calls = self.function_at(function.address).into_iter().flat_map(|compiled| &compiled.calls);
            function.callees = calls.filter_map(|name| *addresses.get(name)?).sorted().collect();
        }
    }
}
