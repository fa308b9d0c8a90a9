//! The functions and strings of a program in machine code.

mod callees;
pub mod code;
mod compact;
mod extent;
pub mod fingerprints;
mod follow;
pub mod go;
pub mod hidden;
pub mod literals;
pub mod machine;
pub mod origins;
mod positions;
mod routine;
pub mod rust;
pub mod source_calls;
mod starts;
pub mod strings;
pub mod sweep;
pub mod syscalls;
pub mod uses;

use itertools::Itertools;
use stemma_evidence::{Features, View};

use self::{
    code::{BlockHashes, Routine},
    go::Go,
    hidden::Secrets,
    literals::Literals,
    origins::Program,
    rust::Rust,
    source_calls::SourceCalls,
    strings::Strings,
};
use crate::{
    Support,
    image::{Image, Role, memory::Memory},
    progress::Stage,
};

/// A longer name is left mangled: templates can make it grow without bound.
const LONGEST_DEMANGLED: usize = 1024;
/// In a name of MSVC's, any digit may repeat an earlier type, and the demangler copies each. Those within each other
/// multiply, so that 200 bytes can stand for gigabytes.
const MOST_BACK_REFERENCES: usize = 16;

/// What is left of reading a program.
pub struct Remains {
    /// Whether it is in Go or Rust.
    pub has_literals: bool,
    pub strings: Strings,
    pub source_calls: SourceCalls,
    pub secrets: Secrets,
    /// One for each function.
    pub routines: Vec<Routine>,
    pub blocks: BlockHashes,
}

/// Adds the views of the code and of the strings, apart from that of blocks.
pub fn describe(image: &mut Image, features: &mut Features, support: Support) -> Remains {
    let go = Go::find(&Memory::of(image));
    for (address, name) in go.iter().flat_map(|go| &go.functions) {
        image.add_function(*address, None);
        image.names.insert(*address, name.clone());
    }
    image.ends.extend(go.iter().flat_map(|go| &go.functions).map(|(address, _)| *address).tuple_windows::<(_, _)>());
    let memory = Memory::of(image);

    let (routines, blocks) =
        if image.lacks_most(Role::Code) { Default::default() } else { sweep::describe(&memory, features, support) };
    let size = features.functions.iter().map(|function| u64::from(function.size)).sum();
    let mut progress = Stage::searches(support.report).of(size);
    for function in &mut features.functions {
        function.name = image.names.get(&function.address).map(|name| demangled(name));
    }
    let rust = Rust::find(&memory, &routines);
    let has_literals = go.is_some() || rust.is_some();
    let strings = Strings::find(image, has_literals.then(|| Literals::find(&memory, &routines, go.as_ref())));
    strings.iter().for_each(|strings| strings.describe(features));
    let (has_strings, strings) = (strings.is_some(), strings.unwrap_or_default());
    let arguments = uses::describe(&memory, &routines, &strings, &mut features.functions);
    if has_strings && !routines.is_empty() {
        features.views.insert(View::Arguments, arguments);
    }
    progress.advance(size / 3);
    Program { image, routines: &routines, strings: &strings, go: go.as_ref(), rust: rust.as_ref() }.describe(features);
    progress.advance(size / 3);

    let secrets = Secrets::find(&memory, &routines, features);

    go.iter().for_each(|go| go.describe(&mut image.build));
    rust.iter().for_each(|rust| rust.describe(&mut image.build));
    let rust_calls = || rust.map(|rust| rust.calls(&routines, &features.functions));
    let source_calls = go.map(|go| go.calls).or_else(rust_calls).unwrap_or_default();
    Remains { has_literals, strings, source_calls, secrets, routines, blocks }
}

fn demangled(symbol: &str) -> String {
    let rust = || rustc_demangle::try_demangle(symbol).ok().map(|name| format!("{name:#}"));
    let readable = match symbol.as_bytes() {
        [b'?', ..] if symbol.bytes().filter(u8::is_ascii_digit).count() <= MOST_BACK_REFERENCES => {
            msvc_demangler::demangle(symbol, msvc_demangler::DemangleFlags::NAME_ONLY).ok()
        }
        [b'_', b'R', ..] => rust(),
        [b'_', b'Z', ..] => rust().or_else(|| {
            let (mut name, options) =
                (Bounded(String::new()), cpp_demangle::DemangleOptions::new().no_params().no_return_type());
            cpp_demangle::Symbol::new(symbol).ok()?.structured_demangle(&mut name, &options).ok().map(|()| name.0)
        }),
        _ => None,
    };
    readable.filter(|name| name.len() <= LONGEST_DEMANGLED).unwrap_or_else(|| symbol.to_owned())
}

/// Text that refuses to grow past [`LONGEST_DEMANGLED`].
struct Bounded(String);

impl std::fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.push_str(text);
        if self.0.len() <= LONGEST_DEMANGLED { Ok(()) } else { Err(std::fmt::Error) }
    }
}
