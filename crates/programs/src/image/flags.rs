//! Recognises files whose code is not the program's own.

use memchr::memmem;
use stemma_evidence::Flag;

use super::{Image, Role};

/// How the names of packers' and protectors' sections begin, in lower case.
const PACKER_SECTIONS: [&str; 12] =
    ["upx", ".upx", ".aspack", ".mpress", ".petite", ".nsp", ".vmp", ".themida", ".winlice", ".enigma", "pec2", ".mew"];
/// What installers and self-extractors write at the head of their payload.
const PAYLOAD_MARKS: [&[u8]; 8] = [
    b"NullsoftInst",
    b"Inno Setup",
    b"zlb\x1a",
    b"InstallShield",
    b"7z\xbc\xaf\x27\x1c",
    b"Rar!\x1a\x07",
    b"MSCF\0\0\0\0",
    b"PK\x03\x04",
];
/// Marks of Inno Setup's loader, AutoIt and PyInstaller, which may lie anywhere.
const BUNDLE_MARKS: [&[u8]; 3] = [b"Inno Setup Setup Data (", b"AU3!EA06", b"MEI\x0c\x0b\x0a\x0b\x0e"];
/// In bits a byte. Machine code stays under 7, and compressed or encrypted bytes come close to 8.
const PACKED_ENTROPY: f64 = 7.2;

pub fn of(image: &Image, file: &[u8]) -> Vec<Flag> {
    let holds =
        |bytes: &[u8], within: usize, mark: &[u8]| memmem::find(&bytes[..bytes.len().min(within)], mark).is_some();
    let installer = BUNDLE_MARKS.iter().any(|mark| holds(file, usize::MAX, mark))
        || image
            .regions(Role::Overlay)
            .any(|overlay| PAYLOAD_MARKS.iter().any(|mark| holds(overlay.bytes, 4096, mark)));

    let named = image.regions.iter().any(|region| {
        let name = region.name.to_lowercase();
        PACKER_SECTIONS.iter().any(|prefix| name.starts_with(prefix))
    });
    let size = |role, scrambled_only: bool| -> usize {
        let regions = image.regions(role).filter(|region| !scrambled_only || entropy(region.bytes) > PACKED_ENTROPY);
        regions.map(|region| region.bytes.len()).sum()
    };
    let code = size(Role::Code, false);
    // A crypter keeps a plain stub, and the program as data that dwarfs it.
    let payload = size(Role::Data, true) + size(Role::Overlay, true);
    let scrambled = 2 * size(Role::Code, true) > code || payload > 4 * code;
    // A packer's marks stay in memory after it has unpacked the program.
    let marked = !image.dump && (named || holds(file, 1024, b"UPX!"));
    let packed = marked || image.hollow || (scrambled && !installer);

    let flags = [(packed, Flag::Packed), (image.managed, Flag::DotNet), (installer, Flag::Installer)];
    flags.into_iter().filter_map(|(raised, flag)| raised.then_some(flag)).collect()
}

fn entropy(bytes: &[u8]) -> f64 {
    let mut counts = [0_u32; 256];
    bytes.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
    let shares = counts.iter().filter(|&&count| count > 0).map(|&count| f64::from(count) / bytes.len() as f64);
    shares.map(|share| -share * libm::log2(share)).sum()
}
