//! JSON that is parsed only where it is looked at.
//!
//! A report may be hundreds of megabytes, of which a reader wants a few fields. Whatever is missing or of another type
//! than expected reads as nothing, because no two versions of a sandbox agree.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

use crate::unicode;

/// The text of one well-formed value.
#[derive(Clone, Copy)]
pub(in crate::import) struct Json<'a>(&'a str);

/// The fields of an object, split once so that many can be looked up.
#[derive(Default)]
pub(in crate::import) struct Object<'a>(pub Vec<(Cow<'a, str>, Json<'a>)>);

impl<'a> Json<'a> {
    /// Its fields, if it is an object.
    pub fn object(self) -> Object<'a> {
        if self.0.starts_with('{') { serde_json::from_str(self.0).unwrap_or_default() } else { Object::default() }
    }

    /// Where it starts in a text that it is a part of.
    pub fn offset_in(self, text: &str) -> usize {
        self.0.as_ptr().addr() - text.as_ptr().addr()
    }

    /// The value as its file has it, with any quotes and escapes.
    pub fn written(self) -> &'a str {
        self.0
    }

    pub fn is_array(self) -> bool {
        self.0.starts_with('[')
    }

    /// The members of an array, or else the value itself.
    pub fn items(self) -> Vec<Self> {
        if self.is_array() { serde_json::from_str(self.0).unwrap_or_default() } else { vec![self] }
    }

    /// A string's content with its accents composed, or a number or a truth value as it is written.
    pub fn text(self) -> Option<Cow<'a, str>> {
        match self.0.as_bytes().first()? {
            b'"' => serde_json::from_str::<Text>(self.0).ok().map(|text| text.0),
            b'{' | b'[' | b'n' => None,
            _ => Some(self.0.into()),
        }
    }

    /// As [`Object::select`].
    pub fn select(self, path: &str) -> Vec<Self> {
        self.items().into_iter().flat_map(|item| item.object().select(path)).collect()
    }
}

impl<'a> Object<'a> {
    /// A field's value, unless it is absent or null.
    pub fn get(&self, key: &str) -> Option<Json<'a>> {
        self.0.iter().find(|(name, value)| name == key && value.0 != "null").map(|(_, value)| *value)
    }

    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// The fields of a field.
    pub fn object(&self, key: &str) -> Self {
        self.get(key).map(Json::object).unwrap_or_default()
    }

    /// All values at a path such as `a.*.c`, where `*` is any key. An array stands for each of its members.
    pub fn select(&self, path: &str) -> Vec<Json<'a>> {
        let (key, rest) = path.split_once('.').map_or((path, None), |(key, rest)| (key, Some(rest)));
        let values = self.0.iter().filter(|(name, _)| key == "*" || name == key).map(|(_, value)| *value);
        values.flat_map(|value| rest.map_or_else(|| value.items(), |rest| value.select(rest))).collect()
    }

    /// The texts at a path.
    pub fn texts(&self, path: &str) -> impl Iterator<Item = Cow<'a, str>> + use<'a> {
        self.select(path).into_iter().filter_map(Json::text)
    }

    /// The first text at a path that is not blank.
    pub fn text(&self, path: &str) -> Option<Cow<'a, str>> {
        self.texts(path).find(|text| !text.trim().is_empty())
    }
}

impl<'a> Deserialize<'a> for Json<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        <&RawValue>::deserialize(deserializer).map(|raw| Self(raw.get()))
    }
}

impl<'a> Deserialize<'a> for Object<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        struct Fields;
        impl<'a> Visitor<'a> for Fields {
            type Value = Object<'a>;

            fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
                formatter.write_str("an object")
            }

            fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Object<'a>, M::Error> {
                let entries = std::iter::from_fn(|| map.next_entry::<Text, Json>().transpose());
                entries.map(|entry| entry.map(|(key, value)| (key.0, value))).collect::<Result<_, _>>().map(Object)
            }
        }
        deserializer.deserialize_map(Fields)
    }
}

/// A string read as bytes, which is the one way that serde_json lets an unpaired surrogate through.
struct Text<'a>(Cow<'a, str>);

impl<'a> Deserialize<'a> for Text<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(unicode::composed(match serde_bytes::deserialize::<Cow<[u8]>, D>(deserializer)? {
            Cow::Borrowed(bytes) => String::from_utf8_lossy(bytes),
            Cow::Owned(bytes) => String::from_utf8_lossy(&bytes).into_owned().into(),
        })))
    }
}
