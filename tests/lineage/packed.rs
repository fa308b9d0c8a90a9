//! Files that UPX has packed.

use stemma::sample::{Flag, Mark};

use super::{
    common::items,
    support::{program, run, sample, study},
};

const PAIRS: [(&str, &str); 5] = [
    ("pe32.exe", "pe32-nrv2b.exe"),
    ("pe64.dll", "pe64-lzma.dll"),
    ("x86-64.elf", "x86-64-nrv2e.elf"),
    ("x86-64.elf", "x86-64-lzma.elf"),
    ("mips.elf", "mips-nrv2d.elf"),
];

fn renamed(mut bytes: Vec<u8>) -> Vec<u8> {
    for at in memchr::memmem::find_iter(&bytes.clone(), b"UPX") {
        bytes[at..at + 3].copy_from_slice(b"abc");
    }
    bytes
}

#[test]
fn a_packed_file_reads_as_its_original_and_is_one_version_with_it() {
    for (original, packed) in PAIRS {
        let [original, bytes] = [original, packed].map(|name| program(&format!("upx/{name}")));
        for bytes in [bytes.clone(), renamed(bytes)] {
            let (plain, read) = (sample(&original), sample(&bytes));
            assert_eq!((&read.flags[..], &read.marks[..]), (&[][..], &[Mark::Unpacked][..]), "{packed}");
            assert_eq!(read.features.unpack().views, plain.features.unpack().views, "{packed}");
            assert_ne!(read.hashes, plain.hashes);
            let outcome = run(&mut study([items("packed", &bytes), items("plain", &original)]));
            assert_eq!((outcome.versions.len(), outcome.versions[0].name.as_str()), (1, "plain"), "{packed}");
            assert!(outcome.files[0].standing().contains("packed with UPX"));
        }
    }
}

#[test]
fn what_cannot_be_unpacked_stays_flagged() {
    for (_, packed) in PAIRS {
        let mut bytes = program(&format!("upx/{packed}"));
        bytes[1100..1164].iter_mut().for_each(|byte| *byte ^= 0x55);
        let read = sample(bytes);
        assert!(read.flags == [Flag::Packed] && !read.marks.contains(&Mark::Unpacked), "{packed}");
    }
}
