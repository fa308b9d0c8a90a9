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
    sample::{Features, Function, Sample, View},
};

use super::common::{content, context, items};

pub fn sample(bytes: impl AsRef<[u8]>) -> Sample {
    let Content::Samples(mut samples) = content("sample", bytes).unwrap() else { panic!("this is no sample") };
    samples.remove(0)
}

/// The attributes of a file in one view, with spaces between.
pub fn attributes(bytes: &[u8], view: View) -> String {
    sample(bytes).features.unpack().views[&view].iter().join(" ")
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

/// A PE32+ file for x86-64. Its first section is code, and any others are data.
pub fn portable_executable(stamp: u32, sections: &[(&str, &[u8])]) -> Vec<u8> {
    const OPTIONAL_HEADER: usize = 0x58;
    let mut file = vec![0; 0x400];
    let mut put = |at: usize, bytes: &[u8]| file[at..at + bytes.len()].copy_from_slice(bytes);
    put(0, b"MZ");
    put(0x3c, &[0x40]);
    put(0x40, &[b'P', b'E', 0, 0, 0x64, 0x86, sections.len() as u8]);
    put(0x48, &stamp.to_le_bytes());
    put(0x54, &[0xf0, 0, 0x22]);
    let fields: [(usize, u32); 8] = [
        (0, 0x20b),
        (16, 0x10_0000),
        (24, 0x4000_0000),
        (32, 0x1000),
        (36, 0x200),
        (56, 0x80_0000),
        (60, 0x400),
        (108, 16),
    ];
    fields.into_iter().for_each(|(offset, value)| put(OPTIONAL_HEADER + offset, &value.to_le_bytes()));
    let mut body = Vec::new();
    for (index, (name, bytes)) in sections.iter().enumerate() {
        let (at, stored) = (OPTIONAL_HEADER + 0xf0 + 40 * index, bytes.len().next_multiple_of(0x200));
        let place = [bytes.len(), 0x10_0000 * (index + 1), stored, 0x400 + body.len()];
        put(at, name.as_bytes());
        put(at + 8, &place.map(|value| (value as u32).to_le_bytes()).concat());
        put(at + 36, &if index == 0 { 0x6000_0020_u32 } else { 0x4000_0040 }.to_le_bytes());
        body.extend(bytes.iter().copied().pad_using(stored, |_| 0));
    }
    [file, body].concat()
}

/// `xor eax, eax; inc eax; ret`
pub const STUB: &[u8] = &[0x31, 0xc0, 0xff, 0xc0, 0xc3];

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
