//! The code of the crate that has `main`.
//!
//! rustc gives the linker that crate's objects first, then its own shims for the allocator, then the other crates.

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};

use crate::{image::memory::Memory, native::code::Routine};

/// A function of more instructions does more than start the runtime.
const LONGEST_LAUNCHER: u32 = 32;
/// The shims `__rust_alloc`, `__rust_dealloc` and `__rust_realloc` only jump.
const SHIMS: usize = 3;
const LONGEST_SHIM: u32 = 2;
/// They are called from at least this many places.
const FEWEST_SHIM_CALLS: usize = 16;

pub struct MainCrate {
    /// The index of `main`.
    pub main: usize,
    /// The index of the first function past its objects. The linker may put cold code of any crate before them.
    pub end: usize,
}

impl MainCrate {
    /// Nothing for a library, or where link-time optimisation has mixed the crates.
    pub fn find(memory: &Memory, routines: &[Routine]) -> Option<Self> {
        let index = |address: &u64| routines.binary_search_by_key(address, |routine| routine.address).ok();
        let small = || routines.iter().enumerate().filter(|(_, routine)| routine.instructions <= LONGEST_LAUNCHER);
        // `lang_start` passes `main` on in a closure. It is inlined into C's `main`, or else called by it.
        let starters = small().filter(|(_, routine)| routine.taken.iter().any(|&it| is_closure_table(memory, it)));
        let starters: FxHashSet<u64> = starters.map(|(_, routine)| routine.address).collect();
        let (launcher, main) = small().find_map(|(launcher, routine)| {
            let starts = starters.contains(&routine.address) || routine.targets.iter().any(|to| starters.contains(to));
            Some((launcher, routine.taken.iter().filter(|_| starts).find_map(index)?))
        })?;

        let calls = routines.iter().flat_map(|routine| &routine.targets).counts_with_hasher(FxBuildHasher);
        let are_shims = |run: &[Routine]| {
            let calls: usize = run.iter().filter_map(|routine| calls.get(&routine.address)).sum();
            run.iter().all(|routine| routine.instructions <= LONGEST_SHIM) && calls >= FEWEST_SHIM_CALLS
        };
        let last = launcher.max(main);
        let end = last + routines[last..].windows(SHIMS).position(are_shims)?;
        Some(Self { main, end })
    }
}

/// Whether an address is that of the vtable of a `dyn Fn` that holds one pointer: its destructor, size and alignment,
/// then `call_once`, and one function for `call_mut` and `call`.
fn is_closure_table(memory: &Memory, address: u64) -> bool {
    let is_word = |field| memory.word(address, field) == Some(memory.image.word_size as u64);
    is_word(1) && is_word(2) && memory.pointer(address, 4).is_some_and(|call| memory.pointer(address, 5) == Some(call))
}
