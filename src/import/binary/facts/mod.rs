//! What rules see of a compiled program. `docs/formats/rules.md` lists it.

mod body;
mod file;
mod managed;
mod native;
mod syscalls;
mod x86;

pub(in crate::import) use file::with_digest;
pub(super) use managed::observe as of_managed;
pub(super) use native::observe as of_native;
