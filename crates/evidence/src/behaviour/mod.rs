//! What a sample does, by rules in capa's format. `docs/formats/rules.md` gives the format and what each source yields.
//!
//! A reader passes [`Fact`]s to a [`Scan`] as it meets them, so no listing of a whole program is ever held. A scan
//! keeps only the facts that some rule of its [`RuleSet`] names.

pub mod attack;
mod command;
mod fact;
mod pattern;
mod plan;
pub mod roles;
mod rule;
mod run;
mod scan;
mod set;
pub mod story;
pub mod summary;
mod target;
mod yaml;

pub use fact::{Fact, Field, Source};
pub use rule::{RuleError, RuleFile};
pub use run::{Actor, Call, Event, Run, Started};
pub use scan::{Scan, Unit};
pub use set::RuleSet;
pub use target::{Arch, FileFormat, Os, Target};
