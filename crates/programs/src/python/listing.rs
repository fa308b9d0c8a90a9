//! The instructions of one function of compiled Python.

use super::Source;
use crate::{
    Error,
    bytecode::python::{Instruction, Module, Operand},
    listing::{Line, MOST_LINES, fingerprint},
};

/// In bytes. No more of a constant is shown.
const LONGEST_CONSTANT: usize = 4096;

/// Those of the function at an address, and then those of each class, lambda and comprehension within it.
pub fn listing(files: &[(impl AsRef<str>, impl AsRef<[u8]>)], address: u64) -> Result<Vec<Line>, Error> {
    let source = Source::of(files)?;
    let Some(function) = source.function_at(address) else { return Ok(Vec::new()) };
    let (module, mut lines) = (Module::read(function.file)?, Vec::new());
    for (position, body) in function.bodies.iter().filter_map(|&index| module.body(index)).enumerate() {
        let start = lines.len();
        lines.extend(body.instructions.iter().take(MOST_LINES - start).map(line));
        if let Some(first) = lines.get_mut(start).filter(|_| position > 0) {
            first.comment = format!("the start of {}", body.name.trim_matches('_'));
        }
    }
    Ok(lines)
}

fn line(instruction: &Instruction) -> Line {
    let operand = match &instruction.operand {
        Operand::Number(0) | Operand::Target(_) => String::new(),
        Operand::Number(number) => number.to_string(),
        Operand::Name(name) => name.to_string(),
        Operand::Constant(constant) => constant.spell_start(LONGEST_CONSTANT),
        Operand::Code(_) => "<code>".to_owned(),
    };
    let operand = instruction.operation.sign().map_or(operand, str::to_owned);
    let target = instruction.target().map(|offset| format!("{offset:#x}")).unwrap_or_default();
    Line {
        address: instruction.offset.into(),
        text: format!("{} {operand}{target}", instruction.mnemonic).trim_end().to_owned(),
        comment: String::new(),
        kind: fingerprint(&instruction.mnemonic),
        operands: fingerprint(&operand),
    }
}
