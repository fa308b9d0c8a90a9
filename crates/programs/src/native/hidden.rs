//! The strings and the APIs that machine code hides: on the stack, under XOR, or as hashes.
//!
//! The one pass marks the functions that may do so, and only those are looked at again.

mod apis;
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
mod urls;
mod value;

use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;
use stemma_evidence::{Features, Hidden, Hiding, View, platform::System, vocabulary::Kind};

use self::{apis::Apis, built::Built, hits::Hit, search::Found, urls::Xored};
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

/// For an address in the program's data, the index of the secret that is there, and of the function that puts it there.
type Kept = FxHashMap<u64, (usize, Option<usize>)>;

#[derive(Default)]
pub struct Secrets {
    /// Each with how it is hidden, and the address of the function or the data that holds it. A literal that a
    /// compiler may have inlined is not hidden in any way.
    all: IndexMap<Secret, (Vec<Hiding>, u64)>,
    /// The indices of those that the instruction at an address uses.
    uses: BTreeMap<u64, Vec<usize>>,
}

impl Secrets {
    /// Finds them, and adds them to the strings and to what each function uses. The plain strings must be there.
    pub fn find(memory: &Memory, routines: &[Routine], features: &mut Features) -> Self {
        let hits = hits::find(memory, routines);
        let mut found = search::search(memory, routines, &features.functions, &hits);
        let (mut secrets, mut kept) = (Self::default(), FxHashMap::default());
        let xored = urls::find(memory, routines);
        keep_hidden(&mut found.strings, !hits.is_empty() || !xored.is_empty(), memory, features);
        for (routine, built) in &found.strings {
            let how = if is_hidden(built, memory) { built.how.clone() } else { Vec::new() };
            let index = secrets.add(Secret::String(built.text.clone()), how, routines[*routine].address);
            secrets.add_use(index, built.used_at, *routine, features);
            kept.extend(built.address.map(|address| (address, (index, Some(*routine)))));
        }
        secrets.add_xored(xored, &mut kept);
        secrets.add_apis(&hits, &found, routines, features, &mut kept);
        features.add_decoded(secrets.strings().map(|(text, _)| text));

        // What one function decodes or resolves into the program's data, others use from there.
        for (user, routine) in routines.iter().enumerate().filter(|_| !kept.is_empty()) {
            for reference in routine.references() {
                if let Referent::Data(address) | Referent::Callee(address) = reference.to
                    && let Some(&(index, _)) = kept.get(&address).filter(|(_, keeper)| *keeper != Some(user))
                {
                    secrets.add_use(index, reference.at, user, features);
                }
            }
        }
        secrets
    }

    /// Where the code has told a string's end, that counts.
    fn add_xored(&mut self, all: Vec<Xored>, kept: &mut Kept) {
        let known = self.strings().take(Hidden::MOST).map(|(text, _)| text.to_owned()).collect_vec();
        for Xored { address, text, key } in all {
            if !known.iter().any(|known| known.contains(text.trim()) || text.starts_with(known)) {
                let index = self.add(Secret::String(text), vec![Hiding::Xor(hex::encode(key))], address);
                kept.entry(address).or_insert((index, None));
            }
        }
    }

    /// An API counts where it is called. If that is not seen, it counts where its hash is.
    fn add_apis(
        &mut self,
        hits: &[Hit],
        found: &Found,
        routines: &[Routine],
        features: &mut Features,
        kept: &mut Kept,
    ) {
        let calls = found.resolved.calls.iter().map(|&(at, hit)| (hit, at)).into_group_map();
        let slots: FxHashMap<usize, u64> = found.resolved.slots.iter().map(|&(slot, hit)| (hit, slot)).collect();
        let accesses =
            routines.iter().filter(|_| !slots.is_empty()).flat_map(|it| it.accessed.iter().unique()).counts();
        for (number, hit) in hits.iter().enumerate() {
            let how = vec![Hiding::Hash(hit.api.algorithm.name().to_owned())];
            let index = self.add(Secret::Api(hit.api.name), how, routines[hit.routine].address);
            kept.extend(slots.get(&number).map(|&slot| (slot, (index, Some(hit.routine)))));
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
        let hidden = self.all.iter().filter(|(_, (how, _))| !how.is_empty());
        let all = hidden.sorted_by_key(|(_, (_, address))| *address).take(Hidden::MOST);
        all.map(|(secret, (how, address))| Hidden {
            text: secret.text().to_owned(),
            how: how.clone(),
            address: *address,
        })
        .collect()
    }
}

/// Leaves out what the file also holds in plain. What may be a literal is kept only if the program hides something.
fn keep_hidden(strings: &mut Vec<(usize, Built)>, hides_more: bool, memory: &Memory, features: &Features) {
    let Some(plain) = features.views.get(&View::Strings) else { return strings.clear() };
    strings.retain(|(_, built)| Kind::String.attribute(&built.text).is_some_and(|it| !plain.contains(&it)));
    if !hides_more && !strings.iter().any(|(_, built)| is_hidden(built, memory)) {
        strings.clear();
    }
}

/// Compilers make the same code of a short literal and of single characters that they merge. Such a string is taken for
/// hidden if it is an indicator, or the name of one of Windows' APIs.
fn is_hidden(built: &Built, memory: &Memory) -> bool {
    let is_api = || memory.image.system == System::Windows && Apis::of(System::Windows).contains(&built.text);
    !built.may_be_literal || text::is_indicator(&built.text) || (built.text.contains(char::is_uppercase) && is_api())
}
