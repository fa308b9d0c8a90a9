//! A strand is the builds of a family whose code can be compared: one toolchain built them for one platform.
//!
//! No file's note is believed. Another compiler, or other options, show as a step that changes far more of the code
//! than of the text.

use super::{
    Kinship,
    overlap::{Channel, spanning_forest},
    portable::by_platform,
};

/// A build's place among those for its platform.
#[derive(Clone, Copy)]
pub(super) struct Strand {
    /// What the builds of one strand have in common.
    pub number: usize,
    /// The [`fidelity`] of the step that joins it to its nearest relative in code.
    pub fidelity: f64,
}

/// The likeness of two builds in their own code over that in their own text, or 1 if it is more or unknown.
pub(super) fn fidelity([code, text]: &[Channel; 2], [one, other]: [usize; 2]) -> f64 {
    let likenesses = code.similarity(one, other).zip(text.similarity(one, other));
    likenesses.filter(|(code, text)| code < text).map_or(1.0, |(code, text)| code / text)
}

/// The strand of each build whose platform is known. `own` counts the code and the text that are the programs' own.
pub(super) fn find(
    own: &[Channel; 2],
    families: &[Vec<usize>],
    platforms: &[Option<usize>],
    parameters: &Kinship,
) -> Vec<Option<Strand>> {
    let mut strands: Vec<Option<Strand>> = vec![None; platforms.len()];
    let distance = |one: usize, other: usize| Some(1.0 - own[0].similarity(one, other).unwrap_or(0.0));
    for builds in families.iter().flat_map(|family| by_platform(family, platforms)) {
        for (build, nearest) in spanning_forest(&builds, distance) {
            let fidelity = nearest.map_or(1.0, |nearest| fidelity(own, [nearest, build]));
            let kin = nearest.filter(|_| fidelity >= parameters.rebuild_fidelity).and_then(|nearest| strands[nearest]);
            strands[build] = Some(Strand { number: kin.map_or(build, |kin| kin.number), fidelity });
        }
    }
    strands
}
