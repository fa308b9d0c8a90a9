//! What versions and families are called, on every screen and in every export.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Error, LineageStudy, Scope};
use crate::{sample::Directory, text::abbreviate_hashes};

/// The name of each version, from the user's name for it, which may be empty, and the id of its first file.
///
/// The user's name wins. Where another version has that name too, the id follows it. A hash in an id is abbreviated.
pub(super) fn distinct_names(versions: &[(String, &str)]) -> Vec<String> {
    let ids = abbreviate_hashes(versions.iter().map(|(_, id)| *id));
    let wanted = versions.iter().zip(&ids).map(|((own, _), id)| if own.is_empty() { id } else { own }).collect_vec();
    let counts = wanted.iter().copied().counts();
    let name = |(name, id): (&&String, &String)| {
        if counts[name] > 1 && *name != id { format!("{name} ({id})") } else { (*name).clone() }
    };
    wanted.iter().zip(&ids).map(name).collect()
}

impl LineageStudy {
    /// What each version of the result is called. No two are called the same.
    pub fn version_names(&self) -> Vec<String> {
        let versions = self.result.iter().flat_map(|result| result.versions.iter().enumerate());
        let given = versions.map(|(index, version)| (self.annotation(&Scope::Version(index)).name, &*version.name));
        distinct_names(&given.collect_vec())
    }

    /// One of [`Self::version_names`], which is the quicker way to several.
    pub fn version_name(&self, version: usize) -> String {
        self.version_names().into_iter().nth(version).unwrap_or_default()
    }

    /// The user's name for a version's family, or else its number.
    pub fn family_name(&self, version: usize) -> String {
        let own = Some(self.annotation(&Scope::Family(version)).name).filter(|name| !name.is_empty());
        let number = || Some(format!("Family {}", self.result.as_ref()?.versions[version].family? + 1));
        own.or_else(number).unwrap_or_else(|| "Unplaced".to_owned())
    }

    /// A function from a sample's key to the name of its version, or to its id if it is in none yet. It leaves any
    /// other name as it is.
    pub fn version_namer(&self) -> impl Fn(&str) -> String {
        let (names, id_of) = (self.version_names(), self.namer());
        let files = self.result.iter().flat_map(|result| &result.files);
        let versions: FxHashMap<&str, usize> = files.map(|file| (file.key.as_str(), file.version)).collect();
        move |key| versions.get(key).map_or_else(|| id_of(key), |&version| names[version].clone())
    }

    /// The version that has a sample with this key, id, path or hash, or else the one that is called so, or else the
    /// only one with a hash that starts so.
    pub fn version_called(&self, name: &str) -> Result<usize, Error> {
        let unknown = || Error::Unknown(name.to_owned());
        let result = self.result.as_ref().ok_or_else(unknown)?;
        let of = |key: &str| result.files.iter().find(|it| it.key == key || it.id == key).map(|file| file.version);
        if let Some(version) = of(name) {
            return Ok(version);
        }
        let named = || self.version_names().iter().position(|it| it == name);
        let hashed = || {
            let has_hash = |&file: &usize| self.has_hash(file, name);
            (0..result.files.len()).filter(has_hash).map(|file| result.files[file].version).all_equal_value().ok()
        };
        Directory::new(&self.samples).key(name)?.and_then(of).or_else(named).or_else(hashed).ok_or_else(unknown)
    }
}
