//! Custom actions: the code that an MSI runs besides installing files, and what it writes to the registry.

use std::collections::HashMap;

use stemma_evidence::platform::Language;

use super::database::Database;
use crate::{
    Error, Member, Room,
    installers::commands::{registry_write, start},
};

// The low bits of an action's type say what it runs, and the next ones where that is.
const WHAT: u32 = 0x07;
const DLL: u32 = 1;
const EXE: u32 = 2;
const TEXT: u32 = 3;
const JSCRIPT: u32 = 5;
const VBSCRIPT: u32 = 6;
const WHERE: u32 = 0x30;
const IN_BINARY_TABLE: u32 = 0x00;
const IN_FILE: u32 = 0x10;
const IN_TARGET: u32 = 0x20;
const IN_PROPERTY: u32 = 0x30;

#[derive(Default)]
pub struct Actions {
    /// The language of each stream that is run as a script.
    pub languages: HashMap<String, Language>,
    /// The scripts whose text is in a table.
    pub scripts: Vec<Member<'static>>,
    pub commands: Vec<String>,
}

impl Actions {
    /// `files` has each file's name by its key.
    pub fn read(database: &mut Database, files: &HashMap<String, String>, room: &mut Room) -> Result<Self, Error> {
        let properties = database.table("Property", room)?.into_iter();
        let mut properties: HashMap<_, _> = properties.map(|[name, value]| (name.text, value.text)).collect();
        let rows = database.table::<4>("CustomAction", room)?;
        for [_, kind, source, target] in &rows {
            if (kind.number & WHAT, kind.number & WHERE) == (TEXT, IN_PROPERTY) {
                properties.insert(source.text.clone(), target.text.clone());
            }
        }

        let mut actions = Self::default();
        for [_, root, key, name, value] in database.table("Registry", room)? {
            // A number or bytes start with a sign. A root is a predefined key without its top bit.
            if !value.text.is_empty() && !value.text.starts_with('#') {
                actions.commands.extend(registry_write(root.number | 1 << 31, &key.text, &name.text, &value.text));
            }
        }
        for [name, kind, source, target] in rows {
            let (name, source, target) = (name.text, source.text, target.text);
            let mut look_up = |table: &HashMap<String, String>, key: &str| {
                let value = table.get(key).map_or("", String::as_str);
                room.spend(value.len() as u64).map(|()| value.to_owned())
            };
            match (kind.number & WHAT, kind.number & WHERE) {
                (EXE, IN_BINARY_TABLE) => actions.commands.push(start(&format!("Binary.{source}"), &target)),
                (EXE, IN_FILE) => actions.commands.push(start(&look_up(files, &source)?, &target)),
                (EXE, IN_TARGET) => actions.commands.push(target),
                (EXE, _) => actions.commands.push(start(&look_up(&properties, &source)?, &target)),
                // WiX's action takes its command from a property: the action's own, or else one of a fixed name.
                (DLL, _) if target.contains("QuietExec") => {
                    for key in [&name, "WixQuietExecCmdLine", "WixQuietExec64CmdLine", "QtExecCmdLine"] {
                        actions.commands.push(look_up(&properties, key)?);
                    }
                }
                (what @ (JSCRIPT | VBSCRIPT), place) => {
                    let language = if what == JSCRIPT { Language::JavaScript } else { Language::VbScript };
                    let text = match place {
                        IN_TARGET => target,
                        IN_PROPERTY => look_up(&properties, &source)?,
                        IN_BINARY_TABLE => {
                            actions.languages.insert(format!("Binary.{source}"), language);
                            continue;
                        }
                        _ => continue,
                    };
                    room.count_file()?;
                    actions.scripts.push(Member::script(format!("CustomAction.{name}"), language, text));
                }
                _ => {}
            }
        }
        Ok(actions)
    }
}
