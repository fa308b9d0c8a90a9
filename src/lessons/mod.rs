//! Six lessons on why beliefs about order help, computed live and repeatable by seed.

mod curves;
mod experiment;
pub mod family;
mod learn;
pub mod pictures;
mod place;
mod script;

pub use curves::{Count, Curves};
pub use experiment::{Condition, Experiment, Prior, SHARES};
pub use learn::{Beliefs, Learn};
pub use place::{Place, ROWS, STRENGTHS};
pub use script::{Lesson, Step};

use crate::crew::PieceKind;

/// The kinds of piece that this module hands out.
pub fn pieces() -> Vec<PieceKind> {
    vec![PieceKind::of::<experiment::Trial>()]
}
