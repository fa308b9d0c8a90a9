//! Bounds what one file may cost, as any number of its entries can point at the same bytes.

use std::cell::Cell;

/// What an entry of a list takes in memory beside its text, roughly.
const ENTRY: usize = 48;
/// Generous, as the name of a callee repeats that of its class.
const BYTES_PER_BYTE: usize = 16;
const FEWEST_BYTES: usize = 1 << 14;
const MOST_BYTES: usize = 1 << 27;

/// An amount that is used up.
pub(super) struct Budget(Cell<usize>);

impl Budget {
    pub fn new(amount: usize) -> Self {
        Self(Cell::new(amount))
    }

    /// The bytes of memory that the names, literals and lists of a file of this size may take.
    pub fn for_entries(file_size: usize) -> Self {
        Self::new(file_size.saturating_mul(BYTES_PER_BYTE).clamp(FEWEST_BYTES, MOST_BYTES))
    }

    /// Fails once nothing is left.
    pub fn spend(&self, amount: usize) -> Option<()> {
        let left = self.0.get();
        self.0.set(left.saturating_sub(amount));
        (left > 0).then_some(())
    }

    /// Pays for an entry of a list and for the text that `make` gives it, which is not called once nothing is left.
    pub fn entry(&self, make: impl FnOnce() -> Option<String>) -> Option<String> {
        self.spend(ENTRY)?;
        let text = make()?;
        self.spend(text.len());
        Some(text)
    }
}
