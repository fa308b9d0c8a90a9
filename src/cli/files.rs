//! Gets the bytes of files, folders and archives.

use std::{
    cell::Cell,
    fs::{self, File},
    io::{self, IsTerminal, Read},
    panic,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, Once},
};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use itertools::Itertools;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use stemma::{
    analysis::Analysis,
    crew::{Common, Piece},
    import::{self, Content, Item, Options, ReadError, Shares, program, timestamp::Order},
    limits,
    sample::platform::Architecture,
    workspace::{Reader, analysis_in, of_analysis},
};
use walkdir::WalkDir;
use xxhash_rust::xxh3::xxh3_128;

use crate::console::{Console, Refusal};

/// The options of a command that reads samples.
#[derive(clap::Args)]
pub struct Reading {
    /// A password to try on archives, beside "infected"; may be repeated
    #[arg(long)]
    pub password: Vec<String>,
    /// The order of the numbers in dates that leave it open, such as 03/04/2024 and 23-01-05
    #[arg(long, value_enum, value_name = "ORDER")]
    date_order: Option<Order>,
    /// Read files of no known format as raw code for this processor
    #[arg(long, value_parser = processors())]
    processor: Option<Architecture>,
}

fn processors() -> impl TypedValueParser<Value = Architecture> {
    let names = program::RAW_ARCHITECTURES.map(|it| it.to_string().to_lowercase().replace(' ', "-"));
    let parser = PossibleValuesParser::new(names.clone().map(|name| &*name.leak()));
    parser.map(move |name| {
        let position = names.iter().position(|known| *known == name).expect("the parser takes only these names");
        program::RAW_ARCHITECTURES[position]
    })
}

impl Reading {
    pub fn apply(&self, inputs: &mut Inputs) {
        inputs.options.passwords.clone_from(&self.password);
        inputs.options.date_order = self.date_order;
        inputs.options.processor = self.processor;
    }
}

/// Reads a command's inputs.
pub struct Inputs<'a> {
    console: &'a Console,
    /// Passwords, and whether to read text as a table.
    pub options: Options,
    /// A file that need not be read again, and its analysis.
    pub opened: Option<(PathBuf, Analysis)>,
}

impl<'a> Inputs<'a> {
    pub fn new(console: &'a Console) -> Self {
        Self { console, options: Options::at(Timestamp::now()), opened: None }
    }

    /// Every file under the paths, in order of path, refused ones included.
    pub fn every(&self, paths: &[PathBuf]) -> Vec<Item> {
        let mut pieces = Vec::new();
        for root in paths {
            if let Some((_, analysis)) = self.opened.as_ref().filter(|(path, _)| path == root) {
                pieces.push(Entry::Opened(Box::new(of_analysis(&with_slashes(root), Ok(analysis.clone())))));
                continue;
            }
            for entry in WalkDir::new(root).follow_links(true).sort_by_file_name() {
                match entry {
                    Ok(entry) if entry.file_type().is_dir() => {}
                    // A pipe is read only if it was named, since it may never end.
                    Ok(entry) if entry.depth() > 0 && !entry.file_type().is_file() => {
                        pieces.push(Entry::Refuse(entry.into_path(), "this is not a regular file".to_owned()));
                    }
                    Ok(entry) => pieces.push(Entry::Open(entry.into_path())),
                    Err(error) => {
                        let cause = error
                            .io_error()
                            .map_or("this links to a folder that holds it".into(), io::Error::to_string);
                        pieces.push(Entry::Refuse(error.path().unwrap_or(root).to_owned(), cause));
                    }
                }
            }
        }
        let (shares, meter) = (Mutex::new(Shares::new(pieces.len())), self.console.meter("Reading"));
        let advance = move |file, share| meter(shares.lock().expect("adding cannot panic").advance(file, share));
        let options =
            Options { has_second_core: 2 * pieces.len() <= self.console.crew().size(), ..self.options.clone() };
        let shared = Common::new(Shared { options, advance: Some(Arc::new(advance)) });
        let pieces = pieces.into_iter().enumerate().map(|(index, entry)| ReadFile { index, entry }).collect();
        pollster::block_on(self.console.crew().observed(|_| ()).map("Reading", &shared, pieces)).concat()
    }

    /// The same, where it is an error if none could be read.
    pub fn all(&self, paths: &[PathBuf]) -> Result<Vec<Item>, Refusal> {
        for root in paths {
            fs::metadata(root).map_err(|error| Refusal::of(root.display(), error))?;
        }
        let mut items = self.every(paths);
        if items.iter().any(|item| item.content.is_ok()) {
            return Ok(items);
        }
        let last = items.pop().and_then(|item| Some(Refusal::of(item.path, item.content.err()?)));
        self.note_refused(&items);
        Err(last.unwrap_or_else(|| Refusal::of(paths[0].display(), "there are no files here")))
    }

    /// Tells of each refused file on standard error. A terminal gets only the first few files of no known kind, such
    /// as a JAR's classes, so that the result stays in sight.
    pub fn note_refused(&self, items: &[Item]) {
        let most_unknown = if io::stderr().is_terminal() { 10 } else { usize::MAX };
        let mut unknown = 0;
        for item in items {
            let Err(error) = &item.content else { continue };
            let is_unknown = matches!(error, ReadError::Unknown | ReadError::Empty);
            unknown += usize::from(is_unknown);
            if !is_unknown || unknown <= most_unknown {
                self.console.note(format_args!("Refused {}: {error}", item.path));
            }
        }
        if unknown > most_unknown {
            let more = unknown - most_unknown;
            self.console.note(format_args!("Refused {more} more as empty or unknown. Add 2>FILE to list them all."));
        }
    }

