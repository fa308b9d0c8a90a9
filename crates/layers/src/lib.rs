//! Opens a file that carries programs: an installer, a bundle, a document, or a script with encoded code.
//!
//! [`open`] takes off one layer. Its caller opens what that gives in turn, within one budget. Nothing is ever run or
//! evaluated. This crate is part of Stemma, and changes with it.

mod authenticode;
mod bundles;
mod carriers;
mod documents;
mod installers;
mod opened;
pub mod rar;
mod room;
mod runtime;
mod scripts;

pub use authenticode::signature;
pub use opened::{Member, Opened, Stub};
pub use room::{Error, Room};

/// Takes the outermost layer off a file, or gives `None` if it is no wrapper.
pub fn open<'a>(bytes: &'a [u8], room: &mut Room) -> Option<Opened<'a>> {
    // An installer or a bundle would also pass for a carrier.
    let openers = [installers::open, bundles::open, documents::open, carriers::open, scripts::open];
    openers.into_iter().find_map(|open| open(bytes, room)).map(Opened::without_runtimes)
}
