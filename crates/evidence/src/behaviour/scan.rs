//! Matches rules against the facts of one sample, scope by scope.

mod grounds;
mod joining;
mod lookup;
mod tally;

use std::{
    cmp::Reverse,
    collections::{BTreeMap, BinaryHeap, VecDeque},
};

use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};

use self::{grounds::Recorder, lookup::Lookup, tally::Tally};
use super::{
    Fact, Field, RuleSet, Source, Target, attack,
    plan::Plan,
    rule::{Level, Meta},
    set::Id,
};
use crate::{Basis, Behaviour, Observed, Site, text::shorten};

/// The calls in a span, as in capa.
const SPAN: usize = 20;
const MOST_SITES: usize = 8;
const MOST_CLUES: usize = 6;
const LONGEST_CLUE: usize = 240;
/// The address of what belongs to the file as a whole.
const NOWHERE: u64 = u64::MAX;

/// A function or a process.
#[derive(Default)]
pub struct Unit {
    /// Its name.
    pub name: String,
    /// A function's address.
    pub address: Option<u64>,
    /// The runtime or library that a function is of.
    pub runtime: Option<String>,
}

/// A feature in one place.
#[derive(Clone, Copy)]
struct Hit {
    id: Id,
    at: u64,
    detail: Detail,
}

#[derive(Clone, Copy)]
enum Detail {
    /// The rule's own words say it all.
    None,
    /// The position of its text in [`Scan::notes`].
    Note(u32),
    /// For a rule that matched, the position of its clues in [`Scan::proofs`].
    Proof(u32),
}

/// One thing that a match rests on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Clue<'a> {
    at: u64,
    words: Words<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Words<'a> {
    /// The sample's, at this position in [`Scan::notes`].
    Quoted(u32),
    /// The rule's.
    Label(&'a str),
}

#[derive(Default)]
struct Found {
    count: u32,
    sites: Vec<Site>,
    runtime: Option<String>,
    is_in_run: bool,
}

impl Found {
    fn most_sites(is_runtime: bool) -> usize {
        if is_runtime { 1 } else { MOST_SITES }
    }
}

/// The matching of one sample. Facts belong to the open step, which belongs to the open block, and so on.
pub struct Scan<'a> {
    rules: &'a RuleSet,
    source: Source,
    plan: &'a Plan,
    /// Whether its facts were seen in a run.
    is_run: bool,
    lookup: Lookup<'a>,
    tally: Tally,
    /// Those of the open unit.
    hits: Vec<Hit>,
    /// Where those of each open level start.
    starts: [usize; Level::COUNT],
    /// Where those of each of the last calls start.
    span: VecDeque<usize>,
    /// The matches of the open thread's spans, which no later span may see.
    spanned: Vec<Hit>,
    /// The call at which each rule last matched a span.
    last_spans: FxHashMap<u32, u64>,
    /// What the file scope sees of the program's own code, and of its runtime's.
    file: [Vec<Hit>; 2],
    at: u64,
    unit: Unit,
    notes: IndexSet<String, FxBuildHasher>,
    proofs: Vec<Vec<Clue<'a>>>,
    /// By rule, and whether it is in runtime code.
    found: BTreeMap<(u32, bool), Found>,
    /// The rules that matched in a run since they were last taken.
    recent: Vec<u32>,
    recorder: Recorder,
}

impl<'a> Scan<'a> {
    /// Starts on a sample.
    pub fn new(rules: &'a RuleSet, source: Source, target: Target) -> Self {
        let mut tally = Tally::new(rules.features.len());
        for field in [Field::Os, Field::Arch, Field::Format] {
            let held = rules.names[field as usize].iter().filter(|(value, _)| target.has(field, value));
            held.for_each(|(_, &id)| tally.fix(id));
        }
        Self {
            rules,
            source,
            plan: rules.plan(source),
            is_run: source.is_run(),
            lookup: Lookup::new(rules, !source.is_run()),
            tally,
            hits: Vec::new(),
            starts: [0; _],
            span: VecDeque::new(),
            spanned: Vec::new(),
            last_spans: FxHashMap::default(),
            file: Default::default(),
            at: 0,
            unit: Unit::default(),
            notes: IndexSet::default(),
            proofs: Vec::new(),
            found: BTreeMap::new(),
            recent: Vec::new(),
            recorder: Recorder::default(),
        }
    }

    /// Says whether facts that have the form of code were seen in a run, as those of a trace of instructions were.
    pub fn of_run(self, is_run: bool) -> Self {
        Self { is_run, ..self }
    }

