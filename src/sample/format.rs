//! The format of the file that a sample was read from.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

use super::{
    SampleKind,
    platform::{Architecture, Container, Format},
};

/// What a sample was read from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum SampleFormat {
    /// The program itself.
    Program(Format),
    /// A report of Anubis.
    Anubis,
    /// A report of CAPE.
    Cape,
    /// A report of capa.
    Capa,
    /// A report of Cuckoo 1 or 2.
    Cuckoo,
    /// The report of a task of Cuckoo 3.
    Cuckoo3,
    /// Cuckoo 3's `pre.json`.
    Cuckoo3Static,
    /// Cuckoo 3's `analysis.json`.
    Cuckoo3Summary,
    /// The CSV of Process Monitor.
    Procmon,
    /// A report of Speakeasy.
    Speakeasy,
    /// A report of Triage.
    Triage,
    /// A behaviour report of VirusTotal.
    VirusTotal,
    /// The output of strace or ltrace.
    CallTrace,
    /// One instruction a line.
    InstructionTrace,
    /// The output of objdump.
    ObjdumpListing,
    /// A line of JSON Lines.
    AttributeList,
    /// A row of a table of attributes.
    AttributeTable,
}

impl SampleFormat {
    /// The processor that the user stated, if this is raw code.
    pub fn stated_processor(self) -> Option<Architecture> {
        match self {
            Self::Program(Format::Executable(Container::Raw, architecture)) => Some(architecture),
            _ => None,
        }
    }

    /// The kind of file.
    pub fn kind(self) -> SampleKind {
        match self {
            Self::Program(_) => SampleKind::Binary,
            Self::Anubis
            | Self::Cape
            | Self::Capa
            | Self::Cuckoo
            | Self::Cuckoo3
            | Self::Cuckoo3Static
            | Self::Cuckoo3Summary
            | Self::Procmon
            | Self::Speakeasy
            | Self::Triage
            | Self::VirusTotal => SampleKind::Report,
            Self::CallTrace | Self::InstructionTrace | Self::ObjdumpListing => SampleKind::Trace,
            Self::AttributeList | Self::AttributeTable => SampleKind::List,
        }
    }
}

impl Display for SampleFormat {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Program(format) => return format.fmt(f),
            Self::Anubis => "Anubis report",
            Self::Cape => "CAPE report",
            Self::Capa => "capa report",
            Self::Cuckoo => "Cuckoo report",
            Self::Cuckoo3 => "Cuckoo 3 report",
            Self::Cuckoo3Static => "Cuckoo 3 static report",
            Self::Cuckoo3Summary => "Cuckoo 3 summary",
            Self::Procmon => "Procmon log",
            Self::Speakeasy => "Speakeasy report",
            Self::Triage => "Triage report",
            Self::VirusTotal => "VirusTotal behaviour report",
            Self::CallTrace => "call trace",
            Self::InstructionTrace => "instruction trace",
            Self::ObjdumpListing => "objdump listing",
            Self::AttributeList => "attribute list",
            Self::AttributeTable => "attribute table",
        })
    }
}
