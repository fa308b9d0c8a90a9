//! Small studies, and ways to look at their results.

use std::collections::BTreeSet;

use itertools::Itertools;
use stemma::{
    analysis::{
        Notice, Study,
        lineage::{Infer, Lineage, LineageStudy},
    },
    import::{Content, Item},
    job::Job,
    sample::{Features, Function, Sample},
};

use super::common::{content, context, items};
pub use super::executables::{STUB, portable_executable};

pub fn sample(bytes: impl AsRef<[u8]>) -> Sample {
    let Content::Samples(mut samples) = content("sample", bytes).unwrap() else { panic!("this is no sample") };
    samples.remove(0)
}

/// A study of files that must all be taken.
pub fn study(files: impl IntoIterator<Item = Vec<Item>>) -> LineageStudy {
    let mut study = LineageStudy::default();
    assert_eq!(failure(&mut study, files.into_iter().concat()), None);
    study
}

/// Drops files on a study, and gives the first failure.
pub fn failure(study: &mut LineageStudy, items: Vec<Item>) -> Option<String> {
    Study::receive(study, items).into_iter().find_map(|notice| match notice {
        Notice::Failure(message) => Some(message),
        _ => None,
    })
}

pub fn run(study: &mut LineageStudy) -> Lineage {
    let outcome = Infer::new(study, false).finish(&context()).unwrap();
    study.record(outcome.clone());
    study.validate().unwrap();
    outcome
}

pub fn node(outcome: &Lineage, id: &str) -> usize {
    outcome.versions_by_name()[id]
}

pub fn probability(outcome: &Lineage, from: &str, to: &str) -> f64 {
    outcome.estimate.edge(node(outcome, from), node(outcome, to)).map_or(0.0, |edge| edge.probability)
}

/// The likely edges, written `a>b`, in order and with spaces between.
pub fn edges(outcome: &Lineage) -> String {
    let name = |node: usize| &outcome.versions[node].name;
    outcome.estimate.edges_at(0.5).map(|edge| format!("{}>{}", name(edge.from), name(edge.to))).sorted().join(" ")
}

/// Versions `v0`, `v1` and so on as JSON Lines. Each gains six attributes and loses two against `parents[i - 1]`.
pub fn listed(parents: &[usize]) -> Vec<Item> {
    let mut versions: Vec<BTreeSet<String>> = vec![(0..200).map(|index| format!("string:first {index}")).collect()];
    for &parent in parents {
        let (mut child, number) = (versions[parent].clone(), versions.len());
        child.extend((0..6).map(|index| format!("string:edit {number} {index}")));
        child.retain(|attribute| {
            [2 * number, 2 * number + 1].iter().all(|lost| *attribute != format!("string:first {lost}"))
        });
        versions.push(child);
    }
    let line = |(index, attributes)| serde_json::json!({"id": format!("v{index}"), "attributes": attributes});
    items("versions.jsonl", versions.iter().enumerate().map(line).join("\n"))
}

/// A dates file that puts `v0`, `v1` and so on in these years after 2000.
pub fn dated(years: impl IntoIterator<Item = usize>) -> Vec<Item> {
    let rows = years.into_iter().enumerate().map(|(index, year)| format!("v{index},{}-01-01", 2000 + year));
    items("dates.csv", format!("sample,date\n{}", rows.format("\n")))
}

/// A file of `tests/fixtures/programs`.
pub fn program(path: &str) -> Vec<u8> {
    std::fs::read(std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/programs").join(path)).unwrap()
}

/// The one function that uses an attribute.
pub fn user<'a>(features: &'a Features, attribute: &str) -> &'a Function {
    let users = features.functions.iter().filter(|function| function.uses.contains(attribute)).collect_vec();
    assert_eq!(users.len(), 1, "{attribute}");
    users[0]
}

/// The runtime or library of an attribute.
pub fn origin<'a>(features: &'a Features, attribute: &str) -> Option<&'a str> {
    features.origins.iter().find(|(_, attributes)| attributes.contains(attribute)).map(|(name, _)| name.as_str())
}

/// The names of each family's versions, with spaces between them and commas between families.
pub fn families(outcome: &Lineage) -> String {
    let families = outcome.versions.iter().into_group_map_by(|node| node.family).into_values();
    families.map(|family| family.iter().map(|node| &node.name).sorted().join(" ")).sorted().join(", ")
}
