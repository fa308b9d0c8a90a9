//! Compiled Python, from 3.7 to 3.14: the code objects of a `.pyc` file, their instructions, and a rough source.

mod code;
mod constants;
mod lines;
pub mod marshal;
mod operation;
pub mod source;
mod version;

use self::{code::Code, constants::Constants, marshal::Marshal};
pub use self::{
    code::{Instruction, Operand},
    constants::Constant,
    operation::Operation,
    version::{HEADER, Version, magic},
};
use super::budget::Budget;
use crate::Error;

/// What to call such a file in an error.
pub const FORMAT: &str = "compiled Python";
/// Two bytes of code are one instruction, and its text is copied into each expression around it.
const COST_PER_BYTE: usize = 8;

/// One compiled file. Its code is decoded on demand, within a budget.
pub struct Module<'a> {
    pub version: &'static Version,
    marshal: Marshal<'a>,
    constants: Constants,
    budget: Budget,
}

/// One code object.
pub struct Body {
    pub name: String,
    /// Their names, with commas between.
    pub parameters: String,
    pub first_line: u32,
    pub instructions: Vec<Instruction>,
}

/// What a code object was compiled from.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Function,
    /// The body of a class, or the top level of a module.
    Block,
    Lambda,
    /// A generator expression or, before Python 3.12, any comprehension.
    Comprehension,
    /// Annotations, which are code only since Python 3.14.
    Annotations,
}

impl<'a> Module<'a> {
    /// Reads a `.pyc` file. One that is cut short has the code objects that end before the cut.
    pub fn read(file: &'a [u8]) -> Result<Self, Error> {
        let version = Version::of_magic(magic(file).ok_or_else(|| Error::damaged(FORMAT, "its header is wrong"))?)?;
        let marshal = Marshal::read(file.get(HEADER..).unwrap_or_default(), version);
        let budget = Budget::for_entries(file.len().saturating_mul(COST_PER_BYTE));
        let module = Self { version, marshal, constants: Constants::default(), budget };
        if module.code_objects().next().is_none() {
            return Err(Error::damaged(FORMAT, "none of its code can be read"));
        }
        Ok(module)
    }

    /// The indices of its code objects, each after those within it. In a whole file, the last is the top level.
    pub fn code_objects(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.marshal.objects.len()).filter(|&index| Code::at(&self.marshal, index).is_some())
    }

    fn kind(&self, index: usize) -> Option<Kind> {
        Some(Code::at(&self.marshal, index)?.kind(self))
    }

    pub fn body(&self, index: usize) -> Option<Body> {
        Code::at(&self.marshal, index)?.decode(self)
    }

    /// Whether the file is complete, and all that was asked of it was within the budget.
    pub fn is_whole(&self) -> bool {
        self.marshal.root.is_some() && self.budget.spend(0).is_some()
    }
}
