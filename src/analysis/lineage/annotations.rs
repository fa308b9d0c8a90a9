//! The names, tags and notes that the user gives to versions and families. They change no result.

use std::{collections::BTreeMap, sync::Arc};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Error, Lineage, LineageStudy};

/// What the user has written of one version or family.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Annotation {
    /// Its name, or nothing.
    pub name: String,
    /// Its tags.
    pub tags: Vec<String>,
    /// Free text.
    pub note: String,
}

/// Each is kept under the key of a sample, and holds for whichever version or family that sample is then in.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Annotations {
    /// Those of versions.
    pub versions: BTreeMap<String, Annotation>,
    /// Those of families.
    pub families: BTreeMap<String, Annotation>,
}

/// A version or a family, by a sample in it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Scope<Name = String> {
    /// That sample's version.
    Version(Name),
    /// Its family.
    Family(Name),
}

impl<Name> Scope<Name> {
    /// A sample's family, or else its version.
    pub fn new(name: Name, is_family: bool) -> Self {
        if is_family { Self::Family(name) } else { Self::Version(name) }
    }

    /// Whether it is a family.
    pub fn is_family(&self) -> bool {
        matches!(self, Self::Family(_))
    }

    /// What stands for its sample.
    pub fn name(&self) -> &Name {
        let (Self::Version(name) | Self::Family(name)) = self;
        name
    }
}

impl Annotations {
    /// What is written of the version that has the files with these keys.
    pub(super) fn of_version<'a>(&self, keys: impl Iterator<Item = &'a str>) -> Annotation {
        merged(keys.filter_map(|key| self.versions.get(key)))
    }

    /// Passes each to another key, or drops it if `rename` gives none. Two that meet become one.
    pub(super) fn moved(&self, rename: impl Fn(Scope<&str>) -> Option<String>) -> Self {
        let moved = |all: &BTreeMap<String, Annotation>, is_family: bool| {
            let pairs =
                all.iter().filter_map(|(key, annotation)| Some((rename(Scope::new(key, is_family))?, annotation)));
            pairs.into_group_map().into_iter().map(|(key, all)| (key, merged(all))).collect()
        };
        Self { versions: moved(&self.versions, false), families: moved(&self.families, true) }
    }
}

/// Versions that were annotated apart may become one. A second name then goes on as a tag.
fn merged<'a>(all: impl IntoIterator<Item = &'a Annotation>) -> Annotation {
    let all = all.into_iter().collect_vec();
    let mut names = all.iter().map(|it| &it.name).filter(|name| !name.is_empty()).unique();
    Annotation {
        name: names.next().cloned().unwrap_or_default(),
        tags: names.chain(all.iter().flat_map(|it| &it.tags)).unique().cloned().collect(),
        note: all.iter().map(|it| &it.note).filter(|note| !note.is_empty()).unique().join("\n\n"),
    }
}

impl Lineage {
    /// The keys of the files in a version, or in its family.
    pub(super) fn keys_in(&self, scope: &Scope<usize>) -> impl Iterator<Item = &str> {
        let versions = match *scope {
            Scope::Version(version) => vec![version],
            Scope::Family(version) => self.family_of(version),
        };
        versions.into_iter().flat_map(|version| &self.versions[version].files).map(|&file| &*self.files[file].key)
    }
}

impl LineageStudy {
    /// What the user has written of a version of the result, or of its family.
    pub fn annotation(&self, scope: &Scope<usize>) -> Annotation {
        let Annotations { versions, families } = &*self.annotations;
        let all = if scope.is_family() { families } else { versions };
        let result = self.result.iter().filter(|_| !all.is_empty());
        merged(result.flat_map(|result| result.keys_in(scope)).filter_map(|key| all.get(key)))
    }

    /// Replaces what was written of a version or a family.
    pub(super) fn annotate(&mut self, scope: &Scope, annotation: Annotation) -> Result<(), Error> {
        let version = self.version_called(scope.name())?;
        let (Some(result), annotations) = (&self.result, Arc::make_mut(&mut self.annotations)) else {
            return Ok(());
        };
        let all = if scope.is_family() { &mut annotations.families } else { &mut annotations.versions };
        result.keys_in(&Scope::new(version, scope.is_family())).for_each(|key| _ = all.remove(key));
        let tags = annotation.tags.iter().map(|tag| tag.trim().to_owned()).filter(|tag| !tag.is_empty()).unique();
        let tidy = Annotation { name: annotation.name.trim().to_owned(), tags: tags.collect(), note: annotation.note };
        all.extend((tidy != Annotation::default()).then(|| (result.key_of(version).to_owned(), tidy)));
        Ok(())
    }
}
