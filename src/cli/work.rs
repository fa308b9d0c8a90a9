//! The command's workspace. Options become the same edits that the page makes.

use std::path::PathBuf;

use clap::{ArgMatches, parser::ValueSource};
use itertools::Itertools;
use stemma::{
    analysis::{Analysis, Area, Notice, Study},
    import::{Content, Item},
    job::Job,
    unicode,
    workspace::{Destination, Edit, Workspace, analysis_in, leave_out_furniture},
};

use crate::{
    console::{Console, Refusal},
    files::with_slashes,
};

pub struct Work<'a> {
    workspace: Workspace,
    console: &'a Console,
}

impl<'a> Work<'a> {
    pub fn new(console: &'a Console) -> Self {
        Self { workspace: Workspace::default(), console }
    }

    /// Takes the saved analysis out of some files, if one of these paths names it, and goes on from that.
    pub fn resume(&mut self, items: &mut Vec<Item>, paths: &[PathBuf]) -> Result<bool, Refusal> {
        const ONE_AT_A_TIME: &str = "a command works on one analysis at a time";
        let is_named = |item: &Item| paths.iter().any(|path| unicode::composed(with_slashes(path)) == item.path);
        let saved = items.extract_if(.., |item| matches!(item.content, Ok(Content::Analysis(_))) && is_named(item));
        let saved = saved
            .dedup_by(|one, other| one.content == other.content)
            .at_most_one()
            .map_err(|several| Refusal::of(several.map(|item| item.path).join(" and "), ONE_AT_A_TIME))?;
        let Some((analysis, path)) = saved.and_then(|item| Some((analysis_in(&item)?, item.path))) else {
            return Ok(false);
        };
        if analysis.read_only {
            return Err(Refusal::of(path, "this was exported for sharing, so it has no samples or rows to run again"));
        }
        if !self.analysis().is_empty() {
            return Err(Refusal::of(path, ONE_AT_A_TIME));
        }
        self.workspace = Workspace::of(analysis);
        Ok(true)
    }

    pub fn analysis(&self) -> &Analysis {
        self.workspace.analysis()
    }

    pub fn edit(&mut self, edit: Edit) -> Result<(), Refusal> {
        let notices = self.workspace.edit(edit)?.notices;
        self.accept(notices)
    }

    /// Takes in files. Those that could not be read have been noted already, and stop nothing.
    pub fn give(&mut self, mut items: Vec<Item>, destination: Destination) -> Result<(), Refusal> {
        leave_out_furniture(&mut items);
        let unread = items.iter().filter(|item| item.content.is_err()).count();
        let mut notices = self.workspace.receive(items, destination).notices;
        self.accept(notices.split_off(unread))
    }

    /// Prints notes, and stops at the first failure.
    fn accept(&self, notices: Vec<Notice>) -> Result<(), Refusal> {
        for notice in notices {
            match notice {
                Notice::Note(note) | Notice::Removed(note) | Notice::Replaced(note) => self.console.note(note),
                Notice::Failure(message) => return Err(Refusal(message)),
            }
        }
        Ok(())
    }

    pub fn set_threshold(&mut self, area: Area, threshold: f64) -> Result<(), Refusal> {
        if !(0.0..=1.0).contains(&threshold) {
            return Err(Refusal("the threshold must be from 0 to 1".to_owned()));
        }
        self.workspace.annotate(|analysis| analysis.set_threshold(area, threshold));
        Ok(())
    }

    /// Stores what was found for a study, without a job.
    pub fn annotate<S: Study>(&mut self, store: impl FnOnce(&mut S)) {
        self.workspace.annotate(|analysis| store(analysis.study_mut()));
    }

    /// Runs a job for a study, and stores its output.
    pub fn run<S: Study, J: Job>(
        &mut self,
        job: impl FnOnce(&S) -> J,
        store: impl FnOnce(&mut S, J::Output),
    ) -> Result<(), J::Error> {
        let output = self.console.run(job(S::of(self.analysis())))?;
        self.annotate(|study| store(study, output));
        Ok(())
    }
}

/// Tells the options that the user typed from those that have their defaults, which must not overrule a saved analysis.
pub struct Typed<'a>(pub &'a ArgMatches);

impl Typed<'_> {
    pub fn has(&self, option: &str) -> bool {
        self.0.value_source(option) == Some(ValueSource::CommandLine)
    }
}

/// Copies each of the named options that was typed into the field of the same name.
macro_rules! overrule {
    ($typed:expr, $options:expr => $settings:expr; $($field:ident),*) => {
        $(if $typed.has(stringify!($field)) {
            $settings.$field = $options.$field;
        })*
    };
}

pub(crate) use overrule;
