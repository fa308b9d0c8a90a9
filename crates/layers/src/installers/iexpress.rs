//! IExpress, whose stub has a cabinet and the commands to run as resources.

use memchr::memmem;
use stemma_evidence::Wrapping;

use super::{cabinet, commands, fields::narrow, gather, stub::Executable};
use crate::{Opened, Room, Stub};

/// The name of the value under which IExpress's stub has its folder removed.
const IEXPRESS_MARK: &[u8] = b"wextract_cleanup";
/// Its stubs have 25 to 45 KB of code.
const MOST_STUB_CODE: u64 = 96 << 10;
const COMMANDS: [&str; 4] = ["RUNPROGRAM", "POSTRUNPROGRAM", "ADMQCMD", "USRQCMD"];
const NO_COMMAND: &str = "<None>";

pub fn open<'a>(bytes: &'a [u8], room: &mut Room) -> Option<Opened<'a>> {
    let executable = Executable::parse(bytes)?;
    let place =
        executable.raw_resource("CABINET").filter(|place| bytes[place.clone()].starts_with(cabinet::SIGNATURE))?;
    Some(gather(Wrapping::SelfExtractor, |opened| {
        let mut rest = bytes.to_vec();
        rest[place.clone()].fill(0);
        if executable.code_bytes > MOST_STUB_CODE || memmem::find(&rest, IEXPRESS_MARK).is_none() {
            opened.stub = Stub::Program(rest);
        }
        opened.unread = cabinet::unpack(&bytes[place], opened, room).err();
        let lines = COMMANDS.iter().filter_map(|name| executable.raw_resource(name));
        let lines = lines.map(|place| narrow(&bytes[place]).trim_end_matches('\0').to_owned());
        commands::add(opened, &lines.filter(|line| line != NO_COMMAND).collect::<Vec<_>>(), room)
    }))
}
