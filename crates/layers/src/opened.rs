//! What taking off one layer gives.

use std::borrow::Cow;

use stemma_evidence::{Hiding, Wrapping, platform::Language};

use crate::Error;

/// A wrapper, and what it carries.
#[derive(Debug)]
pub struct Opened<'a> {
    /// Its kind.
    pub wrapping: Wrapping,
    /// What is left of it without its members.
    pub stub: Stub,
    /// What it carries, in an order that depends on its bytes alone.
    pub members: Vec<Member<'a>>,
    /// The names of the files of a bundled runtime or of the wrapper's tool, which are not unpacked.
    pub runtime: Vec<String>,
    /// Why members may be missing from the list.
    pub unread: Option<Error>,
}

impl Opened<'_> {
    /// A wrapper that a known tool made, with no member yet.
    pub fn new(wrapping: Wrapping) -> Self {
        Self { wrapping, stub: Stub::Known, members: Vec::new(), runtime: Vec::new(), unread: None }
    }
}

/// A wrapper apart from what it carries. Its bytes have the members blanked in place, so that none counts twice.
#[derive(Debug, PartialEq)]
pub enum Stub {
    /// A known tool's code, or no code at all. It is no sample.
    Known,
    /// A program of its own.
    Program(Vec<u8>),
    /// A script that does little but decode its members. Its behaviours count, and its code is no evidence of kinship.
    Loader(Vec<u8>),
}

/// A file within a wrapper.
#[derive(Debug)]
pub struct Member<'a> {
    /// Its path in the wrapper or, if it has none, a short name for where it lies.
    pub name: String,
    /// Its bytes, or why they cannot be had.
    pub content: Result<Cow<'a, [u8]>, Error>,
    /// Its language, if the wrapper says that it is a script. Its bytes are then UTF-8.
    pub language: Option<Language>,
    /// How it was hidden, in the order in which the steps are undone.
    pub hiding: Vec<Hiding>,
    /// Whether it only serves to install the other members. Its behaviours count, and it is no evidence of kinship.
    pub is_loader: bool,
}

impl<'a> Member<'a> {
    /// A file that is stored in the wrapper's ordinary way.
    pub fn new(name: impl Into<String>, content: Result<impl Into<Cow<'a, [u8]>>, Error>) -> Self {
        Self {
            name: name.into(),
            content: content.map(Into::into),
            language: None,
            hiding: Vec::new(),
            is_loader: false,
        }
    }

    /// Source text in a known language.
    pub fn script(name: impl Into<String>, language: Language, text: String) -> Self {
        Self { language: Some(language), ..Self::new(name, Ok(text.into_bytes())) }
    }
}
