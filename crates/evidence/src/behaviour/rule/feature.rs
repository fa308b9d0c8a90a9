//! Reads the leaves of a rule.

use std::sync::Arc;

use super::{Level, Scopes, Statement, command::CommandPattern};
use crate::{
    behaviour::{
        Field,
        pattern::{Pattern, PatternError},
    },
    ordinals,
};

/// capa compares no more bytes than this.
const LONGEST_BYTES: usize = 0x100;

/// The characteristics that some reader finds.
const CHARACTERISTICS: &str = "call $+5,calls from,calls to,cross section flow,embedded pe,fs access,gs access,\
    indirect call,loop,nzxor,peb access,recursive call,stack string,tight loop,unmanaged call,\
    byte store,other process";

/// The values that capa knows for `os`, `arch` and `format`.
const SYSTEMS: &str = "any,windows,linux,macos,android,freebsd,netbsd,openbsd,dragonfly BSD,solaris,illumos,aix,hpux,\
    hurd,86open,irix,tru64,modesto,openvms,nsk,aros,fenixos,cloud,syllable,nacl,z/os,unix";
const PROCESSORS: &str = "any,i386,amd64,aarch64";
const FORMATS: &str = "pe,elf,dotnet";

/// Other assemblers' names for instructions, each before the one that Stemma's decoder uses.
const SYNONYMS: &str = "jz je,jnz jne,jc jb,jnc jae,setz sete,setnz setne,cmovz cmove,cmovnz cmovne,retn ret,sal shl,\
    icebp int1";

#[derive(Clone)]
pub(in crate::behaviour) enum Feature {
    Name(Field, String),
    Substring(String),
    /// With its text.
    Regex(String, Arc<Pattern>),
    Command(CommandPattern),
    Bytes(Vec<u8>),
    Number(Option<u8>, u64),
    Offset(Option<u8>, i64),
    BasicBlock,
    /// One that no reader finds, in words.
    Unknown(String),
}

pub(super) fn read(key: &str, value: &str, remark: Option<&str>, scopes: Scopes) -> Result<Statement, String> {
    let is_count = key.starts_with("count(");
    let (key, value, range) = match key.strip_prefix("count(").and_then(|term| term.strip_suffix(')')) {
        Some(term) => {
            let (key, argument) = term.split_once('(').unwrap_or((term, ""));
            let wrong = || format!("write the count as 2, \"2 or more\", \"2 or fewer\" or (2, 5), not \"{value}\"");
            (key, argument.strip_suffix(')').unwrap_or(argument), range(value).ok_or_else(wrong)?)
        }
        None => (key, value, [1, u32::MAX]),
    };
    // capa leaves a number that stands alone to YAML 1.1, and reads any other itself.
    let is_yaml = !is_count && !value.contains(" = ");
    let (value, remark) = match value.split_once(" = ").filter(|_| key != "string") {
        Some((value, remark)) => (value, Some(remark)),
        None => (value, remark),
    };
    if value.is_empty() && key != "basic blocks" {
        return Err(format!("\"{key}\" has no value"));
    }
    let feature = feature(key, value, is_yaml)?;
    let (in_file, in_code) = match feature {
        Feature::Name(Field::Import | Field::Export | Field::Section, _) => (true, false),
        Feature::Name(Field::Api | Field::Mnemonic, _)
        | Feature::Bytes(_)
        | Feature::Number(..)
        | Feature::Offset(..) => (false, true),
        _ => (true, true),
    };
    if !scopes.into_iter().flatten().any(|level| if level == Level::File { in_file } else { in_code }) {
        return Err(format!("\"{key}\" is found only {} the file scope", if in_file { "in" } else { "below" }));
    }
    let label = match (key, remark.filter(|remark| !remark.contains('\n'))) {
        ("characteristic", _) => value.to_owned(),
        ("number", Some(remark)) => format!("{value} ({remark})"),
        (_, Some(remark)) if key != "mnemonic" => format!("{key} {value} ({remark})"),
        _ => format!("{key} {value}").trim_end().to_owned(),
    };
    Ok(Statement::Count(feature, label, range))
}

