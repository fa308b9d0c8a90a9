//! Decodes the instructions of one code object.

use std::rc::Rc;

use itertools::Itertools;

use super::{
    Body, Kind, Module, Operation, Version,
    constants::Constant,
    lines,
    marshal::{Marshal, Object},
    version::Jump,
};

/// What `load_common_constant` loads. `load_assertion_error` has no argument, and so loads the first.
const BUILTINS: [&str; 5] = ["AssertionError", "NotImplementedError", "tuple", "all", "any"];
/// The operators of `compare_op`. Since Python 3.9 the last five have opcodes of their own.
const COMPARISONS: [(Operation, u32); 11] = [
    (Operation::Binary("<"), 0),
    (Operation::Binary("<="), 0),
    (Operation::Binary("=="), 0),
    (Operation::Binary("!="), 0),
    (Operation::Binary(">"), 0),
    (Operation::Binary(">="), 0),
    (Operation::Relation("in"), 0),
    (Operation::Relation("in"), 1),
    (Operation::Relation("is"), 0),
    (Operation::Relation("is"), 1),
    (Operation::ExceptionMatch, 0),
];

/// One instruction, or half of one that does two things.
#[derive(Clone, Debug)]
pub struct Instruction {
    /// In bytes from the first of its code object.
    pub offset: u32,
    /// The line of the source.
    pub line: u32,
    pub mnemonic: &'static str,
    pub operation: Operation,
    pub operand: Operand,
}

/// What an instruction's argument stands for.
#[derive(Clone, Debug)]
pub enum Operand {
    /// A count, or flags.
    Number(u32),
    /// The offset that it may jump to.
    Target(u32),
    Name(Rc<str>),
    Constant(Rc<Constant>),
    /// A code object, by its index in the marshalled value.
    Code(usize),
}

impl Instruction {
    /// Its count or flags, or else 0.
    pub fn number(&self) -> u32 {
        if let Operand::Number(number) = self.operand { number } else { 0 }
    }

    /// The name that it uses, or else nothing.
    pub fn name(&self) -> &str {
        if let Operand::Name(name) = &self.operand { name } else { "" }
    }

    pub fn target(&self) -> Option<u32> {
        if let Operand::Target(target) = self.operand { Some(target) } else { None }
    }

    pub fn constant(&self) -> Option<&Constant> {
        if let Operand::Constant(constant) = &self.operand { Some(constant) } else { None }
    }
}

/// The fields of a code object, as indices in the marshalled value.
pub(super) struct Code<'a> {
    bytes: &'a [u8],
    name: usize,
    is_function: bool,
    parameters: &'a [usize],
    constants: &'a [usize],
    names: &'a [usize],
    locals: &'a [usize],
    /// Before Python 3.11, the variables that inner functions use and those of outer ones are counted apart.
    cells: [&'a [usize]; 2],
    line_table: &'a [u8],
    first_line: u32,
}

impl<'a> Code<'a> {
    pub fn at(marshal: &'a Marshal, index: usize) -> Option<Self> {
        let Object::Code { ref fields, parameters, is_function, first_line } = *marshal.objects.get(index)? else {
            return None;
        };
        let (bytes, constants, names, locals, cells, name, line_table) = match fields[..] {
            [bytes, constants, names, locals, free, cells, _path, name, line_table] => {
                (bytes, constants, names, locals, [marshal.items(cells), marshal.items(free)], name, line_table)
            }
            [bytes, constants, names, locals, _kinds, _path, name, _qualified, line_table, _handlers] => {
                (bytes, constants, names, locals, [marshal.items(locals), &[]], name, line_table)
            }
            _ => return None,
        };
        let [constants, names, locals] = [constants, names, locals].map(|index| marshal.items(index));
        let [bytes, line_table] = [bytes, line_table].map(|index| marshal.bytes(index));
        let parameters = locals.get(..parameters as usize).unwrap_or(locals);
        Some(Self { bytes, name, is_function, parameters, constants, names, locals, cells, line_table, first_line })
    }

    pub fn kind(&self, module: &Module) -> Kind {
        match module.marshal.bytes(self.name) {
            b"<listcomp>" | b"<setcomp>" | b"<dictcomp>" | b"<genexpr>" => Kind::Comprehension,
            b"__annotate__" => Kind::Annotations,
            _ if !self.is_function => Kind::Block,
            [b'<', ..] => Kind::Lambda,
            _ => Kind::Function,
        }
    }

    pub fn decode(&self, module: &Module) -> Option<Body> {
        // Any number of code objects can share their fields.
        let (most, names) = (self.bytes.len() / 2, self.parameters.len());
        module.budget.spend(most.saturating_add(names).saturating_mul(size_of::<Instruction>()))?;
        module.budget.spend(self.line_table.len())?;
        Some(Body {
            name: module.name(self.name).to_string(),
            parameters: self.parameters.iter().map(|&name| module.name(name)).join(", "),
            first_line: self.first_line,
            instructions: self.instructions(module),
        })
    }

