//! Decodes MIPS, of 32 and 64 bits and either byte order. Two fields name an instruction, so a table serves.

use crate::{
    image::memory::{LOWEST_FIXED_BASE, Memory},
    native::code::{Flow, Instruction, Mention, Mnemonics},
};

/// By the opcode.
const PRIMARY: &str = "special regimm j jal beq bne blez bgtz addi addiu slti sltiu andi ori xori lui cop0 cop1 cop2 \
    cop1x beql bnel blezl bgtzl daddi daddiu ldl ldr special2 jalx msa special3 lb lh lwl lw lbu lhu lwr lwu sb sh swl \
    sw sdl sdr swr cache ll lwc1 lwc2 pref lld ldc1 ldc2 ld sc swc1 swc2 pcrel scd sdc1 sdc2 sd";
/// By the function field of `special`.
const SPECIAL: &str = "sll movci srl sra sllv lsa srlv srav jr jalr movz movn syscall break sdbbp sync mfhi mthi mflo \
    mtlo dsllv dlsa dsrlv dsrav mult multu div divu dmult dmultu ddiv ddivu add addu sub subu and or xor nor - - slt \
    sltu dadd daddu dsub dsubu tge tgeu tlt tltu teq seleqz tne selnez dsll - dsrl dsra dsll32 - dsrl32 dsra32";

const REGISTERS: &str =
    "zero at v0 v1 a0 a1 a2 a3 t0 t1 t2 t3 t4 t5 t6 t7 s0 s1 s2 s3 s4 s5 s6 s7 t8 t9 k0 k1 gp sp fp ra";

const T9: usize = 25;
const GP: usize = 28;
const SP: usize = 29;
/// `$gp` points this far into the global offset table, so that signed offsets reach more of it.
const GP_BIAS: u64 = 0x7ff0;

#[derive(Clone, Copy)]
struct Word(u32);

impl Word {
    fn opcode(self) -> usize {
        self.0 as usize >> 26
    }

    fn function(self) -> usize {
        self.0 as usize & 63
    }

    /// `rs`, `rt` and `rd`.
    fn registers(self) -> [usize; 3] {
        [21, 16, 11].map(|shift| self.0 as usize >> shift & 31)
    }

    fn immediate(self) -> i64 {
        (self.0 as i16).into()
    }

    /// The field that names the instruction within its opcode, if one does.
    fn minor(self) -> Option<usize> {
        let [rs, rt, _] = self.registers();
        match self.opcode() {
            0 | 19 | 28 | 31 => Some(self.function()),
            1 => Some(rt),
            16..=18 => Some(if rs < 16 { 64 + rs } else { self.function() }),
            _ => None,
        }
    }

    fn name(self) -> String {
        let nth = |table: &'static str, index| table.split(' ').nth(index).unwrap_or_default();
        match (self.opcode(), self.minor()) {
            (0, _) => nth(SPECIAL, self.function()).to_owned(),
            (opcode, Some(minor)) => format!("{}.{minor}", nth(PRIMARY, opcode)),
            (opcode, None) => nth(PRIMARY, opcode).to_owned(),
        }
    }

    fn flow(self, address: u64) -> (Flow, Option<u64>) {
        let ([rs, rt, _], next) = (self.registers(), address.wrapping_add(4));
        let near = Some(next.wrapping_add_signed(4 * self.immediate()));
        let far = Some(next & !0x0fff_ffff | u64::from(self.0 & 0x03ff_ffff) << 2);
        match (self.opcode(), self.minor()) {
            (0, Some(8)) => (Flow::Leave, None),
            (0, Some(9)) => (Flow::Call, None),
            (1, Some(16..=19)) => (Flow::Call, near),
            (2, _) => (Flow::Leave, far),
            (3, _) => (Flow::Call, far),
            (4, _) if rs == rt => (Flow::Leave, near),
            (1, Some(0..=3)) | (4..=7 | 20..=23, _) | (17, Some(72)) => (Flow::Branch, near),
            _ => (Flow::Next, None),
        }
    }
}

#[derive(Clone, Copy)]
enum Value {
    /// The upper part of an address or a number.
    Upper(u64),
    /// What an entry of the global offset table holds: a function, an object, or the page of a local one.
    Entry(u64),
}

struct Sweep<'a> {
    memory: &'a Memory<'a>,
    registers: [Option<Value>; 32],
}

pub(super) fn decode(
    memory: &Memory,
    bytes: &[u8],
    start: u64,
    mnemonics: &mut Mnemonics,
    code: &mut Vec<Instruction>,
) {
    let words = bytes.chunks_exact(4).filter_map(|word| memory.image.number(word, 4)).map(|word| Word(word as u32));
    let mut sweep = Sweep { memory, registers: [None; 32] };
    let (mut pending, mut has_left) = (None::<Instruction>, true);
    for (word, address) in words.zip((start..u64::MAX).step_by(4)) {
        let mut instruction = (word.0 != 0).then(|| sweep.step(word, address, mnemonics));
        match (pending.take(), &mut instruction) {
            // The instruction after a branch runs before the branch is taken, so the two change places.
            (Some(mut branch), slot) => {
                if let Some(slot) = slot.take() {
                    code.push(Instruction { address: branch.address, flow: Flow::Next, opens: false, ..slot });
                    branch.address = address;
                }
                has_left = branch.flow == Flow::Leave;
                code.push(branch);
            }
            (None, Some(next)) => {
                next.opens &= std::mem::take(&mut has_left);
                if next.flow == Flow::Next { code.extend(instruction) } else { pending = instruction }
            }
            (None, None) => {}
        }
    }
    code.extend(pending);
}

