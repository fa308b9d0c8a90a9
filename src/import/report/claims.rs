//! What a report concludes: its families, configurations and signatures. They are shown, and never become attributes.

use super::{Json, Object, Report, signature::is_family};
use crate::text::shorten;

/// The most that are kept of each.
const MOST: usize = 300;
const LONGEST: usize = 600;
/// A configuration's fields are followed this deep.
const DEEPEST: usize = 5;

impl Report<'_> {
    pub(super) fn claim_families(&mut self, names: impl IntoIterator<Item = impl AsRef<str>>) {
        let families = &mut self.claims.families;
        for name in names.into_iter().map(|name| shorten(name.as_ref().trim(), LONGEST)).filter(|name| is_family(name))
        {
            if families.len() < MOST && !families.iter().any(|known| known.eq_ignore_ascii_case(&name)) {
                families.push(name);
            }
        }
    }

    /// Takes a signature's name and description from the first of these fields that it has.
    pub(super) fn claim_signature(&mut self, signature: &Object, name: &str, descriptions: &[&str]) {
        let description = descriptions.iter().find_map(|key| signature.text(key)).unwrap_or_default();
        if let Some(name) = signature.text(name) {
            keep(&mut self.claims.signatures, &name, &description);
        }
    }

    /// Takes every text of a configuration, under the keys that lead to it.
    pub(super) fn claim_configuration(&mut self, name: &str, value: Json) {
        let mut waiting = vec![(name.to_owned(), value, 0)];
        while let Some((path, value, depth)) = waiting.pop().filter(|_| self.claims.configuration.len() < MOST) {
            match value.text() {
                Some(text) => keep(&mut self.claims.configuration, path.trim(), &text),
                None if depth == DEEPEST => {}
                None if value.is_array() => {
                    waiting.extend(value.items().into_iter().rev().map(|item| (path.clone(), item, depth + 1)));
                }
                None => {
                    // These keys hold the extractor's own notes.
                    let is_field = |key: &str| !key.starts_with('_') && !matches!(key, "family" | "rule");
                    let fields = value.object().0.into_iter().rev().filter(|(key, _)| is_field(key));
                    waiting.extend(
                        fields.map(|(key, field)| (format!("{path} {}", shorten(&key, LONGEST)), field, depth + 1)),
                    );
                }
            }
        }
    }
}

fn keep(pairs: &mut Vec<(String, String)>, name: &str, text: &str) {
    let pair = (shorten(name, LONGEST), shorten(text.trim(), LONGEST));
    if pairs.len() < MOST && !pairs.contains(&pair) {
        pairs.push(pair);
    }
}
