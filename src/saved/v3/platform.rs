//! Formats and platforms.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    sample::{
        SampleFormat as LiveFormat,
        platform::{self as live, Format as Program},
    },
    saved::{
        convert::{Opened, Stores, choice, record},
        v2,
    },
};

choice! {
    /// An instruction set.
    Processor: live::Processor {
        M68k,
        #[serde(rename = "aarch64")]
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
}

record! {
    /// A processor in one byte order.
    Architecture: live::Architecture {
        /// The instruction set.
        processor: Processor,
        /// Whether a word starts with its highest byte.
        is_big_endian: bool,
    }
}

choice! {
    /// An operating system.
    System: live::System {
        FreeBsd,
        Linux,
        NetBsd,
        OpenBsd,
        Solaris,
        Windows,
        MacOs,
    }
}

choice! {
    /// A scripting language.
    Language: live::Language {
        JavaScript,
        PowerShell,
        VbScript,
        Batch,
        Shell,
        Python,
    }
}

choice! {
    /// The layout of an executable's file.
    Container: live::Container {
        Pe32,
        Pe32Plus,
        Elf,
        MachO,
        Universal,
        /// Code without headers.
        Raw,
    }
}

/// What a program runs on.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Platform {
    DotNet,
    Android,
    Jvm,
    Native(System, Architecture),
    Script(Language),
    /// Python's virtual machine.
    Python,
    /// As version 2 wrote it.
    #[serde(untagged)]
    #[schemars(skip)]
    Words(String),
}

impl Stores<live::Platform> for Platform {
    fn of(platform: &live::Platform) -> Self {
        match platform {
            live::Platform::DotNet => Self::DotNet,
            live::Platform::Android => Self::Android,
            live::Platform::Jvm => Self::Jvm,
            live::Platform::Python => Self::Python,
            live::Platform::Native(system, architecture) => Self::Native(Stores::of(system), Stores::of(architecture)),
            live::Platform::Script(language) => Self::Script(Stores::of(language)),
        }
    }

    fn open(self) -> Opened<live::Platform> {
        Ok(match self {
            Self::DotNet => live::Platform::DotNet,
            Self::Android => live::Platform::Android,
            Self::Jvm => live::Platform::Jvm,
            Self::Python => live::Platform::Python,
            Self::Native(system, architecture) => live::Platform::Native(system.open()?, architecture.open()?),
            Self::Script(language) => live::Platform::Script(language.open()?),
            Self::Words(words) => v2::platform(&words)?,
        })
    }
}

/// What a sample was read from.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SampleFormat {
    Executable(Container, Architecture),
    Script(Language),
    JavaClass,
    Dex,
    Jar,
    Apk,
    Pyc,
    PythonModules,
    Anubis,
    Cape,
    Capa,
    Cuckoo,
    Cuckoo3,
    Cuckoo3Static,
    Cuckoo3Summary,
    Procmon,
    Speakeasy,
    Triage,
    VirusTotal,
    CallTrace,
    InstructionTrace,
    ObjdumpListing,
    AttributeList,
    AttributeTable,
    /// As versions 1 and 2 wrote it.
    #[serde(untagged)]
    #[schemars(skip)]
    Words(String),
}

impl Stores<LiveFormat> for SampleFormat {
    fn of(format: &LiveFormat) -> Self {
        match format {
            LiveFormat::Program(Program::Executable(container, architecture)) => {
                Self::Executable(Stores::of(container), Stores::of(architecture))
            }
            LiveFormat::Program(Program::Script(language)) => Self::Script(Stores::of(language)),
            LiveFormat::Program(Program::JavaClass) => Self::JavaClass,
            LiveFormat::Program(Program::Dex) => Self::Dex,
            LiveFormat::Program(Program::Jar) => Self::Jar,
            LiveFormat::Program(Program::Apk) => Self::Apk,
            LiveFormat::Program(Program::Pyc) => Self::Pyc,
            LiveFormat::Program(Program::PythonModules) => Self::PythonModules,
            LiveFormat::Anubis => Self::Anubis,
            LiveFormat::Cape => Self::Cape,
            LiveFormat::Capa => Self::Capa,
            LiveFormat::Cuckoo => Self::Cuckoo,
            LiveFormat::Cuckoo3 => Self::Cuckoo3,
            LiveFormat::Cuckoo3Static => Self::Cuckoo3Static,
            LiveFormat::Cuckoo3Summary => Self::Cuckoo3Summary,
            LiveFormat::Procmon => Self::Procmon,
            LiveFormat::Speakeasy => Self::Speakeasy,
            LiveFormat::Triage => Self::Triage,
            LiveFormat::VirusTotal => Self::VirusTotal,
            LiveFormat::CallTrace => Self::CallTrace,
            LiveFormat::InstructionTrace => Self::InstructionTrace,
            LiveFormat::ObjdumpListing => Self::ObjdumpListing,
            LiveFormat::AttributeList => Self::AttributeList,
            LiveFormat::AttributeTable => Self::AttributeTable,
        }
    }

    fn open(self) -> Opened<LiveFormat> {
        Ok(match self {
            Self::Executable(container, architecture) => {
                LiveFormat::Program(Program::Executable(container.open()?, architecture.open()?))
            }
            Self::Script(language) => LiveFormat::Program(Program::Script(language.open()?)),
            Self::JavaClass => LiveFormat::Program(Program::JavaClass),
            Self::Dex => LiveFormat::Program(Program::Dex),
            Self::Jar => LiveFormat::Program(Program::Jar),
            Self::Apk => LiveFormat::Program(Program::Apk),
            Self::Pyc => LiveFormat::Program(Program::Pyc),
            Self::PythonModules => LiveFormat::Program(Program::PythonModules),
            Self::Anubis => LiveFormat::Anubis,
            Self::Cape => LiveFormat::Cape,
            Self::Capa => LiveFormat::Capa,
            Self::Cuckoo => LiveFormat::Cuckoo,
            Self::Cuckoo3 => LiveFormat::Cuckoo3,
            Self::Cuckoo3Static => LiveFormat::Cuckoo3Static,
            Self::Cuckoo3Summary => LiveFormat::Cuckoo3Summary,
            Self::Procmon => LiveFormat::Procmon,
            Self::Speakeasy => LiveFormat::Speakeasy,
            Self::Triage => LiveFormat::Triage,
            Self::VirusTotal => LiveFormat::VirusTotal,
            Self::CallTrace => LiveFormat::CallTrace,
            Self::InstructionTrace => LiveFormat::InstructionTrace,
            Self::ObjdumpListing => LiveFormat::ObjdumpListing,
            Self::AttributeList => LiveFormat::AttributeList,
            Self::AttributeTable => LiveFormat::AttributeTable,
            Self::Words(words) => v2::format(&words)?,
        })
    }
}