    /// Opens a function or a process.
    pub fn begin(&mut self, unit: Unit) {
        self.recorder.function = unit.address;
        self.unit = unit;
    }

    /// Says which function of a script the open unit is. Its offset is no address, and is not shown.
    pub fn in_function(&mut self, offset: Option<u64>) {
        self.recorder.function = offset;
    }

    /// Says where the next facts are: at an address, or in the call of this number.
    pub fn at(&mut self, at: u64) {
        self.at = at.min(NOWHERE - 1);
    }

    /// Whether some rule has a feature for a name. A reader may leave out the names that none has.
    pub fn asks_for(&mut self, field: Field, name: &str) -> bool {
        let mut is_found = false;
        self.lookup.find(Fact::Name(field, name), false, |_| is_found = true);
        is_found
    }

    /// Adds a fact to the open step or, after that has ended, to the level around it.
    #[inline]
    pub fn add(&mut self, fact: Fact) {
        if self.lookup.may_find(fact) {
            self.add_hits(fact);
        }
    }

    fn add_hits(&mut self, fact: Fact) {
        let start = self.hits.len();
        self.lookup.find(fact, true, |id| self.hits.push(Hit { id, at: self.at, detail: Detail::None }));
        if self.hits.len() > start && !self.source.is_run() {
            let detail = self.quote(fact);
            self.hits[start..].iter_mut().for_each(|hit| hit.detail = detail);
        }
    }

    /// Adds a fact of the file as a whole. `is_runtime` is asked only if a rule names the fact.
    pub fn add_to_file(&mut self, fact: Fact, is_runtime: impl FnOnce() -> bool) {
        self.add_to_file_at(fact, || (None, is_runtime()));
    }

    /// The same, where `place` also tells where the fact is, as [`Self::at`] would.
    pub fn add_to_file_at(&mut self, fact: Fact, place: impl FnOnce() -> (Option<u64>, bool)) {
        let mut ids = Vec::new();
        self.lookup.find(fact, false, |id| ids.extend(self.plan.is_for_file[id as usize].then_some(id)));
        if !ids.is_empty() {
            self.recorder.add_fact(fact, &ids);
            let ((at, is_runtime), detail) = (place(), self.quote(fact));
            let hits = ids.into_iter().map(|id| Hit { id, at: at.unwrap_or(NOWHERE), detail });
            self.file[usize::from(is_runtime)].extend(hits);
        }
    }

    fn quote(&mut self, fact: Fact) -> Detail {
        match fact {
            Fact::String(text) | Fact::Command(text) => self.note(&format!("\"{text}\"")),
            Fact::Name(Field::Api, name) => self.note(name),
            _ => Detail::None,
        }
    }

    fn note(&mut self, text: &str) -> Detail {
        Detail::Note(self.notes.insert_full(shorten(text, LONGEST_CLUE)).0 as u32)
    }

    /// Ends an instruction.
    #[inline]
    pub fn end_step(&mut self) {
        self.end(Level::Step);
    }

    /// Ends a basic block.
    pub fn end_block(&mut self) {
        self.hits.extend(self.rules.basic_block.map(|id| Hit { id, at: self.at, detail: Detail::None }));
        self.end(Level::Block);
    }

    /// Ends a call, which `describe` puts in words if a rule names any of it.
    pub(super) fn end_call(&mut self, describe: impl FnOnce() -> String) {
        let start = self.starts[Level::Step as usize];
        self.span.push_back(start);
        if self.span.len() > SPAN {
            self.span.pop_front();
        }
        if self.hits.len() == start {
            return;
        }
        let detail = self.note(&describe());
        self.hits[start..].iter_mut().for_each(|hit| hit.detail = detail);
        self.end(Level::Step);
        let end = self.hits.len();
        for (rule, clues) in self.evaluate(Level::Block, self.span[0]) {
            // The spans that follow hold the same calls.
            if self.last_spans.insert(rule, self.at).is_none_or(|last| self.at - last >= SPAN as u64) {
                self.record(rule, &clues);
                let gives = &self.rules.rules[rule as usize].gives;
                self.spanned
                    .extend(self.hits[end..].iter().filter(|hit| gives.contains(&hit.id)).unique_by(|hit| hit.id));
            }
        }
        self.hits.truncate(end);
    }

    pub(super) fn end_thread(&mut self) {
        self.hits.append(&mut self.spanned);
        self.span.clear();
        self.last_spans.clear();
        self.end(Level::Thread);
    }

