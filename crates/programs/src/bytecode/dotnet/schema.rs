//! The columns of the metadata tables (ECMA-335 II.22), on which the place of each later table depends.

use Column::{Blob, Coded, Guid, Index, Name, U16, U32};

/// A table's number, which is also the top byte of a token.
pub(super) type Table = u8;

constants! { pub(super) Table:
    TYPE_REF = 0x01, TYPE_DEF = 0x02, FIELD = 0x04, METHOD_DEF = 0x06, MEMBER_REF = 0x0a, CONSTANT = 0x0b,
    EVENT_MAP = 0x12, EVENT = 0x14, PROPERTY_MAP = 0x15, PROPERTY = 0x17, MODULE_REF = 0x1a, TYPE_SPEC = 0x1b,
    IMPL_MAP = 0x1c, ASSEMBLY = 0x20, ASSEMBLY_REF = 0x23, NESTED_CLASS = 0x29, METHOD_SPEC = 0x2b,
}
constants! { Table:
    MODULE = 0x00, PARAM = 0x08, INTERFACE_IMPL = 0x09, DECL_SECURITY = 0x0e, STAND_ALONE_SIG = 0x11, FILE = 0x26,
    EXPORTED_TYPE = 0x27, MANIFEST_RESOURCE = 0x28, GENERIC_PARAM = 0x2a, GENERIC_PARAM_CONSTRAINT = 0x2c,
}
/// Stands for a tag that no table has.
const UNUSED: Table = 0xff;

/// The tables that a coded index may point into, in the order of their tags (II.24.2.6).
pub(super) type Choice = &'static [Table];

pub(super) const TYPE_DEF_OR_REF: Choice = &[TYPE_DEF, TYPE_REF, TYPE_SPEC];
const HAS_CONSTANT: Choice = &[FIELD, PARAM, PROPERTY];
#[rustfmt::skip]
const HAS_CUSTOM_ATTRIBUTE: Choice = &[
    METHOD_DEF, FIELD, TYPE_REF, TYPE_DEF, PARAM, INTERFACE_IMPL, MEMBER_REF, MODULE, DECL_SECURITY, PROPERTY, EVENT,
    STAND_ALONE_SIG, MODULE_REF, TYPE_SPEC, ASSEMBLY, ASSEMBLY_REF, FILE, EXPORTED_TYPE, MANIFEST_RESOURCE,
    GENERIC_PARAM, GENERIC_PARAM_CONSTRAINT, METHOD_SPEC,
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
