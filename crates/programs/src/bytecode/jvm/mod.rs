//! JVM class files (JVMS chapter 4).
//!
//! Written by hand, as `cafebabe` refuses a whole class for one bad attribute, recurses without limit into annotations
//! and allocates whatever a switch asks for.

mod code;
mod pool;

use stemma_evidence::Component;

use self::pool::Pool;
use super::{Class, Method, Module, budget::Budget, cursor::Cursor, sweep::Sweep, text::Operands};

const MAGIC: u32 = 0xcafe_babe;
/// That of Java 1.0. A universal Mach-O file has the same magic, and its count of machines here.
const FIRST_VERSION: u16 = 45;

/// Reads a class file. One that is cut short after its constant pool and name gives what it has.
pub fn read(class_file: &[u8]) -> Option<Module> {
    let mut cursor = Cursor(class_file);
    let (magic, _minor, version) = (cursor.big_u32()?, cursor.big_u16()?, cursor.big_u16()?);
    if magic != MAGIC || version < FIRST_VERSION {
        return None;
    }
    let pool = Pool::parse(&mut cursor)?;
    let (_flags, this) = (cursor.big_u16()?, cursor.big_u16()?);
    let mut class = Class { name: pool.class(this)?, ..Class::default() };

    let budget = Budget::for_entries(class_file.len());
    let mut operands = Operands::new(&budget);
    for index in pool.strings() {
        operands.literal(index.into(), || pool.string(index));
    }
    read_members(cursor, &pool, &budget, &mut operands, &mut class);
    Some(Module {
        classes: vec![class],
        strings: operands.strings,
        target: Some(Component::new("Java class file", &version.to_string())),
        ..Module::default()
    })
}

fn read_members(
    mut cursor: Cursor,
    pool: &Pool,
    budget: &Budget,
    operands: &mut Operands,
    class: &mut Class,
) -> Option<()> {
    let mut sweep = Sweep::new(cursor.0.len());
    let (_parent, interfaces) = (cursor.big_u16()?, cursor.big_u16()?);
    cursor.skip(2 * u64::from(interfaces))?;
    for _ in 0..cursor.big_u16()? {
        let (name, _) = member(&mut cursor, pool)?;
        class.members.extend(budget.entry(|| pool.name(name)));
    }
    for place in 0..cursor.big_u16()? {
        let (name, body) = member(&mut cursor, pool)?;
        let Some(name) = budget.entry(|| pool.name(name)) else { continue };
        let body = body.unwrap_or_default();
        let code = sweep.read(place.into(), body, &mut |cursor, offset| code::decode(cursor, offset, pool, operands));
        class.methods.push(Method { name, address: 0, size: body.len() as u32, code: code.unwrap_or_default() });
    }
    Some(())
}

/// Takes a field or a method, and gives the index of its name, and its instructions.
fn member<'a>(cursor: &mut Cursor<'a>, pool: &Pool) -> Option<(u16, Option<&'a [u8]>)> {
    let (_flags, name, _descriptor) = (cursor.big_u16()?, cursor.big_u16()?, cursor.big_u16()?);
    let mut body = None;
    for _ in 0..cursor.big_u16()? {
        let (kind, size) = (cursor.big_u16()?, cursor.big_u32()?);
        let attribute = cursor.take(size)?;
        if pool.utf8(kind) == Some(b"Code") {
            body = body.or_else(|| instructions(Cursor(attribute)));
        }
    }
    Some((name, body))
}

fn instructions(mut attribute: Cursor<'_>) -> Option<&[u8]> {
    let (_stack, _locals, size) = (attribute.big_u16()?, attribute.big_u16()?, attribute.big_u32()?);
    attribute.take(size)
}
