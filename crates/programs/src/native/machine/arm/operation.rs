//! Which operation an ARM or Thumb instruction is. Rare and vector ones are known by their group.
//!
//! yaxpeax-arm does not serve here: it panics on some words of real Thumb code, and lacks the vector instructions.

use Operation::*;

/// Each is named as an assembler does, but `Bcc` is any conditional branch, and `Media`, `Misc`, `Neon` and `Vfp` are
/// groups. A load also stands for its signed form.
#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    Adc, Add, And, Asr, Bic, Cmn, Cmp, Eor, Lsl, Lsr, Mov, Movt, Movw, Mul, Mvn, Orn, Orr, Ror, Rsb, Rsc, Sbc, Sub, Teq,
    Tst, Ldm, Ldr, Ldrb, Ldrd, Ldrex, Ldrh, Pop, Push, Stm, Str, Strb, Strd, Strh, Vldr, Vstr,
    B, Bcc, Bl, Blx, Bx, Cbnz, Cbz, It, Svc, Tb, Udf, Media, Misc, Neon, Vfp,
}

/// The three ways in which instructions are written.
#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Arm,
    /// One halfword of Thumb.
    Narrow,
    /// Two, the first in the upper bits.
    Wide,
}

/// The bits that matter, their values, and the operation. The first entry that fits holds.
type Table = &'static [(u32, u32, Operation)];

#[rustfmt::skip]
const ARM: Table = &[
    (0xfe00_0000, 0xfa00_0000, Blx), (0xf000_0000, 0xf000_0000, Neon), (0x0f00_00f0, 0x0000_0090, Mul),
    (0x0f00_00f0, 0x0100_0090, Ldrex), (0x0e10_00f0, 0x0000_00b0, Strh), (0x0e10_00f0, 0x0000_00d0, Ldrd),
    (0x0e10_00f0, 0x0000_00f0, Strd), (0x0e10_00f0, 0x0010_00d0, Ldrb), (0x0e00_0090, 0x0000_0090, Ldrh),
    (0x0ff0_00f0, 0x0120_0010, Bx), (0x0ff0_00f0, 0x0120_0030, Blx), (0x0ff0_0000, 0x0300_0000, Movw),
    (0x0ff0_0000, 0x0340_0000, Movt), (0x0d90_0000, 0x0100_0000, Misc), (0x0ff0_00f0, 0x07f0_00f0, Udf),
    (0x0e00_0010, 0x0600_0010, Media), (0x0c50_0000, 0x0400_0000, Str), (0x0c50_0000, 0x0410_0000, Ldr),
    (0x0c50_0000, 0x0440_0000, Strb), (0x0c50_0000, 0x0450_0000, Ldrb), (0x0fff_0000, 0x092d_0000, Push),
    (0x0fff_0000, 0x08bd_0000, Pop), (0x0e10_0000, 0x0800_0000, Stm), (0x0e10_0000, 0x0810_0000, Ldm),
    (0xff00_0000, 0xea00_0000, B), (0x0f00_0000, 0x0a00_0000, Bcc), (0x0f00_0000, 0x0b00_0000, Bl),
    (0x0f00_0000, 0x0f00_0000, Svc), (0x0fe0_0000, 0x0c40_0000, Vfp), (0x0e10_0000, 0x0c00_0000, Vstr),
    (0x0e10_0000, 0x0c10_0000, Vldr), (0x0f00_0000, 0x0e00_0000, Vfp),
];
/// By bits 21 to 24 of any other instruction.
const ARM_DATA: [Operation; 16] = [And, Eor, Sub, Rsb, Add, Adc, Sbc, Rsc, Tst, Teq, Cmp, Cmn, Orr, Mov, Bic, Mvn];

#[rustfmt::skip]
const NARROW: Table = &[
    (0xffc0, 0x0000, Mov), (0xf800, 0x0000, Lsl), (0xf800, 0x0800, Lsr), (0xf800, 0x1000, Asr), (0xfa00, 0x1800, Add),
    (0xfa00, 0x1a00, Sub), (0xf800, 0x2000, Mov), (0xf800, 0x2800, Cmp), (0xf800, 0x3000, Add), (0xf800, 0x3800, Sub),
    (0xff00, 0x4400, Add), (0xff00, 0x4500, Cmp), (0xff00, 0x4600, Mov), (0xff80, 0x4700, Bx), (0xff80, 0x4780, Blx),
    (0xf800, 0x4800, Ldr), (0xfe00, 0x5000, Str), (0xfe00, 0x5200, Strh), (0xfe00, 0x5400, Strb), (0xfe00, 0x5800, Ldr),
    (0xfa00, 0x5a00, Ldrh), (0xf000, 0x5000, Ldrb), (0xf800, 0x6000, Str), (0xf800, 0x6800, Ldr), (0xf800, 0x7000, Strb),
    (0xf800, 0x7800, Ldrb), (0xf800, 0x8000, Strh), (0xf800, 0x8800, Ldrh), (0xf800, 0x9000, Str), (0xf800, 0x9800, Ldr),
    (0xf000, 0xa000, Add), (0xff80, 0xb000, Add), (0xff80, 0xb080, Sub), (0xfd00, 0xb100, Cbz), (0xfd00, 0xb900, Cbnz),
    (0xfe00, 0xb400, Push), (0xfe00, 0xbc00, Pop), (0xff0f, 0xbf00, Misc), (0xff00, 0xbf00, It), (0xf000, 0xb000, Media),
    (0xf800, 0xc000, Stm), (0xf800, 0xc800, Ldm), (0xff00, 0xde00, Udf), (0xff00, 0xdf00, Svc), (0xf000, 0xd000, Bcc),
    (0xf800, 0xe000, B),
];
/// By bits 6 to 9 of any other halfword.
const NARROW_DATA: [Operation; 16] = [And, Eor, Lsl, Lsr, Asr, Adc, Sbc, Ror, Tst, Rsb, Cmp, Cmn, Orr, Mul, Bic, Mvn];

