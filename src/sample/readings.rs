//! Releases read binaries differently, so each binary records the number of the reading that gave its attributes.
//!
//! A view is never compared across readings that differ in it. Reports and lists have no reading, and are compared
//! with any.

use super::View;

/// The reading of this release. Raise it, and add to [`CHANGES`], whenever some binary would be read differently.
pub const LATEST: u32 = 2;

/// The views that each reading changed. Reading 2 added delay-loaded imports and the names of ordinals.
const CHANGES: &[(u32, &[View])] = &[(2, &[View::Imports])];

/// Whether two readings give a view the same attributes.
pub fn agree(view: View, one: Option<u32>, other: Option<u32>) -> bool {
    let Some((one, other)) = one.zip(other) else { return true };
    !CHANGES.iter().any(|(reading, views)| (one < *reading) != (other < *reading) && views.contains(&view))
}

/// The views in which two readings differ.
pub fn differing(one: Option<u32>, other: Option<u32>) -> impl Iterator<Item = View> {
    View::ALL.into_iter().filter(move |&view| !agree(view, one, other))
}
