//! What is unusual about a binary's file.

use serde::{Deserialize, Serialize};

/// Why a binary's code says little about the program inside it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Flag {
    /// The code is an unpacking stub.
    Packed,
    /// The code is a loader for managed code that was not read.
    DotNet,
    /// The code is an installer's or a self-extractor's.
    Installer,
    /// The code is a loader of other code, which it holds encoded or encrypted.
    Loader,
}

impl Flag {
    /// Its name in words.
    pub fn title(self) -> &'static str {
        match self {
            Self::Packed => "packed",
            Self::DotNet => ".NET",
            Self::Installer => "installer",
            Self::Loader => "loader",
        }
    }
}

/// How a binary differs from the file that its linker wrote. Unlike a [`Flag`], it leaves the code in use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mark {
    /// It was copied from a process's memory.
    Dump,
    /// It ends before something that its headers describe.
    CutShort,
    /// It was packed with UPX, and is read as it would be once unpacked.
    Unpacked,
}

impl Mark {
    /// Its name in words.
    pub fn title(self) -> &'static str {
        match self {
            Self::Dump => "dump",
            Self::CutShort => "cut short",
            Self::Unpacked => "unpacked from UPX",
        }
    }

    /// Whether some of the program's bytes are missing or have been overwritten.
    pub fn is_partial(self) -> bool {
        self != Self::Unpacked
    }
}