fn feature(key: &str, value: &str, is_yaml: bool) -> Result<Feature, String> {
    if let Some(pattern) = Pattern::new(value).filter(|_| key == "string") {
        return match pattern {
            Ok(pattern) => Ok(Feature::Regex(value.to_owned(), Arc::new(pattern))),
            Err(PatternError::Unsupported(what)) => Ok(Feature::Unknown(what.to_owned())),
            Err(PatternError::Wrong(cause)) => Err(format!("this pattern is wrong: {cause}")),
        };
    }
    let operand = key.strip_prefix("operand[").and_then(|rest| rest.split_once("]."));
    let operand = operand.and_then(|(position, key)| Some((position.parse().ok()?, key)));
    let (position, key) = operand.map_or((None, key), |(position, key)| (Some(position), key));
    let number = || integer(value, is_yaml).ok_or_else(|| format!("\"{value}\" is no number of up to 64 bits"));
    let choices = [("os", SYSTEMS), ("arch", PROCESSORS), ("format", FORMATS)].into_iter().find(|it| it.0 == key);
    if let Some((_, known)) = choices.filter(|(_, known)| !known.split(',').any(|it| it == value)) {
        let examples: Vec<_> = known.split(',').take(4).collect();
        return Err(format!("\"{value}\" is no value of \"{key}\", as {} are", examples.join(", ")));
    }
    Ok(match (key, Field::named(key)) {
        ("command", _) => Feature::Command(CommandPattern::new(value)),
        ("number", _) => Feature::Number(position, number()?),
        ("offset", _) => Feature::Offset(position, number()? as i64),
        ("substring", _) => Feature::Substring(value.to_owned()),
        ("basic blocks", _) => Feature::BasicBlock,
        ("bytes", _) => match hex::decode(value.replace(' ', "")) {
            Ok(bytes) if (1..=LONGEST_BYTES).contains(&bytes.len()) => Feature::Bytes(bytes),
            _ => return Err(format!("\"bytes\" must be 1 to {LONGEST_BYTES} pairs of hex digits")),
        },
        ("com/class" | "com/interface", _) => Feature::Unknown(format!("the GUID of {value}")),
        ("characteristic", _) if !CHARACTERISTICS.split(',').any(|known| known == value) => {
            Feature::Unknown(format!("the characteristic \"{value}\""))
        }
        (_, Some(field)) if position.is_none() => Feature::Name(field, spelt(field, value)),
        _ => return Err(format!("\"{key}\" is no statement or feature of capa's format")),
    })
}

fn spelt(field: Field, value: &str) -> String {
    let mut synonyms = SYNONYMS.split(',').filter_map(|pair| pair.split_once(' '));
    let ordinal = value.split_once(".#").filter(|_| field.ignores_case());
    if let Some((library, name)) =
        ordinal.and_then(|(library, number)| Some((library, ordinals::fixed_name(library, number.parse().ok()?)?)))
    {
        // Readers give such an import by its name.
        return if field == Field::Api { name.to_owned() } else { format!("{library}.{name}") }.to_ascii_lowercase();
    }
    let value = match (field, value.split_once('.')) {
        // The library counts only for an ordinal, as Windows forwards many functions to another.
        (Field::Api, Some((_, name))) if !name.starts_with('#') && !name.contains('.') && !value.contains("::") => name,
        (Field::Mnemonic, _) => synonyms.find(|(other, _)| *other == value).map_or(value, |(_, ours)| ours),
        _ => value,
    };
    if field.ignores_case() { value.to_ascii_lowercase() } else { value.to_owned() }
}

/// A negative number wraps around. In YAML, a zero starts an octal number and `0b` a binary one.
fn integer(text: &str, is_yaml: bool) -> Option<u64> {
    let text = text.trim().replace('_', "");
    let digits = text.strip_prefix('-').unwrap_or(&text);
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x', ..] => (&digits[2..], 16),
        [b'0', b'b', ..] if is_yaml => (&digits[2..], 2),
        [b'0', rest @ ..] if is_yaml && rest.iter().all(|digit| (b'0'..=b'7').contains(digit)) => (digits, 8),
        _ => (digits, 10),
    };
    let size = u64::from_str_radix(digits, radix).ok()?;
    Some(if text.starts_with('-') { size.wrapping_neg() } else { size })
}

fn range(text: &str) -> Option<[u32; 2]> {
    let bound =
        |text: &str, open| if text.trim().is_empty() { Some(open) } else { integer(text, false)?.try_into().ok() };
    let (least, most) = (text.strip_suffix(" or more").map(|least| (least, "")))
        .or_else(|| Some(("", text.strip_suffix(" or fewer")?)))
        .or_else(|| text.strip_prefix('(')?.strip_suffix(')')?.split_once(','))
        .unwrap_or((text, text));
    Some([bound(least, 0)?, bound(most, u32::MAX)?]).filter(|[least, most]| least <= most && !text.is_empty())
}
