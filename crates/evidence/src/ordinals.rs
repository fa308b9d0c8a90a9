//! The names of the symbols that Windows programs import by number.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// Each line is a library, an ordinal, and the names from that ordinal on.
const TABLE: &str = include_str!("ordinals.txt");

static NAMES: LazyLock<FxHashMap<(&str, u16), &str>> = LazyLock::new(|| {
    let runs = TABLE.lines().filter_map(|line| {
        let mut words = line.split(' ');
        let (library, first) = (words.next()?, words.next()?.parse().ok()?);
        Some((first..).zip(words).map(move |(ordinal, name)| ((library, ordinal), name)))
    });
    runs.flatten().collect()
});

/// The symbol's name if its ordinal is the same in every release of Windows, or else `library#ordinal`.
pub fn name(library: &str, ordinal: u16) -> String {
    let library = library.to_lowercase();
    let known = NAMES.get(&(library.strip_suffix(".dll").unwrap_or(&library), ordinal));
    known.map_or_else(|| format!("{library}#{ordinal}"), |name| (*name).to_owned())
}

/// The name of an import that is written `library#ordinal`, as reading 1 wrote them all.
pub fn respelt(import: &str) -> Option<String> {
    let (library, ordinal) = import.rsplit_once('#')?;
    Some(name(library, ordinal.parse().ok()?))
}
