//! Version 1 spelt out every attribute of every sample. They are numbered while the file is read, one sample at a time.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{
    Deserialize, Deserializer,
    de::{SeqAccess, Visitor},
};

use crate::{
    sample::{
        self, Numbering, SampleFormat, SampleKind, View, key_of, ordinals,
        platform::{Container, Format, Platform, System},
        vocabulary::Kind,
    },
    saved::{
        convert::{Opened, Stores},
        v2,
        v3::{
            common::{Stretch, Time},
            samples as v3,
        },
    },
};

#[derive(Deserialize)]
struct Location {
    address: u64,
    name: Option<String>,
    landmarks: Vec<u32>,
    callees: Vec<u64>,
}

#[derive(Deserialize)]
struct Features {
    views: BTreeMap<v3::View, BTreeSet<String>>,
    locations: BTreeMap<String, Location>,
}

#[derive(Deserialize)]
struct Sample {
    id: String,
    name: String,
    path: String,
    sha256: String,
    hashes: Vec<String>,
    source: v3::SampleKind,
    format: String,
    flags: Vec<v3::Flag>,
    built: Option<Time>,
    first_seen: Option<Stretch>,
    family: Option<String>,
    tasks: Vec<String>,
    stated_tasks: Vec<String>,
    features: Features,
}

/// A list of samples, which becomes a collection.
#[derive(Default)]
pub struct Samples(pub v3::Collection);

#[derive(Default)]
struct Migration {
    numbering: Numbering,
    samples: Vec<v3::Sample>,
    /// How many samples each file has given so far, by its path and hash.
    counts: FxHashMap<(String, String), usize>,
}

impl Migration {
    fn add(&mut self, old: Sample) -> Opened<()> {
        let Sample {
            id,
            name,
            path,
            sha256,
            hashes,
            source,
            format,
            flags,
            built,
            first_seen,
            family,
            tasks,
            stated_tasks,
            features,
        } = old;
        let kind: SampleKind = source.clone().open()?;
        let views = features.views.into_iter().map(|(view, attributes)| Ok((view.open()?, attributes)));
        let functions =
            features.locations.into_iter().map(|(attribute, Location { address, name, landmarks, callees })| {
                sample::Function { attribute, address, name, landmarks, callees, ..Default::default() }
            });
        let format = v2::format(&format)?;
        let build = Stores::of(&build(format, &flags));
        let mut features = sample::Features {
            views: views.collect::<Opened<_>>()?,
            functions: functions.sorted_by_key(|function| function.address).collect(),
            ..Default::default()
        };
        // A list is compared with any sample, so it takes the spelling that its file would get today.
        if let Some(imports) = features.views.get_mut(&View::Imports).filter(|_| kind == SampleKind::List) {
            let respelt =
                |import: &String| Kind::Import.attribute(&ordinals::respelt(import.strip_prefix("import:")?)?);
            *imports = imports.iter().map(|import| respelt(import).unwrap_or_else(|| import.clone())).collect();
        }
        let position = self.counts.entry((path.clone(), sha256.clone())).and_modify(|count| *count += 1).or_default();
        let key = key_of(kind, &name, &sha256, *position, || features.views.values().flatten());
        self.samples.push(v3::Sample {
            key,
            id,
            name,
            path,
            sha256,
            hashes,
            source,
            format: Stores::of(&format),
            flags,
            built,
            first_seen,
            family,
            tasks,
            stated_tasks,
            build,
            nesting: Default::default(),
            observed: None,
            marks: Vec::new(),
            readers: (kind == SampleKind::Binary).then_some(v3::Readers::Reading(1)),
            features: Stores::of(&self.numbering.number(&features)),
        });
        Ok(())
    }
}

/// Version 1 told a binary's platform only by its format.
fn build(format: SampleFormat, flags: &[v3::Flag]) -> Option<sample::Build> {
    let SampleFormat::Program(Format::Executable(container, architecture)) = format else { return None };
    Some(sample::Build::on(match container {
        _ if flags.contains(&v3::Flag::DotNet) => Platform::DotNet,
        Container::Pe32 | Container::Pe32Plus => Platform::Native(System::Windows, architecture),
        Container::Elf => Platform::Native(System::Linux, architecture),
        Container::MachO | Container::Universal => Platform::Native(System::MacOs, architecture),
        Container::Raw => return None,
    }))
}

impl<'de> Visitor<'de> for Migration {
    type Value = Samples;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of samples")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Samples, A::Error> {
        while let Some(sample) = list.next_element()? {
            self.add(sample).map_err(serde::de::Error::custom)?;
        }
        Ok(Samples(v3::Collection::new(self.numbering, self.samples)))
    }
}

impl<'de> Deserialize<'de> for Samples {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Migration::default())
    }
}
