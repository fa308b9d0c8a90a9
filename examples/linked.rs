//! The last step of `scripts/linked`: turns the libraries that it has gathered into fingerprints of their strings.
//!
//! Its arguments are a folder of `HEADING/PACKAGE/RELEASE/FILE`, the file to write, and the headings of the list.

use std::{collections::BTreeSet, error::Error, fs, path::Path};

use itertools::Itertools;
use stemma::{
    behaviour::RuleSet,
    lineage::linked::{Library, fingerprint},
    sample::{View, vocabulary::value_of},
};
use walkdir::WalkDir;

type Fallible<T> = Result<T, Box<dyn Error>>;

/// The fingerprints of the strings in a package's files, without those of their runtimes and imports.
fn fingerprints(package: &Path) -> Fallible<BTreeSet<u32>> {
    let (mut all, no_rules) = (BTreeSet::new(), RuleSet::new(&[]));
    for file in WalkDir::new(package).min_depth(2) {
        let bytes = fs::read(file?.path())?;
        let features = stemma_programs::read_executable(&bytes, &no_rules)?.ok_or("a file is no program")?.features;
        let (libraries, imported) = (features.libraries(), features.imported());
        let strings = features.views.get(&View::Strings).into_iter().flatten();
        let own = strings.filter(|it| !libraries.contains_key(it.as_str()) && !imported.contains(value_of(it)));
        all.extend(own.filter_map(|string| fingerprint(string)));
    }
    Ok(all)
}

fn main() -> Fallible<()> {
    let arguments = std::env::args().skip(1).collect_vec();
    let [folder, output, headings @ ..] = &arguments[..] else { return Err("give a folder and a file".into()) };
    let mut found = Vec::new();
    for heading in headings {
        let (name, fewest) = heading.split_once(", ").ok_or("a bad heading")?;
        let (fewest, mut held) = (fewest.parse::<usize>()?, Vec::new());
        for package in fs::read_dir(Path::new(folder).join(heading))? {
            held.extend(fingerprints(&package?.path())?);
        }
        let counted = held.into_iter().sorted_unstable().dedup_with_count();
        found.push((name, counted.filter(|(count, _)| *count >= fewest).map(|(_, print)| print).collect_vec()));
    }
    let holders = found.iter().flat_map(|(_, prints)| prints).counts();
    let library = |(name, prints): &(&str, Vec<u32>)| {
        let telling = prints.iter().filter(|print| holders[print] == 1);
        let steps = [&0].into_iter().chain(telling).tuple_windows().map(|(last, next)| next - last).collect_vec();
        println!("{name}: {} strings", steps.len());
        Library { name: (*name).to_owned(), steps }
    };
    Ok(fs::write(output, postcard::to_stdvec(&found.iter().map(library).collect_vec())?)?)
}
