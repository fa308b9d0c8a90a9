//! The hashes by which programs find APIs without naming them.

use itertools::chain;

use crate::{image::memory::Memory, native::code::Routine};

const DJB2_START: u32 = 5381;
const FNV_START: u32 = 0x811c_9dc5;
const FNV_PRIME: u32 = 0x0100_0193;
const FNV_PRIME_INVERSE: u32 = FNV_PRIME.wrapping_pow(u32::MAX);
const FNV_64_START: u64 = 0xcbf2_9ce4_8422_2325;
const FNV_64_PRIME: u64 = 0x100_0000_01b3;
const CRC_POLYNOMIAL: u32 = 0xedb8_8320;
/// The first two entries of the table for that polynomial.
const CRC_TABLE: [u8; 8] = [0, 0, 0, 0, 0x96, 0x30, 0x07, 0x77];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Algorithm {
    Ror13,
    /// With the zero at the name's end.
    Ror13Ended,
    /// The same, plus that of the module's name in upper-case UTF-16.
    Ror13WithModule,
    Djb2,
    Djb2Xor,
    Fnv1,
    Fnv1a,
    /// Without the last multiplication, which a compiler may move into the constant.
    Fnv1aUnfinished,
    Fnv1a64,
    Crc32,
    /// Without the last inversion, which a compiler may also move into the constant.
    Crc32Inverted,
}

use Algorithm::*;

impl Algorithm {
    pub fn name(self) -> &'static str {
        match self {
            Ror13 | Ror13Ended | Ror13WithModule => "ROR-13",
            Djb2 | Djb2Xor => "djb2",
            Fnv1 => "FNV-1",
            Fnv1a | Fnv1aUnfinished | Fnv1a64 => "FNV-1a",
            Crc32 | Crc32Inverted => "CRC-32",
        }
    }

    /// Whether a function has the marks of one that computes it.
    pub fn is_in(self, routine: &Routine, memory: &Memory) -> bool {
        let has =
            |number: u64| routine.constants.contains(&number) || routine.long_numbers.iter().any(|it| it.1 == number);
        match self {
            Ror13 | Ror13Ended | Ror13WithModule => {
                (routine.signs.has_ror13 || (has(13) && has(19))) && routine.has_loop(&routine.blocks())
            }
            Djb2 | Djb2Xor => has(DJB2_START.into()),
            Fnv1 | Fnv1a | Fnv1aUnfinished => has(FNV_PRIME.into()) || has(FNV_START.into()),
            Fnv1a64 => has(FNV_64_PRIME) || has(FNV_64_START),
            Crc32 | Crc32Inverted => {
                let mut addresses = chain!(&routine.taken, &routine.accessed);
                has(CRC_POLYNOMIAL.into()) || addresses.any(|&address| memory.at(address).starts_with(&CRC_TABLE))
            }
        }
    }
}

/// The lowest 32 bits of each hash of a name. `module` is the hash of its module.
pub fn hashes(name: &[u8], module: u32) -> [(Algorithm, u32); 11] {
    let bytes = || name.iter().map(|&byte| u32::from(byte));
    let fnv1a = |start: u32, prime: u32| bytes().fold(start, |hash, byte| (hash ^ byte).wrapping_mul(prime));
    let (ror13, fnv, crc32) = (ror13(bytes()), fnv1a(FNV_START, FNV_PRIME), crc32fast::hash(name));
    [
        (Ror13, ror13),
        (Ror13Ended, ror13.rotate_right(13)),
        (Ror13WithModule, ror13.rotate_right(13).wrapping_add(module)),
        (Djb2, bytes().fold(DJB2_START, |hash, byte| hash.wrapping_mul(33).wrapping_add(byte))),
        (Djb2Xor, bytes().fold(DJB2_START, |hash, byte| hash.wrapping_mul(33) ^ byte)),
        (Fnv1, bytes().fold(FNV_START, |hash, byte| hash.wrapping_mul(FNV_PRIME) ^ byte)),
        (Fnv1a, fnv),
        (Fnv1aUnfinished, fnv.wrapping_mul(FNV_PRIME_INVERSE)),
        (Fnv1a64, fnv1a(FNV_64_START as u32, FNV_64_PRIME as u32)),
        (Crc32, crc32),
        (Crc32Inverted, !crc32),
    ]
}

/// What some shellcode adds to the hash of each name in a module.
pub fn of_module(name: &str) -> u32 {
    ror13(name.to_uppercase().bytes().chain([0]).flat_map(|byte| [byte.into(), 0]))
}

fn ror13(bytes: impl Iterator<Item = u32>) -> u32 {
    bytes.fold(0, |hash, byte| hash.rotate_right(13).wrapping_add(byte))
}
