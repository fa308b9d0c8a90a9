//! Where functions start, in code that no table describes.
//!
//! A function starts where a call leads. It also starts where the code before does not run on, no jump crosses, and
//! the stack is used as at an entry. That finds those that are only jumped to, called through a pointer, or never used.

use std::{collections::BTreeMap, ops::Range};

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{
    code::{Flow, Fragment, MOST_NOPS, Mention, index_of},
    follow::{is_computed_jump, jump_within},
    machine::{
        Decoded,
        effect::{Action, Convention, Hint},
        x86::ALIGNMENT,
    },
    positions::Positions,
};
use crate::image::{Image, memory::Memory};

/// How many instructions are looked at to tell an entry.
const LONGEST_PROLOGUE: usize = 64;
/// No more instructions pad the room between two functions.
const MOST_FILLERS: usize = 3;
/// Compilers make no table for fewer.
const FEWEST_CASES: usize = 3;

/// What the first instructions at a place say of it.
#[derive(Clone, Copy, PartialEq)]
enum Opening {
    /// They use the return address that a call has just left in the link register.
    Entry,
    Either,
    /// They use a frame that earlier code has made.
    Middle,
}

/// A jump, by the indices of two instructions.
#[derive(Clone, Copy)]
struct Edge {
    from: usize,
    to: usize,
}

/// The instructions that start a function or a fragment of one, each with the address of that function.
#[derive(Default)]
pub struct Starts(BTreeMap<usize, u64>);

impl Starts {
    /// Adds those that the file's tables, a call or the decoder show. `known` are the addresses from the tables.
    pub fn add_stated(&mut self, image: &Image, decoded: &Decoded, stretch: &Range<u64>, known: &[u64]) {
        let (code, positions) = (&decoded.instructions, Positions::of(&decoded.instructions));
        let hinted = decoded.effects.iter().positions(|effect| effect.hint == Hint::Start);
        for index in hinted.chain((!code.is_empty()).then_some(0)) {
            self.0.entry(index).or_insert(code[index].address);
        }
        // A call to the next instruction only reads the program counter.
        let calls = code.iter().filter(|it| it.flow == Flow::Call);
        let called =
            calls.filter_map(|call| call.target.filter(|&to| to.wrapping_sub(call.address) > call.length.into()));
        // A function may start with a `nop`, which is not in `code`. ARM's table also marks the padding after one.
        let is_entry = |address: u64| {
            image.ends.contains_key(&address) || image.names.contains_key(&address) || image.entry == Some(address)
        };
        let listed = known.iter().map(|&address| (address, is_entry(address)));
        for (address, is_entry) in listed.chain(called.map(|address| (address, true))) {
            let Some(index) = stretch.contains(&address).then(|| positions.first_from(address)).flatten() else {
                continue;
            };
            let first = &code[index];
            let owner = image.fragments.get(&address).copied().filter(|owner| stretch.contains(owner));
            let is_after_last = index == 0 || code[index - 1].end() <= address;
            if is_entry && is_after_last && first.address - address <= MOST_NOPS {
                self.0.insert(index, owner.unwrap_or(address));
            } else {
                self.0.entry(index).or_insert(owner.unwrap_or(first.address));
            }
        }
    }

    /// What so many instructions are cut into.
    pub fn fragments(&self, count: usize) -> Vec<Fragment> {
        let bounds = self.0.iter().map(|(index, function)| (*index, *function)).chain([(count, 0)]).tuple_windows();
        bounds.map(|((start, function), (end, _))| Fragment { instructions: start..end, function }).collect()
    }
}

pub struct Finder<'a> {
    pub memory: &'a Memory<'a>,
    pub convention: &'a Convention,
    pub decoded: &'a Decoded,
    /// Where the pointers in the program's data point, in rising order.
    pub pointed: &'a [u64],
}

