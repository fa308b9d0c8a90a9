//! What rules see of a compiled program. `docs/formats/rules.md` lists it.

mod file;
mod managed;
mod native;
mod x86;

pub use file::with_digest;
pub use managed::observe as of_managed;
pub use native::observe as of_native;
