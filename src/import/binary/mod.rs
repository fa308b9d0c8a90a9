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
use crate::sample::{Features, Flag, Mark, Sample, Source, View};

/// The [`Sample::reading`] of this reader. Raise it whenever some binary would be read differently.
pub const READING: u32 = 2;

/// Reads an executable, or gives `None` for another format. No header's date after `now` is believed.
pub fn read(bytes: &[u8], now: Timestamp) -> Result<Option<Sample>, ReadError> {
    let windows;
    let image = match bytes {
        // Text can begin with these two letters too.
        [b'M', b'Z', rest @ ..] if rest.iter().take(64).any(|&byte| byte == 0) => {
            windows = pe::open(bytes)?;
            pe::load(&windows)
        }
        [0x7f, b'E', b'L', b'F', ..] => elf::load(bytes)?,
        [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] => mach::load(bytes)?,
        // A Java class has the same magic, then a version far above any count of architectures.
        [0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 1..=20, ..] => mach::load_universal(bytes)?,
        _ => return Ok(None),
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

    let mut sample = Sample::new(Source::Binary, &format!("{} {}", image.format, image.machine.name()), &features);
    sample.hashes =
        vec![hex::encode(Md5::digest(bytes)), hex::encode(Sha1::digest(bytes)), hex::encode(Sha256::digest(bytes))];
    sample.built = image.built.filter(|built| *built <= now && !flags.contains(&Flag::Installer));
    sample.flags = flags;
    sample.marks.extend(image.dump.then_some(Mark::Dump));
    sample.marks.extend(image.cut_short.then_some(Mark::CutShort));
    sample.reading = Some(READING);
    Ok(Some(sample))
}
