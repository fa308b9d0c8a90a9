//! What all studies share: archives, names, the workspace, saved files, exports and the command.

#[path = "../common/mod.rs"]
mod common;

mod archives;
mod command;
mod corruption;
mod exports;
mod limits;
mod names;
mod saved;
mod saving;
mod workspace;
