//! Which modules and files of a bundle are the author's. PyInstaller does not record where it found each.
//!
//! The author's code is the scripts and all that they import, short of the standard library and of published packages.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use stemma_programs::python::{Survey, Version};

use super::{
    archive::Entry,
    known::{self, first_name},
    modules::Module,
};
use crate::Room;

/// Beside its version, what a package states of itself if it is meant for others.
const CREDITS: [&str; 6] = ["__all__", "__author__", "__copyright__", "__email__", "__license__", "__title__"];

/// Where a module or a package comes from.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// Python or PyInstaller.
    Runtime,
    Published,
    Unknown,
}

pub struct Owners<'a> {
    /// By the first name under which they are imported. That of an extension has no modules.
    packages: BTreeMap<&'a str, Vec<&'a Module<'a>>>,
    /// The packages whose installation the bundle has a record of, in lower case.
    installed: BTreeSet<String>,
    /// The first names of the author's packages.
    own: BTreeSet<&'a str>,
    /// The first name in each string of the author's code.
    mentions: BTreeSet<String>,
    origins: BTreeMap<&'a str, Origin>,
    version: &'a Version,
}

impl<'a> Owners<'a> {
    pub fn of(
        scripts: &[Module],
        modules: &'a [Module<'a>],
        files: &[&'a Entry],
        version: &'a Version,
        room: &mut Room,
    ) -> Self {
        let mut packages = BTreeMap::<_, Vec<_>>::new();
        for module in modules {
            packages.entry(first_name(&module.path)).or_default().push(module);
        }
        for file in files.iter().filter(|file| known::is_extension(&file.name) && !known::is_runtime_file(&file.name)) {
            packages.entry(first_name(&file.name)).or_default();
        }
        let installed = files.iter().filter_map(|file| known::installed_package(&file.name)).collect();
        let (own, mentions, origins) = Default::default();
        let mut owners = Self { packages, installed, own, mentions, origins, version };

        let surveys = scripts.iter().filter_map(|script| owners.survey(script, room)).collect_vec();
        let launched = if let [script] = &surveys[..] { owners.launched(script, room) } else { None };
        owners.follow(surveys, room);
        if let Some(name) = launched.filter(|_| owners.own.is_empty()) {
            let surveys = owners.adopt(name, room);
            owners.follow(surveys, room);
        }
        // What nothing is seen to import was asked for by a hook of a published package, or else by the author.
        let names = owners.packages.keys().copied().collect_vec();
        if !names.iter().any(|name| owners.origin_by_name(name) == Origin::Published) {
            let unknown = names.into_iter().filter(|name| owners.origin_by_name(name) == Origin::Unknown).collect_vec();
            owners.own.extend(unknown.into_iter().filter(|name| !owners.origins.contains_key(name)));
        }
        owners
    }

    pub fn owns_module(&self, module: &Module) -> bool {
        self.own.contains(first_name(&module.path))
    }

    pub fn owns_file(&self, path: &str) -> bool {
        let name = first_name(path);
        if (path.contains('/') || known::is_extension(path)) && self.packages.contains_key(name) {
            return self.own.contains(name);
        }
        !known::is_runtime_file(path) && (!known::is_system_library(path) || self.mentions.contains(name))
    }

    fn survey(&self, module: &Module, room: &mut Room) -> Option<Survey> {
        Survey::of(&module.file(self.version, room).ok()?).ok()
    }

    /// Adopts each package of unknown origin that some code of the author's imports or names, and so on from those.
    fn follow(&mut self, mut surveys: Vec<Survey>, room: &mut Room) {
        while let Some(Survey { imports, mentions, .. }) = surveys.pop() {
            for name in imports.iter().chain(&mentions) {
                let Some((&name, _)) = self.packages.get_key_value(&**name) else { continue };
                if self.origin(name, room) == Origin::Unknown {
                    surveys.extend(self.adopt(name, room));
                }
            }
            self.mentions.extend(mentions);
        }
    }

    fn adopt(&mut self, name: &'a str, room: &mut Room) -> Vec<Survey> {
        let modules = if self.own.insert(name) { &self.packages[name][..] } else { &[] };
        modules.iter().filter_map(|module| self.survey(module, room)).collect()
    }

    /// The one published package that a script does nothing but start. That package is then the program.
    fn launched(&mut self, script: &Survey, room: &mut Room) -> Option<&'a str> {
        let is_entry = |name: &String| name.split('_').any(|word| matches!(word, "main" | "cli"));
        let only_imports =
            || script.names.iter().all(|name| name.starts_with("__") || script.imports.contains(first_name(name)));
        if script.has_definitions || !(script.names.iter().any(is_entry) || only_imports()) {
            return None;
        }
        let bundled =
            script.imports.iter().filter_map(|name| Some(*self.packages.get_key_value(&**name)?.0)).collect_vec();
        bundled.into_iter().filter(|name| self.origin(name, room) == Origin::Published).exactly_one().ok()
    }

    fn origin_by_name(&self, name: &str) -> Origin {
        if known::is_tool(name) || known::standard(name).is_some() {
            Origin::Runtime
        } else if known::is_published(name, self.packages[name].len() > 1)
            || self.installed.contains(&name.to_lowercase())
        {
            Origin::Published
        } else {
            Origin::Unknown
        }
    }

    /// The same, after a look at what the package defines.
    fn origin(&mut self, name: &'a str, room: &mut Room) -> Origin {
        if let Some(&origin) = self.origins.get(name) {
            return origin;
        }
        let top = self.packages[name].iter().find(|module| module.is_top());
        let names = top.and_then(|top| self.survey(top, room)).map(|survey| survey.names);
        let witnesses = known::standard(name).unwrap_or_default();
        let origin = match (self.origin_by_name(name), names) {
            // An author's `token.py` or `secrets.py` takes the place of the standard one.
            (Origin::Runtime, Some(names))
                if !witnesses.is_empty() && !witnesses.iter().any(|it| names.contains(*it)) =>
            {
                Origin::Unknown
            }
            (Origin::Unknown, Some(names))
                if names.contains("__version__") && CREDITS.iter().any(|it| names.contains(*it)) =>
            {
                Origin::Published
            }
            (origin, _) => origin,
        };
        self.origins.insert(name, origin);
        origin
    }
}
