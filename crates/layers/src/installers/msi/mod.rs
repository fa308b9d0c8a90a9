//! Windows Installer packages. Their files lie in cabinets under keys, and the File table has their names.

mod actions;
mod database;

use std::collections::HashMap;

use itertools::Itertools;
use memchr::memmem;
use stemma_evidence::Wrapping;

use self::{actions::Actions, database::Database};
use super::{
    cabinet, commands,
    fields::{Fields, narrow, wide},
    gather,
};
use crate::{Error, Member, Opened, Room};

const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";
/// The class of a transform, a package or a patch, after its first byte.
const CLASS: [u8; 15] = [0x10, 0x0c, 0, 0, 0, 0, 0, 0xc0, 0, 0, 0, 0, 0, 0, 0x46];
const TRANSFORM: u8 = 0x82;
const PACKAGE: u8 = 0x84;
const PATCH: u8 = 0x86;
/// The title in a package's summary.
const TITLE: &[u8] = b"Installation Database\0";
/// The libraries of actions that WiX, Advanced Installer, Visual Studio and MSI Wrapper put in the Binary table.
const TOOLS_LIBRARIES: [&str; 17] = [
    "WixCA",
    "WixCA_x64",
    "WixUIWixca",
    "WixUiCa_X86",
    "WixUiCa_X64",
    "Wix4UtilCA_X86",
    "Wix4UtilCA_X64",
    "NetFxCA",
    "aicustact.dll",
    "Prereq.dll",
    "PowerShellScriptLauncher.dll",
    "SoftwareDetector.dll",
    "viewer.exe",
    "MSVBDPCADLL",
    "InstallUtil",
    "bz.CustomActionDll",
    "SetAllUsers.dll",
];
/// One of these is in each such library's version information, in UTF-16.
const TOOLS_MAKERS: [&str; 5] = ["WiX", "Windows Installer XML", "Caphyon", "Microsoft Corporation", "MSI Wrapper"];

pub fn open<'a>(bytes: &'a [u8], room: &mut Room) -> Option<Opened<'a>> {
    if !bytes.starts_with(COMPOUND_FILE) {
        return None;
    }
    let kind = match root_class(bytes) {
        Ok([kind @ (TRANSFORM | PACKAGE | PATCH), rest @ ..]) if rest == CLASS => kind,
        // The directory is often last, and lost if the file is cut short.
        Err(_) if memmem::find(bytes, TITLE).is_some() => PACKAGE,
        _ => return None,
    };
    Some(gather(Wrapping::Msi, |opened| unpack(Database::open(bytes)?, kind, opened, room)))
}

/// A name alone is not enough, as a payload may borrow it.
fn is_tools_library(stream: &str, content: &[u8]) -> bool {
    let names = |maker: &&str| {
        memmem::find(content, &maker.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).is_some()
    };
    stream.strip_prefix("Binary.").is_some_and(|key| TOOLS_LIBRARIES.contains(&key)) && TOOLS_MAKERS.iter().any(names)
}

fn root_class(bytes: &[u8]) -> Result<[u8; 16], Error> {
    let mut header = Fields(bytes);
    let sector_bits = header.skip(30)?.u16()?.min(12);
    let directory = header.skip(16)?.u32()?;
    Fields::at(bytes, (u64::from(directory) + 1) << sector_bits)?.skip(80)?.array()
}

/// Each file's name by its key, and the custom actions.
fn read_tables(database: &mut Database, room: &mut Room) -> Result<(HashMap<String, String>, Actions), Error> {
    database.read_schema(room)?;
    let mut names = HashMap::new();
    for [key, _component, name] in database.table("File", room)? {
        let long = name.text.split_once('|').map_or(&*name.text, |(_short, long)| long);
        names.insert(key.text, long.to_owned());
    }
    let actions = Actions::read(database, &names, room)?;
    Ok((names, actions))
}

fn unpack(mut database: Database, kind: u8, opened: &mut Opened, room: &mut Room) -> Result<(), Error> {
    let tables = match kind {
        PACKAGE => read_tables(&mut database, room),
        _ => Err(Error::Unsupported("the tables of an MSI patch or transform".into())),
    };
    // The streams can be had without the tables.
    opened.unread = tables.as_ref().err().cloned();
    let (mut names, actions) = tables.unwrap_or_default();

    for name in database.stream_names() {
        match (database.stream(&name, room), actions.languages.get(&name)) {
            (Ok(bytes), Some(&language)) => {
                room.count_file()?;
                let text = bytes.strip_prefix(b"\xff\xfe").map(|units| wide(units, u16::from_le_bytes));
                opened.members.push(Member::script(name, language, text.unwrap_or_else(|| narrow(&bytes))));
            }
            (Ok(bytes), None) if is_tools_library(&name, &bytes) => opened.runtime.push(name),
            (Ok(bytes), None) if bytes.starts_with(cabinet::SIGNATURE) => {
                let first = opened.members.len();
                if let Err(error) = cabinet::unpack(&bytes, opened, room) {
                    opened.unread = Some(error);
                }
                for member in &mut opened.members[first..] {
                    if let Some(name) = names.remove(&member.name) {
                        member.name = name;
                    }
                }
            }
            (content, _) => opened.install(name, content, room)?,
        }
    }
    let absent = opened.unread.clone().unwrap_or(Error::Unsupported("files that lie outside an MSI".into()));
    for name in names.into_values().sorted() {
        opened.install(name, Err::<Vec<u8>, _>(absent.clone()), room)?;
    }
    opened.members.extend(actions.scripts);
    commands::add(opened, &actions.commands, room)
}
