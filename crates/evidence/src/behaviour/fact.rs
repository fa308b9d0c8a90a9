//! What readers tell a scan, and how much each kind of source can tell.

/// A feature whose value is a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    /// A function that is called. Letter case does not count.
    Api,
    /// An imported symbol, with or without its library. Letter case does not count.
    Import,
    /// An exported symbol.
    Export,
    /// A section's name.
    Section,
    /// The name of a function in the file.
    FunctionName,
    /// A managed class.
    Class,
    /// Its namespace.
    Namespace,
    /// A property that is read or written.
    Property,
    /// A property that is read.
    PropertyRead,
    /// A property that is written.
    PropertyWrite,
    /// An instruction's mnemonic.
    Mnemonic,
    /// One of capa's characteristics, such as `tight loop`.
    Characteristic,
    /// A whole string.
    String,
    /// The name or a namespace of a rule that matched.
    Match,
    /// The operating system.
    Os,
    /// The processor.
    Arch,
    /// The file format.
    Format,
}

const NAMED: [(&str, Field); 17] = [
    ("api", Field::Api),
    ("import", Field::Import),
    ("export", Field::Export),
    ("section", Field::Section),
    ("function-name", Field::FunctionName),
    ("class", Field::Class),
    ("namespace", Field::Namespace),
    ("property", Field::Property),
    ("property/read", Field::PropertyRead),
    ("property/write", Field::PropertyWrite),
    ("mnemonic", Field::Mnemonic),
    ("characteristic", Field::Characteristic),
    ("string", Field::String),
    ("match", Field::Match),
    ("os", Field::Os),
    ("arch", Field::Arch),
    ("format", Field::Format),
];

impl Field {
    pub(super) const COUNT: usize = Self::Format as usize + 1;

    /// The field that has this key in a rule.
    pub fn named(key: &str) -> Option<Self> {
        NAMED.iter().find(|(name, _)| *name == key).map(|(_, field)| *field)
    }

    pub(super) fn ignores_case(self) -> bool {
        matches!(self, Self::Api | Self::Import)
    }

    pub(super) fn is_global(self) -> bool {
        matches!(self, Self::Os | Self::Arch | Self::Format)
    }
}

/// One thing that a reader has met.
#[derive(Clone, Copy)]
pub enum Fact<'a> {
    /// A name. That of an API or an import also counts without a final `A` or `W`, and an alias in a C library,
    /// such as `__libc_system` or `fopen64`, also counts as the standard name.
    Name(Field, &'a str),
    /// A string.
    String(&'a str),
    /// A line that is run as a command. In code, a string that has the form of one counts too.
    Command(&'a str),
    /// Data that code refers to, from its start on.
    Bytes(&'a [u8]),
    /// A constant, with the position of its operand if that is known.
    Number(Option<u8>, u64),
    /// The displacement of a field, likewise.
    Offset(Option<u8>, i64),
}

impl<'a> Fact<'a> {
    /// A call.
    pub fn api(name: &'a str) -> Self {
        Self::Name(Field::Api, name)
    }

    /// A characteristic.
    pub fn characteristic(name: &'a str) -> Self {
        Self::Name(Field::Characteristic, name)
    }
}

/// A kind of input. It decides which of a rule's two scopes counts, and which features can be missed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// x86 or x86-64 code.
    X86,
    /// Code for another processor.
    OtherMachine,
    /// .NET, JVM or Dalvik code.
    Managed,
    /// An executable whose code is not decoded.
    Undecoded,
    /// A script.
    Script,
    /// A disassembler's text, or a trace of instructions.
    Listing,
    /// The features that matched in capa's report.
    Matches,
    /// Calls and events.
    Run,
    /// The same, in a report that tells the file's format and processor.
    RunOfFile,
}

impl Source {
    pub(super) const COUNT: usize = Self::RunOfFile as usize + 1;

    pub(super) fn is_run(self) -> bool {
        matches!(self, Self::Run | Self::RunOfFile)
    }

    pub(super) fn title(self) -> &'static str {
        match self {
            Self::X86 => "x86 code",
            Self::OtherMachine => "code for this processor",
            Self::Managed => "managed code",
            Self::Undecoded => "a file whose code is not decoded",
            Self::Script => "a script",
            Self::Listing => "a listing",
            Self::Matches => "a capa report",
            Self::Run | Self::RunOfFile => "a run",
        }
    }
}
