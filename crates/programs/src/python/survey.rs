//! What a module imports and defines, from which a bundle's opener tells whose it is.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::{
    Error,
    bytecode::python::{Constant, Module, Operation},
};

/// The outline of one compiled module.
#[derive(Debug, Default)]
pub struct Survey {
    /// The first name of each module that it imports by a full path.
    pub imports: BTreeSet<String>,
    /// Every name that its top level uses.
    pub names: BTreeSet<String>,
    /// The first name in each of its strings, by which it may load a module or a library as it runs.
    pub mentions: BTreeSet<String>,
    /// Whether it defines a function or a class.
    pub has_definitions: bool,
}

impl Survey {
    /// Of a `.pyc` file.
    pub fn of(file: &[u8]) -> Result<Self, Error> {
        let (module, mut survey) = (Module::read(file)?, Self::default());
        for (position, body) in module.code_objects().rev().filter_map(|index| module.body(index)).enumerate() {
            // The level of an import, and the names that it takes, come before it.
            for (level, _, import) in body.instructions.iter().tuple_windows() {
                if import.operation == Operation::Import
                    && matches!(level.constant(), Some(Constant::Other(it)) if it == "0")
                {
                    survey.imports.extend(first_name(import.name()));
                }
            }
            let texts = body.instructions.iter().filter_map(|it| it.constant()?.text());
            survey.mentions.extend(texts.filter_map(first_name));
            survey.has_definitions = position > 0;
            if position == 0 {
                let names = body.instructions.iter().map(|it| it.name()).filter(|name| !name.is_empty());
                survey.names = names.unique().map(str::to_owned).collect();
            }
        }
        Ok(survey)
    }
}

/// What comes before the first dot of a text that is short enough to be a module's or a file's name.
fn first_name(text: &str) -> Option<String> {
    const LONGEST: usize = 100;
    (text.len() <= LONGEST).then(|| text.rsplit(['/', '\\']).next()?.split('.').next().map(str::to_owned))?
}
