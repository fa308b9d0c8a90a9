//! The code of the crate that has `main`.
//!
//! rustc gives the linker that crate's objects first, then its own shims for the allocator, then the other crates.
//! Link-time optimisation makes one object of them all, which still starts with that crate.

use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::{
    image::memory::Memory,
    native::code::{Referent, Routine},
};

/// In instructions. A longer function does more than start the runtime.
const LONGEST_LAUNCHER: u32 = 32;
/// `__rust_begin_short_backtrace` only calls its argument.
const LONGEST_TRAMPOLINE: u32 = 6;
/// The shims `__rust_alloc`, `__rust_dealloc` and `__rust_realloc` only jump.
const SHIMS: usize = 3;
const LONGEST_SHIM: u32 = 2;
/// They are called from at least this many places.
const FEWEST_SHIM_CALLS: usize = 16;

/// Functions are given by their indices.
#[derive(Clone, Copy)]
pub struct MainCrate {
    pub main: usize,
    /// C's `main`, which starts the runtime.
    pub launcher: usize,
    /// The first function past the crate. The linker may put cold code of any crate before it.
    pub end: usize,
    /// Whether link-time optimisation has inlined the standard library into its callers.
    pub is_merged: bool,
}

/// How often each address is called.
type CallCounts<'a> = FxHashMap<&'a u64, usize>;

impl MainCrate {
    /// Nothing for a library.
    pub fn find(memory: &Memory, routines: &[Routine]) -> Option<Self> {
        let calls = routines.iter().flat_map(|routine| &routine.targets).counts_with_hasher(FxBuildHasher);
        Self::linked(memory, routines, &calls).or_else(|| Self::merged(routines, &calls))
    }

    /// `lang_start` passes `main` on in a closure. It is inlined into the launcher, or else called by it.
    fn linked(memory: &Memory, routines: &[Routine], calls: &CallCounts) -> Option<Self> {
        let small = || routines.iter().enumerate().filter(|(_, routine)| routine.instructions <= LONGEST_LAUNCHER);
        let starters = small().filter(|(_, routine)| routine.taken.iter().any(|&it| is_closure_table(memory, it)));
        let starters: FxHashSet<u64> = starters.map(|(_, routine)| routine.address).collect();
        let (launcher, main) = small().find_map(|(launcher, routine)| {
            let starts = starters.contains(&routine.address) || routine.targets.iter().any(|to| starters.contains(to));
            Some((launcher, routine.taken.iter().filter(|_| starts).find_map(|&it| Routine::position(routines, it))?))
        })?;
        let are_shims = |run: &[Routine]| {
            let calls: usize = run.iter().filter_map(|routine| calls.get(&routine.address)).sum();
            run.iter().all(|routine| routine.instructions <= LONGEST_SHIM) && calls >= FEWEST_SHIM_CALLS
        };
        // A program with an allocator of its own has no shims.
        let next = launcher.max(main) + 1;
        let end = next + routines[next..].windows(SHIMS).position(are_shims).unwrap_or(0);
        Some(Self { main, launcher, end, is_merged: false })
    }

    /// The runtime is inlined into the launcher, up to `__rust_begin_short_backtrace`, which is given `main`.
    fn merged(routines: &[Routine], calls: &CallCounts) -> Option<Self> {
        let is_trampoline = |routine: &Routine| {
            routine.instructions <= LONGEST_TRAMPOLINE
                && routine.references().next().is_none()
                && calls.get(&routine.address) == Some(&1)
        };
        routines.iter().enumerate().find_map(|(launcher, routine)| {
            routine.references().map(|reference| reference.to).tuple_windows().find_map(|pair| {
                let (Referent::Data(argument), Referent::Callee(callee)) = pair else { return None };
                let (main, callee) = (Routine::position(routines, argument)?, Routine::position(routines, callee)?);
                let end = launcher.max(main) + 1;
                is_trampoline(&routines[callee]).then_some(Self { main, launcher, end, is_merged: true })
            })
        })
    }
}

/// Whether an address is that of the vtable of a `dyn Fn` that holds one pointer: its destructor, size and alignment,
/// then `call_once`, and one function for `call_mut` and `call`.
fn is_closure_table(memory: &Memory, address: u64) -> bool {
    let is_word = |field| memory.word(address, field) == Some(memory.image.word_size as u64);
    is_word(1) && is_word(2) && memory.pointer(address, 4).is_some_and(|call| memory.pointer(address, 5) == Some(call))
}