#[rustfmt::skip]
const WIDE: Table = &[
    (0xffff_0000, 0xe92d_0000, Push), (0xffff_0000, 0xe8bd_0000, Pop), (0xfe50_0000, 0xe800_0000, Stm),
    (0xfe50_0000, 0xe810_0000, Ldm), (0xfff0_ffe0, 0xe8d0_f000, Tb), (0xff60_0000, 0xe840_0000, Ldrex),
    (0xfe50_0000, 0xe840_0000, Strd), (0xfe50_0000, 0xe850_0000, Ldrd), (0xefe0_0000, 0xec40_0000, Vfp),
    (0xfe10_0000, 0xec00_0000, Vstr), (0xfe10_0000, 0xec10_0000, Vldr), (0xef00_0000, 0xef00_0000, Neon),
    (0xec00_0000, 0xec00_0000, Vfp), (0xfff0_f000, 0xf7f0_a000, Udf), (0xfb80_d000, 0xf380_8000, Misc),
    (0xf800_d000, 0xf000_8000, Bcc), (0xf800_d000, 0xf000_9000, B), (0xf800_d000, 0xf000_c000, Blx),
    (0xf800_d000, 0xf000_d000, Bl), (0xfbf0_0000, 0xf200_0000, Add), (0xfbf0_0000, 0xf2a0_0000, Sub),
    (0xfbf0_0000, 0xf240_0000, Movw), (0xfbf0_0000, 0xf2c0_0000, Movt), (0xfa00_0000, 0xf200_0000, Media),
    (0xff10_0000, 0xf900_0000, Neon), (0xfe70_0000, 0xf800_0000, Strb), (0xfe70_0000, 0xf820_0000, Strh),
    (0xfe10_0000, 0xf800_0000, Str), (0xfe50_f000, 0xf810_f000, Misc), (0xfe70_0000, 0xf810_0000, Ldrb),
    (0xfe70_0000, 0xf830_0000, Ldrh), (0xfe10_0000, 0xf810_0000, Ldr), (0xff00_0000, 0xfa00_0000, Media),
    (0xff00_0000, 0xfb00_0000, Mul), (0xe1ef_0000, 0xe04f_0000, Mov), (0xe1ef_0000, 0xe06f_0000, Mvn),
    (0xe1f0_0f00, 0xe010_0f00, Tst), (0xe1f0_0f00, 0xe090_0f00, Teq), (0xe1f0_0f00, 0xe110_0f00, Cmn),
    (0xe1f0_0f00, 0xe1b0_0f00, Cmp),
];
/// By bits 21 to 24 of any other pair of halfwords.
const WIDE_DATA: [Operation; 16] =
    [And, Bic, Orr, Orn, Eor, Misc, Media, Misc, Add, Misc, Adc, Sbc, Misc, Sub, Rsb, Misc];

impl Operation {
    pub fn of(word: u32, encoding: Encoding) -> Self {
        let (table, data, shift) = match encoding {
            Encoding::Arm => (ARM, ARM_DATA, 21),
            Encoding::Narrow => (NARROW, NARROW_DATA, 6),
            Encoding::Wide => (WIDE, WIDE_DATA, 21),
        };
        let listed = table.iter().find(|(mask, bits, _)| word & mask == *bits);
        listed.map_or(data[word as usize >> shift & 15], |(_, _, operation)| *operation)
    }

    pub fn is_comparison(self) -> bool {
        matches!(self, Cmp | Cmn | Tst | Teq)
    }

    /// Whether it stores the registers that it names.
    pub fn is_store(self) -> bool {
        matches!(self, Str | Strb | Strh | Strd | Stm | Push | Vstr)
    }

    /// Whether it loads or stores at one address.
    pub fn is_access(self) -> bool {
        matches!(self, Ldr | Ldrb | Ldrh | Ldrd | Str | Strb | Strh | Strd | Vldr | Vstr)
    }
}
