//! The versions of Python, each with its own opcodes.

use std::sync::LazyLock;

use super::operation::Operation;
use crate::Error;

/// A line a version: its minor number, its magic number, and the names of its opcodes from 0 on. A jump's name ends in
/// the sign of its [`Jump`]. `scripts/python-tables.py` writes it.
const TABLE: &str = include_str!("opcodes.txt");

/// A release of Python 3 whose compiled code can be read.
#[derive(Debug)]
pub struct Version {
    /// The number after the `3.`.
    pub minor: u8,
    /// The number that starts its compiled files.
    pub magic: u16,
    opcodes: Vec<Opcode>,
}

#[derive(Debug)]
pub struct Opcode {
    pub name: &'static str,
    pub operation: Operation,
    pub jump: Option<Jump>,
}

/// How the argument of a jump gives its target.
#[derive(Clone, Copy, Debug)]
pub enum Jump {
    Forward,
    Backward,
    Absolute,
}

static UNKNOWN: Opcode = Opcode { name: "?", operation: Operation::Other, jump: None };
static ALL: LazyLock<Vec<Version>> = LazyLock::new(|| TABLE.lines().filter_map(Version::parse).collect());

impl Version {
    /// The version that has a magic number. A release candidate's may be of other opcodes, and is refused.
    pub fn of_magic(magic: u16) -> Result<&'static Self, Error> {
        ALL.iter().find(|version| version.magic == magic).ok_or_else(|| {
            let python = match magic {
                3000..3390 => "a Python 3 before 3.7".to_owned(),
                3390..3650 => format!("a preview of Python (magic number {magic})"),
                3650..4000 => format!("a Python after 3.14 (magic number {magic})"),
                PYTHON_2.. => "Python 2".to_owned(),
                _ => format!("an unknown Python (magic number {magic})"),
            };
            Error::Unsupported(format!("code compiled by {python}"))
        })
    }

    /// The version that has these numbers, if its code can be read.
    pub fn numbered(major: u32, minor: u32) -> Option<&'static Self> {
        ALL.iter().find(|version| (3, version.minor.into()) == (major, minor))
    }

    /// The header of a compiled file that states no time and no source.
    pub fn header(&self) -> [u8; HEADER] {
        let mut header = [0; _];
        header[..2].copy_from_slice(&self.magic.to_le_bytes());
        header[2..4].copy_from_slice(b"\r\n");
        header
    }

    pub(super) fn opcode(&self, number: u8) -> &Opcode {
        self.opcodes.get(usize::from(number)).unwrap_or(&UNKNOWN)
    }

    fn parse(line: &'static str) -> Option<Self> {
        let opcode = |word: &'static str| {
            let name = word.trim_end_matches(['>', '<', '@']);
            let jump = match &word[name.len()..] {
                ">" => Some(Jump::Forward),
                "<" => Some(Jump::Backward),
                "@" => Some(Jump::Absolute),
                _ => None,
            };
            Opcode { name, operation: Operation::named(name), jump }
        };
        let mut words = line.split(' ');
        let (minor, magic) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
        Some(Self { minor, magic, opcodes: words.map(opcode).collect() })
    }
}

/// The bytes before the code in a compiled file, since Python 3.7.
pub const HEADER: usize = 16;
/// The first magic number of Python 2.3. Those of 2.7 end below 62,300.
const PYTHON_2: u16 = 62011;

/// The magic number of a file that starts as compiled Python of any version does.
pub fn magic(start: &[u8]) -> Option<u16> {
    let [low, high, b'\r', b'\n', ..] = *start else { return None };
    let magic = u16::from_le_bytes([low, high]);
    // The header grew from 8 bytes. A module's code has no arguments, so zeros follow its type, as they do in no text.
    let has_code = |at: usize| matches!(start.get(at..at + 3), Some([b'c' | 0xe3, 0, 0]));
    (matches!(magic, 3000..4000 | PYTHON_2..62300) && [8, 12, HEADER].into_iter().any(has_code)).then_some(magic)
}
