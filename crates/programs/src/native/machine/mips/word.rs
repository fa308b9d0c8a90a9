//! The fields of a MIPS instruction, its name and its text. Two fields name an instruction, so tables serve.

use Opcode::*;

use crate::native::{code::Flow, machine::effect::Register};

/// Declares an enum, and the table that gives each of its variants by number.
macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident, $table:ident: $($variant:ident)+) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum $name { $($variant),+ }
        const $table: [$name; 64] = [$($name::$variant),+];
    };
}

numbered! {
    /// The highest six bits.
    Opcode, OPCODES:
    Special Regimm J Jal Beq Bne Blez Bgtz Addi Addiu Slti Sltiu Andi Ori Xori Lui
    Cop0 Cop1 Cop2 Cop1x Beql Bnel Blezl Bgtzl Daddi Daddiu Ldl Ldr Special2 Jalx Msa Special3
    Lb Lh Lwl Lw Lbu Lhu Lwr Lwu Sb Sh Swl Sw Sdl Sdr Swr Cache
    Ll Lwc1 Lwc2 Pref Lld Ldc1 Ldc2 Ld Sc Swc1 Swc2 Pcrel Scd Sdc1 Sdc2 Sd
}
numbered! {
    /// The lowest six bits of [`Opcode::Special`].
    Function, FUNCTIONS:
    Sll Movci Srl Sra Sllv Lsa Srlv Srav Jr Jalr Movz Movn Syscall Break Sdbbp Sync
    Mfhi Mthi Mflo Mtlo Dsllv Dlsa Dsrlv Dsrav Mult Multu Div Divu Dmult Dmultu Ddiv Ddivu
    Add Addu Sub Subu And Or Xor Nor Reserved40 Reserved41 Slt Sltu Dadd Daddu Dsub Dsubu
    Tge Tgeu Tlt Tltu Teq Seleqz Tne Selnez Dsll Reserved57 Dsrl Dsra Dsll32 Reserved61 Dsrl32 Dsra32
}

const REGISTERS: &str =
    "zero at v0 v1 a0 a1 a2 a3 t0 t1 t2 t3 t4 t5 t6 t7 s0 s1 s2 s3 s4 s5 s6 s7 t8 t9 k0 k1 gp sp fp ra";
/// The `rs` field of a coprocessor's instruction is below this for moves and branches, and else a format of numbers.
const FIRST_FORMAT: Register = 16;
/// That field in a branch on a comparison of floats.
const FLOAT_BRANCH: Register = 8;

#[derive(Clone, Copy)]
pub struct Word(pub u32);

impl Word {
    pub fn opcode(self) -> Opcode {
        OPCODES[self.0 as usize >> 26]
    }

    pub fn function(self) -> Option<Function> {
        (self.opcode() == Special).then(|| FUNCTIONS[self.low_bits() as usize])
    }

    pub fn low_bits(self) -> u32 {
        self.0 & 63
    }

    /// `rs`, `rt` and `rd`.
    pub fn registers(self) -> [Register; 3] {
        [21, 16, 11].map(|shift| (self.0 >> shift & 31) as Register)
    }

    /// Logic takes its number without a sign.
    pub fn immediate(self) -> i64 {
        if matches!(self.opcode(), Andi | Ori | Xori) { (self.0 as u16).into() } else { (self.0 as i16).into() }
    }

    /// The field that names the instruction within its opcode, if one does.
    fn minor(self) -> Option<u32> {
        let [rs, rt, _] = self.registers();
        match self.opcode() {
            Regimm => Some(rt.into()),
            Cop0 | Cop1 | Cop2 if rs < FIRST_FORMAT => Some(64 + u32::from(rs)),
            Special | Special2 | Special3 | Cop0 | Cop1 | Cop2 | Cop1x => Some(self.low_bits()),
            _ => None,
        }
    }

    /// The linker turns `jalr $t9` into `bal`, and `jr $t9` into `b`, where the callee is near. Each pair counts as one
    /// instruction, so that a function's shape does not depend on what it was linked with.
    pub fn canonical(self) -> Self {
        const JALR_T9: u32 = 0x0320_f809;
        const JR_T9: u32 = 0x0320_0008;
        const BAL: u32 = 0x0411_0000;
        const B: u32 = 0x1000_0000;
        match self.0 {
            JR_T9 => Self(B),
            word if word & 0xffff_0000 == BAL => Self(JALR_T9),
            _ => self,
        }
    }

