//! How a file carries another, and how text is hidden in a program.

use std::fmt::{self, Display};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// A kind of file that carries others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[expect(missing_docs, reason = "`name` says what each is")]
pub enum Wrapping {
    PyInstaller,
    Asar,
    DotNetBundle,
    Carrier,
    SelfExtractor,
    Makeself,
    Nsis,
    InnoSetup,
    Msi,
    Cabinet,
    Iso,
    Package,
    Loader,
    Obfuscator,
    Office,
    Hta,
    Shortcut,
}

impl Wrapping {
    /// Its name, for display.
    pub fn name(self) -> &'static str {
        match self {
            Self::PyInstaller => "PyInstaller bundle",
            Self::Asar => "Electron archive",
            Self::DotNetBundle => ".NET single-file bundle",
            Self::Carrier => "carrier",
            Self::SelfExtractor => "self-extracting archive",
            Self::Makeself => "makeself archive",
            Self::Nsis => "NSIS installer",
            Self::InnoSetup => "Inno Setup installer",
            Self::Msi => "MSI installer",
            Self::Cabinet => "cabinet",
            Self::Iso => "ISO image",
            Self::Package => "package with native libraries",
            Self::Loader => "script with encoded code",
            Self::Obfuscator => "obfuscated JavaScript",
            Self::Office => "Office document",
            Self::Hta => "HTML application",
            Self::Shortcut => "shortcut",
        }
    }
}

/// One step by which bytes or text were hidden.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Hiding {
    /// Written in base64.
    Base64,
    /// Written in hexadecimal.
    Hex,
    /// Written as a list of numbers.
    Numbers,
    /// Compressed by gzip, zlib, deflate or the like.
    Compressed,
    /// Written backwards.
    Reversed,
    /// Split into literals that the program joins.
    Split,
    /// Moved to an obfuscator's array of strings.
    StringArray,
    /// Built piece by piece on the stack.
    Stack,
    /// Combined with a key, which is given in hex.
    Xor(String),
    /// Replaced by its hash, under the function of this name.
    Hash(String),
    /// Encrypted with RC4.
    Rc4,
}

impl Hiding {
    /// Some steps in words, in the order in which they are undone.
    pub fn words(steps: &[Self]) -> String {
        steps.iter().join(", then ")
    }
}

impl Display for Hiding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Base64 => f.write_str("base64"),
            Self::Hex => f.write_str("hex"),
            Self::Numbers => f.write_str("a list of numbers"),
            Self::Compressed => f.write_str("compressed"),
            Self::Reversed => f.write_str("written backwards"),
            Self::Split => f.write_str("split into pieces"),
            Self::StringArray => f.write_str("in a string array"),
            Self::Stack => f.write_str("built on the stack"),
            Self::Xor(key) => write!(f, "XOR with the key {key}"),
            Self::Hash(function) => write!(f, "found by its {function} hash"),
            Self::Rc4 => f.write_str("RC4"),
        }
    }
}

/// A string or an API's name that a program holds only in a hidden form.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Hidden {
    /// What it decodes to.
    pub text: String,
    /// The steps, in the order in which they are undone.
    pub how: Vec<Hiding>,
    /// The address of the function or the data that holds it, or its offset in a script.
    pub address: u64,
}

impl Hidden {
    /// The most that are listed for one program. All of them are attributes.
    pub const MOST: usize = 500;
}
