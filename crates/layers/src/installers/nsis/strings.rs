//! A script's strings, in which codes stand for variables, shell folders and translated text.

use std::collections::HashMap;

/// Eight times the usual `NSIS_MAX_STRLEN`, as in the build for long strings.
const LONGEST: usize = 8192;
/// The variables after `$0` to `$9` and `$R0` to `$R9`.
const NAMED_VARIABLES: [&str; 12] = [
    "CMDLINE",
    "INSTDIR",
    "OUTDIR",
    "EXEDIR",
    "LANGUAGE",
    "TEMP",
    "PLUGINSDIR",
    "EXEPATH",
    "EXEFILE",
    "HWNDPARENT",
    "_CLICK",
    "_OUTDIR",
];

#[derive(Clone, Copy)]
enum Code {
    /// The next unit is an ordinary one.
    Skip,
    Variable,
    Shell,
    Language,
}

#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    Version2,
    Version3,
    /// Jim Park's Unicode fork of version 2.
    Park,
}

impl Dialect {
    fn code(self, unit: u16) -> Option<Code> {
        let index = match self {
            Self::Version2 => unit.checked_sub(252),
            Self::Version3 => 4u16.checked_sub(unit),
            Self::Park => unit.checked_sub(0xe000),
        };
        [Code::Skip, Code::Variable, Code::Shell, Code::Language].get(usize::from(index?)).copied()
    }
}

pub struct Strings {
    units: Vec<u16>,
    is_wide: bool,
    dialect: Dialect,
}

impl Strings {
    pub fn new(table: &[u8]) -> Self {
        // The first string is empty, and the second is not.
        let is_wide = table.starts_with(&[0, 0]);
        let units: Vec<_> = match is_wide {
            true => table.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect(),
            false => table.iter().copied().map(u16::from).collect(),
        };
        // No version is stored, but every script has a string that starts with a variable.
        let dialect = match units.windows(3).any(|start| matches!(*start, [0, 3, number] if number & 0x80 != 0)) {
            true => Dialect::Version3,
            false if is_wide => Dialect::Park,
            false => Dialect::Version2,
        };
        Self { units, is_wide, dialect }
    }

    /// The string at an offset, as a script would spell it, with the `values` of the variables that are known. A
    /// negative offset names translated text.
    pub fn get(&self, offset: u32, values: &HashMap<u32, String>) -> String {
        let Some(units) = self.units.get(offset as usize..) else { return format!("$(LSTR_{})", !offset) };
        let (mut units, mut text) = (units.iter().copied(), Vec::new());
        for _ in 0..LONGEST {
            let Some(unit) = units.next().filter(|&unit| unit != 0 && text.len() < LONGEST) else { break };
            let Some(code) = self.dialect.code(unit) else {
                text.push(unit);
                continue;
            };
            let mut next = || units.next().unwrap_or(0);
            let mut operand = || if self.is_wide { next().to_le_bytes() } else { [next() as u8, next() as u8] };
            let name = match code {
                Code::Skip => {
                    text.push(next());
                    continue;
                }
                Code::Variable => {
                    let number = self.number(operand());
                    values.get(&number).cloned().unwrap_or_else(|| variable(number))
                }
                Code::Shell => self.shell_folder(operand()[0]),
                Code::Language => format!("$(LSTR_{})", self.number(operand())),
            };
            text.extend(name.encode_utf16());
        }
        // A code page is taken for Latin-1.
        String::from_utf16_lossy(&text)
    }

    /// High bits are set in a number, so that no byte of it ends the string.
    fn number(&self, [low, high]: [u8; 2]) -> u32 {
        match self.dialect {
            Dialect::Park => u32::from(high & 0x7f) << 8 | u32::from(low),
            Dialect::Version2 | Dialect::Version3 => u32::from(high & 0x7f) << 7 | u32::from(low & 0x7f),
        }
    }

    /// The constant for a CSIDL, or for a folder that the registry names.
    fn shell_folder(&self, id: u8) -> String {
        const FROM_REGISTRY: u8 = 0x80;
        const VALUE_NAME: u8 = 0x3f;
        let name = match id {
            FROM_REGISTRY.. if self.units.get(usize::from(id & VALUE_NAME)) == Some(&b'C'.into()) => "COMMONFILES",
            FROM_REGISTRY.. => "PROGRAMFILES",
            0x02 => "SMPROGRAMS",
            0x05 => "DOCUMENTS",
            0x07 => "SMSTARTUP",
            0x0b => "STARTMENU",
            0x10 => "DESKTOP",
            0x14 => "FONTS",
            0x15 => "TEMPLATES",
            0x1a => "APPDATA",
            0x1c => "LOCALAPPDATA",
            0x20 => "INTERNET_CACHE",
            0x23 => "COMMONPROGRAMDATA",
            0x24 => "WINDIR",
            0x25 => "SYSDIR",
            0x28 => "PROFILE",
            _ => return format!("$CSIDL_{id}"),
        };
        format!("${name}")
    }
}

pub fn variable(number: u32) -> String {
    match number {
        0..10 => format!("${number}"),
        10..20 => format!("$R{}", number - 10),
        _ => match NAMED_VARIABLES.get(number as usize - 20) {
            Some(name) => format!("${name}"),
            None => format!("$_{}_", number as usize - 20 - NAMED_VARIABLES.len()),
        },
    }
}
