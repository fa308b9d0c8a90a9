//! Which states of a column count as one.

use std::collections::BTreeSet;

use itertools::Itertools;

/// What stands between the parts of a merged state's name.
const JOINT: &str = " + ";

/// The name of the state that these make together.
pub(super) fn name<'a>(parts: impl IntoIterator<Item = &'a String>) -> String {
    parts.into_iter().join(JOINT)
}

/// The states that a name of that form was made of.
pub(super) fn parts(name: &str) -> impl Iterator<Item = &str> {
    name.split(JOINT)
}

/// The positions of the states that make each merged state. `states` holds their keys, and `key` gives that of a name.
///
/// A merge may name a value that `is_in_file` and yet is no state, because its rows are left out or it is marked as
/// missing. One that is in neither is a mistake, and is returned.
pub(super) fn sets<'a>(
    states: &[String],
    merges: &'a [Vec<String>],
    key: impl Fn(&str) -> String,
    is_in_file: impl Fn(&str) -> bool,
) -> Result<Vec<Vec<usize>>, &'a str> {
    let mut sets = (0..states.len()).map(|state| vec![state]).collect_vec();
    let is_value = |name: &str| states.contains(&key(name)) || is_in_file(name);
    for merge in merges {
        let members =
            merge.iter().flat_map(|name| if is_value(name) { vec![name.as_str()] } else { parts(name).collect() });
        let members = members.collect_vec();
        if let Some(stranger) = members.iter().find(|name| !is_value(name)) {
            return Err(stranger);
        }
        let members: BTreeSet<_> = members.into_iter().map(&key).collect();
        let is_member = |set: &Vec<usize>| set.iter().any(|&state| members.contains(&states[state]));
        if let Some(first) = sets.iter().position(is_member) {
            let merged = sets.extract_if(.., |set| is_member(set)).flatten().collect();
            sets.insert(first, merged);
        }
    }
    Ok(sets)
}
