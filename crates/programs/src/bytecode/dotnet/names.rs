//! The qualified names of types, and of the members that tokens stand for.

use rustc_hash::FxHashMap;

use super::{
    members,
    schema::{
        FIELD, MEMBER_REF, MEMBER_REF_PARENT, METHOD_DEF, METHOD_DEF_OR_REF, METHOD_SPEC, MODULE_REF, NESTED_CLASS,
        RESOLUTION_SCOPE, TYPE_DEF, TYPE_DEF_OR_REF, TYPE_REF, TYPE_SPEC, Table,
    },
    streams::Streams,
    tables::{Tables, decoded},
};
use crate::bytecode::{
    budget::Budget,
    cursor::Cursor,
    text::{LONGEST_NAME, shortened},
};

/// A damaged file can nest a type in itself.
const DEEPEST_NESTING: usize = 16;

// The first bytes of a type's signature (ECMA-335 II.23.1.16).
constants! { u8: VALUE_TYPE = 0x11, CLASS = 0x12, ARRAY = 0x14, GENERIC_INSTANCE = 0x15, VECTOR = 0x1d }

pub(super) struct Names<'a> {
    pub streams: &'a Streams<'a>,
    tables: &'a Tables<'a>,
    budget: &'a Budget,
    /// The row of the type that each nested type is in.
    enclosing: FxHashMap<u32, u32>,
    /// The row of the type that each method and each field is in.
    owners: FxHashMap<(Table, u32), u32>,
}

impl<'a> Names<'a> {
    pub fn new(streams: &'a Streams, tables: &'a Tables, budget: &'a Budget) -> Self {
        let nested = tables.rows(NESTED_CLASS).take(tables.count(TYPE_DEF) as usize);
        let enclosing = nested.map(|[inner, outer]| (inner, outer)).collect();
        let owners_in = |table| members(tables, table).into_iter().map(move |it| ((table, it.row), it.owner));
        let owners = owners_in(METHOD_DEF).chain(owners_in(FIELD)).collect();
        Self { streams, tables, budget, enclosing, owners }
    }

    /// The name of a row of `TYPE_DEF` or `TYPE_REF`.
    pub fn type_name(&self, table: Table, mut row: u32) -> Option<String> {
        let mut qualified = String::new();
        for depth in 0..DEEPEST_NESTING {
            let [scope, name, namespace] = self.tables.row(table, row)?;
            let (namespace, name) = (self.streams.name(namespace), self.streams.name(name));
            let dot = if namespace.is_empty() { "" } else { "." };
            let plus = if depth == 0 { "" } else { "+" };
            qualified = shortened(format!("{namespace}{dot}{name}{plus}{qualified}"), LONGEST_NAME);
            row = match (table, decoded(RESOLUTION_SCOPE, scope)) {
                (TYPE_DEF, _) => self.enclosing.get(&row).copied().unwrap_or(0),
                (_, Some((TYPE_REF, outer))) => outer,
                _ => 0,
            };
            if row == 0 {
                break;
            }
            self.budget.spend(qualified.len())?;
        }
        Some(qualified)
    }

    /// A method or a field, as `Qualified.Class.member`. Type arguments are left out.
    pub fn member(&self, table: Table, row: u32) -> Option<String> {
        let (table, row) = match (table, row) {
            (METHOD_SPEC, row) => self.tables.row(METHOD_SPEC, row).and_then(|[of]| decoded(METHOD_DEF_OR_REF, of))?,
            other => other,
        };
        let (parent, name) = match table {
            METHOD_DEF => self.tables.row(table, row).map(|[_, _, _, name]| ((table, row), name))?,
            FIELD => self.tables.row(table, row).map(|[_, name]| ((table, row), name))?,
            MEMBER_REF => {
                let [parent, name] = self.tables.row(table, row)?;
                (decoded(MEMBER_REF_PARENT, parent)?, name)
            }
            _ => return None,
        };
        Some(format!("{}.{}", self.parent_name(parent)?, self.streams.name(name)))
    }

    fn parent_name(&self, (table, row): (Table, u32)) -> Option<String> {
        match table {
            METHOD_DEF | FIELD => self.type_name(TYPE_DEF, *self.owners.get(&(table, row))?),
            MODULE_REF => self.tables.row(table, row).map(|[name]| self.streams.name(name)),
            TYPE_SPEC => match self.tables.row(table, row).and_then(|[signature]| self.streams.blob(signature))? {
                [GENERIC_INSTANCE, CLASS | VALUE_TYPE, rest @ ..] | [CLASS | VALUE_TYPE, rest @ ..] => {
                    let (table, row) = decoded(TYPE_DEF_OR_REF, Cursor(rest).compressed()?)?;
                    if table == TYPE_SPEC { None } else { self.type_name(table, row) }
                }
                [ARRAY | VECTOR, ..] => Some("System.Array".to_owned()),
                _ => None,
            },
            _ => self.type_name(table, row),
        }
    }
}
