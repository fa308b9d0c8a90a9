//! Recognises files whose code is not the program's own.

use memchr::memmem;
use stemma_evidence::Flag;

use super::{Image, Processor, Role, clipped};

/// How the names of packers' and protectors' sections begin, in lower case.
const PACKER_SECTIONS: [&str; 12] =
    ["upx", ".upx", ".aspack", ".mpress", ".petite", ".nsp", ".vmp", ".themida", ".winlice", ".enigma", "pec2", ".mew"];
/// What installers and self-extractors write at the head of their payload.
const PAYLOAD_MARKS: [&[u8]; 9] = [
    b"NullsoftInst",
    b"Inno Setup",
    b"zlb\x1a",
    b"InstallShield",
    b"ISSetupStream",
    b"7z\xbc\xaf\x27\x1c",
    b"Rar!\x1a\x07",
    b"MSCF\0\0\0\0",
    b"PK\x03\x04",
];
/// Marks that may lie anywhere, of tools that put their own program before the author's.
const BUNDLE_MARKS: [&[u8]; 17] = [
    b"Inno Setup Setup Data (",
    // WiX bundles and Advanced Installer.
    b".wixburn",
    b"ADVINSTSFX",
    // AutoIt and AutoHotkey.
    b"AU3!EA05",
    b"AU3!EA06",
    b"name=\"AutoHotkey\"",
    // PyInstaller, py2exe, cx_Freeze and Nuitka.
    b"MEI\x0c\x0b\x0a\x0b\x0e",
    b"PYTHONSCRIPT\0",
    b"Unable to calculate directory of executable!",
    b"NUITKA_ONEFILE_PARENT",
    // Node's single executables, pkg, nexe, Deno and Bun.
    b"NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2:1",
    b"PRELUDE_POSITION",
    b"<nexe~~sentinel>",
    b"d3n0l4nd",
    b"\n---- Bun! ----\n",
    // Perl's PAR, and shc.
    b"\nPAR.pm\n",
    b"E: neither argv[0] nor $_ works.",
];
/// How the file system starts that follows an AppImage's runtime.
const SQUASHFS: &[u8] = b"hsqs";
/// How far into the overlay, and into the file, the marks of a payload and of UPX are looked for.
const PAYLOAD_MARK_REACH: u64 = 4096;
const UPX_MARK_REACH: u64 = 1024;
/// In bits a byte. Most machine code stays under 7, and compressed or encrypted bytes come close to 8.
const PACKED_ENTROPY: f64 = 7.2;
/// The same for code of 16-bit instructions, which wastes few bits. SuperH's reaches 7.3.
const PACKED_DENSE_ENTROPY: f64 = 7.6;

pub fn of(image: &Image) -> Vec<Flag> {
    let is_installer = is_installer(image);
    let is_packed = has_packer_marks(image) || image.hollow || (!is_installer && is_scrambled(image));
    let flags = [(is_packed, Flag::Packed), (image.managed, Flag::DotNet), (is_installer, Flag::Installer)];
    flags.into_iter().filter_map(|(is_raised, flag)| is_raised.then_some(flag)).collect()
}

fn holds_any(bytes: &[u8], marks: &[&[u8]]) -> bool {
    marks.iter().any(|mark| memmem::find(bytes, mark).is_some())
}

fn is_installer(image: &Image) -> bool {
    let mut payloads = image.regions(Role::Overlay).map(|overlay| clipped(overlay.bytes, 0, PAYLOAD_MARK_REACH));
    holds_any(image.file, &BUNDLE_MARKS)
        || image.regions(Role::Trailer).any(|trailer| trailer.bytes.starts_with(SQUASHFS))
        || payloads.any(|head| holds_any(head, &PAYLOAD_MARKS))
}

fn has_packer_marks(image: &Image) -> bool {
    let mut names = image.regions.iter().map(|region| region.name.to_lowercase());
    let is_named = names.any(|name| PACKER_SECTIONS.iter().any(|prefix| name.starts_with(prefix)));
    // The marks stay in memory after the packer has unpacked the program.
    !image.dump && (is_named || holds_any(clipped(image.file, 0, UPX_MARK_REACH), &[b"UPX!"]))
}

/// Whether most code is compressed, or is a crypter's plain stub beside data that dwarfs it. The overlay does not
/// count, as anyone can append random bytes to a program.
fn is_scrambled(image: &Image) -> bool {
    let scrambled_size = |role, threshold| -> u64 {
        let scrambled = image.regions(role).filter(|region| entropy(region.bytes) > threshold);
        scrambled.map(|region| region.bytes.len() as u64).sum()
    };
    let code_threshold = match image.processor {
        Processor::SuperH | Processor::Arm | Processor::RiscV | Processor::Unknown => PACKED_DENSE_ENTROPY,
        _ => PACKED_ENTROPY,
    };
    let code: u64 = image.regions(Role::Code).map(|region| region.bytes.len() as u64).sum();
    2 * scrambled_size(Role::Code, code_threshold) > code || scrambled_size(Role::Data, PACKED_ENTROPY) > 4 * code
}

/// Whether some bytes look compressed or encrypted.
pub fn is_opaque(bytes: &[u8]) -> bool {
    entropy(bytes) > PACKED_ENTROPY
}

pub(super) fn entropy(bytes: &[u8]) -> f64 {
    let mut counts = [0_u32; 256];
    bytes.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    let shares = counts.iter().filter(|&&count| count > 0).map(|&count| f64::from(count) / bytes.len() as f64);
    shares.map(|share| -share * libm::log2(share)).sum()
}
