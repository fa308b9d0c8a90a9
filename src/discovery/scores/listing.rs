//! Every family of one child in a table that is not counted.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::judge::{Ground, Judge};
use crate::{crew::Piece, discovery::families::Families};

/// Lists the scores of a child's families.
#[derive(Serialize, Deserialize)]
pub struct Listing {
    pub child: usize,
    pub variables: usize,
    pub max_parents: usize,
}

impl Piece for Listing {
    type Common = Ground;
    type Output = Families;

    fn run(self, ground: &Ground) -> Families {
        let mut judge = Judge::new(ground);
        let others = (0..self.variables).filter(|&other| other != self.child);
        let mut families = Families::new(self.max_parents);
        for parents in others.powerset().take_while(|parents| parents.len() <= self.max_parents) {
            families.push(parents.iter().copied(), judge.scores(self.child, &parents, &[]).0);
        }
        families
    }
}