    /// The one file at a path, which must be `wanted`, such as "a dates file with the columns sample and date".
    pub fn one(&self, path: &Path, wanted: &str, is_wanted: fn(&Content) -> bool) -> Result<Item, Refusal> {
        let one_column = || Refusal::of(path.display(), format_args!("this has only one column; give {wanted}"));
        let items =
            self.all(&[path.to_owned()]).map_err(|refusal| if is_list(path) { one_column() } else { refusal })?;
        let [item] = <[Item; 1]>::try_from(items)
            .map_err(|_| Refusal::of(path.display(), format_args!("this holds several files; give {wanted}")))?;
        match &item.content {
            Ok(content) if !is_wanted(content) => {
                Err(Refusal::of(item.path, format_args!("this reads as {}; give {wanted}", content.description())))
            }
            _ => Ok(item),
        }
    }

    /// A saved analysis.
    pub fn analysis(&self, path: &Path) -> Result<Analysis, Refusal> {
        let item = self.one(path, "a saved analysis", |content| matches!(content, Content::Analysis(_)))?;
        Ok(analysis_in(&item).expect("`one` checked the kind"))
    }
}

/// Whether a file is several lines of text with nothing in them to separate columns.
fn is_list(path: &Path) -> bool {
    const OPENING: u64 = 1 << 16;
    let mut text = String::new();
    let is_read = path.is_file()
        && File::open(path)
            .and_then(|file| io::Read::read_to_string(&mut io::Read::take(file, OPENING), &mut text))
            .is_ok();
    is_read && text.trim().lines().count() > 1 && !text.contains([',', ';', '\t', '|', '{', '\0'])
}

/// The bytes of each file under some paths that can still be read.
pub fn contents(paths: &[PathBuf]) -> impl Iterator<Item = Vec<u8>> {
    let entries = paths.iter().flat_map(|root| WalkDir::new(root).follow_links(true)).flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    files.filter_map(|it| import::load("", it.metadata().ok()?.len(), File::open(it.path()).ok()?).ok()?)
}

pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

/// An entry of a folder.
#[derive(Serialize, Deserialize)]
enum Entry {
    Open(PathBuf),
    /// Holds the cause too.
    Refuse(PathBuf, String),
    Opened(Box<Item>),
}

#[derive(Serialize, Deserialize)]
struct ReadFile {
    index: usize,
    entry: Entry,
}

/// What all files are read with.
#[derive(Serialize, Deserialize)]
struct Shared {
    options: Options,
    /// Hears what share of the file with an index has been read. The crew hears only of whole files.
    #[serde(skip)]
    advance: Option<Arc<dyn Fn(usize, f64) + Send + Sync>>,
}

impl Piece for ReadFile {
    type Common = Shared;
    type Output = Vec<Item>;

    fn run(self, shared: &Shared) -> Vec<Item> {
        let (Self { index, entry }, advance) = (self, shared.advance.clone());
        let progress = Arc::new(move |share| advance.iter().for_each(|advance| advance(index, share)));
        let items = match entry {
            Entry::Open(file) => read(&file, &Options { progress: Some(progress.clone()), ..shared.options.clone() }),
            Entry::Refuse(file, cause) => vec![Item::refused(&with_slashes(&file), ReadError::Unusable(cause))],
            Entry::Opened(item) => vec![*item],
        };
        progress(1.0);
        items
    }
}

/// Reads one file, or every file in it.
fn read(file: &Path, options: &Options) -> Vec<Item> {
    thread_local!(static READER: Reader = Reader::default());
    let path = with_slashes(file);
    match File::open(file).and_then(|file| Ok((file.metadata()?.len(), file))) {
        Ok((size, file)) => without_panic_messages(|| READER.with(|reader| reader.items((&path, size, file), options))),
        Err(error) => vec![Item::refused(&path, error)],
    }
}

/// Refuses more different binaries than a lineage takes, in far less time than reading them would take.
pub fn check_lineage_size(paths: &[PathBuf]) -> Result<(), Refusal> {
    let entries = paths.iter().flat_map(|root| WalkDir::new(root).follow_links(true)).flatten();
    let start = |path: &Path, count: usize| {
        let mut bytes = Vec::new();
        File::open(path).and_then(|file| file.take(count as u64).read_to_end(&mut bytes)).ok();
        bytes
    };
    let files = entries.filter(|entry| entry.file_type().is_file());
    let binaries =
        files.filter(|entry| program::is_executable(&start(entry.path(), program::TELLING_BYTES))).collect_vec();
    if limits::LINEAGE_DROP.check(binaries.len()).is_ok() {
        return Ok(());
    }
    // Files that differ in their first megabytes are no copies.
    let different = binaries.iter().map(|entry| xxh3_128(&start(entry.path(), 4 << 20))).unique();
    let count = different.take(limits::LINEAGE_DROP.most as usize + 1).count();
    limits::LINEAGE_DROP.check(count).map_err(|error| Refusal::of(paths[0].display(), error))
}

/// A reader's panic becomes its file's refusal, so it is not printed as well. Other threads' panics still are.
fn without_panic_messages<T>(read: impl FnOnce() -> T) -> T {
    thread_local!(static IS_READING: Cell<bool> = const { Cell::new(false) });
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let print = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !IS_READING.get() {
                print(panic);
            }
        }));
    });
    IS_READING.set(true);
    let output = read();
    IS_READING.set(false);
    output
}
