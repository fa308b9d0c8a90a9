//! The names of the symbols that Windows programs import by number.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

type Names = FxHashMap<(&'static str, u16), &'static str>;

static NAMES: LazyLock<Names> = LazyLock::new(|| parse(include_str!("ordinals.txt")));
/// The other exports, to which the linker gives the free ordinals in the order of their names. These are the ordinals
/// of one release of Windows, so they serve only to compute the same imphash as other tools.
static UNFIXED_NAMES: LazyLock<Names> = LazyLock::new(|| parse(include_str!("ordinals-unfixed.txt")));

/// Each line is a library, an ordinal, and the names from that ordinal on.
fn parse(table: &'static str) -> Names {
    let runs = table.lines().filter_map(|line| {
        let mut words = line.split(' ');
        let (library, first) = (words.next()?, words.next()?.parse().ok()?);
        Some((first..).zip(words).map(move |(ordinal, name)| ((library, ordinal), name)))
    });
    runs.flatten().collect()
}

/// What stands for an ordinal in an imphash, as pefile spells it. `library` is a file's name in lower case.
pub fn name_in_imphash(library: &str, ordinal: u16) -> String {
    let key = (library.strip_suffix(".dll").unwrap_or_default(), ordinal);
    let known = NAMES.get(&key).or_else(|| UNFIXED_NAMES.get(&key));
    known.map_or_else(|| format!("ord{ordinal}"), |name| name.to_lowercase())
}

/// The symbol's name, if its ordinal is the same in every release of Windows.
pub fn fixed_name(library: &str, ordinal: u16) -> Option<&'static str> {
    let library = library.to_lowercase();
    let names: &FxHashMap<(&str, u16), &'static str> = &NAMES;
    names.get(&(library.strip_suffix(".dll").unwrap_or(&library), ordinal)).copied()
}

/// The same, or else `library#ordinal`.
pub fn name(library: &str, ordinal: u16) -> String {
    fixed_name(library, ordinal).map_or_else(|| format!("{}#{ordinal}", library.to_lowercase()), str::to_owned)
}

/// The name of an import that is written `library#ordinal`, as reading 1 wrote them all.
pub fn respelt(import: &str) -> Option<String> {
    let (library, ordinal) = import.rsplit_once('#')?;
    Some(name(library, ordinal.parse().ok()?))
}
