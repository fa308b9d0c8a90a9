//! Releases read binaries differently, so each binary records the number of the reading that gave its attributes.
//!
//! A view is never compared across readings that differ in it. Reports and lists have no reading, and are compared
//! with any.

use super::View;

/// The reading of this release. Give it a new number, and add to [`CHANGES`], whenever some binary would be read
/// differently.
pub const LATEST: u32 = 2;
/// The same for a Go, Rust or .NET program. Its number is apart because reading 1 gave only these other strings.
pub const LATEST_WITH_LITERALS: u32 = 3;

/// The views in which each pair of readings differs, the lower number first.
const CHANGES: &[([u32; 2], &[View])] = &[
    ([1, LATEST], &[View::Imports, View::Functions, View::Arguments]),
    ([1, LATEST_WITH_LITERALS], &[View::Imports, View::Functions, View::Arguments, View::Strings, View::Names]),
];

/// Whether two readings give a view the same attributes.
pub fn agree(view: View, one: Option<u32>, other: Option<u32>) -> bool {
    let Some((one, other)) = one.zip(other) else { return true };
    !CHANGES.iter().any(|(pair, views)| *pair == [one.min(other), one.max(other)] && views.contains(&view))
}

/// The views in which two readings differ.
pub fn differing(one: Option<u32>, other: Option<u32>) -> impl Iterator<Item = View> {
    View::ALL.into_iter().filter(move |&view| !agree(view, one, other))
}
