//! Where a sample lies among wrappers.

use super::observed::Hiding;
use crate::{
    sample,
    saved::convert::{choice, record},
};

choice! {
    /// A kind of file that carries others.
    Wrapping: sample::Wrapping {
        PyInstaller,
        Asar,
        DotNetBundle,
        /// An executable with a program in a resource, a section or its overlay.
        Carrier,
        SelfExtractor,
        Makeself,
        Nsis,
        InnoSetup,
        Msi,
        Cabinet,
        Iso,
        /// A JAR or an APK with native libraries.
        Package,
        /// A script with encoded code.
        Loader,
        /// The output of javascript-obfuscator.
        Obfuscator,
        Office,
        Hta,
        Shortcut,
    }
}

record! {
    /// The start of a list that may be long.
    Excerpt: sample::Excerpt {
        /// Its first few entries.
        first: Vec<String>,
        /// How many entries it has.
        count: usize,
    }
}

record! {
    /// What a wrapper carries.
    Cargo: sample::Cargo {
        /// The kind of wrapper.
        wrapping: Wrapping,
        /// How many bytes of programs were read from it.
        program_bytes: u64,
        /// The parts that were not read, each with its cause.
        unread: Excerpt,
        /// The files of a runtime or of the wrapper's tool, which are no samples.
        runtime: Excerpt,
        /// The files that are no programs.
        data: Excerpt,
    }
}

record! {
    /// One file on the way from what the user gave to a sample.
    Layer: sample::Layer {
        /// Its path in the layer before it, or the name of the outermost file.
        name: String,
        /// Its MD5, SHA-1 and SHA-256, in lower-case hex. A shared copy has only the last.
        hashes: Vec<String>,
        /// How many bytes it has.
        size: u64,
        /// Whether it has an Authenticode signature of its own bytes. Only its own sample knows this.
        is_signed: bool,
        /// Whether it does little but start programs that were read. Only its own sample knows this.
        is_launcher: bool,
        /// How the layer before it hid it, in the order in which the steps are undone.
        hiding: Vec<Hiding>,
        /// What it carries, if it is a wrapper.
        cargo: Option<Cargo>,
    }
}

record! {
    /// The layers around a sample.
    #[derive(Default)]
    Nesting: sample::Nesting {
        /// The id of the outermost wrapper, if the sample lies in one.
        within: Option<String>,
        /// From the outermost wrapper to the sample itself. Plain archives are no layers.
        layers: Vec<Layer>,
    }
}

impl Nesting {
    pub fn is_empty(&self) -> bool {
        self.layers.is_empty()
    }
}
