//! The migration from format version 2, which had words and one number where version 3 has types.
//!
//! The words here are those of the released files. They stay as they are, whatever the page comes to show.

use rustc_hash::FxHashMap;

use super::convert::Opened;
use crate::sample::{
    Build, Compiler, FunctionEntry, Grounds, Numbered, Observed, Origin, Readers, Reason, SampleFormat, View,
    platform::{Architecture, Container, Format, Language, Platform, Processor, System},
};

/// The edition of the readers that came with this version.
pub const EDITION: u8 = 2;
/// The reading of a Go, Rust or .NET program, whose strings were cut by their lengths. Others had their edition.
const WITH_LITERALS: u8 = 3;
/// A behaviour kept no more sites.
const MOST_SITES: usize = 8;

const PROCESSORS: [(&str, Processor); 16] = [
    ("x86", Processor::X86),
    ("x86-64", Processor::X86_64),
    ("AArch64", Processor::AArch64),
    ("ARM", Processor::Arm),
    ("MIPS", Processor::Mips),
    ("MIPS64", Processor::Mips64),
    ("Itanium", Processor::Itanium),
    ("LoongArch", Processor::LoongArch),
    ("68000", Processor::M68k),
    ("PowerPC", Processor::PowerPc),
    ("PowerPC64", Processor::PowerPc64),
    ("RISC-V", Processor::RiscV),
    ("S/390", Processor::S390),
    ("SPARC", Processor::Sparc),
    ("SuperH", Processor::SuperH),
    ("unknown processor", Processor::Unknown),
];
const SYSTEMS: [(&str, System); 7] = [
    ("Windows", System::Windows),
    ("Linux", System::Linux),
    ("macOS", System::MacOs),
    ("FreeBSD", System::FreeBsd),
    ("NetBSD", System::NetBsd),
    ("OpenBSD", System::OpenBsd),
    ("Solaris", System::Solaris),
];
const LANGUAGES: [(&str, Language); 6] = [
    ("JavaScript", Language::JavaScript),
    ("PowerShell", Language::PowerShell),
    ("VBScript", Language::VbScript),
    ("batch", Language::Batch),
    ("shell", Language::Shell),
    ("Python", Language::Python),
];
const CONTAINERS: [(&str, Container); 5] = [
    ("PE32", Container::Pe32),
    ("PE32+", Container::Pe32Plus),
    ("ELF", Container::Elf),
    ("Mach-O", Container::MachO),
    ("universal Mach-O", Container::Universal),
];
const RUNTIMES: [(&str, Platform); 3] =
    [(".NET", Platform::DotNet), ("JVM", Platform::Jvm), ("Android", Platform::Android)];
const PACKAGES: [(&str, Format); 4] =
    [("Java class", Format::JavaClass), ("DEX", Format::Dex), ("JAR", Format::Jar), ("APK", Format::Apk)];
const RECORDS: [(&str, SampleFormat); 15] = [
    ("Anubis report", SampleFormat::Anubis),
    ("CAPE report", SampleFormat::Cape),
    ("capa report", SampleFormat::Capa),
    ("Cuckoo report", SampleFormat::Cuckoo),
    ("Cuckoo 3 report", SampleFormat::Cuckoo3),
    ("Cuckoo 3 static report", SampleFormat::Cuckoo3Static),
    ("Cuckoo 3 summary", SampleFormat::Cuckoo3Summary),
    ("Speakeasy report", SampleFormat::Speakeasy),
    ("Triage report", SampleFormat::Triage),
    ("VirusTotal behaviour report", SampleFormat::VirusTotal),
    ("call trace", SampleFormat::CallTrace),
    ("instruction trace", SampleFormat::InstructionTrace),
    ("objdump listing", SampleFormat::ObjdumpListing),
    ("attribute list", SampleFormat::AttributeList),
    ("attribute table", SampleFormat::AttributeTable),
];
const COMPILERS: [(&str, Compiler); 5] = [
    ("Clang", Compiler::Clang),
    ("GCC", Compiler::Gcc),
    ("Go", Compiler::Go),
    ("MSVC", Compiler::Msvc),
    ("rustc", Compiler::Rustc),
];