    /// Ends a function or a process. Only the rules that matched in it reach the file scope.
    pub fn end_unit(&mut self) {
        self.end(Level::Unit);
        let is_wanted = |hit: &Hit| matches!(hit.detail, Detail::Proof(_)) && self.plan.is_for_file[hit.id as usize];
        self.hits.iter().filter(|hit| is_wanted(hit)).for_each(|hit| self.recorder.pass_on(hit.id));
        self.file[usize::from(self.unit.runtime.is_some())].extend(self.hits.drain(..).filter(is_wanted));
        if self.file.iter().all(Vec::is_empty) {
            self.proofs.clear();
        }
        (self.starts, self.unit, self.recorder.function) = Default::default();
    }

    /// The names of the rules that matched since the last such call.
    pub(super) fn take_recent(&mut self) -> Vec<&'a str> {
        let rules = &self.rules.rules;
        self.recent.drain(..).map(|rule| rules[rule as usize].meta.name.as_str()).collect()
    }

    /// Starts afresh, and names the rules that have matched, unless more facts could add to what it has seen: in the
    /// file scope, or in the same unit if it `shares_unit` with them.
    pub(super) fn take_settled(&mut self, shares_unit: bool) -> Option<Vec<&'a str>> {
        let is_open = self.file.iter().any(|hits| !hits.is_empty()) || (shares_unit && !self.notes.is_empty());
        let (rules, found) = (&self.rules.rules, std::mem::take(&mut self.found));
        (self.file, self.recorder) = Default::default();
        self.notes.clear();
        self.proofs.clear();
        (!is_open).then(|| found.keys().map(|&(rule, _)| rules[rule as usize].meta.name.as_str()).collect())
    }

    #[inline]
    fn end(&mut self, level: Level) {
        let start = self.starts[level as usize];
        if self.hits.len() > start || !self.plan.always[level as usize].is_empty() {
            self.match_level(level, start);
        } else {
            self.starts[..level as usize].fill(start);
        }
    }

    fn match_level(&mut self, level: Level, start: usize) {
        self.evaluate(level, start).into_iter().for_each(|(rule, clues)| self.record(rule, &clues));
        self.starts[..=level as usize].fill(self.hits.len());
    }

    /// The rules of a level that hold on the hits from `start` on. Each becomes a hit, for the rules that name it.
    fn evaluate(&mut self, level: Level, start: usize) -> Vec<(u32, Vec<Clue<'a>>)> {
        let (plan, rules) = (self.plan, &self.rules.rules);
        let triggered =
            |id: Id| plan.triggered[id as usize].iter().filter(move |it| it.0 == level).map(|it| Reverse(it.1));
        let mut matched = Vec::new();
        let is_idle = self.hits[start..].iter().all(|hit| triggered(hit.id).next().is_none());
        if is_idle && plan.always[level as usize].is_empty() {
            return matched;
        }
        let mut waiting: BinaryHeap<_> = plan.always[level as usize].iter().copied().map(Reverse).collect();
        for hit in &self.hits[start..] {
            waiting.extend(self.tally.add(*hit).then(|| triggered(hit.id)).into_iter().flatten());
        }
        let mut last = None;
        while let Some(Reverse(index)) = waiting.pop() {
            let rule = &rules[index as usize];
            if last.replace(index) == Some(index) || !self.tally.holds(&rule.node, &plan.sights, true) {
                continue;
            }
            let clues = self.tally.clues(&rule.node, &plan.sights, &self.proofs);
            let holds = |node: &_| self.tally.holds(node, &plan.sights, true);
            match level {
                Level::File => self.recorder.add_file_match(index, &rule.node, &rule.gives, holds),
                _ => self.recorder.add_match(index),
            }
            let at = if level == Level::File { NOWHERE } else { self.at };
            for &id in &rule.gives {
                let hit = Hit { id, at, detail: Detail::Proof(self.proofs.len() as u32) };
                waiting.extend(self.tally.add(hit).then(|| triggered(id)).into_iter().flatten());
                self.hits.push(hit);
            }
            self.proofs.extend((!rule.gives.is_empty()).then(|| clues.clone()));
            matched.push((index, clues));
        }
        self.tally.clear(&self.hits[start..]);
        matched
    }

    fn record(&mut self, rule: u32, clues: &[Clue]) {
        if self.rules.rules[rule as usize].meta.is_hidden {
            return;
        }
        if self.source.is_run() && !self.recent.contains(&rule) {
            self.recent.push(rule);
        }
        let (Unit { name, address, runtime }, is_run) = (&self.unit, self.is_run);
        let found = self.found.entry((rule, runtime.is_some())).or_default();
        found.count += 1;
        found.is_in_run |= is_run && clues.iter().any(|clue| clue.at != NOWHERE);
        if found.sites.len() >= Found::most_sites(runtime.is_some()) {
            return;
        }
        let clue = |&Clue { at, words }: &Clue| {
            let text = match words {
                Words::Quoted(note) => &self.notes[note as usize],
                Words::Label(label) => label,
            };
            match self.source {
                _ if is_run || at == NOWHERE => text.to_owned(),
                Source::Script => format!("line {at}: {text}"),
                _ => format!("{at:#x}: {text}"),
            }
        };
        let (place, address) = (shorten(name, LONGEST_CLUE), address.map(|address| format!("{address:#x}")));
        let site = Site { place, address, clues: clues.iter().map(clue).unique().collect() };
        found.runtime = found.runtime.take().or_else(|| runtime.clone());
        if !found.sites.contains(&site) {
            found.sites.push(site);
        }
    }

    /// Evaluates the file scope, and gives all that matched. `stated` are the ATT&CK and MBC ids that a report states.
    /// A space and its name may follow each.
    pub fn finish(mut self, stated: &[&str]) -> Observed {
        let [own, runtime] = std::mem::take(&mut self.file);
        let has_runtime = !runtime.is_empty();
        self.hits = own.iter().copied().chain(runtime).collect();
        let all = self.evaluate(Level::File, 0);
        self.hits = own;
        let own: BTreeMap<_, _> =
            if has_runtime { self.evaluate(Level::File, 0) } else { all.clone() }.into_iter().collect();
        for (rule, clues) in &all {
            self.unit.runtime = (!own.contains_key(rule)).then(|| "a runtime or library".to_owned());
            self.record(*rule, own.get(rule).unwrap_or(clues));
        }

        let ran_out = self.lookup.ran_out();
        let skipped = match ran_out[..] {
            [] => self.plan.skipped.clone(),
            _ => Plan::new(self.rules, self.source, &ran_out).skipped,
        };
        let meta = |rule: u32| &self.rules.rules[rule as usize].meta;
        let is_lost = |meta: &Meta| skipped.iter().any(|it| it.rule == meta.name && !self.plan.skipped.contains(it));
        let found = self.found.iter().filter(|((rule, is_runtime), _)| {
            !(*is_runtime && self.found.contains_key(&(*rule, false))) && (ran_out.is_empty() || !is_lost(meta(*rule)))
        });
        let behaviour = |meta: &Meta, basis, found: &Found| Behaviour {
            rule: meta.name.clone(),
            built_in: self.rules.is_built_in,
            basis,
            tactic: meta.tactic.clone(),
            techniques: meta.techniques.clone(),
            tasks: meta.tasks.clone(),
            runtime: found.runtime.clone(),
            count: found.count,
            sites: found.sites.clone(),
        };
        let basis = |found: &Found| if found.is_in_run { Basis::Did } else { Basis::CanDo };
        let grounds =
            |(&(rule, _), _): (&(u32, bool), _)| Some((meta(rule).name.clone(), self.recorder.grounds(rule)?));
        let grounds = found.clone().filter_map(grounds).collect();
        let mut behaviours = found.map(|((rule, _), found)| behaviour(meta(*rule), basis(found), found)).collect_vec();
        let rules = (0..self.rules.rules.len() as u32).filter(|_| !stated.is_empty());
        for meta in rules.filter(|rule| !self.found.contains_key(&(*rule, false))).map(meta) {
            let clue = |entry: &&str| {
                let id = entry.split(' ').next()?;
                let title =
                    || attack::name(id).map_or_else(|| shorten(entry, LONGEST_CLUE), |name| format!("{id} {name}"));
                meta.stated_by.iter().any(|own| own == attack::current(id)).then(|| format!("it states {}", title()))
            };
            let site = Site { clues: stated.iter().filter_map(clue).unique().collect(), ..Site::default() };
            if !site.clues.is_empty() && !meta.is_hidden {
                behaviours.push(behaviour(
                    meta,
                    Basis::Stated,
                    &Found { count: 1, sites: vec![site], ..Found::default() },
                ));
            }
        }
        behaviours.sort_by(|one, other| one.rule.cmp(&other.rule));
        Observed { behaviours, grounds, skipped, lacks_code: self.source == Source::Undecoded, ..Observed::default() }
    }
}
