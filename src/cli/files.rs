//! Gets the bytes of files, folders and archives.

use std::{
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use stemma::{
    analysis::Analysis,
    crew::{Common, Piece},
    import::{self, Content, Item, Options, ReadError},
    limits,
    workspace::Notice,
};
use walkdir::WalkDir;

use crate::console::{Console, Refusal};

/// Reads a command's inputs.
pub struct Inputs<'a> {
    console: &'a Console,
    /// Passwords, and whether to read text as a table.
    pub options: Options,
}

impl<'a> Inputs<'a> {
    pub fn new(console: &'a Console) -> Self {
        Self { console, options: Options::at(Timestamp::now()) }
    }

    /// Every file under the paths, in order of path, refused ones included. It is an error if none could be read.
    pub fn all(&self, paths: &[PathBuf]) -> Result<Vec<Item>, Refusal> {
        let mut pieces = Vec::new();
        for root in paths {
            fs::metadata(root).map_err(|error| Refusal::of(root.display(), error))?;
            for entry in WalkDir::new(root).follow_links(true).sort_by_file_name() {
                let path = match entry {
                    Ok(entry) if entry.depth() == 0 && !entry.file_type().is_dir() => entry.into_path(),
                    Ok(entry) if entry.file_type().is_file() && !is_litter(entry.path(), root) => entry.into_path(),
                    Ok(_) => continue,
                    Err(error) => {
                        self.console.note(error);
                        continue;
                    }
                };
                pieces.push(ReadFile(path));
            }
        }
        let options = Common::new(self.options.clone());
        let mut items = pollster::block_on(self.console.crew().map("Reading", &options, pieces)).concat();
        if items.iter().any(|item| item.content.is_ok()) {
            return Ok(items);
        }
        let last = items.pop().and_then(|item| Some(Refusal::of(item.path, item.content.err()?)));
        self.note_refused(&items);
        Err(last.unwrap_or_else(|| Refusal::of(paths[0].display(), "there are no files here")))
    }

    /// Tells of each refused file on standard error.
    pub fn note_refused(&self, items: &[Item]) {
        for item in items {
            if let Err(error) = &item.content {
                self.console.note(format_args!("Refused {}: {error}", item.path));
            }
        }
    }

    /// The one file at a path, which must be `wanted`, such as "a dates file with the columns sample and date".
    pub fn one(&self, path: &Path, wanted: &str, is_wanted: fn(&Content) -> bool) -> Result<Item, Refusal> {
        let [item] = <[Item; 1]>::try_from(self.all(&[path.to_owned()])?)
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
        match self.one(path, "a saved analysis", |content| matches!(content, Content::Analysis(_)))?.content? {
            Content::Analysis(analysis) => Ok(*analysis),
            _ => unreachable!("`one` checked the kind"),
        }
    }

    /// Prints the notes of a study's `receive`, and stops at its first failure.
    pub fn accept(&self, notices: Vec<Notice>) -> Result<(), Refusal> {
        for notice in notices {
            match notice {
                Notice::Note(note) => self.console.note(note),
                Notice::Failure(message) => return Err(Refusal(message)),
            }
        }
        Ok(())
    }
}

fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

fn is_litter(path: &Path, root: &Path) -> bool {
    import::is_litter(&with_slashes(path.strip_prefix(root).unwrap_or(path)))
}

#[derive(Serialize, Deserialize)]
struct ReadFile(PathBuf);

impl Piece for ReadFile {
    type Common = Options;
    type Output = Vec<Item>;

    fn run(self, options: &Options) -> Vec<Item> {
        let path = with_slashes(&self.0);
        let bytes = || -> Result<Vec<u8>, ReadError> {
            let unreadable = |error: std::io::Error| ReadError::Unusable(error.to_string());
            let file = File::open(&self.0).map_err(unreadable)?;
            let size = file.metadata().map_err(unreadable)?.len();
            limits::FILE_MEGABYTES.check(limits::megabytes(size))?;
            // A pipe has no size, so the read itself stops just past the limit.
            let mut bytes = Vec::with_capacity(size as usize + 1);
            file.take((limits::FILE_MEGABYTES.most << 20) + 1).read_to_end(&mut bytes).map_err(unreadable)?;
            Ok(bytes)
        };
        match bytes() {
            Ok(bytes) => import::read(&path, &bytes, options),
            Err(error) => vec![Item::refused(&path, error)],
        }
    }
}
