//! What a program's file is, and what it runs on. Words are made from these types, and never read back.
//!
//! Platforms are listed in the order of their variants, which also breaks ties in a lineage.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

/// An instruction set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each variant is a processor's name")]
pub enum Processor {
    M68k,
    AArch64,
    Arm,
    Itanium,
    LoongArch,
    Mips,
    Mips64,
    PowerPc,
    PowerPc64,
    RiscV,
    S390,
    Sparc,
    SuperH,
    Unknown,
    X86,
    X86_64,
}

impl Processor {
    /// Its name, for display.
    pub fn name(self) -> &'static str {
        match self {
            Self::X86 => "x86",
            Self::X86_64 => "x86-64",
            Self::AArch64 => "AArch64",
            Self::Arm => "ARM",
            Self::Mips => "MIPS",
            Self::Mips64 => "MIPS64",
            Self::Itanium => "Itanium",
            Self::LoongArch => "LoongArch",
            Self::M68k => "68000",
            Self::PowerPc => "PowerPC",
            Self::PowerPc64 => "PowerPC64",
            Self::RiscV => "RISC-V",
            Self::S390 => "S/390",
            Self::Sparc => "SPARC",
            Self::SuperH => "SuperH",
            Self::Unknown => "unknown processor",
        }
    }
}

/// A processor in one byte order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Architecture {
    /// The instruction set.
    pub processor: Processor,
    /// Whether a word starts with its highest byte.
    pub is_big_endian: bool,
}

impl Display for Architecture {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{}", self.processor.name(), if self.is_big_endian { " big-endian" } else { "" })
    }
}

/// An operating system.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each variant is a system's name")]
pub enum System {
    FreeBsd,
    Linux,
    NetBsd,
    OpenBsd,
    Solaris,
    Windows,
    MacOs,
}

impl System {
    /// Its name, for display.
    pub fn name(self) -> &'static str {
        match self {
            Self::Windows => "Windows",
            Self::Linux => "Linux",
            Self::MacOs => "macOS",
            Self::FreeBsd => "FreeBSD",
            Self::NetBsd => "NetBSD",
            Self::OpenBsd => "OpenBSD",
            Self::Solaris => "Solaris",
        }
    }
}

/// A scripting language.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Language {
    /// JavaScript or JScript.
    JavaScript,
    /// PowerShell.
    PowerShell,
    /// VBScript.
    VbScript,
    /// The batch files of cmd.exe.
    Batch,
    /// The POSIX shell or bash.
    Shell,
    /// Python 2 or 3.
    Python,
}

impl Language {
    /// Its name, for display.
    pub fn name(self) -> &'static str {
        match self {
            Self::JavaScript => "JavaScript",
            Self::PowerShell => "PowerShell",
            Self::VbScript => "VBScript",
            Self::Batch => "batch",
            Self::Shell => "shell",
            Self::Python => "Python",
        }
    }
}

/// What a program runs on. Code is compared only within one platform.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Platform {
    /// The common language runtime.
    DotNet,
    /// Android's virtual machine.
    Android,
    /// The Java virtual machine.
    Jvm,
    /// Machine code.
    Native(System, Architecture),
    /// The interpreter of a language.
    Script(Language),
    /// Python's virtual machine.
    Python,
}

impl Platform {
    /// Its processor, if it runs machine code.
    pub fn processor(self) -> Option<Processor> {
        if let Self::Native(_, architecture) = self { Some(architecture.processor) } else { None }
    }
}

impl Display for Platform {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            // Each of its processors has one byte order.
            Self::Native(System::MacOs, architecture) => write!(f, "macOS {}", architecture.processor.name()),
            Self::Native(system, architecture) => write!(f, "{} {architecture}", system.name()),
            Self::DotNet => f.write_str(".NET"),
            Self::Jvm => f.write_str("JVM"),
            Self::Android => f.write_str("Android"),
            Self::Python => f.write_str("compiled Python"),
            Self::Script(language) => f.write_str(language.name()),
        }
    }
}

/// The layout of an executable's file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Container {
    /// Windows' format, with addresses of 32 bits.
    Pe32,
    /// The same with 64.
    Pe32Plus,
    /// The format of Linux and most other Unix systems.
    Elf,
    /// Apple's format.
    MachO,
    /// Several Mach-O files in one.
    Universal,
    /// Code without headers, whose processor the user has stated.
    Raw,
}

impl Container {
    /// Its name, for display.
    pub fn name(self) -> &'static str {
        match self {
            Self::Pe32 => "PE32",
            Self::Pe32Plus => "PE32+",
            Self::Elf => "ELF",
            Self::MachO => "Mach-O",
            Self::Universal => "universal Mach-O",
            Self::Raw => "raw code",
        }
    }

    /// Whether it is Windows' format, of either width.
    pub fn is_pe(self) -> bool {
        matches!(self, Self::Pe32 | Self::Pe32Plus)
    }
}

/// The format of a program's own file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Format {
    /// An executable or a library. A .NET assembly is one too.
    Executable(Container, Architecture),
    /// One compiled Java class.
    JavaClass,
    /// Android's code, outside its package.
    Dex,
    /// A zip of Java classes.
    Jar,
    /// An Android package.
    Apk,
    /// Source text.
    Script(Language),
    /// One compiled Python module.
    Pyc,
    /// A zip of the compiled Python modules of one program.
    PythonModules,
}

impl Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Executable(container, architecture) => write!(f, "{} {architecture}", container.name()),
            Self::JavaClass => f.write_str("Java class"),
            Self::Dex => f.write_str("DEX"),
            Self::Jar => f.write_str("JAR"),
            Self::Apk => f.write_str("APK"),
            Self::Pyc => f.write_str("compiled Python module"),
            Self::PythonModules => f.write_str("Python modules"),
            Self::Script(language) => write!(f, "{} script", language.name()),
        }
    }
}
