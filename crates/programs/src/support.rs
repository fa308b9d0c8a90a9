//! What a caller lends to the reading of a large program. None of it changes what is read.

use std::{panic, thread};

/// A listener, and perhaps a second core.
#[derive(Clone, Copy)]
pub struct Support<'a> {
    /// Hears now and then what share of the work is done, from 0 to 1.
    pub report: &'a dyn Fn(f64),
    /// Whether a thread may be started for some of the work.
    pub has_second_core: bool,
}

impl Support<'_> {
    /// No listener, and one core.
    pub const NONE: Self = Self { report: &|_| (), has_second_core: false };

    /// Does two things, at the same time if there is a second core.
    pub(crate) fn join<A, B: Send>(self, here: impl FnOnce() -> A, there: impl FnOnce() -> B + Send) -> (A, B) {
        if !self.has_second_core {
            return (here(), there());
        }
        thread::scope(|scope| {
            let helper = scope.spawn(there);
            (here(), helper.join().unwrap_or_else(|cause| panic::resume_unwind(cause)))
        })
    }
}
