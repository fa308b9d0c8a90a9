//! What the tests of several areas need.

pub mod compile;

use std::path::{Path, PathBuf};

use stemma::{
    analysis::{Analysis, Study},
    crew::Crew,
    import::{Content, Item, Options, ReadError},
    job::Context,
    saved,
};

/// A path in the corpus of real data. A test that calls this is marked `#[ignore = "needs STEMMA_CORPUS"]`, and
/// `scripts/test` runs it when that is set.
pub fn corpus(path: &str) -> PathBuf {
    Path::new(&std::env::var_os("STEMMA_CORPUS").expect("STEMMA_CORPUS names the corpus")).join(path)
}

pub fn options() -> Options {
    Options::at("2027-01-01T00:00:00Z".parse().unwrap())
}

/// Reads bytes as a dropped file. A reader's panic, which users see as a refusal, fails the test.
pub fn items(name: &str, bytes: impl AsRef<[u8]>) -> Vec<Item> {
    let items = stemma::workspace::read(name, bytes.as_ref(), &options());
    assert!(!items.iter().any(|item| matches!(item.content, Err(ReadError::Crashed(_)))), "a reader panicked");
    items
}

/// Reads bytes that hold one file.
pub fn content(name: &str, bytes: impl AsRef<[u8]>) -> Result<Content, ReadError> {
    let [item] = items(name, bytes).try_into().unwrap();
    item.content
}

/// Reads a file as if it were dropped.
pub fn read(path: &Path) -> Vec<Item> {
    items(path.file_name().unwrap().to_str().unwrap(), std::fs::read(path).unwrap())
}

/// A context whose pieces travel as bytes, as they do in the page.
pub fn context() -> Context {
    struct Loopback(Vec<std::cell::RefCell<stemma::crew::PieceRunner>>);
    impl stemma::crew::Remote for Loopback {
        fn size(&self) -> usize {
            self.0.len()
        }
        fn call(&self, worker: usize, parcel: Vec<u8>) -> futures_util::future::LocalBoxFuture<'static, Vec<u8>> {
            Box::pin(std::future::ready(self.0[worker].borrow_mut().serve(&parcel)))
        }
    }
    let workers = (0..3).map(|_| stemma::crew::PieceRunner::new(stemma::registry::pieces()).into()).collect();
    Context::new(Crew::remote(std::rc::Rc::new(Loopback(workers))))
}

/// A study as it is saved.
pub fn as_text(study: &impl Study) -> String {
    String::from_utf8(saved::write(&Analysis::of(study.clone()))).unwrap()
}
