//! YAML as a tree that knows its lines. Every scalar stays text, as a rule's key decides what it means.

use saphyr_parser::{Event, Parser};

use super::RuleError;
use crate::limits;

pub(super) struct Yaml {
    pub line: usize,
    pub value: Value,
}

pub(super) enum Value {
    Text(String),
    List(Vec<Yaml>),
    /// Keys and values in turn.
    Map(Vec<Yaml>),
}

pub(super) fn documents(text: &str) -> Result<Vec<Yaml>, RuleError> {
    let (mut open, mut documents) = (Vec::<Yaml>::new(), Vec::new());
    for event in Parser::new_from_str(text) {
        let (event, span) = event.map_err(|error| RuleError::at(error.marker().line(), error.info()))?;
        let line = span.start.line();
        let finished = match event {
            Event::Scalar(text, ..) => Some(Yaml { line, value: Value::Text(text.into_owned()) }),
            Event::SequenceStart(..) | Event::MappingStart(..) => {
                let is_list = matches!(event, Event::SequenceStart(..));
                open.push(Yaml { line, value: if is_list { Value::List(Vec::new()) } else { Value::Map(Vec::new()) } });
                limits::DEPTH.check(open.len()).map_err(|error| RuleError::at(line, error))?;
                None
            }
            Event::SequenceEnd | Event::MappingEnd => open.pop(),
            // A few lines of aliases can stand for gigabytes.
            Event::Alias(_) => return Err(RuleError::at(line, "write this out; a rule cannot use YAML's aliases")),
            _ => None,
        };
        match open.last_mut() {
            Some(Yaml { value: Value::List(items) | Value::Map(items), .. }) => items.extend(finished),
            _ => documents.extend(finished),
        }
    }
    Ok(documents)
}

impl Yaml {
    pub fn error(&self, cause: impl ToString) -> RuleError {
        RuleError::at(self.line, cause)
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    /// The members of a list, or else the value itself unless it is blank.
    pub fn items(&self) -> &[Self] {
        match &self.value {
            Value::List(items) => items,
            Value::Text(text) if matches!(text.as_str(), "" | "~") => &[],
            _ => std::slice::from_ref(self),
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &Self)> {
        let items = if let Value::Map(items) = &self.value { &items[..] } else { &[] };
        items.as_chunks().0.iter().map(|[key, value]| (key.text().unwrap_or_default(), value))
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.entries().find(|(name, _)| *name == key).map(|(_, value)| value)
    }

    /// The texts under a key.
    pub fn texts(&self, key: &str) -> impl Iterator<Item = &str> {
        self.get(key).into_iter().flat_map(Self::items).filter_map(Self::text)
    }
}
