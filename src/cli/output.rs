//! `--json` and `--save`: where a command's result goes.

use std::{
    cell::OnceCell,
    fs::{self, File},
    io::{self, ErrorKind, Read},
    path::{Path, PathBuf},
};

use clap::Args;
use itertools::Itertools;
use stemma::{
    analysis::{Analysis, Area},
    import::ReadError,
    limits, saved,
};
use xxhash_rust::xxh3::Xxh3;

use crate::console::{Console, Refusal};

/// The options of a command that makes an analysis.
#[derive(Args)]
pub struct Output {
    /// Print one JSON object in place of a table
    #[arg(long)]
    pub json: bool,
    /// Write an analysis that the page opens. In an existing analysis, only this command's study is replaced
    #[arg(long, value_name = "FILE")]
    pub save: Option<PathBuf>,
    /// What that file held before the work. A large case takes seconds to open.
    #[arg(skip)]
    earlier: OnceCell<Stored>,
}

/// The analysis at a path.
#[derive(Clone, Default)]
struct Stored {
    analysis: Analysis,
    /// A hash of its file, unless that is empty or missing.
    digest: Option<u128>,
}

/// Why `--save` cannot write to a path.
#[derive(Debug, thiserror::Error)]
enum SaveError {
    #[error("this is a folder; --save takes a file")]
    Folder,
    #[error("its folder does not exist")]
    NoFolder,
    #[error("this is not a saved analysis, so --save will not overwrite it")]
    OtherFile,
    #[error("this file is read-only, so --save will not overwrite it")]
    ReadOnly,
    #[error("this was exported for sharing and takes no new results; give --save another file")]
    Shared,
    #[error("--save will not overwrite a file that it cannot open: {0}")]
    Unreadable(#[from] ReadError),
    #[error("not saved: {0}")]
    Io(#[from] io::Error),
}

impl Output {
    /// Refuses, before any work is done, a `--save` that cannot be carried out.
    pub fn check(&self) -> Result<(), Refusal> {
        let Some(path) = &self.save else { return Ok(()) };
        let stored = stored(path, None).map_err(|error| Refusal::of(path.display(), error))?;
        self.earlier.get_or_init(|| stored);
        Ok(())
    }

    /// The file that [`Self::check`] has opened, and its analysis.
    pub fn opened(&self) -> Option<(PathBuf, Analysis)> {
        let earlier = self.earlier.get().filter(|earlier| earlier.digest.is_some())?;
        Some((self.save.clone()?, earlier.analysis.clone()))
    }

    /// Saves the study of `area` if `--save` asks for it, and prints the result even if that fails.
    pub fn deliver(
        &self,
        analysis: &Analysis,
        area: Area,
        console: &Console,
        print: impl FnOnce() -> Result<(), Refusal>,
    ) -> Result<(), Refusal> {
        let saved = self.save.as_ref().map_or(Ok(()), |path| {
            save(path, self.earlier.get(), analysis, area, console).map_err(|error| Refusal::of(path.display(), error))
        });
        let printed = print();
        saved.and(printed)
    }
}

fn save(
    path: &Path,
    earlier: Option<&Stored>,
    analysis: &Analysis,
    area: Area,
    console: &Console,
) -> Result<(), SaveError> {
    // The file may have changed during the run.
    let mut merged = stored(path, earlier)?.analysis;
    let (held, had_notes) = (merged.areas(), !merged.notes.is_empty());
    // An analysis among the inputs brings its other studies and its notes, where the file has none.
    for other in Area::ALL.into_iter().filter(|other| *other == area || !held.contains(other)) {
        merged.take_study(other, analysis);
    }
    if !had_notes {
        merged.notes.clone_from(&analysis.notes);
    }
    console.signals.deferred(|| replace(path, &merged))?;

    if had_notes || !held.is_empty() {
        let kept = held.iter().filter(|&&other| other != area).map(|other| format!("the {} study", other.name()));
        let kept = kept.chain(had_notes.then(|| "the notes".to_owned())).join(" and ");
        let verb = if held.contains(&area) { "replaced" } else { "added" };
        let rest = if kept.is_empty() { kept } else { format!(", and kept {kept}") };
        console.note(format_args!("{}: {verb} the {} study{rest}.", path.display(), area.name()));
    }
    Ok(())
}

/// The analysis at a path. It is empty if the file is, or if there is no file yet. A file that is as it was
/// `earlier` is not opened again.
fn stored(path: &Path, earlier: Option<&Stored>) -> Result<Stored, SaveError> {
    let metadata = match fs::metadata(path) {
        Err(_) if !folder_of(path).is_dir() => return Err(SaveError::NoFolder),
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Stored::default()),
        Ok(metadata) if metadata.is_dir() => return Err(SaveError::Folder),
        Ok(metadata) if !metadata.is_file() => return Err(SaveError::OtherFile),
        metadata => metadata?,
    };
    let stored = match (metadata.len(), earlier) {
        (0, _) => Stored::default(),
        (_, Some(earlier)) if earlier.digest == Some(digest(path)?) => earlier.clone(),
        (size, _) => Stored { digest: Some(digest(path)?), analysis: open(path, size)? },
    };
    match stored.analysis {
        _ if metadata.permissions().readonly() => Err(SaveError::ReadOnly),
        Analysis { read_only: true, .. } => Err(SaveError::Shared),
        _ => Ok(stored),
    }
}

fn digest(path: &Path) -> io::Result<u128> {
    let (mut file, mut hash, mut stretch) = (File::open(path)?, Xxh3::new(), vec![0; 1 << 16]);
    while let count @ 1.. = file.read(&mut stretch)? {
        hash.update(&stretch[..count]);
    }
    Ok(hash.digest128())
}

/// Only the analysis itself will do: one within an archive cannot be written back.
fn open(path: &Path, size: u64) -> Result<Analysis, SaveError> {
    let mut start = Vec::new();
    File::open(path)?.take(saved::HEADER_BYTES).read_to_end(&mut start)?;
    if let Some(version) = saved::version_at(&start) {
        return Ok(saved::read_from(version, File::open(path)?)?);
    }
    limits::FILE_MEGABYTES.check(limits::megabytes(size)).map_err(ReadError::from)?;
    saved::read(&fs::read(path)?)?.ok_or(SaveError::OtherFile)
}

/// Writes a file whole or not at all. A link stays a link, and an older file's permissions are kept.
fn replace(path: &Path, analysis: &Analysis) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut file = tempfile::NamedTempFile::new_in(folder_of(&path))?;
    saved::write_to(analysis, &mut file)?;
    if let Ok(older) = fs::metadata(&path) {
        file.as_file().set_permissions(older.permissions())?;
    }
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|failure| failure.error)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
