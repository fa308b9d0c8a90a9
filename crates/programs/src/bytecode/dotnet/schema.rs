//! The columns of the metadata tables (ECMA-335 II.22), on which the place of each later table depends.

use Column::{Blob, Coded, Guid, Index, Name, U16, U32};

/// A table's number, which is also the top byte of a token.
pub(super) type Table = u8;

const MODULE: Table = 0x00;
pub(super) const TYPE_REF: Table = 0x01;
pub(super) const TYPE_DEF: Table = 0x02;
pub(super) const FIELD: Table = 0x04;
pub(super) const METHOD_DEF: Table = 0x06;
const PARAM: Table = 0x08;
pub(super) const MEMBER_REF: Table = 0x0a;
pub(super) const CONSTANT: Table = 0x0b;
pub(super) const EVENT_MAP: Table = 0x12;
pub(super) const EVENT: Table = 0x14;
pub(super) const PROPERTY_MAP: Table = 0x15;
pub(super) const PROPERTY: Table = 0x17;
pub(super) const MODULE_REF: Table = 0x1a;
pub(super) const TYPE_SPEC: Table = 0x1b;
pub(super) const IMPL_MAP: Table = 0x1c;
pub(super) const ASSEMBLY: Table = 0x20;
pub(super) const ASSEMBLY_REF: Table = 0x23;
const FILE: Table = 0x26;
const EXPORTED_TYPE: Table = 0x27;
pub(super) const NESTED_CLASS: Table = 0x29;
pub(super) const METHOD_SPEC: Table = 0x2b;
/// Stands for a tag that no table has.
const UNUSED: Table = 0xff;

/// The tables that a coded index may point into, in the order of their tags (II.24.2.6).
pub(super) type Choice = &'static [Table];

pub(super) const TYPE_DEF_OR_REF: Choice = &[TYPE_DEF, TYPE_REF, TYPE_SPEC];
const HAS_CONSTANT: Choice = &[FIELD, PARAM, PROPERTY];
const HAS_CUSTOM_ATTRIBUTE: Choice = &[
    0x06, 0x04, 0x01, 0x02, 0x08, 0x09, 0x0a, 0x00, 0x0e, 0x17, 0x14, 0x11, 0x1a, 0x1b, 0x20, 0x23, 0x26, 0x27, 0x28,
    0x2a, 0x2c, 0x2b,
];
const HAS_FIELD_MARSHAL: Choice = &[FIELD, PARAM];
const HAS_DECL_SECURITY: Choice = &[TYPE_DEF, METHOD_DEF, ASSEMBLY];
pub(super) const MEMBER_REF_PARENT: Choice = &[TYPE_DEF, TYPE_REF, MODULE_REF, METHOD_DEF, TYPE_SPEC];
const HAS_SEMANTICS: Choice = &[EVENT, PROPERTY];
pub(super) const METHOD_DEF_OR_REF: Choice = &[METHOD_DEF, MEMBER_REF];
pub(super) const MEMBER_FORWARDED: Choice = &[FIELD, METHOD_DEF];
const IMPLEMENTATION: Choice = &[FILE, ASSEMBLY_REF, EXPORTED_TYPE];
const CUSTOM_ATTRIBUTE_TYPE: Choice = &[UNUSED, UNUSED, METHOD_DEF, MEMBER_REF, UNUSED];
pub(super) const RESOLUTION_SCOPE: Choice = &[MODULE, MODULE_REF, ASSEMBLY_REF, TYPE_REF];
const TYPE_OR_METHOD_DEF: Choice = &[TYPE_DEF, METHOD_DEF];

#[derive(Clone, Copy)]
pub(super) enum Column {
    U16,
    U32,
    Name,
    Guid,
    Blob,
    Index(Table),
    Coded(Choice),
}

/// By table, up to the last that is read. The standard leaves out the `Ptr` and `Enc` tables, which the runtime has.
pub(super) const COLUMNS: [&[Column]; METHOD_SPEC as usize + 1] = [
    /* Module */ &[U16, Name, Guid, Guid, Guid],
    /* TypeRef */ &[Coded(RESOLUTION_SCOPE), Name, Name],
    /* TypeDef */ &[U32, Name, Name, Coded(TYPE_DEF_OR_REF), Index(FIELD), Index(METHOD_DEF)],
    /* FieldPtr */ &[Index(FIELD)],
    /* Field */ &[U16, Name, Blob],
    /* MethodPtr */ &[Index(METHOD_DEF)],
    /* MethodDef */ &[U32, U16, U16, Name, Blob, Index(PARAM)],
    /* ParamPtr */ &[Index(PARAM)],
    /* Param */ &[U16, U16, Name],
    /* InterfaceImpl */ &[Index(TYPE_DEF), Coded(TYPE_DEF_OR_REF)],
    /* MemberRef */ &[Coded(MEMBER_REF_PARENT), Name, Blob],
    /* Constant */ &[U16, Coded(HAS_CONSTANT), Blob],
    /* CustomAttribute */ &[Coded(HAS_CUSTOM_ATTRIBUTE), Coded(CUSTOM_ATTRIBUTE_TYPE), Blob],
    /* FieldMarshal */ &[Coded(HAS_FIELD_MARSHAL), Blob],
    /* DeclSecurity */ &[U16, Coded(HAS_DECL_SECURITY), Blob],
    /* ClassLayout */ &[U16, U32, Index(TYPE_DEF)],
    /* FieldLayout */ &[U32, Index(FIELD)],
    /* StandAloneSig */ &[Blob],
    /* EventMap */ &[Index(TYPE_DEF), Index(EVENT)],
    /* EventPtr */ &[Index(EVENT)],
    /* Event */ &[U16, Name, Coded(TYPE_DEF_OR_REF)],
    /* PropertyMap */ &[Index(TYPE_DEF), Index(PROPERTY)],
    /* PropertyPtr */ &[Index(PROPERTY)],
    /* Property */ &[U16, Name, Blob],
    /* MethodSemantics */ &[U16, Index(METHOD_DEF), Coded(HAS_SEMANTICS)],
    /* MethodImpl */ &[Index(TYPE_DEF), Coded(METHOD_DEF_OR_REF), Coded(METHOD_DEF_OR_REF)],
    /* ModuleRef */ &[Name],
    /* TypeSpec */ &[Blob],
    /* ImplMap */ &[U16, Coded(MEMBER_FORWARDED), Name, Index(MODULE_REF)],
    /* FieldRVA */ &[U32, Index(FIELD)],
    /* EncLog */ &[U32, U32],
    /* EncMap */ &[U32],
    /* Assembly */ &[U32, U16, U16, U16, U16, U32, Blob, Name, Name],
    /* AssemblyProcessor */ &[U32],
    /* AssemblyOS */ &[U32, U32, U32],
    /* AssemblyRef */ &[U16, U16, U16, U16, U32, Blob, Name, Name, Blob],
    /* AssemblyRefProcessor */ &[U32, Index(ASSEMBLY_REF)],
    /* AssemblyRefOS */ &[U32, U32, U32, Index(ASSEMBLY_REF)],
    /* File */ &[U32, Name, Blob],
    /* ExportedType */ &[U32, U32, Name, Name, Coded(IMPLEMENTATION)],
    /* ManifestResource */ &[U32, U32, Name, Coded(IMPLEMENTATION)],
    /* NestedClass */ &[Index(TYPE_DEF), Index(TYPE_DEF)],
    /* GenericParam */ &[U16, U16, Coded(TYPE_OR_METHOD_DEF), Name],
    /* MethodSpec */ &[Coded(METHOD_DEF_OR_REF), Blob],
];
