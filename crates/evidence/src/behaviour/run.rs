//! Matches rules against a run: the calls of its processes, and the events of its summary.

mod call;
mod event;
mod tree;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use self::tree::Tree;
pub use self::{
    call::Call,
    event::Event,
    tree::{Actor, Started},
};
use super::{Fact, Field, RuleSet, Scan, Source, Target, Unit, command, story};
use crate::{
    Activity, Basis, Course, Indicator, Indicators, Observed, background,
    text::shorten,
    vocabulary::{self, Kind},
};

/// An indicator is cut to this many characters: an encoded script on a command line can run to megabytes.
const LONGEST_INDICATOR: usize = 1024;
/// An event is credited to at most this many of the processes that had it.
const MOST_ACTORS: usize = 16;
/// The programs that Windows starts when another has crashed.
const CRASH_REPORTERS: [&str; 4] = ["werfault", "dwwin", "drwtsn32", "dw20"];

/// The matching of one run.
pub struct Run<'a> {
    rules: &'a RuleSet,
    scan: Scan<'a>,
    calls: u64,
    logged: FxHashSet<String>,
    /// Each with the processes that had it, where the report tells.
    events: IndexMap<(Event, String), Vec<Actor>, FxBuildHasher>,
    background: IndexSet<(Event, String), FxBuildHasher>,
    tree: Tree,
    actor: Option<Actor>,
    crashed: bool,
    has_dropped: bool,
}

impl<'a> Run<'a> {
    /// Starts on a run.
    pub fn new(rules: &'a RuleSet, target: Target) -> Self {
        let source = if target.format.is_some() { Source::RunOfFile } else { Source::Run };
        let (calls, logged, events, background, tree, actor, crashed, has_dropped) = Default::default();
        Self {
            rules,
            scan: Scan::new(rules, source, target),
            calls,
            logged,
            events,
            background,
            tree,
            actor,
            crashed,
            has_dropped,
        }
    }

    /// What ready-made attributes show, for a sample whose file told no more.
    pub fn of_attributes(rules: &'a RuleSet, attributes: impl IntoIterator<Item = impl AsRef<str>>) -> Observed {
        let mut run = Self::new(rules, Target::default());
        attributes.into_iter().for_each(|attribute| run.attribute(attribute.as_ref()));
        // They may be any part of a run, so what they lack says nothing.
        Observed { course: None, ..run.finish(&[]) }
    }

    fn attribute(&mut self, attribute: &str) {
        match vocabulary::parse(attribute) {
            // In lower case, only a guess tells `CreateFileW` from `ShowWindow`, so both readings are given.
            Some((Kind::Api, name)) if name.ends_with(['a', 'w']) && name.is_ascii() => {
                let (stem, last) = name.split_at(name.len() - 1);
                self.event(Kind::Api, &format!("{stem}{}", last.to_ascii_uppercase()));
            }
            Some((kind, value)) => self.event(kind, value),
            None => {}
        }
    }

