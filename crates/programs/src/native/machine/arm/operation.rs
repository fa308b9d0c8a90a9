//! The name and the immediate of an ARM or Thumb instruction. Rare and vector ones are named by their group.
//!
//! yaxpeax-arm does not serve here: it panics on some words of real Thumb code, and lacks the vector instructions.

/// The bits that matter, their values, and the name. The first entry that fits holds.
type Table = &'static [(u32, u32, &'static str)];

#[rustfmt::skip]
const ARM: Table = &[
    (0xfe00_0000, 0xfa00_0000, "blx"), (0xf000_0000, 0xf000_0000, "neon"), (0x0f00_00f0, 0x0000_0090, "mul"),
    (0x0f00_00f0, 0x0100_0090, "ldrex"), (0x0e10_00f0, 0x0000_00b0, "strh"), (0x0e10_00f0, 0x0000_00d0, "ldrd"),
    (0x0e10_00f0, 0x0000_00f0, "strd"), (0x0e00_0090, 0x0000_0090, "ldrh"), (0x0ff0_00f0, 0x0120_0010, "bx"),
    (0x0ff0_00f0, 0x0120_0030, "blx"), (0x0ff0_0000, 0x0300_0000, "movw"), (0x0ff0_0000, 0x0340_0000, "movt"),
    (0x0d90_0000, 0x0100_0000, "misc"), (0x0e00_0010, 0x0600_0010, "media"), (0x0c50_0000, 0x0400_0000, "str"),
    (0x0c50_0000, 0x0410_0000, "ldr"), (0x0c50_0000, 0x0440_0000, "strb"), (0x0c50_0000, 0x0450_0000, "ldrb"),
    (0x0fff_0000, 0x092d_0000, "push"), (0x0fff_0000, 0x08bd_0000, "pop"), (0x0e10_0000, 0x0800_0000, "stm"),
    (0x0e10_0000, 0x0810_0000, "ldm"), (0xff00_0000, 0xea00_0000, "b"), (0x0f00_0000, 0x0a00_0000, "bcc"),
    (0x0f00_0000, 0x0b00_0000, "bl"), (0x0f00_0000, 0x0f00_0000, "svc"), (0x0e10_0000, 0x0c00_0000, "vstr"),
    (0x0e10_0000, 0x0c10_0000, "vldr"), (0x0f00_0000, 0x0e00_0000, "vfp"),
];
/// By bits 21 to 24 of any other instruction.
const ARM_DATA: &str = "and eor sub rsb add adc sbc rsc tst teq cmp cmn orr mov bic mvn";

#[rustfmt::skip]
const THUMB: Table = &[
    (0xf800, 0x0000, "lsl"), (0xf800, 0x0800, "lsr"), (0xf800, 0x1000, "asr"), (0xfa00, 0x1800, "add"),
    (0xfa00, 0x1a00, "sub"), (0xf800, 0x2000, "mov"), (0xf800, 0x2800, "cmp"), (0xf800, 0x3000, "add"),
    (0xf800, 0x3800, "sub"), (0xff00, 0x4400, "add"), (0xff00, 0x4500, "cmp"), (0xff00, 0x4600, "mov"),
    (0xff80, 0x4700, "bx"), (0xff80, 0x4780, "blx"), (0xf800, 0x4800, "ldr"), (0xfe00, 0x5000, "str"),
    (0xfe00, 0x5200, "strh"), (0xfe00, 0x5400, "strb"), (0xfe00, 0x5800, "ldr"), (0xfa00, 0x5a00, "ldrh"),
    (0xf000, 0x5000, "ldrb"), (0xf800, 0x6000, "str"), (0xf800, 0x6800, "ldr"), (0xf800, 0x7000, "strb"),
    (0xf800, 0x7800, "ldrb"), (0xf800, 0x8000, "strh"), (0xf800, 0x8800, "ldrh"), (0xf800, 0x9000, "str"),
    (0xf800, 0x9800, "ldr"), (0xf000, 0xa000, "add"), (0xff80, 0xb000, "add"), (0xff80, 0xb080, "sub"),
    (0xfd00, 0xb100, "cbz"), (0xfd00, 0xb900, "cbnz"), (0xfe00, 0xb400, "push"), (0xfe00, 0xbc00, "pop"),
    (0xff00, 0xbf00, "it"), (0xf000, 0xb000, "media"), (0xf800, 0xc000, "stm"), (0xf800, 0xc800, "ldm"),
    (0xfe00, 0xde00, "svc"), (0xf000, 0xd000, "bcc"), (0xf800, 0xe000, "b"),
];
/// By bits 6 to 9 of any other halfword.
const THUMB_DATA: &str = "and eor lsl lsr asr adc sbc ror tst rsb cmp cmn orr mul bic mvn";

