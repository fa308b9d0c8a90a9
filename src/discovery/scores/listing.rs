//! Every family of one child in a table that is not counted.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    found::Found,
    judge::{Ground, Judge},
};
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
    type Output = Found;

    fn run(self, ground: &Ground) -> Found {
        let mut judge = Judge::new(ground);
        let others = (0..self.variables).filter(|&other| other != self.child);
        let mut families = Families::new(self.max_parents);
        families.push(std::iter::empty(), judge.scores(self.child, &[], &[]).0);
        for set in others.clone().powerset().take_while(|set| set.len() < self.max_parents) {
            let additions = others.clone().filter(|other| Some(other) > set.last()).collect_vec();
            for (&addition, score) in additions.iter().zip(judge.scores(self.child, &set, &additions).1) {
                families.push(set.iter().copied().chain([addition]), score);
            }
        }
        Found { families, faint: Vec::new() }
    }
}
