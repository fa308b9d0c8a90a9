//! What all studies share: archives, names, the workspace, saved files, exports and the command.

mod archives;
pub mod command;
mod corruption;
mod demos;
mod drops;
mod exports;
mod layers;
mod limits;
mod names;
mod packing;
mod saved;
mod saving;
mod sequences;
mod workspace;
mod wrappers;

use crate::common;