#[rustfmt::skip]
const WIDE: Table = &[
    (0xffff_0000, 0xe92d_0000, "push"), (0xffff_0000, 0xe8bd_0000, "pop"), (0xfe50_0000, 0xe800_0000, "stm"),
    (0xfe50_0000, 0xe810_0000, "ldm"), (0xfff0_ffe0, 0xe8d0_f000, "tb"), (0xff60_0000, 0xe840_0000, "ldrex"),
    (0xfe50_0000, 0xe840_0000, "strd"), (0xfe50_0000, 0xe850_0000, "ldrd"), (0xfe10_0000, 0xec00_0000, "vstr"),
    (0xfe10_0000, 0xec10_0000, "vldr"), (0xef00_0000, 0xef00_0000, "neon"), (0xec00_0000, 0xec00_0000, "vfp"),
    (0xfb80_d000, 0xf380_8000, "misc"), (0xf800_d000, 0xf000_8000, "bcc"), (0xf800_d000, 0xf000_9000, "b"),
    (0xf800_d000, 0xf000_c000, "blx"), (0xf800_d000, 0xf000_d000, "bl"), (0xfbf0_0000, 0xf200_0000, "add"),
    (0xfbf0_0000, 0xf2a0_0000, "sub"), (0xfbf0_0000, 0xf240_0000, "movw"), (0xfbf0_0000, 0xf2c0_0000, "movt"),
    (0xfa00_0000, 0xf200_0000, "media"), (0xff10_0000, 0xf900_0000, "neon"), (0xfe70_0000, 0xf800_0000, "strb"),
    (0xfe70_0000, 0xf820_0000, "strh"), (0xfe10_0000, 0xf800_0000, "str"), (0xfe70_0000, 0xf810_0000, "ldrb"),
    (0xfe70_0000, 0xf830_0000, "ldrh"), (0xfe10_0000, 0xf810_0000, "ldr"), (0xff00_0000, 0xfa00_0000, "media"),
    (0xff00_0000, 0xfb00_0000, "mul"), (0xe1ef_0000, 0xe04f_0000, "mov"), (0xe1ef_0000, 0xe06f_0000, "mvn"),
    (0xe1f0_0f00, 0xe010_0f00, "tst"), (0xe1f0_0f00, 0xe110_0f00, "cmn"), (0xe1f0_0f00, 0xe1b0_0f00, "cmp"),
];
/// By bits 21 to 24 of any other pair of halfwords.
const WIDE_DATA: &str = "and bic orr orn eor udf media udf add udf adc sbc udf sub rsb udf";

const SP: u32 = 13;

/// The name, and the immediate of arithmetic on anything but the stack pointer or the program counter.
pub(super) fn of(word: u32, is_thumb: bool) -> (&'static str, Option<u32>) {
    let (table, data, shift) = match word >> 16 {
        _ if !is_thumb => (ARM, ARM_DATA, 21),
        0 => (THUMB, THUMB_DATA, 6),
        _ => (WIDE, WIDE_DATA, 21),
    };
    let listed = table.iter().find(|(mask, bits, _)| word & mask == *bits).map(|entry| entry.2);
    let name = listed.or_else(|| data.split(' ').nth(word as usize >> shift & 15)).unwrap_or_default();
    let is_plain = matches!(name, "mov" | "mvn") || word >> 16 & 15 < SP;
    let immediate = match word >> 16 {
        _ if !is_thumb => (listed.is_none() && word >> 25 & 1 == 1).then(|| (word & 0xff).rotate_right(word >> 7 & 30)),
        0 => (word >> 13 == 1).then_some(word & 0xff),
        _ => {
            (word & 0xfa00_8000 == 0xf000_0000).then(|| expanded(word >> 15 & 0x800 | word >> 4 & 0x700 | word & 0xff))
        }
    };
    (name, immediate.filter(|_| is_plain))
}

/// Thumb's twelve bits stand for a byte that is repeated or rotated.
fn expanded(bits: u32) -> u32 {
    match [1, 0x0001_0001, 0x0100_0100, 0x0101_0101].get(bits as usize >> 8) {
        Some(pattern) => (bits & 0xff) * pattern,
        None => (bits & 0x7f | 0x80).rotate_right(bits >> 7),
    }
}