fn find<T: Copy>(table: &[(&str, T)], words: &str) -> Option<T> {
    table.iter().find(|(name, _)| *name == words).map(|(_, value)| *value)
}

/// One of a table and an architecture, as in "ELF MIPS big-endian".
fn with_architecture<T: Copy>(table: &[(&str, T)], words: &str) -> Option<(T, Architecture)> {
    let (value, rest) =
        table.iter().find_map(|(name, it)| Some((*it, words.strip_prefix(name)?.strip_prefix(' ')?)))?;
    let big_endian = rest.strip_suffix(" big-endian");
    let processor = find(&PROCESSORS, big_endian.unwrap_or(rest))?;
    Some((value, Architecture { processor, is_big_endian: big_endian.is_some() }))
}

pub fn platform(words: &str) -> Opened<Platform> {
    let native = with_architecture(&SYSTEMS, words).map(|(system, mut architecture)| {
        // The words for macOS left out the byte order, as each of its processors has one.
        architecture.is_big_endian |=
            system == System::MacOs && matches!(architecture.processor, Processor::PowerPc | Processor::PowerPc64);
        Platform::Native(system, architecture)
    });
    let script = find(&LANGUAGES, words).map(Platform::Script);
    native.or(script).or(find(&RUNTIMES, words)).ok_or_else(|| format!("there is no platform \"{words}\""))
}

pub fn format(words: &str) -> Opened<SampleFormat> {
    let executable = with_architecture(&CONTAINERS, words).map(|(container, it)| Format::Executable(container, it));
    let script = words.strip_suffix(" script").and_then(|language| find(&LANGUAGES, language)).map(Format::Script);
    let program = executable.or(script).or(find(&PACKAGES, words)).map(SampleFormat::Program);
    program.or(find(&RECORDS, words)).ok_or_else(|| format!("there is no format \"{words}\""))
}

/// Whether a network's note says that it was fitted to simulated rows.
pub fn tells_of_simulation(note: &str) -> bool {
    note.contains("simulated rows")
}

/// The readers that the number of a reading stands for.
pub fn readers(reading: u8) -> Readers {
    let edition = reading.min(EDITION);
    Readers::new(edition, edition, |view| match view {
        View::Imports | View::Functions | View::Arguments => edition,
        View::Strings | View::Names if reading == WITH_LITERALS => edition,
        _ => 1,
    })
}

/// Adds what only a build's words and its reading told.
pub fn complete_build(build: &mut Build, reading: u8) {
    build.has_joined_strings = reading == WITH_LITERALS && build.platform != Platform::DotNet;
    build.toolchain.iter_mut().for_each(|tool| tool.compiler = find(&COMPILERS, &tool.name));
}

/// Gives each function the library whose set has its attribute. `entries` are the functions of its collection, and
/// `attributes` is how many attributes that has.
pub fn add_origins(numbered: &mut Numbered, entries: &[FunctionEntry], attributes: u32) {
    let sets = numbered.origins.iter().filter(|(_, runs)| runs.is_below(attributes));
    let libraries: FxHashMap<u32, &String> =
        sets.flat_map(|(name, runs)| runs.iter().map(move |it| (it, name))).collect();
    let origin = |&number: &u32| {
        let library = entries.get(number as usize).and_then(|entry| libraries.get(&entry.attribute));
        Origin { library: library.map(|&name| name.clone()), reason: Reason::Unrecorded }
    };
    let origins: Vec<Origin> = numbered.functions.iter().map(origin).collect();
    numbered.set_function_origins(origins.into_iter());
}

/// Takes a behaviour's sites for its grounds, if it kept them all and each is a function.
pub fn add_grounds(observed: &mut Observed) {
    for behaviour in observed.behaviours.iter().filter(|behaviour| behaviour.sites.len() < MOST_SITES) {
        let address = |hex: &String| u64::from_str_radix(hex.strip_prefix("0x")?, 16).ok();
        if let Some(functions) = behaviour.sites.iter().map(|site| address(site.address.as_ref()?)).collect() {
            observed.grounds.insert(behaviour.rule.clone(), Grounds { functions, ..Grounds::default() });
        }
    }
}
