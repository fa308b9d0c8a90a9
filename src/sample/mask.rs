//! Hides the names of files in text that quotes samples.
//!
//! A run repeats its file's name in paths, commands, keys and mutexes, in any letter case and often cut short. A
//! distinctive name is hidden wherever it stands. One such as `a.exe` or `update.exe` is hidden only where it names a
//! file, since the same word elsewhere is the program's own doing.

mod features;
mod stems;

use std::{borrow::Cow, collections::BTreeSet, ops::Range};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use itertools::Itertools;

use self::stems::Rarity;
use super::{
    Nesting, Sample,
    vocabulary::{self, Kind, OwnName},
};
use crate::unicode;

/// What stands in the place of a name.
const PLACEHOLDER: &str = "<sample>";
/// Windows and Linux cut a process's name after this many characters or a few more.
const KEPT_BY_SYSTEMS: usize = 14;
/// No file system takes a longer name, in bytes of UTF-8.
const LONGEST_NAME: usize = 1024;
/// Fewer bytes of a name, left beside a cut, give nothing away.
const SHORTEST_REMNANT: usize = 3;

/// Where some text that the search has found means a name.
enum Pattern {
    /// Anywhere. It is a rare stem, or the start of a long one.
    Rare,
    /// At the start of a word.
    Word,
    /// Before a digit. It is the start of an 8.3 name, up to its tilde.
    Short,
    /// Where it names this file.
    File(OwnName),
}

/// The names to hide. The default hides nothing.
#[derive(Default)]
pub struct Mask {
    search: Option<AhoCorasick>,
    patterns: Vec<Pattern>,
    /// The distinctive stems, in lower case.
    stems: BTreeSet<String>,
    /// The same, each from its end.
    reversed_stems: BTreeSet<String>,
}

/// The names of some files.
#[derive(Default)]
pub struct FileNames {
    /// Those of the samples that are quoted.
    quoted: BTreeSet<String>,
    /// Those of other samples. A common word among them is not hidden, as it means another file in the text.
    others: BTreeSet<String>,
}

impl FileNames {
    /// Adds a sample that is quoted: its own name, and those under which it was run.
    pub fn add_sample(&mut self, sample: &Sample) {
        self.quoted.extend(names_of(sample));
    }

    /// Adds a sample that is only compared with those.
    pub fn add_other(&mut self, sample: &Sample) {
        self.others.extend(names_of(sample));
    }

    /// Adds the layers around a sample that is gone.
    pub fn add_layers(&mut self, nesting: &Nesting) {
        nesting.layers.iter().for_each(|layer| self.add(&layer.name, layer.sha256()));
    }

    /// Adds a file by its id or path. A name that only repeats `hash` is no secret.
    pub fn add(&mut self, path: &str, hash: &str) {
        let name = stems::file_name(path);
        if !stems::is_named_after(name, hash) {
            self.quoted.insert(name.to_owned());
        }
    }
}

fn names_of(sample: &Sample) -> Vec<String> {
    let mut names = sample.observed.as_ref().map(|observed| observed.unpack().run_names).unwrap_or_default();
    names.push(stems::file_name(&sample.name).to_owned());
    names.extend(sample.nesting.wrappers().iter().map(|layer| stems::file_name(&layer.name).to_owned()));
    let hashes = || sample.hashes.iter().chain([&sample.sha256]).chain(sample.nesting.wrapper_hashes());
    names.retain(|name| !hashes().any(|hash| stems::is_named_after(name, hash)));
    names
}

impl Mask {
    /// Hides these names.
    pub fn new(names: &FileNames) -> Self {
        let (mut mask, mut texts) = (Self::default(), Vec::new());
        let mut add = |text: String, pattern: Pattern| {
            texts.push(text);
            mask.patterns.push(pattern);
        };
        let all = names.quoted.iter().chain(&names.others);
        for stem in all.flat_map(|name| stems::spellings(name)).map(|stem| lower(&stem)).unique() {
            match stems::rarity(&stem) {
                Rarity::Rare => add(stem.chars().take(KEPT_BY_SYSTEMS).collect(), Pattern::Rare),
                Rarity::Brief => add(stem.clone(), Pattern::Word),
                Rarity::Common => continue,
            }
            if let Some(start) = stems::short_start(&stem) {
                add(start, Pattern::Short);
            }
            mask.reversed_stems.insert(stem.chars().rev().collect());
            mask.stems.insert(stem);
        }
        for name in names.quoted.iter().flat_map(|name| stems::common_files(&lower(name))) {
            add(name.stem().to_owned(), Pattern::File(name));
        }
        let search = AhoCorasick::builder().kind(Some(AhoCorasickKind::ContiguousNFA)).build(&texts);
        mask.search = (!texts.is_empty()).then(|| search.expect("the limits on samples keep the patterns few"));
        mask
    }

