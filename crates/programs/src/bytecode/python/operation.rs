//! What each opcode does, in terms that hold for every version.

/// The meaning of an opcode.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operation {
    /// Room for the interpreter's notes on the instruction before.
    Cache,
    /// The high bits of the next instruction's argument.
    ExtendedArgument,
    /// Two operations on locals, with four bits of the argument for each.
    Pair(&'static str, &'static str),
    Constant,
    /// Loads a built-in name that needs no lookup.
    Builtin,
    Load,
    Store,
    Delete,
    /// Puts aside the variable that a comprehension is about to use.
    Save,
    Attribute,
    StoreAttribute,
    DeleteAttribute,
    /// `super().name`.
    SuperAttribute,
    /// An item, or a slice between two bounds: it takes this many values for the brackets.
    Item(u8),
    StoreItem(u8),
    DeleteItem,
    Unpack,
    Import,
    ImportFrom,
    Call,
    /// A call whose last value is the names of its keywords.
    CallWithKeywords,
    /// A call with `*` or `**`.
    CallUnpacking,
    /// The names of the next call's keywords.
    Keywords,
    /// The absent `self` of a call, or its absent `**`.
    Null,
    /// Gathers values between these brackets.
    Gather(char, char),
    /// Gathers the items of some collections between these brackets.
    Merge(char, char),
    Slice,
    /// Joins the parts of an f-string.
    Join,
    Dictionary,
    /// The same, with the keys in one constant.
    DictionaryOfKeys,
    /// Adds an item of this many values to a collection.
    Append(u8),
    /// Adds the items of one collection to another.
    Extend,
    /// Chooses `str`, `repr` or `ascii` for the part of an f-string.
    Convert,
    /// Makes the part of an f-string, with a format if this says so, or else if the argument does.
    Format(bool),
    Unary(&'static str),
    Not,
    Binary(&'static str),
    /// The argument says which operator.
    AnyBinary,
    Compare,
    /// `is` or `in`, which the argument may negate.
    Relation(&'static str),
    /// Compares an exception with a class.
    ExceptionMatch,
    /// Jumps if a value's truth is this.
    Branch(bool),
    /// Jumps if a value is None, or if it is not.
    BranchIfNone(bool),
    /// `and` or `or`, whose left value stays if it decides.
    ShortCircuit(&'static str),
    Jump,
    MakeFunction,
    /// Gives a function its defaults, its annotations or its closure.
    FunctionAttribute,
    BuildClass,
    Copy,
    CopyTwo,
    Swap,
    /// Moves the last value below some others.
    Rotate,
    Discard,
    /// Starts a loop over a value.
    Iterate,
    /// Gives the next item of a loop.
    Next,
    EndLoop,
    /// Starts a `with`.
    Enter,
    /// Looks up a method of a `with`.
    Special,
    Await,
    /// Passes values to and from what is awaited.
    Send,
    Yield,
    Return,
    ReturnConstant,
    Raise,
    /// Bookkeeping that has no word in the source.
    Other,
}

/// The operators of `binary_op`, in the order of its argument, with the names that their own opcodes once had. The same
/// follow in place, and then the item.
const OPERATORS: [(&str, &str); 13] = [
    ("add", "+"),
    ("and", "&"),
    ("floor_divide", "//"),
    ("lshift", "<<"),
    ("matrix_multiply", "@"),
    ("multiply", "*"),
    ("modulo", "%"),
    ("or", "|"),
    ("power", "**"),
    ("rshift", ">>"),
    ("subtract", "-"),
    ("true_divide", "/"),
    ("xor", "^"),
];

impl Operation {
    /// Its operator, if it has two operands and the argument does not negate it.
    pub fn sign(self) -> Option<&'static str> {
        if let Self::Binary(sign) = self { Some(sign) } else { None }
    }

    /// What `binary_op` does with an argument.
    pub(super) fn binary(argument: u32) -> Self {
        match argument as usize {
            index if index < 2 * OPERATORS.len() => Self::Binary(OPERATORS[index % OPERATORS.len()].1),
            _ => Self::Item(1),
        }
    }

    pub(super) fn named(name: &str) -> Self {
        match name {
            "cache" => Self::Cache,
            "extended_arg" => Self::ExtendedArgument,
            "load_fast_load_fast" | "load_fast_borrow_load_fast_borrow" => Self::Pair("load_fast", "load_fast"),
            "store_fast_load_fast" => Self::Pair("store_fast", "load_fast"),
            "store_fast_store_fast" => Self::Pair("store_fast", "store_fast"),
            "load_const" | "load_small_int" => Self::Constant,
            "load_assertion_error" | "load_common_constant" => Self::Builtin,
            "load_name" | "load_global" | "load_from_dict_or_globals" => Self::Load,
            "load_fast" | "load_fast_check" | "load_fast_borrow" | "load_closure" => Self::Load,
            "load_deref" | "load_classderef" | "load_from_dict_or_deref" => Self::Load,
            "store_name" | "store_global" | "store_fast" | "store_deref" => Self::Store,
            "delete_name" | "delete_global" | "delete_fast" | "delete_deref" => Self::Delete,
            "load_fast_and_clear" => Self::Save,
            "load_attr" | "load_method" => Self::Attribute,
            "store_attr" => Self::StoreAttribute,
            "delete_attr" => Self::DeleteAttribute,
            "load_super_attr" => Self::SuperAttribute,
            "binary_subscr" => Self::Item(1),
            "binary_slice" => Self::Item(2),
            "store_subscr" => Self::StoreItem(1),
            "store_slice" => Self::StoreItem(2),
            "delete_subscr" => Self::DeleteItem,
            "unpack_sequence" | "unpack_ex" => Self::Unpack,
            "import_name" => Self::Import,
            "import_from" => Self::ImportFrom,
            "call" | "call_function" | "call_method" => Self::Call,
            "call_kw" | "call_function_kw" => Self::CallWithKeywords,
            "call_function_ex" => Self::CallUnpacking,
            "kw_names" => Self::Keywords,
            "push_null" => Self::Null,
            "build_tuple" => Self::Gather('(', ')'),
            "build_list" => Self::Gather('[', ']'),
            "build_set" => Self::Gather('{', '}'),
            "build_tuple_unpack" | "build_tuple_unpack_with_call" => Self::Merge('(', ')'),
            "build_list_unpack" => Self::Merge('[', ']'),
            "build_set_unpack" | "build_map_unpack" | "build_map_unpack_with_call" => Self::Merge('{', '}'),
            "build_slice" => Self::Slice,
            "build_string" => Self::Join,
            "build_map" => Self::Dictionary,
            "build_const_key_map" => Self::DictionaryOfKeys,
            "list_append" | "set_add" => Self::Append(1),
            "map_add" => Self::Append(2),
            "list_extend" | "set_update" | "dict_update" | "dict_merge" => Self::Extend,
            "convert_value" => Self::Convert,
            "format_value" | "format_simple" => Self::Format(false),
            "format_with_spec" => Self::Format(true),
            "unary_negative" => Self::Unary("-"),
            "unary_invert" => Self::Unary("~"),
            "unary_not" => Self::Not,
            "binary_op" => Self::AnyBinary,
            "compare_op" => Self::Compare,
            "is_op" => Self::Relation("is"),
            "contains_op" => Self::Relation("in"),
            "check_exc_match" | "check_eg_match" | "jump_if_not_exc_match" => Self::ExceptionMatch,
            "jump_if_false_or_pop" => Self::ShortCircuit("and"),
            "jump_if_true_or_pop" => Self::ShortCircuit("or"),
            "jump_forward" | "jump_absolute" | "jump_backward" | "continue_loop" => Self::Jump,
            "make_function" => Self::MakeFunction,
            "set_function_attribute" => Self::FunctionAttribute,
            "load_build_class" => Self::BuildClass,
            "dup_top" | "copy" => Self::Copy,
            "dup_top_two" => Self::CopyTwo,
            "swap" | "rot_two" => Self::Swap,
            "rot_three" | "rot_four" | "rot_n" => Self::Rotate,
            "pop_top" => Self::Discard,
            "get_iter" | "get_aiter" => Self::Iterate,
            "for_iter" | "get_anext" => Self::Next,
            "end_for" => Self::EndLoop,
            "setup_with" | "before_with" | "before_async_with" => Self::Enter,
            "load_special" => Self::Special,
            "get_awaitable" => Self::Await,
            "send" | "yield_from" => Self::Send,
            "yield_value" => Self::Yield,
            "return_value" => Self::Return,
            "return_const" => Self::ReturnConstant,
            "raise_varargs" => Self::Raise,
            _ if name.contains("_if_not_none") => Self::BranchIfNone(false),
            _ if name.contains("_if_none") => Self::BranchIfNone(true),
            _ if name.contains("_if_") => Self::Branch(name.contains("_if_true")),
            _ => {
                let operator = name.strip_prefix("binary_").or_else(|| name.strip_prefix("inplace_"));
                let found = OPERATORS.iter().find(|(name, _)| Some(*name) == operator);
                found.map_or(Self::Other, |(_, sign)| Self::Binary(sign))
            }
        }
    }
}