    /// The rules that one attribute adds to [`Self::of_attributes`], whatever the others are. Nothing, if it may match a
    /// rule together with others. The run must serve nothing else.
    pub fn alone(&mut self, attribute: &str) -> Option<Vec<&'a str>> {
        self.attribute(attribute);
        // All APIs share one process, and every other event has its own.
        let shares_unit = self.subjects(Kind::Api).next().is_some();
        self.match_events();
        self.background.clear();
        self.scan.take_settled(shares_unit)
    }

    /// Adds a process to the tree. The calls and events that follow are its own.
    pub fn start(&mut self, process: Started) -> Actor {
        *self.actor.insert(self.tree.add(process))
    }

    /// The latest process that has this id.
    pub fn actor(&self, id: &str) -> Option<Actor> {
        self.tree.find(id)
    }

    /// Says whose the next calls and events are, if that is known.
    pub fn act_as(&mut self, actor: Option<Actor>) {
        self.actor = actor;
    }

    /// Notes that a process crashed.
    pub fn crash(&mut self) {
        self.crashed = true;
    }

    /// Takes in the calls of one process, as those of each of its threads in their order.
    pub fn calls<'c>(&mut self, threads: impl IntoIterator<Item = impl IntoIterator<Item = Call<'c>>>) {
        self.begin(self.actor);
        let rules = self.rules;
        for thread in threads {
            for call in thread {
                // The user's rules see every call, as they do in capa.
                if !(rules.is_built_in && call.kind().is_some_and(|kind| call.is_background(kind))) {
                    self.call(&call, || call.describe(|number| rules.numbers.contains_key(&(None, number))));
                }
                if !self.logged.contains(&*call.api) {
                    self.logged.insert(call.api.into_owned());
                }
            }
            self.scan.end_thread();
        }
        self.end(self.actor.as_slice().to_vec());
    }

    fn begin(&mut self, actor: Option<Actor>) {
        let name = actor.map(|actor| self.tree.title(actor).to_owned()).unwrap_or_default();
        self.scan.begin(Unit { name, ..Unit::default() });
    }

    fn end(&mut self, actors: Vec<Actor>) {
        self.scan.end_unit();
        let behaviours = self.scan.take_recent();
        actors.into_iter().for_each(|actor| self.tree.credit(actor, &behaviours));
    }

    fn call(&mut self, call: &Call, describe: impl FnOnce() -> String) {
        self.calls += 1;
        self.scan.at(self.calls);
        self.scan.add(Fact::api(call.function()));
        call.texts.iter().chain(&call.buffers).for_each(|text| self.scan.add(Fact::String(text)));
        if call.kind() == Some(Kind::Command) {
            call.command_lines().iter().for_each(|line| self.scan.add(Fact::Command(line)));
        }
        match self.rules.is_built_in {
            true => call.deciding_numbers().for_each(|(_, number)| self.scan.add(Fact::Number(None, *number))),
            false => call.numbers.iter().for_each(|(_, number)| self.scan.add(Fact::Number(None, *number))),
        }
        if call.is_on_other_process() {
            self.scan.add(Fact::characteristic("other process"));
        }
        self.scan.end_call(describe);
    }

    /// Takes in what a summary lists, or what a report knows of the file itself.
    pub fn event(&mut self, kind: Kind, value: &str) {
        self.has_dropped |= matches!(kind, Kind::DropExtension | Kind::DropType);
        let fact = match kind {
            Kind::String => Fact::String(value),
            Kind::Import => Fact::Name(Field::Import, value),
            Kind::Export => Fact::Name(Field::Export, value),
            // Sandboxes in Python write this where a call was given no name.
            Kind::Host | Kind::Url | Kind::Mutex | Kind::Command if value == "None" => return,
            _ => return self.record(Event::Plain(kind), value),
        };
        self.scan.add_to_file(fact, || false);
    }

    /// Takes in an event, and sets it apart if it is a machine's usual background.
    pub fn record(&mut self, event: Event, subject: &str) {
        let subject = subject.trim();
        if subject.is_empty() || (event.kind() != Kind::Api && event.stand_in(subject).is_none()) {
            return;
        }
        if event.kind() == Kind::Command {
            self.crashed |= command::split(subject).first().is_some_and(|it| CRASH_REPORTERS.contains(&&*it.program));
        }
        if background::includes(event.kind(), subject) {
            return self.set_apart(event, subject);
        }
        let actors = self.events.entry((event, subject.to_owned())).or_default();
        actors.extend(self.actor.filter(|actor| actors.len() < MOST_ACTORS && !actors.contains(actor)));
    }

    /// Takes in an event that was not the sample's doing.
    pub fn set_apart(&mut self, event: Event, subject: &str) {
        self.background.insert((event, subject.trim().to_owned()));
    }

    /// The functions that were logged or counted.
    pub fn apis(&self) -> impl Iterator<Item = &str> {
        self.logged.iter().map(String::as_str).chain(self.subjects(Kind::Api))
    }

    /// The subjects of the sample's own events of one kind.
    pub fn subjects(&self, kind: Kind) -> impl Iterator<Item = &str> {
        self.events.keys().filter(move |(event, _)| *event == Event::Plain(kind)).map(|(_, subject)| subject.as_str())
    }

    /// Whether an event of some kinds was set apart.
    pub fn has_background(&self, is_meant: fn(Kind) -> bool) -> bool {
        self.background.iter().any(|(event, _)| is_meant(event.kind()))
    }

    /// Whether the sample started or entered another process.
    pub fn has_spread(&self) -> bool {
        self.tree.len() > 1
            || self.events.keys().any(|(event, _)| matches!(event.kind(), Kind::Command | Kind::Process))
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

    /// Gives all that matched, with the digest and the course. `stated` is as for [`Scan::finish`].
    pub fn finish(mut self, stated: &[&str]) -> Observed {
        let (digest, has_acted) = (self.digest(), self.has_dropped || self.has_spread());
        let has_run = self.tree.len() + self.logged.len() + self.events.len() + self.background.len() > 0;
        self.match_events();
        let observed = Observed { digest, ..self.scan.finish(stated) };
        let is_check = |id: &String| id.starts_with("T1497") || id == "T1622";
        let activity = if has_acted || observed.findings().any(|it| it.basis != Basis::CanDo && story::is_deed(it)) {
            Activity::Active
        } else if observed.findings().any(|it| it.basis == Basis::Did && it.techniques.iter().any(is_check)) {
            Activity::Wary
        } else {
            Activity::Idle
        };
        let lines = self.background.iter().sorted_by_key(|(event, _)| !matches!(event.kind(), Kind::Host | Kind::Url));
        let lines = lines.filter_map(|(event, subject)| {
            Some(format!("{} {}", event.stand_in(subject)?.1, shorten(subject, LONGEST_INDICATOR)))
        });
        let course = has_run.then(|| Course {
            activity,
            crashed: self.crashed,
            processes: self.tree.into_processes(),
            background: lines.take(Course::MOST).collect(),
            background_count: self.background.len() as u32,
        });
        Observed { course, ..observed }
    }

    /// A summary gives no order, so its calls share no thread, and its events no process.
    fn match_events(&mut self) {
        let (counted, listed): (Vec<_>, Vec<_>) =
            std::mem::take(&mut self.events).into_iter().partition(|((event, _), _)| event.kind() == Kind::Api);
        for ((_, api), _) in &counted {
            if !self.logged.contains(api) {
                self.call(&Call { api: api.into(), ..Call::default() }, || format!("called {api}"));
                self.scan.end_thread();
            }
        }
        self.end(Vec::new());
        for ((event, subject), actors) in listed {
            let Some((apis, words)) = event.stand_in(&subject) else { continue };
            self.begin(actors.first().copied());
            for &api in apis {
                let call = Call { api: api.into(), texts: vec![subject.as_str().into()], ..Call::default() };
                self.call(&call, || format!("{words} {subject}"));
            }
            self.scan.end_thread();
            self.end(actors);
            self.scan.add_to_file_at(Fact::String(&subject), || (Some(self.calls), false));
        }
    }

    fn digest(&self) -> Vec<Indicators> {
        let kinds = [
            (Indicator::Host, Kind::Host),
            (Indicator::Url, Kind::Url),
            (Indicator::Mutex, Kind::Mutex),
            (Indicator::Command, Kind::Command),
            (Indicator::File, Kind::FileWrite),
        ];
        let list = |(indicator, kind): (Indicator, Kind)| {
            // A private address has no attribute, and means nothing on another network.
            let values = self.subjects(kind).filter(|value| kind != Kind::Host || kind.attribute(value).is_some());
            Indicators::new(indicator, Basis::Did, values.map(|value| shorten(value, LONGEST_INDICATOR)))
        };
        kinds.into_iter().filter_map(list).collect()
    }
}
