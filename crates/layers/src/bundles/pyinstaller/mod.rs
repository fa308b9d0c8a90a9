//! A Python program that PyInstaller has frozen. The author's modules are one member, and each file of theirs another.

mod archive;
mod known;
mod modules;
mod owners;

use std::{
    collections::BTreeMap,
    io::{Cursor, Write},
};

use itertools::Itertools;
use memchr::memmem;
use stemma_evidence::{Wrapping, limits};
use stemma_programs::python::{MAIN, Survey, Version};
use zip::{CompressionMethod, ZipWriter, result::ZipResult, write::SimpleFileOptions};

use self::{
    archive::{Archive, Entry, Kind},
    modules::Module,
    owners::Owners,
};
use super::host;
use crate::{Error, Member, Opened, Room};

/// Strings of the bootloader: one of its options, and a function that it looks up.
const BOOTLOADER: [&str; 2] = ["pyi-runtime-tmpdir", "PyMarshal_ReadObjectFromString"];

pub fn open<'a>(bytes: &'a [u8], room: &mut Room) -> Option<Opened<'a>> {
    let mut opened = Opened::new(Wrapping::PyInstaller);
    let (archive, bootloader) = match Archive::find(bytes) {
        Some(archive) => (Some(archive), None),
        None => bootloader(bytes).map(|offset| (Archive::find_disguised(bytes), Some(offset)))?,
    };
    if host::has_guest_before(bytes, archive.as_ref().map(|archive| archive.start).or(bootloader)?) {
        return None;
    }
    let archive = archive.ok_or_else(|| Error::damaged("its list of files is missing"));
    let failure = archive.and_then(|archive| add_all(&mut opened, &archive, room)).err();
    opened.unread = failure.or(opened.unread);
    Some(opened)
}

/// An offset within the bootloader, if a file has one. Its strings end in zeros, unlike those of Stemma itself.
fn bootloader(bytes: &[u8]) -> Option<usize> {
    let [option, function] = BOOTLOADER.map(|text| move || memmem::find(bytes, format!("\0{text}\0").as_bytes()));
    option().filter(|_| function().is_some())
}

fn add_all<'a>(opened: &mut Opened<'a>, archive: &Archive<'a>, room: &mut Room) -> Result<(), Error> {
    let mut entries = Vec::new();
    opened.unread = archive.list(&mut entries).err();
    let (major, minor) = archive.python;
    let version = Version::numbered(major, minor)
        .ok_or_else(|| Error::Unsupported(format!("code compiled by Python {major}.{minor}")))?;

    // What is only looked at leaves nothing in memory, so it has a budget of its own.
    let mut work = Room::default();
    let (mut scripts, mut modules, mut files) = (Vec::new(), Vec::new(), Vec::<&Entry>::new());
    for entry in &entries {
        match (entry.kind, Module::of_file(entry)) {
            (Kind::Script, _) if !known::is_tool(&entry.name) => scripts.push(Module::of_script(entry)),
            (Kind::Script | Kind::Bootstrap, _) => opened.runtime.push(entry.name.clone()),
            (Kind::Pyz, _) => match modules::of_pyz(entry, version, &mut work) {
                Ok(listed) => modules.extend(listed),
                Err(error) => opened.unread = Some(error),
            },
            (Kind::File, Some(module)) => modules.push(module),
            (Kind::File, None) => files.push(entry),
            (Kind::Other, _) => {}
        }
        limits::ARCHIVE_FILES.check(modules.len())?;
    }
    let owners = Owners::of(&scripts, &modules, &files, version, &mut work);
    let (own, runtime): (Vec<_>, Vec<_>) = modules.iter().partition(|module| owners.owns_module(module));
    opened.runtime.extend(runtime.iter().map(|module| module.path.clone()));
    if modules.iter().any(Module::is_encrypted) {
        opened.unread = Some(Error::Encrypted);
    }
    // Each script is then the same call of PyArmor's runtime, with its true code as an argument.
    if runtime.iter().any(|module| known::is_pyarmor(&module.path)) {
        opened.unread = Some(Error::Unsupported("code that PyArmor has encrypted".to_owned()));
    } else {
        add_program(opened, &scripts, &own, version, room)?;
    }
    for file in files {
        if owners.owns_file(&file.name) {
            opened.add_file(&file.name, room, |room| file.data.unpack(room))?;
        } else {
            opened.runtime.push(file.name.clone());
        }
    }
    Ok(())
}

/// Adds the author's code: a lone script as its `.pyc` file, or else a zip such as Python runs.
fn add_program(
    opened: &mut Opened,
    scripts: &[Module],
    modules: &[&Module],
    version: &Version,
    room: &mut Room,
) -> Result<(), Error> {
    let (main, hooks) = scripts.split_last().ok_or_else(|| Error::damaged("it has no script"))?;
    let mut files = BTreeMap::new();
    for (path, module) in hooks.iter().chain(modules.iter().copied()).map(|it| (&*it.path, it)).chain([(MAIN, main)]) {
        room.count_file()?;
        match module.file(version, room) {
            Ok(file) => _ = files.insert(path, file),
            Err(error) => opened.members.push(Member::new(&module.path, Err::<Vec<u8>, _>(error))),
        }
    }
    let stem = main.path.trim_end_matches(".pyc");
    let program = match files.iter().exactly_one() {
        Ok((&MAIN, file)) => {
            // Strangers start their modules with the same few lines.
            let is_loader = !modules.is_empty() && Survey::of(file).is_ok_and(|survey| !survey.has_definitions);
            Member { is_loader, ..Member::new(&main.path, Ok(file.clone())) }
        }
        _ if files.is_empty() => return Ok(()),
        _ => {
            // Without this entry, the zip would be taken for loose samples.
            files.entry(MAIN).or_default();
            Member::new(format!("{stem}.pyz"), zipped(&files).map_err(Error::damaged))
        }
    };
    opened.members.insert(0, program);
    Ok(())
}

/// A zip that depends on nothing but its files.
fn zipped(files: &BTreeMap<&str, Vec<u8>>) -> ZipResult<Vec<u8>> {
    let options = SimpleFileOptions::DEFAULT.compression_method(CompressionMethod::Stored).system(zip::System::Unix);
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, file) in files {
        zip.start_file(path, options)?;
        zip.write_all(file)?;
    }
    Ok(zip.finish()?.into_inner())
}
