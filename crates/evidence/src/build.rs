//! What a program's file says of how it was made.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::platform::Platform;

/// A compiler of machine code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each variant is a compiler's name")]
pub enum Compiler {
    Clang,
    Gcc,
    Go,
    Msvc,
    Rustc,
}

impl Compiler {
    /// Its name, for display.
    pub fn name(self) -> &'static str {
        match self {
            Self::Clang => "Clang",
            Self::Gcc => "GCC",
            Self::Go => "Go",
            Self::Msvc => "MSVC",
            Self::Rustc => "rustc",
        }
    }
}

/// A tool or a dependency.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Component {
    /// Its name, such as `GCC` or `golang.org/x/sys`.
    pub name: String,
    /// Its version, as the file writes it.
    pub version: String,
    /// Which compiler it is, if it is one.
    pub compiler: Option<Compiler>,
}

impl Component {
    /// From its name and version.
    pub fn new(name: &str, version: &str) -> Self {
        Self { name: name.to_owned(), version: version.to_owned(), compiler: None }
    }

    /// A version of a compiler.
    pub fn of(compiler: Compiler, version: &str) -> Self {
        Self { compiler: Some(compiler), ..Self::new(compiler.name(), version) }
    }

    /// The numbers by which its versions sort, or none if the version is a hash. Go dates a commit in this way too, as
    /// in `v0.0.0-20230101120000-abcdef`.
    pub fn numbers(&self) -> Vec<u64> {
        self.version.trim_start_matches('v').split(['.', '-', '_', '+']).map_while(|part| part.parse().ok()).collect()
    }
}

/// The platform, the tools and the names that a file states.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Build {
    /// What it runs on.
    pub platform: Platform,
    /// Whether it is an object file that is yet to be linked, as a module of Linux is.
    pub is_relocatable: bool,
    /// Whether its strings lie end to end, as those of Go and Rust do.
    pub has_joined_strings: bool,
    /// The lowest address that an executable asks to be loaded at.
    pub base: Option<u64>,
    /// Its compilers, linker and runtime.
    pub toolchain: Vec<Component>,
    /// The modules, crates and assemblies that it was built with.
    pub dependencies: Vec<Component>,
    /// The version that it gives itself. It is a label, and never evidence of order.
    pub version: Option<String>,
    /// The strings of its version resource or manifest.
    pub resource: BTreeMap<String, String>,
    /// The path of its symbols.
    pub pdb_path: Option<String>,
    /// Its Go module, .NET assembly or Android package.
    pub module: Option<String>,
    /// The MD5 of its imports, as pefile computes it.
    pub imphash: Option<String>,
    /// The MD5 of its decoded Rich header, likewise.
    pub rich_hash: Option<String>,
}

impl Build {
    /// With nothing known but the platform.
    pub fn on(platform: Platform) -> Self {
        Self {
            platform,
            is_relocatable: false,
            has_joined_strings: false,
            base: None,
            toolchain: Vec::new(),
            dependencies: Vec::new(),
            version: None,
            resource: BTreeMap::new(),
            pdb_path: None,
            module: None,
            imphash: None,
            rich_hash: None,
        }
    }

    /// Whether its toolchain has this compiler.
    pub fn is_by(&self, compiler: Compiler) -> bool {
        self.toolchain.iter().any(|tool| tool.compiler == Some(compiler))
    }

    /// All that is known, with a title for each.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let list = |components: &[Component]| {
            Some(components.iter().map(|it| format!("{} {}", it.name, it.version)).join(", "))
        };
        let facts = [
            ("Platform", Some(self.platform.to_string())),
            ("Toolchain", list(&self.toolchain)),
            ("Stated version", self.version.clone()),
            ("Module", self.module.clone()),
            ("PDB path", self.pdb_path.clone()),
            ("Version resource", Some(self.resource.iter().map(|(key, value)| format!("{key}: {value}")).join("; "))),
            ("Imphash", self.imphash.clone()),
            ("Rich header hash", self.rich_hash.clone()),
            ("Dependencies", list(&self.dependencies)),
        ];
        facts.into_iter().filter_map(|(title, text)| Some((title, text.filter(|text| !text.is_empty())?))).collect()
    }
}
