//! Executables: PE, ELF and Mach-O, for x86, x86-64 and AArch64. They are decoded and never run.
//!
//! `object` supplies the formats' structures. Each table is read on its own, as far as the file holds it, because a
//! loader runs many files that a validating parser refuses.

mod aarch64;
mod code;
mod elf;
mod flags;
mod image;
mod mach;
mod parts;
mod pe;
mod strings;
mod x86;

use jiff::Timestamp;
use md5::Md5;
use sha1::Sha1;
use sha2::{Digest, Sha256};

use self::image::{Image, Machine, Role};
use super::ReadError;
use crate::sample::{Features, Flag, Mark, Sample, SampleKind, View, readings};

/// How many bytes [`is_executable`] needs.
pub const TELLING_BYTES: usize = 66;

#[derive(Clone, Copy)]
enum Container {
    Pe,
    Elf,
    MachO,
    Universal,
}

fn container(start: &[u8]) -> Option<Container> {
    match start {
        // Text can begin with these two letters too.
        [b'M', b'Z', ..] if start.iter().take(TELLING_BYTES).any(|&byte| byte == 0) => Some(Container::Pe),
        [0x7f, b'E', b'L', b'F', ..] => Some(Container::Elf),
        [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] => Some(Container::MachO),
        // A Java class has the same magic, then a version far above any count of architectures.
        [0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 1..=20, ..] => Some(Container::Universal),
        _ => None,
    }
}

/// Whether a file with this start is for [`read`].
pub fn is_executable(start: &[u8]) -> bool {
    container(start).is_some()
}

/// Reads an executable, or gives `None` for another format. No header's date after `now` is believed.
pub fn read(bytes: &[u8], now: Timestamp) -> Result<Option<Sample>, ReadError> {
    let windows;
    let image = match container(bytes) {
        Some(Container::Pe) => {
            windows = pe::open(bytes)?;
            pe::load(&windows)
        }
        Some(Container::Elf) => elf::load(bytes)?,
        Some(Container::MachO) => mach::load(bytes)?,
        Some(Container::Universal) => mach::load_universal(bytes)?,
        None => return Ok(None),
    };
    if !image.has_content() {
        return Err(ReadError::damaged(&format!("{} file", image.format), "it holds no code or data"));
    }
    let flags = flags::of(&image, bytes);
    let mut features = Features { parts: parts::of(&image), ..Features::default() };
    if !image.managed && !image.lacks_most(Role::Code) {
        code::describe(&image, &mut features);
    }
    strings::describe(&image, &mut features);
    for (view, symbols) in [(View::Imports, image.imports), (View::Exports, image.exports)] {
        features.views.extend(symbols.known().map(|attributes| (view, attributes)));
    }

    let mut sample = Sample::new(SampleKind::Binary, &format!("{} {}", image.format, image.machine.name()), &features);
    sample.hashes =
        vec![hex::encode(Md5::digest(bytes)), hex::encode(Sha1::digest(bytes)), hex::encode(Sha256::digest(bytes))];
    sample.built = image.built.filter(|built| *built <= now && !flags.contains(&Flag::Installer));
    sample.flags = flags;
    sample.marks.extend(image.dump.then_some(Mark::Dump));
    sample.marks.extend(image.cut_short.then_some(Mark::CutShort));
    sample.reading = Some(readings::LATEST);
    Ok(Some(sample))
}
