//! Compiled programs: PE, ELF and Mach-O files, .NET assemblies, JARs and APKs. They are decoded and never run.
//!
//! `object` supplies the formats' structures. Each table is read on its own, as far as the file holds it, because a
//! loader runs many files that a validating parser refuses.

mod code;
mod elf;
mod facts;
pub mod fingerprints;
mod flags;
mod go;
mod image;
pub(super) mod listing;
mod mach;
mod machine;
mod managed;
mod memory;
mod native;
mod origins;
mod package;
mod parts;
mod pe;
mod rust;
mod strings;
mod toolchain;
mod upx;
mod uses;

use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256};

pub(super) use self::{facts::with_digest, package::Package};
use self::{
    image::Image,
    strings::{Cuts, Strings},
};
use super::{
    Options, ReadError,
    bytecode::{Module, Runtime},
};
use crate::{
    behaviour::RuleSet,
    sample::{Build, Features, Flag, Mark, Observed, Sample, SampleKind, View, readings},
};

/// How many bytes [`is_executable`] needs.
pub const TELLING_BYTES: usize = 66;

#[derive(Clone, Copy)]
enum Container {
    Pe,
    Elf,
    MachO,
    Universal,
    Class,
    Dex,
}

fn container(start: &[u8]) -> Option<Container> {
    match start {
        // Text can begin with these two letters too.
        [b'M', b'Z', ..] if start.iter().take(TELLING_BYTES).any(|&byte| byte == 0) => Some(Container::Pe),
        [0x7f, b'E', b'L', b'F', ..] => Some(Container::Elf),
        [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] | [0xfe, 0xed, 0xfa, 0xce | 0xcf, ..] => Some(Container::MachO),
        // A Java class has the same magic, then a version far above any count of architectures.
        [0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 1..=20, ..] => Some(Container::Universal),
        [0xca, 0xfe, 0xba, 0xbe, _, _, 0, 45..=255, ..] => Some(Container::Class),
        [b'd', b'e', b'x', b'\n', b'0', _, _, 0, ..] => Some(Container::Dex),
        _ => None,
    }
}

/// Whether a file with this start is for [`read`].
pub fn is_executable(start: &[u8]) -> bool {
    container(start).is_some()
}

/// Reads an executable, or gives `None` for another format.
pub fn read(bytes: &[u8], options: &Options) -> Result<Option<Sample>, ReadError> {
    match container(bytes) {
        None => Ok(None),
        Some(Container::Class) => {
            package::loose(bytes, false).into_sample("Java class", bytes, options.rules()).map(Some)
        }
        Some(Container::Dex) => package::loose(bytes, true).into_sample("DEX", bytes, options.rules()).map(Some),
        Some(_) => open(bytes, |opened| Some(read_image(opened, bytes, options))),
    }
}

/// A PE, ELF or Mach-O file.
struct Opened<'a> {
    image: Image<'a>,
    /// Its managed code, if it has any that can be read.
    assembly: Option<Module>,
    /// Its bytes, if UPX had packed them.
    unpacked: Option<&'a [u8]>,
}

fn open<T>(bytes: &[u8], work: impl FnOnce(Opened) -> T) -> Result<T, ReadError> {
    let unpacked = upx::unpack(bytes);
    let (file, container) = (unpacked.as_deref().unwrap_or(bytes), container(bytes));
    let windows = matches!(container, Some(Container::Pe)).then(|| pe::open(file)).transpose()?;
    let image = match (container, &windows) {
        (_, Some(windows)) => pe::load(windows),
        (Some(Container::MachO), _) => mach::load(file)?,
        (Some(Container::Universal), _) => mach::load_universal(file)?,
        (Some(Container::Elf), _) => elf::load(file)?,
        _ => return Err(ReadError::Unusable("this has no sections to list".to_owned())),
    };
    if !image.has_content() {
        return Err(ReadError::damaged(&format!("{} file", image.format), "it holds no code or data"));
    }
    let assembly = windows.as_ref().filter(|_| image.managed).and_then(pe::assembly);
    Ok(work(Opened { image, assembly, unpacked: unpacked.as_deref() }))
}

fn read_image(Opened { mut image, assembly, unpacked }: Opened, bytes: &[u8], options: &Options) -> Sample {
    let file = unpacked.unwrap_or(bytes);
    image.build.base = Some(image.span.start);
    let mut flags = flags::of(&image, file);
    flags.retain(|flag| *flag != Flag::DotNet || assembly.is_none());
    let mut features = Features { parts: parts::of(&image), ..Features::default() };
    let (reading, observed) = describe(&mut image, assembly, &mut features, options.rules());

    let format = format!("{} {}", image.format, image.processor());
    let mut sample =
        program(&format, &features, image.build, bytes, reading).observing(&with_digest(observed, &features));
    sample.built = image.built.filter(|built| *built <= options.now && !flags.contains(&Flag::Installer));
    sample.flags = flags;
    let marks = [(image.dump, Mark::Dump), (image.cut_short, Mark::CutShort), (unpacked.is_some(), Mark::Unpacked)];
    sample.marks = marks.into_iter().filter_map(|(has, mark)| has.then_some(mark)).collect();
    sample
}

/// Adds every view of an executable, and gives the number of the reading and what the rules find.
fn describe(image: &mut Image, assembly: Option<Module>, features: &mut Features, rules: &RuleSet) -> (u32, Observed) {
    for (view, symbols) in [(View::Imports, &mut image.imports), (View::Exports, &mut image.exports)] {
        features.views.extend(symbols.take_known().map(|attributes| (view, attributes)));
    }
    let (has_literals, observed) = match assembly {
        Some(assembly) => {
            image.build.module.clone_from(&assembly.name);
            image.build.version = image.build.version.take().or_else(|| assembly.version.clone());
            let (package, modules) = (assembly.name.clone(), [assembly]);
            managed::describe(&modules, package.as_deref(), features, &mut image.build);
            features.wide_strings = features.views[&View::Strings].clone();
            (true, facts::of_managed(&modules, Runtime::Clr, Some(image), features, rules))
        }
        None if image.managed => {
            Strings::find(image, &Cuts::default()).iter().for_each(|strings| strings.describe(features));
            (false, facts::of_managed(&[], Runtime::Clr, Some(image), features, rules))
        }
        None => {
            let tools = toolchain::of(image).collect::<Vec<_>>();
            image.build.toolchain.extend(tools);
            let remains = native::describe(image, features);
            (remains.has_literals, facts::of_native(image, &remains, features, rules))
        }
    };
    features.add_spellings(image.imports.names.iter().chain(&image.exports.names).map(String::as_str));
    (if has_literals { readings::LATEST_WITH_LITERALS } else { readings::LATEST }, observed)
}

/// The sample for a program's own file.
pub(super) fn program(format: &str, features: &Features, build: Build, bytes: &[u8], reading: u32) -> Sample {
    Sample {
        hashes: vec![
            hex::encode(Md5::digest(bytes)),
            hex::encode(Sha1::digest(bytes)),
            hex::encode(Sha256::digest(bytes)),
        ],
        build: Some(build.into()),
        reading: Some(reading),
        ..Sample::new(SampleKind::Binary, format, features)
    }
}
