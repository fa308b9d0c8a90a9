//! Packed [`super::Features`], read without a copy of each attribute. The fields must be the same, in the same order.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Origin, Part, View};

#[derive(Deserialize)]
pub(super) struct Features<'a> {
    #[serde(borrow)]
    pub views: BTreeMap<View, Vec<&'a str>>,
    pub functions: Vec<Function<'a>>,
    pub origins: BTreeMap<String, Vec<&'a str>>,
    pub spellings: Vec<&'a str>,
    pub wide_strings: Vec<&'a str>,
    pub overlay_strings: Vec<&'a str>,
    pub decoded_strings: Vec<&'a str>,
    pub parts: BTreeMap<String, Part>,
}

#[derive(Deserialize)]
pub(super) struct Function<'a> {
    pub attribute: &'a str,
    pub address: u64,
    pub size: u32,
    pub name: Option<String>,
    pub landmarks: Vec<u32>,
    pub callees: Vec<u64>,
    pub uses: Vec<&'a str>,
    pub constants: Vec<u64>,
    pub origin: Origin,
}
