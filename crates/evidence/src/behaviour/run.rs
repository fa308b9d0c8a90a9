//! Matches rules against a run: the calls of its processes, and the events of its summary.

use std::{borrow::Cow, net::IpAddr};

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{Fact, Field, RuleSet, Scan, Source, Target, Unit};
use crate::{
    Basis, Indicator, Indicators, Observed,
    text::shorten,
    vocabulary::{self, Kind},
};

/// An indicator is cut to this many characters: an encoded script on a command line can run to megabytes.
const LONGEST_INDICATOR: usize = 1024;
/// The most characters of one argument in the evidence.
const LONGEST_ARGUMENT: usize = 160;

/// One logged call.
#[derive(Default)]
pub struct Call<'a> {
    /// The function.
    pub api: Cow<'a, str>,
    /// Its arguments that are strings.
    pub texts: Vec<Cow<'a, str>>,
    /// Text that rules see, but that is never quoted, as a buffer can hold a piece of the sample.
    pub buffers: Vec<Cow<'a, str>>,
    /// Its arguments that are numbers.
    pub numbers: Vec<u64>,
    /// Whether the log says that it failed.
    pub failed: bool,
}

impl Call<'_> {
    fn describe(&self) -> String {
        let texts = self.texts.iter().filter(|text| !text.is_empty()).unique();
        // Sandboxes often give a path twice, once with its root.
        let is_within =
            |text: &&Cow<str>| self.texts.iter().take(8).any(|it| it.len() > text.len() && it.ends_with(&***text));
        let texts =
            texts.take(8).filter(|text| !is_within(text)).map(|text| shorten(text, LONGEST_ARGUMENT)).join(", ");
        format!("{}({texts}){}", self.api, if self.failed { " failed" } else { "" })
    }
}

/// The call that stands for an event in rules, and the words that report it.
fn stand_in(kind: Kind, value: &str) -> Option<(&'static str, &'static str)> {
    Some(match kind {
        Kind::RegistryWrite => ("RegSetValueEx", "wrote the key"),
        Kind::RegistryRead => ("RegQueryValueEx", "read the key"),
        Kind::RegistryOpen => ("RegOpenKeyEx", "opened the key"),
        Kind::RegistryDelete => ("RegDeleteKey", "deleted the key"),
        Kind::FileWrite => ("WriteFile", "wrote the file"),
        Kind::FileRead => ("ReadFile", "read the file"),
        Kind::FileOpen => ("NtOpenFile", "opened or looked for the file"),
        Kind::FileDelete => ("DeleteFile", "deleted the file"),
        Kind::FileSearch => ("FindFirstFile", "searched for"),
        Kind::Mutex => ("CreateMutex", "used the mutex"),
        Kind::Command => ("CreateProcess", "ran"),
        Kind::Service => ("StartService", "made or started the service"),
        Kind::Host if value.parse::<IpAddr>().is_ok() => ("connect", "contacted"),
        Kind::Host => ("getaddrinfo", "looked up"),
        Kind::Url => ("InternetOpenUrl", "requested"),
        Kind::Dll => ("LoadLibrary", "loaded"),
        _ => return None,
    })
}

/// The matching of one run.
pub struct Run<'a> {
    scan: Scan<'a>,
    calls: u64,
    logged: FxHashSet<String>,
    events: IndexSet<(Kind, String), FxBuildHasher>,
    folders: IndexSet<String, FxBuildHasher>,
}

impl<'a> Run<'a> {
    /// Starts on a run.
    pub fn new(rules: &'a RuleSet, target: Target) -> Self {
        let source = if target.format.is_some() { Source::RunOfFile } else { Source::Run };
        let scan = Scan::new(rules, source, target);
        Self { scan, calls: 0, logged: FxHashSet::default(), events: IndexSet::default(), folders: IndexSet::default() }
    }

    /// What ready-made attributes show, for a sample whose file told no more.
    pub fn of_attributes(rules: &'a RuleSet, attributes: impl IntoIterator<Item = impl AsRef<str>>) -> Observed {
        let mut run = Self::new(rules, Target::default());
        for attribute in attributes {
            match vocabulary::parse(attribute.as_ref()) {
                // In lower case, only a guess tells `CreateFileW` from `ShowWindow`, so both readings are given.
                Some((Kind::Api, name)) if name.ends_with(['a', 'w']) && name.is_ascii() => {
                    let (stem, last) = name.split_at(name.len() - 1);
                    run.event(Kind::Api, &format!("{stem}{}", last.to_ascii_uppercase()));
                }
                Some((kind, value)) => run.event(kind, value),
                None => {}
            }
        }
        run.finish(&[])
    }

