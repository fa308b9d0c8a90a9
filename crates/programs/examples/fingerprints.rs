//! The last step of `scripts/fingerprints`: turns the programs that it has gathered into hashes.
//!
//! Its arguments are a folder of `HEADING/PACKAGE/RELEASE/FILE`, the file to write, and the headings of the list.

use std::{
    collections::BTreeSet,
    error::Error,
    fs,
    path::{Path, PathBuf},
};

use itertools::Itertools;
use stemma_evidence::{
    Function,
    behaviour::RuleSet,
    vocabulary::{prefix_of, value_of},
};
use stemma_programs::{
    fingerprints::{Runtime, hash},
    read_executable,
};

type Fallible<T> = Result<T, Box<dyn Error>>;

fn children(folder: &Path) -> Fallible<Vec<PathBuf>> {
    Ok(fs::read_dir(folder)?.map_ok(|entry| entry.path()).try_collect()?)
}

/// The hashes of some kinds of attribute, in any release of a package.
fn hashes(package: &Path, kinds: &str) -> Fallible<BTreeSet<u32>> {
    let mut found = BTreeSet::new();
    for release in children(package)? {
        for file in children(&release)? {
            let program = read_executable(&fs::read(&file)?, RuleSet::built_in())?;
            let features = program.ok_or_else(|| format!("{} is no program", file.display()))?.features;
            let used = features.functions.iter().flat_map(Function::strings).filter(|_| kinds == "used");
            let listed = features.views.values().flatten().filter(|it| kinds.split(' ').contains(&prefix_of(it)));
            let imported = features.imported();
            found.extend(used.chain(listed).filter(|it| !imported.contains(value_of(it))).map(|it| hash(it)));
        }
    }
    Ok(found)
}

fn main() -> Fallible<()> {
    let arguments = std::env::args().skip(1).collect_vec();
    let [folder, output, headings @ ..] = &arguments[..] else { return Err("give a folder and a file".into()) };
    let mut runtimes = Vec::<(Runtime, Vec<u32>)>::new();
    for heading in headings {
        let (name, format, fewest, kinds) = heading.split(',').map(str::trim).collect_tuple().ok_or("a bad heading")?;
        let packages = children(&Path::new(folder).join(heading))?;
        let packages: Vec<_> = packages.iter().map(|package| hashes(package, kinds)).try_collect()?;
        let fewest: usize = fewest.parse()?;
        // Runtimes for one format share little, and one for any format is found with each of them.
        let is_taken = |hash: &u32| {
            format.is_empty()
                && runtimes.iter().any(|(other, hashes)| other.format != "ELF" && hashes.binary_search(hash).is_ok())
        };
        let counted = packages.into_iter().flatten().sorted().dedup_with_count();
        let common =
            counted.filter(|(count, hash)| *count >= fewest && !is_taken(hash)).map(|(_, hash)| hash).collect_vec();
        println!("{name}: {}", common.len());
        let steps = [0].iter().chain(&common).tuple_windows().map(|(last, next)| next - last).collect();
        runtimes.push((Runtime { name: name.to_owned(), format: format.to_owned(), steps }, common));
    }
    let runtimes = runtimes.into_iter().map(|(runtime, _)| runtime).collect_vec();
    Ok(fs::write(output, postcard::to_stdvec(&runtimes)?)?)
}
