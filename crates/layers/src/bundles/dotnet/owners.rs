//! Which files of a bundle are the framework's or a NuGet package's. Its `.deps.json` says where each came from.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, de::IgnoredAny};

/// How the names of the framework's files start, for those that the list leaves out.
const FRAMEWORK: &str = "system. microsoft. mscor netstandard. windowsbase. api-ms-win- ucrtbase. clrjit. coreclr. \
    clrcompression. hostfxr. hostpolicy. libsystem. libclrjit. libcoreclr. libhostfxr. libhostpolicy. libmscor \
    d3dcompiler_47_cor3. penimc_cor3. presentationnative_cor3. vcruntime140_cor3. wpfgfx_cor3.";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Dependencies {
    /// For each framework, the files of each library.
    targets: BTreeMap<String, BTreeMap<String, Assets>>,
    libraries: BTreeMap<String, Library>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Assets {
    runtime: BTreeMap<String, IgnoredAny>,
    runtime_targets: BTreeMap<String, IgnoredAny>,
    native: BTreeMap<String, IgnoredAny>,
    resources: BTreeMap<String, IgnoredAny>,
}

#[derive(Deserialize)]
struct Library {
    #[serde(rename = "type")]
    kind: String,
}

/// The names of files, without their folders and in lower case.
#[derive(Default)]
pub struct Owners {
    /// Those of the author's projects, and the assemblies that those refer to by path.
    own: BTreeSet<String>,
    fetched: BTreeSet<String>,
}

impl Owners {
    pub fn of(deps_json: &[u8]) -> Self {
        let text = deps_json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(deps_json);
        let Dependencies { targets, libraries } = serde_json::from_slice(text).unwrap_or_default();
        let mut owners = Self::default();
        for (name, Assets { runtime, runtime_targets, native, resources }) in targets.values().flatten() {
            let is_fetched = libraries.get(name).is_some_and(|it| matches!(&*it.kind, "package" | "runtimepack"));
            let paths = [runtime, runtime_targets, native, resources].into_iter().flat_map(BTreeMap::keys);
            if is_fetched { &mut owners.fetched } else { &mut owners.own }.extend(paths.map(|path| file_name(path)));
        }
        owners
    }

    pub fn is_runtime(&self, path: &str) -> bool {
        let name = file_name(path);
        let is_framework = || FRAMEWORK.split(' ').any(|start| name.starts_with(start));
        !self.own.contains(&name) && (self.fetched.contains(&name) || is_framework())
    }
}

fn file_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or_default().to_lowercase()
}