/// Where an instruction lay before it changed places with a delay slot, and its text.
pub(super) fn spell(memory: &Memory, instruction: &Instruction) -> (u64, String) {
    let word = |address: u64| Word(memory.image.number(memory.at(address), 4).unwrap_or(0) as u32);
    let lies_at_branch = word(instruction.address).flow(0).0 != Flow::Next;
    let address = match (lies_at_branch, instruction.flow != Flow::Next) {
        (true, false) => instruction.address.wrapping_add(4),
        (false, true) => instruction.address.wrapping_sub(4),
        _ => instruction.address,
    };
    let word = word(address);
    let [rs, rt, rd] = word.registers().map(|register| REGISTERS.split(' ').nth(register).unwrap_or_default());
    let (number, target) = (word.immediate(), word.flow(address).1.unwrap_or(0));
    let operands = match (word.opcode(), word.function()) {
        (0, 0 | 2 | 3 | 56..) => format!("{rd}, {rt}, {}", word.0 >> 6 & 31),
        (0, 4..=7 | 20..=23) => format!("{rd}, {rt}, {rs}"),
        (0, 8 | 9 | 17 | 19) => rs.to_owned(),
        (0, 16 | 18) => rd.to_owned(),
        (0, 24..=31) => format!("{rs}, {rt}"),
        (0, 10 | 11 | 32..=47) => format!("{rd}, {rs}, {rt}"),
        (2 | 3, _) => format!("{target:#x}"),
        (4 | 5 | 20 | 21, _) => format!("{rs}, {rt}, {target:#x}"),
        (1 | 6 | 7 | 22 | 23, _) => format!("{rs}, {target:#x}"),
        (8..=11 | 24 | 25, _) => format!("{rt}, {rs}, {number}"),
        (12..=14, _) => format!("{rt}, {rs}, {:#x}", word.0 & 0xffff),
        (15, _) => format!("{rt}, {:#x}", word.0 & 0xffff),
        (26 | 27 | 32..=46 | 48 | 52 | 55 | 56 | 60 | 63, _) => format!("{rt}, {number}({rs})"),
        _ => format!("({:08x})", word.0),
    };
    (address, format!("{} {operands}", word.name()))
}

impl Sweep<'_> {
    fn step(&mut self, word: Word, address: u64, mnemonics: &mut Mnemonics) -> Instruction {
        let (image, [rs, rt, rd], offset) = (self.memory.image, word.registers(), word.immediate());
        let (flow, mut target) = word.flow(address);
        let is_addition = matches!(word.opcode(), 9 | 25);
        let is_fixed = |value: u64| image.span.start >= LOWEST_FIXED_BASE && image.span.contains(&value);
        // Arithmetic takes a signed immediate, and logic an unsigned one.
        let number = u64::from(if matches!(word.opcode(), 12..=14) { word.0 & 0xffff } else { offset as u32 });
        let (mut mention, mut result, mut is_placed) = (Mention::Nothing, None, flow != Flow::Next);
        match (word.opcode(), self.registers[rs]) {
            (0, Some(Value::Entry(function))) if flow != Flow::Next && rs == T9 => target = Some(function),
            // Go adds a base register that holds 0 to every address.
            (0, value) if word.function() == 45 && rt == GP => result = value,
            (15, _) => (result, is_placed) = (Some(Value::Upper((offset << 16) as u64)), true),
            (35 | 55, _) if rs == GP => {
                let slot = image.got.map(|got| got.wrapping_add(GP_BIAS).wrapping_add_signed(offset));
                mention = slot.filter(|slot| image.slots.contains_key(slot)).map_or(mention, Mention::Access);
                (result, is_placed) = (slot.and_then(|slot| self.memory.word(slot, 0)).map(Value::Entry), true);
            }
            (_, _) if is_addition && [rs, rt] == [GP; 2] => is_placed = true,
            (_, Some(Value::Upper(base) | Value::Entry(base))) if is_addition => {
                let sum = base.wrapping_add_signed(offset);
                let is_address = is_fixed(sum) || matches!(self.registers[rs], Some(Value::Entry(_)));
                mention = if is_address { Mention::Address(sum) } else { Mention::Argument((sum as u32).into()) };
                (result, is_placed) = (Some(Value::Entry(sum)).filter(|_| rt == T9), is_address);
            }
            (13, Some(Value::Upper(upper))) => mention = Mention::Argument((upper as u32 | word.0 & 0xffff).into()),
            (9 | 13 | 25, _) if rs == 0 => mention = Mention::Argument(number),
            (8..=14 | 24 | 25, _) if rs != SP => mention = Mention::Constant(number),
            (32.., Some(Value::Upper(base) | Value::Entry(base))) => {
                (mention, is_placed) = (Mention::Access(base.wrapping_add_signed(offset)), true);
            }
            _ => {}
        }
        match word.opcode() {
            0 if flow == Flow::Next => self.registers[rd] = result,
            8..=15 | 24..=27 | 32..=39 | 55 => self.registers[rt] = result,
            _ => {}
        }
        (self.registers[0], self.registers[SP]) = (None, None);
        let constant = match mention {
            Mention::Argument(value) | Mention::Constant(value) => value as u32,
            _ => 0,
        };
        let key = word.opcode() << 8 | word.minor().unwrap_or(0);
        Instruction {
            address,
            length: 4,
            target,
            flow,
            opens: (is_addition && [rs, rt] == [SP; 2] && offset < 0) || (word.opcode() == 15 && rt == GP),
            mnemonic: mnemonics.index(key as u32, || word.name()),
            constants: constant,
            operands: match word.opcode() {
                2 | 3 => 0,
                _ if is_placed => word.0 >> 16,
                _ => word.0,
            },
            mention,
        }
    }
}
