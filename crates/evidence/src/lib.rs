//! What is known of a sample, whichever reader met it: its attributes, how it was built, and what rules find in it.
//!
//! This crate is part of Stemma, and changes with it.

pub mod background;
pub mod behaviour;
mod build;
mod condition;
mod course;
mod features;
pub mod limits;
mod observed;
pub mod ordinals;
mod origin;
pub mod platform;
pub mod readers;
mod technique;
pub mod text;
pub mod unicode;
pub mod vocabulary;
mod wrapping;

pub use build::{Build, Compiler, Component};
pub use condition::{Flag, Mark};
pub use course::{Activity, Course, Process};
pub use features::{Features, Function, IMPORT_TABLE, Part, View, spell};
pub use observed::{Basis, Behaviour, Claims, Grounds, Indicator, Indicators, Observed, Site, Skipped};
pub use origin::{Origin, Reason};
pub use technique::{is_technique_id, technique_id};
pub use wrapping::{Hidden, Hiding, Wrapping};
