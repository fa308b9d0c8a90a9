//! Reads programs: PE, ELF and Mach-O files, .NET assemblies, Java and Android code, compiled Python, and scripts.
//! None is ever run.
//!
//! [`read_executable`], [`read_raw`], [`read_script`] and [`Package`] each give a [`Program`]. [`listing`] gives the lines of one
//! function. This crate is part of Stemma, and changes with it.

/// Declares the numbers of a format, several to a line.
macro_rules! constants {
    ($visibility:vis $kind:ident: $($name:ident = $value:literal),* $(,)?) => {
        $($visibility const $name: $kind = $value;)*
    };
}

mod bytecode;
mod executable;
mod facts;
mod image;
pub mod listing;
mod managed;
pub mod masked;
mod native;
mod package;
mod program;
mod progress;
pub mod python;
mod runs;
mod script;
mod support;

pub use executable::{
    TELLING_BYTES, is_executable, is_native, read as read_executable, read_raw, read_with as read_executable_with,
};
pub use image::{
    flags::is_opaque,
    outline::{Area, Outline, Place},
    raw::ARCHITECTURES as RAW_ARCHITECTURES,
    upx::unpack as unpack_upx,
};
pub use native::fingerprints;
pub use package::Package;
pub use program::{Error, Program, hashes, hex_digest};
pub use script::{
    Quoted, encoded, language as script_language, lexer, mismarked as mismarked_script, only_decodes,
    read as read_script, read_as as read_script_as,
};
pub use support::Support;
