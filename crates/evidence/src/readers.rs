//! Releases read programs differently, so each program records the version of each view's reader.
//!
//! The readers have an edition, which rises whenever a release would read some program differently. The version of one
//! reader is the edition in which it last changed for programs of that kind.

use serde::{Deserialize, Serialize};

use crate::{
    Build, View,
    platform::{Platform, Processor},
};

/// The edition of this release's readers. There was no edition 3.
pub const EDITION: u8 = 4;

/// The versions of the readers that read one program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Readers {
    /// The edition that they are of. The later of two compares as the greater.
    pub edition: u8,
    /// The version of the reader that tells a program's own code from a library's.
    pub origins: u8,
    views: [u8; View::ALL.len()],
}

impl Readers {
    /// From the version of each view's reader.
    pub fn new(edition: u8, origins: u8, version: impl Fn(View) -> u8) -> Self {
        let mut views = [0; _];
        for view in View::ALL {
            views[view as usize] = version(view);
        }
        Self { edition, origins, views }
    }

    /// Those with which this release reads a program. When a reader changes, raise [`EDITION`] and give it that number.
    pub fn current(build: &Build) -> Self {
        let processor = build.platform.processor();
        let is_risc =
            matches!(processor, Some(Processor::AArch64 | Processor::Arm | Processor::Mips | Processor::Mips64));
        Self::new(EDITION, 4, |view| match view {
            View::Functions | View::Arguments if processor.is_some() => 4,
            View::Blocks | View::ControlFlow if is_risc || build.is_relocatable => 4,
            View::Strings if build.has_joined_strings => 4,
            View::Imports | View::Exports if build.is_relocatable => 4,
            View::Strings | View::Names if build.platform == Platform::DotNet => 2,
            View::Functions | View::Arguments | View::Imports => 2,
            _ => 1,
        })
    }

    /// The same for a program with strings that were decoded, which earlier editions did not see.
    pub fn with_decoded_strings(mut self) -> Self {
        self.views[View::Strings as usize] = 4;
        self
    }

    /// The version of a view's reader.
    pub fn version(self, view: View) -> u8 {
        self.views[view as usize]
    }

    /// Whether origins were told at all. The first edition took all code for the program's own.
    pub fn tell_origins(self) -> bool {
        self.origins > 1
    }
}

/// Whether two samples can be compared in a view: neither's reader has changed since the other was read. Reports and
/// lists have no [`Readers`], and are compared with any sample.
pub fn agree(view: View, one: Option<Readers>, other: Option<Readers>) -> bool {
    let Some((one, other)) = one.zip(other) else { return true };
    one.version(view) <= other.edition && other.version(view) <= one.edition
}

/// The views in which two samples cannot be compared.
pub fn differing(one: Option<Readers>, other: Option<Readers>) -> impl Iterator<Item = View> {
    View::ALL.into_iter().filter(move |&view| !agree(view, one, other))
}
