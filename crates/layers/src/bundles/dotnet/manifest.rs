//! The list of a bundle's files. .NET Core 3 writes version 1, .NET 5 version 2, and later ones version 6.

use stemma_evidence::limits;

use crate::Error;

/// Since version 2: where the host's two JSON files lie, and flags.
const SHORTCUTS: usize = 40;

#[derive(Default)]
pub struct Manifest {
    pub files: Vec<File>,
    /// Why some may be missing.
    pub unread: Option<Error>,
}

pub struct File {
    pub path: String,
    /// From the start of the host.
    pub offset: u64,
    pub size: u64,
    /// Zero if it is stored as it is.
    pub compressed_size: u64,
}

impl File {
    pub fn lists_dependencies(&self) -> bool {
        self.path.ends_with(".deps.json")
    }

    /// Whether it only tells the host what to load.
    pub fn is_for_host(&self) -> bool {
        self.lists_dependencies() || self.path.ends_with(".runtimeconfig.json")
    }

    fn read(rest: &mut &[u8], version: u32) -> Option<Self> {
        let mut number = || take(rest).map(u64::from_le_bytes);
        let (offset, size, compressed_size) = (number()?, number()?, if version >= 6 { number()? } else { 0 });
        // The types of files were numbered anew in version 2.
        let [_type] = take(rest)?;
        Some(Self { path: string(rest)?.replace('\\', "/"), offset, size, compressed_size })
    }
}

impl Manifest {
    pub fn read(bytes: &[u8]) -> Self {
        let mut files = Vec::new();
        let unread = read_into(&mut files, bytes).err();
        Self { files, unread }
    }
}

fn read_into(files: &mut Vec<File>, mut rest: &[u8]) -> Result<(), Error> {
    let damaged = || Error::damaged("its list of files cannot be read");
    let mut number = || take(&mut rest).map(u32::from_le_bytes).ok_or_else(damaged);
    let (version, _minor, count) = (number()?, number()?, number()?);
    match version {
        1 | 2 | 6 => {}
        3..100 => return Err(Error::Unsupported(format!("version {version} of .NET's bundles"))),
        _ => return Err(damaged()),
    }
    let _identifier = string(&mut rest).ok_or_else(damaged)?;
    if version >= 2 {
        take::<SHORTCUTS>(&mut rest).ok_or_else(damaged)?;
    }
    for _ in 0..count {
        limits::ARCHIVE_FILES.check(files.len() + 1)?;
        files.push(File::read(&mut rest, version).ok_or_else(damaged)?);
    }
    Ok(())
}

fn take<const N: usize>(rest: &mut &[u8]) -> Option<[u8; N]> {
    rest.split_off(..N)?.try_into().ok()
}

/// Its length comes first, in one or two groups of seven bits. None is empty.
fn string(rest: &mut &[u8]) -> Option<String> {
    let length = match take(rest)? {
        [0] => return None,
        [low @ ..0x80] => low.into(),
        [low] => usize::from(low & 0x7f) | usize::from(take::<1>(rest)?[0]) << 7,
    };
    Some(String::from_utf8_lossy(rest.split_off(..length)?).into_owned())
}
