//! The strings and the APIs that machine code hides: on the stack, under XOR, or as hashes.
//!
//! The one pass marks the functions that may do so, and only those are looked at again.

mod arithmetic;
mod built;
mod calls;
mod cells;
mod cipher;
mod decode;
mod graph;
mod hashes;
mod hits;
mod plain;
mod round;
mod search;
mod state;
pub mod text;
mod trace;
mod value;

use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use stemma_evidence::{Features, Hidden, Hiding, View, platform::System, vocabulary::Kind};

use self::{built::Built, hits::Hit, search::Found};
use super::code::{Referent, Routine};
use crate::image::memory::Memory;

/// What an instruction uses without naming it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Secret {
    String(String),
    Api(&'static str),
}

impl Secret {
    pub fn text(&self) -> &str {
        match self {
            Self::String(text) => text,
            Self::Api(name) => name,
        }
    }
}

#[derive(Default)]
pub struct Secrets {
    /// Each with how it is hidden, and the address of the function that holds it.
    all: IndexMap<Secret, (Vec<Hiding>, u64)>,
    /// The indices of those that the instruction at an address uses.
    uses: BTreeMap<u64, Vec<usize>>,
}

impl Secrets {
    /// Finds them, and adds them to the strings and to what each function uses. The plain strings must be there.
    pub fn find(memory: &Memory, routines: &[Routine], features: &mut Features) -> Self {
        let hits = if memory.image.system == System::Windows { hits::find(memory, routines) } else { Vec::new() };
        let mut found = search::search(memory, routines, &features.functions, &hits);
        let (mut secrets, mut kept) = (Self::default(), FxHashMap::default());
        keep_hidden(&mut found.strings, !hits.is_empty(), memory, features);
        for (routine, built) in &found.strings {
            let index = secrets.add(Secret::String(built.text.clone()), built.how.clone(), routines[*routine].address);
            secrets.add_use(index, built.used_at, *routine, features);
            kept.extend(built.address.map(|address| (address, (index, *routine))));
        }
        secrets.add_apis(&hits, &found, routines, features, &mut kept);
        features.add_decoded(secrets.strings().map(|(text, _)| text));

        // What one function decodes or resolves into the program's data, others use from there.
        for (user, routine) in routines.iter().enumerate().filter(|_| !kept.is_empty()) {
            for reference in &routine.references {
                if let Referent::Data(address) | Referent::Callee(address) = reference.to
                    && let Some(&(index, _)) = kept.get(&address).filter(|(_, keeper)| *keeper != user)
                {
                    secrets.add_use(index, reference.at, user, features);
                }
            }
        }
        secrets
    }

    /// An API counts where it is called. If that is not seen, it counts where its hash is.
    fn add_apis(
        &mut self,
        hits: &[Hit],
        found: &Found,
        routines: &[Routine],
        features: &mut Features,
        kept: &mut FxHashMap<u64, (usize, usize)>,
    ) {
        let calls = found.resolved.calls.iter().map(|&(at, hit)| (hit, at)).into_group_map();
        let slots: FxHashMap<usize, u64> = found.resolved.slots.iter().map(|&(slot, hit)| (hit, slot)).collect();
        let accesses =
            routines.iter().filter(|_| !slots.is_empty()).flat_map(|it| it.accessed.iter().unique()).counts();
        for (number, hit) in hits.iter().enumerate() {
            let how = vec![Hiding::Hash(hit.api.algorithm.name().to_owned())];
            let index = self.add(Secret::Api(hit.api.name()), how, routines[hit.routine].address);
            kept.extend(slots.get(&number).map(|&slot| (slot, (index, hit.routine))));
            let is_shared = slots.get(&number).and_then(|slot| accesses.get(slot)).is_some_and(|&users| users > 1);
            match calls.get(&number) {
                Some(calls) => calls.iter().for_each(|&at| self.add_use(index, at, hit.routine, features)),
                None if is_shared => {}
                None => self.add_use(index, hit.at, hit.routine, features),
            }
        }
    }

    fn add(&mut self, secret: Secret, how: Vec<Hiding>, address: u64) -> usize {
        let entry = self.all.entry(secret);
        let index = entry.index();
        entry.or_insert((how, address));
        index
    }

    fn add_use(&mut self, index: usize, at: u64, function: usize, features: &mut Features) {
        let Some((secret, _)) = self.all.get_index(index) else { return };
        let kind = if matches!(secret, Secret::Api(_)) { Kind::Import } else { Kind::String };
        features.functions[function].uses.extend(kind.attribute(secret.text()));
        let used = self.uses.entry(at).or_default();
        used.extend((!used.contains(&index)).then_some(index));
    }

    /// Those that the instruction at an address uses.
    pub fn at(&self, address: u64) -> impl Iterator<Item = &Secret> {
        self.uses.get(&address).into_iter().flatten().filter_map(|&index| Some(self.all.get_index(index)?.0))
    }

    /// The strings, each with the address of its function.
    pub fn strings(&self) -> impl Iterator<Item = (&str, u64)> {
        let strings = self.all.iter().filter(|(secret, _)| matches!(secret, Secret::String(_)));
        strings.map(|(secret, (_, address))| (secret.text(), *address))
    }

    pub fn listed(&self) -> Vec<Hidden> {
        let all = self.all.iter().sorted_by_key(|(_, (_, address))| *address).take(Hidden::MOST);
        all.map(|(secret, (how, address))| Hidden {
            text: secret.text().to_owned(),
            how: how.clone(),
            address: *address,
        })
        .collect()
    }
}

/// Leaves out what the file also holds in plain, and what is likelier a literal that the compiler chose to copy from the
/// code. Such a string counts if it is an indicator or an API's name, or if the program hides other things.
fn keep_hidden(strings: &mut Vec<(usize, Built)>, has_hashes: bool, memory: &Memory, features: &Features) {
    let Some(plain) = features.views.get(&View::Strings) else { return strings.clear() };
    strings.retain(|(_, built)| Kind::String.attribute(&built.text).is_some_and(|it| !plain.contains(&it)));
    let is_telling =
        |text: &str| text::is_indicator(text) || (memory.image.system == System::Windows && hashes::is_api(text));
    if !has_hashes && strings.iter().all(|(_, built)| built.may_be_literal && !is_telling(&built.text)) {
        strings.clear();
    }
}
