//! The events of a report's summary, and the calls that stand for them in rules.

use std::net::IpAddr;

use crate::vocabulary::Kind;

/// Something that a report says was done to a subject.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Event {
    /// What an attribute of this kind says.
    Plain(Kind),
    /// A folder was made.
    FolderMade,
    /// A service was installed.
    ServiceInstalled,
    /// Another process's memory was written to.
    MemoryWritten,
    /// The same, and a thread was started there.
    Injected,
}

impl Event {
    /// The calls that stand for it, and the words that report it.
    pub(super) fn stand_in(self, subject: &str) -> Option<(&'static [&'static str], &'static str)> {
        Some(match self {
            Self::Plain(Kind::RegistryWrite) => (&["RegSetValueEx"], "wrote the key"),
            Self::Plain(Kind::RegistryRead) => (&["RegQueryValueEx"], "read the key"),
            Self::Plain(Kind::RegistryOpen) => (&["RegOpenKeyEx"], "opened the key"),
            Self::Plain(Kind::RegistryDelete) => (&["RegDeleteKey"], "deleted the key"),
            Self::Plain(Kind::FileWrite) => (&["WriteFile"], "wrote the file"),
            Self::Plain(Kind::FileRead) => (&["ReadFile"], "read the file"),
            Self::Plain(Kind::FileOpen) => (&["NtOpenFile"], "opened or looked for the file"),
            Self::Plain(Kind::FileDelete) => (&["DeleteFile"], "deleted the file"),
            Self::Plain(Kind::FileSearch) => (&["FindFirstFile"], "searched for"),
            Self::Plain(Kind::Mutex) => (&["CreateMutex"], "used the mutex"),
            Self::Plain(Kind::Command) => (&["CreateProcess"], "ran"),
            Self::Plain(Kind::Service) => (&["StartService"], "started the service"),
            Self::Plain(Kind::Host) if subject.parse::<IpAddr>().is_ok() => (&["connect"], "contacted"),
            Self::Plain(Kind::Host) => (&["getaddrinfo"], "looked up"),
            Self::Plain(Kind::Url) => (&["InternetOpenUrl"], "requested"),
            Self::Plain(Kind::Dll) => (&["LoadLibrary"], "loaded"),
            Self::Plain(_) => return None,
            Self::FolderMade => (&["CreateDirectory"], "made the folder"),
            Self::ServiceInstalled => (&["CreateService"], "installed the service"),
            Self::MemoryWritten => (&["WriteProcessMemory"], "wrote to the memory of"),
            Self::Injected => (&["WriteProcessMemory", "CreateRemoteThread"], "wrote to and started a thread in"),
        })
    }

    /// The kind of attribute that it is.
    pub fn kind(self) -> Kind {
        match self {
            Self::Plain(kind) => kind,
            Self::FolderMade => Kind::FileWrite,
            Self::ServiceInstalled => Kind::Service,
            Self::MemoryWritten | Self::Injected => Kind::Process,
        }
    }
}
