//! How far the reading of a large program has come.

use std::ops::Range;

/// Reports come after about so many bytes of code, so a small program gives none.
const BYTES_PER_REPORT: u64 = 1 << 20;

/// Hears of the share of the work that is done, from 0 to 1.
type Report<'a> = &'a dyn Fn(f64);

/// A part of the work that goes through all the code.
pub struct Stage<'a> {
    report: Report<'a>,
    /// The shares that are done at its start and at its end, as they usually are.
    shares: Range<f64>,
}

impl<'a> Stage<'a> {
    pub fn sweep(report: Report<'a>) -> Self {
        Self { report, shares: 0.02..0.48 }
    }

    /// The searches for strings, origins and hidden text.
    pub fn searches(report: Report<'a>) -> Self {
        Self { report, shares: 0.48..0.7 }
    }

    pub fn rules(report: Report<'a>) -> Self {
        Self { report, shares: 0.7..0.88 }
    }

    /// Starts on so many bytes of code.
    pub fn of(self, total: u64) -> Counter<'a> {
        Counter { stage: self, total, done: 0, reported: 0 }
    }
}

pub struct Counter<'a> {
    stage: Stage<'a>,
    total: u64,
    done: u64,
    reported: u64,
}

impl Counter<'_> {
    pub fn advance(&mut self, bytes: u64) {
        self.done = self.done.saturating_add(bytes).min(self.total);
        if self.done - self.reported >= BYTES_PER_REPORT {
            self.reported = self.done;
            let Range { start, end } = self.stage.shares;
            (self.stage.report)(start + (end - start) * self.done as f64 / self.total as f64);
        }
    }
}
