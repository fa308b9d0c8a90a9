//! Programs that are bundled with their runtime.

mod asar;
mod dotnet;
mod host;
mod pyinstaller;

use std::{borrow::Cow, io::Read};

use crate::{Error, Member, Opened, Room};

pub fn open<'a>(bytes: &'a [u8], room: &mut Room) -> Option<Opened<'a>> {
    if stemma_programs::is_native(bytes) {
        pyinstaller::open(bytes, room).or_else(|| dotnet::open(bytes, room))
    } else {
        asar::open(bytes, room)
    }
}

/// The bytes of a file that lies at an offset.
fn stretch(bytes: &[u8], offset: u64, size: u64) -> Result<&[u8], Error> {
    let rest = usize::try_from(offset).ok().and_then(|offset| bytes.get(offset..));
    let stretch = rest.zip(usize::try_from(size).ok()).and_then(|(rest, size)| rest.get(..size));
    stretch.ok_or_else(|| Error::damaged("its data lies past the end of the file"))
}

/// A file that is stored as it is. It counts though it is not copied, as any number of files can share their bytes.
fn stored<'a>(bytes: &'a [u8], room: &mut Room) -> Result<Cow<'a, [u8]>, Error> {
    room.spend(bytes.len() as u64).map(|()| bytes.into())
}

/// A file that is compressed. Its stream counts too, as it may be long and give nothing.
fn inflated<'a, Decoder: Read>(
    bytes: &'a [u8],
    decoder: fn(&'a [u8]) -> Decoder,
    room: &mut Room,
) -> Result<Cow<'a, [u8]>, Error> {
    room.spend(bytes.len() as u64)?;
    room.unpack(decoder(bytes)).map(Cow::Owned)
}

impl<'a> Opened<'a> {
    /// Lists a file, if there is room for one more.
    fn add_file(
        &mut self,
        name: &str,
        room: &mut Room,
        read: impl FnOnce(&mut Room) -> Result<Cow<'a, [u8]>, Error>,
    ) -> Result<(), Error> {
        room.count_file()?;
        self.members.push(Member::new(name, read(room)));
        Ok(())
    }
}