    /// A text with `<sample>` in the place of each name.
    pub fn text<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let Some(search) = &self.search else { return Cow::Borrowed(text) };
        let composed = unicode::composed(text);
        let lower = lower(&composed);
        let found = search.find_overlapping_iter(&lower);
        let names = found.filter_map(|found| self.name_at(&self.patterns[found.pattern()], &lower, found.range()));
        let ranges = names.chain(self.remnants(&lower)).sorted_by_key(|range| range.start).collect_vec();
        if ranges.is_empty() {
            return Cow::Borrowed(text);
        }
        let (mut masked, mut copied) = (String::new(), 0);
        for range in ranges {
            if range.start >= copied {
                masked.extend([&composed[copied..range.start], PLACEHOLDER]);
            }
            copied = copied.max(range.end);
        }
        Cow::Owned(masked + &composed[copied..])
    }

    /// Whether a text holds a name.
    pub fn hides(&self, text: &str) -> bool {
        matches!(self.text(text), Cow::Owned(_))
    }

    /// The same as [`Self::text`], in place.
    pub fn apply(&self, text: &mut String) {
        if let Cow::Owned(masked) = self.text(text) {
            *text = masked;
        }
    }

    /// An attribute with its value masked. Its kind stays, and so do hashes, mnemonics and the system's functions.
    pub fn attribute(&self, attribute: &str) -> String {
        use Kind::{Activity, Api, Block, Calls, ExactBlock, Flow, Function, Instructions, Tokens};
        match vocabulary::parse(attribute) {
            Some((Activity | Api | Block | Calls | ExactBlock | Flow | Function | Instructions | Tokens, _)) => {
                attribute.to_owned()
            }
            Some((_, value)) => [&attribute[..attribute.len() - value.len()], &self.text(value)].concat(),
            None => self.text(attribute).into_owned(),
        }
    }

    /// The name that a pattern stands for where it was found, if it stands for one there.
    fn name_at(&self, pattern: &Pattern, text: &str, found: Range<usize>) -> Option<Range<usize>> {
        let (before, after) = (&text[..found.start], &text[found.end..]);
        match pattern {
            Pattern::Rare => Some(found.start..found.start + longest_start(&self.stems, &text[found.start..])),
            Pattern::Word => (!before.ends_with(char::is_alphabetic)).then_some(found),
            Pattern::Short => after.starts_with(|it: char| it.is_ascii_digit()).then(|| found.start..found.end + 1),
            Pattern::File(name) => name.is_meant(Kind::FileOpen, before, after).then_some(found),
        }
    }

    /// What is left of names where a long text was cut: around an ellipsis, or at the end of an attribute.
    fn remnants(&self, text: &str) -> Vec<Range<usize>> {
        let mut remnants = Vec::new();
        for (cut, ellipsis) in text.match_indices('…') {
            remnants.extend(self.remnant_before(text, cut));
            let start = cut + ellipsis.len();
            let ends = (start + SHORTEST_REMNANT..=text.len().min(start + LONGEST_NAME)).rev();
            let is_end_of_stem = |end: &usize| {
                let reversed: String = text[start..*end].chars().rev().collect();
                longest_start(&self.reversed_stems, &reversed) == reversed.len()
            };
            let end = ends.filter(|&end| text.is_char_boundary(end)).find(is_end_of_stem);
            remnants.extend(end.map(|end| start..end));
        }
        if vocabulary::may_be_cut(text) {
            remnants.extend(self.remnant_before(text, text.len()));
        }
        remnants
    }

    fn remnant_before(&self, text: &str, cut: usize) -> Option<Range<usize>> {
        let starts = cut.saturating_sub(LONGEST_NAME)..=cut.checked_sub(SHORTEST_REMNANT)?;
        let mut remnants = starts.filter(|&start| text.is_char_boundary(start)).map(|start| start..cut);
        remnants.find(|remnant| longest_start(&self.stems, &text[remnant.clone()]) == remnant.len())
    }
}

/// Lower case with every character at the offset that it had. The few whose length would change stay as they are.
fn lower(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let lower = |character: char| match character.to_lowercase().exactly_one() {
        Ok('ς') => 'σ',
        Ok(lower) if lower.len_utf8() == character.len_utf8() => lower,
        _ => character,
    };
    text.chars().map(lower).collect()
}

/// The most bytes that the start of a text shares with the start of any stem. That stem is next to it in order.
fn longest_start(stems: &BTreeSet<String>, text: &str) -> usize {
    use std::ops::Bound::{Excluded, Included, Unbounded};
    let earlier = stems.range::<str, _>((Unbounded, Excluded(text))).next_back();
    let later = stems.range::<str, _>((Included(text), Unbounded)).next();
    let shared = |stem: &String| {
        stem.chars().zip(text.chars()).take_while(|(one, other)| one == other).map(|(one, _)| one.len_utf8()).sum()
    };
    earlier.into_iter().chain(later).map(shared).max().unwrap_or(0)
}
