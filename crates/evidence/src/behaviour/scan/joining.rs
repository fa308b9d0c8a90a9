//! Joins the scans of two parts of one program, which were made at the same time.

use itertools::Itertools;

use super::{Detail, Found, Hit, Scan, Words};

impl Scan<'_> {
    /// Goes on as if it had been given the facts of a `later` scan too. Both must be of code, with no unit open.
    ///
    /// The steps that patterns have taken are not carried over, so the rules must be the built-in ones.
    pub fn absorb(&mut self, later: Self) {
        assert!(self.rules.is_built_in && !self.source.is_run(), "this scan cannot be made in parts");
        let notes = later.notes.into_iter().map(|note| self.notes.insert_full(note).0 as u32).collect_vec();
        let first_proof = self.proofs.len() as u32;
        for mut proof in later.proofs {
            for clue in &mut proof {
                if let Words::Quoted(note) = &mut clue.words {
                    *note = notes[*note as usize];
                }
            }
            self.proofs.push(proof);
        }
        let renumbered = |hit: Hit| match hit.detail {
            Detail::None => hit,
            Detail::Note(note) => Hit { detail: Detail::Note(notes[note as usize]), ..hit },
            Detail::Proof(proof) => Hit { detail: Detail::Proof(first_proof + proof), ..hit },
        };
        for (hits, more) in self.file.iter_mut().zip(later.file) {
            hits.extend(more.into_iter().map(renumbered));
        }
        for ((rule, is_runtime), more) in later.found {
            let found = self.found.entry((rule, is_runtime)).or_default();
            let sites = found.sites.iter().cloned().chain(more.sites).take(Found::most_sites(is_runtime));
            *found = Found {
                count: found.count + more.count,
                sites: sites.collect(),
                runtime: found.runtime.clone().or(more.runtime),
                is_in_run: found.is_in_run || more.is_in_run,
            };
        }
        self.recorder.absorb(later.recorder);
    }
}
