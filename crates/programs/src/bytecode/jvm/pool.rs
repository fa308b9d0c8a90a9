//! The constant pool of a class file (JVMS 4.4).

use crate::bytecode::{
    cursor::Cursor,
    text::{LONGEST_LITERAL, LONGEST_NAME, modified_utf8},
};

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
                1 => Constant::Utf8(cursor.big_u16().and_then(|size| cursor.take(size))?),
                3 => Constant::Number(cursor.big_signed(4)?),
                4 => Constant::Number(cursor.big_u32()?.into()),
                5 | 6 => Constant::Number(cursor.big_signed(8)?),
                7 => Constant::Class { name: cursor.big_u16()? },
                8 => Constant::String { text: cursor.big_u16()? },
                10 | 11 => Constant::Method { class: cursor.big_u16()?, signature: cursor.big_u16()? },
                12 => Constant::Signature { name: Cursor(cursor.take(4u8)?).big_u16()? },
                // A method type, module or package; a method handle; a field or a dynamic constant.
                16 | 19 | 20 => cursor.skip(2).map(|_| Constant::Other)?,
                15 => cursor.skip(3).map(|_| Constant::Other)?,
                9 | 17 | 18 => cursor.skip(4).map(|_| Constant::Other)?,
                _ => return None,
            });
            // A long or a double takes two places.
            if matches!(tag, 5 | 6) {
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
