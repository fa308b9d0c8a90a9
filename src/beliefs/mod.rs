//! What the user believes or knows about order and edges: by name, as files and the page state it, and by index, as
//! the engines take it.

mod bearing;
mod equivalence;
mod knowledge;
mod known_graph;
mod odds;
mod priors;

pub use bearing::favoured_directions;
pub use equivalence::reversible_edges;
pub use knowledge::{Belief, Contradiction, Knowledge};
pub use known_graph::{Comparison, KnownEdge, KnownGraph};
pub use odds::{Odds, Stance, stances};
pub use priors::{Claim, Priors, Statement};
