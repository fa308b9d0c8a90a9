//! Whose code a function is, and how that is known.

use serde::{Deserialize, Serialize};

/// Where a function comes from.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Origin {
    /// Its runtime or library, or `None` for the program's own code.
    pub library: Option<String>,
    /// How that is known.
    pub reason: Reason,
}

/// The evidence for an origin.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    /// Nothing ties it to a library.
    #[default]
    NoMatch,
    /// Its code is that of a known library.
    Code,
    /// It is a known function of a library, and has its name from that function's fingerprint.
    Recognised,
    /// The strings that it uses tell.
    Strings,
    /// Its name or its package tells.
    Name,
    /// The source files that its panics name tell.
    SourcePath,
    /// It uses what only start-up code does.
    StartUp,
    /// The functions that call it tell.
    Callers,
    /// The functions that it lies among tell.
    Neighbours,
    /// The user marked it.
    Marked,
    /// A file that the user gave as clean has it too.
    CleanFile,
    /// An earlier release read it, and kept no reason.
    Unrecorded,
}

impl Reason {
    /// In words that follow the name of an origin.
    pub fn words(self) -> &'static str {
        match self {
            Self::NoMatch => "nothing ties it to a library",
            Self::Code => "by its code",
            Self::Recognised => "a known function, named by its code",
            Self::Strings => "by the strings that it uses",
            Self::Name => "by its name",
            Self::SourcePath => "by the source files that it names",
            Self::StartUp => "it does what only start-up code does",
            Self::Callers => "by the functions that call it",
            Self::Neighbours => "by the functions around it",
            Self::Marked => "you marked it",
            Self::CleanFile => "this known-clean file has it too",
            Self::Unrecorded => "an earlier release kept no reason",
        }
    }
}

impl Origin {
    /// Code of the program's own.
    pub fn own(reason: Reason) -> Self {
        Self { library: None, reason }
    }

    /// Code of a runtime or a library.
    pub fn library(name: &str, reason: Reason) -> Self {
        Self { library: Some(name.to_owned()), reason }
    }

    /// Whether it is the program's own code.
    pub fn is_own(&self) -> bool {
        self.library.is_none()
    }
}
