//! The files and commands that a compiled script names. Its instructions are read in order, and no jump is followed.

use std::{
    collections::{HashMap, HashSet},
    ops::Range,
};

use super::strings::{Strings, variable};
use crate::{
    Error, Room,
    installers::{
        commands,
        fields::{Fields, cut_short, part},
    },
};

const EW_RET: u32 = 1;
const EW_CREATEDIR: u32 = 11;
const EW_EXTRACTFILE: u32 = 20;
const EW_ASSIGNVAR: u32 = 25;
const EW_PUSHPOP: u32 = 31;
const EW_SHELLEXEC: u32 = 40;
const EW_EXECUTE: u32 = 41;
const EW_REGISTERDLL: u32 = 44;
const EW_WRITEREG: u32 = 51;
const EW_WRITEUNINSTALLER: u32 = 62;
const REG_SZ: u32 = 1;
/// `$0` to `$R9`, and those after the built-in ones, are the script's own variables.
const BUILT_IN_VARIABLES: Range<u32> = 20..32;
const ENTRY_BYTES: u64 = 28;

pub struct File {
    pub path: String,
    /// Where it lies among the data that follows the header.
    pub offset: u32,
}

#[derive(Default)]
pub struct Script {
    pub files: Vec<File>,
    pub uninstallers: Vec<String>,
    pub commands: Vec<String>,
}

/// The folder that `SetOutPath` chose, and the copy of it that `File /r` keeps.
struct Folders {
    current: String,
    saved: String,
}

impl Folders {
    fn resolve(&self, path: &str) -> String {
        if let Some(rest) = path.strip_prefix("$OUTDIR") {
            format!("{}{rest}", self.current)
        } else if let Some(rest) = path.strip_prefix("$_OUTDIR") {
            format!("{}{rest}", self.saved)
        } else if path.starts_with(['$', '\\']) || path.get(1..2) == Some(":") {
            path.to_owned()
        } else {
            format!("{}\\{path}", self.current)
        }
    }
}

/// The header's instructions and strings.
fn blocks(header: &[u8], is_64_bit: bool) -> Result<(&[u8], &[u8]), Error> {
    let mut fields = Fields(header);
    fields.skip(4)?;
    let mut block = || Ok::<_, Error>((if is_64_bit { fields.u64()? } else { fields.u32()?.into() }, fields.u32()?));
    let [_pages, _sections, (entries, count), (strings, _), (languages, _)] =
        [block()?, block()?, block()?, block()?, block()?];
    let string_bytes = languages.checked_sub(strings).ok_or_else(cut_short)?;
    Ok((part(header, entries, u64::from(count) * ENTRY_BYTES)?, part(header, strings, string_bytes)?))
}

impl Script {
    pub fn read(header: &[u8], is_64_bit: bool, room: &mut Room) -> Result<Self, Error> {
        let (entries, strings) = blocks(header, is_64_bit)?;
        let mut reader = Reader {
            strings: Strings::new(strings),
            folders: Folders { current: "$INSTDIR".into(), saved: String::new() },
            values: HashMap::new(),
            pushed: Vec::new(),
            seen: HashSet::new(),
            script: Self::default(),
            room,
        };
        for entry in entries.chunks_exact(ENTRY_BYTES as usize) {
            let (words, _) = entry.as_chunks();
            reader.read(std::array::from_fn(|index| u32::from_le_bytes(words[index])))?;
        }
        Ok(reader.script)
    }
}

struct Reader<'a> {
    strings: Strings,
    folders: Folders,
    /// The text that was last copied to each of the script's variables, in this function.
    values: HashMap<u32, String>,
    pushed: Vec<u32>,
    seen: HashSet<(u32, String)>,
    script: Script,
    room: &'a mut Room,
}

impl Reader<'_> {
    /// Many instructions may name one long string, so each use is counted.
    fn text(&mut self, offset: u32) -> Result<String, Error> {
        let text = self.strings.get(offset, &self.values);
        self.room.spend(text.len() as u64).map(|()| text)
    }

    fn path(&mut self, offset: u32) -> Result<String, Error> {
        let path = self.text(offset).map(|path| self.folders.resolve(&path))?;
        self.room.spend(path.len() as u64).map(|()| path)
    }

    fn member_name(&mut self, offset: u32) -> Result<String, Error> {
        let path = self.path(offset)?;
        Ok(path.strip_prefix("$INSTDIR\\").unwrap_or(&path).replace('\\', "/"))
    }

    fn read(&mut self, instruction: [u32; 7]) -> Result<(), Error> {
        let mut command = None;
        match instruction {
            [EW_RET, ..] => self.values = HashMap::new(),
            [EW_CREATEDIR, path, (1..), ..] => self.folders.current = self.path(path)?,
            [EW_ASSIGNVAR, target, value, ..] if variable(target) == "$_OUTDIR" => {
                self.folders.saved = self.path(value)?
            }
            // The empty string, at offset 0, only clears a variable that something else then fills.
            [EW_ASSIGNVAR, target, value @ (1..), 0, 0, ..] if !BUILT_IN_VARIABLES.contains(&target) => {
                // An empty value would make a long string short, and its reading would then not be counted.
                match self.text(value)? {
                    value if value.is_empty() => self.values.remove(&target),
                    value => self.values.insert(target, value),
                };
            }
            [EW_PUSHPOP, value, 0, 0, ..] => self.pushed.push(value),
            // Nothing is known of a part of a string, or of what is popped.
            [EW_ASSIGNVAR | EW_PUSHPOP, target, ..] => drop(self.values.remove(&target)),
            [EW_EXTRACTFILE, _, path, offset, ..] => {
                let path = self.member_name(path)?;
                if self.seen.insert((offset, path.clone())) {
                    self.script.files.push(File { path, offset });
                }
            }
            [EW_WRITEUNINSTALLER, path, (1..), ..] => {
                let path = self.member_name(path)?;
                self.script.uninstallers.push(path);
            }
            [EW_EXECUTE, line, ..] => command = Some(self.text(line)?),
            [EW_SHELLEXEC, _verb, file, arguments, ..] => {
                command = Some(commands::start(&self.text(file)?, &self.text(arguments)?));
            }
            [EW_WRITEREG, root, key, name, value, REG_SZ, _] => {
                command = commands::registry_write(root, &self.text(key)?, &self.text(name)?, &self.text(value)?);
            }
            [EW_REGISTERDLL, library, function, ..] => command = self.plug_in_call(library, function)?,
            _ => {}
        }
        self.script.commands.extend(command);
        Ok(())
    }

    /// The command line that nsExec is given, or the whole of a call that names a URL.
    fn plug_in_call(&mut self, library: u32, function: u32) -> Result<Option<String>, Error> {
        // The arguments are pushed last first.
        let arguments = std::mem::take(&mut self.pushed).into_iter().rev().map(|argument| self.text(argument));
        let arguments = arguments.collect::<Result<Vec<_>, _>>()?;
        let library = self.text(library)?;
        let plug_in = library.trim_start_matches("$PLUGINSDIR\\").trim_end_matches(".dll");
        Ok(if plug_in.eq_ignore_ascii_case("nsExec") {
            arguments.into_iter().find(|argument| !argument.starts_with('/'))
        } else if arguments.iter().any(|argument| argument.contains("://")) {
            Some(format!("{plug_in}::{} \"{}\"", self.text(function)?, arguments.join("\" \"")))
        } else {
            None
        })
    }
}
