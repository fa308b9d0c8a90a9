//! Compiled programs, recognised by their first bytes.

use stemma_evidence::{
    Features, Flag, Mark, Observed, View,
    behaviour::RuleSet,
    platform::{Architecture, Format},
};

use crate::{
    Error, Program, Support,
    bytecode::{Module, Runtime},
    facts,
    image::{Image, elf, flags, mach, parts, payload, pe, raw, toolchain, upx},
    managed,
    native::{self, Remains, strings::Strings},
    package, python,
};

/// How many bytes [`is_executable`] needs.
pub const TELLING_BYTES: usize = 66;

#[derive(Clone, Copy)]
pub enum Magic {
    Pe,
    Elf,
    MachO,
    Universal,
    Class,
    Dex,
    Pyc,
}

pub fn magic(start: &[u8]) -> Option<Magic> {
    match start {
        // Text can begin with these two letters too.
        [b'M', b'Z', ..] if start.iter().take(TELLING_BYTES).any(|&byte| byte == 0) => Some(Magic::Pe),
        [0x7f, b'E', b'L', b'F', ..] => Some(Magic::Elf),
        [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] | [0xfe, 0xed, 0xfa, 0xce | 0xcf, ..] => Some(Magic::MachO),
        // A Java class has the same magic, then a version far above any count of architectures.
        [0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 1..=20, ..] => Some(Magic::Universal),
        [0xca, 0xfe, 0xba, 0xbe, _, _, 0, 45..=255, ..] => Some(Magic::Class),
        [b'd', b'e', b'x', b'\n', b'0', _, _, 0, ..] => Some(Magic::Dex),
        _ => python::magic(start).map(|_| Magic::Pyc),
    }
}

/// Whether a file with this start is for [`crate::read_executable`].
pub fn is_executable(start: &[u8]) -> bool {
    magic(start).is_some()
}

/// Whether a file with this start is a PE, ELF or Mach-O file.
pub fn is_native(start: &[u8]) -> bool {
    matches!(magic(start), Some(Magic::Pe | Magic::Elf | Magic::MachO | Magic::Universal))
}

/// Reads an executable, or gives `None` for another format.
pub fn read(bytes: &[u8], rules: &RuleSet) -> Result<Option<Program>, Error> {
    read_with(bytes, rules, Support::NONE)
}

/// The same for a program that may be large.
pub fn read_with(bytes: &[u8], rules: &RuleSet, support: Support) -> Result<Option<Program>, Error> {
    match magic(bytes) {
        None => Ok(None),
        Some(Magic::Class) => package::loose(bytes, false).into_program(Format::JavaClass, bytes, rules).map(Some),
        Some(Magic::Dex) => package::loose(bytes, true).into_program(Format::Dex, bytes, rules).map(Some),
        Some(Magic::Pyc) => python::read(&[(python::MAIN, bytes)], Format::Pyc, bytes, rules).map(Some),
        Some(_) => open(bytes, |opened| Some(read_image(opened, bytes, rules, support))),
    }
}

/// Reads machine code that has no headers, from its first byte on. Its addresses are its offsets.
pub fn read_raw(bytes: &[u8], architecture: Architecture, rules: &RuleSet) -> Result<Program, Error> {
    Ok(read_image(open_raw(bytes, architecture)?, bytes, rules, Support::NONE))
}

pub fn open_raw(bytes: &[u8], architecture: Architecture) -> Result<Opened<'_>, Error> {
    let image = raw::load(bytes, architecture)?;
    if !image.has_content() {
        return Err(Error::damaged(image.container.name(), "it is empty"));
    }
    Ok(Opened { image, assembly: None, unpacked: None })
}

/// A PE, ELF or Mach-O file, or raw code.
pub struct Opened<'a> {
    pub image: Image<'a>,
    /// Its managed code, if it has any that can be read.
    pub assembly: Option<Module>,
    /// Its bytes, if UPX had packed them.
    pub unpacked: Option<&'a [u8]>,
}

