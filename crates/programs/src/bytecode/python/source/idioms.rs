//! Takes out the runs of instructions that compilers add for their own purposes, which differ between versions.

use crate::bytecode::python::{Instruction, Operand, Operation as Op, constants::Constant};

/// The instructions that say what the source said.
pub fn without_idioms(mut code: Vec<Instruction>, minor: u8) -> Vec<Instruction> {
    // Since Python 3.14 an absent `**` is loaded, which tells that it is absent.
    code.retain(|it| it.operation != Op::Other && (it.operation != Op::Null || minor >= 14));
    // Later versions return at once, where earlier ones jump to a return.
    for index in 0..code.len() {
        let target = code[index].target().filter(|_| code[index].operation == Op::Jump);
        let next = target.and_then(|target| code.get(code.partition_point(|it| it.offset < target)));
        if next.is_some_and(|it| it.operation == Op::Return) {
            code[index].operation = Op::Return;
        }
    }
    let (mut kept, mut rest) = (Vec::with_capacity(code.len()), &code[..]);
    while let [first, ..] = rest {
        let (length, replacement) = idiom(rest, minor).unwrap_or_else(|| (1, Some(first.clone())));
        kept.extend(replacement);
        rest = &rest[length..];
    }
    kept
}

/// The length of the idiom with which some code starts, and what stands for it.
fn idiom(code: &[Instruction], minor: u8) -> Option<(usize, Option<Instruction>)> {
    let operations: [Op; 6] = std::array::from_fn(|index| code.get(index).map_or(Op::Other, |it| it.operation));
    let are_none = |count: usize| code[..count].iter().all(|it| it.constant() == Some(&Constant::None));
    let as_one = |index: usize, operation| Some(Instruction { operation, ..code[index].clone() });
    Some(match operations {
        [Op::Copy, Op::Branch(truth), Op::Discard, ..] if minor >= 12 => {
            (3, as_one(1, Op::ShortCircuit(if truth { "or" } else { "and" })))
        }
        [Op::Copy, Op::Special, Op::Swap, Op::Swap, Op::Special, Op::Call] => (6, as_one(0, Op::Enter)),
        // Python 3.14 compiles `all`, `any` and `tuple` twice: for the built-in function, and for any other.
        [Op::Copy, Op::Builtin, Op::Relation("is"), Op::Branch(false), ..] => {
            let otherwise = code[3].target()?;
            (code.partition_point(|it| it.offset < otherwise).max(1), None)
        }
        // The end of a `with`.
        [Op::Constant, Op::Copy, Op::Copy, Op::Call, ..] if are_none(1) => (4 + awaited_end(&code[4..]), None),
        [Op::Constant, Op::Constant, Op::Constant, Op::Call, ..]
            if are_none(3) && minor >= 11 && code[3].number() == if minor >= 14 { 3 } else { 2 } =>
        {
            (4 + awaited_end(&code[4..]), None)
        }
        // The end of an `except … as`.
        [Op::Constant, Op::Store, Op::Delete, ..] if are_none(1) && code[1].name() == code[2].name() => (3, None),
        [Op::Constant, Op::Send, Op::Yield, ..] if minor >= 11 => (3, None),
        [Op::Constant, Op::Send, ..] => (2, None),
        // These drop the iterator of a loop.
        [Op::Swap, Op::Discard, ..] => (2, None),
        [Op::EndLoop, Op::Discard, ..] if minor == 13 => (2, None),
        [Op::Null, Op::CallUnpacking, ..] => (2, as_one(1, Op::CallUnpacking)),
        [Op::CallUnpacking, ..] if minor >= 14 => {
            (1, Some(Instruction { operand: Operand::Number(1), ..code[0].clone() }))
        }
        // Some versions jump far, or back, by way of a jump around that one.
        [Op::Branch(truth), Op::Jump, ..] if is_around(code, minor) => (1, as_one(0, Op::Branch(!truth))),
        [Op::BranchIfNone(truth), Op::Jump, ..] if is_around(code, minor) => (1, as_one(0, Op::BranchIfNone(!truth))),
        _ => return None,
    })
}

/// How many instructions await a result, if they do, and drop it.
fn awaited_end(code: &[Instruction]) -> usize {
    let is_awaiting = |it: &&Instruction| matches!(it.operation, Op::Await | Op::Constant | Op::Send | Op::Yield);
    let awaiting = code.iter().take(4).take_while(is_awaiting).count();
    if code.get(awaiting).is_some_and(|it| it.operation == Op::Discard) { awaiting + 1 } else { 0 }
}

/// Whether a branch leads just past the jump that follows it, and that jump is no statement of the source.
fn is_around(code: &[Instruction], minor: u8) -> bool {
    let [branch, jump, after, ..] = code else { return false };
    let is_past = branch.target().is_some_and(|target| jump.offset < target && target <= after.offset);
    minor >= 10 && is_past && jump.line <= branch.line
}
