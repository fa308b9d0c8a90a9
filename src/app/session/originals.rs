//! The files that the user has given since the page was opened. Only the browser's handles on them are kept.

use futures_util::FutureExt;
use rustc_hash::FxHashSet;
use serde_bytes::ByteBuf;
use stemma::{
    analysis::{
        Area,
        identify::{IdentifyStudy, Matches, Unmatched},
        lineage::{Configuration, Distinguish, NoRule, Signature},
    },
    import::Options,
    job::Job,
    packed::{Blob, encode},
    registry::Request,
    unicode,
    workspace::{Inspected, Inspection, Values},
};
use web_sys::File;

use super::{Session, jobs::Kind};
use crate::{
    browser::{GivenFile, download, now},
    pool::{Failure, attachment},
};

const INSPECTING: Kind = ("inspect", "originals");
const CUTTING: Kind = ("byte-patterns", "originals");
const READING_VALUES: Kind = ("values", "originals");
const SIGNING: Kind = ("signature", "originals");
const SAVING: Kind = ("extract", "extraction");
const MATCHING: Kind = ("match-rules", Area::Identify.name());

#[derive(Default)]
pub(super) struct Given {
    dropped: Vec<GivenFile>,
    /// Those chosen for a listing, which may have any name.
    lent: Vec<GivenFile>,
    /// The samples that were not among the files, and how many files there were.
    missed: Option<(Unmatched, usize)>,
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
    pub fn list_side_by_side(&self, inspection: Inspection, done: impl FnOnce(Result<Inspected, String>) + 'static) {
        let (files, session) = (self.files_for(inspection.files.iter().map(|file| &file.path)), self.clone());
        let options = self.rereading();
        let work = async move {
            let (request, files) = (Request::Inspect { inspection, options }, attachment::of_files(&files).await);
            let reply = session.with_pool(INSPECTING.1, async |pool| pool.ask(request, &files, drop, drop).await).await;
            let output = reply.map_err(|failure| format!("These cannot be listed: {failure}."));
            done(output.map(|output| output.expect("an inspection ends with its output").unpack()));
        };
        self.start(INSPECTING, work.boxed_local());
    }

    /// Reads the values of those of a builder's copies whose files are at hand.
    pub fn read_values(&self, copies: Vec<Configuration>, done: impl FnOnce(Values) + 'static) {
        let (files, session) = (self.files_for(copies.iter().map(|copy| &copy.file.path)), self.clone());
        let options = self.rereading();
        let work = async move {
            let (request, files) = (Request::Values { copies, options }, attachment::of_files(&files).await);
            match session.with_pool(READING_VALUES.1, async |pool| pool.ask(request, &files, drop, drop).await).await {
                Ok(values) => done(values.expect("a reading ends with its output").unpack()),
                Err(failure) => session.tell_of(failure),
            }
        };
        self.start(READING_VALUES, work.boxed_local());
    }

    /// Looks for the byte patterns that a signature's rule needs, in the files at hand.
    pub fn find_byte_patterns(&self, signature: Signature, done: impl FnOnce(Signature) + 'static) {
        let session = self.clone();
        let work =
            async move { session.with_byte_patterns(signature).await.map_or_else(|it| session.tell_of(it), done) };
        self.start(CUTTING, work.boxed_local());
    }

    /// Finds a signature with any byte patterns, for an export. No later request replaces this.
    pub fn find_signature(&self, job: Distinguish, done: impl FnOnce(&Self, Signature) + 'static) {
        let session = self.clone();
        let work = async move {
            let signature = async {
                let output = session.call((Distinguish::NAME, Distinguish::GROUP), Blob::pack(&job), drop).await?;
                session.with_byte_patterns(output.unpack()).await
            };
            signature.await.map_or_else(|failure| session.tell_of(failure), |signature| done(&session, signature));
        };
        self.enqueue(SIGNING, work.boxed_local());
    }

    async fn with_byte_patterns(&self, signature: Signature) -> Result<Signature, Failure> {
        let Err(NoRule::NeedsFiles(search)) = &signature.rule else { return Ok(signature) };
        let files = attachment::of_files(&self.files_for(search.files().map(|file| &file.path))).await;
        let options = self.rereading();
        let request = Request::BytePatterns { signature: encode(&signature).into(), options };
        let reply = self.with_pool(CUTTING.1, async |pool| pool.ask(request, &files, drop, drop).await).await?;
        Ok(reply.expect("a search for patterns ends with its output").unpack())
    }

    /// Offers an inner file as a zip, if the wrapper at the start of `path` is at hand.
    pub fn save_inner(&self, sha256: String, path: &String) {
        let (files, session) = (self.files_for([path].into_iter()), self.clone());
        let options = self.rereading();
        let work = async move {
            let name = format!("{sha256}.zip");
            let (request, files) = (Request::Extract { sha256, options }, attachment::of_files(&files).await);
            let reply = session.with_pool(SAVING.1, async |pool| pool.ask(request, &files, drop, drop).await).await;
            match reply.map(|zip| zip.expect("an extraction ends with its output").unpack::<Option<ByteBuf>>()) {
                Ok(Some(zip)) => {
                    download(&name, "application/zip", &zip);
                    session.note(format!("Saved as {name}. Its password is \"infected\"."));
                }
                Ok(None) => session.fail("Stemma keeps no file's bytes. Add the wrapper again, and then save from it."),
                Err(failure) => session.tell_of(failure),
            }
        };
        self.enqueue(SAVING, work.boxed_local());
    }

    fn rereading(&self) -> Options {
        Options { passwords: self.passwords(), ..Options::at(now()) }
    }

    /// The files that may hold those at some paths, the latest first.
    fn files_for<'a>(&self, paths: impl Iterator<Item = &'a String>) -> Vec<File> {
        let given = self.store.given.borrow();
        // A file that is dropped again may come from another folder.
        let names: FxHashSet<&str> = paths.flat_map(|path| path.split('/')).collect();
        let may_hold = |file: &&GivenFile| names.contains(&*unicode::composed(file.file.name()));
        given.dropped.iter().rev().filter(may_hold).chain(given.lent.iter().rev()).map(|it| it.file.clone()).collect()
    }

    /// Reads the new samples' files again for the user's rules, unless that is done or has been tried.
    pub(super) fn match_rules(&self) {
        let attempt = self.finished().identify.unmatched().map(|unmatched| (unmatched, self.files_at_hand()));
        let is_new = |attempt: &(Unmatched, usize)| self.store.given.borrow().missed.as_ref() != Some(attempt);
        let Some((Unmatched { rules, files }, at_hand)) = attempt.filter(is_new) else { return };
        let (handles, session) = (self.files_for(files.values().map(|it| &it.path)), self.clone());
        let options = self.rereading();
        let work = async move {
            let request = Request::Match { rules: rules.unpack(), files, options };
            let handles = attachment::of_files(&handles).await;
            let reply =
                session.with_pool(INSPECTING.1, async |pool| pool.ask(request, &handles, drop, drop).await).await;
            let found: Matches = match reply {
                Ok(reply) => reply.expect("a match ends with its output").unpack(),
                Err(failure) => return session.tell_of(failure),
            };
            session.annotate(|analysis| analysis.study_mut::<IdentifyStudy>().record_matches(&rules, &found));
            let missed = session.finished().identify.unmatched().filter(|missed| missed.rules == rules);
            session.store.given.borrow_mut().missed = missed.map(|missed| (missed, at_hand));
            if !found.is_empty() {
                session.run_study(Area::Identify);
            }
        };
        self.start(MATCHING, work.boxed_local());
    }
}
