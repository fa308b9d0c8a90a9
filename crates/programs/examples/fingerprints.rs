//! The last step of `scripts/fingerprints`: turns the programs that it has gathered into hashes.
//!
//! Its arguments are a folder of `HEADING/PACKAGE/RELEASE/FILE`, the file to write, and the headings of the list.

use std::{
    collections::{BTreeMap, BTreeSet},
    error::Error,
    fs,
    path::{Path, PathBuf},
};

use itertools::Itertools;
use stemma_evidence::{
    Features, Function,
    vocabulary::{prefix_of, value_of},
};
use stemma_programs::fingerprints::{Clue, DISTINCT_BYTES, Holder, NameIndex, Profile, Runtime, Sketch, hash, survey};

type Fallible<T> = Result<T, Box<dyn Error>>;

/// A profile keeps the clues that this percentage of a function's builds have.
const LEAST_PERCENTAGE: usize = 25;
/// Old names of functions that programs now call by others.
const OUTDATED: [&str; 8] = ["bcmp", "cfree", "index", "rindex", "gsignal", "ssignal", "llseek", "eaccess"];

/// What a heading of the list says.
struct Heading<'a> {
    name: &'a str,
    holder: Holder,
    fewest_packages: usize,
    kept: Vec<&'a str>,
}

impl<'a> Heading<'a> {
    fn parse(line: &'a str) -> Fallible<Self> {
        let (name, format, fewest, kept) = line.split(',').map(str::trim).collect_tuple().ok_or("a bad heading")?;
        let holder = match format {
            "" => Holder::Any,
            "PE" => Holder::Pe,
            "ELF" => Holder::Elf,
            _ => return Err(format!("{format} is no format").into()),
        };
        Ok(Self { name, holder, fewest_packages: fewest.parse()?, kept: kept.split(' ').collect() })
    }

    fn keeps(&self, kind: &str) -> bool {
        self.kept.contains(&kind)
    }
}

/// One program that holds a runtime.
struct Build {
    package: PathBuf,
    /// The hashes of the attributes that its heading keeps.
    attributes: BTreeSet<u32>,
    functions: Vec<Function>,
    sketches: Vec<Sketch>,
}

impl Build {
    fn read(heading: &Heading, package: &Path, file: &Path) -> Fallible<Self> {
        let (features, sketches) = survey(&fs::read(file)?)?;
        let attributes = attributes(heading, &features);
        let mut functions = features.functions;
        let package_name = package.file_name().unwrap_or_default().to_string_lossy();
        if !heading.keeps(&format!("exports:{package_name}")) {
            let symbols = fs::read_to_string(file.with_extension("symbols")).unwrap_or_default();
            let names = public_names(&symbols, heading.holder);
            functions.iter_mut().for_each(|function| function.name = names.get(&function.address).cloned());
        }
        // The names of C++ would double the file's size, and no rule asks for them.
        for function in &mut functions {
            function.name.take_if(|name| name.starts_with("_Z") || name.starts_with('?'));
        }
        Ok(Self { package: package.to_owned(), attributes, functions, sketches })
    }
}

fn children(folder: &Path) -> Fallible<Vec<PathBuf>> {
    let paths: Vec<PathBuf> = fs::read_dir(folder)?.map_ok(|entry| entry.path()).try_collect()?;
    Ok(paths.into_iter().filter(|path| path.extension().is_none_or(|it| it != "symbols")).sorted().collect())
}

fn attributes(heading: &Heading, features: &Features) -> BTreeSet<u32> {
    let used = features.functions.iter().flat_map(Function::strings).filter(|_| heading.keeps("used"));
    let listed = features.views.values().flatten().filter(|it| heading.keeps(prefix_of(it)));
    let imported = features.imported();
    used.chain(listed).filter(|it| !imported.contains(value_of(it))).map(|it| hash(it)).collect()
}

/// For each address in what `nm` lists, the name by which programs call the function there.
fn public_names(symbols: &str, holder: Holder) -> BTreeMap<u64, String> {
    // 32-bit Windows puts an underscore before each name.
    let is_decorated = holder == Holder::Pe && symbols.find(' ') == Some("00401000".len());
    let symbols = symbols.lines().filter_map(|line| {
        let (address, kind, name) = line.split(' ').collect_tuple()?;
        let name = name.strip_prefix('_').filter(|_| is_decorated).unwrap_or(name);
        // A suffix marks a version, a convention of calling, or the compiler's copy for some arguments.
        let name = [".constprop", ".isra", ".localalias", "@"]
            .iter()
            .fold(name, |name, mark| name.split_once(mark).map_or(name, |it| it.0));
        let name = name.rsplit_once('.').filter(|(_, serial)| serial.parse::<u32>().is_ok()).map_or(name, |it| it.0);
        let is_function =
            matches!(kind, "T" | "t" | "W") && name.starts_with(|it: char| it == '_' || it.is_alphabetic());
        is_function.then_some((u64::from_str_radix(address, 16).ok()?, (name, kind == "t")))
    });
    let preferred = symbols.into_grouping_map().min_by_key(|_, &(name, is_local)| {
        (name.bytes().take_while(|&byte| byte == b'_').count(), is_local, OUTDATED.contains(&name), name.len(), name)
    });
    let all: BTreeSet<&str> = preferred.values().map(|(name, _)| *name).collect();
    // The headers of 32-bit Linux turn a call to `fopen` into one to `fopen64`.
    let in_source = |name: &str| {
        name.strip_suffix("64").filter(|it| holder == Holder::Elf && all.contains(it)).unwrap_or(name).to_owned()
    };
    preferred.iter().map(|(address, (name, _))| (*address, in_source(name))).collect()
}

