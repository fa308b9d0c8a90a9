//! Managed code: .NET assemblies, JVM class files and Android DEX, read into one shape.
//!
//! The names of classes and members are cut at 256 bytes and literals at 4096, and each file has a budget in proportion
//! to its size. What is damaged or beyond the budget is left out, and the rest is still read.

pub mod android;
mod budget;
mod cursor;
pub mod dex;
pub mod dotnet;
pub mod jvm;
mod mnemonics;
pub mod python;
mod sweep;
mod text;

use std::rc::Rc;

pub use mnemonics::Runtime;
use stemma_evidence::{Component, platform::Processor};

/// One assembly, class file or DEX file.
#[derive(Debug, Default)]
pub struct Module {
    pub classes: Vec<Class>,
    /// Every string literal and every value of a string constant, each once, in order of discovery.
    pub strings: Vec<String>,
    /// The .NET assemblies it refers to.
    pub dependencies: Vec<Component>,
    /// The types of other .NET assemblies that it refers to, in code or elsewhere.
    pub imported_types: Vec<String>,
    /// Their members that it refers to, as `Qualified.Class.member`.
    pub imported_members: Vec<String>,
    /// The .NET methods that stand for native functions.
    pub externals: Vec<External>,
    /// What it was built for: CLR 4.0.30319, Java class file 52, DEX 35.
    pub target: Option<Component>,
    /// The processor that a .NET assembly asks for, if it does not run on any.
    pub processor: Option<Processor>,
    /// The .NET assembly's own name.
    pub name: Option<String>,
    /// The .NET assembly's own dotted version.
    pub version: Option<String>,
}

/// A native function that .NET code calls through P/Invoke.
#[derive(Debug)]
pub struct External {
    /// The method that stands for it, as `Qualified.Class.method`.
    pub method: String,
    pub library: String,
    /// Its name, or `#` and its ordinal.
    pub symbol: String,
}

/// A class, interface or other type.
#[derive(Debug, Default)]
pub struct Class {
    /// Dotted and qualified. A nested class is `Outer$Inner`, or `Outer+Inner` in .NET.
    pub name: String,
    /// The simple names of its fields, properties and events.
    pub members: Vec<String>,
    pub methods: Vec<Method>,
}

#[derive(Debug, Default)]
pub struct Method {
    /// The simple name, without class or signature.
    pub name: String,
    /// The RVA of the body in .NET, the file offset of the code item in DEX, 0 in a class file.
    pub address: u64,
    /// The length of the code in bytes.
    pub size: u32,
    /// Empty if the method is abstract, native or unreadable.
    pub code: Vec<Operation>,
}

/// One instruction.
#[derive(Clone, Debug, PartialEq)]
pub struct Operation {
    /// In bytes from the method's first instruction.
    pub offset: u32,
    /// The format's own number. The short and long forms of an operation, and the forms that only
    /// encode a register, a local or a small constant, share one.
    pub opcode: u16,
    pub flow: Flow,
    /// The offset that a branch or goto leads to. A switch has none.
    pub target: Option<u32>,
    pub operand: Operand,
}

/// Where control goes after an instruction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Flow {
    #[default]
    Next,
    /// To another method, and back.
    Call,
    /// To one of several places: a conditional branch or a switch.
    Branch,
    /// Elsewhere: a goto, return or throw.
    Leave,
}

/// What an instruction names, without the indices that change whenever the program is compiled again.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// Nothing, or only registers and locals. In Java and Dalvik, also fields and types.
    None,
    /// A constant. A floating-point one is given as its bits.
    Number(i64),
    Text(Rc<str>),
    /// The callee, or the method whose address is taken, as `Qualified.Class.method`.
    Method(Rc<str>),
    /// One of a .NET assembly's own fields that is read, as `Qualified.Class.field`.
    Read(Rc<str>),
    /// One that is written.
    Written(Rc<str>),
    /// A .NET type.
    Type(Rc<str>),
}

impl Operand {
    pub fn callee(&self) -> Option<&str> {
        if let Self::Method(name) = self { Some(name) } else { None }
    }
}
