//! Which relations are curved. Such a parent enters its child's families as a spline.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// The curved relations of a table.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Curves {
    /// The number of terms, by parent and child.
    terms: BTreeMap<(usize, usize), usize>,
}

impl Curves {
    /// Gives the curve from a parent to a child at least so many terms.
    pub fn allow(&mut self, parent: usize, child: usize, terms: usize) {
        let own = self.terms.entry((parent, child)).or_default();
        *own = terms.max(*own);
    }

    /// The terms of the curve from a parent to a child, or 0.
    #[inline]
    pub fn terms(&self, parent: usize, child: usize) -> usize {
        self.terms.get(&(parent, child)).copied().unwrap_or(0)
    }

    pub fn most_terms(&self, parent: usize) -> usize {
        self.terms.range((parent, 0)..(parent + 1, 0)).map(|(_, &terms)| terms).max().unwrap_or(0)
    }

    /// The curves among some variables, which are numbered anew.
    pub fn among(&self, variables: &[usize]) -> Self {
        let pairs = (0..variables.len()).cartesian_product(0..variables.len());
        let terms = pairs.map(|(parent, child)| ((parent, child), self.terms(variables[parent], variables[child])));
        Self { terms: terms.filter(|&(_, terms)| terms > 0).collect() }
    }
}
