//! A JAR, an APK, or a class or DEX file on its own, as one program.

use std::collections::BTreeMap;

use stemma_evidence::{
    Build, Component, Features, Part, View,
    behaviour::RuleSet,
    platform::{Format, Platform},
    vocabulary::Kind,
};
use xxhash_rust::xxh3::xxh3_64;

use crate::{
    Error, Program,
    bytecode::{Module, Runtime, android, dex, jvm},
    facts,
    listing::{self, Line},
    managed,
};

const METADATA: &str = "META-INF";
const JAR_MANIFEST: &str = "META-INF/MANIFEST.MF";
const ANDROID_MANIFEST: &str = "AndroidManifest.xml";

/// Its code and its manifest, gathered from its entries.
pub struct Package {
    is_apk: bool,
    modules: Vec<Module>,
    build: Build,
    entries: Vec<String>,
    permissions: Vec<String>,
    parts: BTreeMap<&'static str, Sum>,
}

/// Of some entries, whose order means nothing.
#[derive(Default)]
struct Sum {
    hash: u64,
    size: u64,
}

impl Package {
    /// An empty package, if a zip with these entries is one. A zip of loose classes among other samples is not.
    pub fn of(names: &[&str]) -> Option<Self> {
        let is_apk = names.contains(&ANDROID_MANIFEST) && names.contains(&"classes.dex");
        let classes = names.iter().filter(|name| name.ends_with(".class")).count();
        let has_manifest = names.iter().any(|name| name.eq_ignore_ascii_case(JAR_MANIFEST));
        let is_jar = (classes > 0 && has_manifest) || 2 * classes > names.len();
        (is_apk || is_jar).then(|| Self::new(is_apk))
    }

    fn new(is_apk: bool) -> Self {
        let build = Build::on(if is_apk { Platform::Android } else { Platform::Jvm });
        let (modules, entries, permissions, parts) = Default::default();
        Self { is_apk, modules, build, entries, permissions, parts }
    }

    /// Takes in one entry. Code is told by its content, as obfuscators rename it.
    pub fn add(&mut self, name: &str, bytes: &[u8]) {
        let module = if self.is_apk { dex::read(bytes) } else { jvm::read(bytes) };
        let is_metadata = name.split_once('/').is_some_and(|(folder, _)| folder == METADATA);
        let part = match module {
            Some(_) => "classes",
            None if is_metadata => METADATA,
            None => "resources",
        };
        let sum = self.parts.entry(part).or_default();
        sum.hash = sum.hash.wrapping_add(xxh3_64(bytes));
        sum.size += bytes.len() as u64;
        self.modules.extend(module);
        self.entries.extend((!is_metadata).then(|| name.to_owned()));

        if name.eq_ignore_ascii_case(JAR_MANIFEST) && !self.is_apk {
            self.add_jar_manifest(&String::from_utf8_lossy(bytes));
        } else if name == ANDROID_MANIFEST
            && let Some(manifest) = android::manifest(bytes)
        {
            (self.build.module, self.build.version) = (Some(manifest.package), manifest.version);
            self.build.toolchain.extend(manifest.target_sdk.map(|sdk| Component::new("Android SDK", &sdk.to_string())));
            self.permissions = manifest.permissions;
        }
    }

    fn add_jar_manifest(&mut self, text: &str) {
        // A line that starts with a space continues the last, and an empty one ends the main section.
        let text = text.replace("\r\n", "\n").replace("\n ", "");
        for (key, value) in text.lines().map_while(|line| line.split_once(": ")) {
            match key {
                "Main-Class" => self.build.module = value.rsplit_once('.').map(|(package, _)| package.to_owned()),
                "Implementation-Version" | "Bundle-Version" => self.build.version = Some(value.to_owned()),
                "Build-Jdk" | "Build-Jdk-Spec" => self.build.toolchain.push(Component::new("JDK", value)),
                _ if key.starts_with("Implementation-") => {
                    self.build.resource.insert(key.to_owned(), value.to_owned());
                }
                _ => {}
            }
        }
    }

    /// The instructions of the method at an address.
    pub fn listing(&self, address: u64) -> Vec<Line> {
        listing::method(&self.modules, self.runtime(), address)
    }

    fn runtime(&self) -> Runtime {
        if self.is_apk { Runtime::Dalvik } else { Runtime::Jvm }
    }

    /// The program, given the bytes of the whole zip.
    pub fn finish(self, bytes: &[u8], rules: &RuleSet) -> Result<Program, Error> {
        let format = if self.is_apk { Format::Apk } else { Format::Jar };
        self.into_program(format, bytes, rules)
    }

    pub fn into_program(mut self, format: Format, bytes: &[u8], rules: &RuleSet) -> Result<Program, Error> {
        if self.modules.is_empty() {
            return Err(Error::damaged(&format!("{format} file"), "none of its code can be read"));
        }
        let mut features = Features::default();
        let package = self.build.module.clone();
        managed::describe(&self.modules, package.as_deref(), &mut features, &mut self.build);
        let observed =
            facts::with_digest(facts::of_managed(&self.modules, self.runtime(), None, &features, rules), &features);
        let permissions = self.permissions.iter().filter_map(|name| Kind::Import.attribute(name));
        features.views.entry(View::Imports).or_default().extend(permissions);
        let entries = self.entries.iter().filter_map(|name| Kind::Export.attribute(name));
        features.views.entry(View::Exports).or_default().extend(entries);
        for (name, Sum { hash, size }) in self.parts {
            let part = Part { hash: format!("{hash:016x}"), size, is_content: name != METADATA };
            features.parts.insert(name.to_owned(), part);
        }
        Ok(Program::new(format, bytes, self.build, features, observed))
    }
}

/// A class or a DEX file that comes on its own.
pub fn loose(bytes: &[u8], is_dex: bool) -> Package {
    let mut package = Package::new(is_dex);
    package.add("", bytes);
    package
}