    fn instructions(&self, module: &Module) -> Vec<Instruction> {
        let version = module.version;
        let units = self.bytes.as_chunks::<2>().0;
        let mut stretches = lines::stretches(self.line_table, self.first_line, version);
        let (mut instructions, mut high_bits) = (Vec::new(), 0);
        let (mut line, mut line_end) = (self.first_line, 0);
        for (index, &[opcode, low_bits]) in units.iter().enumerate() {
            let (opcode, offset) = (version.opcode(opcode), 2 * index as u32);
            let argument = std::mem::take(&mut high_bits) << 8 | u32::from(low_bits);
            while line_end <= offset {
                (line_end, line) = stretches.next().unwrap_or((u32::MAX, line));
            }
            let mut add = |mnemonic, operation, argument| {
                let (operation, argument) = refined(mnemonic, operation, argument, version);
                let operand = self.operand(mnemonic, operation, argument, module);
                let operand = operand.unwrap_or(Operand::Number(argument));
                instructions.push(Instruction { offset, line, mnemonic, operation, operand });
            };
            match (opcode.operation, opcode.jump) {
                (Operation::Cache, _) => {}
                (Operation::ExtendedArgument, _) => high_bits = argument,
                (Operation::Pair(first, second), _) => {
                    add(first, Operation::named(first), argument >> 4);
                    add(second, Operation::named(second), argument & 0xf);
                }
                (operation, Some(jump)) => {
                    let is_cache = |unit: &&[u8; 2]| version.opcode(unit[0]).operation == Operation::Cache;
                    let next = offset + 2 + 2 * units[index + 1..].iter().take_while(is_cache).count() as u32;
                    let distance = if version.minor >= 10 { argument.saturating_mul(2) } else { argument };
                    let operand = Operand::Target(match jump {
                        Jump::Forward => next.saturating_add(distance),
                        Jump::Backward => next.saturating_sub(distance),
                        Jump::Absolute => distance,
                    });
                    instructions.push(Instruction { offset, line, mnemonic: opcode.name, operation, operand });
                }
                (operation, None) => add(opcode.name, operation, argument),
            }
        }
        instructions
    }

    fn operand(&self, mnemonic: &str, operation: Operation, argument: u32, module: &Module) -> Option<Operand> {
        use Operation as Op;
        let index = argument as usize;
        let name = match operation {
            Op::Constant if mnemonic == "load_small_int" => {
                return Some(Operand::Constant(Constant::Other(argument.to_string()).into()));
            }
            Op::Constant | Op::ReturnConstant | Op::Keywords => {
                let constant = *self.constants.get(index)?;
                return match module.marshal.objects.get(constant)? {
                    Object::Code { .. } => Some(Operand::Code(constant)),
                    _ => module.constant(constant).map(Operand::Constant),
                };
            }
            Op::Builtin => return Some(Operand::Name((*BUILTINS.get(index)?).into())),
            Op::Load | Op::Store | Op::Delete | Op::Save if mnemonic.contains("fast") => self.locals.get(index),
            Op::Load | Op::Store | Op::Delete if mnemonic.ends_with("deref") || mnemonic == "load_closure" => {
                let [cells, free] = self.cells;
                cells.get(index).or_else(|| free.get(index - cells.len()))
            }
            Op::Load | Op::Store | Op::Delete | Op::Import | Op::ImportFrom => self.names.get(index),
            Op::Attribute | Op::SuperAttribute | Op::StoreAttribute | Op::DeleteAttribute => self.names.get(index),
            _ => None,
        };
        Some(Operand::Name(module.name(*name?)))
    }
}

/// An operation and its argument as every version would have them: without flags in the low bits, and with the operator
/// or the count that an opcode or an argument implies.
fn refined(mnemonic: &str, operation: Operation, argument: u32, version: &Version) -> (Operation, u32) {
    let flags = match (mnemonic, version.minor) {
        ("dup_top", _) => return (operation, 1),
        ("rot_two", _) => return (operation, 2),
        ("rot_three", _) => return (operation, 3),
        ("rot_four", _) => return (operation, 4),
        // The counts of the targets before and after the starred one.
        ("unpack_ex", _) => return (operation, (argument & 0xff) + 1 + (argument >> 8)),
        // It has no argument, whatever its second byte holds.
        ("format_simple" | "load_assertion_error", _) => return (operation, 0),
        ("load_global", 11..) | ("load_attr", 12..) => 1,
        ("load_super_attr", _) => 2,
        ("compare_op", 12) => 4,
        ("compare_op", 13..) => 5,
        _ => 0,
    };
    match (operation, argument >> flags) {
        (Operation::Compare, index) => COMPARISONS.get(index as usize).copied().unwrap_or((Operation::Other, index)),
        (Operation::AnyBinary, index) => (Operation::binary(index), 0),
        refined => refined,
    }
}