    /// Takes in one process, as the calls of each of its threads in their order.
    pub fn process<'c>(&mut self, name: String, threads: impl IntoIterator<Item = impl IntoIterator<Item = Call<'c>>>) {
        self.scan.begin(Unit { name, ..Unit::default() });
        for thread in threads {
            for call in thread {
                self.call(&call, || call.describe());
                if !self.logged.contains(&*call.api) {
                    self.logged.insert(call.api.into_owned());
                }
            }
            self.scan.end_thread();
        }
        self.scan.end_unit();
    }

    fn call(&mut self, call: &Call, describe: impl FnOnce() -> String) {
        self.calls += 1;
        self.scan.at(self.calls);
        self.scan.add(Fact::api(call.api.rsplit(['.', '!']).next().unwrap_or_default()));
        call.texts.iter().chain(&call.buffers).for_each(|text| self.scan.add(Fact::String(text)));
        call.numbers.iter().for_each(|&number| self.scan.add(Fact::Number(None, number)));
        self.scan.end_call(describe);
    }

    /// Takes in what a summary lists, or what a report knows of the file itself.
    pub fn event(&mut self, kind: Kind, value: &str) {
        let fact = match kind {
            Kind::String => Fact::String(value),
            Kind::Import => Fact::Name(Field::Import, value),
            Kind::Export => Fact::Name(Field::Export, value),
            // Sandboxes in Python write this where a call was given no name.
            Kind::Host | Kind::Url | Kind::Mutex | Kind::Command if value == "None" => return,
            _ if value.trim().is_empty() || (kind != Kind::Api && stand_in(kind, value).is_none()) => return,
            _ => {
                self.events.insert((kind, value.trim().to_owned()));
                return;
            }
        };
        self.scan.add_to_file(fact, || false);
    }

    /// Takes in a symbol that the file imports, for the rules that name its library too.
    pub fn import(&mut self, library: &str, symbol: &str) {
        let stem = library.rsplit_once('.').map_or(library, |(stem, _)| stem);
        self.scan.add_to_file(Fact::Name(Field::Import, &format!("{stem}.{symbol}")), || false);
    }

    /// Takes in the name of one of the file's sections.
    pub fn section(&mut self, name: &str) {
        self.scan.add_to_file(Fact::Name(Field::Section, name), || false);
    }

    /// Takes in a folder that a summary lists as made.
    pub fn folder(&mut self, path: &str) {
        self.folders.extend(Some(path.trim().to_owned()).filter(|path| !path.is_empty()));
    }

    /// Gives all that matched, with the digest. `stated` are the ids that the report states.
    pub fn finish(mut self, stated: &[&str]) -> Observed {
        let (events, folders) = (std::mem::take(&mut self.events), std::mem::take(&mut self.folders));
        // A summary gives no order and no process, so its calls share no thread and its events no process.
        let unlogged =
            events.iter().filter(|(kind, api)| *kind == Kind::Api && !self.logged.contains(api)).collect_vec();
        for (_, api) in unlogged {
            self.call(&Call { api: api.into(), ..Call::default() }, || format!("called {api}"));
            self.scan.end_thread();
        }
        self.scan.end_unit();
        let listed = events.iter().filter_map(|(kind, value)| Some((stand_in(*kind, value)?, value)));
        let made = folders.iter().map(|path| (("CreateDirectory", "made the folder"), path));
        for ((api, words), value) in listed.chain(made) {
            self.call(&Call { api: api.into(), texts: vec![value.into()], ..Call::default() }, || {
                format!("{words} {value}")
            });
            self.scan.end_thread();
            self.scan.end_unit();
            self.scan.add_to_file_at(Fact::String(value), || (Some(self.calls), false));
        }
        let digest = [
            (Indicator::Host, Kind::Host),
            (Indicator::Url, Kind::Url),
            (Indicator::Mutex, Kind::Mutex),
            (Indicator::Command, Kind::Command),
            (Indicator::File, Kind::FileWrite),
        ];
        let list = |(indicator, wanted): (Indicator, Kind)| {
            // The vocabulary knows the sandbox's own hosts, and has no attribute for them.
            let is_own = |value: &str| indicator != Indicator::Host || wanted.attribute(value).is_some();
            let values = events.iter().filter(|(kind, value)| *kind == wanted && is_own(value));
            Indicators::new(indicator, Basis::Did, values.map(|(_, value)| shorten(value, LONGEST_INDICATOR)))
        };
        Observed { digest: digest.into_iter().filter_map(list).collect(), ..self.scan.finish(stated) }
    }
}
