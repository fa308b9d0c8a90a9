//! An explanation in one line.

use itertools::Itertools;

use super::{Change, Explanation, Fate};
use crate::{
    sample::{Part, View},
    text::{counted, few},
};

/// How many new APIs and libraries a line names.
const MOST_NAMED: usize = 2;

impl Explanation {
    /// Such as "12 functions, winhttp.dll, 3 URLs". Unless it `may_quote` the files, it only counts.
    pub fn headline(&self, may_quote: bool) -> String {
        let words = self.phrases(may_quote).join(", ");
        match self.facts.first().filter(|_| may_quote) {
            _ if self.caveat.is_some() && words.is_empty() => "unknown, as a file is cut short".to_owned(),
            _ if self.caveat.is_some() => format!("{words}; the rest is unknown, as a file is cut short"),
            _ if !words.is_empty() => words,
            Some(fact) => fact.clone(),
            None => "no function, string or import".to_owned(),
        }
    }

    /// The first of the headline's counts, and an ellipsis if there is more to say.
    pub fn gist(&self) -> String {
        match &self.phrases(false)[..] {
            [first, _, ..] => format!("{first}…"),
            _ => self.headline(false),
        }
    }

    fn phrases(&self, may_quote: bool) -> Vec<String> {
        let of = |wanted: View| self.texts.iter().find(|(view, _)| *view == wanted).map_or(&[][..], |(_, all)| all);
        let gained = |view: View| of(view).iter().filter(|change| !matches!(change.fate, Fate::Lost | Fate::Absorbed));
        let count = |count: usize, one: &str, many: &str| (count > 0).then(|| counted(count, one, many));
        let (renumbered, edited): (Vec<_>, Vec<_>) = self.functions.iter().partition(|it| it.differs_only_in_numbers());
        let mut words = Vec::from_iter(count(edited.len(), "function", "functions"));

        // A new DLL says more than any one of its functions.
        let is_library = |change: &&Change| [".dll", ".so", ".dylib"].iter().any(|end| change.text.contains(end));
        let libraries = gained(View::Imports).filter(is_library).collect_vec();
        let new = if libraries.is_empty() { gained(View::Imports).collect() } else { libraries };
        words.extend(match new.len() {
            1.. if may_quote => Some(few(new.iter().map(|change| change.text.clone()).collect(), MOST_NAMED)),
            _ => count(of(View::Imports).len(), "import", "imports"),
        });
        let urls = gained(View::Strings).filter(|change| change.text.contains("://")).count();
        let counts = [
            (urls, "URL", "URLs"),
            (of(View::Strings).len() - urls, "string", "strings"),
            (of(View::Exports).len(), "export", "exports"),
            (of(View::Names).len(), "name", "names"),
            (of(View::Behaviour).len(), "behaviour", "behaviours"),
            (of(View::Calls).len(), "pair of calls", "pairs of calls"),
            (of(View::Given).len(), "attribute", "attributes"),
        ];
        words.extend(counts.into_iter().filter_map(|(number, one, many)| count(number, one, many)));

        // Line numbers and offsets shift in many functions that no one has touched.
        let numbers = match &renumbered[..] {
            [only] if may_quote && only.constants.gained.len() == 1 => {
                Some(format!("{} in {}", only.sentences(1).join(", "), only.name))
            }
            all => count(all.len(), "function", "functions").map(|functions| format!("constants in {functions}")),
        };
        let is_bare = words.is_empty() && numbers.is_none();

        // Code and data change with any edit, so they are named only where little else is known.
        let parts = self.parts.iter().filter(|(name, _)| is_bare || self.caveat.is_some() || name == Part::OVERLAY);
        let parts = parts.map(|(name, _)| Part::title(name)).collect_vec();
        words.extend(match parts.len() {
            1.. if may_quote => Some(few(parts, MOST_NAMED)),
            number => count(number, "part of the file", "parts of the file"),
        });
        words.extend(match self.upgrades.len() {
            0 => (is_bare && !self.libraries.is_empty()).then(|| "library code".to_owned()),
            _ if may_quote => Some(few(self.upgrades.clone(), 1)),
            number => count(number, "tool or library", "tools or libraries"),
        });
        words.extend(numbers);
        words.extend(self.is_rewrapped.then(|| "the wrapper".to_owned()));
        words
    }
}
