//! The fast search for near-duplicates against a comparison of every pair.

use std::collections::BTreeSet;

use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use stemma::{
    crew::Crew,
    identify::{Index, evaluation::near_duplicate_groups},
    sample::Sample,
};

use super::{attributes, common, lines, samples};

fn partition(labels: impl IntoIterator<Item = usize>) -> BTreeSet<Vec<usize>> {
    labels.into_iter().zip(0..).into_group_map().into_values().collect()
}

/// Checks the groups, and counts them.
fn groups(samples: &[Sample]) -> usize {
    let sets = samples.iter().map(attributes).collect_vec();
    let mut labels = (0..sets.len()).collect_vec();
    for [first, second] in (0..sets.len()).array_combinations() {
        let shared = sets[first].intersection(&sets[second]).count();
        if 10 * shared >= 9 * (sets[first].len() + sets[second].len() - shared) {
            let (kept, lost) = (labels[first], labels[second]);
            labels.iter_mut().filter(|label| **label == lost).for_each(|label| *label = kept);
        }
    }
    let index = Index::new(samples, &Default::default(), None, &Crew::alone());
    let plain = partition(labels);
    assert_eq!(partition(near_duplicate_groups(&index).into_values()), plain);
    plain.len()
}

#[test]
fn made_up_variants_fall_into_the_same_groups() {
    let mut random = ChaCha8Rng::seed_from_u64(7);
    for size in [3, 9, 10, 19, 20, 60] {
        // Each lacks a few of the attributes that all draw on, so many pairs lie near the line.
        let variant = |_| {
            let share = random.random_range(0.7..1.0);
            let kept = (1..size).filter(|_| random.random_bool(share)).chain([0]).map(|at| format!("a{at}")).join(" ");
            format!("F{}: {kept}", random.random_range(0..3))
        };
        assert!(groups(&samples(lines(&(0..80).map(variant).collect_vec()))) > 1);
    }
}

#[test]
#[ignore = "needs STEMMA_CORPUS"]
fn real_libraries_fall_into_the_same_groups() {
    // As mlran writes its attributes, there are 247. Two join once a machine's GUIDs and SIDs are masked.
    for (name, count) in [("mlran", 246), ("apt1", 84)] {
        let library = samples(std::fs::read(common::corpus(&format!("tasks/{name}/samples.jsonl"))).unwrap());
        assert_eq!(groups(&library), count, "{name}");
    }
}
