//! The sign and the size of each link, in figures and in words.

use super::Discovery;
use crate::discovery::{Sign, Size};

/// The size of the link between two variables, among some that are sorted by their ends.
pub(super) fn find(sizes: &[Size], one: usize, other: usize) -> Option<Size> {
    let ends = (one.min(other), one.max(other));
    Some(sizes[sizes.binary_search_by_key(&ends, |size| (size.one, size.other)).ok()?])
}

impl Size {
    /// Explains [`Self::label`].
    pub const KEY: &str = "A link's size, in brackets, is its correlation given the child's other parents: \
                           + rising, − falling, ∪ curved.";

    /// Its sign and its correlation, as in "−0.42".
    pub fn label(&self) -> String {
        let sign = match self.sign {
            Sign::Positive => "+",
            Sign::Negative => "−",
            Sign::Curved => "∪",
            Sign::None => "",
        };
        format!("{sign}{:.2}", self.correlation)
    }
}

impl Discovery {
    /// The size of the link between two variables, unless it is faint or the result is of an earlier release.
    pub fn size(&self, one: usize, other: usize) -> Option<Size> {
        find(&self.sizes, one, other)
    }

    /// The same in a sentence.
    pub fn size_in_words(&self, one: usize, other: usize) -> Option<String> {
        let size = self.size(one, other)?;
        let (one, other) = (&self.posterior.names[one], &self.posterior.names[other]);
        let relation = match size.sign {
            Sign::Positive => format!("{other} rises with {one}"),
            Sign::Negative => format!("{other} falls as {one} rises"),
            Sign::Curved => format!("{one} and {other} are related by a curve"),
            Sign::None => format!("{one} and {other} have no one sign"),
        };
        Some(format!("Given the child's other parents, {relation}. Their correlation is {:.2}.", size.correlation))
    }
}
