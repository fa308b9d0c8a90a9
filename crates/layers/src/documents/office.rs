//! Office files with macros: compound files, and the zips of Office Open XML that hold one.

use std::io::{Cursor, Read};

use cfb::CompoundFile;
use stemma_evidence::{Wrapping, platform::Language};
use zip::ZipArchive;

use super::vba;
use crate::{Error, Member, Opened, Room, installers::fields::Fields};

const COMPOUND_FILE: &[u8] = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1";
/// The part that every file of Office Open XML has.
const CONTENT_TYPES: &str = "[Content_Types].xml";
/// How much of a workbook's stream is searched for its list of sheets.
const WORKBOOK_OPENING: u64 = 4 << 20;

pub(super) fn open(bytes: &[u8], room: &mut Room) -> Option<Opened<'static>> {
    let mut opened = Opened::new(Wrapping::Office);
    let outcome = if bytes.starts_with(COMPOUND_FILE) {
        add_projects(&mut opened, "", bytes, room)
    } else if bytes.starts_with(b"PK\x03\x04") {
        let zip = ZipArchive::new(Cursor::new(bytes)).ok().filter(|zip| zip.index_for_name(CONTENT_TYPES).is_some())?;
        add_parts(&mut opened, zip, room)
    } else {
        return None;
    };
    opened.unread = outcome.err().or(opened.unread);
    (!opened.members.is_empty() || opened.unread.is_some()).then_some(opened)
}

fn macro_sheets() -> Error {
    Error::Unsupported("the macro sheets of Excel 4".to_owned())
}

/// A project's part can have any name, so each is known by its start.
fn add_parts(opened: &mut Opened, mut zip: ZipArchive<Cursor<&[u8]>>, room: &mut Room) -> Result<(), Error> {
    let mut work = Room::default();
    for index in 0..zip.len() {
        let Ok(mut part) = zip.by_index(index) else { continue };
        let name = String::from_utf8_lossy(part.name_raw()).into_owned();
        if name.starts_with("xl/macrosheets/") {
            opened.unread = Some(macro_sheets());
        }
        // Parts may share their bytes, and even a start can take all of them to decode.
        work.spend(part.compressed_size())?;
        let mut start = [0; COMPOUND_FILE.len()];
        if part.read_exact(&mut start).is_ok() && start == COMPOUND_FILE {
            add_projects(opened, &name, &room.unpack(start.chain(part))?, room)?;
        }
    }
    Ok(())
}

/// Adds the code of each VBA project in a compound file. An embedded document has its own.
fn add_projects(opened: &mut Opened, part: &str, bytes: &[u8], room: &mut Room) -> Result<(), Error> {
    let mut file = match CompoundFile::open(Cursor::new(bytes)) {
        Ok(file) => file,
        Err(_) if vba::is_named_in(bytes) => return Err(Error::damaged("its streams cannot be listed")),
        Err(_) => return Ok(()),
    };
    for storage in vba::projects(&file) {
        let mut code = String::new();
        if let Err(error) = vba::read(&mut file, &storage, &mut code, room) {
            opened.unread = Some(error);
        }
        if !code.is_empty() {
            room.count_file()?;
            let steps = storage.iter().skip(1).map(|step| step.to_string_lossy());
            let path: Vec<_> = [part.into()].into_iter().chain(steps).filter(|step| !step.is_empty()).collect();
            opened.members.push(Member::script(path.join("/"), Language::VbScript, code));
        }
    }
    let mut records = Vec::new();
    if let Ok(stream) = file.open_stream("Workbook")
        && stream.take(WORKBOOK_OPENING).read_to_end(&mut records).is_ok()
        && has_macro_sheet(Fields(&records)) == Ok(true)
    {
        opened.unread = Some(macro_sheets());
    }
    Ok(())
}

/// Whether the records of a workbook in BIFF8 list a sheet of macros. Those of an encrypted one do not tell.
fn has_macro_sheet(mut records: Fields) -> Result<bool, Error> {
    const END_OF_FILE: u16 = 0x0a;
    const FILE_PASS: u16 = 0x2f;
    const BOUND_SHEET: u16 = 0x85;
    const MACRO_SHEET: u8 = 1;
    loop {
        let (id, length) = (records.u16()?, records.u16()?);
        match (id, records.take(length)?) {
            (END_OF_FILE | FILE_PASS, _) => return Ok(false),
            (BOUND_SHEET, [_, _, _, _, _, MACRO_SHEET, ..]) => return Ok(true),
            _ => {}
        }
    }
}
