//! Long random sequences of drops, edits, runs, cancels, undos, saves and reopenings, against a plain model of what the
//! user has stated.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::Arc,
};

use itertools::Itertools;
use rand::{RngExt, SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;
use serde_json::json;
use stemma::{
    analysis::{
        Analysis, Area, Notice, Study, discover,
        identify::{self, Shelf},
        lineage, network,
    },
    beliefs::{Claim, Statement},
    import::Item,
    job::Job,
    packed::Blob,
    period::Period,
    sample::Sample,
    saved, with_study,
    workspace::{Change, Destination, Dropped, Edit, Ticket, Workspace},
};

use super::{
    command::fixture,
    common::{context, items, read},
};

/// What the user has said. A sample goes by the number that its content was made from.
#[derive(Clone, Debug, Default, PartialEq)]
struct Stated {
    /// Each file of the lineage, with its name.
    files: BTreeSet<(usize, &'static str)>,
    dates: BTreeMap<usize, usize>,
    forbidden: BTreeSet<(usize, usize)>,
    families: BTreeMap<usize, String>,
    strength: Option<u32>,
    notes: String,
}

type Finish = Box<dyn FnOnce(&mut Workspace, bool)>;

struct User {
    dice: ChaCha8Rng,
    workspace: Workspace,
    stated: Stated,
    past: Vec<Stated>,
    future: Vec<Stated>,
    /// Each gives its result to the workspace, as finished or as partial.
    runs: Vec<(Area, Finish)>,
    current_results: usize,
}

/// A trace whose content depends on its number alone.
fn trace(number: usize, name: &str) -> Vec<Item> {
    items(name, (0..20 + 3 * number).map(|call| format!("call{call}() = 0")).join("\n"))
}

fn key(number: usize) -> String {
    trace(number, "a").remove(0).sha256
}

fn year(year: usize) -> Period {
    Period::try_from(year.to_string()).unwrap()
}

/// Runs a job as the page does, with its input and its output packed.
fn in_worker<J: Job>(job: &J) -> Option<J::Output> {
    let output = Blob::pack(job).unpack::<J>().finish(&context()).ok()?;
    Some(Blob::pack(&output).unpack())
}

impl User {
    fn below(&mut self, count: usize) -> usize {
        self.dice.random_range(0..count as u32) as usize
    }

    fn edit(&mut self, edit: Edit, state: impl FnOnce(&mut Stated)) {
        let before = self.workspace.analysis().clone();
        let changed = in_worker(&Change(before.clone(), edit)).expect("the model makes no edit that is refused");
        let receipt = self.workspace.commit(changed);
        assert!(!receipt.notices.iter().any(|notice| matches!(notice, Notice::Failure(_))), "{:?}", receipt.notices);
        if receipt.is_step {
            self.past.push(self.stated.clone());
            self.future.clear();
        }
        let former = self.stated.clone();
        state(&mut self.stated);
        let lost_file = !former.files.is_subset(&self.stated.files);
        let is_told = receipt.notices.iter().any(|notice| matches!(notice, Notice::Removed(_) | Notice::Replaced(_)));
        assert!(is_told || !lost_file, "work went without a word");
        if !is_told {
            self.assert_results_stay(&before);
        }
    }

    fn drop(&mut self, files: Vec<Item>, area: Area, state: impl FnOnce(&mut Stated)) {
        self.edit(Edit::Drop(Dropped::new(files, Destination::Page(Some(area)))), state);
    }

    fn assert_results_stay(&self, before: &Analysis) {
        for area in Area::ALL {
            with_study!(area, S => {
                let (old, new) = (S::of(before), S::of(self.workspace.analysis()));
                assert!(old.stored().is_none() || new.stored().is_some() || old.subject() != new.subject(), "{area:?}");
            });
        }
    }

    fn start<S: Study>(&mut self) {
        let (study, ticket): (_, Ticket) = (S::of(self.workspace.analysis()), self.workspace.ticket::<S>());
        if let Some(result) = study.can_run().then(|| in_worker(&study.job())).flatten() {
            let finish = move |workspace: &mut Workspace, is_whole| match is_whole {
                true => workspace.record::<S>(ticket, result),
                false => workspace.record_partial::<S>(ticket, result),
            };
            self.runs.push((S::AREA, Box::new(finish)));
        }
    }

    fn act_on_lineage(&mut self) {
        let present = self.stated.files.iter().map(|file| file.0).dedup().collect_vec();
        let [one, other] = [0; 2].map(|_| present.choose(&mut self.dice).copied());
        match (self.below(7), one.zip(other)) {
            (3, Some((number, _))) => {
                let date = 2000 + self.below(20);
                let edit = lineage::Edit::Date(key(number), Some(year(date)));
                self.edit(Edit::Lineage(edit), |stated| _ = stated.dates.insert(number, date));
            }
            (4, Some((from, to))) if from != to => {
                let edit = lineage::Edit::State(Statement::new(&key(from), &key(to), Claim::Forbid));
                self.edit(Edit::Lineage(edit), |stated| _ = stated.forbidden.insert((from, to)));
            }
            (5, Some((number, _))) => {
                let samples = Arc::clone(&self.workspace.analysis().lineage.samples);
                let Sample { id, name, .. } = samples.iter().find(|sample| sample.key == key(number)).unwrap();
                self.edit(Edit::Lineage(lineage::Edit::Remove(id.clone())), |stated| {
                    stated.files.retain(|file| *file != (number, name));
                    if stated.files.iter().all(|file| file.0 != number) {
                        stated.dates.remove(&number);
                        stated.forbidden.retain(|&(from, to)| from != number && to != number);
                    }
                });
            }
            _ => {
                let (number, name) = (self.below(6), ["payload", "loader"][self.below(2)]);
                self.drop(trace(number, name), Area::Lineage, |stated| _ = stated.files.insert((number, name)));
            }
        }
    }

    fn act_on_library(&mut self) {
        let (number, family) = (self.below(5), ["Heron", "Egret"][self.below(2)].to_owned());
        let record = |id: String, family: Option<&str>| {
            json!({ "id": id, "family": family, "attributes": ["a", id] }).to_string()
        };
        if self.below(3) == 0 {
            self.drop(items("new.jsonl", record(format!("new{number}"), None)), Area::Identify, |_| ());
        } else if self.stated.families.contains_key(&number) {
            let edit = identify::Edit::Relabel {
                id: format!("known{number}"),
                family: family.clone(),
                tasks: BTreeSet::new(),
            };
            self.edit(Edit::Identify(edit), |stated| _ = stated.families.insert(number, family));
        } else {
            let files = items("known.jsonl", record(format!("known{number}"), Some(&family)));
            let edit = Edit::Drop(Dropped::new(files, Destination::Identify(identify::Placement::On(Shelf::Library))));
            self.edit(edit, |stated| _ = stated.families.insert(number, family));
        }
    }

    fn act_on_table_or_network(&mut self) {
        let analysis = self.workspace.analysis().clone();
        let value = self.below(3);
        match self.below(4) {
            0 => self.drop(
                items("rows.csv", format!("a,b\n{}", "x,y\ny,y\ny,x\n".repeat(value + 2))),
                Area::Discover,
                |_| (),
            ),
            1 if analysis.discover.can_run() => {
                self.edit(Edit::Discover(discover::Edit::OrderStrength(value as f64)), |stated| {
                    stated.strength = Some(value as u32)
                });
            }
            2 if analysis.network.can_run() => self.edit(Edit::Network(network::Edit::Observe(value % 2, 0)), |_| ()),
            3 if value == 0 => self.drop(read(&fixture("inputs/garden.bif")), Area::Network, |_| ()),
            _ => self.edit(Edit::Notes(format!("note {value}")), |stated| stated.notes = format!("note {value}")),
        }
    }

    fn act(&mut self) {
        let (before, works) = (self.workspace.analysis().clone(), self.workspace.works());
        match self.below(40) {
            0..10 => self.act_on_lineage(),
            10..15 => self.act_on_library(),
            15..20 => self.act_on_table_or_network(),
            20..25 => with_study!(Area::ALL[self.below(4)], S => self.start::<S>()),
            // Runs end in any order, and long after they began.
            25..31 if !self.runs.is_empty() => {
                let position = self.below(self.runs.len());
                let ((area, finish), is_whole) = (self.runs.remove(position), self.below(4) > 0);
                finish(&mut self.workspace, is_whole);
                if !is_whole {
                    self.workspace.cancel(area, false);
                    assert!(
                        !before.has_result(area) || *self.workspace.analysis() == before,
                        "a cancelled run took a result's place"
                    );
                }
                let is_current = |analysis: &Analysis| with_study!(area, S => S::of(analysis).is_current());
                assert!(
                    is_current(self.workspace.analysis()) || !is_current(&before),
                    "a late result took a current one's place"
                );
            }
            31..37 => {
                let is_undo = self.below(3) > 0;
                let (from, to) =
                    if is_undo { (&mut self.past, &mut self.future) } else { (&mut self.future, &mut self.past) };
                to.extend(from.pop().map(|stated| std::mem::replace(&mut self.stated, stated)));
                if is_undo {
                    self.workspace.undo()
                } else {
                    self.workspace.redo()
                }
                if self.workspace.works() == works {
                    self.assert_results_stay(&before);
                }
            }
            37 | 38 => {
                self.drop(items("saved.json", saved::write(&before)), Area::Lineage, |_| ());
                assert!(
                    saved::write(self.workspace.analysis()) == saved::write(&before),
                    "reopening changed the analysis"
                );
            }
            39 if self.below(4) == 0 => self.edit(Edit::New, |stated| *stated = Stated::default()),
            _ => {}
        }
    }

    fn assert_nothing_is_lost(&self) {
        let (Analysis { lineage, identify, discover, notes, .. }, stated) = (self.workspace.analysis(), &self.stated);
        let files =
            lineage.samples.iter().map(|sample| (sample.key.clone(), sample.name.as_str())).sorted().collect_vec();
        assert_eq!(files, stated.files.iter().map(|&(number, name)| (key(number), name)).sorted().collect_vec());
        assert!(lineage.samples.iter().map(|sample| &sample.id).all_unique());
        assert_eq!(
            lineage.setup.edited_dates,
            stated.dates.iter().map(|(&number, &date)| (key(number), Some(year(date)))).collect()
        );
        let forbidden =
            lineage.setup.priors.statements.iter().map(|said| (said.from.clone(), said.to.clone())).sorted();
        assert_eq!(
            forbidden.collect_vec(),
            stated.forbidden.iter().map(|&(from, to)| (key(from), key(to))).sorted().collect_vec()
        );
        let families: BTreeMap<_, _> =
            identify.library.iter().map(|sample| (sample.id, sample.family.unwrap())).collect();
        assert_eq!(
            families,
            stated.families.iter().map(|(number, family)| (format!("known{number}"), family.clone())).collect()
        );
        assert_eq!((discover.setup.order_strength, notes), (stated.strength.unwrap_or(1).into(), &stated.notes));
    }

    fn assert_current_results_are_true(&mut self) {
        for area in Area::ALL {
            with_study!(area, S => {
                let study = S::of(self.workspace.analysis());
                if study.is_current() {
                    assert!(study.stored().map(|result| &**result) == in_worker(&study.job()).as_ref(), "{area:?} is not current");
                    self.current_results += 1;
                }
            });
        }
    }
}

#[test]
fn nothing_stated_is_lost_and_no_result_is_wrongly_current() {
    let rounds = 6 * std::env::var("STEMMA_CASES").map_or(1, |factor| factor.parse().unwrap());
    let mut current_results = 0;
    for seed in 0..rounds {
        println!("seed {seed}");
        let (workspace, stated, past, future, runs) = Default::default();
        let mut user =
            User { dice: ChaCha8Rng::seed_from_u64(seed), workspace, stated, past, future, runs, current_results };
        // About half of these are edits, which is fewer than Undo keeps.
        for _ in 0..300 {
            user.act();
            user.assert_nothing_is_lost();
            user.assert_current_results_are_true();
        }
        current_results = user.current_results;
    }
    assert!(current_results > 100 * rounds as usize, "{current_results}");
}
