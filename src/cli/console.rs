//! The terminal: results on standard output, progress and notes on standard error.

use std::{
    cell::Cell,
    fmt::Display,
    io::{ErrorKind, Write},
    num::NonZero,
    sync::atomic::Ordering,
};

use indicatif::{ProgressBar, ProgressStyle};
use itertools::Itertools;
use serde::Serialize;
use stemma::{
    analysis::Caution,
    crew::Crew,
    job::{Context, Job},
    text::{printable, printable_json},
};

use crate::signals::Signals;

/// Why the command stops with exit code 2. Any error becomes one through `?`.
#[derive(Debug)]
pub struct Refusal(pub String);

impl Refusal {
    /// A refusal that names the file, or whatever else is at fault.
    pub fn of(subject: impl Display, cause: impl Display) -> Self {
        Self(format!("{subject}: {cause}"))
    }
}

impl<E: std::error::Error> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

/// Runs jobs and prints. Whatever it prints has its control characters escaped, as names come from hostile files.
pub struct Console {
    context: Context,
    bar: ProgressBar,
    is_unread: Cell<bool>,
    pub signals: Signals,
}

impl Console {
    const BAR_STEPS: f64 = 1000.0;

    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%").expect("the template is valid");
        let bar = ProgressBar::new(Self::BAR_STEPS as u64).with_style(style);
        let shown = bar.clone();
        let asked = std::env::var("STEMMA_THREADS").ok().and_then(|count| count.parse().ok());
        let threads = asked.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZero::get);
        let crew = Crew::threads(threads);
        let stop = crew.stop_flag();
        let crew = crew.observed(move |progress| {
            let stopping = "Stopping with what there is. Press Ctrl-C again to quit.";
            let stage = if stop.load(Ordering::Relaxed) { stopping } else { &progress.stage };
            shown.set_message(printable(stage).into_owned());
            shown.set_position((progress.fraction * Self::BAR_STEPS) as u64);
        });
        Self { context: Context::new(crew), bar, is_unread: Cell::new(false), signals: Signals::default() }
    }

    /// The threads and the progress bar.
    pub fn crew(&self) -> &Crew {
        &self.context.crew
    }

    /// Starts the bar on a stage, and gives what moves it from any thread.
    pub fn meter(&self, stage: &'static str) -> impl Fn(f64) + Send + Sync + use<> {
        let bar = self.bar.clone();
        self.crew().report(stage, 0.0);
        move |fraction| bar.set_position((fraction * Self::BAR_STEPS) as u64)
    }

    /// Runs a job to its end.
    pub fn run<J: Job>(&self, job: J) -> Result<J::Output, J::Error> {
        self.bar.reset();
        let output = job.finish(&self.context);
        self.bar.finish_and_clear();
        output
    }

    /// Prints one line on standard error. A note that cannot be written must not cost the result.
    pub fn note(&self, note: impl Display) {
        self.bar.finish_and_clear();
        writeln!(std::io::stderr(), "{}", printable(&note.to_string())).ok();
    }

    /// Notes that a result is outdated or from an earlier release. Whoever prints it says if it has not converged.
    pub fn cautions(&self, cautions: Vec<Caution>) {
        cautions
            .into_iter()
            .filter(|caution| *caution != Caution::NotConverged)
            .for_each(|caution| self.note(caution.sentence()));
    }

    /// Prints one line on standard output.
    pub fn line(&self, line: impl Display) -> Result<(), Refusal> {
        self.bytes(format!("{}\n", printable(&line.to_string())).as_bytes())
    }

    /// Prints aligned columns.
    pub fn table(&self, header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> Result<(), Refusal> {
        /// One long name must not push every other row off the screen.
        const WIDEST: usize = 72;
        let header = header.iter().map(ToString::to_string).collect();
        let escaped = rows.into_iter().map(|row| row.iter().map(|cell| printable(cell).into_owned()).collect());
        let rows: Vec<Vec<String>> = std::iter::once(header).chain(escaped).collect();
        let width = |column: usize| rows.iter().filter_map(|row| Some(row.get(column)?.chars().count())).max();
        let widths: Vec<usize> = (0..).map_while(width).map(|width| width.min(WIDEST)).collect();
        let mut text = String::new();
        for row in &rows {
            text += row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).join("  ").trim_end();
            text.push('\n');
        }
        self.bytes(text.as_bytes())
    }

    /// Prints a table after an empty line, unless it has no rows.
    pub fn section(&self, header: &[&str], rows: Vec<Vec<String>>) -> Result<(), Refusal> {
        if rows.is_empty() { Ok(()) } else { self.line("").and_then(|()| self.table(header, rows)) }
    }

    /// Prints one JSON value.
    pub fn json(&self, value: &impl Serialize) -> Result<(), Refusal> {
        self.bytes(format!("{}\n", printable_json(&serde_json::to_string(value)?)).as_bytes())
    }

    /// Prints a file's content as it is.
    pub fn bytes(&self, bytes: &[u8]) -> Result<(), Refusal> {
        self.bar.finish_and_clear();
        let mut output = std::io::stdout();
        match output.write_all(bytes).and_then(|()| output.flush()) {
            // The reader has seen enough, as `head` does.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => self.is_unread.set(true),
            written => written.map_err(|error| Refusal::of("standard output", error))?,
        }
        Ok(())
    }

    /// Whether the reader of standard output has gone.
    pub fn is_unread(&self) -> bool {
        self.is_unread.get()
    }
}