pub fn open<T>(bytes: &[u8], work: impl FnOnce(Opened) -> T) -> Result<T, Error> {
    let unpacked = upx::unpack(bytes);
    let (file, magic) = (unpacked.as_deref().unwrap_or(bytes), magic(bytes));
    let windows = matches!(magic, Some(Magic::Pe)).then(|| pe::open(file)).transpose()?;
    let linked = matches!(magic, Some(Magic::Elf)).then(|| elf::link(file)).flatten();
    let image = match (magic, &windows) {
        (_, Some(windows)) => pe::load(windows, unpacked.is_some()),
        (Some(Magic::MachO), _) => mach::load(file)?,
        (Some(Magic::Universal), _) => mach::load_universal(file)?,
        (Some(Magic::Elf), _) => elf::load(linked.as_deref().unwrap_or(file))?,
        _ => return Err(Error::NoSections),
    };
    if !image.has_content() {
        return Err(Error::damaged(&format!("{} file", image.container.name()), "it holds no code or data"));
    }
    let assembly = windows.as_ref().filter(|_| image.managed).and_then(pe::assembly);
    Ok(work(Opened { image, assembly, unpacked: unpacked.as_deref() }))
}

fn read_image(
    Opened { mut image, assembly, unpacked }: Opened,
    bytes: &[u8],
    rules: &RuleSet,
    support: Support,
) -> Program {
    image.build.base = Some(image.span.start);
    let mut flags = flags::of(&image);
    flags.retain(|flag| *flag != Flag::DotNet || assembly.is_none());
    let mut features = Features { parts: parts::of(&image), ..Features::default() };
    let (observed, remains) = describe(&mut image, assembly, &mut features, rules, support);
    let (routines, blocks) = remains.map(|remains| (remains.routines, remains.blocks)).unwrap_or_default();
    if flags.is_empty() && payload::is_loader(&image, &features, &routines) {
        flags.push(Flag::Loader);
    }
    drop(routines);
    blocks.describe(&mut features);

    let marks = [(image.dump, Mark::Dump), (image.cut_short, Mark::CutShort), (unpacked.is_some(), Mark::Unpacked)];
    let format = Format::Executable(image.container, image.architecture());
    let observed = facts::with_digest(observed, &features);
    Program {
        built: image.built.filter(|_| !flags.contains(&Flag::Installer)),
        flags,
        marks: marks.into_iter().filter_map(|(has, mark)| has.then_some(mark)).collect(),
        ..Program::new(format, bytes, image.build, features, observed)
    }
}

/// Adds the views of an executable, and gives what the rules find, and what is left of reading any machine code.
fn describe(
    image: &mut Image,
    assembly: Option<Module>,
    features: &mut Features,
    rules: &RuleSet,
    support: Support,
) -> (Observed, Option<Remains>) {
    for (view, symbols) in [(View::Imports, &mut image.imports), (View::Exports, &mut image.exports)] {
        features.views.extend(symbols.take_known().map(|attributes| (view, attributes)));
    }
    let mut remains = None;
    let observed = match assembly {
        Some(assembly) => {
            image.build.module.clone_from(&assembly.name);
            image.build.version = image.build.version.take().or_else(|| assembly.version.clone());
            let (package, modules) = (assembly.name.clone(), [assembly]);
            managed::describe(&modules, package.as_deref(), features, &mut image.build);
            features.wide_strings = features.views[&View::Strings].clone();
            facts::of_managed(&modules, Runtime::Clr, Some(image), features, rules)
        }
        None if image.managed => {
            Strings::find(image, None).iter().for_each(|strings| strings.describe(features));
            facts::of_managed(&[], Runtime::Clr, Some(image), features, rules)
        }
        None => {
            let tools = toolchain::of(image).collect::<Vec<_>>();
            image.build.toolchain.extend(tools);
            let remains = remains.insert(native::describe(image, features, support));
            image.build.has_joined_strings = remains.has_literals;
            facts::of_native(image, remains, features, rules, support)
        }
    };
    features.add_spellings(image.imports.names.iter().chain(&image.exports.names).map(String::as_str));
    (observed, remains)
}
