//! Bytes to tables, samples, priors and networks. Files are recognised by their content, never by their name.
//!
//! Each format has a module whose `read` gives `Ok(None)` for input of another format.

pub mod archive;
pub mod attribute_table;
pub mod bif;
pub mod dates;
mod error;
pub mod grid;
pub mod json;
pub mod known_graph;
pub mod labels;
pub mod listing;
mod litter;
pub mod priors;
pub mod program;
pub mod report;
mod shares;
pub mod tasks;
pub mod tetrad;
pub mod timestamp;
pub mod trace;
pub mod xdsl;

use std::{
    borrow::Cow,
    io::{self, Read},
    sync::Arc,
};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
pub use error::ReadError;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::Sha256;
pub use shares::Shares;
use stemma_programs::hex_digest;
use unicode_normalization::UnicodeNormalization;

use crate::{
    behaviour::{RuleFile, RuleSet},
    beliefs::{KnownGraph, Priors},
    limits,
    network::Network,
    packed::Blob,
    sample::{Dates, Labels, Sample, SampleKind, Tasks, platform::Architecture, stamp},
    table::{Grid, Sheets},
};

/// What a file holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Content {
    /// One or more programs.
    Samples(Vec<Sample>),
    /// The sheets of a table of observations.
    Table(Sheets),
    /// Beliefs about order and edges.
    Priors(Priors),
    /// When samples were made.
    Dates(Dates),
    /// The families of samples.
    Labels(Labels),
    /// The tasks of families.
    Tasks(Tasks),
    /// A graph to compare a result with.
    KnownGraph(KnownGraph),
    /// A Bayesian network.
    Network(Network),
    /// Rules in capa's format.
    Rules(RuleFile),
    /// A saved analysis, packed. No reader here gives one: the workspace does.
    Analysis(Blob),
}

impl Content {
    /// What it is, in words that follow "this is".
    pub fn description(&self) -> &'static str {
        match self {
            Self::Samples(_) => "a file of samples",
            Self::Table(_) => "a table of observations",
            Self::Priors(_) => "a priors file",
            Self::Dates(_) => "a dates file",
            Self::Labels(_) => "a labels file",
            Self::Tasks(_) => "a tasks file",
            Self::KnownGraph(_) => "a known graph",
            Self::Network(_) => "a Bayesian network",
            Self::Rules(_) => "a file of rules",
            Self::Analysis(_) => "a saved analysis",
        }
    }
}

/// One file, loose or from an archive.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Item {
    /// Its path, in Unicode NFC, with `/` between folders and archives.
    pub path: String,
    /// The SHA-256 of its bytes in lower-case hex, or nothing if they could not be had.
    pub sha256: String,
    /// What it holds, or why it was refused.
    pub content: Result<Content, ReadError>,
    /// The same file as a table of observations, if it was read as something else and could be one.
    pub table: Option<Sheets>,
}

impl Item {
    fn new(path: &str, bytes: &[u8], mut content: Result<Content, ReadError>, table: Option<Sheets>) -> Self {
        let known = match &content {
            Ok(Content::Samples(samples)) if program::is_executable(bytes) => samples.first(),
            _ => None,
        };
        // An executable's reader has hashed these bytes already.
        let known = known.filter(|sample| sample.source == SampleKind::Binary).and_then(|sample| sample.hashes.last());
        let sha256 = known.cloned().unwrap_or_else(|| hex_digest::<Sha256>(bytes));
        if let Ok(Content::Samples(samples)) = &mut content {
            stamp(samples, path, &sha256);
        }
        Self { path: path.to_owned(), sha256, content, table }
    }

    /// A file that was refused before its bytes were read.
    pub fn refused(path: &str, error: impl Into<ReadError>) -> Self {
        Self { path: path.nfc().collect(), sha256: String::new(), content: Err(error.into()), table: None }
    }
}

/// Whether an item's path is that of a given file, or of one within it.
pub fn is_within(path: &str, given: &str) -> bool {
    path.strip_prefix(&given.nfc().collect::<String>()).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// What reading depends on, beside the bytes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Options {
    /// The present, after which no header's date can be real.
    pub now: Timestamp,
    /// Passwords to try on archives, beside `infected`.
    pub passwords: Vec<String>,
    /// The order of the numbers in dates that leave it open.
    pub date_order: Option<timestamp::Order>,
    /// Reads a file of no known format as code for this processor.
    pub processor: Option<Architecture>,
    /// Reads any delimited text as a table of observations, even with a header such as `sample,date`.
    pub as_table: bool,
    /// `(k, n)`: this is reader `k` of `n` that were given the same file, and it takes every `n`th member of a zip.
    pub share: (usize, usize),
    /// The rules to match samples against, in place of the built-in ones.
    #[serde(skip)]
    pub rules: Option<Arc<RuleSet>>,
    /// Hears what share of a large executable has been read.
    #[serde(skip)]
    pub progress: Option<Arc<dyn Fn(f64) + Send + Sync>>,
    /// Whether a large executable may be read on two threads.
    #[serde(skip)]
    pub has_second_core: bool,
}

