//! The files and commands among a script's entries.

use super::version::{List, Version};
use crate::{
    Error, Room,
    installers::{commands, fields::Fields},
};

/// The bounds on the version of Windows, with which the fixed fields of the header and of most entries start.
const WINDOWS_BOUNDS_BYTES: u64 = 20;
/// A file's hash and the kind of its check, which come before those bounds since 6.5.
const VERIFICATION_BYTES: u64 = 33;
/// The set of a code page's lead bytes.
const LEAD_SET_BYTES: u64 = 32;
const MOST_SETTINGS_BYTES: usize = 256;
/// The location of the uninstaller, and of a file that the installer does not hold.
const NOWHERE: u32 = u32::MAX;
const STRING_TYPES: [u8; 2] = [1, 2];

pub struct File {
    pub path: String,
    pub location: u32,
}

#[derive(Default)]
pub struct Script {
    pub files: Vec<File>,
    pub commands: Vec<String>,
    pub compiled_code: Vec<u8>,
}

fn string<'a>(fields: &mut Fields<'a>) -> Result<&'a [u8], Error> {
    let length = fields.u32()?;
    fields.take(length)
}

/// The header ends in settings that change with most versions and are not needed. The first language's name follows.
fn skip_settings(fields: &mut Fields, version: Version) -> Result<(), Error> {
    let is_name = |name: &[u8]| {
        let is_letter = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
        (1..=MOST_SETTINGS_BYTES).contains(&name.len()) && {
            let name = version.text(name);
            !name.is_empty() && name.chars().all(is_letter)
        }
    };
    fields.skip(WINDOWS_BOUNDS_BYTES)?;
    for _ in 0..MOST_SETTINGS_BYTES {
        if string(&mut fields.clone()).is_ok_and(is_name) {
            return Ok(());
        }
        fields.skip(1)?;
    }
    Err(Error::damaged("its script names no language"))
}

/// The text constants of compiled Pascal that hold a URL. Each follows its length in characters, of one or two bytes.
fn texts_with_urls(code: &[u8]) -> impl Iterator<Item = String> {
    let text = move |start: usize, width: usize| {
        let mut fields = Fields(&code[start..]);
        let length = fields.u32().ok()?;
        let units = fields.take(u64::from(length) * width as u64).ok()?.chunks(width);
        let letters = units.map(|unit| match *unit {
            [letter @ b' '..=b'~'] | [letter @ b' '..=b'~', 0] => Some(char::from(letter)),
            _ => None,
        });
        letters.collect::<Option<String>>().filter(|text| text.contains("://"))
    };
    // A length's upper half is zero, which no text holds, so no byte is read often.
    let starts = (0..code.len()).filter(|&start| matches!(code[start..], [_, _, 0, 0, ..]));
    starts.filter_map(move |start| text(start, 1).or_else(|| text(start, 2)))
}

impl Script {
    pub fn read(bytes: &[u8], version: Version, room: &mut Room) -> Result<Self, Error> {
        let (mut fields, mut script) = (Fields(bytes), Self::default());
        for _ in 1..version.header_strings() {
            string(&mut fields)?;
        }
        script.compiled_code = string(&mut fields)?.to_vec();
        script.commands.extend(texts_with_urls(&script.compiled_code).map(|text| format!("PascalScript \"{text}\"")));
        if !version.is_unicode {
            fields.skip(LEAD_SET_BYTES)?;
        }
        let counts = version.lists().map(|list| Ok((list, fields.u32()?))).collect::<Result<Vec<_>, Error>>()?;
        skip_settings(&mut fields, version)?;

        // The locations are in a list of their own.
        for (list, count) in counts.into_iter().filter(|&(list, _)| list != List::Locations) {
            let layout = version.layout(list);
            for _ in 0..count {
                let strings = (0..layout.strings).map(|_| string(&mut fields)).collect::<Result<Vec<_>, _>>()?;
                script.add(list, &strings, Fields(fields.take(layout.fixed_bytes)?), version)?;
            }
        }
        room.spend(script.commands.iter().map(|command| command.len() as u64).sum())?;
        Ok(script)
    }

    fn add(&mut self, list: List, strings: &[&[u8]], mut fixed: Fields, version: Version) -> Result<(), Error> {
        let text = |index: usize| version.text(strings[index]);
        match list {
            List::Files => {
                let verification = if version.since([6, 5, 0]) { VERIFICATION_BYTES } else { 0 };
                let location = fixed.skip(verification + WINDOWS_BOUNDS_BYTES)?.u32()?;
                let path = text(1).replace('\\', "/");
                if location != NOWHERE {
                    self.files.push(File { path: path.trim_start_matches("{app}/").to_owned(), location });
                }
            }
            List::Registry => {
                let root = fixed.skip(WINDOWS_BOUNDS_BYTES)?.u32()?;
                if STRING_TYPES.contains(&fixed.skip(2)?.u8()?) {
                    self.commands.extend(commands::registry_write(root, &text(0), &text(1), &text(2)));
                }
            }
            List::Run => self.commands.push(commands::start(&text(0), &text(1))),
            _ => {}
        }
        Ok(())
    }
}
