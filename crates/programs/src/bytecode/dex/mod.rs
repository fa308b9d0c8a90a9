//! Android's Dalvik executables.
//!
//! Written by hand, as little of the format is needed, and that part must be read from damaged files within a budget.

mod code;
mod file;

use stemma_evidence::Component;

use self::file::Dex;
use super::{Class, Method, Module, budget::Budget, cursor::Cursor, sweep::Sweep, text::Operands};

// The places of fields in a `class_def_item`.
constants! { u32: CLASS_DATA = 24, STATIC_VALUES = 28 }
/// The place of the count of 16-bit units in a `code_item`, which the instructions follow.
const CODE_SIZE: u64 = 12;

constants! { u8:
    VALUE_STRING = 0x17, VALUE_ARRAY = 0x1c, VALUE_ANNOTATION = 0x1d, VALUE_NULL = 0x1e, VALUE_BOOLEAN = 0x1f,
}

/// Reads a DEX file. Its checksum and signature are not checked, as a copy from memory seldom has them right.
pub fn read(bytes: &[u8]) -> Option<Module> {
    let dex = Dex::parse(bytes)?;
    let budget = Budget::for_entries(bytes.len());
    let mut reader =
        Reader { dex: &dex, budget: &budget, operands: Operands::new(&budget), sweep: Sweep::new(bytes.len()) };
    let classes = dex.classes.iter().filter_map(|definition| reader.class(definition)).collect();
    Some(Module {
        classes,
        strings: reader.operands.strings,
        target: Some(Component::new("DEX", &dex.version.to_string())),
        ..Module::default()
    })
}

struct Reader<'a> {
    dex: &'a Dex<'a>,
    budget: &'a Budget,
    operands: Operands<'a>,
    sweep: Sweep,
}

impl Reader<'_> {
    fn class(&mut self, definition: &[u8]) -> Option<Class> {
        let dex = self.dex;
        let name = self.budget.entry(|| dex.type_name(Cursor(definition).u32()?))?;
        let mut class = Class { name, ..Class::default() };
        let follow = |field: u32| dex.at(Cursor::at(definition, field).u32()?);
        if let Some(data) = follow(CLASS_DATA) {
            self.read_members(data, &mut class);
        }
        if let Some(values) = follow(STATIC_VALUES) {
            self.read_constants(values);
        }
        Some(class)
    }

    /// Stops at an index that is out of range, as those after it count from it.
    fn read_members(&mut self, mut data: Cursor, class: &mut Class) -> Option<()> {
        let [static_fields, instance_fields] = [data.leb128()?, data.leb128()?];
        let [direct_methods, virtual_methods] = [data.leb128()?, data.leb128()?];
        for count in [static_fields, instance_fields] {
            let mut index = 0u32;
            for _ in 0..count {
                let (step, _flags) = (data.leb128()?, data.leb128()?);
                index = index.wrapping_add(step);
                class.members.push(self.budget.entry(|| self.dex.field_name(index))?);
            }
        }
        for count in [direct_methods, virtual_methods] {
            let mut index = 0u32;
            for _ in 0..count {
                let (step, _flags, address) = (data.leb128()?, data.leb128()?, data.leb128()?);
                index = index.wrapping_add(step);
                let name = self.budget.entry(|| self.dex.method_name(index))?;
                class.methods.push(self.method(name, address));
            }
        }
        Some(())
    }

    fn method(&mut self, name: String, address: u32) -> Method {
        let Self { dex, operands, sweep, .. } = self;
        let body = dex.at(address).and_then(|mut item| {
            let units = item.skip(CODE_SIZE)?.u32()?;
            item.take(2 * u64::from(units))
        });
        let body = body.unwrap_or_default();
        let code = sweep.read(address.into(), body, &mut |cursor, _| code::decode(cursor, dex, operands));
        Method { name, address: address.into(), size: body.len() as u32, code: code.unwrap_or_default() }
    }

    /// Collects the strings among the first values of a class's static fields.
    fn read_constants(&mut self, mut values: Cursor) -> Option<()> {
        for _ in 0..values.leb128()? {
            self.budget.spend(1)?;
            let head = values.u8()?;
            let (kind, size) = (head & 0x1f, (head >> 5) + 1);
            match kind {
                VALUE_STRING => {
                    let index = values.take(size)?.iter().rfold(0, |index, &byte| index << 8 | u32::from(byte));
                    self.operands.literal(index, || self.dex.literal(index));
                }
                VALUE_NULL | VALUE_BOOLEAN => {}
                // Android refuses these as the value of a field.
                VALUE_ARRAY | VALUE_ANNOTATION => return None,
                _ => _ = values.take(size)?,
            }
        }
        Some(())
    }
}