/// The attributes that enough packages have, with all that the functions among them use.
fn common_attributes(heading: &Heading, builds: &[Build]) -> BTreeSet<u32> {
    let held = builds.iter().flat_map(|build| build.attributes.iter().map(|&hash| (hash, &build.package)));
    let counted = held.sorted_unstable().dedup().map(|(hash, _)| hash).dedup_with_count();
    let mut common: BTreeSet<u32> =
        counted.filter(|(count, _)| *count >= heading.fewest_packages).map(|(_, hash)| hash).collect();
    // Where packages hold other code too, two of them may share a library that uses anything.
    let functions = builds.iter().flat_map(|build| &build.functions).filter(|_| heading.fewest_packages == 1);
    let kept = functions.filter(|it| it.size >= DISTINCT_BYTES && common.contains(&hash(&it.attribute)));
    common.extend(kept.flat_map(|function| &function.uses).map(|used| hash(used)).collect_vec());
    common
}

/// For each named function, the first of its keys that no function of another name has.
fn telling_keys<'a>(builds: &'a [Build], attributes: &BTreeSet<u32>) -> BTreeMap<u32, &'a str> {
    let with_names = builds.iter().filter(|build| build.functions.iter().any(|function| function.name.is_some()));
    let functions = with_names.flat_map(|build| build.functions.iter().zip(&build.sketches));
    let claims = functions.clone().flat_map(|(function, sketch)| sketch.keys.iter().map(|&key| (key, &function.name)));
    let claimants = claims.into_grouping_map().collect::<BTreeSet<_>>();
    let kept = functions.filter(|(function, _)| attributes.contains(&hash(&function.attribute)));
    let telling = kept.filter_map(|(function, sketch)| {
        Some((*sketch.keys.iter().find(|key| claimants[key].len() == 1)?, function.name.as_deref()?))
    });
    telling.collect()
}

/// A profile for each of the sorted names.
fn profiles(builds: &[Build], names: &[&str]) -> Vec<Profile> {
    let mut versions = vec![Vec::<(usize, BTreeSet<Clue>)>::new(); names.len()];
    for Build { functions, sketches, .. } in builds {
        let index = |function: usize| names.binary_search(&functions[function].name.as_deref()?).ok();
        for (function, sketch) in sketches.iter().enumerate() {
            let Some(name) = index(function) else { continue };
            let calls =
                sketch.callees.iter().filter_map(|&callee| index(callee)).map(|it| Clue::Calls(it as NameIndex));
            versions[name].push((sketch.blocks, sketch.clues.iter().copied().chain(calls).collect()));
        }
    }
    let profiles = versions.iter().map(|versions| {
        let counted = versions.iter().flat_map(|(_, clues)| clues).sorted().dedup_with_count();
        let percentages = counted.map(|(count, clue)| (*clue, 100 * count / versions.len()));
        Profile {
            clues: percentages.filter(|(_, it)| *it >= LEAST_PERCENTAGE).map(|(clue, it)| (clue, it as u8)).collect(),
            blocks: versions.iter().map(|(blocks, _)| *blocks).sorted().nth(versions.len() / 2).unwrap_or(0),
        }
    });
    profiles.collect()
}

fn runtime(folder: &Path, heading: &Heading, earlier: &[Runtime]) -> Fallible<Runtime> {
    let mut builds = Vec::new();
    for package in children(folder)? {
        for release in children(&package)? {
            for file in children(&release)? {
                builds.push(Build::read(heading, &package, &file)?);
            }
        }
    }
    let mut attributes = common_attributes(heading, &builds);
    // Runtimes for one format share little, and one for any format is found with each of them.
    if heading.holder == Holder::Any {
        let others = earlier.iter().filter(|other| other.holder != Holder::Elf);
        others.flat_map(|other| &other.attributes).for_each(|hash| _ = attributes.remove(hash));
    }
    let keys = telling_keys(&builds, &attributes);
    let functions = builds.iter().flat_map(|build| &build.functions);
    let profiled = functions.filter_map(|function| function.name.as_deref()).filter(|_| heading.keeps("profile"));
    let names = keys.values().copied().chain(profiled).sorted_unstable().dedup().collect_vec();
    NameIndex::try_from(names.len())?;
    Ok(Runtime {
        name: heading.name.to_owned(),
        holder: heading.holder,
        attributes: attributes.into_iter().collect(),
        key_names: keys.values().map(|name| names.partition_point(|other| other < name) as NameIndex).collect(),
        keys: keys.into_keys().collect(),
        profiles: if heading.keeps("profile") { profiles(&builds, &names) } else { Vec::new() },
        names: names.into_iter().map(str::to_owned).collect(),
    })
}

fn main() -> Fallible<()> {
    let arguments = std::env::args().skip(1).collect_vec();
    let [folder, output, headings @ ..] = &arguments[..] else { return Err("give a folder and a file".into()) };
    let mut runtimes = Vec::new();
    for line in headings {
        let made = runtime(&Path::new(folder).join(line), &Heading::parse(line)?, &runtimes)?;
        let (attributes, names, bytes) = (made.attributes.len(), made.names.len(), postcard::to_stdvec(&made)?.len());
        println!("{}: {attributes} attributes and {names} names in {bytes} bytes", made.name);
        runtimes.push(made);
    }
    Ok(fs::write(output, postcard::to_stdvec(&runtimes)?)?)
}