    /// A number that only the instructions of one name have.
    pub fn key(self) -> u32 {
        (self.opcode() as u32) << 8 | self.minor().unwrap_or(0)
    }

    pub fn name(self) -> String {
        let name = match (self.function(), self.minor()) {
            (Some(function), _) => format!("{function:?}"),
            (None, Some(minor)) => format!("{:?}.{minor}", self.opcode()),
            (None, None) => format!("{:?}", self.opcode()),
        };
        name.to_lowercase()
    }

    pub fn is_load(self) -> bool {
        matches!(self.opcode(), Lb | Lh | Lwl | Lw | Lbu | Lhu | Lwr | Lwu | Ldl | Ldr | Ll | Lld | Ld)
    }

    pub fn is_store(self) -> bool {
        matches!(self.opcode(), Sb | Sh | Swl | Sw | Sdl | Sdr | Swr | Sc | Scd | Sd)
    }

    pub fn is_arithmetic_with_number(self) -> bool {
        matches!(self.opcode(), Addi | Addiu | Slti | Sltiu | Andi | Ori | Xori | Daddi | Daddiu)
    }

    /// Where control goes after the next instruction, which runs first.
    pub fn flow(self, address: u64) -> (Flow, Option<u64>) {
        let ([rs, rt, _], next) = (self.registers(), address.wrapping_add(4));
        let near = Some(next.wrapping_add_signed(4 * self.immediate()));
        let far = Some(next & !0x0fff_ffff | u64::from(self.0 & 0x03ff_ffff) << 2);
        match (self.opcode(), self.function()) {
            (_, Some(Function::Jr)) => (Flow::Leave, None),
            (_, Some(Function::Jalr)) => (Flow::Call, None),
            (J, _) => (Flow::Leave, far),
            (Jal, _) => (Flow::Call, far),
            (Beq, _) if rs == rt => (Flow::Leave, near),
            (Beq | Bne | Blez | Bgtz | Beql | Bnel | Blezl | Bgtzl, _) => (Flow::Branch, near),
            // `bltz`, `bgez` and their likely forms, and then the same with a link.
            (Regimm, _) if matches!(rt, 0..=3) => (Flow::Branch, near),
            (Regimm, _) if matches!(rt, 16..=19) => (Flow::Call, near),
            (Cop1, _) if rs == FLOAT_BRANCH => (Flow::Branch, near),
            _ => (Flow::Next, None),
        }
    }

    pub fn text(self, address: u64) -> String {
        use Function::*;
        let [rs, rt, rd] =
            self.registers().map(|register| REGISTERS.split(' ').nth(register.into()).unwrap_or_default());
        let (number, target) = (self.immediate(), self.flow(address).1.unwrap_or(0));
        let operands = match (self.opcode(), self.function()) {
            (_, Some(Sll | Srl | Sra | Dsll | Dsrl | Dsra | Dsll32 | Dsrl32 | Dsra32)) => {
                format!("{rd}, {rt}, {}", self.0 >> 6 & 31)
            }
            (_, Some(Sllv | Srlv | Srav | Dsllv | Dsrlv | Dsrav)) => format!("{rd}, {rt}, {rs}"),
            (_, Some(Jr | Jalr | Mthi | Mtlo)) => rs.to_owned(),
            (_, Some(Mfhi | Mflo)) => rd.to_owned(),
            (_, Some(Mult | Multu | Div | Divu | Dmult | Dmultu | Ddiv | Ddivu)) => format!("{rs}, {rt}"),
            (
                _,
                Some(
                    Movz | Movn | Add | Addu | Sub | Subu | And | Or | Xor | Nor | Slt | Sltu | Dadd | Daddu | Dsub
                    | Dsubu,
                ),
            ) => {
                format!("{rd}, {rs}, {rt}")
            }
            (J | Jal, _) => format!("{target:#x}"),
            (Beq | Bne | Beql | Bnel, _) => format!("{rs}, {rt}, {target:#x}"),
            (Regimm | Blez | Bgtz | Blezl | Bgtzl, _) => format!("{rs}, {target:#x}"),
            (Andi | Ori | Xori, _) => format!("{rt}, {rs}, {number:#x}"),
            (Lui, _) => format!("{rt}, {:#x}", number as u16),
            _ if self.is_arithmetic_with_number() => format!("{rt}, {rs}, {number}"),
            _ if self.is_load() || self.is_store() => format!("{rt}, {number}({rs})"),
            _ => format!("({:08x})", self.0),
        };
        format!("{} {operands}", self.name())
    }
}