impl Options {
    /// Options for one reader, with no password.
    pub fn at(now: Timestamp) -> Self {
        Self {
            now,
            passwords: Vec::new(),
            date_order: None,
            processor: None,
            as_table: false,
            share: (0, 1),
            rules: None,
            progress: None,
            has_second_core: false,
        }
    }

    /// The rules that samples are matched against. The built-in ones take a while to compile, so a reader asks for them
    /// only once it knows that a file is its own.
    pub fn rules(&self) -> &RuleSet {
        self.rules.as_ref().unwrap_or_else(|| RuleSet::built_in())
    }

    /// What they tell of dates.
    pub fn hints(&self) -> timestamp::Hints {
        timestamp::Hints { order: self.date_order, now: Some(self.now) }
    }
}

/// Gets the bytes of a file of `size` bytes. Litter gives `None`. Neither it nor a file past the limit is loaded whole.
pub fn load(path: &str, size: u64, mut file: impl Read) -> Result<Option<Vec<u8>>, ReadError> {
    let mut bytes = Vec::new();
    if let Some(litter) = litter::Litter::named(path) {
        file.by_ref().take(litter::TELLING_BYTES).read_to_end(&mut bytes)?;
        if litter.matches(&bytes) {
            return Ok(None);
        }
    }
    limits::FILE_MEGABYTES.check(limits::megabytes(size))?;
    bytes.try_reserve_exact(size as usize + 1).map_err(io::Error::from)?;
    // A pipe has no size, so the read itself stops just past the limit.
    file.take((limits::FILE_MEGABYTES.most << 20) + 1).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

/// Reads a file that is not an archive.
pub fn read_member(path: &str, bytes: &[u8], options: &Options) -> Item {
    let mut table = None;
    let content = match (recognise(bytes, options, &mut table), options.processor) {
        (Err(ReadError::Unknown), Some(architecture)) => program::read_raw(bytes, architecture, options).map(one),
        (Err(ReadError::Unknown), None) => Err(report::foreign::refusal(bytes)),
        (content, _) => content,
    };
    Item::new(path, bytes, content, table)
}

/// Returns from the enclosing function if a reader knows the input.
macro_rules! offer {
    ($read:expr, $wrap:expr) => {
        if let Some(value) = $read? {
            return Ok($wrap(value));
        }
    };
}

fn one(sample: Sample) -> Content {
    Content::Samples(vec![sample])
}

fn recognise(bytes: &[u8], options: &Options, table: &mut Option<Sheets>) -> Result<Content, ReadError> {
    offer!(program::read_executable(bytes, options), one);
    archive::refuse_unsupported(bytes)?;
    grid::refuse_foreign(bytes)?;
    if let Some(sheet) = grid::read_stata(bytes)? {
        return recognise_sheets(vec![sheet], options, table);
    }
    if let Some(sheets) = grid::read_workbook(bytes)? {
        return recognise_sheets(sheets, options, table);
    }

    if let Some(text) = stemma_programs::mismarked_script(bytes).filter(|_| !options.as_table) {
        offer!(program::read_script(&text, bytes, options), one);
    }
    let unicode = encoding_rs::UTF_8.decode(bytes).0;
    let start = unicode.trim_start();
    if start.is_empty() {
        return Err(ReadError::Empty);
    }
    if start.starts_with(['{', '[']) {
        offer!(json::read(start, options), |content| content);
    }
    drop(unicode);
    if !is_text(bytes) {
        return Err(ReadError::Unknown);
    }

    let text = decode(bytes);
    if text.trim_start().starts_with('<') {
        offer!(xdsl::read(&text), Content::Network);
        offer!(report::read_xml(&text, options.rules()), one);
    }
    if !options.as_table {
        if RuleFile::is_one(&text) {
            return RuleFile::new(&text).map(Content::Rules).map_err(|error| ReadError::Rule(error.to_string()));
        }
        offer!(bif::read(&text), Content::Network);
        offer!(tetrad::read(&text), Content::Priors);
        offer!(trace::read(&text, options), one);
        offer!(program::read_script(&text, bytes, options), one);
    }
    recognise_sheets(vec![grid::read_delimited(&text)?.ok_or(ReadError::Unknown)?], options, table)
}

fn recognise_sheets(sheets: Vec<Grid>, options: &Options, table: &mut Option<Sheets>) -> Result<Content, ReadError> {
    let observations = Sheets::new(&sheets);
    *table = observations.clone().ok();
    if let Some(first) = sheets.first().filter(|_| !options.as_table) {
        offer!(report::procmon::read(first, options), one);
        offer!(priors::read(first), Content::Priors);
        offer!(known_graph::read(first), Content::KnownGraph);
        offer!(dates::read(first, options.hints()), Content::Dates);
        offer!(tasks::read(first), Content::Tasks);
        offer!(labels::read(first), Content::Labels);
        offer!(attribute_table::read(first, options.hints()), Content::Samples);
    }
    *table = None;
    Ok(Content::Table(observations?))
}

/// Whether a file starts without NUL characters.
fn is_text(bytes: &[u8]) -> bool {
    const CHECKED_BYTES: usize = 4096;
    !encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(CHECKED_BYTES)]).0.contains('\0')
}

/// Text that people save comes in any encoding.
fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(None, Utf8Detection::Allow).decode(bytes).0
}
