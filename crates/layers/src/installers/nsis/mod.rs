//! NSIS 2 and 3. After the stub come a first header, the compiled script, and each file behind its length. These are
//! compressed one by one, or all as one solid stream.

mod bzip2;
mod deflate;
mod huffman;
mod script;
mod strings;

use std::borrow::Cow;

use lzma_rust2::filter::bcj::BcjReader;
use memchr::memmem;
use stemma_evidence::{Wrapping, limits};

use self::script::Script;
use super::{
    commands,
    fields::{Fields, crc32},
    gather,
    solid::{Output, Solid, lzma},
    stub::Executable,
};
use crate::{Error, Opened, Room};

/// It follows the first header's flags.
const SIGNATURE: &[u8] = b"\xef\xbe\xad\xdeNullsoftInst";
const FIRST_HEADER_BYTES: u32 = 28;
/// The stub looks for the first header at multiples of this, and leaves as much out of its checksum.
const ALIGNMENT: usize = 512;
const FH_FLAGS_NO_CRC: u32 = 4;
const IS_COMPRESSED: u32 = 1 << 31;
/// The section in which a stub keeps the script's variables.
const VARIABLES_SECTION: [u8; 8] = *b".ndata\0\0";
/// The name in a stub's manifest, which outlasts packing.
const MANIFEST_NAME: &[u8] = b"Nullsoft.NSIS.exehead";
/// Stubs have 25 to 50 KB of code.
const MOST_STUB_CODE: u64 = 96 << 10;
const MOST_PLUG_IN_BYTES: usize = 512 << 10;
/// The plug-ins that come with NSIS and the most used of the others, each with a function that it exports.
const PLUG_INS: [(&str, &str); 25] = [
    ("advsplash.dll", "show"),
    ("banner.dll", "getWindow"),
    ("bgimage.dll", "SetBg"),
    ("dialer.dll", "AttemptConnect"),
    ("installoptions.dll", "initDialog"),
    ("langdll.dll", "LangDialog"),
    ("math.dll", "Script"),
    ("nsdialogs.dll", "CreateControl"),
    ("nsexec.dll", "ExecToStack"),
    ("nsisdl.dll", "download_quiet"),
    ("splash.dll", "show"),
    ("startmenu.dll", "Select"),
    ("system.dll", "Int64Op"),
    ("typelib.dll", "GetLibVersion"),
    ("userinfo.dll", "GetAccountType"),
    ("vpatch.dll", "vpatchfile"),
    ("inetc.dll", "head"),
    ("nsis7z.dll", "ExtractWithDetails"),
    ("nsisunz.dll", "UnzipToLog"),
    ("nsprocess.dll", "_FindProcess"),
    ("nsis_tauri_utils.dll", "SemverCompare"),
    ("spiderbanner.dll", "Show"),
    ("stdutils.dll", "ExecShellAsUser"),
    ("uac.dll", "_"),
    ("winshell.dll", "SetLnkAUMI"),
];

pub fn open<'a>(bytes: &'a [u8], room: &mut Room) -> Option<Opened<'a>> {
    let executable = Executable::parse(bytes)?;
    let has_variables = executable.has_section(VARIABLES_SECTION);
    let is_small = executable.code_bytes <= MOST_STUB_CODE;
    // Further into another program's overlay, the header would be that of an installer which the program carries.
    let tries = if has_variables { usize::MAX } else { 1 };
    let mut starts = (executable.image.len().next_multiple_of(ALIGNMENT)..bytes.len()).step_by(ALIGNMENT).take(tries);
    let start = starts.find(|&start| bytes.get(start + 4..).is_some_and(|rest| rest.starts_with(SIGNATURE)));
    let is_named = || memmem::find(executable.image, MANIFEST_NAME).is_some();
    if start.is_none() && !(has_variables && is_small && is_named()) {
        return None;
    }
    Some(gather(Wrapping::Nsis, |opened| {
        let start = start.ok_or_else(|| Error::damaged("no script follows its stub"))?;
        opened.stub = executable.stub(is_small && (has_variables || is_named()));
        unpack(bytes, start, executable.is_64_bit, opened, room)
    }))
}

