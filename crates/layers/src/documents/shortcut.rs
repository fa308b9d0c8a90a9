//! The command of a Windows shortcut, as [MS-SHLLINK] stores it.
//!
//! Only the target and the arguments are needed, and they are wanted from a damaged file too, so no crate is used.

use stemma_evidence::{Wrapping, platform::Language};

use crate::{
    Error, Member, Opened, Room,
    installers::fields::{Fields, narrow, wide},
};

/// The header's size, and the class of shortcuts.
const MAGIC: &[u8] = b"L\0\0\0\x01\x14\x02\0\0\0\0\0\xc0\0\0\0\0\0\0\x46";
const HEADER_AFTER_FLAGS: u64 = 52;

const HAS_ID_LIST: u32 = 1;
const HAS_LINK_INFO: u32 = 1 << 1;
const HAS_NAME: u32 = 1 << 2;
const HAS_RELATIVE_PATH: u32 = 1 << 3;
const HAS_WORKING_DIRECTORY: u32 = 1 << 4;
const HAS_ARGUMENTS: u32 = 1 << 5;
const HAS_ICON: u32 = 1 << 6;
const IS_UNICODE: u32 = 1 << 7;

const ENVIRONMENT_BLOCK: u32 = 0xa000_0001;
const MAX_PATH: u16 = 260;
/// Fewer bytes after the last block are padding.
const SMALLEST_APPENDED: usize = 64;

#[derive(Default)]
struct Shortcut<'a> {
    /// The ways in which it names its target, which are tried in this order.
    environment_path: String,
    local_path: String,
    item_path: String,
    relative_path: String,
    arguments: String,
    appended: &'a [u8],
}

pub(super) fn open<'a>(bytes: &'a [u8], room: &mut Room) -> Option<Opened<'a>> {
    let (mut shortcut, mut opened) = (Shortcut::default(), Opened::new(Wrapping::Shortcut));
    opened.unread = shortcut.read(Fields(bytes.strip_prefix(MAGIC)?)).and_then(|()| room.count_file()).err();
    let paths = [&shortcut.environment_path, &shortcut.local_path, &shortcut.item_path, &shortcut.relative_path];
    let target = paths.into_iter().find(|path| !path.is_empty()).map_or("", String::as_str);
    let quote = if target.contains(' ') { "\"" } else { "" };
    // Line ends and spaces before the arguments push them out of sight in the shortcut's properties.
    let command = format!("{quote}{target}{quote} {}", shortcut.arguments.trim().replace(['\r', '\n'], " "));
    if !command.trim().is_empty() {
        opened.members.push(Member::script("command", Language::Batch, format!("{}\n", command.trim())));
    } else if opened.unread.is_none() {
        opened.unread = Some(Error::Unsupported("a shortcut to anything but a file".to_owned()));
    }
    if shortcut.appended.iter().filter(|&&byte| byte != 0).count() >= SMALLEST_APPENDED {
        opened.members.push(Member::new("appended", room.count_file().map(|()| shortcut.appended)));
    }
    Some(opened)
}

impl<'a> Shortcut<'a> {
    fn read(&mut self, mut fields: Fields<'a>) -> Result<(), Error> {
        let flags = fields.u32()?;
        fields.skip(HEADER_AFTER_FLAGS)?;
        if flags & HAS_ID_LIST != 0 {
            let length = fields.u16()?;
            self.item_path = item_path(Fields(fields.take(length)?)).unwrap_or_default();
        }
        if flags & HAS_LINK_INFO != 0 {
            let length = { fields }.u32()?;
            self.local_path = local_path(fields.take(length)?).unwrap_or_default();
        }
        let strings = [HAS_NAME, HAS_RELATIVE_PATH, HAS_WORKING_DIRECTORY, HAS_ARGUMENTS, HAS_ICON];
        for kind in strings.into_iter().filter(|kind| flags & kind != 0) {
            // Windows reads no more of the first three, whatever their stated length.
            let count = u32::from(fields.u16()?.min(if kind < HAS_ARGUMENTS { MAX_PATH } else { u16::MAX }));
            let text = match flags & IS_UNICODE {
                0 => narrow(fields.take(count)?),
                _ => wide(fields.take(2 * count)?, u16::from_le_bytes),
            };
            match kind {
                HAS_RELATIVE_PATH => self.relative_path = text,
                HAS_ARGUMENTS => self.arguments = text,
                _ => {}
            }
        }
        while let Ok(length @ 4..) = fields.u32() {
            let mut block = Fields(fields.take(length - 4)?);
            if block.u32() == Ok(ENVIRONMENT_BLOCK) {
                let short = narrow(Fields(block.take(MAX_PATH)?).terminated().unwrap_or_default());
                self.environment_path = Some(wide_terminated(block.0)).filter(|it| !it.is_empty()).unwrap_or(short);
            }
        }
        self.appended = fields.0;
        Ok(())
    }
}

fn wide_terminated(bytes: &[u8]) -> String {
    let units = bytes.as_chunks::<2>().0.iter().take_while(|unit| **unit != [0, 0]).count();
    wide(&bytes[..2 * units], u16::from_le_bytes)
}

/// The path that a list of shell items spells: a drive, and then folders and a file.
fn item_path(mut items: Fields) -> Result<String, Error> {
    const CLASS: u8 = 0x70;
    const VOLUME: u8 = 0x20;
    const FILE: u8 = 0x30;
    const HAS_WIDE_NAME: u8 = 0x04;
    let mut steps = Vec::new();
    while let Ok(length @ 3..) = items.u16() {
        let mut item = Fields(items.take(length - 2)?);
        let kind = item.u8()?;
        match kind & CLASS {
            VOLUME if item.0.get(1) == Some(&b':') => steps.push(narrow(&item.0[..2])),
            // Its size, its time and its attributes come first.
            FILE if kind & HAS_WIDE_NAME != 0 => steps.push(wide_terminated(item.skip(11)?.0)),
            FILE => steps.push(narrow(item.skip(11)?.terminated()?)),
            _ => {}
        }
    }
    Ok(steps.join("\\"))
}

/// The path in a `LinkInfo`, on a drive or on a share.
fn local_path(info: &[u8]) -> Result<String, Error> {
    const IS_LOCAL: u32 = 1;
    let mut header = Fields::at(info, 8_u32)?;
    let (flags, _volume, local, share, suffix) =
        (header.u32()?, header.u32()?, header.u32()?, header.u32()?, header.u32()?);
    let text = |offset: u64| Fields::at(info, offset)?.terminated().map(narrow);
    if flags & IS_LOCAL != 0 {
        return Ok(text(local.into())? + &text(suffix.into())?);
    }
    let name = Fields::at(info, share)?.skip(8)?.u32()?;
    Ok(format!("{}\\{}", text(u64::from(share) + u64::from(name))?, text(suffix.into())?))
}
