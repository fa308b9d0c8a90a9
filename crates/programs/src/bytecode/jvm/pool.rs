//! The constant pool of a class file (JVMS 4.4).

use crate::bytecode::{
    cursor::Cursor,
    text::{LONGEST_LITERAL, LONGEST_NAME, modified_utf8},
};

constants! { u8:
    UTF8 = 1, INTEGER = 3, FLOAT = 4, LONG = 5, DOUBLE = 6, CLASS = 7, STRING = 8, FIELD_REF = 9, METHOD_REF = 10,
    INTERFACE_METHOD_REF = 11, NAME_AND_TYPE = 12, METHOD_HANDLE = 15, METHOD_TYPE = 16, DYNAMIC = 17,
    INVOKE_DYNAMIC = 18, MODULE = 19, PACKAGE = 20,
}

#[derive(Clone, Copy)]
enum Constant<'a> {
    Utf8(&'a [u8]),
    Number(i64),
    Class { name: u16 },
    String { text: u16 },
    Method { class: u16, signature: u16 },
    Signature { name: u16 },
    Other,
}

pub(super) struct Pool<'a>(Vec<Constant<'a>>);

impl<'a> Pool<'a> {
    pub fn parse(cursor: &mut Cursor<'a>) -> Option<Self> {
        let count = cursor.big_u16()?;
        let mut constants = vec![Constant::Other];
        while constants.len() < count.into() {
            let tag = cursor.u8()?;
            constants.push(match tag {
                UTF8 => Constant::Utf8(cursor.big_u16().and_then(|size| cursor.take(size))?),
                INTEGER => Constant::Number(cursor.big_signed(4)?),
                FLOAT => Constant::Number(cursor.big_u32()?.into()),
                LONG | DOUBLE => Constant::Number(cursor.big_signed(8)?),
                CLASS => Constant::Class { name: cursor.big_u16()? },
                STRING => Constant::String { text: cursor.big_u16()? },
                METHOD_REF | INTERFACE_METHOD_REF => {
                    Constant::Method { class: cursor.big_u16()?, signature: cursor.big_u16()? }
                }
                NAME_AND_TYPE => Constant::Signature { name: Cursor(cursor.take(4u8)?).big_u16()? },
                METHOD_TYPE | MODULE | PACKAGE => cursor.skip(2).map(|_| Constant::Other)?,
                METHOD_HANDLE => cursor.skip(3).map(|_| Constant::Other)?,
                FIELD_REF | DYNAMIC | INVOKE_DYNAMIC => cursor.skip(4).map(|_| Constant::Other)?,
                _ => return None,
            });
            // A long or a double takes two places.
            if matches!(tag, LONG | DOUBLE) {
                constants.push(Constant::Other);
            }
        }
        Some(Self(constants))
    }

    fn get(&self, index: u16) -> Constant<'a> {
        self.0.get(usize::from(index)).copied().unwrap_or(Constant::Other)
    }

    pub fn utf8(&self, index: u16) -> Option<&'a [u8]> {
        let Constant::Utf8(bytes) = self.get(index) else { return None };
        Some(bytes)
    }

    pub fn name(&self, index: u16) -> Option<String> {
        Some(modified_utf8(self.utf8(index)?, LONGEST_NAME))
    }

    pub fn class(&self, index: u16) -> Option<String> {
        let Constant::Class { name } = self.get(index) else { return None };
        Some(self.name(name)?.replace('/', "."))
    }

    pub fn number(&self, index: u16) -> Option<i64> {
        let Constant::Number(value) = self.get(index) else { return None };
        Some(value)
    }

    pub fn is_string(&self, index: u16) -> bool {
        matches!(self.get(index), Constant::String { .. })
    }

    /// The indices of the literals and of the values of constant fields.
    pub fn strings(&self) -> impl Iterator<Item = u16> {
        (0..=u16::MAX).take(self.0.len()).filter(|&index| self.is_string(index))
    }

    pub fn string(&self, index: u16) -> Option<String> {
        let Constant::String { text } = self.get(index) else { return None };
        Some(modified_utf8(self.utf8(text)?, LONGEST_LITERAL))
    }

    /// As `Qualified.Class.method`.
    pub fn method(&self, index: u16) -> Option<String> {
        let Constant::Method { class, signature } = self.get(index) else { return None };
        let Constant::Signature { name } = self.get(signature) else { return None };
        Some(format!("{}.{}", self.class(class)?, self.name(name)?))
    }
}
