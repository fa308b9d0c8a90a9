//! A program that has taken in another's code is kin to its own earlier versions, and not to the donor.
//!
//! The two alone can look like an old version and a new one. A third tells: the heir's own ancestor is a stranger to
//! the donor, whereas the relatives on either side of a version share most of what each shares with it.

use super::{Kinship, overlap::Channel, own::Own};

/// Whether one of two builds has text from two strangers, and the other is the one with the weaker claim to it.
pub(super) fn is_borrowing([one, other]: [usize; 2], text: &Channel, own: &Own, parameters: &Kinship) -> bool {
    let shared = |one: usize, other: usize| text.counts(one, other).map(|[.., shared]| shared);
    let is_heir = |heir: usize, donor: usize| {
        // A large library gives much text, and none of the head.
        let claim = |source: usize| {
            let [_, head] = own.head_counts(heir, source);
            Some(shared(heir, source)? * head.filter(|[size, _]| *size > 0.0).map_or(1.0, |[_, found]| found))
        };
        let is_ancestor = |third: usize| {
            let lesser = shared(heir, third)?.min(shared(heir, donor)?);
            let are_strangers = shared(donor, third)? + parameters.chance_strings < parameters.even_share * lesser;
            Some(are_strangers && claim(third)? > claim(donor)?)
        };
        (0..text.sizes.len()).any(|third| is_ancestor(third) == Some(true))
    };
    is_heir(one, other) || is_heir(other, one)
}
