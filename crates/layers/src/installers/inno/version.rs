//! The version of an installer's format, and how it lays out the entries of a script.

use crate::{
    Error,
    installers::fields::{Fields, narrow, wide},
};

const ID_BYTES: u8 = 64;
const OLDEST: [u8; 3] = [5, 3, 10];
const NEWEST: [u8; 3] = [7, 0, 0];

#[derive(Clone, Copy)]
pub struct Version {
    number: [u8; 3],
    pub is_unicode: bool,
}

/// The lists of a script, in the order in which the header counts them.
#[derive(Clone, Copy, PartialEq)]
pub enum List {
    Languages,
    Messages,
    Permissions,
    Types,
    Components,
    Tasks,
    Folders,
    SigningKeys,
    Files,
    Locations,
    Icons,
    Ini,
    Registry,
    InstallDelete,
    UninstallDelete,
    Run,
    UninstallRun,
}

/// An entry is some strings, each behind its length, and then fields of a fixed size.
pub struct Layout {
    pub strings: usize,
    pub fixed_bytes: u8,
}

impl Version {
    /// Reads an ID such as `Inno Setup Setup Data (5.5.7) (u)`.
    pub fn read(fields: &mut Fields) -> Result<Self, Error> {
        let id = narrow(fields.take(ID_BYTES)?);
        let parse = || {
            let (number, rest) = id.split_once('(')?.1.split_once(')')?;
            let mut parts = number.split('.').map(|part| part.parse().ok());
            let number = [parts.next()??, parts.next()??, parts.next()??];
            Some(Self { number, is_unicode: number[0] >= 6 || rest.contains(['u', 'U']) })
        };
        let version = parse().filter(|version| (OLDEST..=NEWEST).contains(&version.number));
        version.ok_or_else(|| Error::Unsupported("this version of Inno Setup".into()))
    }

    pub fn since(self, number: [u8; 3]) -> bool {
        self.number >= number
    }

    pub fn text(self, bytes: &[u8]) -> String {
        if self.is_unicode { wide(bytes, u16::from_le_bytes) } else { narrow(bytes) }
    }

    /// The last of them is the compiled code.
    pub fn header_strings(self) -> usize {
        const COUNTS: [([u8; 3], usize); 7] = [
            ([6, 7, 0], 43),
            ([6, 5, 0], 38),
            ([6, 4, 2], 37),
            ([6, 3, 0], 36),
            ([5, 6, 1], 34),
            ([5, 5, 6], 32),
            ([5, 5, 0], 31),
        ];
        COUNTS.into_iter().find(|&(first, _)| self.since(first)).map_or(30, |(_, count)| count)
    }

    pub fn lists(self) -> impl Iterator<Item = List> {
        use List::*;
        let first = [Languages, Messages, Permissions, Types, Components, Tasks, Folders];
        let keys = self.since([6, 5, 0]).then_some(SigningKeys);
        let last = [Files, Locations, Icons, Ini, Registry, InstallDelete, UninstallDelete, Run, UninstallRun];
        first.into_iter().chain(keys).chain(last)
    }

    pub fn layout(self, list: List) -> Layout {
        let since = |major, minor| self.since([major, minor, 0]);
        let (strings, fixed_bytes) = match list {
            List::Languages if since(6, 6) => (8, 19),
            List::Languages if self.is_unicode => (10, 21),
            List::Languages => (10, 25),
            List::Messages => (2, 4),
            List::Permissions => (1, 0),
            List::Types => (4, 30),
            List::Components if since(6, 7) => (5, 39),
            List::Components => (5, 42),
            List::Tasks if since(6, 7) => (6, 23),
            List::Tasks => (6, 26),
            List::Folders => (7, 27),
            List::SigningKeys => (3, 0),
            List::Files if since(7, 0) => (16, 81),
            List::Files if since(6, 7) => (16, 80),
            List::Files if since(6, 5) => (16, 77),
            List::Files => (10, 43),
            List::Locations if self.since([6, 5, 2]) => (0, 89),
            List::Locations if self.since([6, 4, 3]) => (0, 85),
            List::Locations if since(6, 4) => (0, 87),
            List::Locations if since(6, 3) => (0, 75),
            List::Locations => (0, 74),
            List::Icons if since(6, 1) => (13, 48),
            List::Icons => (13, 32),
            List::Ini => (10, 21),
            List::Registry if since(7, 0) => (9, 30),
            List::Registry => (9, 29),
            List::InstallDelete | List::UninstallDelete => (7, 21),
            List::Run | List::UninstallRun if since(7, 0) => (14, 28),
            List::Run | List::UninstallRun => (13, 27),
        };
        Layout { strings, fixed_bytes }
    }
}
