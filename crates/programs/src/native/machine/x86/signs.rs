//! Picks out the x86 instructions that may help to hide text.

use iced_x86::{Instruction, Mnemonic, OpKind, Register};

use super::effects::is_thread_local;
use crate::{
    image::{clipped, memory::Memory},
    native::{code::Mention, hidden::text::is_text, machine::operation::Sign},
};

#[inline]
pub fn sign(memory: &Memory, decoded: &Instruction, mention: Mention) -> Sign {
    use Mnemonic::*;
    let is_store = || decoded.op0_kind() == OpKind::Memory;
    match (decoded.mnemonic(), mention) {
        (Mov | Push, Mention::Argument(number @ 0x20..)) => match characters(&number.to_le_bytes()) {
            // A small number in a register or an argument is seldom a character.
            1 if !decoded.op0_register().is_gpr8() && (!is_store() || decoded.memory_size().size() > 2) => Sign::None,
            count => Sign::Characters(count),
        },
        // MSVC stores each character of UTF-16 through a register.
        (Mov, _) if decoded.op1_register().is_gpr16() && is_stack(decoded.memory_base()) => Sign::Characters(1),
        (Movaps | Movups | Movdqa | Movdqu | Vmovaps | Vmovdqa, Mention::Access(address)) if !is_store() => {
            Sign::Characters(characters(clipped(memory.at(address), 0, 16)))
        }
        (Xor | Pxor | Xorps | Vpxor | Vxorps, _) => {
            let (first, second) = (
                decoded.op_register(decoded.op_count().saturating_sub(2)),
                decoded.op_register(decoded.op_count().saturating_sub(1)),
            );
            let clears = first == second && first != Register::None;
            let is_guard =
                is_stack(second) && second.size() == memory.image.word_size && first.full_register() <= Register::RCX;
            let negates = mention == Mention::Constant(1) && !is_store();
            if clears || is_guard || negates || is_thread_local(decoded) { Sign::None } else { Sign::Xor }
        }
        (Not, _) if decoded.op0_register().is_gpr8() || decoded.memory_size().size() == 1 => Sign::Xor,
        (Ror | Rorx, Mention::Constant(13)) | (Rol, Mention::Constant(19)) => Sign::Ror13,
        _ => Sign::None,
    }
}

fn is_stack(register: Register) -> bool {
    matches!(register, Register::ESP | Register::RSP | Register::EBP | Register::RBP)
}

/// How many characters some bytes hold, if they hold nothing else but zeros.
fn characters(bytes: &[u8]) -> u8 {
    let mut others = bytes.iter().filter(|&&byte| byte != 0);
    others.try_fold(0, |count, &byte| is_text(byte).then_some(count + 1)).unwrap_or(0)
}
