//! What is read of each fixture is written down, so that no change to it goes unnoticed.
//!
//! `STEMMA_UPDATE=1` writes the files again. If the hash of a view has changed, its reader needs a new version.

use std::{fmt::Write, fs, path::Path};

use itertools::Itertools;
use stemma_evidence::behaviour::RuleSet;
use stemma_programs::{Program, Support, is_native, read_executable_with};
use walkdir::WalkDir;
use xxhash_rust::xxh3::xxh3_64;

use crate::support::{fixture, try_read};

fn describe(program: &Program) -> Result<String, std::fmt::Error> {
    let Program { format, build, built, flags, marks, features, observed, .. } = program;
    let digest = |text: String| xxh3_64(text.as_bytes()) as u32;
    let mut text = format!("{format}, built {built:?}, flags {flags:?}, marks {marks:?}\n");
    for (title, value) in build.facts() {
        writeln!(text, "{title}: {value}")?;
    }
    writeln!(text, "\nViews")?;
    for (view, attributes) in &features.views {
        writeln!(text, "  {view:?}: {}, hash {:08x}", attributes.len(), digest(attributes.iter().join("\n")))?;
    }
    writeln!(text, "\nParts")?;
    for (name, part) in &features.parts {
        writeln!(text, "  {name}: {} bytes, hash {}", part.size, part.hash)?;
    }
    writeln!(text, "\nLibraries")?;
    for (name, attributes) in &features.origins {
        writeln!(text, "  {name}: {}", attributes.len())?;
    }
    writeln!(text, "\nFunctions")?;
    for function in &features.functions {
        let (address, size, name) = (function.address, function.size, function.name.as_deref().unwrap_or("-"));
        let hash = digest(format!("{function:?}"));
        writeln!(text, "  {address:#x} {name}: {size} bytes, hash {hash:08x}, calls {:x?}", function.callees)?;
        for used in &function.uses {
            writeln!(text, "    {used}")?;
        }
    }
    writeln!(text, "\nBehaviours")?;
    for behaviour in &observed.behaviours {
        let runtime = behaviour.runtime.as_ref().map(|runtime| format!(" (in {runtime})")).unwrap_or_default();
        writeln!(text, "  {}{runtime}", behaviour.rule)?;
        for site in &behaviour.sites {
            writeln!(text, "    {}", site.line())?;
        }
    }
    for indicators in &observed.digest {
        writeln!(text, "  {}: {}", indicators.title(), indicators.values.join(" "))?;
    }
    Ok(text)
}

#[test]
fn each_fixture_is_read_as_its_golden_file_says() {
    let (fixtures, golden) = (fixture(""), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden"));
    let files =
        |folder: &Path| WalkDir::new(folder).into_iter().map(|it| it.unwrap().into_path()).filter(|it| it.is_file());
    let (mut expected, mut changed) = (Vec::new(), Vec::new());
    // The wrappers have tests of their own.
    for path in files(&fixtures).filter(|path| !path.starts_with(fixtures.join("layers"))) {
        let Some(program) = try_read(&fs::read(&path).unwrap()) else { continue };
        let file = golden.join(path.strip_prefix(&fixtures).unwrap()).with_added_extension("golden");
        let text = describe(&program).unwrap();
        if std::env::var_os("STEMMA_UPDATE").is_some() {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(&file, &text).unwrap();
        }
        if fs::read_to_string(&file).ok() != Some(text) {
            changed.push(file.clone());
        }
        expected.push(file);
    }
    changed.extend(files(&golden).filter(|file| !expected.contains(file)));
    assert!(changed.is_empty(), "run this with STEMMA_UPDATE=1, and read git's diff of {changed:#?}");
}

#[test]
fn a_second_core_changes_nothing_that_is_read() {
    let files = WalkDir::new(fixture("")).into_iter().filter_map(|entry| fs::read(entry.unwrap().path()).ok());
    let programs = files.chain([fs::read("/bin/sh").unwrap()]).filter(|bytes| is_native(bytes)).collect_vec();
    assert!(programs.len() > 20);
    for bytes in programs {
        let [alone, helped] = [false, true].map(|has_second_core| {
            let support = Support { has_second_core, ..Support::NONE };
            read_executable_with(&bytes, RuleSet::built_in(), support).unwrap().unwrap()
        });
        assert!((&alone.features, &alone.observed) == (&helped.features, &helped.observed), "{}", alone.hashes[2]);
    }
}
