//! What a Go program says of itself, which stripping leaves in place.

mod build;
mod packages;
mod table;

use std::{borrow::Cow, ops::Range};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use stemma_evidence::Build;

use self::{
    build::BuildInfo,
    packages::{package_of, unvendored},
    table::{Entry, Table},
};
use super::source_calls::SourceCalls;
use crate::image::memory::Memory;

/// The origin of the runtime and of the standard library.
pub const RUNTIME: &str = "Go runtime";
/// The origins of no more packages are worked out, as each is compared with every module.
const MOST_PACKAGES: usize = 1 << 14;

pub struct Go {
    /// Each function's address and name.
    pub functions: Vec<(u64, String)>,
    /// The part of the table that holds no text.
    pub noise: Range<u64>,
    /// The part that holds the names of functions and files, each ended by a zero.
    pub names: Range<u64>,
    /// The calls that were inlined, outside the standard library.
    pub calls: SourceCalls,
    /// The origin of each package.
    packages: FxHashMap<String, Option<Cow<'static, str>>>,
    /// The source file of `main.main`.
    main_file: String,
    info: BuildInfo,
}

impl Go {
    pub fn find(memory: &Memory) -> Option<Self> {
        let table = Table::find(memory)?;
        let entries = table.entries().collect_vec();
        let main = entries.iter().find(|entry| entry.name == "main.main");
        let mut go = Self {
            functions: entries.iter().map(|entry| (entry.code.start, entry.name.to_string())).collect(),
            noise: table.numbers(entries.last()?),
            names: table.names(),
            calls: SourceCalls::default(),
            packages: FxHashMap::default(),
            main_file: main.and_then(|main| table.file(main)).unwrap_or_default().into_owned(),
            info: BuildInfo::find(memory),
        };
        for (package, entries) in
            entries.iter().into_group_map_by(|it| package_of(&it.name)).into_iter().sorted_by_key(|it| it.0)
        {
            let file = entries.iter().find_map(|entry| own_file(&table, entry));
            go.add_package(package, file.as_deref());
        }
        for entry in &entries {
            if go.origin(&entry.name) != Some(RUNTIME.into()) {
                go.add_inlined_calls(&table, entry);
            }
        }
        Some(go)
    }

    fn add_package(&mut self, package: &str, file: Option<&str>) {
        if self.packages.len() < MOST_PACKAGES && !self.packages.contains_key(package) {
            self.packages.insert(package.to_owned(), packages::origin(package, file, &self.main_file, &self.info));
        }
    }

    /// Notes the calls that a function's author wrote and the compiler inlined, and the code that came from a
    /// dependency in this way.
    fn add_inlined_calls(&mut self, table: &Table, function: &Entry) {
        let runs = table.inlined_runs(function);
        let index_at = |address: u64| {
            let run = runs.get(runs.partition_point(|run| run.code.end <= address))?;
            run.code.contains(&address).then_some(run.value)
        };
        // Whether the code of each entry of the tree is a dependency's. A caller comes before its callees.
        let mut is_foreign = FxHashMap::default();
        let mut calls = Vec::new();
        for index in runs.iter().map(|run| run.value).sorted_unstable().dedup() {
            let Some(call) = table.inlined_call(function, index) else { continue };
            self.add_package(package_of(&call.callee), None);
            let is_called_by_foreign = index_at(call.site).is_some_and(|caller| is_foreign.get(&caller) == Some(&true));
            let origin = self.origin(&call.callee);
            let is_dependency =
                origin.as_deref().is_some_and(|it| it != RUNTIME) && origin != self.origin(&function.name);
            is_foreign.insert(index, is_called_by_foreign || is_dependency);
            if !is_called_by_foreign {
                calls.push(call);
            }
        }
        for call in calls.iter().sorted_by_key(|call| call.site) {
            self.calls.add_inlined(call.site, api_name(&call.callee));
        }
        let foreign = runs.into_iter().filter(|run| is_foreign.get(&run.value) == Some(&true));
        foreign.for_each(|run| self.calls.add_foreign(run.code));
    }

    pub fn describe(&self, build: &mut Build) {
        self.info.describe(build);
    }

    /// The runtime or the module that a function comes from, unless it is the program's own.
    pub fn origin(&self, function: &str) -> Option<Cow<'_, str>> {
        self.packages.get(package_of(function))?.as_deref().map(Cow::Borrowed)
    }
}

/// The source file of a function, unless the compiler made the function or began it with another's code.
fn own_file<'a>(table: &Table<'a>, entry: &Entry) -> Option<Cow<'a, str>> {
    let starts_inlined = table.inlined_runs(entry).first().is_some_and(|run| run.code.start == entry.code.start);
    table.file(entry).filter(|file| !starts_inlined && file != "<autogenerated>")
}

/// A function's name as rules write it. `net/http.(*Client).Do` becomes `net/http.Client::Do`, since a rule takes what
/// precedes a lone dot for a library.
pub fn api_name(function: &str) -> String {
    match unvendored(function).rsplit_once('.') {
        Some((owner, name)) => format!("{}::{name}", owner.replace(['(', '*', ')'], "")),
        None => function.to_owned(),
    }
}
