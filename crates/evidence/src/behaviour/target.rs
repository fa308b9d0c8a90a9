//! What a sample is for, as the features `os`, `arch` and `format` ask.

use super::Field;
use crate::platform::{Processor, System};

/// A system as rules see it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Os {
    /// The sample runs on every system, or its own is not known.
    #[default]
    Any,
    /// Rules tell it from Linux, although its machine code is Linux's.
    Android,
    /// That system alone.
    Only(System),
    /// One that Stemma has no name for.
    Other,
}

impl Os {
    /// The system of most sandboxes.
    pub const WINDOWS: Self = Self::Only(System::Windows);
    /// That of most traces.
    pub const LINUX: Self = Self::Only(System::Linux);

    /// The system that has this name in capa's rules and reports.
    pub fn named(name: &str) -> Self {
        match name {
            "any" => Self::Any,
            "android" => Self::Android,
            "windows" => Self::WINDOWS,
            "linux" => Self::LINUX,
            "macos" => Self::Only(System::MacOs),
            "freebsd" => Self::Only(System::FreeBsd),
            "netbsd" => Self::Only(System::NetBsd),
            "openbsd" => Self::Only(System::OpenBsd),
            "solaris" => Self::Only(System::Solaris),
            _ => Self::Other,
        }
    }
}

/// A processor as rules see it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arch {
    /// Managed code that asks for no processor. Unlike [`Os::Any`], it satisfies only `arch: any`.
    Any,
    /// That processor alone.
    Only(Processor),
}

impl Arch {
    /// The processor that has this name in capa's rules and reports.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "any" => Some(Self::Any),
            "i386" => Some(Self::Only(Processor::X86)),
            "amd64" => Some(Self::Only(Processor::X86_64)),
            "aarch64" => Some(Self::Only(Processor::AArch64)),
            _ => None,
        }
    }
}

/// A format that rules can name.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileFormat {
    /// Windows' format.
    Pe,
    /// A .NET assembly, which is a PE file too.
    DotNet,
    /// The format of Linux and most other Unix systems.
    Elf,
}

impl FileFormat {
    /// The format that has this name in capa's rules and reports.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "pe" => Some(Self::Pe),
            "dotnet" => Some(Self::DotNet),
            "elf" => Some(Self::Elf),
            _ => None,
        }
    }
}

/// What a sample is for.
#[derive(Clone, Copy, Debug, Default)]
pub struct Target {
    /// Its system.
    pub os: Os,
    /// Its processor, if that is known.
    pub arch: Option<Arch>,
    /// Its format, if that is known and rules have a name for it.
    pub format: Option<FileFormat>,
}

impl Target {
    /// A system, with nothing known of the processor or the format.
    pub fn on(os: Os) -> Self {
        Self { os, ..Self::default() }
    }

    /// Whether a rule's `os`, `arch` or `format` of this value holds.
    pub(super) fn has(&self, field: Field, value: &str) -> bool {
        match field {
            Field::Os => match (self.os, Os::named(value)) {
                (Os::Any, _) | (_, Os::Any) => true,
                (own, wanted) => own == wanted && own != Os::Other,
            },
            Field::Arch => self.arch.is_some() && self.arch == Arch::named(value),
            _ => match (self.format, FileFormat::named(value)) {
                (Some(FileFormat::DotNet), Some(FileFormat::Pe)) => true,
                (own, wanted) => own.is_some() && own == wanted,
            },
        }
    }
}
