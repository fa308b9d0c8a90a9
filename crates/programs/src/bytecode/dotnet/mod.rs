//! The metadata and code of a .NET assembly (ECMA-335).
//!
//! Written by hand, as `object` stops at the CLR header, and a reader of the whole format would not fit in the page.

mod code;
mod names;
mod schema;
mod streams;
mod tables;

use itertools::Itertools;
use stemma_evidence::Component;

use self::{
    names::Names,
    schema::{
        ASSEMBLY, ASSEMBLY_REF, CONSTANT, EVENT, EVENT_MAP, FIELD, IMPL_MAP, MEMBER_FORWARDED, MEMBER_REF, METHOD_DEF,
        MODULE_REF, PROPERTY, PROPERTY_MAP, TYPE_DEF, TYPE_REF, Table,
    },
    streams::Streams,
    tables::{Tables, decoded},
};
use super::{
    Class, External, Method, Module,
    budget::Budget,
    sweep::Sweep,
    text::{LONGEST_LITERAL, Operands, utf16},
};

/// The type of a constant that is a string.
const STRING: u8 = 0x0e;
/// The bits of a method's implementation flags that are 0 if its code is CIL, and not native.
const CODE_TYPE: u32 = 0x3;
/// How many times over the lists of a damaged file may cover a table.
const OVERLAPS: usize = 8;

/// Reads the metadata, which starts with `BSJB`. `at` gives the bytes from an RVA to the end of its section, or none.
pub fn read<'a>(metadata: &'a [u8], at: &dyn Fn(u32) -> &'a [u8]) -> Option<Module> {
    let streams = Streams::parse(metadata)?;
    let tables = Tables::parse(&streams)?;
    let budget = Budget::for_entries(metadata.len());
    let names = Names::new(&streams, &tables, &budget);
    let runtime = Component::new("CLR", streams.runtime.trim_start_matches('v'));
    let mut module = Module { target: Some(runtime), ..Module::default() };

    if let Some([_, major, minor, build, revision, _, _, name]) = tables.row(ASSEMBLY, 1) {
        module.name = Some(streams.name(name));
        module.version = Some(dotted([major, minor, build, revision]));
    }
    for [major, minor, build, revision, _, _, name] in tables.rows(ASSEMBLY_REF) {
        let name = budget.entry(|| Some(streams.name(name)));
        module.dependencies.extend(name.map(|name| Component::new(&name, &dotted([major, minor, build, revision]))));
    }

    // A type whose name is damaged keeps its place, as its members find it by its row.
    let class_names = (1..=tables.count(TYPE_DEF))
        .map_while(|row| budget.entry(|| Some(names.type_name(TYPE_DEF, row).unwrap_or_default())));
    module.classes = class_names.map(|name| Class { name, ..Class::default() }).collect();
    for table in [FIELD, PROPERTY, EVENT] {
        for Member { owner, row } in members(&tables, table) {
            let Some((class, [_, name])) = class(&mut module, owner).zip(tables.row(table, row)) else { continue };
            class.members.extend(budget.entry(|| Some(streams.name(name))));
        }
    }

    let body = |address, flags| if address != 0 && flags & CODE_TYPE == 0 { at(address) } else { &[] };
    // The size of the file is not known, but nearly all bodies are in one section.
    let room = tables.rows(METHOD_DEF).map(|[address, flags]| body(address, flags).len()).max();
    let mut sweep = Sweep::new(metadata.len().saturating_add(room.unwrap_or(0)));
    let mut operands = Operands::new(&budget);
    for Member { owner, row } in members(&tables, METHOD_DEF) {
        let Some([address, flags, _, name]) = tables.row(METHOD_DEF, row) else { continue };
        let Some(class) = class(&mut module, owner) else { continue };
        let Some(name) = budget.entry(|| Some(streams.name(name))) else { break };
        let body = code::instructions(body(address, flags)).unwrap_or_default();
        let code = sweep.read(address.into(), body, &mut |cursor, _| code::decode(cursor, &names, &mut operands));
        let size = body.len() as u32;
        class.methods.push(Method { name, address: address.into(), size, code: code.unwrap_or_default() });
    }

    for [_, member, symbol, scope] in tables.rows(IMPL_MAP) {
        let Some((METHOD_DEF, row)) = decoded(MEMBER_FORWARDED, member) else { continue };
        let [library] = tables.row(MODULE_REF, scope).unwrap_or_default();
        let name = |offset| budget.entry(|| Some(streams.name(offset)));
        let external = |method| Some(External { method, library: name(library)?, symbol: name(symbol)? });
        module.externals.extend(budget.entry(|| names.member(METHOD_DEF, row)).and_then(external));
    }

    // The heap still has the literals of methods whose code is encrypted.
    for offset in streams.literals() {
        operands.literal(offset, || streams.literal(offset));
    }
    for [_, _, value] in tables.rows(CONSTANT).filter(|&[kind, _, _]| kind as u8 == STRING) {
        operands.constant(|| Some(utf16(streams.blob(value)?, LONGEST_LITERAL)));
    }
    module.strings = operands.strings;

    let rows = |table| 1..=tables.count(table);
    module.imported_types = rows(TYPE_REF).filter_map(|row| budget.entry(|| names.type_name(TYPE_REF, row))).collect();
    module.imported_members =
        rows(MEMBER_REF).filter_map(|row| budget.entry(|| names.member(MEMBER_REF, row))).collect();
    Some(module)
}

fn dotted([major, minor, build, revision]: [u32; 4]) -> String {
    format!("{major}.{minor}.{build}.{revision}")
}

fn class(module: &mut Module, row: u32) -> Option<&mut Class> {
    module.classes.get_mut(row.checked_sub(1)? as usize)
}

/// A field, method, property or event.
struct Member {
    /// The row of its type.
    owner: u32,
    row: u32,
}

/// The members in a table, each once. Each type has a list of them that ends where that of the next type starts.
fn members(tables: &Tables, table: Table) -> Vec<Member> {
    let owner_and_start = |row| match table {
        FIELD => tables.row(TYPE_DEF, row).map(|[_, _, _, _, fields]| [row, fields]),
        METHOD_DEF => tables.row(TYPE_DEF, row).map(|[_, _, _, _, _, methods]| [row, methods]),
        PROPERTY => tables.row(PROPERTY_MAP, row),
        _ => tables.row(EVENT_MAP, row),
    };
    let lists = (1..).map_while(|list| {
        let [owner, start] = owner_and_start(list)?;
        let next = owner_and_start(list + 1).map(|[_, next]| next);
        Some(tables.list(table, start, next).map(move |row| Member { owner, row }))
    });
    let count = tables.count(table);
    let listed = lists.flatten().take(OVERLAPS * (count as usize + 1));
    listed.filter(|member| member.row <= count).unique_by(|member| member.row).collect()
}
