//! Every family of one child in a table with measurements.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::judge::{Evidence, Ground};
use crate::{crew::Piece, discovery::families::Families};

/// Lists the scores of a child's families.
#[derive(Serialize, Deserialize)]
pub struct Listing {
    pub child: usize,
    pub max_parents: usize,
}

impl Piece for Listing {
    type Common = Ground;
    type Output = Families;

    fn run(self, ground: &Ground) -> Families {
        let Evidence::Measured(measured) = &ground.evidence else { unreachable!("counts are kept by set") };
        let others = (0..measured.variables()).filter(|&other| other != self.child);
        let mut families = Families::new(self.max_parents);
        for parents in others.powerset().take_while(|parents| parents.len() <= self.max_parents) {
            families.push(parents.iter().copied(), measured.score(self.child, parents.iter().copied()));
        }
        families
    }
}
