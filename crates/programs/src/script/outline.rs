//! What is known of a script that was written back from compiled code, and that its text does not tell.

use std::ops::Range;

use super::lexer::{Function, Token};

/// The functions and the lines of such a text.
#[derive(Default)]
pub struct Outline {
    /// In the order of the text.
    pub sections: Vec<Section>,
    /// For each line, its number in the true source.
    pub lines: Vec<u32>,
}

/// The text of one function.
pub struct Section {
    pub name: String,
    /// In bytes.
    pub span: Range<usize>,
}

impl Outline {
    pub(super) fn functions(&self, tokens: &[Token]) -> Vec<Function> {
        let index = |offset| tokens.partition_point(|token| token.offset < offset);
        let function = |Section { name, span }: &Section| Function {
            name: Some(name.clone()),
            tokens: index(span.start)..index(span.end),
        };
        self.sections.iter().map(function).collect()
    }
}