impl Finder<'_> {
    /// Adds the starts that only the shape of the code shows. Its constants must have been followed.
    pub fn add_unstated(&self, starts: &mut Starts) {
        let (code, image) = (&self.decoded.instructions, self.memory.image);
        let taken = code.iter().filter_map(|it| match it.mention {
            Mention::Address(address) => Some(image.code_address(address)),
            _ => None,
        });
        let taken: FxHashSet<u64> = taken.collect();
        let is_pointed = |address: u64| taken.contains(&address) || self.pointed.binary_search(&address).is_ok();
        // For each target, the first instruction that leads there.
        let sources = code.iter().enumerate().filter_map(|(from, it)| Some((it.target?, from)));
        let jumped: FxHashMap<u64, usize> = sources.rev().collect();
        let objects = code.iter().filter_map(|it| it.mention.address()).sorted_unstable().dedup().collect_vec();

        let bounds = starts.0.keys().copied().chain([code.len()]).collect_vec();
        for (number, span) in bounds.iter().tuple_windows().map(|(start, end)| *start..*end).enumerate() {
            let start = [starts.0[&span.start], code[span.start].address];
            let described_end = start.iter().filter_map(|start| image.ends.get(start)).max().copied().unwrap_or(0);
            let open =
                (span.start + 1..span.end).filter(|&index| code[index].address >= described_end).filter(|&index| {
                    let address = code[index].address;
                    // Compilers for these processors keep a function in one piece, so a jump from an earlier one is a call.
                    let is_called = || {
                        self.convention.link.is_some() && jumped.get(&address).is_some_and(|&from| from < span.start)
                    };
                    self.may_start(index, || is_pointed(address) || is_called(), || jumped.contains_key(&address))
                });
            // MSVC's tables lie before the padding, and are decoded as jumps to anywhere.
            let (padded, open): (Vec<_>, Vec<_>) =
                open.partition(|&index| self.decoded.effects[index].hint == Hint::AfterTraps);
            let found = if open.is_empty() { open } else { self.uncrossed(open, span.clone(), &objects) };
            let entry = |index: usize| {
                let (address, after_last) = (code[index].address, code[index - 1].end());
                let mut nops = after_last.max(address.saturating_sub(MOST_NOPS))..address;
                nops.find(|&it| jumped.contains_key(&it) || is_pointed(it)).unwrap_or(address)
            };
            starts.0.extend(padded.iter().chain(&found).map(|&index| (index, entry(index))));

            // Hand-written code puts a function's way out for errors before its entry.
            if let (Some(&last), Some(&end)) = (found.last(), bounds.get(number + 2))
                && self.decoded.effects[span.end].hint == Hint::Start
                && code[span.end..end].iter().any(|it| it.flow == Flow::Branch && it.target == Some(code[last].address))
            {
                starts.0.insert(last, starts.0[&span.end]);
            }
        }
    }

    fn exactly_at(&self, address: u64) -> Option<usize> {
        let code = &self.decoded.instructions;
        index_of(code, address).filter(|&index| code[index].address == address)
    }

    /// Whether an instruction can be the first of a function, whatever jumps there are.
    fn may_start(&self, index: usize, is_pointed: impl Fn() -> bool, is_jumped: impl Fn() -> bool) -> bool {
        let Decoded { instructions, effects, .. } = self.decoded;
        // GCC pads 32-bit x86 with long instructions that copy a register to itself.
        let is_filler = |index: usize| {
            matches!(effects[index].action, Action::Copy { to, from } if to == from)
                && self.convention.link.is_none()
                && instructions[index].length > 2
        };
        let Some(last) =
            (0..index).rev().take(MOST_FILLERS + 1).find(|&it| !is_filler(it)).filter(|_| !is_filler(index))
        else {
            return false;
        };
        let (before, hint, address) = (instructions[last].flow, effects[index].hint, instructions[index].address);
        let is_aligned = address.is_multiple_of(ALIGNMENT) && address > instructions[last].end();
        let is_apart = before == Flow::Leave
            || hint == Hint::AfterData
            || (before == Flow::Call && is_aligned && self.convention.link.is_none());
        // The function before may end with a call that never returns.
        if !is_apart && before != Flow::Call && hint != Hint::AfterTraps {
            return false;
        }
        match self.opening(index) {
            Opening::Entry => true,
            Opening::Middle => false,
            // In Windows' x86 code, tables and the handlers of exceptions look much like an entry.
            Opening::Either if self.convention.link.is_none() && self.memory.image.container.is_pe() => {
                is_pointed() || (is_apart && is_jumped())
            }
            Opening::Either => is_apart || is_pointed(),
        }
    }

    fn opening(&self, start: usize) -> Opening {
        let Decoded { instructions, effects, .. } = self.decoded;
        let mut height = 0_i64;
        for (instruction, effect) in instructions[start..].iter().zip(&effects[start..]).take(LONGEST_PROLOGUE) {
            height += i64::from(effect.stack);
            if height > 0 {
                return Opening::Middle;
            }
            match self.convention.link {
                Some(_) if effect.saves_link || matches!(effect.action, Action::Return) => return Opening::Entry,
                Some(link) if effect.written.contains(link) => return Opening::Middle,
                _ if instruction.flow == Flow::Leave || instruction.flow == Flow::Call => break,
                _ => {}
            }
        }
        Opening::Either
    }

    /// The candidates that no jump within a function crosses or leads to.
    fn uncrossed(&self, mut candidates: Vec<usize>, span: Range<usize>, objects: &[u64]) -> Vec<usize> {
        let code = &self.decoded.instructions;
        // A target in the padding before the span means its first instruction, so the search starts before that.
        let before = span.start.saturating_sub(1);
        let edge = |from: usize| Some(Edge { from, to: before + jump_within(&code[before..span.end], &code[from])? });
        let edges = span.clone().filter_map(edge);
        // A jump that always happens may be the call at the end of a function, and so may one back to the first.
        let (may_be_calls, mut inner): (Vec<_>, Vec<_>) =
            edges.filter(|edge| span.contains(&edge.to)).partition(|edge| code[edge.from].flow == Flow::Leave);
        inner.extend(self.cases(span.clone(), objects));
        remove_crossed(&mut candidates, &inner);
        let is_call = |edge: &Edge| edge.to == span.start || candidates.binary_search(&edge.to).is_ok();
        let inner = may_be_calls.into_iter().filter(|edge| !is_call(edge)).collect_vec();
        remove_crossed(&mut candidates, &inner);
        candidates
    }

    /// The jumps of each `switch`. `objects` are all the addresses that code refers to, and one table ends at the next.
    fn cases(&self, span: Range<usize>, objects: &[u64]) -> Vec<Edge> {
        let Decoded { instructions, effects, cases } = self.decoded;
        let (code, effects) = (&instructions[span.clone()], &effects[span.clone()]);
        let edge = |from: usize, to: u64| {
            Some(Edge { from: span.start + from, to: self.exactly_at(to).filter(|to| span.contains(to))? })
        };
        let among_code = &cases[cases.partition_point(|case| case.from < code[0].address)..];
        let mut edges: Vec<Edge> = (among_code.iter().map_while(|case| Some((index_of(code, case.from)?, case.to))))
            .filter_map(|(from, to)| edge(from, to))
            .collect();

        let Some(last_switch) = code.iter().zip(effects).rposition(|(it, effect)| is_computed_jump(it, effect)) else {
            return edges;
        };
        let tables =
            code[..=last_switch].iter().enumerate().filter_map(|(from, it)| Some((from, it.mention.address()?)));
        for (from, table) in tables.unique_by(|(_, table)| *table) {
            let end = objects.get(objects.partition_point(|&object| object <= table)).copied().unwrap_or(u64::MAX);
            let readings = self.readings(table).map(|(width, base)| {
                self.targets(table..end, width, base).map_while(|to| edge(from, to)).collect_vec()
            });
            edges.extend(readings.filter(|cases| cases.len() >= FEWEST_CASES).max_by_key(Vec::len).unwrap_or_default());
        }
        edges
    }

    /// The sizes of a table's entries, each with what they may be counted from.
    fn readings(&self, table: u64) -> impl Iterator<Item = (usize, u64)> {
        let image = self.memory.image;
        let bases = [Some(table), image.got, image.global_pointer()];
        bases.into_iter().flatten().map(|base| (4, base)).chain([(image.word_size, 0)])
    }

    fn targets(&self, table: Range<u64>, width: usize, base: u64) -> impl Iterator<Item = u64> {
        let image = self.memory.image;
        let entries = table.step_by(width).map_while(move |at| image.number(self.memory.at(at), width));
        entries.map(move |entry| {
            image.wrapped(if width == 4 && base != 0 { base.wrapping_add_signed((entry as i32).into()) } else { entry })
        })
    }
}

fn remove_crossed(candidates: &mut Vec<usize>, edges: &[Edge]) {
    let ranges = edges.iter().map(|edge| (edge.from.min(edge.to), edge.from.max(edge.to)));
    let (mut ranges, mut reach) = (ranges.sorted_unstable().peekable(), 0);
    candidates.retain(|&candidate| {
        reach = ranges.peeking_take_while(|(low, _)| *low < candidate).fold(reach, |reach, (_, high)| reach.max(high));
        reach < candidate
    });
}
