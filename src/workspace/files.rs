//! Reads what the user gives: saved analyses, and every format of [`import`].

use std::{cell::RefCell, io::Read};

use crate::{
    analysis::Analysis,
    import::{
        self, Content, Item, Options, ReadError,
        archive::{self, Mark, Step},
    },
    packed::Blob,
    sample::Coder,
    saved, unicode,
};

/// Reads files one after another. Their samples share one dictionary, so a large family takes little memory.
#[derive(Default)]
pub struct Reader(RefCell<Coder>);

impl Reader {
    /// Reads a file of `size` bytes, or every file in it, and reports each as soon as it is read. With `after`, it
    /// passes over that part of an archive and all before it.
    pub fn read(
        &self,
        (path, size, mut file): (&str, u64, impl Read),
        options: &Options,
        after: Option<&Mark>,
        report: &dyn Fn(Step),
    ) -> Result<(), ReadError> {
        let mut start = Vec::new();
        file.by_ref().take(saved::HEADER_BYTES).read_to_end(&mut start)?;
        let version = saved::version_at(&start);
        let file = start.as_slice().chain(file);
        // An analysis is never held as text, so it may be of any size.
        if let Some(version) = version {
            report(Step::whole(of_analysis(path, saved::read_from(version, file))));
        } else if let Some(bytes) = import::load(path, size, file)? {
            // The progress of one member says nothing of its archive's.
            let progress = options.progress.clone().filter(|_| import::program::is_executable(&bytes));
            archive::walk(path, bytes, &Options { progress, ..options.clone() }, after, read_member, &|mut step| {
                if let Some(Item { content: Ok(Content::Samples(samples)), .. }) = &mut step.item {
                    self.0.borrow_mut().code(samples);
                }
                report(step);
            });
        }
        Ok(())
    }

    /// The same, with the files as a list. One that cannot be read is listed as refused.
    pub fn items(&self, file: (&str, u64, impl Read), options: &Options) -> Vec<Item> {
        let (path, items) = (file.0, RefCell::new(Vec::new()));
        let outcome = self.read(file, options, None, &|step| items.borrow_mut().extend(step.item));
        items.into_inner().into_iter().chain(outcome.err().map(|error| Item::refused(path, error))).collect()
    }
}

/// Reads a file that is in memory, or every file in it.
pub fn read(path: &str, bytes: &[u8], options: &Options) -> Vec<Item> {
    Reader::default().items((path, bytes.len() as u64, bytes), options)
}

fn read_member(path: &str, bytes: &[u8], options: &Options) -> Item {
    match saved::read(bytes).transpose() {
        Some(analysis) => of_analysis(path, analysis),
        None => import::read_member(path, bytes, options),
    }
}

/// The item for a file that holds an analysis.
pub fn of_analysis(path: &str, analysis: Result<Analysis, ReadError>) -> Item {
    let content = analysis.map(|analysis| Content::Analysis(Blob::pack(&analysis)));
    Item { path: unicode::composed(path).into_owned(), sha256: String::new(), content, table: None }
}

/// The analysis that a file holds, if it is one.
pub fn analysis_in(item: &Item) -> Option<Analysis> {
    if let Ok(Content::Analysis(packed)) = &item.content { Some(packed.unpack()) } else { None }
}
