//! What a program's file says of how it was made.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// A tool or a dependency.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Component {
    /// Its name, such as `GCC` or `golang.org/x/sys`.
    pub name: String,
    /// Its version, as the file writes it.
    pub version: String,
}

impl Component {
    /// From its name and version.
    pub fn new(name: &str, version: &str) -> Self {
        Self { name: name.to_owned(), version: version.to_owned() }
    }

    /// The numbers by which its versions sort, or none if the version is a hash. Go dates a commit in this way too, as
    /// in `v0.0.0-20230101120000-abcdef`.
    pub fn numbers(&self) -> Vec<u64> {
        self.version.trim_start_matches('v').split(['.', '-', '_', '+']).map_while(|part| part.parse().ok()).collect()
    }
}

/// The platform, the tools and the names that a file states.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Build {
    /// What it runs on, such as "Windows x86-64", "JVM" or "PowerShell".
    pub platform: String,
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
    pub fn on(platform: impl ToString) -> Self {
        Self { platform: platform.to_string(), ..Self::default() }
    }

    /// All that is known, with a title for each.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let list = |components: &[Component]| {
            Some(components.iter().map(|it| format!("{} {}", it.name, it.version)).join(", "))
        };
        let facts = [
            ("Platform", Some(self.platform.clone())),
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
