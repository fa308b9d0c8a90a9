//! The files that the user has given since the page was opened. Only the browser's handles on them are kept.

use futures_util::FutureExt;
use itertools::Itertools;
use js_sys::Array;
use stemma::{
    import::{self, Options},
    registry::Request,
    workspace::{Inspected, Inspection},
};

use super::{Session, jobs::Kind};
use crate::browser::{GivenFile, now};

const INSPECTING: Kind = ("inspect", "originals");

#[derive(Default)]
pub(super) struct Given {
    dropped: Vec<GivenFile>,
    /// Those chosen for a listing, which may have any name.
    lent: Vec<GivenFile>,
}

impl Session {
    pub(super) fn remember(&self, files: &[GivenFile]) {
        self.store.given.borrow_mut().dropped.extend_from_slice(files);
    }

    /// Takes files to look for samples' bytes in, without adding them to any study.
    pub fn lend(&self, files: Vec<GivenFile>) {
        self.store.given.borrow_mut().lent.extend(files);
        self.changed();
    }

    /// A number that changes whenever more files are at hand.
    pub fn files_at_hand(&self) -> usize {
        let given = self.store.given.borrow();
        given.dropped.len() + given.lent.len()
    }

    /// Lists a function or a section of two samples in a worker, if their files are at hand.
    pub fn list_side_by_side(&self, inspection: Inspection, done: impl FnOnce(Inspected) + 'static) {
        let given = self.store.given.borrow();
        // A file that is dropped again may come from another folder.
        let may_hold = |file: &&GivenFile| {
            let name = file.file.name();
            inspection
                .files
                .iter()
                .any(|it| import::is_within(&it.path, &file.path) || it.path.split('/').contains(&*name))
        };
        let files = given.dropped.iter().rev().filter(may_hold).chain(given.lent.iter().rev());
        let (files, session): (Array, _) = (files.map(|it| &it.file).collect(), self.clone());
        let options = Options { passwords: self.passwords(), ..Options::at(now()) };
        let work = async move {
            let request = Request::Inspect { inspection, options };
            match session.with_pool(INSPECTING.1, async |pool| pool.ask(request, &files, drop, drop).await).await {
                Ok(reply) => done(reply.expect("an inspection ends with its output").unpack()),
                Err(failure) => session.tell_of(failure),
            }
        };
        self.start(INSPECTING, work.boxed_local());
    }
}