fn unpack<'a>(
    bytes: &'a [u8],
    start: usize,
    is_64_bit: bool,
    opened: &mut Opened<'a>,
    room: &mut Room,
) -> Result<(), Error> {
    let mut first = Fields(&bytes[start..]);
    let flags = first.u32()?;
    let (header_bytes, all_bytes) = (first.skip(SIGNATURE.len() as u64)?.u32()?, first.u32()?);
    limits::LISTING_MEGABYTES.check(limits::megabytes(header_bytes.into()))?;
    let data = first.take(all_bytes.saturating_sub(FIRST_HEADER_BYTES)).unwrap_or(first.0);

    let (mut data, header) = Data::open(data, header_bytes, room)?;
    let script = Script::read(&header, is_64_bit, room)?;
    opened.runtime = script.uninstallers;
    for file in script.files {
        match data.file(file.offset, room) {
            Ok(content) if is_plug_in(&file.path, &content) => opened.runtime.push(file.path),
            content => opened.install(file.path, content, room)?,
        }
    }
    commands::add(opened, &script.commands, room)?;
    if flags & FH_FLAGS_NO_CRC != 0 {
        return Ok(());
    }
    let mut installer = Fields::at(bytes, ALIGNMENT as u64)?;
    let summed = installer.take((start as u64 + u64::from(all_bytes)).saturating_sub(ALIGNMENT as u64 + 4))?;
    crc32(summed, installer.u32()?)
}

/// A name alone is not enough, as a payload may borrow it.
fn is_plug_in(path: &str, content: &[u8]) -> bool {
    let Some(name) = path.strip_prefix("$PLUGINSDIR/") else { return false };
    let exports = |function| memmem::find(content, format!("\0{function}\0").as_bytes()).is_some();
    content.len() <= MOST_PLUG_IN_BYTES
        && PLUG_INS.iter().any(|(known, function)| name.eq_ignore_ascii_case(known) && exports(function))
}

/// The files, to which the script gives offsets.
enum Data<'a> {
    Separate(&'a [u8]),
    Solid { stream: Solid, start: u64 },
}

impl<'a> Data<'a> {
    /// Also gives the header. Nothing says whether the data is solid, but only one reading gives the header's length.
    fn open(data: &'a [u8], header_bytes: u32, room: &mut Room) -> Result<(Self, Cow<'a, [u8]>), Error> {
        let first = Fields(data).u32()?;
        if (first == header_bytes || first & IS_COMPRESSED != 0)
            && let Ok(header) = Self::Separate(data).file(0, room)
            && header.len() == header_bytes as usize
        {
            let files = Fields::at(data, 4 + (first & !IS_COMPRESSED))?;
            return Ok((Self::Separate(files.0), header));
        }
        let stream = Solid::decode(room, |output| decode(data, output));
        if stream.get(0, 4)? != header_bytes.to_le_bytes() {
            return Err(Error::damaged("its script cannot be decoded"));
        }
        let header = stream.get(4, header_bytes.into())?.to_vec();
        Ok((Self::Solid { stream, start: 4 + u64::from(header_bytes) }, header.into()))
    }

    fn file(&mut self, offset: u32, room: &mut Room) -> Result<Cow<'a, [u8]>, Error> {
        match self {
            Self::Separate(data) => {
                let mut fields = Fields::at(data, offset)?;
                let length = fields.u32()?;
                let stored = fields.take(length & !IS_COMPRESSED)?;
                // Many names may share these bytes, and each reading of them is work.
                room.spend(stored.len() as u64)?;
                match length & IS_COMPRESSED {
                    0 => Ok(stored.into()),
                    _ => Solid::decode(room, |output| decode(stored, output)).whole().map(Cow::from),
                }
            }
            Self::Solid { stream, start } => {
                let offset = *start + u64::from(offset);
                let length = Fields(stream.get(offset, 4)?).u32()?;
                stream.file(offset + 4, length.into(), room).map(Cow::from)
            }
        }
    }
}

/// The method is built into the stub, so here it is told by how a stream starts.
fn decode(data: &[u8], output: &mut Output) -> Result<(), Error> {
    let is_lzma = |data: &[u8]| matches!(data, [0x5d, 0, 0, _, _, 0, ..]);
    match data {
        _ if is_lzma(data) => output.drain(lzma(data)?),
        // Some builds first say whether x86 calls were filtered.
        [0, rest @ ..] if is_lzma(rest) => output.drain(lzma(rest)?),
        [1, rest @ ..] if is_lzma(rest) => output.drain(BcjReader::new_x86(lzma(rest)?, 0)),
        [bzip2::BLOCK_MARK, ..] => bzip2::decode(data, output),
        _ => deflate::decode(data, output),
    }
}
