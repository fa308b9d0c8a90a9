//! The calls in the source of a Go or Rust program, where its machine code shows others.

use std::{ops::Range, sync::Arc};

use rustc_hash::FxHashSet;

/// All is added in order of address.
#[derive(Default)]
pub struct SourceCalls {
    /// The place of each call that was inlined or that leads to an inner function, with the API's name.
    inlined: Vec<(u64, Arc<str>)>,
    names: FxHashSet<Arc<str>>,
    /// The code that was inlined from a dependency.
    foreign: Vec<Range<u64>>,
}

impl SourceCalls {
    pub fn add_inlined(&mut self, address: u64, name: String) {
        let name = self.names.get(name.as_str()).cloned().unwrap_or_else(|| name.into());
        self.names.insert(name.clone());
        self.inlined.push((address, name));
    }

    pub fn add_foreign(&mut self, code: Range<u64>) {
        self.foreign.push(code);
    }

    /// Those calls in a stretch of code, each with its place.
    pub fn inlined(&self, code: Range<u64>) -> impl Iterator<Item = (u64, &str)> {
        let from_start = &self.inlined[self.inlined.partition_point(|(address, _)| *address < code.start)..];
        from_start.iter().take_while(move |(address, _)| *address < code.end).map(|(address, name)| (*address, &**name))
    }

    /// Whether a call at an address is a dependency's, though it lies in another's function.
    pub fn is_foreign(&self, address: u64) -> bool {
        let next = self.foreign.get(self.foreign.partition_point(|code| code.end <= address));
        next.is_some_and(|code| code.contains(&address))
    }
}
